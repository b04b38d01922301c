//! The ways from one node to those that depend on it: the audit's uses, and those that have no call.

mod blocks;
mod modules;
mod suites;
mod triggers;
mod unnamed;

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::doubt;
use super::node::{Layouts, Node};
use super::spread::Dependence;
use super::{cases, inert, instances, orphans, set_up};
use crate::audit::{self, Audit, Finding, Hierarchy};
use crate::base::model::{Certainty, ChangeKind, EdgeKind, Gap, GapKind, Role, Span, SymbolKind};
use crate::frameworks::Route;
use crate::lang::{CaseKind, Traits};
use crate::query::{Query, Spot};
use crate::resolve::{Decl, Source};
use crate::syntax::Expr;

/// Past the direct level, a name in more files than this is a hub.
const HUB_FILES: usize = 120;

#[derive(Clone, Copy)]
pub(super) struct Manner {
    /// How the node itself changed. Absent past the direct level.
    pub change: Option<ChangeKind>,
}

#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "each is a finding of its own, and any can hold with any other")]
pub(super) struct Expansion {
    /// Each user, how it depends on the node, and whether its own users are affected too.
    pub steps: Vec<(Node, Dependence, bool)>,
    /// How many files were looked into.
    pub work: usize,
    /// How many files hold its name, if that kept it from being followed.
    pub hub: Option<usize>,
    /// Something is known that may call it without naming it.
    pub is_implicit: bool,
    /// It may run though no code that uses it or its class does.
    pub is_entry_point: bool,
    /// A string or a file that is no code has its dotted name, by which a dependency may load it.
    pub is_configured: bool,
    /// Another symbol in the workspace has its name.
    pub has_namesakes: bool,
}

struct Expander<'a> {
    query: &'a Query<'a>,
    files: &'a Layouts<'a>,
    node: &'a Node,
    manner: Manner,
    /// Those that the node runs for.
    routes: Vec<Route>,
    found: Expansion,
}

pub(super) fn expand(query: &Query, files: &Layouts, node: &Node, manner: Manner) -> Expansion {
    let mut expander = Expander { query, files, node, manner, routes: Vec::new(), found: Expansion::default() };
    match node {
        Node::Symbol(symbol) => expander.follow_symbol(symbol),
        Node::Module(source) => expander.follow_module(source),
        Node::Gone(gone) => {
            for finding in orphans::users(query, gone) {
                expander.add_use(finding, None);
            }
            for (source, span) in orphans::mentions(query, gone) {
                expander.add_place(EdgeKind::Mention, &source, span);
            }
        }
        Node::Handler(..) => {
            expander.routes = files.routes(node);
            for request in query.frameworks.requests_of(&expander.routes) {
                expander.add_use(audit::finding_of(request), None);
            }
        }
        Node::Case(..) => {}
    }
    expander.add_conditions();
    // The framework makes the instance that serves a request, so these steps have no condition.
    expander.follow_computed_requests();
    doubt::weigh(files, node, manner.change.is_some(), &mut expander.found);
    for (user, kind, source, span) in set_up::users(files, node) {
        expander.add(user, kind, Certainty::Likely, &source, span);
    }
    expander.found
}

