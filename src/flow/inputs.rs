//! The search backward: what flows into a node from elsewhere in the workspace.

use std::rc::Rc;
use std::sync::Arc;

use smol_str::SmolStr;

use super::Flow;
use super::consumers::holder_of;
use super::graph::{Key, NodeId, Place};
use super::searches::namesakes;
use super::values::{Exactness, InFile, Opening, Value, ValueId};
use crate::base::model::{Role, SymbolKind};
use crate::lang::FunctionEffect;
use crate::resolve::{Decl, Source};
use crate::syntax::{Assignment, Call, CallId, Expr, Flags, Form, ProjectionId, TokenId};

impl Flow<'_> {
    pub(super) fn has_inputs_elsewhere(&self, node: NodeId) -> bool {
        matches!(
            *self.graph[node].place,
            Place::Variable(_) | Place::Read(..) | Place::Expr(InFile { id: Expr::Parameter(_), .. })
        )
    }

    /// Says whether it looked everywhere, as the other searches do.
    pub(super) fn find_inputs(&mut self, node: NodeId) -> bool {
        match &*Rc::clone(&self.graph[node].place) {
            Place::Expr(InFile { source, id: Expr::Parameter(id) }) if self.fixture_for(source, *id).is_none() => {
                let function = self.intern(Value::Function(InFile::new(source, source.facts[*id].function)));
                self.track(function);
            }
            Place::Variable(variable) if variable.owner().is_none() => {
                let consumers = self.consumers(&variable.source);
                for token in
                    namesakes(variable).filter(|&token| holder_of(&variable.source.facts, Expr::Token(token)).is_none())
                {
                    for &index in consumers.assignments_to(Expr::Token(token)) {
                        self.wire_assignment(&variable.source, index);
                    }
                }
            }
            Place::Read(value, key) => match (&*self.values.get(*value), key) {
                (Value::Holder { .. }, _) => self.track(*value),
                (Value::Function(function), Key::Member(name)) if self.rules.method(name).is_none() => {
                    return self.find_stores_named(name, [Arc::clone(&function.source)]);
                }
                (Value::Instance(class, _) | Value::Class(class, _), Key::Member(name))
                    if self.frameworks.added_member(class, name).is_some() => {}
                (Value::Instance(class, fit) | Value::Class(class, fit), Key::Member(name)) => {
                    if self.is_as_declared(class, *fit, name) {
                        self.annotations.believed.push(node);
                    } else {
                        return self.find_stores(class, *fit, name);
                    }
                }
                _ => {}
            },
            _ => {}
        }
        true
    }

    fn find_stores(&mut self, class: &Decl, fit: Exactness, name: &SmolStr) -> bool {
        let members = self.members(class, fit, name);
        let lineage = self.lineage(class);
        for class in &lineage.classes {
            self.find_computed_members(class);
        }
        if self.is_data_class(class)
            && members.iter().any(|member| member.def().annotation.is_some() && !member.def().is(Flags::ASSIGNED))
        {
            self.track_classes(class);
        }
        self.find_stores_named(name, members.iter().chain(&lineage.classes).map(|near| Arc::clone(&near.source)))
    }

    fn find_stores_named(&mut self, name: &SmolStr, near: impl IntoIterator<Item = Arc<Source>>) -> bool {
        if self.searched.stores.get(name) == Some(&true) {
            return true;
        }

        let (sources, is_whole) = self.holding_or(name, near);
        self.searched.stores.insert(name.clone(), is_whole);
        for source in &sources {
            let written: Vec<_> = source
                .tokens_named(name)
                .iter()
                .filter(|&&token| {
                    matches!(source.facts[token].role, Role::Write | Role::Definition)
                        && matches!(source.facts[token].form, Form::Member(_))
                })
                .collect();
            for &token in written {
                for &index in self.consumers(source).assignments_to(Expr::Token(token)) {
                    self.wire_assignment(source, index);
                }
            }
            self.wire_calls_naming(source, name);
        }
        is_whole
    }

    /// The last names of the standard functions that have one of `effects`.
    pub(super) fn names_with(&self, effects: &[FunctionEffect]) -> Vec<&'static str> {
        let functions = self.rules.functions.iter().filter(|(_, effect)| effects.contains(effect));
        functions.flat_map(|(names, _)| names.split_whitespace()).filter_map(|name| name.rsplit('.').next()).collect()
    }

    /// Wires the places in a class that set or get a member by a computed name.
    pub(super) fn find_computed_members(&mut self, class: &Decl) {
        if !self.searched.classes.insert(class.clone()) {
            return;
        }
        let (source, facts, whole) = (&class.source, &class.source.facts, class.def().whole);
        let accessors =
            self.names_with(&[FunctionEffect::GetMember, FunctionEffect::SetMember, FunctionEffect::Assign]);
        let is_accessor = |token: TokenId| accessors.contains(&source.word(token));
        let holds_fields = |expr: Expr| {
            expr.token().is_some_and(|token| {
                facts[token].form == Form::This || self.rules.protocols.fields.contains(&source.word(token))
            })
        };
        let sets_field = |callee: Expr| {
            callee.token().is_some_and(|token| is_accessor(token) || matches!(facts[token].form, Form::Member(on) if holds_fields(on) && !self.rules.has_keyed_members))
        };
        let calls: Vec<_> = facts.calls_in(whole).filter(|&id| sets_field(facts[id].callee)).collect();
        let is_computed = |assignment: &Assignment| matches!(assignment.target, Expr::Projection(id) if holds_fields(facts[id].value));
        let assignments: Vec<_> = facts
            .assignments
            .iter()
            .enumerate()
            .filter(|(_, assignment)| is_computed(assignment))
            .map(|(index, _)| index)
            .collect();
        for call in calls {
            self.find_member_call(source, call);
        }
        for index in assignments {
            self.wire_assignment(source, index);
        }
        let is_on_this = |value: Expr| {
            value.token().is_some_and(|this| facts[this].form == Form::This && whole.covers(facts[this].span))
        };
        for (index, _) in facts.projections.iter().enumerate().filter(|(_, read)| is_on_this(read.value)) {
            let read = self.expr(source, Expr::Projection(ProjectionId::new(index)));
            self.wire(read);
        }
    }

    /// Wires the calls that take a name as their second argument, as `getattr` does.
    pub(super) fn wire_calls_naming(&mut self, source: &Arc<Source>, name: &str) {
        let facts = &source.facts;
        let names_it = |call: &Call| {
            facts[call.arguments]
                .get(1)
                .and_then(|argument| argument.value.string())
                .is_some_and(|text| source.text.slice(text) == name)
        };
        for (index, _) in facts.calls.iter().enumerate().filter(|(_, call)| names_it(call)) {
            self.find_member_call(source, CallId::new(index));
        }
    }

    /// Wires a call that takes the owner of a member first.
    fn find_member_call(&mut self, source: &Arc<Source>, id: CallId) {
        self.find_callee(source, id);
        if let Some(owner) = source.facts[source.facts[id].arguments].first() {
            let owner = self.expr(source, owner.value);
            self.need(owner);
        }
    }

    /// Once all else is done, opens what turned out to have no source. Says whether there was any.
    pub(super) fn open_the_rest(&mut self) -> bool {
        let is_uncalled = |flow: &Flow, value: ValueId| {
            let record = flow.values.record(value);
            matches!(&*flow.values.get(value), Value::Function(function) if record.losses.is_empty() && !flow.searched.called.contains(function))
        };
        let uncalled: Vec<_> =
            std::mem::take(&mut self.searched.tracked).into_iter().filter(|&value| is_uncalled(self, value)).collect();
        for &function in &uncalled {
            self.lose(function, Opening::Caller);
        }
        if !uncalled.is_empty() {
            return true;
        }
        let needed = std::mem::take(&mut self.searched.needed);
        let is_unset = |id: &NodeId| {
            let node = &self.graph[*id];
            let only_null = node.held.iter().all(|held| *self.values.get(held.value) == Value::Null);
            match &*node.place {
                Place::Read(of, Key::Member(_)) => {
                    only_null && matches!(*self.values.get(*of), Value::Instance(..) | Value::Class(..))
                }
                Place::Variable(variable) => {
                    variable.owner().is_none()
                        && only_null
                        && (!variable.is_local() || (node.held.is_empty() && variable.kind() != SymbolKind::Parameter))
                }
                _ => false,
            }
        };
        let unset: Vec<_> = needed.into_iter().filter(is_unset).collect();
        for &node in &unset {
            self.open(node, Opening::Unfollowed);
        }
        !unset.is_empty()
    }
}
