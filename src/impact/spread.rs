//! Grows the graph of what depends on a change, one level at a time.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::changes::Changes;
use super::doubt::StepDoubt;
use super::expand::{self, Expansion, Manner};
use super::instances::{self, Runnable};
use super::node::{Layouts, Node};
use super::{cases, rank};
use crate::audit::{self, Finding, Verdict};
use crate::base::graph::Graph;
use crate::base::model::{Certainty, EdgeKind, Gap, GapKind, Hub, Span, count, some_of};
use crate::query::{Query, Service};
use crate::resolve::{Decl, Source};

/// Past the direct level, the search stops once it has looked into files this many times.
const MAX_WORK: usize = 12_000;
/// How many uses past the direct level are put to a server, and in how many files at most for one symbol.
const MAX_PROBES: usize = 150;
const MAX_PROBED_FILES: usize = 8;
/// The work is weighed between batches of this many nodes.
pub(super) const BATCH: usize = 32;

/// An edge, from what is used to what uses it.
#[derive(Clone)]
pub(super) struct Dependence {
    pub kind: EdgeKind,
    pub certainty: Certainty,
    pub source: Arc<Source>,
    pub span: Span,
    pub finding: Option<Box<Finding>>,
    pub doubt: StepDoubt,
    /// It holds only where this class has an instance.
    pub needs: Option<Decl>,
}

/// How far a search goes.
#[derive(Clone, Copy)]
pub(super) enum Horizon<'a> {
    Depth(Option<u32>),
    /// By any step, however far-fetched, until it gets here.
    Goal(&'a Node),
    /// It does not go on from such nodes.
    Until(&'a dyn Fn(&Node) -> bool),
}

pub(super) struct Spread {
    pub graph: Graph<Node, Dependence>,
    pub hubs: Vec<Hub>,
    /// The nodes whose own users are affected too. An import that still resolves is not one.
    pub carriers: FxHashSet<Node>,
    /// Those of them that a dependency may run in any test.
    pub loose_ends: Vec<Node>,
    /// Those past the direct level that something may run without naming them or a class around them.
    entry_points: Vec<Node>,
    /// Absent if every test in the graph can run a change.
    pub runnable: Option<Runnable>,
    /// Some carrier's users were not looked for.
    pub is_cut: bool,
}

impl Dependence {
    pub fn new(kind: EdgeKind, certainty: Certainty, source: &Arc<Source>, span: Span) -> Dependence {
        Dependence {
            kind,
            certainty,
            source: Arc::clone(source),
            span,
            finding: None,
            doubt: StepDoubt::None,
            needs: None,
        }
    }

    /// It names another member of the override family.
    pub fn is_dispatch(&self) -> bool {
        self.finding.as_ref().is_some_and(|it| matches!(it.verdict, Verdict::Likely { dispatch: true, .. }))
    }

    /// An edge to an owner explains how a member is run, and is no step further from the change.
    pub fn is_a_level(&self) -> bool {
        !matches!(self.kind, EdgeKind::Owner | EdgeKind::Registration)
    }
}

/// Shortest first, and then surest.
pub(super) fn distance(step: &Dependence) -> u64 {
    let doubt = match step.certainty {
        Certainty::Confirmed => 0,
        Certainty::Likely => 1 << 8,
        Certainty::Possible => 1 << 20,
    };
    (u64::from(step.is_a_level()) << 32) + doubt + step.kind as u64
}

/// A step that has been found, and is not yet in the graph.
struct Lead {
    used: Node,
    user: Node,
    step: Dependence,
    leads_on: bool,
}

struct SpreadSearch<'a> {
    files: &'a Layouts<'a>,
    changes: &'a Changes,
    horizon: Horizon<'a>,
    spread: Spread,
    work: usize,
    probes: usize,
    far_fetched: Vec<Lead>,
    /// The carriers that there was no time or work left for.
    left: Vec<Node>,
}

