//! The persistent index: stored facts for every question, and a catalog of each repo for search.
//!
//! It only ever saves time. Whatever it lacks is read from the files.

mod background;
mod catalog;
mod documents;
mod lane;
mod mentions;
mod web;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::Corpus;
use super::commits::{self, Logs};
use super::lexical::{Filing, Version};
use super::semantic::{self, Embedders, Semantic, Unit, Vectors};
use crate::base::budget::Budget;
use crate::base::config::{Config, Home, Switch};
use crate::base::model::{Environment, ErrorKind, Gap, IndexReport, Result, SkippedFile, count};
use crate::base::store::{self, FactStore};
use crate::workspace::{File, Snapshot};
use background::Background;
use catalog::{Catalog, Manner};

pub use catalog::View;
pub use lane::Lane;
pub use web::{Filed, Node, Web};

/// A search reads up to this many changed files into memory. For more, it updates the index on disk.
const MAX_LOOSE_FILES: usize = 64;
const REBUILT: &str = "the index was damaged, and is being rebuilt";

/// The index of one workspace.
pub struct Index {
    home: Home,
    pub store: Arc<FactStore>,
    catalogs: Mutex<FxHashMap<PathBuf, Arc<Catalog>>>,
    pub lane: Arc<Lane>,
    web: Mutex<Option<Arc<Web>>>,
    background: Mutex<Background>,
    pub vectors: Vectors,
    pub embedders: Arc<Embedders>,
    pub logs: Logs,
    /// What happened to it, to be told with the next answer.
    notices: Mutex<BTreeSet<String>>,
}

/// What indexing needs, whether a question asks for it or the background does.
#[derive(Clone, Copy)]
pub struct Work<'a> {
    pub index: &'a Index,
    pub snapshot: &'a Arc<Snapshot>,
    pub config: &'a Config,
    pub env: &'a Environment,
    pub budget: &'a Budget,
}

impl<'a> Work<'a> {
    pub fn of(corpus: &'a Corpus) -> Work<'a> {
        let Corpus { index, snapshot, config, budget, .. } = *corpus;
        Work { index, snapshot, config, env: &corpus.request.env, budget }
    }

    /// A file's documents with their text, which the index does not keep.
    pub fn read(self, version: Version, file: &Arc<File>) -> Option<Filing> {
        file.settle();
        Some(catalog::read(self.snapshot, &self.index.store, self.budget, version, file)?.ok()?.filing)
    }
}

impl Index {
    pub fn new(home: &Home, lane: &Arc<Lane>, embedders: &Arc<Embedders>) -> Index {
        Index {
            home: home.clone(),
            store: Arc::new(FactStore::at(&home.caches())),
            catalogs: Mutex::default(),
            lane: Arc::clone(lane),
            web: Mutex::default(),
            background: Mutex::default(),
            vectors: Vectors::default(),
            embedders: Arc::clone(embedders),
            logs: Logs::default(),
            notices: Mutex::default(),
        }
    }

    pub fn take_notices(&self) -> BTreeSet<String> {
        if self.store.discard_if_damaged() {
            self.notices.lock().insert(REBUILT.to_owned());
            self.refresh_again();
        }
        std::mem::take(&mut self.notices.lock())
    }

    /// What is indexed of each repo, without reading any file.
    pub fn views(&self, snapshot: &Arc<Snapshot>) -> Vec<Arc<View>> {
        self.catalogs(snapshot).iter().map(|catalog| catalog.view(snapshot)).collect()
    }

    /// Each repo with all its files read, as far as time allows.
    pub fn current_views(&self, corpus: &Corpus) -> Vec<Arc<View>> {
        let pending: usize = self.views(corpus.snapshot).iter().map(|view| view.pending.len()).sum();
        if pending > if corpus.request.background { MAX_LOOSE_FILES } else { 0 } {
            self.write_or_notice(corpus.snapshot, corpus.budget, corpus.config.cache_limit, false);
        }
        self.catalogs(corpus.snapshot)
            .iter()
            .map(|catalog| catalog.read_pending(corpus.snapshot, &self.store, corpus.budget))
            .collect()
    }

    /// Of the checkouts as they are now. It is kept until one of them changes.
    pub fn web(&self, corpus: &Corpus) -> Arc<Web> {
        let views = self.current_views(corpus);
        if let Some(gap) = unread_gap(&views) {
            corpus.gaps.add(gap);
        }
        let is_current = |web: &Arc<Web>| web.views.iter().map(Arc::as_ptr).eq(views.iter().map(Arc::as_ptr));
        let known = self.web.lock().clone().filter(is_current);
        known.unwrap_or_else(|| {
            let web = Arc::new(Web::new(corpus.snapshot, views));
            Arc::clone(self.web.lock().insert(web))
        })
    }

