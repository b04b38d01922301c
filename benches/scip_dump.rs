//! Prints a SCIP index as JSON lines, for the benchmarks: the indexer, and then each document.
//!
//! A range is `[line, column, end line, end column]`, from 0 and in the document's encoding.

#[path = "../src/scip/document.rs"]
mod document;
#[path = "../src/scip/reader.rs"]
mod reader;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use document::{Document, Encoding, RawRange};
use reader::{ReadError, ReadLimits, Reader};

fn main() -> Result<()> {
    let path = PathBuf::from(std::env::args_os().nth(1).context("usage: scip_dump INDEX")?);
    let in_file = || path.display().to_string();
    let open = || Reader::new(File::open(&path).map_err(ReadError::Io)?, ReadLimits::default());
    let reader = open().with_context(in_file)?;

    let mut out = BufWriter::new(io::stdout().lock());
    writeln!(out, "{}", json!({"indexer": reader.indexer(), "project_root": reader.project_root()}))?;
    for document in reader {
        writeln!(out, "{}", describe(&document.with_context(in_file)?))?;
    }
    Ok(out.flush()?)
}

fn describe(document: &Document) -> Value {
    let numbers = |range: RawRange| [range.start.line, range.start.column, range.end.line, range.end.column];
    let occurrences = document.occurrences.iter().map(|it| {
        json!({
            "symbol": it.symbol,
            "range": numbers(it.range),
            "definition": it.is_definition,
            "extent": it.extent.map(numbers),
        })
    });
    json!({
        "path": document.path,
        "encoding": match document.encoding {
            Encoding::Utf8 => "utf-8",
            Encoding::Utf16 => "utf-16",
            Encoding::Utf32 => "utf-32",
        },
        "occurrences": Value::from_iter(occurrences),
        "implementations": Value::from_iter(document.implementations.iter().map(|it| json!([it.symbol, it.of]))),
        "malformed": document.malformed,
    })
}
