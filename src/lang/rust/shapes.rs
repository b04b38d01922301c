//! What Rust's declarations ask and promise.

use tree_sitter::Node;

use super::supply::{CARGO_CHECK, supply};
use crate::base::text::{is_among, is_word_char};
use crate::lang::shapes::{has_child, is_kind};
use crate::lang::{CallShape, DeclShape, Duty, Input, ParsedFile, ShapeRules, Sorts, WrittenType};
use crate::resolve::Decl;
use crate::syntax::{Def, items_of};

pub(super) static SHAPES: ShapeRules = ShapeRules {
    declare,
    types: &[
        (Sorts::TEXT, "&str"),
        (Sorts::INTEGER, "u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize"),
        (Sorts::FRACTION, "f32 f64"),
        (Sorts::TRUTH, "bool"),
        (Sorts::NOTHING, "()"),
        (Sorts::LIST, "Vec"),
        (Sorts::RECORD, "Option Result"),
        (Sorts::OBJECT, "String char Duration PathBuf"),
    ],
    unread: "macro_invocation",
    supply: Some(supply),
    compiler: Some(&CARGO_CHECK),
    derives,
    ..ShapeRules::NONE
};

/// The attributes that make no user's code wrong.
const QUIET_ATTRIBUTES: &str =
    "doc inline cold allow expect warn deny must_use deprecated track_caller default repr serde error rustfmt";
/// A type that holds one of these, in any field, cannot go to another thread or be shared with one.
const THREAD_BOUND: &str = "Rc Weak Cell RefCell UnsafeCell OnceCell NonNull MutexGuard Receiver dyn";
/// The standard traits, each with the methods that a type gets from it.
const GIVEN_METHODS: &[(&str, &str)] = &[
    ("Default", "default"),
    ("Clone", "clone clone_from to_owned"),
    ("PartialEq", "eq ne"),
    ("PartialOrd", "partial_cmp lt le gt ge"),
    ("Ord", "cmp max min clamp"),
    ("Hash", "hash"),
    ("Debug", "fmt"),
    ("Display", "fmt to_string"),
    ("Error", "to_string source"),
    ("From", "from into"),
    ("TryFrom", "try_from try_into"),
];

/// Another macro is taken to give the method that it is named after, as `Builder` does.
fn derives(file: &ParsedFile, owner: &Decl, name: &str) -> bool {
    let implemented = file.source.facts.defs().filter(|(_, def)| file.source.text.slice(def.name) == owner.name());
    let implemented = implemented.flat_map(|(_, def)| &def.bases).filter_map(|base| base.token());
    let derived = file.shape(owner.id).promises;
    let mut traits = derived.iter().map(String::as_str).chain(implemented.map(|base| file.source.word(base)));
    traits.any(|given| {
        given.eq_ignore_ascii_case(name)
            || GIVEN_METHODS.iter().any(|(standard, methods)| *standard == given && is_among(methods, name))
    })
}

fn declare(file: &ParsedFile, node: Node, _def: &Def, shape: &mut DeclShape) {
    attributes(file, node, shape);
    let block = node.parent().filter(|list| list.kind() == "declaration_list").and_then(|list| list.parent());
    let is_in = |kind| block.is_some_and(|block| block.kind() == kind);
    let generics = |node| file.spell_children(node, "type_parameters where_clause");
    if let Some(block) = block.filter(|_| is_in("impl_item")) {
        shape.terms.extend(generics(block).into_iter().chain([file.spell_field(block, "type")]));
        attributes(file, block, shape);
    }
    let has_default = ["body", "value"].iter().any(|field| node.child_by_field_name(field).is_some());
    if is_in("trait_item") && !has_default {
        shape.duty = Duty::Required;
    }
    match node.kind() {
        "function_item" | "function_signature_item" => {
            let call = function(file, node, shape);
            shape.calls.push(call);
        }
        "struct_item" | "enum_item" | "union_item" | "enum_variant" => {
            shape.terms.extend(generics(node));
            shape.duty = if node.kind() == "enum_variant" { Duty::Matched } else { Duty::Nothing };
            fields(file, node, shape);
        }
        "trait_item" => {
            shape.is_abstract = true;
            shape.terms.extend(file.spell_children(node, "type_parameters where_clause trait_bounds unsafe"));
            // One method with type parameters is enough to rule out `dyn`.
            let methods = node.child_by_field_name("body").map(items_of).unwrap_or_default();
            let rules_out_dyn = |method: &Node| {
                let parameters = file.spell_field(*method, "parameters");
                let is_generic = file.spell_field(*method, "type_parameters").contains(char::is_uppercase)
                    || parameters.contains("impl ")
                    || !parameters.contains("self")
                    || file.spell_field(*method, "return_type") == "Self";
                is_kind(*method, "function_item function_signature_item const_item")
                    && is_generic
                    && !file.spell_children(*method, "where_clause").concat().contains("Self:Sized")
            };
            shape.promises.extend((!methods.iter().any(rules_out_dyn)).then(|| "use as `dyn`".to_owned()));
        }
        "impl_item" => {
            shape.terms.extend(generics(node));
            let items = node.child_by_field_name("body").map(items_of).unwrap_or_default();
            shape.terms.extend(items.into_iter().filter(|item| item.kind() == "type_item").map(|it| file.spell(it)));
        }
        "macro_definition" => shape.terms.extend(file.spell_children(node, "macro_rule")),
        _ => {
            shape.terms.extend(file.spell_children(node, "type_parameters trait_bounds const static"));
            shape.value = file.type_of(node, "type");
            shape.duty = if node.kind() == "field_declaration" { Duty::Required } else { shape.duty };
        }
    }
}

