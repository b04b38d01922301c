//! Leads each use of a symbol that moves to its new file.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Relocation, is_default};
use crate::audit::{self, Audit, Finding, Verdict};
use crate::base::model::{LeftoverKind, Result, Role, Span, Witness};
use crate::base::text::{Words, is_among};
use crate::frameworks::PathUse;
use crate::lang::{ImportItem, ImportManner, ImportSite, ImportedName, Traits};
use crate::refactor::family::is_third_party;
use crate::refactor::files::looks_in;
use crate::refactor::imports::{BindingId, meant_by};
use crate::resolve::{Decl, Resolution, Source};
use crate::syntax::{Call, Expr, Form, Plain, TextKind, TokenId, TokenMarks};

/// The functions by which a test puts something in the place of a whole module.
const MOCKS: &str = "mock doMock unstable_mockModule";

/// How a use gets to the symbol.
enum Way {
    /// Through something that stays as it is.
    Indirect,
    /// An import takes it from its file.
    Import(BindingId),
    /// It is looked up on its file's module, which the text before it names.
    Qualified {
        qualifier: Span,
        import: Option<BindingId>,
    },
    /// It is in scope without an import of its own.
    Bare,
    /// Its file lists it among its exports.
    Listed(Span),
    Unknown,
}

impl Relocation<'_, '_> {
    pub(super) fn update_users(&mut self) -> Result<()> {
        let (query, from, to) = (self.draft.query, Arc::clone(&self.from), Arc::clone(&self.to));
        for symbol in self.symbols.clone() {
            let Audit { mut findings, implicit, routes, words, .. } = audit::audit(query, &symbol, false);
            crate::refactor::receivers::drop_strangers(query, &symbol, &mut findings);
            findings.retain(|finding| !is_third_party(query, finding));
            self.draft.words.extend(words);
            let registered = routes
                .first()
                .filter(|_| !symbol.def().decorators.is_empty())
                .map(|route| format!("its decorator adds {}", route.label()));
            if let Some(how) = implicit.or(registered).filter(|_| !self.rules.share_names(&from, &to)) {
                query.gaps.add(audit::implicit_gap(&how));
                self.draft.doubt(&format!("it can be used without being named, which may depend on its file: {how}"));
            }
            if let Some(why) = query.frameworks.binds_to_file(&symbol, to.path()) {
                self.draft.doubt(&why);
            }
            // A file that stands for its folder goes on offering it, so that its users need not change.
            let passed_on = self.rules.passing_on(&symbol).filter(|_| self.rules.stands_for_folder(&from));
            if let Some(manner) = &passed_on {
                self.pass_on(&from, &symbol, manner.clone(), None)?;
            }
            let is_use =
                |it: &&Finding| it.verdict.certainty().is_some() && it.tie.is_none() && it.role != Role::Definition;
            self.draft.expect(findings.iter().filter(is_use));
            for finding in query.gaps.in_time(findings.iter().filter(is_use)) {
                self.update(&symbol, finding, passed_on.as_ref())?;
            }
            if passed_on.is_none() {
                self.follow_stars(&symbol)?;
                self.follow_default(&symbol)?;
            }
        }
        Ok(())
    }

