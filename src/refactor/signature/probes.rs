//! Recognises a use that only asks whether a function is there, as `typeof reader.read` and `isFunction(reader.read)` do.

use std::sync::Arc;

use crate::base::model::{Role, SymbolKind};
use crate::resolve::{Resolution, Resolver, Source};
use crate::syntax::{Expr, Form, ParameterKind, Slot, TokenId};

pub(super) fn is_only_probed(resolver: &Resolver, source: &Arc<Source>, name: TokenId) -> bool {
    source.facts[name].role == Role::Read && (is_probed(source, name) || is_given_to_probe(resolver, source, name))
}

fn is_probed(source: &Source, name: TokenId) -> bool {
    source.language.is_some_and(|language| language.editing.asks_only_for_sort(source, name))
}

/// Whether it is the one argument of a function of the workspace that does nothing else with its parameter.
fn is_given_to_probe(resolver: &Resolver, source: &Arc<Source>, name: TokenId) -> bool {
    let facts = &source.facts;
    let mut calls = facts.calls.iter().filter(
        |call| matches!(&facts[call.arguments], [only] if only.slot == Slot::Next && only.value == Expr::Token(name)),
    );
    let meanings = calls.next().map(|call| resolver.resolve_expr(source, call.callee)).unwrap_or_default();
    let [Resolution::Symbol(probe)] = &meanings[..] else { return false };
    let (home, facts, def) = (&probe.source, &probe.source.facts, probe.def());
    let (Expr::Body(body), Some(start)) = (facts.value_of(probe.id), def.body) else { return false };
    let [parameter] = Vec::from_iter(facts.parameters_of(body))[..] else { return false };
    let word = home.text.slice(facts[parameter].span);
    let in_body = facts.tokens_in(def.whole).filter(|(_, token)| token.span.start >= start && token.form == Form::Name);
    let uses = Vec::from_iter(in_body.map(|(id, _)| id).filter(|&id| home.word(id) == word));
    def.kind == SymbolKind::Function
        && def.decorators.is_empty()
        && facts[parameter].kind == ParameterKind::Single
        && !uses.is_empty()
        && uses.into_iter().all(|id| is_probed(home, id))
}
