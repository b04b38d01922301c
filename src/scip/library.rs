//! The user's imported indexes: which bundle is current for each repo, root and indexer, and their shards.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::Context;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::build::CANNOT_WRITE;
use super::resolve::OccurrenceCache;
use super::{Bundle, History};
use crate::base::config::{Home, JsonStore};
use crate::base::git::Git;
use crate::base::model::{
    Environment, ErrorKind, IndexEntry, IndexSummary, Indexes, Kinship, Pedigree, Result, View, check_name,
};
use crate::base::os::sync_folder;
use crate::base::store::{SHARD_FORMAT, Shard, ShardWriter};
use crate::workspace::Content;

pub struct Library {
    pub(super) occurrences: OccurrenceCache,
    pub home: Home,
    latest: Mutex<Option<CatalogRead>>,
    shards: Mutex<FxHashMap<String, ShardSlot>>,
}

/// The catalog's bytes when it was last read, and what they said.
type CatalogRead = (Option<Vec<u8>>, Arc<Catalog>);
type ShardSlot = Arc<Mutex<Option<Arc<Shard>>>>;

#[derive(Default, Serialize, Deserialize)]
pub struct Catalog {
    /// In the order of their import.
    pub indexes: Vec<Arc<Pointer>>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Pointer {
    pub id: String,
    #[serde(flatten)]
    pub summary: IndexSummary,
    pub imported_at: u64,
    /// Where it was imported from.
    pub checkout: Option<PathBuf>,
    /// Where it was pulled from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remote: Option<String>,
    /// The identity of the store that was there, if it had one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub store: Option<String>,
    /// The name in its bundle, if another repo had that here first and the summary has a longer one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    renamed_from: Option<String>,
    /// The first release kept none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pedigree: Option<Pedigree>,
}

/// A folder for the files of one import. A later import deletes it if its process was killed.
pub struct Scratch {
    folder: tempfile::TempDir,
    _in_use: File,
}

impl Scratch {
    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

impl Catalog {
    /// Makes it current under the name that its repo has here, so that it never takes the place of another repo's
    /// index. `judge` compares an index of the catalog with it.
    fn point_to(&mut self, mut pointer: Pointer, judge: impl Fn(&Pointer) -> Kinship) -> Pointer {
        let name = self.kin_of(&pointer, judge).map_or_else(|| self.free_name(&pointer), |it| it.summary.repo.clone());
        if name != pointer.summary.repo {
            pointer.renamed_from = Some(std::mem::replace(&mut pointer.summary.repo, name));
        }
        self.indexes.retain(|it| it.summary.slot() != pointer.summary.slot());
        self.indexes.push(Arc::new(pointer.clone()));
        pointer
    }

    /// An index of the same repo. Where nothing tells two apart, their name is believed.
    pub fn kin_of(&self, pointer: &Pointer, judge: impl Fn(&Pointer) -> Kinship) -> Option<&Pointer> {
        let judged = self.called(pointer.given_name()).map(|known| (judge(known), known));
        let possible = judged.filter(|(kinship, _)| *kinship != Kinship::Different);
        possible.max_by_key(|(kinship, _)| *kinship).map(|(_, known)| known)
    }

    fn called(&self, name: &str) -> impl Iterator<Item = &Pointer> {
        self.indexes.iter().map(Arc::as_ref).filter(move |it| it.given_name() == name || it.summary.repo == name)
    }

    fn free_name(&self, pointer: &Pointer) -> String {
        let given = pointer.given_name();
        let folder = pointer.checkout.as_deref().and_then(|path| path.parent()?.file_name()?.to_str());
        let folder = folder.filter(|folder| check_name(folder).is_ok());
        let place = if pointer.remote.is_some() { "team" } else { folder.unwrap_or("index") };
        let (mut name, mut number) = (given.to_owned(), 1);
        while self.indexes.iter().any(|it| it.summary.repo == name) {
            name = if number == 1 { format!("{place}/{given}") } else { format!("{place}-{number}/{given}") };
            number += 1;
        }
        name
    }
}

impl Pointer {
    /// One that is from nowhere in particular.
    pub fn new(id: String, summary: IndexSummary, history: &History) -> Pointer {
        let pedigree = Some(history.pedigree_of(&summary));
        Pointer {
            id,
            summary,
            imported_at: now(),
            checkout: None,
            remote: None,
            store: None,
            renamed_from: None,
            pedigree,
        }
    }

