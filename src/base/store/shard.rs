//! One imported index in the form that questions need: an SQLite file that is written once.

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use parking_lot::Mutex;
use rusqlite::{Connection, OpenFlags, params};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Stub;
use crate::base::model::Span;
use crate::base::text::{WordFilter, word_keys};

/// Changes with the schema, and with anything that decides what a shard holds.
pub const SHARD_FORMAT: u32 = 2;

/// A lookup over hundreds of repos must not use up the process's descriptors.
const MAX_IDLE_CONNECTIONS: usize = 96;
/// Postings are written out in runs of this many, which bounds the memory of a build.
const MAX_PENDING_POSTINGS: usize = 1 << 20;

const SCHEMA: &str = "
    PRAGMA page_size = 16384;
    PRAGMA journal_mode = OFF;
    PRAGMA synchronous = OFF;
    BEGIN;
    CREATE TABLE header (data BLOB NOT NULL);
    CREATE TABLE texts (file INTEGER PRIMARY KEY, data BLOB NOT NULL);
    CREATE TABLE marks (file INTEGER PRIMARY KEY, data BLOB NOT NULL);
    CREATE TABLE postings (list INTEGER NOT NULL, key INTEGER NOT NULL, files BLOB NOT NULL);";

/// The least recently used first.
static IDLE: Mutex<VecDeque<(u64, Connection)>> = Mutex::new(VecDeque::new());

#[derive(Debug)]
pub struct Shard {
    path: PathBuf,
    serial: u64,
    header: Header,
    lost: AtomicBool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Header {
    /// By path, relative to the repo.
    files: BTreeMap<String, ShardEntry>,
    paths: Vec<String>,
    words: WordFilter,
    /// The version of each package that the index names.
    versions: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct ShardEntry {
    pub id: u32,
    pub size: u32,
    pub has_marks: bool,
    pub is_stub: bool,
}

/// What files can be looked up by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum List {
    Word,
    /// The key of a symbol that the file defines.
    Definition,
    /// The key of a symbol that the file may import.
    Import,
}

/// What an index says about one file.
#[derive(Debug, Default, Serialize, Deserialize)]
#[expect(clippy::struct_field_names, reason = "the other fields only explain the marks")]
pub struct Marks {
    /// Each with its key.
    pub symbols: Vec<(String, u64)>,
    /// In order. No mark spans two lines.
    pub marks: Vec<Mark>,
    /// For a file whose text is made up, what each of its words stands for.
    pub stub: Stub,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Mark {
    pub span: Span,
    pub symbol: u32,
    pub is_definition: bool,
}

impl Shard {
    pub fn open(path: &Path) -> io::Result<Shard> {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        let serial = SERIAL.fetch_add(1, Ordering::Relaxed);
        let mut shard =
            Shard { path: path.to_owned(), serial, header: Header::default(), lost: AtomicBool::new(false) };
        shard.header = shard.read(|it| unpack(&it.query_row("SELECT data FROM header", [], blob).map_err(failed)?))?;
        Ok(shard)
    }

    /// Whether reading it has failed, so that it has to be opened or built again.
    pub fn is_lost(&self) -> bool {
        self.lost.load(Ordering::Relaxed)
    }

    pub fn files(&self) -> &BTreeMap<String, ShardEntry> {
        &self.header.files
    }

    pub fn path_of(&self, file: u32) -> &str {
        self.header.paths.get(file as usize).map_or("", String::as_str)
    }

    pub fn words(&self) -> &WordFilter {
        &self.header.words
    }

    pub fn versions(&self) -> &BTreeMap<String, String> {
        &self.header.versions
    }

    pub fn text(&self, file: u32) -> io::Result<String> {
        self.read(|it| row(it, "SELECT data FROM texts WHERE file = ?", file))
    }

    pub fn marks(&self, file: u32) -> io::Result<Marks> {
        self.read(|it| row(it, "SELECT data FROM marks WHERE file = ?", file))
    }

