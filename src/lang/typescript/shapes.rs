//! What the declarations of TypeScript and JavaScript ask and promise.

use std::collections::BTreeSet;

use tree_sitter::Node;

use super::JAVASCRIPT;
use super::supply::supply;
use crate::base::text::Words;
use crate::lang::shapes::{descendants, has_child, is_kind};
use crate::lang::{CallShape, DeclShape, Duty, Input, InputWay, ParsedFile, Rigour, ShapeRules, Sorts, TypeExport};
use crate::resolve::Source;
use crate::syntax::{Def, Flags, items_of};

pub(super) static SHAPES: ShapeRules = ShapeRules {
    declare,
    types: &[
        (Sorts::all(), "any unknown"),
        (Sorts::TEXT, "string"),
        (Sorts::INTEGER.union(Sorts::FRACTION), "number"),
        (Sorts::TRUTH, "boolean"),
        (Sorts::NOTHING, "void undefined null"),
        (Sorts::LIST, "Array ReadonlyArray"),
        (Sorts::OBJECT, "URL Date RegExp Promise Map Set Uint8Array ArrayBuffer Buffer bigint symbol"),
    ],
    unread: "ambient_declaration",
    type_exports,
    rigour,
    supply: Some(supply),
    setters: "defineProperty defineProperties",
    ..ShapeRules::NONE
};

const FUNCTIONS: &str = "function_declaration generator_function_declaration function_expression generator_function \
    arrow_function method_definition";

fn type_exports(file: &ParsedFile) -> BTreeSet<TypeExport> {
    let mut found = BTreeSet::new();
    for statement in file.statements().into_iter().filter(|it| it.kind() == "export_statement") {
        let code = file.written(statement).trim_start_matches("export").trim_start();
        let rest = code.strip_prefix("type").map(str::trim_start);
        if rest.is_some_and(|rest| rest.starts_with('*')) {
            found.insert(TypeExport::AllOf(file.spell_field(statement, "source").replace('"', "")));
        }
        let listed = items_of(statement).into_iter().filter(|child| child.kind() == "export_clause").flat_map(items_of);
        let types = listed.filter(|item| rest.is_some() || has_child(*item, "type"));
        let names = types.filter_map(|item| item.child_by_field_name("alias").or(item.child_by_field_name("name")));
        found.extend(names.map(|name| TypeExport::Name(file.spell(name))));
    }
    found
}

fn rigour(source: &Source) -> Rigour {
    let has = |directive| source.text.as_str().contains(directive);
    let is_loose = source.language.is_none_or(|language| language == JAVASCRIPT || language.is_component());
    if has("@ts-nocheck") || (is_loose && !has("@ts-check")) { Rigour::Nothing } else { Rigour::Whole }
}

fn declare(file: &ParsedFile, node: Node, def: &Def, shape: &mut DeclShape) {
    let value = node.child_by_field_name("value").or(node.child_by_field_name("right"));
    shape.terms.extend(file.spell_children(node, "abstract * const"));
    let is_restricted = file.spell_children(node, "accessibility_modifier").iter().any(|word| word != "public");
    shape.promises.extend((!is_restricted).then(|| "public access".to_owned()));
    shape.demands.extend((!is_restricted).then(|| "public".to_owned()));
    if is_kind(node, "abstract_method_signature property_signature method_signature") || has_child(node, "abstract") {
        let is_member = !is_kind(node, "abstract_class_declaration") && !has_child(node, "?");
        let is_overload =
            node.kind() == "method_signature" && node.parent().is_some_and(|it| it.kind() == "class_body");
        shape
            .promises
            .extend((is_member && node.kind() != "property_signature").then(|| "being always there".to_owned()));
        shape.duty = if is_member && !is_overload { Duty::Required } else { Duty::Nothing };
    }
    match node.kind() {
        "class_declaration" | "abstract_class_declaration" | "class" => {
            shape.is_abstract = node.kind() == "abstract_class_declaration";
            shape.terms.extend(file.spell_children(node, "type_parameters"));
            // A member with a computed name, such as an iterator, is no symbol.
            let members = node.child_by_field_name("body").map(items_of).unwrap_or_default();
            shape.promises.extend(members.into_iter().flat_map(|it| file.spell_children(it, "computed_property_name")));
            let heritage = items_of(node).into_iter().filter(|child| child.kind() == "class_heritage");
            shape.promises.extend(heritage.flat_map(items_of).map(|clause| file.spell(clause)));
        }
        "interface_declaration" | "type_alias_declaration" => {
            (shape.is_structural, shape.is_abstract) = (true, true);
            shape.terms.extend(file.spell_children(node, "type_parameters extends_type_clause"));
            match node.child_by_field_name("body").or(value) {
                Some(body) if is_kind(body, "interface_body object_type") => members(file, body, shape),
                Some(function) if function.kind() == "function_type" => shape.calls.push(call(file, function)),
                _ => shape.value = file.type_of(node, "value"),
            }
        }
        _ if node.parent().is_some_and(|parent| parent.kind() == "enum_body") => shape.duty = Duty::Enumerated,
        _ if has_child(node, "set") => {
            let first = call(file, node).inputs.into_iter().next();
            shape.is_writable = true;
            shape.value = shape.value.take().or(first.and_then(|input| input.written));
        }
        _ if has_child(node, "get") => {
            shape.value = file.type_of(node, "return_type");
            shape.inferred = if shape.value.is_none() { file.spell_field(node, "body") } else { String::new() };
        }
        _ if node.child_by_field_name("parameters").is_some() => function(file, node, shape),
        _ => {
            shape.is_writable = def.is(Flags::MEMBER) && !has_child(node, "readonly");
            variable(file, node, value, shape);
        }
    }
}