impl Expander<'_> {
    fn follow_symbol(&mut self, symbol: &Decl) {
        let query = self.query;
        if self.files.case(self.node).is_some_and(|it| it.kind == CaseKind::Test) {
            self.follow_inherited_test(symbol);
            return self.follow_called_test(symbol);
        }
        if let Some(fixture) = symbol.language().testing.and_then(|testing| testing.fixture(symbol)) {
            return self.follow_fixture(symbol, &fixture);
        }
        if self.manner.change.is_none() && self.follow_fallback(symbol) {
            return;
        }
        let is_triggered = self.follow_triggers(symbol);
        let name = symbol.owner().filter(|_| symbol.kind() == SymbolKind::Constructor).unwrap_or(symbol.clone());
        let is_special = symbol.name().starts_with("__") && symbol.kind() != SymbolKind::Constructor;
        self.found.work = query
            .files
            .holding(&[name.name().to_owned()].into(), None)
            .iter()
            .filter(|it| it.language.is_some())
            .count();
        if self.manner.change.is_none() && self.found.work > HUB_FILES && !audit::is_confined(symbol) {
            self.found.hub = Some(std::mem::take(&mut self.found.work)).filter(|_| !is_special);
            return self.follow_unnamed(symbol, Certainty::Possible);
        }
        let Audit { mut findings, mentions, implicit, routes, .. } =
            audit::audit(&Query { follows_values: self.manner.change.is_some(), ..*query }, symbol, true);
        findings.retain(|finding| finding.tie.is_none() || !finding.is_non_executing);
        let lookups = if implicit.is_some() { self.lookups(symbol, &findings) } else { Vec::new() };
        for (Spot { source, offset }, _) in &lookups {
            self.add_place(EdgeKind::Reference, source, Span { start: *offset, end: *offset });
        }
        if !routes.is_empty() {
            self.follow_handler(symbol, &routes, findings);
            self.routes = routes;
            return;
        }
        let implicit = implicit.filter(|_| !self.is_only_wrapped(symbol));
        self.found.is_implicit =
            implicit.as_ref().is_some_and(|implicit| lookups.iter().all(|(_, how)| how != implicit));
        self.found.has_namesakes = findings
            .iter()
            .any(|it| it.role == Role::Definition && self.files.holder(&it.source, it.span.start) != *self.node);
        for finding in findings {
            self.add_use(finding, Some(symbol));
        }
        // That the tests call `read` or `dumps`, or that something unknown does, does not show that no dependency does.
        let may_be_protocol = symbol.kind() == SymbolKind::Method
            && symbol.source.has(Traits::DYNAMIC)
            && !symbol.source.has(Traits::ERASED_TYPES)
            && !doubt::is_telling(symbol.name())
            && !symbol.name().starts_with('_');
        let explains = |step: &Dependence| {
            let is_sure = step.certainty != Certainty::Possible;
            !may_be_protocol || (is_sure && (step.source == symbol.source || !cases::is_test_file(query, &step.source)))
        };
        let is_unused =
            !self.found.steps.iter().any(|(_, step, leads_on)| *leads_on && step.finding.is_some() && explains(step));
        self.follow_mentions(symbol, &mentions, implicit.is_some() || is_unused);
        let is_reflected = symbol.kind() == SymbolKind::Field
            && symbol.language().entry_points.is_some_and(|rules| rules.is_reflected(symbol));
        let is_value = matches!(symbol.kind(), SymbolKind::Variable | SymbolKind::Field) && !inert::only_names(symbol);
        if is_triggered || self.files.case(self.node).is_some() {
            // What runs it is known, and runs nothing else in its file.
        } else if self.found.is_implicit {
            // A class that is passed on is made only by way of the code that passes it.
            let is_passed = |(_, step, leads_on): &(Node, Dependence, bool)| {
                *leads_on && step.finding.as_ref().is_some_and(|finding| finding.role == Role::Read)
            };
            let is_passed = symbol.kind() == SymbolKind::Class && self.found.steps.iter().any(is_passed);
            self.found.is_entry_point =
                symbol.owner().is_none() && (!is_passed || audit::is_entry_point(query, symbol));
            self.follow_unnamed(symbol, Certainty::Likely);
        } else if is_reflected
            || (is_unused
                && lookups.is_empty()
                && (is_value || (symbol.owner().is_some() && !symbol.source.has(Traits::FIXED_MEMBERS))))
        {
            self.follow_unnamed(symbol, Certainty::Possible);
        }
        if let Some(how) = implicit.filter(|_| self.manner.change.is_some()) {
            let message = format!("{} can be used without being named: {how}", symbol.path().join("."));
            query.gaps.add(Gap::new(
                GapKind::Implicit,
                message,
                "whoever uses its class or registry is listed; treat it as an entry point too",
            ));
        }
    }

    /// The places that may get to a symbol by a computed name, each with how.
    fn lookups(&self, symbol: &Decl, findings: &[Finding]) -> Vec<(Spot, String)> {
        let named_in = findings.iter().map(|finding| &finding.source).chain([&symbol.source]);
        let named_in = FxHashSet::from_iter(named_in.cloned());
        let hierarchy = Hierarchy::new(self.query, symbol);
        // Further out, what a built name may reach is followed through its owner.
        let is_direct = self.manner.change.is_some();
        let mut lookups =
            audit::lookups_of(self.query, symbol, &hierarchy, &Vec::from_iter(named_in), usize::MAX, is_direct);
        // A dependency's lookup serves all its users, of which only those of the owner can get to the symbol.
        lookups.retain(|(spot, _)| !spot.source.is_foreign());
        lookups
    }

    /// Its requests say who runs it, so that nothing spreads to the other routes of its table, router or decorator.
    fn follow_handler(&mut self, symbol: &Decl, routes: &[Route], findings: Vec<Finding>) {
        for finding in findings {
            let declares = |route: &Route| route.source == finding.source && route.span.covers(finding.span);
            let is_inline = matches!(self.files.holder(&finding.source, finding.span.start), Node::Handler(..));
            let (is_declaration, known) = (routes.iter().any(declares) && !is_inline, self.found.steps.len());
            // A page that links to a route is the same whatever that does. A test names a route to request it.
            let is_link = finding.tie.is_some()
                && finding.role != Role::Call
                && !cases::is_test_file(self.query, &finding.source)
                && !self.manner.change.is_some_and(ChangeKind::can_break_callers);
            if is_link && self.manner.change.is_none() {
                continue;
            }
            self.add_use(finding, Some(symbol));
            for (.., leads_on) in &mut self.found.steps[known..] {
                *leads_on &= !is_declaration && !is_link;
            }
        }
        self.follow_other_requests(symbol, routes);
        if self.manner.change.is_some() {
            audit::note_requests(self.query, routes);
        }
    }

    fn add_use(&mut self, finding: Finding, symbol: Option<&Decl>) {
        let Some(certainty) = finding.verdict.certainty() else { return };
        let Finding { source, span, role, .. } = &finding;
        let mut user = self.files.holder(source, span.start);
        let is_base = |it: &Expr| matches!(*it, Expr::Token(it) if source.facts[it].span == *span);
        // The class may be local to a function, and so no node of its own.
        let is_subtype = *role != Role::Call && source.facts.defs().any(|(_, def)| def.bases.iter().any(is_base));
        let mut kind = match role {
            _ if is_subtype => EdgeKind::Subtype,
            Role::Call => EdgeKind::Call,
            Role::Definition => EdgeKind::Override,
            Role::Import => EdgeKind::Import,
            Role::Export => EdgeKind::Reexport,
            Role::Read | Role::Write | Role::Type => EdgeKind::Reference,
        };
        // These break when a name or a signature changes, and run nothing.
        let is_static = matches!(kind, EdgeKind::Import | EdgeKind::Reexport | EdgeKind::Override)
            || (kind == EdgeKind::Reference
                && (finding.is_non_executing
                    || (*role == Role::Type
                        && symbol
                            .is_some_and(|it| it.kind() == SymbolKind::Class && !it.source.has(Traits::COMPILED))
                        && !self.query.frameworks.evaluate(source, *span))));
        let is_word = source.language.is_none() && finding.tie.is_none();
        // These must be mended when a name or a signature changes, and do not run or read what they name.
        let is_inert = symbol.is_some_and(|it| inert::only_stores(it, &finding) || inert::only_inspects(it, &finding));
        let is_direct = self.manner.change.is_some();
        if user == *self.node || ((is_static || is_word || is_inert) && !is_direct) || !self.can_depend(&finding) {
            return;
        }
        if !is_direct && self.follow_use_in_block(&user, &finding) {
            return;
        }
        let is_broken = self.manner.change == Some(ChangeKind::Removal) && kind != EdgeKind::Override;
        let mut leads_on = !is_word && (is_broken || (!is_inert && (!is_static || kind == EdgeKind::Reference)));
        if leads_on && !is_broken && matches!(user, Node::Module(_)) && !cases::is_test_file(self.query, source) {
            if source
                .language
                .and_then(|it| it.entry_points)
                .is_some_and(|it| it.runs_only_as_script(source, span.start))
            {
                leads_on = false;
                self.follow_starts(source);
            } else if let Some(registry) = symbol.and_then(|symbol| inert::registry_of(self.query, symbol, &finding)) {
                (user, kind) = (Node::Symbol(registry), EdgeKind::Registration);
            }
        }
        let step = Dependence::new(kind, certainty, source, *span);
        self.found.steps.push((user, Dependence { finding: Some(Box::new(finding)), ..step }, leads_on));
    }

    /// A compiler lets code meet a value of another package only if some package depends on both.
    fn can_depend(&self, finding: &Finding) -> bool {
        let packages = self.query.resolver.packages();
        let is_open = finding.verdict.certainty() == Some(Certainty::Possible) && finding.tie.is_none();
        let home = self.node.source().filter(|home| is_open && home.has(Traits::COMPILED));
        let both = home.and_then(|home| packages.of(home)).zip(packages.of(&finding.source));
        both.is_none_or(|(ours, theirs)| packages.can_meet(&ours, &theirs))
    }

    /// A method runs only on an instance. But its name and its signature can break code that never runs it.
    fn add_conditions(&mut self) {
        let Node::Symbol(symbol) = self.node else { return };
        let is_behaviour = self.manner.change.is_none_or(|change| !change.can_break_callers());
        if is_behaviour && let Some(owner) = symbol.owner().filter(|it| it.source.has(Traits::TRAIT_BLOCKS)) {
            self.add_member_conditions(symbol, &owner);
        }
        let Some(class) = instances::class_of(self.query, symbol).filter(|_| is_behaviour) else { return };
        // An operator also runs it for the users of its other operand, where those can make the first.
        let is_operand = |user: &Node| matches!(user, Node::Symbol(user) if *user != class);
        let steps = self.found.steps.iter_mut();
        for (_, step, _) in steps.filter(|(user, step, _)| {
            step.is_a_level()
                || (step.kind == EdgeKind::Owner && step.certainty == Certainty::Possible && is_operand(user))
        }) {
            let is_tied = step.finding.as_ref().is_some_and(|finding| finding.tie.is_some());
            step.needs = Some(class.clone())
                .filter(|_| !is_tied && step.kind != EdgeKind::Fixture && step.kind != EdgeKind::Subtype);
        }
    }

    /// A place that may lead to the node.
    fn add_place(&mut self, kind: EdgeKind, source: &Arc<Source>, span: Span) {
        self.add(self.files.holder(source, span.start), kind, Certainty::Possible, source, span);
    }

    fn add(&mut self, user: Node, kind: EdgeKind, certainty: Certainty, source: &Arc<Source>, span: Span) {
        if user != *self.node && self.query.scope.contains(source.path()) {
            self.found.steps.push((user, Dependence::new(kind, certainty, source, span), true));
        }
    }
}
