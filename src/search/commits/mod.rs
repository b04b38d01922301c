//! The index of each repo's latest commits. A commit never changes, so each is read once.

mod symbols;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::index::IndexWork;
use super::lexical::{self, ContentVersion, FileDocuments, FileSummary, SearchDocument, SymbolRecord, TextIndex};
use crate::base::git::{self, Git, Logged};
use crate::base::model::{ErrorKind, Position, Result, SymbolKind};
use crate::base::os::{Keeping, write_whole};
use crate::base::store::EXTRACTOR;
use crate::base::text::{shorten, stable_hash};
use crate::workspace::Repo;
use symbols::ChangedBlobs;

/// Their ids have to fit on a command line.
const COMMITS_PER_RUN: usize = 200;
const MAX_MESSAGE_CHARS: usize = 65_536;
const MAX_PATHS: usize = 1_000;
const PATHS_IN_PASSAGE: usize = 5;

#[derive(Clone, Serialize, Deserialize)]
pub struct CommitRecord {
    pub id: String,
    pub date: String,
    pub author: String,
    pub message: String,
    pub paths: Vec<String>,
    pub total_paths: usize,
    /// Each as its path and its qualified name.
    pub symbols: Vec<(String, String)>,
    /// Some of its message, paths or symbols were too much to keep.
    pub is_abridged: bool,
    /// The edits whose symbols have not been read yet.
    unread: Vec<ChangedBlobs>,
}

pub struct CommitLog {
    /// The latest first.
    pub records: Vec<CommitRecord>,
    /// There are older commits than these.
    pub is_cut: bool,
    /// Its head and depth.
    made_for: (String, usize),
    text_index: OnceLock<TextIndex>,
}

/// By the repo's root.
#[derive(Default)]
pub struct CommitLogs(Mutex<FxHashMap<PathBuf, Arc<CommitLog>>>);

impl CommitRecord {
    fn new(Logged { id, date, author, message, files }: Logged, has_blobs: bool) -> CommitRecord {
        let (total_paths, paths) = (files.len(), files.iter().take(MAX_PATHS).map(|it| it.path.clone()).collect());
        let unread = if has_blobs { symbols::edits(files) } else { Some(Vec::new()) };
        CommitRecord {
            id,
            date,
            author: shorten(&author, 200),
            message: shorten(message.trim(), MAX_MESSAGE_CHARS),
            paths,
            total_paths,
            symbols: Vec::new(),
            is_abridged: unread.is_none() || total_paths > MAX_PATHS || message.chars().count() > MAX_MESSAGE_CHARS,
            unread: unread.unwrap_or_default(),
        }
    }

    pub fn version(&self) -> ContentVersion {
        stable_hash(self.id.as_bytes())
    }

    pub fn passage(&self) -> String {
        let paths = self.paths[..self.paths.len().min(PATHS_IN_PASSAGE)].join(" ");
        lexical::prose_passage(&format!("{}\n{paths}\ncommit", self.message))
    }

    /// The subject weighs as a symbol's name does, the symbols as its signature, and the paths as its own.
    fn documents(&self) -> FileDocuments {
        let (subject, body) = self.message.split_once('\n').unwrap_or((&self.message, ""));
        let mut record = SymbolRecord::new(subject, None, SymbolKind::Commit, Position { line: 1, column: 1 }, "");
        record.signature = self.symbols.iter().map(|(_, name)| name.as_str()).collect::<Vec<_>>().join(" ").into();
        let document = SearchDocument { record, docs: body.to_owned(), body: format!("{} {}", self.author, self.id) };
        let documents = vec![document];
        FileDocuments {
            version: self.version(),
            path: self.paths.join(" "),
            summary: FileSummary::new(&documents, []),
            documents,
        }
    }
}

impl CommitLog {
    pub fn text_index(&self) -> anyhow::Result<&TextIndex> {
        if let Some(text_index) = self.text_index.get() {
            return Ok(text_index);
        }
        let built = TextIndex::of(&self.records.iter().map(CommitRecord::documents).collect::<Vec<_>>())?;
        Ok(self.text_index.get_or_init(|| built))
    }

    /// How many commits' symbols have not been read yet.
    pub fn unread(&self) -> usize {
        self.records.iter().filter(|it| !it.unread.is_empty()).count()
    }
}

