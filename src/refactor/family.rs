//! Gathers the uses of a symbol and of its override family, which change as one.

use std::collections::BTreeSet;

use super::draft::Draft;
use super::{namesakes, receivers, shapes, stand_ins};
use crate::audit::{self, Audit, Finding, Verdict};
use crate::base::model::{Doubts, ErrorKind, Result, Role, SymbolKind, Witness, some_of};
use crate::query::Query;
use crate::resolve::{Decl, Doubt, Resolution};
use crate::syntax::{Flags, Form};

/// A family larger than this is a protocol in all but name.
const MAX_FAMILY: usize = 200;

pub(super) struct Gathered {
    /// The symbol first.
    pub family: Vec<Decl>,
    /// The surest finding at each place, declarations included.
    pub findings: Vec<Finding>,
    pub mentions: Vec<audit::Mention>,
}

/// Audits the symbol and each member that it overrides or is overridden by, and theirs in turn.
pub(super) fn gather(draft: &mut Draft, symbol: &Decl) -> Result<Gathered> {
    let query = draft.query;
    let mut all = Gathered { family: vec![symbol.clone()], findings: Vec::new(), mentions: Vec::new() };
    let (mut next, mut reasons, mut sharers) = (0, BTreeSet::new(), Vec::new());
    while let Some(member) = all.family.get(next).cloned() {
        next += 1;
        let Audit { mut findings, mentions, implicit, words, .. } = audit::audit(query, &member, false);
        receivers::drop_strangers(query, &member, &mut findings);
        reasons.extend(implicit);
        draft.words.extend(words);
        all.mentions.extend(mentions.into_iter().filter(|_| member == *symbol));
        for (namesake, Finding { source, span, .. }) in namesakes::sharing_uses(query, &member, &findings) {
            sharers.push((namesake, draft.place(source, span.start)));
        }
        for (twin, source, conversion) in shapes::converted_twins(query, &member) {
            sharers.push((twin, draft.place(&source, conversion.start)));
        }
        let is_named = member == *symbol || sharers.iter().any(|(sharer, _)| *sharer == member);
        let declared = query.resolver.declarations(&member).into_iter().filter(|_| is_named);
        let declared = declared.flat_map(|it| constructors(&it).into_iter().chain([it]));
        all.findings.extend(
            declared.map(|it| {
                Finding::new(&it.source, it.def().name, Role::Definition, Verdict::Confirmed(Witness::Syntax))
            }),
        );
        for finding in findings.into_iter().filter(|it| it.verdict.certainty().is_some() && !is_third_party(query, it))
        {
            let def = finding.source.facts.token_at(finding.span.start).and_then(|it| finding.source.facts[it].def);
            // An imported or destructured name only stands for a relative.
            let relative = def.filter(|&it| {
                matches!(finding.verdict, Verdict::Likely { dispatch: true, .. })
                    && !finding.source.facts[it].is(Flags::ALIAS)
                    && draft.reaches(&finding.source)
            });
            let relative = relative.map(|it| query.resolver.canonical(&finding.source.symbol(it)));
            all.family.extend(relative.filter(|it| !all.family.contains(it)));
            all.findings.push(finding);
        }
        for (sharer, _) in
            sharers.iter().filter(|_| draft.choices.possible.is_some_and(|doubts| doubts != Doubts::Skip))
        {
            all.family.extend(
                Some(sharer.clone()).filter(|sharer| !all.family.contains(sharer) && draft.reaches(&sharer.source)),
            );
        }
        if all.family.len() > MAX_FAMILY || (query.budget.is_spent() && next < all.family.len()) {
            return Err(ErrorKind::Refused.because(format!(
                "its override family has {} members or more, which is too many to audit in time",
                all.family.len()
            )));
        }
    }
    let strangers = sharers.iter().filter(|(sharer, _)| !all.family.contains(sharer));
    let (names, places): (BTreeSet<_>, BTreeSet<_>) =
        strangers.map(|(sharer, place)| (sharer.path().join("."), place.clone())).unzip();
    if !names.is_empty() {
        let (places, names) = (some_of(places), some_of(names));
        draft.doubt(&format!("{places} can also be a use of {names}, which would have to change with it"));
    }

    for how in reasons {
        query.gaps.add(crate::audit::implicit_gap(&how));
        draft.doubt(&format!("it can be used without being named: {how}"));
    }
    draft.words.extend(draft.names.iter().map(|(_, new)| new.clone()));
    let doubt = |it: &Finding| (it.verdict.certainty(), !matches!(it.verdict, Verdict::Likely { dispatch: true, .. }));
    all.findings.sort_by(|a, b| (a.source.path(), a.span, doubt(a)).cmp(&(b.source.path(), b.span, doubt(b))));
    all.findings.dedup_by(|a, b| a.source == b.source && a.span == b.span);
    // Scope rules are enough for any other name.
    if symbol.kind().is_callable() || symbol.def().is(Flags::MEMBER) {
        stand_ins::settle(query, &all.family, &mut all.findings);
    }
    draft.expect(&all.findings);
    Ok(all)
}

/// A dependency that is not installed may pass the symbol on, but under a name that no rename here can change.
pub(super) fn is_third_party(query: &Query, Finding { source, span, verdict, .. }: &Finding) -> bool {
    let is_theirs = |it: &Resolution| match it {
        Resolution::Unknown { doubt: Doubt::Import(module), .. } => {
            module.split(['.', '/']).next().is_some_and(|top| query.resolver.packages().is_third_party(source, top))
        }
        _ => false,
    };
    // What is looked up on a dependency's value may still be a member of ours.
    let token = source
        .facts
        .token_at(span.start)
        .filter(|&id| matches!(source.facts[id].form, Form::Name | Form::Import { .. }));
    matches!(verdict, Verdict::Possible { .. })
        && token.is_some_and(|id| query.resolver.resolve(source, id).iter().all(is_theirs))
}

/// The constructors that go by the name of their class.
fn constructors(class: &Decl) -> Vec<Decl> {
    let source = &class.source;
    let namesakes =
        source.tokens_named(class.name()).iter().filter_map(|&it| Some(source.symbol(source.facts[it].def?)));
    namesakes.filter(|it| it.kind() == SymbolKind::Constructor && it.owner().as_ref() == Some(class)).collect()
}

/// Whether a use is edited without being decided.
pub(super) fn is_sure(finding: &Finding) -> bool {
    finding.is_settled || finding.verdict.is_witnessed()
}