    pub fn files_with(&self, list: List, key: u64) -> io::Result<Vec<u32>> {
        self.read(|it| {
            let mut select =
                it.prepare_cached("SELECT files FROM postings WHERE list = ? AND key = ?").map_err(failed)?;
            let mut files = Vec::new();
            for run in select.query_map(params![list as u8, key.cast_signed()], blob).map_err(failed)? {
                files.extend(postcard::from_bytes::<Vec<u32>>(&run.map_err(failed)?).map_err(failed)?);
            }
            Ok(files)
        })
    }

    fn read<T>(&self, read: impl FnOnce(&Connection) -> io::Result<T>) -> io::Result<T> {
        let attempt = || {
            let idle = {
                let mut idle = IDLE.lock();
                idle.iter().rposition(|(serial, _)| *serial == self.serial).and_then(|index| idle.remove(index))
            };
            let connection = idle.map_or_else(|| connect(&self.path).map_err(failed), |(_, idle)| Ok(idle))?;
            let value = read(&connection)?;
            let mut idle = IDLE.lock();
            idle.push_back((self.serial, connection));
            let _oldest = if idle.len() > MAX_IDLE_CONNECTIONS { idle.pop_front() } else { None };
            drop(idle);
            Ok(value)
        };
        attempt().inspect_err(|_| self.lost.store(true, Ordering::Relaxed))
    }
}

impl Drop for Shard {
    fn drop(&mut self) {
        IDLE.lock().retain(|(serial, _)| *serial != self.serial);
    }
}

fn connect(path: &Path) -> rusqlite::Result<Connection> {
    let connection =
        Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    // Nobody writes the file, so its lock is taken once, and the system's cache of it is enough.
    connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE; PRAGMA cache_size = 8")?;
    Ok(connection)
}

/// A file made ready for a shard, which is the costly part and can be done on any thread.
pub struct Prepared {
    path: String,
    size: u32,
    text: Vec<u8>,
    marks: Option<Vec<u8>>,
    has_marks: bool,
    is_stub: bool,
    keys: FxHashSet<(List, u64)>,
}

impl Prepared {
    pub fn new(
        path: String,
        text: &str,
        marks: Option<&Marks>,
        symbols: impl Iterator<Item = (List, u64)>,
    ) -> Prepared {
        Prepared {
            path,
            size: text.len() as u32,
            text: pack(&text),
            marks: marks.map(pack),
            has_marks: marks.is_some_and(|it| !it.stub.has_tables || !it.symbols.is_empty()),
            is_stub: marks.is_some_and(|it| it.stub.has_tables || !it.stub.tokens.is_empty()),
            keys: word_keys(text).map(|key| (List::Word, key)).chain(symbols).collect(),
        }
    }
}

/// Builds a shard in a temporary file, which is deleted unless the shard is finished.
pub struct ShardWriter {
    connection: Connection,
    file: tempfile::NamedTempFile,
    header: Header,
    postings: FxHashMap<(List, u64), Vec<u32>>,
    pending: usize,
}

impl ShardWriter {
    pub fn new(file: tempfile::NamedTempFile) -> io::Result<ShardWriter> {
        let connection = Connection::open(file.path()).map_err(failed)?;
        connection.execute_batch(SCHEMA).map_err(failed)?;
        Ok(ShardWriter { connection, file, header: Header::default(), postings: FxHashMap::default(), pending: 0 })
    }

    pub fn entry(&self, path: &str) -> Option<ShardEntry> {
        self.header.files.get(path).copied()
    }

    pub fn marks(&self, file: u32) -> io::Result<Marks> {
        row(&self.connection, "SELECT data FROM marks WHERE file = ?", file)
    }

    pub fn text(&self, file: u32) -> io::Result<String> {
        row(&self.connection, "SELECT data FROM texts WHERE file = ?", file)
    }

    /// Of two versions of one package the greater is kept, so that the order of files makes no difference.
    pub fn note_versions<'a>(&mut self, versions: impl Iterator<Item = (&'a str, &'a str)>) {
        for (package, version) in versions {
            if self.header.versions.get(package).is_none_or(|known| known.as_str() < version) {
                self.header.versions.insert(package.to_owned(), version.to_owned());
            }
        }
    }

