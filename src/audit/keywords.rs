//! Finds the keys of mappings that may be passed as the names of arguments, as in `tax(**{"rate": 2})`.

use std::sync::Arc;

use super::hierarchy::Hierarchy;
use super::search_names::SearchNames;
use super::{Finding, RANK_IMPORT, Verdict};
use crate::base::model::{Role, Span, SymbolKind};
use crate::lang::Traits;
use crate::query::Query;
use crate::resolve::{Decl, Source};
use crate::syntax::{Call, Expr, TokenId, TokenMarks};

/// The keys in `sources` that spell a parameter, or a field that is set like one, if a mapping can reach its callee.
pub(super) fn spread_keys(
    query: &Query,
    symbol: &Decl,
    hierarchy: &Hierarchy,
    sources: &[Arc<Source>],
) -> Vec<Finding> {
    let Some(callee) = taker(query, symbol).filter(|_| symbol.source.has(Traits::KEYWORD_ARGUMENTS)) else {
        return Vec::new();
    };
    let keys = sources.iter().flat_map(|source| keys_in(source, symbol.name()).map(move |key| (source, key)));
    let keys: Vec<_> = keys.collect();
    if keys.is_empty() {
        return Vec::new();
    }
    let class = if callee.kind() == SymbolKind::Constructor { callee.owner() } else { Some(callee.clone()) };
    let class = class.filter(|it| it.kind().is_type());
    let heirs = class.iter().flat_map(|_| hierarchy.subtypes());
    let callees: Vec<_> = [&callee].into_iter().chain(&class).chain(heirs).cloned().collect();
    let names = SearchNames::of(query, &callees);
    let named: Vec<_> = query.gaps.in_time(names.tokens()).collect();

    let spreads = |source: &Arc<Source>, call: &Call| {
        source.facts.keyword_spreads.iter().any(|&spread| call.span.covers(spread))
            && !query.frameworks.explain(source, call.span, symbol)
    };
    let is_called_so = |&(source, id): &(&Arc<Source>, TokenId)| {
        let is_its_call =
            |call: &&Call| call.callee == Expr::Token(id) || call.span.start == source.facts[id].span.start;
        source.facts.calls.iter().filter(is_its_call).any(|call| spreads(source, call))
    };
    let constructs_itself_so = |class: &Decl| {
        let is_own = |call: &&Call| {
            let callee = class.source.facts.last_name(call.callee).map(|callee| class.source.word(callee));
            class.def().whole.covers(call.span)
                && callee.is_some_and(|word| class.language().classes.is_own_class(word))
        };
        class.source.facts.calls.iter().filter(is_own).any(|call| spreads(&class.source, call))
    };
    let is_spread = named.iter().any(is_called_so) || class.as_ref().is_some_and(constructs_itself_so);
    // Whatever is handed the callee may be handed its arguments too, as in `Thread(target=tax, kwargs={…})`.
    let is_handed_on_in = |file: &Arc<Source>| {
        let mut tokens = named.iter().filter(|(source, _)| *source == file).map(|&(_, id)| &file.facts[id]);
        tokens.any(|it| it.role == Role::Read && !it.is_non_executing && !it.marks.contains(TokenMarks::HAS_MEMBER))
    };
    let reason = "a key that may be passed as the name of an argument".to_owned();
    let verdict = Verdict::Possible { reason, rank: RANK_IMPORT };
    let is_explained = query.frameworks.account_for(symbol);
    let keys = keys.into_iter().filter(|(source, _)| is_spread || (!is_explained && is_handed_on_in(source)));
    keys.map(|(source, key)| Finding::new(source, key, Role::Write, verdict.clone())).collect()
}

/// The function that has the parameter, or the class that takes its fields as arguments.
fn taker(query: &Query, symbol: &Decl) -> Option<Decl> {
    let has_constructor = |class: &Decl| {
        class.language().classes.constructors.iter().any(|name| !query.resolver.inherited(class, name).is_empty())
    };
    let taker = match symbol.kind() {
        SymbolKind::Parameter => symbol.parent(),
        SymbolKind::Field => symbol.owner().filter(|class| !has_constructor(class)),
        _ => None,
    };
    taker.map(|taker| query.resolver.canonical(&taker))
}

/// Where a string that spells `name` is given a value.
fn keys_in<'a>(source: &'a Source, name: &'a str) -> impl Iterator<Item = Span> + 'a {
    let keys =
        source.facts.string_keys.iter().filter(move |&&key| source.text.slice(key).trim_start_matches(':') == name);
    keys.map(|key| Span { start: key.end - name.len() as u32, ..*key })
        .filter(|key| source.facts.token_at(key.start).is_none())
}
