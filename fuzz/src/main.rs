//! Gives arbitrary bytes to the SCIP reader and the symbol parser, which must refuse them or keep their promises.

#![no_main]

#[path = "../../src/scip/document.rs"]
mod document;
#[path = "../../src/scip/reader.rs"]
mod reader;
#[path = "../../src/scip/symbol.rs"]
mod symbol;

use std::io::Write;

use flate2::{Compression, write::GzEncoder};

use document::Document;
use reader::{ReadError, ReadLimits, Reader};
use symbol::{Descriptor, ScipSymbol, Suffix};

/// Small, so that the fuzzer's inputs can exceed them.
const LIMITS: ReadLimits = ReadLimits { document: 1 << 10, index: 3 << 10 };

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| check(bytes));

fn check(bytes: &[u8]) {
    check_symbol(&String::from_utf8_lossy(bytes));

    let (documents, error) = read(bytes);
    for occurrence in documents.iter().flat_map(|document| &document.occurrences) {
        check_symbol(&occurrence.symbol);
        assert!(occurrence.range.start <= occurrence.range.end);
        assert!(occurrence.extent.is_none_or(|extent| occurrence.is_definition && extent.start <= extent.end));
    }

    // Mutation seldom gets past gzip's checksum, so a sound index is also compressed here.
    if error.is_none() && !bytes.starts_with(&[0x1f, 0x8b]) {
        assert!(bytes.len() as u64 <= LIMITS.index);
        let (inflated, error) = read(&gzip(bytes));
        assert!(error.is_none(), "{error:?}");
        assert_eq!(inflated, documents);
    }
}

/// Descriptors that are written out again, with every name quoted, must read the same.
fn check_symbol(text: &str) {
    let Some(symbol) = ScipSymbol::parse(text) else { return };
    assert!(!symbol::is_local(text));
    let written = format!("s m p v {}", String::from_iter(symbol.descriptors.iter().map(spell)));
    assert_eq!(ScipSymbol::parse(&written), Some(ScipSymbol { manager: "m", package: "p", version: "v", ..symbol }));
}

fn spell(descriptor: &Descriptor) -> String {
    let name = format!("`{}`", descriptor.name.replace('`', "``"));
    match descriptor.suffix {
        Suffix::Namespace => name + "/",
        Suffix::Type => name + "#",
        Suffix::Term => name + ".",
        Suffix::Meta => name + ":",
        Suffix::Macro => name + "!",
        Suffix::Method => format!("{name}({}).", descriptor.overload),
        Suffix::TypeParameter => format!("[{name}]"),
        Suffix::Parameter => format!("({name})"),
    }
}

/// Returns the documents that come before the first error, and that error.
fn read(bytes: &[u8]) -> (Vec<Document>, Option<ReadError>) {
    let mut reader = match Reader::new(bytes, LIMITS) {
        Ok(reader) => reader,
        Err(error) => return (Vec::new(), Some(error)),
    };
    let mut documents = Vec::new();
    let error = reader.by_ref().try_for_each(|next| next.map(|document| documents.push(document))).err();
    assert!(reader.next().is_none(), "the reader goes on after its end");
    assert!((reader.indexer().len() + reader.project_root().len()) as u64 <= LIMITS.document);
    assert!(!matches!(error, Some(ReadError::Io(_))), "a fault in the data is blamed on the disk: {error:?}");
    (documents, error)
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::none());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).expect("writing to memory succeeds")
}
