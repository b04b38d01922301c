//! What is known of a file whose source is not at hand. Bundles with no source store this as JSON, so a new
//! field needs a default.

use serde::{Deserialize, Serialize};

use crate::base::model::{Role, Span, SymbolKind};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Stub {
    /// In order. Everything else refers to them by their index.
    #[serde(rename = "strokes")]
    pub tokens: Vec<StubToken>,
    /// It was made from source, and so has the three tables that follow. An index gives none of them.
    pub has_tables: bool,
    pub imports: Vec<Span>,
    pub exports: Vec<(String, StubValue)>,
    pub stars: Vec<StubValue>,
}

/// A name, with its span in the text that stands in for the file.
#[derive(Debug, Serialize, Deserialize)]
pub struct StubToken {
    pub span: Span,
    /// Where it is on its line in the real file, from 1.
    pub column: u32,
    pub role: Role,
    pub binding: Binding,
    pub defines: Option<StubDef>,
}

/// How a name gets its meaning.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Binding {
    Name,
    Member(StubValue),
    Import { module: Span, default: bool },
    Alias(StubValue),
    Inert,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StubValue {
    #[serde(rename = "stroke")]
    Token(usize),
    /// The module with this specifier.
    Module(Span),
    Unknown,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct StubDef {
    pub kind: SymbolKind,
    pub whole: Span,
    pub owner: Option<usize>,
    pub is_member: bool,
    pub bases: Vec<usize>,
    pub alias_of: Option<StubValue>,
    /// It is a block that adds members to the type that the stroke names.
    #[serde(default)]
    pub is_extension: bool,
}

impl Stub {
    /// Whether every span lies in `text` and every index names a stroke. An uploaded one may be anything.
    pub fn fits(&self, text: &str) -> bool {
        let span = |it: &Span| text.get(it.range()).is_some();
        let index = |it: &usize| *it < self.tokens.len();
        let value = |it: &StubValue| match it {
            StubValue::Token(it) => index(it),
            StubValue::Module(it) => span(it),
            StubValue::Unknown => true,
        };
        let definition = |it: &StubDef| {
            span(&it.whole) && it.owner.iter().chain(&it.bases).all(index) && it.alias_of.iter().all(value)
        };
        let stub_token = |it: &StubToken| {
            let binding = match &it.binding {
                Binding::Member(it) | Binding::Alias(it) => value(it),
                Binding::Import { module, .. } => span(module),
                Binding::Name | Binding::Inert => true,
            };
            binding && span(&it.span) && it.defines.iter().all(definition)
        };
        self.tokens.is_sorted_by_key(|it| it.span.start)
            && self.tokens.iter().all(stub_token)
            && self.imports.iter().all(span)
            && self.exports.iter().map(|(_, it)| it).chain(&self.stars).all(value)
    }
}
