//! Applies what a language [says](crate::lang::ValueRules) that its built-in functions and methods do.

use std::rc::Rc;

use super::Flow;
use super::calls::CallArguments;
use super::graph::{Held, Key, NodeId, Place};
use super::values::{InFile, Opening, Value, ValueId};
use crate::lang::{FunctionEffect, MethodEffect};
use crate::resolve::Resolution;
use crate::syntax::{ContainerKind, Expr};

impl Flow<'_> {
    pub(super) fn call_library(&mut self, effect: FunctionEffect, arguments: &Rc<CallArguments>, result: NodeId) {
        let mut given = arguments.positional.clone();
        given.extend(arguments.spreads.iter().map(|&spread| self.part(spread, Key::Element)).collect::<Vec<_>>());
        let member = || {
            arguments
                .written(1)
                .and_then(|(source, name)| Some(Key::Member(source.text.slice(name.string()?).into())))
                .unwrap_or(Key::AnyMember)
        };
        match (effect, &given[..]) {
            (FunctionEffect::Inspect, _) => self.add(result, Value::Plain, true),
            (FunctionEffect::Reflect, _) => self.call_unknown(arguments, result, Opening::Unfollowed),
            (FunctionEffect::Same(position), _) if position < given.len() => {
                self.connect(given[position], result, true);
                for (name, value) in arguments.keywords.clone() {
                    self.store_in(result, Key::Member(name), value);
                }
            }
            (FunctionEffect::Collect(kind), _) => self.collect(kind, &given, arguments, result),
            (FunctionEffect::Pack, _) => {
                let holder = self.make(result, 0, ContainerKind::Bag);
                for &value in &given {
                    self.store(holder, &Key::AnyItem, value, true);
                }
            }
            (FunctionEffect::Pick, [first, others @ ..]) => {
                let elements = self.part(*first, Key::Element);
                self.show(elements, arguments);
                self.connect(elements, result, true);
                for (_, default) in &arguments.keywords {
                    self.connect(*default, result, true);
                }
                // As in `max(a, b)`, which takes no container.
                given
                    .iter()
                    .filter(|_| !others.is_empty())
                    .for_each(|&value| self.connect_spread(value, result, true, |_| false));
            }
            (FunctionEffect::Zip(plain), _) => {
                let counter = self.plain();
                let parts: Vec<_> = (0..plain)
                    .map(|_| counter)
                    .chain(given.iter().map(|&list| self.part(list, Key::Element)))
                    .collect();
                self.make_tuples(result, &parts);
            }
            (FunctionEffect::Map, [function, lists @ ..]) => {
                let elements: Vec<_> = lists.iter().map(|&list| self.part(list, Key::Element)).collect();
                self.map(*function, elements, result, ContainerKind::Bag);
            }
            (FunctionEffect::Default, [factory, ..]) => self.map(*factory, Vec::new(), result, ContainerKind::Mapping),
            (FunctionEffect::GetMember, [owner, _, defaults @ ..]) => {
                self.connect_part(*owner, member(), result);
                for &default in defaults {
                    self.connect(default, result, true);
                }
            }
            (FunctionEffect::SetMember, [owner, _, value]) => self.store_in(*owner, member(), *value),
            (FunctionEffect::ClassOf, [value]) => self.read_protocol(*value, self.rules.protocols.class, result),
            (FunctionEffect::FieldsOf, [value]) => self.read_protocol(*value, self.rules.protocols.fields, result),
            (FunctionEffect::Members, [owner]) => {
                let (holder, members) = (self.make(result, 0, ContainerKind::Bag), self.part(*owner, Key::AnyItem));
                self.store(holder, &Key::AnyItem, members, true);
            }
            (FunctionEffect::NamedMembers, [owner]) => {
                let parts = [self.plain(), self.part(*owner, Key::AnyItem)];
                self.make_tuples(result, &parts);
            }
            (FunctionEffect::Assign | FunctionEffect::Define, [target, sources @ ..]) => {
                let mut sources = sources.to_vec();
                if effect == FunctionEffect::Define {
                    let described = self.temporary();
                    self.call_unknown(arguments, described, Opening::Unfollowed);
                    sources.push(described);
                }
                self.connect(*target, result, true);
                self.need(*target);
                self.watch(*target, move |flow, held| {
                    for &source in &sources {
                        flow.merge(source, held.value);
                    }
                });
            }
            _ => self.call_unknown(arguments, result, Opening::Standard),
        }
    }

    fn collect(&mut self, kind: ContainerKind, given: &[NodeId], arguments: &CallArguments, result: NodeId) {
        let holder = self.make(result, 0, kind);
        let is_keyed = !matches!(kind, ContainerKind::Bag | ContainerKind::Sequence);
        for &list in &given[..if is_keyed { arguments.positional.len() } else { given.len() }] {
            self.merge(list, holder);
        }
        if is_keyed {
            for &mapping in &arguments.spreads {
                self.merge(mapping, holder);
            }
            return self.store_keywords(holder, kind, arguments);
        }
        let elements = self.read(holder, Key::Element);
        self.show(elements, arguments);
        // `Array.from` takes a function to map with.
        if let (ContainerKind::Sequence, [_, function]) = (kind, given) {
            self.map(*function, vec![elements], result, kind);
        }
    }

    fn store_keywords(&mut self, holder: ValueId, kind: ContainerKind, arguments: &CallArguments) {
        let key = if kind == ContainerKind::Record { Key::Member } else { Key::Item };
        for (name, value) in &arguments.keywords {
            self.store(holder, &key(name.clone()), *value, true);
        }
    }

    pub(super) fn call_builtin(&mut self, of: Held, name: &str, arguments: &Rc<CallArguments>, result: NodeId) {
        let (holder, given) = (of.value, &arguments.positional[..]);
        if let Value::Rows(rows) = &*self.values.get(holder) {
            return self.call_rows(rows, name, arguments, result);
        }
        if self.rules.protocols.then.contains(&name) || self.rules.protocols.settle.contains(&name) {
            return self.call_then(of, self.rules.protocols.then.contains(&name), given, result);
        }
        let first_key = arguments.written(0).map_or(Key::AnyItem, |(source, key)| {
            key.string().map_or(Key::AnyItem, |text| Key::Item(source.text.slice(text).into()))
        });
        match (self.rules.method(name), given) {
            (Some(MethodEffect::Put), _) => {
                let spread: Vec<_> = arguments.spreads.iter().map(|&list| self.part(list, Key::Element)).collect();
                given
                    .iter()
                    .chain(&arguments.later)
                    .chain(&spread)
                    .for_each(|&value| self.store(holder, &Key::AnyItem, value, of.is_sure));
                self.shift(holder);
                self.put(result, of);
            }
            (Some(MethodEffect::PutKeyed), [key, value]) => {
                let keys = self.slot(holder, Key::Keys);
                self.connect(*key, keys, of.is_sure);
                self.store(holder, &first_key, *value, of.is_sure);
                if self.rules.has_keyed_members {
                    self.put(result, of);
                } else {
                    self.connect_read(of, first_key, result);
                }
            }
            (Some(MethodEffect::Merge), _) => {
                given.iter().chain(&arguments.spreads).for_each(|&other| self.merge(other, holder));
                self.store_keywords(holder, ContainerKind::Mapping, arguments);
            }
            (Some(MethodEffect::Get), _) => {
                self.connect_read(of, first_key, result);
                given.iter().skip(1).for_each(|&default| self.connect(default, result, true));
                self.visit(holder, arguments);
            }
            (Some(MethodEffect::Copy), _) => {
                self.copy_value(of, result);
                for &other in given {
                    self.concatenate(other, result);
                }
                let elements = self.read(holder, Key::AnyItem);
                self.show(elements, arguments);
            }
            (Some(MethodEffect::Visit), _) => {
                self.visit(holder, arguments);
                self.put(result, of);
            }
            (Some(effect @ (MethodEffect::Values | MethodEffect::Keys)), _) => {
                let list = self.make(result, 0, ContainerKind::Bag);
                let elements = self.read(holder, if effect == MethodEffect::Keys { Key::Keys } else { Key::AnyItem });
                self.store(list, &Key::AnyItem, elements, of.is_sure);
                self.note_plain_keys(holder);
            }
            (Some(MethodEffect::Entries), _) => {
                let parts = [Key::Keys, Key::AnyItem].map(|key| self.read(holder, key));
                self.make_tuples(result, &parts);
                self.note_plain_keys(holder);
            }
            (Some(MethodEffect::Map), [function, ..]) => {
                let elements = self.read(holder, Key::AnyItem);
                self.map(*function, vec![elements], result, ContainerKind::Bag);
            }
            (Some(effect @ (MethodEffect::Call | MethodEffect::Apply)), [receiver, rest @ ..]) => {
                self.give_receiver(of, *receiver);
                let (positional, spreads) = if effect == MethodEffect::Call {
                    (rest.to_vec(), arguments.spreads.clone())
                } else {
                    (Vec::new(), rest.to_vec())
                };
                self.call(of, &Rc::new(CallArguments { positional, spreads, ..CallArguments::default() }), result);
            }
            (Some(MethodEffect::Bind), [receiver]) => {
                self.give_receiver(of, *receiver);
                self.put(result, of);
            }
            _ => {
                self.lose(holder, Opening::Unfollowed);
                self.call_unknown(arguments, result, Opening::Unfollowed);
            }
        }
    }

    fn give_receiver(&mut self, function: Held, receiver: NodeId) {
        match &*self.values.get(function.value) {
            Value::Function(body) => {
                let this = self.node(Place::Receiver(body.clone()));
                self.connect(receiver, this, function.is_sure);
            }
            _ => self.leak(receiver, Opening::Unfollowed),
        }
    }

    /// A promise is taken for the value that it gives.
    fn call_then(&mut self, value: Held, hands_on: bool, callbacks: &[NodeId], result: NodeId) {
        let (awaited, error) = (self.temporary(), self.temporary());
        self.put(if hands_on { awaited } else { result }, value);
        self.open(error, Opening::Unfollowed);
        for (index, &callback) in callbacks.iter().enumerate() {
            self.need(callback);
            self.apply(callback, CallArguments::of([if hands_on && index == 0 { awaited } else { error }]), result);
        }
    }

    /// Gives `target` the members, items or elements of whatever is in `others`.
    pub(super) fn merge(&mut self, others: NodeId, target: ValueId) {
        let target = if let Value::Fields(of) = *self.values.get(target) { of } else { target };
        match *self.values.get(target) {
            Value::Holder { kind: ContainerKind::Sequence | ContainerKind::Bag, .. } => {
                let elements = self.part(others, Key::Element);
                self.store(target, &Key::AnyItem, elements, true);
            }
            Value::Holder { .. } | Value::Instance(..) | Value::Class(..) => {
                let (bases, keys, any) =
                    (self.slot(target, Key::Bases), self.slot(target, Key::Keys), self.slot(target, Key::Unkeyed));
                let pairs = self.temporary();
                self.connect_spread(others, bases, true, |kind| {
                    !matches!(kind, ContainerKind::Sequence | ContainerKind::Bag)
                });
                self.depend(pairs, others);
                self.watch(others, move |flow, held| {
                    if matches!(
                        *flow.values.get(held.value),
                        Value::Holder { kind: ContainerKind::Sequence | ContainerKind::Bag, .. }
                    ) {
                        flow.connect_read(held, Key::Element, pairs);
                    }
                });
                self.connect_part(pairs, Key::Position(0), keys);
                self.connect_part(pairs, Key::Position(1), any);
            }
            _ => self.leak(others, Opening::Unfollowed),
        }
    }

    /// Puts a slice of each value of `from` in `to`.
    pub(super) fn copy(&mut self, from: NodeId, to: NodeId) {
        self.depend(to, from);
        self.watch(from, move |flow, held| match *flow.values.get(held.value) {
            Value::Holder { .. } => flow.copy_value(held, to),
            Value::Instance(..) => {
                flow.put(to, held.passed(from, true));
                flow.connect_read(held, Key::AnyItem, to);
            }
            _ => flow.put(to, held.passed(from, true)),
        });
    }

    /// Puts a new container in `to` that has what this one has, at positions that are not known.
    pub(super) fn copy_value(&mut self, original: Held, to: NodeId) {
        let kind = match *self.values.get(original.value) {
            Value::Holder { kind: ContainerKind::Sequence, .. } => ContainerKind::Bag,
            Value::Holder { kind, .. } => kind,
            _ => ContainerKind::Mapping,
        };
        let (copy, from) = (self.make(to, 0, kind), self.temporary());
        self.put(from, original);
        self.merge(from, copy);
    }

    /// Adds the elements of a list, or any other value itself, to the list that `result` makes.
    fn concatenate(&mut self, other: NodeId, result: NodeId) {
        let list = self.intern(Value::Holder { site: result, part: 0, kind: ContainerKind::Bag });
        let any = self.slot(list, Key::Unkeyed);
        self.depend(any, other);
        self.watch(other, move |flow, held| match *flow.values.get(held.value) {
            Value::Holder { kind: ContainerKind::Sequence | ContainerKind::Bag, .. } => {
                flow.connect_read(held, Key::Element, any);
            }
            Value::Function(_) => {}
            _ => flow.put(any, held.passed(other, true)),
        });
    }

    fn visit(&mut self, holder: ValueId, arguments: &CallArguments) {
        let elements = self.read(holder, Key::AnyItem);
        self.show(elements, arguments);
        self.shift(holder);
    }

    /// Calls each function among the arguments with the elements, as a test, a key or a comparison.
    fn show(&mut self, elements: NodeId, arguments: &CallArguments) {
        let ignored = self.temporary();
        for argument in arguments.all() {
            // A function that is given by name has to be found first.
            if self.names_function(argument) {
                self.need(argument);
            }
            self.watch(argument, move |flow, held| {
                if matches!(*flow.values.get(held.value), Value::Function(_) | Value::Method(_)) {
                    let second = flow.temporary();
                    flow.connect(elements, second, false);
                    flow.call(held, &CallArguments::of([elements, second]), ignored);
                }
            });
        }
    }

    fn names_function(&self, argument: NodeId) -> bool {
        let Place::Expr(InFile { source, id }) = &*self.graph[argument].place else { return false };
        match *id {
            Expr::Body(_) => true,
            Expr::Token(token) => self
                .resolver
                .resolve(source, token)
                .iter()
                .filter_map(Resolution::symbol)
                .any(|symbol| symbol.kind().is_callable()),
            _ => false,
        }
    }

    /// After this, any element of a sequence may be at any position.
    fn shift(&mut self, holder: ValueId) {
        if matches!(*self.values.get(holder), Value::Holder { kind: ContainerKind::Sequence, .. }) {
            let (all, any) = (self.slot(holder, Key::All), self.slot(holder, Key::Unkeyed));
            self.connect(all, any, true);
        }
    }

    /// Keys that are written as keywords, and positions, are in no slot.
    fn note_plain_keys(&mut self, holder: ValueId) {
        let keys = self.slot(holder, Key::Keys);
        self.add(keys, Value::Plain, true);
    }

    /// Makes a container of what `function` gives for the `given` arguments.
    fn map(&mut self, function: NodeId, given: Vec<NodeId>, result: NodeId, kind: ContainerKind) {
        let (holder, made) = (self.make(result, 0, kind), self.node(Place::Part(result, Key::Unkeyed)));
        self.need(function);
        self.apply(function, CallArguments::of(given), made);
        self.store(holder, &Key::AnyItem, made, true);
    }

    fn make_tuples(&mut self, result: NodeId, parts: &[NodeId]) {
        let list = self.make(result, 0, ContainerKind::Bag);
        let elements = self.slot(list, Key::Unkeyed);
        self.make_tuple(elements, parts);
    }

    pub(super) fn make_tuple(&mut self, node: NodeId, parts: &[NodeId]) {
        let tuple = self.make(node, 1, ContainerKind::Sequence);
        parts
            .iter()
            .enumerate()
            .for_each(|(position, &part)| self.store(tuple, &Key::Position(position as u32), part, true));
    }

    pub(super) fn store_in(&mut self, owners: NodeId, key: Key, value: NodeId) {
        self.need(owners);
        self.watch(owners, move |flow, held| flow.store(held.value, &key, value, held.is_sure));
    }

    fn read_protocol(&mut self, value: NodeId, names: &[&str], result: NodeId) {
        for name in names {
            self.connect_part(value, Key::Member((*name).into()), result);
        }
    }

    fn plain(&mut self) -> NodeId {
        let node = self.temporary();
        self.add(node, Value::Plain, true);
        node
    }
}
