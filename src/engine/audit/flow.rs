//! Tells when a server's inferred type for a receiver is only one of the types that it can have.

use std::sync::Arc;

use super::family::Family;
use crate::link::{Decl, Linker, Meaning, Source};
use crate::model::{Role, SymbolKind};
use crate::syntax::{Expr, Flags, Form, Traits};

/// How many variables a value is followed back through.
const MAX_HOPS: usize = 4;

/// Whether `receiver`, in a language with no declared types, is given values of more than one origin.
pub(super) fn is_unsettled(linker: &Linker, family: &Family, source: &Arc<Source>, receiver: Expr) -> bool {
    Flow { linker, family }.expr(source, receiver, 0)
}

struct Flow<'a> {
    linker: &'a Linker,
    family: &'a Family<'a>,
}

impl Flow<'_> {
    fn expr(&self, source: &Arc<Source>, expr: Expr, hops: usize) -> bool {
        match expr {
            Expr::Choice => true,
            Expr::Token(token) if hops < MAX_HOPS => {
                self.linker.meanings(source, token).iter().filter_map(Meaning::symbol).any(|it| self.variable(it, hops))
            }
            _ => false,
        }
    }

    fn variable(&self, variable: &Decl, hops: usize) -> bool {
        let (source, facts) = (&variable.source, &variable.source.facts);
        let defs: Vec<_> = facts.declarations(variable.id).map(|id| &facts[id]).collect();
        let holds_values = matches!(variable.kind(), SymbolKind::Variable | SymbolKind::Field | SymbolKind::Parameter);
        if !holds_values
            || !variable.rules().has(Traits::DYNAMIC)
            || defs.iter().any(|def| def.annotation.is_some() || def.is(Flags::RECEIVER))
        {
            return false;
        }
        let origin = |value: Expr| if let Expr::Call(callee) = value { Some(source.word(callee)) } else { None };
        // `None` and its like have none of the members that we look for.
        let values: Vec<_> =
            defs.iter().map(|def| def.value).filter(|value| *value != Expr::Literal || defs.len() == 1).collect();
        let differ = values.windows(2).any(|pair| origin(pair[0]).is_none() || origin(pair[0]) != origin(pair[1]));
        let partly_literal = values.len() < defs.len() && values.iter().any(|&value| origin(value).is_none());
        variable.kind() == SymbolKind::Parameter
            || differ
            || partly_literal
            || values.iter().any(|&value| self.expr(source, value, hops + 1))
            || self.is_written_elsewhere(variable)
    }

    /// Whether something assigns to it that is not one of its declarations. To be given a value of the
    /// audited type, a field must be assigned in its own file or in one that names that type.
    fn is_written_elsewhere(&self, variable: &Decl) -> bool {
        let others = if variable.kind() == SymbolKind::Field { self.family.sources() } else { &[] };
        [&variable.source].into_iter().chain(others).any(|source| {
            let writes = source.facts.tokens().filter(|(_, token)| token.role == Role::Write && token.def.is_none());
            writes.filter(|(id, _)| source.word(*id) == variable.name()).any(|(id, token)| {
                let is_it = |meaning: &Meaning| {
                    meaning.symbol().map_or(matches!(token.form, Form::Member(_)), |it| it == variable)
                };
                self.linker.meanings(source, id).iter().any(is_it)
            })
        })
    }
}
