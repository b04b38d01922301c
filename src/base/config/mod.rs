//! Settings, merged from the built-in servers, the user's files, the workspace's `symnav.toml` and the
//! environment, in that order.

mod file;
mod home;
mod json_store;
mod registry;
mod semantic;
mod server;
mod trust;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use serde::Deserialize;
use toml::Spanned;

use super::model::{Environment, Error, ErrorKind, Result};
use crate::lang::Language;
use file::{ConfigFile, nearest};

pub use file::with_paste_hint;
pub use home::Home;
pub use json_store::{JsonStore, parse_versioned, to_versioned};
pub use registry::{Registered, Registry};
pub use semantic::{Model, Switch};
pub use server::{Delivery, Hazard, Install, Installer, Problem, Readiness, Refresh, ServerSpec, merge};
pub use trust::{Trust, set_trust};

pub const WORKSPACE_FILE: &str = "symnav.toml";
const DEFAULT_CACHE_LIMIT: u64 = 4_000_000_000;
const DEFAULT_INDEX_LIMIT: u64 = 8_000_000_000;
const DEFAULT_COMMIT_DEPTH: usize = 1_000;
const MAX_COMMIT_DEPTH: usize = 20_000;

static BUILT_IN: include_dir::Dir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/lsp-configs");

static BUILT_IN_SERVERS: LazyLock<BTreeMap<String, ServerSpec>> = LazyLock::new(|| {
    let spec =
        |file: &include_dir::File| toml::from_slice(file.contents()).expect("a test loads every built-in server");
    BUILT_IN.files().map(|file| (stem(file.path()), spec(file))).collect()
});

#[derive(Debug, Clone)]
pub struct Config {
    pub home: Home,
    pub trust: Trust,
    /// Whether the workspace's root is.
    pub trusted: bool,
    pub servers: BTreeMap<String, ServerSpec>,
    /// What each server that the workspace's config describes or changes is without that config.
    users_servers: BTreeMap<String, Option<ServerSpec>>,
    /// Patterns in `.gitignore` form, relative to the workspace's root.
    pub ignore: Vec<String>,
    /// The keys of the workspace's own config that were set aside for lack of trust.
    pub withheld: Vec<String>,
    /// The repos among them, as the config writes them.
    pub withheld_repos: Vec<String>,
    /// The cap on the cache folder, in bytes.
    pub cache_limit: u64,
    /// The cap on the inflated size of an index, in bytes.
    pub index_limit: u64,
    /// More checkouts for the workspace.
    pub repos: Vec<PathBuf>,
    /// The names of the repos in each group.
    pub groups: BTreeMap<String, Vec<String>>,
    /// The repos that the workspace's own config puts in a group, and so names.
    pub grouped: Vec<String>,
    /// Where the team's indexes are.
    pub remote: Option<String>,
    pub limits: Limits,
    /// What embeds for the workspaces that search by meaning.
    pub model: Model,
    /// How many of each repo's latest commits can be searched.
    pub commit_depth: usize,
    chosen: BTreeMap<Language, String>,
}

/// What a process that lives on may keep. It serves many workspaces, so only the user's config sets these.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// For all language servers together, in bytes.
    pub server_memory: u64,
    pub server_idle: Duration,
    pub daemon_idle: Duration,
}

const DEFAULT_LIMITS: Limits =
    Limits { server_memory: 4_000_000_000, server_idle: Duration::from_mins(15), daemon_idle: Duration::from_mins(30) };

/// The shape of `symnav.toml` and of the user's `config.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    #[serde(default)]
    servers: BTreeMap<Language, Spanned<String>>,
    #[serde(default)]
    ignore: Vec<Spanned<String>>,
    #[serde(default)]
    server: BTreeMap<String, ServerSpec>,
    cache_limit_mb: Option<u32>,
    scip_limit_mb: Option<u32>,
    server_memory_mb: Option<Spanned<u32>>,
    server_idle_seconds: Option<Spanned<u32>>,
    daemon_idle_seconds: Option<Spanned<u32>>,
    semantic: Option<Spanned<semantic::SemanticSettings>>,
    commit_depth: Option<Spanned<usize>>,
    remote: Option<String>,
    #[serde(default)]
    repos: Vec<PathBuf>,
    #[serde(default)]
    groups: BTreeMap<Spanned<String>, Vec<String>>,
}

/// The same file with its servers untyped, so that only the keys that it sets are merged.
#[derive(Deserialize)]
struct Overlays {
    #[serde(default)]
    server: BTreeMap<Spanned<String>, serde_json::Value>,
}