    fn update(&mut self, symbol: &Decl, finding: &Finding, passed_on: Option<&ImportManner>) -> Result<()> {
        let (query, source, to) = (self.draft.query, &finding.source, Arc::clone(&self.to));
        let is_moved = self.is_moved(source, finding.span);
        let is_home = is_moved || self.rules.share_names(source, &to);
        let is_served = passed_on.is_some_and(|manner| !is_home && (*source != self.from || !manner.is_only_passed_on));
        let way = match self.way_of(symbol, finding, is_home) {
            Way::Bare if is_home => Way::Indirect,
            _ if self.rules.share_names(&self.from, &to) => Way::Indirect,
            _ if is_served => Way::Indirect,
            way => way,
        };
        if !is_home {
            self.check_fixed(symbol)?;
            self.expose(symbol)?;
        }
        self.draft.add_user(source);

        let verdict = match way {
            Way::Indirect => {
                self.draft.keep(finding, "the name leads to the new place all the same");
                return Ok(());
            }
            Way::Unknown => Verdict::Possible { reason: "it may get the symbol from its old file".to_owned(), rank: 0 },
            _ if finding.role == Role::Write => {
                Verdict::Possible { reason: "it sets the symbol on its old file".to_owned(), rank: 0 }
            }
            _ => Verdict::Confirmed(Witness::Syntax),
        };
        let is_sure = matches!(verdict, Verdict::Confirmed(_));
        if !self.draft.accepts(&Finding { verdict, ..finding.clone() }, is_sure, !matches!(way, Way::Unknown)) {
            return Ok(());
        }
        let importer = ImportSite { source, offset: finding.span.start };
        match way {
            Way::Indirect | Way::Unknown => {}
            Way::Listed(item) => self.files.of(query.resolver, source).gone.push(item),
            Way::Import(id) if is_home && !is_moved => self.drop_own_import(source, id, symbol)?,
            Way::Import(id) => {
                let old = self.imports(source)?[id].import.clone();
                let module = self.specifier(importer, &to, Some(&old.module))?;
                let imports = self.imports(source)?;
                imports.drop(id);
                imports.add(ImportedName { module, ..old }, Some(id.statement));
            }
            Way::Qualified { qualifier, import } => {
                self.files.of(query.resolver, source).gone.push(qualifier);
                let old = import.map(|id| self.imports(source).map(|it| it[id].import.clone())).transpose()?;
                if is_home {
                    self.edit(source, Span { end: finding.span.start, ..qualifier }, String::new());
                    return Ok(());
                }
                let written =
                    old.as_ref().map_or(source.text.slice(qualifier).to_owned(), |old| self.rules.path_of(old));
                let module = self.specifier(importer, &to, Some(&written))?;
                let new = self.qualify(source, &to, &module, old.as_ref(), import.map(|id| id.statement))?;
                self.edit(source, qualifier, new);
            }
            Way::Bare => {
                let imports = self.imports(source)?;
                let is_around = |id: &BindingId| {
                    imports[*id].import.item == ImportItem::All
                        && source.facts[imports.scope_of(id.statement)].span.covers(finding.span)
                };
                let star = imports.ids().filter(is_around).last().map(|id| id.statement);
                let qualifier = self.refer(source, finding.span.start, symbol, &to, star)?;
                if !qualifier.is_empty() {
                    self.edit(source, Span { end: finding.span.start, ..finding.span }, qualifier);
                }
            }
        }
        Ok(())
    }

