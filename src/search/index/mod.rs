//! The persistent index: stored facts for every question, and a text index of each repo for search.
//!
//! It only ever saves time. Whatever it lacks is read from the files.

mod background;
mod documents;
mod mentions;
mod name_graph;
mod repo_index;
mod scheduler;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::Corpus;
use super::commits::{self, CommitLogs};
use super::lexical::{ContentVersion, FileDocuments, UnreadableIndex};
use super::semantic::{self, Embedders, EmbeddingUnit, Semantic, WorkspaceVectors};
use crate::base::budget::Budget;
use crate::base::config::{Config, Home, Switch};
use crate::base::model::{Environment, ErrorKind, Gap, IndexReport, Result, SkippedFile, count};
use crate::base::store::{self, FactStore};
use crate::resolve::SourceCache;
use crate::workspace::{File, Snapshot};
use background::Background;
use documents::KnownFacts;
use repo_index::{RepoIndex, WriteOptions};

pub use name_graph::{GraphFile, NameGraph, SymbolNode};
pub use repo_index::IndexView;
pub use scheduler::IndexScheduler;

/// A search reads up to this many changed files into memory. For more, it updates the index on disk.
const MAX_IN_MEMORY_FILES: usize = 64;
const REBUILT: &str = "the index was damaged, and is being rebuilt";

/// The index of one workspace.
pub struct Index {
    home: Home,
    pub facts: KnownFacts,
    repo_indexes: Mutex<FxHashMap<PathBuf, Arc<RepoIndex>>>,
    pub scheduler: Arc<IndexScheduler>,
    graph: Mutex<Option<Arc<NameGraph>>>,
    background: Mutex<Background>,
    pub vectors: WorkspaceVectors,
    pub embedders: Arc<Embedders>,
    pub logs: CommitLogs,
    /// What happened to it, to be told with the next answer.
    notices: Mutex<BTreeSet<String>>,
}

/// What indexing needs, whether a question asks for it or the background does.
#[derive(Clone, Copy)]
pub struct IndexWork<'a> {
    pub index: &'a Index,
    pub snapshot: &'a Arc<Snapshot>,
    pub config: &'a Config,
    pub env: &'a Environment,
    pub budget: &'a Budget,
}

impl<'a> IndexWork<'a> {
    pub fn of(corpus: &'a Corpus) -> IndexWork<'a> {
        let Corpus { index, snapshot, config, budget, .. } = *corpus;
        IndexWork { index, snapshot, config, env: &corpus.request.env, budget }
    }

    /// A file's documents with their text, which the index does not keep.
    pub fn read(self, version: ContentVersion, file: &Arc<File>) -> Option<FileDocuments> {
        file.settle();
        Some(repo_index::read(self.snapshot, &self.index.facts, self.budget, version, file)?.ok()?.contents)
    }
}

impl Index {
    pub fn new(
        home: &Home,
        sources: &Arc<SourceCache>,
        scheduler: &Arc<IndexScheduler>,
        embedders: &Arc<Embedders>,
    ) -> Index {
        Index {
            home: home.clone(),
            facts: KnownFacts { store: Arc::new(FactStore::at(&home.caches())), sources: Arc::clone(sources) },
            repo_indexes: Mutex::default(),
            scheduler: Arc::clone(scheduler),
            graph: Mutex::default(),
            background: Mutex::default(),
            vectors: WorkspaceVectors::default(),
            embedders: Arc::clone(embedders),
            logs: CommitLogs::default(),
            notices: Mutex::default(),
        }
    }

    pub fn take_notices(&self) -> BTreeSet<String> {
        if self.facts.store.discard_if_damaged() {
            self.notices.lock().insert(REBUILT.to_owned());
            self.refresh_again();
        }
        std::mem::take(&mut self.notices.lock())
    }

    /// If a read of an open index fails, `work` starts over without the indexes that prove to be damaged.
    pub fn recovering<T>(&self, snapshot: &Snapshot, work: impl Fn() -> Result<T>) -> Result<T> {
        UnreadableIndex::catch(&work).or_else(|_| {
            for repo_index in self.repo_indexes(snapshot) {
                repo_index.reopen();
            }
            UnreadableIndex::catch(&work)
        })?
    }

    /// What is indexed of each repo, without reading any file.
    pub fn views(&self, snapshot: &Arc<Snapshot>) -> Vec<Arc<IndexView>> {
        self.repo_indexes(snapshot).iter().map(|repo_index| repo_index.view(snapshot)).collect()
    }

    /// Each repo with all its files read, as far as time allows.
    pub fn current_views(&self, corpus: &Corpus) -> Vec<Arc<IndexView>> {
        let pending: usize = self.views(corpus.snapshot).iter().map(|view| view.pending.len()).sum();
        let is_damaged = self.repo_indexes(corpus.snapshot).iter().any(|repo_index| repo_index.is_damaged());
        if is_damaged || pending > if corpus.request.background { MAX_IN_MEMORY_FILES } else { 0 } {
            self.write_or_notice(corpus.snapshot, corpus.budget, corpus.config.cache_limit, false);
        }
        self.repo_indexes(corpus.snapshot)
            .iter()
            .map(|repo_index| repo_index.read_pending(corpus.snapshot, &self.facts, corpus.budget))
            .collect()
    }

