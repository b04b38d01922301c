//! Go's modules and packages. A package is a folder, and its files share one scope.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::names::Resolver;
use super::{Decl, Doubt, Linkage, Linker, Meaning, Module, Resolution, Source, Unit, join};
use crate::base::model::Language;
use crate::base::text::is_among;
use crate::syntax::{Expr, TokenId};
use crate::workspace::{File, shared_depth};

pub(super) static LINKAGE: Linkage = Linkage {
    resolve: |linker, from, path| match package(linker, from, path) {
        Some(module) => Resolution::Module(module),
        None if path.starts_with('.') || modules(linker).is_empty() && path.contains('/') => Resolution::Unknown,
        None => Resolution::Foreign,
    },
    package: |linker, path| package(linker, &linker.snapshot.root, path),
    ambient,
    unit: Unit::Listed(|linker, path| files_in(linker, path.parent().unwrap_or(path)).collect()),
    twins,
    // An ignored file is part of its package without being imported.
    spellings: |_, _| vec!["package".to_owned()],
    ..Linkage::NONE
};

const BUILT_IN: &str = "append cap clear close copy delete len make max min new panic print println recover error any";

fn package(linker: &Linker, from: &Path, import_path: &str) -> Option<Module> {
    let inside = |(name, root): &(String, PathBuf)| {
        let rest = import_path.strip_prefix(name.as_str()).filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
        Some((name.len(), shared_depth(root, from), join(root, rest)))
    };
    let (.., dir) = modules(linker).iter().filter_map(inside).max()?;
    let files: Vec<_> = files_in(linker, &dir).map(|file| Arc::clone(&file.path)).collect();
    (!files.is_empty()).then_some(Module { files, folders: Vec::new() })
}

/// A name from another file of the package, an imported package, or a built-in.
fn ambient(resolver: &mut Resolver, source: &Arc<Source>, token: TokenId) -> Vec<Meaning> {
    let (linker, name) = (resolver.linker, source.word(token));
    let declared = in_package(linker, source, name).filter(|it| it.def().parent.is_none());
    let declared: Vec<_> = declared.map(Meaning::Symbol).collect();
    let provides = |specifier: &&_| {
        let path = source.text.slice(**specifier);
        match linker.resolve_import(source, path) {
            Resolution::Module(module) => module
                .files
                .iter()
                .filter_map(|it| linker.source_at(it))
                .take(3)
                .any(|it| package_name(&it) == Some(name)),
            _ => path.rsplit('/').take(2).any(|part| part.split(['.', '-']).any(|word| word == name)),
        }
    };
    let is_qualifier = source.text.as_str()[source.facts[token].span.range().end..].starts_with('.');
    match source.facts.imports.iter().filter(|_| is_qualifier && declared.is_empty()).find(provides) {
        Some(&specifier) => resolver.expr(source, Expr::Module(specifier)),
        None if declared.is_empty() && is_among(BUILT_IN, name) => vec![Meaning::Foreign],
        None if declared.is_empty() && source.facts.stars.is_empty() => Meaning::unknown(name, Doubt::Unbound),
        None => declared,
    }
}

/// Files behind different build tags declare the same names. The one that this machine builds comes first.
fn twins(linker: &Linker, symbol: &Decl) -> Vec<Decl> {
    if symbol.source.facts.is_local(symbol.id) || matches!(symbol.name(), "init" | "_") {
        return Vec::new();
    }
    let mut twins: Vec<_> = in_package(linker, &symbol.source, symbol.name())
        .filter(|it| it.path() == symbol.path() && (it == symbol || !Arc::ptr_eq(&it.source, &symbol.source)))
        .collect();
    twins.sort_by_key(|twin| !is_built_here(&twin.source));
    twins
}

/// A guess from the file's name and its `go:build` line, which only decides the order of twins.
fn is_built_here(source: &Source) -> bool {
    const SYSTEMS: &str = "windows darwin linux freebsd openbsd netbsd plan9 solaris js wasm android ios";
    let here = Some(std::env::consts::OS).filter(|it| *it != "macos").unwrap_or("darwin");
    let suffixes = source.file.name().trim_end_matches(".go").split('_').skip(1);
    let constraint = source.text.as_str().lines().take(30).find_map(|line| line.strip_prefix("//go:build "));
    let allows = |term: &str| term.strip_prefix('!').map_or(term == here || term == "unix", |other| other != here);
    suffixes.filter(|suffix| is_among(SYSTEMS, suffix)).all(|system| system == here)
        && constraint.is_none_or(|terms| terms.split_whitespace().any(allows))
}

fn in_package(linker: &Linker, source: &Arc<Source>, name: &str) -> impl Iterator<Item = Decl> {
    linker.namesakes(source, name).into_iter().filter(|it| package_name(&it.source) == package_name(source))
}

/// The name in the package clause, which is always a file's first.
fn package_name(source: &Source) -> Option<&str> {
    source.facts.tokens().next().map(|(id, _)| source.word(id))
}

fn files_in<'a>(linker: &'a Linker, dir: &Path) -> impl Iterator<Item = &'a Arc<File>> {
    linker
        .snapshot
        .files_under(dir)
        .iter()
        .filter(move |file| file.language == Some(Language::Go) && file.path.parent() == Some(dir))
}

/// The import path and the folder of each module.
fn modules(linker: &Linker) -> &[(String, PathBuf)] {
    linker.tables.go_modules.get_or_init(|| {
        let read = |file: &Arc<File>| {
            let text = linker.snapshot.read(file).ok()?;
            let name =
                text.as_str().lines().find_map(|line| line.trim().strip_prefix("module")?.split_whitespace().next())?;
            Some((name.trim_matches('"').to_owned(), file.path.parent()?.to_owned()))
        };
        linker.snapshot.files_named(&["go.mod"]).filter_map(read).collect()
    })
}
