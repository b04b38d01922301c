//! Makes the local library hold what a remote does, as far as the remote can be believed.

use std::path::PathBuf;
use std::sync::Arc;

use super::blocking;
use super::remote::{Published, Remote, StoreListing};
use crate::base::config::Home;
use crate::base::model::{Environment, Error, ErrorKind, Indexes, Kinship, NotSearched, Result, some_of};
use crate::scip::{self, Library, Pointer, build_shard};

/// Whose library it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Follower {
    /// Their own import stands until the team has a newer commit.
    User,
    /// It answers others, and an import or a checkout holds more than its owner has published.
    Server,
}

impl Follower {
    /// Whether it may answer from `local` in place of what a remote offers.
    fn accepts(self, local: &Pointer, offered: &Pointer) -> bool {
        self == Follower::User || local.remote == offered.remote
    }

    /// Whether `local`, which is of the same repo, root and indexer, makes the offer needless.
    fn keeps(self, local: &Pointer, offered: &Pointer) -> bool {
        self.accepts(local, offered)
            && if local.remote.is_none() { is_no_older(local, offered) } else { local.id == offered.id }
    }
}

fn is_no_older(local: &Pointer, offered: &Pointer) -> bool {
    local.summary.committed_at >= offered.summary.committed_at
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
pub(super) async fn follow(
    remote: &Remote,
    home: &Home,
    env: &Environment,
    limit: u64,
    follower: Follower,
) -> Result<Followed> {
    let (library, listing) = (Arc::new(Library::new(home)), remote.current().await?);
    let (catalog, mut followed) = (library.catalog()?, Followed::default());
    for bundle in &listing.indexes {
        let mut offered = Pointer::new(bundle.id.clone(), bundle.summary.clone(), &bundle.history);
        (offered.remote, offered.store) = (Some(remote.name().to_owned()), listing.store.clone());
        let mut rivals = catalog.indexes.iter().filter(|it| it.given_slot() == bundle.slot());
        let is_kin = |local: &Pointer| local.kinship(&offered) == Kinship::Same;
        // An older generation does not take the place of one whose entry has been damaged since.
        let is_unreadable = |local: &Pointer| listing.unreadable.iter().any(|it| it.id == local.id);
        let stands = |local: &Pointer| {
            follower.keeps(local, &offered)
                || (is_unreadable(local) && follower.accepts(local, &offered) && is_no_older(local, &offered))
        };
        if let Some(local) = rivals.find(|local| is_kin(local) && stands(local)) {
            followed.pulled.indexes.push(local.describe());
            continue;
        }
        match fetch(remote, &library, bundle, offered, env, limit, follower).await {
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
fn drop_withdrawn(library: &Library, remote: &str, listing: &StoreListing, followed: &mut Followed) -> Result<()> {
    let is_from_there = |pointer: &Pointer| pointer.remote.as_deref() == Some(remote);
    let is_listed = |pointer: &Pointer| {
        listing.indexes.iter().any(|it| it.slot() == pointer.given_slot())
            || listing
                .unreadable
                .iter()
                .any(|it| it.id == pointer.id || it.repo.as_deref() == Some(pointer.given_name()))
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
    offered: Pointer,
    env: &Environment,
    limit: u64,
    follower: Follower,
) -> Result<Pointer> {
    if !scip::is_id(&bundle.id) || bundle.size > limit {
        return Err(ErrorKind::Refused.because("its entry is damaged, or it is larger than `scip_limit_mb`"));
    }
    let scratch = library.scratch()?;
    let file = scratch.path().join("bundle.zip");
    remote.download(bundle, &file).await?;
    let (library, env) = (Arc::clone(library), env.clone());
    blocking(move || {
        let Published { id, summary, history, .. } = super::describe(&file)?;
        if id != offered.id || summary.slot() != offered.summary.slot() {
            return Err(ErrorKind::Failure.because("the bundle is damaged: its content does not match its entry"));
        }
        if !library.has_shard(&id) {
            library.keep_shard(&id, build_shard(&library, &file, limit, scratch.path())?)?;
        }
        let mut pointer = Pointer::new(id, summary, &history);
        (pointer.remote, pointer.store) = (offered.remote, offered.store);

        // Only now can its files show that an index whose record says nothing is of the same repo.
        let catalog = library.catalog()?;
        let kin = catalog.kin_of(&pointer, |known| library.kinship(known, &pointer, &env));
        let slot = kin.map(|it| (&*it.summary.repo, &*pointer.summary.root, &*pointer.summary.indexer));
        if let Some(local) = catalog.indexes.iter().find(|it| Some(it.summary.slot()) == slot) {
            if follower.keeps(local, &pointer) {
                return Ok(Pointer::clone(local));
            }
            let is_its = |root: &PathBuf| !root.is_dir() || library.is_index_of(&pointer, root, &env);
            pointer.checkout = local.checkout.clone().filter(|root| follower == Follower::User && is_its(root));
        }
        library.install(&pointer, &file, &env)
    })
    .await
}
