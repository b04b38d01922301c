//! Who uses this symbol?

use crate::audit::{self, Audit, implicit_gap};
use crate::base::model::{Coverage, Relation, Result, Sites};
use crate::locate;
use crate::query::Query;

pub fn references(query: &Query, target: &str, list_ruled_out: bool, list_mentions: bool) -> Result<Sites> {
    let symbol = locate::resolve(query, target)?.symbol;
    let Audit { mut findings, mentions, implicit, .. } = audit::audit(query, &symbol, false);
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
