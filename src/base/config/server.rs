//! The description of a language server, as written in `lsp-configs/`.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Config;
use crate::lang::Language;

/// `docs/languages.md` explains each key to users, and the `${…}` placeholders that strings may hold.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[expect(clippy::struct_excessive_bools, reason = "each is a key of the file, and none depends on another")]
pub struct ServerSpec {
    pub languages: Vec<Language>,
    /// The languages that it serves and that have no grammar, by their ids in the protocol.
    pub grammarless: BTreeMap<String, Grammarless>,
    /// Languages that it is not asked about, but is kept in step with like its own.
    pub also_opens: Vec<Language>,
    /// Languages that it reads only from disk. It restarts when one of their files changes.
    pub depends_on: Vec<Language>,
    /// The names of its build files. It runs in the outermost folder that has one, and restarts when one changes.
    pub manifests: Vec<String>,
    /// This description has never been run against it, so it may answer before it is ready.
    pub untested: bool,
    /// It cannot be kept from running a repo's code.
    pub trusted_only: bool,
    /// Among the installed servers of a language, the highest is used.
    pub priority: i32,
    pub command: String,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// Another command on `PATH` that the server's program is shipped next to.
    pub via: Option<Via>,
    /// Files that the server needs, as globs relative to its program. Each becomes a placeholder.
    pub beside: BTreeMap<String, Vec<String>>,
    /// Its own copies of what a build would fetch, as such globs, by their paths in the folder `${spare}`.
    pub spare: BTreeMap<String, Vec<String>>,
    /// Folders in its cache that are removed before it starts.
    pub discard: Vec<String>,
    pub ready: Option<Readiness>,
    /// It loses documents that are opened before it is ready.
    pub opens_when_ready: bool,
    pub refresh: Refresh,
    /// It takes every occurrence of a name for the same symbol.
    pub matches_by_name: bool,
    /// It points at the start of a whole definition, and not at its name.
    pub points_at_definitions: bool,
    /// A use of a method leads it to that method and to whatever that overrides alike.
    pub leads_to_overridden: bool,
    /// It answers about a document as it was when it last checked that, so it is made to check it first.
    pub answers_from_last_check: bool,
    /// It never takes a file that is new since it started into the project, so one restarts it.
    pub misses_new_files: bool,
    /// It lists no symbols for a document, which in another server is a sign of death.
    pub lacks_outline: bool,
    /// The words of the errors with which it answers where it has nothing to say.
    pub empty_errors: Vec<String>,
    /// One open file does not see the unsaved text of another, so a plan cannot be tried in it.
    pub ignores_unsaved: bool,
    /// It takes an open file for one that exists, so that a move can be tried without a copy of the repo.
    pub sees_new_files: bool,
    /// It can be told the text of a file that it [depends on](Self::depends_on), so that an edit needs no restart.
    pub takes_unsaved_scripts: bool,

    pub diagnostics: DiagnosticsSpec,
    pub problems: Vec<Problem>,
    /// Files to copy into its cache folder before it starts, by their names there.
    pub copy: BTreeMap<String, String>,
    /// Files to write into its cache folder before it starts, with their texts.
    pub write: BTreeMap<String, String>,
    /// Merged over what symnav declares that it can do.
    pub capabilities: Value,
    pub initialization_options: Value,
    pub settings: Value,
    /// Merged over the other keys in a trusted repo. Features that run its code belong here.
    pub trusted: Value,
    /// Merged over the other keys in any other repo. Guards that have no opposite belong here.
    pub untrusted: Value,
    /// Without trust it starts in its cache folder, where the repo cannot choose the runtime that it needs.
    pub starts_outside: bool,
    /// Files that can make it run code, which it looks for in every folder above its root.
    pub reads_above: Vec<String>,
    pub hazards: Vec<Hazard>,
    /// Trust can only help it with files that hold one of these. If there are none, with any.
    pub needs_trust: Vec<String>,
    pub install: Option<Install>,
    /// The command that gets it on each operating system, where no installer of ours can.
    pub obtain: BTreeMap<String, String>,
}

/// As much of a language as it takes to find its files and the words in them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Grammarless {
    pub extensions: Vec<String>,
    /// What a line that is only a comment starts with.
    pub comment: Option<String>,
    /// What a name may hold besides letters, digits and `_`.
    #[serde(default)]
    pub name_chars: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DiagnosticsSpec {
    pub by: Delivery,
    /// For a server that publishes and names no version: a line with a mistake, whose report quotes its `MARK`.
    pub mark: Option<String>,
    /// How long such a server may take over a report while it is not loading.
    pub patience_seconds: Option<u64>,
    /// Globs for the names of the files and folders that it never checks, so that no report is waited for.
    pub excluded: Vec<String>,
    /// Codes, or parts of messages, by which it says that it does not check a file.
    pub unchecked: Vec<String>,
    /// Errors that it never reports, which make every report incomplete.
    pub limit: Option<Problem>,
    /// What to know about its reports on each language.
    pub notes: BTreeMap<Language, String>,
}

