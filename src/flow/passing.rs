//! Tells which declared types a value is passed as and which objects it is merged with, which is all that relates two
//! structural types.

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::graph::{Key, Place};
use super::values::{InFile, Value, ValueId};
use super::{Flow, Ours};
use crate::base::model::{Role, Span};
use crate::resolve::{Decl, Resolution};
use crate::syntax::Expr;

/// How deep in containers and objects a value still counts as passed with them.
const MAX_NESTING: usize = 3;

/// Types, each with whether the way there is sure.
pub type PassedAs = FxHashMap<Decl, bool>;

impl Flow<'_> {
    /// The types of the places that `ours` get to, and the bases of those.
    pub fn passed_as(&mut self, ours: &Ours) -> PassedAs {
        let mut types = PassedAs::default();
        for value in self.values_of(ours) {
            self.climb(value, &mut Vec::new(), true, &mut types);
        }
        types
    }

    /// The objects and classes whose members end up in one object with those of `ours`, as a spread has them do.
    pub fn merged_with(&mut self, ours: &Ours) -> FxHashSet<Decl> {
        let mut merged = self.values_of(ours);
        let mut next = 0;
        while let Some(&value) = merged.get(next) {
            let places = self.values.record(value).places.iter().map(|&node| &*self.graph[node].place);
            let heirs =
                places.filter_map(|place| if let Place::Slot(heir, Key::Bases) = *place { Some(heir) } else { None });
            merged.extend(heirs.filter(|heir| !merged.contains(heir)).collect::<Vec<_>>());
            next += 1;
        }
        next = 0;
        while let Some(&value) = merged.get(next) {
            if let Some(bases) = self.graph.find(&Place::Slot(value, Key::Bases)) {
                self.need(bases);
                self.solve();
                let sure = self.graph[bases].held.iter().filter(|held| held.is_sure).map(|held| held.value);
                merged.extend(sure.filter(|base| !merged.contains(base)).collect::<Vec<_>>());
            }
            next += 1;
        }
        let owner = |value| match &*self.values.get(value) {
            Value::Instance(class, _) => Some(class.clone()),
            _ => self.record_owner(value),
        };
        merged.into_iter().filter_map(owner).collect()
    }

    /// `keys` lead from ours out to `value`, which holds it. One that is absent stands for an element or a result.
    fn climb(&mut self, value: ValueId, keys: &mut Vec<Option<SmolStr>>, is_sure: bool, found: &mut PassedAs) {
        for node in self.values.record(value).places.clone() {
            let Some(held) = self.graph[node].held.iter().find(|held| held.value == value) else { continue };
            let is_sure = is_sure && held.is_sure;
            if let Some((annotation, head)) = self.annotation(node) {
                let types = keys
                    .iter()
                    .rev()
                    .flatten()
                    .fold(self.types_in(&annotation, head), |types, name| self.types_of_member(types, name));
                for class in types.iter().flat_map(|class| self.lineage(class).classes.clone()).collect::<Vec<_>>() {
                    *found.entry(class).or_default() |= is_sure;
                }
            }
            let (holder, key) = match &*self.graph[node].place {
                Place::Slot(_, Key::All) => continue,
                Place::Slot(holder, Key::Member(name)) => (Some(*holder), Some(name.clone())),
                Place::Slot(holder, _) => (Some(*holder), None),
                Place::Results(function) => (self.values.find(&Value::Function(function.clone())), None),
                _ => continue,
            };
            if let Some(holder) = holder.filter(|&holder| {
                keys.len() < MAX_NESTING && !matches!(*self.values.get(holder), Value::Instance(..) | Value::Class(..))
            }) {
                keys.push(key);
                self.climb(holder, keys, is_sure, found);
                keys.pop();
            }
        }
    }

    /// The type that an annotation is, or else those that it names, as a union or `Array<T>` does.
    fn types_in(&self, annotation: &InFile<Expr>, head: Span) -> Vec<Decl> {
        let source = &annotation.source;
        let types = |resolutions: Vec<Resolution>| {
            let named = resolutions.iter().filter_map(Resolution::symbol).filter(|named| named.kind().is_type());
            Vec::from_iter(named.map(|named| self.resolver.canonical(named)))
        };
        let own = types(self.resolver.resolve_expr(source, annotation.id));
        if !own.is_empty() {
            return own;
        }
        let named = source.facts.tokens_in(head).filter(|(_, token)| token.role == Role::Type);
        named.flat_map(|(id, _)| types(self.resolver.resolve(source, id))).collect()
    }

    /// A type with no such member is taken for a mapping to what its annotation names.
    fn types_of_member(&self, owners: Vec<Decl>, name: &str) -> Vec<Decl> {
        let of_member = |owner: Decl| {
            let members = self.resolver.inherited(&owner, name);
            let Some(member) = members.iter().find_map(Resolution::symbol) else { return vec![owner] };
            member
                .def()
                .annotation
                .map(|annotation| self.types_in(&InFile::new(&member.source, annotation), member.def().whole))
                .unwrap_or_default()
        };
        owners.into_iter().flat_map(of_member).collect()
    }
}
