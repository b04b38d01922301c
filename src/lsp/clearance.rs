//! Decides whether a server may run a project's code, must be kept from it, or cannot be started at all.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::base::config::{Config, ServerSpec, Trust};
use crate::base::model::Environment;
use crate::lang::{self, ProjectLayout, ServerRoot};
use crate::workspace::{Project, Snapshot};

/// By this, a version manager chooses the programs of any language for a folder and all below it.
const VERSION_FILE: &str = ".tool-versions";

/// Trust belongs to the repo whose code would run, and a server may run that of several.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Clearance {
    /// All of these repos are trusted.
    Granted(BTreeSet<PathBuf>),
    /// This repo is not.
    Lacking(PathBuf),
}

impl Clearance {
    pub fn of(spec: &ServerSpec, config: &Config, env: &Environment, snapshot: &Snapshot, project: &Project) -> Self {
        let (trust, own) = (&config.trust, &snapshot.repo_of(&project.server_root).root);
        if !trust.covers(own) {
            return Clearance::Lacking(own.clone());
        }
        let mut places = files_above(spec, project, own, trust);
        if spec.runs_code_with_trust() {
            places.extend(project.family.projects.toolchain(snapshot, project, env).environment);
            places.extend(checkouts_below(spec, snapshot, project));
            places.extend(path_dependencies(spec, snapshot, project));
        }
        let real = places.iter().filter_map(|place| dunce::canonicalize(place).ok());
        let mut repos: BTreeSet<_> = real.filter_map(|place| repo_of(&place, snapshot, trust)).collect();
        // A workspace may be one folder of a checkout, whose other folders are then no strangers.
        repos.retain(|repo| Some(repo.as_path()) != trust.checkout_around(own));
        repos.insert(own.clone());
        match repos.iter().find(|repo| !trust.covers(repo)) {
            Some(repo) => Clearance::Lacking(repo.clone()),
            None => Clearance::Granted(repos),
        }
    }

    /// The repo that the user would have to trust.
    pub fn lacking(&self) -> Option<&Path> {
        match self {
            Clearance::Granted(_) => None,
            Clearance::Lacking(repo) => Some(repo),
        }
    }
}

/// A folder that was added to the workspace is a repo even if it is no checkout.
fn repo_of(place: &Path, snapshot: &Snapshot, trust: &Trust) -> Option<PathBuf> {
    let known = snapshot.holds_path(place).then(|| snapshot.repo_of(place).root.as_path());
    let innermost = known.into_iter().chain(trust.repo_around(place)).max_by_key(|root| root.as_os_str().len());
    innermost.map(Path::to_owned)
}

/// The files that the server or its toolchain finds by looking upwards, which they do past the repo's root.
fn files_above(spec: &ServerSpec, project: &Project, own: &Path, trust: &Trust) -> Vec<PathBuf> {
    let names = spec
        .reads_above
        .iter()
        .chain(&spec.manifests)
        .map(String::as_str)
        .chain([VERSION_FILE])
        .chain(lang::version_files().map(|name| -> &str { name }));
    let folders = project.server_root.ancestors();
    let folders = folders.filter(|folder| folder.starts_with(own) || trust.repo_around(folder).is_some());
    folders.flat_map(|folder| names.clone().map(|name| folder.join(name))).filter(|file| file.exists()).collect()
}

/// A server takes all that is under its root for one project.
fn checkouts_below(spec: &ServerSpec, snapshot: &Snapshot, project: &Project) -> Vec<PathBuf> {
    let roots = snapshot.checkouts().iter().map(|repo| &repo.root);
    let below = roots.filter(|root| root.starts_with(&project.server_root) && **root != project.server_root);
    let is_read = |root: &&PathBuf| snapshot.files_under(root).iter().any(|file| spec.reads(&file.path, file.language));
    below.filter(is_read).cloned().collect()
}

/// The projects that the build takes in by their paths, and those that they take in. Manifests have many formats,
/// so any word counts that leads to another manifest.
fn path_dependencies(spec: &ServerSpec, snapshot: &Snapshot, project: &Project) -> BTreeSet<PathBuf> {
    let ProjectLayout { manifests, server_root, .. } = project.family.projects.layout();
    let mut names: Vec<&str> = manifests.iter().copied().chain(spec.manifests.iter().map(String::as_str)).collect();
    if let ServerRoot::Workspace { file, .. } = server_root {
        names.push(file);
    }
    // A compilation database lists sources, and nothing builds them.
    names.retain(|name| !name.ends_with("compile_commands.json"));
    let own = snapshot.files_under(&project.server_root).iter().filter(|file| names.contains(&file.name()));
    let mut found: BTreeSet<PathBuf> = own.filter_map(|file| file.path.parent().map(Path::to_owned)).collect();
    let mut unread = Vec::from_iter(found.iter().cloned());
    while let Some(folder) = unread.pop() {
        let files = names.iter().map(|name| folder.join(name)).filter(|file| file.is_file());
        for text in files.filter_map(|file| std::fs::read_to_string(file).ok()) {
            let quoted = text.split(['"', '\'', '<', '>']).filter(|piece| piece.contains(' ') && !piece.contains('\n'));
            let words = text.split(|c: char| c.is_whitespace() || "\"'<>:(),".contains(c));
            let paths = words.chain(quoted).filter(|word| word.contains('/') || *word == "..");
            let folders = paths.filter_map(|path| dunce::canonicalize(folder.join(path)).ok());
            let projects = folders.filter(|other| names.iter().any(|name| other.join(name).is_file()));
            unread.extend(projects.filter(|other| found.insert(other.clone())));
        }
    }
    found
}