    /// The name that it was imported or published under.
    pub fn given_name(&self) -> &str {
        self.renamed_from.as_ref().unwrap_or(&self.summary.repo)
    }

    /// Its slot in a store.
    pub fn given_slot(&self) -> (&str, &str, &str) {
        (self.given_name(), &self.summary.root, &self.summary.indexer)
    }

    pub fn pedigree(&self) -> Pedigree {
        self.pedigree.clone().unwrap_or_else(|| History::default().pedigree_of(&self.summary))
    }

    /// What the records alone say of two indexes of one name. A store has one repo under each name.
    pub fn kinship(&self, other: &Pointer) -> Kinship {
        let is_from_one_place = self.remote == other.remote
            && (self.remote.is_some() || (self.checkout.is_some() && self.checkout == other.checkout));
        if self.id == other.id || is_from_one_place {
            Kinship::Same
        } else {
            self.pedigree().kinship(&other.pedigree())
        }
    }

    /// The checkout that it was made in, if that is still one.
    fn made_in(&self) -> Option<&Path> {
        let is_there =
            |root: &&Path| if self.summary.commit.is_some() { root.join(".git").exists() } else { root.is_dir() };
        self.checkout.as_deref().filter(|_| self.remote.is_none()).filter(is_there)
    }

    /// Counted from its commit, since that is the source that it knows.
    pub fn age_seconds(&self) -> u64 {
        now().saturating_sub(self.summary.committed_at.unwrap_or(self.imported_at))
    }

    pub fn hollowness(&self) -> Option<String> {
        self.summary.health?.hollowness()
    }

    pub fn describe(&self) -> IndexEntry {
        IndexEntry {
            id: self.id.clone(),
            summary: self.summary.clone(),
            imported_at: self.imported_at,
            age_seconds: self.age_seconds(),
            hollow: self.hollowness().is_some(),
        }
    }
}

pub fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs())
}

impl Library {
    /// Touches nothing until it is used.
    pub fn new(home: &Home) -> Library {
        Library {
            occurrences: OccurrenceCache::default(),
            home: home.clone(),
            latest: Mutex::default(),
            shards: Mutex::default(),
        }
    }

    /// The catalog as it is now. It is the same allocation until the file changes.
    pub fn catalog(&self) -> Result<Arc<Catalog>> {
        let (json_store, mut latest) = (self.json_store(), self.latest.lock());
        let bytes = json_store.bytes()?;
        if let Some((_, known)) = latest.as_ref().filter(|(known, _)| *known == bytes) {
            return Ok(Arc::clone(known));
        }
        let catalog = Arc::new(if bytes.is_some() { json_store.parse(bytes.as_deref())? } else { self.recover()? });
        if !catalog.indexes.iter().all(|it| it.id.bytes().all(|byte| byte.is_ascii_hexdigit())) {
            return Err(ErrorKind::Failure.because(format!("the catalog in {} is damaged", self.folder().display())));
        }
        self.shards.lock().retain(|id, _| catalog.indexes.iter().any(|it| it.id == *id));
        *latest = Some((bytes, Arc::clone(&catalog)));
        Ok(catalog)
    }

