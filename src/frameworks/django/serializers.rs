//! The REST framework's serializers. A key keeps its name, and `source` leads it to the renamed field.

use std::sync::Arc;

use super::FAMILY;
use super::exposures::{FieldListing, ModelClass, ModelClassKind, end_of, first_entry, handed_on, indentation, spells};
use super::instances::Inferred;
use super::lookups::model_of_class;
use super::models;
use crate::base::model::{Role, Span, SymbolKind};
use crate::frameworks::code::{class_at, function_at, pieces, strings_spelling};
use crate::frameworks::values::members;
use crate::frameworks::{Code, Contract, Frameworks, Tie};
use crate::resolve::{Decl, Source};
use crate::syntax::Expr;

/// The mappings that go by the keys that clients see.
const BY_KEY: &str = "fields data initial_data errors query_params to_representation";

/// The places where a serializer's code names the model's field. Those of `lookups` that are its keys are kept.
pub(super) fn ties(cx: &Frameworks, serializer: &ModelClass, field: &Decl, lookups: &[Tie]) -> Vec<Tie> {
    let (name, options) = (field.name(), &serializer.options);
    let is_key = |tie: &&Tie| tie.source == options.source && options.def().whole.covers(tie.span) && tie.is_sure;
    let is_listed = serializer.listing(cx, name) == FieldListing::Named;
    let mut ties: Vec<_> =
        lookups.iter().filter(|tie| is_listed && is_key(tie)).map(|tie| tie.clone().kept()).collect();
    let reason = format!("{} goes by the field's name here", serializer.class.name());
    for path in sources(cx, serializer) {
        let first = path.expr.string().and_then(|span| pieces(&path.source, span, ".").next());
        ties.extend(first.filter(|(_, first)| *first == name).map(|(span, _)| Tie::new(&path.source, span, &reason)));
    }
    for source in cx.holding(FAMILY, [name]) {
        let keys = Code::keys(&source, name);
        for span in strings_spelling(&source, name) {
            let mapping = keys.iter().find(|key| key.span == span).map(|key| &key.mapping);
            let is_ours = match mapping {
                Some(mapping) if is_validated(cx, mapping) => is_validated_by(cx, serializer, mapping),
                Some(mapping) if is_outside(cx, mapping) => None,
                _ => is_near(cx, serializer, &source, span).then_some(false),
            };
            ties.extend(is_ours.map(|is_sure| Tie::new(&source, span, &reason).sure_if(is_sure)));
        }
        // What `save` is given joins the validated data.
        for call in Code::calls_of(&source, "save") {
            let Some(((span, _), saver)) =
                call.entries().find(|(key, _)| source.text.slice(*key) == name).zip(call.receiver())
            else {
                continue;
            };
            let is_ours = is_serializer(cx, serializer, &saver);
            ties.extend(
                is_ours.map(|is_sure| Tie::new(&source, span, &reason).with_role(Role::Write).sure_if(is_sure)),
            );
        }
    }
    ties
}

/// The `source` of each field that has one.
fn sources(cx: &Frameworks, serializer: &ModelClass) -> Vec<Code> {
    let declared = members(&serializer.class).into_iter().map(|member| Code::value_of(&member));
    let extra = serializer.option(cx, "extra_kwargs");
    let extra = extra.iter().flat_map(Code::entries).map(|(_, options)| options);
    declared.chain(extra).filter_map(|field| field.entry("source")).collect()
}

/// Whether a value is sure to be the serializer. Nothing, if it cannot be.
fn is_serializer(cx: &Frameworks, serializer: &ModelClass, value: &Code) -> Option<bool> {
    let of_view = || {
        let view = class_at(&value.source, value.span()?.start)
            .filter(|view| cx.member(view, "get_serializer_class").is_none())?;
        let is_views = value.is("serializer") && cx.values(value).iter().all(|made| made.is("get_serializer"));
        cx.symbol(&Code::value_of(&cx.member(&view, "serializer_class").filter(|_| is_views)?))
    };
    let class = Inferred::of(cx, value).instance().or_else(of_view);
    class.map_or(Some(false), |class| is_for(cx, serializer, &class))
}

fn is_for(cx: &Frameworks, serializer: &ModelClass, class: &Decl) -> Option<bool> {
    serializer.is_related_to(cx, class).then(|| serializer.is_base_of(cx, class))
}

/// The name under which a mapping is some serializer's validated data, whose keys are the fields' sources.
fn validated(cx: &Frameworks, mapping: &Code) -> Option<Code> {
    let is_given_to_validate = |value: &Code| {
        let parameter = cx.symbol(value).filter(|symbol| symbol.kind() == SymbolKind::Parameter);
        parameter.and_then(|parameter| parameter.parent()).is_some_and(|function| function.name() == "validate")
            && !value.is("self")
    };
    cx.trace(mapping, |value| {
        (value.is("validated_data to_internal_value run_validation") || is_given_to_validate(value))
            .then(|| value.clone())
    })
}

