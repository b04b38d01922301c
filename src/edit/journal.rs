//! Makes a plan's steps all happen or none, and keeps what is needed to undo them.
//!
//! A journal is a folder with its steps and every content that they name, and its state is the folder that it
//! lies in. It moves to `applying` or `undoing` before the first step and out after the last, so one that is
//! found there with its repos unlocked belongs to a process that died.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context;
use serde::{Deserialize, Serialize};

use super::progress::StepProgress;
use super::steps::{self, Step, check_all, hash};
use crate::base::config::{Home, parse_versioned, to_versioned};
use crate::base::git::Git;
use crate::base::model::{EditedFile, Environment, ErrorKind, Result};
use crate::base::os::sync_folder;
use crate::base::text::shorten;

const FORMAT: u32 = 1;
/// How many applies can be undone.
const KEPT: usize = 100;

/// The system has no lock that can be waited for with a deadline.
const LOCK_RETRY: Duration = Duration::from_millis(10);
/// A journal that has been staged for this long belongs to a process that died before its first step.
const ABANDONED_AFTER: Duration = Duration::from_hours(24);

pub(super) const STAGED: &str = "staged";
pub(super) const APPLYING: &str = "applying";
pub(super) const APPLIED: &str = "applied";
pub(super) const UNDOING: &str = "undoing";
/// Those that were not rolled back, or not whole. They are left for the user.
pub(super) const STRANDED: &str = "stranded";

#[derive(Serialize, Deserialize)]
pub struct Journal {
    pub plan: String,
    pub title: String,
    /// The workspace that the plan was made in.
    pub root: PathBuf,
    /// The roots of the repos that it writes in, in order.
    pub repos: Vec<PathBuf>,
    pub files: Vec<EditedFile>,
    pub steps: Vec<Step>,
}

pub struct Journals<'a> {
    folder: PathBuf,
    env: &'a Environment,
    before_step: &'a dyn Fn(),
}

/// While it lives, no other apply or undo runs in its repos.
pub struct Turn {
    _locks: Vec<File>,
}

