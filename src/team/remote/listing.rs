//! Reads what a store holds, and tells a store from a place where there is none.
//!
//! An unmounted share and an emptied prefix list as nothing, just as a store does whose repos were all deleted. So a
//! store has a marker, which outlasts its entries.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::time::SystemTime;

use futures::{StreamExt, stream};
use object_store::ObjectStoreExt;
use serde::{Deserialize, Serialize};

use super::generations::{self, Published};
use super::store::{ENTRY_FORMAT, Store, entry_key};
use crate::base::config::parse_versioned;
use crate::base::http::unreachable;
use crate::base::model::{Cause, Error, ErrorKind, Result, check_name};
use crate::base::text::shorten;

/// Its text is the store's identity.
const MARKER: &str = "symnav-store";
const AT_ONCE: usize = 16;
/// How often a store that changes while it is read is read again.
const ATTEMPTS: usize = 3;

/// A server sends this, so a new field needs a default.
#[derive(Serialize, Deserialize)]
pub struct StoreListing {
    pub indexes: Vec<Published>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unreadable: Vec<Unreadable>,
    /// Tells the store from one that was in its place before. A store that is older than its marker has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub store: Option<String>,
}

/// An entry that is there, and cannot be used.
#[derive(Serialize, Deserialize)]
pub struct Unreadable {
    pub id: String,
    /// Known if that much of it can be read.
    pub repo: Option<String>,
    pub reason: String,
    #[serde(skip)]
    pub(super) fault: EntryFault,
}

#[derive(Default, PartialEq, Eq)]
pub(super) enum EntryFault {
    #[default]
    Damaged,
    Newer,
    /// It was listed, and then not found.
    Vanished,
}

impl StoreListing {
    /// Leaves the current bundle of each repo, root and indexer.
    pub(super) fn into_current(self) -> StoreListing {
        let mut slots: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for entry in &self.indexes {
            slots.entry(entry.slot()).or_default().push(entry);
        }
        let indexes = slots.values().filter_map(|all| generations::current(all)).cloned().collect();
        StoreListing { indexes, ..self }
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = &str> {
        self.indexes.iter().map(|it| it.id.as_str()).chain(self.unreadable.iter().map(|it| it.id.as_str()))
    }
}

impl Store {
    /// Starts a store where there is none.
    pub async fn create(&self) -> Result<()> {
        self.write_marker(format!("{:016x}\n", RandomState::new().hash_one(SystemTime::now()))).await
    }

    /// Gives a store that is older than markers one, so that it is still a store once its last entry has gone.
    pub(super) async fn keep_marked(&self) -> Result<()> {
        if self.marker().await?.is_none() { self.write_marker(String::new()).await } else { Ok(()) }
    }

    /// Every entry. It fails with [`Cause::NoStore`] where there is no store.
    pub(super) async fn listing(&self) -> Result<StoreListing> {
        let mut attempt = 0;
        loop {
            attempt += 1;
            let marker = self.marker().await?;
            let ids = self.entry_ids().await?;
            if marker.is_none() && ids.is_none() {
                return Err(self.absent());
            }
            let store = marker.clone().filter(|it| !it.is_empty());
            let mut listing = StoreListing { indexes: Vec::new(), unreadable: Vec::new(), store };
            let mut entries = stream::iter(ids.unwrap_or_default()).map(|id| self.entry(id)).buffered(AT_ONCE);
            while let Some(entry) = entries.next().await {
                match entry {
                    Ok(entry) => listing.indexes.push(entry),
                    Err(unreadable) => listing.unreadable.push(unreadable),
                }
            }
            *self.known.lock() = listing.indexes.iter().map(|it| (it.id.clone(), it.clone())).collect();
            // A share can be unmounted at any point on the way here.
            let is_same_store = marker.is_none() || self.marker().await? == marker;
            let is_whole = listing.unreadable.iter().all(|it| it.fault != EntryFault::Vanished);
            if is_same_store && (is_whole || attempt >= ATTEMPTS) {
                return Ok(listing);
            }
            if attempt > ATTEMPTS {
                return Err(unreachable(&self.name, &"the store there keeps being replaced"));
            }
        }
    }

