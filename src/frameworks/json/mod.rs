//! Data in TypeScript: the types that a request or a stored row is taken for, and what a handler answers with.

mod claims;

use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::payloads::{Payload, PayloadSearch, outputs, result_type, type_arguments};
use super::values::results;
use super::{Code, Contract, Framework, Frameworks, Tie, decorators};
use crate::base::model::{Span, SymbolKind};
use crate::base::text::{is_among, pattern};
use crate::resolve::{Decl, Source};
use crate::syntax::Expr;

pub(super) struct Json;

/// A file that reads or writes a body holds one of these words.
const SIGNS: &str = "json JSON body axios $fetch useFetch readBody toJSON send query params parseBody formData first all raw exec storage \
    Request RequestHandler FastifyRequest URLSearchParams";
/// The type arguments of these say what a body holds.
const TYPED_READERS: &str = "json $fetch useFetch readBody parseBody";
/// The type arguments of these methods say what a row of a database holds.
const QUERIES: &str = "first all raw exec query";
/// Those of these types say what a request or its answer holds.
const MESSAGES: &str = "Request Response RequestHandler FastifyRequest";
const VERBS: &str = "get post put patch delete request";
const TRANSLATIONS: &str = "i18n lang langs locale locales messages translations";
/// These give an object back to the code, and make nothing of its keys.
const STATE_KEEPERS: &str = "react preact vue svelte solid-js pinia zustand immer lodash lodash-es";

impl Framework for Json {
    fn family(&self) -> &'static str {
        "typescript"
    }

    fn ties(&self, cx: &Frameworks, member: &Decl) -> Vec<Tie> {
        picks(cx, member)
    }

    fn contracts(&self, cx: &Frameworks, field: &Decl, _new: &str) -> Vec<Contract> {
        if let Some(pick) = picks(cx, field).first() {
            let place = cx.line(&pick.source, pick.span);
            return vec![Contract::Breaks(format!("a request may ask for `{}` by that name at {place}", field.name()))];
        }
        if field.kind() != SymbolKind::Field {
            return Vec::new();
        }
        let mut sources = cx.holding(self.family(), SIGNS.split(' '));
        let wrappers = Vec::from_iter(sources.iter().flat_map(Source::symbols).filter(is_wrapper));
        sources.extend(cx.holding(self.family(), wrappers.iter().map(Decl::name)));
        let mut near =
            cx.holding(self.family(), field.owner().iter().chain([field]).map(Decl::name).filter(|it| !it.is_empty()));
        near.retain(|source| !sources.contains(source));
        sources.extend(near);
        let mut search = PayloadSearch::new(cx, field);
        let mut all = sources.iter().filter(|source| !cx.is_test(source)).flat_map(|it| payloads(cx, it, &wrappers));
        let found = all.find(|payload| search.finds_in(payload.clone()));
        Vec::from_iter(found.map(|(source, span)| {
            let place = cx.line(&source, span);
            Contract::Breaks(format!(
                "`{}` is also a key of the JSON or the other data that {place} reads or writes",
                field.name()
            ))
        }))
    }

    fn entry_point(&self, _cx: &Frameworks, key: &Decl) -> Option<String> {
        let folder = key.source.path().parent()?.file_name()?.to_str()?;
        let is_text = key.kind() == SymbolKind::Field && !key.is_local() && Code::value_of(key).string().is_some();
        (is_text && is_among(TRANSLATIONS, folder)).then(|| "a translation is looked up by its key".to_owned())
    }

    fn inlet(&self, cx: &Frameworks, field: &Decl) -> Option<Payload> {
        claims::claim_of(cx, field)
    }
}

/// As in `actions[req.params.action]`, where a client says which member it wants.
fn picks(cx: &Frameworks, member: &Decl) -> Vec<Tie> {
    let is_member = matches!(member.kind(), SymbolKind::Field | SymbolKind::Method | SymbolKind::Function);
    let is_object = |holder: &Decl| is_member && holder.kind() == SymbolKind::Variable;
    let Some(object) = member.parent().filter(is_object) else { return Vec::new() };
    let is_requested = |key: &Code| {
        let is_read = key.is_call() && key.is("param query") && key.receiver().is_some_and(|on| on.is("req"));
        (is_read || key.receiver().as_ref().is_some_and(is_decoded)).then_some(())
    };
    let mut ties = Vec::new();
    for source in cx.holding(Json.family(), [object.name()]) {
        let picks = Code::accesses(&source).filter(|(mapping, key)| {
            mapping.is(object.name())
                && cx.symbol(mapping).as_ref() == Some(&object)
                && cx.trace(key, is_requested).is_some()
        });
        let tie = |span| Tie::new(&source, span, "a request picks a member by its name").sure_if(false).kept();
        ties.extend(picks.filter_map(|(_, key)| key.span()).map(tie));
    }
    ties
}

/// As in `await response.json()`, `JSON.parse(text)` and `request.body`.
fn is_decoded(code: &Code) -> bool {
    let is_on = |names| code.receiver().is_some_and(|receiver| receiver.is(names));
    if code.is_call() {
        (code.is("json") && code.operands().is_empty())
            || (code.is("parse") && is_on("JSON"))
            || code.is("readBody")
            || (code.is("query param parseBody") && is_on("req") && code.operands().is_empty())
    } else {
        code.is("body query params") && is_on("req request")
    }
}

