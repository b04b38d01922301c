//! Rust's parameters.

use tree_sitter::Node;

use super::RUST;
use crate::base::model::Span;
use crate::lang::{ParameterRole, Signatures, WrittenParameter};

pub(super) static SIGNATURES: Signatures = Signatures {
    reader: || RUST,
    around_parameters: ["fn f", " {}"],
    around_arguments: ["const C: T = f", ";"],
    read,
    absent: None,
    pure: "Some Ok Err clone into len to_string to_owned to_vec as_ref as_str as_bytes as_slice as_ptr default vec format",
    effects: &[".await", "?", "return", "&mut "],
};

/// An attribute is taken for a part of the parameter after it.
fn read(node: Node, text: &str) -> Vec<WrittenParameter> {
    let pattern = node.child_by_field_name("pattern");
    let role = match (node.kind(), pattern.map(|pattern| pattern.kind())) {
        ("attribute_item", _) => return Vec::new(),
        ("self_parameter", _) | (_, Some("self")) => ParameterRole::Receiver,
        ("variadic_parameter", _) => ParameterRole::Rest,
        _ => ParameterRole::Plain,
    };
    let before = std::iter::successors(node.prev_named_sibling(), Node::prev_named_sibling);
    let first = before.take_while(|it| it.kind() == "attribute_item").last().unwrap_or(node);
    let span = Span::from(first.start_byte()..node.end_byte());
    let bare = WrittenParameter::new(node, pattern, role, text);
    let declared = bare.text.strip_prefix("mut ").unwrap_or(&bare.text).to_owned();
    // A type alone is a parameter only in the first edition.
    let is_whole = pattern.is_some() || role != ParameterRole::Plain;
    Vec::from_iter(is_whole.then(|| WrittenParameter { span, text: text[span.range()].to_owned(), declared, ..bare }))
}
