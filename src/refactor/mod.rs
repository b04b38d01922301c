//! Plans an edit, and writes nothing but the plan. `docs/editing.md` gives the rules.

mod apply;
mod choices;
mod comparisons;
mod components;
mod copies;
mod declarators;
mod delete;
mod dependencies;
mod draft;
mod edited;
mod effects;
mod extents;
mod family;
mod files;
mod imports;
mod initialisers;
mod links;
mod listings;
mod moves;
mod namesakes;
mod occurrences;
mod own_names;
mod paths;
mod places;
mod positions;
mod preview;
mod proposal;
mod receivers;
mod relocate;
mod rename;
mod respelling;
mod shapes;
mod signature;
mod stand_ins;
mod surroundings;
mod symbols;
mod ties;
mod unspelled;
mod verify;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;

use crate::base::model::{Coverage, DiffHunk, EditedFile, FileChange, GapKind, MASKED, Plan, Refactoring, Result};
use crate::base::text::Saved;
use crate::edit::{self, DiffSide, Plans, StoredPlan};
use crate::lang::Language;
use crate::locate;
use crate::query::Query;
use crate::workspace::File;
use draft::{Draft, moved_files};
use edited::EditedText;
use preview::Preview;

pub use apply::{apply, undo};
pub use delete::objections_to_deleting;

pub fn plan(query: &Query, refactoring: &Refactoring) -> Result<Plan> {
    let mut draft = match refactoring {
        Refactoring::Rename { target, new_name, choices } => rename::rename(query, target, new_name, choices)?,
        Refactoring::Signature { target, change, choices } => signature::change(query, target, change, choices)?,
        Refactoring::Move { from, to, choices } => match &from[..] {
            [one] if names_path(query, one) => moves::move_path(query, one, to, choices)?,
            symbols => relocate::move_symbols(query, symbols, to, choices)?,
        },
        Refactoring::Delete { targets, choices } => delete::delete(Draft::new(query, choices)?, targets)?,
        Refactoring::Replace { target, text, choices } => symbols::replace(Draft::new(query, choices)?, target, text)?,
        Refactoring::Insert { target, text, before, choices } => {
            symbols::insert(Draft::new(query, choices)?, target, text, *before)?
        }
    };
    copies::mind_vendored(&mut draft);
    draft.settle()?;
    let outcomes = draft.outcomes()?;
    let preview = Preview::new(&draft, &outcomes);
    preview.check()?;
    let unlinked = if draft.rewrites_imports {
        let unloaded = effects::doubts(&preview).into_iter().filter_map(|doubt| draft.blocker_for(&doubt));
        links::check(&preview)?.into_iter().chain(unloaded).collect()
    } else {
        Vec::new()
    };
    let watched = apply::lines_with(query, &draft.words);
    let verify::VerifyOutcome { verification, errors, blockers } = verify::verify(&preview);

    let coverage = query.account.coverage(draft.certainties.iter().copied());
    let blockers = [draft.blockers.clone(), unlinked, blockers, blind_spots(&draft, &coverage)].concat();

    let (files, hunks) = show(&draft, &outcomes);
    let repos: BTreeSet<_> = draft.paths().map(|it| query.snapshot.repo_of(it).root.clone()).collect();
    let stored = StoredPlan {
        title: draft.title.clone(),
        root: query.snapshot.root.clone(),
        repos: Vec::from_iter(repos),
        blockers: blockers.clone(),
        files: files.clone(),
        carried: carried(&draft, &outcomes)?,
        writes: outcomes.into_iter().map(|it| it.write).collect(),
        moves: draft.moves.clone(),
        created: draft.created.clone(),
        removed: hashes(query, draft.removed.iter())?,
        watched,
        words: draft.words.clone(),
    };
    let id = Plans::of(&query.config.home).save(&stored)?;
    let Draft { title, groups, leftovers, downstream, .. } = draft;
    Ok(Plan {
        id,
        title,
        blockers,
        groups,
        verification,
        errors,
        files,
        hunks,
        leftovers,
        downstream,
        coverage,
        notes: query.account.notes(),
    })
}

/// Whether a plan may change the file at `path`, which is no dependency's and no build's.
pub fn may_edit(query: &Query, path: &Path) -> bool {
    draft::check_ours(query, path).is_ok()
}

/// Whether the input of a move is a path, or else is plainly meant for one.
fn names_path(query: &Query, input: &str) -> bool {
    let is_like_path =
        !input.contains([':', '#']) && (input.contains('/') || Language::from_path(Path::new(input)).is_some());
    locate::path_named(query, input).is_ok()
        || query.dir.join(input).is_symlink()
        || (is_like_path && locate::resolve(query, input).is_err())
}

