//! One repo's search index, and how it is brought up to a revision.

use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::documents::{self, ExtractedFile, KnownFacts};
use crate::base::budget::Budget;
use crate::base::store::{EXTRACTOR, FactStore};
use crate::search::lexical::{ContentVersion, FileDocuments, FileSymbols, TextIndex, TextIndexWriter};
use crate::workspace::{File, FileOrigin, Repo, Snapshot};

/// How many files' facts are written at once. A kill loses no more than that.
const BATCH: usize = 256;
const BATCH_BYTES: usize = 8 << 20;
const LOCK_POLL: Duration = Duration::from_millis(20);

#[derive(Clone, Copy)]
pub(super) struct WriteOptions {
    /// Wait for another writer. A question does not, and reads the files itself.
    pub waits: bool,
    /// Files that are in the index on disk have their facts stored again too.
    pub all: bool,
}

pub(super) struct RepoIndex {
    repo: Repo,
    folder: PathBuf,
    state: Mutex<RepoIndexState>,
}

type InMemoryFile = Result<Arc<FileDocuments>, String>;

#[derive(Default)]
struct RepoIndexState {
    opened: bool,
    on_disk: Option<Arc<TextIndex>>,
    /// Files that were read for a search and are not in the index on disk, or why they could not be read.
    in_memory: FxHashMap<ContentVersion, (Arc<File>, InMemoryFile)>,
    view: Option<(Weak<Snapshot>, Arc<IndexView>)>,
    damaged: bool,
}

impl RepoIndexState {
    fn reopen(&mut self, folder: &Path) {
        let opened = TextIndex::open(folder);
        self.damaged |= opened.is_err();
        self.on_disk = opened.ok().flatten().map(Arc::new);
        self.view = None;
    }
}

/// What is known of a repo's files at one revision.
#[derive(Default)]
pub struct IndexView {
    pub files: FxHashMap<ContentVersion, (Arc<File>, Arc<FileSymbols>)>,
    pub skipped: Vec<(Arc<File>, String)>,
    /// Files that have not been read yet.
    pub pending: Vec<(ContentVersion, Arc<File>)>,
    pub on_disk: Option<Arc<TextIndex>>,
    in_memory: Vec<Arc<FileDocuments>>,
    in_memory_index: OnceLock<Option<TextIndex>>,
}

impl IndexView {
    /// The text indexes that together hold every file of the view.
    pub fn text_indexes(&self) -> anyhow::Result<Vec<&TextIndex>> {
        if self.in_memory_index.get().is_none() {
            let built = (!self.in_memory.is_empty())
                .then(|| TextIndex::of(self.in_memory.iter().map(Arc::as_ref)))
                .transpose()?;
            self.in_memory_index.get_or_init(|| built);
        }
        Ok(self.on_disk.as_deref().into_iter().chain(self.in_memory_index.get().into_iter().flatten()).collect())
    }

    /// The files that have syntax errors, and which may define more than is known.
    pub fn with_syntax_errors(&self) -> impl Iterator<Item = &Arc<File>> {
        self.files.values().filter(|(_, symbols)| symbols.has_syntax_errors()).map(|(file, _)| file)
    }

    /// Whether the index on disk holds exactly what can be read of this revision.
    pub fn is_written(&self) -> bool {
        self.pending.is_empty()
            && self.in_memory.is_empty()
            && self.on_disk.as_ref().map_or(0, |it| it.files.len()) == self.files.len()
    }
}

impl RepoIndex {
    pub fn new(repo: Repo, folder: PathBuf) -> RepoIndex {
        RepoIndex { repo, folder, state: Mutex::default() }
    }

    /// Whether the index on disk has been found damaged since this was last asked.
    pub fn was_damaged(&self) -> bool {
        std::mem::take(&mut self.state.lock().damaged)
    }

    /// Whether damage has been found that no write has dealt with.
    pub fn is_damaged(&self) -> bool {
        self.state.lock().damaged
    }

    /// Opens the index on disk again, which checks all of it.
    pub fn reopen(&self) {
        self.state.lock().reopen(&self.folder);
    }

