//! Gives the code that moves all that it took from around it.

use std::sync::Arc;

use super::{Relocation, cannot};
use crate::base::model::{Result, Role, Span, SymbolKind};
use crate::lang::{ImportItem, ImportManner, ImportedName, Traits};
use crate::refactor::imports::{BindingId, meant_by};
use crate::resolve::{Decl, Resolution};
use crate::syntax::{Expr, Form, ScopeId, ScopeKind, Token, TokenId, TokenMarks};

impl Relocation<'_, '_> {
    pub(super) fn bring_needs(&mut self) -> Result<()> {
        let (resolver, from, code) = (self.draft.query.resolver, Arc::clone(&self.from), self.code.clone());
        for (id, token) in code.iter().flat_map(|&code| from.facts.tokens_in(code)) {
            match token.form {
                Form::Name if token.def.is_none_or(|def| from.facts[def].scope == ScopeId::FILE) => {
                    self.bring_name(id)?;
                }
                Form::Member(_) => self.reach_step(id)?,
                _ => {}
            }
            if token.is_shorthand || matches!(token.form, Form::Member(_) | Form::Keyword(_)) {
                self.reach_members(id)?;
            }
        }
        let (rules, imports) = (self.rules, self.imports(&from)?);
        let is_outside = |id: &BindingId| imports.scope_of(id.statement) == ScopeId::FILE;
        let unnamed = imports
            .ids()
            .filter(is_outside)
            .filter(|&id| rules.may_serve_unnamed(resolver, &from, &imports[id], &code));
        for id in Vec::from_iter(unnamed) {
            // The destination may have the same module under that name, in another form.
            let import = self.imports(&from)?[id].import.clone();
            let there = self.imports(&Arc::clone(&self.to))?;
            let is_twin =
                |own: &ImportedName| own.name == import.name && own.module == import.module && own.item != import.item;
            if !there.ids().any(|own| is_twin(&there[own].import)) {
                self.carry(id)?;
            }
        }
        self.keep_traits_in_scope()?;

        for specifier in Span::outermost(from.facts.imports.clone())
            .into_iter()
            .filter(|it| code.iter().any(|code| code.covers(*it)))
        {
            let written = from.text.slice(specifier);
            let new = self
                .rules
                .carried(self.resolver, written, &from, &self.to)
                .ok_or_else(|| cannot(&format!("`{written}` cannot be imported there")))?;
            if new != written {
                self.edit(&from, specifier, new);
            }
        }
        self.expose_members()
    }

    pub(super) fn bring_name(&mut self, id: TokenId) -> Result<()> {
        let (resolver, from, to) = (self.draft.query.resolver, Arc::clone(&self.from), Arc::clone(&self.to));
        let (facts, word, span) = (&from.facts, from.word(id), from.facts[id].span);
        let defs = meant_by(&from, id);
        if defs.iter().any(|&def| self.is_moved(&from, facts[def].name) && facts[def].scope != ScopeId::FILE)
            || (word == "_" && from.has(Traits::COMPILED))
            || self.symbols.iter().any(|it| it.name() == word)
        {
            return Ok(());
        }
        self.needed.insert(word.to_owned());
        let imports = self.imports(&from)?;
        let used = imports.used_by(id);
        let is_only_imported = defs.iter().all(|&def| {
            imports.at(facts[def].name.start).is_some() || facts.import_statement_at(facts[def].name.start).is_some()
        });
        if !used.is_empty() && is_only_imported && used.iter().all(|it| imports.is_plain(it.statement)) {
            let is_destination = |it: &Resolution| matches!(it, Resolution::Module(it) if it.files.iter().any(|file| resolver.source_at(file).is_some_and(|it| self.rules.share_names(&it, &to))));
            let member = facts
                .tokens_in(Span { end: span.end + 256, ..span })
                .find(|(_, token)| token.form == Form::Member(Expr::Token(id)));
            if let Some((_, member)) = member.filter(|_| resolver.resolve(&from, id).iter().any(is_destination)) {
                self.edit(&from, Span { end: member.span.start, ..span }, String::new());
                return Ok(());
            }
            return used.into_iter().try_for_each(|it| self.carry(it));
        }
        if !used.is_empty() && from.has(Traits::COMPILED) {
            return Err(self.draft.refuse_at(
                &from,
                span.start,
                &format!("`{word}` is imported only under a condition"),
            ));
        }
        let resolutions = resolver.resolve(&from, id);
        let mut symbols = resolutions.iter().filter_map(Resolution::symbol);
        let beside = symbols
            .find(|it| {
                it.is_top_level() && it.kind() != SymbolKind::Import && self.rules.share_names(&it.source, &from)
            })
            .cloned();
        let Some(symbol) = defs.first().map(|&def| from.symbol(def)).or(beside) else {
            return self.bring_unbound(id, &resolutions);
        };
        self.check_fixed(&symbol)?;
        if self.repeat(&symbol)? {
            return Ok(());
        }
        // The import stays, since the destination now takes the name from here.
        self.files.of(resolver, &from).kept.extend(used);
        let qualifier = self.refer(&to, 0, &symbol, &Arc::clone(&symbol.source), None)?;
        if !qualifier.is_empty() {
            self.edit(&from, Span { end: span.start, ..span }, qualifier);
        }
        Ok(())
    }

