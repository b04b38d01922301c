//! Indexes are written with the schema's own encoder, and then read whole, cut or spoiled.

use std::io::{self, Read, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use protobuf::Message;
use scip_schema::types::{self as schema, PositionEncoding};

use super::document::{Document, Encoding, RawRange};
use super::reader::{ReadError, ReadLimits, Reader};

fn index(indexer: &str, documents: Vec<schema::Document>) -> Vec<u8> {
    let mut index = schema::Index { documents, ..Default::default() };
    index.metadata.mut_or_insert_default().tool_info.mut_or_insert_default().name = indexer.into();
    index.write_to_bytes().unwrap()
}

fn file(path: &str, occurrences: Vec<schema::Occurrence>) -> schema::Document {
    schema::Document { relative_path: path.into(), occurrences, ..Default::default() }
}

fn at(range: &[i32]) -> schema::Occurrence {
    schema::Occurrence { symbol: "local 0".into(), range: range.into(), ..Default::default() }
}

/// Each document is long enough for its size to take two bytes.
fn sample(paths: &[&str]) -> Vec<u8> {
    index("tool", paths.iter().map(|path| file(path, vec![at(&[1, 2, 3]); 12])).collect())
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn read(bytes: &[u8]) -> Result<Vec<Document>, ReadError> {
    Reader::new(bytes, ReadLimits::default())?.collect()
}

fn read_one(document: schema::Document) -> Document {
    read(&index("tool", vec![document])).unwrap().remove(0)
}

fn numbers(range: RawRange) -> [u32; 4] {
    [range.start.line, range.start.column, range.end.line, range.end.column]
}

#[test]
fn plain_and_gzipped_indexes_read_alike() {
    let bytes = sample(&["a", "b"]);
    let documents = read(&bytes).unwrap();
    assert_eq!(Vec::from_iter(documents.iter().map(|it| it.path.as_str())), ["a", "b"]);
    assert_eq!(read(&gzip(&bytes)).unwrap(), documents);
    assert_eq!(Reader::new(&*bytes, ReadLimits::default()).unwrap().indexer(), "tool");
}

#[test]
fn a_document_is_yielded_before_the_rest_is_read() {
    let bytes = sample(&["a"]);
    let mut reader = Reader::new(bytes.chain(io::repeat(0)), ReadLimits::default()).unwrap();
    assert_eq!(reader.next().unwrap().unwrap().path, "a");
    assert!(matches!(reader.next(), Some(Err(ReadError::Damaged { .. }))));
    assert!(reader.next().is_none());
}

#[test]
fn both_forms_of_range_are_read_and_the_typed_one_wins() {
    let (mut single, mut multi) = (at(&[9, 9, 9]), at(&[]));
    let range = single.mut_single_line_range();
    (range.line, range.start_character, range.end_character) = (1, 2, 3);
    let range = multi.mut_multi_line_range();
    (range.start_line, range.start_character, range.end_line, range.end_character) = (4, 5, 6, 0);

    let document = read_one(file("a", vec![at(&[1, 2, 3]), at(&[4, 5, 6, 0]), single, multi]));
    let ranges = Vec::from_iter(document.occurrences.iter().map(|it| numbers(it.range)));
    assert_eq!(ranges, [[1, 2, 1, 3], [4, 5, 6, 0]].repeat(2));
}

#[test]
fn only_a_definition_has_an_extent() {
    let reference = schema::Occurrence { enclosing_range: vec![0, 0, 5, 1], ..at(&[0, 3, 4]) };
    let definition = schema::Occurrence { symbol_roles: 1, ..reference.clone() };
    let mut typed = definition.clone();
    typed.mut_multi_line_enclosing_range().end_line = 7;

    let document = read_one(file("a", vec![reference, definition, typed]));
    let extents = Vec::from_iter(document.occurrences.iter().map(|it| it.extent.map(numbers)));
    assert_eq!(extents, [None, Some([0, 0, 5, 1]), Some([0, 0, 7, 0])]);
}

#[test]
fn senseless_ranges_are_left_out_and_counted() {
    let document = read_one(file("a", vec![at(&[]), at(&[1, 2]), at(&[-1, 0, 1]), at(&[0, 5, 4]), at(&[0, 0, 0])]));
    assert_eq!((document.occurrences.len(), document.malformed), (1, 4));
}

#[test]
fn the_encoding_is_the_declared_one_or_else_the_indexers_habit() {
    let cases = [
        ("scip-python", PositionEncoding::UnspecifiedPositionEncoding, Encoding::Utf16),
        ("scip-go", PositionEncoding::UnspecifiedPositionEncoding, Encoding::Utf8),
        ("scip-python", PositionEncoding::UTF8CodeUnitOffsetFromLineStart, Encoding::Utf8),
        ("tool", PositionEncoding::UTF16CodeUnitOffsetFromLineStart, Encoding::Utf16),
        ("tool", PositionEncoding::UTF32CodeUnitOffsetFromLineStart, Encoding::Utf32),
    ];
    let part = |(indexer, declared, _): (&str, PositionEncoding, Encoding)| {
        index(indexer, vec![schema::Document { position_encoding: declared.into(), ..Default::default() }])
    };
    let documents = read(&cases.map(part).concat()).unwrap();
    assert_eq!(Vec::from_iter(documents.iter().map(|it| it.encoding)), cases.map(|case| case.2));
}

#[test]
fn implementations_are_the_only_relationships_kept() {
    let related = |symbol: &str, is_implementation| schema::Relationship {
        symbol: symbol.into(),
        is_implementation,
        ..Default::default()
    };
    let relationships = vec![related("Shape#", true), related("Other#", false)];
    let symbols = vec![schema::SymbolInformation { symbol: "Circle#".into(), relationships, ..Default::default() }];
    let document = read_one(schema::Document { symbols, ..Default::default() });
    let pairs = Vec::from_iter(document.implementations.iter().map(|it| (it.symbol.as_str(), it.of.as_str())));
    assert_eq!(pairs, [("Circle#", "Shape#")]);
}

#[test]
fn external_symbols_and_unknown_fields_are_passed_over() {
    let fields = b"\x1a\x03\x0a\x01x\x20\xff\x01\x2912345678\x351234";
    assert_eq!(read(&[&sample(&["a"]), &fields[..], &sample(&["b"])].concat()).unwrap().len(), 2);
}

#[test]
fn every_cut_is_noticed_except_between_documents() {
    let bytes = sample(&["a", "b"]);
    let between = [sample(&[]).len(), sample(&["a"]).len()];
    for cut in (1..bytes.len()).filter(|cut| !between.contains(cut)) {
        assert!(matches!(read(&bytes[..cut]), Err(ReadError::Truncated)), "at {cut}");
    }
}

#[test]
fn every_cut_of_a_gzipped_index_is_noticed() {
    let bytes = gzip(&sample(&["a", "b"]));
    for cut in 2..bytes.len() {
        assert!(matches!(read(&bytes[..cut]), Err(ReadError::Truncated)), "at {cut}");
    }
}

#[test]
fn a_wrong_checksum_and_a_spoiled_document_are_damage() {
    let mut zipped = gzip(&sample(&["a"]));
    let checksum = zipped.len() - 8;
    zipped[checksum] ^= 1;
    assert!(matches!(read(&zipped), Err(ReadError::Damaged { .. })));
    assert!(matches!(read(&[&sample(&[]), &b"\x12\x02\x0a\x7f"[..]].concat()), Err(ReadError::Damaged { .. })));
}

#[test]
fn empty_and_foreign_input_are_named_as_such() {
    assert!(matches!(read(b""), Err(ReadError::Empty)));
    assert!(matches!(read(&gzip(b"")), Err(ReadError::Empty)));
    for text in [r#"{"id":1,"type":"vertex"}"#, "<html>", &"\nsome words".repeat(50), "\n\0"] {
        assert!(matches!(read(text.as_bytes()), Err(ReadError::NotScip)), "{text}");
        assert!(matches!(read(&gzip(text.as_bytes())), Err(ReadError::NotScip)), "{text}");
    }
}

#[test]
fn limits_apply_to_the_decompressed_size() {
    let plain = sample(&["a"; 100]);
    let (size, zipped) = (plain.len() as u64, gzip(&plain));
    let error = |document, index| Reader::new(&*zipped, ReadLimits { document, index }).unwrap().find_map(Result::err);
    assert!(error(size, size).is_none());
    assert!(matches!(error(100, size), Some(ReadError::DocumentTooLarge(100))));
    assert!(matches!(error(size, size - 1), Some(ReadError::IndexTooLarge(_))));
}