/// The same for any branch of `raw ? JSON.parse(raw) : null`.
fn may_be_decoded(code: &Code) -> bool {
    code.source.alternatives(code.expr).into_iter().any(|branch| is_decoded(&code.part(branch)))
}

/// As in `statement.first<Row>()` and `store.get<Link>(key, "json")`.
fn reads_stored(call: &Code) -> bool {
    let Some(store) = call.receiver() else { return false };
    let is_json = |option: Code| option.entry("type").unwrap_or(option).string() == Some("json");
    (call.is(QUERIES) && !store.is("Promise"))
        || (call.is("get getWithMetadata list") && (store.is("storage") || call.item(1).is_some_and(is_json)))
}

/// A function that decodes a body as whatever type its caller says.
fn is_wrapper(function: &Decl) -> bool {
    let source = &function.source;
    function.kind().is_callable()
        && source
            .text
            .slice(Span { start: function.def().name.end, ..function.def().whole })
            .trim_start_matches([' ', '='])
            .trim_start_matches("async ")
            .starts_with('<')
        && Code::calls_in(source, function.def().whole).any(|call| is_decoded(&call))
}

/// As `claims` in `sign({ ...claims })`, whose keys no type of the dependency's is checked against.
fn spread_to_dependency(cx: &Frameworks, call: &Code) -> Vec<Span> {
    let objects = call.items().filter(|given| matches!(given.expr, Expr::Body(_)));
    let mut spans =
        Vec::from_iter(objects.flat_map(|object| Vec::from_iter(object.spreads().filter_map(|it| it.span()))));
    let is_foreign = || call.origin().is_some() && !call.is_from(STATE_KEEPERS) && decorators::is_unknown(cx, call, 0);
    if !spans.is_empty() && !is_foreign() {
        spans.clear();
    }
    spans
}

fn payloads(cx: &Frameworks, source: &Arc<Source>, wrappers: &[Decl]) -> Vec<Payload> {
    static CAST: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\)*\s+as\s+(\{[^}]*\}|[^;,)\n]+)"));
    let (facts, mut spans) = (&source.facts, Vec::new());
    for call in Code::calls(source) {
        let (Some(whole), Some(name)) = (call.span(), call.callee().span()) else { continue };
        let end = call.operands().first().map_or(whole.end, |first| first.span.start);
        let is_request =
            || call.is(VERBS) && call.item(0).is_some_and(|url| cx.strings(&url).iter().any(|url| url.contains('/')));
        let is_wrapped = || wrappers.iter().any(|wrapper| call.is(wrapper.name()));
        let has_types =
            call.callee().expr.token().is_some() && source.text.as_str()[name.range().end..].starts_with('<');
        if has_types && (call.is(TYPED_READERS) || reads_stored(&call) || is_wrapped() || is_request()) {
            spans.push(Span { start: name.end, end });
        }
        let sends = call.is("json")
            || (call.is("send") && std::iter::successors(call.receiver(), Code::receiver).any(|on| on.is("res reply")));
        spans.extend(call.operands().first().filter(|_| sends).map(|sent| sent.span));
        let is_encoded =
            call.is("URLSearchParams") || (call.is("stringify") && call.receiver().is_some_and(|on| on.is("JSON")));
        spans.extend(call.operands().first().filter(|_| is_encoded).map(|encoded| encoded.span));
        spans.extend(spread_to_dependency(cx, &call));
    }
    let messages =
        MESSAGES.split(' ').flat_map(|name| source.tokens_named(name)).map(|&token| Code::token(source, token));
    spans.extend(
        messages
            .filter(|name| name.origin().is_some() && cx.symbols(name).is_empty())
            .filter_map(|name| type_arguments(source, name.span()?)),
    );
    spans.extend(source.symbols_named("toJSON").flat_map(|method| outputs(&method)).map(|(_, span)| span));
    // A cast leaves no expression in the facts.
    let bodies = ["body", "query", "params"]
        .iter()
        .flat_map(|name| source.tokens_named(name))
        .map(|&token| Code::token(source, token));
    for end in Code::calls(source).chain(bodies).filter(is_decoded).filter_map(|it| Some(it.span()?.range().end)) {
        let cast = CAST.captures(&source.text.as_str()[end..]).and_then(|found| found.get(1));
        spans.extend(cast.map(|cast| Span::from(end + cast.start()..end + cast.end())));
    }
    for (id, def) in facts.defs() {
        let (symbol, value) = (source.symbol(id), Code::new(source, def.value));
        // A pattern takes its names from the value.
        let value =
            value.receiver().filter(|_| matches!(value.expr, Expr::Token(_)) && !is_decoded(&value)).unwrap_or(value);
        if def.kind.is_callable() {
            spans.extend(result_type(&symbol).filter(|_| results(&symbol).iter().any(may_be_decoded)));
        } else if let Some(read) = value.span().filter(|read| is_decoded(&value) && def.whole.covers(*read)) {
            spans.extend((def.name.end < read.start).then_some(Span { start: def.name.end, end: read.start }));
        }
    }
    spans.into_iter().map(|span| (Arc::clone(source), span)).collect()
}
