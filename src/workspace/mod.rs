//! Repos, their files and projects, and the revisions of the tree.

mod file;
mod project;
mod snapshot;
mod walk;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

pub use file::{File, MAX_SOURCE_BYTES, Standing};
pub use project::{Project, PythonEnvironment, is_manifest};
pub use snapshot::{Change, Scan, Snapshot};

use crate::config::{Config, WORKSPACE_FILE};
use crate::model::{Environment, ErrorKind, Result};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Repo {
    pub name: String,
    pub root: PathBuf,
}

/// A tree of files that is read afresh for every question.
pub struct Workspace {
    root: PathBuf,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    latest: Option<Arc<Snapshot>>,
    tracked: walk::TrackedFiles,
}

impl Workspace {
    pub fn new(root: PathBuf) -> Workspace {
        Workspace { root, state: Mutex::default() }
    }

    /// The tree as it is now. Every file is checked, so no change can be missed, and the revision
    /// advances only if one is found.
    pub fn snapshot(&self, config: &Config, env: &Environment) -> Result<Arc<Snapshot>> {
        let mut state = self.state.lock();
        let listing = walk::list(&self.root, config, env, &state.tracked)?;
        let snapshot = Snapshot::after(state.latest.as_ref(), &self.root, repos(&self.root), listing);
        state.latest = Some(Arc::clone(&snapshot));
        Ok(snapshot)
    }
}

/// `dir` with its links resolved, or an error that says what is wrong with it.
pub fn real_dir(dir: &Path) -> Result<PathBuf> {
    match dunce::canonicalize(dir) {
        Ok(real) if real.is_dir() => Ok(real),
        Ok(_) => Err(ErrorKind::Usage.because(format!("{} is not a folder", dir.display()))),
        Err(error) => Err(ErrorKind::Usage.because(format!("cannot open the folder {}: {error}", dir.display()))),
    }
}

/// The root of the workspace that the real folder `dir` is in.
pub fn find_root(dir: &Path, env: &Environment) -> Result<PathBuf> {
    let home = env.user_home().and_then(|home| dunce::canonicalize(home).ok());
    let too_wide = |dir: &Path| dir.parent().is_none() || home.as_ref().is_some_and(|home| home.starts_with(dir));
    // A repo of dotfiles in the home folder does not make everything below it one project.
    let marked = |dir: &&Path| dir.join(WORKSPACE_FILE).exists() || (!too_wide(dir) && dir.join(".git").exists());
    match dir.ancestors().find(marked) {
        Some(root) => Ok(root.to_owned()),
        None if too_wide(dir) => Err(ErrorKind::Refused.because(format!(
            "{} is not a project, and symnav will not crawl it; pass the project's folder as `dir` (`-C DIR` on the command line)",
            dir.display()
        ))),
        None => Ok(dir.to_owned()),
    }
}

/// The git repos directly inside a root that is not one itself, and last the root, for all other files.
fn repos(root: &Path) -> Vec<Repo> {
    let mut roots = Vec::new();
    if !root.join(".git").exists() {
        let entries = std::fs::read_dir(root).into_iter().flatten().flatten();
        let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        roots.extend(folders.map(|entry| entry.path()).filter(|path| path.join(".git").exists()));
        roots.sort();
    }
    roots.push(root.to_owned());
    let name = |root: &Path| root.file_name().unwrap_or("root".as_ref()).to_string_lossy().into_owned();
    roots.into_iter().map(|root| Repo { name: name(&root), root }).collect()
}
