//! The nodes and their edges, and the loop that carries values along them until nothing changes.

use std::collections::VecDeque;
use std::ops::{Index, IndexMut};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::Flow;
use super::searches::GraphSearch;
use super::values::{InFile, Opening, Value, ValueId};
use crate::resolve::{Decl, Source};
use crate::syntax::{Expr, ScopeId};

/// Past this many values, a node takes only ours, and is open.
const MAX_VALUES: usize = 32;
/// After this many steps in all, no search begins. If as many again do not settle the graph, it is given up.
const MAX_STEPS: usize = 100_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct NodeId(u32);

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Place {
    Expr(InFile<Expr>),
    Variable(Decl),
    /// What a call of the function gives.
    Results(InFile<ScopeId>),
    /// What a function is given as `this` by a call that names it, as `call` does.
    Receiver(InFile<ScopeId>),
    /// What is stored in a value.
    Slot(ValueId, Key),
    /// What reading from a value gives, which may be stored in it or come from its class.
    Read(ValueId, Key),
    /// What reading from any value of a node gives.
    Part(NodeId, Key),
    /// The instances and classes that are given a member of this name, or a computed one.
    Writers(Option<SmolStr>),
    /// What is stored under this name in values that are not known.
    Stray(SmolStr),
    /// The tracked values that some member of this name has.
    Named(SmolStr),
    Temporary(u32),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Member(SmolStr),
    Item(SmolStr),
    Position(u32),
    /// For a read, any member. For a slot, there is [`Key::Unkeyed`].
    AnyMember,
    AnyItem,
    /// What a loop goes through.
    Element,
    /// What `with` gives.
    Context,
    Keys,
    /// The slot of what is stored under a key that is not known.
    Unkeyed,
    /// The slot that has what all the slots of members and items have.
    All,
    /// The slot of the values that it has taken the members or items of.
    Bases,
}

/// A value in a node.
#[derive(Clone, Copy)]
pub(super) struct Held {
    pub value: ValueId,
    /// It got here by rules, with no guess.
    pub is_sure: bool,
    /// The node that it came from, unless it was made here.
    pub from: Option<NodeId>,
}

type Watcher = Rc<dyn Fn(&mut Flow, Held)>;

pub(super) struct FlowNode {
    pub place: Rc<Place>,
    pub held: Vec<Held>,
    /// Each with whether it is sure.
    edges: Vec<(NodeId, bool)>,
    /// The nodes that it depends on, which are needed when it is.
    inputs: Vec<NodeId>,
    watchers: Vec<Watcher>,
    pub state: NodeState,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub(super) struct NodeState: u8 {
        const WIRED = 1;
        const NEEDED = 1 << 1;
        const SPREAD = 1 << 2;
        /// It has a declared type.
        const TYPED = 1 << 3;
        /// That type is one of the workspace, and stands for what flows in. Tracked values pass all the same.
        const DECLARED = 1 << 4;
    }
}

enum Task {
    Wire(NodeId),
    Need(NodeId),
    Arrive(NodeId, Held),
    Tell(Watcher, Held),
}

#[derive(Default)]
pub(super) struct FlowGraph {
    nodes: Vec<FlowNode>,
    ids: FxHashMap<Rc<Place>, NodeId>,
    edges: FxHashSet<(NodeId, NodeId, bool)>,
    pub leaks: FxHashSet<(NodeId, Opening)>,
    tasks: VecDeque<Task>,
    /// These may read files, and are taken in turn, so that a bound falls on what is farthest away.
    searches: VecDeque<GraphSearch>,
    steps: usize,
    /// Some value was still on its way at the end.
    pub is_abandoned: bool,
}

impl FlowGraph {
    pub fn find(&self, place: &Place) -> Option<NodeId> {
        self.ids.get(place).copied()
    }

    pub fn held_at(&self, place: &Place) -> &[Held] {
        self.find(place).map_or(&[], |node| &self[node].held)
    }

    pub fn successors(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        self[node].edges.iter().map(|&(to, _)| to)
    }

