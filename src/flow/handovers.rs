//! Tells where one of ours is given to code that uses its members by their names.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::calls::CallArguments;
use super::graph::{Key, NodeId, Place};
use super::values::{Exactness, InFile, Opening, Value, ValueId};
use super::{Flow, Ours};
use crate::base::model::Span;
use crate::base::text::is_among;
use crate::resolve::{Decl, Source};
use crate::syntax::{Call, CallId, Expr, Slot};

/// How deep in containers a value still counts as given with them.
const MAX_NESTING: usize = 2;

/// A call of code that we cannot read.
pub(super) struct Handover {
    call: InFile<CallId>,
    arguments: Vec<NodeId>,
    /// The members that it uses. Absent, it may use any.
    members: Option<&'static str>,
    /// It also goes through the instances that the fields hold.
    is_deep: bool,
}

/// A place at which a member's owner is given away.
pub struct Handing {
    pub source: Arc<Source>,
    pub span: Span,
    /// The dependency's function that takes it. Absent for the standard library.
    pub taker: Option<Expr>,
    /// It is only declared to be of the owner's type.
    pub is_declared: bool,
    /// The arguments that are its instances, each with its position. It is empty if the owner is given in any other way.
    pub arguments: Vec<(usize, Slot)>,
}

impl Flow<'_> {
    pub(super) fn note_handover(&mut self, path: &str, opening: Opening, arguments: &CallArguments) {
        let listed = self.rules.used_members.iter().find(|(functions, _)| is_among(functions, path));
        let applies = |names: &str| {
            let has = |name| arguments.site.as_ref().is_some_and(|call| !call.source.tokens_named(name).is_empty());
            names.is_empty() || names.split(' ').any(has)
        };
        let is_deep = self.rules.encoders.iter().any(|(functions, names)| is_among(functions, path) && applies(names));
        let members = match (listed, opening) {
            _ if is_deep => Some("*"),
            (Some((_, members)), _) => Some(*members),
            _ if self.rules.function(path).is_some() => return,
            (_, Opening::Standard) => Some(self.rules.standard_methods),
            (_, Opening::Foreign | Opening::Missing) => None,
            _ => return,
        };
        self.handovers.extend(arguments.site.clone().map(|call| Handover {
            call,
            arguments: arguments.all(),
            members,
            is_deep,
        }));
    }

    /// The same for a function that a built-in calls, as `map` does. `function` is where that is named.
    pub(super) fn note_callback(&mut self, function: NodeId, held: ValueId, arguments: &CallArguments) {
        let value = self.values.get(held);
        let (Value::Library(path, opening), Some((source, at))) = (&*value, self.place_of(function)) else { return };
        let call = source.facts.calls.iter().rposition(|call| call.span.contains(at));
        let site = call.map(|index| InFile::new(&source, CallId::new(index)));
        self.note_handover(path, *opening, &CallArguments { site, ..arguments.clone() });
    }

    /// Also follows the instances that hold one of `ours` in a field, which has been followed, and those that hold them.
    pub fn follow_holders(&mut self, ours: &Ours) {
        let mut held = self.values_of(ours);
        let mut seen = FxHashSet::from_iter(held.iter().copied());
        for _ in 0..=MAX_NESTING {
            let places = held.iter().flat_map(|&value| &self.values.record(value).places);
            let holders = places.filter_map(|&node| match *self.graph[node].place {
                Place::Slot(holder, _) => Some(holder),
                _ => None,
            });
            held = holders.filter(|&holder| seen.insert(holder)).collect();
            for &holder in &held {
                self.track(holder);
            }
            self.solve();
        }
    }

    /// The places where something that may use `member` is given one of `ours`, which have been followed.
    pub fn handings(&mut self, ours: &Ours, member: &Decl) -> Vec<Handing> {
        let (values, is_field) = (self.values_of(ours), !member.kind().is_callable());
        let uses_it = |members: &str| is_among(members, member.name()) || (members == "*" && is_field);
        let mut handings = Vec::new();
        for Handover { call, arguments, members, is_deep } in
            self.handovers.iter().filter(|call| call.members.is_none_or(uses_it))
        {
            let (source, call) = (&call.source, &call.source.facts[call.id]);
            let given = if *is_deep {
                self.find_within(arguments.clone(), &values)
            } else {
                arguments.iter().find_map(|&argument| self.find_among(argument, &values, MAX_NESTING))
            };
            handings.extend(given.map(|given| Handing {
                is_declared: matches!(*self.values.get(given), Value::Instance(_, Exactness::Declared)),
                source: Arc::clone(source),
                span: call.span,
                taker: members.is_none().then_some(call.callee),
                arguments: self.arguments_among(source, call, &values).unwrap_or_default(),
            }));
        }
        for &name in self.rules.protocols.listing.iter().filter(|_| is_field) {
            let mut reads =
                values.iter().filter_map(|&value| self.graph.find(&Place::Read(value, Key::Member(name.into()))));
            let place = reads.find_map(|read| self.graph.successors(read).find_map(|reader| self.place_of(reader)));
            handings.extend(place.map(|(source, start)| Handing {
                source,
                span: Span { start, end: start },
                taker: None,
                is_declared: false,
                arguments: Vec::new(),
            }));
        }
        handings.sort_by(|a, b| (a.source.path(), a.span).cmp(&(b.source.path(), b.span)));
        handings
    }

    /// The arguments that can be one of `values`. One after a spread counts as spread. Nothing, if one is a class, or is
    /// in a container that is passed whole.
    fn arguments_among(&self, source: &Arc<Source>, call: &Call, values: &[ValueId]) -> Option<Vec<(usize, Slot)>> {
        let (arguments, mut found) = (&source.facts[call.arguments], Vec::new());
        let is_class = |value: &ValueId| matches!(*self.values.get(*value), Value::Class(..));
        let classes = Vec::from_iter(values.iter().copied().filter(is_class));
        for (position, argument) in arguments.iter().enumerate() {
            let Some(node) = self.graph.find(&Place::Expr(InFile::new(source, argument.value))) else { continue };
            if self.find_among(node, values, MAX_NESTING).is_some() {
                self.find_among(node, values, usize::from(argument.slot == Slot::Spread))?;
                self.find_among(node, &classes, MAX_NESTING).is_none().then_some(())?;
                let is_counted = arguments[..position].iter().all(|earlier| earlier.slot != Slot::Spread);
                let is_placed = is_counted || argument.slot != Slot::Next;
                found.push((position, if is_placed { argument.slot } else { Slot::Spread }));
            }
        }
        Some(found)
    }

    /// One of `values` that the `open` nodes surely have, in containers and fields at any depth.
    fn find_within(&self, mut open: Vec<NodeId>, values: &[ValueId]) -> Option<ValueId> {
        let mut seen = FxHashSet::default();
        while let Some(node) = open.pop() {
            for held in self.graph[node].held.iter().filter(|held| held.is_sure && seen.insert(held.value)) {
                if values.contains(&held.value) {
                    return Some(held.value);
                }
                open.extend(self.graph.find(&Place::Slot(held.value, Key::All)));
            }
        }
        None
    }

    /// One of `values` that a node surely has, or that a container in it has.
    fn find_among(&self, node: NodeId, values: &[ValueId], nesting: usize) -> Option<ValueId> {
        self.graph[node].held.iter().filter(|held| held.is_sure).find_map(|held| match *self.values.get(held.value) {
            _ if values.contains(&held.value) => Some(held.value),
            Value::Holder { .. } => {
                self.find_among(self.graph.find(&Place::Slot(held.value, Key::All))?, values, nesting.checked_sub(1)?)
            }
            _ => None,
        })
    }
}
