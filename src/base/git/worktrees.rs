//! The several checkouts of one repo.

use std::path::{Path, PathBuf};

use super::{Git, common_directory, directory};

/// Whether `git worktree add` made the checkout at `root`.
pub fn is_linked_worktree(root: &Path) -> bool {
    directory(root).is_some_and(|dir| dir.join("commondir").is_file())
}

impl Git<'_> {
    /// The roots of the repo's other checkouts.
    pub fn other_worktrees(self) -> Vec<PathBuf> {
        if !common_directory(self.root).is_some_and(|dir| dir.join("worktrees").is_dir()) {
            return Vec::new();
        }
        let listing = self.line(&["worktree", "list", "--porcelain"]).unwrap_or_default();
        let roots = listing.lines().filter_map(|line| dunce::canonicalize(line.strip_prefix("worktree ")?).ok());
        roots.filter(|root| root != self.root && directory(root).is_some()).collect()
    }

    /// Whether it has changes that are not committed, or is a linked worktree with commits that `other` lacks.
    pub fn holds_work(self, other: Git) -> bool {
        let args = ["status", "--porcelain=v2", "--branch", "--no-ahead-behind", "--ignore-submodules=dirty"];
        let status = self.run_unfiltered(&[&args[..], &["--untracked-files=normal"]].concat()).unwrap_or_default();
        let status = String::from_utf8_lossy(&status);
        let head = status.lines().find_map(|line| line.strip_prefix("# branch.oid "));
        let is_ahead = |head| other.run(&["merge-base", "--is-ancestor", head, "HEAD"]).is_err();
        // An untracked folder may well be the checkout that asks.
        let is_asker = |line: &str| {
            line.strip_prefix("? ")
                .is_some_and(|path| path.ends_with('/') && other.root.starts_with(self.root.join(path)))
        };
        status.lines().any(|line| !line.starts_with('#') && !is_asker(line))
            || (is_linked_worktree(self.root) && head.is_some_and(is_ahead))
    }
}
