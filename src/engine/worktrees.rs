//! A linked worktree is a workspace of its own. An agent often works in one while its server stays in the main
//! checkout, so a question is sent to where its target lies, or else is told which checkout answered.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::base::git::{self, Git};
use crate::base::model::{Environment, Request, Target, some_of};
use crate::workspace::{self, checkout_around};

/// For how long a worktree that held work is taken to hold it still.
const REMEMBERED: Duration = Duration::from_mins(1);

/// The request as it would be asked in the other worktree that one of its targets lies in, if any does.
pub(super) fn redirected(request: &Request) -> Option<Request> {
    let (dir, env) = (workspace::real_dir(&request.dir).ok()?, &request.env);
    let root = workspace::find_root(&dir, env).ok()?;
    let own = checkout_around(&dir, env).unwrap_or(&root);
    let place = |path: &str| match path.split_once("//") {
        Some((name, rest)) if !name.is_empty() && !own.ends_with(name) => {
            Some(Git::new(own, env).other_worktrees().into_iter().find(|it| it.ends_with(name))?.join(rest))
        }
        _ => [&dir, &root].into_iter().find_map(|base| dunce::canonicalize(base.join(path)).ok()),
    };
    let is_worktree = |folder: &&Path| {
        let is_sibling = || git::common_directory(folder).is_some_and(|it| Some(it) == git::common_directory(own));
        (git::is_linked_worktree(folder) && folder.starts_with(&root)) || is_sibling()
    };
    let mut question = request.question.clone();
    let (worktree, first) = question.targets().into_iter().find_map(|target| {
        let place = place(&path_in(target)?)?;
        Some((place.ancestors().take_while(|folder| *folder != own).find(is_worktree)?.to_owned(), place))
    })?;
    for target in question.targets() {
        let Some(path) = path_in(target) else { continue };
        let place = place(&path).unwrap_or_else(|| dir.join(&path));
        if place.starts_with(&worktree) {
            let slash = if path.ends_with('/') { "/" } else { "" };
            *target = target.replacen(&path, &format!("{}{slash}", place.display()), 1);
        }
    }
    let dir = workspace::marked_root(&first, env).unwrap_or(worktree);
    Some(Request { dir, question, ..request.clone() })
}

/// The part of a target that is a path through some folder.
fn path_in(target: &str) -> Option<String> {
    let parsed = Target::parse(target).ok();
    let path = parsed.as_ref().and_then(Target::path).unwrap_or(target);
    path.contains('/').then(|| path.to_owned())
}

/// The other worktrees of one checkout that were seen to hold work, and when.
#[derive(Default)]
pub(super) struct BusyWorktrees(Mutex<FxHashMap<PathBuf, Instant>>);

impl BusyWorktrees {
    /// Says which checkout answers, if the asker may have meant another.
    pub fn note(&self, root: &Path, env: &Environment) -> Option<String> {
        let own = checkout_around(root, env)?;
        self.0.lock().retain(|_, seen| seen.elapsed() < REMEMBERED);
        let holds_work = |other: &PathBuf| {
            let is_busy = self.0.lock().contains_key(other) || Git::new(other, env).holds_work(Git::new(own, env));
            if is_busy {
                self.0.lock().entry(other.clone()).or_insert_with(Instant::now);
            }
            is_busy
        };
        let busy: Vec<_> = Git::new(own, env).other_worktrees().into_par_iter().filter(holds_work).collect();
        (!busy.is_empty()).then(|| {
            format!(
                "this answers for the checkout at {}, and other worktrees hold changes: {}; to ask about one, pass it as `dir` (`-C`)",
                own.display(),
                some_of(busy.iter().map(|it| it.display()))
            )
        })
    }
}
