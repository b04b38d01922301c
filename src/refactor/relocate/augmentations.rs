//! Points a block that adds to a symbol from another file, as `declare module "./old"` does, at its new file.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Relocation;
use crate::audit::Finding;
use crate::base::model::{Result, Role, Span};
use crate::lang::{ImportSite, Traits};
use crate::refactor::moves::possible;
use crate::resolve::{Decl, Module, Resolution, Source};
use crate::syntax::{Form, ScopeId};

impl Relocation<'_, '_> {
    pub(super) fn follow_augmentations(&mut self) -> Result<()> {
        let query = self.draft.query;
        let Some(family) = self.from.family().filter(|_| self.from.has(Traits::ERASED_TYPES)) else { return Ok(()) };
        let names = BTreeSet::from_iter(self.symbols.iter().map(Decl::name).map(str::to_owned));
        for source in query.files.load(&query.files.of_family_holding(&names, family), true) {
            for (specifier, block) in self.rules.augmentations(&source) {
                self.follow_augmentation(&source, specifier, block)?;
            }
        }
        Ok(())
    }

    fn follow_augmentation(&mut self, source: &Arc<Source>, specifier: Span, block: ScopeId) -> Result<()> {
        let (resolver, facts, written) = (self.draft.query.resolver, &source.facts, source.text.slice(specifier));
        let Some(module) = resolver.resolve_import(source, written).module() else { return Ok(()) };
        let (moving, staying) = self.names_of_module(source, block, &module);
        if !moving {
            return Ok(());
        }
        self.draft.add_user(source);
        // A file that passes the symbol on goes on doing so.
        if !module.files.contains(&self.from.file.path) {
            return Ok(());
        }
        if staying || !self.draft.reaches(source) {
            let verdict = possible("it adds to the symbol in its old module, along with what stays there");
            self.draft.offer(&Finding::new(source, specifier, Role::Import, verdict), false, None);
            return Ok(());
        }
        let importer = ImportSite { source, offset: facts[block].span.start };
        let new = self.specifier(importer, &Arc::clone(&self.to), Some(written))?;
        self.edit(source, specifier, new);
        Ok(())
    }

    /// Whether the block names any symbol that moves, and whether it declares or names anything else of the module.
    fn names_of_module(&self, source: &Arc<Source>, block: ScopeId, module: &Module) -> (bool, bool) {
        let (resolver, facts) = (self.draft.query.resolver, &source.facts);
        let is_moved = |meant: &Resolution| meant.symbol().is_some_and(|symbol| self.symbols.contains(symbol));
        let (mut moving, mut staying) = (false, false);
        for (id, token) in facts.tokens_in(facts[block].span).filter(|(_, token)| token.form == Form::Name) {
            let is_declared = token.def.is_some_and(|def| facts[def].scope == block);
            // The block sees the module's exports with no import.
            if is_declared || (token.def.is_none() && facts.lookup(token, source.word(id)).is_empty()) {
                let meanings = resolver.follow(module.clone(), &[source.word(id)]);
                let is_ours = meanings.iter().any(is_moved);
                moving |= is_ours;
                staying |= !is_ours && (is_declared || meanings.iter().any(|meant| meant.symbol().is_some()));
            }
        }
        (moving, staying)
    }
}