    pub fn view(&self, snapshot: &Arc<Snapshot>) -> Arc<IndexView> {
        let mut state = self.state.lock();
        if state.on_disk.as_deref().is_some_and(TextIndex::is_overwritten) {
            state.reopen(&self.folder);
        }
        if !std::mem::replace(&mut state.opened, true) {
            // Another process may be replacing files just now. Only a writer can tell that from damage.
            state.on_disk = TextIndex::open(&self.folder).ok().flatten().map(Arc::new);
        }
        if let Some((_, view)) = state.view.as_ref().filter(|(of, _)| of.as_ptr() == Arc::as_ptr(snapshot)) {
            return Arc::clone(view);
        }
        let mut view = IndexView { on_disk: state.on_disk.clone(), ..IndexView::default() };
        let mut in_memory = std::mem::take(&mut state.in_memory);
        for (version, file) in self.files(snapshot) {
            if let Some((_, symbols)) = state.on_disk.as_ref().and_then(|on_disk| on_disk.files.get(&version)) {
                view.files.insert(version, (file, Arc::clone(symbols)));
                continue;
            }
            // It may have been read before it settled, so its version alone does not vouch for it.
            let read = in_memory.remove(&version).filter(|(known, _)| Arc::ptr_eq(known, &file));
            match read.as_ref().map(|(_, read)| read) {
                None => view.pending.push((version, file)),
                Some(Err(why)) => view.skipped.push((file, why.clone())),
                Some(Ok(contents)) => {
                    view.files.insert(version, (file, Arc::new(FileSymbols::of(contents))));
                    view.in_memory.push(Arc::clone(contents));
                }
            }
            state.in_memory.extend(read.map(|read| (version, read)));
        }
        Arc::clone(&state.view.insert((Arc::downgrade(snapshot), Arc::new(view))).1)
    }

    /// Reads the pending files into memory, for as long as time allows.
    pub fn read_pending(&self, snapshot: &Arc<Snapshot>, known: &KnownFacts, budget: &Budget) -> Arc<IndexView> {
        let view = self.view(snapshot);
        if view.pending.is_empty() {
            return view;
        }
        let extracted = view
            .pending
            .par_iter()
            .filter_map(|(version, file)| Some((*version, file, read(snapshot, known, budget, *version, file)?)));
        let read_files: Vec<_> = extracted
            .map(|(version, file, read)| (version, (Arc::clone(file), read.map(|it| Arc::new(it.contents)))))
            .collect();
        self.update(|state| state.in_memory.extend(read_files));
        self.view(snapshot)
    }

    /// Brings the index on disk up to `snapshot`, as far as time allows, and says how many files it parsed.
    pub fn write(
        &self,
        snapshot: &Arc<Snapshot>,
        known: &KnownFacts,
        budget: &Budget,
        options: WriteOptions,
    ) -> anyhow::Result<usize> {
        let Some(_lock) = self.lock_for_writing(budget, options)? else { return Ok(0) };
        let before = TextIndex::open(&self.folder).or_else(|_| {
            self.state.lock().damaged = true;
            std::fs::remove_dir_all(&self.folder).map(|()| None)
        })?;
        let mut indexed = before.map(|on_disk| on_disk.files).unwrap_or_default();
        let writer = TextIndexWriter::open(&self.folder)?;
        let mut files: Vec<_> =
            self.files(snapshot).map(|(version, file)| (version, file, indexed.remove(&version).is_none())).collect();
        files.retain(|(.., is_new)| options.all || *is_new);
        for &version in indexed.keys() {
            writer.remove(version);
        }

        let (done, parsed) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let index = |batch: &mut FactBatch, (version, file, is_new): &(ContentVersion, Arc<File>, bool)| {
            file.settle();
            match read(snapshot, known, budget, *version, file) {
                None => return Ok(()),
                Some(Err(why)) => {
                    self.update(|state| drop(state.in_memory.insert(*version, (Arc::clone(file), Err(why)))));
                }
                Some(Ok(ExtractedFile { contents, facts })) => {
                    is_new.then(|| writer.add(&contents)).transpose()?;
                    parsed.fetch_add(usize::from(matches!(facts, Some((_, Some(_))))), Ordering::Relaxed);
                    batch.extend(facts.map(|(key, facts)| (Arc::clone(&file.path), key, facts)));
                }
            }
            budget.report_share("indexing", done.fetch_add(1, Ordering::Relaxed) + 1, files.len());
            let bytes = batch.iter().filter_map(|(.., facts)| facts.as_ref()).map(Vec::len);
            if batch.len() >= BATCH || bytes.sum::<usize>() >= BATCH_BYTES {
                flush(&known.store, batch)
            } else {
                Ok(())
            }
        };
        // Each thread takes the next file, so that none is left with all the large ones.
        let next = AtomicUsize::new(0);
        let work = |_| {
            let mut batch = FactBatch::new();
            std::iter::from_fn(|| files.get(next.fetch_add(1, Ordering::Relaxed)))
                .try_for_each(|file| index(&mut batch, file))?;
            flush(&known.store, &mut batch)
        };
        (0..rayon::current_num_threads()).into_par_iter().try_for_each(work)?;

        let on_disk = Arc::new(writer.finish()?);
        self.update(|state| (state.opened, state.on_disk) = (true, Some(on_disk)));
        let gone = indexed
            .into_values()
            .map(|(path, _)| self.repo.root.join(path))
            .filter(|path| snapshot.file(path).is_none());
        known.store.prune(&gone.collect::<Vec<_>>())?;
        Ok(parsed.into_inner())
    }

