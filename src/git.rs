//! What symnav asks of the git command line.

use std::path::{Path, PathBuf};

use crate::model::Environment;
use crate::process;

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

/// The files in the index of the checkout at `root`, or nothing if git cannot say.
pub fn tracked_files(root: &Path, env: &Environment) -> Option<Vec<PathBuf>> {
    let mut command = process::command(&process::find("git", env)?, env).into_std();
    // A repository's own config can name a program for git to run as its file monitor.
    command.current_dir(root).args(["-c", "core.fsmonitor=false", "ls-files", "-z"]);
    for inherited in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        command.env_remove(inherited);
    }
    let output = command.output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).split_terminator('\0').map(|path| root.join(path)).collect())
}