/// Why the plan may have missed a use without listing it.
fn blind_spots(draft: &Draft, coverage: &Coverage) -> Vec<String> {
    let query = draft.query;
    let may_hide_uses = |kind| kind == GapKind::SkippedFile || (kind == GapKind::Timeout && query.files.were_missed());
    let gaps = coverage.gaps.iter().filter(|gap| !draft.words.is_empty() && may_hide_uses(gap.kind));
    // Whoever knows the encoding can decide that one.
    let gaps = gaps.filter(|gap| query.files.encoding_gap().as_ref() != Some(gap));
    let changed = query.snapshot.is_outdated().then(|| "files changed while the plan was made; ask again".to_owned());
    let doubts = query.files.left_out_note().into_iter().chain(query.files.encoding_gap().map(|gap| gap.message));
    let doubts = doubts.filter(|_| !draft.words.is_empty()).filter_map(|why| draft.blocker_for(&why));
    gaps.map(|gap| format!("{}; {}", gap.message, gap.fix)).chain(doubts).chain(changed).collect()
}

/// The hashes of the files that are moved as they are.
fn carried(draft: &Draft, outcomes: &[EditedText]) -> Result<BTreeMap<PathBuf, String>> {
    let edited: BTreeSet<_> = outcomes.iter().map(|it| it.write.path.as_path()).collect();
    hashes(draft.query, moved_files(draft.query, &draft.moves).filter(|file| !edited.contains(&*file.path)))
}

fn hashes<'f>(query: &Query, files: impl Iterator<Item = &'f Arc<File>>) -> Result<BTreeMap<PathBuf, String>> {
    let hashed = |path: &Path| {
        let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", query.show.path(path)))?;
        Ok((path.to_owned(), edit::hash(&bytes)))
    };
    files.map(|it| hashed(&it.path)).collect()
}

/// A diff within one repo applies at its root. One across repos starts each path with the repo's name.
fn show(draft: &Draft, outcomes: &[EditedText]) -> (Vec<EditedFile>, Vec<DiffHunk>) {
    let snapshot = draft.query.snapshot;
    let moved = moved_files(draft.query, &draft.moves).map(|it| &*it.path);
    let outcomes: BTreeMap<_, _> = outcomes.iter().map(|it| (it.write.path.as_path(), it)).collect();
    let removed: BTreeMap<_, _> = draft
        .removed
        .iter()
        .filter_map(|it| Some((&*it.path, Saved::for_diff_of(&std::fs::read(&it.path).ok()?))))
        .collect();
    let whole = removed.keys().copied().chain(draft.created.keys().map(PathBuf::as_path));
    let paths: BTreeSet<_> = outcomes.keys().copied().chain(moved).chain(whole).collect();
    let repo = |path| &snapshot.repo_of(path).name;
    let is_across = paths.iter().any(|it| Some(repo(it)) != paths.first().map(|first| repo(first)));
    let shown = |path: &Path| {
        if is_across {
            format!("{}/{}", snapshot.repo_of(path).name, snapshot.display(path))
        } else {
            snapshot.display(path)
        }
    };
    let (mut files, mut hunks) = (Vec::new(), Vec::new());
    for path in paths {
        let (to, outcome) = (draft.destination(path), outcomes.get(path));
        let (old, new, change) = match (draft.created.get(path), removed.get(path)) {
            (Some(text), _) => ("", text.as_str(), Some(FileChange::Created)),
            (_, Some(text)) => (text.as_str(), "", Some(FileChange::Deleted)),
            _ => outcome.map_or(("", "", None), |it| (&it.old_for_diff, &it.new_for_diff, None)),
        };
        let [old_masked, new_masked] = [old, new].map(|text| draft.query.show.masked(text));
        let diff = |old_shown: &str, new_shown: &str| {
            edit::hunks(
                DiffSide { path: &shown(path), text: old, shown: old_shown },
                DiffSide { path: &shown(&to), text: new, shown: new_shown },
                change,
            )
        };
        let visible = diff(old_masked.as_deref().unwrap_or(old), new_masked.as_deref().unwrap_or(new));
        if (old_masked.is_some() || new_masked.is_some()) && visible != diff(old, new) {
            draft
                .query
                .gaps
                .note(format!("{MASKED}; `apply` writes the true bytes, and `git apply` would refuse this diff"));
        }
        hunks.extend(visible);
        files.push(EditedFile {
            repo: repo(path).clone(),
            path: snapshot.display(path),
            to: (to != path).then(|| snapshot.display(&to)),
            edits: outcome.map_or(usize::from(change.is_some()), |it| it.write.edits.iter().len()),
            change,
        });
    }
    (files, hunks)
}
