//! What a team's server keeps: a store that is the truth, and a library that follows it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::follow::{Followed, Follower, follow};
use super::pull::whole_team;
use super::remote::{Published, Receipt, Remote, Store};
use super::screen::{PublicFiles, screen};
use super::{blocking, describe, remotes};
use crate::base::config::Config;
use crate::base::model::{Cause, Environment, ErrorKind, NotSearched, Result, Served};
use crate::base::store::ShardWriter;
use crate::scip::{self, Bundle, Import, Library, Scratch};

/// What a server's answers lack of its store. It is kept in memory, since a full disk is one of the causes.
pub type Unserved = Arc<Mutex<Vec<NotSearched>>>;

pub struct TeamHub {
    /// The workspace that it serves.
    pub root: PathBuf,
    pub env: Environment,
    /// The most that one upload may be, in bytes.
    pub limit: u64,
    pub quota: u64,
    remote: Remote,
    config: Config,
    library: Arc<Library>,
    /// Checking an upload is heavy, so they take turns. Following the store has a queue of its own.
    uploading: tokio::sync::Mutex<()>,
    following: tokio::sync::Mutex<()>,
    /// Why the store could not be followed, the last time.
    failure: Mutex<Option<String>>,
    unserved: Unserved,
}

pub enum Upload {
    Bundle,
    /// A bare index. It gets its source from a checkout that the server has, if that has the commit.
    Index {
        repo: String,
        commit: String,
        root: String,
    },
}

impl TeamHub {
    /// With no `store`, bundles are kept in a folder under `SYMNAV_HOME`.
    pub fn new(dir: &Path, env: Environment, store: Option<&str>, quota: u64, unserved: Unserved) -> Result<TeamHub> {
        let config = Config::load(None, &env)?;
        let own = config.home.data().join("serve");
        let address = store.map_or_else(|| own.join("store").display().to_string(), str::to_owned);
        let remote = Remote::Store(Store::at(&address, dir, &env)?);
        let root = match crate::workspace::marked_root(&crate::workspace::real_dir(dir)?, &env) {
            Some(root) => root,
            None => empty_workspace(&own.join("workspace"))?,
        };
        let (library, limit) = (Arc::new(Library::new(&config.home)), config.index_limit);
        Ok(TeamHub {
            root,
            env,
            limit,
            quota,
            remote,
            config,
            library,
            uploading: ().into(),
            following: ().into(),
            failure: Mutex::default(),
            unserved,
        })
    }

    pub fn store(&self) -> &Store {
        let Remote::Store(store) = &self.remote else { unreachable!("a hub is made with a store") };
        store
    }

    pub fn served(&self) -> Served {
        Served { root: self.root.clone(), store: self.remote.name().to_owned() }
    }

    pub fn scratch(&self) -> Result<Scratch> {
        self.library.scratch()
    }

    pub fn failure(&self) -> Option<String> {
        self.failure.lock().clone()
    }

    /// Makes answers follow what is in the store now, whoever put it there.
    pub async fn follow(&self) -> Result<()> {
        let _turn = self.following.lock().await;
        let outcome = self.follow_or_create().await;
        *self.failure.lock() = outcome.as_ref().err().map(|why| why.message.clone());
        let missing = match &outcome {
            Ok(followed) => followed.missing.clone(),
            Err(why) => vec![whole_team(format!("what is new in the store: {why}"))],
        };
        let before = std::mem::replace(&mut *self.unserved.lock(), missing.clone());
        for NotSearched { repo, reason } in missing.iter().filter(|it| !before.contains(it)) {
            tracing::warn!("not served: {repo} ({reason})");
        }
        outcome.map(drop)
    }

    async fn follow_or_create(&self) -> Result<Followed> {
        let home = &self.config.home;
        let follow = || follow(&self.remote, home, &self.env, self.limit, Follower::Server);
        let followed = match follow().await {
            Err(why) if why.cause == Cause::NoStore && remotes::is_new(self.store(), home).await? => {
                self.store().create().await?;
                follow().await?
            }
            outcome => outcome?,
        };
        remotes::remember(home, self.remote.name()).map(|()| followed)
    }

    pub async fn check_room(&self, size: u64) -> Result<()> {
        let used = self.store().tidy().await?;
        if used.saturating_add(size) <= self.quota {
            return Ok(());
        }
        let message = format!(
            "the store holds {used} bytes, and {size} more would pass its quota of {}; raise `--quota-mb`, or delete a repo",
            self.quota
        );
        Err(ErrorKind::Refused.because(message).caused_by(Cause::NoRoom))
    }

    /// Checks the upload in `file` whole, and stores it. Nothing changes unless it all succeeds.
    pub async fn receive(self: &Arc<TeamHub>, upload: Upload, file: PathBuf) -> Result<Receipt> {
        let (hub, _turn) = (Arc::clone(self), self.uploading.lock().await);
        let (bundle, file, shard, _scratch) = blocking(move || hub.check(upload, file)).await?;
        if !self.store().has(&bundle.id).await? {
            self.check_room(bundle.size).await?;
        }
        let current = self.store().publish(&bundle, &file).await?;
        if let Some(shard) = shard.filter(|_| current && !self.library.has_shard(&bundle.id)) {
            let (library, id) = (Arc::clone(&self.library), bundle.id.clone());
            blocking(move || library.keep_shard(&id, shard)).await.ok();
        }
        // It is stored, so this can only be late, and the next round makes up for it.
        self.follow().await.ok();
        Ok(Receipt { id: bundle.id, current })
    }

    /// Gives the bundle to store. Its shard comes with it if the check happened to build that.
    fn check(&self, upload: Upload, file: PathBuf) -> Result<(Published, PathBuf, Option<ShardWriter>, Scratch)> {
        let (file, files, scratch) = match upload {
            Upload::Bundle => {
                let scratch = self.scratch()?;
                let shard = scip::build_shard(&self.library, &file, self.limit, scratch.path())?;
                if Bundle::open(&file)?.is_screened() {
                    return Ok((describe(&file)?, file, Some(shard), scratch));
                }
                (file, PublicFiles::default(), scratch)
            }
            Upload::Index { repo, commit, root } => {
                let import = Import { file, repo: Some(repo), commit: Some(commit), root: Some(root) };
                let made = scip::make(
                    &self.root,
                    &self.env,
                    &import,
                    scip::Reliance::Commit,
                    &(Box::new(|_: &str, _| {}) as _),
                )?;
                let files = match &made.pointer.checkout {
                    Some(root) => PublicFiles::of(root, made.pointer.summary.commit.as_deref(), &self.root, &self.env)?,
                    None => PublicFiles::default(),
                };
                (made.file, files, made.scratch)
            }
        };
        let all_withheld = || ErrorKind::Refused.because("the index has only files that are ignored or untracked");
        let file = screen(&file, &files, false, scratch.path())?.file.ok_or_else(all_withheld)?;
        Ok((describe(&file)?, file, None, scratch))
    }
}

fn empty_workspace(folder: &Path) -> Result<PathBuf> {
    let made = std::fs::create_dir_all(folder)
        .and_then(|()| std::fs::write(folder.join(crate::base::config::WORKSPACE_FILE), ""));
    anyhow::Context::with_context(made, || format!("cannot write in {}", folder.display()))?;
    crate::workspace::real_dir(folder)
}