    /// A second file of one path takes the place of the first.
    pub fn add(&mut self, file: Prepared) -> io::Result<()> {
        let Prepared { path, size, text, marks, has_marks, is_stub, keys } = file;
        let known = self.entry(&path).map(|known| known.id);
        let id = known.unwrap_or_else(|| {
            self.header.paths.push(path.clone());
            self.header.paths.len() as u32 - 1
        });
        self.header.files.insert(path, ShardEntry { id, size, has_marks, is_stub });
        for (sql, data) in
            [("REPLACE INTO texts VALUES (?, ?)", Some(text)), ("REPLACE INTO marks VALUES (?, ?)", marks)]
        {
            if let Some(data) = data {
                self.connection.prepare_cached(sql).and_then(|mut it| it.execute(params![id, data])).map_err(failed)?;
            }
        }
        self.pending += keys.len();
        for key in keys {
            self.postings.entry(key).or_default().push(id);
        }
        if self.pending > MAX_PENDING_POSTINGS { self.flush() } else { Ok(()) }
    }

    pub fn finish(mut self, path: &Path) -> io::Result<()> {
        self.flush()?;
        let mut finish = || {
            self.connection.execute_batch("CREATE INDEX by_key ON postings (list, key)")?;
            let mut select = self.connection.prepare("SELECT DISTINCT key FROM postings WHERE list = ?")?;
            let words = select.query_map([List::Word as u8], |row| row.get(0).map(i64::cast_unsigned))?;
            self.header.words = WordFilter::new(words.collect::<Result<Vec<_>, _>>()?.into_iter());
            self.connection.execute("INSERT INTO header VALUES (?)", [pack(&self.header)])?;
            self.connection.execute_batch("COMMIT")
        };
        finish().map_err(failed)?;
        drop(self.connection);
        self.file.as_file().sync_all()?;
        std::fs::create_dir_all(path.parent().unwrap_or(path))?;
        self.file.persist(path).map(drop).map_err(|failure| failure.error)
    }

    fn flush(&mut self) -> io::Result<()> {
        let mut insert = self.connection.prepare_cached("INSERT INTO postings VALUES (?, ?, ?)").map_err(failed)?;
        self.pending = 0;
        for ((list, key), files) in self.postings.drain() {
            let files = postcard::to_stdvec(&files).map_err(failed)?;
            insert.execute(params![list as u8, key.cast_signed(), files]).map_err(failed)?;
        }
        Ok(())
    }
}

fn row<T: DeserializeOwned>(connection: &Connection, select: &str, file: u32) -> io::Result<T> {
    unpack(&connection.prepare_cached(select).and_then(|mut it| it.query_row([file], blob)).map_err(failed)?)
}

fn blob(row: &rusqlite::Row) -> rusqlite::Result<Vec<u8>> {
    row.get(0)
}

/// Compressed, behind a checksum, so that damage is an error and never a wrong answer.
fn pack(value: &impl Serialize) -> Vec<u8> {
    let packed = lz4_flex::compress_prepend_size(&postcard::to_stdvec(value).expect("a shard holds plain data"));
    [&blake3::hash(&packed).as_bytes()[..8], &packed].concat()
}

fn unpack<T: DeserializeOwned>(row: &[u8]) -> io::Result<T> {
    let checked = row.split_at_checked(8).filter(|(sum, packed)| blake3::hash(packed).as_bytes().starts_with(sum));
    let (_, packed) = checked.ok_or_else(|| failed("a checksum does not match"))?;
    postcard::from_bytes(&lz4_flex::decompress_size_prepended(packed).map_err(failed)?).map_err(failed)
}

fn failed(cause: impl std::fmt::Display) -> io::Error {
    let message = format!("the index's cache failed: {cause}");
    io::Error::new(
        if message.contains("disk is full") { io::ErrorKind::StorageFull } else { io::ErrorKind::Other },
        message,
    )
}
