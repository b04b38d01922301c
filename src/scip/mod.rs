//! Reads SCIP indexes as plain data. No other module knows their schema or Protocol Buffers.
//!
//! `benches/scip_dump.rs` includes this module by its path, so it uses nothing else of the crate.

mod document;
mod reader;
#[cfg(test)]
mod tests;

pub use document::{Document, Encoding, Range};
pub use reader::{Error, Limits, Reader};
