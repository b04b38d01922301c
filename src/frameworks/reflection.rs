//! The names that a program reads off its own classes, and may then send or store: a class's, and those of its fields.

use std::sync::Arc;

use super::code::{class_at, function_at};
use super::{Code, Contract, Frameworks};
use crate::base::model::{Span, SymbolKind};
use crate::base::text::{Words, is_among};
use crate::resolve::{Decl, Resolution, Source};
use crate::syntax::TextKind;

/// These members of a class list its fields.
const LISTS: &str = "_fields _field_defaults __annotations__ __dataclass_fields__ __match_args__";
/// What these are given is for people to read.
const PRINTERS: &str = "print log debug info warn warning error exception critical trace";
/// The same for what these return.
const DESCRIBERS: &str = "__repr__ __str__ toString";

pub(super) fn contract(cx: &Frameworks, symbol: &Decl) -> Option<Contract> {
    let (read, what) = match symbol.kind() {
        SymbolKind::Class => (read_of_name(cx, symbol)?, "its name".to_owned()),
        SymbolKind::Field => {
            let owner = symbol.owner().filter(|owner| owner.kind().is_type() && !owner.def().is_anonymous())?;
            (listing_of(cx, &owner)?, format!("the names of the fields of {}", owner.name()))
        }
        _ => return None,
    };
    let place = cx.line(&read.source, read.span()?);
    Some(Contract::Breaks(format!("{place} reads {what}, which may be sent or stored")))
}

/// As `type(error).__name__` and `this.constructor.name`.
fn read_of_name(cx: &Frameworks, class: &Decl) -> Option<Code> {
    let (word, sign) = match class.language().family().name() {
        "python" => ("__name__", "__name__"),
        "typescript" => ("name", "constructor"),
        _ => return None,
    };
    let (lineage, bases) = cx.ancestry(class);
    // A handler of errors is given any of them, and says of none which.
    let is_thrown = bases.iter().any(|base| is_error(base.name()));
    let is_ours = |read: &Code| {
        let Some(on) = read.receiver() else { return false };
        let instance = match on.name() {
            "type" => on.item(0),
            "__class__" | "constructor" => on.receiver(),
            "cls" => Some(on),
            _ => return cx.symbol(&on).as_ref() == Some(class),
        };
        instance.is_some_and(|instance| match instance.name() {
            "self" | "cls" | "this" => {
                read.span().and_then(|at| class_at(&read.source, at.start)).is_some_and(|it| lineage.contains(&it))
            }
            _ => is_of_class(cx, &instance, &lineage) || (is_thrown && is_error(instance.name())),
        })
    };
    let sources = cx.holding(class.language().family().name(), [sign, class.name()]);
    let mut reads = sources.iter().filter(|source| !cx.is_test(source)).flat_map(|source| names(source, word));
    reads.find(|read| is_ours(read) && !is_for_people(read))
}

/// As `Line._fields`, `fields(Line)` and `Object.keys(rows[0])`.
fn listing_of(cx: &Frameworks, class: &Decl) -> Option<Code> {
    let family = class.language().family().name();
    let is_ours = |given: Code| cx.symbol(&given).as_ref() == Some(class) || is_declared_as(cx, &given, class);
    let in_file = |source: &Arc<Source>| {
        let mut lists = LISTS.split(' ').flat_map(|list| names(source, list));
        let is_lister = |call: &Code| match family {
            "python" => call.is("fields") && call.is_from("dataclasses"),
            _ => call.is("keys entries") && call.receiver().is_some_and(|on| on.is("Object")),
        };
        let is_counted = |call: &Code| {
            call.span().is_some_and(|call| source.text.as_str()[call.range().end..].starts_with(".length"))
        };
        let mut calls = Code::calls(source).filter(|call| is_lister(call) && !is_counted(call));
        lists
            .find(|list| list.receiver().is_some_and(is_ours))
            .or_else(|| calls.find(|it| it.item(0).is_some_and(is_ours)))
    };
    let signs = match family {
        "python" => LISTS.split(' ').chain(["dataclasses"]).collect(),
        "typescript" => vec!["Object"],
        _ => return None,
    };
    cx.holding(family, signs).iter().filter(|source| !cx.is_test(source)).find_map(in_file)
}

fn names<'a>(source: &'a Arc<Source>, name: &str) -> impl Iterator<Item = Code> + use<'a> {
    source.tokens_named(name).iter().map(move |&token| Code::token(source, token))
}

fn is_error(name: &str) -> bool {
    is_among("e ex exc err error exception", name)
        || ["Error", "Exception", "Warning"].iter().any(|it| name.ends_with(it))
}

fn is_of_class(cx: &Frameworks, value: &Code, classes: &[Decl]) -> bool {
    let types = cx.resolver.types_of(&value.source, value.expr);
    types.iter().filter_map(Resolution::symbol).any(|class| classes.contains(&cx.resolver.canonical(class)))
}

/// Whether a value is declared to be of a class, or is taken out of something that is declared to hold those.
fn is_declared_as(cx: &Frameworks, value: &Code, class: &Decl) -> bool {
    let holds_it = |holder: Decl| {
        let (def, value) = (holder.def(), Code::value_of(&holder).span());
        let declared =
            Span { start: def.name.end, end: value.map_or(def.whole.end, |value| value.start.max(def.name.end)) };
        Words::new([class.name()]).occur_in(holder.source.text.slice(declared).as_bytes())
    };
    let is_ours = |value: &Code| match value.whole() {
        Some(whole) => cx.symbol(&whole).is_some_and(holds_it),
        None => is_of_class(cx, value, std::slice::from_ref(class)),
    };
    cx.trace(value, |value| is_ours(value).then_some(())).is_some()
}

/// Whether a read is in a sentence, a log, an error's message or a description of its object.
fn is_for_people(read: &Code) -> bool {
    let (source, Some(span)) = (&read.source, read.span()) else { return false };
    let line = source.text.line_around(span.start);
    let is_sentence = |&(text, kind): &(Span, TextKind)| {
        kind == TextKind::String
            && line.start < text.end
            && text.start < line.end
            && source.text.slice(text).contains(' ')
    };
    let is_told = |call: Code| {
        (call.is(PRINTERS) || call.name().ends_with("Error"))
            && call.operands().iter().any(|argument| argument.span.covers(span))
    };
    source.facts.comments_and_strings.iter().any(is_sentence)
        || Code::calls(source).any(is_told)
        || function_at(source, span.start).is_some_and(|function| is_among(DESCRIBERS, function.name()))
}
