//! Calls: arguments go to parameters, and results come back.

use std::rc::Rc;
use std::sync::Arc;

use smol_str::SmolStr;

use super::Flow;
use super::classes::bodies;
use super::expressions::is_constructor_function;
use super::graph::{Held, Key, NodeId, NodeState, Place};
use super::values::{Exactness, InFile, Opening, Value, ValueId};
use crate::base::model::Role;
use crate::frameworks::Code;
use crate::resolve::{Decl, Source};
use crate::syntax::{
    CallId, ContainerKind, Expr, Form, Output, Parameter, ParameterId, ParameterKind, ScopeId, Slot, TokenId,
};

#[derive(Clone, Default)]
pub(super) struct CallArguments {
    /// Up to the first that is spread.
    pub positional: Vec<NodeId>,
    /// Those after that, whose positions are not known.
    pub later: Vec<NodeId>,
    pub keywords: Vec<(SmolStr, NodeId)>,
    pub spreads: Vec<NodeId>,
    /// The call, if it is written somewhere.
    pub site: Option<InFile<CallId>>,
}

impl CallArguments {
    pub fn of(positional: impl IntoIterator<Item = NodeId>) -> Rc<CallArguments> {
        Rc::new(CallArguments { positional: positional.into_iter().collect(), ..CallArguments::default() })
    }

    pub fn all(&self) -> Vec<NodeId> {
        let keywords = self.keywords.iter().map(|(_, node)| node);
        self.positional.iter().chain(&self.later).chain(keywords).chain(&self.spreads).copied().collect()
    }

    /// The expression of the argument at this position.
    pub fn written(&self, position: usize) -> Option<(&Source, Expr)> {
        let InFile { source, id } = self.site.as_ref()?;
        Some((source, source.facts[source.facts[*id].arguments].get(position)?.value))
    }
}

