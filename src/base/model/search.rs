//! Searches and their hits, and the report on an index.

use serde::{Deserialize, Serialize};

use super::answer::words;
use super::{Coverage, Location, SkippedFile, SymbolKind};
use crate::lang::Language;

words! {
    Mode {
        Auto = "auto",
        Symbol = "symbol",
        Text = "text",
        Regex = "regex",
        Semantic = "semantic",
    }
}

words! {
    Tests {
        Include = "include",
        Exclude = "exclude",
        Only = "only",
    }
}

words! {
    /// How a name resembles a query, best first.
    Likeness {
        Exact = "exact",
        OtherCase = "other_case",
        Prefix = "prefix",
        Abbreviation = "abbreviation",
        Substring = "substring",
        Typo = "typo",
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Filters {
    pub kind: Option<SymbolKind>,
    pub language: Option<Language>,
    pub path: Option<String>,
    pub tests: Tests,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Search {
    /// The mode that was used, which is never `auto`.
    pub mode: Mode,
    pub coverage: Coverage,
    pub notes: Vec<String>,
    pub semantic: Option<Embedded>,
    pub results: Vec<SearchHit>,
}

/// How much can be found by its meaning. The rest is found by its words alone.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[expect(clippy::struct_field_names, reason = "they are the names in JSON")]
pub struct Embedded {
    pub model: String,
    pub total: usize,
    pub embedded: usize,
    /// The model could not take these.
    pub failed: usize,
    /// Why no more are being embedded.
    pub stopped: Option<String>,
}

impl Embedded {
    /// Rounded down, so that 100 means all.
    pub fn percent(&self) -> u8 {
        (self.embedded * 100).checked_div(self.total).unwrap_or(100) as u8
    }

    pub fn waiting(&self) -> usize {
        self.total - self.embedded - self.failed
    }
}

/// A symbol, a section or a commit, or a line that a pattern matches.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SearchHit {
    #[serde(flatten)]
    pub location: Location,
    pub id: Option<String>,
    pub name: Option<String>,
    pub kind: Option<SymbolKind>,
    #[serde(rename = "match", default, skip_serializing_if = "Option::is_none")]
    pub likeness: Option<Likeness>,
    /// The id of the symbol around a matching line.
    #[serde(rename = "in")]
    pub within: Option<String>,
    pub text: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<Box<CommitHit>>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CommitHit {
    pub id: String,
    pub date: String,
    pub author: String,
    /// The message after its subject.
    pub body: String,
    /// The first few of those that it touched, and how many it touched.
    pub paths: Vec<String>,
    pub total_paths: usize,
    /// Each as `path:Qualified.name`, which is what it was called then.
    pub symbols: Vec<String>,
    pub total_symbols: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct IndexReport {
    /// Source files that were found.
    pub files: usize,
    pub indexed: usize,
    /// Files whose content was new to the index.
    pub parsed: usize,
    /// Texts that were new to the model.
    pub embedded: usize,
    pub semantic: Option<Embedded>,
    pub skipped: Vec<SkippedFile>,
    pub notes: Vec<String>,
}

/// Reads one of an enum's words, or says which there are.
pub fn from_word<T: serde::de::DeserializeOwned>(word: &str) -> Result<T, String> {
    serde_json::from_value(word.into()).map_err(|error| error.to_string().replace("variant", "value"))
}
