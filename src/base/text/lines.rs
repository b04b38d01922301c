//! The one place that converts between byte offsets and lines and columns.

use std::sync::OnceLock;

use crate::base::model::{Position, Span};

/// How many characters of a line are shown around a site.
const SNIPPET_CHARS: usize = 140;

/// What a column counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ColumnUnit {
    Byte,
    Char,
    Utf16,
}

/// Decoded text with an index of its lines. Conversions take logarithmic time, even on a minified line.
#[derive(Debug)]
pub struct Text {
    content: String,
    line_starts: Vec<u32>,
    wide: Vec<Wide>,
    verbatim: bool,
    uncertain: bool,
    /// With its secrets masked, if it has any.
    masked: OnceLock<Option<Box<Text>>>,
    /// For a text that only lists a file's names, the offset of each and its column in that file.
    columns: Vec<(u32, u32)>,
}

/// The end of a character outside ASCII, counted from the start of the text in each unit.
#[derive(Debug, Clone, Copy, Default)]
struct Wide {
    bytes: u32,
    chars: u32,
    utf16: u32,
}

impl Wide {
    fn count(self, unit: ColumnUnit) -> u32 {
        match unit {
            ColumnUnit::Byte => self.bytes,
            ColumnUnit::Char => self.chars,
            ColumnUnit::Utf16 => self.utf16,
        }
    }
}

impl Text {
    pub fn new(content: String) -> Text {
        let breaks = memchr::memchr_iter(b'\n', content.as_bytes()).map(|at| at as u32 + 1);
        let line_starts = std::iter::once(0).chain(breaks).collect();
        let mut wide = Vec::new();
        if !content.is_ascii() {
            let mut end = Wide::default();
            for c in content.chars() {
                end.bytes += c.len_utf8() as u32;
                end.chars += 1;
                end.utf16 += c.len_utf16() as u32;
                if !c.is_ascii() {
                    wide.push(end);
                }
            }
        }
        Text {
            content,
            line_starts,
            wide,
            verbatim: true,
            uncertain: false,
            masked: OnceLock::new(),
            columns: Vec::new(),
        }
    }

    pub fn decode(bytes: &[u8]) -> Text {
        let content = super::decode(bytes);
        Text {
            verbatim: content.as_bytes() == bytes,
            uncertain: super::decode::may_mispunctuate(bytes),
            ..Text::new(content)
        }
    }

    /// Whether its encoding is not known, and matters for where its strings and comments end.
    pub fn is_uncertain(&self) -> bool {
        self.uncertain
    }

    /// The text with its secrets masked, and all else at the same offsets.
    pub fn masked(&self) -> &Text {
        let mask = || super::mask_secrets(&self.content).map(|masked| Box::new(Text::new(masked)));
        self.masked.get_or_init(mask).as_deref().unwrap_or(self)
    }

    /// Makes this a stand-in for a file whose names are on the same lines, but in these columns.
    pub fn standing_in(self, columns: Vec<(u32, u32)>) -> Text {
        Text { columns, ..self }
    }

    pub fn is_stand_in(&self) -> bool {
        !self.columns.is_empty()
    }

    /// The offset of a place as users give it.
    pub fn offset_of(&self, place: Position) -> Option<u32> {
        if !self.is_stand_in() {
            return self.offset(place.line - 1, place.column - 1, ColumnUnit::Char);
        }
        let line = self.line(place.line - 1)?;
        self.columns.iter().rfind(|(at, column)| line.contains(*at) && *column <= place.column).map(|(at, _)| *at)
    }

    /// Whether the text is its file's very bytes, so that any other reader of the file sees the same.
    pub fn is_verbatim(&self) -> bool {
        self.verbatim
    }

    pub fn as_str(&self) -> &str {
        &self.content
    }

    pub fn slice(&self, span: Span) -> &str {
        &self.content[span.range()]
    }

    pub fn position(&self, offset: u32) -> Position {
        let (line, column) = self.line_and_column(offset, ColumnUnit::Char);
        let real = self.columns.binary_search_by_key(&offset, |(at, _)| *at).map(|index| self.columns[index].1);
        Position { line: line + 1, column: real.unwrap_or(column + 1) }
    }

    /// The line and column of `offset`, both from 0.
    pub fn line_and_column(&self, offset: u32, unit: ColumnUnit) -> (u32, u32) {
        let line = self.line_starts.partition_point(|&start| start <= offset) - 1;
        (line as u32, self.count(offset, unit) - self.count(self.line_starts[line], unit))
    }

