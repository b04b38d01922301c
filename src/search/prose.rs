//! Cuts Markdown into its sections, and an `OpenAPI` description into its operations.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::{Card, Document, letters};
use crate::model::{Span, SymbolKind};
use crate::text::{Text, shorten};

const MAX_NAME_CHARS: usize = 160;

/// Keys are found by their text, which reads YAML and JSON alike and keeps their places.
static KEY: LazyLock<Regex> = LazyLock::new(|| {
    let names = r#"/[^"'\s]*|get|put|post|delete|patch|head|options|trace|components|definitions"#;
    Regex::new(&format!(r#"(?m)(?:^|[{{,])[ \t]*["']?({names})["']?[ \t]*:[ \t]*(?:\r?$|\{{|#)"#))
        .expect("it is tested")
});
static IS_API: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?m)(?:^|")(?:openapi|swagger)["']?\s*:\s*["']?\d"#).expect("it is tested"));
static OPERATION_ID: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"operationId["']?\s*:\s*["']?([\w./-]+)"#).expect("it is tested"));

/// Whether a file of this name can have documents.
pub fn is_prose(path: &Path) -> bool {
    is_markdown(path) || path.extension().is_some_and(|it| ["yaml", "yml", "json"].iter().any(|other| it == *other))
}

fn is_markdown(path: &Path) -> bool {
    path.extension().is_some_and(|it| ["md", "markdown", "mdx"].iter().any(|other| it.eq_ignore_ascii_case(other)))
}

pub fn prose_documents(path: &Path, text: &Text) -> Vec<Document> {
    if is_markdown(path) {
        sections(&path.file_stem().unwrap_or_default().to_string_lossy(), text)
    } else if IS_API.is_match(text.as_str()) {
        operations(text)
    } else {
        Vec::new()
    }
}

fn sections(file: &str, text: &Text) -> Vec<Document> {
    let mut headings: Vec<(usize, &str)> = Vec::new();
    let (mut fence, mut previous) = (None, Span::default());
    for span in (0..).map_while(|index| text.line(index)) {
        let line = text.slice(span);
        let mark = ["```", "~~~"].into_iter().find(|mark| line.trim_start().starts_with(mark));
        let title = line.trim_start_matches('#');
        let underlines = line.len() > 2 && ['=', '-'].iter().any(|&rule| line.trim_end().chars().all(|c| c == rule));
        let above = text.slice(previous).trim();
        if mark.is_some() {
            fence = if fence == mark { None } else { fence.or(mark) };
        } else if fence.is_none() && (1..=6).contains(&(line.len() - title.len())) && title.starts_with(' ') {
            headings.push((span.range().start, title.trim_matches([' ', '#'])));
        } else if fence.is_none() && underlines && above.starts_with(char::is_alphanumeric) && !above.contains(": ") {
            headings.push((previous.range().start, above));
        }
        previous = span;
    }
    if !text.as_str()[..headings.first().map_or(text.as_str().len(), |(start, _)| *start)].trim().is_empty() {
        headings.insert(0, (0, file));
    }
    let ends = headings.iter().skip(1).map(|(start, _)| *start).chain([text.as_str().len()]);
    headings
        .iter()
        .zip(ends)
        .map(|(&(start, title), end)| document(text, start..end, SymbolKind::Section, title, title))
        .collect()
}

fn operations(text: &Text) -> Vec<Document> {
    // Each is where something starts, and the operation that it is, if it is one.
    let mut starts: Vec<(usize, Option<String>)> = Vec::new();
    let (mut route, mut method_column, mut from) = (None, None, 0);
    while let Some(key) = KEY.captures_at(text.as_str(), from).and_then(|found| found.get(1)) {
        from = key.end();
        let is_indented = text.line_around(key.start() as u32).range().len() < MAX_NAME_CHARS;
        let column = text.position(key.start() as u32).column;
        match (key.as_str(), route) {
            ("components" | "definitions", _) => (route, method_column) = (None, None),
            (path, _) if path.starts_with('/') => (route, method_column) = (Some(path), None),
            // A schema's property may have a method's name, but it is nested deeper.
            (method, Some(route)) if !is_indented || *method_column.get_or_insert(column) == column => {
                starts.push((key.start(), Some(format!("{} {route}", method.to_uppercase()))));
                continue;
            }
            _ => continue,
        }
        starts.push((key.start(), None));
    }
    let ends = starts.iter().skip(1).map(|(start, _)| *start).chain([text.as_str().len()]);
    let operation = |((start, title), end): (&(usize, Option<String>), usize)| {
        let (title, id) = (title.as_deref()?, OPERATION_ID.captures(&text.as_str()[*start..end]));
        Some(document(text, *start..end, SymbolKind::Operation, id.as_ref().map_or(title, |id| &id[1]), title))
    };
    starts.iter().zip(ends).filter_map(operation).collect()
}

fn document(text: &Text, range: std::ops::Range<usize>, kind: SymbolKind, name: &str, signature: &str) -> Document {
    let position = text.position(range.start as u32);
    let (name, signature) = (shorten(name, MAX_NAME_CHARS), shorten(signature, MAX_NAME_CHARS).into());
    let card = Card {
        letters: letters(&name),
        name: name.into(),
        qualified: None,
        kind,
        line: position.line,
        column: position.column,
        signature,
    };
    Document { card, docs: String::new(), body: text.as_str()[range].to_owned() }
}
