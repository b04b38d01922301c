//! What a language tells about reading its source.

use std::borrow::Cow;
use std::sync::OnceLock;

use tree_sitter::Node;

use super::captures::{Compiled, Raw};
use super::compare::{IsRead, Version};
use super::facts::{Facts, TextKind, Token};
use super::marks::TokenMarks;
use super::parse::Extractor;
use crate::base::model::{Role, Span};
use crate::base::text::{Text, is_word_char};

/// Everything about reading a language that its query cannot say.
pub trait Syntax: Sync {
    fn grammar(&self) -> &'static Grammar;

    /// The facts of a file. A format that has its code in pieces reads each of them with the `extractor`.
    fn extract(&self, extractor: Extractor, text: &Text) -> Option<Facts> {
        extractor.file(text)
    }

    /// The text as the grammar is shown it. No byte moves.
    fn simplify<'t>(&self, text: &'t str) -> Cow<'t, [u8]> {
        Cow::Borrowed(text.as_bytes())
    }

    /// Rewrites valid code that the grammar rejects. No byte moves.
    fn repair(&self, _text: &mut [u8]) {}

    /// Corrects the query's matches, before facts are made of them.
    fn amend(&self, _raw: &mut Raw, _text: &Text) {}

    /// Finds the code inside a comment or a string.
    fn embedded(&self, _text: &str, _span: Span, _kind: TextKind) -> Vec<EmbeddedCode> {
        Vec::new()
    }

    /// Adds to the facts, once names are bound.
    fn finish(&self, _facts: &mut Facts, _text: &Text) {}

    /// Whether a token is text that only reads as a name, such as a key that must be quoted.
    fn is_data(&self, text: &Text, token: &Token) -> bool {
        token.marks.contains(TokenMarks::IS_QUOTED) && !text.slice(token.span).chars().all(is_word_char)
    }

    fn is_docstring(&self, _node: Node) -> bool {
        false
    }

    /// Tells which comments and docstrings of a file the program or its build can read.
    fn read_prose<'a>(&self, _version: Version<'a>, _is_read_elsewhere: IsRead<'a>) -> Box<dyn Fn(Span) -> bool + 'a> {
        Box::new(|_| false)
    }

    /// Whether a comment is, or is part of, a test in the docs. `inside` carries over from the comment before.
    fn is_example(&self, _comment: &str, _inside: &mut bool) -> bool {
        false
    }

    /// The word whose value counts the constants above it in their block.
    fn counter(&self) -> Option<&'static str> {
        None
    }
}

/// A tree-sitter grammar with its query, which is compiled on first use.
pub struct Grammar {
    pub(super) parser: fn() -> tree_sitter::Language,
    query_files: &'static [&'static str],
    compiled: OnceLock<Compiled>,
}

impl Grammar {
    pub const fn new(parser: fn() -> tree_sitter::Language, query_files: &'static [&'static str]) -> Grammar {
        Grammar { parser, query_files, compiled: OnceLock::new() }
    }

    pub(super) fn query(&self) -> &Compiled {
        self.compiled.get_or_init(|| Compiled::new(&(self.parser)(), &self.query_files.concat()))
    }
}

/// Code inside a comment or a string.
pub enum EmbeddedCode {
    /// A type expression.
    Type(Span),
    /// Statements that bind names for the whole file.
    Statement(Span),
    /// The lines of a runnable example, which has a scope of its own.
    Example(Vec<Span>),
    /// The name of a type that the comment declares.
    TypeName(Span),
    /// A single name, which may be a member of something unknown.
    Name { span: Span, role: Role, is_member: bool },
}

/// Wherever `text` has `written`, turns this part of it into spaces.
pub fn blank(text: &mut [u8], written: &str, part: std::ops::Range<usize>) {
    for at in memchr::memmem::find_iter(text, written).collect::<Vec<_>>() {
        text[at + part.start..at + part.end].fill(b' ');
    }
}

/// Each word of code that the grammar leaves in one piece. No scope decides what it names.
pub fn words_of_code(text: &str, span: Span, text_kind: TextKind) -> Vec<EmbeddedCode> {
    if text_kind != TextKind::Code {
        return Vec::new();
    }
    let code = &text[span.range()];
    // A name may end in `?` or `!`.
    let words = code.split(|c| !is_word_char(c) && !matches!(c, '?' | '!')).map(|it| it.trim_start_matches(['?', '!']));
    let name = |word: &str| {
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        EmbeddedCode::Name { span: Span::from(start..start + word.len()), role: Role::Read, is_member: true }
    };
    words.filter(|word| !word.is_empty()).map(name).collect()
}