    /// Says whether the state is new.
    fn mark(&mut self, node: NodeId, state: NodeState) -> bool {
        let is_new = !self[node].state.contains(state);
        self[node].state |= state;
        is_new
    }
}

impl Index<NodeId> for FlowGraph {
    type Output = FlowNode;

    fn index(&self, id: NodeId) -> &FlowNode {
        &self.nodes[id.0 as usize]
    }
}

impl IndexMut<NodeId> for FlowGraph {
    fn index_mut(&mut self, id: NodeId) -> &mut FlowNode {
        &mut self.nodes[id.0 as usize]
    }
}

impl Flow<'_> {
    /// Does all that has been asked for.
    pub fn solve(&mut self) {
        while self.drain() {
            match self.graph.searches.pop_front() {
                Some(search) if self.is_spent() => self.give_up(search),
                Some(search) => self.search(search),
                None if self.open_the_rest() => {}
                None => {
                    return tracing::debug!(
                        "values settle in {} nodes after {} steps",
                        self.graph.nodes.len(),
                        self.graph.steps
                    );
                }
            }
        }
        self.graph.is_abandoned = true;
    }

    pub(super) fn is_spent(&self) -> bool {
        self.graph.steps > MAX_STEPS || self.budget.is_spent()
    }

    /// Says whether it finished.
    fn drain(&mut self) -> bool {
        while let Some(task) = self.graph.tasks.pop_front() {
            self.graph.steps += 1;
            if self.graph.steps > 2 * MAX_STEPS {
                return false;
            }
            match task {
                Task::Wire(node) => self.wire_place(node),
                Task::Need(node) => self.pass_need_on(node),
                Task::Arrive(node, held) => self.arrive(node, held),
                Task::Tell(watcher, held) => watcher(self, held),
            }
        }
        true
    }

    pub(super) fn node(&mut self, place: Place) -> NodeId {
        if let Some(known) = self.graph.find(&place) {
            return known;
        }
        let (id, place) = (NodeId(self.graph.nodes.len() as u32), Rc::new(place));
        self.graph.ids.insert(Rc::clone(&place), id);
        let state = NodeState::default();
        self.graph.nodes.push(FlowNode {
            place,
            held: Vec::new(),
            edges: Vec::new(),
            inputs: Vec::new(),
            watchers: Vec::new(),
            state,
        });
        self.note_type(id);
        id
    }

    pub(super) fn expr(&mut self, source: &Arc<Source>, expr: Expr) -> NodeId {
        self.node(Place::Expr(InFile::new(source, expr)))
    }

    pub(super) fn temporary(&mut self) -> NodeId {
        self.node(Place::Temporary(self.graph.nodes.len() as u32))
    }

    /// Gives a node the edges that its own place calls for, with no search.
    pub(super) fn wire(&mut self, node: NodeId) -> NodeId {
        if self.graph.mark(node, NodeState::WIRED) {
            self.graph.tasks.push_back(Task::Wire(node));
        }
        node
    }

    pub(super) fn need(&mut self, node: NodeId) {
        if self.graph.mark(node, NodeState::NEEDED) {
            self.wire(node);
            self.searched.needed.push(node);
            self.graph.tasks.push_back(Task::Need(node));
        }
    }

    pub(super) fn pass_need_on(&mut self, node: NodeId) {
        if self.is_believed(node) {
            self.annotations.believed.push(node);
        } else {
            for input in std::mem::take(&mut self.graph[node].inputs) {
                self.need(input);
            }
            if self.has_inputs_elsewhere(node) {
                self.graph.searches.push_back(GraphSearch::Inputs(node));
            }
        }
    }

    pub(super) fn track(&mut self, value: ValueId) {
        if !std::mem::replace(&mut self.values.record_mut(value).is_tracked, true) {
            self.searched.tracked.push(self.values.subject(value));
            self.graph.searches.push_back(GraphSearch::Starts(self.values.subject(value)));
            for node in self.values.record(value).places.clone() {
                self.spread(node);
            }
        }
    }

    fn spread(&mut self, node: NodeId) {
        if self.graph.mark(node, NodeState::SPREAD) {
            self.graph.searches.push_back(GraphSearch::Consumers(node));
        }
    }

    /// Makes `input` needed whenever `node` is, though none of its values flows there.
    pub(super) fn depend(&mut self, node: NodeId, input: NodeId) {
        if self.graph[node].state.contains(NodeState::NEEDED) && !self.is_believed(node) {
            self.need(input);
        } else {
            self.graph[node].inputs.push(input);
        }
    }

    pub(super) fn connect(&mut self, from: NodeId, to: NodeId, is_sure: bool) {
        if self.carry(from, to, is_sure) {
            self.depend(to, from);
        }
    }

    /// Lets values pass, without `to` ever asking for them. Says whether the edge is new.
    pub(super) fn carry(&mut self, from: NodeId, to: NodeId, is_sure: bool) -> bool {
        let is_new = from != to && self.graph.edges.insert((from, to, is_sure));
        if is_new {
            let FlowGraph { nodes, tasks, .. } = &mut self.graph;
            let node = &mut nodes[from.0 as usize];
            node.edges.push((to, is_sure));
            tasks.extend(node.held.iter().map(|held| Task::Arrive(to, held.passed(from, is_sure))));
        }
        is_new
    }

    /// Calls `watcher` for each value that the node has or gets, and again if that becomes sure.
    pub(super) fn watch(&mut self, node: NodeId, watcher: impl Fn(&mut Flow, Held) + 'static) {
        let watcher: Watcher = Rc::new(watcher);
        let FlowGraph { nodes, tasks, .. } = &mut self.graph;
        let node = &mut nodes[node.0 as usize];
        tasks.extend(node.held.iter().map(|held| Task::Tell(Rc::clone(&watcher), *held)));
        node.watchers.push(watcher);
    }

    pub(super) fn add(&mut self, node: NodeId, value: Value, is_sure: bool) {
        let value = self.intern(value);
        self.put(node, Held { value, is_sure, from: None });
    }

    pub(super) fn put(&mut self, node: NodeId, held: Held) {
        self.graph.tasks.push_back(Task::Arrive(node, held));
    }

    pub(super) fn open(&mut self, node: NodeId, opening: Opening) {
        self.add(node, Value::Open(opening), true);
    }

    fn arrive(&mut self, id: NodeId, mut held: Held) {
        let is_open = matches!(*self.values.get(held.value), Value::Open(_));
        held.is_sure |= is_open;
        if let Value::Open(opening) = *self.values.get(held.value) {
            let Some(opening) = self.past_type(id, opening) else { return };
            held.value = self.intern(Value::Open(opening));
        }
        let node = &mut self.graph[id];
        let is_full = node.held.len() >= MAX_VALUES && !matches!(*node.place, Place::Writers(_));
        match node.held.iter_mut().find(|known| known.value == held.value) {
            Some(known) if known.is_sure || !held.is_sure => return,
            Some(known) => *known = held,
            None if is_full && !is_open && !self.values.record(held.value).is_ours => {
                self.lose(held.value, Opening::Bound);
                return self.open(id, Opening::Bound);
            }
            None => {
                node.held.push(held);
                self.values.record_mut(held.value).places.push(id);
            }
        }
        let FlowGraph { nodes, tasks, .. } = &mut self.graph;
        let node = &nodes[id.0 as usize];
        tasks.extend(node.edges.iter().map(|&(to, is_sure)| Task::Arrive(to, held.passed(id, is_sure))));
        tasks.extend(node.watchers.iter().map(|watcher| Task::Tell(Rc::clone(watcher), held)));
        if self.values.record(held.value).is_tracked {
            self.spread(id);
        }
    }
}

impl Held {
    /// As it is after an edge from `from`.
    pub fn passed(self, from: NodeId, is_sure: bool) -> Held {
        Held { value: self.value, is_sure: self.is_sure && is_sure, from: Some(from) }
    }
}
