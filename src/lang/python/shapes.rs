//! What Python's declarations ask and promise, and how a consumer is given a package's source.

use tree_sitter::Node;

use super::PYTHON;
use super::roots::module_roots;
use crate::base::text::is_among;
use crate::lang::shapes::{descendants, has_child, is_kind};
use crate::lang::{
    CallShape, DeclShape, Duty, Input, InputWay, ParsedFile, Rigour, ShapeRules, Sorts, Supply, Wiring, WrittenType,
};
use crate::syntax::{Def, Flags, items_of};

pub(super) static SHAPES: ShapeRules = ShapeRules {
    declare,
    types: &[
        (Sorts::all(), "Any t.Any typing.Any object"),
        (Sorts::TEXT, "str"),
        (Sorts::INTEGER.union(Sorts::TRUTH), "int"),
        (Sorts::INTEGER.union(Sorts::TRUTH).union(Sorts::FRACTION), "float"),
        (Sorts::TRUTH, "bool"),
        (Sorts::NOTHING, "None"),
        (Sorts::LIST, "list List tuple Tuple"),
        (Sorts::RECORD, "dict Dict"),
        (Sorts::OBJECT, "bytes set frozenset Path datetime timedelta Decimal UUID"),
    ],
    fallback: "__getattr__",
    vague_types: "Any Unknown",
    rigour: |_| Rigour::Declared,
    supply: Some(supply),
    setters: "setattr __setattr__ __dict__ globals",
    ..ShapeRules::NONE
};

/// The decorators that change nothing for a caller, or that the shape tells of in another way.
const QUIET_DECORATORS: &str = "overload override final deprecated abstractmethod staticmethod classmethod property \
    cached_property getter setter deleter cache lru_cache dataclass runtime_checkable";
/// The decorators and the bases that make a constructor of a class's fields.
const RECORD_MAKERS: &str = "dataclass define frozen mutable NamedTuple BaseModel Struct";
/// The special methods that a class does as well without, or that only the class itself runs.
const GIVEN_METHODS: &str = "__init__ __new__ __post_init__ __init_subclass__ __repr__ __str__ __del__ __dir__";
/// The name of a type that a generator can be has one of these in it.
const LAZY_TYPES: [&str; 4] = ["Iter", "Generator", "Any", "ContextManager"];

fn declare(file: &ParsedFile, node: Node, def: &Def, shape: &mut DeclShape) {
    let decorators = decorators(file, node);
    let has = |name: &str| decorators.iter().any(|decorator| last_name(decorator) == name);
    let telling = decorators.iter().filter(|decorator| !is_among(QUIET_DECORATORS, last_name(decorator)));
    shape.terms.extend(telling.map(|decorator| format!("@{decorator}")));
    let owner = node.parent().into_iter().flat_map(|parent| std::iter::successors(Some(parent), Node::parent));
    let owner = owner.take(3).find(|owner| owner.kind() == "class_definition");
    let marks = owner.map(|owner| marks(file, owner)).unwrap_or_default();
    let is_in = |name: &str| marks.iter().any(|mark| last_name(mark) == name);
    if has("abstractmethod") || (is_in("Protocol") && (node.kind() != "function_definition" || is_stub(file, node))) {
        shape.duty = Duty::Required;
    }
    match node.kind() {
        "class_definition" => class(file, node, shape),
        "function_definition" if def.is(Flags::SETTER) => shape.is_writable = true,
        "function_definition" if def.is(Flags::GETTER) => {
            shape.value = annotation(file, node, "return_type");
            shape.is_writable |= has("cached_property");
        }
        // Callers see the overloads, and not the function that implements them.
        "function_definition" if !has("overload") && !shape.calls.is_empty() => {}
        "function_definition" => {
            let (mut call, name) = (call(file, node, shape), file.spell_field(node, "name"));
            if call.is_generator && (has("contextmanager") || has("asynccontextmanager")) {
                (call.is_generator, call.returned) = (false, Some(WrittenType::read("a context manager", file.rules)));
            }
            shape.is_implicit = name.starts_with("__") && name.ends_with("__") && !is_among(GIVEN_METHODS, &name);
            if def.is(Flags::MEMBER) && !def.is(Flags::STATIC) && call.inputs.first().is_some_and(Input::is_positional)
            {
                call.inputs.remove(0);
                call.has_receiver = !def.is(Flags::CLASS_METHOD);
            }
            shape.calls.push(call);
        }
        "type_alias_statement" => shape.value = annotation(file, node, "right"),
        "assignment" => {
            let written = file.spell_field(node, "type");
            let is_total = !marks.iter().any(|mark| mark == "total=False");
            if is_in("TypedDict")
                && last_name(&written) != "NotRequired"
                && (is_total || last_name(&written) == "Required")
            {
                shape.duty = Duty::Required;
            }
            let is_in_enum = marks.iter().any(|mark| last_name(mark).ends_with("Enum"));
            if is_in_enum && !file.spell_field(node, "left").starts_with('_') {
                shape.duty = Duty::Enumerated;
            }
            let is_alias = last_name(&written) == "TypeAlias"
                || (written.is_empty() && ["Literal", "Union"].contains(&last_name(&file.spell_field(node, "right"))));
            shape.value = shape.value.take().or(annotation(file, node, if is_alias { "right" } else { "type" }));
            // The values of an enum's members are not what their names stand for.
            let is_plain = shape.value.is_none() && !def.is(Flags::MEMBER);
            shape.made.extend(node.child_by_field_name("right").filter(|_| is_plain).map(|it| file.value(it)));
            shape.is_writable = def.is(Flags::MEMBER);
        }
        _ => {}
    }
}

