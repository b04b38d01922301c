//! Python's parameters.

use tree_sitter::Node;

use super::PYTHON;
use crate::lang::{ParameterRole, Signatures, WrittenParameter};

pub(super) static SIGNATURES: Signatures = Signatures {
    reader: || PYTHON,
    around_parameters: ["def f", ": pass\n"],
    around_arguments: ["f", "\n"],
    read,
    absent: None,
    pure: "len str repr int float bool bytes isinstance type abs round lower upper strip format \
        path.join path.dirname path.basename",
    effects: &["await ", "yield", ":="],
};

fn read(node: Node, text: &str) -> Vec<WrittenParameter> {
    let typed = node.named_child(0).filter(|_| node.kind() == "typed_parameter");
    let pattern = node.child_by_field_name("name").or(typed).unwrap_or(node);
    let (role, name) = match pattern.kind() {
        "list_splat_pattern" => (ParameterRole::Rest, pattern.named_child(0)),
        "dictionary_splat_pattern" => (ParameterRole::Keywords, pattern.named_child(0)),
        "positional_separator" => (ParameterRole::EndOfUnnamed, None),
        "keyword_separator" => (ParameterRole::StartOfNamed, None),
        _ => (ParameterRole::Plain, Some(pattern)),
    };
    vec![WrittenParameter::new(node, name, role, text).with_default(node.child_by_field_name("value"), text)]
}
