//! One model's vectors in SQLite, keyed by their texts, so that edits, branches and worktrees share them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OptionalExtension, Transaction, TransactionBehavior, params};

use crate::base::store;

const FILE: &str = "vectors-1.sqlite";
const WRITER_PATIENCE: Duration = Duration::from_secs(30);

/// `files` only saves reading a file to learn its texts' keys.
const SCHEMA: &str = "
    PRAGMA journal_mode = WAL;
    BEGIN;
    CREATE TABLE model (epoch INTEGER NOT NULL, probe BLOB NOT NULL);
    CREATE TABLE vectors (serial INTEGER PRIMARY KEY AUTOINCREMENT, key INTEGER NOT NULL UNIQUE, data BLOB NOT NULL);
    CREATE TABLE files (path BLOB PRIMARY KEY, version INTEGER NOT NULL, keys BLOB NOT NULL);";

/// Names one text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct TextKey(i64);

impl TextKey {
    /// Stands in for a document that has no text.
    pub const NONE: TextKey = TextKey(0);

    pub fn new(text: &str) -> TextKey {
        let hash = blake3::hash(text.as_bytes());
        TextKey(i64::from_le_bytes(std::array::from_fn(|index| hash.as_bytes()[index])))
    }
}

/// It sees what others write while it is open.
pub struct VectorStore {
    store: Connection,
    folder: PathBuf,
    /// Differs each time that the store is made anew.
    pub epoch: i64,
    /// The vector of a fixed text, by which the model is known again.
    pub probe: Vec<u8>,
}

impl VectorStore {
    /// Nothing, if there is none or it is damaged.
    pub fn open(folder: &Path) -> Option<VectorStore> {
        let store = Connection::open_with_flags(folder.join(FILE), rusqlite::OpenFlags::SQLITE_OPEN_READ_WRITE).ok()?;
        store.busy_timeout(WRITER_PATIENCE).ok()?;
        store.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 0").ok()?;
        let (epoch, probe) = store.query_row("SELECT * FROM model", [], |row| Ok((row.get(0)?, row.get(1)?))).ok()?;
        Some(VectorStore { store, folder: folder.to_owned(), epoch, probe })
    }

    /// Opens the store if it `fits`, and otherwise replaces it with an empty one.
    pub fn open_or_create(folder: &Path, probe: &[u8], fits: impl Fn(&[u8]) -> bool) -> anyhow::Result<VectorStore> {
        std::fs::create_dir_all(folder.parent().unwrap_or(folder))?;
        let turn = std::fs::File::create(folder.with_extension("lock"))?;
        turn.lock()?;
        if let Some(store) = VectorStore::open(folder).filter(|it| fits(&it.probe)) {
            return Ok(store);
        }
        std::fs::remove_dir_all(folder).ok();
        std::fs::create_dir_all(folder)?;
        let store = Connection::open(folder.join(FILE))?;
        store.execute_batch(SCHEMA)?;
        store.execute("INSERT INTO model VALUES (random(), ?)", [probe])?;
        store.execute_batch("COMMIT")?;
        VectorStore::open(folder).ok_or_else(|| anyhow::anyhow!("cannot open {}", folder.display()))
    }

    /// Many reads are quicker under one lock.
    pub fn reading<T>(&self, read: impl FnOnce() -> T) -> T {
        let _lock = self.store.unchecked_transaction();
        read()
    }

    /// It is empty for a text that could not be embedded.
    pub fn get(&self, key: TextKey) -> Option<Vec<u8>> {
        let mut select = self.checked(self.store.prepare_cached("SELECT data FROM vectors WHERE key = ?")).ok()?;
        self.checked(select.query_row([key.0], |row| row.get(0)).optional()).ok()?
    }

    pub fn put(&self, vectors: impl IntoIterator<Item = (TextKey, Vec<u8>)>) -> anyhow::Result<()> {
        self.write(|store| {
            let mut insert = store.prepare_cached("REPLACE INTO vectors (key, data) VALUES (?, ?)")?;
            vectors.into_iter().try_for_each(|(key, data)| insert.execute(params![key.0, data]).map(drop))
        })
    }

    /// Grows with each vector that is stored.
    pub fn serial(&self) -> i64 {
        self.checked(self.store.query_row("SELECT max(serial) FROM vectors", [], |row| row.get(0))).unwrap_or(0)
    }

    pub fn keys_since(&self, serial: i64) -> anyhow::Result<Vec<TextKey>> {
        let mut select = self.store.prepare_cached("SELECT key FROM vectors WHERE serial > ?")?;
        Ok(self.checked(select.query_map([serial], |row| row.get(0).map(TextKey))?.collect())?)
    }

    pub fn keys_of(&self, path: &Path, version: u64) -> Option<Vec<TextKey>> {
        let mut select = self.store.prepare_cached("SELECT keys FROM files WHERE path = ? AND version = ?").ok()?;
        let row =
            select.query_row(params![path.as_os_str().as_encoded_bytes(), version.cast_signed()], |row| row.get(0));
        let keys: Vec<u8> = self.checked(row).ok()?;
        Some(keys.as_chunks().0.iter().map(|it| TextKey(i64::from_le_bytes(*it))).collect())
    }

    pub fn put_keys<'a>(&self, files: impl IntoIterator<Item = (&'a Path, u64, &'a [TextKey])>) -> anyhow::Result<()> {
        self.write(|store| {
            let mut insert = store.prepare_cached("REPLACE INTO files VALUES (?, ?, ?)")?;
            files.into_iter().try_for_each(|(path, version, keys)| {
                let keys: Vec<_> = keys.iter().flat_map(|it| it.0.to_le_bytes()).collect();
                insert.execute(params![path.as_os_str().as_encoded_bytes(), version.cast_signed(), keys]).map(drop)
            })
        })
    }

    /// Nothing, once it has been evicted or found damaged.
    pub fn size(&self) -> Option<u64> {
        self.folder.exists().then(|| store::size_of(&self.folder))
    }

    fn write(&self, change: impl FnOnce(&Connection) -> rusqlite::Result<()>) -> anyhow::Result<()> {
        let transaction = Transaction::new_unchecked(&self.store, TransactionBehavior::Immediate);
        Ok(self.checked(transaction.and_then(|it| change(&it).and_then(|()| it.commit())))?)
    }

    /// A damaged store is deleted, and the next to embed makes another.
    fn checked<T>(&self, outcome: rusqlite::Result<T>) -> rusqlite::Result<T> {
        let code = outcome.as_ref().err().and_then(rusqlite::Error::sqlite_error_code);
        if matches!(code, Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)) {
            std::fs::remove_dir_all(&self.folder).ok();
        }
        outcome
    }
}
