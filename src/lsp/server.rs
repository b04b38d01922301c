//! A running server, and the questions that can be put to it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use lsp_types::notification::DidChangeWatchedFiles;
use lsp_types::request::{DocumentSymbolRequest, GotoDefinition, References};
use lsp_types::{DidChangeWatchedFilesParams, FileChangeType, FileEvent, Position, Url};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};

use super::client::Client;
use super::documents::{Documents, uri};
use super::{Document, Failure, Hit, Launch};
use crate::config::Refresh;
use crate::text::Unit;
use crate::workspace::{Change, File, Snapshot, is_manifest};

/// After more changes than this, a new process is quicker and surer than catching up.
const MAX_CHANGES: usize = 500;

pub struct Server {
    pub launch: Launch,
    pub(super) client: Client,
    documents: Mutex<Documents>,
    /// The revision that it has been told about.
    seen: Mutex<Arc<Snapshot>>,
    proven: AtomicBool,
}

/// Keeps a document open, and asks about places in it.
pub struct Lease<'a> {
    server: &'a Server,
    document: Document,
    version: i32,
}

impl Server {
    pub(super) fn start(launch: &Launch, snapshot: &Arc<Snapshot>) -> Result<Server, Failure> {
        let (client, seen) = (Client::start(launch)?, Mutex::new(Arc::clone(snapshot)));
        Ok(Server { launch: launch.clone(), client, documents: Mutex::default(), seen, proven: AtomicBool::new(false) })
    }

    pub fn open(&self, document: Document) -> Lease<'_> {
        let version = self.documents.lock().lease(&self.client, &document);
        Lease { server: self, document, version }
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
        if snapshot.revision <= seen.revision {
            return true;
        }
        let changes: Vec<_> =
            snapshot.changes_since(&seen).filter(|(file, _)| self.reads(file) || is_manifest(&file.path)).collect();
        let is_routine = |(file, change): &(&Arc<File>, Change)| {
            !is_manifest(&file.path) && (*change == Change::Edited || self.launch.spec.refresh == Refresh::Notify)
        };
        !snapshot.installs_differ(&seen) && changes.len() <= MAX_CHANGES && changes.iter().all(is_routine)
    }

    pub(super) fn catch_up(&self, snapshot: &Arc<Snapshot>) {
        let mut seen = self.seen.lock();
        if snapshot.revision <= seen.revision {
            return;
        }
        let mut changes = Vec::new();
        for (file, change) in snapshot.changes_since(&seen).filter(|(file, _)| self.reads(file)) {
            self.documents.lock().close(&self.client, &file.path);
            if self.launch.spec.refresh == Refresh::Open
                && let (Some(language), Ok(text)) = (file.language, snapshot.read(file))
            {
                let project = snapshot.project_of(&file.path, language).root;
                self.open(Document { path: Arc::clone(&file.path), language, text: Arc::new(text), project });
            }
            let kind = match change {
                Change::Created => FileChangeType::CREATED,
                Change::Edited => FileChangeType::CHANGED,
                Change::Deleted => FileChangeType::DELETED,
            };
            changes.push(FileEvent::new(uri(&file.path), kind));
        }
        if !changes.is_empty() {
            self.client.notify::<DidChangeWatchedFiles>(DidChangeWatchedFilesParams { changes });
        }
        *seen = Arc::clone(snapshot);
    }

    fn reads(&self, file: &File) -> bool {
        file.language.is_some_and(|language| self.launch.spec.languages.contains(&language))
    }
}

impl Lease<'_> {
    /// The references to the symbol at `offset`, with its declaration.
    pub async fn references(&self, offset: u32) -> Result<Vec<Hit>, Failure> {
        let mut params = self.place(offset);
        params["context"] = json!({"includeDeclaration": true});
        self.server.client.request::<References>(params).await.map(hits)
    }

    pub async fn definition(&self, offset: u32) -> Result<Vec<Hit>, Failure> {
        self.server.client.request::<GotoDefinition>(self.place(offset)).await.map(hits)
    }

    /// Whether the server sees any symbol in the document.
    pub async fn has_symbols(&self) -> Result<bool, Failure> {
        let params = json!({"textDocument": {"uri": uri(&self.document.path)}});
        let symbols = self.server.client.request::<DocumentSymbolRequest>(params).await?;
        Ok(symbols.as_array().is_some_and(|symbols| !symbols.is_empty()))
    }

    fn place(&self, offset: u32) -> Value {
        let (line, column) = self.document.text.line_and_column(offset, Unit::Utf16);
        json!({"textDocument": {"uri": uri(&self.document.path)}, "position": Position::new(line, column)})
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        self.server.documents.lock().release(&self.server.client, &self.document.path, self.version);
    }
}

/// Reads a location, a link, or a list of either. An element that cannot be read stays, as a hit with no path.
fn hits(result: Value) -> Vec<Hit> {
    let hit = |item: &Value| {
        let uri = item.get("targetUri").or_else(|| item.get("uri"))?.as_str()?;
        let range = item.get("targetSelectionRange").or_else(|| item.get("range"))?;
        let start = Position::deserialize(&range["start"]).ok()?;
        let path = Url::parse(uri).ok().filter(|uri| uri.scheme() == "file")?.to_file_path().ok()?;
        let end = Position::deserialize(&range["end"]).ok()?;
        let is_module = start == Position::default() && (end == start || end.line > 0);
        Some(Hit { path: Some(path), is_module, line: start.line, column: start.character })
    };
    let items = match result {
        Value::Null => Vec::new(),
        Value::Array(items) => items,
        item => vec![item],
    };
    items.iter().map(|item| hit(item).unwrap_or(Hit { path: None, is_module: false, line: 0, column: 0 })).collect()
}
