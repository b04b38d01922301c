//! Lays a document over the text that it is said to describe, and tells how well it fits.

use rustc_hash::FxHashMap;

use super::document::{Document, Encoding, Occurrence};
use super::symbol::{self, ScipSymbol};
use crate::base::model::Span;
use crate::base::store::{Mark, Marks};
use crate::base::text::{ColumnUnit, Text, is_word_char};

pub struct Fit {
    pub marks: Marks,
    /// The ranges that hold the very name of their symbol, and those that could be no name at all.
    pub exact: usize,
    misfits: usize,
}

impl Fit {
    /// Every indexer has a few odd ranges. A document for another text has many.
    pub fn is_good(&self) -> bool {
        self.misfits * 10 <= self.exact
    }
}

/// The global symbols of a document, each parsed once.
pub(super) struct Symbols<'a> {
    pub all: Vec<(&'a str, ScipSymbol<'a>)>,
    /// Absent for a malformed one.
    indexes: FxHashMap<&'a str, Option<u32>>,
    /// How many occurrences have a malformed symbol.
    pub malformed: usize,
}

impl<'a> Symbols<'a> {
    pub fn of(document: &'a Document) -> Symbols<'a> {
        let (mut all, mut indexes, mut malformed) = (Vec::new(), FxHashMap::default(), 0);
        for Occurrence { symbol: text, .. } in &document.occurrences {
            if text.is_empty() || symbol::is_local(text) {
                continue;
            }
            let index = indexes.entry(text.as_str()).or_insert_with(|| {
                all.push((text.as_str(), ScipSymbol::parse(text)?));
                Some(all.len() as u32 - 1)
            });
            malformed += usize::from(index.is_none());
        }
        Symbols { all, indexes, malformed }
    }

    pub fn index(&self, symbol: &str) -> Option<u32> {
        *self.indexes.get(symbol)?
    }

    pub fn with_keys(&self) -> Vec<(String, u64)> {
        self.all.iter().map(|(text, symbol)| ((*text).to_owned(), symbol.key())).collect()
    }
}

pub fn fit(document: &Document, text: &Text) -> Fit {
    fit_symbols(document, &Symbols::of(document), text)
}

pub(super) fn fit_symbols(document: &Document, symbols: &Symbols, text: &Text) -> Fit {
    let spellings: Vec<_> = symbols.all.iter().map(|(_, symbol)| symbol.spelling()).collect();
    let (unit, mark_width) = match document.encoding {
        Encoding::Utf8 => (ColumnUnit::Byte, 3),
        Encoding::Utf16 => (ColumnUnit::Utf16, 1),
        Encoding::Utf32 => (ColumnUnit::Char, 1),
    };
    let (mut marks, mut exact, mut misfits) = (Vec::new(), 0, 0);
    for Occurrence { symbol, range, is_definition, .. } in &document.occurrences {
        let Some(index) = symbols.index(symbol) else { continue };
        if range.start.line != range.end.line || range.start == range.end {
            continue;
        }
        let shifted = |by: u32| {
            let at = |column: u32| text.offset(range.start.line, column.checked_sub(by)?, unit);
            Some(Span { start: at(range.start.column)?, end: at(range.end.column)? })
                .filter(|span| !cuts_word(text, span.start) && !cuts_word(text, span.end))
        };
        // Some indexers count a byte order mark among the first line's columns.
        let Some(span) = shifted(0).or_else(|| shifted(mark_width).filter(|_| range.start.line == 0)) else {
            misfits += 1;
            continue;
        };
        exact += usize::from(spellings[index as usize] == Some(text.slice(span)));
        marks.push(Mark { span, symbol: index, is_definition: *is_definition });
    }
    marks.sort_unstable();
    marks.dedup();
    Fit { marks: Marks { symbols: symbols.with_keys(), marks, ..Marks::default() }, exact, misfits }
}

fn cuts_word(text: &Text, offset: u32) -> bool {
    let (before, after) = text.as_str().split_at(offset as usize);
    before.ends_with(is_word_char) && after.starts_with(is_word_char)
}
