//! Widens what a move would put out of reach: symbols, members, and the modules on the way to them.

use std::sync::Arc;

use super::{Relocation, cannot, parts_of};
use crate::base::model::{Result, Span, SymbolKind};
use crate::lang::{ImportSite, Traits};
use crate::resolve::{Decl, Resolution, Source};
use crate::syntax::{Flags, Form, ScopeId, ScopeKind, TokenId, Visibility, describe};

impl Relocation<'_, '_> {
    /// Lets other files use a symbol, whether it moves or stays.
    pub(super) fn expose(&mut self, symbol: &Decl) -> Result<()> {
        let (mut pending, mut done) = (vec![symbol.clone()], Vec::new());
        while let Some(symbol) = pending.pop() {
            let source = &symbol.source;
            let is_listed = !self.is_moved(source, symbol.def().name)
                && symbol.is_top_level()
                && source.facts.exports.contains_key(symbol.name());
            for part in parts_of(&symbol).into_iter().filter(|_| !is_listed) {
                let start = match part.language().editing.declarators(&part) {
                    Some(all) if self.is_moved(source, all.statement) == self.is_moved(source, part.def().name) => {
                        all.statement.start
                    }
                    Some(_) => part.def().whole.start,
                    None => describe(&source.facts, &source.text, part.def()).extent.start,
                };
                for (span, text) in self.rules.expose(&part, start).map_err(|why| cannot(&why))? {
                    self.edit(source, span, text);
                }
                pending.extend(self.types_in_head(&part).into_iter().filter(|it| !done.contains(it)));
            }
            let side = usize::from(self.is_moved(source, symbol.def().name));
            self.offered[side].extend(symbol.is_top_level().then(|| symbol.name().to_owned()));
            done.push(symbol);
        }
        Ok(())
    }

    /// Whoever uses a function or a value gets to hold these, even without naming them.
    fn types_in_head(&self, symbol: &Decl) -> Vec<Decl> {
        let (source, def) = (&symbol.source, symbol.def());
        let has_head = !def.kind.is_type() || def.kind == SymbolKind::Type;
        if !source.has(Traits::MODULES_ARE_ITEMS)
            || !has_head
            || matches!(def.kind, SymbolKind::Module | SymbolKind::Import)
        {
            return Vec::new();
        }
        let head = source.facts.tokens_in(Span { start: def.name.end, end: def.body.unwrap_or(def.whole.end) });
        let named = head.flat_map(|(id, _)| self.draft.query.resolver.resolve(source, id));
        let is_own_type = |it: &Decl| it.source == *source && it.kind().is_type() && it.is_top_level();
        named.filter_map(|it| it.symbol().cloned()).filter(is_own_type).collect()
    }

    /// Lets `importer` name each module on the way to `target`.
    pub(super) fn open_way(&mut self, importer: ImportSite, target: &Arc<Source>) -> Result<()> {
        let (query, user) = (self.draft.query, importer.source);
        let top_of = |source: &Arc<Source>| {
            let above = self.rules.modules_above(self.resolver, source);
            Arc::clone(&above.last().map_or(source, |it| &it.source).file.path)
        };
        // An example in the docs is a program of its own.
        let mut around = user.facts.around(user.facts.scope_at(importer.offset));
        let is_outside =
            top_of(user) != top_of(target) || around.any(|scope| user.facts[scope].kind == ScopeKind::Example);
        for planned in self.rules.modules_above(self.resolver, target) {
            if is_outside && planned.def().visibility != Visibility::Public {
                let user = query.show.path(user.path());
                return Err(cannot(&format!(
                    "{user} uses it from outside, and the module `{}` is private",
                    planned.name()
                )));
            }
            // The module of a new file is declared for all its crate. Another is edited in the text that is there now.
            let file = query.snapshot.file(planned.source.path()).and_then(|file| query.resolver.load(file, None).ok());
            let is_it = |it: &Decl| it.kind() == SymbolKind::Import && it.path() == planned.path();
            if let Some(module) = file.and_then(|file| file.facts.defs().map(|(id, _)| file.symbol(id)).find(is_it)) {
                self.show_to(user, &module)?;
            }
        }
        Ok(())
    }

    fn show_to(&mut self, user: &Arc<Source>, symbol: &Decl) -> Result<()> {
        let is_ours = self.draft.reaches(&symbol.source) && !self.is_moved(&symbol.source, symbol.def().name);
        if is_ours && !self.rules.sees(self.resolver, user, symbol) { self.expose(symbol) } else { Ok(()) }
    }

