//! What a node can hold.

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::Flow;
use super::graph::{Key, NodeId, Place};
use crate::frameworks::Rows;
use crate::resolve::{Decl, Module, Source};
use crate::syntax::{ContainerKind, Def, Expr, Flags, ScopeId};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct ValueId(u32);

/// A function, or any other part of a file.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct InFile<T> {
    pub source: Arc<Source>,
    pub id: T,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Value {
    Instance(Decl, Exactness),
    Class(Decl, Exactness),
    /// What `super` is in this class.
    Super(Decl),
    Function(InFile<ScopeId>),
    /// A function that has been given its receiver.
    Method(InFile<ScopeId>),
    Module(Module),
    /// A container or an object, by the node that makes it. One node can make several.
    Holder {
        site: NodeId,
        part: u8,
        kind: ContainerKind,
    },
    /// The fields of this instance, as a mapping.
    Fields(ValueId),
    /// The built-in member of this name on this value.
    Builtin(ValueId, SmolStr),
    /// What a dependency offers under these last two names.
    Library(SmolStr, Opening),
    /// A framework's query.
    Rows(Rows),
    /// A string, a number or the like, and whatever is made of one.
    Plain,
    /// The same, but for only the one that this node makes.
    Marked(NodeId),
    Null,
    Open(Opening),
}

/// Which classes a value that goes by one can be of.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Exactness {
    Exact,
    /// That or any subclass, as `self` is.
    Below,
    /// The same, because a declaration says so.
    Declared,
}

/// Why a node may hold more than is known, least doubtful first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Opening {
    /// The standard library passes the value. It makes none of the workspace's, so it was given that one.
    Standard,
    /// Any other dependency makes or passes the value.
    Foreign,
    /// The same, for one that was not found, and so may be code of the workspace.
    Missing,
    /// It has a declared type, which a server knows more of.
    Typed,
    /// It is [astray](Opening::is_astray), but then passes a declared type.
    Veiled,
    /// Nothing in the workspace is seen to call its function.
    Caller,
    /// It comes through something that no rule follows, such as an exception.
    Unfollowed,
    /// The search met one of its bounds.
    Bound,
}

impl Opening {
    pub(super) fn is_dependency(self) -> bool {
        matches!(self, Opening::Foreign | Opening::Missing)
    }

    /// Whether the value is one of the workspace that got out of sight on its way.
    pub(super) fn is_astray(self) -> bool {
        matches!(self, Opening::Standard | Opening::Veiled | Opening::Unfollowed)
    }
}

#[derive(Default)]
pub(super) struct Values {
    ids: FxHashMap<Value, ValueId>,
    records: Vec<ValueRecord>,

    /// The instances, classes and objects, by the definition that they go by.
    by_owner: FxHashMap<Decl, Vec<ValueId>>,
    /// The types and objects that are asked about, by each class that one of their instances can be seen as.
    pub owners_by_kin: FxHashMap<Decl, Vec<Decl>>,
    /// The modules, by each of their files, and the files of those that are asked about.
    pub modules: FxHashMap<Arc<Path>, Vec<ValueId>>,
    pub our_files: FxHashSet<Arc<Path>>,
}

pub(super) struct ValueRecord {
    value: Rc<Value>,
    /// What it is a form of, as a method is of its function. The two are tracked and lost as one.
    subject: ValueId,
    /// The nodes that hold any of its forms.
    pub places: Vec<NodeId>,
    pub is_ours: bool,
    pub is_tracked: bool,
    /// It got somewhere that cannot be followed, in each of these ways.
    pub losses: Vec<Opening>,
}

impl Values {
    pub fn get(&self, id: ValueId) -> Rc<Value> {
        Rc::clone(&self.records[id.0 as usize].value)
    }

    pub fn find(&self, value: &Value) -> Option<ValueId> {
        self.ids.get(value).copied()
    }

    pub fn going_by(&self, class: &Decl) -> &[ValueId] {
        self.by_owner.get(class).map_or(&[], Vec::as_slice)
    }

    pub fn subject(&self, id: ValueId) -> ValueId {
        self.records[id.0 as usize].subject
    }

    /// The record of its subject.
    pub fn record(&self, id: ValueId) -> &ValueRecord {
        &self.records[self.subject(id).0 as usize]
    }

    pub fn record_mut(&mut self, id: ValueId) -> &mut ValueRecord {
        let subject = self.subject(id);
        &mut self.records[subject.0 as usize]
    }
}

