//! Finds a server's program, and fills in its description for one project.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::{Clearance, Suspects, hazards, placeholders, rustup};
use crate::base::config::{Config, Home, Installer, ServerSpec, Trust};
use crate::base::model::Environment;
use crate::base::process;
use crate::lang::{self, Language, Toolchain};
use crate::workspace::{Project, Snapshot, relative};

/// The placeholder for the spare files, and their folder in the cache.
const SPARE: &str = "spare";

/// Everything needed to start one server.
#[derive(Debug, Clone)]
pub struct Launch {
    pub name: String,
    pub program: PathBuf,
    pub root: PathBuf,
    /// With its placeholders filled in, and its `trusted` or its `untrusted` keys set.
    pub spec: ServerSpec,
    pub clearance: Clearance,
    /// Trust would have given it more to go on.
    pub held_back: bool,
    /// How it would run untrusted code, if it must not be started.
    pub danger: Option<String>,
    pub(super) env: Environment,
    pub(super) cache: PathBuf,
    home: Home,
    /// The trust that it goes by, if it runs the code of the files that it is shown.
    runs_code_under: Option<Trust>,
    /// When its inputs last changed. They may lie outside the workspace, where no revision notices.
    inputs_changed: Option<std::time::SystemTime>,
    /// The asker's workspace, and what of its environment can change answers. Askers who agree share a server.
    pub(super) toolchain: Vec<String>,
}

/// A server's program and the files beside it that it needs.
pub struct LocatedServer {
    pub program: PathBuf,
    beside: BTreeMap<String, Vec<PathBuf>>,
}

/// Looks in our own install folder, then on `PATH`.
pub fn locate(name: &str, spec: &ServerSpec, home: &Home, env: &Environment) -> Option<LocatedServer> {
    let installed =
        spec.install.as_ref().and_then(|install| first_match(&home.servers().join(name), install.program.as_ref()?));
    let via = || {
        let via = spec.via.as_ref()?;
        next_to(&process::find(&via.command, env)?, &via.program)
    };
    let on_path = || match spec.install.as_ref().map(|it| it.with) {
        Some(Installer::Rustup) => rustup::find(&spec.command, env),
        _ => process::find(&spec.command, env),
    };
    let program = installed.or_else(on_path).or_else(via)?;
    let beside = spec.beside.iter().map(|(name, globs)| Some((name.clone(), vec![next_to(&program, globs)?])));
    Some(LocatedServer { beside: beside.collect::<Option<_>>()?, program })
}

impl Launch {
    /// How to start the server `name` for `project`, if it is installed.
    pub fn new(
        name: &str,
        config: &Config,
        env: &Environment,
        snapshot: &Snapshot,
        project: &Project,
    ) -> Option<Launch> {
        let full = config.servers.get(name)?;
        let clearance = Clearance::of(full, config, env, snapshot, project);
        let is_trusted = clearance.lacking().is_none();
        let allowed = if is_trusted { Some(full) } else { config.server_without_workspace(name) };
        let spec = allowed.unwrap_or(full);
        let safe_env = Suspects::new(&config.trust, env, Some(snapshot)).removed_from(env, is_trusted);
        let LocatedServer { program, beside: mut values } = locate(name, spec, &config.home, &safe_env)?;

        let (cache, installed) = (config.home.cache(name, &project.server_root), config.home.servers().join(name));
        let Toolchain { placeholders: of_project, environment, read_once } = lang::toolchains(snapshot, project, env);
        values.extend(of_project.into_iter().map(|(name, paths)| (name.to_owned(), paths)));
        values.insert("root".to_owned(), vec![project.server_root.clone()]);
        values.insert("cache".to_owned(), vec![cache.clone()]);
        values.insert("installed".to_owned(), Vec::from_iter(program.starts_with(&installed).then_some(installed)));
        let spares = spares(spec, &program, snapshot, project);
        values.insert(SPARE.to_owned(), Vec::from_iter((!spares.is_empty()).then(|| cache.join(SPARE))));
        let spec = placeholders::filled(spec, is_trusted, &values)?;

        // Two workspaces list a repo's files apart, so one server for both would restart at every change of asker.
        let places = environment.iter().chain([&program, &snapshot.root]).map(|it| it.display().to_string());
        let mut launch = Launch {
            name: name.to_owned(),
            toolchain: places.chain(toolchain(&spec, &safe_env)).collect(),
            program,
            root: project.server_root.clone(),
            held_back: !is_trusted && placeholders::filled(full, true, &values).as_ref() != Some(&spec),
            danger: None,
            spec,
            clearance,
            env: safe_env,
            cache,
            home: config.home.clone(),
            runs_code_under: (is_trusted && full.runs_code_with_trust()).then(|| config.trust.clone()),
            inputs_changed: read_once.iter().filter_map(|path| path.metadata().ok()?.modified().ok()).max(),
        };
        launch.spec.copy.extend(spares);
        if let Some(repo) = launch.clearance.lacking() {
            let owner = if repo == snapshot.root { "this workspace".to_owned() } else { repo.display().to_string() };
            launch.danger = if launch.spec.trusted_only || allowed.is_none() {
                Some(format!("may run the code of {owner}"))
            } else {
                let file = hazards::find(&launch, &config.trust, snapshot);
                file.map(|file| format!("may run what {} names", relative(&snapshot.root, &file)))
            };
        }
        Some(launch)
    }