impl Flow<'_> {
    pub(super) fn wire_call(&mut self, node: NodeId, source: &Arc<Source>, id: CallId) {
        let (facts, mut arguments) =
            (&source.facts, CallArguments { site: Some(InFile::new(source, id)), ..CallArguments::default() });
        for argument in &facts[facts[id].arguments] {
            let value = self.expr(source, argument.value);
            match argument.slot {
                Slot::Key(Expr::Token(name)) => arguments.keywords.push((source.word(name).into(), value)),
                Slot::Spread => arguments.spreads.push(value),
                _ if arguments.spreads.is_empty() => arguments.positional.push(value),
                _ => arguments.later.push(value),
            }
        }
        if let Some(gift) = self.frameworks.result(&Code::new(source, Expr::Call(id))) {
            self.leak_all(&arguments, Opening::Foreign);
            return self.give(node, gift);
        }
        let callee = self.expr(source, facts[id].callee);
        self.apply(callee, Rc::new(arguments), node);
    }

    pub(super) fn apply(&mut self, callee: NodeId, arguments: Rc<CallArguments>, result: NodeId) {
        self.depend(result, callee);
        self.watch(callee, move |flow, held| {
            if arguments.site.is_none() {
                flow.note_callback(callee, held.value, &arguments);
            }
            flow.call(held, &arguments, result);
        });
    }

    pub(super) fn call(&mut self, callee: Held, arguments: &Rc<CallArguments>, result: NodeId) {
        match &*self.values.get(callee.value) {
            Value::Function(function) => {
                self.call_function(function, false, arguments, result, callee.is_sure);
                let owner = function.source.facts[function.id].owner.map(|owner| function.source.symbol(owner));
                if let Some(class) = owner.filter(is_constructor_function) {
                    self.add(result, Value::Instance(class, Exactness::Exact), callee.is_sure);
                }
            }
            Value::Method(function) => self.call_function(function, true, arguments, result, callee.is_sure),
            Value::Class(class, fit) => self.construct(class, *fit, arguments, result, callee.is_sure),
            Value::Super(class) => {
                let lineage = self.lineage(class);
                let constructors = self.constructors_among(&lineage.classes[1..]);
                self.run_constructors(&constructors, lineage.opening, arguments, callee.is_sure);
            }
            Value::Instance(class, _) => {
                if !self.call_protocol(callee.value, self.rules.protocols.call, arguments, result) {
                    let opening = self.lineage(class).opening.unwrap_or(Opening::Typed);
                    self.call_unknown(arguments, result, opening);
                }
            }
            Value::Library(path, opening) => {
                self.note_handover(path, *opening, arguments);
                match self.rules.function(path) {
                    Some(effect) => self.call_library(effect, arguments, result),
                    None => self.call_unknown(arguments, result, *opening),
                }
            }
            Value::Builtin(of, name) => self.call_builtin(Held { value: *of, ..callee }, name, arguments, result),
            Value::Plain | Value::Marked(_) => self.put(result, Held { from: None, ..callee }),
            Value::Rows(_) => self.call_unknown(arguments, result, Opening::Foreign),
            Value::Open(opening) => {
                self.note_handover("", *opening, arguments);
                self.call_unknown(arguments, result, *opening);
            }
            Value::Null | Value::Module(_) | Value::Holder { .. } | Value::Fields(_) => {}
        }
    }

    fn construct(
        &mut self,
        class: &Decl,
        fit: Exactness,
        arguments: &Rc<CallArguments>,
        result: NodeId,
        is_sure: bool,
    ) {
        let instance = self.intern(Value::Instance(class.clone(), fit.for_class()));
        self.put(result, Held { value: instance, is_sure, from: None });
        let classes =
            if fit == Exactness::Exact { vec![class.clone()] } else { self.subclasses(class).classes.clone() };
        let mut constructors: Vec<_> = classes.iter().flat_map(|class| self.constructors(class)).collect();
        constructors.dedup();
        let opening = self.lineage(class).opening;
        self.run_constructors(&constructors, opening, arguments, is_sure);
        for constructor in &constructors {
            self.connect_substitutes(constructor, result, is_sure);
        }
        if self.has_protocol(class, fit, self.rules.protocols.then) {
            self.open(result, Opening::Unfollowed);
        }
        if self.is_data_class(class) {
            let fields = self.data_fields(class);
            let named =
                fields.into_iter().zip(arguments.positional.iter().copied()).chain(arguments.keywords.iter().cloned());
            for (name, value) in named.collect::<Vec<_>>() {
                self.store(instance, &Key::Member(name), value, is_sure);
            }
            for &spread in &arguments.spreads {
                let (bases, elements) = (self.slot(instance, Key::Bases), self.part(spread, Key::Element));
                self.connect(spread, bases, is_sure);
                self.store(instance, &Key::AnyMember, elements, is_sure);
            }
        }
    }

    /// A constructor can give another object in place of the new one.
    fn connect_substitutes(&mut self, constructor: &InFile<ScopeId>, result: NodeId, is_sure: bool) {
        for output in constructor.source.facts.outputs_of(constructor.id) {
            let given = self.expr(&constructor.source, output.value);
            self.wire(given);
            self.depend(result, given);
            self.watch(given, move |flow, held| {
                if matches!(*flow.values.get(held.value), Value::Instance(..) | Value::Holder { .. } | Value::Module(_))
                {
                    flow.put(result, held.passed(given, is_sure));
                }
            });
        }
    }

    /// With none, the arguments go to the base that has the `opening`.
    fn run_constructors(
        &mut self,
        constructors: &[InFile<ScopeId>],
        opening: Option<Opening>,
        arguments: &Rc<CallArguments>,
        is_sure: bool,
    ) {
        for constructor in constructors {
            self.pass(constructor, true, arguments, is_sure);
        }
        if let Some(opening) = opening.filter(|_| constructors.is_empty()) {
            self.leak_all(arguments, opening);
        }
    }

    pub(super) fn call_function(
        &mut self,
        function: &InFile<ScopeId>,
        is_bound: bool,
        arguments: &Rc<CallArguments>,
        result: NodeId,
        is_sure: bool,
    ) {
        self.pass(function, is_bound, arguments, is_sure);
        let (facts, results) = (&function.source.facts, self.node(Place::Results(function.clone())));
        // What a function only hands back goes to this call alone, and not to all its calls.
        let outputs = facts.outputs_of(function.id);
        let handed_back: Option<Vec<_>> =
            outputs.iter().map(|output| self.argument_returned(function, is_bound, arguments, output)).collect();
        match handed_back.filter(|arguments| {
            !arguments.is_empty() && self.graph[results].state & NodeState::DECLARED == NodeState::empty()
        }) {
            Some(arguments) => arguments.into_iter().for_each(|argument| self.connect(argument, result, is_sure)),
            None => self.connect(results, result, is_sure),
        }
    }

    /// The argument that an output is, if it is a parameter which nothing sets.
    fn argument_returned(
        &self,
        function: &InFile<ScopeId>,
        is_bound: bool,
        arguments: &CallArguments,
        output: &Output,
    ) -> Option<NodeId> {
        let (source, facts) = (&function.source, &function.source.facts);
        let token = output.value.token().filter(|&token| facts[token].form == Form::Name && !output.is_yielded)?;
        let mut parameters = self.open_parameters(function, is_bound).into_iter();
        let position = parameters.position(|id| {
            facts[id].kind == ParameterKind::Single && source.text.slice(facts[id].span) == source.word(token)
        })?;
        let mut namesakes = source
            .tokens_named(source.word(token))
            .iter()
            .map(|&id| &facts[id])
            .filter(|other| facts[function.id].span.covers(other.span));
        let is_set = namesakes.by_ref().skip(1).any(|other| matches!(other.role, Role::Write | Role::Definition));
        arguments.positional.get(position).copied().filter(|_| !is_set)
    }

    /// The parameters that arguments fill.
    fn open_parameters(&self, function: &InFile<ScopeId>, is_bound: bool) -> Vec<ParameterId> {
        let facts = &function.source.facts;
        let mut parameters: Vec<_> = facts.parameters_of(function.id).collect();
        let takes_receiver = is_bound
            && !self.rules.has_keyed_members
            && parameters.first().is_some_and(|&first| facts[first].kind == ParameterKind::Single);
        parameters.drain(..usize::from(takes_receiver));
        parameters
    }

    fn pass(&mut self, function: &InFile<ScopeId>, is_bound: bool, arguments: &Rc<CallArguments>, is_sure: bool) {
        let (source, facts) = (&function.source, &function.source.facts);
        let is_recursive = arguments
            .site
            .as_ref()
            .is_some_and(|call| call.source == *source && facts[function.id].span.covers(facts[call.id].span));
        if is_sure && !is_recursive {
            self.searched.called.insert(function.clone());
        }
        let is_inside = |token: &TokenId| facts[function.id].span.covers(facts[*token].span);
        if self.rules.protocols.arguments.iter().any(|name| source.tokens_named(name).iter().any(is_inside)) {
            self.leak_all(arguments, Opening::Unfollowed);
        }
        let parameters = self.open_parameters(function, is_bound);
        let is_parameter = |name: &str| parameters.iter().any(|&id| source.text.slice(facts[id].span) == name);
        let mut is_counted = true;
        for (position, &id) in parameters.iter().enumerate() {
            let (node, name) = (self.expr(source, Expr::Parameter(id)), source.text.slice(facts[id].span));
            match facts[id].kind {
                ParameterKind::Single => {
                    let by_keyword =
                        arguments.keywords.iter().find(|(keyword, _)| keyword == name).map(|(_, argument)| argument);
                    match arguments.positional.get(position).filter(|_| is_counted).or(by_keyword) {
                        Some(&argument) => self.connect(argument, node, is_sure),
                        None => self.pass_spreads(
                            arguments,
                            position.checked_sub(arguments.positional.len()).filter(|_| is_counted),
                            name,
                            node,
                            is_sure,
                        ),
                    }
                }
                ParameterKind::Rest => {
                    is_counted = false;
                    self.pass_rest(arguments, position, node, is_sure);
                }
                ParameterKind::Keywords => {
                    let mapping = self.make(node, 0, ContainerKind::Mapping);
                    for (name, argument) in arguments.keywords.iter().filter(|(name, _)| !is_parameter(name)) {
                        self.store(mapping, &Key::Item(name.clone()), *argument, is_sure);
                    }
                    let bases = self.slot(mapping, Key::Bases);
                    arguments.spreads.iter().for_each(|&spread| {
                        self.connect_spread(spread, bases, is_sure, |kind| kind == ContainerKind::Mapping);
                    });
                }
            }
        }
    }

    /// `position` counts from the first argument that is spread.
    fn pass_spreads(
        &mut self,
        arguments: &CallArguments,
        position: Option<usize>,
        name: &str,
        parameter: NodeId,
        is_sure: bool,
    ) {
        arguments
            .later
            .iter()
            .filter(|_| position.is_some())
            .for_each(|&argument| self.connect(argument, parameter, false));
        for (index, &spread) in arguments.spreads.iter().enumerate() {
            let name = SmolStr::new(name);
            self.depend(parameter, spread);
            self.watch(spread, move |flow, held| {
                let key = match (&*flow.values.get(held.value), position) {
                    (Value::Holder { kind: ContainerKind::Mapping, .. } | Value::Fields(_), _) => {
                        Key::Item(name.clone())
                    }
                    (Value::Holder { kind: ContainerKind::Sequence, .. }, Some(position)) if index == 0 => {
                        Key::Position(position as u32)
                    }
                    (Value::Holder { .. }, None) | (Value::Plain, _) => return,
                    _ => Key::Element,
                };
                flow.connect_read(Held { is_sure: held.is_sure && is_sure, ..held }, key, parameter);
            });
        }
    }

    fn pass_rest(&mut self, arguments: &CallArguments, from: usize, parameter: NodeId, is_sure: bool) {
        let rest = self.make(parameter, 0, ContainerKind::Sequence);
        for (position, &argument) in arguments.positional.iter().skip(from).enumerate() {
            self.store(rest, &Key::Position(position as u32), argument, is_sure);
        }
        for &argument in &arguments.later {
            self.store(rest, &Key::AnyItem, argument, is_sure);
        }
        for (index, &spread) in arguments.spreads.iter().enumerate() {
            // Positions hold if the rest starts where the spread does.
            let lists = if index == 0 && from == arguments.positional.len() {
                self.slot(rest, Key::Bases)
            } else {
                self.elements_into(rest)
            };
            self.connect_spread(spread, lists, is_sure, |kind| kind != ContainerKind::Mapping);
        }
    }

    /// A node whose values all give their elements to `holder`.
    fn elements_into(&mut self, holder: ValueId) -> NodeId {
        let (lists, any) = (self.temporary(), self.slot(holder, Key::Unkeyed));
        self.connect_part(lists, Key::Element, any);
        lists
    }

    /// The facts do not tell a spread of positions from one of keywords, but its values do.
    pub(super) fn connect_spread(
        &mut self,
        spread: NodeId,
        to: NodeId,
        is_sure: bool,
        is_wanted: fn(ContainerKind) -> bool,
    ) {
        self.depend(to, spread);
        self.watch(spread, move |flow, held| {
            if !matches!(*flow.values.get(held.value), Value::Holder { kind, .. } if !is_wanted(kind)) {
                flow.put(to, held.passed(spread, is_sure));
            }
        });
    }

    pub(super) fn wire_parameter(&mut self, node: NodeId, source: &Arc<Source>, id: ParameterId) {
        match source.facts[id].kind {
            ParameterKind::Rest => drop(self.make(node, 0, ContainerKind::Sequence)),
            ParameterKind::Keywords => drop(self.make(node, 0, ContainerKind::Mapping)),
            ParameterKind::Single => {
                for fixture in self.fixture_for(source, id).iter().flat_map(bodies) {
                    let results = self.node(Place::Results(fixture.clone()));
                    let outputs = fixture.source.facts.outputs_of(fixture.id);
                    // Only the runner gets the generator, and it puts nothing in that.
                    for output in outputs.iter().filter(|output| output.is_yielded) {
                        self.connect_expr(&fixture.source, output.value, node);
                    }
                    if outputs.iter().all(|output| !output.is_yielded) {
                        self.connect(results, node, true);
                    }
                }
            }
        }
    }

    pub(super) fn fixture_for(&mut self, source: &Arc<Source>, id: ParameterId) -> Option<Decl> {
        let Parameter { span, function, .. } = source.facts[id];
        let find = || {
            source.language?.testing?.fixture_for(
                self.resolver,
                &source.symbol(source.facts[function].owner?),
                source.text.slice(span),
            )
        };
        self.searched.fixtures.entry((source.file.id, id)).or_insert_with(find).clone()
    }
}
