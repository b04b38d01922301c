//! The lists of a file's own exports: `export { a, b }` and `module.exports = { a, b }`.

use crate::base::model::Span;
use crate::base::text::{CommaList, is_word_char};
use crate::lang::TextEdits;
use crate::lang::importing::relisted;
use crate::resolve::Source;
use crate::syntax::{self, Expr, WHOLE_EXPORT, items_of};

pub(super) fn is_common_js(source: &Source) -> bool {
    let names = |word| !source.tokens_named(word).is_empty();
    source.facts.import_statements.is_empty()
        && (names("exports") || names("require") || source.path().extension().is_some_and(|it| it == "cjs"))
}

/// The quote of its specifiers, and what ends its statements.
pub(super) fn style_of(source: &Source) -> (char, &'static str) {
    let text = source.text.as_str();
    let Some(first) = source.facts.imports.first() else {
        let is_single = text.matches('\'').count() > text.matches('"').count();
        return (if is_single { '\'' } else { '"' }, if text.contains(';') || text.is_empty() { ";" } else { "" });
    };
    let after = &text[first.range().end..];
    let is_ended = after.lines().next().is_some_and(|rest| rest.contains(';'));
    (if after.starts_with('\'') { '\'' } else { '"' }, if is_ended { ";" } else { "" })
}

/// Where the statement starts that sets `module.exports`, and the list of the object that it gives, if it does.
pub(super) fn whole_export(source: &Source) -> Option<(u32, Option<CommaList<'_>>)> {
    let (facts, text) = (&source.facts, source.text.as_str());
    let start = text.rfind("\nmodule.exports =").map(|at| at as u32 + 1)?;
    let record = match facts.exports.get(WHOLE_EXPORT)?[..] {
        [Expr::Body(body)] => facts.record_of(body),
        _ => None,
    };
    let list = record.map(|record| CommaList {
        text,
        inside: Span { start: record.span.start + 1, end: record.span.end - 1 },
        items: facts[record.items].iter().map(|item| item.span).collect(),
    });
    Some((start, list))
}

/// Each with its statement, unless that is to stay when the list is empty.
fn lists(source: &Source) -> Vec<(Option<Span>, CommaList<'_>)> {
    let tree = source.language.filter(|it| !it.is_embedded()).and_then(|language| syntax::tree(language, &source.text));
    let statements = tree.iter().flat_map(|tree| items_of(tree.root_node()));
    let own = statements.filter(|it| it.kind() == "export_statement" && it.child_by_field_name("source").is_none());
    let clauses = own.filter_map(|statement| {
        let clause = items_of(statement).into_iter().find(|it| it.kind() == "export_clause")?;
        let items = items_of(clause).iter().map(|item| item.byte_range().into()).collect();
        let inside = Span::from(clause.start_byte() + 1..clause.end_byte() - 1);
        Some((Some(statement.byte_range().into()), CommaList { text: source.text.as_str(), inside, items }))
    });
    clauses.chain(whole_export(source).and_then(|(_, list)| Some((None, list?)))).collect()
}

/// The name that an item exports as it is.
fn name_of(item: &str) -> Option<&str> {
    let item = item.strip_prefix("type ").unwrap_or(item);
    let (key, value) = item.split_once(':').map_or((item, item), |(key, value)| (key.trim(), value.trim()));
    (key == value && key.chars().all(|c| is_word_char(c) || c == '$')).then_some(key)
}

pub(super) fn listed_at(source: &Source, offset: u32) -> Option<Span> {
    let mut items = lists(source).into_iter().flat_map(|(_, list)| list.items);
    items.find(|&item| item.contains(offset) && name_of(source.text.slice(item)).is_some())
}

/// The statement around `offset`, if it is one like `exports.serve = serve`.
pub(super) fn assigned_at(source: &Source, offset: u32) -> Option<Span> {
    let (statement, _) = syntax::statement_at(source.language?, &source.text, offset)?;
    let (target, value) = source.text.slice(statement).trim_end_matches(';').split_once(" = ")?;
    (target.strip_prefix("module.").unwrap_or(target).strip_prefix("exports.") == Some(value)).then_some(statement)
}

pub(super) fn relist(source: &Source, like: &Source, dropped: &[&str], added: &[&str]) -> TextEdits {
    let is_missing = |name: &&&str| is_common_js(like) && !source.facts.exports.contains_key(**name);
    let mut missing = Vec::from_iter(added.iter().filter(is_missing).map(|&name| name.to_owned()));
    let mut edits = Vec::new();
    for (statement, list) in lists(source) {
        let is_kept = |item| name_of(source.text.slice(item)).is_none_or(|name| !dropped.contains(&name));
        match (relisted(&list, is_kept, missing.drain(..).filter(|_| statement.is_none())), statement) {
            (new, _) if new == source.text.slice(list.inside) => {}
            (new, Some(statement)) if new.is_empty() => edits.push((statement, new)),
            (new, _) if list.items.is_empty() => edits.push((list.inside, format!(" {new} "))),
            (new, _) => edits.push((list.inside, new)),
        }
    }
    if !missing.is_empty() {
        let (end, at) = (style_of(like).1, source.text.as_str().len() as u32);
        let lines = if source.facts.exports.is_empty() {
            format!("module.exports = {{ {} }}{end}\n", missing.join(", "))
        } else {
            missing.iter().map(|name| ["module.exports.", name, " = ", name, end, "\n"].concat()).collect()
        };
        edits.push((Span { start: at, end: at }, format!("\n{lines}")));
    }
    edits
}
