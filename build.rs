//! Fingerprints the source, so that no daemon and no cache that other code made is ever believed.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

const PROGRAM: &[&str] = &["src", "Cargo.lock", "lsp-configs", "scip"];
/// What decides the facts of a file and the documents that are indexed for it.
const EXTRACTOR: &[&str] = &[
    "Cargo.lock",
    "src/base/git",
    "src/base/model",
    "src/base/store",
    "src/base/text",
    "src/lang",
    "src/resolve/source.rs",
    "src/search/commits",
    "src/search/index",
    "src/search/lexical",
    "src/syntax",
];

fn main() {
    for (name, inputs) in [("SYMNAV_BUILD", PROGRAM), ("SYMNAV_EXTRACTOR", EXTRACTOR)] {
        let mut hasher = DefaultHasher::new();
        for input in inputs {
            assert!(Path::new(input).exists(), "{input} has moved");
            println!("cargo::rerun-if-changed={input}");
            hash(Path::new(input), &mut hasher);
        }
        println!("cargo::rustc-env={name}={:016x}", hasher.finish());
    }
}

fn hash(path: &Path, hasher: &mut DefaultHasher) {
    std::fs::read(path).ok().hash(hasher);
    let mut entries: Vec<_> = std::fs::read_dir(path).into_iter().flatten().flatten().map(|it| it.path()).collect();
    entries.sort();
    for entry in entries {
        hash(&entry, hasher);
    }
}
