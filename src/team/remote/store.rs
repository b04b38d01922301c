//! Bundles as immutable objects, each with an immutable entry that is written after it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use futures::TryStreamExt;
use object_store::buffered::BufWriter;
use object_store::local::LocalFileSystem;
use object_store::path::Path as Key;
use object_store::prefix::PrefixStore;
use object_store::{ObjectMeta, ObjectStore, ObjectStoreExt};
use parking_lot::Mutex;
use tokio::io::AsyncWriteExt;

use super::generations::{self, Published};
use super::listing::{EntryFault, StoreListing};
use super::s3;
use crate::base::config::to_versioned;
use crate::base::http::unreachable;
use crate::base::model::{Cause, Environment, Error, ErrorKind, Result};

pub(super) const ENTRY_FORMAT: u32 = 1;
/// Nothing that is read whole is nearly this large, unless it is damaged.
const MAX_SMALL_BYTES: u64 = 64 << 20;
/// A bundle with no entry, and an upload in parts, are abandoned after this long.
pub(super) const PATIENCE: Duration = Duration::from_hours(1);

pub struct Store {
    pub name: String,
    /// Absent for a bucket.
    pub(super) folder: Option<PathBuf>,
    pub(super) objects: Arc<dyn ObjectStore>,
    /// The same objects, by a client that waits for a large one to be sent.
    uploads: Arc<dyn ObjectStore>,
    /// The entries that have been read, by id.
    pub(super) known: Mutex<BTreeMap<String, Published>>,
}

impl Store {
    /// Neither makes the store nor checks that it is there.
    pub fn at(address: &str, dir: &Path, env: &Environment) -> Result<Store> {
        if let Some(rest) = address.strip_prefix("s3://") {
            let (bucket, prefix) = rest.split_once('/').unwrap_or((rest, ""));
            let s3::Bucket { general, for_uploads } = s3::connect(bucket, env)?;
            return Ok(Store {
                name: address.trim_end_matches('/').to_owned(),
                folder: None,
                objects: Arc::new(PrefixStore::new(general, prefix)),
                uploads: Arc::new(PrefixStore::new(for_uploads, prefix)),
                known: Mutex::default(),
            });
        }
        if address.contains("://") && !address.starts_with("file://") {
            return Err(ErrorKind::Usage.because("a remote is an http, https or s3 address, or a folder"));
        }
        let folder = resolve(&crate::workspace::real_dir(dir)?.join(address.trim_start_matches("file://")));
        let prefix = Key::from_absolute_path(&folder)
            .map_err(|why| ErrorKind::Usage.because(format!("cannot use {address}: {why}")))?;
        let files = LocalFileSystem::new().with_fsync(true).with_automatic_cleanup(false);
        let objects: Arc<dyn ObjectStore> = Arc::new(PrefixStore::new(files, prefix));
        Ok(Store {
            name: folder.display().to_string(),
            folder: Some(folder),
            uploads: Arc::clone(&objects),
            objects,
            known: Mutex::default(),
        })
    }

    pub async fn current(&self) -> Result<StoreListing> {
        Ok(self.listing().await?.into_current())
    }

    pub async fn download(&self, bundle: &Published, to: &Path) -> Result<()> {
        super::save(self.read_bundle(&bundle.id).await?, &mut super::create(to).await?, bundle.size).await.map(drop)
    }

    pub async fn read_bundle(&self, id: &str) -> Result<impl futures::Stream<Item = Result<bytes::Bytes>> + use<>> {
        self.read(&bundle_key(id)).await
    }

    /// Says whether it became current. Publishing a bundle again changes nothing, unless it was lost or damaged.
    pub async fn publish(&self, bundle: &Published, file: &Path) -> Result<bool> {
        let before = self.listing().await?;
        if let Some(newer) = before.unreadable.iter().find(|it| it.id == bundle.id && it.fault == EntryFault::Newer) {
            return Err(ErrorKind::Refused.because(&newer.reason));
        }
        // Its entries show it to be a store for now, so a policy that forbids the marker costs nothing yet.
        self.keep_marked().await.ok();
        self.write(&bundle_key(&bundle.id), file).await?;
        let is_sound = |it: &Published| it.id == bundle.id && it.size == bundle.size && it.slot() == bundle.slot();
        if !before.indexes.iter().any(is_sound) {
            self.objects
                .put(&entry_key(&bundle.id), to_versioned(bundle, ENTRY_FORMAT).into())
                .await
                .map_err(|why| self.failed(&why))?;
            self.known.lock().remove(&bundle.id);
        }
        let entries = self.listing().await?.indexes;
        let rivals: Vec<_> = entries.iter().filter(|it| it.slot() == bundle.slot()).collect();
        // What cannot be deleted now is deleted by a later upload.
        for old in generations::surplus(&rivals) {
            if self.objects.delete(&entry_key(&old.id)).await.is_ok() {
                self.objects.delete(&bundle_key(&old.id)).await.ok();
            }
        }
        Ok(generations::current(&rivals).is_some_and(|it| it.id == bundle.id))
    }

    pub async fn has(&self, id: &str) -> Result<bool> {
        Ok(self.listing().await?.indexes.iter().any(|it| it.id == id))
    }

