//! The source that an index was made from: a commit, or the files that differ from it on disk.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{BundleWriter, Document};
use crate::base::config::Config;
use crate::base::git::{Blob, Blobs, Commit, Git};
use crate::base::model::{Environment, Result};
use crate::base::text::Text;
use crate::lang::{self, Language};
use crate::syntax::Plain;
use crate::workspace::{MAX_SOURCE_BYTES, Workspace, is_manifest};

/// Which text an index can have been made from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reliance {
    /// It was made here, perhaps with changes that are not committed.
    Disk,
    /// It was made elsewhere.
    Commit,
}

/// Reads a checkout's files for an import, and puts each in the bundle as it goes.
pub struct Checkout {
    root: PathBuf,
    /// Absent where there is no commit, and the files on disk are all there is.
    committed: Option<(BTreeMap<String, Blob>, Blobs)>,
    /// The files that are in the bundle, and whether each came from the disk.
    kept: FxHashMap<String, bool>,
    /// The files on disk that may be kept. An ignored one can hold secrets, as `local_settings.py` does.
    unignored: FxHashSet<String>,
    /// The other files on disk that the index has a document for.
    pub ignored: BTreeSet<String>,
    /// The source files and manifests that have not been read yet.
    pub paths: Vec<String>,
    /// Those that are too large to keep.
    pub oversized: Vec<String>,
    /// How many files were indexed with changes that the commit lacks.
    pub uncommitted: usize,
    trust: Reliance,
}

impl Checkout {
    pub fn open(root: &Path, commit: Option<&Commit>, trust: Reliance, env: &Environment) -> Result<Checkout> {
        let git = Git::new(root, env);
        let committed = commit.map(|it| anyhow::Ok((git.tree(&it.id)?, git.blobs()?))).transpose()?;
        let mut files: Vec<(String, u64)> = if let Some((tree, _)) = &committed {
            tree.iter().map(|(path, blob)| (path.clone(), blob.size)).collect()
        } else {
            let config = Config::load(Some(root), env)?;
            let snapshot = Workspace::new(root.to_owned()).snapshot(&config, &std::sync::Arc::default(), env)?;
            let own = snapshot.own_files().filter(|file| snapshot.repo_of(&file.path).root == root);
            own.map(|file| (snapshot.display(&file.path), file.size())).collect()
        };
        let unignored = if committed.is_some() {
            git.unignored_paths()?.into_iter().collect()
        } else {
            files.iter().map(|(path, _)| path.clone()).collect()
        };
        files.retain(|(path, size)| {
            is_kept(path.as_ref()) && (*size <= MAX_SOURCE_BYTES || !may_be_script(path.as_ref()))
        });
        let (paths, oversized): (Vec<_>, Vec<_>) = files.into_iter().partition(|(_, size)| *size <= MAX_SOURCE_BYTES);
        let [paths, oversized] = [paths, oversized].map(|files| files.into_iter().map(|(path, _)| path).collect());
        Ok(Checkout {
            root: root.to_owned(),
            committed,
            kept: FxHashMap::default(),
            unignored,
            ignored: BTreeSet::new(),
            paths,
            oversized,
            uncommitted: 0,
            trust,
        })
    }

    pub fn has(&self, path: &str) -> bool {
        self.committed.as_ref().is_some_and(|(tree, _)| tree.contains_key(path)) || self.root.join(path).is_file()
    }

    /// An indexer reads the disk, so a file that differs there is taken if the document fits it better.
    pub fn read(&mut self, path: &str, document: Option<&Document>, bundle: &mut BundleWriter) -> Result<Option<Text>> {
        match self.kept.get(path) {
            _ if !is_kept(path.as_ref()) => return Ok(None),
            Some(true) => return Ok(self.on_disk(path)),
            Some(false) => return self.in_commit(path),
            None => {}
        }
        let committed = self.in_commit(path)?;
        let may_differ = (document.is_some() && self.trust == Reliance::Disk) || self.committed.is_none();
        let on_disk = may_differ.then(|| self.on_disk(path)).flatten();
        if committed.is_none() && on_disk.is_some() && !self.unignored.contains(path) {
            self.ignored.insert(path.to_owned());
            return Ok(None);
        }
        let fits_better = |on_disk: &Text| match (&committed, document) {
            (Some(committed), Some(document)) => {
                committed.as_str() != on_disk.as_str()
                    && super::fit(document, on_disk).exact > super::fit(document, committed).exact
            }
            _ => true,
        };
        let on_disk = on_disk.filter(fits_better);
        let is_from_disk = on_disk.is_some();
        let Some(text) = on_disk.or(committed) else { return Ok(None) };
        if may_be_script(path.as_ref()) && !text.as_str().starts_with("#!") {
            return Ok(None);
        }
        self.uncommitted += usize::from(is_from_disk && self.committed.is_some());
        self.kept.insert(path.to_owned(), is_from_disk);
        bundle.add_source(path, text.as_str())?;
        Ok(Some(text))
    }

    fn in_commit(&mut self, path: &str) -> Result<Option<Text>> {
        let Some((tree, blobs)) = &mut self.committed else { return Ok(None) };
        let blob = tree.get(path).filter(|blob| blob.size <= MAX_SOURCE_BYTES);
        Ok(blob
            .map(|blob| blobs.read_up_to(&blob.id, MAX_SOURCE_BYTES))
            .transpose()?
            .flatten()
            .map(|bytes| Text::decode(&bytes)))
    }

    /// A link is not followed, so that nothing from outside the repo gets into a bundle.
    fn on_disk(&self, path: &str) -> Option<Text> {
        let path = self.root.join(path);
        let is_plain = std::fs::metadata(&path).is_ok_and(|it| it.is_file() && it.len() <= MAX_SOURCE_BYTES);
        let real = dunce::canonicalize(&path).ok().filter(|real| is_plain && *real == path)?;
        Some(Text::decode(&std::fs::read(real).ok()?))
    }
}

/// Code, and what says how it is imported. Other config stays out, since it can hold secrets.
fn is_kept(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let is_lock = name.contains("lock") || name == "go.sum";
    !path.iter().any(lang::is_packages_folder)
        && (is_source(path) || (is_manifest(path) && !is_lock) || lang::family_of_manifest(name).is_some())
}

/// Whether a file that a bundle has or names is code.
pub fn is_source(path: &Path) -> bool {
    Language::from_path(path).is_some() || matches!(Plain::of(path, ""), Plain::Source(_)) || may_be_script(path)
}

/// Only its first line can tell.
fn may_be_script(path: &Path) -> bool {
    let has_dot = path.file_name().is_none_or(|name| name.as_encoded_bytes().contains(&b'.'));
    !has_dot && !is_manifest(path)
}