    /// A name that nothing in the file binds is built in, or comes with all the names of some module.
    fn bring_unbound(&mut self, id: TokenId, resolutions: &[Resolution]) -> Result<()> {
        let (resolver, from, to) = (self.draft.query.resolver, Arc::clone(&self.from), Arc::clone(&self.to));
        let (word, imports) = (from.word(id), self.imports(&from)?);
        let offers_it = |&star: &BindingId| {
            let mut modules = imports
                .meaning(resolver, star)
                .into_iter()
                .filter(|it| !matches!(it, Resolution::Foreign | Resolution::Unknown { .. }))
                .peekable();
            match modules.peek() {
                Some(_) => resolver
                    .follow_from(modules.collect(), &[word])
                    .iter()
                    .any(|it| !matches!(it, Resolution::Unknown { .. })),
                None => resolutions.iter().all(|it| it.symbol().is_none()),
            }
        };
        let is_star = |&it: &BindingId| {
            imports[it].import.item == ImportItem::All
                && imports.is_plain(it.statement)
                && !imports[it].import.manner.is_only_passed_on
        };
        let stars = Vec::from_iter(imports.ids().filter(is_star).filter(offers_it));
        let captor = to
            .facts
            .bound_in(ScopeId::FILE, word)
            .iter()
            .map(|&def| to.symbol(def))
            .find(|it| !resolutions.contains(&Resolution::Symbol(it.clone())));
        match captor.filter(|_| stars.is_empty() && !from.facts[id].marks.contains(TokenMarks::STARTS_PATH)) {
            Some(captor) => Err(self.draft.refuse_at(
                &to,
                captor.def().name.start,
                &format!("the code needs `{word}`, which is something else there"),
            )),
            None => stars.into_iter().try_for_each(|star| self.carry(star)),
        }
    }

    /// Gives the destination one of the imports of the file that the code leaves.
    fn carry(&mut self, id: BindingId) -> Result<()> {
        let (resolver, from, to) = (self.draft.query.resolver, Arc::clone(&self.from), Arc::clone(&self.to));
        let imports = self.imports(&from)?;
        let (import, meaning) = (imports[id].import.clone(), imports.meaning(resolver, id));
        let is_there = |it: &Resolution| match it {
            Resolution::Symbol(symbol) => symbol.source == to && symbol.is_top_level(),
            Resolution::Module(module) => import.item == ImportItem::All && module.files.contains(&to.file.path),
            _ => false,
        };
        if let Some(there) = meaning.iter().find(|it| is_there(it)) {
            let own = there.symbol().map_or(&*import.name, Decl::name);
            let rename = |span: &Span| own != import.name && self.code.iter().any(|code| code.covers(*span));
            let imports = self.files.of(resolver, &from).imports.as_ref();
            for span in Vec::from_iter(imports.into_iter().flat_map(|it| it.uses_of(id)).filter(rename)) {
                self.edit(&from, span, own.to_owned());
            }
            return Ok(());
        }
        let Some(module) = self.rules.carried(self.resolver, &import.module, &from, &to) else {
            return Err(cannot(&format!("`{}` cannot be imported there", import.module)));
        };
        // A path can start at a name that is imported itself.
        let span = self.imports(&from)?.span_of(id.statement);
        let start = from.facts.tokens_in(span).find(|&(token, _)| {
            from.has(Traits::MODULES_ARE_ITEMS) && import.module.split("::").next() == Some(from.word(token))
        });
        for outer in
            start.map(|(token, _)| self.imports(&from).map(|it| it.used_by(token))).transpose()?.unwrap_or_default()
        {
            self.carry(outer)?;
        }
        let item = self.imports(&from)?[id].span;
        let is_on_path = |token: &Token| {
            item.covers(token.span) || import.module.split("::").any(|it| it == from.text.slice(token.span))
        };
        for (step, _) in from.facts.tokens_in(span).filter(|(_, token)| is_on_path(token)) {
            self.reach_step(step)?;
        }
        let manner = ImportManner { passed_on: None, ..import.manner.clone() };
        self.import(&to, ImportedName { module, manner, ..import }, &meaning, None)
    }

    /// Where names are bound as the program runs, an import would keep a variable's first value.
    pub(super) fn check_fixed(&self, variable: &Decl) -> Result<()> {
        let (source, facts) = (&variable.source, &variable.source.facts);
        if variable.kind() != SymbolKind::Variable || source.has(Traits::COMPILED) {
            return Ok(());
        }
        let is_apart = |span: Span| self.is_moved(source, span) != self.is_moved(source, variable.def().name);
        let sets_it = |&&id: &&TokenId| {
            let token = &facts[id];
            let is_it = token
                .def
                .into_iter()
                .chain(facts.lookup(token, variable.name()))
                .any(|def| facts[def].scope == ScopeId::FILE);
            let is_late = facts.around(token.scope).any(|scope| facts[scope].kind == ScopeKind::Function);
            token.form == Form::Name
                && (token.role == Role::Write || token.def.is_some())
                && is_it
                && (is_late || is_apart(token.span))
        };
        source.tokens_named(variable.name()).iter().find(sets_it).map_or(Ok(()), |&id| {
            Err(self.draft.refuse_at(
                source,
                facts[id].span.start,
                &format!("`{}` is set anew, and the two files would not share that", variable.name()),
            ))
        })
    }
}