    /// The catalog that the bundles imply, so that losing the file loses none of them.
    fn recover(&self) -> Result<Catalog> {
        let mut found = Vec::new();
        for (id, path) in self.bundles() {
            let written = fs::metadata(&path).and_then(|it| it.modified()).unwrap_or(SystemTime::UNIX_EPOCH);
            let imported_at = written.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_secs());
            match Bundle::open(&path).and_then(|mut it| Ok((it.summary()?, it.history().unwrap_or_default()))) {
                Ok((summary, history)) => {
                    found.push((written, Pointer { imported_at, ..Pointer::new(id, summary, &history) }));
                }
                Err(newer) if newer.kind == ErrorKind::Refused => return Err(newer),
                Err(_) => {}
            }
        }
        found.sort_by_key(|(written, _)| *written);
        let mut catalog = Catalog::default();
        for (_, pointer) in found {
            catalog.point_to(pointer.clone(), |known| known.kinship(&pointer));
        }
        Ok(catalog)
    }

    fn update<R>(&self, change: impl FnOnce(&mut Catalog) -> Result<R>) -> Result<R> {
        let json_store = self.json_store();
        json_store.update(|catalog| {
            if json_store.bytes()?.is_none() {
                *catalog = self.recover()?;
            }
            change(catalog)
        })
    }

    /// The id and path of each bundle on disk.
    fn bundles(&self) -> impl Iterator<Item = (String, PathBuf)> {
        fs::read_dir(self.folder().join("bundles")).into_iter().flatten().flatten().filter_map(|entry| {
            let id = entry.file_name().to_str()?.strip_suffix(".zip")?.to_owned();
            (!id.is_empty() && id.bytes().all(|byte| byte.is_ascii_hexdigit())).then(|| (id, entry.path()))
        })
    }

    /// The shard of a bundle, which is built again if it has been evicted or damaged.
    pub fn shard(&self, id: &str) -> Result<Arc<Shard>> {
        let slot = Arc::clone(self.shards.lock().entry(id.to_owned()).or_default());
        let mut slot = slot.lock();
        if let Some(shard) = slot.as_ref().filter(|shard| !shard.is_lost()) {
            return Ok(Arc::clone(shard));
        }
        let path = self.shard_path(id);
        let opened = if slot.take().is_some() { None } else { Shard::open(&path).ok() };
        let shard = opened.map_or_else(|| self.rebuild(id, &path), Ok)?;
        Ok(Arc::clone(slot.insert(Arc::new(shard))))
    }

    fn rebuild(&self, id: &str, path: &Path) -> Result<Shard> {
        let scratch = self.scratch()?;
        // A worker that waited for the build would take on other work meanwhile, which may want this shard.
        // It was within the limit when it was imported.
        let build = || {
            self.keep_shard(
                id,
                Bundle::open(&self.bundle_path(id))?.build_shard(u64::MAX, &|_, _, _| {}, scratch.path())?,
            )
        };
        std::thread::scope(|scope| scope.spawn(build).join())
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        Ok(Shard::open(path).map_err(anyhow::Error::from)?)
    }

    pub fn scratch(&self) -> Result<Scratch> {
        let _turn = self.json_store().lock()?;
        let incoming = self.folder().join("incoming");
        for left in fs::read_dir(&incoming).into_iter().flatten().flatten() {
            if File::open(left.path().join("lock")).map_or(true, |lock| lock.try_lock().is_ok()) {
                fs::remove_dir_all(left.path()).ok();
            }
        }
        let make = || -> std::io::Result<_> {
            fs::create_dir_all(&incoming)?;
            let folder = tempfile::tempdir_in(&incoming)?;
            let lock = File::create(folder.path().join("lock"))?;
            lock.lock().map(|()| Scratch { folder, _in_use: lock })
        };
        Ok(make().with_context(|| format!("cannot write in {}", incoming.display()))?)
    }

    pub fn has_shard(&self, id: &str) -> bool {
        self.shard_path(id).exists()
    }

    pub fn keep_shard(&self, id: &str, shard: ShardWriter) -> Result<()> {
        Ok(shard.finish(&self.shard_path(id)).context(CANNOT_WRITE)?)
    }

    /// Whether two indexes of one name are of one repo. A checkout of either knows more than their records do.
    pub fn kinship(&self, known: &Pointer, new: &Pointer, env: &Environment) -> Kinship {
        let recorded = known.kinship(new);
        if recorded == Kinship::Same {
            return recorded;
        }
        let pairs = [(new, known), (known, new)].map(|(one, other)| Some((one.made_in()?, other)));
        let by_git = pairs.iter().flatten().map(|(root, other)| Git::new(root, env).kinship(&other.pedigree()));
        let have_addresses = known.pedigree().address.is_some() && new.pedigree().address.is_some();
        match (by_git.fold(recorded, Kinship::max), pairs.iter().flatten().next()) {
            (Kinship::Unknown, Some((root, other))) if self.resembles(other, root) => Kinship::Same,
            (Kinship::Unknown, Some(_)) => Kinship::Different,
            (Kinship::Unknown, None) if have_addresses => Kinship::Different,
            (kinship, _) => kinship,
        }
    }

    pub fn is_index_of(&self, pointer: &Pointer, root: &Path, env: &Environment) -> bool {
        match Git::new(root, env).kinship(&pointer.pedigree()) {
            Kinship::Unknown => self.resembles(pointer, root),
            kinship => kinship == Kinship::Same,
        }
    }

    /// An index that cannot be read is given the benefit of the doubt, so that a new import mends it.
    fn resembles(&self, pointer: &Pointer, root: &Path) -> bool {
        self.shard(&pointer.id).ok().is_none_or(|shard| Content::Stored(vec![shard], View::Index).resembles(root))
    }

    /// Moves a finished bundle in and makes it current. Until the catalog is replaced, the old one answers. Gives
    /// the pointer with the name that it got.
    pub fn install(&self, pointer: &Pointer, bundle: &Path, env: &Environment) -> Result<Pointer> {
        // Judging can rebuild a shard, which takes the catalog's lock.
        let before = self.catalog()?;
        let judged: FxHashMap<_, _> =
            before.called(pointer.given_name()).map(|known| (&known.id, self.kinship(known, pointer, env))).collect();
        let judge = |known: &Pointer| judged.get(&known.id).copied().unwrap_or_else(|| known.kinship(pointer));
        let installed = self.update(|catalog| {
            let (path, folder) = (self.bundle_path(&pointer.id), self.folder().join("bundles"));
            let moved = fs::create_dir_all(&folder).and_then(|()| fs::rename(bundle, &path));
            moved.and_then(|()| sync_folder(&folder)).with_context(|| format!("cannot write {}", path.display()))?;
            Ok(catalog.point_to(pointer.clone(), judge))
        })?;
        self.sweep().map(|()| installed)
    }

    pub fn remove(&self, is_unwanted: impl Fn(&Pointer) -> bool) -> Result<Vec<Arc<Pointer>>> {
        let removed = self.update(|catalog| Ok(catalog.indexes.extract_if(.., |it| is_unwanted(it)).collect()))?;
        self.sweep().map(|()| removed)
    }

    pub fn set_store(&self, is_meant: impl Fn(&Pointer) -> bool, store: Option<&str>) -> Result<()> {
        self.update(|catalog| {
            for pointer in catalog.indexes.iter_mut().filter(|it| is_meant(it)) {
                Arc::make_mut(pointer).store = store.map(str::to_owned);
            }
            Ok(())
        })
    }

    /// Deletes the bundles that nothing points to, with their shards.
    fn sweep(&self) -> Result<()> {
        let _turn = self.json_store().lock()?;
        let catalog = self.catalog()?;
        for (id, path) in self.bundles().filter(|(id, _)| catalog.indexes.iter().all(|it| it.id != *id)) {
            fs::remove_file(path).ok();
            fs::remove_dir_all(self.shard_folder(&id)).ok();
        }
        Ok(())
    }

    /// A folder that is never made, under which repos with no checkout seem to lie.
    pub fn nowhere(&self) -> PathBuf {
        self.folder().join("repos")
    }

    fn json_store(&self) -> JsonStore<Catalog> {
        JsonStore::new(self.folder().join("catalog.json"), 1)
    }

    fn folder(&self) -> PathBuf {
        self.home.data().join("scip")
    }

    pub fn bundle_path(&self, id: &str) -> PathBuf {
        self.folder().join("bundles").join(format!("{id}.zip"))
    }

    fn shard_folder(&self, id: &str) -> PathBuf {
        self.home.caches().join("shards").join(id)
    }

    fn shard_path(&self, id: &str) -> PathBuf {
        self.shard_folder(id).join(format!("{SHARD_FORMAT}.sqlite"))
    }
}

pub fn list(env: &Environment) -> Result<Indexes> {
    let mut indexes = Library::new(&Home::locate(env)?).catalog()?.indexes.clone();
    indexes.sort_by_key(|it| (it.summary.repo.clone(), it.summary.root.clone(), it.summary.indexer.clone()));
    let notes = indexes.iter().filter_map(|it| hollow_note(it)).collect();
    Ok(Indexes { indexes: indexes.iter().map(|it| it.describe()).collect(), notes })
}

pub const HOLLOW_FIX: &str = "install the project's dependencies, check what its config includes, and index it again";

pub(super) fn hollow_note(pointer: &Pointer) -> Option<String> {
    Some(format!("the index of {} is hollow: {}; {HOLLOW_FIX}", pointer.summary.repo, pointer.hollowness()?))
}