impl<'a> Journals<'a> {
    pub fn of(home: &Home, env: &'a Environment) -> Journals<'a> {
        Journals { folder: home.data().join("journals"), env, before_step: &|| {} }
    }

    /// `before_step` is called before each step, and before the journal moves.
    pub fn watched_by(self, before_step: &'a dyn Fn()) -> Journals<'a> {
        Journals { before_step, ..self }
    }

    /// Waits for its turn, until `gives_up`. The lock is on each repo's folder itself, which leaves no file and
    /// binds every home.
    pub fn take_turn(repos: &[PathBuf], gives_up: impl Fn() -> bool) -> Result<Turn> {
        let lock = |root: &PathBuf| loop {
            match try_lock(root).with_context(|| format!("cannot lock {}", root.display()))? {
                Some(lock) => return Ok(lock),
                None if gives_up() => return Err(refused(&format!("another apply is running in {}", root.display()))),
                None => std::thread::sleep(LOCK_RETRY),
            }
        };
        Ok(Turn { _locks: repos.iter().map(lock).collect::<Result<_>>()? })
    }

    /// `contents` are all that the steps name. The caller must have its turn.
    pub fn apply(&self, journal: &Journal, contents: &[Vec<u8>]) -> Result<()> {
        check_all(&journal.steps).map_err(|why| refused(&why))?;
        let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default();
        let stamp = |time: Duration| format!("{:020}", time.as_micros());
        let name = format!("{}-{}", stamp(now), journal.plan);
        let abandoned = stamp(now.saturating_sub(ABANDONED_AFTER));
        self.names(STAGED).iter().filter(|it| **it < abandoned).for_each(|old| self.discard(STAGED, old));
        let stage = || {
            let folder = self.folder_of(STAGED, &name);
            fs::create_dir_all(&folder)?;
            let files = contents.iter().map(|it| (hash(it), &it[..]));
            for (name, content) in files.chain([("journal.json".to_owned(), &to_versioned(journal, FORMAT)[..])]) {
                let mut file = File::create(folder.join(name))?;
                file.write_all(content).and_then(|()| file.sync_all())?;
            }
            sync_folder(&folder)
        };
        stage()
            .inspect_err(|_| self.discard(STAGED, &name))
            .with_context(|| format!("cannot write a journal in {}", self.folder.display()))?;
        self.run(&name, &journal.repos, &journal.steps, [STAGED, APPLYING, APPLIED])
            .inspect_err(|_| self.discard(STAGED, &name))?;
        self.names(APPLIED).iter().rev().skip(KEPT).for_each(|old| self.discard(APPLIED, old));
        Ok(())
    }

    /// Undoes the last apply of `plan`, or else the last one that `is_here`.
    pub fn undo(
        &self,
        plan: Option<&str>,
        is_here: impl Fn(&Journal) -> bool,
        gives_up: impl Fn() -> bool,
    ) -> Result<Journal> {
        let is_of_plan = |name: &&String| plan.is_none_or(|it| name.split_once('-').is_some_and(|(_, id)| id == it));
        for name in self.names(APPLIED).iter().rev().filter(is_of_plan) {
            let journal = self.read(APPLIED, name)?;
            if plan.is_some() || is_here(&journal) {
                let _turn = Journals::take_turn(&journal.repos, gives_up)?;
                let steps = reversed(&journal);
                check_all(&steps).map_err(|why| refused(&format!("{why} since the apply")))?;
                self.run(name, &journal.repos, &steps, [APPLIED, UNDOING, STAGED])?;
                self.discard(STAGED, name);
                return Ok(journal);
            }
        }
        let what = plan.map_or("in this workspace".to_owned(), |it| format!("of the plan `{}`", shorten(it, 40)));
        Err(ErrorKind::NotFound.because(format!("there is no apply {what} to undo")))
    }

    /// Moves the journal through the three states as it takes the steps, or else back to the first.
    fn run(&self, name: &str, repos: &[PathBuf], steps: &[Step], [before, during, after]: [&str; 3]) -> Result<()> {
        (self.before_step)();
        let begin = || {
            let folder = self.folder_of(before, name);
            fs::write(Journals::checkouts_file(&folder), self.state_of(repos))?;
            let progress = StepProgress::start(&folder)?;
            self.shift(name, before, during).map(|()| progress)
        };
        let mut progress = begin().with_context(|| format!("cannot write in {}", self.folder.display()))?;
        let blobs = self.folder_of(during, name);
        let outcome = steps.iter().enumerate().try_for_each(|(index, step)| {
            (self.before_step)();
            step.take(&blobs, &mut || progress.mark(index))
        });
        (self.before_step)();
        let Err(why) = outcome.and_then(|()| self.shift(name, during, after)) else { return Ok(()) };
        match self.roll_back(name, &steps[..steps::taken(steps, progress.begun)], during, before) {
            Ok(()) => Err(refused(&why)),
            Err(worse) => Err(ErrorKind::Failure.because(format!("{why}; the other files were put back, but {worse}"))),
        }
    }

    /// Where a journal keeps the [state of its repos](Journals::state_of) from before its first step.
    pub(super) fn checkouts_file(journal: &Path) -> PathBuf {
        journal.join("checkouts")
    }

    pub(super) fn state_of(&self, repos: &[PathBuf]) -> String {
        repos.iter().map(|root| Git::new(root, self.env).state().unwrap_or_default() + "\n").collect()
    }

    pub(super) fn folder_of(&self, state: &str, name: &str) -> PathBuf {
        self.folder.join(state).join(name)
    }

    pub(super) fn roll_back(&self, name: &str, taken: &[Step], during: &str, before: &str) -> Result<(), String> {
        let blobs = self.folder_of(during, name);
        let failures: Vec<_> = taken.iter().rev().filter_map(|step| step.roll_back(&blobs).err()).collect();
        self.shift(name, during, if failures.is_empty() { before } else { STRANDED }).map_err(|why| why.to_string())?;
        let kept = self.folder_of(STRANDED, name);
        failures.is_empty().then_some(()).ok_or_else(|| {
            format!(
                "{}, and was left as it is; its contents before and after are in {}",
                crate::base::model::some_of(&failures),
                kept.display()
            )
        })
    }

    pub(super) fn shift(&self, name: &str, from: &str, to: &str) -> io::Result<()> {
        fs::create_dir_all(self.folder.join(to))?;
        fs::rename(self.folder_of(from, name), self.folder_of(to, name))?;
        sync_folder(&self.folder.join(to))
    }

    pub(super) fn discard(&self, state: &str, name: &str) {
        fs::remove_dir_all(self.folder_of(state, name)).ok();
    }

    /// Oldest first.
    pub(super) fn names(&self, state: &str) -> Vec<String> {
        let entries = fs::read_dir(self.folder.join(state)).into_iter().flatten().flatten();
        let mut names: Vec<_> = entries.filter_map(|it| it.file_name().into_string().ok()).collect();
        names.sort();
        names
    }

    pub(super) fn read(&self, state: &str, name: &str) -> Result<Journal> {
        let path: &Path = &self.folder_of(state, name).join("journal.json");
        parse_versioned(
            &fs::read(path).with_context(|| format!("cannot read {}", path.display()))?,
            FORMAT,
            &path.display(),
        )
    }
}

/// Nothing, if someone else has the lock.
pub(super) fn try_lock(root: &Path) -> io::Result<Option<File>> {
    let folder = File::open(root)?;
    match folder.try_lock() {
        Ok(()) => Ok(Some(folder)),
        Err(fs::TryLockError::WouldBlock) => Ok(None),
        Err(fs::TryLockError::Error(why)) => Err(why),
    }
}

pub(super) fn reversed(journal: &Journal) -> Vec<Step> {
    journal.steps.iter().rev().map(Step::reversed).collect()
}

fn refused(why: &dyn std::fmt::Display) -> crate::base::model::Error {
    ErrorKind::Refused.because(format!("{why}, so nothing was written"))
}
