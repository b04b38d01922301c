//! Who calls this symbol, and who calls them?

use super::tree::{self, CallEdge};
use crate::audit::{self, Finding, implicit_gap};
use crate::base::model::{Gap, GapKind, Relation, Result, Role, Sites, SymbolKind, some_of};
use crate::locate;
use crate::query::Query;
use crate::resolve::Decl;

pub fn callers(query: &Query, target: &str, max_depth: u32) -> Result<Sites> {
    if let Some(key) = locate::key(query, target)?.filter(|key| key.routes.iter().any(|route| route.symbol().is_none()))
    {
        return Ok(super::references::of_key(query, Relation::Callers, key));
    }
    let root = locate::resolve(query, target)?.symbol;
    let (mut ruled_out, mut mentions, mut entry_points) = (0, 0, Vec::new());
    let calls_of = |callee: &Decl| {
        let mut audit = audit::audit(query, callee, true);
        audit::sort(callee, &mut audit.findings);
        if *callee == root {
            audit::note_requests(query, &audit.routes);
            audit::note_unread_handler(query, callee, &audit.findings);
        } else if !audit.routes.is_empty() && audit.implicit.is_none() {
            entry_points.push(callee.path().join("."));
        }
        match audit.implicit {
            Some(how) if *callee == root => query.gaps.add(implicit_gap(&how)),
            Some(_) => entry_points.push(callee.path().join(".")),
            None => {}
        }
        // A function that is read is passed on to be called. A class that is read has the gap `implicit`.
        let is_passed = |it: &Finding| it.role == Role::Read && callee.kind() != SymbolKind::Class;
        let has_accessors = callee.has_accessors();
        let runs_it = |it: &Finding| it.role == Role::Call || (it.role == Role::Write && has_accessors);
        audit.findings.retain(|it| !it.is_non_executing && (runs_it(it) || is_passed(it)));
        let (listed, others): (Vec<_>, Vec<_>) =
            audit.findings.into_iter().partition(|it| it.verdict.certainty().is_some());
        ruled_out += others.len();
        mentions += audit.mentions.len();

        // In C, finding a symbol's other declarations takes a search. A caller that is not followed needs them
        // only to show a cycle.
        let caller =
            |it: Decl| if max_depth > 1 || it.name() == root.name() { query.resolver.canonical(&it) } else { it };
        let step = |finding: Finding| CallEdge { leads_to: finding.within().map(caller), finding };
        listed.into_iter().map(step).collect()
    };
    let results = tree::grow(query, Relation::Callers, &root, max_depth, calls_of)?;
    if !entry_points.is_empty() {
        let message = format!("some callers can be run without being named: {}", some_of(&entry_points));
        query.gaps.add(Gap::new(GapKind::Implicit, message, "treat them as entry points"));
    }
    let mut answer = query.sites(Relation::Callers, &root, results);
    (answer.coverage.ruled_out, answer.coverage.mentions) = (ruled_out, mentions);
    Ok(answer)
}
