//! Takes an index apart into its top-level fields, so that one document is in memory at a time.
//!
//! The framing is read here because the `protobuf` crate, given a stream that ends early, returns
//! part of a message as if it were whole.

use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::MultiGzDecoder;
use protobuf::Message;
use scip_schema::types as schema;

use super::document::{self, Document};

/// Yields the documents of an index, and ends after the first error.
///
/// The format cannot reveal that a plain index was cut exactly between two documents.
pub struct Reader<'a> {
    input: Box<dyn BufRead + Send + 'a>,
    limits: ReadLimits,
    /// How many bytes have been read, after decompression.
    offset: u64,
    indexer: String,
    project_root: String,
    finished: bool,
}

/// Sizes in bytes after decompression, since a small gzip file can hold a very large index.
#[derive(Clone, Copy, Debug)]
pub struct ReadLimits {
    pub document: u64,
    pub index: u64,
}

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("the index is empty; check that the indexer succeeded")]
    Empty,
    #[error("this is not a SCIP index, plain or gzipped: it does not start with an indexer's metadata")]
    NotScip,
    #[error("the index is cut short; make or copy it again")]
    Truncated,
    #[error("the index is damaged near byte {offset} ({cause}); make or copy it again")]
    Damaged { offset: u64, cause: String },
    #[error("a document in the index is larger than the limit of {0} bytes; leave generated files out of the index")]
    DocumentTooLarge(u64),
    #[error("the index is larger than the limit of {0} bytes; index the project in parts")]
    IndexTooLarge(u64),
    #[error("the index cannot be read: {0}")]
    Io(io::Error),
}

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// The low three bits of a tag say how its value is laid out.
const VARINT: u64 = 0;
const FIXED_64: u64 = 1;
const SIZED: u64 = 2;
const FIXED_32: u64 = 5;

const METADATA_TAG: u64 = (1 << 3) | SIZED;
const DOCUMENT_TAG: u64 = (2 << 3) | SIZED;

impl Default for ReadLimits {
    fn default() -> Self {
        Self { document: 64 << 20, index: 8 << 30 }
    }
}

impl<'a> Reader<'a> {
    /// Reads as far as the metadata, with which every index starts. The input may be gzipped.
    pub fn new(mut input: impl Read + Send + 'a, limits: ReadLimits) -> Result<Self, ReadError> {
        let mut start = Vec::new();
        input.by_ref().take(GZIP_MAGIC.len() as u64).read_to_end(&mut start).map_err(ReadError::Io)?;
        let is_gzip = start == GZIP_MAGIC;
        let input = BufReader::new(io::Cursor::new(start).chain(input));
        let input: Box<dyn BufRead + Send> =
            if is_gzip { Box::new(BufReader::new(MultiGzDecoder::new(input))) } else { Box::new(input) };

        let mut reader =
            Self { input, limits, offset: 0, indexer: String::new(), project_root: String::new(), finished: false };
        match reader.byte()? {
            None => return Err(ReadError::Empty),
            Some(tag) if u64::from(tag) == METADATA_TAG => reader.metadata()?,
            Some(_) => return Err(ReadError::NotScip),
        }
        Ok(reader)
    }

    /// The name of the tool that made the index, such as `scip-typescript`.
    pub fn indexer(&self) -> &str {
        &self.indexer
    }

    /// The folder that the indexer ran in, as a URL of its own machine.
    pub fn project_root(&self) -> &str {
        &self.project_root
    }

    fn metadata(&mut self) -> Result<(), ReadError> {
        // The tag is also a line feed, so text can get this far.
        let metadata = schema::Metadata::parse_from_bytes(&self.message()?).map_err(|_| ReadError::NotScip)?;
        if metadata.tool_info.is_none() && metadata.project_root.is_empty() {
            return Err(ReadError::NotScip);
        }
        self.indexer.clone_from(&metadata.tool_info.name);
        self.project_root = metadata.project_root;
        Ok(())
    }

    fn document(&mut self) -> Result<Option<Document>, ReadError> {
        while let Some(tag) = self.varint_or_end()? {
            match tag {
                DOCUMENT_TAG => {
                    let parsed = schema::Document::parse_from_bytes(&self.message()?);
                    return Ok(Some(document::convert(parsed.map_err(|error| self.damaged(&error))?, &self.indexer)));
                }
                // Indexes can be joined end to end, and each part has its own indexer.
                METADATA_TAG => self.metadata().map_err(|error| match error {
                    ReadError::NotScip => self.damaged(&"unreadable metadata"),
                    other => other,
                })?,
                _ => self.skip(tag)?,
            }
        }
        Ok(None)
    }

    /// Passes over external symbols, and fields that a later version of the format may add.
    fn skip(&mut self, tag: u64) -> Result<(), ReadError> {
        let size = match (tag >> 3, tag & 7) {
            (3.., SIZED) => self.varint()?,
            (4.., VARINT) => return self.varint().map(drop),
            (4.., FIXED_64) => 8,
            (4.., FIXED_32) => 4,
            _ => return Err(self.damaged(&"not the start of a field")),
        };
        self.copy(size, &mut io::sink())
    }

    /// The buffer grows with the bytes that arrive, not to the size that the input claims.
    fn message(&mut self) -> Result<Vec<u8>, ReadError> {
        let size = self.varint()?;
        if size > self.limits.document {
            return Err(ReadError::DocumentTooLarge(self.limits.document));
        }
        let mut bytes = Vec::new();
        self.copy(size, &mut bytes)?;
        Ok(bytes)
    }

    fn copy(&mut self, size: u64, to: &mut impl io::Write) -> Result<(), ReadError> {
        self.advance(size)?;
        let copied = io::copy(&mut self.input.by_ref().take(size), to).map_err(|error| self.failure(error))?;
        if copied < size { Err(ReadError::Truncated) } else { Ok(()) }
    }

    fn varint(&mut self) -> Result<u64, ReadError> {
        self.varint_or_end()?.ok_or(ReadError::Truncated)
    }

    fn varint_or_end(&mut self) -> Result<Option<u64>, ReadError> {
        let mut value = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let Some(byte) = self.byte()? else {
                return if shift == 0 { Ok(None) } else { Err(ReadError::Truncated) };
            };
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(Some(value));
            }
        }
        Err(self.damaged(&"a number that does not end"))
    }

    fn byte(&mut self) -> Result<Option<u8>, ReadError> {
        let byte = self.input.by_ref().bytes().next().transpose().map_err(|error| self.failure(error))?;
        self.advance(u64::from(byte.is_some()))?;
        Ok(byte)
    }

    fn advance(&mut self, size: u64) -> Result<(), ReadError> {
        self.offset = self.offset.saturating_add(size);
        if self.offset > self.limits.index { Err(ReadError::IndexTooLarge(self.limits.index)) } else { Ok(()) }
    }

    /// The decompressor reports faults in its data as errors of input.
    fn failure(&self, error: io::Error) -> ReadError {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => ReadError::Truncated,
            io::ErrorKind::InvalidInput | io::ErrorKind::InvalidData => self.damaged(&error),
            _ => ReadError::Io(error),
        }
    }

    fn damaged(&self, cause: &impl ToString) -> ReadError {
        ReadError::Damaged { offset: self.offset, cause: cause.to_string() }
    }
}

impl Iterator for Reader<'_> {
    type Item = Result<Document, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.finished {
            return None;
        }
        let next = self.document().transpose();
        self.finished = !matches!(next, Some(Ok(_)));
        next
    }
}
