//! The parameters of TypeScript and JavaScript.

use tree_sitter::Node;

use super::{TSX, TYPESCRIPT};
use crate::lang::{ParameterRole, Signatures, WrittenParameter};

pub(super) static SIGNATURES: Signatures = Signatures {
    reader: || TYPESCRIPT,
    around_parameters: ["class C { constructor", " {} }"],
    around_arguments: ["f", ";"],
    read,
    absent: Some("undefined"),
    pure: "String Number Boolean toString trim toLowerCase toUpperCase min max abs floor round",
    effects: &["await ", "yield", "delete "],
};

/// For the files that can have tags, and so no cast in angle brackets.
pub(super) static WITH_TAGS: Signatures = Signatures { reader: || TSX, ..SIGNATURES };

fn read(node: Node, text: &str) -> Vec<WrittenParameter> {
    let (pattern, default) = (node.child_by_field_name("pattern"), node.child_by_field_name("value"));
    let (role, name) = match pattern.map(|pattern| (pattern.kind(), pattern)) {
        Some(("this", _)) => (ParameterRole::Receiver, pattern),
        Some(("rest_pattern", rest)) => (ParameterRole::Rest, rest.named_child(0)),
        _ => (ParameterRole::Plain, pattern),
    };
    let mut parameter = WrittenParameter::new(node, name, role, text).with_default(default, text);
    parameter.is_optional |= node.kind() == "optional_parameter";
    if let Some(default) = default {
        let inferred = match default.kind() {
            "true" | "false" => ": boolean",
            "number" => ": number",
            "string" | "template_string" => ": string",
            _ => ": any",
        };
        let annotation = node.child_by_field_name("type").map_or(inferred, |annotation| &text[annotation.byte_range()]);
        parameter.declared = format!("{}?{annotation}", parameter.name);
    }
    vec![parameter]
}
