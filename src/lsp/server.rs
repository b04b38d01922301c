//! A running server, kept in step with the tree.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use lsp_types::notification::{DidChangeWatchedFiles, Notification};
use lsp_types::{DidChangeWatchedFilesParams, FileChangeType, FileEvent};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::client::Client;
use super::documents::{Documents, uri};
use super::{Failure, Launch, OpenDocument};
use crate::base::config::{Problem, Refresh};
use crate::base::store::Hold;
use crate::base::text::Text;
use crate::lang::Language;
use crate::workspace::{File, PathChange, Snapshot};

/// After more changes than this, a new process is quicker and surer than catching up.
const MAX_CHANGES: usize = 500;
const PROBLEM_PATIENCE: Duration = Duration::from_secs(5);

pub struct Server {
    pub launch: Launch,
    pub(super) client: Client,
    documents: Mutex<Documents>,
    /// The revision that it has been told about.
    seen: Mutex<Arc<Snapshot>>,
    catching_up: tokio::sync::Mutex<()>,
    /// Queries share it, and one that shows the server edits that are not real has it alone.
    floor: tokio::sync::RwLock<()>,
    proven: AtomicBool,
}

/// Keeps a document open, and asks about places in it.
pub struct Lease<'a> {
    pub(super) server: &'a Server,
    pub(super) document: OpenDocument,
    pub(super) version: i32,
    /// What a server that is given a mark has said of the document.
    pub(super) report: tokio::sync::OnceCell<Result<Value, Failure>>,
}

/// A file as a plan would leave it.
pub struct Supposed {
    /// Absent if there is no file at that path yet.
    pub real: Option<OpenDocument>,
    pub planned: OpenDocument,
}

/// How an editor tells a server for components of an edit in a script.
enum DidChangeScript {}

impl Notification for DidChangeScript {
    type Params = Value;
    const METHOD: &'static str = "$/onDidChangeTsOrJsFile";
}

impl Server {
    pub(super) fn start(launch: &Launch, snapshot: &Arc<Snapshot>) -> Result<Server, Failure> {
        // Most servers can do without a cache that cannot be written.
        let cache = Hold::on(&launch.cache).ok();
        launch.prepare().map_err(|error| Failure::Dead(format!("cannot prepare its cache folder: {error}")))?;
        let (client, seen) = (Client::start(launch, cache)?, Mutex::new(Arc::clone(snapshot)));
        Ok(Server {
            launch: launch.clone(),
            client,
            documents: Mutex::default(),
            seen,
            catching_up: tokio::sync::Mutex::default(),
            floor: tokio::sync::RwLock::default(),
            proven: AtomicBool::new(false),
        })
    }

