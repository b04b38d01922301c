//! One revision of a workspace's files.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::file::{File, MAX_SOURCE_BYTES, Stamp, Standing};
use super::walk::Listing;
use super::{Repo, is_manifest};
use crate::text::{self, Text, Words};

/// An oversized source file is searched this far for a name. Beyond that it is assumed to hold it.
const MAX_SEARCHED_BYTES: u64 = 256 << 20;

#[derive(Debug)]
pub struct Snapshot {
    pub root: PathBuf,
    pub revision: u64,
    pub repos: Vec<Repo>,
    /// Folders whose files are unknown, and why.
    pub unlisted: Vec<(PathBuf, String)>,
    /// Sorted by path. A file that did not change is the same allocation in the next snapshot.
    files: Vec<Arc<File>>,
    by_path: FxHashMap<Arc<Path>, Arc<File>>,
    installed: Vec<(PathBuf, Stamp)>,
    outdated: AtomicBool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Change {
    Created,
    Edited,
    Deleted,
}

/// The outcome of a search through every file.
#[derive(Default)]
pub struct Scan {
    pub found: Vec<Arc<File>>,
    /// Files that may hold a word but cannot be read whole, and why.
    pub skipped: Vec<(Arc<File>, String)>,
}

impl Snapshot {
    /// `previous` itself if nothing has changed since, or else the next revision.
    pub(super) fn after(
        previous: Option<&Arc<Snapshot>>,
        root: &Path,
        repos: Vec<Repo>,
        listing: Listing,
    ) -> Arc<Snapshot> {
        let Listing { files, installed, unlisted, .. } = listing;
        let keep = |file: File| match previous.and_then(|previous| previous.file(&file.path)) {
            Some(known) if known.is_same_as(&file) => Arc::clone(known),
            _ => Arc::new(file),
        };
        let files: Vec<_> = files.into_par_iter().map(keep).collect();
        if let Some(previous) = previous
            && files.iter().map(Arc::as_ptr).eq(previous.files.iter().map(Arc::as_ptr))
            && (&installed, &unlisted, &repos) == (&previous.installed, &previous.unlisted, &previous.repos)
            && !previous.is_outdated()
        {
            return Arc::clone(previous);
        }
        Snapshot::next(previous, root, repos, files, installed, unlisted)
    }

    /// This snapshot after writes to `paths` and nothing else, unless they could change which files are in it.
    pub(super) fn with_edits(self: &Arc<Snapshot>, paths: &[PathBuf]) -> Option<Arc<Snapshot>> {
        let mut edited = FxHashMap::default();
        for path in
            paths.iter().filter(|path| self.by_path.contains_key(path.as_path()) || path.ends_with(".gitignore"))
        {
            let (known, stamp) = (
                self.file(path).filter(|_| !path.ends_with(".gitignore"))?,
                Stamp::of(path).filter(|it| !it.is_linked)?,
            );
            edited
                .entry(Arc::as_ptr(known))
                .or_insert_with(|| Arc::new(File::new(Arc::clone(&known.path), known.standing, stamp)));
        }
        if edited.is_empty() {
            return (!self.is_outdated()).then(|| Arc::clone(self));
        }
        let files = self.files.iter().map(|file| Arc::clone(edited.get(&Arc::as_ptr(file)).unwrap_or(file))).collect();
        Some(Snapshot::next(
            Some(self),
            &self.root,
            self.repos.clone(),
            files,
            self.installed.clone(),
            self.unlisted.clone(),
        ))
    }

    fn next(
        previous: Option<&Arc<Snapshot>>,
        root: &Path,
        repos: Vec<Repo>,
        files: Vec<Arc<File>>,
        installed: Vec<(PathBuf, Stamp)>,
        unlisted: Vec<(PathBuf, String)>,
    ) -> Arc<Snapshot> {
        let next = Snapshot {
            root: root.to_owned(),
            revision: previous.map_or(1, |previous| previous.revision + 1),
            repos,
            unlisted,
            by_path: files.iter().map(|file| (Arc::clone(&file.path), Arc::clone(file))).collect(),
            files,
            installed,
            outdated: AtomicBool::new(false),
        };
        if let Some(previous) = previous
            && (next.installs_differ(previous) || next.changes_since(previous).any(|(file, _)| is_code(file)))
        {
            previous.outdated.store(true, Ordering::Relaxed);
        }
        Arc::new(next)
    }

    /// Whether the code is known to have moved on, so that an answer from this revision may mix two.
    pub fn is_outdated(&self) -> bool {
        self.outdated.load(Ordering::Relaxed)
    }

    pub fn changes_since<'a>(&'a self, earlier: &'a Snapshot) -> impl Iterator<Item = (&'a Arc<File>, Change)> {
        let present = self.files.iter().filter_map(|file| match earlier.file(&file.path) {
            Some(known) if Arc::ptr_eq(known, file) => None,
            Some(_) => Some((file, Change::Edited)),
            None => Some((file, Change::Created)),
        });
        let gone = earlier.files.iter().filter(|file| self.file(&file.path).is_none());
        present.chain(gone.map(|file| (file, Change::Deleted)))
    }

    pub fn installs_differ(&self, other: &Snapshot) -> bool {
        self.installed != other.installed
    }

    pub fn files(&self) -> &[Arc<File>] {
        &self.files
    }

