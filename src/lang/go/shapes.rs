//! What Go's declarations ask and promise, and how a consumer is given a module's source.

use std::fmt::Write;

use tree_sitter::Node;

use super::imports::package_name;
use super::manifests;
use super::uses::is_standard;
use crate::lang::{
    CallShape, DeclShape, Duty, Input, InputWay, ParsedFile, ShapeRules, Sorts, Supply, Wiring, WrittenType,
};
use crate::syntax::{Def, items_of};

pub(super) static SHAPES: ShapeRules = ShapeRules {
    declare,
    types: &[
        (Sorts::all(), "any interface{}"),
        (Sorts::TEXT, "string"),
        (Sorts::INTEGER, "int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64 byte rune"),
        (Sorts::INTEGER.union(Sorts::FRACTION), "float32 float64"),
        (Sorts::TRUTH, "bool"),
        (Sorts::NOTHING, "()"),
        (Sorts::OBJECT, "error context.Context time.Time"),
    ],
    supply: Some(supply),
    qualifier: package_name,
    ..ShapeRules::NONE
};

fn declare(file: &ParsedFile, node: Node, _def: &Def, shape: &mut DeclShape) {
    let written = node.child_by_field_name("type");
    match (node.kind(), written.map(|written| written.kind())) {
        ("function_declaration" | "method_declaration" | "method_elem", _) => {
            let receiver = node.child_by_field_name("receiver").and_then(|list| list.named_child(0));
            shape.promises.extend(
                receiver
                    .filter(|it| !file.spell_field(*it, "type").starts_with('*'))
                    .map(|_| "a value receiver".into()),
            );
            shape.duty = if node.kind() == "method_elem" { Duty::Required } else { Duty::Nothing };
            shape.is_implicit = receiver.is_some() && is_standard(&file.spell_field(node, "name"));
            shape.calls.push(call(file, node));
        }
        ("type_spec", Some("interface_type")) => {
            (shape.is_structural, shape.is_abstract) = (true, true);
            shape.terms.extend(written.into_iter().flat_map(|body| file.spell_children(body, "type_elem")));
            shape.terms.extend(file.spell_children(node, "type_parameter_list"));
        }
        ("type_spec", Some("struct_type")) => {
            let fields = written.and_then(|body| body.named_child(0)).map(items_of).unwrap_or_default();
            let embedded = fields.iter().filter(|field| field.child_by_field_name("name").is_none());
            shape.promises.extend(embedded.map(|field| file.spell_field(*field, "type")));
            let has_no_equality = |field: &Node| {
                ["[]", "map[", "func("].iter().any(|start| file.spell_field(*field, "type").starts_with(start))
            };
            shape.promises.extend((!fields.iter().any(has_no_equality)).then(|| "comparison with ==".to_owned()));
            shape.terms.extend(file.spell_children(node, "type_parameter_list"));
        }
        (kind, _) => {
            shape.terms.extend((kind == "const_spec").then(|| "const".to_owned()));
            shape.value = file.type_of(node, "type");
            shape.inferred = if written.is_none() { file.spell_field(node, "value") } else { String::new() };
            shape.made.extend(node.child_by_field_name("value").filter(|_| written.is_none()).map(|it| file.value(it)));
            shape.duty = if kind == "field_declaration" { Duty::Positional } else { Duty::Nothing };
        }
    }
}

fn call(file: &ParsedFile, node: Node) -> CallShape {
    let result = match node.child_by_field_name("result") {
        Some(list) if list.kind() == "parameter_list" => {
            let types = Vec::from_iter(inputs(file, list).into_iter().filter_map(|it| Some(it.written?.to_string())));
            if let [only] = &types[..] { only.clone() } else { format!("({})", types.join(",")) }
        }
        Some(only) => file.spell(only),
        None => "()".to_owned(),
    };
    CallShape {
        inputs: node.child_by_field_name("parameters").map(|list| inputs(file, list)).unwrap_or_default(),
        has_receiver: node.kind() != "function_declaration",
        result: Some(WrittenType::read(&result, file.rules)),
        generics: file.spell_field(node, "type_parameters"),
        ..CallShape::default()
    }
}

/// Several names can share a type, and all can go without names.
fn inputs(file: &ParsedFile, list: Node) -> Vec<Input> {
    let of_group = |group: Node| {
        let way = if group.kind() == "variadic_parameter_declaration" { InputWay::Rest } else { InputWay::Position };
        let mut names =
            Vec::from_iter(group.children_by_field_name("name", &mut group.walk()).map(|it| file.spell(it)));
        names.resize(names.len().max(1), "_".to_owned());
        let written = file.type_of(group, "type");
        names.into_iter().map(move |name| Input { name, way, written: written.clone(), ..Input::default() })
    };
    items_of(list).into_iter().flat_map(of_group).collect()
}

fn supply(supply: &Supply) -> Wiring {
    let mut wiring = Wiring::default();
    for (path, text) in supply.manifests("go.mod") {
        let is_ours = |line: &str| {
            let name = line.split_whitespace().find(|word| *word != "replace").unwrap_or_default();
            line.contains("=>") && supply.packages.iter().any(|package| package.name == name)
        };
        let mut kept = String::from_iter(text.lines().filter(|line| !is_ours(line)).flat_map(|line| [line, "\n"]));
        let required = manifests::parse(&text).requires;
        for package in supply.packages {
            let (name, folder) = (&package.name, (supply.inward)(&package.root));
            if required.iter().all(|(other, _)| other != name) {
                writeln!(kept, "require {name} v0.0.0").ok();
            }
            writeln!(kept, "replace {name} => \"{}\"", folder.display()).ok();
        }
        // A vendored copy would be taken in its place.
        if path.with_file_name("vendor").is_dir() {
            wiring.variables.push(("GOFLAGS", "-mod=mod".to_owned()));
        }
        wiring.unshare(path.with_file_name("go.sum"));
        wiring.texts.insert(path, kept);
    }
    wiring
}
