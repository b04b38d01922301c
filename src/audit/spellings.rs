//! Finds the uses that a language spells in another way: `Self`, the variable behind an accessor, an alias of a method.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::hierarchy::Hierarchy;
use super::{Audit, Finding, Verdict, place};
use crate::base::model::{Certainty, SymbolKind};
use crate::query::Query;
use crate::resolve::{Decl, Resolution, Source};
use crate::syntax::{Form, TokenId};

/// Where the code of a type names it by a word such as `Self`. In an interface, that word is some other type.
pub(super) fn own_type_uses(query: &Query, symbol: &Decl, sources: &[Arc<Source>]) -> Vec<Finding> {
    if !symbol.kind().is_type() || symbol.kind() == SymbolKind::Interface {
        return Vec::new();
    }
    let names_it = |source: &Arc<Source>, id: TokenId| {
        let resolutions = (source.facts[id].form == Form::This).then(|| query.resolver.resolve(source, id));
        resolutions.iter().flatten().filter_map(Resolution::symbol).any(|it| query.resolver.canonical(it) == *symbol)
    };
    let words = symbol.language().uses.own_type_names();
    let unindexed = sources.iter().filter(|source| !words.is_empty() && query.indexes.occurrences(source).is_none());
    let tokens = unindexed
        .flat_map(|source| words.iter().flat_map(|word| source.tokens_named(word)).map(move |&id| (source, id)));
    tokens
        .filter(|&(source, id)| names_it(source, id))
        .map(|(source, id)| likely(source, id, "its own code names it"))
        .collect()
}

/// The uses of the variable behind a generated accessor, or the accessors that are generated for a variable.
pub(super) fn backing_uses(query: &Query, symbol: &Decl, hierarchy: &Hierarchy) -> Vec<Finding> {
    let (language, mut findings) = (symbol.language(), Vec::new());
    let (sigil, bare) = language.split_sigil(symbol.name());
    let backing = language.uses.backing_name(symbol);
    let Some(word) = backing.as_deref().or((!sigil.is_empty()).then_some(bare)) else { return findings };
    let relatives = hierarchy.relatives();
    let holding = query.files.of_family_holding(&[bare.to_owned()].into(), language.family());
    for source in query.files.load(&holding, true) {
        for &id in source.tokens_named(word) {
            let token = &source.facts[id];
            let class =
                source.facts.class_around(token.scope).map(|class| query.resolver.canonical(&source.symbol(class)));
            let backs = token.def.and_then(|def| language.uses.backing_name(&source.symbol(def)));
            if class.is_some_and(|class| relatives.contains(&class))
                && (backing.is_some() || backs.as_deref() == Some(symbol.name()))
            {
                findings.push(likely(&source, id, "a generated accessor and its variable go by one name"));
            }
        }
    }
    findings
}

/// Audits `symbol` with `audit_one`, and then each alias and accessor through which it is used.
pub(super) fn with_stand_ins(query: &Query, symbol: &Decl, audit_one: impl Fn(&Decl) -> Audit) -> Audit {
    let mut all = audit_one(symbol);
    let (mut audited, mut next) = (vec![symbol.clone()], 0);
    while let Some(finding) = all.findings.get(next) {
        next += 1;
        let Some(stand_in) = stand_in_at(query, symbol, finding).filter(|it| !audited.contains(it)) else { continue };
        let (through, audit) = (finding.verdict.clone(), audit_one(&stand_in));
        let mut known: FxHashSet<_> = all.findings.iter().map(|it| place(&it.source, it.span.start)).collect();
        known.insert(place(&symbol.source, symbol.def().name.start));
        for finding in audit.findings.into_iter().filter(|it| !known.contains(&place(&it.source, it.span.start))) {
            let verdict = match finding.verdict.certainty() {
                None => continue,
                Some(Certainty::Possible) => finding.verdict.clone(),
                Some(_) if through.certainty() == Some(Certainty::Possible) => through.clone(),
                Some(_) => Verdict::likely(&format!("names {}, which stands for it", stand_in.path().join("."))),
            };
            all.findings.push(Finding { verdict, ..finding });
        }
        all.implicit = all.implicit.or(audit.implicit);
        all.words.extend(audit.words);
        audited.push(stand_in);
    }
    all
}

fn stand_in_at(query: &Query, symbol: &Decl, Finding { source, span, verdict, .. }: &Finding) -> Option<Decl> {
    let (uses, token) = (symbol.language().uses, source.facts.token_at(span.start)?);
    let is_accessor = |def: &_| uses.backing_name(&source.symbol(*def)).as_deref() == Some(symbol.name());
    let def = uses.alias_of(source, token).or_else(|| source.facts[token].def.filter(is_accessor))?;
    verdict.certainty().map(|_| query.resolver.canonical(&source.symbol(def)))
}

fn likely(source: &Arc<Source>, token: TokenId, reason: &str) -> Finding {
    let token = &source.facts[token];
    Finding::new(source, token.span, token.role, Verdict::likely(reason))
}
