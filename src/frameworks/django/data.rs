//! A field's name outside the queries that Django checks: in rows, fixtures and SQL. None of these places is sure.

use std::sync::Arc;

use super::FAMILY;
use super::instances::Inferred;
use super::models::{is_migration, model_of_rows};
use crate::base::model::Span;
use crate::base::text::Words;
use crate::frameworks::code::{function_at, pieces, strings_spelling};
use crate::frameworks::templates::{BRACES, TagWord};
use crate::frameworks::{Code, Contract, Frameworks, Tie};
use crate::resolve::{Decl, Source};
use crate::syntax::{Expr, TextKind};

/// How many parts of an answer are looked at.
const MAX_PARTS: usize = 64;
const SENDERS: &str = "JsonResponse Response DictWriter";

pub(super) fn ties(cx: &Frameworks, field: &Decl) -> Vec<Tie> {
    let (name, key) = (field.name(), format!("{}_id", field.name()));
    let mut ties = in_fixtures(cx, field);
    for source in cx.holding(FAMILY, [name, &key]).iter().filter(|source| !is_migration(source)) {
        let strings = loose_strings(source, name).into_iter();
        ties.extend(strings.map(|span| Tie::new(source, span, "a string may name the field")));
        let keys = in_defaults(source, name).into_iter();
        ties.extend(keys.map(|span| Tie::new(source, span, "the key may get to the `defaults` of a query")));
        let columns = in_sql(source, &Words::new([name, &key])).into_iter();
        let columns = columns.map(|word| Span { end: word.start + name.len() as u32, ..word });
        ties.extend(columns.map(|span| Tie::new(source, span, "SQL may name its column")));
    }
    let is_sorted_by = |word: &TagWord| {
        let filter = word.before().trim_end_matches(['"', '\'']);
        filter.ends_with("dictsort:") || filter.ends_with("dictsortreversed:")
    };
    let sorted = cx.in_tags(name, BRACES).into_iter().filter(is_sorted_by);
    ties.extend(sorted.map(|word| word.tie("a template sorts by it")));
    ties.into_iter().map(|tie| tie.sure_if(false)).collect()
}

/// Where `name` is the key of a row that `values` gave, a serializer's source, or looked for in `update_fields`.
fn loose_strings(source: &Arc<Source>, name: &str) -> Vec<Span> {
    let has_rows = Code::calls_of(source, "values")
        .any(|call| call.receiver().is_some_and(|rows| rows.is_call() || rows.is("objects")));
    let keys = Code::keys(source, name).into_iter().filter(|key| has_rows && key.value.is_none());
    let sources = Code::calls(source).filter_map(|call| call.entry("source")?.expr.string());
    let sources = sources.flat_map(|path| pieces(source, path, ".")).filter(|(_, piece)| *piece == name);
    let is_beside_updated = |string: &Span| {
        let line = source.text.line_around(string.start);
        let mut words = source.facts.tokens_in(line).map(|(token, _)| source.word(token));
        words.any(|word| word == "update_fields") || strings_spelling(source, "update_fields").any(|it| line.covers(it))
    };
    let updated = strings_spelling(source, name).filter(is_beside_updated);
    keys.map(|key| key.span).chain(sources.map(|(span, _)| span)).chain(updated).collect()
}

/// The keys that a file sets, if it gives a query `defaults` which are not written in the call.
fn in_defaults(source: &Arc<Source>, name: &str) -> Vec<Span> {
    let given = Code::calls(source).flat_map(|call| ["defaults", "create_defaults"].map(|option| call.entry(option)));
    let is_open = |given: Code| !matches!(given.expr, Expr::Container(_)) || given.spreads().next().is_some();
    let keys = if given.flatten().any(is_open) { Code::keys(source, name) } else { Vec::new() };
    keys.into_iter().map(|key| key.span).collect()
}