fn class(file: &ParsedFile, node: Node, shape: &mut DeclShape) {
    let marks = marks(file, node);
    let has = |names: &str| marks.iter().any(|mark| is_among(names, last_name(mark)));
    let body = node.child_by_field_name("body").map(items_of).unwrap_or_default();
    shape.is_structural = has("Protocol TypedDict");
    shape.is_abstract = shape.is_structural
        || has("ABC ABCMeta")
        || body.iter().any(|item| file.spell_children(*item, "decorator").concat().contains("abstractmethod"));
    let bases = node.child_by_field_name("superclasses").map(items_of).unwrap_or_default();
    shape.promises.extend(bases.into_iter().map(|base| file.spell(base)).filter(|base| base != "object"));
    shape.terms.extend(marks.iter().any(|mark| mark.contains("frozen=True")).then(|| "frozen".to_owned()));

    let fields = body.iter().filter_map(|statement| statement.named_child(0)).filter(|it| it.kind() == "assignment");
    let mut is_named = has("BaseModel") || marks.iter().any(|mark| mark.contains("kw_only=True"));
    let mut inputs = Vec::new();
    for field in fields.filter(|_| has(RECORD_MAKERS)) {
        let (written, value) = (file.spell_field(field, "type"), file.spell_field(field, "right"));
        is_named |= last_name(&written) == "KW_ONLY";
        if written.is_empty() || is_among("ClassVar KW_ONLY", last_name(&written)) || value.contains("init=False") {
            continue;
        }
        // A call of `field` only describes the field, unless it gives a default.
        let arguments = value.split_once('(').filter(|_| is_among("field Field", last_name(&value)));
        let gives_default = |(_, arguments): (&str, &str)| {
            let first = arguments.split([',', ')']).next().unwrap_or_default();
            ["default=", "factory="].iter().any(|key| arguments.contains(key))
                || !(first.is_empty() || first == "..." || first.contains('='))
        };
        inputs.push(Input {
            name: file.spell_field(field, "left"),
            way: if is_named || value.contains("kw_only=True") { InputWay::Name } else { InputWay::Either },
            is_optional: arguments.map_or(!value.is_empty(), gives_default),
            written: annotation(file, field, "type"),
            ..Input::default()
        });
    }
    let has_own = body.iter().any(|item| file.spell_field(*item, "name") == "__init__");
    shape.width = has("NamedTuple").then_some(inputs.len());
    if has(RECORD_MAKERS) && !has_own {
        shape.inherits_inputs = true;
        shape.calls.push(CallShape { inputs, ..CallShape::default() });
    }
}

