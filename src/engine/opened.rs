//! What is kept of one workspace from one question to the next, and the look at it that each question takes.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::worktrees::BusyWorktrees;
use crate::base::budget::Budget;
use crate::base::config::Config;
use crate::base::git;
use crate::base::model::{NotSearched, Request, Result};
use crate::repos::{self, Relations, unrelated};
use crate::resolve::{Database, Resolver};
use crate::scip::{Bundles, Catalog, Library};
use crate::search::Index;
use crate::workspace::{Snapshot, Workspace};

/// An older lock was most likely left by a git that died.
const LONGEST_CHECKOUT: Duration = Duration::from_secs(30);
const LOCK_POLL: Duration = Duration::from_millis(5);

pub(super) struct Opened {
    pub workspace: Workspace,
    pub index: Arc<Index>,
    pub library: Arc<Library>,

    pub used: Mutex<Instant>,
    pub worktrees: BusyWorktrees,
    database: Database,
    /// For the look at all known repos that decides which take part.
    of_all_repos: Database,
    part: Mutex<Option<Participants>>,
}

/// The repos that took part in the latest question, where not all that are known have to.
struct Participants {
    relations: Arc<Relations>,
    /// The unrelated repos that are gone.
    gone: BTreeSet<String>,
    /// The roots that take part, and those of `gone` that the question does not name.
    choice: (BTreeSet<PathBuf>, BTreeSet<String>),
    snapshot: Arc<Snapshot>,
}

/// What a look depends on.
#[derive(Clone, Copy)]
pub(super) struct Asker<'a> {
    pub config: &'a Config,
    pub request: &'a Request,
    /// Why the team's indexes are missing, if they are.
    pub unpulled: &'a [NotSearched],
    /// The repos of the plan that is being applied.
    pub written: &'a [PathBuf],
}

/// The workspace at one moment, with the repos that take part in a question.
pub(super) struct Look {
    pub snapshot: Arc<Snapshot>,
    pub catalog: Arc<Catalog>,
    pub relations: Option<Arc<Relations>>,
}

impl Opened {
    pub fn new(workspace: Workspace, index: Index, library: Arc<Library>) -> Opened {
        let database = || Database::new(Arc::clone(&index.facts.sources), Arc::clone(&index.facts.store));
        Opened {
            workspace,
            database: database(),
            of_all_repos: database(),
            index: Arc::new(index),
            library,
            used: Mutex::new(Instant::now()),
            worktrees: BusyWorktrees::default(),

            part: Mutex::default(),
        }
    }

    pub fn look(&self, Asker { config, request, unpulled, written }: Asker) -> Result<Look> {
        let (specs, catalog) = repos::specs(config, &self.library, unpulled, request.confined_to.as_ref());
        let whole = self.workspace.snapshot(config, &specs, &request.env)?;
        self.index.forget_all_but(&whole);
        if !Relations::matter_in(&whole) {
            *self.part.lock() = None;
            return Ok(Look { snapshot: whole, catalog, relations: None });
        }
        let is_current = |part: &&Participants| Arc::ptr_eq(&part.relations.resolver.snapshot, &whole);
        let known = self.part.lock().as_ref().filter(is_current).map(|it| (Arc::clone(&it.relations), it.gone.clone()));
        let (relations, gone) = known.unwrap_or_else(|| {
            let is_served = request.confined_to.is_some();
            let resolver = self.of_all_repos.resolver(&whole, &request.env, is_served);
            let relations = Relations::new(resolver, self.bundles(&catalog, request), is_served);
            let gone = if is_served { BTreeSet::new() } else { unrelated::gone(&relations, &config.home) };
            (Arc::new(relations), gone)
        });
        let is_scoped = request.scope.as_deref().is_some_and(|scope| scope != "all");
        let unmissed = gone.iter().filter(|name| !is_scoped && !config.grouped.contains(*name)).cloned().collect();
        let choice @ (roots, unmissed) = &(relations.taking_part(config, request, written), unmissed);
        let mut part = self.part.lock();
        let known = part.as_ref().filter(is_current).filter(|part| part.choice == *choice).map(|part| &part.snapshot);
        let snapshot = known.cloned().unwrap_or_else(|| whole.among(|repo| roots.contains(&repo.root), unmissed));
        let (choice, kept) = (choice.clone(), Arc::clone(&snapshot));
        *part = Some(Participants { relations: Arc::clone(&relations), gone, choice, snapshot: kept });
        Ok(Look { snapshot, catalog, relations: Some(relations) })
    }

    /// Waits while git rewrites a working tree, which may stand still halfway for as long as a whole answer takes.
    /// If git is not done in time, the snapshot is outdated and comes with git's lock.
    pub fn look_between_checkouts(&self, asker: Asker, budget: &Budget) -> Result<(Look, Option<PathBuf>)> {
        loop {
            let look = self.look(asker)?;
            let in_progress = || look.snapshot.checkouts().iter().find_map(|it| git::checkout_in_progress(&it.root));
            let may_end = |(_, age): (PathBuf, Duration)| age < LONGEST_CHECKOUT && !budget.is_half_spent();
            let Some((lock, age)) = in_progress() else { return Ok((look, None)) };
            look.snapshot.mark_outdated();
            if !may_end((lock.clone(), age)) {
                return Ok((look, Some(lock)));
            }
            while in_progress().is_some_and(may_end) {
                std::thread::sleep(LOCK_POLL);
            }
        }
    }

    pub fn resolver(&self, snapshot: &Arc<Snapshot>, request: &Request) -> Resolver {
        self.database.resolver(snapshot, &request.env, request.confined_to.is_some())
    }

    pub fn tidy(&self) {
        self.database.tidy();
        self.of_all_repos.tidy();
    }

    pub fn bundles(&self, catalog: &Catalog, request: &Request) -> Bundles {
        Bundles::new(Arc::clone(&self.library), catalog, request.sources.scip)
    }
}
