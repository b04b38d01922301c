//! Looks through the workspace for what flows into a node, and for where a value goes.

use std::rc::Rc;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::classes::bodies;
use super::consumers::{Consumers, Taker, holder_of};
use super::graph::{Key, NodeId, Place};
use super::values::{Exactness, InFile, Opening, Value, ValueId};
use super::{Flow, Ours};
use crate::base::model::{Role, Span, SymbolKind};
use crate::lang::{FunctionEffect, Language, Traits};
use crate::resolve::{Decl, Sought, Source};
use crate::syntax::{
    Assignment, Call, CallId, DEFAULT_EXPORT, Expr, Flags, Form, ParameterId, ProjectionId, ScopeId, ScopeKind, Token,
    TokenId, WHOLE_EXPORT,
};
use crate::workspace::{File, FileId, FileOrigin};

/// A name that is in more files than this is not looked for.
const MAX_FILES_OF_NAME: usize = 100;
/// Nor is any, once this many files have been found in all.
const MAX_FILES: usize = 300;

#[derive(Clone, Copy)]
pub(super) enum GraphSearch {
    /// What flows into a node from outside its own place.
    Inputs(NodeId),
    /// What takes the values of a node.
    Consumers(NodeId),
    /// Where a value first appears.
    Starts(ValueId),
}

/// What has been looked at already.
#[derive(Default)]
pub(super) struct Searched {
    files: FxHashSet<FileId>,
    holders: FxHashMap<SmolStr, Option<Rc<[Arc<Source>]>>>,
    consumers: FxHashMap<FileId, Rc<Consumers>>,
    /// The names whose stores, or whose reads, have been wired, and whether all were.
    stores: FxHashMap<SmolStr, bool>,
    reads: FxHashMap<SmolStr, bool>,
    classes: FxHashSet<Decl>,
    pub assignments: FxHashSet<(FileId, usize)>,
    pub fixtures: FxHashMap<(FileId, ParameterId), Option<Decl>>,
    /// The functions that something other than themselves is sure to call.
    pub called: FxHashSet<InFile<ScopeId>>,
    /// The values and the nodes that have not yet been checked for having no source.
    pub tracked: Vec<ValueId>,
    pub needed: Vec<NodeId>,
}

