//! Reads the answers off a solved graph.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use super::graph::{Held, Key, NodeId, Place};
use super::values::{Exactness, InFile, Opening, Value, ValueId};
use super::{Flow, Ours};
use crate::base::model::SymbolKind;
use crate::resolve::{Decl, Resolution, Source};
use crate::syntax::{ContainerKind, Expr, Slot};

/// How many of the places that a value passes are named.
const MAX_NAMED_STEPS: usize = 3;
const MAX_PATH: usize = 200;

/// What a receiver can be.
#[derive(Default)]
pub struct Origins {
    /// The members that looking a name up on it can find, sure ones first.
    pub members: Vec<Arrival>,
    /// It can be a string, a list or the like.
    pub has_builtins: bool,
    /// Some value is of a type only because a declaration says so.
    pub has_declared: bool,
    /// The ways in which it may be something else.
    pub openings: BTreeSet<Opening>,
}

impl Origins {
    /// Takes what got out of sight before a declared type to be of that type, unless it may be one of ours.
    pub fn unveil(&mut self, may_be_ours: bool) {
        if self.openings.remove(&Opening::Veiled) {
            self.openings.extend(if may_be_ours {
                Some(Opening::Unfollowed)
            } else {
                (!self.has_declared).then_some(Opening::Typed)
            });
        }
    }
}

/// What a call can run.
#[derive(Default)]
pub struct CallTargets {
    /// Functions and classes.
    pub known: Vec<Decl>,
    /// It can also be something of the workspace that got out of sight on its way.
    pub is_open: bool,
}

/// A member, and the way that its owner gets to a receiver.
pub struct Arrival {
    pub member: Decl,
    /// No step was a guess.
    pub is_sure: bool,
    /// What the owner is called.
    pub owner: String,
    /// Where it is made or declared.
    pub start: Option<(Arc<Source>, u32)>,
    pub is_declared: bool,
    /// The names that it goes by on the way, in order.
    pub steps: Vec<String>,
}

