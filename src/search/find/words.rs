//! Ranks documents by their words, and fuses that with their meaning.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Finder, MAX_HITS, Ranked, TEST_WEIGHT};
use crate::base::model::{Gap, GapKind, Mode, Result};
use crate::search::index::View;
use crate::search::lexical::{self, Deck, Version, reciprocal_rank};
use crate::search::semantic::{Found, Near, Semantic, Unit};
use crate::workspace::File;

/// So many of the best by words, and so many by meaning, are fused.
pub(super) const FUSED: usize = 100;
/// Cosines lie closer together than scores of words do, so a test loses less of its own.
const TEST_COSINE: f32 = 0.85;

/// A unit's index and a document's ordinal.
pub(super) type Place = (usize, usize);

impl Finder<'_> {
    pub(super) fn by_words(&self, text: &str, semantic: Option<&Semantic>) -> Result<Ranked> {
        let views = self.views();
        let units = Unit::files(&views);
        let filed = |unit: usize| -> Option<(&File, &Deck)> {
            let Unit::File(_, file, cards) = units[unit] else { return None };
            Some((file, cards))
        };
        let admitted = |unit, ordinal| {
            filed(unit).is_some_and(|(file, cards)| {
                cards.kind(ordinal).is_some_and(|kind| self.admits_kind(kind)) && self.admits(file)
            })
        };
        let indexes: FxHashMap<_, _> = units.iter().map(|it| it.version()).zip(0..).collect();
        let best = |text: &str, count| {
            let lists = views.iter().map(|view| self.rank(view, text, &indexes, count));
            lists.collect::<anyhow::Result<_>>().map(lexical::interleave)
        };
        let to_fuse = || best(&lexical::without_filler(text), FUSED + 1);
        let (mut found, by_words) =
            semantic.map(|it| rayon::join(|| it.find(self.corpus, text, &units, admitted, 2 * FUSED), to_fuse)).unzip();
        let nearest = found.as_mut().and_then(|it| it.nearest.as_mut());
        let by_words = by_words.filter(|_| nearest.is_some()).unwrap_or_else(|| best(text, MAX_HITS + 1));
        if let Some(nearest) = nearest {
            let of = |unit| filed(unit).map(|(file, _)| file);
            for near in nearest.iter_mut().filter(|it| of(it.unit).is_some_and(|it| self.is_test(&it.path))) {
                near.cosine *= TEST_COSINE;
            }
            nearest.sort_by(|a, b| {
                let path = |it: &Near| (of(it.unit).map(|it| &it.path), it.ordinal);
                b.cosine.total_cmp(&a.cosine).then_with(|| path(a).cmp(&path(b)))
            });
        }
        let mut by_words = by_words?;
        if found.as_ref().is_some_and(|it| it.nearest.is_some()) && by_words.len() > FUSED {
            by_words.truncate(FUSED);
            let message = format!("only the best {FUSED} hits by words are fused with those by meaning");
            self.corpus.gaps.add(Gap::new(GapKind::Limit, message, "mode `text` lists them all"));
        }
        let (mode, places) = fuse(by_words, found.as_ref());
        let hit = |(unit, ordinal)| filed(unit).map(|(file, cards)| self.hit(file, cards.card(ordinal), None));
        let results = places.into_iter().filter_map(hit).collect();
        Ok(Ranked { mode, semantic: found.map(|it| it.share), results })
    }

    /// The best `count` of one repo.
    fn rank(
        &self,
        view: &View,
        text: &str,
        indexes: &FxHashMap<Version, usize>,
        count: usize,
    ) -> anyhow::Result<Vec<Place>> {
        let total = view.files.values().map(|(_, cards)| cards.len()).sum();
        let scored = lexical::rank(&view.shelves()?, |version| view.files.contains_key(&version), total, text)?;
        let mut weights = FxHashMap::default();
        let weighed = |((version, ordinal), score): ((Version, usize), f32)| {
            let (file, cards) = &view.files[&version];
            let weight = || self.admits(file).then(|| if self.is_test(&file.path) { TEST_WEIGHT } else { 1.0 });
            let weight = (*weights.entry(version).or_insert_with(weight))?;
            cards.kind(ordinal).filter(|&kind| self.admits_kind(kind))?;
            Some((score * weight, file, (indexes[&version], ordinal)))
        };
        let mut found: Vec<_> = scored.into_iter().filter_map(weighed).collect();
        let order = |a: &(f32, &Arc<File>, Place), b: &(f32, &Arc<File>, Place)| {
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
pub(super) fn fuse(by_words: Vec<Place>, found: Option<&Found>) -> (Mode, Vec<Place>) {
    let Some((found, nearest)) = found.and_then(|it| Some((it, it.nearest.as_ref()?))) else {
        return (Mode::Text, by_words);
    };
    let worded = by_words.into_iter().enumerate().map(|(index, (unit, ordinal))| {
        ((unit, ordinal), reciprocal_rank(index) * if found.lacks_vector(unit, ordinal) { 2.0 } else { 1.0 })
    });
    let meant =
        nearest.iter().take(FUSED).enumerate().map(|(index, it)| ((it.unit, it.ordinal), reciprocal_rank(index)));
    let mut scores: FxHashMap<Place, (f64, usize)> = FxHashMap::default();
    for (turn, (place, gain)) in worded.chain(meant).enumerate() {
        scores.entry(place).or_insert((0.0, turn)).0 += gain;
    }
    let mut scores = Vec::from_iter(scores);
    scores.sort_by(|(_, a), (_, b)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    (Mode::Semantic, scores.into_iter().map(|(place, _)| place).collect())
}
