//! What does this symbol call, and what do they call?
//!
//! Every call in its text is accounted for: syntax finds the sites, and a probe of each finds the callee.

use std::sync::Arc;

use super::tree::{self, CallEdge};
use crate::audit::{Finding, Verdict};
use crate::base::model::{Gap, GapKind, Relation, Result, Role, Sites, SymbolKind, Witness};
use crate::lang::Traits;
use crate::locate;
use crate::lsp::{Hit, Lease};
use crate::query::{Query, Spot};
use crate::resolve::{Decl, Resolution};
use crate::syntax::{Expr, Form, TokenId};

pub fn callees(query: &Query, target: &str, max_depth: u32) -> Result<Sites> {
    let root = locate::resolve(query, target)?.symbol;
    let calls_in = |caller: &Decl| {
        let runs = *caller == root || caller.kind().is_callable() || caller.kind() == SymbolKind::Class;
        bodies(query, caller).iter().filter(|_| runs).flat_map(|body| calls(query, body)).collect()
    };
    if let Some(callers) = root.language().uses.unlisted_calls() {
        query.gaps.note(format!("the calls that {callers} make are not listed"));
    }
    let results = tree::grow(query, Relation::Callees, &root, max_depth, calls_in)?;
    Ok(query.sites(Relation::Callees, &root, results))
}

/// The declarations that run when `symbol` is called. A class runs its constructors.
fn bodies(query: &Query, symbol: &Decl) -> Vec<Decl> {
    let mut run = vec![symbol.clone()];
    if symbol.kind() == SymbolKind::Class {
        let by_class_name = symbol.source.has(Traits::IMPLICIT_RECEIVER).then(|| symbol.name());
        let names = symbol.language().classes.constructors.iter().copied().chain(by_class_name);
        let found: Vec<_> = names.flat_map(|name| query.resolver.inherited(symbol, name)).collect();
        run = found.iter().filter_map(Resolution::symbol).map(|it| query.resolver.canonical(it)).collect();
        run.dedup();
    }
    let bodies: Vec<_> = run.iter().flat_map(|it| query.resolver.declarations(it)).collect();
    let has_code = |it: &Decl| {
        it.def().body.is_some() || matches!(it.def().value, Expr::Body(_)) || it.kind() == SymbolKind::Macro
    };
    if symbol.kind().is_callable() && !bodies.iter().any(has_code) {
        let message = format!("{} is only declared here, so what it calls is unknown", query.show.id(symbol));
        query.gaps.add(Gap::new(GapKind::Unresolved, message, "ask about its implementations"));
    }
    bodies
}

fn calls(query: &Query, body: &Decl) -> Vec<CallEdge> {
    let (source, whole) = (&body.source, body.def().whole);
    let facts = &source.facts;
    let may_call = |id: TokenId| {
        let token = &facts[id];
        // A local that is only read can hold a function, but that function was named where it was put there.
        let is_local = || {
            token.form == Form::Name
                && facts
                    .lookup(token, source.word(id))
                    .iter()
                    .any(|&def| facts.is_local(def) && !facts[def].kind.is_callable())
        };
        let is_example = facts.comment_or_string_at(token.span.start).is_some();
        let is_read = token.role == Role::Read && matches!(token.form, Form::Name | Form::Member(_)) && !is_local();
        let is_set = token.role == Role::Write && matches!(token.form, Form::Member(_));
        let may_run = token.role == Role::Call || is_read || is_set;
        !token.is_non_executing && !is_example && token.form != Form::Inert && may_run
    };
    let tokens: Vec<_> = facts.tokens_in(whole).map(|(id, _)| id).filter(|&id| may_call(id)).collect();
    let spots: Vec<_> =
        tokens.iter().map(|&id| Spot { source: Arc::clone(source), offset: facts[id].span.start }).collect();
    let mut landings = query.servers.probe(&spots, source, &[]);
    if facts.errors.iter().any(|error| error.start < whole.end && whole.start < error.end) {
        let message = format!("the parser could not follow all of {}", query.show.id(body));
        query.gaps.add(Gap::new(GapKind::SyntaxError, message, "fix the syntax there, or read its source"));
    }

    let mut steps: Vec<_> = tokens
        .iter()
        .enumerate()
        .filter_map(|(index, &id)| step(query, body, id, &landings.remove(&index).unwrap_or_default()))
        .collect();
    let outgoing = async |lease: &Lease<'_>| lease.outgoing_calls(body.def().name.start).await;
    let reported =
        if body.def().body.is_some() { query.servers.ask(source, &outgoing).unwrap_or_default() } else { Vec::new() };
    for (site, callee) in reported {
        steps.extend(unnamed_call(query, body, &site, &callee, &steps));
    }
    steps.sort_by_key(|step| step.finding.span);
    steps
}

