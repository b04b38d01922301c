//! Cuts Markdown into its sections, and an OpenAPI description into its operations.

use std::path::Path;

use super::{SearchDocument, SymbolRecord};
use crate::base::model::{Span, SymbolKind};
use crate::base::text::{Text, shorten};
use crate::syntax::{ApiOperation, api_operations, is_api_description};

const MAX_NAME_CHARS: usize = 160;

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
    } else if is_api_description(text.as_str()) {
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
    let one = |ApiOperation { method, path, id, whole }| {
        let title = format!("{} {path}", str::to_uppercase(method));
        let id = id.map(|id| text.slice(id));
        let signature = id.map_or(title.clone(), |id| format!("{title} ({id})"));
        document(text, whole.range(), SymbolKind::Operation, id.unwrap_or(&title), &signature)
    };
    api_operations(text.as_str()).into_iter().map(one).collect()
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