fn call(file: &ParsedFile, node: Node, shape: &mut DeclShape) -> CallShape {
    let body = node.child_by_field_name("body");
    let enters = |inner: Node| !is_kind(inner, "function_definition lambda class_definition");
    let inside = body.map(|body| descendants(body, &enters)).unwrap_or_default();
    let (mut inputs, mut way) = (Vec::<Input>::new(), InputWay::Either);
    for parameter in node.child_by_field_name("parameters").map(items_of).unwrap_or_default() {
        let typed = parameter.named_child(0).filter(|_| parameter.kind() == "typed_parameter");
        let pattern = parameter.child_by_field_name("name").or(typed).unwrap_or(parameter);
        let mut input = Input {
            name: file.spell(pattern),
            way,
            is_optional: parameter.child_by_field_name("value").is_some(),
            written: annotation(file, parameter, "type"),
            ..Input::default()
        };
        match pattern.kind() {
            "positional_separator" => inputs.iter_mut().for_each(|earlier| earlier.way = InputWay::Position),
            "keyword_separator" => way = InputWay::Name,
            "list_splat_pattern" => (input.way, way) = (InputWay::Rest, InputWay::Name),
            "dictionary_splat_pattern" => {
                let strings = inside.iter().filter(|inner| inner.kind() == "string_content");
                let words = strings.map(|string| file.written(*string)).filter(|text| !text.contains(' '));
                (input.way, input.keys) = (InputWay::Keywords, words.map(str::to_owned).collect());
            }
            _ => {}
        }
        inputs.extend((!pattern.kind().ends_with("_separator")).then_some(input));
    }
    let returns = inside.iter().filter(|inner| inner.kind() == "return_statement");
    let mut values = Vec::from_iter(returns.map(|statement| statement.named_child(0)));
    if values.is_empty() && !is_stub(file, node) {
        values.push(None);
    }
    let yields = inside.iter().any(|inner| inner.kind() == "yield");
    let is_told = !values.is_empty() && !yields;
    let result = annotation(file, node, "return_type");
    shape.made.extend(values.iter().flatten().map(|value| file.value(*value)));
    CallShape {
        inputs,
        returned: (is_told && result.is_none()).then(|| file.type_of_values(&values)),
        is_generator: yields
            && !result.as_ref().is_some_and(|it| LAZY_TYPES.iter().any(|lazy| it.to_string().contains(lazy))),
        result,
        is_async: has_child(node, "async"),
        ..CallShape::default()
    }
}

/// Whether a function leaves its work to an override.
fn is_stub(file: &ParsedFile, function: Node) -> bool {
    let last = function.child_by_field_name("body").and_then(|body| items_of(body).pop());
    last.is_some_and(|last| last.kind() == "raise_statement" || file.written(last).starts_with(['.', '"', '\'']))
}

/// A type may be written in a string.
fn annotation(file: &ParsedFile, node: Node, field: &str) -> Option<WrittenType> {
    let spelled = file.spell(node.child_by_field_name(field)?);
    let quoted = spelled.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).filter(|inner| !inner.contains('"'));
    Some(WrittenType::read(&quoted.map_or(spelled.clone(), |inner| inner.replace(' ', "")), file.rules))
}

fn decorators(file: &ParsedFile, node: Node) -> Vec<String> {
    let whole = node.parent().filter(|parent| parent.kind() == "decorated_definition");
    let written = whole.map(|whole| file.spell_children(whole, "decorator")).unwrap_or_default();
    written.into_iter().map(|decorator| decorator.trim_start_matches('@').to_owned()).collect()
}

/// The decorators of a class, and all that is in its parentheses.
fn marks(file: &ParsedFile, class: Node) -> Vec<String> {
    let bases = class.child_by_field_name("superclasses").map(items_of).unwrap_or_default();
    decorators(file, class).into_iter().chain(bases.into_iter().map(|base| file.spell(base))).collect()
}

/// `c` of `a.b.c(d)`, `a.c[d]` or `key=c`.
fn last_name(spelled: &str) -> &str {
    spelled.split(['(', '[']).next().and_then(|path| path.rsplit(['.', '=']).next()).unwrap_or_default()
}

/// The search path outranks what is installed. The consumer comes first, since both may have a package of tests.
fn supply(supply: &Supply) -> Wiring {
    let (snapshot, packages) = (&supply.resolver.snapshot, supply.resolver.packages().of_family(PYTHON));
    let own = packages.iter().filter(|package| snapshot.repo_of(&package.root) == supply.consumer);
    let roots = own.chain(supply.packages).map(|package| &package.root);
    let roots = roots.chain(supply.providers.iter().map(|repo| &repo.root));
    let folders = roots.flat_map(|root| module_roots(snapshot, root)).map(|folder| (supply.inward)(&folder));
    let users = supply.resolver.env().get("PYTHONPATH").into_iter().flat_map(std::env::split_paths);
    let path = std::env::join_paths(folders.chain(users)).ok().and_then(|path| path.into_string().ok());
    Wiring { variables: Vec::from_iter(path.map(|path| ("PYTHONPATH", path))), ..Wiring::default() }
}
