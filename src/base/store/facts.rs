//! Syntax facts in SQLite, keyed by content, so that branches and worktrees share them.
//!
//! Readers never wait for a writer, and each row has a checksum, so damage can only cost time.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, TransactionBehavior, params};

use super::{EXTRACTOR, bytes};
use crate::lang::Language;

const WRITER_PATIENCE: Duration = Duration::from_secs(30);
const CHECKSUM_BYTES: usize = 8;

const SCHEMA: &str = "
    PRAGMA auto_vacuum = FULL;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    PRAGMA journal_size_limit = 0;
    CREATE TABLE IF NOT EXISTS facts (key BLOB NOT NULL UNIQUE, data BLOB NOT NULL);
    CREATE TABLE IF NOT EXISTS files (path BLOB PRIMARY KEY, key BLOB NOT NULL) WITHOUT ROWID;";

/// Rows that no file has any more serve a switch back to another branch. As many are kept as there are files.
const PRUNE: &str = "
    DELETE FROM facts WHERE rowid IN (
        SELECT rowid FROM facts WHERE key NOT IN (SELECT key FROM files)
        ORDER BY rowid DESC LIMIT -1 OFFSET (SELECT count(*) FROM files))";

/// Names one text in one language, as read by this very extractor.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FactsKey([u8; 32]);

impl FactsKey {
    pub fn new(language: Language, text: &str) -> FactsKey {
        let mut hasher = blake3::Hasher::new();
        for part in [EXTRACTOR, language.name(), "\0", text] {
            hasher.update(part.as_bytes());
        }
        FactsKey(hasher.finalize().into())
    }

    fn checksum(self, packed: &[u8]) -> [u8; CHECKSUM_BYTES] {
        std::array::from_fn({
            let hash = blake3::keyed_hash(&self.0, packed);
            move |index| hash.as_bytes()[index]
        })
    }
}

pub struct FactStore {
    path: PathBuf,
    readers: Mutex<Vec<Connection>>,
    damaged: AtomicBool,
}

impl FactStore {
    /// Touches nothing until it is used.
    pub fn at(cache: &Path) -> FactStore {
        FactStore { path: cache.join("facts.sqlite"), readers: Mutex::default(), damaged: AtomicBool::new(false) }
    }

    pub fn get(&self, key: FactsKey) -> Option<Vec<u8>> {
        let pooled = self.readers.lock().pop();
        let reader = pooled.or_else(|| {
            let reader = Connection::open_with_flags(
                &self.path,
                OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX,
            )
            .ok()?;
            reader.busy_timeout(Duration::ZERO).ok().map(|()| reader)
        })?;
        let select = reader.prepare_cached("SELECT data FROM facts WHERE key = ?");
        let row = select.and_then(|mut select| select.query_row([key.0], |row| row.get::<_, Vec<u8>>(0)).optional());
        let row = row.inspect_err(|error| self.notice(error)).ok()?;
        self.readers.lock().push(reader);
        let row = row?;
        let packed =
            row.split_first_chunk().filter(|(sum, packed)| **sum == key.checksum(packed)).map(|(_, packed)| packed);
        self.damaged.fetch_or(packed.is_none(), Ordering::Relaxed);
        lz4_flex::decompress_size_prepended(packed?).ok()
    }

    /// Records which content each file has, with its facts if they are new.
    pub fn put(&self, files: &[(&Path, FactsKey, Option<&[u8]>)]) -> anyhow::Result<()> {
        let row = |key: FactsKey, facts: &[u8]| {
            let packed = lz4_flex::compress_prepend_size(facts);
            [&key.checksum(&packed)[..], &packed].concat()
        };
        self.write(|store| {
            for &(path, key, facts) in files {
                store.prepare_cached("REPLACE INTO files VALUES (?, ?)")?.execute(params![bytes(path), key.0])?;
                if let Some(facts) = facts {
                    store
                        .prepare_cached("REPLACE INTO facts VALUES (?, ?)")?
                        .execute(params![key.0, row(key, facts)])?;
                }
            }
            Ok(())
        })
    }

    /// Forgets files that are gone, and the oldest facts that nothing needs.
    pub fn prune(&self, gone: &[PathBuf]) -> anyhow::Result<()> {
        self.write(|store| {
            for path in gone {
                store.prepare_cached("DELETE FROM files WHERE path = ?")?.execute([bytes(path)])?;
            }
            store.execute(PRUNE, []).map(drop)
        })
    }

    pub fn exists(&self) -> bool {
        self.path.exists()
    }

    /// Looks through the whole database for damage.
    pub fn check(&self) {
        let check = |store: Connection| store.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0));
        match Connection::open_with_flags(&self.path, OpenFlags::SQLITE_OPEN_READ_WRITE).and_then(check) {
            Ok(verdict) => drop(self.damaged.fetch_or(verdict != "ok", Ordering::Relaxed)),
            Err(error) => self.notice(&error),
        }
    }

    /// Deletes the database if it was found damaged, and says whether it was.
    pub fn discard_if_damaged(&self) -> bool {
        let damaged = self.damaged.swap(false, Ordering::Relaxed);
        if damaged {
            self.discard();
        }
        damaged
    }

    pub(super) fn discard(&self) {
        self.readers.lock().clear();
        for extension in ["sqlite-wal", "sqlite-shm", "sqlite"] {
            std::fs::remove_file(self.path.with_extension(extension)).ok();
        }
    }

    fn write(&self, change: impl FnOnce(&Connection) -> rusqlite::Result<()>) -> anyhow::Result<()> {
        let folder = self.path.parent().unwrap_or(&self.path);
        std::fs::create_dir_all(folder)?;
        // SQLite does not wait for another process that is just switching a new file to write-ahead logging.
        let turn = std::fs::File::create(folder.join("facts.lock"))?;
        turn.lock()?;
        let attempt = || {
            let mut store = Connection::open(&self.path)?;
            store.busy_timeout(WRITER_PATIENCE)?;
            store.execute_batch(SCHEMA)?;
            let transaction = store.transaction_with_behavior(TransactionBehavior::Immediate)?;
            change(&transaction)?;
            transaction.commit()?;
            store.execute_batch("PRAGMA wal_checkpoint(PASSIVE)")
        };
        Ok(attempt().inspect_err(|error| self.notice(error))?)
    }

    fn notice(&self, error: &rusqlite::Error) {
        let is_damage = matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase));
        self.damaged.fetch_or(is_damage, Ordering::Relaxed);
    }
}