fn is_validated(cx: &Frameworks, mapping: &Code) -> bool {
    validated(cx, mapping).is_some()
}

/// Whether a mapping is sure to be this serializer's validated data. Nothing, if it cannot be.
fn is_validated_by(cx: &Frameworks, serializer: &ModelClass, mapping: &Code) -> Option<bool> {
    let data = validated(cx, mapping)?;
    match data.receiver().filter(|owner| !owner.is("super")) {
        Some(owner) => is_serializer(cx, serializer, &owner),
        None => class_at(&data.source, data.span()?.start).map_or(Some(false), |class| is_for(cx, serializer, &class)),
    }
}

fn is_outside(cx: &Frameworks, mapping: &Code) -> bool {
    let mut errors = Code::calls_of(&mapping.source, "ValidationError");
    cx.trace(mapping, |value| (value.is(BY_KEY) && value.receiver().is_some()).then_some(())).is_some()
        || errors.any(|error| error.item(0).as_ref() == Some(mapping))
}

/// Whether a place is in the serializer's class, or in a function that reads validated data.
fn is_near(cx: &Frameworks, serializer: &ModelClass, source: &Arc<Source>, span: Span) -> bool {
    let reads_it = |function: Decl| {
        let data = source.facts.tokens_in(function.def().whole).map(|(token, _)| Code::token(source, token));
        data.filter(|data| data.is("validated_data")).any(|data| is_validated_by(cx, serializer, &data).is_some())
    };
    let mut classes = std::iter::successors(class_at(source, span.start), Decl::owner);
    classes.any(|class| serializer.is_related_to(cx, &class)) || function_at(source, span.start).is_some_and(reads_it)
}

/// The edit that keeps a key, or what stands in its way.
pub(super) fn keep(cx: &Frameworks, serializer: &ModelClass, old: &str, new: &str) -> Vec<Contract> {
    let declared = cx.member(&serializer.class, old).map(|declared| Code::value_of(&declared));
    let extra = serializer.option(cx, "extra_kwargs");
    let options = declared.clone().or_else(|| extra.as_ref()?.entry(old));
    if options.as_ref().is_some_and(|options| options.is("SerializerMethodField") || options.entry("source").is_some())
    {
        return Vec::new();
    }
    if let Some(why) = leak(cx, serializer, old).or_else(|| ordering_by_sources(cx, serializer)) {
        return vec![serializer.breaks(old, &why)];
    }
    let source = format!("\"source\": \"{new}\"");
    let edit = match (declared, options, extra) {
        _ if is_shared(cx, serializer, old) => None,
        (Some(field), ..) => with_source(cx, &field, new),
        (None, Some(options), _) => first_entry(&options, &source),
        (None, None, Some(extra)) if extra.spreads().next().is_none() => {
            first_entry(&extra, &format!("\"{old}\": {{{source}}}"))
        }
        (None, None, Some(_)) => None,
        (None, None, None) => cx.member(&serializer.options, "fields").map(|fields| {
            (end_of(&fields), format!("\n{}extra_kwargs = {{\"{old}\": {{{source}}}}}", indentation(&fields)))
        }),
    };
    let Some((span, text)) = edit else {
        return vec![serializer.breaks(old, &format!("needs `source=\"{new}\"` for it"))];
    };
    let note = format!("{} keeps the key `{old}`, with the renamed field as its `source`", serializer.class.name());
    vec![Contract::Keeps { source: Arc::clone(&serializer.class.source), span, text, note }]
}

/// Whether another class has a say in the field, so that one edit cannot be known to serve all.
fn is_shared(cx: &Frameworks, serializer: &ModelClass, name: &str) -> bool {
    let is_inherited =
        |member: Option<Decl>, owner: &Decl| member.is_some_and(|member| member.owner().as_ref() != Some(owner));
    let sources = cx.holding(FAMILY, [name]);
    let mut declarers =
        sources.iter().flat_map(|source| source.symbols_named(name)).filter_map(|member| member.owner());
    is_inherited(cx.member(&serializer.options, "extra_kwargs"), &serializer.options)
        || declarers.any(|class| class != serializer.class && serializer.is_related_to(cx, &class))
}

/// The edit that gives a declared field a `source`.
fn with_source(cx: &Frameworks, field: &Code, name: &str) -> Option<(Span, String)> {
    let has_own_constructor = cx.symbol(&field.callee()).is_some_and(|class| cx.member(&class, "__init__").is_some());
    let whole = field.span().filter(|_| field.is_call() && !has_own_constructor && field.spreads().next().is_none())?;
    let (at, comma) = field.operands().last().map_or((whole.end - 1, ""), |last| (last.span.end, ", "));
    Some((Span { start: at, end: at }, format!("{comma}source=\"{name}\"")))
}