impl Flow<'_> {
    /// What is known of a receiver. If it was not [asked](Flow::ask) about, that is only which of ours get to it.
    pub fn origins(&mut self, source: &Arc<Source>, receiver: Expr, name: &str) -> Origins {
        let (node, mut origins) = (self.expr(source, receiver), Origins::default());
        for held in self.graph[node].held.clone() {
            let members = self.lookup(held.value, name, &mut origins, &mut Vec::new());
            origins
                .members
                .extend(members.into_iter().map(|member| self.arrival(node, held, member)).collect::<Vec<_>>());
        }
        origins.members.sort_by_key(|arrival| (!arrival.is_sure, arrival.is_declared, arrival.steps.len()));
        if origins.openings.remove(&Opening::Standard) {
            origins.openings.insert(Opening::Foreign);
        }
        if self.graph.is_abandoned {
            origins.openings.insert(Opening::Bound);
        } else if origins.members.is_empty() && !origins.has_builtins && origins.openings.is_empty() {
            // The code would not run, so something is missing.
            origins.openings.insert(Opening::Unfollowed);
        }
        origins
    }

    pub fn callees(&mut self, source: &Arc<Source>, callee: Expr) -> CallTargets {
        self.ask(source, callee);
        self.solve();
        let node = self.expr(source, callee);
        let mut callees = CallTargets { is_open: self.graph.is_abandoned, ..CallTargets::default() };
        for held in &self.graph[node].held {
            match &*self.values.get(held.value) {
                Value::Function(InFile { source, id }) | Value::Method(InFile { source, id }) => {
                    callees.known.extend(source.facts[*id].owner.map(|owner| source.symbol(owner)));
                }
                Value::Class(class, _) => callees.known.push(class.clone()),
                Value::Open(opening) => callees.is_open |= *opening != Opening::Caller,
                _ => {}
            }
        }
        callees
    }

    fn lookup(&mut self, id: ValueId, name: &str, origins: &mut Origins, seen: &mut Vec<ValueId>) -> Vec<Decl> {
        if seen.contains(&id) {
            return Vec::new();
        }
        seen.push(id);
        let mut members = match &*self.values.get(id) {
            Value::Instance(class, fit) | Value::Class(class, fit) => {
                let members = self.members(class, *fit, name);
                let is_cut = *fit != Exactness::Exact && !self.subclasses(class).is_whole;
                let is_shape = *fit == Exactness::Declared && class.kind() != SymbolKind::Class;
                let opening = self.lineage(class).opening.filter(|_| members.is_empty());
                let forwards = members.is_empty()
                    && self.rules.protocols.fall_back.iter().any(|name| !self.members(class, *fit, name).is_empty());
                origins.openings.extend(
                    [opening, (is_cut || is_shape).then_some(Opening::Typed), forwards.then_some(Opening::Unfollowed)]
                        .into_iter()
                        .flatten(),
                );
                origins.has_declared |= *fit == Exactness::Declared;
                members
            }
            Value::Super(class) => {
                let lineage = self.lineage(class);
                self.nearest(&lineage.classes[1..], name)
            }
            Value::Module(module) => {
                self.resolver.follow(module.clone(), &[name]).iter().filter_map(Resolution::symbol).cloned().collect()
            }
            Value::Holder { kind: ContainerKind::Record, .. } => {
                self.record_owner(id).map(|owner| self.record_members(&owner, name)).unwrap_or_default()
            }
            Value::Function(function) => {
                origins.has_builtins = true;
                let own = function.source.facts[function.id]
                    .owner
                    .into_iter()
                    .flat_map(|owner| function.source.facts.member(owner, name));
                own.map(|&member| function.source.symbol(member)).collect()
            }
            Value::Library(_, opening) | Value::Open(opening) => {
                origins.openings.insert(*opening);
                Vec::new()
            }
            Value::Rows(rows) => {
                origins.has_builtins = true;
                rows.class.iter().flat_map(|class| self.members(class, Exactness::Exact, name)).collect()
            }
            Value::Builtin(of, _) if matches!(*self.values.get(*of), Value::Rows(_)) => {
                origins.openings.insert(Opening::Foreign);
                Vec::new()
            }
            Value::Null => Vec::new(),
            Value::Holder { .. }
            | Value::Method(_)
            | Value::Fields(_)
            | Value::Builtin(..)
            | Value::Plain
            | Value::Marked(_) => {
                origins.has_builtins = true;
                Vec::new()
            }
        };
        // An object also has the members of those that it was spread from, and those that it was given since.
        let is_record = matches!(*self.values.get(id), Value::Holder { kind: ContainerKind::Record, .. });
        for base in self.graph.held_at(&Place::Slot(id, Key::Bases)).to_vec().iter().filter(|_| is_record) {
            members.extend(self.lookup(base.value, name, origins, seen));
        }
        for mixin in self.mixins(id) {
            members.extend(self.lookup(mixin, name, &mut Origins::default(), seen));
        }
        origins.has_builtins |= is_record && !self.graph.held_at(&Place::Slot(id, Key::Member(name.into()))).is_empty();
        members
    }

    /// Those of ours whose members an instance or its class has been given.
    fn mixins(&mut self, id: ValueId) -> Vec<ValueId> {
        let mut writers = self.graph.held_at(&Place::Writers(None)).to_vec();
        writers.retain(|writer| self.shares_members(id, writer.value));
        let bases = writers.iter().flat_map(|writer| self.graph.held_at(&Place::Slot(writer.value, Key::Bases)));
        bases.map(|base| base.value).filter(|&base| self.values.record(base).is_ours).collect()
    }

    /// A key that is written as a shorthand stands for what it names.
    fn record_members(&self, record: &Decl, name: &str) -> Vec<Decl> {
        let (source, facts) = (&record.source, &record.source.facts);
        let items = if let Expr::Body(body) = facts.value_of(record.id) {
            facts.record_of(body).map(|container| &facts[container.items])
        } else {
            None
        };
        let shorthands =
            items.into_iter().flatten().filter(|item| item.slot == Slot::Next).filter_map(|item| item.value.token());
        let named = shorthands
            .filter(|&token| source.word(token) == name)
            .flat_map(|token| self.resolver.resolve(source, token));
        let own = facts.member(record.id, name).iter().map(|&member| source.symbol(member));
        own.chain(named.filter_map(|resolution| resolution.symbol().cloned())).collect()
    }

    fn arrival(&self, receiver: NodeId, held: Held, member: Decl) -> Arrival {
        let before = |&(_, held): &(NodeId, Held)| {
            let from = held.from?;
            Some((from, *self.graph[from].held.iter().find(|earlier| earlier.value == held.value)?))
        };
        let path: Vec<_> =
            std::iter::successors(Some((receiver, held)), before).take(MAX_PATH).map(|(node, _)| node).collect();
        let mut steps: Vec<_> = path.iter().rev().filter_map(|&node| self.name_of(node)).collect();
        steps.dedup();
        steps.drain(..steps.len().saturating_sub(MAX_NAMED_STEPS));
        let value = self.values.get(held.value);
        let owner = match &*value {
            Value::Instance(class, _) | Value::Class(class, _) if !class.def().is_anonymous() => {
                class.name().to_owned()
            }
            Value::Module(_) => "its module".to_owned(),
            Value::Rows(_) => "a query".to_owned(),
            _ => "its object".to_owned(),
        };
        steps.retain(|step| *step != owner);
        let start = path.iter().rev().find_map(|&node| self.place_of(node));
        Arrival {
            member,
            is_sure: held.is_sure,
            owner,
            start,
            is_declared: matches!(*value, Value::Instance(_, Exactness::Declared)),
            steps,
        }
    }

    fn name_of(&self, node: NodeId) -> Option<String> {
        match &*self.graph[node].place {
            Place::Variable(variable) if !variable.def().is_anonymous() => Some(variable.name().to_owned()),
            Place::Results(function) => Some(format!(
                "{}()",
                function.source.text.slice(function.def().filter(|def| !def.is_anonymous())?.name)
            )),
            Place::Slot(_, Key::Member(name)) => Some(format!(".{name}")),
            Place::Slot(_, Key::Unkeyed | Key::Item(_) | Key::Position(_)) => Some("a container".to_owned()),
            _ => None,
        }
    }

    pub(super) fn place_of(&self, node: NodeId) -> Option<(Arc<Source>, u32)> {
        let (source, span) = match &*self.graph[node].place {
            Place::Variable(variable) => (&variable.source, variable.def().name),
            Place::Results(InFile { source, id }) | Place::Expr(InFile { source, id: Expr::Body(id) }) => {
                (source, source.facts[*id].span)
            }
            Place::Expr(InFile { source, id: Expr::Call(id) }) => (source, source.facts[*id].span),
            Place::Expr(InFile { source, id: Expr::Token(id) }) => (source, source.facts[*id].span),
            Place::Expr(InFile { source, id: Expr::Module(specifier) }) => (source, *specifier),
            _ => return None,
        };
        Some((Arc::clone(source), span.start))
    }

    /// The expressions that the string which `built` gives can get to.
    pub fn destinations(&mut self, source: &Arc<Source>, built: Expr) -> Vec<(Arc<Source>, Expr)> {
        let node = self.expr(source, built);
        let string = self.intern(Value::Marked(node));
        self.claim(string);
        self.put(node, Held { value: string, is_sure: true, from: None });
        self.solve();
        let places = self.values.record(string).places.iter().filter_map(|&node| match &*self.graph[node].place {
            Place::Expr(InFile { source, id }) => Some((Arc::clone(source), *id)),
            _ => None,
        });
        places.collect()
    }

    pub(super) fn values_of(&mut self, ours: &Ours) -> Vec<ValueId> {
        let mut values: Vec<_> = match ours {
            Ours::Owner(owner) => {
                let kin = Rc::clone(&self.subclasses(owner).kin);
                let related: Vec<_> = kin.iter().flat_map(|class| self.values.going_by(class)).copied().collect();
                related.into_iter().filter(|&value| self.belongs_to(value, owner)).collect()
            }
            Ours::Module(module) => {
                module.files.iter().filter_map(|file| self.values.modules.get(file)).flatten().copied().collect()
            }
        };
        values.sort_unstable();
        values
    }

    /// Whether one of `ours` gets out of what can be followed.
    pub fn is_lost(&mut self, ours: &Ours) -> bool {
        let values = self.values_of(ours);
        let inherited = if let Ours::Owner(owner) = ours { self.lineage(owner).opening } else { None };
        inherited.is_some()
            || self.graph.is_abandoned
            || values.iter().any(|&value| !self.values.record(value).losses.is_empty())
    }

    /// Whether one of `ours` gets out of sight in a way that can bring it back.
    pub fn is_astray(&mut self, ours: &Ours) -> bool {
        let is_astray = |flow: &Flow, value| flow.values.record(value).losses.iter().any(|loss| loss.is_astray());
        self.annotations.is_ours_lent || self.values_of(ours).into_iter().any(|value| is_astray(self, value))
    }

    /// Whether the workspace makes one of `ours` at all.
    pub fn is_made(&mut self, ours: &Ours) -> bool {
        self.values_of(ours).into_iter().any(|value| {
            matches!(
                *self.values.get(value),
                Value::Instance(_, Exactness::Exact) | Value::Holder { .. } | Value::Module(_)
            )
        })
    }
}
