//! Changes to users' files: as edits to text, as a diff, as a stored plan, and as a transaction on disk.
//!
//! Nothing else in symnav writes into a repo.

mod diff;
mod journal;
mod plans;
mod progress;
mod recovery;
mod steps;

use serde::{Deserialize, Serialize};

use crate::base::model::Span;

pub use diff::{DiffSide, hunks};
pub use journal::{Journal, Journals};
pub use plans::{Plans, StoredPlan, Write};
pub use steps::{Step, check_writable, hash, is_linked, replace};

/// Replaces a stretch of a file's decoded text.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Edit {
    pub span: Span,
    pub text: String,
}

/// The edits of one file, in order and apart from each other.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Edits(Vec<Edit>);

impl Edits {
    /// Says whether it was taken. An edit that is there already is, and one that overlaps another is not.
    pub fn add(&mut self, edit: Edit) -> bool {
        let Err(place) = self.0.binary_search(&edit) else { return true };
        let is_free = !self.touches(edit.span);
        if is_free {
            self.0.insert(place, edit);
        }
        is_free
    }

    pub fn touches(&self, span: Span) -> bool {
        let from = self.0.partition_point(|it| it.span.end < span.start);
        let mut near = self.0[from..].iter().take_while(|it| it.span.start <= span.end);
        near.any(|it| it.span == span || (it.span.start < span.end && span.start < it.span.end))
    }

    /// What replaces exactly this span.
    pub fn text_for(&self, span: Span) -> Option<&str> {
        self.0.binary_search_by_key(&span, |edit| edit.span).ok().map(|index| self.0[index].text.as_str())
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Edit> {
        self.0.iter()
    }

    /// Nothing, if an edit does not lie in `text`.
    pub fn apply(&self, text: &str) -> Option<String> {
        let (mut edited, mut done) = (String::with_capacity(text.len()), 0);
        for Edit { span, text: new } in &self.0 {
            edited.extend([text.get(done..span.range().start)?, new]);
            done = span.range().end;
        }
        Some(edited + text.get(done..)?)
    }

    /// One stretch of `text`, with the edits that lie in it.
    pub fn apply_within(&self, text: &str, span: Span) -> String {
        let (mut edited, mut done) = (String::new(), span.range().start);
        for edit in self.0[self.0.partition_point(|it| it.span.start < span.start)..]
            .iter()
            .take_while(|it| span.covers(it.span))
        {
            edited.extend([&text[done..edit.span.range().start], &edit.text]);
            done = edit.span.range().end;
        }
        edited + &text[done..span.range().end]
    }

    /// Takes the place of the edits that lie in it.
    pub fn add_around(&mut self, edit: Edit) {
        self.0.retain(|inner| !edit.span.covers(inner.span));
        self.add(edit);
    }

    /// Where each edit's text ends up.
    pub fn results(&self) -> Vec<Span> {
        let mut shift = 0_i64;
        let result = |Edit { span, text }: &Edit| {
            let start = (i64::from(span.start) + shift).unsigned_abs() as usize;
            shift += i64::from(text.len() as u32) - i64::from(span.end - span.start);
            Span::from(start..start + text.len())
        };
        self.0.iter().map(result).collect()
    }

    /// Where an offset ends up, given the [`results`](Edits::results). One inside an edit goes to its start.
    pub fn follow(&self, results: &[Span], offset: u32) -> u32 {
        let passed = self.0.partition_point(|it| it.span.end <= offset);
        match (self.0.get(passed).filter(|it| it.span.start <= offset), passed.checked_sub(1)) {
            (Some(_), _) => results[passed].start,
            (None, Some(last)) => results[last].end + (offset - self.0[last].span.end),
            (None, None) => offset,
        }
    }
}
