//! What one file says by itself: its tokens, scopes, definitions, imports and exports.
//!
//! Nothing here looks at a second file, so facts depend on a file's content and language alone.

mod basic;
mod bind;
mod build;
mod c;
mod captures;
mod compare;
mod csharp;
mod describe;
mod facts;
mod go;
mod java;
mod javascript;
mod kotlin;
mod leaves;
mod lookups;
mod markup;
mod names;
mod notebook;
mod outline;
mod parse;
mod php;
mod plain;
mod python;
mod ruby;
mod rust;
mod scala;
mod stub;
mod svelte;
mod units;
mod vue;
mod words;

use std::path::Path;
use std::sync::OnceLock;

use crate::base::model::{Language, Role, Span};

pub use compare::{Comparison, Version, compare};
pub use describe::{Description, describe};
pub use facts::{
    DEFAULT_EXPORT, Def, DefId, Expr, Facts, Flags, Form, ScopeId, ScopeKind, TextKind, Token, TokenId, WHOLE_EXPORT,
};
pub use lookups::{Among, HOLE, Lookup, is_telling};
pub use names::check_name;
pub use outline::outline;
pub use parse::{IsLate, extract, first_fault};
pub use plain::{Plain, Reading, is_name_in_string};
pub use rust::examples_in_page;
pub use stub::from_stub;
pub use units::{UnitKey, Units};
pub use vue::tag_spellings;
pub use words::{Heading, Spelling, from_words};

/// Everything about a language that its query file cannot say.
pub struct Rules {
    grammar: fn() -> tree_sitter::Language,
    query_files: &'static [&'static str],
    compiled: OnceLock<captures::Compiled>,
    /// Rewrites valid code that the grammar rejects, without moving a byte of it.
    repair: fn(&mut [u8]),
    /// Finds the code inside a comment or a string.
    embedded: fn(text: &str, span: Span, text_kind: TextKind) -> Vec<Embedded>,
    /// The names of the methods that constructing a class runs.
    pub constructors: &'static [&'static str],
    /// How a method starts to construct its own class without naming it.
    pub own_class: &'static [&'static str],
    /// Bases that mark a class and give it no members to override.
    pub marker_bases: &'static [&'static str],
    traits: Traits,
    /// Says what calls a definition without naming it, if anything does.
    pub implicit_caller: fn(&Definition) -> Option<String>,
}

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    pub struct Traits: u16 {
        /// Other files can import any top-level name, with no export statement.
        const EXPORTS_EVERYTHING = 1;
        /// A caller can name a parameter.
        const KEYWORD_ARGUMENTS = 1 << 1;
        /// A variable with no declared type can be given a value of any type.
        const DYNAMIC = 1 << 2;
        /// Any value of the right shape can stand in for an instance of a class.
        const STRUCTURAL = 1 << 3;
        /// A type satisfies an interface without saying so.
        const IMPLICIT_INTERFACES = 1 << 4;
        /// A method names its class's members with no receiver, and a constructor has its class's name.
        const IMPLICIT_RECEIVER = 1 << 5;
        /// It is compiled from a closed set of files. Its server knows better than our scope rules, and a
        /// module, a type, a macro and a value of one name are four symbols.
        const COMPILED = 1 << 6;
        /// Its files declare their package or namespace. Imports can rename, overriding needs no mark on the base,
        /// and a type, a variable and a function of one name are three symbols.
        const NAMESPACES = 1 << 12;
    }
}

impl Rules {
    pub fn has(&self, traits: Traits) -> bool {
        self.traits.contains(traits)
    }
}

/// A definition as [`Rules::implicit_caller`] sees it.
pub struct Definition<'a> {
    /// Relative to the workspace's root.
    pub path: &'a Path,
    pub name: &'a str,
    pub def: &'a Def,
    /// The names that the file exports it under.
    pub exported_as: Vec<&'a str>,
    /// The bases of its owner, as they are written.
    pub bases: Vec<&'a str>,
    /// Without their `@` or `#[` and their arguments.
    pub decorators: Vec<&'a str>,
    pub owner_decorators: Vec<&'a str>,
    /// Each of its declarations, up to the body.
    pub heads: Vec<&'a str>,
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
    /// A single name, which may be a member of something unknown.
    Name { span: Span, role: Role, is_member: bool },
}

pub fn rules(language: Language) -> &'static Rules {
    match language {
        Language::Python | Language::Jupyter => &python::PYTHON,
        Language::TypeScript | Language::Svelte | Language::Vue => &javascript::TYPESCRIPT,
        Language::Tsx => &javascript::TSX,
        Language::JavaScript => &javascript::JAVASCRIPT,
        Language::Rust => &rust::RUST,
        Language::Go => &go::GO,
        Language::C => &c::C,
        Language::Cpp => &c::CPP,
        Language::Java => &java::RULES,
        Language::Kotlin => &kotlin::RULES,
        Language::Scala => &scala::RULES,
        Language::CSharp => &csharp::RULES,
        Language::Php => &php::RULES,
        Language::Ruby => &ruby::RULES,
        Language::Swift => &basic::SWIFT,
        Language::Lua => &basic::LUA,
        Language::Bash => &basic::BASH,
        Language::Dart => &basic::DART,
        Language::Elixir => &basic::ELIXIR,
        Language::Zig => &basic::ZIG,
        Language::Other => &basic::OTHER,
    }
}
