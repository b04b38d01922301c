//! A file as the grammar sees it, with no white space: its smallest pieces, and where each stands in the tree.

use std::num::NonZeroU16;

use tree_sitter::Node;

use super::facts::{Facts, TextKind};
use crate::base::model::Span;
use crate::base::text::Text;
use crate::lang::{Language, Traits};

pub(super) struct Leaf {
    pub span: Span,
    /// Its depth, its parent's kind and its part in that parent. With `shared`, this is how indentation, line
    /// breaks, separators and parentheses show where they have meaning.
    pub place: (usize, u16, Option<NonZeroU16>),
    /// How many of its ancestors the piece of code before it has too.
    pub shared: usize,
    /// A comment or a docstring.
    pub is_prose: bool,
}

pub(super) fn leaves(language: Language, facts: &Facts, text: &Text) -> Option<Vec<Leaf>> {
    let whole = Span::from(0..text.as_str().trim_end().len());
    if language.is_embedded() {
        // Markup has no tree, and white space in it can show.
        return Some(vec![Leaf { span: whole, place: (0, 0, None), shared: 0, is_prose: false }]);
    }
    let tree = super::parse::tree(language, text)?;
    let (mut cursor, mut found, mut end, mut shared) = (tree.walk(), Vec::new(), 0, 0);
    // Parentheses that only group are no parent, and hand their part on to what they hold.
    let (mut parents, mut groups) = (Vec::<Node>::new(), Vec::<(Node, Option<NonZeroU16>)>::new());
    loop {
        let node = cursor.node();
        let span = Span::from(node.start_byte().max(end)..node.end_byte().max(end));
        let text_kind = facts
            .comment_or_string_at(span.start)
            .filter(|(text_kind, _)| text_kind.covers(span))
            .map(|(_, kind)| kind);
        let is_prose = node.kind().contains("comment") || language.syntax.is_docstring(node);
        let group = groups.last().filter(|(group, _)| parents.last().is_none_or(|it| is_inside(*group, *it)));
        let (is_grouped, part) = (group.is_some(), group.map_or(cursor.field_id(), |(_, part)| *part));
        if !is_prose && text_kind.is_none_or(|it| it == TextKind::Code) && cursor.goto_first_child() {
            if only_groups(language, node) {
                groups.push((node, part));
            } else {
                parents.push(node);
            }
            continue;
        }
        let place = (parents.len(), parents.last().map_or(0, Node::kind_id), part);
        // A grammar can leave text out of its leaves.
        let between = text.as_str().get(end..span.range().start).filter(|it| !matches!(it.trim(), "" | "\\" | ";"));
        let leaf = |span, is_prose| Leaf { span, place, shared, is_prose };
        found.extend(between.map(|_| leaf(Span::from(end..span.range().start), false)));
        let counts = |it| text_kind.is_some() || !is_layout(it, node, parents.last(), is_grouped);
        if text.as_str().get(span.range()).is_some_and(counts) {
            found.push(leaf(span, is_prose));
            shared = if is_prose { shared } else { parents.len() };
        }
        end = span.range().end;
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return Some(found);
            }
            if groups.pop_if(|(group, _)| *group == cursor.node()).is_none() {
                parents.pop();
            }
            shared = shared.min(parents.len());
        }
    }
}

/// A group's own parentheses make it wider than anything in it.
fn is_inside(group: Node, other: Node) -> bool {
    other.start_byte() <= group.start_byte()
}

/// Around a member, parentheses can change what is called, or where an optional chain ends.
fn only_groups(language: Language, node: Node) -> bool {
    let is_postfix = |it: Node| ["member", "field", "call", "subscript"].iter().any(|kind| it.kind().starts_with(kind));
    node.kind() == "parenthesized_expression"
        && (language.has(Traits::PARENTHESES_ONLY_GROUP) || !node.named_children(&mut node.walk()).any(is_postfix))
}

/// A formatter adds and drops separators, and the tree says all that they do, but in a few places.
fn is_layout(written: &str, node: Node, parent: Option<&Node>, is_grouped: bool) -> bool {
    let is_telling = || {
        parent.is_some_and(|it| match it.kind() {
            "subscript" => it.children_by_field_name("subscript", &mut it.walk()).count() < 2,
            "token_tree" | "for_statement" | "for_clause" | "ERROR" => true,
            "array_expression" => written == ";",
            "array" | "array_pattern" => node.prev_sibling().is_some_and(|it| !it.is_named()),
            _ => false,
        })
    };
    match written.trim() {
        "" | "\\" => true,
        "," | ";" => !is_telling(),
        "(" | ")" => is_grouped || parent.is_some_and(|it| it.kind() == "import_from_statement"),
        _ => false,
    }
}
