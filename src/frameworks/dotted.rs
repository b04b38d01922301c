//! The strings that a framework imports by, such as `"shop.middleware.Tenant"`.

use std::sync::Arc;

use super::code::pieces;
use super::{Frameworks, Tie, of};
use crate::base::model::Span;
use crate::base::text::is_word_char;
use crate::lang::Traits;
use crate::resolve::{Decl, Resolution, Source};
use crate::syntax::TextKind;

/// What a framework does with what a dotted path leads to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PathUse {
    Load,
    /// It replaces the name in that very module, so the path cannot follow a symbol to another.
    Patch,
}

impl Frameworks<'_> {
    /// The use that is made of the string which starts at `start`, if it is a path through a module of the workspace.
    pub fn path_use(&self, source: &Arc<Source>, start: u32) -> Option<PathUse> {
        let (string, TextKind::String) = source.facts.comment_or_string_at(start)? else { return None };
        let written = Some(source.text.slice(string)).filter(|_| string.start == start)?;
        let is_dotted = written.contains('.') && written.chars().all(|c| is_word_char(c) || c == '.');
        let used = of(source).filter(|_| is_dotted).find_map(|framework| framework.path_use(self, source, string))?;
        let names = Vec::from_iter(written.split('.'));
        let is_module = || self.resolver.resolve_import(source, written).module().is_some();
        (used == PathUse::Patch || !self.along(source, &names).is_empty() || is_module()).then_some(used)
    }

    /// The parts of such paths that are spelled like a symbol.
    pub(super) fn in_dotted_paths(&self, symbol: &Decl) -> Vec<Tie> {
        let mut ties = Vec::new();
        if symbol.is_local() || !symbol.source.has(Traits::DOTTED_PATHS) {
            return ties;
        }
        let part = format!(".{}", symbol.name());
        for source in self.holding(symbol.language().family().name(), [symbol.name()]) {
            let strings = source.facts.comments_and_strings.iter().map(|&(string, _)| string);
            for string in strings.filter(|&string| source.text.slice(string).contains(&part)) {
                let (spans, names): (Vec<_>, Vec<_>) = pieces(&source, string, ".").unzip();
                let position = names.iter().rposition(|&name| name == symbol.name());
                let Some(last) = position.filter(|_| self.path_use(&source, string.start).is_some()) else { continue };
                ties.extend(self.tie_along(&source, spans[last], &names[..=last], symbol));
            }
        }
        ties
    }

    fn tie_along(&self, source: &Arc<Source>, span: Span, names: &[&str], symbol: &Decl) -> Option<Tie> {
        let found = self.along(source, names);
        let other = if found.contains(symbol) { None } else { Some(found.into_iter().next()?) };
        Some(Tie { other, ..Tie::new(source, span, "a framework imports it by this path") })
    }

    /// The symbols that a path leads to, from the longest start of it that is a module.
    fn along(&self, source: &Source, names: &[&str]) -> Vec<Decl> {
        let from = |length: usize| {
            let module = self.resolver.resolve_import(source, &names[..length].join(".")).module()?;
            Some(self.resolver.follow(module, &names[length..]))
        };
        let found = (1..names.len()).rev().find_map(from).unwrap_or_default();
        found.iter().filter_map(Resolution::symbol).map(|found| self.resolver.canonical(found)).collect()
    }
}