/// Each checkout's log as of its `HEAD`. Messages are always read, and symbols for as long as `patience` lasts.
pub fn logs(work: IndexWork<'_>, patience: Duration) -> Vec<(&Repo, Result<Arc<CommitLog>>)> {
    let brief = work.budget.part(patience);
    let repos = work.snapshot.checkouts().iter().filter(|it| it.is_git);
    repos.map(|repo| (repo, update(work, repo, &brief))).collect()
}

/// Reads all that is left of the repos whose commits have been asked about.
pub fn keep_up(work: IndexWork) {
    for repo in work.snapshot.checkouts().iter().filter(|it| it.is_git && file(work, it).exists()) {
        // A search tells of a log that cannot be read.
        update(work, repo, work.budget).ok();
    }
}

fn update(work: IndexWork, repo: &Repo, for_symbols: &crate::base::budget::Budget) -> Result<Arc<CommitLog>> {
    let (git, depth) = (Git::new(&repo.root, work.env), work.config.commit_depth);
    let head = match git.commit("HEAD") {
        Err(error) if error.kind == ErrorKind::NotFound => String::new(),
        head => head?.id,
    };
    let made_for = (head, depth);
    let known = work.index.logs.0.lock().get(&repo.root).cloned();
    if let Some(log) = known.filter(|it| it.made_for == made_for && (it.unread() == 0 || for_symbols.is_spent())) {
        return Ok(log);
    }
    let mut ids = if made_for.0.is_empty() { Vec::new() } else { git.latest(&made_for.0, depth + 1)? };
    let is_cut = ids.len() > depth;
    ids.truncate(depth);

    let path = file(work, repo);
    let mut stored: FxHashMap<_, _> = load(&path).into_iter().map(|it| (it.id.clone(), it)).collect();
    let new: Vec<_> = ids.iter().map(String::as_str).filter(|it| !stored.contains_key(*it)).collect();
    let has_blobs = !git.is_partial();
    for ids in new.chunks(COMMITS_PER_RUN).take_while(|_| !work.budget.is_spent()) {
        stored.extend(git.log(ids)?.into_iter().map(|it| (it.id.clone(), CommitRecord::new(it, has_blobs))));
    }
    let mut records: Vec<_> = ids.iter().filter_map(|id| stored.remove(id)).collect();
    if symbols::read(git, &mut records, for_symbols)? > 0 || !new.is_empty() {
        // The others serve a switch back to another branch. A log that cannot be saved is read again.
        save(&path, &records.iter().chain(stored.values().take(depth)).collect::<Vec<_>>()).ok();
    }
    if records.len() < ids.len() {
        let (read, all) = (records.len(), ids.len());
        return Err(ErrorKind::Failure.because(format!("time ran out after {read} of {all} commits")));
    }
    let log = Arc::new(CommitLog { records, is_cut, made_for, text_index: OnceLock::new() });
    work.index.logs.0.lock().insert(repo.root.clone(), Arc::clone(&log));
    Ok(log)
}

/// Worktrees share it. The oldest commit of a shallow clone seems to add every file, until the clone is deepened.
fn file(work: IndexWork, repo: &Repo) -> PathBuf {
    let common = git::common_directory(&repo.root).unwrap_or_else(|| repo.root.clone());
    let boundary = stable_hash(&std::fs::read(common.join("shallow")).unwrap_or_default());
    work.config.home.cache("commits", &common).join(format!("{boundary:016x}"))
}

fn load(path: &Path) -> Vec<CommitRecord> {
    let bytes = std::fs::read(path).unwrap_or_default();
    let content = bytes.split_first_chunk().filter(|(sum, content)| **sum == checksum(content));
    content.and_then(|(_, it)| postcard::from_bytes(it).ok()).unwrap_or_default()
}

fn save(path: &Path, records: &[&CommitRecord]) -> anyhow::Result<()> {
    let content = postcard::to_stdvec(records)?;
    Ok(write_whole(path, &[&checksum(&content)[..], &content].concat(), Keeping::Cached)?)
}

/// What another build wrote fails it, as damage does.
fn checksum(content: &[u8]) -> [u8; 32] {
    blake3::Hasher::new().update(EXTRACTOR.as_bytes()).update(content).finalize().into()
}
