//! One repo's search index, and how it is brought up to a revision.

use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::documents::{self, Reading};
use crate::base::budget::Budget;
use crate::base::store::{EXTRACTOR, FactStore};
use crate::search::lexical::{Deck, Filing, Shelf, ShelfWriter, Version};
use crate::workspace::{File, FileOrigin, Repo, Snapshot};

/// How many files' facts are written at once. A kill loses no more than that.
const BATCH: usize = 256;
const BATCH_BYTES: usize = 8 << 20;
const LOCK_POLL: Duration = Duration::from_millis(20);

#[derive(Clone, Copy)]
pub(super) struct Manner {
    /// Wait for another writer. A question does not, and reads the files itself.
    pub waits: bool,
    /// Files that are on the shelf have their facts stored again too.
    pub all: bool,
}

pub(super) struct Catalog {
    repo: Repo,
    folder: PathBuf,
    state: Mutex<State>,
}

type Loose = Result<Arc<Filing>, String>;

#[derive(Default)]
struct State {
    opened: bool,
    shelf: Option<Arc<Shelf>>,
    /// Files that were read for a search and are not on the shelf, or why they could not be read.
    loose: FxHashMap<Version, (Arc<File>, Loose)>,
    view: Option<(Weak<Snapshot>, Arc<View>)>,
    damaged: bool,
}

/// What is known of a repo's files at one revision.
#[derive(Default)]
pub struct View {
    pub files: FxHashMap<Version, (Arc<File>, Arc<Deck>)>,
    pub skipped: Vec<(Arc<File>, String)>,
    /// Files that have not been read yet.
    pub pending: Vec<(Version, Arc<File>)>,
    pub shelf: Option<Arc<Shelf>>,
    loose: Vec<Arc<Filing>>,
    loose_shelf: OnceLock<Option<Shelf>>,
}

impl View {
    /// The shelves that together hold every file of the view.
    pub fn shelves(&self) -> anyhow::Result<Vec<&Shelf>> {
        if self.loose_shelf.get().is_none() {
            let built = (!self.loose.is_empty()).then(|| Shelf::of(self.loose.iter().map(Arc::as_ref))).transpose()?;
            self.loose_shelf.get_or_init(|| built);
        }
        Ok(self.shelf.as_deref().into_iter().chain(self.loose_shelf.get().into_iter().flatten()).collect())
    }

    /// The files that the parser could not follow all of, and which may define more than is known.
    pub fn garbled(&self) -> impl Iterator<Item = &Arc<File>> {
        self.files.values().filter(|(_, cards)| cards.is_garbled()).map(|(file, _)| file)
    }

    /// Whether the index on disk holds exactly what can be read of this revision.
    pub fn is_written(&self) -> bool {
        self.pending.is_empty()
            && self.loose.is_empty()
            && self.shelf.as_ref().map_or(0, |it| it.files.len()) == self.files.len()
    }
}

impl Catalog {
    pub fn new(repo: Repo, folder: PathBuf) -> Catalog {
        Catalog { repo, folder, state: Mutex::default() }
    }

    /// Whether the index on disk has been found damaged since this was last asked.
    pub fn was_damaged(&self) -> bool {
        std::mem::take(&mut self.state.lock().damaged)
    }

    pub fn view(&self, snapshot: &Arc<Snapshot>) -> Arc<View> {
        let mut state = self.state.lock();
        if !std::mem::replace(&mut state.opened, true) {
            // Another process may be replacing files just now. Only a writer can tell that from damage.
            state.shelf = Shelf::open(&self.folder).ok().flatten().map(Arc::new);
        }
        if let Some((_, view)) = state.view.as_ref().filter(|(of, _)| of.as_ptr() == Arc::as_ptr(snapshot)) {
            return Arc::clone(view);
        }
        let mut view = View { shelf: state.shelf.clone(), ..View::default() };
        let mut loose = std::mem::take(&mut state.loose);
        for (version, file) in self.files(snapshot) {
            if let Some((_, cards)) = state.shelf.as_ref().and_then(|shelf| shelf.files.get(&version)) {
                view.files.insert(version, (file, Arc::clone(cards)));
                continue;
            }
            // It may have been read before it settled, so its version alone does not vouch for it.
            let read = loose.remove(&version).filter(|(known, _)| Arc::ptr_eq(known, &file));
            match read.as_ref().map(|(_, read)| read) {
                None => view.pending.push((version, file)),
                Some(Err(why)) => view.skipped.push((file, why.clone())),
                Some(Ok(filing)) => {
                    view.files.insert(version, (file, Arc::new(Deck::of(filing))));
                    view.loose.push(Arc::clone(filing));
                }
            }
            state.loose.extend(read.map(|read| (version, read)));
        }
        Arc::clone(&state.view.insert((Arc::downgrade(snapshot), Arc::new(view))).1)
    }

    /// Reads the pending files into memory, for as long as time allows.
    pub fn read_pending(&self, snapshot: &Arc<Snapshot>, store: &FactStore, budget: &Budget) -> Arc<View> {
        let view = self.view(snapshot);
        if view.pending.is_empty() {
            return view;
        }
        let readings = view
            .pending
            .par_iter()
            .filter_map(|(version, file)| Some((*version, file, read(snapshot, store, budget, *version, file)?)));
        let filings: Vec<_> = readings
            .map(|(version, file, read)| (version, (Arc::clone(file), read.map(|it| Arc::new(it.filing)))))
            .collect();
        self.update(|state| state.loose.extend(filings));
        self.view(snapshot)
    }

