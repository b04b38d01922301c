//! Keeps the cache folder under its cap. Nothing outside that folder is ever touched, and no folder that is in use.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use walkdir::WalkDir;

use super::FactStore;
use crate::base::os::{self, Inode};

/// Keeps a folder of the cache from being evicted, by any process, until this is dropped or its process ends.
#[derive(Debug)]
pub struct Hold {
    _shared_lock: File,
}

impl Hold {
    /// Makes the folder if need be. What programs put there quotes source, so only its owner can enter it.
    pub fn on(folder: &Path) -> io::Result<Hold> {
        let attempt = || {
            fs::create_dir_all(folder)?;
            let lock = File::open(folder)?;
            lock.lock_shared()?;
            os::close_to_others(folder)?;
            Ok::<_, io::Error>(is_still_at(&lock, folder).then_some(Hold { _shared_lock: lock }))
        };
        // The folder may be evicted between any two of those steps.
        for _ in 0..3 {
            if let Ok(Some(hold)) = attempt() {
                return Ok(hold);
            }
        }
        attempt()?.ok_or_else(|| io::Error::other(format!("{} keeps being deleted", folder.display())))
    }
}

pub fn size_of(folder: &Path) -> u64 {
    measure(folder).1
}

/// Deletes projects' caches, least recently written first, then vectors, which take longest to make, and last the
/// facts that all projects share. Says whether anything had to go.
///
/// A folder that is in use goes at a later call. It counts as gone already, or else one large folder would cost all
/// the others their place, again and again.
pub fn enforce_quota(cache: &Path, facts: &FactStore, limit: u64) -> bool {
    let Some(mut excess) = size_of(cache).checked_sub(limit).filter(|&excess| excess > 0) else { return false };
    let folders =
        WalkDir::new(cache).min_depth(2).max_depth(2).into_iter().flatten().filter(|it| it.file_type().is_dir());
    let mut projects: Vec<(_, PathBuf)> = folders.map(|it| (measure(it.path()), it.into_path())).collect();
    projects.sort_by_key(|(measures, folder)| (folder.starts_with(cache.join(super::VECTORS)), *measures));
    let mut has_evicted = false;
    for ((_, size), folder) in projects {
        if excess > 0
            && let Ok(is_gone) = evict_unless_in_use(&folder)
        {
            has_evicted |= is_gone && size > 0;
            excess = excess.saturating_sub(size);
        }
    }
    if excess > 0 {
        facts.discard();
    }
    has_evicted || excess > 0
}

/// Programs that run in a folder have a [`Hold`] on it, and our own writers lock a file beside it.
fn evict_unless_in_use(folder: &Path) -> io::Result<bool> {
    let (own, writers) = (File::open(folder)?, File::options().write(true).open(folder.with_extension("lock")).ok());
    let is_taken = |lock: &File| matches!(lock.try_lock(), Err(TryLockError::WouldBlock));
    if is_taken(&own) || writers.as_ref().is_some_and(is_taken) || !is_still_at(&own, folder) {
        return Ok(false);
    }
    // Deleting takes time and can be interrupted, and nobody must take what is left for a whole cache.
    let doomed = tempfile::Builder::new().prefix("evicted-").tempdir_in(folder.parent().unwrap_or(folder));
    match doomed {
        Ok(doomed) => fs::rename(folder, doomed.path()).and_then(|()| doomed.close())?,
        // The disk may be full.
        Err(_) => fs::remove_dir_all(folder)?,
    }
    Ok(true)
}

fn is_still_at(opened: &File, path: &Path) -> bool {
    let number = |metadata: io::Result<fs::Metadata>| metadata.ok().map(|it| Inode::of(&it).number);
    number(path.metadata()).is_some_and(|there| Some(there) == number(opened.metadata()))
}

/// When a folder's files were last written, and their size.
fn measure(folder: &Path) -> (Option<SystemTime>, u64) {
    let files =
        WalkDir::new(folder).into_iter().flatten().filter_map(|it| it.metadata().ok()).filter(fs::Metadata::is_file);
    files.fold((None, 0), |(written, size), file| (written.max(file.modified().ok()), size + file.len()))
}
