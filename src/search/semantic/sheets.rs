//! What is in memory of the vectors: a sheet for each file or commit, with its documents' keys and signs.

use std::sync::Arc;

use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Near;
use super::vectors::{self, Needle};
use crate::base::model::Embedded;
use crate::base::store::{TextKey, VectorStore};
use crate::search::commits::Record;
use crate::search::index::{View, Work};
use crate::search::lexical::{self, Deck, Version};
use crate::workspace::File;

/// So many are picked by their signs, and then ordered by their whole vectors.
const SHORTLIST: usize = 1_000;

#[derive(Clone, Copy)]
pub enum Unit<'a> {
    File(Version, &'a Arc<File>, &'a Deck),
    Commit(&'a Record),
}

impl<'a> Unit<'a> {
    pub fn files(views: &'a [Arc<View>]) -> Vec<Unit<'a>> {
        let files = views.iter().flat_map(|view| &view.files);
        files.map(|(version, (file, cards))| Unit::File(*version, file, cards)).collect()
    }

    pub fn version(self) -> Version {
        match self {
            Unit::File(version, ..) => version,
            Unit::Commit(record) => record.version(),
        }
    }

    /// One for each document. Nothing, if the file cannot be read in time or has changed.
    pub(super) fn passages(self, work: Work) -> Option<Vec<Option<String>>> {
        match self {
            Unit::Commit(record) => Some(vec![Some(record.passage())]),
            Unit::File(version, file, cards) => {
                let filing = work.read(version, file).filter(|it| it.documents.len() == cards.len())?;
                Some(filing.documents.iter().map(|it| lexical::passage(&filing.path, it)).collect())
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    Textless,
    Waiting,
    Embedded,
    Failed,
}

#[derive(Default)]
pub(super) struct Sheet {
    /// Empty while the unit has not been read.
    pub keys: Box<[TextKey]>,
    pub states: Box<[State]>,
    /// Zeros for a document with no vector.
    signs: Box<[u8]>,
    embedded: usize,
    failed: usize,
    total: usize,
}

impl Sheet {
    fn unread(unit: Unit) -> Sheet {
        let total = match unit {
            Unit::File(.., cards) => cards.silhouettes().iter().filter(|it| !it.is_loose_code()).count(),
            Unit::Commit(_) => 1,
        };
        Sheet { total, ..Sheet::default() }
    }

    fn load(keys: Box<[TextKey]>, store: &VectorStore) -> Sheet {
        let width = vectors::signs(&store.probe).len();
        let mut signs = vec![0; keys.len() * width];
        let load = |(key, signs): (&TextKey, &mut [u8])| match store.get(*key) {
            _ if *key == TextKey::NONE => State::Textless,
            Some(vector) if vector.is_empty() => State::Failed,
            Some(vector) if vector.len() == store.probe.len() => {
                signs.copy_from_slice(vectors::signs(&vector));
                State::Embedded
            }
            _ => State::Waiting,
        };
        let states: Box<[_]> = keys.iter().zip(signs.chunks_mut(width)).map(load).collect();
        let count = |state| states.iter().filter(|it| **it == state).count();
        let (embedded, failed, total) =
            (count(State::Embedded), count(State::Failed), states.len() - count(State::Textless));
        Sheet { keys, states, signs: signs.into(), embedded, failed, total }
    }

    fn has_vector(&self, ordinal: usize) -> bool {
        self.states.get(ordinal) == Some(&State::Embedded)
    }

    pub fn count_in(&self, share: &mut Embedded) {
        share.total += self.total;
        share.embedded += self.embedded;
        share.failed += self.failed;
    }
}

#[derive(Default)]
pub(super) struct Sheets(Mutex<Arc<Known>>);

/// The sheets as they stood when the store had this epoch and serial.
#[derive(Default)]
struct Known {
    epoch: i64,
    serial: i64,
    sheets: FxHashMap<Version, Arc<Sheet>>,
}

impl Sheets {
    /// A sheet for each unit. Only those that are new, or have gained a vector, are loaded.
    pub fn of(&self, work: Work, store: Option<&VectorStore>, units: &[Unit]) -> Vec<Arc<Sheet>> {
        let Some(store) = store else { return units.iter().map(|it| Arc::new(Sheet::unread(*it))).collect() };
        let (known, serial) = (Arc::clone(&self.0.lock()), store.serial());
        let gained = (known.epoch == store.epoch).then(|| store.keys_since(known.serial).ok()).flatten();
        let mut sheets: Vec<_> =
            units.iter().map(|it| known.sheets.get(&it.version()).filter(|_| gained.is_some()).cloned()).collect();
        let gained = FxHashSet::from_iter(gained.unwrap_or_default());
        if gained.is_empty() && sheets.iter().all(Option::is_some) {
            return sheets.into_iter().flatten().collect();
        }

        let unknown: Vec<_> = (0..units.len()).filter(|&index| sheets[index].is_none()).collect();
        let keys = keys(work, store, &Vec::from_iter(unknown.iter().map(|&index| units[index])));
        store.reading(|| {
            for sheet in sheets.iter_mut().flatten() {
                if sheet.embedded < sheet.total && sheet.keys.iter().any(|it| gained.contains(it)) {
                    *sheet = Arc::new(Sheet::load(sheet.keys.clone(), store));
                }
            }
            for (index, keys) in unknown.into_iter().zip(keys) {
                sheets[index] = keys.map(|keys| Arc::new(Sheet::load(keys.into(), store)));
            }
        });
        let read = units.iter().zip(&sheets).filter_map(|(unit, sheet)| Some((unit.version(), sheet.clone()?)));
        *self.0.lock() = Arc::new(Known { epoch: store.epoch, serial, sheets: read.collect() });
        units.iter().zip(sheets).map(|(unit, sheet)| sheet.unwrap_or_else(|| Arc::new(Sheet::unread(*unit)))).collect()
    }
}

/// A file is read only if the store does not have its keys.
fn keys(work: Work, store: &VectorStore, units: &[Unit]) -> Vec<Option<Vec<TextKey>>> {
    let stored = |unit: &Unit| match *unit {
        Unit::File(version, file, cards) => store.keys_of(&file.path, version).filter(|it| it.len() == cards.len()),
        Unit::Commit(_) => None,
    };
    let stored: Vec<_> = store.reading(|| units.iter().map(stored).collect());
    let read = |(unit, stored): (&Unit, &Option<_>)| {
        let passages = stored.is_none().then(|| unit.passages(work))??;
        Some(passages.iter().map(|it| it.as_deref().map_or(TextKey::NONE, TextKey::new)).collect())
    };
    let read: Vec<Option<Vec<_>>> = units.par_iter().zip(&stored).map(read).collect();
    let new = units.iter().zip(&read).filter_map(|(unit, keys)| match *unit {
        Unit::File(version, file, _) => Some((&*file.path, version, keys.as_deref()?)),
        Unit::Commit(_) => None,
    });
    let new: Vec<_> = new.collect();
    // Keys that cannot be saved are worked out again.
    (!new.is_empty()).then(|| store.put_keys(new));
    stored.into_iter().zip(read).map(|(stored, read)| stored.or(read)).collect()
}

pub(super) fn nearest(
    sheets: &[Arc<Sheet>],
    store: &VectorStore,
    needle: &Needle,
    admitted: &(impl Fn(usize, usize) -> bool + Sync),
    count: usize,
) -> Vec<Near> {
    let width = vectors::signs(&store.probe).len();
    let scan = |mut best: Shortlist, (unit, sheet): (usize, &Arc<Sheet>)| {
        for (ordinal, signs) in sheet.signs.chunks_exact(width).enumerate().filter(|(it, _)| sheet.has_vector(*it)) {
            let cosine = needle.estimate(signs);
            if best.floor.is_none_or(|floor| cosine >= floor) && admitted(unit, ordinal) {
                best.add(Near { unit, ordinal, cosine });
            }
        }
        best
    };
    let parts = sheets.par_iter().enumerate().with_min_len(sheets.len() / rayon::current_num_threads() / 2);
    let mut best = Shortlist::default();
    parts.fold(Shortlist::default, scan).collect::<Vec<_>>().into_iter().for_each(|it| best.found.extend(it.found));
    best.cut();

    let key = |it: &Near| sheets[it.unit].keys[it.ordinal];
    let rescore = |it: Near| Some(Near { cosine: needle.cosine(&store.get(key(&it))?)?, ..it });
    let mut found: Vec<_> = store.reading(|| best.found.into_iter().filter_map(rescore).collect());
    found.sort_by(|a, b| b.cosine.total_cmp(&a.cosine));
    found.truncate(count);
    found
}

#[derive(Default)]
struct Shortlist {
    found: Vec<Near>,
    /// What is below this cannot get on it.
    floor: Option<f32>,
}

impl Shortlist {
    fn add(&mut self, near: Near) {
        self.found.push(near);
        if self.found.len() >= 2 * SHORTLIST {
            self.cut();
        }
    }

    fn cut(&mut self) {
        if self.found.len() > SHORTLIST {
            let order =
                |a: &Near, b: &Near| b.cosine.total_cmp(&a.cosine).then((a.unit, a.ordinal).cmp(&(b.unit, b.ordinal)));
            self.floor = Some(self.found.select_nth_unstable_by(SHORTLIST, order).1.cosine);
            self.found.truncate(SHORTLIST);
        }
    }
}
