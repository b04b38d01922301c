//! Embeds what has no vector yet. Each batch is saved, so a run that is killed loses no more than one.

use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;

use super::embedder::Embedder;
use super::file_vectors::VectorState;
use super::store::{TextKey, VectorStore};
use super::vectors::quantise;
use super::{EmbeddingUnit, FIX, Semantic, encoder};
use crate::base::config::{Model, Switch};
use crate::base::model::{Error, ErrorKind, Result, count};
use crate::search::commits;
use crate::search::index::IndexWork;
use crate::workspace::is_test_path;

const ESTIMATE_EVERY: Duration = Duration::from_secs(30);
/// The share of the cache's cap that vectors may take, in hundredths. More would get them evicted and made again.
const MAX_SHARE: u64 = 75;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FillMode {
    /// Stops when the tree changes, and leaves alone the texts that failed.
    Background,
    Asked,
}

/// Nothing changes unless the model works. Vectors that another model made under its name are discarded.
pub fn switch_on(work: IndexWork) -> Result<()> {
    let IndexWork { config, budget, .. } = work;
    let attempt = || {
        let folder = if let Model::Hub(name) = &config.model { Some(fetch(work, name)?) } else { None };
        let semantic = Semantic { work, switch: Switch { model: config.model.to_string(), folder } };
        work.index.embedders.forget();
        semantic.open_store(&*semantic.embedder()?, true)?;
        budget.check_cancelled()?;
        Switch::set(&config.home, &work.snapshot.root, Some(semantic.switch))
    };
    attempt().map_err(|error| explained(error, "search by words works meanwhile"))
}

fn fetch(work: IndexWork, name: &str) -> Result<std::path::PathBuf> {
    let announce = || work.budget.report(&format!("fetching the model {name}"));
    let fetched = work.budget.wait(encoder::fetch(name, work.env, &announce));
    fetched.unwrap_or_else(|| Err(anyhow::anyhow!("time ran out"))).map_err(|why| {
        let remedy = "`model` under `[semantic]` can name a folder instead";
        ErrorKind::Failure.because(format!("the model {name} cannot be fetched: {why:#}; {remedy}"))
    })
}

fn explained(error: Error, more: &str) -> Error {
    Error { message: format!("{}; {more}", error.message), ..error }
}

