//! Makes findings of the places that a framework ties to a symbol.

use std::cell::LazyCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::verdict::Proof;
use super::{Finding, RANK_IMPORT, Verdict, Wanted, place};
use crate::base::model::{Gap, GapKind, Role, Span, SymbolKind, count, some_of};
use crate::frameworks::{Code, Route, Tie};
use crate::query::Query;
use crate::resolve::{Decl, Source};
use crate::syntax::{Form, ScopeId, ScopeKind};

/// A tie takes the place of a finding that is less sure. The requests of `routes` are uses of `symbol` too.
pub(super) fn add(query: &Query, symbol: &Decl, routes: &[Route], is_wanted: Wanted, findings: &mut Vec<Finding>) {
    rule_out_keywords(query, symbol, findings);
    add_ties(query, symbol, routes, is_wanted, findings);
    for open in findings.iter_mut().filter(|finding| matches!(finding.verdict, Verdict::Possible { .. })) {
        if query.frameworks.own(&open.source, open.span, symbol) {
            open.verdict = Verdict::RuledOut(Proof::Import);
        }
    }
}

fn add_ties(query: &Query, symbol: &Decl, routes: &[Route], is_wanted: Wanted, findings: &mut Vec<Finding>) {
    let ties = [query.frameworks.ties(symbol), query.frameworks.requests_of(routes)].concat();
    if ties.is_empty() {
        return;
    }
    let mut known: FxHashMap<_, _> = findings
        .iter()
        .enumerate()
        .map(|(index, finding)| (place(&finding.source, finding.span.start), index))
        .collect();
    let is_declaration = |tie: &Tie| tie.source == symbol.source && tie.span == symbol.def().name;
    for tie in ties.into_iter().filter(|tie| is_wanted(&tie.source) && !is_declaration(tie)) {
        let index = *known.entry(place(&tie.source, tie.span.start)).or_insert(findings.len());
        if let Some(other) = tie.other {
            let verdict = Verdict::RuledOut(Proof::Binding(other));
            match findings.get_mut(index) {
                None => findings.push(Finding::new(&tie.source, tie.span, tie.role, verdict)),
                Some(open) if matches!(open.verdict, Verdict::Possible { .. }) => open.verdict = verdict,
                Some(_) => {}
            }
            continue;
        }
        let tied = finding_of(tie);
        match findings.get_mut(index) {
            None => findings.push(tied),
            Some(other) if other.verdict.certainty().is_none_or(|known| Some(known) >= tied.verdict.certainty()) => {
                *other = tied;
            }
            Some(other) => other.tie = other.tie.or(tied.tie),
        }
    }
}

/// A keyword that a framework keeps for itself, as for a template's context, sets no field. Nor does a dependency
/// hand one on to a route's handler.
fn rule_out_keywords(query: &Query, symbol: &Decl, findings: &mut [Finding]) {
    let handler = LazyCell::new(|| {
        let function = symbol.parent().filter(|function| function.kind().is_callable())?;
        let files = query.files.of_family_holding(&[function.name().to_owned()].into(), symbol.language().family());
        (!query.frameworks.routes_of(&function, &query.files.load(&files, true)).is_empty()).then_some(function)
    });
    let is_kept = |function: &Code| match symbol.kind() {
        SymbolKind::Field => query.frameworks.keep_keywords(function),
        SymbolKind::Parameter => handler.as_ref().is_some_and(|it| query.frameworks.spare_handler(function, it)),
        _ => false,
    };
    for open in findings.iter_mut().filter(|finding| matches!(finding.verdict, Verdict::Possible { .. })) {
        let facts = &open.source.facts;
        let Some(Form::Keyword(callee)) = facts.token_at(open.span.start).map(|id| facts[id].form) else { continue };
        if is_kept(&Code::new(&open.source, callee)) {
            open.verdict = Verdict::RuledOut(Proof::ArgumentName);
        }
    }
}

pub fn finding_of(Tie { source, span, role, is_sure, reason, spelling, .. }: Tie) -> Finding {
    let verdict = if is_sure { Verdict::likely(&reason) } else { Verdict::Possible { reason, rank: RANK_IMPORT } };
    Finding { tie: Some(spelling), is_non_executing: role == Role::Type, ..Finding::new(&source, span, role, verdict) }
}

/// Records why the requests that are listed for `routes` may not be all.
pub fn note_requests(query: &Query, routes: &[Route]) {
    if routes.is_empty() {
        return;
    }
    query.gaps.note(format!("clients outside the workspace may request {}", some_of(routes.iter().map(Route::label))));
    let open = some_of(routes.iter().filter(|route| !route.is_sure).map(Route::label));
    if !open.is_empty() {
        let message = format!("the whole path of {open} is not known, so some of its requests may not be listed");
        query.gaps.add(Gap::new(GapKind::Unanalysed, message, "ask the framework for its own list"));
    }
    // What could not be read may mount these routes somewhere else.
    let mut unread = query.frameworks.table().unread.clone();
    unread.retain(|(source, _)| routes.iter().any(|route| route.source.family() == source.family()));
    note_unread_routes(query, &unread);
    let computed = query.frameworks.computed_requests();
    let places = places(query, &computed);
    if !places.is_empty() {
        let message = format!(
            "nothing is known of the URL or a redirect of {}: {}",
            count(places.len(), "request"),
            some_of(places)
        );
        query.gaps.add(Gap::new(GapKind::Unresolved, message, "read those requests"));
    }
}

/// Records that the table of routes is not whole.
pub fn note_unread_routes(query: &Query, unread: &[(std::sync::Arc<Source>, Span)]) {
    let places = places(query, unread);
    if !places.is_empty() {
        let message = format!("the routes that are added at {} could not be read", some_of(places));
        query.gaps.add(Gap::new(GapKind::Unanalysed, message, "ask the framework for its own list"));
    }
}

/// Records that a symbol may serve a route which could not be read, and so has requests that are not listed.
pub fn note_unread_handler(query: &Query, symbol: &Decl, findings: &[Finding]) {
    if !symbol.kind().is_callable() {
        return;
    }
    let marks = |span: Span| symbol.def().decorators.iter().any(|decorator| decorator.span == span);
    let mut unread = query.frameworks.unread_routes_in(&symbol.source, marks);
    for in_file in findings.chunk_by(|a, b| a.source == b.source) {
        let (source, facts) = (&in_file[0].source, &in_file[0].source.facts);
        let is_given = |call: Span| {
            let mut uses = in_file.iter().filter(|it| call.covers(it.span) && it.verdict.certainty().is_some());
            // A use in a function that is written in the call does not serve the route itself.
            let is_inside = |scope: ScopeId| {
                matches!(facts[scope].kind, ScopeKind::Function | ScopeKind::Block) && call.covers(facts[scope].span)
            };
            uses.any(|it| !facts.around(facts.scope_at(it.span.start)).any(is_inside))
        };
        unread.extend(query.frameworks.unread_routes_in(source, is_given));
    }
    note_unread_routes(query, &unread);
}

fn places(query: &Query, all: &[(std::sync::Arc<Source>, Span)]) -> Vec<String> {
    let wanted = all.iter().filter(|(source, _)| query.scope.contains(source.path()));
    let mut places: Vec<_> = wanted.map(|(source, span)| query.show.line(source, span.start)).collect();
    let mut known = FxHashSet::default();
    places.retain(|place| known.insert(place.clone()));
    places
}