fn variable(file: &ParsedFile, node: Node, value: Option<Node>, shape: &mut DeclShape) {
    let annotated = node.child_by_field_name("type").and_then(|annotation| annotation.named_child(0));
    match (annotated, value) {
        (Some(signature), _) if signature.kind() == "function_type" && !has_child(node, "?") => {
            shape.calls.push(call(file, signature));
        }
        (Some(_), _) => {
            let written = file.type_of(node, "type");
            shape.value = if has_child(node, "?") { written.map(|it| it.or("undefined", file.rules)) } else { written };
        }
        (None, Some(value)) if is_kind(value, FUNCTIONS) => function(file, value, shape),
        (None, Some(value)) if value.kind() != "class" => {
            shape.inferred += &file.spell(value);
            shape.made.push(file.value(value));
        }
        (None, _) => {}
    }
}

fn function(file: &ParsedFile, node: Node, shape: &mut DeclShape) {
    let body = node.child_by_field_name("body");
    // Callers see the overloads, and not the function that implements them.
    if body.is_some() && !shape.calls.is_empty() {
        return;
    }
    let mut call = call(file, node);
    if let Some(body) = body.filter(|_| call.result.is_none() && file.spell_field(node, "name") != "constructor") {
        let inside = descendants(body, &|inner| !is_kind(inner, FUNCTIONS));
        let returns = inside.iter().filter(|inner| inner.kind() == "return_statement");
        let mut values = Vec::from_iter(returns.map(|statement| statement.named_child(0)));
        values.extend((body.kind() != "statement_block").then_some(Some(body)));
        if !values.is_empty() {
            shape.inferred = file.spell(body);
            shape.made.extend(values.iter().flatten().map(|value| file.value(*value)));
        } else if !has_child(node, "*") && !has_child(body, "throw_statement") {
            values.push(None);
        }
        call.returned = (!values.is_empty()).then(|| file.type_of_values(&values));
    }
    shape.calls.push(call);
}

/// Named members are symbols of their own.
fn members(file: &ParsedFile, body: Node, shape: &mut DeclShape) {
    for member in items_of(body) {
        let is_named = member.child_by_field_name("name").is_some_and(|name| name.kind() == "property_identifier");
        match member.kind() {
            "call_signature" => shape.calls.push(call(file, member)),
            _ if is_named => {}
            _ => drop(shape.terms.insert(file.spell(member))),
        }
    }
}

fn call(file: &ParsedFile, node: Node) -> CallShape {
    let listed = node.child_by_field_name("parameters").map(items_of);
    let parameters = listed.unwrap_or_else(|| Vec::from_iter(node.child_by_field_name("parameter")));
    let (this, inputs): (Vec<_>, Vec<_>) =
        parameters.into_iter().partition(|parameter| file.spell_field(*parameter, "pattern") == "this");
    let this = this.into_iter().map(|parameter| file.spell(parameter));
    let body = node.child_by_field_name("body").map_or("", |body| file.written(body));
    CallShape {
        inputs: inputs.into_iter().map(|parameter| input(file, parameter, body)).collect(),
        result: file.type_of(node, "return_type"),
        is_async: has_child(node, "async") && node.child_by_field_name("return_type").is_none(),
        generics: this.chain([file.spell_field(node, "type_parameters")]).collect(),
        ..CallShape::default()
    }
}

fn input(file: &ParsedFile, node: Node, body: &str) -> Input {
    let pattern = node.child_by_field_name("pattern").or(node.child_by_field_name("left")).unwrap_or(node);
    let name = if is_kind(pattern, "identifier rest_pattern") { file.spell(pattern) } else { "{…}".to_owned() };
    let has_default = node.child_by_field_name("value").is_some() || node.kind() == "assignment_pattern";
    let is_untyped = file.source.language == Some(JAVASCRIPT);
    let in_place = node.child_by_field_name("type").and_then(|annotation| annotation.named_child(0));
    let members = in_place.filter(|written| written.kind() == "object_type").map(items_of).unwrap_or_default();
    let required = members.into_iter().filter(|member| !has_child(*member, "?") && member.kind() != "index_signature");
    Input {
        way: if pattern.kind() == "rest_pattern" { InputWay::Rest } else { InputWay::Position },
        is_optional: has_default || node.kind() == "optional_parameter" || (is_untyped && is_tested_for(&name, body)),
        written: file.type_of(node, "type"),
        keys: required.map(|member| file.spell_field(member, "name")).filter(|key| !key.is_empty()).collect(),
        name,
    }
}

/// JavaScript has no other way to say that a parameter with no default may be left out.
fn is_tested_for(name: &str, body: &str) -> bool {
    Words::new([name]).find(body.as_bytes()).any(|span| {
        let (before, after) = (body[..span.range().start].trim_end(), body[span.range().end..].trim_start());
        ["||", "?", "&&", "== null", "!= null", "=== undefined", "!== undefined"].iter().any(|it| after.starts_with(it))
            || before.ends_with("typeof")
            || (after.starts_with(')') && ["!", "if (", "if("].iter().any(|it| before.ends_with(it)))
    })
}