fn attributes(file: &ParsedFile, node: Node, shape: &mut DeclShape) {
    let above = std::iter::successors(node.prev_named_sibling(), Node::prev_named_sibling);
    let above = above.take_while(|sibling| sibling.is_extra() || sibling.kind() == "attribute_item");
    for attribute in above.filter(|sibling| !sibling.is_extra()).map(|attribute| file.spell(attribute)) {
        let mut words = attribute.split(|c| !is_word_char(c)).filter(|word| !word.is_empty());
        match words.next().unwrap_or_default() {
            "derive" => shape.promises.extend(words.map(str::to_owned)),
            "non_exhaustive" => shape.is_extensible = true,
            name if is_among(QUIET_ATTRIBUTES, name) => {}
            _ => drop(shape.terms.insert(attribute.clone())),
        }
    }
}

fn function(file: &ParsedFile, node: Node, shape: &mut DeclShape) -> CallShape {
    let modifiers = file.spell_children(node, "function_modifiers").concat();
    shape.terms.extend(modifiers.contains("unsafe").then(|| "unsafe".to_owned()));
    shape.promises.extend(modifiers.contains("const").then(|| "const".to_owned()));
    let mut call = CallShape {
        result: file.type_of(node, "return_type").or_else(|| Some(WrittenType::read("()", file.rules))),
        is_async: modifiers.contains("async"),
        generics: file.spell_children(node, "type_parameters where_clause").concat(),
        ..CallShape::default()
    };
    // A future or an `impl` type is `Send` only while all that its code holds is.
    if call.is_async || file.spell_field(node, "return_type").contains("impl ") {
        shape.inferred = file.spell_field(node, "body");
    }
    for parameter in node.child_by_field_name("parameters").map(items_of).unwrap_or_default() {
        let name = file.spell_field(parameter, "pattern");
        if parameter.kind() == "self_parameter" || name == "self" {
            call.has_receiver = true;
            shape.terms.insert(file.spell(parameter).trim_start_matches("mut ").to_owned());
        } else if parameter.kind() == "parameter" {
            call.inputs.push(Input { name, written: file.type_of(parameter, "type"), ..Input::default() });
        }
    }
    call
}

/// Named fields and variants are symbols of their own. A tuple is called.
fn fields(file: &ParsedFile, node: Node, shape: &mut DeclShape) {
    let body = node.child_by_field_name("body");
    let spelled = file.spell_field(node, "body");
    let bound = Vec::from_iter(spelled.split(|c| !is_word_char(c)).filter(|word| is_among(THREAD_BOUND, word)));
    if bound.is_empty() && !spelled.contains("*const") && !spelled.contains("*mut") {
        shape.promises.insert("Send and Sync".to_owned());
    }
    shape.promises.extend(body.is_none().then(|| "a value of its name".to_owned()));
    let Some(tuple) = body.filter(|body| body.kind() == "ordered_field_declaration_list") else { return };
    let types = Vec::from_iter(tuple.children_by_field_name("type", &mut tuple.walk()));
    let is_public = |field: &Node| {
        node.kind() == "enum_variant" || field.prev_sibling().is_some_and(|before| file.written(before) == "pub")
    };
    let input = |(index, field): (usize, &Node)| Input {
        name: index.to_string(),
        written: Some(WrittenType::read(&file.spell(*field), file.rules)),
        ..Input::default()
    };
    let public = types.iter().enumerate().filter(|(_, field)| is_public(field));
    shape.promises.extend(public.map(|(index, field)| format!("the field {index}: {}", file.spell(*field))));
    if types.iter().all(is_public) && (node.kind() == "enum_variant" || has_child(node, "visibility_modifier")) {
        shape.calls.push(CallShape { inputs: types.iter().enumerate().map(input).collect(), ..CallShape::default() });
    }
}
