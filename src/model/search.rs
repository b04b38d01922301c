//! Searches and their hits, and the report on an index.

use serde::{Deserialize, Serialize};

use super::answer::words;
use super::{Coverage, Language, Location, SkippedFile, SymbolKind};

words! {
    Mode {
        Auto = "auto",
        Symbol = "symbol",
        Text = "text",
        Regex = "regex",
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
    pub results: Vec<Hit>,
}

/// A symbol or a section, or a line that a pattern matches.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Hit {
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
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct IndexReport {
    /// Source files that were found.
    pub files: usize,
    pub indexed: usize,
    /// Files whose content was new to the index.
    pub parsed: usize,
    pub skipped: Vec<SkippedFile>,
    pub notes: Vec<String>,
}

/// Reads one of an enum's words, or says which there are.
pub fn from_word<T: serde::de::DeserializeOwned>(word: &str) -> Result<T, String> {
    serde_json::from_value(word.into()).map_err(|error| error.to_string().replace("variant", "value"))
}