/// A server's `trusted` and `untrusted` keys are untyped until it starts, when a slip in them would only make it seem missing.
#[derive(Deserialize)]
struct TrustedKeys {
    #[serde(rename = "trusted")]
    _with_trust: Option<ServerSpec>,
    #[serde(rename = "untrusted")]
    _without_trust: Option<ServerSpec>,
}

#[derive(Deserialize)]
struct AllTrustedKeys {
    #[serde(default, rename = "server")]
    _servers: BTreeMap<String, TrustedKeys>,
}

impl Config {
    /// Loads the settings for the workspace at `root`, or the user's alone.
    pub fn load(root: Option<&Path>, env: &Environment) -> Result<Config> {
        let home = Home::locate(env)?;
        let trust = Trust::load(&home, root, env)?;
        let trusted = root.is_some_and(|root| trust.covers(root));
        let (servers, chosen) = (BUILT_IN_SERVERS.clone(), BTreeMap::new());
        let mut config = Config {
            home,
            trust,
            trusted,
            servers,
            users_servers: BTreeMap::new(),
            ignore: Vec::new(),
            withheld: Vec::new(),
            withheld_repos: Vec::new(),
            cache_limit: DEFAULT_CACHE_LIMIT,
            index_limit: DEFAULT_INDEX_LIMIT,
            repos: Vec::new(),
            groups: BTreeMap::new(),
            grouped: Vec::new(),
            remote: None,
            limits: DEFAULT_LIMITS,
            model: Model::default(),
            commit_depth: DEFAULT_COMMIT_DEPTH,
            chosen,
        };

        for path in config.home.server_overrides() {
            let Some(file) = ConfigFile::read(&path)? else { continue };
            file.parse::<ServerSpec>()?;
            file.parse::<TrustedKeys>()?;
            config.overlay(&stem(&path), file.parse()?).map_err(|why| file.error(0, &why))?;
        }
        config.apply(&config.home.config_file(), true, env)?;
        if let Some(root) = root {
            config.apply(&root.join(WORKSPACE_FILE), trusted, env)?;
        }
        for language in Language::all() {
            let variable = format!("SYMNAV_SERVER_{}", language.name().to_uppercase());
            if let Some(name) = env.get(&variable) {
                config.choose(language, name).map_err(|why| ErrorKind::Config.because(format!("{variable}: {why}")))?;
            }
        }
        Ok(config)
    }

    /// The servers to try for `language`, best first: the one that was chosen, or else all that serve it.
    pub fn servers_for(&self, language: Language) -> Vec<(&str, &ServerSpec)> {
        let chosen = self.chosen.get(&language).or_else(|| self.chosen.get(&language.family()));
        let mut servers: Vec<_> = self.serving(language).collect();
        if let Some(&only) = servers.iter().find(|(name, _)| chosen.is_some_and(|chosen| chosen == name)) {
            return vec![only];
        }
        servers.sort_by_key(|(_, spec)| std::cmp::Reverse(spec.priority));
        servers
    }

    fn serving(&self, language: Language) -> impl Iterator<Item = (&str, &ServerSpec)> {
        let servers = self.servers.iter().map(|(name, spec)| (name.as_str(), spec));
        servers.filter(move |(_, spec)| spec.languages.contains(&language))
    }

