//! Makes indexing go one job at a time, and give way to questions.

use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};

/// How long one step of a job gives way, so that a stream of questions cannot starve it.
const MAX_PAUSE: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct IndexScheduler {
    job: Mutex<()>,
    questions: Mutex<usize>,
    answered: Condvar,
}

impl IndexScheduler {
    /// To be held while a question is answered.
    pub fn ask(&self) -> impl Sized {
        *self.questions.lock() += 1;
        scopeguard::guard((), |()| {
            *self.questions.lock() -= 1;
            self.answered.notify_all();
        })
    }

    /// Waits for the job before, but not past the deadline.
    pub(super) fn enter(&self, deadline: Instant) -> Option<MutexGuard<'_, ()>> {
        self.job.try_lock_until(deadline)
    }

    /// For one step of a job that is too long to keep the others waiting.
    pub fn take_step(&self, deadline: Instant) -> impl Sized {
        self.give_way();
        scopeguard::guard(self.enter(deadline), |turn| turn.into_iter().for_each(MutexGuard::unlock_fair))
    }

    pub(super) fn give_way(&self) {
        self.answered.wait_while_for(&mut self.questions.lock(), |count| *count > 0, MAX_PAUSE);
    }
}
