//! Ranks symbols by how well their names match.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::{FilteredSearch, MAX_HITS};
use crate::base::model::{Gap, GapKind, SearchHit, some_of};
use crate::search::lexical::NameQuery;

/// Fewer files or hits take less time than waking another thread does.
const WORTH_A_THREAD: usize = 2_000;

impl FilteredSearch<'_> {
    pub(super) fn by_name(&self, text: &str) -> Vec<SearchHit> {
        let (views, query) = (self.views(), NameQuery::new(text));
        let files: Vec<_> = views.iter().flat_map(|view| view.files.values()).collect();
        let in_file = |index: usize| {
            let (file, symbols) = files[index];
            let signatures = symbols.name_signatures().iter().enumerate();
            let mut near = signatures.filter(|(_, it)| query.may_match(it) && self.admits_kind(it.kind)).peekable();
            let is_test = (near.peek().is_some() && self.admits(file)).then(|| self.is_test(&file.path))?;
            let query = &query;
            Some(near.filter_map(move |(ordinal, _)| {
                let record = symbols.record(ordinal);
                let is_minor = !(record.kind.is_callable() || record.kind.is_type());
                let place = (file.path.as_os_str(), record.line, record.column);
                Some(((query.likeness(record, &file.path)?, is_test, is_minor, record.name.len(), place), file, record))
            }))
        };
        let mut found: Vec<_> =
            (0..files.len()).into_par_iter().with_min_len(WORTH_A_THREAD).filter_map(in_file).flatten_iter().collect();
        let hiding = files
            .par_iter()
            .with_min_len(WORTH_A_THREAD)
            .filter(|(file, symbols)| symbols.may_hide(query.name()) && self.admits(file));
        self.note_syntax_errors(hiding.map(|(file, _)| self.corpus.snapshot.display(&file.path)).collect());
        found.sort_unstable_by_key(|(order, ..)| *order);
        found.truncate(MAX_HITS + 1);
        found
            .into_par_iter()
            .with_min_len(WORTH_A_THREAD)
            .map(|(order, file, record)| self.hit(file, record, Some(order.0)))
            .collect()
    }

    /// Code that the parser could not follow may define a name without being a symbol.
    fn note_syntax_errors(&self, paths: BTreeSet<String>) {
        if !paths.is_empty() {
            let message = format!("the parser could not follow the code around that name in {}", some_of(paths));
            self.corpus.gaps.add(Gap::new(
                GapKind::SyntaxError,
                message,
                "search with mode `regex`, or read those files",
            ));
        }
    }
}
