//! Declared types. One of the workspace stands for whatever flows in, which spares the search for that.
//!
//! Where the language does not enforce it, it may be wrong. So with steps to spare, the search goes on behind it.

use std::sync::Arc;

use super::graph::{NodeId, NodeState, Place};
use super::values::{Exactness, InFile, Opening, Value};
use super::{Flow, Ours};
use crate::base::model::{Span, SymbolKind};
use crate::resolve::{Decl, Resolution, Source};
use crate::syntax::{Def, Expr, Flags, Parameter, ParameterKind};

#[derive(Default)]
pub(super) struct Annotations {
    /// The nodes that are needed, and whose declared types stand for their inputs.
    pub believed: Vec<NodeId>,
    pub are_doubted: bool,
    /// A dependency is given one of ours, and may hand it back as some declared type.
    pub is_ours_lent: bool,
}

impl Flow<'_> {
    /// Looks behind the declared types that the receivers depend on. Says whether it got to the end.
    pub fn doubt_annotations(&mut self, ours: &Ours) -> bool {
        if !self.is_spent() {
            self.annotations.is_ours_lent = self.is_lent(ours);
            self.annotations.are_doubted = true;
            for node in std::mem::take(&mut self.annotations.believed) {
                self.pass_need_on(node);
            }
            self.solve();
        }
        !self.is_spent()
    }

    /// An instance of a dependency's class is left out, as that dependency tells it from others by its class.
    fn is_lent(&mut self, ours: &Ours) -> bool {
        self.values_of(ours).into_iter().any(|value| match &*self.values.get(value) {
            Value::Instance(class, Exactness::Exact) => {
                self.lineage(class).opening.is_none()
                    && self.values.record(value).losses.iter().any(|loss| loss.is_dependency())
            }
            _ => false,
        })
    }

    pub(super) fn is_believed(&self, node: NodeId) -> bool {
        self.graph[node].state.contains(NodeState::DECLARED) && !self.annotations.are_doubted
    }

    /// Whether a member is believed to be what its class says: a method, a type, or a field of a declared type. One of
    /// ours that is stored in it is still found from that side.
    pub(super) fn is_as_declared(&mut self, class: &Decl, fit: Exactness, name: &str) -> bool {
        let members = self.members(class, fit, name);
        let is_declared = |flow: &mut Flow, member: &Decl| {
            let variable = flow.variable(member);
            member.kind().is_callable() || member.kind().is_type() || flow.is_believed(variable)
        };
        !self.annotations.are_doubted && !members.is_empty() && members.iter().all(|member| is_declared(self, member))
    }

    /// What is left of an opening once it is in a node.
    pub(super) fn past_type(&self, node: NodeId, opening: Opening) -> Option<Opening> {
        match self.graph[node].state {
            state if !state.contains(NodeState::TYPED) => Some(opening),
            _ if opening.is_astray() || (opening.is_dependency() && self.annotations.is_ours_lent) => {
                Some(Opening::Veiled)
            }
            state => (!state.contains(NodeState::DECLARED)).then_some(Opening::Typed),
        }
    }

    /// The declaration whose type a node has, if it has one, and that type.
    pub(super) fn annotation(&self, node: NodeId) -> Option<(InFile<Expr>, Span)> {
        let of_def = |source: &Arc<Source>, def: &Def| {
            Some((InFile::new(source, def.annotation?), Span { end: def.body.unwrap_or(def.whole.end), ..def.whole }))
        };
        match &*self.graph[node].place {
            Place::Variable(variable) if !variable.kind().is_callable() && !variable.def().is(Flags::RECEIVER) => {
                let facts = &variable.source.facts;
                // The type of a parameter that takes the rest is that of each element.
                let takes_rest = |def: &Def| matches!(def.value, Expr::Parameter(_));
                facts
                    .declarations(variable.id)
                    .map(|id| &facts[id])
                    .filter(|def| !takes_rest(def) && !def.is(Flags::ALIAS))
                    .find_map(|def| of_def(&variable.source, def))
            }
            Place::Results(function) => {
                let (facts, (annotation, head)) = (&function.source.facts, of_def(&function.source, function.def()?)?);
                let last = facts
                    .parameters_of(function.id)
                    .last()
                    .and_then(|last| facts[facts.token_at(facts[last].span.start)?].def);
                Some((
                    annotation,
                    Span { start: last.map_or(head.start, |last| facts[last].whole.end.min(head.end)), ..head },
                ))
            }
            Place::Expr(InFile { source, id: Expr::Parameter(id) }) => {
                let Parameter { span, annotation, kind, .. } = source.facts[*id];
                let is_pattern = kind == ParameterKind::Single && source.facts.token_at(span.start).is_none();
                annotation.filter(|_| is_pattern).map(|annotation| (InFile::new(source, annotation), span))
            }
            _ => None,
        }
    }

    /// The types of the workspace that a node is declared to have, unless it can have others too.
    fn declared_types(&self, node: NodeId) -> Option<Vec<Decl>> {
        let (InFile { source, id }, _) = self.annotation(node)?;
        let has_members =
            |named: &Decl| named.kind() != SymbolKind::Type || named.source.facts.members(named.id).next().is_some();
        let own_type = |resolution: &Resolution| {
            let named = resolution
                .symbol()
                .filter(|named| named.kind().is_type() && !named.source.is_foreign() && has_members(named));
            named.map(|named| self.resolver.canonical(named))
        };
        self.resolver
            .resolve_expr(&source, id)
            .iter()
            .map(own_type)
            .collect::<Option<Vec<_>>>()
            .filter(|types| !types.is_empty())
    }

    pub(super) fn note_type(&mut self, node: NodeId) {
        if self.annotation(node).is_some() {
            let is_declared = self.declared_types(node).is_some();
            self.graph[node].state |=
                if is_declared { NodeState::TYPED | NodeState::DECLARED } else { NodeState::TYPED };
        }
    }

    pub(super) fn add_declared(&mut self, node: NodeId) {
        if self.graph[node].state.contains(NodeState::DECLARED) {
            for class in self.declared_types(node).into_iter().flatten() {
                self.add(node, Value::Instance(class, Exactness::Declared), true);
            }
        }
    }
}
