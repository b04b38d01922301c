//! Which files of a checkout git tracks, and which it ignores.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::command::output_of;
use super::{Git, common_directory, directory};
use crate::base::os::path_from_bytes;
use crate::lang;

/// How git knows a file that it does not ignore.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tracking {
    Untracked,
    /// Tracked, and not expected on disk.
    Sparse,
    Tracked,
}

impl Git<'_> {
    /// The files that git does not ignore. A submodule or a nested repo counts as one file.
    pub fn files(self) -> anyhow::Result<Vec<(PathBuf, Tracking)>> {
        let installed: Vec<_> =
            lang::packages_folders().iter().map(|folder| format!("--exclude={}", folder.name)).collect();
        let mut args = vec!["ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard"];
        args.extend(installed.iter().map(String::as_str));
        let entry = |line: &[u8]| {
            let (tracking, path) = match line {
                [b'?', b' ', path @ ..] => (Tracking::Untracked, path.strip_suffix(b"/").unwrap_or(path)),
                [b'S', b' ', path @ ..] => (Tracking::Sparse, path),
                _ => (Tracking::Tracked, line.get(2..)?),
            };
            Some((self.root.join(path_from_bytes(path)), tracking))
        };
        Ok(self.run(&args)?.split(|byte| *byte == 0).filter_map(entry).collect())
    }

    /// The files in the index, or nothing if git cannot say.
    pub fn tracked_files(self) -> Option<Vec<PathBuf>> {
        let output = self.run(&["ls-files", "-z"]).ok()?;
        Some(String::from_utf8_lossy(&output).split_terminator('\0').map(|path| self.root.join(path)).collect())
    }

    /// The paths that are tracked or could be, from the root. Those inside a submodule are not among them.
    pub fn unignored_paths(self) -> anyhow::Result<Vec<String>> {
        let output = self.run(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"])?;
        Ok(String::from_utf8_lossy(&output).split_terminator('\0').map(str::to_owned).collect())
    }

    pub fn ignores(self, path: &Path) -> bool {
        self.run(&["check-ignore", "--quiet", "--", &path.to_string_lossy()]).is_ok()
    }

    /// The files outside the working tree that have a say in [`Git::files`]. `top` is the checkout's root.
    pub fn inputs(self, top: &Path) -> Vec<PathBuf> {
        let (own, common) = (directory(top).unwrap_or_default(), common_directory(top).unwrap_or_default());
        let home = self.env.user_home().unwrap_or(top);
        let settings = self.env.get("XDG_CONFIG_HOME").map_or_else(|| home.join(".config"), PathBuf::from).join("git");
        let user = self.env.get("GIT_CONFIG_GLOBAL").map_or_else(|| home.join(".gitconfig"), PathBuf::from);
        let named = self.offline().and_then(|git| output_of(git, &["config", "--path", "--get", "core.excludesFile"]));
        let excludes =
            named.map_or_else(|_| settings.join("ignore"), |path| top.join(path_from_bytes(path.trim_ascii_end())));
        let above = self.root.ancestors().skip(1).take_while(|dir| dir.starts_with(top));
        [own.join("index"), common.join("info/exclude"), common.join("config"), settings.join("config"), user, excludes]
            .into_iter()
            .chain(above.map(|dir| dir.join(".gitignore")))
            .collect()
    }

    /// Changes with a commit, a checkout and anything that is staged.
    pub fn state(self) -> Option<String> {
        let head = self.run(&["rev-parse", "HEAD", "--symbolic-full-name", "HEAD"]).unwrap_or_default();
        let index = self.run(&["ls-files", "-z", "--stage"]).ok()?;
        Some(blake3::hash(&[head, index].concat()).to_hex().to_string())
    }
}

/// The lock that git holds while it rewrites the working tree at `root`, and for how long it has held it.
///
/// A commit holds the same lock while its hooks or an editor run, but has written the new index into it by then.
pub fn checkout_in_progress(root: &Path) -> Option<(PathBuf, Duration)> {
    let lock = root.ancestors().find_map(directory)?.join("index.lock");
    let metadata = std::fs::metadata(&lock).ok().filter(|metadata| metadata.len() == 0)?;
    Some((lock, metadata.modified().ok()?.elapsed().unwrap_or_default()))
}