impl Flow<'_> {
    pub(super) fn intern(&mut self, value: Value) -> ValueId {
        if let Some(known) = self.values.find(&value) {
            return known;
        }
        let subject = match &value {
            Value::Method(function) => Some(self.intern(Value::Function(function.clone()))),
            Value::Class(class, Exactness::Below | Exactness::Declared) => {
                Some(self.intern(Value::Class(class.clone(), Exactness::Exact)))
            }
            Value::Builtin(of, _) => Some(self.values.subject(*of)),
            _ => None,
        };
        let id = ValueId(self.values.records.len() as u32);
        self.values.ids.insert(value.clone(), id);
        let record = ValueRecord {
            value: Rc::new(value),
            subject: subject.unwrap_or(id),
            places: Vec::new(),
            is_ours: false,
            is_tracked: false,
            losses: Vec::new(),
        };
        self.values.records.push(record);
        let mut is_our_module = false;
        if let Value::Module(module) = &*self.values.get(id) {
            for file in &module.files {
                self.values.modules.entry(Arc::clone(file)).or_default().push(id);
                is_our_module |= self.values.our_files.contains(file);
            }
        }
        let class = match &*self.values.get(id) {
            Value::Instance(class, _) | Value::Class(class, _) => Some(class.clone()),
            _ => self.record_owner(id),
        };
        let owners = class.map(|class| {
            self.values.by_owner.entry(class.clone()).or_default().push(id);
            self.values.owners_by_kin.get(&class).cloned().unwrap_or_default()
        });
        if is_our_module || owners.iter().flatten().any(|owner| self.belongs_to(id, owner)) {
            self.claim(id);
        }
        id
    }

    /// Makes a value one of ours, which is tracked and never crowded out.
    pub(super) fn claim(&mut self, value: ValueId) {
        self.values.record_mut(value).is_ours = true;
        self.track(value);
    }

    /// Whether a value that goes by one of the owner's kin can have the owner's members.
    pub(super) fn belongs_to(&mut self, value: ValueId, owner: &Decl) -> bool {
        match &*self.values.get(value) {
            Value::Instance(class, Exactness::Exact) | Value::Class(class, _) => {
                self.lineage(class).classes.contains(owner)
            }
            _ => true,
        }
    }

    /// The definition of an object that is written in place.
    pub(super) fn record_owner(&self, value: ValueId) -> Option<Decl> {
        let Value::Holder { site, part: 0, .. } = *self.values.get(value) else { return None };
        let Place::Expr(InFile { source, id: Expr::Body(body) }) = &*self.graph[site].place else { return None };
        source.facts[*body].owner.map(|owner| source.symbol(owner))
    }

    /// Whoever gets a value that is out of sight can call it, fill it, and take what it holds.
    pub(super) fn lose(&mut self, value: ValueId, opening: Opening) {
        let value = self.values.subject(value);
        let losses = &mut self.values.record_mut(value).losses;
        if losses.contains(&opening) {
            return;
        }
        losses.push(opening);
        match &*self.values.get(value) {
            Value::Function(function) => self.lose_function(function, opening),
            Value::Class(class, _) => {
                for constructor in self.constructors(class) {
                    self.lose_function(&constructor, opening);
                }
                if self.is_data_class(class) {
                    let instance = self.intern(Value::Instance(class.clone(), Exactness::Exact));
                    let fields = self.slot(instance, Key::Unkeyed);
                    self.open(fields, opening);
                }
            }
            Value::Holder { .. } => {
                let any = self.slot(value, Key::Unkeyed);
                self.open(any, opening);
                for key in [Key::All, Key::Keys, Key::Bases] {
                    let contents = self.slot(value, key);
                    self.leak(contents, opening);
                }
            }
            _ => {}
        }
    }

    fn lose_function(&mut self, function: &InFile<ScopeId>, opening: Opening) {
        for parameter in function.source.facts.parameters_of(function.id) {
            if self.fixture_for(&function.source, parameter).is_none() {
                let node = self.expr(&function.source, Expr::Parameter(parameter));
                self.open(node, opening);
            }
        }
        let results = self.node(Place::Results(function.clone()));
        self.leak(results, opening);
    }

    /// Loses whatever gets to a node.
    pub(super) fn leak(&mut self, node: NodeId, opening: Opening) {
        if self.graph.leaks.insert((node, opening)) {
            self.watch(node, move |flow, held| flow.lose(held.value, opening));
        }
    }
}

impl<T> InFile<T> {
    pub fn new(source: &Arc<Source>, id: T) -> InFile<T> {
        InFile { source: Arc::clone(source), id }
    }
}

impl InFile<ScopeId> {
    pub fn def(&self) -> Option<&Def> {
        self.source.facts[self.id].owner.map(|owner| &self.source.facts[owner])
    }

    pub fn is(&self, flags: Flags) -> bool {
        self.def().is_some_and(|def| def.flags.intersects(flags))
    }
}