    fn way_of(&mut self, symbol: &Decl, finding: &Finding, is_home: bool) -> Way {
        let (resolver, source, from) = (self.draft.query.resolver, &finding.source, Arc::clone(&self.from));
        let Some(id) = source.facts.token_at(finding.span.start) else { return Way::Indirect };
        let (facts, token) = (&source.facts, &source.facts[id]);
        let resolutions = resolver.resolve(source, id);
        let is_resolved = resolutions.iter().any(|it| it.symbol().is_some());
        let looks_in_from = looks_in(resolver, source, id, &from);
        let (rules, is_moved) = (self.rules, self.is_moved(source, finding.span));
        let Some(imports) = self.files.of(resolver, source).imports.as_ref() else {
            return if looks_in_from || !is_resolved { Way::Unknown } else { Way::Indirect };
        };
        if let Some(binding) = imports.at(token.span.start).filter(|_| !is_moved) {
            let is_own = |item: &ImportItem| {
                *item == ImportItem::Named(symbol.name().to_owned())
                    || (*item == ImportItem::Default && is_default(symbol))
            };
            // Where modules are items, a path is no specifier: it may start at a library of the same name as the file.
            let target = resolver.resolve_import(source, &imports[binding].import.module).module();
            let is_direct = looks_in_from
                || (!source.has(Traits::MODULES_ARE_ITEMS)
                    && target.is_some_and(|it| it.files.contains(&from.file.path)));
            let is_named = source.word(id) == symbol.name()
                || token.def.is_some()
                || (imports[binding].import.manner.is_only_passed_on && !is_home);
            match () {
                () if is_own(&imports[binding].import.item) && is_named && (is_direct || is_home) && is_resolved => {
                    return Way::Import(binding);
                }
                () if !source.has(Traits::MODULES_ARE_ITEMS) => {
                    return if is_resolved { Way::Indirect } else { Way::Unknown };
                }
                () => {}
            }
        }
        match token.form {
            // The name before a list is declared by a `self` in that.
            Form::Member(Expr::Token(receiver))
                if looks_in_from
                    && (token.def.is_none() || (!is_home && token.marks.contains(TokenMarks::STARTS_PATH))) =>
            {
                let start = start_of_path(source, receiver);
                let import =
                    imports.used_by(start).into_iter().find(|&it| imports[it].import.item != ImportItem::Default);
                let qualifier = Span { start: facts[start].span.start, end: facts[receiver].span.end };
                let is_spelled = import.is_some() || source.has(Traits::MODULES_ARE_ITEMS);
                // In a list of paths, the start is shared with the others.
                let is_whole =
                    source.text.slice(Span { start: qualifier.end, end: token.span.start }).trim().len() <= 2;
                if is_spelled && is_whole { Way::Qualified { qualifier, import } } else { Way::Unknown }
            }
            Form::Member(_) | Form::Import { .. } if looks_in_from && imports.was_dropped_at(token.span.start) => {
                Way::Indirect
            }
            Form::Member(_) | Form::Import { .. } if looks_in_from && !is_moved => Way::Unknown,
            Form::Name
                if *source == from
                    && let Some(item) = rules.listed_at(source, token.span.start) =>
            {
                Way::Listed(item)
            }
            Form::Name if source.word(id) == symbol.name() && is_resolved && !imports.is_imported(id) => {
                let is_starred = facts.lookup(token, symbol.name()).is_empty() && !rules.share_names(source, &from);
                if is_starred && !looks_in_from && !source.has(Traits::DYNAMIC) { Way::Indirect } else { Way::Bare }
            }
            _ if is_resolved || resolutions.iter().any(|it| matches!(it, Resolution::Foreign)) => Way::Indirect,
            // A package is no value, so these name the field that embeds the type.
            Form::Keyword(_) if source.has(Traits::FOLDER_IS_PACKAGE) && symbol.kind().is_type() => Way::Indirect,
            Form::Member(Expr::Token(receiver))
                if source.has(Traits::FOLDER_IS_PACKAGE)
                    && !imports.is_imported(receiver)
                    && !meant_by(source, receiver).is_empty() =>
            {
                Way::Indirect
            }
            _ => Way::Unknown,
        }
    }

    /// The destination imported the symbol, and now has it under its own name.
    fn drop_own_import(&mut self, source: &Arc<Source>, id: BindingId, symbol: &Decl) -> Result<()> {
        let imports = self.imports(source)?;
        let ImportedName { name, manner, .. } = imports[id].import.clone();
        let uses = Vec::from_iter(imports.uses_of(id).filter(|_| name != symbol.name()));
        imports.drop(id);
        if manner.passed_on.is_some() || manner.is_only_passed_on {
            self.expose(symbol)?;
        }
        for span in uses {
            self.edit(source, span, symbol.name().to_owned());
        }
        Ok(())
    }

