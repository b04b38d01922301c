//! Finds symbols by name, and code, docs and commits by their words or their meaning; draws maps of a repo, and
//! gathers the context for a task. All of it rests on one persistent index, and none of it asks a server.

mod commits;
mod context;
mod find;
mod index;
mod lexical;
mod map;
mod semantic;

use std::sync::Arc;

use crate::base::budget::Budget;
use crate::base::config::Config;
use crate::base::model::Request;
use crate::query::{Account, Files, Gaps, Presenter, Query, RepoScope};
use crate::workspace::Snapshot;

pub use context::context;
pub use find::search;
pub use index::{Index, IndexScheduler, IndexWork, index};
pub use lexical::is_markdown;
pub use map::map;
pub use semantic::{Embedders, EmbeddingUnit, Semantic};

/// The index, and those parts of a query that a search needs.
#[derive(Clone, Copy)]
pub struct Corpus<'a> {
    pub index: &'a Index,
    request: &'a Request,
    budget: &'a Budget,
    config: &'a Config,
    snapshot: &'a Arc<Snapshot>,
    scope: &'a RepoScope<'a>,
    files: &'a Files<'a>,
    show: &'a Presenter<'a>,
    gaps: &'a Gaps<'a>,
    account: Account<'a>,
}

impl<'a> Corpus<'a> {
    pub fn new(query: &Query<'a>, index: &'a Index) -> Corpus<'a> {
        let Query { request, budget, config, snapshot, scope, files, show, gaps, account, .. } = *query;
        Corpus { index, request, budget, config, snapshot, scope, files, show, gaps, account }
    }
}