    fn write_or_notice(&self, snapshot: &Arc<Snapshot>, budget: &Budget, limit: u64, waits: bool) {
        if let Err(error) = self.write(snapshot, budget, limit, waits) {
            self.notices.lock().insert(format!("the index could not be saved, so files are read afresh: {error:#}"));
        }
    }

    /// Returns how many files had to be parsed.
    fn write(&self, snapshot: &Arc<Snapshot>, budget: &Budget, limit: u64, waits: bool) -> anyhow::Result<usize> {
        let write_all = || {
            let (lost, mut parsed) = (!self.store.exists(), 0);
            for catalog in self.catalogs(snapshot).iter().filter(|catalog| lost || !catalog.view(snapshot).is_written())
            {
                let written = catalog.write(snapshot, &self.store, budget, Manner { waits, all: lost });
                self.notices.lock().extend(catalog.was_damaged().then(|| REBUILT.to_owned()));
                parsed += written?;
            }
            anyhow::Ok(parsed)
        };
        let mut written = write_all();
        if self.store.discard_if_damaged() {
            self.notices.lock().insert(REBUILT.to_owned());
            written = write_all();
        }
        self.enforce_quota(limit);
        written
    }

    pub fn enforce_quota(&self, limit: u64) {
        if store::enforce_quota(&self.home.caches(), &self.store, limit) {
            let megabytes = limit / 1_000_000;
            self.notices.lock().insert(format!("caches were evicted to stay under {megabytes} MB, so the next question may have to read files again; `cache_limit_mb` raises the cap"));
        }
    }

    /// Lets go of the repos that the workspace no longer knows.
    pub fn forget_all_but(&self, snapshot: &Snapshot) {
        let mut catalogs = self.catalogs.lock();
        if catalogs.len() > snapshot.checkouts().len() {
            catalogs.retain(|root, _| snapshot.checkouts().iter().any(|repo| repo.root == *root));
        }
    }

    fn catalogs(&self, snapshot: &Snapshot) -> Vec<Arc<Catalog>> {
        let mut catalogs = self.catalogs.lock();
        let catalog = |repo: &crate::workspace::Repo| {
            let new = || Arc::new(Catalog::new(repo.clone(), self.home.cache("search", &repo.root)));
            Arc::clone(catalogs.entry(repo.root.clone()).or_insert_with(new))
        };
        snapshot.checkouts().iter().map(catalog).collect()
    }
}

/// Builds the index now, after it has switched search by meaning on or off if it is told to.
pub fn index(corpus: &Corpus, switch: Option<bool>) -> Result<IndexReport> {
    let (index, work) = (corpus.index, Work::of(corpus));
    match switch {
        Some(true) => semantic::switch_on(work)?,
        Some(false) => Switch::set(&index.home, &corpus.snapshot.root, None)?,
        None => {}
    }
    let turn = index.lane.enter(corpus.budget.deadline());
    index.store.check();
    index.take_notices().into_iter().for_each(|notice| corpus.gaps.note(notice));
    let parsed = index.write(corpus.snapshot, corpus.budget, corpus.config.cache_limit, true);
    let parsed = parsed.map_err(|error| {
        ErrorKind::Failure.because(format!("cannot write the index under {}: {error:#}", index.home.caches().display()))
    })?;
    commits::keep_up(work);
    drop(turn);
    let semantic = Semantic::of(work)?;
    let embedded = semantic.as_ref().map_or(Ok(0), |it| it.fill(semantic::Manner::Asked))?;
    let views = index.views(corpus.snapshot);
    let is_source = |file: &File| file.language.is_some();
    if let Some(gap) = unread_gap(&views) {
        corpus.gaps.note(format!("{}; {}", gap.message, gap.fix));
    }
    Ok(IndexReport {
        files: corpus.snapshot.own_files().filter(|file| is_source(file)).count(),
        indexed: views.iter().flat_map(|view| view.files.values()).filter(|(file, _)| is_source(file)).count(),
        parsed,
        embedded,
        semantic: semantic.map(|it| it.share(&Unit::files(&views))),
        skipped: skipped(corpus, &views),
        notes: corpus.account.notes(),
    })
}

fn skipped(corpus: &Corpus, views: &[Arc<View>]) -> Vec<SkippedFile> {
    let skipped = views.iter().flat_map(|view| &view.skipped);
    skipped
        .map(|(file, reason)| SkippedFile { path: corpus.snapshot.display(&file.path), reason: reason.clone() })
        .collect()
}

pub fn unread_gap(views: &[Arc<View>]) -> Option<Gap> {
    let pending: usize = views.iter().map(|view| view.pending.len()).sum();
    (pending > 0).then(|| Gap {
        fix: "ask again, or run `symnav index`".to_owned(),
        ..Gap::timeout(format!("time ran out with {} not indexed", count(pending, "file")))
    })
}
