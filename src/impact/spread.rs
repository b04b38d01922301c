//! Grows the graph of what depends on a change, one level at a time.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::changes::Changes;
use super::expand::{self, Expansion, Manner};
use super::guess::{ALLOWANCE, FAIR, WEAK};
use super::node::{Layouts, Node};
use super::rank;
use crate::audit::{self, Finding, Verdict};
use crate::base::graph::Graph;
use crate::base::model::{Certainty, EdgeKind, Gap, GapKind, Hub, Span, count, some_of};
use crate::query::{Query, Service};
use crate::resolve::Source;

/// Past the direct level, the search stops once it has looked into files this many times.
const MAX_WORK: usize = 12_000;
/// How many uses past the direct level are put to a server, and in how many files at most for one symbol.
const MAX_PROBES: usize = 150;
const MAX_PROBED_FILES: usize = 8;
/// The work is weighed between batches of this many nodes.
const BATCH: usize = 32;

/// An edge, from what is used to what uses it.
pub(super) struct Dependence {
    pub kind: EdgeKind,
    pub certainty: Certainty,
    pub source: Arc<Source>,
    pub span: Span,
    pub finding: Option<Box<Finding>>,
    /// How much of a guess it is.
    pub guess: u8,
}

pub(super) struct Spread {
    pub graph: Graph<Node, Dependence>,
    pub hubs: Vec<Hub>,
    /// The nodes whose own users are affected too. An import that still resolves is not one.
    pub carriers: FxHashSet<Node>,
}

impl Dependence {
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

/// A step that has been found, and joins the graph once the allowance covers the path to it.
struct Lead {
    used: Node,
    user: Node,
    step: Dependence,
    leads_on: bool,
}

struct SpreadSearch<'a> {
    files: &'a Layouts<'a>,
    changes: &'a Changes,
    spread: Spread,
    work: usize,
    probes: usize,
    leads: Vec<Lead>,
    /// What the guesses on the soundest path to each node weigh.
    guesses: FxHashMap<Node, u32>,
    /// The steps that have been taken from each node, each with its weight.
    taken: FxHashMap<Node, Vec<(Node, u32)>>,
    allowance: u32,
}

pub(super) fn spread(files: &Layouts, changes: &Changes, max_depth: Option<u32>, goal: Option<&Node>) -> Spread {
    let mut taken = FxHashSet::default();
    let mut level: Vec<_> =
        changes.all.iter().filter_map(|it| it.node.clone()).filter(|it| taken.insert(it.clone())).collect();
    let spread = Spread { graph: Graph::new(level.iter().cloned()), hubs: Vec::new(), carriers: taken };
    let mut search = SpreadSearch {
        files,
        changes,
        spread,
        work: 0,
        probes: 0,
        leads: Vec::new(),
        guesses: level.iter().map(|it| (it.clone(), 0)).collect(),
        taken: FxHashMap::default(),
        allowance: if goal.is_some() { u32::MAX } else { ALLOWANCE.into() },
    };
    let mut left = Vec::new();
    for depth in 1..=max_depth.unwrap_or(u32::MAX) {
        if level.is_empty() || goal.is_some_and(|it| search.spread.graph.contains(it)) {
            level.clear();
            break;
        }
        files.query.budget.report(&format!("following {} at depth {depth}", count(level.len(), "symbol")));
        level = search.level(level, depth, &mut left);
        // A weak guess is better than the answer that no test is affected.
        while level.is_empty() && !search.leads.is_empty() && left.is_empty() && !search.has_reached_a_test() {
            search.allowance += 1;
            level = search.level(Vec::new(), depth + 1, &mut left);
        }
    }
    search.note_limits(&level, &left);
    search.spread
}

impl SpreadSearch<'_> {
    /// Expands one level and returns the next. What there is no time or work left for goes to `left`.
    fn level(&mut self, mut pending: Vec<Node>, depth: u32, left: &mut Vec<Node>) -> Vec<Node> {
        let (query, mut next, mut is_direct) = (self.files.query, Vec::new(), depth == 1);
        loop {
            for batch in pending.chunks(BATCH) {
                if query.budget.is_spent() || (!is_direct && self.work > MAX_WORK) {
                    left.extend_from_slice(batch);
                    continue;
                }
                for (node, expansion) in batch.iter().zip(self.expand(batch, is_direct)) {
                    self.work += if is_direct { 0 } else { expansion.work };
                    self.spread.hubs.extend(expansion.hub.map(|files| Hub { id: self.files.describe(node).id, files }));
                    let lead = |(user, step, leads_on)| Lead { used: node.clone(), user, step, leads_on };
                    self.leads.extend(expansion.steps.into_iter().map(lead));
                }
            }
            (pending, is_direct) = (self.take_leads(is_direct, &mut next), false);
            if pending.is_empty() {
                break;
            }
        }
        next.sort_by_key(|it| self.guesses[it]);
        next
    }

    /// Takes each lead that the allowance covers. New users go to `next`, but for owners, which are returned.
    fn take_leads(&mut self, is_direct: bool, next: &mut Vec<Node>) -> Vec<Node> {
        let mut owners = Vec::new();
        // One step can open a sounder path to the start of another.
        loop {
            let waiting = self.leads.len();
            for lead in std::mem::take(&mut self.leads) {
                let (before, step) = (self.guesses[&lead.used], &lead.step);
                let weight = u32::from(match step.kind {
                    // Every direct use is listed, and followed some way.
                    _ if is_direct && step.is_a_level() => step.guess.min(FAIR),
                    // Imports soon lead everywhere, which takes more than a guess to justify.
                    EdgeKind::Import if before >= FAIR.into() => WEAK,
                    _ => step.guess,
                });
                let total = before + weight;
                if total > self.allowance {
                    self.leads.push(lead);
                    continue;
                }
                let Lead { used, user, step, leads_on } = lead;
                if leads_on {
                    self.lighten(user.clone(), total);
                    self.taken.entry(used.clone()).or_default().push((user.clone(), weight));
                    if self.spread.carriers.insert(user.clone()) {
                        if step.is_a_level() { next.push(user.clone()) } else { owners.push(user.clone()) }
                    }
                }
                self.spread.graph.connect(&used, user, step);
            }
            if self.leads.len() == waiting {
                return owners;
            }
        }
    }

    /// Records a path to `node` whose guesses weigh `total`, and passes the gain on to its users.
    fn lighten(&mut self, node: Node, total: u32) {
        let mut pending = vec![(node, total)];
        while let Some((node, total)) = pending.pop() {
            if self.guesses.get(&node).is_none_or(|&known| total < known) {
                let users = self.taken.get(&node).into_iter().flatten();
                pending.extend(users.map(|(user, weight)| (user.clone(), total + weight)));
                self.guesses.insert(node, total);
            }
        }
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

    fn note_limits(&self, beyond_depth: &[Node], left: &[Node]) {
        let query = self.files.query;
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
        let users = self.leads.iter().map(|it| &it.user);
        let users: Vec<_> = users.filter(|it| !self.spread.graph.contains(it) && passed.insert(*it)).collect();
        if !users.is_empty() {
            let ids = some_of(users.iter().map(|it| self.files.describe(it).id));
            query.gaps.add(Gap::new(
                GapKind::Limit,
                format!("left out {} to which only weak guesses lead: {ids}", count(users.len(), "symbol")),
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
