//! The remotes that this user has pulled from or pushed to, and what the last pull from each could not bring.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::config::{Home, Ledger};
use crate::model::{Cause, NotSearched, Result};
use crate::remote::Store;
use crate::scip::Library;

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
        Ok(ledger(home).read()?.missing.contains_key(&store.name)
            || catalog.indexes.iter().any(|it| it.remote.as_ref() == Some(&store.name)))
    };
    match store.current().await {
        Err(why) if why.cause == Cause::NoStore && !was_used()? => Ok(true),
        listed => listed.map(|_| false),
    }
}

pub(super) fn remember(home: &Home, remote: &str) -> Result<()> {
    if ledger(home).read()?.missing.contains_key(remote) { Ok(()) } else { record(home, remote, &[]) }
}

pub(super) fn record(home: &Home, remote: &str, missing: &[NotSearched]) -> Result<()> {
    if ledger(home).read()?.missing.get(remote).is_some_and(|known| known == missing) {
        return Ok(());
    }
    ledger(home).update(|remotes| {
        remotes.missing.insert(remote.to_owned(), missing.to_vec());
        Ok(())
    })
}

/// What the last pulls could not bring.
pub(super) fn missing(home: &Home) -> Result<Vec<NotSearched>> {
    Ok(ledger(home).read()?.missing.into_values().flatten().collect())
}

/// Stops reporting a repo or an entry as missing, until a pull misses it again. Says whether it was.
pub(in crate::engine) fn dismiss(home: &Home, repo: &str) -> Result<bool> {
    if missing(home)?.iter().all(|it| it.repo != repo) {
        return Ok(false);
    }
    ledger(home).update(|remotes| {
        for missing in remotes.missing.values_mut() {
            missing.retain(|it| it.repo != repo);
        }
        Ok(true)
    })
}

fn ledger(home: &Home) -> Ledger<Remotes> {
    Ledger::new(home.data().join("scip").join("remotes.json"), 1)
}
