//! Keeps a trait in scope for the calls of its methods, which do not name it.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Relocation;
use crate::base::model::{Result, Span, SymbolKind};
use crate::lang::{ImportItem, Traits};
use crate::refactor::imports::BindingId;
use crate::resolve::{Decl, Resolution, Source};
use crate::syntax::{Form, ScopeId};

impl Relocation<'_, '_> {
    pub(super) fn keep_traits_in_scope(&mut self) -> Result<()> {
        let (resolver, from, to) = (self.draft.query.resolver, Arc::clone(&self.from), Arc::clone(&self.to));
        if !from.has(Traits::TRAIT_BLOCKS) {
            return Ok(());
        }
        for symbol in traits_of(&from) {
            let leaves = self.is_moved(&from, symbol.def().name);
            if calls_of(&symbol, &from).any(|call| self.is_moved(&from, call) != leaves) {
                let (user, home) = if leaves { (&from, &to) } else { (&to, &from) };
                self.refer(user, 0, &symbol, home, None)?;
            }
            if leaves {
                self.follow_globs(&symbol)?;
            }
        }
        let imports = self.imports(&from)?;
        let is_glob = |id: &BindingId| {
            imports[*id].import.item == ImportItem::All && imports.scope_of(id.statement) == ScopeId::FILE
        };
        let modules = imports.ids().filter(is_glob).flat_map(|id| imports.meaning(resolver, id));
        let files = modules.filter_map(Resolution::into_module).flat_map(|module| module.files);
        let homes = Vec::from_iter(files.filter_map(|path| resolver.source_at(&path)).filter(|home| *home != from));
        for symbol in homes.iter().filter(|home| !home.is_foreign()).flat_map(traits_of) {
            let is_called = calls_of(&symbol, &from).any(|call| self.is_moved(&from, call));
            if is_called && self.rules.sees(resolver, &from, &symbol) {
                self.refer(&to, 0, &symbol, &Arc::clone(&symbol.source), None)?;
            }
        }
        Ok(())
    }

    /// The files that had the trait with all the names of its old module need an import of their own.
    fn follow_globs(&mut self, symbol: &Decl) -> Result<()> {
        let (query, from, to) = (self.draft.query, Arc::clone(&self.from), Arc::clone(&self.to));
        let methods = BTreeSet::from_iter(from.facts.members(symbol.id).map(|(name, _)| name.to_owned()));
        let files = query.files.of_family_holding(&methods, symbol.language().family());
        for user in query.files.load(&files, true) {
            let is_open = !user.facts.stars.is_empty() && user != from && user != to && self.draft.reaches(&user);
            if !is_open || !self.rules.sees(query.resolver, &user, symbol) {
                continue;
            }
            let imports = self.imports(&user)?;
            let is_old =
                |meant: &Resolution| matches!(meant, Resolution::Module(it) if it.files.contains(&from.file.path));
            let globs = imports.ids().filter(|&id| {
                imports[id].import.item == ImportItem::All && imports.meaning(query.resolver, id).iter().any(is_old)
            });
            let served = globs.filter_map(|id| {
                let around = user.facts[imports.scope_of(id.statement)].span;
                calls_of(symbol, &user).find(|&call| around.covers(call)).map(|call| (id.statement, call))
            });
            for (statement, call) in Vec::from_iter(served) {
                self.refer(&user, call.start, symbol, &to, Some(statement))?;
            }
        }
        Ok(())
    }
}

fn traits_of(source: &Arc<Source>) -> impl Iterator<Item = Decl> {
    let all = source.facts.defs().map(|(id, _)| source.symbol(id));
    all.filter(|symbol| symbol.kind() == SymbolKind::Interface && symbol.is_top_level())
}

/// The members in `user` that are spelled as one of the trait's is.
fn calls_of(symbol: &Decl, user: &Source) -> impl Iterator<Item = Span> {
    let names = symbol.source.facts.members(symbol.id).flat_map(|(name, _)| user.tokens_named(name));
    let tokens = names.map(|&id| &user.facts[id]);
    tokens.filter(|token| matches!(token.form, Form::Member(_)) && token.def.is_none()).map(|token| token.span)
}
