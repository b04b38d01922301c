//! The ways to code that a framework or the runtime runs of its own accord.

use std::sync::Arc;

use super::Expander;
use crate::audit;
use crate::base::model::{Certainty, EdgeKind, Span};
use crate::frameworks::{Route, Tie, Trigger};
use crate::impact::doubt::StepDoubt;
use crate::impact::node::Node;
use crate::impact::{cases, loads};
use crate::lang::SetUpReach;
use crate::resolve::{Decl, Source};

impl Expander<'_> {
    /// Says whether it is known what has the symbol run.
    pub(super) fn follow_triggers(&mut self, symbol: &Decl) -> bool {
        let (source, name) = (&symbol.source, symbol.def().name);
        let rules = symbol.language().entry_points;
        if rules.is_some_and(|rules| rules.runs_on_load(symbol)) && !cases::is_test_file(self.query, source) {
            let linked = loads::linked_with(self.query, source);
            for suite in linked.iter().filter(|source| cases::is_test_file(self.query, source)) {
                self.add(Node::Module(Arc::clone(suite)), EdgeKind::Import, Certainty::Likely, suite, Span::default());
            }
        }
        for (suite, span) in loads::launches_of(self.query, symbol) {
            self.add_place(EdgeKind::Mention, &suite, span);
        }
        let triggers = self.query.frameworks.triggers(symbol, self.manner.change.is_some());
        let is_known = !triggers.is_empty();
        self.pull(triggers, source, name);
        is_known
    }

    /// `place` is where the code that they run is declared.
    pub(super) fn pull(&mut self, triggers: Vec<Trigger>, source: &Arc<Source>, place: Span) {
        let (query, frameworks) = (self.query, self.query.frameworks);
        for trigger in triggers {
            match trigger {
                Trigger::Use(symbol) => {
                    self.add(Node::Symbol(symbol), EdgeKind::Owner, Certainty::Likely, source, place);
                }
                Trigger::At(source, span) => self.add_place(EdgeKind::Mention, &source, span),
                Trigger::Request => {
                    let mut places = frameworks.computed_requests();
                    let ties = [frameworks.requests_of(&frameworks.table().routes), frameworks.unrouted_requests()];
                    places.extend(ties.into_iter().flatten().map(|tie| (tie.source, tie.span)));
                    for (source, span) in places.iter().filter(|(source, _)| cases::is_test_file(query, source)) {
                        self.add_place(EdgeKind::Call, source, *span);
                    }
                }
                Trigger::Start => {
                    self.follow_folder(source, &query.snapshot.repo_of(source.path()).root, SetUpReach::Below);
                }
            }
        }
    }

    /// The requests of tests that may run a handler or a middleware, though they lead to none of its `routes`.
    pub(super) fn follow_other_requests(&mut self, symbol: &Decl, routes: &[Route]) {
        let frameworks = self.query.frameworks;
        let is_middleware = routes.iter().any(|route| route.through.contains(symbol));
        for request in if is_middleware { frameworks.unrouted_requests() } else { frameworks.schema_requests() } {
            self.add_use(audit::finding_of(request), None);
        }
    }

    /// A test whose URL is not known may request any route that the node runs for.
    pub(super) fn follow_computed_requests(&mut self) {
        if self.routes.is_empty() {
            return;
        }
        let known = self.found.steps.len();
        for Tie { source, span, .. } in self.query.frameworks.computed_requests_of(&self.routes) {
            self.add_place(EdgeKind::Reference, &source, span);
        }
        for (_, step, _) in &mut self.found.steps[known..] {
            step.doubt = StepDoubt::Strong;
        }
    }
}
