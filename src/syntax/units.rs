//! Divides a file among the symbols that can be used from outside a function.

use super::describe::extent;
use super::facts::{Def, DefId, Facts, Flags};
use crate::base::model::{Span, SymbolKind};
use crate::base::text::Text;

/// A declaration with all that is nested in it, other than further units.
#[derive(Debug, Clone, Copy)]
pub struct Unit {
    pub def: DefId,
    /// With its docs, decorators and modifiers.
    pub span: Span,
}

/// In order of their start, outermost first.
pub struct Units(Vec<Unit>);

impl Units {
    pub fn of(facts: &Facts, text: &Text) -> Units {
        // A block for a built-in type has no name, and its methods are called all the same.
        let holds_units = |def: &Def| {
            def.is(Flags::EXTENSION) || (!def.is_anonymous() && (def.kind.is_type() || def.kind == SymbolKind::Module))
        };
        let is_unit = |(id, def): &(DefId, &Def)| {
            let mut outwards = std::iter::successors(def.parent, |&parent| facts[parent].parent);
            let is_named = !def.is_anonymous() || def.is_file();
            let is_borrowed = matches!(def.kind, SymbolKind::Import | SymbolKind::Parameter)
                || def.flags.intersects(Flags::ASSIGNED | Flags::PROPERTY | Flags::INNER)
                || (def.is(Flags::ALIAS) && def.kind != SymbolKind::Variable);
            // The type in the head of a method that is written on its own has no code, and must not hide the method.
            let is_qualifier = def.is(Flags::EXTENSION) && def.whole == def.name;
            is_named
                && !is_borrowed
                && !is_qualifier
                && facts.comment_or_string_at(def.name.start).is_none()
                && !facts.is_local(*id)
                && outwards.all(|parent| {
                    holds_units(&facts[parent]) && (!facts.is_local(parent) || facts[parent].is(Flags::EXTENSION))
                })
        };
        let unit = |(id, def)| {
            let (span, preamble) = extent(facts, text, def);
            Unit { def: id, span: Span { start: preamble, end: span.end } }
        };
        let mut units: Vec<_> = facts.defs().filter(is_unit).map(unit).collect();
        units.sort_by_key(|it| (it.span.start, std::cmp::Reverse(it.span.end)));
        Units(units)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Unit> {
        self.0.iter()
    }

    /// The innermost unit around `offset`. What has none is the module's own code.
    pub fn at(&self, facts: &Facts, offset: u32) -> Option<DefId> {
        let started = &self.0[..self.0.partition_point(|unit| unit.span.start <= offset)];
        let mut outwards = started.iter().rev();
        let last = outwards.next()?;
        if last.span.contains(offset) {
            return Some(last.def);
        }
        // No earlier unit reaches past one at the top level, but for a file that is a unit itself.
        let is_nested = |unit: &Unit| facts[unit.def].parent.is_some() || facts[unit.def].is(Flags::MEMBER);
        let whole_file = self.0.first().filter(|it| facts[it.def].is_file());
        let around = is_nested(last).then(|| outwards.find(|unit| unit.span.contains(offset) || !is_nested(unit)));
        around.flatten().filter(|it| it.span.contains(offset)).or(whole_file).map(|it| it.def)
    }
}

/// What identifies a unit from one version of its file to the next. Overloads share it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct UnitKey {
    /// The names of its parents and its own.
    pub path: Vec<String>,
    is_type: bool,
    /// The head of the `impl` block that it is or is in.
    block: String,
}

impl UnitKey {
    pub fn of(facts: &Facts, text: &Text, id: DefId) -> UnitKey {
        let chain: Vec<_> = std::iter::successors(Some(&facts[id]), |def| def.parent.map(|it| &facts[it])).collect();
        let head =
            |def: &&Def| text.slice(def.whole).split('{').next().unwrap_or_default().split_whitespace().collect();
        UnitKey {
            path: chain.iter().rev().map(|def| text.slice(def.name).to_owned()).collect(),
            is_type: facts[id].kind.is_type(),
            block: chain
                .iter()
                .find(|def| def.is(Flags::EXTENSION) && !def.bases.is_empty())
                .map(head)
                .unwrap_or_default(),
        }
    }
}
