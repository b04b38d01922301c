//! The caches on disk. Everything here can be lost at any moment, and is then made again.

mod facts;
mod quota;
mod shard;
mod stub;
mod vectors;

pub use facts::{FactStore, Key};
pub use quota::{Hold, enforce_quota, size_of};
pub use shard::{Entry, List, Mark, Marks, Prepared, SHARD_FORMAT, Shard, ShardWriter};
pub use stub::{Binding, Stub, StubDef, StubToken, Value};
pub use vectors::{TextKey, VECTORS, VectorStore};

/// Identifies the code that extracts facts and search documents.
pub const EXTRACTOR: &str = env!("SYMNAV_EXTRACTOR");

fn bytes(path: &std::path::Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}
