//! The caches on disk. Everything here can be lost at any moment, and is then made again.

mod facts;
mod quota;
mod shard;
mod stub;

pub use facts::{FactStore, FactsKey};
pub use quota::{Hold, enforce_quota, size_of};
pub use shard::{List, Mark, Marks, Prepared, SHARD_FORMAT, Shard, ShardEntry, ShardWriter};
pub use stub::{Binding, Stub, StubDef, StubToken, StubValue};

/// Identifies the code that extracts facts and search documents.
pub const EXTRACTOR: &str = env!("SYMNAV_EXTRACTOR");
/// The folder of the cache that holds a folder of vectors for each model. The quota evicts these late.
pub const VECTORS: &str = "vectors";

fn bytes(path: &std::path::Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}
