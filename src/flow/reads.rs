//! Reads from values and stores in them: members, items and elements.

use std::collections::BTreeSet;
use std::rc::Rc;

use smol_str::SmolStr;

use super::Flow;
use super::calls::CallArguments;
use super::classes::bodies;
use super::graph::{Held, Key, NodeId, NodeState, Place};
use super::values::{Exactness, Opening, Value, ValueId};
use crate::base::model::SymbolKind;
use crate::frameworks::Code;
use crate::lang::{MethodEffect, Protocols, Traits};
use crate::resolve::{Decl, Module, Resolution};
use crate::syntax::{ContainerKind, Flags, ScopeId, WHOLE_EXPORT};

impl Flow<'_> {
    pub(super) fn slot(&mut self, value: ValueId, key: Key) -> NodeId {
        if let Some(known) = self.graph.find(&Place::Slot(value, key.clone())) {
            return known;
        }
        let node = self.node(Place::Slot(value, key.clone()));
        if !matches!(key, Key::All | Key::Keys | Key::Bases) {
            let all = self.slot(value, Key::All);
            self.connect(node, all, true);
        }
        if matches!(
            *self.values.get(value),
            Value::Instance(..) | Value::Class(..) | Value::Function(_) | Value::Module(_)
        ) && key != Key::All
        {
            let writers = self.node(Place::Writers(if let Key::Member(name) = key { Some(name) } else { None }));
            self.put(writers, Held { value, is_sure: true, from: None });
        }
        node
    }

    pub(super) fn read(&mut self, value: ValueId, key: Key) -> NodeId {
        let node = self.node(Place::Read(value, key));
        self.wire(node)
    }

    pub(super) fn part(&mut self, whole: NodeId, key: Key) -> NodeId {
        if let Some(known) = self.graph.find(&Place::Part(whole, key.clone())) {
            return known;
        }
        let part = self.node(Place::Part(whole, key.clone()));
        self.connect_part(whole, key, part);
        part
    }

    pub(super) fn connect_part(&mut self, whole: NodeId, key: Key, to: NodeId) {
        self.depend(to, whole);
        self.watch(whole, move |flow, held| flow.connect_read(held, key.clone(), to));
    }

    pub(super) fn connect_read(&mut self, held: Held, key: Key, to: NodeId) {
        let read = self.read(held.value, key);
        self.connect(read, to, held.is_sure);
    }

    /// Puts a new container in the node that makes it.
    pub(super) fn make(&mut self, site: NodeId, part: u8, kind: ContainerKind) -> ValueId {
        let holder = Value::Holder { site, part, kind };
        self.add(site, holder.clone(), true);
        self.intern(holder)
    }

    pub(super) fn wire_read(&mut self, node: NodeId, id: ValueId, key: &Key) {
        let (value, protocols) = (self.values.get(id), &self.rules.protocols);
        if let Key::Member(name) = key
            && (protocols.then.contains(&&**name) || protocols.settle.contains(&&**name))
            && !matches!(*value, Value::Open(_) | Value::Library(..) | Value::Builtin(..))
        {
            self.add(node, Value::Builtin(id, name.clone()), true);
        }
        let key = &if *key == Key::AnyItem && self.rules.has_keyed_members && !matches!(*value, Value::Holder { .. }) {
            Key::AnyMember
        } else {
            key.clone()
        };
        match (&*value, key) {
            (Value::Holder { kind, .. }, _) => self.read_holder(node, id, *kind, key),
            (Value::Rows(rows), _) => self.read_rows(node, id, rows, key),
            (Value::Builtin(of, _), _) if matches!(*self.values.get(*of), Value::Rows(_)) => {
                self.open(node, Opening::Foreign);
            }
            (Value::Instance(class, _) | Value::Class(class, _), Key::Member(name))
                if let Some(gift) = self.frameworks.added_member(class, name) =>
            {
                self.give(node, gift);
            }
            (Value::Instance(class, fit), Key::Member(name)) => self.read_instance(node, id, (class, *fit), name),
            (Value::Class(class, fit), Key::Member(name)) => self.read_class(node, id, (class, *fit), name),
            (Value::Instance(class, fit) | Value::Class(class, fit), Key::AnyMember) => {
                self.read_any_member(node, id, (class, *fit));
            }
            // As in `Box[int]`, unless it is an enum.
            (Value::Class(class, _), Key::Item(_) | Key::AnyItem | Key::Position(_)) => {
                self.put(node, Held { value: id, is_sure: true, from: None });
                if let Some(opening) = self.lineage(class).opening {
                    self.open(node, opening);
                }
            }
            (Value::Instance(class, _), _) => self.read_by_protocol(node, id, class, key),
            (Value::Super(class), Key::Member(name)) => self.read_super(node, class, name),
            (Value::Module(module), Key::Member(name)) => self.read_module(node, module, name),
            (Value::Module(module), Key::AnyMember) => self.read_all_exports(node, id, module),
            (Value::Fields(of), Key::Item(name)) => {
                self.connect_read(Held { value: *of, is_sure: true, from: None }, Key::Member(name.clone()), node);
            }
            (Value::Fields(of), Key::AnyItem) => {
                self.connect_read(Held { value: *of, is_sure: true, from: None }, Key::AnyMember, node);
            }
            (Value::Fields(_), Key::Element | Key::Keys) | (Value::Plain, _) => {
                self.add(node, Value::Plain, true);
            }
            (Value::Function(_) | Value::Method(_) | Value::Fields(_), Key::Member(name)) => {
                self.read_function(node, id, name);
            }
            (Value::Library(path, opening), Key::Member(name)) => {
                let last = path.rsplit('.').next().unwrap_or(path);
                self.add(node, Value::Library(format!("{last}.{name}").into(), *opening), true);
                self.read_by_name(node, name);
            }
            (Value::Library(_, opening) | Value::Open(opening), _) => {
                self.open(
                    node,
                    if *key == Key::AnyMember && !self.rules.has_keyed_members {
                        Opening::Unfollowed.max(*opening)
                    } else {
                        *opening
                    },
                );
                if let Key::Member(name) = key {
                    self.read_by_name(node, name);
                }
            }
            (Value::Marked(_), _) => self.put(node, Held { value: id, is_sure: true, from: None }),
            (Value::Null, _) => {}
            _ => self.open(node, Opening::Unfollowed),
        }
    }

    /// A value that is not known may be any that has such a member.
    fn read_by_name(&mut self, node: NodeId, name: &SmolStr) {
        for place in [Place::Named(name.clone()), Place::Stray(name.clone())] {
            let any = self.node(place);
            self.carry(any, node, false);
        }
    }

    fn read_holder(&mut self, node: NodeId, holder: ValueId, kind: ContainerKind, key: &Key) {
        let own = match (key, kind) {
            (Key::Member(name), ContainerKind::Record) => {
                let stray = self.node(Place::Stray(name.clone()));
                self.carry(stray, node, false);
                key.clone()
            }
            (Key::Member(name), _) => return self.read_builtin(node, holder, name),
            (Key::Element, ContainerKind::Table) => {
                let [keys, values] = [Key::Keys, Key::AnyItem].map(|key| self.read(holder, key));
                return self.make_tuple(node, &[keys, values]);
            }
            (Key::Element, ContainerKind::Record) => return self.open(node, Opening::Unfollowed),
            (Key::Element, ContainerKind::Mapping) | (Key::Keys, _) => Key::Keys,
            (Key::Item(_) | Key::Position(_), _) => key.clone(),
            _ => Key::All,
        };
        if !matches!(own, Key::Keys | Key::All) {
            let any = self.slot(holder, Key::Unkeyed);
            self.connect(any, node, true);
        }
        let inherited = if own == Key::All { Key::AnyItem } else { own.clone() };
        let (own, bases) = (self.slot(holder, own), self.slot(holder, Key::Bases));
        self.connect_bound(own, node, kind == ContainerKind::Record);
        self.connect_part(bases, inherited, node);
    }

    fn read_builtin(&mut self, node: NodeId, of: ValueId, name: &SmolStr) {
        let is_plain = self.rules.method(name) == Some(MethodEffect::Inspect);
        self.add(node, if is_plain { Value::Plain } else { Value::Builtin(of, name.clone()) }, true);
    }

    fn read_function(&mut self, node: NodeId, id: ValueId, name: &SmolStr) {
        let function = if let Value::Function(function) = &*self.values.get(id) {
            function.source.facts[function.id].owner.map(|owner| function.source.symbol(owner))
        } else {
            None
        };
        match function {
            _ if self.rules.method(name).is_some() => self.read_builtin(node, id, name),
            Some(function) if self.rules.protocols.prototype.contains(&&**name) => {
                self.add(node, Value::Instance(function, Exactness::Below), true);
            }
            _ => {
                let own = self.slot(self.values.subject(id), Key::Member(name.clone()));
                self.connect(own, node, true);
                self.open(node, Opening::Typed);
            }
        }
    }

    fn read_instance(&mut self, node: NodeId, id: ValueId, (class, fit): (&Decl, Exactness), name: &SmolStr) {
        let protocols = &self.rules.protocols;
        if protocols.class.contains(&&**name) {
            return self.add(node, Value::Class(class.clone(), fit.for_class()), true);
        }
        if protocols.fields.contains(&&**name) {
            return self.add(node, Value::Fields(id), true);
        }
        let members = self.members(class, fit, name);
        for member in &members {
            let variable = self.variable(member);
            self.wire(variable);
            self.connect_bound(variable, node, true);
            // A field's type stands for whatever is assigned to it.
            let typed = self.graph[variable].state & NodeState::TYPED;
            self.graph[node].state |= typed;
        }
        self.read_stores(node, id, Some(name));
        let is_shape = fit == Exactness::Declared && class.kind() != SymbolKind::Class;
        if is_shape || (fit != Exactness::Exact && !self.subclasses(class).is_whole) {
            self.open(node, Opening::Typed);
            self.read_by_name(node, name);
        }
        let opening = self.lineage(class).opening;
        if members.is_empty() {
            self.call_protocol(id, self.rules.protocols.fall_back, &CallArguments::of([]), node);
        }
        // A dependency's class may have the member too, or set it.
        let is_known =
            |member: &Decl| member.kind().is_callable() || self.frameworks.result(&Code::value_of(member)).is_some();
        if let Some(opening) = opening.filter(|_| !members.iter().any(is_known)) {
            self.open(node, opening);
            self.read_by_name(node, name);
        }
    }

    fn read_class(&mut self, node: NodeId, id: ValueId, (class, fit): (&Decl, Exactness), name: &SmolStr) {
        if self.rules.protocols.prototype.contains(&&**name) {
            return self.add(node, Value::Instance(class.clone(), Exactness::Below), true);
        }
        let members = self.members(class, fit, name);
        for member in &members {
            let variable = self.variable(member);
            self.wire(variable);
            self.depend(node, variable);
            self.watch(variable, move |flow, held| match &*flow.values.get(held.value) {
                Value::Function(function)
                    if function.is(Flags::CLASS_METHOD)
                        || (function.is(Flags::GETTER) && function.is(Flags::STATIC)) =>
                {
                    flow.bind_member(held, variable, node);
                }
                Value::Instance(..) => flow.bind_member(held, variable, node),
                _ => flow.put(node, held.passed(variable, true)),
            });
        }
        self.read_stores(node, id, Some(name));
        if let Some(opening) =
            self.lineage(class).opening.filter(|_| !members.iter().any(|member| member.kind().is_callable()))
        {
            self.open(node, opening);
        }
    }

    fn read_super(&mut self, node: NodeId, class: &Decl, name: &str) {
        let lineage = self.lineage(class);
        let members = self.nearest(&lineage.classes[1..], name);
        for member in &members {
            let variable = self.variable(member);
            self.connect_bound(variable, node, true);
        }
        if members.is_empty() {
            self.open(node, lineage.opening.unwrap_or(Opening::Typed));
            self.read_by_name(node, &name.into());
        }
    }

    fn read_any_member(&mut self, node: NodeId, id: ValueId, (class, fit): (&Decl, Exactness)) {
        let classes = if fit == Exactness::Exact {
            self.lineage(class).classes.clone()
        } else {
            self.subclasses(class)
                .classes
                .iter()
                .take(MAX_SCANNED_CLASSES)
                .chain(&self.lineage(class).classes)
                .cloned()
                .collect()
        };
        for class in classes {
            let names: BTreeSet<_> = class.source.facts.members(class.id).map(|(name, _)| name).collect();
            for name in names {
                let read = self.read(id, Key::Member(name.into()));
                self.carry(read, node, false);
                let mut declared =
                    class.source.facts.member(class.id, name).iter().map(|&member| class.source.symbol(member));
                declared.find(|member| member.kind().is_callable()).iter().for_each(|method| self.need_symbol(method));
            }
        }
        self.open(node, Opening::Unfollowed);
    }

    fn need_symbol(&mut self, symbol: &Decl) {
        let variable = self.variable(symbol);
        self.need(variable);
    }

    /// Connects what is stored on any instance or class that this value may be, or inherit from.
    fn read_stores(&mut self, node: NodeId, reader: ValueId, name: Option<&SmolStr>) {
        if let Some(name) = name {
            let stray = self.node(Place::Stray(name.clone()));
            self.connect(stray, node, false);
        }
        // No computed key and no other object's member can stand for a private name.
        let prefix = self.family.names.private_prefix;
        let is_private = !prefix.is_empty() && name.is_some_and(|name| name.starts_with(prefix));
        for written in [name.cloned(), None].into_iter().filter(|written| written.is_some() || !is_private) {
            let (writers, name) = (self.node(Place::Writers(written.clone())), name.cloned());
            self.watch(writers, move |flow, Held { value: writer, .. }| {
                if !flow.shares_members(reader, writer) {
                    return;
                }
                let slot = flow.slot(writer, written.clone().map_or(Key::Unkeyed, Key::Member));
                let is_on_class = matches!(*flow.values.get(writer), Value::Class(..));
                if written.is_some() {
                    return flow.connect_bound(slot, node, is_on_class);
                }
                flow.connect(slot, node, false);
                let bases = flow.slot(writer, Key::Bases);
                let key = if flow.rules.has_keyed_members { Key::Member } else { Key::Item };
                flow.connect_part(bases, name.clone().map_or(Key::AnyItem, key), node);
            });
        }
    }

    pub(super) fn shares_members(&mut self, reader: ValueId, writer: ValueId) -> bool {
        match (&*self.values.get(reader), &*self.values.get(writer)) {
            (Value::Instance(ours, our_fit), Value::Instance(theirs, their_fit)) => {
                self.may_be_one((ours, *our_fit), (theirs, *their_fit))
            }
            (Value::Instance(ours, fit) | Value::Class(ours, fit), Value::Class(theirs, _)) => {
                self.may_be_one((ours, *fit), (theirs, Exactness::Below))
            }
            _ => false,
        }
    }

    /// Connects a member, which with `binds` becomes what it is once it has a receiver.
    fn connect_bound(&mut self, member: NodeId, to: NodeId, binds: bool) {
        if !binds {
            return self.connect(member, to, true);
        }
        self.depend(to, member);
        self.watch(member, move |flow, held| flow.bind_member(held, member, to));
    }

    /// Lets a member's values pass to where those of any member of its name are.
    pub(super) fn carry_bound(&mut self, member: NodeId, to: NodeId) {
        if matches!(*self.graph[member].place, Place::Variable(_)) {
            self.watch(member, move |flow, held| flow.bind_member(Held { is_sure: false, ..held }, member, to));
        } else {
            self.carry(member, to, false);
        }
    }

    fn bind_member(&mut self, held: Held, member: NodeId, to: NodeId) {
        match &*self.values.get(held.value) {
            Value::Function(function) if function.is(Flags::GETTER) => {
                self.call_function(function, true, &CallArguments::of([]), to, held.is_sure);
            }
            Value::Function(function) if function.is(Flags::SETTER) => {}
            Value::Function(function) if !function.is(Flags::STATIC) && !self.rules.has_keyed_members => {
                self.add(to, Value::Method(function.clone()), held.is_sure);
            }
            Value::Instance(class, fit) if self.has_protocol(class, *fit, self.rules.protocols.describe) => {
                self.call_protocol(held.value, self.rules.protocols.describe, &CallArguments::of([]), to);
            }
            _ => self.put(to, held.passed(member, true)),
        }
    }

    fn read_by_protocol(&mut self, node: NodeId, id: ValueId, class: &Decl, key: &Key) {
        let Protocols { iterate, next, enter, get_item, .. } = self.rules.protocols;
        let none = &CallArguments::of([]);
        let mut is_known = false;
        if *key == Key::Context {
            is_known = self.call_protocol(id, enter, none, node);
        } else {
            if *key != Key::Element {
                is_known |= self.call_protocol(id, get_item, none, node);
            }
            if matches!(key, Key::Element | Key::Position(_)) {
                let iterator = self.temporary();
                is_known |= self.call_protocol(id, next, none, node) | self.call_protocol(id, iterate, none, iterator);
                self.connect_part(iterator, Key::Element, node);
            }
        }
        // A named tuple's elements are its fields.
        if !is_known && *key != Key::Context && self.is_data_class(class) {
            for (position, name) in self.data_fields(class).into_iter().enumerate() {
                if !matches!(*key, Key::Position(wanted) if wanted as usize != position) {
                    self.connect_read(Held { value: id, is_sure: true, from: None }, Key::Member(name), node);
                }
            }
        }
        if !is_known {
            let opening = self.lineage(class).opening;
            self.open(node, opening.unwrap_or(Opening::Unfollowed));
            self.lose(id, Opening::Unfollowed);
            // A dependency's base most often gives the instance itself.
            if *key == Key::Context {
                self.put(node, Held { value: id, is_sure: false, from: None });
            }
        }
    }

    pub(super) fn has_protocol(&mut self, class: &Decl, fit: Exactness, names: &[&str]) -> bool {
        names.iter().any(|name| !self.members(class, fit, name).is_empty())
    }

    /// Calls those of the named methods that an instance has, and says whether it has any.
    pub(super) fn call_protocol(
        &mut self,
        instance: ValueId,
        names: &[&str],
        arguments: &Rc<CallArguments>,
        result: NodeId,
    ) -> bool {
        let Value::Instance(class, fit) = &*self.values.get(instance) else { return false };
        let methods: Vec<_> =
            names.iter().flat_map(|name| self.members(class, *fit, name)).flat_map(|method| bodies(&method)).collect();
        for method in &methods {
            self.call_function(method, true, arguments, result, true);
        }
        !methods.is_empty()
    }

    fn read_module(&mut self, node: NodeId, module: &Module, name: &str) {
        let exports = self.exports(module, name);
        for export in &exports {
            self.connect_expr(&export.source, export.id, node);
        }
        let sources = module
            .files
            .iter()
            .filter_map(|file| self.resolver.source_at(file))
            .filter(|source| source.has(Traits::EXPORTS_EVERYTHING));
        let bound: Vec<_> = sources
            .flat_map(|source| {
                Vec::from_iter(source.facts.bound_in(ScopeId::FILE, name).iter().map(|&def| source.symbol(def)))
            })
            .collect();
        // What a module imports by name is followed through its own variable, unless that is a submodule of itself.
        for symbol in &bound {
            self.connect_symbol(symbol, node);
        }
        if exports.is_empty() {
            let has_whole = !self.exports(module, WHOLE_EXPORT).is_empty();
            for resolution in self.resolver.follow(module.clone(), &[name]) {
                let is_guess = has_whole && !matches!(resolution, Resolution::Module(_));
                if !is_guess && (bound.is_empty() || matches!(resolution, Resolution::Module(_))) {
                    self.connect_resolution(resolution, name, node);
                }
            }
        }
    }

    fn read_all_exports(&mut self, node: NodeId, id: ValueId, module: &Module) {
        for source in module.files.iter().filter_map(|file| self.resolver.source_at(file)) {
            for name in self.resolver.packages().public_names(&source) {
                let read = self.read(id, Key::Member(name.into()));
                self.connect(read, node, true);
            }
        }
    }

    pub(super) fn store(&mut self, id: ValueId, key: &Key, value: NodeId, is_sure: bool) {
        let is_member =
            matches!(key, Key::Member(_) | Key::AnyMember) || (self.rules.has_keyed_members && *key == Key::AnyItem);
        let own = if matches!(key, Key::AnyItem | Key::AnyMember) { Key::Unkeyed } else { key.clone() };
        match (&*self.values.get(id), key) {
            (Value::Plain | Value::Marked(_) | Value::Null, _) => return,
            (Value::Holder { .. }, _) => {}
            (Value::Fields(of), Key::Item(name)) => return self.store(*of, &Key::Member(name.clone()), value, is_sure),
            (Value::Fields(of), _) => return self.store(*of, &Key::AnyMember, value, is_sure),
            (Value::Instance(class, fit), Key::Member(name)) => {
                let setters: Vec<_> = self
                    .members(class, *fit, name)
                    .iter()
                    .flat_map(bodies)
                    .filter(|method| method.is(Flags::SETTER))
                    .collect();
                for setter in &setters {
                    let result = self.temporary();
                    self.call_function(setter, true, &CallArguments::of([value]), result, is_sure);
                }
                if !setters.is_empty() {
                    return;
                }
            }
            (Value::Instance(class, _), _) if !is_member => {
                let (index, result) = (self.temporary(), self.temporary());
                self.open(index, Opening::Unfollowed);
                if !self.call_protocol(id, self.rules.protocols.set_item, &CallArguments::of([index, value]), result) {
                    let opening = self.lineage(class).opening;
                    self.leak(value, opening.unwrap_or(Opening::Unfollowed));
                }
                return;
            }
            (Value::Module(module), Key::Member(name)) => {
                let symbols: Vec<_> = self
                    .resolver
                    .follow(module.clone(), &[name])
                    .iter()
                    .filter_map(Resolution::symbol)
                    .cloned()
                    .collect();
                for symbol in &symbols {
                    let variable = self.variable(symbol);
                    self.connect(value, variable, is_sure);
                }
                return if symbols.is_empty() {
                    self.leak(value, Opening::Unfollowed);
                };
            }
            (Value::Instance(..) | Value::Class(..) | Value::Function(_), _) if is_member => {}
            (unknown, _) => {
                let opening = if let Value::Open(opening) | Value::Library(_, opening) = unknown {
                    *opening
                } else {
                    Opening::Unfollowed
                };
                if let Key::Member(name) = key {
                    let stray = self.node(Place::Stray(name.clone()));
                    self.connect(value, stray, false);
                }
                return self.leak(value, opening);
            }
        }
        let slot = self.slot(id, own);
        self.connect(value, slot, is_sure);
    }
}

/// A computed member is looked for in only this many subclasses. It is open anyway.
const MAX_SCANNED_CLASSES: usize = 16;

impl Exactness {
    /// The same for the class of a value, which no declaration speaks of.
    pub fn for_class(self) -> Exactness {
        if self == Exactness::Exact { self } else { Exactness::Below }
    }
}
