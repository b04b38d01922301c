//! Shorthands, which a rename writes out, and statements that declare several variables.

use std::sync::Arc;

use super::signatures::{SIGNATURES, WITH_TAGS};
use super::{EcmaScript, JAVASCRIPT, TSX, keyof};
use crate::base::model::{Span, SymbolKind};
use crate::base::text::is_word_char;
use crate::lang::{Declarators, Editing, Importing, Language, Respelling, Signatures};
use crate::resolve::{Decl, Resolver, Source};
use crate::syntax::{self, Def, Flags, Form, TokenId, items_of};

impl Editing for EcmaScript {
    fn class_name_readers(&self) -> &'static [&'static str] {
        &["constructor"]
    }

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

    /// In a type, `typeof` gives the whole signature, and no string is compared with that.
    fn asks_only_for_sort(&self, source: &Source, name: TokenId) -> bool {
        let (text, span) = (source.text.as_str(), source.facts[name].span.range());
        let before = text[..span.start].trim_end_matches(|c| is_word_char(c) || "$?.".contains(c));
        before.ends_with("typeof ") && ["==", "!="].iter().any(|test| text[span.end..].trim_start().starts_with(test))
    }

    fn tests_for_member(&self, after: &str) -> bool {
        after.starts_with(" in ")
    }

    fn is_typed_as_key(&self, resolver: &Resolver, source: &Arc<Source>, string: Span, owners: &[Decl]) -> bool {
        keyof::may_type(resolver, source, string, owners)
    }

    fn declarators(&self, variable: &Decl) -> Option<Declarators> {
        let (source, whole) = (&variable.source, variable.def().whole.range());
        let text = source.text.as_str();
        // Most variables have no comma near them, which spares the parse.
        let is_near_comma = |code: &str| code.starts_with([',', '/']);
        let before = text[..whole.start].trim_end();
        let is_first = ["const", "let", "var"].iter().any(|keyword| before.ends_with(keyword));
        if (is_first && !is_near_comma(text[whole.end..].trim_start())) || variable.language().is_embedded() {
            return None;
        }
        let tree = syntax::tree(variable.language(), &source.text).filter(|_| !variable.def().is(Flags::MEMBER))?;
        let name = variable.def().name.range();
        let own = tree.root_node().named_descendant_for_byte_range(name.start, name.end)?.parent()?;
        let list = own.parent().filter(|_| own.kind() == "variable_declarator")?;
        let statement = list.parent().filter(|it| it.kind() == "export_statement").unwrap_or(list);
        let items = Vec::from_iter(items_of(list).iter().map(|item| Span::from(item.byte_range())));
        (items.len() > 1).then(|| Declarators { statement: statement.byte_range().into(), items })
    }
}
