//! Writes a plan, exactly as it was shown or not at all, and takes one back.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::draft::{check_ours, moved_files};
use crate::base::model::{Applied, ErrorKind, Result, some_of};
use crate::base::os::mode_of;
use crate::base::text::{Saved, Words};
use crate::edit::{Journal, Journals, Plans, Step, StoredPlan, Write, hash};
use crate::query::Query;

/// The engine has taken the turn in the plan's repos, before it looked at the files.
pub fn apply(query: &Query, id: &str) -> Result<Applied> {
    let plan = Plans::of(&query.config.home).load(id)?;
    if !plan.blockers.is_empty() {
        return Err(ErrorKind::Refused.because(format!("the plan is blocked: {}", plan.blockers.join("; and "))));
    }
    let paths = plan.writes.iter().map(|it| &it.path).chain(plan.moves.iter().flat_map(|(from, to)| [from, to]));
    paths.chain(plan.created.keys()).chain(plan.removed.keys()).try_for_each(|it| check_ours(query, it))?;
    let mut contents = plan.writes.iter().map(|it| contents(query, it)).collect::<Result<Vec<_>>>()?.concat();
    contents.extend(plan.removed.keys().filter_map(|path| std::fs::read(path).ok()));
    contents.extend(plan.created.values().map(|text| text.clone().into_bytes()));
    check_uses(query, &plan)?;
    let written: BTreeSet<_> = plan.writes.iter().map(|it| it.path.as_path()).collect();
    let is_shown = |path: &Path| plan.carried.contains_key(path) || written.contains(path);
    if let Some(new) = moved_files(query, &plan.moves).find(|it| !is_shown(&it.path)) {
        return Err(stale(&format!("{} has appeared", query.show.path(&new.path))));
    }
    query.budget.check_cancelled()?;

    let writes = plan.writes.into_iter().map(|Write { path, before, after, .. }| Step::Write { path, before, after });
    let carried = plan.carried.into_iter().map(|(path, content)| Step::Expect { path, content });
    let mut steps: Vec<_> = writes.chain(carried).collect();
    steps.extend(plan.removed.into_iter().map(|(path, content)| Step::Remove { mode: mode_of(&path), path, content }));
    let new = plan.created.keys().chain(plan.moves.iter().map(|(_, to)| to));
    let missing: BTreeSet<_> = new.flat_map(|path| path.ancestors().skip(1).take_while(|it| !it.exists())).collect();
    steps.extend(missing.into_iter().map(|folder| Step::MakeFolder(folder.to_owned())));
    steps.extend(plan.created.into_iter().map(|(path, text)| Step::Create {
        path,
        content: hash(text.as_bytes()),
        mode: None,
    }));
    steps.extend(plan.moves.into_iter().map(|(from, to)| Step::Move { from, to }));
    let journal = Journal {
        plan: id.to_owned(),
        title: plan.title,
        root: plan.root,
        repos: plan.repos,
        files: plan.files,
        steps,
    };
    Journals::of(&query.config.home, &query.request.env).watched_by(&crash_point(query)).apply(&journal, &contents)?;
    Ok(report(query, journal, false))
}

pub fn undo(query: &Query, id: Option<&str>) -> Result<Applied> {
    // Many workspaces may have one registered repo, so an apply there counts only if it was planned here.
    let (root, checkouts) = (&query.snapshot.root, query.snapshot.checkouts());
    let is_inside = |repo: &PathBuf| repo.starts_with(root) && checkouts.iter().any(|it| it.root == *repo);
    let is_here = |journal: &Journal| journal.root == *root || journal.repos.iter().any(is_inside);
    let crash_point = crash_point(query);
    let journals = Journals::of(&query.config.home, &query.request.env).watched_by(&crash_point);
    Ok(report(query, journals.undo(id, is_here, || query.budget.is_spent())?, true))
}

fn report(query: &Query, Journal { plan, title, files, .. }: Journal, undone: bool) -> Applied {
    Applied {
        plan,
        title,
        undone,
        home: query.snapshot.repo_of(query.dir).name.clone(),
        files,
        notes: query.account.notes(),
    }
}

/// A file's bytes before and after.
fn contents(query: &Query, write: &Write) -> Result<[Vec<u8>; 2]> {
    let before = std::fs::read(&write.path).ok().filter(|it| hash(it) == write.before);
    let edited = |bytes: &[u8]| Saved::read(bytes).and_then(|it| it.encode(&write.edits.apply(&it.text)?));
    let after = before.as_deref().and_then(edited).filter(|it| hash(it) == write.after);
    before.zip(after).map(Into::into).ok_or_else(|| stale(&format!("{} has changed", query.show.path(&write.path))))
}

fn check_uses(query: &Query, plan: &StoredPlan) -> Result<()> {
    let now = lines_with(query, &plan.words);
    let differing: Vec<_> = now
        .iter()
        .filter(|(path, lines)| plan.watched.get(*path) != Some(lines))
        .map(|(path, _)| query.show.path(path))
        .collect();
    if differing.is_empty() {
        Ok(())
    } else {
        Err(stale(&format!("a new use may have appeared in {}", some_of(differing))))
    }
}

/// For each file that holds one of `words`, a hash of the lines that do.
pub(super) fn lines_with(query: &Query, words: &BTreeSet<String>) -> BTreeMap<PathBuf, String> {
    let finder = Words::new(words);
    let mut files = if words.is_empty() { Vec::new() } else { query.files.holding(words, None) };
    // A preview that is saved in the repo as a patch or a log is no use.
    files.retain(|it| it.language.is_some() || crate::syntax::Plain::of(&it.path, "") != crate::syntax::Plain::Prose);
    let lines = |file: &std::sync::Arc<crate::workspace::File>| {
        let text = query.snapshot.read(file).ok()?;
        let lines: Vec<_> = text.as_str().lines().filter(|it| finder.occur_in(it.as_bytes())).collect();
        let is_preview = file.language.is_none() && text.as_str().contains("\"blockers\"");
        (!is_preview).then(|| (file.path.to_path_buf(), hash(lines.join("\n").as_bytes())[..16].to_owned()))
    };
    let unsearched = query.files.unsearched().into_iter().map(|path| (path, "not searched".to_owned()));
    unsearched.chain(files.iter().filter_map(lines)).collect()
}

fn stale(why: &str) -> crate::base::model::Error {
    ErrorKind::Refused.because(format!("{why} since the plan was made, so nothing was written; ask for it again"))
}

/// Lets the tests of a debug build kill the process between any two steps.
fn crash_point(query: &Query) -> impl Fn() {
    let fatal =
        query.request.env.get("SYMNAV_CRASH_AT").filter(|_| cfg!(debug_assertions)).and_then(|it| it.parse().ok());
    let passed = Cell::new(0_usize);
    move || {
        passed.set(passed.get() + 1);
        if Some(passed.get()) == fatal {
            std::process::abort();
        }
    }
}
