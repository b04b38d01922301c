//! The declarations that are one symbol to an importer: source, its stubs, and the branches of a conditional entry.

use std::path::Path;
use std::sync::Arc;

use super::dependencies::enclosing;
use super::files::file_at;
use crate::lang::is_declaration_file;
use crate::resolve::{Decl, Module, Resolution, Resolver};
use crate::syntax::DEFAULT_EXPORT;

/// The endings of a source file, and of a stub of it or a variant that a bundler picks in its place.
const STUBS: &[(&str, &str)] = &[
    (".js", ".d.ts"),
    (".jsx", ".d.ts"),
    (".mjs", ".d.mts"),
    (".cjs", ".d.cts"),
    (".ts", ".native.ts"),
    (".ts", ".ios.ts"),
    (".ts", ".android.ts"),
    (".ts", ".web.ts"),
    (".tsx", ".native.tsx"),
    (".tsx", ".ios.tsx"),
    (".tsx", ".android.tsx"),
    (".tsx", ".web.tsx"),
    (".js", ".native.js"),
    (".js", ".ios.js"),
    (".js", ".android.js"),
    (".js", ".web.js"),
];

pub(super) fn of(resolver: &Resolver, symbol: &Decl) -> Vec<Decl> {
    let beside = resolver.with_stub(symbol, STUBS);
    let head = &beside[0];
    if head.source.is_foreign() || head.is_local() || head.def().is_file() {
        return beside;
    }
    let path = &head.source.file.path;
    let sets = enclosing(resolver, path).map(|package| package.branch_sets(resolver)).unwrap_or_default();
    let sets = sets.iter().filter(|set| !set.is_of_pattern || set.files.contains(path)).map(|set| &set.files);
    let with_stub = file_at(resolver, path).map(|module| module.files).filter(|files| files.len() > 1);
    let families = sets.chain(&with_stub).flat_map(|files| families(resolver, files, head));
    let ours = families.filter(|family| family.len() > 1 && family.contains(head)).flatten();
    let mut twins = Vec::new();
    for twin in ours.flat_map(|it| resolver.with_stub(&it, STUBS)).chain(beside.iter().cloned()) {
        if !twins.contains(&twin) {
            twins.push(twin);
        }
    }
    twins.sort_by_key(|twin| is_declaration_file(twin.source.path()));
    twins
}

/// The groups of `symbol`'s namesakes that stand in each other's place in the files of one import.
fn families(resolver: &Resolver, files: &[Arc<Path>], symbol: &Decl) -> Vec<Vec<Decl>> {
    let (path, name) = (symbol.path(), symbol.name());
    let namesakes = |found: Vec<Resolution>, name: &str| {
        let symbols = found.iter().filter_map(Resolution::symbol);
        Vec::from_iter(symbols.filter(|it| it.name() == name && !it.source.is_foreign()).cloned())
    };
    let exported = |top: &str| {
        let of_file = |file: &Arc<Path>| {
            let found = [top, DEFAULT_EXPORT].map(|key| resolver.follow(Module::at(file), &[key])).concat();
            let mut found = namesakes(found, top);
            // A declaration file need not say that it exports what it declares.
            if let Some(stub) = is_declaration_file(file).then(|| resolver.source_at(file)).flatten() {
                found.extend(stub.symbols_named(top).filter(Decl::is_top_level));
            }
            found
        };
        Vec::from_iter(files.iter().flat_map(of_file))
    };
    let Some((top, members)) = path.split_first() else { return Vec::new() };
    if members.is_empty() {
        return vec![exported(top)];
    }
    let below = |owners: Vec<Decl>, names: &[&str]| {
        namesakes(resolver.follow_from(owners.into_iter().map(Resolution::Symbol).collect(), names), name)
    };
    let mut found = Vec::new();
    // Declarations often give a constructor as a function, and its members as those of the interface that it returns.
    let stubs = files.iter().filter(|file| is_declaration_file(file)).filter_map(|file| resolver.source_at(file));
    for stub in stubs.filter(|stub| !stub.tokens_named(name).is_empty()) {
        for (maker, def) in stub.top_level() {
            let made = def.annotation.map(|annotation| resolver.resolve_expr(&stub, annotation)).unwrap_or_default();
            let declared = below(made.iter().filter_map(Resolution::symbol).cloned().collect(), &[name]);
            if !declared.is_empty() {
                found.push([below(exported(maker), &[name]), declared].concat());
            }
        }
    }
    found.push(below(exported(top), members));
    found
}
