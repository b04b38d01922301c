//! Commands that make, import, list and remove SCIP indexes.

mod checkout;
mod health;
mod import;
mod indexers;

pub(super) use checkout::{Trust, is_source};
pub use import::{Import, import};
pub(super) use import::{build_shard, make};
pub use indexers::index;

use crate::config::Home;
use crate::model::{Environment, ErrorKind, Indexes, Result, some_of};
use crate::scip::{self, Library, Pointer};

pub fn list(env: &Environment) -> Result<Indexes> {
    let mut indexes = Library::new(&Home::locate(env)?).catalog()?.indexes.clone();
    indexes.sort_by_key(|it| (it.summary.repo.clone(), it.summary.root.clone(), it.summary.indexer.clone()));
    let notes = indexes.iter().filter_map(|it| hollow_note(it)).collect();
    Ok(Indexes { indexes: indexes.iter().map(|it| it.describe()).collect(), notes })
}

/// Removes a repo's indexes: all of them, or those of one root or indexer.
pub fn remove(env: &Environment, repo: &str, root: Option<&str>, indexer: Option<&str>) -> Result<Indexes> {
    let library = Library::new(&Home::locate(env)?);
    let root = root.map(|root| scip::within("", root).unwrap_or_else(|| root.to_owned()));
    let removed = library.remove(|Pointer { summary, .. }| {
        summary.repo == repo
            && root.as_ref().is_none_or(|root| summary.root == *root)
            && indexer.is_none_or(|indexer| summary.indexer == indexer)
    })?;
    let was_missing = super::team::dismiss(&library.home, repo)?;
    if removed.is_empty() && !was_missing {
        let known: std::collections::BTreeSet<_> = list(env)?.indexes.into_iter().map(|it| it.summary.repo).collect();
        let hint = if known.is_empty() { String::new() } else { format!("; there are indexes of {}", some_of(known)) };
        return Err(ErrorKind::NotFound.because(format!("no index of `{repo}` matches{hint}")));
    }
    let notes = Vec::from_iter(was_missing.then(|| format!("{repo} is no longer reported as missing from a pull")));
    Ok(Indexes { indexes: removed.iter().map(|it| it.describe()).collect(), notes })
}

pub(super) const HOLLOW_FIX: &str =
    "install the project's dependencies, check what its config includes, and index it again";

fn hollow_note(pointer: &Pointer) -> Option<String> {
    Some(format!("the index of {} is hollow: {}; {HOLLOW_FIX}", pointer.summary.repo, pointer.hollowness()?))
}