    fn apply(&mut self, path: &Path, trusted: bool, env: &Environment) -> Result<()> {
        let Some(file) = ConfigFile::read(path)? else { return Ok(()) };
        let settings: Settings = file.parse()?;
        file.parse::<AllTrustedKeys>()?;
        for (name, overlay) in file.parse::<Overlays>()?.server {
            if trusted {
                if path != self.home.config_file() {
                    self.users_servers.insert(name.get_ref().clone(), self.servers.get(name.get_ref()).cloned());
                }
                self.overlay(name.get_ref(), overlay).map_err(|why| file.error(name.span().start, &why))?;
            } else {
                self.withheld.push(format!("server.{name}"));
            }
        }
        for (language, name) in &settings.servers {
            let built_in = BUILT_IN.contains(format!("{}.toml", name.get_ref()));
            let exists = self.servers.contains_key(name.get_ref()) || settings.server.contains_key(name.get_ref());
            if !trusted && !built_in && exists {
                self.withheld.push(format!("servers.{}", language.name()));
            } else {
                self.choose(*language, name.get_ref()).map_err(|why| file.error(name.span().start, &why))?;
            }
        }
        for (key, megabytes, limit) in [
            ("cache_limit_mb", settings.cache_limit_mb, &mut self.cache_limit),
            ("scip_limit_mb", settings.scip_limit_mb, &mut self.index_limit),
        ] {
            match megabytes {
                Some(megabytes) if trusted => *limit = u64::from(megabytes) * 1_000_000,
                Some(_) => self.withheld.push(key.to_owned()),
                None => {}
            }
        }
        self.apply_limits(&settings, &file)?;
        self.apply_search(&settings, &file, env)?;
        let folder = path.parent().unwrap_or(path);
        match settings.remote {
            Some(_) if !trusted => self.withheld.push("remote".to_owned()),
            Some(remote) if remote.contains("://") => self.remote = Some(remote),
            Some(remote) => self.remote = Some(folder.join(remote).display().to_string()),
            None => {}
        }
        for repo in settings.repos {
            let place = dunce::canonicalize(folder.join(&repo)).unwrap_or_else(|_| folder.join(&repo));
            if trusted || (place.starts_with(folder) && place.iter().all(|part| part != "..")) {
                self.repos.push(place);
            } else {
                self.withheld.push(format!("repos ({})", repo.display()));
                self.withheld_repos.push(repo.display().to_string());
            }
        }
        for (group, names) in settings.groups {
            if matches!(group.get_ref().as_str(), "all" | "repo") {
                let why = format!("`{}` is a scope already; give the group another name", group.get_ref());
                return Err(file.error(group.span().start, &why));
            }
            self.grouped.extend(names.iter().filter(|_| path != self.home.config_file()).cloned());
            self.groups.entry(group.into_inner()).or_default().extend(names);
        }
        for pattern in settings.ignore {
            let checked = ignore::gitignore::GitignoreBuilder::new("").add_line(None, pattern.get_ref()).map(drop);
            checked.map_err(|why| file.error(pattern.span().start, &why.to_string()))?;
            self.ignore.push(pattern.into_inner());
        }
        Ok(())
    }

    fn apply_limits(&mut self, settings: &Settings, file: &ConfigFile) -> Result<()> {
        let read =
            |value| Ok::<_, Error>(self.users_own(Option::as_ref(value), file)?.map(|it| u64::from(*it.get_ref())));
        let Limits { server_memory, server_idle, daemon_idle } = self.limits;
        self.limits = Limits {
            server_memory: read(&settings.server_memory_mb)?.map_or(server_memory, |it| it * 1_000_000),
            server_idle: read(&settings.server_idle_seconds)?.map_or(server_idle, Duration::from_secs),
            daemon_idle: read(&settings.daemon_idle_seconds)?.map_or(daemon_idle, Duration::from_secs),
        };
        Ok(())
    }

    fn apply_search(&mut self, settings: &Settings, file: &ConfigFile, env: &Environment) -> Result<()> {
        if let Some(table) = self.users_own(settings.semantic.as_ref(), file)? {
            let model = table.get_ref().model(file.path.parent().unwrap_or(file.path), env);
            self.model = model.map_err(|why| file.error(table.span().start, &why))?;
        }
        if let Some(depth) = &settings.commit_depth {
            self.commit_depth =
                Some(*depth.get_ref()).filter(|it| (1..=MAX_COMMIT_DEPTH).contains(it)).ok_or_else(|| {
                    file.error(depth.span().start, &format!("`commit_depth` must be from 1 to {MAX_COMMIT_DEPTH}"))
                })?;
        }
        Ok(())
    }

    /// Refuses a setting that is in a workspace's file, however far that is trusted.
    fn users_own<'a, T>(&self, value: Option<&'a Spanned<T>>, file: &ConfigFile) -> Result<Option<&'a Spanned<T>>> {
        let own = self.home.config_file();
        match value {
            Some(value) if file.path != own => {
                Err(file.error(value.span().start, &format!("this is for all workspaces; set it in {}", own.display())))
            }
            value => Ok(value),
        }
    }

    fn overlay(&mut self, name: &str, overlay: serde_json::Value) -> Result<(), String> {
        let meant = nearest(name, self.servers.keys().map(String::as_str)).filter(|meant| *meant != name);
        let hint = meant.map(|meant| format!("; did you mean `{meant}`?")).unwrap_or_default();
        let spec = self.servers.entry(name.to_owned()).or_default();
        *spec = spec.overlaid(overlay).map_err(|why| format!("server `{name}`: {why}{hint}"))?;
        Ok(())
    }

    fn choose(&mut self, language: Language, name: &str) -> Result<(), String> {
        let valid: Vec<_> = self.serving(language).map(|(name, _)| name).collect();
        if !valid.contains(&name) {
            return Err(format!("`{name}` is not a server for {}; use {}", language.name(), valid.join(" or ")));
        }
        self.chosen.insert(language, name.to_owned());
        Ok(())
    }
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