    /// A string that names the old module does not follow the code: neither its own names, nor those that a test replaces.
    pub(super) fn doubt_strings(&mut self) {
        let (query, from) = (self.draft.query, Arc::clone(&self.from));
        let possible = |reason: &str| Verdict::Possible { reason: reason.to_owned(), rank: 0 };
        let language = self.symbols[0].language();
        if let Some((old, new)) = language
            .moving
            .and_then(|moving| moving.names(&self.resolver.snapshot, from.path(), self.to.path()))
            .filter(|_| from.has(Traits::DOTTED_PATHS))
        {
            let names = self.symbols.iter().map(Decl::name).chain(self.needed.iter().map(String::as_str));
            let paths: BTreeSet<_> =
                names.flat_map(|name| ['.', ':'].map(|joint| format!("{old}{joint}{name}"))).collect();
            for (source, span) in query.frameworks.built_paths(&paths) {
                let finding =
                    Finding::new(&source, span, Role::Read, possible("it builds a path through the old module"));
                self.draft.accepts(&finding, false, false);
            }
            let words = Words::new(&paths);
            for source in query.files.load(&query.files.holding(&paths, None), true) {
                for path in words.find(source.text.as_str().as_bytes()) {
                    let span = Span { end: path.start + old.len() as u32, ..path };
                    let kind = source.facts.comment_or_string_at(span.start).map(|(_, kind)| kind);
                    let is_prose = source
                        .language
                        .map_or_else(|| Plain::is_documentation(source.path()), |_| kind == Some(TextKind::Comment))
                        || is_in_docstring(&source, span);
                    let is_own = self.symbols.iter().any(|it| source.text.slice(path)[old.len() + 1..] == *it.name());
                    let is_code =
                        source.language.is_some() && (kind.is_none() || source.facts.token_at(span.start).is_some());
                    if is_prose && is_own && !self.is_moved(&source, span) {
                        self.draft.offer_non_reference(&source, span, LeftoverKind::Comment, &new);
                    } else if !is_prose && !is_code && !source.text.as_str()[..span.range().start].ends_with('.') {
                        let reason = if is_own {
                            "a string names it by its old module"
                        } else {
                            "a string replaces what the code uses, in its old module"
                        };
                        let is_sure = is_own && query.frameworks.path_use(&source, span.start) == Some(PathUse::Load);
                        let verdict = if is_sure { Verdict::likely(reason) } else { possible(reason) };
                        if self.draft.accepts(&Finding::new(&source, span, Role::Read, verdict), is_sure, true) {
                            self.edit(&source, span, new.clone());
                        }
                    }
                }
            }
        }
        let mocks = MOCKS
            .split(' ')
            .filter(|_| from.has(Traits::CONFIGURED_IMPORTS))
            .map(str::to_owned)
            .collect::<BTreeSet<_>>();
        let files =
            if mocks.is_empty() { Vec::new() } else { query.files.of_family_holding(&mocks, language.family()) };
        for source in query.files.load(&files, true) {
            let is_mock = |call: &&Call| call.callee.token().is_some_and(|callee| is_among(MOCKS, source.word(callee)));
            for path in source.facts.calls.iter().filter(is_mock).filter_map(|call| {
                let first = source.facts[call.arguments].first()?;
                first
                    .value
                    .string()
                    .or_else(|| source.facts.imports.iter().copied().find(|&path| first.span.covers(path)))
            }) {
                if query
                    .resolver
                    .resolve_import(&source, source.text.slice(path))
                    .module()
                    .is_some_and(|it| it.files.contains(&from.file.path))
                {
                    self.draft.accepts(
                        &Finding::new(
                            &source,
                            path,
                            Role::Read,
                            possible("it mocks the old module, and so no longer the symbol"),
                        ),
                        false,
                        false,
                    );
                }
            }
        }
    }
}

/// Such a string is a statement of its own, in triple quotes, that opens a file or a block.
fn is_in_docstring(source: &Source, span: Span) -> bool {
    let Some((string, TextKind::String)) = source.facts.comment_or_string_at(span.start) else { return false };
    let above = source.text.as_str()[..string.range().start].trim_end();
    let above = above.strip_suffix("\"\"\"").or_else(|| above.strip_suffix("'''"));
    source.has(Traits::DOCSTRINGS)
        && above.map(|it| it.trim_end_matches('r').trim_end()).is_some_and(|it| it.is_empty() || it.ends_with(':'))
}

/// The first name of a chain of members.
fn start_of_path(source: &Source, last: TokenId) -> TokenId {
    let before =
        |&token: &TokenId| if let Form::Member(receiver) = source.facts[token].form { receiver.token() } else { None };
    std::iter::successors(Some(last), before).last().unwrap_or(last)
}
