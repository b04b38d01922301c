//! What symnav asks of the git command line.

mod command;
mod diff;
mod files;
mod history;
mod identity;
mod log;
mod objects;
mod patch;
mod worktrees;

use std::path::{Path, PathBuf};

use super::model::{Environment, ErrorKind, Result};

pub use diff::Difference;
pub use files::{Tracking, checkout_in_progress};
pub use identity::{is_cloned_from, place_of, remote_places};
pub use log::Logged;
pub use objects::{Blob, Blobs};
pub use patch::{MAX_PATCH_BYTES, patched_files};
pub use worktrees::is_linked_worktree;

/// One checkout, and the asker's git.
#[derive(Clone, Copy)]
pub struct Git<'a> {
    root: &'a Path,
    env: &'a Environment,
}

pub struct Commit {
    pub id: String,
    /// In seconds since 1970.
    pub time: u64,
}

/// The folder with the index and `HEAD` of the checkout at `root`. A worktree or submodule points to it
/// from a file.
pub fn directory(root: &Path) -> Option<PathBuf> {
    let dot_git = root.join(".git");
    if dot_git.is_dir() {
        return Some(dot_git);
    }
    let pointer = std::fs::read_to_string(dot_git).ok()?;
    Some(root.join(pointer.strip_prefix("gitdir:")?.trim()))
}

/// The folder that all worktrees of one repo share.
pub fn common_directory(root: &Path) -> Option<PathBuf> {
    let own = directory(root)?;
    let common = std::fs::read_to_string(own.join("commondir")).unwrap_or_default();
    dunce::canonicalize(own.join(common.trim())).ok()
}

impl<'a> Git<'a> {
    pub fn new(root: &'a Path, env: &'a Environment) -> Git<'a> {
        Git { root, env }
    }

    /// Fails with git's own message if it will have nothing to do with the checkout.
    pub fn check(self) -> anyhow::Result<()> {
        self.run(&["rev-parse", "--git-dir"]).map(drop)
    }

    /// The commit that `revision` names.
    pub fn commit(self, revision: &str) -> Result<Commit> {
        let peeled = format!("{revision}^{{commit}}");
        let found = self.line(&["rev-list", "--max-count=1", "--timestamp", "--end-of-options", &peeled, "--"]).ok();
        let parsed = found.as_ref().filter(|_| !revision.contains("..")).and_then(|line| line.split_once(' '));
        if let Some((time, id)) = parsed {
            return Ok(Commit { id: id.to_owned(), time: time.parse().unwrap_or_default() });
        }
        self.check()?;
        let remedy = if self.is_shallow() {
            "this clone is shallow, so run `git fetch --unshallow`, or fetch that commit"
        } else {
            "check its spelling, or fetch it"
        };
        Err(ErrorKind::NotFound.because(format!("{} has no commit `{revision}`; {remedy}", self.root.display())))
    }

    pub fn is_shallow(self) -> bool {
        common_directory(self.root).is_some_and(|dir| dir.join("shallow").exists())
    }
}
