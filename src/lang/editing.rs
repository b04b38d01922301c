//! What an edit of a language's source has to mind.

use std::path::Path;
use std::sync::Arc;

use super::{Importing, Language, Signatures, Usual};
use crate::base::model::Span;
use crate::resolve::{Decl, Resolution, Resolver, Source};
use crate::syntax::{Expr, TokenId};
use crate::workspace::Snapshot;

pub trait Editing: Sync {
    /// The members by way of which a program reads the name of a class.
    fn class_name_readers(&self) -> &'static [&'static str] {
        &[]
    }

    /// The members by way of which a program reads the name of an enum's case.
    fn case_name_readers(&self) -> &'static [&'static str] {
        &[]
    }

    /// Whether a string is the name that the symbol's value is told to have, as in `T = TypeVar("T")`.
    fn is_own_name(&self, _symbol: &Decl, _string: Span) -> bool {
        false
    }

    /// Whether a keyword after this name goes to another function, by a rule that no server follows.
    fn passes_keyword_on(&self, _resolver: &Resolver, _source: &Arc<Source>, _callee: TokenId, _keyword: &str) -> bool {
        false
    }

    /// Whether code asks no more of the value that ends in this name than what sort it is of.
    fn asks_only_for_sort(&self, _source: &Source, _name: TokenId) -> bool {
        false
    }

    /// The value that a call with this callee copies, if its keywords set the fields of the copy.
    fn copied_by(&self, _source: &Source, _callee: TokenId) -> Option<Expr> {
        None
    }

    /// Without them, no signature in a file of this language can be changed.
    fn signatures(&self, _file: Language) -> Option<&'static Signatures> {
        None
    }

    /// Without it, no symbol can be moved, and a delete leaves the imports as they are.
    fn importing(&self) -> Option<&'static dyn Importing> {
        None
    }

    /// How a token is given another name.
    fn respelling(&self, _source: &Source, _token: TokenId) -> Respelling {
        Respelling::Plain
    }

    /// Whether the symbol's file has to have its name.
    fn names_its_file(&self, _symbol: &Decl) -> bool {
        false
    }

    /// Whether a string that `after` follows is tested for as the name of a member.
    fn tests_for_member(&self, _after: &str) -> bool {
        false
    }

    /// Whether the type that a string is given may make it a key of one of `owners`.
    fn is_typed_as_key(&self, _resolver: &Resolver, _source: &Arc<Source>, _string: Span, _owners: &[Decl]) -> bool {
        false
    }

    /// Whether a token converts a value to the type that it names, which takes fields of the same names.
    fn is_conversion(&self, _source: &Source, _token: TokenId) -> bool {
        false
    }

    /// The places that take a local by its name, though no token there names it.
    fn reads_of_local(&self, _local: &Decl) -> Vec<LocalRead> {
        Vec::new()
    }

    /// How the values of a type may be printed with the names of their fields.
    fn printing(&self, _class: &Decl) -> Option<Printing> {
        None
    }

    /// How a function is made to hand its calls on to others, by the type of its first argument.
    fn dispatch_by_type(&self) -> Option<TypeDispatch> {
        None
    }

    /// The statement that declares a variable, if it declares others too and can do without any of them.
    fn declarators(&self, _variable: &Decl) -> Option<Declarators> {
        None
    }

    /// Whether the language or one of its tools looks for a file of this name in this folder.
    fn is_found_by_name(&self, _snapshot: &Snapshot, _path: &Path) -> bool {
        false
    }

    /// What the link in the docs that ends with `word` leads to, if a tool checks such links.
    fn doc_link(&self, _resolver: &Resolver, _source: &Arc<Source>, _word: Span) -> Vec<Resolution> {
        Vec::new()
    }

    /// Copies of the doc example or the macro that holds `name`, as plain code that can follow its file: one for each
    /// thing that it may mean. Each comes with the offset of the name in it. `number` tells it from the others.
    fn stand_ins(
        &self,
        _resolver: &Resolver,
        _source: &Arc<Source>,
        _name: Span,
        _number: usize,
    ) -> Vec<(String, u32)> {
        Vec::new()
    }

    /// Such a copy of code that a build may leave out. Its names can mean something else in the builds that have it.
    fn stand_in_for_other_build(&self, _source: &Source, _name: Span, _number: usize) -> Option<(String, u32)> {
        None
    }

    /// The function that a macro's body spells out under `name`.
    fn function_in_macro(&self, _source: &Source, _name: Span) -> Option<Span> {
        None
    }

    fn is_open_to_examples(&self, _symbol: &Decl) -> bool {
        true
    }

    /// What the docs above a definition can start with.
    fn doc_openings(&self) -> &'static [&'static str] {
        &["/*", "//"]
    }

    /// What the lines above a definition start with that belong to it, though the grammar has them beside it.
    fn attached_lines(&self) -> &'static [&'static str] {
        &[]
    }

    /// The statement that a block has when it has no other.
    fn empty_statement(&self) -> Option<&'static str> {
        None
    }

    /// The line breaks between two top-level definitions.
    fn top_level_gap(&self) -> &'static str {
        "\n\n"
    }
}

impl Editing for Usual {}

pub enum Respelling {
    /// The new name takes the place of the old.
    Plain,
    /// It is both a key and a value, as in `{ size }`, and has to be written out from `start` on.
    Shorthand { start: u32 },
    /// The same for an attribute of a tag, as in `<Box {size} />`, whose braces these are.
    Attribute(Span),
    /// The same for a directive that ends at `end`, as `class:active` does. Its value is put between `marks`.
    Directive { end: u32, marks: [char; 2] },
    /// It is a shorthand, and the way to write it out is not known.
    Unknown,
}

pub enum LocalRead {
    /// The name in a format string that is filled from the locals.
    Field(Span),
    /// All the locals go somewhere that is not followed.
    All(Span),
}

pub struct Printing {
    /// For a message.
    pub by: &'static str,
    /// A file that prints so holds one of these. With none, any may.
    pub marks: &'static [&'static str],
}

pub struct TypeDispatch {
    /// Apart by spaces.
    pub decorators: &'static str,
    /// The member of such a function that is given each implementation.
    pub registrar: &'static str,
}

/// As in `const a = 1, b = 2`.
pub struct Declarators {
    pub statement: Span,
    /// In order.
    pub items: Vec<Span>,
}
