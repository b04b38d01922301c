//! Finds a call that may run a function without naming it, once that has been passed on as a value.

use std::cell::LazyCell;
use std::sync::Arc;

use super::computed::lookup_of;
use super::hierarchy::Hierarchy;
use super::search_names::SearchNames;
use crate::base::model::Role;
use crate::flow::Flow;
use crate::lang::Language;
use crate::query::Query;
use crate::resolve::{Decl, Resolution, Source};
use crate::syntax::{Among, Call, Expr, Form, Slot, TokenId, TokenMarks};

/// The place of a call that spreads keywords, `is_wanted`, and may run `callee`, which constructs `class` if there is one.
pub(super) fn call_of(
    query: &Query,
    callee: &Decl,
    class: Option<&Decl>,
    names: &SearchNames,
    is_wanted: &dyn Fn(&Arc<Source>, &Call) -> bool,
) -> Option<String> {
    let passed = Vec::from_iter(query.gaps.in_time(names.tokens()).filter(|&(source, id)| is_passed(source, id)));
    let is_looked_up = LazyCell::new(|| {
        let named_in = Vec::from_iter(names.sources.values().cloned());
        lookup_of(query, callee, &Hierarchy::new(query, callee), &named_in).is_some()
    });
    (!passed.is_empty() || has_own_decorator(query, class.unwrap_or(callee)) || *is_looked_up).then_some(())?;

    // A member of an unknown object is most often its own method, unless the function was stored under that name.
    let labels = Vec::from_iter(passed.iter().filter_map(|&(source, id)| label_of(source, id)));
    let may_be_any = |source: &Source, call: &Call| {
        let member = call.callee.token().filter(|&name| matches!(source.facts[name].form, Form::Member(_)));
        let is_computed = matches!(call.callee, Expr::Call(inner) if source.facts.lookups.iter().any(|lookup| {
            matches!(lookup.among, Among::Member | Among::Own) && source.facts[inner].span.covers(lookup.span)
        }));
        member.is_none_or(|name| labels.contains(&source.word(name))) && (!is_computed || *is_looked_up)
    };
    let mut flow = Flow::new(query.resolver, callee.language(), query.budget)?;
    let sources = spreading(query, callee.language().family());
    let calls = sources.iter().flat_map(|source| source.facts.calls.iter().map(move |call| (source, call)));
    let (source, call) = query.gaps.in_time(calls).find(|&(source, call)| {
        is_wanted(source, call) && !is_direct(query, source, call) && {
            let callees = flow.callees(source, call.callee);
            let is_ours = |known: &Decl| names.leads_here(&[Resolution::Symbol(known.clone())]);
            callees.known.iter().any(is_ours) || (callees.is_open && may_be_any(source, call))
        }
    })?;
    Some(query.show.line(source, call.span.start))
}

fn is_passed(source: &Source, id: TokenId) -> bool {
    let token = &source.facts[id];
    token.role == Role::Read
        && !token.is_non_executing
        && !token.marks.contains(TokenMarks::HAS_MEMBER)
        && !source.facts.defs().any(|(_, def)| def.bases.contains(&Expr::Token(id)))
}

/// Such a decorator may keep what it is given in a registry.
fn has_own_decorator(query: &Query, symbol: &Decl) -> bool {
    let decorators = symbol.def().decorators.iter().filter(|it| super::wrapping_by(query, symbol, it).is_none());
    let names = decorators.filter_map(|decorator| symbol.source.facts.last_name(decorator.value));
    let mut meanings = names.flat_map(|name| query.resolver.resolve(&symbol.source, name));
    meanings.any(|meaning| meaning.symbol().is_some_and(|decorator| !decorator.source.is_foreign()))
}

/// The keyword that a value is passed under.
fn label_of(source: &Source, value: TokenId) -> Option<&str> {
    source.facts.operands.iter().find_map(|operand| match operand.slot {
        Slot::Key(Expr::Token(key)) if operand.value == Expr::Token(value) => Some(source.word(key)),
        _ => None,
    })
}

fn is_direct(query: &Query, source: &Arc<Source>, call: &Call) -> bool {
    let meanings = query.resolver.resolve_expr(source, call.callee);
    let is_fixed = |meaning: &Resolution| match meaning.symbol() {
        Some(symbol) => symbol.kind().is_callable() || symbol.kind().is_type(),
        None => matches!(meaning, Resolution::Foreign),
    };
    !meanings.is_empty() && meanings.iter().all(is_fixed)
}

/// The files that spread keywords into some call.
fn spreading(query: &Query, family: Language) -> Vec<Arc<Source>> {
    let files = query.snapshot.own_files().filter(|file| file.language.map(Language::family) == Some(family));
    let files = files.filter(|file| query.snapshot.read(file).is_ok_and(|text| text.as_str().contains("**")));
    let mut sources = query.files.load(&Vec::from_iter(files.cloned()), true);
    sources.retain(|source| !source.facts.keyword_spreads.is_empty());
    sources
}
