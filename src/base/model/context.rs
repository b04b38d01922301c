//! Answers that are cut to a budget of tokens: the map of a folder, and the source for a task.

use serde::{Deserialize, Serialize};

use super::{Coverage, Embedded, ErrorKind, Location, Result, SymbolKind};
use crate::lang::Language;

pub const MAP_BUDGET: u32 = 1_000;
pub const CONTEXT_BUDGET: u32 = 2_500;
pub const MASKED: &str = "what looks like a secret is masked with *; `show_secrets` (`--show-secrets`) shows it";
const MAX_BUDGET: u32 = 200_000;

/// How many bytes a reply of `tokens` may have. Tokenizers take 3.5 to 4.5 bytes of code for a token.
pub fn bytes_for(tokens: u32) -> usize {
    tokens as usize * 7 / 2
}

pub fn check_budget(tokens: u32) -> Result<()> {
    if (1..=MAX_BUDGET).contains(&tokens) {
        return Ok(());
    }
    Err(ErrorKind::Usage.because(format!("a budget must be from 1 to {MAX_BUDGET} tokens")))
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Map {
    pub path: String,
    pub budget: u32,
    pub coverage: Coverage,
    pub notes: Vec<String>,
    /// With their counts of files, the commonest first.
    pub languages: Vec<(Language, usize)>,
    pub packages: Vec<MappedPackage>,
    pub entry_points: Vec<String>,
    /// As in `POST /users/{id}`.
    pub routes: Vec<String>,
    /// The most central first, and more than the budget can hold.
    pub results: Vec<MappedSymbol>,
    pub total: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct MappedPackage {
    pub name: String,
    pub path: String,
    /// Other packages of the workspace.
    pub depends_on: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct MappedSymbol {
    pub id: String,
    pub kind: SymbolKind,
    #[serde(flatten)]
    pub location: Location,
    pub signature: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Context {
    pub budget: u32,
    pub coverage: Coverage,
    pub notes: Vec<String>,
    pub semantic: Option<Embedded>,
    /// The best first, and more than the budget can hold.
    pub results: Vec<Excerpt>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Excerpt {
    pub repo: String,
    pub path: String,
    pub line: u32,
    pub end_line: u32,
    /// Absent for a section, and for code outside any symbol.
    pub id: Option<String>,
    pub name: String,
    pub reason: String,
    pub signature: String,
    /// Its lines, unless no budget could hold them.
    pub text: Option<String>,
    pub has_secret: bool,
    /// Ids, from the index and by name, and so not verified.
    pub callers: Vec<String>,
    pub tests: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CommitEntry {
    pub commit: String,
    pub date: String,
    pub author: String,
    pub subject: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Installed {
    pub name: String,
    pub version: String,
}