    /// Deletes every bundle of a repo, and says how many there were.
    pub async fn remove(&self, repo: &str) -> Result<usize> {
        let StoreListing { indexes, unreadable, .. } = self.listing().await?;
        let readable = indexes.iter().filter(|it| it.summary.repo == repo).map(|it| &it.id);
        let unreadable = unreadable.iter().filter(|it| it.repo.as_deref() == Some(repo)).map(|it| &it.id);
        let ids: Vec<_> = readable.chain(unreadable).collect();
        if !ids.is_empty() {
            self.keep_marked().await?;
        }
        let keys: Vec<_> = ids.iter().flat_map(|id| [entry_key(id), bundle_key(id)]).collect();
        for key in keys {
            match self.objects.delete(&key).await {
                Ok(()) | Err(object_store::Error::NotFound { .. }) => {}
                Err(why) => return Err(self.failed(&why)),
            }
        }
        Ok(ids.len())
    }

    /// Deletes what has been abandoned, and returns the size of the rest.
    pub async fn tidy(&self) -> Result<u64> {
        let mut objects = [self.list("bundles").await?, self.list("uploads").await?].concat();
        objects.retain(|it| is_own(&it.location));
        // An entry that cannot be read may be mended, or be read by a newer symnav, so its bundle stays.
        let listing = self.listing().await?;
        let mut size = 0;
        for object in objects {
            let is_old =
                crate::scip::now().saturating_sub(object.last_modified.timestamp().unsigned_abs()) > PATIENCE.as_secs();
            let is_abandoned = is_old && listing.ids().all(|id| bundle_key(id) != object.location);
            if !is_abandoned || self.objects.delete(&object.location).await.is_err() {
                size += object.size;
            }
        }
        Ok(size)
    }

    pub(super) async fn list(&self, folder: &str) -> Result<Vec<ObjectMeta>> {
        self.objects.list(Some(&folder.into())).try_collect().await.map_err(|why| self.failed(&why))
    }

    pub(super) async fn read_small(&self, key: &Key) -> Result<Option<bytes::Bytes>> {
        match self.objects.get(key).await {
            Ok(found) if found.meta.size > MAX_SMALL_BYTES => Err(super::too_large(MAX_SMALL_BYTES)),
            Ok(found) => found.bytes().await.map(Some).map_err(|why| self.failed(&why)),
            Err(object_store::Error::NotFound { .. }) => Ok(None),
            Err(why) => Err(self.failed(&why)),
        }
    }

    pub(super) async fn read(&self, key: &Key) -> Result<impl futures::Stream<Item = Result<bytes::Bytes>> + use<>> {
        let name = self.name.clone();
        match self.objects.get(key).await {
            Ok(found) => Ok(found.into_stream().map_err(move |why| unreachable(&name, &s3::in_plain_words(&why)))),
            Err(object_store::Error::NotFound { .. }) => {
                Err(ErrorKind::NotFound.because(format!("the store has no {key}")))
            }
            Err(why) => Err(self.failed(&why)),
        }
    }

    pub(super) async fn write(&self, key: &Key, file: &Path) -> Result<()> {
        let mut writer = BufWriter::new(Arc::clone(&self.uploads), key.clone()).with_max_concurrency(2);
        if let Err(why) = async { tokio::io::copy(&mut tokio::fs::File::open(file).await?, &mut writer).await }.await {
            writer.abort().await.ok();
            return Err(self.failed(&why));
        }
        writer.shutdown().await.map_err(|why| self.failed(&why))
    }

    pub(super) fn failed(&self, why: &(dyn std::error::Error + 'static)) -> Error {
        match Cause::of(why) {
            Cause::NoRoom => {
                ErrorKind::Failure.because(format!("the disk of {} is full", self.name)).caused_by(Cause::NoRoom)
            }
            _ => unreachable(&self.name, &s3::in_plain_words(why)),
        }
    }
}

/// Follows links as far as they lead, so that a folder has one name whether or not its share is mounted.
fn resolve(path: &Path) -> PathBuf {
    match (dunce::canonicalize(path), path.parent(), path.file_name()) {
        (Ok(real), ..) => real,
        (Err(why), Some(parent), Some(name)) if why.kind() == std::io::ErrorKind::NotFound => {
            let parent = resolve(parent);
            std::fs::read_link(path).map_or_else(|_| parent.join(name), |target| resolve(&parent.join(target)))
        }
        _ => path.to_owned(),
    }
}

/// The folder or bucket may have had an `uploads` of its own.
fn is_own(key: &Key) -> bool {
    match key.as_ref().split('/').collect::<Vec<_>>()[..] {
        ["bundles", name] => name.strip_suffix(".zip").is_some_and(crate::scip::is_id),
        ["uploads", upload, _] => upload.parse().is_ok_and(|it| super::parts::UPLOADS.contains(&it)),
        _ => false,
    }
}

fn bundle_key(id: &str) -> Key {
    Key::from_iter(["bundles", &format!("{id}.zip")])
}

pub(super) fn entry_key(id: &str) -> Key {
    Key::from_iter(["indexes", &format!("{id}.json")])
}
