//! The three grammars, and the types in JSDoc.

use std::borrow::Cow;

use super::keys;
use crate::base::model::Span;
use crate::base::text::{Text, is_among, word_at};
use crate::syntax::{EmbeddedCode, Facts, Grammar, Raw, Syntax, TextKind, blank};

const COMMON: &str = include_str!("ecmascript.scm");
const JSX: &str = include_str!("jsx.scm");
const TYPED: &str = include_str!("typescript.scm");
const UNTYPED: &str = include_str!("javascript.scm");

const TYPE_TAGS: &str = "type param arg argument returns return typedef property prop extends augments implements satisfies throws template this enum yields";

pub(super) enum Dialect {
    TypeScript,
    Tsx,
    JavaScript,
}

impl Syntax for Dialect {
    fn grammar(&self) -> &'static Grammar {
        static TYPESCRIPT: Grammar =
            Grammar::new(|| tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(), &[TYPED, COMMON]);
        static TSX: Grammar = Grammar::new(|| tree_sitter_typescript::LANGUAGE_TSX.into(), &[TYPED, COMMON, JSX]);
        static JAVASCRIPT: Grammar = Grammar::new(|| tree_sitter_javascript::LANGUAGE.into(), &[UNTYPED, COMMON, JSX]);
        match self {
            Dialect::TypeScript => &TYPESCRIPT,
            Dialect::Tsx => &TSX,
            Dialect::JavaScript => &JAVASCRIPT,
        }
    }

    /// The grammar takes the `!` of `a - b!.c` for all that comes before it, so it is not shown that one.
    fn simplify<'t>(&self, text: &'t str) -> Cow<'t, [u8]> {
        let (written, mut shown) = (text.as_bytes(), Cow::Borrowed(text.as_bytes()));
        let ends_value = |byte: u8| byte.is_ascii_alphanumeric() || b"_$)]".contains(&byte);
        let is_assertion = |&at: &usize| {
            at > 0 && ends_value(written[at - 1]) && matches!(written.get(at + 1), Some(b'.' | b'[' | b'('))
        };
        if !matches!(self, Dialect::JavaScript) {
            for at in memchr::memchr_iter(b'!', written).filter(is_assertion) {
                shown.to_mut()[at] = b' ';
            }
        }
        shown
    }

    /// The grammar wants a semicolon before a call signature that starts its line with `<`, and knows no
    /// `export type *`.
    fn repair(&self, text: &mut [u8]) {
        let signatures = memchr::memmem::find_iter(text, b"  <").filter(|&at| {
            let is_indent = text[..at].iter().rev().take_while(|&&byte| byte != b'\n').all(|&byte| byte == b' ');
            let after_statement = !matches!(
                text[..at].trim_ascii_end().last(),
                Some(b'(' | b'=' | b',' | b':' | b'?' | b'{' | b'&' | b'|')
            );
            is_indent
                && after_statement
                && text.get(at + 3).is_some_and(|&next| next.is_ascii_uppercase() || next == b'\n')
        });
        for at in signatures.collect::<Vec<_>>() {
            text[at] = b';';
        }
        blank(text, "export type *", 7..11);
    }

    fn amend(&self, raw: &mut Raw, text: &Text) {
        keys::complete_unions(raw, text);
    }

    fn finish(&self, facts: &mut Facts, _text: &Text) {
        keys::define_shorthands(facts);
    }

    fn embedded(&self, text: &str, comment: Span, text_kind: TextKind) -> Vec<EmbeddedCode> {
        let content = &text[comment.range()];
        if text_kind != TextKind::Comment || !content.starts_with("/**") {
            return Vec::new();
        }
        let text = &text[..comment.range().end];
        let mut found = Vec::new();
        for (at, _) in content.match_indices('@') {
            let Some(tag) = word_at(text, comment.start + at as u32 + 1) else { continue };
            let (name, mut rest) = (&text[tag.range()], text[tag.range().end..].trim_start());
            if name == "import" {
                let line = text[tag.range().start..].lines().next().unwrap_or_default().trim_end_matches("*/");
                found.push(EmbeddedCode::Statement(Span { start: tag.start, end: tag.start + line.len() as u32 }));
            } else if let Some(length) = braced(rest).filter(|_| is_among(TYPE_TAGS, name)) {
                let start = text.len() - rest.len();
                found.push(EmbeddedCode::Type(Span::from(start + 1..start + length)));
                rest = rest[length + 1..].trim_start();
            }
            if matches!(name, "typedef" | "callback") {
                let declared = word_at(text, (text.len() - rest.len()) as u32).filter(|name| name.start < name.end);
                found.extend(declared.map(EmbeddedCode::TypeName));
            }
        }
        found
    }
}

/// The offset of the brace that closes the one that `text` starts with, before the next tag.
fn braced(text: &str) -> Option<usize> {
    let mut depth = 0;
    for (at, byte) in text.starts_with('{').then_some(text)?.bytes().enumerate() {
        match byte {
            b'{' => depth += 1,
            b'}' if depth == 1 => return Some(at).filter(|&at| at > 1),
            b'}' => depth -= 1,
            b'@' if !text[..at].ends_with(['"', '\'']) => break,
            _ => {}
        }
    }
    None
}
