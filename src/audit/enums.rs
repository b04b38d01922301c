//! Finds a place that uses an enum as a whole, and so each of its members.

use std::sync::Arc;

use super::search_names::SearchNames;
use crate::base::model::{Role, SymbolKind};
use crate::lang::Traits;
use crate::query::Query;
use crate::resolve::{Decl, Source};
use crate::syntax::{Expr, Flags, Form, TokenId};

/// Says where the enum that has `member` may be gone through, or searched by a value or a computed name.
pub(super) fn listing_of(query: &Query, member: &Decl) -> Option<String> {
    let owner = query.resolver.canonical(&member.owner().filter(|owner| is_case_of(member, owner))?);
    let names = SearchNames::of(query, std::slice::from_ref(&owner));
    let mut inside = owner.source.facts.tokens_in(owner.def().whole).map(|(id, _)| (&owner.source, id));
    let (source, token) = query
        .gaps
        .in_time(names.tokens())
        .find(|&(source, id)| lists_it(source, id) || takes_whole(query, &owner, source, id))
        .or_else(|| inside.find(|&(source, id)| lists_it(source, id)))?;
    let line = source.text.position(source.facts[token].span.start).line;
    Some(format!(
        "{}:{line} uses {} as a whole, and so each of its members",
        query.show.path(source.path()),
        owner.name()
    ))
}

/// An enum may have ordinary fields as well.
pub fn is_case_of(member: &Decl, owner: &Decl) -> bool {
    let def = member.def();
    def.kind == SymbolKind::Field
        && !def.flags.intersects(Flags::ASSIGNED | Flags::PROPERTY)
        && def.annotation.is_none()
        && member.language().uses.is_enum(owner)
}

fn lists_it(source: &Source, token: TokenId) -> bool {
    source.language.is_some_and(|language| language.uses.lists_enum(source, token))
}

fn takes_whole(query: &Query, owner: &Decl, source: &Arc<Source>, id: TokenId) -> bool {
    let (token, next) = (&source.facts[id], TokenId::new(id.index() + 1));
    let has_member = source.facts.tokens.get(next.index()).is_some_and(|it| it.form == Form::Member(Expr::Token(id)));
    if has_member {
        // What the enum does not declare is generated from all its members, as `values` is.
        return source.word(next) != "self" && query.resolver.inherited(owner, source.word(next)).is_empty();
    }
    matches!(token.role, Role::Read | Role::Call) && !token.is_non_executing && !source.has(Traits::FIXED_MEMBERS)
}
