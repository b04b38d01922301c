//! Decides a member by what its receiver can be.

use super::evidence::{Evidence, ReceiverEvidence};
use super::hierarchy::MemberRelation;
use super::verdict::{Proof, RANK_IMPORT, RANK_UNLIKELY, RANK_UNTYPED, Verdict};
use crate::base::model::Witness;
use crate::flow::Opening;

/// `otherwise` is the verdict of the witnesses and the scope rules.
pub(super) fn decide(evidence: &Evidence, receiver: &ReceiverEvidence, otherwise: Verdict) -> Verdict {
    let ReceiverEvidence { arrivals, path, .. } = receiver;
    let related = |is_sure: bool| {
        arrivals.iter().filter(|(arrival, _)| arrival.is_sure == is_sure).map(|(_, relation)| relation).min()
    };
    let has_others = arrivals.iter().any(|(arrival, relation)| arrival.is_sure && !relation.is_family());
    let is_typed = matches!(otherwise, Verdict::RuledOut(Proof::Resolved(_)));
    let is_dependency = is_typed && evidence.testimony.symbols().all(|landed| landed.source.is_foreign());
    match (related(true), related(false)) {
        (Some(MemberRelation::Dispatch(to) | MemberRelation::Distant(to)), _) if !has_others => {
            return Verdict::dispatch(to, Witness::Syntax);
        }
        (Some(MemberRelation::Forward(to)), _) => return Verdict::likely(to),
        (Some(relation), _) if relation.is_family() => return Verdict::likely(path),
        (_, Some(relation)) if relation.is_family() && !is_dependency => return Verdict::possible(path, RANK_IMPORT),
        (Some(MemberRelation::Possible(to)), _) if !is_typed => {
            return Verdict::possible(&format!("names {to}"), RANK_UNLIKELY);
        }
        _ => {}
    }
    let Some(openings) = &receiver.openings else { return otherwise };
    let mut members = Vec::new();
    for (arrival, _) in arrivals {
        if !members.contains(&arrival.member) {
            members.push(arrival.member.clone());
        }
    }
    // An index was made where the missing code was at hand.
    let is_missing = openings.contains(&Opening::Missing) && evidence.testimony.witness != Some(Witness::Scip);
    let is_from_dependency = is_missing || openings.contains(&Opening::Foreign);
    match (openings.last(), otherwise) {
        // A guess from nearby text that the flow does not bear out is still no proof against it.
        (Some(_), verdict @ Verdict::Likely { .. }) | (None, verdict @ Verdict::RuledOut(_)) => verdict,
        (None, verdict) if receiver.has_declared && members.is_empty() => verdict,
        (None, _) if receiver.has_declared => Verdict::RuledOut(Proof::Declared(members)),
        (None, _) => Verdict::RuledOut(Proof::Origins(members)),
        (Some(Opening::Foreign), Verdict::Possible { .. }) if receiver.is_ours_contained && !receiver.has_declared => {
            Verdict::RuledOut(Proof::Contained)
        }
        // The server may have inferred the type from only some of what the dependency was given.
        (Some(_), Verdict::RuledOut(Proof::Resolved(_) | Proof::Binding(_)))
            if is_from_dependency && !is_dependency && !receiver.is_ours_contained =>
        {
            doubt(Opening::Foreign, RANK_UNLIKELY)
        }
        (Some(Opening::Foreign | Opening::Missing | Opening::Typed), verdict) => verdict,
        (Some(&opening), Verdict::RuledOut(_)) => doubt(opening, RANK_UNLIKELY),
        (Some(Opening::Bound), Verdict::Possible { rank, .. }) => doubt(Opening::Bound, rank.min(RANK_UNTYPED)),
        (Some(_), verdict) => verdict,
    }
}

fn doubt(opening: Opening, rank: i32) -> Verdict {
    let reason = match opening {
        Opening::Foreign | Opening::Missing => "the receiver comes from a dependency",
        Opening::Bound => "the receiver has too many sources to follow",
        _ => "the receiver is also given values of unknown type",
    };
    Verdict::possible(reason, rank)
}