    pub fn open(&self, document: OpenDocument) -> Lease<'_> {
        let version = self.documents.lock().lease(&self.client, &document);
        Lease { server: self, document, version, report: tokio::sync::OnceCell::new() }
    }

    pub(super) fn next_version(&self) -> i32 {
        self.documents.lock().next_version()
    }

    pub(super) fn show_instead(&self, lease: &Lease<'_>, text: String) -> Result<(), Failure> {
        let is_shown = self.documents.lock().show_instead(&self.client, &lease.document.path, lease.version, text);
        if is_shown { Ok(()) } else { Err(Failure::Declined("it changed while it was being checked".to_owned())) }
    }

    /// Must be held around every question.
    pub async fn turn(&self, alone: bool) -> impl Sized {
        if alone { (Some(self.floor.write().await), None) } else { (None, Some(self.floor.read().await)) }
    }

    /// Shows the server other texts, until the guard is dropped, however that comes about. The caller must have its
    /// [turn](Server::turn) alone.
    pub fn suppose(&self, texts: Vec<Supposed>) -> impl Sized {
        let leases: Vec<_> = texts.iter().map(|text| self.show(&text.planned)).collect();
        // Closing would leave it to the server to read the disk again, in its own time.
        scopeguard::guard(leases, move |leases| {
            drop(leases);
            for Supposed { real, planned } in texts {
                match real {
                    Some(real) => drop(self.show(&real)),
                    None => self.documents.lock().close_all(&self.client, |path| *path == *planned.path),
                }
            }
        })
    }

    fn show(&self, document: &OpenDocument) -> Option<Lease<'_>> {
        if self.launch.spec.can_open(document.language) {
            return Some(self.open(document.clone()));
        }
        self.tell(&document.path, &document.text);
        None
    }

    fn tell(&self, script: &Path, text: &Text) {
        self.client.notify::<DidChangeScript>(json!({"uri": uri(script), "changes": [{"text": text.as_str()}]}));
    }

    /// Whether a change is the edit of a script that it takes the text of. It runs its config only once.
    fn can_be_told(&self, file: &File, change: PathChange) -> bool {
        let spec = &self.launch.spec;
        spec.takes_unsaved_scripts
            && change == PathChange::Edited
            && file.language.is_some_and(|language| spec.depends_on.contains(&language))
            && !file.name().contains(".config.")
    }

    /// Ends a server whose answers cannot be believed. The pool starts another.
    pub async fn condemn(&self, why: &str) -> Failure {
        self.client.stop(why);
        self.client.death().await
    }

    /// Records that it saw a query through, so that its death is no reason to back off.
    pub fn prove(&self) {
        self.proven.store(true, Ordering::Relaxed);
    }

    pub(super) fn is_proven(&self) -> bool {
        self.proven.load(Ordering::Relaxed)
    }

    /// Whether it can be brought up to `snapshot` by notifications.
    pub(super) fn can_catch_up(&self, snapshot: &Snapshot) -> bool {
        let seen = self.seen.lock();
        if snapshot.serial <= seen.serial {
            return true;
        }
        let spec = &self.launch.spec;
        let is_input = |file: &File| {
            spec.languages.iter().any(|language| language.depends_on(&file.path))
                || spec.manifests.iter().any(|name| name == file.name())
                || file.language.is_some_and(|language| spec.depends_on.contains(&language))
        };
        let mut changes: Vec<_> =
            snapshot.changes_since(&seen).filter(|(file, _)| self.reads(file) || is_input(file)).collect();
        changes.retain(|(file, change)| !self.can_be_told(file, *change));
        let is_routine = |(file, change): &(&Arc<File>, PathChange)| {
            !is_input(file)
                && match change {
                    PathChange::Created => !spec.misses_new_files,
                    PathChange::Edited => true,
                    PathChange::Deleted => spec.refresh == Refresh::Notify,
                }
        };
        !snapshot.installs_differ(&seen) && changes.len() <= MAX_CHANGES && changes.iter().all(is_routine)
    }

    pub(super) async fn catch_up(&self, snapshot: &Arc<Snapshot>) -> Result<(), Failure> {
        // Queries wait here for each other, so that none overtakes a change that is still being read.
        let _turn = self.catching_up.lock().await;
        let seen = Arc::clone(&self.seen.lock());
        if snapshot.serial <= seen.serial {
            return Ok(());
        }
        let _floor = self.turn(false).await;
        let changed: Vec<_> = snapshot.changes_since(&seen).filter(|(file, _)| self.reads(file)).collect();
        let must_open = self.launch.spec.refresh == Refresh::Open;
        // Such a server looks at what a document includes, whatever its name, only when the document is opened.
        let is_stale = |path: &Path| must_open || changed.iter().any(|(file, _)| *file.path == *path);
        self.documents.lock().close_all(&self.client, is_stale);
        let events = |(file, change): &(&Arc<File>, PathChange)| {
            let kind = match change {
                PathChange::Created => FileChangeType::CREATED,
                PathChange::Edited => FileChangeType::CHANGED,
                PathChange::Deleted => FileChangeType::DELETED,
            };
            let names = snapshot.other_names(&file.path).chain([file.path.to_path_buf()]);
            names.map(|path| FileEvent::new(uri(&path), kind)).collect::<Vec<_>>()
        };
        if !changed.is_empty() {
            self.client.notify::<DidChangeWatchedFiles>(DidChangeWatchedFilesParams {
                changes: changed.iter().flat_map(events).collect(),
            });
        }
        for (file, _) in snapshot.changes_since(&seen).filter(|(file, change)| self.can_be_told(file, *change)) {
            let Ok(text) = snapshot.read(file) else { return Err(self.condemn("a script could not be read").await) };
            snapshot.other_names(&file.path).chain([file.path.to_path_buf()]).for_each(|path| self.tell(&path, &text));
        }
        for (file, _) in changed.iter().filter(|(file, _)| must_open && self.launch.may_open(&file.path, snapshot)) {
            let (language, Ok(text)) = (file.language.unwrap_or(Language::grammarless()), snapshot.read(file)) else {
                continue;
            };
            let project = snapshot.project_of(&file.path, language).root;
            let lease =
                self.open(OpenDocument { path: Arc::clone(&file.path), language, text: Arc::new(text), project });
            if let Err(death @ Failure::Dead(_)) = lease.has_symbols().await {
                return Err(death);
            }
        }
        *self.seen.lock() = Arc::clone(snapshot);
        Ok(())
    }

    /// The faults in its project's set-up, each with the server's own words if it had any.
    pub fn problems(&self) -> Vec<(&Problem, Option<String>)> {
        let mut said = self.client.problems();
        let problems =
            self.launch.spec.problems.iter().enumerate().map(|(index, problem)| (problem, said.remove(&index)));
        problems.filter(|(problem, words)| words.is_some() || problem.lacks.is_some()).collect()
    }

    /// Whether it tells of a fault in its project's set-up, which it may do a moment after it is ready.
    pub async fn tells_of_a_problem(&self) -> bool {
        self.launch.spec.problems.iter().any(|it| !it.says.is_empty())
            && matches!(tokio::time::timeout(PROBLEM_PATIENCE, self.client.first_problem()).await, Ok(Ok(())))
    }

    fn reads(&self, file: &File) -> bool {
        self.launch.spec.reads(&file.path, file.language)
    }
}

impl Lease<'_> {
    pub fn launch(&self) -> &Launch {
        &self.server.launch
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        self.server.documents.lock().release(&self.server.client, &self.document.path, self.version);
    }
}
