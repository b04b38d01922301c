//! Who uses this symbol?

use crate::audit::{self, Audit, implicit_gap};
use crate::base::model::{Coverage, Relation, Result, Role, Sites};
use crate::locate::{self, KeyTarget};
use crate::query::Query;

pub fn references(query: &Query, target: &str, list_ruled_out: bool, list_mentions: bool) -> Result<Sites> {
    if let Some(key) = locate::key(query, target)? {
        return Ok(of_key(query, Relation::References, key));
    }
    let symbol = locate::resolve(query, target)?.symbol;
    let Audit { mut findings, mentions, implicit, routes, .. } = audit::audit(query, &symbol, false);
    audit::note_requests(query, &routes);
    audit::note_unread_handler(query, &symbol, &findings);
    audit::sort(&symbol, &mut findings);
    let (listed, ruled_out): (Vec<_>, Vec<_>) =
        findings.iter().partition(|finding| finding.verdict.certainty().is_some());
    audit::note_doubts(query, &listed);
    if let Some(how) = implicit {
        query.gaps.add(implicit_gap(&how));
    }

    let answer = query.sites(
        Relation::References,
        &symbol,
        query.gaps.in_time(&listed).filter_map(|finding| audit::site(query, finding)).collect(),
    );
    Ok(Sites {
        coverage: Coverage { ruled_out: ruled_out.len(), mentions: mentions.len(), ..answer.coverage },
        ruled_out: list_ruled_out
            .then(|| ruled_out.iter().filter_map(|finding| audit::non_reference(query, finding)).collect()),
        mentioned: list_mentions.then(|| mentions.into_iter().map(|it| it.non_reference).collect()),
        ..answer
    })
}

/// The places that spell a key, or that request it.
pub(super) fn of_key(query: &Query, relation: Relation, KeyTarget { symbol, routes, ties }: KeyTarget) -> Sites {
    let requests =
        query.frameworks.requests_of(&routes).into_iter().filter(|tie| query.scope.contains(tie.source.path()));
    let mut findings: Vec<_> = ties.into_iter().chain(requests).map(audit::finding_of).collect();
    findings.retain(|finding| relation == Relation::References || finding.role == Role::Call);
    findings.sort_by(|a, b| {
        (a.verdict.certainty(), a.source.path(), a.span).cmp(&(b.verdict.certainty(), b.source.path(), b.span))
    });
    audit::note_requests(query, &routes);
    audit::note_doubts(query, &Vec::from_iter(&findings));
    query.sites_of(relation, symbol, findings.iter().filter_map(|finding| audit::site(query, finding)).collect())
}
