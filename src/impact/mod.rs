//! What can a change break, and which tests show whether it did? `docs/editing.md` gives the rules.

mod cases;
mod changes;
mod commands;
mod data;
mod diffs;
mod doubt;
mod expand;
mod gate;
mod inert;
mod instances;
mod loads;
mod node;
mod orphans;
mod rank;
mod recording;
mod report;
mod rerouted;
mod set_up;
mod sides;
mod spread;
mod worlds;

use std::path::PathBuf;

use crate::audit::{self, Finding, Verdict};
use crate::base::model::{BrokenUses, Edge, ErrorKind, Impact, Relation, Result, Role, Site, Sites, Subject};
use crate::locate;
use crate::query::Query;
use node::{Layouts, Node};
use spread::Horizon;

pub use diffs::{DiffContent, FileChange, from_git as working_changes};
pub use recording::{clear as clear_recording, import as import_recording};

pub fn impact(query: &Query, subject: &Subject, max_depth: Option<u32>) -> Result<Impact> {
    if max_depth == Some(0) {
        return Err(ErrorKind::Usage.because("depth must be at least 1"));
    }
    let files = Layouts::new(query);
    let changed = match subject {
        Subject::Targets(_) => Vec::new(),
        Subject::Diff(range) => diffs::from_git(query, range.as_deref())?,
        Subject::Patch(patch) => diffs::from_patch(query, patch)?,
    };
    let changes = match subject {
        Subject::Targets(targets) => changes::of_targets(&files, targets)?,
        Subject::Diff(_) | Subject::Patch(_) => changes::of_files(&files, &changed),
    };
    // The type checkers get the time that is left, so only what needs none of them comes before the search.
    let survey = gate::survey(query, &changed, &changes);
    let spread = spread::spread(&files, &changes, Horizon::Depth(max_depth));
    let answer = report::report(&files, &changes, &spread);
    let outcome = survey.decide(&changes);
    Ok(Impact { breaking: outcome.breaking(), breaks: outcome.breaks, undecided: outcome.undecided, ..answer })
}

/// What these changes affect, and the [`broken_uses`] of those that are not `unfinished`.
pub fn with_broken_uses(query: &Query, mut changed: Vec<FileChange>, unfinished: &[PathBuf]) -> (Impact, BrokenUses) {
    let files = Layouts::new(query);
    let mut changes = changes::of_files(&files, &changed);
    let affected = report::report(&files, &changes, &spread::spread(&files, &changes, Horizon::Depth(None)));
    changed.retain(|change| !unfinished.contains(&change.path));
    changes.revised.retain(|file| !unfinished.contains(&file.path));
    (affected, gate::survey(query, &changed, &changes).broken_uses())
}

/// What these changes break in any repo, as far as that shows without a type checker.
pub fn broken_uses(query: &Query, changed: &[FileChange]) -> BrokenUses {
    gate::survey(query, changed, &changes::of_files(&Layouts::without_spread(query), changed)).broken_uses()
}

/// The sites on one shortest path by which `from` reaches `target`.
pub fn path(query: &Query, target: &str, from: &str) -> Result<Sites> {
    let files = Layouts::new(query);
    let start = locate::resolve(query, from)?.symbol;
    let symbol = locate::resolve(query, target)?.symbol;
    let goal = files.holder(&start.source, start.def().name.start);
    let spread = spread::spread(&files, &changes::Changes::asked([symbol.clone()]), Horizon::Goal(&goal));
    let steps = spread.graph.paths(spread::distance).to(&goal);
    if steps.is_empty() {
        query.gaps.note(format!("no path was found from {}", query.show.id(&start)));
    }
    let site = |(depth, (used, step)): (u32, &(&Node, &spread::Dependence))| {
        let stand_in =
            || Finding::new(&step.source, step.span, Role::Read, Verdict::likely(&format!("by {}", step.kind)));
        let site = audit::site(query, &step.finding.as_deref().cloned().unwrap_or_else(stand_in))?;
        let edge = Edge { depth, calls: Some(files.describe(used).id), cycle: false };
        Some(Site { edge: Some(edge), certainty: step.certainty, ..site })
    };
    Ok(query.sites(Relation::Callers, &symbol, (1..).zip(&steps).filter_map(site).collect()))
}