impl Semantic<'_> {
    /// Returns how many texts it embedded.
    pub fn fill(&self, mode: FillMode) -> Result<usize> {
        let mut embedded = 0;
        let outcome = self
            .embed_waiting(mode, &mut embedded)
            .or_else(|error| if self.work.budget.is_spent() { Ok(()) } else { Err(error) });
        match &outcome {
            Ok(()) => std::fs::remove_file(self.fault_file()).ok(),
            Err(error) => std::fs::write(self.fault_file(), &error.message).ok(),
        };
        let kept = format!("{} kept, and search by words covers the rest", count(embedded, "new vector"));
        outcome.map(|()| embedded).map_err(|error| explained(error, &kept))
    }

    fn embed_waiting(&self, mode: FillMode, embedded: &mut usize) -> Result<()> {
        let work = self.work;
        self.check_model().map_err(|error| explained(error, FIX))?;
        let store = self.store().map_or_else(|| self.open_store(&*self.embedder()?, false), Ok)?;
        let (views, logs) = (work.index.views(work.snapshot), commits::logs(work, Duration::ZERO));
        let commits: Vec<_> =
            logs.iter().flat_map(|(_, log)| log).flat_map(|it| &it.records).map(EmbeddingUnit::Commit).collect();
        let mut waiting = self.waiting(&store, &[EmbeddingUnit::files(&views), commits], mode);
        let mut progress = FillProgress::new(waiting.iter().map(|(_, keys)| keys.len()).sum());
        if progress.total == 0 {
            return Ok(());
        }
        let embedder = self.embedder()?;
        embedder.check(embedder.probe(work.budget)?, &store.probe).map_err(|error| explained(error, FIX))?;

        let mut texts = waiting.iter_mut().flat_map(|(unit, keys)| {
            let passages = unit.passages(work).into_iter().flatten().flatten();
            passages.map(|text| (TextKey::new(&text), text)).filter(|(key, _)| keys.remove(key))
        });
        let is_switched_off =
            || Switch::of(&work.config.home, &work.snapshot.root).ok().flatten().as_ref() != Some(&self.switch);
        while !(work.budget.is_spent()
            || is_switched_off()
            || mode == FillMode::Background && work.snapshot.is_outdated())
        {
            let mut batch: Vec<_> = texts.by_ref().take(embedder.batch()).collect();
            let taken = batch.len();
            if taken == 0 {
                break;
            }
            let _turn = embedder.is_local().then(|| work.index.scheduler.take_step(work.budget.deadline()));
            self.check_room(&store)?;
            // The background, or another process, may be at the same work.
            batch.retain(|(key, _)| store.get(*key).is_none_or(|it| it.len() != store.probe.len()));
            if !batch.is_empty() {
                let (keys, texts): (Vec<_>, Vec<_>) = batch.iter().map(|(key, text)| (*key, text.as_str())).unzip();
                let vectors = embedder.embed(&texts, &store.probe, work.budget)?;
                let made = vectors.iter().filter(|it| !it.is_empty()).count();
                store.put(keys.into_iter().zip(vectors)).map_err(unsaved)?;
                *embedded += made;
            }
            progress.advance(taken, work);
        }
        Ok(())
    }

    /// The units that lack vectors, in the order of their turns, each with the keys that no earlier one has.
    fn waiting<'u>(
        &self,
        store: &VectorStore,
        kinds: &[Vec<EmbeddingUnit<'u>>],
        mode: FillMode,
    ) -> Vec<(EmbeddingUnit<'u>, FxHashSet<TextKey>)> {
        let with_vectors =
            kinds.iter().flat_map(|units| units.iter().copied().zip(self.vectors_of(Some(store), units)));
        let mut all: Vec<_> = with_vectors.collect();
        // Source, docs, commits, tests.
        all.sort_by_cached_key(|(unit, _)| match unit {
            EmbeddingUnit::File(_, file, _) => {
                let path = self.work.snapshot.display(&file.path);
                (if is_test_path(path.as_ref()) { 3 } else { u8::from(file.language.is_none()) }, path)
            }
            EmbeddingUnit::Commit(_) => (2, String::new()),
        });
        let is_due = |state: VectorState| {
            state == VectorState::Waiting || (state == VectorState::Failed && mode == FillMode::Asked)
        };
        let mut seen = FxHashSet::default();
        let due = all.into_iter().map(|(unit, vectors)| {
            let keys =
                vectors.keys.iter().zip(&vectors.states).filter(|(key, state)| is_due(**state) && seen.insert(**key));
            (unit, keys.map(|(key, _)| *key).collect::<FxHashSet<_>>())
        });
        due.filter(|(_, keys)| !keys.is_empty()).collect()
    }

    fn open_store(&self, embedder: &Embedder, may_discard: bool) -> Result<VectorStore> {
        let probe = embedder.probe(self.work.budget)?;
        let quantised = quantise(&probe)
            .ok_or_else(|| ErrorKind::Failure.because(format!("{} gives empty vectors", self.switch.model)))?;
        let fits = |stored: &[u8]| !may_discard || embedder.check(probe.clone(), stored).is_ok();
        VectorStore::open_or_create(&self.folder(), &quantised, fits).map_err(unsaved)
    }

    fn check_room(&self, store: &VectorStore) -> Result<()> {
        let limit = self.work.config.cache_limit;
        let why = match store.size() {
            Some(size) if size < limit / 100 * MAX_SHARE => return Ok(()),
            Some(_) => format!("the vectors have filled their {MAX_SHARE}% of the cache's {} MB", limit / 1_000_000),
            None => "the vectors were evicted meanwhile".to_owned(),
        };
        Err(ErrorKind::Refused.because(format!("{why}; `cache_limit_mb` raises the cap")))
    }
}

#[expect(clippy::needless_pass_by_value, reason = "it is given to `map_err`")]
fn unsaved(why: anyhow::Error) -> Error {
    ErrorKind::Failure.because(format!("the vectors cannot be saved: {why:#}"))
}

/// Tells how far the work is, and now and then how long the rest will take.
struct FillProgress {
    total: usize,
    done: usize,
    started: Instant,
    next_estimate: Duration,
}

impl FillProgress {
    fn new(total: usize) -> FillProgress {
        FillProgress { total, done: 0, started: Instant::now(), next_estimate: Duration::ZERO }
    }

    fn advance(&mut self, steps: usize, work: IndexWork) {
        self.done += steps;
        let (done, total, elapsed) = (self.done, self.total, self.started.elapsed());
        if elapsed >= self.next_estimate && done < total {
            self.next_estimate = elapsed + ESTIMATE_EVERY;
            let seconds = (elapsed * (total - done) as u32 / done as u32).as_secs() + 1;
            let left = if seconds < 100 { format!("{seconds} s") } else { format!("{} min", seconds.div_ceil(60)) };
            work.budget.report(&format!("embedding: {done} of {total} texts, about {left} left"));
        }
        work.budget.report_steps("embedding", done, total);
    }
}
