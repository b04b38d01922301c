//! What one file says by itself: its tokens, scopes, definitions, imports and exports.
//!
//! Nothing here looks at a second file, so facts depend on a file's content and language alone.

mod bind;
mod build;
mod captures;
mod describe;
mod facts;
mod javascript;
mod parse;
mod plain;
mod python;

use std::path::Path;
use std::sync::OnceLock;

pub use describe::{Description, describe};
pub use facts::{DEFAULT_EXPORT, Def, DefId, Expr, Facts, Flags, Form, Passage, ScopeId, Token, TokenId, WHOLE_EXPORT};
pub use parse::extract;
pub use plain::{Plain, Reading, is_name_in_string};

use crate::model::{Language, Span};

/// Everything about a language that its query file cannot say.
#[expect(clippy::struct_excessive_bools, reason = "each is an independent trait of a language")]
pub struct Rules {
    grammar: fn() -> tree_sitter::Language,
    query_files: &'static [&'static str],
    compiled: OnceLock<captures::Compiled>,
    /// Finds the code inside a comment or a string.
    embedded: fn(text: &str, span: Span, passage: Passage) -> Vec<Embedded>,
    /// The names of the methods that constructing a class runs.
    pub constructors: &'static [&'static str],
    /// The names by which a method can construct its own class.
    pub own_class: &'static [&'static str],
    /// Bases that mark a class and give it no members to override.
    pub marker_bases: &'static [&'static str],
    /// Other files can import any top-level name, with no export statement.
    pub exports_everything: bool,
    /// A caller can name a parameter.
    pub keyword_arguments: bool,
    /// A variable with no declared type can be given a value of any type.
    pub dynamic: bool,
    /// Any value of the right shape can stand in for an instance of a class.
    pub structural: bool,
    /// Says what calls a definition without naming it, if anything does.
    pub implicit_caller: fn(&Definition) -> Option<String>,
}

/// A definition as [`Rules::implicit_caller`] sees it.
pub struct Definition<'a> {
    /// Relative to the workspace's root.
    pub path: &'a Path,
    pub name: &'a str,
    pub def: &'a Def,
    /// The names that the file exports it under.
    pub exported_as: Vec<&'a str>,
    /// Without their `@` and their arguments.
    pub decorators: Vec<&'a str>,
}

/// Code inside a comment or a string.
enum Embedded {
    /// A type expression.
    Type(Span),
    /// Statements that bind names for the whole file.
    Statement(Span),
    /// The lines of a runnable example, which has a scope of its own.
    Example(Vec<Span>),
    /// The name of a type that the comment declares.
    TypeName(Span),
}

pub fn rules(language: Language) -> &'static Rules {
    match language {
        Language::Python => &python::PYTHON,
        Language::TypeScript => &javascript::TYPESCRIPT,
        Language::Tsx => &javascript::TSX,
        Language::JavaScript => &javascript::JAVASCRIPT,
    }
}
