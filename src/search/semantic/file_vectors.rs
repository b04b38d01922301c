//! What is in memory of the vectors: the keys and signs of the documents of each file or commit.

use std::sync::Arc;

use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::VectorHit;
use super::store::{TextKey, VectorStore};
use super::vectors::{self, QueryVector};
use crate::base::model::Embedded;
use crate::search::commits::CommitRecord;
use crate::search::index::{IndexView, IndexWork};
use crate::search::lexical::{self, ContentVersion, FileSymbols};
use crate::workspace::File;

/// So many are picked by their signs, and then ordered by their whole vectors.
const SHORTLIST: usize = 1_000;

/// What has its documents embedded and cached together.
#[derive(Clone, Copy)]
pub enum EmbeddingUnit<'a> {
    File(ContentVersion, &'a Arc<File>, &'a FileSymbols),
    Commit(&'a CommitRecord),
}

impl<'a> EmbeddingUnit<'a> {
    pub fn files(views: &'a [Arc<IndexView>]) -> Vec<EmbeddingUnit<'a>> {
        let files = views.iter().flat_map(|view| &view.files);
        files.map(|(version, (file, symbols))| EmbeddingUnit::File(*version, file, symbols)).collect()
    }

    pub fn version(self) -> ContentVersion {
        match self {
            EmbeddingUnit::File(version, ..) => version,
            EmbeddingUnit::Commit(record) => record.version(),
        }
    }

    /// One for each document. Nothing, if the file cannot be read in time or has changed.
    pub(super) fn passages(self, work: IndexWork) -> Option<Vec<Option<String>>> {
        match self {
            EmbeddingUnit::Commit(record) => Some(vec![Some(record.passage())]),
            EmbeddingUnit::File(version, file, symbols) => {
                let contents = work.read(version, file).filter(|it| it.documents.len() == symbols.len())?;
                Some(contents.documents.iter().map(|it| lexical::passage(&contents.path, it)).collect())
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum VectorState {
    Textless,
    Waiting,
    Embedded,
    Failed,
}

/// A commit counts as a file with one document.
#[derive(Default)]
pub(super) struct FileVectors {
    /// Empty while the unit has not been read.
    pub keys: Box<[TextKey]>,
    pub states: Box<[VectorState]>,
    /// Zeros for a document with no vector.
    signs: Box<[u8]>,
    embedded: usize,
    failed: usize,
    total: usize,
}

impl FileVectors {
    fn unread(unit: EmbeddingUnit) -> FileVectors {
        let total = match unit {
            EmbeddingUnit::File(.., symbols) => {
                symbols.name_signatures().iter().filter(|it| !it.is_top_level_code()).count()
            }
            EmbeddingUnit::Commit(_) => 1,
        };
        FileVectors { total, ..FileVectors::default() }
    }

    fn load(keys: Box<[TextKey]>, store: &VectorStore) -> FileVectors {
        let width = vectors::signs(&store.probe).len();
        let mut signs = vec![0; keys.len() * width];
        let load = |(key, signs): (&TextKey, &mut [u8])| match store.get(*key) {
            _ if *key == TextKey::NONE => VectorState::Textless,
            Some(vector) if vector.is_empty() => VectorState::Failed,
            Some(vector) if vector.len() == store.probe.len() => {
                signs.copy_from_slice(vectors::signs(&vector));
                VectorState::Embedded
            }
            _ => VectorState::Waiting,
        };
        let states: Box<[_]> = keys.iter().zip(signs.chunks_mut(width)).map(load).collect();
        let count = |state| states.iter().filter(|it| **it == state).count();
        let (embedded, failed, total) =
            (count(VectorState::Embedded), count(VectorState::Failed), states.len() - count(VectorState::Textless));
        FileVectors { keys, states, signs: signs.into(), embedded, failed, total }
    }

    fn has_vector(&self, ordinal: usize) -> bool {
        self.states.get(ordinal) == Some(&VectorState::Embedded)
    }

    pub fn count_in(&self, share: &mut Embedded) {
        share.total += self.total;
        share.embedded += self.embedded;
        share.failed += self.failed;
    }
}

#[derive(Default)]
pub(super) struct VectorCache(Mutex<Arc<CachedVectors>>);

/// The vectors as they stood when the store had this epoch and serial.
#[derive(Default)]
struct CachedVectors {
    epoch: i64,
    serial: i64,
    per_unit: FxHashMap<ContentVersion, Arc<FileVectors>>,
}

impl VectorCache {
    /// The vectors of each unit. Only those that are new, or have gained a vector, are loaded.
    pub fn of(&self, work: IndexWork, store: Option<&VectorStore>, units: &[EmbeddingUnit]) -> Vec<Arc<FileVectors>> {
        let Some(store) = store else { return units.iter().map(|it| Arc::new(FileVectors::unread(*it))).collect() };
        let (known, serial) = (Arc::clone(&self.0.lock()), store.serial());
        let gained = (known.epoch == store.epoch).then(|| store.keys_since(known.serial).ok()).flatten();
        let mut per_unit: Vec<_> =
            units.iter().map(|it| known.per_unit.get(&it.version()).filter(|_| gained.is_some()).cloned()).collect();
        let gained = FxHashSet::from_iter(gained.unwrap_or_default());
        if gained.is_empty() && per_unit.iter().all(Option::is_some) {
            return per_unit.into_iter().flatten().collect();
        }

        let unknown: Vec<_> = (0..units.len()).filter(|&index| per_unit[index].is_none()).collect();
        let keys = keys(work, store, &Vec::from_iter(unknown.iter().map(|&index| units[index])));
        store.reading(|| {
            for vectors in per_unit.iter_mut().flatten() {
                if vectors.embedded < vectors.total && vectors.keys.iter().any(|it| gained.contains(it)) {
                    *vectors = Arc::new(FileVectors::load(vectors.keys.clone(), store));
                }
            }
            for (index, keys) in unknown.into_iter().zip(keys) {
                per_unit[index] = keys.map(|keys| Arc::new(FileVectors::load(keys.into(), store)));
            }
        });
        let read = units.iter().zip(&per_unit).filter_map(|(unit, vectors)| Some((unit.version(), vectors.clone()?)));
        *self.0.lock() = Arc::new(CachedVectors { epoch: store.epoch, serial, per_unit: read.collect() });
        units
            .iter()
            .zip(per_unit)
            .map(|(unit, vectors)| vectors.unwrap_or_else(|| Arc::new(FileVectors::unread(*unit))))
            .collect()
    }
}

/// A file is read only if the store does not have its keys.
fn keys(work: IndexWork, store: &VectorStore, units: &[EmbeddingUnit]) -> Vec<Option<Vec<TextKey>>> {
    let stored = |unit: &EmbeddingUnit| match *unit {
        EmbeddingUnit::File(version, file, symbols) => {
            store.keys_of(&file.path, version).filter(|it| it.len() == symbols.len())
        }
        EmbeddingUnit::Commit(_) => None,
    };
    let stored: Vec<_> = store.reading(|| units.iter().map(stored).collect());
    let read = |(unit, stored): (&EmbeddingUnit, &Option<_>)| {
        let passages = stored.is_none().then(|| unit.passages(work))??;
        Some(passages.iter().map(|it| it.as_deref().map_or(TextKey::NONE, TextKey::new)).collect())
    };
    let read: Vec<Option<Vec<_>>> = units.par_iter().zip(&stored).map(read).collect();
    let new = units.iter().zip(&read).filter_map(|(unit, keys)| match *unit {
        EmbeddingUnit::File(version, file, _) => Some((&*file.path, version, keys.as_deref()?)),
        EmbeddingUnit::Commit(_) => None,
    });
    let new: Vec<_> = new.collect();
    // Keys that cannot be saved are worked out again.
    (!new.is_empty()).then(|| store.put_keys(new));
    stored.into_iter().zip(read).map(|(stored, read)| stored.or(read)).collect()
}

pub(super) fn nearest(
    per_unit: &[Arc<FileVectors>],
    store: &VectorStore,
    query: &QueryVector,
    admitted: &(impl Fn(usize, usize) -> bool + Sync),
    count: usize,
) -> Vec<VectorHit> {
    let width = vectors::signs(&store.probe).len();
    let scan = |mut best: Shortlist, (unit, vectors): (usize, &Arc<FileVectors>)| {
        for (ordinal, signs) in vectors.signs.chunks_exact(width).enumerate().filter(|(it, _)| vectors.has_vector(*it))
        {
            let cosine = query.estimate(signs);
            if best.floor.is_none_or(|floor| cosine >= floor) && admitted(unit, ordinal) {
                best.add(VectorHit { unit, ordinal, cosine });
            }
        }
        best
    };
    let parts = per_unit.par_iter().enumerate().with_min_len(per_unit.len() / rayon::current_num_threads() / 2);
    let mut best = Shortlist::default();
    parts.fold(Shortlist::default, scan).collect::<Vec<_>>().into_iter().for_each(|it| best.found.extend(it.found));
    best.cut();

    let key = |it: &VectorHit| per_unit[it.unit].keys[it.ordinal];
    let rescore = |it: VectorHit| Some(VectorHit { cosine: query.cosine(&store.get(key(&it))?)?, ..it });
    let mut found: Vec<_> = store.reading(|| best.found.into_iter().filter_map(rescore).collect());
    found.sort_by(|a, b| b.cosine.total_cmp(&a.cosine));
    found.truncate(count);
    found
}

#[derive(Default)]
struct Shortlist {
    found: Vec<VectorHit>,
    /// What is below this cannot get on it.
    floor: Option<f32>,
}

impl Shortlist {
    fn add(&mut self, hit: VectorHit) {
        self.found.push(hit);
        if self.found.len() >= 2 * SHORTLIST {
            self.cut();
        }
    }

    fn cut(&mut self) {
        if self.found.len() > SHORTLIST {
            let order = |a: &VectorHit, b: &VectorHit| {
                b.cosine.total_cmp(&a.cosine).then((a.unit, a.ordinal).cmp(&(b.unit, b.ordinal)))
            };
            self.floor = Some(self.found.select_nth_unstable_by(SHORTLIST, order).1.cosine);
            self.found.truncate(SHORTLIST);
        }
    }
}
