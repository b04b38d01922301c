//! Deals with an apply or an undo whose process died.
//!
//! It is rolled back only if everything is provably as that process left it. Once the user has done anything
//! more, the half-done state is theirs, and is only told of.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::journal::{APPLIED, APPLYING, Journal, Journals, STAGED, STRANDED, UNDOING, reversed, try_lock};
use super::progress::StepProgress;
use super::steps::{self, Step};
use crate::base::model::{count, some_of};
use crate::workspace::Snapshot;

/// What was found.
#[derive(Default)]
pub struct Recovery {
    pub notes: Vec<String>,
    pub has_written: bool,
}

impl Journals<'_> {
    /// `held` are the repos that the caller has locked.
    pub fn recover(&self, snapshot: &Snapshot, held: &[PathBuf]) -> Recovery {
        let mut recovery = Recovery::default();
        for state in [APPLYING, UNDOING] {
            for name in self.names(state) {
                let folder = self.folder_of(state, &name);
                let journal = match self.read(state, &name) {
                    Ok(journal) => journal,
                    Err(why) => {
                        recovery.notes.extend(folder.exists().then_some(why.message));
                        continue;
                    }
                };
                let is_seen = |repo: &PathBuf| snapshot.checkouts().iter().any(|it| it.root == *repo);
                if journal.root != snapshot.root && !journal.repos.iter().any(is_seen) {
                    continue;
                }
                let others = journal.repos.iter().filter(|repo| !held.contains(repo));
                let locks: Option<Vec<_>> = others.map(|root| try_lock(root).ok().flatten()).collect();
                if locks.is_none() || !folder.exists() {
                    continue;
                }
                let what = if state == UNDOING { "undo" } else { "apply" };
                let outcome = if journal.root == snapshot.root {
                    self.settle(&journal, state, &name, snapshot, &mut recovery.has_written)
                } else {
                    format!("may be half written here; ask in {} to settle it", journal.root.display())
                };
                recovery.notes.push(format!("an interrupted {what} of the plan {} {outcome}", journal.plan));
            }
        }
        recovery
    }

    /// Takes the journal out of its `state`, and says what became of the files.
    fn settle(
        &self,
        journal: &Journal,
        state: &str,
        name: &str,
        snapshot: &Snapshot,
        has_written: &mut bool,
    ) -> String {
        let (steps, before) =
            if state == UNDOING { (reversed(journal), APPLIED) } else { (journal.steps.clone(), STAGED) };
        let folder = self.folder_of(state, name);
        let Ok((begun, marked)) = StepProgress::read(&folder) else {
            return self.strand(state, name, "left no record of how far it came");
        };
        let taken = &steps[..steps::taken(&steps, begun)];
        if let Some(change) = self.change_since(marked, journal, &steps, taken.len(), &folder, snapshot) {
            let written: Vec<_> = taken.iter().filter_map(Step::changed_path).map(|it| snapshot.display(it)).collect();
            let planned = count(steps.iter().filter_map(Step::changed_path).count(), "file");
            let named = if written.is_empty() { String::new() } else { format!(" ({})", some_of(&written)) };
            return self.strand(
                state,
                name,
                &format!("had written {} of {planned}{named}, and {change} since", written.len()),
            );
        }
        *has_written = true;
        steps.iter().skip(taken.len()).take(1).for_each(Step::clear_up);
        let outcome = self.roll_back(name, taken, state, before);
        self.discard(STAGED, name);
        outcome.map_or_else(|why| format!("was rolled back, but {why}"), |()| "was rolled back".to_owned())
    }

    /// What shows that the user has moved on since the last mark, if anything does.
    fn change_since(
        &self,
        marked: SystemTime,
        journal: &Journal,
        steps: &[Step],
        taken: usize,
        folder: &Path,
        snapshot: &Snapshot,
    ) -> Option<String> {
        if std::fs::read_to_string(Journals::checkouts_file(folder)).ok() != Some(self.state_of(&journal.repos)) {
            return Some("something has been committed, staged or checked out".to_owned());
        }
        let torn = steps[..taken].last().and_then(|step| step.torn_file(folder));
        let undoing: Vec<_> = steps[..taken - usize::from(torn.is_some())].iter().rev().map(Step::reversed).collect();
        if let Err(why) = steps::check_all(&undoing).and_then(|()| steps::check_all(&steps[taken..])) {
            return Some(why.to_string());
        }
        let sources = snapshot.own_files().filter(|file| file.language.is_some() && Some(&*file.path) != torn);
        let mut written = sources.filter(|file| file.modified().is_some_and(|time| time > marked));
        let edited = written.find(|file| journal.repos.contains(&snapshot.repo_of(&file.path).root))?;
        Some(format!("{} has changed", snapshot.display(&edited.path)))
    }

    fn strand(&self, state: &str, name: &str, found: &str) -> String {
        let place = if self.shift(name, state, STRANDED).is_ok() { STRANDED } else { state };
        let kept = self.folder_of(place, name);
        format!(
            "{found}, so the files were left as they are; their contents before and after are in {}",
            kept.display()
        )
    }
}
