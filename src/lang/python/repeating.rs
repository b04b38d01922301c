//! Tells the variables that each module has one of for itself: its logger, and its type variables.

use std::path::Path;

use crate::base::text::is_among;
use crate::resolve::Decl;
use crate::syntax::{Expr, Form, TokenId};

const LOGGING_METHODS: &str = "debug info warning warn error exception critical log isEnabledFor";

pub(super) fn can_repeat(variable: &Decl, to: &Path) -> bool {
    let (source, facts) = (&variable.source, &variable.source.facts);
    let only_logs = |&id: &TokenId| {
        let next = TokenId::new(id.index() + 1);
        let is_member = facts.tokens.get(next.index()).is_some_and(|next| next.form == Form::Member(Expr::Token(id)));
        facts[id].form != Form::Name
            || facts[id].def.is_some()
            || (is_member && is_among(LOGGING_METHODS, source.word(next)))
    };
    match facts.callee(variable.def().value).map(|maker| source.word(maker)) {
        Some("TypeVar" | "ParamSpec" | "TypeVarTuple") => true,
        // The new logger has the settings of the old one only if those are made for a package that holds both.
        Some("getLogger" | "get_logger") => {
            source.tokens_named(variable.name()).iter().all(only_logs)
                && source.path().parent().is_some_and(|package| to.starts_with(package))
        }
        _ => false,
    }
}
