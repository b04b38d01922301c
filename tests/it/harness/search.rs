//! The JSON answers of `search` and `index`, and short ways to ask for them.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Client, Project};

#[derive(Debug, Deserialize)]
pub(crate) struct Hits {
    pub(crate) mode: String,
    pub(crate) coverage: Value,
    pub(crate) notes: Vec<String>,
    pub(crate) results: Vec<Hit>,
    pub(crate) total: usize,
    pub(crate) next: Option<String>,
}

/// A match of a regex need not be a symbol, so it may have no id, name or kind.
#[derive(Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd)]
pub(crate) struct Hit {
    pub(crate) repo: String,
    pub(crate) path: String,
    pub(crate) line: usize,
    pub(crate) column: usize,
    pub(crate) id: Option<String>,
    pub(crate) name: Option<String>,
    pub(crate) kind: Option<String>,
    pub(crate) text: String,
    #[serde(rename = "in")]
    pub(crate) enclosing: Option<String>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Indexed {
    pub(crate) files: usize,
    #[serde(rename = "indexed")]
    pub(crate) done: usize,
    pub(crate) parsed: usize,
    pub(crate) skipped: Vec<Skipped>,
    pub(crate) notes: Vec<String>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Skipped {
    pub(crate) path: String,
    pub(crate) reason: String,
}

impl Hits {
    /// The names of the results, best first.
    pub(crate) fn names(&self) -> Vec<&str> {
        self.results.iter().map(|hit| hit.name.as_deref().unwrap_or_default()).collect()
    }

    /// Every result as `path:line:column`, sorted.
    pub(crate) fn places(&self) -> Vec<String> {
        let mut hits = Vec::from_iter(&self.results);
        hits.sort();
        hits.iter().map(|hit| format!("{}:{}:{}", hit.path, hit.line, hit.column)).collect()
    }
}

impl Project {
    #[track_caller]
    pub(crate) fn search(&self, args: &[&str]) -> Hits {
        parse(&self.json(&[&["search"], args].concat()))
    }

    #[track_caller]
    pub(crate) fn index(&self, args: &[&str]) -> Indexed {
        parse(&self.json(&[&["index"], args].concat()))
    }
}

impl Client {
    /// Every result of a search, which must succeed.
    #[track_caller]
    pub(crate) fn search(&mut self, mode: &str, query: &str) -> Hits {
        self.search_with(json!({"query": query, "mode": mode, "limit": 0}))
    }

    #[track_caller]
    pub(crate) fn search_with(&mut self, mut arguments: Value) -> Hits {
        arguments["format"] = "json".into();
        let reply = self.call("search", &arguments);
        assert!(!reply.is_error, "{arguments}: {}", reply.text);
        parse(&reply.json())
    }
}

#[track_caller]
fn parse<'a, T: Deserialize<'a>>(json: &'a Value) -> T {
    T::deserialize(json).unwrap_or_else(|error| panic!("{error} in the answer {json:#}"))
}