    /// Brings the index on disk up to `snapshot`, as far as time allows, and says how many files it parsed.
    pub fn write(
        &self,
        snapshot: &Arc<Snapshot>,
        store: &FactStore,
        budget: &Budget,
        manner: Manner,
    ) -> anyhow::Result<usize> {
        let Some(_turn) = self.take_turn(budget, manner)? else { return Ok(0) };
        let before = Shelf::open(&self.folder).or_else(|_| {
            self.state.lock().damaged = true;
            std::fs::remove_dir_all(&self.folder).map(|()| None)
        })?;
        let mut shelved = before.map(|shelf| shelf.files).unwrap_or_default();
        let writer = ShelfWriter::open(&self.folder)?;
        let mut files: Vec<_> =
            self.files(snapshot).map(|(version, file)| (version, file, shelved.remove(&version).is_none())).collect();
        files.retain(|(.., is_new)| manner.all || *is_new);
        for &version in shelved.keys() {
            writer.remove(version);
        }

        let (done, parsed) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let index = |batch: &mut Batch, (version, file, is_new): &(Version, Arc<File>, bool)| {
            file.settle();
            match read(snapshot, store, budget, *version, file) {
                None => return Ok(()),
                Some(Err(why)) => self.update(|state| drop(state.loose.insert(*version, (Arc::clone(file), Err(why))))),
                Some(Ok(Reading { filing, facts })) => {
                    is_new.then(|| writer.add(&filing)).transpose()?;
                    parsed.fetch_add(usize::from(matches!(facts, Some((_, Some(_))))), Ordering::Relaxed);
                    batch.extend(facts.map(|(key, facts)| (Arc::clone(&file.path), key, facts)));
                }
            }
            budget.report_share("indexing", done.fetch_add(1, Ordering::Relaxed) + 1, files.len());
            let bytes = batch.iter().filter_map(|(.., facts)| facts.as_ref()).map(Vec::len);
            if batch.len() >= BATCH || bytes.sum::<usize>() >= BATCH_BYTES { flush(store, batch) } else { Ok(()) }
        };
        // Each thread takes the next file, so that none is left with all the large ones.
        let next = AtomicUsize::new(0);
        let work = |_| {
            let mut batch = Batch::new();
            std::iter::from_fn(|| files.get(next.fetch_add(1, Ordering::Relaxed)))
                .try_for_each(|file| index(&mut batch, file))?;
            flush(store, &mut batch)
        };
        (0..rayon::current_num_threads()).into_par_iter().try_for_each(work)?;

        let shelf = Arc::new(writer.finish()?);
        self.update(|state| (state.opened, state.shelf) = (true, Some(shelf)));
        let gone = shelved
            .into_values()
            .map(|(path, _)| self.repo.root.join(path))
            .filter(|path| snapshot.file(path).is_none());
        store.prune(&gone.collect::<Vec<_>>())?;
        Ok(parsed.into_inner())
    }

    fn update(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.state.lock();
        change(&mut state);
        state.view = None;
    }

    /// Waits until no other thread or process is writing this index, unless time runs out.
    fn take_turn(&self, budget: &Budget, manner: Manner) -> std::io::Result<Option<std::fs::File>> {
        std::fs::create_dir_all(self.folder.parent().unwrap_or(&self.folder))?;
        let lock = std::fs::File::create(self.folder.with_extension("lock"))?;
        loop {
            match lock.try_lock() {
                Ok(()) => return Ok(Some(lock)),
                Err(std::fs::TryLockError::Error(error)) => return Err(error),
                Err(std::fs::TryLockError::WouldBlock) if !manner.waits || budget.is_spent() => return Ok(None),
                Err(std::fs::TryLockError::WouldBlock) => std::thread::sleep(LOCK_POLL),
            }
        }
    }

    fn files<'a>(&'a self, snapshot: &'a Snapshot) -> impl Iterator<Item = (Version, Arc<File>)> + 'a {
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

type Batch = Vec<(Arc<Path>, crate::base::store::Key, Option<Vec<u8>>)>;

fn flush(store: &FactStore, batch: &mut Batch) -> anyhow::Result<()> {
    let batch = std::mem::take(batch);
    store.put(&batch.iter().map(|(path, key, facts)| (&**path, *key, facts.as_deref())).collect::<Vec<_>>())
}

/// Nothing, if time runs out first. A file that makes the extractor panic is skipped like any other bad one.
pub(super) fn read(
    snapshot: &Snapshot,
    store: &FactStore,
    budget: &Budget,
    version: Version,
    file: &Arc<File>,
) -> Option<Result<Reading, String>> {
    let attempt =
        std::panic::AssertUnwindSafe(|| documents::read(snapshot, store, file, version, &|| budget.is_spent()));
    let reading = (!budget.is_spent()).then(|| std::panic::catch_unwind(attempt))?;
    Some(reading.unwrap_or_else(|_| Err("reading it hit a bug in symnav".to_owned())))
        .filter(|it| it.is_ok() || !budget.is_spent())
}