    /// Of the checkouts as they are now. It is kept until one of them changes.
    pub fn name_graph(&self, corpus: &Corpus) -> Arc<NameGraph> {
        let views = self.current_views(corpus);
        if let Some(gap) = unread_gap(&views) {
            corpus.gaps.add(gap);
        }
        let is_current = |graph: &Arc<NameGraph>| graph.views.iter().map(Arc::as_ptr).eq(views.iter().map(Arc::as_ptr));
        let known = self.graph.lock().clone().filter(is_current);
        known.unwrap_or_else(|| {
            let graph = Arc::new(NameGraph::new(corpus.snapshot, views));
            Arc::clone(self.graph.lock().insert(graph))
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
            let (lost, mut parsed) = (!self.facts.store.exists(), 0);
            for repo_index in
                self.repo_indexes(snapshot).iter().filter(|repo_index| lost || !repo_index.view(snapshot).is_written())
            {
                let written = repo_index.write(snapshot, &self.facts, budget, WriteOptions { waits, all: lost });
                self.notices.lock().extend(repo_index.was_damaged().then(|| REBUILT.to_owned()));
                parsed += written?;
            }
            anyhow::Ok(parsed)
        };
        let mut written = write_all();
        if self.facts.store.discard_if_damaged() {
            self.notices.lock().insert(REBUILT.to_owned());
            written = write_all();
        }
        self.enforce_quota(limit);
        written
    }

    pub fn enforce_quota(&self, limit: u64) {
        if store::enforce_quota(&self.home.caches(), &self.facts.store, limit) {
            let megabytes = limit / 1_000_000;
            self.notices.lock().insert(format!("caches were evicted to stay under {megabytes} MB, so the next question may have to read files again; `cache_limit_mb` raises the cap"));
        }
    }

    /// Lets go of the repos that the workspace no longer knows.
    pub fn forget_all_but(&self, snapshot: &Snapshot) {
        let mut repo_indexes = self.repo_indexes.lock();
        if repo_indexes.len() > snapshot.checkouts().len() {
            repo_indexes.retain(|root, _| snapshot.checkouts().iter().any(|repo| repo.root == *root));
        }
    }

    fn repo_indexes(&self, snapshot: &Snapshot) -> Vec<Arc<RepoIndex>> {
        let mut repo_indexes = self.repo_indexes.lock();
        let repo_index = |repo: &crate::workspace::Repo| {
            let new = || Arc::new(RepoIndex::new(repo.clone(), self.home.cache("search", &repo.root)));
            Arc::clone(repo_indexes.entry(repo.root.clone()).or_insert_with(new))
        };
        snapshot.checkouts().iter().map(repo_index).collect()
    }
}

/// Builds the index now, after it has switched search by meaning on or off if it is told to.
pub fn index(corpus: &Corpus, switch: Option<bool>) -> Result<IndexReport> {
    let (index, work) = (corpus.index, IndexWork::of(corpus));
    match switch {
        Some(true) => semantic::switch_on(work)?,
        Some(false) => Switch::set(&index.home, &corpus.snapshot.root, None)?,
        None => {}
    }
    let turn = index.scheduler.enter(corpus.budget.deadline());
    index.facts.store.check();
    index.take_notices().into_iter().for_each(|notice| corpus.gaps.note(notice));
    let parsed = index.write(corpus.snapshot, corpus.budget, corpus.config.cache_limit, true);
    let parsed = parsed.map_err(|error| {
        ErrorKind::Failure.because(format!("cannot write the index under {}: {error:#}", index.home.caches().display()))
    })?;
    commits::keep_up(work);
    drop(turn);
    let semantic = Semantic::of(work)?;
    let embedded = semantic.as_ref().map_or(Ok(0), |it| it.fill(semantic::FillMode::Asked))?;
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
        semantic: semantic.map(|it| it.share(&EmbeddingUnit::files(&views))),
        skipped: skipped(corpus, &views),
        notes: corpus.account.notes(),
    })
}

fn skipped(corpus: &Corpus, views: &[Arc<IndexView>]) -> Vec<SkippedFile> {
    let skipped = views.iter().flat_map(|view| &view.skipped);
    skipped
        .map(|(file, reason)| SkippedFile { path: corpus.snapshot.display(&file.path), reason: reason.clone() })
        .collect()
}

pub fn unread_gap(views: &[Arc<IndexView>]) -> Option<Gap> {
    let pending: usize = views.iter().map(|view| view.pending.len()).sum();
    (pending > 0).then(|| Gap {
        fix: "ask again, or run `symnav index`".to_owned(),
        ..Gap::timeout(format!("time ran out with {} not indexed", count(pending, "file")))
    })
}