    fn update(&self, change: impl FnOnce(&mut RepoIndexState)) {
        let mut state = self.state.lock();
        change(&mut state);
        state.view = None;
    }

    /// Waits until no other thread or process is writing this index, unless time runs out.
    fn lock_for_writing(&self, budget: &Budget, options: WriteOptions) -> std::io::Result<Option<std::fs::File>> {
        std::fs::create_dir_all(self.folder.parent().unwrap_or(&self.folder))?;
        let lock = std::fs::File::create(self.folder.with_extension("lock"))?;
        loop {
            match lock.try_lock() {
                Ok(()) => return Ok(Some(lock)),
                Err(std::fs::TryLockError::Error(error)) => return Err(error),
                Err(std::fs::TryLockError::WouldBlock) if !options.waits || budget.is_spent() => return Ok(None),
                Err(std::fs::TryLockError::WouldBlock) => std::thread::sleep(LOCK_POLL),
            }
        }
    }

    fn files<'a>(&'a self, snapshot: &'a Snapshot) -> impl Iterator<Item = (ContentVersion, Arc<File>)> + 'a {
        let is_alone = snapshot.checkouts().len() == 1;
        let ours = move |file: &&Arc<File>| {
            file.origin == FileOrigin::Own
                && documents::is_indexed(file)
                && (is_alone || snapshot.repo_of(&file.path).root == self.repo.root)
        };
        let files = snapshot.files_under(&self.repo.root).iter().filter(ours);
        files.map(|file| (FxBuildHasher.hash_one((EXTRACTOR, file.fingerprint())), Arc::clone(file)))
    }
}

type FactBatch = Vec<(Arc<Path>, crate::base::store::FactsKey, Option<Vec<u8>>)>;

fn flush(store: &FactStore, batch: &mut FactBatch) -> anyhow::Result<()> {
    let batch = std::mem::take(batch);
    store.put(&batch.iter().map(|(path, key, facts)| (&**path, *key, facts.as_deref())).collect::<Vec<_>>())
}

/// Nothing, if time runs out first. A file that makes the extractor panic is skipped like any other bad one.
pub(super) fn read(
    snapshot: &Snapshot,
    known: &KnownFacts,
    budget: &Budget,
    version: ContentVersion,
    file: &Arc<File>,
) -> Option<Result<ExtractedFile, String>> {
    let attempt =
        std::panic::AssertUnwindSafe(|| documents::read(snapshot, known, file, version, &|| budget.is_spent()));
    let extracted = (!budget.is_spent()).then(|| std::panic::catch_unwind(attempt))?;
    Some(extracted.unwrap_or_else(|_| Err("reading it hit a bug in symnav".to_owned())))
        .filter(|it| it.is_ok() || !budget.is_spent())
}
