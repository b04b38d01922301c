//! Which lines differ between two versions of a text. Line ends make no difference.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

use super::Text;
use crate::base::model::Span;

/// Lines of the old text, counted from 0, and the lines that took their place. One side may be empty.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hunk {
    pub old: Range<u32>,
    pub new: Range<u32>,
}

pub struct LineChanges<'a> {
    old: &'a Text,
    new: &'a Text,
    pub hunks: Vec<Hunk>,
}

impl<'a> LineChanges<'a> {
    pub fn between(old: &'a Text, new: &'a Text) -> LineChanges<'a> {
        let mut hunks = Vec::new();
        if old.as_str() != new.as_str() {
            hunks = hunks_between(old.as_str().lines(), new.as_str().lines());
        }
        LineChanges { old, new, hunks }
    }

    /// Where a stretch of one line of the old text is now, unless that line has changed.
    pub fn follow(&self, span: Span) -> Option<Span> {
        let line = self.old.position(span.start).line - 1;
        let passed = self.hunks.partition_point(|hunk| hunk.old.end <= line);
        if self.hunks.get(passed).is_some_and(|hunk| hunk.old.contains(&line)) {
            return None;
        }
        let now = self.hunks[..passed].last().map_or(line, |hunk| line - hunk.old.end + hunk.new.end);
        let start = span.start - self.old.line(line)?.start + self.new.line(now)?.start;
        Some(Span { start, end: start + (span.end - span.start) })
    }
}

/// The hunks of a patch, to which line ends do make a difference.
pub fn exact_hunks(old: &str, new: &str) -> Vec<Hunk> {
    hunks_between(old.split_inclusive('\n'), new.split_inclusive('\n'))
}

fn hunks_between<'a>(old: impl Iterator<Item = &'a str>, new: impl Iterator<Item = &'a str>) -> Vec<Hunk> {
    let mut input = InternedInput::default();
    input.update_before(old);
    input.update_after(new);
    Diff::compute(Algorithm::Histogram, &input).hunks().map(|hunk| Hunk { old: hunk.before, new: hunk.after }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_moves_with_its_line_and_is_lost_with_it() {
        let (old, new) = (Text::new("a\nb x\nc\nd y\n".into()), Text::new("new\r\nnew\r\na\r\nb x\r\nd z\r\n".into()));
        let changes = LineChanges::between(&old, &new);
        assert_eq!(changes.follow(Span::from(4..5)).map(|span| new.slice(span)), Some("x"));
        assert_eq!(changes.follow(Span::from(10..11)), None);
    }
}
