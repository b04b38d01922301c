//! What an index says about one file, with the differences between indexers evened out.

use scip_schema::types::occurrence::{Typed_enclosing_range, Typed_range};
use scip_schema::types::{self as schema, PositionEncoding, SymbolRole};

#[derive(Debug, PartialEq)]
pub struct Document {
    /// As the indexer wrote it: it may lead out of the project, and two documents may share it.
    pub path: String,
    pub encoding: Encoding,
    /// In the indexer's order, repeats included.
    pub occurrences: Vec<Occurrence>,
    pub implementations: Vec<Implementation>,
    /// How many occurrences were left out because their ranges make no sense.
    pub malformed: usize,
}

/// What a column counts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Encoding {
    Utf8,
    Utf16,
    Utf32,
}

#[derive(Debug, PartialEq)]
pub struct Occurrence {
    /// One that starts with `local ` means something only within its document.
    pub symbol: String,
    pub range: RawRange,
    pub is_definition: bool,
    /// The whole declaration, for a definition whose indexer gives it.
    pub extent: Option<RawRange>,
}

/// `symbol` implements, extends or overrides `of`.
#[derive(Debug, PartialEq)]
pub struct Implementation {
    pub symbol: String,
    pub of: String,
}

/// The end is exclusive, and never before the start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RawRange {
    pub start: RawPosition,
    pub end: RawPosition,
}

/// Both count from 0, and the column is in the document's encoding.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct RawPosition {
    pub line: u32,
    pub column: u32,
}

pub(super) fn convert(document: schema::Document, indexer: &str) -> Document {
    let listed = document.occurrences.len();
    let occurrences: Vec<_> = document.occurrences.into_iter().filter_map(occurrence).collect();
    Document {
        path: document.relative_path,
        encoding: encoding(document.position_encoding.enum_value_or_default(), indexer),
        malformed: listed - occurrences.len(),
        occurrences,
        implementations: document.symbols.iter().flat_map(implementations).collect(),
    }
}

/// An indexer that does not say counts as the strings of the language that it is written in do.
/// The metadata's `text_document_encoding` is about the files on disk, and is no help.
fn encoding(declared: PositionEncoding, indexer: &str) -> Encoding {
    const COUNT_UTF16: [&str; 4] = ["scip-typescript", "scip-python", "scip-java", "scip-dotnet"];
    match declared {
        PositionEncoding::UTF16CodeUnitOffsetFromLineStart => Encoding::Utf16,
        PositionEncoding::UTF32CodeUnitOffsetFromLineStart => Encoding::Utf32,
        PositionEncoding::UnspecifiedPositionEncoding if COUNT_UTF16.contains(&indexer) => Encoding::Utf16,
        PositionEncoding::UnspecifiedPositionEncoding | PositionEncoding::UTF8CodeUnitOffsetFromLineStart => {
            Encoding::Utf8
        }
    }
}

/// The typed ranges take precedence over the arrays, which are deprecated but still the commoner.
fn occurrence(occurrence: schema::Occurrence) -> Option<Occurrence> {
    let range = match &occurrence.typed_range {
        Some(Typed_range::SingleLineRange(range)) => single_line(range),
        Some(Typed_range::MultiLineRange(range)) => multi_line(range),
        _ => from_array(&occurrence.range),
    }?;
    let extent = match &occurrence.typed_enclosing_range {
        Some(Typed_enclosing_range::SingleLineEnclosingRange(range)) => single_line(range),
        Some(Typed_enclosing_range::MultiLineEnclosingRange(range)) => multi_line(range),
        _ => from_array(&occurrence.enclosing_range),
    };
    let is_definition = occurrence.symbol_roles & SymbolRole::Definition as i32 != 0;
    // rust-analyzer gives a reference the extent of its definition, which may be in another file.
    Some(Occurrence { symbol: occurrence.symbol, range, is_definition, extent: extent.filter(|_| is_definition) })
}

fn implementations(information: &schema::SymbolInformation) -> impl Iterator<Item = Implementation> {
    let implemented = information.relationships.iter().filter(|it| it.is_implementation);
    implemented.map(|it| Implementation { symbol: information.symbol.clone(), of: it.symbol.clone() })
}

fn single_line(range: &schema::SingleLineRange) -> Option<RawRange> {
    from_array(&[range.line, range.start_character, range.end_character])
}

fn multi_line(range: &schema::MultiLineRange) -> Option<RawRange> {
    from_array(&[range.start_line, range.start_character, range.end_line, range.end_character])
}

fn from_array(numbers: &[i32]) -> Option<RawRange> {
    let position =
        |line: i32, column: i32| Some(RawPosition { line: line.try_into().ok()?, column: column.try_into().ok()? });
    let (start, end) = match *numbers {
        [line, start, end] => (position(line, start)?, position(line, end)?),
        [start_line, start, end_line, end] => (position(start_line, start)?, position(end_line, end)?),
        _ => return None,
    };
    (start <= end).then_some(RawRange { start, end })
}