fn step(query: &Query, body: &Decl, id: TokenId, hits: &[Hit]) -> Option<CallEdge> {
    let (source, token) = (&body.source, &body.source.facts[id]);
    let landed: Vec<_> = hits.iter().flat_map(|hit| query.servers.landing(hit)).collect();
    let by_rules = query.resolver.resolve(source, id);
    let indexed = query.indexes.resolve(source, id, &by_rules).filter(|it| hits.is_empty() && !it.is_inferred);
    let (callee, verdict) =
        match (locate::named_by(source, id, &landed).first(), locate::named_by(source, id, &by_rules).first()) {
            (Some(callee), _) => (Some(callee.clone()), Verdict::Confirmed(Witness::Lsp)),
            _ if hits.iter().any(|hit| hit.path.as_ref().is_some_and(|path| query.snapshot.file(path).is_none())) => {
                (None, Verdict::Confirmed(Witness::Lsp))
            }
            _ if indexed.is_some() => {
                (indexed.as_ref().and_then(|it| it.symbols.first().cloned()), Verdict::Confirmed(Witness::Scip))
            }
            (None, Some(callee)) => (Some(callee.clone()), Verdict::likely("scope and import rules lead there")),
            _ if by_rules.iter().all(|it| *it == Resolution::Foreign) => {
                (None, Verdict::likely("it comes from a dependency"))
            }
            _ => (None, Verdict::Possible { reason: "nothing can tell what it calls".to_owned(), rank: 0 }),
        };
    // A getter is read, not passed on, but it runs all the same.
    let is_class = callee.as_ref().is_some_and(|it| it.kind() == SymbolKind::Class);
    let role = if is_class { source.role_of_class(id) } else { token.role };
    let is_call = match role {
        Role::Call => true,
        Role::Write => callee.as_ref().is_some_and(Decl::has_accessors),
        _ => callee.as_ref().is_some_and(|it| it.kind().is_callable() && it.kind() != SymbolKind::Macro),
    };
    let crossing =
        callee.as_ref().and_then(|it| query.indexes.crossing(source, &query.resolver.canonical(it), indexed.as_ref()));
    let finding = Finding { crossing, ..Finding::new(source, token.span, role, verdict) };
    is_call.then(|| CallEdge { finding, leads_to: callee.map(|it| query.resolver.canonical(&it)) })
}

/// A call that the server knows of and no token spells, as an operator's is.
fn unnamed_call(query: &Query, body: &Decl, site: &Hit, callee: &Hit, known: &[CallEdge]) -> Option<CallEdge> {
    let offset = site
        .offset_in(&body.source.text)
        .filter(|&at| site.path.as_deref() == Some(body.source.path()) && body.def().whole.contains(at))?;
    let callee =
        query.servers.landing(callee).iter().find_map(Resolution::symbol).map(|it| query.resolver.canonical(it))?;
    // Servers mark a call by its name, its receiver or its whole text.
    let line = body.source.text.line_around(offset);
    let is_known = |step: &CallEdge| {
        step.leads_to
            .as_ref()
            .is_some_and(|it| *it == callee || Some(it) == callee.owner().as_ref() || it.name() == callee.name())
            || line.contains(step.finding.span.start) && step.leads_to.is_none()
    };
    let span = crate::base::text::word_at(body.source.text.as_str(), offset)
        .filter(|_| !known.iter().any(|step| is_known(step) || step.finding.span.start == offset))?;
    Some(CallEdge {
        finding: Finding::new(&body.source, span, Role::Call, Verdict::Confirmed(Witness::Lsp)),
        leads_to: Some(callee),
    })
}
