//! Keeps a workspace's index, and then its vectors, up to the latest revision on one thread.

use std::sync::Arc;
use std::time::Duration;

use super::IndexWork;
use crate::base::budget::Budget;
use crate::base::config::Config;
use crate::base::model::Environment;
use crate::search::Index;
use crate::search::semantic::{FillMode, Semantic};
use crate::workspace::Snapshot;

/// It waits this long, so that it does not compete with the question that started it or with the next, and writes a
/// burst of edits once.
const DELAY: Duration = Duration::from_secs(1);
const PATIENCE: Duration = Duration::from_hours(24);

#[derive(Default)]
pub(super) struct Background {
    /// The last revision that it took on.
    attempted: Option<u64>,
    next: Option<RefreshJob>,
    is_running: bool,
}

struct RefreshJob {
    snapshot: Arc<Snapshot>,
    config: Config,
    env: Environment,
    budget: Budget,
}

impl Index {
    pub fn refresh_in_background(self: &Arc<Index>, snapshot: &Arc<Snapshot>, config: &Config, env: &Environment) {
        let mut background = self.background.lock();
        if background.attempted.replace(snapshot.revision) == Some(snapshot.revision) {
            return;
        }
        let scheduler = Arc::clone(&self.scheduler);
        let budget = Budget::new(PATIENCE, Box::new(move |_, _| scheduler.give_way()));
        background.next =
            Some(RefreshJob { snapshot: Arc::clone(snapshot), config: config.clone(), env: env.clone(), budget });
        if let Some(Ok(thread)) = (!background.is_running).then(|| crate::base::threads::pool(1)) {
            background.is_running = true;
            let index = Arc::clone(self);
            thread.spawn(move || index.run_jobs());
        }
    }

    /// The next answer starts the background even if the tree has not changed.
    pub fn refresh_again(&self) {
        self.background.lock().attempted = None;
    }

    fn run_jobs(&self) {
        let _after_panic = scopeguard::guard_on_unwind((), |()| self.background.lock().is_running = false);
        loop {
            std::thread::sleep(DELAY);
            let mut background = self.background.lock();
            background.is_running = background.next.is_some();
            let Some(RefreshJob { snapshot, config, env, budget }) = background.next.take() else { return };
            drop(background);
            let work = IndexWork { index: self, snapshot: &snapshot, config: &config, env: &env, budget: &budget };
            snapshot.prepare_scans(|| !snapshot.is_outdated());
            let turn = self.scheduler.enter(budget.deadline());
            if !snapshot.is_outdated() {
                self.write_or_notice(&snapshot, &budget, config.cache_limit, true);
                drop(turn);
                // The allocator would keep what indexing has freed until the next question.
                mimalloc::collect(true);
                // Answers tell of a failure, with the share that is embedded.
                Semantic::of(work).ok().flatten().map(|it| it.fill(FillMode::Background));
            }
        }
    }
}
