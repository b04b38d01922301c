//! Go's parameters, of which several can share a type and all can go without names.

use tree_sitter::Node;

use super::GO;
use crate::base::model::Span;
use crate::lang::{ParameterRole, Signatures, WrittenParameter};

pub(super) static SIGNATURES: Signatures = Signatures {
    reader: || GO,
    around_parameters: ["package p\nfunc f", " {}\n"],
    around_arguments: ["package p\nvar _ = f", "\n"],
    read,
    absent: None,
    pure: "len cap string int int32 int64 uint uint32 uint64 float64 byte rune Background TODO",
    effects: &["<-"],
};

fn read(node: Node, text: &str) -> Vec<WrittenParameter> {
    let is_rest = node.kind() == "variadic_parameter_declaration";
    let (role, dots) = if is_rest { (ParameterRole::Rest, "...") } else { (ParameterRole::Plain, "") };
    let of_type = format!("{dots}{}", node.child_by_field_name("type").map_or("", |it| &text[it.byte_range()]));
    let names: Vec<_> = node.children_by_field_name("name", &mut node.walk()).collect();
    let named = |(index, &name): (usize, &Node)| {
        let written = format!("{} {of_type}", &text[name.byte_range()]);
        WrittenParameter {
            span: Span::from(name.start_byte()..if index + 1 == names.len() { node } else { name }.end_byte()),
            declared: written.clone(),
            text: written,
            unnamed: Some(of_type.clone()),
            group: Some(node.start_byte()),
            ..WrittenParameter::new(node, Some(name), role, text)
        }
    };
    let unnamed = names.is_empty().then(|| WrittenParameter::new(node, None, role, text));
    names.iter().enumerate().map(named).chain(unnamed).collect()
}
