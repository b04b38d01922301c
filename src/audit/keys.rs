//! Confirms the keys that a server does not list: those of a type, and the uses of one that a shorthand makes.

use std::sync::Arc;

use super::{Finding, Verdict};
use crate::base::model::{Certainty, Witness};
use crate::lsp::Hit;
use crate::query::{Query, Spot};
use crate::resolve::Decl;
use crate::syntax::{Expr, Flags, Form};

/// `findings` are those of `symbol`, whose server has answered.
pub(super) fn confirm(query: &Query, symbol: &Decl, findings: &mut [Finding]) {
    for finding in findings.iter_mut().filter(|finding| is_key_of_its_type(query, symbol, finding)) {
        finding.verdict = Verdict::Confirmed(Witness::Syntax);
    }
    if symbol.def().is(Flags::SHORTHAND) {
        confirm_shorthand(query, symbol, findings);
    }
}

/// As in `Pick<Order, "paid">`. The receiver is the name of a type, so nothing is guessed.
fn is_key_of_its_type(query: &Query, symbol: &Decl, Finding { source, span, verdict, .. }: &Finding) -> bool {
    let Some(id) = source.facts.token_at(span.start) else { return false };
    let Form::Member(receiver @ Expr::Token(_)) = source.facts[id].form else { return false };
    let only = |expr, fits: &dyn Fn(&Decl) -> bool| {
        query.resolver.resolve_expr(source, expr).iter().all(|it| it.symbol().is_some_and(fits))
    };
    verdict.certainty() == Some(Certainty::Likely)
        && symbol.language().uses.is_key_of_type(&source.facts[id])
        && only(receiver, &|owner| owner.kind().is_type())
        && only(Expr::Token(id), &|member| query.resolver.canonical(member) == *symbol)
}

/// A server leads from such a use to the shorthand, which everything else takes for a use of the variable.
fn confirm_shorthand(query: &Query, key: &Decl, findings: &mut [Finding]) {
    let is_member = |Finding { source, span, .. }: &Finding| {
        source.facts.token_at(span.start).is_some_and(|id| matches!(source.facts[id].form, Form::Member(_)))
    };
    let mut members: Vec<_> = findings.iter_mut().filter(|finding| is_member(finding)).collect();
    let spots: Vec<_> =
        members.iter().map(|it| Spot { source: Arc::clone(&it.source), offset: it.span.start }).collect();
    let is_key = |hit: &Hit| query.servers.shorthand_at(hit).as_ref() == Some(key);
    for (index, hits) in query.servers.probe(&spots, &key.source, &[]) {
        if hits.iter().any(is_key) {
            members[index].verdict = Verdict::Confirmed(Witness::Lsp);
        }
    }
}
