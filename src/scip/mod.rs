//! SCIP indexes: making and importing them, keeping them as bundles, and resolving names by them. No other module
//! knows their schema or Protocol Buffers.
//!
//! A benchmark and the fuzz target include `reader`, `document` and `symbol` by path, so those use nothing else
//! of the crate.

mod build;
mod bundle;
mod checkout;
mod document;
mod fit;
mod health;
mod import;
mod indexers;
mod library;
mod naming;
mod output;
mod reader;
mod recipe;
mod resolve;
mod screen;
mod stub;
mod symbol;
#[cfg(test)]
mod tests;
mod writer;

use crate::base::model::{Cause, Error, ErrorKind};

pub use build::{ShardSource, build};
pub use bundle::{Bundle, BundleWriter, History, is_id};
pub use checkout::{Reliance, is_source};
pub use document::Document;
pub use fit::{Fit, fit};
pub use import::{Import, build_shard, import, make};
pub use indexers::index;
pub use library::{Catalog, HOLLOW_FIX, Library, Pointer, Scratch, list, now};
pub use naming::without_number;
pub use reader::{ReadLimits, Reader};
pub use recipe::{Placeholders, Prepare, Recipe, RunFor, recipes};
pub use resolve::{Bundles, Claim, ScipIndexes, ScipResolution};
pub use screen::{Disclosed, Screen};
pub use symbol::{ScipSymbol, Suffix};

/// `root` joined with `path` by spelling alone, unless that leaves the repo. Indexers do write `../`.
pub fn within(root: &str, path: &str) -> Option<String> {
    let is_absolute = path.starts_with(['/', '\\']) || path.get(1..3).is_some_and(|it| it == ":\\" || it == ":/");
    let mut parts = Vec::new();
    for part in root.split('/').chain(path.split(['/', '\\'])) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            part => parts.push(part),
        }
    }
    (!is_absolute && !path.contains('\0')).then(|| parts.join("/"))
}

impl From<reader::ReadError> for Error {
    fn from(error: reader::ReadError) -> Error {
        let kind = if matches!(error, reader::ReadError::Io(_)) { ErrorKind::Failure } else { ErrorKind::Refused };
        let is_large = matches!(error, reader::ReadError::DocumentTooLarge(_) | reader::ReadError::IndexTooLarge(_));
        kind.because(error.to_string()).caused_by(if is_large { Cause::TooLarge } else { Cause::Other })
    }
}