    /// A path can go through what is private to a module above the file that the code leaves.
    pub(super) fn reach_step(&mut self, id: TokenId) -> Result<()> {
        let (resolver, from, to) = (self.draft.query.resolver, Arc::clone(&self.from), Arc::clone(&self.to));
        let Form::Member(receiver) = from.facts[id].form else { return Ok(()) };
        let modules = resolver.resolve_expr(&from, receiver).into_iter().filter_map(Resolution::into_module);
        for home in modules.flat_map(|module| module.files).filter_map(|path| resolver.source_at(&path)) {
            for &def in home.facts.bound_in(ScopeId::FILE, from.word(id)) {
                self.show_to(&to, &home.symbol(def))?;
            }
        }
        Ok(())
    }

    /// The members by which the code reaches what stays. Where its receiver is not known, a member goes by its name.
    pub(super) fn reach_members(&mut self, id: TokenId) -> Result<()> {
        let (resolver, from, to) = (self.draft.query.resolver, Arc::clone(&self.from), Arc::clone(&self.to));
        if !from.has(Traits::COMPILED) || self.rules.share_names(&from, &to) {
            return Ok(());
        }
        let is_beside = |it: &Decl| self.rules.share_names(&it.source, &from);
        let is_above = |it: &Decl| from.has(Traits::MODULES_ARE_ITEMS) && self.rules.sees(resolver, &from, it);
        let mut namesakes = resolver.namesakes(&from, from.word(id));
        namesakes.retain(|it| is_beside(it) || is_above(it));
        let resolved = resolver.resolve(&from, id);
        let is_spelled = |owner: Decl| {
            from.tokens_named(owner.name()).iter().any(|&name| self.is_moved(&from, from.facts[name].span))
        };
        let is_it = |it: &&Decl| match resolved.iter().find(|it| !matches!(it, Resolution::Unknown { .. })) {
            // A shorthand names a field of the type before its braces.
            _ if from.facts[id].form == Form::Name => {
                it.def().is(Flags::MEMBER) && !it.kind().is_callable() && it.owner().is_some_and(is_spelled)
            }
            Some(_) => resolved.contains(&Resolution::Symbol((*it).clone())),
            None => it.def().is(Flags::MEMBER),
        };
        let is_known = resolved.iter().any(|it| !matches!(it, Resolution::Unknown { .. }));
        let is_moved = |it: &Decl| self.is_moved(&it.source, it.def().name);
        // Where a name cannot be widened, a guess would refuse the move, so one that moves has the benefit of it.
        if !is_known && !from.has(Traits::MODULES_ARE_ITEMS) && namesakes.iter().any(is_moved) {
            return Ok(());
        }
        let is_lost = |it: &&Decl| {
            !is_moved(it) && (!from.has(Traits::MODULES_ARE_ITEMS) || !self.rules.sees(self.resolver, &to, it))
        };
        let lost = Vec::from_iter(namesakes.iter().filter(is_it).filter(is_lost).cloned());
        lost.iter().try_for_each(|member| self.expose(member))
    }

    /// The members that move, and that the code which stays may name.
    pub(super) fn expose_members(&mut self) -> Result<()> {
        let (resolver, from) = (self.draft.query.resolver, Arc::clone(&self.from));
        if !from.has(Traits::COMPILED) || self.rules.share_names(&from, &self.to) {
            return Ok(());
        }
        let members = from.symbols().filter(|it| it.def().is(Flags::MEMBER) && self.is_moved(&from, it.def().name));
        let is_near = |source: &Arc<Source>, member: &Decl| {
            self.rules.share_names(source, &from)
                || (from.has(Traits::MODULES_ARE_ITEMS) && self.rules.sees(resolver, source, member))
        };
        let is_named = |member: &Decl| {
            resolver.unit_with(&from, member.name()).iter().filter(|source| is_near(source, member)).any(|source| {
                source.tokens_named(member.name()).iter().any(|&id| {
                    let (token, resolved) = (&source.facts[id], resolver.resolve(source, id));
                    let may_be_it = resolved.iter().all(|it| matches!(it, Resolution::Unknown { .. }))
                        || resolved.contains(&Resolution::Symbol(member.clone()));
                    !self.is_moved(source, token.span)
                        && (token.is_shorthand
                            || (matches!(token.form, Form::Member(_) | Form::Keyword(_)) && may_be_it))
                })
            })
        };
        Vec::from_iter(members.filter(is_named)).iter().try_for_each(|member| self.expose(member))
    }
}
