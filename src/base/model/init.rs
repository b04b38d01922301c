//! The MCP clients that `init` knows, and its report.

use serde::{Deserialize, Serialize};

use super::answer::words;
use super::{IndexReport, LanguageStatus};

words! {
    Client {
        Claude = "claude",
        Cursor = "cursor",
        VsCode = "vscode",
        Codex = "codex",
        Gemini = "gemini",
    }
}

impl Client {
    pub const ALL: [Client; 5] = [Client::Claude, Client::Cursor, Client::VsCode, Client::Codex, Client::Gemini];

    /// The name that its makers give it.
    pub fn title(self) -> &'static str {
        match self {
            Client::Claude => "Claude Code",
            Client::Cursor => "Cursor",
            Client::VsCode => "VS Code",
            Client::Codex => "Codex",
            Client::Gemini => "Gemini CLI",
        }
    }

    /// Its project config, from the workspace's root.
    pub fn config_path(self) -> &'static str {
        match self {
            Client::Claude => ".mcp.json",
            Client::Cursor => ".cursor/mcp.json",
            Client::VsCode => ".vscode/mcp.json",
            Client::Codex => ".codex/config.toml",
            Client::Gemini => ".gemini/settings.json",
        }
    }
}

words! {
    /// What came of one step of `init`.
    Outcome {
        Added = "added",
        Updated = "updated",
        Unchanged = "unchanged",
        /// Nobody agreed to it.
        Skipped = "skipped",
        Failed = "failed",
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Initialised {
    pub root: String,
    pub trusted: bool,
    pub repos: Vec<String>,
    pub languages: Vec<LanguageStatus>,
    /// Those that were missing, and were offered.
    pub servers: Vec<Installation>,
    pub index: Option<IndexReport>,
    /// Why there is no index.
    pub index_error: Option<String>,
    pub clients: Vec<Registration>,
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Installation {
    pub name: String,
    pub outcome: Outcome,
    pub error: Option<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Registration {
    pub client: Client,
    pub path: &'static str,
    pub outcome: Outcome,
    pub error: Option<String>,
    pub notes: Vec<String>,
}

/// A whole config that holds only symnav's entry.
#[derive(Debug, Clone, Serialize)]
pub struct Snippet {
    pub client: Client,
    pub path: &'static str,
    pub config: String,
}

impl Initialised {
    pub fn has_failures(&self) -> bool {
        self.index_error.is_some()
            || self.servers.iter().any(|it| it.outcome == Outcome::Failed)
            || self.clients.iter().any(|it| it.outcome == Outcome::Failed)
    }

    pub fn is_registered(&self) -> bool {
        self.clients.iter().any(|it| !matches!(it.outcome, Outcome::Skipped | Outcome::Failed))
    }
}

/// Whether so few of a workspace's source files are not worth a download or an alarm, as with a stray script.
pub fn is_marginal(files: usize, of_all: usize) -> bool {
    files < 10 && files * 20 < of_all
}
