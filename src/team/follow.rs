//! Makes the local library hold what a remote does, as far as the remote can be believed.

use std::path::PathBuf;
use std::sync::Arc;

use super::blocking;
use super::remote::{Listing, Published, Remote};
use crate::base::config::Home;
use crate::base::model::{Error, ErrorKind, Indexes, NotSearched, Result, some_of};
use crate::scip::{self, Library, Pointer, build_shard};

/// Whose library it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Follower {
    /// Their own import stands until the team has a newer commit.
    User,
    /// It answers others, and an import or a checkout holds more than its owner has published.
    Server,
}

#[derive(Default)]
pub(super) struct Followed {
    pub pulled: Indexes,
    /// What the library may now lack, or have only an older index of.
    pub missing: Vec<NotSearched>,
    /// The repos among them whose bundles could not be fetched.
    failures: Vec<(String, Error)>,
}

impl Followed {
    pub fn failure(&self) -> Option<Error> {
        let (_, first) = self.failures.first()?;
        let repos = some_of(self.failures.iter().map(|(repo, _)| repo));
        Some(Error { message: format!("cannot pull {repos}: {first}; the other indexes were pulled"), ..first.clone() })
    }

    fn miss(&mut self, repo: &str, reason: String) {
        self.pulled.notes.push(format!("not pulled: {repo} ({reason})"));
        self.missing.push(NotSearched { repo: repo.to_owned(), reason });
    }
}

/// Fetches each current bundle that the library lacks, and drops those that the remote has withdrawn.
pub(super) async fn follow(remote: &Remote, home: &Home, limit: u64, follower: Follower) -> Result<Followed> {
    let (library, listing) = (Arc::new(Library::new(home)), remote.current().await?);
    let (catalog, mut followed) = (library.catalog()?, Followed::default());
    let is_unreadable = |pointer: &Pointer| listing.unreadable.iter().any(|it| it.id == pointer.id);
    for bundle in &listing.indexes {
        let local = catalog.indexes.iter().find(|it| it.summary.slot() == bundle.slot());
        let stands = |local: &&Arc<Pointer>| {
            let is_no_older = local.summary.committed_at >= bundle.summary.committed_at;
            match (local.remote.as_deref(), follower) {
                (None, Follower::User) => is_no_older,
                (origin, Follower::Server) if origin != Some(remote.name()) => false,
                // An older generation does not take the place of one whose entry has been damaged since.
                _ => local.id == bundle.id || (is_unreadable(local) && is_no_older),
            }
        };
        if let Some(local) = local.filter(stands) {
            followed.pulled.indexes.push(local.describe());
            continue;
        }
        let checkout = local.and_then(|it| it.checkout.clone()).filter(|_| follower == Follower::User);
        match fetch(remote, &library, bundle, limit, checkout, listing.store.clone()).await {
            Ok(pointer) => followed.pulled.indexes.push(pointer.describe()),
            Err(why) => {
                followed.miss(&bundle.summary.repo, format!("its current bundle cannot be pulled: {why}"));
                followed.failures.push((bundle.summary.repo.clone(), why));
            }
        }
    }
    for entry in &listing.unreadable {
        if catalog.indexes.iter().any(|it| it.id == entry.id) {
            followed.pulled.notes.push(format!("kept an index that was pulled before: {}", entry.reason));
        } else {
            followed.miss(entry.repo.as_ref().unwrap_or(&entry.id), entry.reason.clone());
        }
    }
    drop_withdrawn(&library, remote.name(), &listing, &mut followed)?;
    Ok(followed)
}

/// Only the store that an index came from can withdraw it. Another in its place has merely never had it.
fn drop_withdrawn(library: &Library, remote: &str, listing: &Listing, followed: &mut Followed) -> Result<()> {
    let is_from_there = |pointer: &Pointer| pointer.remote.as_deref() == Some(remote);
    let is_listed = |pointer: &Pointer| {
        listing.indexes.iter().any(|it| it.slot() == pointer.summary.slot())
            || listing
                .unreadable
                .iter()
                .any(|it| it.id == pointer.id || it.repo.as_ref() == Some(&pointer.summary.repo))
    };
    let has_moved = |it: &Pointer| is_from_there(it) && is_listed(it) && it.store != listing.store;
    let is_withdrawn = |it: &Pointer| is_from_there(it) && !is_listed(it) && it.store == listing.store;

    let catalog = library.catalog()?;
    if catalog.indexes.iter().any(|it| has_moved(it)) {
        library.set_store(has_moved, listing.store.as_deref())?;
    }
    if catalog.indexes.iter().any(|it| is_withdrawn(it)) {
        library.remove(is_withdrawn)?;
    }
    for kept in catalog.indexes.iter().filter(|it| is_from_there(it) && !is_listed(it) && !is_withdrawn(it)) {
        let reason =
            format!("{remote} is now another store, which lacks it, so its last index was kept; push it again");
        followed.miss(&kept.summary.repo, reason);
    }
    Ok(())
}

async fn fetch(
    remote: &Remote,
    library: &Arc<Library>,
    bundle: &Published,
    limit: u64,
    checkout: Option<PathBuf>,
    store: Option<String>,
) -> Result<Pointer> {
    if !scip::is_id(&bundle.id) || bundle.size > limit {
        return Err(ErrorKind::Refused.because("its entry is damaged, or it is larger than `scip_limit_mb`"));
    }
    let scratch = library.scratch()?;
    let file = scratch.path().join("bundle.zip");
    remote.download(bundle, &file).await?;
    let (library, entry, remote) = (Arc::clone(library), bundle.clone(), Some(remote.name().to_owned()));
    blocking(move || {
        let Published { id, summary, .. } = super::describe(&file)?;
        if id != entry.id || summary.slot() != entry.slot() {
            return Err(ErrorKind::Failure.because("the bundle is damaged: its content does not match its entry"));
        }
        if !library.has_shard(&id) {
            library.keep_shard(&id, build_shard(&library, &file, limit, scratch.path())?)?;
        }
        let pointer = Pointer { id, summary, imported_at: scip::now(), checkout, remote, store };
        library.install(&pointer, &file).map(|()| pointer)
    })
    .await
}
