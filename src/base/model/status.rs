//! Reports on the workspace and on the language servers.

use serde::{Deserialize, Serialize};

use super::{Embedded, IndexEntry, NotSearched, View};
use crate::lang::Language;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Status {
    pub root: String,
    pub trusted: bool,
    pub revision: u64,
    pub repos: Vec<RepoStatus>,
    pub not_searched: Vec<NotSearched>,
    pub indexes: Vec<IndexEntry>,
    pub languages: Vec<LanguageStatus>,
    pub servers: Vec<RunningServer>,
    /// Absent while search by meaning is off.
    pub semantic: Option<Embedded>,
    /// Source files that no answer can see into.
    pub skipped: Vec<SkippedFile>,
    pub disk_bytes: u64,
    /// The part of that which is cache, and its cap.
    pub cache_bytes: u64,
    pub cache_limit_bytes: u64,
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RepoStatus {
    pub name: String,
    /// Absent without a checkout.
    pub path: Option<String>,
    pub view: View,
    pub files: usize,
    /// Their ids.
    pub indexes: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LanguageStatus {
    pub language: Language,
    pub files: usize,
    /// The files whose current content is in the index.
    pub indexed: usize,
    /// The files that can be parsed and have a server installed.
    pub served: usize,
    pub projects: usize,
    pub server: Option<String>,
    pub fix: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RunningServer {
    pub name: String,
    pub root: String,
    pub state: String,
    pub pid: Option<u32>,
    pub restarts: u32,
    /// With all that it has started. Only the daemon's status has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub memory_bytes: Option<u64>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct DaemonStatus {
    pub pid: u32,
    pub version: String,
    pub socket: String,
    pub uptime_seconds: u64,
    pub calls: u64,
    /// Its own, without its servers.
    pub memory_bytes: Option<u64>,
    pub workspaces: Vec<String>,
    pub servers: Vec<RunningServer>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SkippedFile {
    pub path: String,
    pub reason: String,
}

/// A server that symnav knows how to run.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct KnownServer {
    pub name: String,
    pub languages: Vec<Language>,
    /// The languages that it serves and that symnav has no grammar for.
    pub grammarless: Vec<String>,
    /// Its description has never been run against it.
    pub untested: bool,
    /// It is started only in a trusted workspace.
    pub trusted_only: bool,
    /// Where its program is, if it is installed.
    pub path: Option<String>,
    /// The command that installs it.
    pub install: String,
}
