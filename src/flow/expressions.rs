//! Gives the nodes of a file's expressions, variables and functions their edges.

use std::rc::Rc;
use std::sync::Arc;

use super::Flow;
use super::calls::CallArguments;
use super::consumers::holder_of;
use super::graph::{Key, NodeId, Place};
use super::values::{Exactness, InFile, Opening, Value};
use crate::base::model::{Span, SymbolKind};
use crate::base::text::is_among;
use crate::frameworks::Code;
use crate::lang::{Traits, is_declaration_file};
use crate::resolve::{Decl, Doubt, ImportTarget, Module, Resolution, Source};
use crate::syntax::{
    Assignment, Container, ContainerKind, DEFAULT_EXPORT, Decorator, DefId, Expr, Flags, Form, ScopeId, ScopeKind,
    Selector, Slot, ThisRule, TokenId, TokenMarks, WHOLE_EXPORT,
};

impl Flow<'_> {
    pub(super) fn wire_place(&mut self, node: NodeId) {
        self.add_declared(node);
        match &*Rc::clone(&self.graph[node].place) {
            Place::Expr(InFile { source, id }) => self.wire_expr(node, source, *id),
            Place::Variable(variable) => self.wire_variable(node, variable),
            Place::Results(function) => self.wire_results(node, function),
            Place::Read(value, key) => self.wire_read(node, *value, key),
            Place::Receiver(_)
            | Place::Slot(..)
            | Place::Part(..)
            | Place::Writers(_)
            | Place::Stray(_)
            | Place::Named(_)
            | Place::Temporary(_) => {}
        }
    }

    fn wire_expr(&mut self, node: NodeId, source: &Arc<Source>, expr: Expr) {
        let facts = &source.facts;
        match expr {
            Expr::Token(token) => self.wire_token(node, source, token),
            Expr::Call(call) => self.wire_call(node, source, call),
            Expr::Projection(id) => {
                let value = self.expr(source, facts[id].value);
                match self.key_of(source, facts[id].selector) {
                    Some(key) => self.connect_part(value, key, node),
                    None => self.copy(value, node),
                }
            }
            Expr::Parameter(parameter) => self.wire_parameter(node, source, parameter),
            Expr::Module(specifier) => self.wire_module(node, source, specifier),
            Expr::Body(body) => self.wire_body(node, source, body),
            Expr::Choice(operands) => {
                for operand in &facts[operands] {
                    self.connect_expr(source, operand.value, node);
                }
            }
            Expr::Operation(operands) => {
                let operands: Rc<[_]> =
                    facts[operands].iter().map(|operand| self.expr(source, operand.value)).collect();
                for &operand in &*operands {
                    self.wire_operand(operand, &operands, node);
                }
            }
            Expr::Container(container) => self.wire_container(node, source, &facts[container]),
            Expr::String(_) | Expr::Template(_) | Expr::Literal => self.add(node, Value::Plain, true),
            Expr::Null => self.add(node, Value::Null, true),
            Expr::Unknown => self.open(node, Opening::Unfollowed),
        }
    }

    pub(super) fn connect_expr(&mut self, source: &Arc<Source>, expr: Expr, to: NodeId) {
        let from = self.expr(source, expr);
        self.connect(from, to, true);
    }

    /// Nothing, for a part that is a container itself.
    pub(super) fn key_of(&self, source: &Source, selector: Selector) -> Option<Key> {
        Some(match selector {
            Selector::Index(index) => self.item_key(source, index),
            Selector::Position(position) => Key::Position(position),
            Selector::Element => Key::Element,
            Selector::Context => Key::Context,
            Selector::Rest => return None,
        })
    }

    pub(super) fn item_key(&self, source: &Source, index: Expr) -> Key {
        match index.string().map(|text| source.text.slice(text).into()) {
            Some(name) if self.rules.has_keyed_members => Key::Member(name),
            Some(name) => Key::Item(name),
            None => Key::AnyItem,
        }
    }

    fn wire_token(&mut self, node: NodeId, source: &Arc<Source>, id: TokenId) {
        let (token, name) = (&source.facts[id], source.word(id));
        // The name of an exported definition stands for it.
        if let Some(def) = token.def.filter(|&def| !source.facts[def].flags.intersects(Flags::ALIAS | Flags::MEMBER)) {
            return self.connect_symbol(&source.symbol(def), node);
        }
        let class = || source.facts.class_around(token.scope).map(|class| source.symbol(class));
        match token.form {
            Form::Name => {
                self.wire_name(node, source, id);
                // The sigil asks for what a store holds, which a dependency keeps.
                if token.marks.contains(TokenMarks::HAS_SIGIL) {
                    self.open(node, Opening::Foreign);
                }
            }
            Form::Member(_) if let Some(values) = self.frameworks.convey(&Code::new(source, Expr::Token(id))) => {
                for value in values {
                    self.connect_expr(&value.source, value.expr, node);
                }
            }
            Form::Member(receiver) => {
                let receiver = self.expr(source, receiver);
                self.connect_part(receiver, Key::Member(name.into()), node);
            }
            Form::Import { module, default } => {
                let module = self.expr(source, Expr::Module(module));
                self.wire_import(node, module, if default { DEFAULT_EXPORT } else { name });
            }
            Form::Alias(value) => self.connect_expr(source, value, node),
            Form::This => self.wire_this(node, source, token.scope),
            Form::Super if let Some(class) = class() => {
                self.add(node, Value::Super(self.resolver.canonical(&class)), true);
            }
            Form::Super | Form::Keyword(_) | Form::Inert => self.open(node, Opening::Unfollowed),
        }
    }

    fn wire_import(&mut self, node: NodeId, module: NodeId, name: &str) {
        let key = Key::Member(name.into());
        self.need(module);
        // The default export of a module that is one value is that value.
        let is_default = name == DEFAULT_EXPORT;
        self.watch(module, move |flow, held| {
            if is_default && !matches!(*flow.values.get(held.value), Value::Module(_)) {
                flow.put(node, held.passed(module, true));
            } else {
                let read = flow.read(held.value, key.clone());
                flow.connect(read, node, held.is_sure);
            }
        });
    }

    fn wire_name(&mut self, node: NodeId, source: &Arc<Source>, id: TokenId) {
        let facts = &source.facts;
        let defs = facts.lookup(&facts[id], source.word(id));
        for &def in &defs {
            self.connect_symbol(&source.symbol(def), node);
        }
        if defs.is_empty() || (!facts.stars.is_empty() && !defs.iter().any(|&def| facts.is_local(def))) {
            for resolution in self.resolver.resolve(source, id) {
                if resolution == Resolution::Foreign && defs.is_empty() {
                    self.add(node, Value::Library(source.word(id).into(), self.opening_of_name(source, id)), true);
                } else if defs.is_empty() || resolution.symbol().is_some() {
                    self.connect_resolution(resolution, source.word(id), node);
                }
            }
        }
    }

    pub(super) fn connect_resolution(&mut self, resolution: Resolution, name: &str, node: NodeId) {
        match resolution {
            Resolution::Symbol(symbol) if !symbol.source.is_foreign() => self.connect_symbol(&symbol, node),
            Resolution::Module(module) => self.add(node, Value::Module(module), true),
            Resolution::Symbol(_) | Resolution::Foreign => {
                self.add(node, Value::Library(name.into(), Opening::Foreign), true);
            }
            Resolution::Unknown { doubt: Doubt::Receiver, .. } => self.open(node, Opening::Unfollowed),
            Resolution::Unknown { doubt: Doubt::Unbound, .. } if (self.rules.is_built_in)(name) => {
                self.add(node, Value::Library(name.into(), Opening::Standard), true);
            }
            Resolution::Unknown { .. } => self.add(node, Value::Library(name.into(), Opening::Missing), true),
        }
    }

    pub(super) fn connect_symbol(&mut self, symbol: &Decl, to: NodeId) {
        let variable = self.variable(symbol);
        self.connect(variable, to, true);
    }

    pub(super) fn variable(&mut self, symbol: &Decl) -> NodeId {
        let is_own = symbol.is_local() || symbol.kind() == SymbolKind::Import;
        self.node(Place::Variable(if is_own {
            symbol.source.symbol(symbol.id)
        } else {
            self.resolver.canonical(symbol)
        }))
    }

    fn wire_this(&mut self, node: NodeId, source: &Arc<Source>, scope: ScopeId) {
        let facts = &source.facts;
        let home =
            facts.around(scope).find(|&id| facts[id].this == ThisRule::Own || facts[id].kind == ScopeKind::Members);
        if let Some(function) = home {
            let given = self.node(Place::Receiver(InFile::new(source, function)));
            self.connect(given, node, true);
        }
        let member = home.and_then(|home| facts[home].owner).map(|owner| source.symbol(owner));
        let owner = member
            .as_ref()
            .and_then(|member| if member.kind().is_type() { Some(member.clone()) } else { member.owner() });
        match owner {
            Some(class) if class.kind().is_type() || class.kind().is_callable() => {
                let (class, is_static) =
                    (self.resolver.canonical(&class), member.is_some_and(|member| member.def().is(Flags::STATIC)));
                self.add(
                    node,
                    if is_static {
                        Value::Class(class, Exactness::Below)
                    } else {
                        Value::Instance(class, Exactness::Below)
                    },
                    true,
                );
            }
            // A copy of an object has its functions too.
            Some(object) => {
                self.connect_expr(source, facts.value_of(object.id), node);
                self.open(node, Opening::Typed);
            }
            None if let Some(function) = member.filter(is_constructor_function) => {
                self.add(node, Value::Instance(function, Exactness::Below), true);
            }
            None => self.open(node, Opening::Caller),
        }
    }

    fn wire_module(&mut self, node: NodeId, source: &Arc<Source>, specifier: Span) {
        let specifier = source.text.slice(specifier);
        let last = specifier.rsplit(['.', '/', ':']).next().unwrap_or(specifier).into();
        match self.resolver.resolve_import(source, specifier) {
            ImportTarget::Module(module) => {
                // An object's members are the module's exports.
                let is_value = |source: &Source, whole: Expr| !matches!(whole, Expr::Body(body) if source.facts[body].kind == ScopeKind::Object && !source.facts.record_of(body).is_some_and(|record| source.facts[record.items].iter().any(|item| !matches!(item.slot, Slot::Key(Expr::Token(_))) && item.value.token().is_none() || item.slot == Slot::Spread)));
                let wholes: Vec<_> = self
                    .exports(&module, WHOLE_EXPORT)
                    .into_iter()
                    .filter(|whole| is_value(&whole.source, whole.id))
                    .collect();
                for whole in &wholes {
                    self.connect_expr(&whole.source, whole.id, node);
                }
                self.add(node, Value::Module(module), true);
            }
            ImportTarget::Foreign => self.add(node, Value::Library(last, self.opening_of_module(specifier)), true),
            ImportTarget::Unknown => self.add(node, Value::Library(last, Opening::Missing), true),
        }
    }

    /// What the files of a module themselves export under a name.
    pub(super) fn exports(&self, module: &Module, name: &str) -> Vec<InFile<Expr>> {
        let sources = module.files.iter().filter_map(|file| self.resolver.source_at(file));
        sources
            .flat_map(|source| {
                Vec::from_iter(
                    source.facts.exports.get(name).into_iter().flatten().map(|&value| InFile::new(&source, value)),
                )
            })
            .collect()
    }

    fn wire_body(&mut self, node: NodeId, source: &Arc<Source>, body: ScopeId) {
        let facts = &source.facts;
        match (facts[body].kind, facts[body].owner, facts.record_of(body)) {
            (ScopeKind::Function, ..) => self.add(node, Value::Function(InFile::new(source, body)), true),
            (ScopeKind::Object, _, Some(record)) => self.wire_container(node, source, record),
            (_, Some(owner), _) => {
                self.add(node, Value::Class(self.resolver.canonical(&source.symbol(owner)), Exactness::Exact), true);
            }
            _ => self.open(node, Opening::Unfollowed),
        }
    }

    fn wire_container(&mut self, node: NodeId, source: &Arc<Source>, container: &Container) {
        let (facts, kind) = (&source.facts, container.kind);
        let holder = self.make(node, 0, kind);
        let mut is_counted = kind == ContainerKind::Sequence;
        for (position, item) in facts[container.items].iter().enumerate() {
            let value = self.expr(source, item.value);
            let own_name = || match item.value {
                Expr::Token(token) => Some(source.word(token)),
                Expr::Body(body) => facts[body]
                    .owner
                    .filter(|&owner| facts[owner].is(Flags::MEMBER))
                    .map(|owner| source.text.slice(facts[owner].name)),
                _ => None,
            };
            let key = match item.slot {
                Slot::Spread => {
                    is_counted = false;
                    self.merge(value, holder);
                    continue;
                }
                Slot::Key(Expr::Token(name)) if kind == ContainerKind::Record && facts[name].def.is_some() => {
                    Key::Member(source.word(name).into())
                }
                Slot::Key(key) => {
                    let keys = self.slot(holder, Key::Keys);
                    self.connect_expr(source, key, keys);
                    self.item_key(source, key)
                }
                Slot::Next if kind == ContainerKind::Record => {
                    own_name().map_or(Key::AnyItem, |name| Key::Member(name.into()))
                }
                Slot::Next if is_counted => Key::Position(position as u32),
                Slot::Next => Key::AnyItem,
            };
            // To await it is to get whatever its `then` hands on.
            if matches!(&key, Key::Member(name) if self.rules.protocols.then.contains(&&**name)) {
                self.open(node, Opening::Unfollowed);
            }
            self.store(holder, &key, value, true);
        }
    }

    /// Containers are joined into a new one. A class can give an operator any meaning.
    fn wire_operand(&mut self, operand: NodeId, all: &[NodeId], result: NodeId) {
        let others: Vec<_> = all.iter().copied().filter(|&other| other != operand).collect();
        self.depend(result, operand);
        self.watch(operand, move |flow, held| {
            let operators = flow.rules.protocols.operators;
            match *flow.values.get(held.value) {
                Value::Plain | Value::Marked(_) | Value::Null | Value::Open(_) => return flow.put(result, held),
                Value::Library(_, opening) => return flow.open(result, opening),
                Value::Holder { .. } => flow.copy_value(held, result),
                _ => {
                    flow.put(result, held.passed(operand, false));
                    flow.open(result, Opening::Unfollowed);
                }
            }
            for &other in others.iter().filter(|_| !operators.is_empty()) {
                // The other operand's class may be the one that takes this value.
                flow.need(other);
                let given = flow.temporary();
                flow.call_protocol(held.value, operators, &CallArguments::of([other]), given);
                flow.carry(given, result, false);
            }
        });
    }

    fn wire_variable(&mut self, node: NodeId, variable: &Decl) {
        let Decl { source, id } = variable;
        let facts = &source.facts;
        for id in facts.declarations(*id).filter(|&id| !facts[id].flags.intersects(Flags::ASSIGNED | Flags::UNSET)) {
            let def = &facts[id];
            let parameter = facts.parameters_of(def.scope).find(|&parameter| facts[parameter].span == def.name);
            if def.is(Flags::RECEIVER)
                && let Some(class) = facts.class_around(def.scope)
            {
                let class = self.resolver.canonical(&source.symbol(class));
                let is_of_class = def.parent.is_some_and(|method| {
                    facts[method].is(Flags::CLASS_METHOD)
                        || is_among(self.rules.class_methods, source.text.slice(facts[method].name))
                });
                self.add(
                    node,
                    if is_of_class {
                        Value::Class(class, Exactness::Below)
                    } else {
                        Value::Instance(class, Exactness::Below)
                    },
                    true,
                );
            } else if let Some(parameter) = parameter {
                self.connect_expr(source, Expr::Parameter(parameter), node);
                if def.value != Expr::Unknown {
                    self.connect_expr(source, def.value, node);
                }
            } else if def.kind.is_type() {
                self.add(node, Value::Class(variable.clone(), Exactness::Exact), true);
            } else {
                self.connect_expr(source, facts.value_of(id), node);
            }
            self.decorate(node, source, id);
        }
    }

    /// What is decorated is taken to stay itself, and to become whatever the decorator gives too.
    fn decorate(&mut self, node: NodeId, source: &Arc<Source>, id: DefId) {
        let def = &source.facts[id];
        if def.flags.intersects(Flags::GETTER | Flags::SETTER) || !source.has(Traits::DECORATORS_ARE_CALLS) {
            return;
        }
        let is_function = def.kind.is_callable();
        let is_plain = |decorator: &&Decorator| {
            source
                .text
                .slice(decorator.name)
                .rsplit('.')
                .next()
                .is_some_and(|name| is_among(self.rules.plain_decorators, name))
        };
        for decorator in def.decorators.iter().filter(|decorator| !is_plain(decorator)).collect::<Vec<_>>() {
            let (callee, decorated, result) =
                (self.expr(source, decorator.value), self.expr(source, source.facts.value_of(id)), self.temporary());
            self.wire(decorated);
            self.need(callee);
            self.apply(callee, CallArguments::of([decorated]), result);
            self.depend(node, result);
            self.watch(result, move |flow, held| match *flow.values.get(held.value) {
                // One decorator's calls share its parameter, so this may be what any of them was given.
                Value::Function(_) | Value::Method(_) => flow.put(node, held.passed(result, false)),
                Value::Instance(..) => flow.put(node, held.passed(result, true)),
                Value::Open(_) if is_function => flow.put(node, held),
                _ => {}
            });
        }
    }

    fn wire_results(&mut self, node: NodeId, function: &InFile<ScopeId>) {
        let InFile { source, id } = function;
        let outputs = source.facts.outputs_of(*id);
        if source.is_stub() || is_declaration_file(source.path()) {
            return self.open(node, Opening::Typed);
        }
        if outputs.iter().any(|output| output.is_yielded) {
            let generator = self.make(node, 0, ContainerKind::Bag);
            let elements = self.slot(generator, Key::Unkeyed);
            for output in outputs {
                let value = self.expr(source, output.value);
                if output.is_yielded {
                    self.connect(value, elements, true);
                } else {
                    self.leak(value, Opening::Unfollowed);
                }
            }
            return;
        }
        if outputs.is_empty() {
            self.add(node, Value::Null, true);
        }
        for output in outputs {
            self.connect_expr(source, output.value, node);
        }
    }

    pub(super) fn wire_assignment(&mut self, source: &Arc<Source>, index: usize) {
        let (facts, &Assignment { target, value }) = (&source.facts, &source.facts.assignments[index]);
        if !self.searched.assignments.insert((source.file.id, index)) {
            return;
        }
        let value = self.expr(source, value);
        let Some(holder) = holder_of(facts, target) else {
            let Some(token) = target.token() else { return self.leak(value, Opening::Unfollowed) };
            let defs =
                facts[token].def.map_or_else(|| facts.lookup(&facts[token], source.word(token)), |def| vec![def]);
            if defs.is_empty() {
                self.leak(value, Opening::Unfollowed);
            }
            for def in defs {
                let variable = self.variable(&source.symbol(def));
                self.connect(value, variable, true);
            }
            return;
        };
        let (key, index) = match target {
            Expr::Projection(id) => (
                self.key_of(source, facts[id].selector),
                if let Selector::Index(index) = facts[id].selector { Some(index) } else { None },
            ),
            _ => (target.token().map(|token| Key::Member(source.word(token).into())), None),
        };
        let index = index.filter(|index| *index != Expr::Unknown).map(|index| self.expr(source, index));
        // To assign to a slice is to store the elements.
        let (key, value) = key.map_or_else(|| (Key::AnyItem, self.part(value, Key::Element)), |key| (key, value));
        let holder = self.expr(source, holder);
        self.need(holder);
        self.watch(holder, move |flow, held| {
            flow.store(held.value, &key, value, held.is_sure);
            if let (Some(index), Value::Holder { .. }) = (index, &*flow.values.get(held.value)) {
                let keys = flow.slot(held.value, Key::Keys);
                flow.connect(index, keys, held.is_sure);
            }
        });
    }
}

/// Whether a function has members, and so is a class of the old sort.
pub(super) fn is_constructor_function(function: &Decl) -> bool {
    function.kind() == SymbolKind::Function
        && function.name().starts_with(char::is_uppercase)
        && function.source.facts.members(function.id).next().is_some()
}
