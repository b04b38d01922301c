//! How a language writes parameters and arguments.

mod arguments;
pub mod brackets;

use tree_sitter::Node;

use super::{Language, Traits};
use crate::base::model::Span;
use crate::base::text::Text;
use crate::syntax::{self, Facts, items_of};

pub use arguments::{Argument, ArgumentKind, WrittenArguments};

pub struct Signatures {
    /// The language that reads all that its family writes.
    pub(in crate::lang) reader: fn() -> Language,
    /// What makes a file of a list of parameters, and of a list of arguments, when it is put around them.
    pub(in crate::lang) around_parameters: [&'static str; 2],
    pub(in crate::lang) around_arguments: [&'static str; 2],
    /// The parameters that one item of such a list declares.
    pub(in crate::lang) read: fn(Node, &str) -> Vec<WrittenParameter>,
    /// The argument that counts as none. Where there is one, a call can pass more or fewer than are taken.
    pub absent: Option<&'static str>,
    /// The functions and methods, apart by spaces, that only compute a value.
    pub pure: &'static str,
    /// The words and marks besides calls by which an expression does something.
    pub effects: &'static [&'static str],
}

#[derive(Debug, Clone)]
pub struct WrittenParameter {
    pub span: Span,
    /// Empty if it has none, and a pattern if it has several.
    pub name: String,
    pub role: ParameterRole,
    /// With its type, even where it shares that with the next.
    pub text: String,
    /// As a declaration with no body has to have it.
    pub declared: String,
    /// As it is among parameters with no names, where a list cannot have both sorts.
    pub unnamed: Option<String>,
    pub default: Option<String>,
    pub is_optional: bool,
    /// Where the names start that share its type.
    pub group: Option<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ParameterRole {
    Receiver,
    Plain,
    /// It takes the arguments that are left over.
    Rest,
    /// It takes the keywords that are left over.
    Keywords,
    /// A mark before which no parameter can be named.
    EndOfUnnamed,
    /// A mark after which each has to be.
    StartOfNamed,
}

impl WrittenParameter {
    pub(in crate::lang) fn new(node: Node, name: Option<Node>, role: ParameterRole, text: &str) -> WrittenParameter {
        let written = &text[node.byte_range()];
        WrittenParameter {
            span: node.byte_range().into(),
            name: name.map_or("", |name| &text[name.byte_range()]).to_owned(),
            role,
            text: written.to_owned(),
            declared: written.to_owned(),
            unnamed: None,
            default: None,
            is_optional: false,
            group: None,
        }
    }

    pub(in crate::lang) fn with_default(self, default: Option<Node>, text: &str) -> WrittenParameter {
        let default = default.map(|default| text[default.byte_range()].to_owned());
        WrittenParameter { is_optional: self.is_optional || default.is_some(), default, ..self }
    }
}

impl Signatures {
    pub fn has_keywords(&self) -> bool {
        (self.reader)().has(Traits::KEYWORD_ARGUMENTS)
    }

    /// Reads a list with its parentheses, which lies at `offset` of its file. Nothing, if it is no such list.
    pub fn parameters(&self, list: &str, offset: u32) -> Option<Vec<WrittenParameter>> {
        let [before, after] = self.around_parameters;
        let text = Text::new(format!("{before}{list}{after}"));
        let tree = syntax::tree((self.reader)(), &text).filter(|tree| !tree.root_node().has_error())?;
        let range = before.len()..before.len() + list.len();
        let node = tree.root_node().named_descendant_for_byte_range(range.start, range.end)?;
        let place = |at: u32| at + offset - before.len() as u32;
        let all = items_of(node).into_iter().flat_map(|item| (self.read)(item, text.as_str()));
        let placed = all
            .map(|it| WrittenParameter { span: Span { start: place(it.span.start), end: place(it.span.end) }, ..it });
        (node.byte_range() == range).then(|| placed.collect())
    }

    /// A file that is one call with this list of arguments, and where the list starts in it.
    pub fn call_with(&self, list: &str) -> Option<(Text, Facts, u32)> {
        let [before, after] = self.around_arguments;
        let text = Text::new(format!("{before}{list}{after}"));
        let is_whole = syntax::first_fault((self.reader)(), &text).is_none();
        let facts = is_whole.then(|| syntax::extract((self.reader)(), &text, None))??;
        let is_one_call = facts.calls.first().is_some_and(|call| {
            call.span.end as usize == before.len() + list.len()
                && call.callee.token() == facts.token_at(before.len() as u32 - 1)
        });
        is_one_call.then_some((text, facts, before.len() as u32))
    }
}
