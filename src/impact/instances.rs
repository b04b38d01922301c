//! Keeps a change to a method from the tests in which its class cannot be made.
//!
//! A step from a method holds only for a test that also reaches what makes an instance. So the search goes on from
//! each such class to its makers, and then every node gets the set of tests that can run it: those of its users, less
//! those that cannot make what a step needs. This is rapid type analysis, for each test apart.

use std::collections::VecDeque;
use std::sync::Arc;

use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::{Direction, visit::EdgeRef};
use rayon::prelude::*;
use roaring::RoaringBitmap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::doubt::StepDoubt;
use super::expand::{self, Expansion, Manner};
use super::node::{Layouts, Node};
use super::spread::{Dependence, Spread};
use crate::base::model::SymbolKind;
use crate::lang::{CaseKind, Traits};
use crate::query::{Query, Service};
use crate::resolve::{Decl, Source};
use crate::syntax::Flags;

/// The search for makers looks into files this many times at most. What it has not got to is taken to run in any test.
const MAX_WORK: usize = 6_000;

/// A test or a group by its index in its file, or else the file.
type TestEntry = (Arc<Source>, Option<usize>);

/// The tests, groups and files that can run a change. A group or a file is there if all of it can.
pub(super) struct Runnable(FxHashSet<TestEntry>);

impl Runnable {
    pub fn has(&self, source: &Arc<Source>, case: Option<usize>) -> bool {
        self.0.contains(&(Arc::clone(source), case))
    }
}

/// The class that must have an instance for a symbol to run, if all that make one can be found.
pub(super) fn class_of(query: &Query, method: &Decl) -> Option<Decl> {
    let owner = method
        .owner()
        .filter(|_| method.kind() == SymbolKind::Method && method.language().uses.needs_instance(method))?;
    type_of(query, &owner).filter(has_known_makers)
}

/// Whether all that makes an instance of a class has to name it.
pub(super) fn has_known_makers(class: &Decl) -> bool {
    let is_plain = class.kind() == SymbolKind::Class && !class.def().is(Flags::EXTENSION) && !class.is_local();
    is_plain && !class.def().is_anonymous() && !class.source.is_foreign()
}

/// The type that a class or a block of methods stands for.
pub(super) fn type_of(query: &Query, owner: &Decl) -> Option<Decl> {
    Some(match &query.resolver.resolve_expr(&owner.source, owner.def().value)[..] {
        [only] if owner.def().is(Flags::EXTENSION) => query.resolver.canonical(only.symbol()?),
        _ => query.resolver.canonical(owner),
    })
}

/// Nothing, if no step depends on an instance. The users of the nodes that are `left` have not been looked for.
pub(super) fn runnable(files: &Layouts, spread: &Spread, seeds: &[Node], left: Vec<Node>) -> Option<Runnable> {
    let mut network = Network::default();
    for node in spread.graph.nodes() {
        for (step, user) in spread.graph.edges_from(node) {
            network.connect(node, user, step);
            network.given_anything.extend(is_on_an_unknown_fixture(files, user, step).then(|| user.clone()));
        }
    }
    if network.classes.is_empty() {
        return None;
    }
    let mut followed = spread.carriers.clone();
    followed.retain(|node| !matches!(node, Node::Symbol(class) if class.kind() == SymbolKind::Class));
    network.anywhere.extend(spread.loose_ends.iter().cloned());
    for node in &left {
        followed.remove(node);
    }
    network.find_makers(files, followed, left);

    let (entries, tests) = network.solve(files);
    let reaching = seeds.iter().filter_map(|seed| network.indexes.get(seed)).map(|seed| &tests[seed.index()]);
    let reaching = reaching.fold(RoaringBitmap::new(), |all, tests| all | tests);
    let mut runnable = FxHashSet::from_iter(reaching.iter().map(|entry| entries[entry as usize].clone()));
    // A changed test is run whatever it uses.
    runnable.extend(seeds.iter().flat_map(|seed| entries_of(files, seed)));
    Some(Runnable(runnable))
}

#[derive(Default)]
struct Network {
    /// An edge leads from a user to what it uses, and has the class that it needs.
    graph: DiGraph<Node, Option<NodeIndex>>,
    indexes: FxHashMap<Node, NodeIndex>,
    /// Those whose makers are still to be looked for.
    classes: Vec<Node>,
    /// What may make an instance for any test, since not all who run it are known.
    anywhere: FxHashSet<Node>,
    /// The tests that get an instance from a fixture which we cannot see.
    given_anything: FxHashSet<Node>,
}

impl Network {
    fn index(&mut self, node: &Node) -> NodeIndex {
        *self.indexes.entry(node.clone()).or_insert_with(|| self.graph.add_node(node.clone()))
    }

    fn connect(&mut self, used: &Node, user: &Node, step: &Dependence) {
        let class = step.needs.clone().map(Node::Symbol);
        let (used, user, needs) = (self.index(used), self.index(user), class.as_ref().map(|class| self.index(class)));
        self.graph.add_edge(user, used, needs);
        self.classes.extend(class);
    }

    fn find_makers(&mut self, files: &Layouts, mut followed: FxHashSet<Node>, mut level: Vec<Node>) {
        let query = &Query { servers: files.query.servers.limited_to(Service::Off), ..*files.query };
        let mut work = 0;
        loop {
            level.append(&mut self.classes);
            level.retain(|node| followed.insert(node.clone()));
            if level.is_empty() {
                return;
            }
            let nodes = std::mem::take(&mut level);
            for batch in nodes.chunks(super::spread::BATCH) {
                if work > MAX_WORK || query.budget.is_half_spent() {
                    self.anywhere.extend(batch.iter().cloned());
                    continue;
                }
                let expand = |node| expand::expand(query, files, node, Manner { change: None });
                for (node, expansion) in batch.iter().zip(batch.par_iter().map(expand).collect::<Vec<_>>()) {
                    work += expansion.work;
                    if is_loose_end(query, node, &expansion) {
                        self.anywhere.insert(node.clone());
                        continue;
                    }
                    for (user, step, leads_on) in
                        expansion.steps.iter().filter(|(_, step, _)| step.doubt != StepDoubt::FarFetched)
                    {
                        self.connect(node, user, step);
                        level.extend(leads_on.then(|| user.clone()));
                    }
                }
            }
        }
    }

