//! Source text: decoding it, finding words in it, and converting positions within it.

mod changes;
mod cues;
mod decode;
mod filter;
pub mod globs;
pub mod identifiers;
mod lines;
mod lists;
mod saved;
mod secrets;
mod words;

pub use changes::{Hunk, LineChanges, exact_hunks};
pub use cues::{Cue, CueKind, parts_of};
pub use decode::{decode, is_binary, is_utf16, may_misspell};
pub use filter::{WordFilter, stable_hash, word_keys};
pub use lines::{ColumnUnit, Text};
pub use lists::{CommaList, ListItem};
pub use saved::Saved;
pub use secrets::mask_secrets;
pub use words::{Words, ends_with_blank_escape, is_among, is_word_char, word_at};

/// Cuts `text` to `limit` characters, marking the cut.
pub fn shorten(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Compiles a regular expression that is written in the source.
pub fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("the pattern is a constant")
}
