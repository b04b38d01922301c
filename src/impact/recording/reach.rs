//! Says which recorded tests a change can reach.
//!
//! A test that did not run a function can depend on it only through something that outlasts a run of it, such as a
//! variable that is set at import, or a cache. So each run is traced up through the callers that took part in that same
//! run. From what it may have left a value in, source leads on to the first functions that the recording can tell of.

use rustc_hash::{FxHashMap, FxHashSet};

use super::TestSet;
use super::runners::{OUTSIDE_TESTS, Runners, remembers};
use crate::base::model::{Certainty, ChangeKind, EdgeKind, SymbolKind};
use crate::impact::cases;
use crate::impact::changes::Changes;
use crate::impact::node::Node;
use crate::impact::spread::{Dependence, Spread};
use crate::lang::Traits;

#[derive(Default)]
pub(super) struct Reached<'s> {
    /// They ran a changed function.
    pub directly: TestSet,
    /// They ran a function that uses changed code of which the recording cannot tell.
    pub indirectly: TestSet,
    /// The nodes that are reached before any function of which it can.
    pub open: FxHashSet<&'s Node>,
}

struct RunTracer<'s, 'r> {
    runners: &'r Runners<'r>,
    spread: &'s Spread,
    reached: Reached<'s>,
    /// The runs that are known to get to the change through each node.
    traced: FxHashMap<&'s Node, TestSet>,
    pending_runs: Vec<(&'s Node, TestSet)>,
    pending_open: Vec<&'s Node>,
}

/// `of_changed` gives the tests that a change of this kind to a function itself reaches, if not all that ran it.
pub(super) fn reach<'s>(
    runners: &Runners,
    changes: &'s Changes,
    spread: &'s Spread,
    of_changed: impl Fn(&Node, ChangeKind) -> Option<TestSet>,
) -> Reached<'s> {
    let (reached, traced, pending_runs, pending_open) = Default::default();
    let mut tracer = RunTracer { runners, spread, reached, traced, pending_runs, pending_open };
    for (node, change) in changes.all.iter().filter_map(|change| Some((change.node.as_ref()?, change))) {
        let runs = of_changed(node, change.kind).or_else(|| tracer.runs_of(node));
        tracer.pending_open.extend((runs.is_none() || change.may_rewire()).then_some(node));
        if let Some(runs) = runs {
            tracer.reached.directly |= &runs;
            tracer.pending_runs.push((node, runs));
        }
    }
    tracer.finish()
}

impl<'s> RunTracer<'s, '_> {
    fn finish(mut self) -> Reached<'s> {
        let is_shared = |node: &&Node| matches!(node, Node::Symbol(it) if cases::is_test_file(self.runners.query, &it.source) && remembers(it));
        let mut shared = Vec::from_iter(self.spread.graph.nodes().filter(is_shared));
        while !self.pending_runs.is_empty() || !self.pending_open.is_empty() {
            while let Some(node) = self.pending_open.pop() {
                self.open(node);
            }
            while let Some((node, runs)) = self.pending_runs.pop() {
                self.trace(node, runs);
            }
            // A set-up that tests share may get to the change by any way at all.
            let ran = &self.reached.directly | &self.reached.indirectly;
            let took_part =
                |node: &mut &Node| !ran.is_empty() && self.runs_of(node).is_none_or(|it| !it.is_disjoint(&ran));
            let kept = Vec::from_iter(shared.extract_if(.., took_part));
            self.pending_open.extend(kept);
        }
        self.reached.directly.remove(OUTSIDE_TESTS);
        self.reached.indirectly.remove(OUTSIDE_TESTS);
        self.reached
    }

    /// Whoever uses the node is affected.
    fn open(&mut self, node: &'s Node) {
        if self.reached.open.insert(node) {
            self.spread.graph.edges_from(node).for_each(|(step, user)| self.affect(step, user));
        }
    }

    /// Every run of a use is affected.
    fn affect(&mut self, step: &Dependence, user: &'s Node) {
        let Some(of_function) = self.runs_of(user).filter(|_| self.spread.carriers.contains(user)) else {
            return self.pending_open.push(user);
        };
        // Only where a line is at most one statement does it tell who ran a use on it.
        let is_told = step.finding.is_some() && step.source.has(Traits::INDENTED_BLOCKS) && !is_run_on_load(step, user);
        let of_line = is_told.then(|| self.runners.runs_at(&step.source, step.span.start)).flatten();
        let runs = of_line.filter(|runs| !runs.is_empty()).unwrap_or(of_function);
        self.reached.indirectly |= &runs;
        self.pending_runs.push((user, runs));
    }

    /// Only these runs of the node are affected.
    fn trace(&mut self, node: &'s Node, runs: TestSet) {
        let traced = self.traced.entry(node).or_default();
        let runs = runs - &*traced;
        *traced |= &runs;
        if runs.is_empty() {
            return;
        }
        if matches!(node, Node::Symbol(function) if remembers(function)) {
            self.pending_open.push(node);
        }
        let spread = self.spread;
        let is_live = |(step, user): &(&Dependence, &Node)| {
            spread.carriers.contains(*user) && !self.runners.never_ran(&step.source)
        };
        let steps = Vec::from_iter(spread.graph.edges_from(node).filter(is_live));
        let calls =
            steps.iter().filter(|(step, _)| step.kind == EdgeKind::Call && step.certainty != Certainty::Possible);
        let by_calls = calls.filter_map(|(step, _)| self.runners.runs_at(&step.source, step.span.start));
        let unexplained = by_calls.fold(runs.clone(), |rest, explained| rest - explained);
        for (step, user) in steps {
            // The users of its class stand in only for the callers that are not seen.
            let runs = if step.kind == EdgeKind::Owner { &unexplained } else { &runs };
            if runs.is_empty() {
                continue;
            }
            if is_run_on_load(step, user) && self.may_be_among(step, runs) {
                self.affect(step, user);
            } else if !matches!(user, Node::Module(_)) {
                let shared = self.runs_of(user).map_or_else(|| runs.clone(), |own| own & runs);
                self.pending_runs.push((user, shared));
            }
        }
    }

    /// Whether code that runs when its file is loaded may have done so in one of `runs`. A test can be the first to
    /// import a file, though not one of tests.
    fn may_be_among(&self, step: &Dependence, runs: &TestSet) -> bool {
        match self.runners.runs_at(&step.source, step.span.start) {
            Some(own) if !own.is_empty() => !own.is_disjoint(runs),
            Some(_) => runs.contains(OUTSIDE_TESTS),
            None => runs.contains(OUTSIDE_TESTS) || !cases::is_test_file(self.runners.query, &step.source),
        }
    }

    fn runs_of(&self, node: &Node) -> Option<TestSet> {
        let Node::Symbol(function) = node else { return None };
        self.runners.runs_of(function)
    }
}

/// Whether a use is in code that runs as its file is loaded, and whose value stays.
fn is_run_on_load(step: &Dependence, user: &Node) -> bool {
    match user {
        Node::Symbol(class) if class.kind() == SymbolKind::Class => step.kind != EdgeKind::Owner,
        Node::Symbol(function) if function.kind().is_callable() => {
            let is_in_head = function.def().body.is_some_and(|body| step.span.start < body);
            is_in_head && step.source == function.source && step.kind != EdgeKind::Fixture && step.is_a_level()
        }
        Node::Handler(..) => false,
        Node::Symbol(_) | Node::Module(_) | Node::Case(..) | Node::Gone(_) => true,
    }
}
