//! Shorthands, which a rename writes out.

use super::signatures::{SIGNATURES, WITH_TAGS};
use super::{EcmaScript, JAVASCRIPT, TSX};
use crate::base::model::SymbolKind;
use crate::lang::{Editing, Importing, Language, Respelling, Signatures};
use crate::resolve::Source;
use crate::syntax::{Def, Flags, Form, TokenId};

impl Editing for EcmaScript {
    fn signatures(&self, file: Language) -> Option<&'static Signatures> {
        Some(if file == TSX || file == JAVASCRIPT { &WITH_TAGS } else { &SIGNATURES })
    }

    fn importing(&self) -> Option<&'static dyn Importing> {
        Some(&EcmaScript)
    }

    fn respelling(&self, source: &Source, id: TokenId) -> Respelling {
        let (token, text) = (&source.facts[id], source.text.as_str());
        let (before, after) =
            (text[..token.span.range().start].trim_end(), text[token.span.range().end..].trim_start());
        let is_alias = |def: &Def| def.is(Flags::ALIAS) && def.kind != SymbolKind::Import;
        let is_destructured =
            token.def.is_some_and(|def| is_alias(&source.facts[def])) && matches!(token.form, Form::Member(_));
        if !(token.is_shorthand || is_destructured) || after.starts_with(':') || before.ends_with(':') {
            Respelling::Plain
        } else {
            Respelling::Shorthand { start: token.span.start }
        }
    }

    fn tests_for_member(&self, after: &str) -> bool {
        after.starts_with(" in ")
    }
}
