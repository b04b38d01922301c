//! The uses that put a symbol somewhere, and so do not run it where they stand.

use super::loads::is_in_function;
use crate::audit::Finding;
use crate::base::model::{Role, SymbolKind};
use crate::lang::Traits;
use crate::query::Query;
use crate::resolve::Decl;
use crate::syntax::{Call, Expr, Form, TokenId, TokenMarks};

/// Whether a use only sets a plain member, or binds a method to put it back under its own name.
pub(super) fn only_stores(symbol: &Decl, Finding { source, span, role, .. }: &Finding) -> bool {
    let facts = &source.facts;
    let Some(token) = facts.token_at(span.start).filter(|_| symbol.owner().is_some()) else { return false };
    let binds_it = |value: Expr| {
        let Expr::Call(call) = value else { return false };
        let is_on_it = |callee: TokenId| facts[callee].form == Form::Member(Expr::Token(token));
        facts[call].callee.token().is_some_and(|callee| source.word(callee) == "bind" && is_on_it(callee))
    };
    let is_put_back = || {
        let mut targets = facts.assignments.iter().filter(|assignment| binds_it(assignment.value));
        targets.any(|assignment| assignment.target.token().is_some_and(|target| source.word(target) == symbol.name()))
    };
    let is_function = symbol.kind() == SymbolKind::Method && !symbol.has_accessors();
    is_function && (*role == Role::Write || (*role == Role::Read && is_put_back()))
}

/// Whether top-level code only reads an attribute of a function, which is the same whatever that does.
pub(super) fn only_inspects(symbol: &Decl, Finding { source, span, .. }: &Finding) -> bool {
    let facts = &source.facts;
    let is_read_on =
        |member: TokenId| facts[member].role == Role::Read && facts[member].marks.contains(TokenMarks::HAS_MEMBER);
    symbol.kind() == SymbolKind::Function
        && facts.marks_at(*span).contains(TokenMarks::HAS_MEMBER)
        && facts.token_at(span.end + 1).is_some_and(is_read_on)
        && !is_in_function(source, *span)
}

/// Whether a variable is only another name for something, so that nothing runs when it is given its value.
pub(super) fn only_names(variable: &Decl) -> bool {
    let (def, facts) = (variable.def(), &variable.source.facts);
    let is_run = facts.calls.iter().any(|call| def.whole.covers(call.span));
    variable.is_top_level() && def.value.token().is_some() && !is_run && variable.source.has(Traits::ERASED_TYPES)
}

/// The object of ours that top-level code hands a function to, as in `cli.add_command(run)`.
pub(super) fn registry_of(
    query: &Query,
    function: &Decl,
    Finding { source, span, role, .. }: &Finding,
) -> Option<Decl> {
    let facts = &source.facts;
    let token = facts.token_at(span.start).filter(|_| *role == Role::Read && function.kind().is_callable())?;
    let is_given_it = |call: &&Call| facts[call.arguments].iter().any(|given| given.value == Expr::Token(token));
    let Form::Member(receiver) = facts[facts.calls.iter().find(is_given_it)?.callee.token()?].form else { return None };
    let [only] = &query.resolver.resolve_expr(source, receiver)[..] else { return None };
    let registry = query.resolver.canonical(only.symbol()?);
    (registry.is_top_level() && !registry.source.is_foreign() && !registry.kind().is_type()).then_some(registry)
}
