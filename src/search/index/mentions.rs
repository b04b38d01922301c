//! Reads what each token of a file refers to, as far as that file alone can tell.

use crate::base::model::Role;
use crate::lang::Traits;
use crate::resolve::Source;
use crate::search::lexical::NameUse;
use crate::syntax::{Expr, Flags, Form, Token};

/// Nothing for a local, a definition, an import or a built-in.
pub(super) fn mention(source: &Source, token: &Token) -> Option<NameUse> {
    let (facts, word) = (&source.facts, source.text.slice(token.span));
    if token.def.is_some() || matches!(token.role, Role::Import | Role::Export | Role::Definition) {
        return None;
    }
    let qualifier = match token.form {
        Form::Name => match facts.lookup(token, word).first() {
            Some(&def) if facts[def].is(Flags::ALIAS) => origin(source, &facts[facts.token_at(facts[def].name.start)?]),
            Some(&def) if facts.is_local(def) => return None,
            None if source.has(Traits::MODULE_OBJECTS) && facts.stars.is_empty() => {
                return None;
            }
            _ => None,
        },
        Form::Member(_) => origin(source, token),
        _ => return None,
    };
    Some(NameUse::new(word, qualifier))
}

/// The last word of the module or value that the name is taken from, unless that is close by.
fn origin<'a>(source: &'a Source, token: &Token) -> Option<&'a str> {
    let word = match token.form {
        Form::Import { module, .. } | Form::Member(Expr::Module(module)) => {
            let specifier = source.text.slice(module);
            let bare = specifier
                .rsplit_once('.')
                .filter(|(_, it)| specifier.contains('/') && !it.contains('/'))
                .map_or(specifier, |(it, _)| it);
            bare.rsplit(['/', '.', ':', '\\']).next()?
        }
        Form::Member(receiver) => match source.facts.last_name(receiver) {
            Some(id) if matches!(source.facts[id].form, Form::This | Form::Super) => return None,
            Some(id) => source.word(id),
            None => "?",
        },
        _ => return None,
    };
    (!matches!(word, "" | "index" | "src" | "self" | "cls" | "Self" | "super" | "crate")).then_some(word)
}