/// The words in the strings that a call runs as SQL, whether it spells them or takes them from a variable of its file.
fn in_sql(source: &Arc<Source>, words: &Words) -> Vec<Span> {
    let mut statements = Vec::new();
    for call in Code::calls_of(source, "raw execute executemany RawSQL extra") {
        let variable = call.item(0).filter(|first| matches!(first.expr, Expr::Token(_)));
        let variables = variable.iter().flat_map(|variable| source.symbols_named(variable.name()));
        statements.extend(variables.map(|variable| variable.def().whole).chain(call.span()));
    }
    let is_in_statement = |word: &Span| {
        statements.iter().any(|statement| statement.covers(*word))
            && source.facts.comment_or_string_at(word.start).is_some_and(|(_, kind)| kind == TextKind::String)
    };
    words.find(source.text.as_str().as_bytes()).filter(is_in_statement).collect()
}

/// The keys of this name in the fixtures that have rows of the field's model.
fn in_fixtures(cx: &Frameworks, field: &Decl) -> Vec<Tie> {
    let label = field.owner().map(|model| format!(".{}", model.name().to_lowercase())).unwrap_or_default();
    let files = cx.files_holding([field.name()]);
    let fixtures = files.iter().filter(|file| file.language.is_none() && file.path.iter().any(|it| it == "fixtures"));
    let (words, mut ties) = (Words::new([field.name()]), Vec::new());
    for fixture in cx.load(fixtures).iter().filter(|fixture| fixture.text.as_str().to_lowercase().contains(&label)) {
        let text = fixture.text.as_str();
        let is_key = |word: &Span| text[word.range().end..].trim_start_matches('"').starts_with([':', ' ', '>']);
        ties.extend(
            words.find(text.as_bytes()).filter(is_key).map(|span| Tie::new(fixture, span, "a fixture may set it")),
        );
    }
    ties
}

/// The functions that answer with JSON or write CSV, and make dictionaries with the field's name for a key.
pub(super) fn contracts(cx: &Frameworks, field: &Decl) -> Vec<Contract> {
    let (name, mut contracts) = (field.name(), Vec::new());
    for source in cx.holding(FAMILY, SENDERS.split(' ')).iter().filter(|source| !cx.is_test(source)) {
        for call in Code::calls_of(source, "values aggregate model_to_dict") {
            let (model, listed) = match call.receiver().filter(|_| !call.is("model_to_dict")) {
                Some(rows) => {
                    // An aggregate that is given no name makes one of its field's.
                    let named = call.items().map(|item| item.item(0).filter(|_| call.is("aggregate")).unwrap_or(item));
                    (model_of_rows(cx, &rows).or_else(|| Inferred::of(cx, &rows).rows()), Vec::from_iter(named))
                }
                None => (
                    call.item(0).and_then(|row| Inferred::of(cx, &row).instance()),
                    Vec::from_iter(call.argument(1, "fields")),
                ),
            };
            let is_ours = model.is_some_and(|model| cx.member(&model, name).as_ref() == Some(field));
            let mut paths = listed.iter().flat_map(Code::strings_within);
            let is_key = paths.any(|path| match &Vec::from_iter(pieces(source, path, "__"))[..] {
                [(_, only)] => is_ours && *only == name,
                steps => steps.iter().any(|(_, step)| *step == name),
            });
            let answers = |function: &Decl| {
                let mut answers = Code::calls_of(source, SENDERS)
                    .filter(|answer| !call.is("aggregate") || is_passed_whole(cx, &call, answer))
                    .filter_map(|answer| answer.span());
                answers.any(|answer| function.def().whole.covers(answer))
            };
            let function = call.span().and_then(|span| function_at(source, span.start));
            let is_whole = is_ours && listed.is_empty() && !call.is("aggregate");
            let function = function.filter(|function| (is_key || is_whole) && answers(function));
            contracts.extend(function.map(|function| {
                Contract::Breaks(format!("{} may give `{name}` to clients as a JSON key or a heading", function.name()))
            }));
        }
    }
    contracts
}

/// Whether a call is given what `made` gives, and not just a value out of that.
fn is_passed_whole(cx: &Frameworks, made: &Code, call: &Code) -> bool {
    let (mut all, mut next) = (Vec::from_iter(call.operands().iter().map(|given| call.part(given.value))), 0);
    while let Some(value) = all.get(next).filter(|_| next < MAX_PARTS).cloned() {
        let held = value.operands().iter().filter(|_| !value.is_call() || value.is("dict"));
        all.extend(held.map(|item| value.part(item.value)).chain(cx.values(&value)));
        next += 1;
    }
    all.contains(made)
}
