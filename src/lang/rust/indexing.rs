//! rust-analyzer's indexes.

use serde_json::json;

use super::Rust;
use super::imports::library;
use crate::lang::{IndexerHabits, Indexing, SymbolHome};
use crate::resolve::{Resolution, Resolver, Source};

impl Indexing for Rust {
    fn habits(&self) -> &'static IndexerHabits {
        &const {
            IndexerHabits {
                standard: &["std", "core", "alloc"],
                names_impl_blocks: true,
                ..IndexerHabits::of("cargo", SymbolHome::Module)
            }
        }
    }

    fn manifest(
        &self,
        (name, version): (&str, &str),
        _module: &str,
        path: &str,
        _root: &str,
    ) -> Option<(String, String)> {
        let text = format!("[package]\nname = {}\nversion = {}", json!(name), json!(version));
        Some((format!("{}/Cargo.toml", &path[..path.rfind("src/")?]), text))
    }

    fn module(&self, resolver: &Resolver, _from: &Source, package: &str, path: &[&str]) -> Option<Vec<Resolution>> {
        Some(resolver.follow(library(resolver, package)?, path))
    }
}