    /// The entries, and for each node those that can run it.
    fn solve(&self, files: &Layouts) -> (Vec<TestEntry>, Vec<RoaringBitmap>) {
        let (mut entries, mut numbers) = (Vec::new(), FxHashMap::default());
        let mut number = |entry: TestEntry| {
            *numbers.entry(entry.clone()).or_insert_with(|| {
                entries.push(entry);
                entries.len() as u32 - 1
            })
        };
        let own = self.graph.node_weights().map(|node| entries_of(files, node).into_iter().map(&mut number).collect());
        let mut tests: Vec<RoaringBitmap> = own.collect();
        // What may run anywhere can make an instance for any test. That does not have every test reach the change.
        let mut makes = tests.clone();
        for node in self.anywhere.iter().filter_map(|node| self.indexes.get(node)) {
            makes[node.index()].insert_range(0..entries.len() as u32);
        }
        let given = self.given_anything.iter().map(|test| &tests[self.indexes[test].index()]);
        let given = given.fold(RoaringBitmap::new(), |all, tests| all | tests);
        for class in self.graph.edge_weights().flatten() {
            makes[class.index()] |= &given;
        }
        self.propagate(&mut makes, None);
        self.propagate(&mut tests, Some(&makes));
        (entries, tests)
    }

    /// Passes each node's tests on to what it uses. Those that make a class are `makes`, or else the sets themselves.
    fn propagate(&self, sets: &mut [RoaringBitmap], makes: Option<&[RoaringBitmap]>) {
        let mut needing: FxHashMap<_, FxHashSet<_>> = FxHashMap::default();
        for edge in self.graph.edge_references() {
            if let Some(class) = *edge.weight() {
                needing.entry(class).or_default().insert(edge.target());
            }
        }
        let (mut pending, mut is_pending) =
            (VecDeque::from_iter(self.graph.node_indices().rev()), vec![true; sets.len()]);
        while let Some(node) = pending.pop_front() {
            is_pending[node.index()] = false;
            let mut tests = sets[node.index()].clone();
            for edge in self.graph.edges_directed(node, Direction::Incoming) {
                match (&sets[edge.source().index()], edge.weight()) {
                    (of_user, Some(class)) => tests |= of_user & &makes.unwrap_or(sets)[class.index()],
                    (of_user, None) => tests |= of_user,
                }
            }
            if tests.len() > sets[node.index()].len() {
                sets[node.index()] = tests;
                let affected = self.graph.neighbors(node).chain(needing.get(&node).into_iter().flatten().copied());
                pending.extend(affected.filter(|used| !std::mem::replace(&mut is_pending[used.index()], true)));
            }
        }
    }
}

fn is_on_an_unknown_fixture(files: &Layouts, user: &Node, step: &Dependence) -> bool {
    let receiver = step.finding.as_ref().and_then(|finding| finding.receiver.as_deref());
    let (Node::Symbol(test), Some(name), Some(_)) = (user, receiver, &step.needs) else { return false };
    let (facts, resolver) = (&test.source.facts, files.query.resolver);
    let mut parameters = facts.parameters(facts.scope_at(test.def().name.start)).map(|id| test.source.symbol(id));
    files.case(user).is_some()
        && parameters.any(|parameter| parameter.name() == name && !parameter.def().is(Flags::RECEIVER))
        && test.language().testing.is_some_and(|testing| testing.fixture_for(resolver, test, name).is_none())
}

/// Whether a dependency may run a function or make a class of its own accord, in a test that shows no sign of that.
pub(super) fn is_loose_end(query: &Query, node: &Node, expansion: &Expansion) -> bool {
    let Node::Symbol(symbol) = node else { return expansion.hub.is_some() };
    if super::cases::is_test_file(query, &symbol.source) {
        return expansion.hub.is_some();
    }
    let is_enlisted = || {
        let has_foreign_base = query.frameworks.unknown_base(symbol).is_some() || query.frameworks.account_for(symbol);
        has_foreign_base && symbol.source.has(Traits::DYNAMIC)
    };
    expansion.hub.is_some()
        || expansion.is_configured
        || expansion.is_entry_point
        || (symbol.kind() == SymbolKind::Class && is_enlisted())
}

/// What runs a node by itself: a test, or a group or a file with all that is in it.
fn entries_of(files: &Layouts, node: &Node) -> Vec<TestEntry> {
    let Some(source) = node.source() else { return Vec::new() };
    let layout = files.layout(source);
    let (own, is_file) = (files.case(node), matches!(node, Node::Module(_)));
    let is_inside = |index: &usize| {
        let case = &layout.cases[*index];
        (is_file && case.kind != CaseKind::Doc) || own.as_ref().is_some_and(|own| own.span.covers(case.span))
    };
    let is_suite = (is_file && !layout.cases.is_empty())
        || (layout.cases.is_empty() && super::cases::is_unknown_suite(files.query, source));
    let inside = (0..layout.cases.len()).filter(is_inside).map(Some);
    inside.chain(is_suite.then_some(None)).map(|case| (Arc::clone(source), case)).collect()
}
