//! The remotes that this user has pulled from or pushed to, and what the last pull from each could not bring.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::remote::Store;
use crate::base::config::{Home, JsonStore};
use crate::base::model::{Cause, Environment, ErrorKind, Indexes, NotSearched, Result, some_of};
use crate::scip::{self, Library, Pointer};

#[derive(Default, Serialize, Deserialize)]
struct Remotes {
    /// By the remote's name.
    missing: BTreeMap<String, Vec<NotSearched>>,
}

/// Whether a store has yet to be started there. Where there once was one, its absence is an error, since a new one
/// would lie under the mount point and be seen by nobody.
pub(super) async fn is_new(store: &Store, home: &Home) -> Result<bool> {
    let was_used = || -> Result<bool> {
        let catalog = Library::new(home).catalog()?;
        Ok(json_store(home).read()?.missing.contains_key(&store.name)
            || catalog.indexes.iter().any(|it| it.remote.as_ref() == Some(&store.name)))
    };
    match store.current().await {
        Err(why) if why.cause == Cause::NoStore && !was_used()? => Ok(true),
        listed => listed.map(|_| false),
    }
}

pub(super) fn remember(home: &Home, remote: &str) -> Result<()> {
    if json_store(home).read()?.missing.contains_key(remote) { Ok(()) } else { record(home, remote, &[]) }
}

pub(super) fn record(home: &Home, remote: &str, missing: &[NotSearched]) -> Result<()> {
    if json_store(home).read()?.missing.get(remote).is_some_and(|known| known == missing) {
        return Ok(());
    }
    json_store(home).update(|remotes| {
        remotes.missing.insert(remote.to_owned(), missing.to_vec());
        Ok(())
    })
}

/// What the last pulls could not bring.
pub(super) fn missing(home: &Home) -> Result<Vec<NotSearched>> {
    Ok(json_store(home).read()?.missing.into_values().flatten().collect())
}

/// Stops reporting a repo or an entry as missing, until a pull misses it again. Says whether it was.
fn dismiss(home: &Home, repo: &str) -> Result<bool> {
    if missing(home)?.iter().all(|it| it.repo != repo) {
        return Ok(false);
    }
    json_store(home).update(|remotes| {
        for missing in remotes.missing.values_mut() {
            missing.retain(|it| it.repo != repo);
        }
        Ok(true)
    })
}

fn json_store(home: &Home) -> JsonStore<Remotes> {
    JsonStore::new(home.data().join("scip").join("remotes.json"), 1)
}

/// Removes a repo's indexes: all of them, or those of one root or indexer. The repo is then not missed either.
pub fn remove_indexes(env: &Environment, repo: &str, root: Option<&str>, indexer: Option<&str>) -> Result<Indexes> {
    let library = Library::new(&Home::locate(env)?);
    let root = root.map(|root| scip::within("", root).unwrap_or_else(|| root.to_owned()));
    let removed = library.remove(|Pointer { summary, .. }| {
        summary.repo == repo
            && root.as_ref().is_none_or(|root| summary.root == *root)
            && indexer.is_none_or(|indexer| summary.indexer == indexer)
    })?;
    let was_missing = dismiss(&library.home, repo)?;
    if removed.is_empty() && !was_missing {
        let known: std::collections::BTreeSet<_> =
            scip::list(env)?.indexes.into_iter().map(|it| it.summary.repo).collect();
        let hint = if known.is_empty() { String::new() } else { format!("; there are indexes of {}", some_of(known)) };
        return Err(ErrorKind::NotFound.because(format!("no index of `{repo}` matches{hint}")));
    }
    let notes = Vec::from_iter(was_missing.then(|| format!("{repo} is no longer reported as missing from a pull")));
    Ok(Indexes { indexes: removed.iter().map(|it| it.describe()).collect(), notes })
}