    /// The folder that its process starts in.
    pub(super) fn working_folder(&self) -> &Path {
        if !self.spec.starts_outside || self.clearance.lacking().is_none() {
            &self.root
        } else if self.cache.is_dir() {
            &self.cache
        } else {
            self.program.parent().unwrap_or(&self.program)
        }
    }

    /// Whether it can be shown a file. A server that may run code loads the config of each file that it is shown.
    pub fn may_open(&self, path: &Path, snapshot: &Snapshot) -> bool {
        self.runs_code_under.as_ref().is_none_or(|trust| trust.covers(&snapshot.repo_of(path).root))
    }

    /// Whether trust that it was given has been taken back since.
    pub(super) fn is_revoked(&self) -> bool {
        let (Some(then), Clearance::Granted(repos)) = (&self.runs_code_under, &self.clearance) else { return false };
        !then.reloaded(&self.home).is_ok_and(|now| repos.iter().all(|repo| now.covers(repo)))
    }

    /// Brings the files in its cache folder up to date. What is left of an earlier one must not be used.
    pub(super) fn prepare(&self) -> std::io::Result<()> {
        let ServerSpec { copy, write, discard, .. } = &self.spec;
        for entry in fs::read_dir(&self.cache).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if entry.path().is_file() && !copy.contains_key(&name) && !write.contains_key(&name) {
                fs::remove_file(entry.path())?;
            } else if discard.contains(&name) {
                fs::remove_dir_all(entry.path())?;
            }
        }
        // Another process may be reading these, so each is replaced whole.
        let staged = || tempfile::NamedTempFile::new_in(self.cache.parent().unwrap_or(&self.cache));
        for (name, original) in copy {
            let file = staged()?;
            let place = self.cache.join(name);
            fs::copy(original, &file)?;
            fs::create_dir_all(place.parent().unwrap_or(&self.cache))?;
            file.persist(place)?;
        }
        for (name, text) in write {
            let file = staged()?;
            fs::write(&file, text)?;
            file.persist(self.cache.join(name))?;
        }
        Ok(())
    }

    pub(super) fn is_same_server(&self, other: &Launch) -> bool {
        let is_trusted = |launch: &Launch| launch.clearance.lacking().is_none();
        (&self.toolchain, &self.root, &self.spec, self.inputs_changed, is_trusted(self))
            == (&other.toolchain, &other.root, &other.spec, other.inputs_changed, is_trusted(other))
    }
}

/// Where `PATH` leads for the programs that such a server runs, and the variables that they read.
fn toolchain<'a>(spec: &ServerSpec, env: &'a Environment) -> impl Iterator<Item = String> + use<'a> {
    let layout = spec.languages.first().map_or(Language::grammarless(), |language| language.family()).projects.layout();
    let found =
        layout.programs.iter().find_map(|program| process::find(program, env)).map(|path| path.display().to_string());
    let variables =
        env.0.iter().filter(move |(name, _)| layout.variables.iter().any(|prefix| name.starts_with(prefix)));
    found.into_iter().chain(variables.map(|(name, value)| format!("{name}={value}")))
}

/// The files to copy for a project that has no build, by their paths in the cache.
fn spares(spec: &ServerSpec, program: &Path, snapshot: &Snapshot, project: &Project) -> BTreeMap<String, String> {
    let mut files = snapshot.files_under(&project.server_root).iter();
    if spec.spare.is_empty() || files.any(|file| spec.manifests.iter().any(|name| file.name() == name)) {
        return BTreeMap::new();
    }
    let found = |(path, globs): (&String, &Vec<String>)| {
        Some((format!("{SPARE}/{path}"), next_to(program, globs)?.to_str()?.to_owned()))
    };
    spec.spare.iter().filter_map(found).collect()
}

/// The first match of `globs`, from the folder that `program` really is in.
fn next_to(program: &Path, globs: &[String]) -> Option<PathBuf> {
    let real = dunce::canonicalize(program).ok()?;
    globs.iter().find_map(|glob| dunce::canonicalize(first_match(real.parent()?, glob)?).ok())
}

pub(super) fn first_match(dir: &Path, pattern: &str) -> Option<PathBuf> {
    let pattern = format!("{}/{pattern}", glob::Pattern::escape(dir.to_str()?));
    glob::glob(&pattern).ok()?.flatten().find(|path| path.is_file())
}
