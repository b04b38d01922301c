//! Finds the uses that name a dependency's member. They may run ours, but no rename can change their spelling.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::audit::{Finding, Verdict};
use crate::query::{Query, Spot};
use crate::resolve::{Decl, Resolution};
use crate::syntax::{Flags, TokenId};

/// The member that each such finding names, by the finding's index.
pub(super) fn their_members(query: &Query, symbol: &Decl, findings: &[Finding]) -> FxHashMap<usize, Decl> {
    let doubtful = |(index, finding): (usize, &Finding)| {
        let Finding { source, span, verdict, .. } = finding;
        let token = source.facts.token_at(span.start).filter(|&id| source.facts[id].def.is_none())?;
        let is_open = symbol.def().is(Flags::MEMBER) && !matches!(verdict, Verdict::Confirmed(_));
        is_open.then(|| ((index, token), Spot { source: Arc::clone(source), offset: span.start }))
    };
    let (uses, spots): (Vec<(usize, TokenId)>, Vec<_>) = findings.iter().enumerate().filter_map(doubtful).unzip();
    let mut hits = query.servers.probe(&spots, &symbol.source, &[]);
    let is_theirs = |member: &Decl| {
        member.name() == symbol.name()
            && query.resolver.canonical(member).source.is_foreign()
            && !query.resolver.is_copy(&member.source.file)
    };
    let theirs = |(at, (index, token)): (usize, (usize, TokenId))| {
        let meanings: Vec<_> = match hits.remove(&at).filter(|hits| !hits.is_empty()) {
            Some(hits) => hits.iter().flat_map(|hit| query.servers.landing(hit)).collect(),
            None => query.resolver.resolve(&spots[at].source, token),
        };
        let member = meanings.iter().find_map(Resolution::symbol)?;
        meanings.iter().all(|it| it.symbol().is_some_and(is_theirs)).then(|| (index, member.clone()))
    };
    uses.into_iter().enumerate().filter_map(theirs).collect()
}
