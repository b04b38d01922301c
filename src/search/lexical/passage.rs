//! The text that stands for a document when it is embedded.

use std::collections::BTreeSet;

use super::SearchDocument;
use crate::base::model::SymbolKind;
use crate::base::text::identifiers::parts;
use crate::base::text::{mask_secrets, shorten};

/// A hundred of these are within every service's limit on the tokens of a request.
const MAX_BYTES: usize = 1_000;
const MAX_DOCS_CHARS: usize = 200;
/// What is read of a document, however long it is.
const MAX_READ_CHARS: usize = 4_000;

/// Models have learnt from prose and read only the start of a text. So the name comes first, names are spelled as
/// words, and code loses its punctuation and its repeats. A file's top-level code has no passage.
pub fn passage(path: &str, document: &SearchDocument) -> Option<String> {
    let SearchDocument { record, docs, body } = document;
    if record.is_top_level_code() {
        return None;
    }
    let file = path.rsplit('/').next().and_then(|it| it.split('.').next()).unwrap_or_default();
    let (name, docs, body) = (masked(&record.name), masked(docs), masked(body));
    if matches!(record.kind, SymbolKind::Section | SymbolKind::Operation) {
        return Some(prose(&format!("{name}, in {file}. {docs} {body}")));
    }
    let place = format!("{} {file}", record.owner().unwrap_or_default());
    let head = format!("{}, in {}. {}", spelled(&name), spelled(&place), shorten(&prose(&docs), MAX_DOCS_CHARS));
    let mut said: BTreeSet<_> = parts(&head).map(str::to_lowercase).collect();
    let code: Vec<_> = parts(&body).map(str::to_lowercase).filter(|it| said.insert(it.clone())).collect();
    Some(prose(&format!("{head} {}", code.join(" "))))
}

/// A query or a commit's message, as it may be sent to a service.
pub fn prose_passage(text: &str) -> String {
    prose(&masked(text))
}

/// A secret is no longer known by its shape once it is cut into words, so this comes first.
fn masked(text: &str) -> String {
    let text = shorten(text, MAX_READ_CHARS);
    mask_secrets(&text).map_or(text, |it| it.replace('*', ""))
}

fn spelled(name: &str) -> String {
    parts(name).collect::<Vec<_>>().join(" ").to_lowercase()
}

fn prose(text: &str) -> String {
    let words = text.split(|it: char| it.is_whitespace() || it.is_control()).filter(|it| !it.is_empty());
    let mut text = words.collect::<Vec<_>>().join(" ");
    text.truncate(text.floor_char_boundary(MAX_BYTES));
    text
}