pub(super) fn spread(files: &Layouts, changes: &Changes, horizon: Horizon) -> Spread {
    let mut carriers = FxHashSet::default();
    let nodes = changes.all.iter().filter_map(|change| change.node.clone());
    let seeds = Vec::from_iter(nodes.filter(|node| carriers.insert(node.clone())));
    let graph = Graph::new(seeds.iter().cloned());
    let spread = Spread {
        graph,
        hubs: Vec::new(),
        carriers,
        loose_ends: Vec::new(),
        entry_points: Vec::new(),
        runnable: None,
        is_cut: false,
    };
    let mut search =
        SpreadSearch { files, changes, horizon, spread, work: 0, probes: 0, far_fetched: Vec::new(), left: Vec::new() };
    let (mut level, max_depth) = (seeds.clone(), if let Horizon::Depth(depth) = horizon { depth } else { None });
    for depth in 1..=max_depth.unwrap_or(u32::MAX) {
        if level.is_empty() || matches!(horizon, Horizon::Goal(goal) if search.spread.graph.contains(goal)) {
            level.clear();
            break;
        }
        files.query.budget.report(&format!("following {} at depth {depth}", count(level.len(), "symbol")));
        level = search.level(level, depth == 1);
        // A far-fetched step is better than the answer that no test is affected.
        if level.is_empty()
            && search.left.is_empty()
            && matches!(horizon, Horizon::Depth(_))
            && !search.has_reached_a_test()
        {
            level = std::mem::take(&mut search.far_fetched).into_iter().filter_map(|lead| search.take(lead)).collect();
        }
    }
    search.note_limits(&level);
    if level.is_empty() && search.left.is_empty() {
        search.note_dead_ends();
    }
    let mut spread = search.spread;
    spread.is_cut = !level.is_empty() || !search.left.is_empty();
    if level.is_empty() && matches!(horizon, Horizon::Depth(_)) {
        spread.runnable = instances::runnable(files, &spread, &seeds, search.left);
    }
    spread
}