/// Says where the keys of the validated data get out, or may be taken for those that clients send.
fn leak(cx: &Frameworks, serializer: &ModelClass, name: &str) -> Option<String> {
    let sources = cx.holding(FAMILY, ["validated_data", "validate"]);
    sources.iter().filter(|_| takes(cx, serializer, name)).find_map(|source| {
        let is_ours = |value: &Code| is_validated_by(cx, serializer, value).is_some();
        let computed = Code::computed_keys(source).into_iter().filter(is_ours);
        let span = handed_on(cx, source, is_ours).into_iter().chain(computed).find_map(|code| code.span())?;
        let line = source.text.position(span.start).line;
        Some(format!("{}:{line} goes by the keys of its validated data, which would change", source.file.name()))
    })
}

/// Unless its view lists others, an `OrderingFilter` lets clients sort by the sources of the serializer's fields.
fn ordering_by_sources(cx: &Frameworks, serializer: &ModelClass) -> Option<String> {
    let has_filter = !cx.files_holding(["OrderingFilter"]).is_empty();
    let sources = cx.holding(FAMILY, [serializer.class.name()]);
    let options = sources.iter().filter(|_| has_filter).flat_map(|source| source.symbols_named("serializer_class"));
    let mut views =
        options.filter(|option| Code::value_of(option).is(serializer.class.name())).filter_map(|it| it.owner());
    let view = views.find(|view| cx.member(view, "ordering_fields").is_none())?;
    Some(format!("clients of {} may sort by the field's own name", view.name()))
}

/// Whether clients can set a field.
fn takes(cx: &Frameworks, serializer: &ModelClass, name: &str) -> bool {
    let is_read_only = match cx.member(&serializer.class, name).map(|declared| Code::value_of(&declared)) {
        Some(field) => {
            let bases = cx.symbol(&field.callee()).map_or_else(|| vec![field.clone()], |class| cx.ancestry(&class).1);
            field.flag("read_only") == Some(true)
                || bases.iter().any(|base| base.is("ReadOnlyField SerializerMethodField"))
        }
        None => serializer.option(cx, "read_only_fields").is_some_and(|listed| spells(&listed, name)),
    };
    serializer.listing(cx, name) != FieldListing::Absent && !is_read_only
}

/// Whether a call in a serializer goes by names that follow a renamed field, or that cannot be the field's.
pub(super) fn explains(cx: &Frameworks, call: &Code, field: &Decl) -> bool {
    let class = call.span().and_then(|span| class_at(&call.source, span.start));
    let serializer = class.and_then(|class| ModelClass::of(cx, &class));
    let Some(serializer) = serializer.filter(|it| it.kind == ModelClassKind::Serializer && it.is_for(cx, field)) else {
        return false;
    };
    let (true, Some(name), Some(value)) = (call.is("setattr"), call.item(1), call.item(2)) else {
        return call.spreads().next().is_some() && call.spreads().all(|spread| is_validated(cx, &spread));
    };
    let is_taken_from_data = |part: &Code| {
        let whole = std::iter::successors(part.whole(), Code::whole).last();
        whole.is_some_and(|whole| {
            is_validated(cx, &whole.receiver().filter(|_| whole.is("items keys")).unwrap_or(whole))
        })
    };
    let is_key = |name: &Code| matches!(&cx.values(name)[..], [key] if is_taken_from_data(key));
    let is_a_source = || sources(cx, &serializer).iter().any(|source| source.string() == Some(field.name()));
    is_key(&name) || (is_taken_from_data(&value) && !takes(cx, &serializer, field.name()) && !is_a_source())
}

/// The serializers that may read a field though no `Meta` lists it: one with no model, and one that nests by `depth`.
pub(super) fn unlisted_readers(cx: &Frameworks, field: &Decl) -> Vec<String> {
    let mut readers = Vec::new();
    for source in cx.holding(FAMILY, [field.name(), "depth"]) {
        for declared in source.symbols_named(field.name()).filter(|declared| declared.kind() == SymbolKind::Field) {
            let value = Code::value_of(&declared);
            let reads_it = matches!(value.expr, Expr::Call(_))
                && !value.is("SerializerMethodField")
                && value.entry("source").is_none();
            let is_plain = |class: &Decl| {
                cx.ancestry(class).1.iter().any(|base| base.is("Serializer") && base.is_from("rest_framework"))
            };
            readers.extend(declared.owner().filter(|class| reads_it && is_plain(class)));
        }
        for options in source.symbols_named("depth").filter_map(|depth| depth.owner()).filter(|it| it.name() == "Meta")
        {
            let is_related = |other: &Decl| models::target(cx, &Code::value_of(other)) == field.owner();
            let nests_it = model_of_class(cx, &options).is_some() && models::fields(cx).iter().any(is_related);
            readers.extend(options.owner().filter(|_| nests_it));
        }
    }
    readers.iter().map(|class| class.name().to_owned()).collect()
}
