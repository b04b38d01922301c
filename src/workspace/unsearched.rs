//! Files that belong to the program and that answers do not search. Whether one holds a name can still be told.

use std::cell::OnceCell;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rayon::prelude::*;

use super::Snapshot;
use super::file::{File, MAX_SOURCE_BYTES, Stamp};
use super::scan::{bytes_hold, words_in};
use crate::base::git::{self, Blobs, Git};
use crate::base::model::Environment;
use crate::base::text::{WordFilter, Words};
use crate::lang::Language;

/// Why a file is not searched.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Omission {
    Excluded,
    Installed,
    /// It looks ignored, in a checkout that git would not list.
    Unverified,
    Sparse,
    Linked,
    /// It was searched under its real path alone.
    Twin,
    /// It was searched, but as a guess at its encoding has it.
    Encoding,
}

impl Omission {
    /// Whether the user has said, or shown, that the file is none of symnav's business.
    pub fn is_intended(self) -> bool {
        matches!(self, Omission::Excluded | Omission::Installed | Omission::Unverified)
    }
}

impl fmt::Display for Omission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Omission::Excluded => "`ignore` or .symnavignore leaves it out",
            Omission::Installed => "it lies among installed packages",
            Omission::Unverified => "git would not say whether it is tracked",
            Omission::Sparse => "it is tracked, and outside the sparse checkout",
            Omission::Linked => "it is behind a link that leaves the workspace, or leads to what is ignored",
            Omission::Twin => "it is a link to a file whose imports mean something else there",
            Omission::Encoding => "its encoding is not known, so the name may be spelled in other bytes",
        })
    }
}

#[derive(Debug, Clone)]
pub struct Unsearched {
    pub path: PathBuf,
    pub language: Option<Language>,
    pub omission: Omission,
    words: Arc<Mutex<Option<KnownWords>>>,
}

/// A file's words when it was last read, with its stamp then, or that of git's index if it is not on disk.
type KnownWords = (Option<Stamp>, WordFilter);

impl PartialEq for Unsearched {
    fn eq(&self, other: &Unsearched) -> bool {
        self.path == other.path && self.omission == other.omission
    }
}

impl Unsearched {
    pub(super) fn new(path: PathBuf, omission: Omission) -> Unsearched {
        Unsearched { language: Language::from_path(&path), path, omission, words: Arc::default() }
    }

    /// Its text on disk, or else in git's index.
    pub fn read(&self, snapshot: &Snapshot, env: &Environment) -> Option<String> {
        let root = &snapshot.repo_of(&self.path).root;
        let bytes = match File::foreign(&self.path) {
            Some(file) => (file.size() <= MAX_SOURCE_BYTES).then(|| std::fs::read(&self.path).ok())?,
            None => {
                Staged { git: Git::new(root, env), blobs: OnceCell::new() }.read(self.path.strip_prefix(root).ok()?)
            }
        };
        bytes.map(|bytes| crate::base::text::decode(&bytes))
    }

    /// `read` gives nothing if the file cannot be read, and it may then hold anything.
    fn may_hold(&self, words: &Words, stamp: Option<Stamp>, read: impl FnOnce() -> Option<Vec<u8>>) -> bool {
        let mut known = self.words.lock();
        if known.as_ref().is_some_and(|(then, filter)| *then == stamp && !words.may_occur_in(filter)) {
            return false;
        }
        let Some(bytes) = read() else { return true };
        *known = (!stamp.is_some_and(Stamp::is_fresh)).then(|| (stamp, words_in(self.language, &bytes)));
        bytes_hold(self.language, &bytes, words)
    }
}

impl Snapshot {
    /// Those of `files` that may hold one of `words`. Once it `is_late`, any may.
    pub fn scan_unsearched<'a>(
        &self,
        files: Vec<&'a Unsearched>,
        words: &Words,
        env: &Environment,
        is_late: &(dyn Fn() -> bool + Sync),
    ) -> Vec<&'a Unsearched> {
        let (in_git, on_disk): (Vec<_>, Vec<_>) = files.into_iter().partition(|it| it.omission == Omission::Sparse);
        let may_hold = |unsearched: &&Unsearched| {
            let Some(file) = File::foreign(&unsearched.path) else { return false };
            if file.size() > MAX_SOURCE_BYTES {
                return is_late() || super::scan::oversized_may_hold(&file, words).unwrap_or(true);
            }
            unsearched.may_hold(words, Some(file.stamp), || (!is_late()).then(|| std::fs::read(&file.path).ok())?)
        };
        let mut found: Vec<_> = on_disk.into_par_iter().filter(may_hold).collect();
        for files in in_git.chunk_by(|a, b| self.repo_of(&a.path).root == self.repo_of(&b.path).root) {
            let root = &self.repo_of(&files[0].path).root;
            let stamp = root.ancestors().find_map(git::directory).and_then(|dir| Stamp::of(&dir.join("index")));
            let mut index = Staged { git: Git::new(root, env), blobs: OnceCell::new() };
            let mut read = |path: &Path| (!is_late()).then(|| index.read(path.strip_prefix(root).ok()?))?;
            found.extend(files.iter().filter(|file| file.may_hold(words, stamp, || read(&file.path))));
        }
        found
    }
}

/// Reads files from git's index, and starts git only for the first.
struct Staged<'a> {
    git: Git<'a>,
    blobs: OnceCell<Option<Blobs>>,
}

impl Staged<'_> {
    fn read(&mut self, path: &Path) -> Option<Vec<u8>> {
        self.blobs.get_or_init(|| self.git.local_blobs().ok());
        let name = format!(":./{}", path.to_str().filter(|path| !path.contains('\n'))?);
        self.blobs.get_mut()?.as_mut()?.read_up_to(&name, MAX_SOURCE_BYTES).ok()?
    }
}