impl Flow<'_> {
    /// The files that hold a word. Nothing, if a bound keeps them from being read.
    pub(super) fn holding(&mut self, word: &str) -> Option<Rc<[Arc<Source>]>> {
        if let Some(known) = self.searched.holders.get(word) {
            return known.clone();
        }
        let found = self.load_holding(word);
        self.searched.holders.insert(word.into(), found.clone());
        found
    }

    fn load_holding(&mut self, word: &str) -> Option<Rc<[Arc<Source>]>> {
        let (resolver, family) = (self.resolver, self.family);
        let is_ours =
            |file: &&Arc<File>| file.origin == FileOrigin::Own && file.language.map(Language::family) == Some(family);
        let scan = resolver.scan(&Sought::Words([word.to_owned()].into()));
        let files: Vec<_> = scan.found.iter().filter(is_ours).collect();
        let new = files.iter().filter(|file| !self.searched.files.contains(&file.id)).count();
        let is_skipped = scan.skipped.iter().map(|(file, _)| file).any(|file| is_ours(&file));
        if is_skipped || files.len() > MAX_FILES_OF_NAME || (new > 0 && self.searched.files.len() + new > MAX_FILES) {
            return None;
        }
        self.searched.files.extend(files.iter().map(|file| file.id));
        files.par_iter().map(|file| resolver.load(file, None).ok()).collect::<Option<Vec<_>>>().map(Rc::from)
    }

    /// The same, and whether they are all. If not, they are the files that are `near`.
    fn holding_or(&mut self, word: &str, near: impl IntoIterator<Item = Arc<Source>>) -> (Vec<Arc<Source>>, bool) {
        let all = self.holding(word);
        let mut sources = Vec::from_iter(all.iter().flat_map(|sources| sources.iter().cloned()));
        sources.extend(near.into_iter().filter(|source| !sources.contains(source)).collect::<Vec<_>>());
        (sources, all.is_some())
    }

    fn consumers(&mut self, source: &Source) -> Rc<Consumers> {
        Rc::clone(self.searched.consumers.entry(source.file.id).or_insert_with(|| Rc::new(Consumers::of(source))))
    }

    pub(super) fn has_inputs_elsewhere(&self, node: NodeId) -> bool {
        matches!(
            *self.graph[node].place,
            Place::Variable(_) | Place::Read(..) | Place::Expr(InFile { id: Expr::Parameter(_), .. })
        )
    }

    pub(super) fn search(&mut self, search: GraphSearch) {
        let is_whole = match search {
            GraphSearch::Inputs(node) => self.find_inputs(node),
            GraphSearch::Consumers(node) => self.find_consumers(node),
            GraphSearch::Starts(value) => self.find_starts(value),
        };
        if !is_whole {
            self.give_up(search);
        }
    }

    pub(super) fn give_up(&mut self, search: GraphSearch) {
        match search {
            GraphSearch::Inputs(node) => self.open(node, Opening::Bound),
            GraphSearch::Consumers(node) => self.leak(node, Opening::Bound),
            GraphSearch::Starts(value) => self.lose(value, Opening::Bound),
        }
    }

    /// Says whether it looked everywhere, as the other searches do.
    fn find_inputs(&mut self, node: NodeId) -> bool {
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
        if self.searched.stores.get(name) == Some(&true) {
            return true;
        }
        let near = members.iter().chain(&lineage.classes).map(|near| Arc::clone(&near.source));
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

    /// Wires the places in a class that set or get a member by a computed name.
    fn find_computed_members(&mut self, class: &Decl) {
        if !self.searched.classes.insert(class.clone()) {
            return;
        }
        let (source, facts, whole) = (&class.source, &class.source.facts, class.def().whole);
        let is_accessor = |token: TokenId| {
            self.rules.functions.iter().any(|(names, effect)| {
                matches!(effect, FunctionEffect::GetMember | FunctionEffect::SetMember | FunctionEffect::Assign)
                    && names.split_whitespace().any(|name| name.rsplit('.').next() == Some(source.word(token)))
            })
        };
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
    fn wire_calls_naming(&mut self, source: &Arc<Source>, name: &str) {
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

    fn find_callee(&mut self, source: &Arc<Source>, id: CallId) {
        let (call, callee) = (self.expr(source, Expr::Call(id)), self.expr(source, source.facts[id].callee));
        self.wire(call);
        self.need(callee);
    }

    fn find_consumers(&mut self, node: NodeId) -> bool {
        match &*Rc::clone(&self.graph[node].place) {
            Place::Expr(InFile { source, id }) => self.find_takers(node, source, *id),
            Place::Variable(variable) => self.find_readers(node, variable),
            Place::Results(function) => {
                let function = self.intern(Value::Function(function.clone()));
                self.track(function);
                true
            }
            Place::Receiver(InFile { source, id }) => {
                let uses = source.facts.tokens_in(source.facts[*id].span).filter(|(_, token)| token.form == Form::This);
                for (token, _) in uses {
                    let this = self.expr(source, Expr::Token(token));
                    self.wire(this);
                }
                true
            }
            Place::Slot(holder, key) => match (&*self.values.get(*holder), key) {
                (Value::Holder { .. }, _) => {
                    self.track(*holder);
                    true
                }
                (Value::Instance(class, _) | Value::Class(class, _), Key::Member(name)) => {
                    // A dependency's base may read the fields, and so may whatever unpacks or serialises a data class.
                    let is_data = self.is_data_class(class) && !self.data_fields(class).is_empty();
                    if let Some(opening) = self.lineage(class).opening.or(is_data.then_some(Opening::Standard)) {
                        self.watch(node, move |flow, held| flow.note_seen(held.value, opening));
                    }
                    self.find_reads(node, name, Some(class))
                }
                (_, Key::Member(name)) => self.find_reads(node, name, None),
                (_, Key::All) => true,
                _ => {
                    self.leak(node, Opening::Unfollowed);
                    true
                }
            },
            Place::Stray(name) => self.find_reads(node, name, None),
            Place::Read(..) | Place::Part(..) | Place::Writers(_) | Place::Named(_) | Place::Temporary(_) => true,
        }
    }

    /// Loses one of ours, but leaves a function or a container as it is.
    fn note_seen(&mut self, value: ValueId, opening: Opening) {
        if matches!(*self.values.get(value), Value::Instance(..) | Value::Module(_)) {
            self.lose(value, opening);
        }
    }

    fn find_takers(&mut self, node: NodeId, source: &Arc<Source>, expr: Expr) -> bool {
        let (consumers, mut is_whole) = (self.consumers(source), true);
        let consumers = consumers.of_expr(expr);
        // A tag, a template or a stub can take a value in ways that are no expressions.
        let is_used = |token: TokenId| {
            source.facts[token].role == Role::Call
                || (source.facts[token].role == Role::Read
                    && (source.is_stub() || source.language.is_some_and(Language::is_component)))
        };
        if consumers.is_empty() && expr.token().is_some_and(is_used) {
            self.leak(node, Opening::Unfollowed);
        }
        for consumer in consumers {
            match *consumer {
                Taker::Whole(whole) => {
                    let whole = self.expr(source, whole);
                    self.wire(whole);
                }
                Taker::Argument(call) => self.find_callee(source, call),
                Taker::Definition(def) => {
                    let variable = self.variable(&source.symbol(def));
                    self.wire(variable);
                    // A parameter can declare a field.
                    if source.facts[def].is(Flags::PROPERTY) {
                        self.connect(node, variable, true);
                    }
                }
                Taker::Annotation(def) => {
                    let symbol = source.symbol(def);
                    for place in
                        bodies(&symbol).into_iter().map(Place::Results).chain([Place::Variable(symbol.clone())])
                    {
                        let typed = self.node(place);
                        self.wire(typed);
                    }
                }
                Taker::Assignment(index) => self.wire_assignment(source, index),
                Taker::Output(function) => {
                    let results = self.node(Place::Results(InFile::new(source, function)));
                    self.wire(results);
                }
                Taker::Export(ref name) if matches!(&**name, DEFAULT_EXPORT | WHOLE_EXPORT) => {
                    is_whole &= self.find_importers(source);
                }
                Taker::Export(ref name) => is_whole &= self.find_mentions(name),
                Taker::Base(class) if self.lineage(&source.symbol(class)).opening < Some(Opening::Unfollowed) => {}
                Taker::Base(_) | Taker::Escape => self.leak(node, Opening::Unfollowed),
            }
        }
        is_whole
    }

    fn find_readers(&mut self, node: NodeId, variable: &Decl) -> bool {
        let source = &variable.source;
        if let Some(class) = variable.owner() {
            // An object's members are found with the object, and a constructor with its class.
            if !class.kind().is_type()
                && !class.kind().is_callable()
                && source.facts[variable.def().scope].kind == ScopeKind::Object
            {
                return true;
            }
            if variable.kind() == SymbolKind::Constructor {
                self.track_classes(&class);
                return true;
            }
        }
        for token in namesakes(variable)
            .filter(|&token| !matches!(source.facts[token].form, Form::Member(_)) || source.facts[token].def.is_some())
        {
            let reader = self.expr(source, Expr::Token(token));
            self.wire(reader);
        }
        // A script shares its names with other scripts.
        let is_shared = source.has(Traits::EXPORTS_EVERYTHING)
            || (source.facts.exports.is_empty() && source.facts.imports.is_empty());
        match variable.owner() {
            Some(class) => {
                for class in &self.lineage(&class).classes {
                    self.find_computed_members(class);
                }
                self.find_reads(node, &variable.name().into(), Some(&class))
            }
            None if variable.is_local() || !is_shared => true,
            None if variable.kind() == SymbolKind::Import && !is_renamed(variable) => true,
            None => self.find_mentions(variable.name()),
        }
    }

    /// Wires what other files import, or read from a module, under a name.
    fn find_mentions(&mut self, name: &str) -> bool {
        let Some(sources) = self.holding(name) else { return false };
        for source in &*sources {
            for &token in source.tokens_named(name) {
                self.wire_mention(source, token);
            }
        }
        true
    }

    fn wire_mention(&mut self, source: &Arc<Source>, token: TokenId) {
        let node = self.expr(source, Expr::Token(token));
        match source.facts[token].form {
            Form::Member(receiver) => {
                let receiver = self.expr(source, receiver);
                self.need(receiver);
            }
            // What an import binds gets its value through that.
            Form::Import { .. } | Form::Alias(_) => {}
            Form::Name if source.facts[token].def.is_none() && !source.facts.stars.is_empty() => {}
            Form::Name if source.facts.lookup(&source.facts[token], source.word(token)).is_empty() => {}
            _ => return,
        }
        self.wire(node);
    }

    /// Wires the imports of a file, whatever they take from it.
    fn find_importers(&mut self, module: &Arc<Source>) -> bool {
        let mut is_whole = true;
        for spelling in self.resolver.spellings(&module.file) {
            let (sources, has_all) = self.holding_or(&spelling, []);
            is_whole &= has_all;
            for source in &sources {
                let leads_here = |specifier: &Span| {
                    self.resolver
                        .resolve_import(source, source.text.slice(*specifier))
                        .module()
                        .is_some_and(|found| found.runs(module.path()))
                };
                let specifiers: Vec<_> = source.facts.imports.iter().copied().filter(leads_here).collect();
                let is_taken = |token: &Token| {
                    let Form::Import { module, default } = token.form else { return false };
                    let word = source.text.slice(token.span);
                    (default && specifiers.contains(&module)) || word == spelling || word == DEFAULT_EXPORT
                };
                // As in `package.module`.
                for &token in source.tokens_named(&spelling) {
                    if matches!(source.facts[token].form, Form::Member(_)) {
                        self.wire_mention(source, token);
                    }
                }
                let tokens = source.facts.tokens().filter(|(_, token)| is_taken(token)).map(|(id, _)| Expr::Token(id));
                for import in specifiers.iter().copied().map(Expr::Module).chain(tokens).collect::<Vec<_>>() {
                    let node = self.expr(source, import);
                    self.wire(node);
                }
            }
        }
        is_whole
    }

    /// Wires the reads of a member whose values are in `node`.
    fn find_reads(&mut self, node: NodeId, name: &SmolStr, class: Option<&Decl>) -> bool {
        let named = self.node(Place::Named(name.clone()));
        self.carry_bound(node, named);
        if self.searched.reads.get(name) == Some(&true) {
            return true;
        }
        let near: Vec<_> =
            class.into_iter().flat_map(|class| self.lineage(class).classes.clone()).map(|class| class.source).collect();
        let (sources, is_whole) = self.holding_or(name, near);
        self.searched.reads.insert(name.clone(), is_whole);
        for source in &sources {
            for &token in
                source.tokens_named(name).iter().filter(|&&token| matches!(source.facts[token].form, Form::Member(_)))
            {
                self.wire_mention(source, token);
                if source.facts[token].role == Role::Write {
                    for &index in self.consumers(source).assignments_to(Expr::Token(token)) {
                        self.wire_assignment(source, index);
                    }
                }
            }
            self.wire_calls_naming(source, name);
        }
        is_whole
    }

    fn find_starts(&mut self, value: ValueId) -> bool {
        match &*self.values.get(value) {
            Value::Function(function) => {
                let body = self.expr(&function.source, Expr::Body(function.id));
                self.wire(body);
                // The language calls these in ways that no search finds.
                if function.def().is_some_and(|def| {
                    def.kind == SymbolKind::Method && self.rules.is_special(function.source.text.slice(def.name))
                }) {
                    self.lose(value, Opening::Caller);
                }
                true
            }
            Value::Class(class, _) => {
                let variable = self.variable(class);
                self.wire(variable);
                self.find_own_constructions(class);
                true
            }
            Value::Module(module) => module
                .files
                .iter()
                .filter_map(|file| self.resolver.source_at(file))
                .collect::<Vec<_>>()
                .iter()
                .all(|source| self.find_importers(source)),
            _ => true,
        }
    }

    /// Tracks a class and its subclasses to where they are constructed.
    fn track_classes(&mut self, class: &Decl) {
        let subclasses = self.subclasses(class);
        for class in &subclasses.classes {
            let value = self.intern(Value::Class(class.clone(), Exactness::Exact));
            self.track(value);
        }
        if !subclasses.is_whole {
            let value = self.intern(Value::Class(class.clone(), Exactness::Exact));
            self.lose(value, Opening::Bound);
        }
    }

    /// Wires the calls by which a class and its bases construct it, or run a constructor, without its name.
    fn find_own_constructions(&mut self, class: &Decl) {
        for class in &self.lineage(class).classes {
            let (source, facts) = (&class.source, &class.source.facts);
            let is_own = |token: TokenId| {
                let word = source.word(token);
                matches!(facts[token].form, Form::Super | Form::This)
                    || [self.family.classes.constructors, self.rules.protocols.class]
                        .iter()
                        .any(|names| names.contains(&word))
                    || self.family.classes.own_class.iter().any(|start| start.split('(').next() == Some(word))
            };
            let calls: Vec<_> = facts
                .calls_in(class.def().whole)
                .filter(|&id| facts.last_name(facts[id].callee).is_some_and(is_own))
                .collect();
            for call in calls {
                self.find_callee(source, call);
            }
        }
    }

    pub(super) fn track_owner(&mut self, owner: &Decl) {
        if self.values.owners_by_kin.get(owner).is_some_and(|owners| owners.contains(owner)) {
            return;
        }
        let kin = Rc::clone(&self.subclasses(owner).kin);
        for class in kin.iter() {
            self.values.owners_by_kin.entry(class.clone()).or_default().push(owner.clone());
        }
        for value in self.values_of(&Ours::Owner(owner.clone())) {
            self.claim(value);
        }
        if owner.kind().is_type() && !owner.def().is_anonymous() {
            self.track_classes(owner);
        }
        for constructor in bodies(owner) {
            let constructor = self.intern(Value::Function(constructor));
            self.track(constructor);
        }
        let whole = self.expr(&owner.source, owner.source.facts.value_of(owner.id));
        self.wire(whole);
        let mut classes = Vec::from_iter(kin.iter());
        classes.sort_by_key(|class| (*class != owner, class.source.path(), class.def().name));
        for class in classes {
            let (source, facts) = (&class.source, &class.source.facts);
            let is_receiver =
                |token: &Token| token.form == Form::This || token.def.is_some_and(|def| facts[def].is(Flags::RECEIVER));
            for (id, token) in facts.tokens_in(class.def().whole).filter(|(_, token)| is_receiver(token)) {
                let node = match token.def {
                    Some(def) => self.variable(&source.symbol(def)),
                    None => self.expr(source, Expr::Token(id)),
                };
                self.wire(node);
            }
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

/// The tokens of a variable's file that may name it.
fn namesakes(variable: &Decl) -> impl Iterator<Item = TokenId> {
    let facts = &variable.source.facts;
    let (tokens, home) = (variable.source.tokens_named(variable.name()), facts[variable.def().scope].span);
    let within = &tokens[tokens.partition_point(|&token| facts[token].span.start < home.start)..];
    within.iter().copied().take_while(move |&token| facts[token].span.end <= home.end)
}

/// Whether an import gives a name of its own. Any other is found by the search for what it imports.
fn is_renamed(import: &Decl) -> bool {
    import.def().value.token().is_some_and(|original| import.source.word(original) != import.name())
}
