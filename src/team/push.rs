//! `scip push`, the job for CI: index, keep the source's facts, and publish.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::remote::Remote;
use super::remotes;
use super::screen::{Public, PublicFiles, screen};
use crate::base::budget::Progress;
use crate::base::config::Home;
use crate::base::model::{Environment, ErrorKind, IndexEntry, Indexes, Result, some_of};
use crate::scip::{self, Bundle, Import, Library};

pub struct Push {
    pub destination: String,
    /// An index that has been made already. Without one, the indexers are run.
    pub file: Option<PathBuf>,
    pub repo: Option<String>,
    pub indexer: Option<String>,
    pub without_source: bool,
    pub timeout: Option<Duration>,
}

pub async fn push(dir: &Path, env: &Environment, push: Push, progress: &Progress) -> Result<Indexes> {
    let (remote, home) = (Remote::at(&push.destination, dir, env)?, Home::locate(env)?);
    // Indexing can take an hour, so a store that cannot be used says so first.
    let mut new_store = match &remote {
        Remote::Store(store) => remotes::is_new(store, &home).await?.then_some(store),
        Remote::Server(_) => None,
    };
    let is_named = push.repo.is_some();
    let Indexes { indexes: imported, mut notes } = match push.file {
        Some(file) => scip::import(dir, env, &Import { file, repo: push.repo, commit: None, root: None }, progress)?,
        None => scip::index(dir, env, push.repo.as_deref(), push.indexer.as_deref(), push.timeout, progress).await?,
    };
    let (library, mut indexes) = (Library::new(&home), Vec::new());
    for index in &imported {
        let (repo, scratch) = (&Bundle::open(&library.bundle_path(&index.id))?.summary()?.repo, library.scratch()?);
        // A store has one repo under each name, so this one could take the other's place there.
        if *repo != index.summary.repo && !is_named {
            return Err(ErrorKind::Refused.because(format!(
                "another repo is known as `{repo}` already; say with `--repo` what this one is called in the store"
            )));
        }
        let files = public_files(&library, index, dir, env)?;
        let Public { file, withheld } =
            screen(&library.bundle_path(&index.id), &files, push.without_source, scratch.path())?;
        if !withheld.is_empty() {
            notes.push(format!("not published of {repo}, being ignored or untracked: {}", some_of(withheld)));
        }
        let Some(file) = file else { continue };
        if let Some(store) = new_store.take() {
            store.create().await?;
            notes.push(format!("started a new store in {}", store.name));
        }
        progress(&format!("publishing {repo} to {}", remote.name()), None);
        let bundle = super::describe(&file)?;
        let fate = match remote.publish(&bundle, &file).await? {
            true => "where it is current",
            false if bundle.history.is_side_branch => {
                "where it is not current, since its commit is not on the default branch"
            }
            false => "where it is not current, since a newer commit is there",
        };
        notes.push(format!("published {repo} to {}, {fate}", remote.name()));
        indexes.push(IndexEntry { id: bundle.id, summary: bundle.summary, ..index.clone() });
    }
    if indexes.is_empty() && !imported.is_empty() {
        return Err(ErrorKind::Refused.because(format!("nothing was published\n{}", notes.join("\n"))));
    }
    if let Remote::Store(store) = &remote {
        remotes::remember(&home, &store.name)?;
        let unreadable = store.current().await?.unreadable;
        notes.extend(unreadable.into_iter().map(|entry| format!("passed over an entry: {}", entry.reason)));
    }
    Ok(Indexes { indexes, notes })
}

fn public_files(library: &Library, index: &IndexEntry, dir: &Path, env: &Environment) -> Result<PublicFiles> {
    let catalog = library.catalog()?;
    let checkout = catalog.indexes.iter().find(|it| it.id == index.id).and_then(|it| it.checkout.as_ref());
    let replaced = || ErrorKind::Failure.because("another import took the index's place; push it again");
    PublicFiles::of(checkout.ok_or_else(replaced)?, index.summary.commit.as_deref(), dir, env)
}
