//! Finds the file at a place, whichever ending an import gives it.

use std::path::Path;

use crate::lang::{Language, is_declaration_file};
use crate::resolve::{Module, Resolver};
use crate::workspace::with_suffix;

/// Longest first, so that `.d.ts` is not taken for `.ts`.
const SUFFIXES: &[&str] = &[".d.mts", ".d.cts", ".d.ts", ".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"];

pub(super) fn module_at(resolver: &Resolver, place: &Path) -> Option<Module> {
    file_at(resolver, place).or_else(|| file_at(resolver, &place.join("index")))
}

/// The file at `place`, whichever ending it is imported by. TypeScript source wins over what is built from it.
pub(super) fn file_at(resolver: &Resolver, place: &Path) -> Option<Module> {
    let stem = Path::new(without_suffix(place.to_str()?));
    let listed = |path: &Path| resolver.file_at(path);
    let first = |suffixes: &[&str]| suffixes.iter().find_map(|suffix| listed(&with_suffix(stem, suffix)));
    let exact = || listed(place).filter(|_| !SUFFIXES[..3].iter().any(|stub| place.to_string_lossy().ends_with(stub)));
    let same_kind = || place.extension()?.to_str()?.strip_suffix("js").and_then(|kind| first(&[&format!(".{kind}ts")]));
    let is_component = Language::from_path(place).is_some_and(Language::is_component);
    let source = same_kind()
        .or_else(|| exact().filter(|_| stem != place || is_component))
        .or_else(|| first(&SUFFIXES[3..]))
        .or_else(exact)
        .or_else(|| first(&[".vue"]));
    let files: Vec<_> = source.into_iter().chain(first(&SUFFIXES[..3])).collect();
    (!files.is_empty()).then_some(Module { files, folders: Vec::new() })
}

/// One module with the files of all, for an import that tools or conditions resolve differently.
pub(super) fn union(modules: impl IntoIterator<Item = Module>) -> Option<Module> {
    let mut files = Vec::new();
    for file in modules.into_iter().flat_map(|module| module.files) {
        if !files.contains(&file) {
            files.push(file);
        }
    }
    // Source comes before its declarations, wherever a manifest lists them.
    files.sort_by_key(|file| is_declaration_file(file));
    Module::of_files(files)
}

pub(super) fn without_suffix(path: &str) -> &str {
    SUFFIXES.iter().find_map(|suffix| path.strip_suffix(suffix)).unwrap_or(path)
}
