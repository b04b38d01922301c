//! Decides which of the bundles for one repo, root and indexer is current.
//!
//! It is a function of the entries alone, and entries are only ever added whole or deleted. So any number of
//! servers agree, with no lock and no pointer to swap.

use serde::{Deserialize, Serialize};

use crate::base::model::IndexSummary;
use crate::scip::History;

/// How many are kept of the main line, the current one included, and as many again of side branches.
const KEPT: usize = 3;

/// A bundle's entry in a store. It is stored, so a new field needs a default.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[expect(clippy::struct_field_names, reason = "a commit has a time too")]
pub struct Published {
    pub id: String,
    pub summary: IndexSummary,
    pub history: History,
    pub size: u64,
    /// In microseconds since 1970.
    pub published_at: u64,
}

impl Published {
    pub fn slot(&self) -> (&str, &str, &str) {
        self.summary.slot()
    }

    fn descends_from(&self, other: &Published) -> bool {
        other.summary.commit.as_ref().is_some_and(|commit| {
            self.history.ancestors.iter().any(|it| commit.starts_with(it) || it.starts_with(commit))
        })
    }
}

/// `all` share a slot.
pub(super) fn current<'a>(all: &[&'a Published]) -> Option<&'a Published> {
    ranked(all, false).into_iter().next()
}

pub(super) fn surplus<'a>(all: &[&'a Published]) -> Vec<&'a Published> {
    [false, true].into_iter().flat_map(|side| ranked(all, side).into_iter().skip(KEPT)).collect()
}

/// The best first: no ancestor of another, then by the commit's time, or the upload's where that is unknown.
fn ranked<'a>(all: &[&'a Published], of_side_branches: bool) -> Vec<&'a Published> {
    let mut line: Vec<_> = all.iter().copied().filter(|it| it.history.is_side_branch == of_side_branches).collect();
    let rank = |published: &Published| {
        let mut same_commit = all.iter().filter(|other| other.summary.commit == published.summary.commit);
        let time = same_commit.find_map(|it| it.summary.committed_at).unwrap_or(published.published_at / 1_000_000);
        let is_overtaken =
            all.iter().any(|other| other.history.is_side_branch == of_side_branches && other.descends_from(published));
        std::cmp::Reverse((
            !is_overtaken,
            time,
            published.summary.has_source,
            published.published_at,
            published.id.clone(),
        ))
    };
    line.sort_by_cached_key(|it| rank(it));
    line
}
