//! Tells which declared types a value is passed as and which objects it is merged with, which is all that relates two
//! structural types.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{Key, Place};
use super::values::{InFile, Opening, Value, ValueId};
use super::{Flow, Ours};
use crate::base::model::{Role, Span};
use crate::lang::FunctionEffect;
use crate::resolve::{Decl, Resolution};
use crate::syntax::{Expr, Operand};

/// How deep in containers and objects a value still counts as passed with them.
const MAX_NESTING: usize = 3;

/// Types, each with whether the way there is sure.
pub type PassedAs = FxHashMap<Decl, bool>;
/// Those of each value, by how deep it may be nested.
type TakenAs = FxHashMap<(ValueId, usize), Rc<PassedAs>>;

impl Flow<'_> {
    /// The types of the places that `ours` get to, and the bases of those.
    pub fn passed_as(&mut self, ours: &Ours) -> PassedAs {
        let (mut types, mut known) = (PassedAs::default(), TakenAs::default());
        for value in self.values_of(ours) {
            for (class, &is_sure) in &*self.types_taking(value, MAX_NESTING, &mut known) {
                for base in &self.lineage(class).classes {
                    *types.entry(base.clone()).or_default() |= is_sure;
                }
            }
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

    /// Whether the members of the object that declares `key` are assigned to one that the flow cannot name.
    pub fn is_assigned_to_unknown(&mut self, key: &Decl) -> bool {
        let (source, facts, place) = (&key.source, &key.source.facts, key.def().whole);
        let owner = key.owner().map(|owner| owner.id);
        let is_holder = |operand: &Operand| matches!(operand.value, Expr::Body(body) if facts[body].owner == owner);
        let names = self.names_with(&[FunctionEffect::Assign]).into_iter();
        let calls = names.flat_map(|name| source.tokens_named(name).iter()).filter_map(|&name| facts.call_of(name));
        let target = calls.filter(|call| call.span.covers(place)).find_map(|call| {
            let (target, sources) = facts[call.arguments].split_first()?;
            sources.iter().any(is_holder).then_some(target.value)
        });
        target.filter(|target| !matches!(target, Expr::Body(_))).is_some_and(|target| {
            self.ask(source, target);
            self.solve();
            let origins = self.origins(source, target, key.name());
            let is_unseen = |opening: &Opening| !matches!(opening, Opening::Foreign | Opening::Typed);
            origins.members.is_empty() && origins.openings.iter().any(is_unseen)
        })
    }

    /// The types that a value is passed as, by itself or within up to `nesting` containers, objects and results.
    fn types_taking(&self, value: ValueId, nesting: usize, known: &mut TakenAs) -> Rc<PassedAs> {
        if let Some(types) = known.get(&(value, nesting)) {
            return Rc::clone(types);
        }
        let mut found = PassedAs::default();
        for &node in &self.values.record(value).places {
            let Some(held) = self.graph[node].held.iter().find(|held| held.value == value) else { continue };
            let mut add = |types: Vec<Decl>, is_sure: bool| {
                for class in types {
                    *found.entry(class).or_default() |= is_sure && held.is_sure;
                }
            };
            if let Some((annotation, head)) = self.annotation(node) {
                add(self.types_in(&annotation, head), true);
            }
            let (holder, name) = match &*self.graph[node].place {
                Place::Slot(_, Key::All) => continue,
                Place::Slot(holder, Key::Member(name)) => (Some(*holder), Some(name)),
                Place::Slot(holder, _) => (Some(*holder), None),
                Place::Results(function) => (self.values.find(&Value::Function(function.clone())), None),
                _ => continue,
            };
            let is_plain =
                |holder: &ValueId| !matches!(*self.values.get(*holder), Value::Instance(..) | Value::Class(..));
            let Some((holder, rest)) = holder.filter(is_plain).zip(nesting.checked_sub(1)) else { continue };
            for (outer, &is_sure) in &*self.types_taking(holder, rest, known) {
                add(name.map_or_else(|| vec![outer.clone()], |name| self.types_of_member(outer, name)), is_sure);
            }
        }
        Rc::clone(known.entry((value, nesting)).or_insert(Rc::new(found)))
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
    fn types_of_member(&self, owner: &Decl, name: &str) -> Vec<Decl> {
        let members = self.resolver.inherited(owner, name);
        let Some(member) = members.iter().find_map(Resolution::symbol) else { return vec![owner.clone()] };
        let annotation = member.def().annotation.map(|annotation| InFile::new(&member.source, annotation));
        annotation.map(|annotation| self.types_in(&annotation, member.def().whole)).unwrap_or_default()
    }
}