    /// Nothing, if there is no sign that the place has ever had an entry.
    async fn entry_ids(&self) -> Result<Option<Vec<String>>> {
        let names: Option<Vec<String>> = if let Some(folder) = &self.folder {
            // The folder outlasts its entries, and its own listing does not pass over a broken link.
            let folder = folder.join("indexes");
            let list = move || {
                let names = std::fs::read_dir(folder)?.map(|it| Ok(it?.file_name().to_string_lossy().into_owned()));
                names.collect::<io::Result<_>>()
            };
            match tokio::task::spawn_blocking(list).await.map_err(anyhow::Error::from)? {
                Err(why) if why.kind() == io::ErrorKind::NotFound => None,
                listed => Some(listed.map_err(|why| self.failed(&why))?),
            }
        } else {
            let listed = self.list("indexes").await?;
            let names: Vec<_> = listed.iter().filter_map(|it| it.location.filename().map(str::to_owned)).collect();
            Some(names).filter(|names| !names.is_empty())
        };
        let id = |name: &String| name.strip_suffix(".json").filter(|id| crate::scip::is_id(id)).map(str::to_owned);
        Ok(names.map(|names| names.iter().filter_map(id).collect()))
    }

    async fn entry(&self, id: String) -> Result<Published, Unreadable> {
        if let Some(known) = self.known.lock().get(&id) {
            return Ok(known.clone());
        }
        let key = entry_key(&id);
        let what = format!("{}/{key}", self.name);
        let unreadable = |fault, repo, reason| Unreadable { id: id.clone(), repo, reason, fault };
        let bytes = match self.read_small(&key).await {
            Ok(Some(bytes)) => bytes,
            Ok(None) => {
                return Err(unreadable(EntryFault::Vanished, None, format!("{what} is listed, but is no file")));
            }
            Err(why) => return Err(unreadable(EntryFault::Damaged, None, format!("{key} cannot be read: {why}"))),
        };
        let (fault, reason) = match parse_versioned::<Published>(&bytes, ENTRY_FORMAT, &what) {
            Ok(entry) if entry.id == id => return Ok(entry),
            Ok(_) => (EntryFault::Damaged, format!("{what} is the entry of another bundle; delete it")),
            Err(why) if why.kind == ErrorKind::Refused => (EntryFault::Newer, why.message),
            Err(why) => (EntryFault::Damaged, shorten(&why.message, 400)),
        };
        let json: serde_json::Value = serde_json::from_slice(&bytes).unwrap_or_default();
        let repo = json["summary"]["repo"].as_str().filter(|name| check_name(name).is_ok());
        Err(unreadable(fault, repo.map(str::to_owned), reason))
    }

    async fn marker(&self) -> Result<Option<String>> {
        match async { self.objects.get(&MARKER.into()).await?.bytes().await }.await {
            Ok(text) => Ok(Some(shorten(String::from_utf8_lossy(&text).trim(), 64))),
            // A bucket's policy may open only the folders of entries and bundles.
            Err(object_store::Error::NotFound { .. } | object_store::Error::PermissionDenied { .. }) => Ok(None),
            Err(why) => Err(self.failed(&why)),
        }
    }

    async fn write_marker(&self, identity: String) -> Result<()> {
        self.objects.put(&MARKER.into(), identity.into()).await.map(drop).map_err(|why| self.failed(&why))
    }

    fn absent(&self) -> Error {
        let cause = match &self.folder {
            Some(folder) if folder.is_dir() => "the folder holds no store, so it may not be mounted",
            Some(_) => "the folder is gone, so it may not be mounted",
            None => "there is no store under that prefix, so it may have been emptied",
        };
        let why = format!("{cause}; if it is meant to be an empty store, put an empty file `{MARKER}` there");
        unreachable(&self.name, &why).caused_by(Cause::NoStore)
    }
}