    /// The offset of a line and column, both from 0, unless they lie past the line's end or inside a
    /// character.
    pub fn offset(&self, line: u32, column: u32, unit: ColumnUnit) -> Option<u32> {
        let line = self.line(line)?;
        let wanted = self.count(line.start, unit).checked_add(column)?;
        let before = self.last_wide(|wide| wide.count(unit) <= wanted);
        let offset = before.bytes.checked_add(wanted - before.count(unit))?;
        (offset <= line.end && self.content.is_char_boundary(offset as usize)).then_some(offset)
    }

    /// The line with this index from 0, without its line end.
    pub fn line(&self, index: u32) -> Option<Span> {
        let start = *self.line_starts.get(index as usize)? as usize;
        let end = self.line_starts.get(index as usize + 1).map_or(self.content.len(), |&next| next as usize);
        Some(Span::from(start..start + self.content[start..end].trim_end_matches(['\n', '\r']).len()))
    }

    /// The lines with these indexes from 0, with their line ends.
    pub fn lines(&self, lines: std::ops::Range<u32>) -> Span {
        let start_of = |line: u32| self.line_starts.get(line as usize).map_or(self.content.len() as u32, |&at| at);
        Span { start: start_of(lines.start), end: start_of(lines.end) }
    }

    pub fn line_around(&self, offset: u32) -> Span {
        self.line(self.position(offset).line - 1).unwrap_or_default()
    }

    /// The trimmed line that holds `offset`, or the part of a long line that is around it.
    pub fn snippet(&self, offset: u32) -> String {
        if self.is_stand_in() {
            return String::new();
        }
        let line = self.line_around(offset);
        let at = offset.min(line.end);
        let before = self.slice(Span { start: line.start, end: at }).trim_start();
        let after = self.slice(Span { start: at, end: line.end }).trim_end();
        let room = SNIPPET_CHARS - after.chars().take(SNIPPET_CHARS / 2).count();
        let before = match before.char_indices().rev().nth(room) {
            Some((cut, c)) => format!("…{}", &before[cut + c.len_utf8()..]),
            None => before.to_owned(),
        };
        let after = super::shorten(after, SNIPPET_CHARS.saturating_sub(before.chars().count()).max(SNIPPET_CHARS / 2));
        // Control characters would let a file redraw the terminal, or break a line of the answer in two.
        (before + &after).replace(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}'), " ")
    }

    fn count(&self, offset: u32, unit: ColumnUnit) -> u32 {
        let before = self.last_wide(|wide| wide.bytes <= offset);
        before.count(unit) + offset - before.bytes
    }

    fn last_wide(&self, is_before: impl FnMut(&Wide) -> bool) -> Wide {
        self.wide[..self.wide.partition_point(is_before)].last().copied().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const TEXTS: &str = "([a-c \té日😀]|\n|\r\n){0,60}";

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn positions_match_counting_by_hand_and_convert_back(content in TEXTS) {
            let text = Text::new(content.clone());
            for at in (0..=content.len()).filter(|&at| content.is_char_boundary(at) && !content[..at].ends_with('\r')) {
                let line = content[..at].matches('\n').count() as u32;
                let before = content[..at].rsplit('\n').next().unwrap();
                for (unit, column) in [(ColumnUnit::Char, before.chars().count()), (ColumnUnit::Utf16, before.encode_utf16().count())] {
                    prop_assert_eq!(text.line_and_column(at as u32, unit), (line, column as u32));
                    prop_assert_eq!(text.offset(line, column as u32, unit), Some(at as u32));
                }
            }
        }

        #[test]
        fn a_position_is_exact_or_refused(content in TEXTS, line in 0..12u32, column in prop_oneof![0..20u32, any::<u32>()]) {
            let text = Text::new(content);
            for unit in [ColumnUnit::Char, ColumnUnit::Utf16] {
                if let Some(offset) = text.offset(line, column, unit) {
                    prop_assert_eq!(text.line_and_column(offset, unit), (line, column));
                }
            }
        }
    }

    #[test]
    fn a_long_line_is_cut_around_the_site() {
        let text = Text::new(format!("{}target(){}", "é".repeat(5000), "x".repeat(5000)));
        assert_eq!(text.snippet(10_000), format!("…{}target(){}…", "é".repeat(70), "x".repeat(62)));
    }
}