impl DiagnosticsSpec {
    pub fn patience(&self) -> Duration {
        Duration::from_secs(self.patience_seconds.unwrap_or(120))
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Delivery {
    #[default]
    Pull,
    /// It publishes a whole report at once, and either names the version or is given a mark.
    Push,
    /// It relays requests to tsserver.
    Tsserver,
    /// It publishes in its own time, so that silence proves nothing.
    None,
}

/// A fault in a project's set-up that makes the server's answers short.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Problem {
    /// The server has it if any of its messages holds one of these.
    #[serde(default)]
    pub says: Vec<String>,
    /// The server has it if this placeholder has no value, and then gives no sign of readiness.
    pub lacks: Option<String>,
    pub cause: String,
    pub fix: String,
}

/// Files by which a repo can have the server run its code in spite of every guard. With one, it needs trust to start.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Hazard {
    /// Each is absolute, or is looked for in the server's root and above it.
    pub files: Vec<String>,
    /// A regular expression for what makes such a file dangerous. The empty one matches any file.
    pub matches: String,
    /// The files are also looked for in the folders of the project's sources.
    pub below: bool,
    /// It is a danger only if `PATH` leads to a version manager's shim for one of these programs.
    pub shims: Vec<String>,
    /// It is a danger only to a server whose major version is lower.
    pub before_version: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Via {
    pub command: String,
    pub program: Vec<String>,
}

/// The signal after which a server's answers are whole. Without one, it blocks until they are.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Readiness {
    /// A log message that holds this text.
    Log(String),
    /// The end of a progress report whose title holds this text.
    Progress(String),
    /// The latest notification of this method has these fields, or with `once`, any has had them.
    Notification {
        method: String,
        when: BTreeMap<String, Value>,
        #[serde(default)]
        once: bool,
    },
}

/// How a server learns that files changed on disk.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Refresh {
    /// It acts on `didChangeWatchedFiles` before its next answer.
    #[default]
    Notify,
    /// It notices late, so new and edited files are opened, and it restarts when one is deleted.
    Open,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Install {
    pub with: Installer,
    /// Pinned, in the installer's own notation.
    pub packages: Vec<String>,
    /// A glob for the program, relative to the install folder. Absent if the installer puts it on `PATH`.
    pub program: Option<String>,
    /// `servers install` leaves it out unless it or its language is named.
    #[serde(default)]
    pub on_request: bool,
    /// Its licence is for the user to accept, so `init` does not offer it.
    #[serde(default)]
    pub proprietary: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Installer {
    Npm,
    Pip,
    Go,
    Rustup,
    Conda,
}

impl Config {
    pub fn may_start(&self, spec: &ServerSpec) -> bool {
        self.trusted || !spec.trusted_only
    }

    /// A server as it is described for untrusted repos. What a workspace's config says of it may well make it run
    /// code, and was trusted for that workspace's own.
    pub fn server_without_workspace(&self, name: &str) -> Option<&ServerSpec> {
        self.users_servers.get(name).map_or_else(|| self.servers.get(name), Option::as_ref)
    }

    /// The servers for a file that has no grammar, best first.
    pub fn servers_by_extension(&self, path: &Path) -> Vec<(&str, &ServerSpec)> {
        let servers = self.servers.iter().filter(|(_, spec)| spec.grammarless_of(path).is_some());
        let mut servers: Vec<_> = servers.map(|(name, spec)| (name.as_str(), spec)).collect();
        servers.sort_by_key(|(_, spec)| std::cmp::Reverse(spec.priority));
        servers
    }
}

impl ServerSpec {
    /// Whether it is kept in step with the file at `path`.
    pub fn reads(&self, path: &Path, language: Option<Language>) -> bool {
        language.map_or_else(|| self.grammarless_of(path).is_some(), |language| self.can_open(language))
    }

    pub fn runs_code_with_trust(&self) -> bool {
        self.trusted_only || !self.trusted.is_null() || !self.untrusted.is_null() || !self.hazards.is_empty()
    }

    pub fn can_open(&self, language: Language) -> bool {
        self.languages.contains(&language) || self.also_opens.contains(&language)
    }

    /// Which of its languages with no grammar the file is in.
    pub fn grammarless_of(&self, path: &Path) -> Option<(&str, &Grammarless)> {
        let extension = path.extension()?.to_str()?;
        let has_it = |it: &Grammarless| it.extensions.iter().any(|own| own.trim_start_matches('.') == extension);
        self.grammarless.iter().find(|(_, it)| has_it(it)).map(|(name, it)| (name.as_str(), it))
    }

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
        if spec.command.is_empty() || (spec.languages.is_empty() && spec.grammarless.is_empty()) {
            return Err("it needs both `command` and `languages`, or `grammarless` in place of the second".to_owned());
        }
        for extension in spec.grammarless.values().flat_map(|it| &it.extensions) {
            if let Some(language) = Language::from_path(format!("file.{extension}").as_ref()).map(Language::name) {
                return Err(format!("`{extension}` files have a grammar; write `languages = [\"{language}\"]`"));
            }
        }
        Ok(spec)
    }
}

/// Merges tables key by key. Anything else replaces what was there.
pub fn merge(base: &mut Value, overlay: Value) {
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