impl SpreadSearch<'_> {
    /// Expands one level, with the owners that it leads to, and returns the next.
    fn level(&mut self, mut pending: Vec<Node>, mut is_direct: bool) -> Vec<Node> {
        let (query, mut next) = (self.files.query, Vec::new());
        while !pending.is_empty() {
            pending.retain(|node| {
                !matches!(self.horizon, Horizon::Until(is_end) if is_end(node)) || self.is_rewired(node)
            });
            let mut owners = Vec::new();
            for batch in pending.chunks(BATCH) {
                if query.budget.is_spent() || (!is_direct && self.work > MAX_WORK) {
                    self.left.extend_from_slice(batch);
                    continue;
                }
                for (node, expansion) in batch.iter().zip(self.expand(batch, is_direct)) {
                    self.work += if is_direct { 0 } else { expansion.work };
                    self.spread.hubs.extend(expansion.hub.map(|files| Hub { id: self.files.describe(node).id, files }));
                    self.spread
                        .loose_ends
                        .extend(instances::is_loose_end(query, node, &expansion).then(|| node.clone()));
                    if expansion.is_entry_point && !is_direct {
                        self.spread.entry_points.push(node.clone());
                    }
                    for (user, step, leads_on) in expansion.steps {
                        let list = if step.is_a_level() { &mut next } else { &mut owners };
                        list.extend(self.offer(Lead { used: node.clone(), user, step, leads_on }, is_direct));
                    }
                }
            }
            (pending, is_direct) = (owners, false);
        }
        next
    }

    fn is_rewired(&self, node: &Node) -> bool {
        self.changes.all.iter().any(|change| change.node.as_ref() == Some(node) && change.may_rewire())
    }

    /// Every direct use is listed, but nothing that is far-fetched is followed yet.
    fn offer(&mut self, lead: Lead, is_direct: bool) -> Option<Node> {
        if lead.step.doubt != StepDoubt::FarFetched || matches!(self.horizon, Horizon::Goal(_)) {
            return self.take(lead);
        }
        if is_direct && lead.step.is_a_level() {
            self.spread.graph.connect(&lead.used, lead.user.clone(), lead.step.clone());
        }
        self.far_fetched.push(lead);
        None
    }

    /// Returns the user, if its own users are still to be looked for.
    fn take(&mut self, Lead { used, user, step, leads_on }: Lead) -> Option<Node> {
        self.spread.graph.connect(&used, user.clone(), step);
        (leads_on && self.spread.carriers.insert(user.clone())).then_some(user)
    }

    fn has_reached_a_test(&self) -> bool {
        !rank::tests(self.files, &self.spread).is_empty()
    }

    /// The direct level has the whole audit. Further out, servers check a few uses, and indexes and syntax the rest.
    fn expand(&mut self, batch: &[Node], is_direct: bool) -> Vec<Expansion> {
        let (files, query) = (self.files, self.files.query);
        let manner = |node: &Node| Manner {
            change: self
                .changes
                .all
                .iter()
                .filter(|it| is_direct && it.node.as_ref() == Some(node))
                .map(|it| it.kind)
                .max(),
        };
        let may_ask = || !self.changes.is_elsewhere && !query.budget.is_half_spent();
        let expand = |node: &Node, service| {
            let query = Query { servers: query.servers.limited_to(service), ..*query };
            expand::expand(&query, files, node, manner(node))
        };
        if is_direct {
            let audit = |node| {
                if !may_ask() && !self.changes.is_elsewhere {
                    query.gaps.add(Gap::timeout("time ran short, so no server was asked about some of the changes"));
                }
                expand(node, if may_ask() { Service::Full } else { Service::Off })
            };
            let expansions: Vec<_> = batch.iter().map(audit).collect();

            let steps = expansions.iter().flat_map(|it| &it.steps);
            audit::note_doubts(query, &steps.filter_map(|(_, step, _)| step.finding.as_deref()).collect::<Vec<_>>());
            return expansions;
        }

        let mut expansions: Vec<_> = batch.par_iter().with_max_len(1).map(|node| expand(node, Service::Off)).collect();

        for (node, expansion) in batch.iter().zip(&mut expansions) {
            let findings = expansion.steps.iter().filter_map(|(_, step, _)| step.finding.as_deref());
            let unsure = findings
                .filter(|it| it.verdict.certainty() != Some(Certainty::Confirmed) && query.servers.serves(&it.source))
                .count();
            if unsure > 0 && expansion.work <= MAX_PROBED_FILES && self.probes + unsure <= MAX_PROBES && may_ask() {
                self.probes += unsure;
                *expansion = expand(node, Service::Probes);
            }
        }
        expansions
    }

    /// A test may run an entry point in a way that no step shows.
    fn note_dead_ends(&self) {
        let Spread { graph, entry_points, .. } = &self.spread;
        let is_of_tests = |node: &Node| {
            self.files.case(node).is_some() || node.source().is_some_and(|it| cases::is_test_file(self.files.query, it))
        };
        let tested = graph.leading_to(is_of_tests);
        let ids = some_of(entry_points.iter().filter(|it| !tested.contains(it)).map(|it| self.files.describe(it).id));
        if !ids.is_empty() && matches!(self.horizon, Horizon::Depth(_)) {
            let message = format!("no test is seen to run {ids}, which can be used without being named");
            self.files.query.gaps.add(Gap::new(GapKind::Implicit, message, "run the tests that may start it"));
        }
    }

    fn note_limits(&self, beyond_depth: &[Node]) {
        let (query, left) = (self.files.query, &self.left);
        let not_followed = |nodes: &[Node]| {
            let ids = some_of(nodes.iter().map(|it| self.files.describe(it).id));
            format!("what uses {} was not looked for: {ids}", count(nodes.len(), "symbol"))
        };
        if !beyond_depth.is_empty() {
            query.gaps.add(Gap::new(
                GapKind::Limit,
                format!("at the depth limit, {}", not_followed(beyond_depth)),
                "raise `--depth`",
            ));
        }
        if !left.is_empty() {
            let too_wide = Gap::new(
                GapKind::Limit,
                format!("the change reaches so far that {}", not_followed(left)),
                "run all the tests, or ask about those symbols",
            );
            query.gaps.add(if query.budget.is_spent() { Gap::timeout(not_followed(left)) } else { too_wide });
        }
        let mut passed = FxHashSet::default();
        let users = self.far_fetched.iter().filter(|lead| lead.leads_on).map(|lead| &lead.user);
        let is_followed = |user: &Node| {
            self.spread.carriers.contains(user) || (self.spread.graph.contains(user) && self.files.case(user).is_some())
        };
        let users: Vec<_> = users.filter(|user| !is_followed(user) && passed.insert(*user)).collect();
        if !users.is_empty() {
            let ids = some_of(users.iter().map(|it| self.files.describe(it).id));
            query.gaps.add(Gap::new(
                GapKind::Limit,
                format!("did not follow {} to which only far-fetched steps lead: {ids}", count(users.len(), "symbol")),
                "ask about those symbols, or run all the tests",
            ));
        }
        if !self.spread.hubs.is_empty() {
            let hubs = some_of(self.spread.hubs.iter().map(|it| format!("{} ({})", it.id, count(it.files, "file"))));
            query.gaps.add(Gap::new(
                GapKind::Limit,
                format!("these names are too common to follow: {hubs}"),
                "ask for their `references`",
            ));
        }
    }
}
