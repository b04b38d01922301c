//! The fields whose names an encoding takes for its keys.

use std::sync::Arc;

use super::is_exported;
use crate::base::model::{Span, SymbolKind};
use crate::frameworks::code::imports;
use crate::frameworks::payloads::{Payload, PayloadSearch};
use crate::frameworks::{Code, Contract, Frameworks};
use crate::resolve::Decl;
use crate::syntax::TextKind;

/// Each takes the value last, but for `MarshalIndent`.
const CODERS: &str = "Marshal MarshalIndent Unmarshal Encode Decode JSON IndentedJSON BindJSON ShouldBindJSON DecodeJSON \
    WriteJSON ReadJSON";
const LOGGERS: &str = "Any Group With Log Debug Info Warn Error DebugContext InfoContext WarnContext ErrorContext";
/// These do not go by a tag `json`.
const OTHER_ENCODINGS: [&str; 6] = ["xml", "gob", "yaml", "toml", "bson", "msgpack"];

pub(super) fn contract(cx: &Frameworks, field: &Decl, new: &str) -> Option<Contract> {
    let name = field.name();
    let owner = field.owner().filter(|_| field.kind() == SymbolKind::Field && is_exported(name))?;
    let advice = format!("to keep that, first give it a tag such as `json:\"{name}\"`");
    let breaks = || Contract::Breaks(format!("`{name}` is also the key that an encoding gives it; {advice}"));
    match first_tag(field) {
        Some(_) if !is_exported(new) => {
            return Some(Contract::Breaks(format!(
                "`{name}` has a tag, and an encoding skips a field that is not exported"
            )));
        }
        Some(tag) if !tag.starts_with([',', '"']) => return None,
        _ if first_tag(&owner).is_some() => return Some(breaks()),
        _ => {}
    }
    let (others, json): (Vec<_>, Vec<_>) = coders(cx).into_iter().partition(may_be_other_encoding);
    let mut search = PayloadSearch::new(cx, field);
    let mut takes_it = |call: &Code| {
        let given = if call.is("MarshalIndent") { call.operands().first() } else { call.operands().last() };
        given.is_some_and(|given| search.finds_in((Arc::clone(&call.source), given.span)))
    };
    if others.iter().any(&mut takes_it) {
        return Some(breaks());
    }
    let is_sent = json.iter().any(takes_it) || published(cx).into_iter().any(|value| search.finds_in(value));
    if !is_sent {
        let may_be_encoded = cx.holding("go", [owner.name()]).iter().any(|source| imports(source, "encoding"));
        let note = format!("if {} is encoded, `{name}` is also its key there; {advice}", owner.name());
        return may_be_encoded.then_some(Contract::Needs(note));
    }
    // A tag is for all the names of its line, and is a part of a type that has no name.
    let whole = field.def().whole;
    let is_alone = field.source.facts.members(owner.id).filter(|(_, other)| whole.covers(other.name)).count() == 1;
    if !is_alone || !is_exported(new) || owner.kind() != SymbolKind::Class || owner.def().is_anonymous() {
        return Some(breaks());
    }
    Some(Contract::Keeps {
        source: Arc::clone(&field.source),
        span: Span { start: whole.end, ..whole },
        text: format!(" `json:\"{name}\"`"),
        note: format!("a tag keeps `{name}` as its key in JSON"),
    })
}

/// Where a dependency is given the address of a value that has a field with no tag, as a reader of rows or config is.
pub(super) fn filler(cx: &Frameworks, field: &Decl) -> Option<Payload> {
    let owner = field.owner().filter(|_| is_exported(field.name()) && first_tag(field).is_none())?;
    let (sources, mut search) = (cx.holding("go", [owner.name()]), PayloadSearch::new(cx, field));
    let calls = sources.iter().filter(|source| !cx.is_test(source)).flat_map(Code::calls);
    let mut foreign =
        calls.filter(|call| !call.is(CODERS) && !call.is("append") && cx.symbols(&call.callee()).is_empty());
    foreign.find_map(|call| {
        let addresses = call.operands().iter().filter(|given| call.source.text.slice(given.span).starts_with('&'));
        addresses.map(|given| (Arc::clone(&call.source), given.span)).find(|given| search.finds_in(given.clone()))
    })
}

fn coders(cx: &Frameworks) -> Vec<Code> {
    let sources = cx.holding("go", CODERS.split_whitespace());
    sources.iter().flat_map(|source| Code::calls_of(source, CODERS)).collect()
}

/// The values that `expvar` serves as JSON, and that `slog` writes so if it has such a handler.
fn published(cx: &Frameworks) -> Vec<Payload> {
    let has_json_log = !cx.holding("go", ["NewJSONHandler"]).is_empty();
    let sources = cx.holding("go", LOGGERS.split_whitespace().filter(|_| has_json_log).chain(["expvar"]));
    let is_logged = |call: &Code| has_json_log && call.is(LOGGERS) && !call.is_from("net");
    let calls =
        sources.iter().flat_map(Code::calls).filter(|it| is_logged(it) || (it.is("Func") && it.is_from("expvar")));
    calls
        .flat_map(|call| Vec::from_iter(call.operands().iter().map(|it| (Arc::clone(&call.source), it.span))))
        .collect()
}

fn may_be_other_encoding(call: &Code) -> bool {
    let source = &call.source;
    let is_other = |path: &str| OTHER_ENCODINGS.iter().any(|name| path.contains(name));
    call.origin().map_or_else(
        || !call.name().ends_with("JSON") && source.facts.imports.iter().any(|&path| is_other(source.text.slice(path))),
        |origin| is_other(&origin),
    )
}

/// What follows `json:"`, or another encoding's key, in the first tag of a field or a struct.
fn first_tag(symbol: &Decl) -> Option<&str> {
    let texts = symbol.source.facts.comments_and_strings.iter();
    let mut tags = texts.filter(|&&(text, kind)| kind == TextKind::String && symbol.def().whole.covers(text));
    tags.find_map(|&(tag, _)| Some(symbol.source.text.slice(tag).split_once(":\"")?.1))
}
