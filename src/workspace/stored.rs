//! The files of a repo that has no checkout, as its imported indexes kept them.

use std::io;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{File, Repo};
use crate::base::store::{List, Shard};
use crate::base::text::Words;

#[derive(Debug)]
pub(super) struct StoredRepo {
    pub repo: Repo,
    shards: Vec<Arc<Shard>>,
    /// Sorted by path.
    pub files: Vec<Arc<File>>,
    by_path: FxHashMap<Arc<Path>, Arc<File>>,
}

impl StoredRepo {
    pub fn new(repo: Repo, shards: &[Arc<Shard>]) -> StoredRepo {
        let mut by_path = FxHashMap::default();
        for shard in shards.iter().rev() {
            for (path, entry) in shard.files() {
                let file = File::stored(repo.root.join(path).into(), shard, *entry);
                by_path.insert(Arc::clone(&file.path), Arc::new(file));
            }
        }
        let mut files: Vec<_> = by_path.values().cloned().collect();
        files.sort_unstable_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        StoredRepo { repo, shards: shards.to_vec(), files, by_path }
    }

    pub fn is_same(&self, repo: &Repo, shards: &[Arc<Shard>]) -> bool {
        self.repo == *repo && self.shards.iter().map(Arc::as_ptr).eq(shards.iter().map(Arc::as_ptr))
    }

    pub fn file(&self, path: &Path) -> Option<&Arc<File>> {
        self.by_path.get(path)
    }

    /// The files that may hold one of `words`, found without reading any. A word of punctuation alone
    /// spells a relative import, which cannot cross repos, and is not looked for.
    pub fn files_that_may_hold(&self, words: &Words) -> io::Result<Vec<&Arc<File>>> {
        let mut found = Vec::new();
        for shard in &self.shards {
            let may_hold = |keys: &&[u64]| !keys.is_empty() && keys.iter().all(|&key| shard.words().may_hold(key));
            for keys in words.keys().filter(may_hold) {
                let mut ids = shard.files_with(List::Word, keys[0])?;
                for &key in &keys[1..] {
                    let also: rustc_hash::FxHashSet<_> = shard.files_with(List::Word, key)?.into_iter().collect();
                    ids.retain(|id| also.contains(id));
                }
                found.extend(ids.into_iter().filter_map(|id| self.file(&self.repo.root.join(shard.path_of(id)))));
            }
        }
        found.sort_unstable_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        found.dedup_by_key(|file| Arc::as_ptr(file));
        Ok(found)
    }
}