    pub fn own_files(&self) -> impl Iterator<Item = &Arc<File>> {
        self.files.iter().filter(|file| file.standing == Standing::Own)
    }

    pub fn file(&self, path: &Path) -> Option<&Arc<File>> {
        self.by_path.get(path)
    }

    /// The files at any depth below `dir`.
    pub fn files_under(&self, dir: &Path) -> &[Arc<File>] {
        let prefix = dir.join("");
        let prefix = prefix.as_os_str().as_encoded_bytes();
        let rest = &self.files[self.files.partition_point(|file| file.path.as_os_str().as_encoded_bytes() < prefix)..];
        &rest[..rest.partition_point(|file| file.path.as_os_str().as_encoded_bytes().starts_with(prefix))]
    }

    /// `path` and the folders above it, up to the workspace's root.
    pub fn ancestors<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = &'a Path> {
        path.ancestors().take_while(|dir| dir.starts_with(&self.root))
    }

    /// The repo that `path` is in. A path outside the workspace is credited to the root.
    pub fn repo_of(&self, path: &Path) -> &Repo {
        self.repos.iter().find(|repo| path.starts_with(&repo.root)).unwrap_or(&self.repos[self.repos.len() - 1])
    }

    /// `path` as answers show it: relative to its repo and with `/`, or absolute if it is in none.
    pub fn display(&self, path: &Path) -> String {
        let relative = path.strip_prefix(&self.repo_of(path).root).unwrap_or(path);
        relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
    }

    pub fn read(&self, file: &File) -> io::Result<Text> {
        let mut bytes = Vec::new();
        self.read_into(file, &mut bytes)?;
        Ok(Text::decode(&bytes))
    }

    /// The text of a listed file, if it exists and can be read.
    pub fn read_path(&self, path: &Path) -> Option<Text> {
        self.read(self.file(path)?).ok()
    }

    /// Whether a file is text that passes `test`, or text too large to tell.
    pub fn text_satisfies(&self, file: &File, test: impl FnOnce(&str) -> bool) -> io::Result<bool> {
        let mut bytes = Vec::new();
        if file.size() > MAX_SOURCE_BYTES {
            std::fs::File::open(&file.path)?.take(4096).read_to_end(&mut bytes)?;
            return Ok(file.language.is_some() || !text::is_binary(&bytes));
        }
        self.read_into(file, &mut bytes)?;
        Ok((file.language.is_some() || !text::is_binary(&bytes)) && test(&text::decode(&bytes)))
    }

    /// Searches every text file for any of `words`.
    pub fn scan(&self, words: &Words) -> Scan {
        self.scan_some(&Vec::from_iter(&self.files), words)
    }

    pub fn scan_some(&self, files: &[&Arc<File>], words: &Words) -> Scan {
        let search = |buffer: &mut Vec<u8>, file: &Arc<File>| match self.holds(file, words, buffer) {
            Ok(holds) => holds.then(|| Ok(Arc::clone(file))),
            Err(error) => Some(Err((Arc::clone(file), error.to_string()))),
        };
        let outcomes: Vec<_> = files.par_iter().copied().map_init(Vec::new, search).flatten_iter().collect();
        let mut scan = Scan::default();
        for outcome in outcomes {
            match outcome {
                Ok(file) => scan.found.push(file),
                Err(skipped) => scan.skipped.push(skipped),
            }
        }
        scan
    }

    fn holds(&self, file: &File, words: &Words, buffer: &mut Vec<u8>) -> io::Result<bool> {
        if file.size() > MAX_SOURCE_BYTES && !oversized_may_hold(file, words)? {
            return Ok(false);
        }
        self.read_into(file, buffer)?;
        if file.language.is_none() && text::is_binary(buffer) {
            return Ok(false);
        }
        let needs_decoding = text::is_utf16(buffer) || !words.are_ascii();
        Ok(if needs_decoding { words.occur_in(text::decode(buffer).as_bytes()) } else { words.occur_in(buffer) })
    }

    fn read_into(&self, file: &File, buffer: &mut Vec<u8>) -> io::Result<()> {
        let outcome = file.read_into(buffer);
        let moved_on = outcome.as_ref().map_or_else(|error| error.kind() == io::ErrorKind::NotFound, |same| !same);
        if moved_on && is_code(file) {
            self.outdated.store(true, Ordering::Relaxed);
        }
        outcome.map(drop)
    }
}

/// Logs and other busy files must not make every answer start over.
fn is_code(file: &File) -> bool {
    file.language.is_some() || is_manifest(&file.path)
}

fn oversized_may_hold(file: &File, words: &Words) -> io::Result<bool> {
    const CHUNK: u64 = 1 << 20;
    const OVERLAP: usize = 4096;
    let mut reader = std::fs::File::open(&file.path)?;
    let mut window = Vec::new();
    (&mut reader).take(CHUNK).read_to_end(&mut window)?;
    if file.language.is_none() && text::is_binary(&window) {
        return Ok(false);
    }
    if file.size() > MAX_SEARCHED_BYTES || text::is_utf16(&window) {
        return Ok(true);
    }
    while !words.occur_in(&window) {
        window.drain(..window.len().saturating_sub(OVERLAP));
        if (&mut reader).take(CHUNK).read_to_end(&mut window)? == 0 {
            return Ok(false);
        }
    }
    Ok(true)
}
