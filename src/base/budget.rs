//! What travels beside a request: its deadline, its cancellation and its progress.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::model::{Error, ErrorKind, Result};

/// Told what the engine is doing, in words for a person, and how many of how many steps are done.
pub type Progress = Box<dyn Fn(&str, Option<(usize, usize)>) + Send + Sync>;

/// The most that is held back from the servers, to write the answer in.
const MAX_RESERVE: Duration = Duration::from_millis(500);

/// Work of our own goes on for this long past the deadline, to make the most of what the servers said.
const OVERTIME: Duration = Duration::from_millis(350);
/// Work that is stopped still has to be wound up. What takes longer than this is stuck.
const WINDING_UP: Duration = Duration::from_millis(550);
/// However short a timeout is, finding the target gets this long.
const SHORTEST_LIMIT: Duration = Duration::from_secs(1);

pub struct Budget {
    clock: Arc<Clock>,
    timeout: Duration,
    progress: Progress,
    runtime: Handle,
}

/// The part of a budget that outlives a borrow of it.
pub struct Clock {
    /// When the time began, less any that did not count.
    started: Mutex<Instant>,
    until_deadline: Duration,
    until_limit: Duration,
    cancelled: CancellationToken,
    doing: Mutex<String>,
}

impl Clock {
    fn new(until_deadline: Duration, until_limit: Duration, cancelled: CancellationToken) -> Arc<Clock> {
        let (started, doing) = (Mutex::new(Instant::now()), Mutex::new("waiting for other questions".to_owned()));
        Arc::new(Clock { started, until_deadline, until_limit, cancelled, doing })
    }

    /// Whether all work must stop, and not only the waiting for servers.
    pub fn is_over(&self) -> bool {
        self.cancelled.is_cancelled() || self.started.lock().elapsed() > self.until_limit
    }

    /// Ends when an answer is overdue, with the error to give in its place.
    pub async fn overdue(&self) -> Error {
        while let Some(rest) = { (self.until_limit + WINDING_UP).checked_sub(self.started.lock().elapsed()) } {
            tokio::time::sleep(rest).await;
        }
        ErrorKind::Refused.because(format!("time ran out while {}; ask again, or raise `--timeout`", self.doing.lock()))
    }
}

impl Budget {
    /// Must be called inside the runtime that the servers are to run on.
    pub fn new(timeout: Duration, progress: Progress) -> Budget {
        let until_deadline = timeout.saturating_sub((timeout / 20).min(MAX_RESERVE));
        let clock = Clock::new(until_deadline, timeout.max(SHORTEST_LIMIT) + OVERTIME, CancellationToken::new());
        Budget { clock, timeout, progress, runtime: Handle::current() }
    }

    /// For a step that may take up to `most`, and must leave half of the time for the rest.
    pub fn part(&self, most: Duration) -> Budget {
        let timeout = most.min(self.remaining() / 2);
        let until_limit = self.clock.until_limit.saturating_sub(self.clock.started.lock().elapsed());
        let clock = Clock::new(timeout, until_limit, self.clock.cancelled.clone());
        Budget { clock, timeout, progress: Box::new(|_, _| {}), runtime: self.runtime.clone() }
    }

    pub fn clock(&self) -> Arc<Clock> {
        Arc::clone(&self.clock)
    }

    pub fn is_over(&self) -> bool {
        self.clock.is_over()
    }

    pub fn cancel_on_drop(&self) -> DropGuard {
        self.clock.cancelled.clone().drop_guard()
    }

    pub fn deadline(&self) -> Instant {
        let Clock { started, until_deadline, cancelled, .. } = &*self.clock;
        if cancelled.is_cancelled() { Instant::now() } else { *started.lock() + *until_deadline }
    }

    pub fn remaining(&self) -> Duration {
        self.deadline().saturating_duration_since(Instant::now())
    }

    pub fn is_spent(&self) -> bool {
        self.remaining().is_zero()
    }

    pub fn is_half_spent(&self) -> bool {
        self.remaining() < self.timeout / 2
    }

    pub fn check_cancelled(&self) -> Result<()> {
        if self.clock.cancelled.is_cancelled() {
            Err(ErrorKind::Refused.because("the request was cancelled"))
        } else {
            Ok(())
        }
    }

    pub fn report(&self, doing: &str) {
        tracing::debug!("{doing}");
        doing.clone_into(&mut self.clock.doing.lock());
        (self.progress)(doing, None);
    }

    /// Passes on about a hundred of the steps.
    pub fn report_share(&self, doing: &str, done: usize, total: usize) {
        if done == total || done.is_multiple_of(total / 100 + 1) {
            self.report_steps(doing, done, total);
        }
    }

    pub fn report_steps(&self, doing: &str, done: usize, total: usize) {
        (self.progress)(doing, Some((done, total)));
    }

    /// Blocks on `work` until it is done, time runs out or the request is cancelled.
    pub fn wait<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let deadline = self.deadline().into();
        self.block_on(async { tokio::time::timeout_at(deadline, work).await.ok() }).flatten()
    }

    /// Blocks on `work` with the clock stopped. A download cut short by every deadline would never finish.
    pub fn wait_untimed<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        const LONGEST: Duration = Duration::from_hours(24);
        let paused = Instant::now();
        *self.clock.started.lock() += LONGEST;
        let outcome = self.block_on(work);
        *self.clock.started.lock() -= LONGEST.saturating_sub(paused.elapsed());
        outcome
    }

    fn block_on<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        self.runtime.block_on(self.clock.cancelled.run_until_cancelled(work))
    }
}
