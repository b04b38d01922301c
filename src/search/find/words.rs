//! Ranks documents by their words, and fuses that with their meaning.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{FilteredSearch, MAX_HITS, RankedHits, TEST_WEIGHT};
use crate::base::model::{Gap, GapKind, Mode, Result};
use crate::search::index::IndexView;
use crate::search::lexical::{self, ContentVersion, FileSymbols, reciprocal_rank};
use crate::search::semantic::{EmbeddingUnit, Semantic, SemanticMatches, VectorHit};
use crate::workspace::File;

/// So many of the best by words, and so many by meaning, are fused.
pub(super) const FUSED: usize = 100;
/// Cosines lie closer together than scores of words do, so a test loses less of its own.
const TEST_COSINE: f32 = 0.85;

/// A unit's index and a document's ordinal.
pub(super) type DocumentAddress = (usize, usize);

impl FilteredSearch<'_> {
    pub(super) fn by_words(&self, text: &str, semantic: Option<&Semantic>) -> Result<RankedHits> {
        let views = self.views();
        let units = EmbeddingUnit::files(&views);
        let file_of = |unit: usize| -> Option<(&File, &FileSymbols)> {
            let EmbeddingUnit::File(_, file, symbols) = units[unit] else { return None };
            Some((file, symbols))
        };
        let admitted = |unit, ordinal| {
            file_of(unit).is_some_and(|(file, symbols)| {
                symbols.kind(ordinal).is_some_and(|kind| self.admits_kind(kind)) && self.admits(file)
            })
        };
        let indexes: FxHashMap<_, _> = units.iter().map(|it| it.version()).zip(0..).collect();
        let best = |text: &str, count| {
            let lists = views.iter().map(|view| self.rank(view, text, &indexes, count));
            lists.collect::<anyhow::Result<_>>().map(lexical::interleave)
        };
        let to_fuse = || best(&lexical::without_stop_words(text), FUSED + 1);
        let (mut found, by_words) =
            semantic.map(|it| rayon::join(|| it.find(self.corpus, text, &units, admitted, 2 * FUSED), to_fuse)).unzip();
        let nearest = found.as_mut().and_then(|it| it.nearest.as_mut());
        let by_words = by_words.filter(|_| nearest.is_some()).unwrap_or_else(|| best(text, MAX_HITS + 1));
        if let Some(nearest) = nearest {
            let of = |unit| file_of(unit).map(|(file, _)| file);
            for hit in nearest.iter_mut().filter(|hit| of(hit.unit).is_some_and(|file| self.is_test(&file.path))) {
                hit.cosine *= TEST_COSINE;
            }
            nearest.sort_by(|a, b| {
                let path = |hit: &VectorHit| (of(hit.unit).map(|file| &file.path), hit.ordinal);
                b.cosine.total_cmp(&a.cosine).then_with(|| path(a).cmp(&path(b)))
            });
        }
        let mut by_words = by_words?;
        if found.as_ref().is_some_and(|it| it.nearest.is_some()) && by_words.len() > FUSED {
            by_words.truncate(FUSED);
            let message = format!("only the best {FUSED} hits by words are fused with those by meaning");
            self.corpus.gaps.add(Gap::new(GapKind::Limit, message, "mode `text` lists them all"));
        }
        let (mode, addresses) = fuse(by_words, found.as_ref());
        let hit = |(unit, ordinal)| file_of(unit).map(|(file, symbols)| self.hit(file, symbols.record(ordinal), None));
        let results = addresses.into_iter().filter_map(hit).collect();
        Ok(RankedHits { mode, semantic: found.map(|it| it.share), results })
    }

    /// The best `count` of one repo.
    fn rank(
        &self,
        view: &IndexView,
        text: &str,
        indexes: &FxHashMap<ContentVersion, usize>,
        count: usize,
    ) -> anyhow::Result<Vec<DocumentAddress>> {
        let total = view.files.values().map(|(_, symbols)| symbols.len()).sum();
        let scored = lexical::rank(&view.text_indexes()?, |version| view.files.contains_key(&version), total, text);
        let mut weights = FxHashMap::default();
        let weighed = |((version, ordinal), score): ((ContentVersion, usize), f32)| {
            let (file, symbols) = &view.files[&version];
            let weight = || self.admits(file).then(|| if self.is_test(&file.path) { TEST_WEIGHT } else { 1.0 });
            let weight = (*weights.entry(version).or_insert_with(weight))?;
            symbols.kind(ordinal).filter(|&kind| self.admits_kind(kind))?;
            Some((score * weight, file, (indexes[&version], ordinal)))
        };
        let mut found: Vec<_> = scored.into_iter().filter_map(weighed).collect();
        let order = |a: &(f32, &Arc<File>, DocumentAddress), b: &(f32, &Arc<File>, DocumentAddress)| {
            b.0.total_cmp(&a.0).then_with(|| (&a.1.path, a.2).cmp(&(&b.1.path, b.2)))
        };
        if found.len() > count {
            found.select_nth_unstable_by(count, order);
            found.truncate(count);
        }
        found.sort_unstable_by(order);
        Ok(found.into_iter().map(|it| it.2).collect())
    }
}

/// By reciprocal rank. What has no vector yet cannot be on both lists, so its place among the words counts twice.
pub(super) fn fuse(by_words: Vec<DocumentAddress>, found: Option<&SemanticMatches>) -> (Mode, Vec<DocumentAddress>) {
    let Some((found, nearest)) = found.and_then(|it| Some((it, it.nearest.as_ref()?))) else {
        return (Mode::Text, by_words);
    };
    let from_words = by_words.into_iter().enumerate().map(|(index, (unit, ordinal))| {
        ((unit, ordinal), reciprocal_rank(index) * if found.lacks_vector(unit, ordinal) { 2.0 } else { 1.0 })
    });
    let from_meaning =
        nearest.iter().take(FUSED).enumerate().map(|(index, it)| ((it.unit, it.ordinal), reciprocal_rank(index)));
    let mut scores: FxHashMap<DocumentAddress, (f64, usize)> = FxHashMap::default();
    for (turn, (place, gain)) in from_words.chain(from_meaning).enumerate() {
        scores.entry(place).or_insert((0.0, turn)).0 += gain;
    }
    let mut scores = Vec::from_iter(scores);
    scores.sort_by(|(_, a), (_, b)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    (Mode::Semantic, scores.into_iter().map(|(place, _)| place).collect())
}
