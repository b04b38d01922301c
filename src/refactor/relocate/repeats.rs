//! Gives the destination a variable of its own, such as a logger, where an import of the old one would close a cycle.

use std::sync::Arc;

use super::Relocation;
use crate::base::model::{Result, SymbolKind};
use crate::refactor::extents::indentation;
use crate::refactor::files::is_taken_from;
use crate::resolve::Decl;
use crate::syntax::{Form, Plain, ScopeId};

impl Relocation<'_, '_> {
    /// Says whether the destination now has the variable.
    pub(super) fn repeat(&mut self, variable: &Decl) -> Result<bool> {
        let (from, to, whole) = (Arc::clone(&self.from), Arc::clone(&self.to), variable.def().whole);
        if variable.source != from || !self.rules.can_repeat(variable, to.path()) {
            return Ok(false);
        }
        if self.repeated.contains(&whole) {
            return Ok(true);
        }
        let facts = &from.facts;
        let names = facts.tokens_in(whole).filter(|(_, token)| token.form == Form::Name && token.def.is_none());
        let names = Vec::from_iter(names);
        let mut meant = names.iter().flat_map(|&(id, token)| facts.lookup(token, from.word(id)));
        let stands_alone = facts.bound_in(ScopeId::FILE, variable.name()).len() == 1
            && indentation(&from, whole.start).is_empty()
            && meant.all(|def| facts[def].kind == SymbolKind::Import);
        let closes_cycle = self.added_to(&from).iter().any(|(_, target)| target.path() == to.path());
        if !stands_alone || !closes_cycle || self.is_known_outside(variable) {
            return Ok(false);
        }
        if let Some(&own) = to.facts.bound_in(ScopeId::FILE, variable.name()).first() {
            return Ok(to.text.slice(to.facts[own].whole) == from.text.slice(whole));
        }
        self.repeated.push(whole);
        for (id, _) in names {
            self.bring_name(id)?;
        }
        let query = self.draft.query;
        query.gaps.note(format!(
            "{} gets a `{}` of its own, to avoid a cycle of imports",
            query.show.path(to.path()),
            variable.name()
        ));
        Ok(true)
    }

    /// Whether other code may set it up or listen to it: by an import, or by the name of the module that it goes by.
    fn is_known_outside(&self, variable: &Decl) -> bool {
        let (query, from) = (self.draft.query, &self.from);
        let is_named_in_string = |module: String| {
            let quoted = [format!("\"{module}\""), format!("'{module}'")];
            query.files.load(&query.files.holding(&[module].into(), None), true).iter().any(|source| {
                (source.language.is_none() && Plain::of(source.path(), "") == Plain::Config && quoted[0].contains('.'))
                    || quoted.iter().any(|quoted| source.text.as_str().contains(quoted))
            })
        };
        let has_own_name = from
            .facts
            .tokens_in(variable.def().whole)
            .any(|(id, token)| token.form == Form::Name && from.facts.lookup(token, from.word(id)).is_empty());
        has_own_name
            && (is_taken_from(query, from, variable.name())
                || variable.language().imports.loaded_name(from).is_some_and(is_named_in_string))
    }
}
