//! The description of a language server, as written in `lsp-configs/`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::Language;

/// `docs/servers.md` explains each key to users, and the `${…}` placeholders that strings may hold.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ServerSpec {
    pub languages: Vec<Language>,
    /// Among the installed servers of a language, the highest is used.
    pub priority: i32,
    pub command: String,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// Another command on `PATH` that the server's program is shipped next to.
    pub via: Option<Via>,
    /// Files that the server needs, as globs relative to its program. Each becomes a placeholder.
    pub beside: BTreeMap<String, Vec<String>>,
    pub ready: Option<Readiness>,
    pub refresh: Refresh,
    pub initialization_options: Value,
    pub settings: Value,
    /// Merged over the other keys in a trusted workspace. Features that run its code belong here.
    pub trusted: Value,
    pub install: Option<Install>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Via {
    pub command: String,
    pub program: Vec<String>,
}

/// The signal after which a server's answers are whole. Without one, it blocks until they are.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Readiness {
    /// A log message that holds this text.
    Log(String),
}

/// How a server learns that files changed on disk.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Refresh {
    /// It acts on `didChangeWatchedFiles` before its next answer.
    #[default]
    Notify,
    /// It notices late, so edited files are opened, and it restarts when files come or go.
    Open,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Install {
    pub with: Installer,
    /// Pinned, in the installer's own notation.
    pub packages: Vec<String>,
    /// A glob for the program, relative to the install folder.
    pub program: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Installer {
    Npm,
    Pip,
}

impl ServerSpec {
    /// This description with the keys of `overlay` set.
    pub fn overlaid(&self, overlay: Value) -> Result<ServerSpec, String> {
        let mut merged = serde_json::to_value(self).map_err(|error| error.to_string())?;
        if overlay.get("command").is_some() {
            // The user's own program must not lose to a copy that we installed or found by another name.
            merged["install"] = Value::Null;
            merged["via"] = Value::Null;
        }
        if overlay.get("ready").is_some() {
            merged["ready"] = Value::Null;
        }
        merge(&mut merged, overlay);
        let spec: ServerSpec = serde_json::from_value(merged).map_err(|error| error.to_string())?;
        if spec.command.is_empty() || spec.languages.is_empty() {
            return Err("it needs both `command` and `languages`".to_owned());
        }
        Ok(spec)
    }
}

/// Merges tables key by key. Anything else replaces what was there.
fn merge(base: &mut Value, overlay: Value) {
    match (base, overlay) {
        (Value::Object(base), Value::Object(overlay)) => {
            for (key, value) in overlay {
                merge(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (_, Value::Null) => {}
        (base, overlay) => *base = overlay,
    }
}
