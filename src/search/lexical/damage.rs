//! Notices damage to an index that is open already, and whose checksums are therefore not checked again.

use std::fs;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use tantivy::index::SegmentId;

/// A read of an open index has failed. Records are fetched lazily from deep within a search, so this unwinds to
/// where the question can start over.
pub struct UnreadableIndex(anyhow::Error);

impl UnreadableIndex {
    /// Unwinds if `read` fails or panics, as tantivy does on some damaged files.
    pub(super) fn guard<T>(read: impl FnOnce() -> anyhow::Result<T>) -> T {
        let outcome = panic::catch_unwind(AssertUnwindSafe(read));
        let outcome = outcome.unwrap_or_else(|_| Err(anyhow::anyhow!("its files are not as they were written")));
        outcome.unwrap_or_else(|why| panic::resume_unwind(Box::new(UnreadableIndex(why))))
    }

    /// Any other panic goes on unwinding.
    pub fn catch<T>(work: impl FnOnce() -> T) -> anyhow::Result<T> {
        panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| match payload.downcast::<UnreadableIndex>() {
            Ok(unreadable) => unreadable.0.context("cannot read the search index"),
            Err(other) => panic::resume_unwind(other),
        })
    }
}

/// The size and the time of each file that an index has mapped. Reading past the end of a mapped file kills the
/// process, so a file that is cut short has to be noticed before it is read.
#[derive(Default)]
pub(super) struct MappedFiles(Vec<(PathBuf, (u64, SystemTime))>);

impl MappedFiles {
    pub(super) fn of(index: &tantivy::Index, folder: &Path) -> anyhow::Result<MappedFiles> {
        let segments = Vec::from_iter(index.searchable_segment_ids()?.iter().map(SegmentId::uuid_string));
        let is_mapped = |path: &PathBuf| path.file_prefix().is_some_and(|name| segments.iter().any(|id| name == &**id));
        let paths = fs::read_dir(folder)?.flatten().map(|entry| entry.path()).filter(is_mapped);
        Ok(MappedFiles(paths.filter_map(|path| size_and_time(&path).map(|found| (path, found))).collect()))
    }

    /// A file that a merge or an eviction has deleted stays readable through its mapping.
    pub(super) fn any_is_overwritten(&self) -> bool {
        self.0.iter().any(|(path, known)| size_and_time(path).is_some_and(|found| found != *known))
    }
}

fn size_and_time(path: &Path) -> Option<(u64, SystemTime)> {
    let metadata = fs::metadata(path).ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}
