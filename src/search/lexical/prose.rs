//! Cuts Markdown into its sections, and an OpenAPI description into its operations.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::{SearchDocument, SymbolRecord};
use crate::base::model::{Span, SymbolKind};
use crate::base::text::{Text, shorten};

const MAX_NAME_CHARS: usize = 160;

const METHODS: [&str; 8] = ["get", "put", "post", "delete", "patch", "head", "options", "trace"];

static IS_API: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?m)(?:^|")(?:openapi|swagger)["']?\s*:\s*["']?\d"#).expect("it is tested"));
static OPERATION_ID: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"operationId["']?\s*:\s*["']?([\w./-]+)"#).expect("it is tested"));

/// Whether a file of this name can have documents.
pub fn is_prose(path: &Path) -> bool {
    is_markdown(path)
        || path.extension().is_some_and(|it| ["yaml", "yml", "json"].iter().any(|other| it.eq_ignore_ascii_case(other)))
}

pub fn is_markdown(path: &Path) -> bool {
    path.extension().is_some_and(|it| ["md", "markdown", "mdx"].iter().any(|other| it.eq_ignore_ascii_case(other)))
}

pub fn prose_documents(path: &Path, text: &Text) -> Vec<SearchDocument> {
    if is_markdown(path) {
        sections(&path.file_stem().unwrap_or_default().to_string_lossy(), text)
    } else if IS_API.is_match(text.as_str()) {
        operations(text)
    } else {
        Vec::new()
    }
}

fn sections(file: &str, text: &Text) -> Vec<SearchDocument> {
    let mut headings: Vec<(usize, &str)> = Vec::new();
    let (mut fence, mut previous) = (None::<&str>, Span::default());
    for span in (0..).map_while(|index| text.line(index)) {
        let line = text.slice(span);
        let run =
            |c: char| &line.trim_start()[..line.trim_start().len() - line.trim_start().trim_start_matches(c).len()];
        let mark = ['`', '~'].into_iter().map(run).find(|run| run.len() > 2);
        let title = line.trim_start_matches('#');
        let underlines =
            line.trim_end().len() > 2 && ['=', '-'].iter().any(|&rule| line.trim_end().chars().all(|c| c == rule));
        let above = text.slice(previous).trim();
        if mark.is_some() {
            fence =
                if fence.zip(mark).is_some_and(|(open, mark)| mark.starts_with(open)) { None } else { fence.or(mark) };
        } else if fence.is_none() && (1..=6).contains(&(line.len() - title.len())) && title.starts_with(' ') {
            headings.push((
                span.range().start,
                title.trim_end().trim_end_matches('#').strip_suffix(' ').unwrap_or(title).trim(),
            ));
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

fn operations(text: &Text) -> Vec<SearchDocument> {
    let content = text.as_str();
    let keys = if content.trim_start().starts_with('{') { json_keys(content) } else { yaml_keys(content) };
    // The keys that the current one is nested in.
    let mut around: Vec<&MappingKey> = Vec::new();
    let mut documents = Vec::new();
    for (index, key) in keys.iter().enumerate() {
        around.truncate(around.partition_point(|outer| outer.depth < key.depth));
        if let [MappingKey { name: "paths", .. }, route] = around[..]
            && METHODS.contains(&key.name)
        {
            let end =
                keys[index + 1..].iter().find(|next| next.depth <= key.depth).map_or(content.len(), |next| next.start);
            let (title, id) = (
                format!("{} {}", key.name.to_uppercase(), route.name),
                OPERATION_ID.captures(&content[key.start..end]),
            );
            let signature = id.as_ref().map_or(title.clone(), |id| format!("{title} ({})", &id[1]));
            documents.push(document(
                text,
                key.start..end,
                SymbolKind::Operation,
                id.as_ref().map_or(&title, |id| &id[1]),
                &signature,
            ));
        }
        around.push(key);
    }
    documents
}

/// A key of a mapping. Parsers do not keep its place, and give up on a file with one fault.
struct MappingKey<'a> {
    name: &'a str,
    start: usize,
    depth: usize,
}

fn yaml_keys(text: &str) -> Vec<MappingKey<'_>> {
    let mut end = 0;
    let keys = text.split_inclusive('\n').filter_map(|line| {
        end += line.len();
        let entry = line.trim_start_matches([' ', '-']);
        let name =
            entry.trim_end().split_once(": ").map(|(name, _)| name).or_else(|| entry.trim_end().strip_suffix(':'))?;
        let key = MappingKey {
            name: name.trim_matches(['"', '\'', ' ']),
            start: end - entry.len(),
            depth: line.len() - entry.len(),
        };
        (!entry.starts_with('#')).then_some(key)
    });
    keys.collect()
}

fn json_keys(text: &str) -> Vec<MappingKey<'_>> {
    static TOKEN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"(?:\s*:)?|[\[\]{}]"#).expect("it is tested"));
    let (mut keys, mut depth) = (Vec::new(), 0usize);
    for token in TOKEN.find_iter(text) {
        match token.as_str() {
            "{" | "[" => depth += 1,
            "}" | "]" => depth = depth.saturating_sub(1),
            string => keys.extend(string.strip_suffix(':').map(|name| MappingKey {
                name: name.trim_end().trim_matches('"'),
                start: token.start() + 1,
                depth,
            })),
        }
    }
    keys
}

fn document(
    text: &Text,
    range: std::ops::Range<usize>,
    kind: SymbolKind,
    name: &str,
    signature: &str,
) -> SearchDocument {
    let position = text.position(range.start as u32);
    let mut record = SymbolRecord::new(&shorten(name, MAX_NAME_CHARS), None, kind, position, signature);
    record.lines =
        position.line..=text.position(text.as_str()[..range.end].trim_end().len().max(range.start) as u32).line;
    SearchDocument { record, docs: String::new(), body: text.as_str()[range].to_owned() }
}
