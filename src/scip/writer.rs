//! Writes an index with nothing but what [`Document`] holds: symbols, their places and what they implement.
//!
//! Indexers copy signatures, inferred values, docs, diagnostics and even whole files into an index, and what they say
//! of one file can quote any other.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Context;
use protobuf::Message;
use scip_schema::types::{self as schema, PositionEncoding, SymbolRole};

use super::Document;
use super::document::{Encoding, Implementation, Occurrence, RawRange};
use crate::base::model::Result;

pub(super) fn write(indexer: &str, documents: impl Iterator<Item = Result<Document>>, to: &Path) -> Result<()> {
    let cannot_write = || format!("cannot write {}", to.display());
    let mut file = BufWriter::new(File::create(to).with_context(cannot_write)?);
    let mut head = schema::Index::new();
    indexer.clone_into(&mut head.metadata.mut_or_insert_default().tool_info.mut_or_insert_default().name);
    // Messages that are joined end to end read as one.
    let part = |document| schema::Index { documents: vec![convert(document)], ..schema::Index::default() };
    for part in [Ok(head)].into_iter().chain(documents.map(|document| document.map(part))) {
        file.write_all(&part?.write_to_bytes().with_context(cannot_write)?).with_context(cannot_write)?;
    }
    Ok(file.flush().with_context(cannot_write)?)
}

fn convert(document: Document) -> schema::Document {
    let numbers =
        |it: RawRange| [it.start.line, it.start.column, it.end.line, it.end.column].map(u32::cast_signed).to_vec();
    let occurrence = |it: Occurrence| schema::Occurrence {
        range: numbers(it.range),
        enclosing_range: it.extent.map(numbers).unwrap_or_default(),
        symbol_roles: if it.is_definition { SymbolRole::Definition as i32 } else { 0 },
        symbol: it.symbol,
        ..schema::Occurrence::default()
    };
    let information = |Implementation { symbol, of }| schema::SymbolInformation {
        symbol,
        relationships: vec![schema::Relationship { symbol: of, is_implementation: true, ..Default::default() }],
        ..schema::SymbolInformation::default()
    };
    let encoding = match document.encoding {
        Encoding::Utf8 => PositionEncoding::UTF8CodeUnitOffsetFromLineStart,
        Encoding::Utf16 => PositionEncoding::UTF16CodeUnitOffsetFromLineStart,
        Encoding::Utf32 => PositionEncoding::UTF32CodeUnitOffsetFromLineStart,
    };
    schema::Document {
        relative_path: document.path,
        position_encoding: encoding.into(),
        occurrences: document.occurrences.into_iter().map(occurrence).collect(),
        symbols: document.implementations.into_iter().map(information).collect(),
        ..schema::Document::default()
    }
}
