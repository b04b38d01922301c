//! A TOML file whose faults are reported with its path, the line, and the key that was likely meant.

use std::path::Path;

use serde::de::DeserializeOwned;

use crate::base::model::{Error, ErrorKind, Result};
use crate::base::text::Text;

const MAX_BYTES: u64 = 1 << 20;
/// What copying from a web page or a chat brings, and a parser does not name.
const PASTED: [(&[char], &str); 3] =
    [(&['\u{a0}'], "a no-break space"), (&['“', '”', '‘', '’'], "curly quotes"), (&['`'], "Markdown's backticks")];

pub(super) struct ConfigFile<'a> {
    pub path: &'a Path,
    text: Text,
}

impl<'a> ConfigFile<'a> {
    pub fn read(path: &'a Path) -> Result<Option<ConfigFile<'a>>> {
        let refuse = |why: &dyn std::fmt::Display| ErrorKind::Config.because(format!("{}: {why}", path.display()));
        match std::fs::metadata(path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(None),
            Ok(found) if !found.is_file() || found.len() > MAX_BYTES => {
                return Err(refuse(&"a config must be a plain file of at most 1 MiB"));
            }
            _ => {}
        }
        let bytes = std::fs::read(path).map_err(|error| refuse(&error))?;
        Ok(Some(ConfigFile { path, text: Text::decode(&bytes) }))
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(self.text.as_str()).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            self.error(offset, &self.advice::<T>(offset, error.message()))
        })
    }

    pub fn error(&self, offset: usize, message: &str) -> Error {
        let line = self.text.position(offset as u32).line;
        ErrorKind::Config.because(format!("{}:{line}: {message}", self.path.display()))
    }

    /// Serde's complaint in a user's words, with what was likely meant.
    fn advice<T: DeserializeOwned>(&self, offset: usize, complaint: &str) -> String {
        if complaint.ends_with("expected struct ServerSpec") {
            return "`server.NAME` is a table that describes a server; did you mean `servers`, to choose one?".into();
        }
        let Some((word, known)) = unknown_word(complaint) else {
            let line = self.text.slice(self.text.line_around(offset as u32));
            return in_plain_words(complaint).unwrap_or_else(|| with_paste_hint(complaint, line));
        };
        let is_value = self.text.as_str()[offset..].starts_with(['"', '\'']);
        let unknown = format!("unknown {} `{word}`", if is_value { "value" } else { "key" });
        // Asking serde spares a second list of the keys, which would drift. A type that takes any key tells nothing.
        let takes = |line: &str| toml::from_str::<T>(line).err().is_none_or(|it| unknown_word(it.message()).is_none());
        let fits = |line: String| takes(&line) && !takes("'' = 0");
        let is_server = super::BUILT_IN_SERVERS.contains_key(word) && fits(format!("server.{word:?} = {{}}"));
        if is_server && !is_value {
            format!("{unknown}; did you mean `server.{word}`? `servers` chooses a server for each language")
        } else if !is_value && fits(format!("{word:?} = 0")) {
            format!("{unknown} in this table; move it above the first [table]")
        } else if let Some(meant) = nearest(word, known.iter().copied()) {
            format!("{unknown}; did you mean `{meant}`?")
        } else {
            format!("{unknown}; use one of {}", known.join(", "))
        }
    }
}

/// A parser's complaint about `line`, and what may have been pasted into it.
pub fn with_paste_hint(complaint: &str, line: &str) -> String {
    let pasted = PASTED.iter().find(|(marks, _)| line.contains(*marks));
    pasted.map_or_else(|| complaint.to_owned(), |(_, what)| format!("{complaint}; the line has {what}"))
}

/// The one of `known` that `word` is a slip for, if any is.
pub(super) fn nearest<'k>(word: &str, known: impl Iterator<Item = &'k str>) -> Option<&'k str> {
    let plain = |word: &str| word.to_lowercase().replace(['-', '_'], "");
    let word = plain(word);
    let distance = |known: &'k str| {
        let (other, limit) = (plain(known), 1 + word.len() / 5);
        let is_part = word.len().min(other.len()) > 3 && (other.starts_with(&word) || word.starts_with(&other));
        Some((strsim::osa_distance(&word, &other), known)).filter(|(distance, _)| *distance <= limit || is_part)
    };
    known.filter_map(distance).min().map(|(_, known)| known)
}

fn in_plain_words(complaint: &str) -> Option<String> {
    if complaint.starts_with("wanted exactly 1 element") {
        return Some("this table takes exactly one key".to_owned());
    }
    let number = "a whole number";
    let types = [("u32", number), ("i32", number), ("usize", number), ("a sequence", "a list, in `[` and `]`")];
    types.iter().find_map(|(rust, plain)| Some(format!("{}{plain}", complaint.strip_suffix(rust)?)))
}

/// From "unknown field `a`, expected `b` or `c`", and the same for a variant.
fn unknown_word(complaint: &str) -> Option<(&str, Vec<&str>)> {
    let mut quoted = complaint.strip_prefix("unknown ")?.split('`').skip(1).step_by(2);
    Some((quoted.next()?, quoted.collect()))
}
