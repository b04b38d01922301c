//! Tells where one of ours is given to code that uses its members by their names.

use std::sync::Arc;

use super::calls::CallArguments;
use super::graph::{Key, NodeId, Place};
use super::values::{Exactness, InFile, Opening, Value, ValueId};
use super::{Flow, Ours};
use crate::base::model::Span;
use crate::base::text::is_among;
use crate::resolve::{Decl, Source};
use crate::syntax::{CallId, Expr};

/// How deep in containers a value still counts as given with them.
const MAX_NESTING: usize = 2;

/// A call of code that we cannot read.
pub(super) struct Handover {
    call: InFile<CallId>,
    arguments: Vec<NodeId>,
    /// The members that it uses. Absent, it may use any.
    members: Option<&'static str>,
}

/// A place at which a member's owner is given away.
pub struct Handing {
    pub source: Arc<Source>,
    pub span: Span,
    /// The dependency's function that takes it. Absent for the standard library.
    pub taker: Option<Expr>,
    /// It is only declared to be of the owner's type.
    pub is_declared: bool,
}

impl Flow<'_> {
    pub(super) fn note_handover(&mut self, path: &str, opening: Opening, arguments: &CallArguments) {
        let listed = self.rules.used_members.iter().find(|(functions, _)| is_among(functions, path));
        let members = match (listed, opening) {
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
        }));
    }

    /// The places where something that may use `member` is given one of `ours`, which have been followed.
    pub fn handings(&mut self, ours: &Ours, member: &Decl) -> Vec<Handing> {
        let (values, is_field) = (self.values_of(ours), !member.kind().is_callable());
        let uses_it = |members: &str| is_among(members, member.name()) || (members == "*" && is_field);
        let mut handings = Vec::new();
        for Handover { call, arguments, members } in
            self.handovers.iter().filter(|call| call.members.is_none_or(uses_it))
        {
            let (source, call) = (&call.source, &call.source.facts[call.id]);
            let given = arguments.iter().find_map(|&argument| self.find_among(argument, &values, MAX_NESTING));
            handings.extend(given.map(|given| Handing {
                is_declared: matches!(*self.values.get(given), Value::Instance(_, Exactness::Declared)),
                source: Arc::clone(source),
                span: call.span,
                taker: members.is_none().then_some(call.callee),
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
            }));
        }
        handings.sort_by(|a, b| (a.source.path(), a.span).cmp(&(b.source.path(), b.span)));
        handings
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
