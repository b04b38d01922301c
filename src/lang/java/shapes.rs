//! What Java's declarations ask and promise.

use tree_sitter::Node;

use super::supply::{JAVAC, supply};
use crate::base::text::is_among;
use crate::lang::shapes::is_kind;
use crate::lang::{CallShape, DeclShape, Duty, Input, InputWay, ParsedFile, ShapeRules, Sorts, WrittenType};
use crate::syntax::{Def, items_of};

pub(super) static SHAPES: ShapeRules = ShapeRules {
    declare,
    types: &[
        (Sorts::all(), "Object"),
        (Sorts::TEXT, "String"),
        (Sorts::INTEGER, "int Integer long"),
        (Sorts::INTEGER.union(Sorts::FRACTION), "double"),
        (Sorts::TRUTH, "boolean Boolean"),
        (Sorts::NOTHING, "void"),
        (Sorts::OBJECT, "List Map Set Optional Duration Instant Path URI URL UUID"),
    ],
    supply: Some(supply),
    compiler: Some(&JAVAC),
    ..ShapeRules::NONE
};

/// What `try` and `for` call.
const IMPLICIT_METHODS: &str = "close iterator";

fn declare(file: &ParsedFile, node: Node, _def: &Def, shape: &mut DeclShape) {
    let lists = items_of(node).into_iter().filter(|child| child.kind() == "modifiers");
    let kinds = "public protected static final abstract sealed";
    let modifiers = Vec::from_iter(lists.flat_map(|list| file.spell_children(list, kinds)));
    let has = |word: &str| modifiers.iter().any(|modifier| modifier == word);
    let is_in_interface = node.parent().is_some_and(|body| body.kind() == "interface_body");
    shape.promises.extend(["public", "static"].into_iter().filter(|word| has(word)).map(str::to_owned));
    shape.promises.extend((has("public") || has("protected")).then(|| "access for subclasses".to_owned()));
    let is_open = !has("final") && !has("sealed");
    shape
        .promises
        .extend((is_open && node.kind() != "field_declaration").then(|| "being open to subclasses".to_owned()));
    match node.kind() {
        "method_declaration" | "constructor_declaration" => {
            if has("abstract") || (is_in_interface && node.child_by_field_name("body").is_none()) {
                shape.duty = Duty::Required;
            }
            shape.terms.extend(file.spell_children(node, "throws"));
            shape.demands.extend((has("public") || is_in_interface).then(|| "public".to_owned()));
            shape.is_implicit = is_among(IMPLICIT_METHODS, &file.spell_field(node, "name"));
            shape.calls.push(call(file, node));
        }
        "enum_constant" => shape.duty = Duty::Enumerated,
        kind if kind.ends_with("_declaration") && node.child_by_field_name("body").is_some() => {
            let methods = node.child_by_field_name("body").map(items_of).unwrap_or_default();
            let is_abstract =
                |it: &&Node| it.kind() == "method_declaration" && it.child_by_field_name("body").is_none();
            let is_asked = |it: &&Node| {
                it.kind() == "annotation_type_element_declaration" && it.child_by_field_name("value").is_none()
            };
            shape.terms.extend(methods.iter().filter(is_asked).map(|element| file.spell(*element)));
            shape.is_abstract = has("abstract") || kind == "interface_declaration";
            // A lambda can stand for it.
            shape.is_structural = kind == "interface_declaration" && methods.iter().filter(is_abstract).count() == 1;
            shape.promises.extend((!shape.is_abstract).then(|| "instances of its own".to_owned()));
            shape.promises.extend(file.spell_children(node, "superclass"));
            let listed = items_of(node).into_iter().filter(|child| child.kind() == "super_interfaces");
            shape.promises.extend(listed.flat_map(items_of).flat_map(items_of).map(|base| file.spell(base)));
            shape.terms.extend(file.spell_children(node, "type_parameters extends_interfaces permits"));
            shape.calls.extend((kind == "record_declaration").then(|| call(file, node)));
        }
        _ => (shape.value, shape.is_writable) = (file.type_of(node, "type"), is_open),
    }
}

fn call(file: &ParsedFile, node: Node) -> CallShape {
    let input = |parameter: Node| match parameter.kind() {
        "spread_parameter" => {
            let written = items_of(parameter).into_iter().find(|part| part.kind() != "modifiers");
            let written = written.map(|written| WrittenType::read(&file.spell(written), file.rules));
            Input { name: "…".to_owned(), way: InputWay::Rest, written, ..Input::default() }
        }
        _ => Input {
            name: file.spell_field(parameter, "name"),
            written: file.type_of(parameter, "type"),
            ..Input::default()
        },
    };
    let parameters = node.child_by_field_name("parameters").map(items_of).unwrap_or_default();
    CallShape {
        inputs: parameters.into_iter().filter(|it| !is_kind(*it, "receiver_parameter")).map(input).collect(),
        result: file.type_of(node, "type"),
        generics: file.spell_field(node, "type_parameters"),
        ..CallShape::default()
    }
}
