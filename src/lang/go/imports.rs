//! Go's modules and packages. A package is a folder, and its files share one scope.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::constraints::is_built_here;
use super::{GO, Go};
use crate::base::text::is_among;
use crate::lang::{ImportUnit, Imports};
use crate::resolve::{Decl, Doubt, ImportTarget, Module, Resolution, ResolveContext, Resolver, Source};
use crate::syntax::{Expr, TokenId, TokenMarks};
use crate::workspace::{File, join, shared_depth};

/// The import path and the folder of each module.
#[derive(Default)]
pub struct GoModules(OnceLock<Vec<(String, PathBuf)>>);

impl Imports for Go {
    fn resolve(&self, resolver: &Resolver, from: &Path, path: &str) -> ImportTarget {
        match package(resolver, from, path) {
            Some(module) => ImportTarget::Module(module),
            None if path.starts_with('.') || modules(resolver).is_empty() && path.contains('/') => {
                ImportTarget::Unknown
            }
            None => ImportTarget::Foreign,
        }
    }

    fn package(&self, resolver: &Resolver, path: &str) -> Option<Module> {
        package(resolver, &resolver.snapshot.root, path)
    }

    /// A name from another file of the package, an imported package, or a built-in.
    fn ambient(&self, ctx: &mut ResolveContext, source: &Arc<Source>, token: TokenId) -> Vec<Resolution> {
        let (resolver, name) = (ctx.resolver, source.word(token));
        let declared = in_package(resolver, source, name).filter(|it| it.def().parent.is_none());
        let declared: Vec<_> = declared.map(Resolution::Symbol).collect();
        let provides = |specifier: &&_| {
            let path = source.text.slice(**specifier);
            match resolver.resolve_import(source, path) {
                ImportTarget::Module(module) => module
                    .files
                    .iter()
                    .filter_map(|it| resolver.source_at(it))
                    .take(3)
                    .any(|it| package_name(&it) == Some(name)),
                _ => path.rsplit('/').take(2).any(|part| part.split(['.', '-']).any(|word| word == name)),
            }
        };
        let is_qualifier = source.facts[token].marks.contains(TokenMarks::HAS_MEMBER);
        match source.facts.imports.iter().filter(|_| is_qualifier && declared.is_empty()).find(provides) {
            Some(&specifier) => ctx.expr(source, Expr::Module(specifier)),
            None if declared.is_empty() && is_among(BUILT_IN, name) => vec![Resolution::Foreign],
            None if declared.is_empty() && source.facts.stars.is_empty() => Resolution::unknown(name, Doubt::Unbound),
            None => declared,
        }
    }

    fn unit<'a>(&self, resolver: &'a Resolver, path: &Path) -> ImportUnit<'a> {
        ImportUnit::Files(files_in(resolver, path.parent().unwrap_or(path)).collect())
    }

    /// Files behind different build tags declare the same names. The one that this machine builds comes first.
    fn twins(&self, resolver: &Resolver, symbol: &Decl) -> Vec<Decl> {
        if symbol.source.facts.is_local(symbol.id) || matches!(symbol.name(), "init" | "_") {
            return Vec::new();
        }
        let mut twins: Vec<_> = in_package(resolver, &symbol.source, symbol.name())
            .filter(|it| it.path() == symbol.path() && (it == symbol || !Arc::ptr_eq(&it.source, &symbol.source)))
            .collect();
        twins.sort_by_key(|twin| !is_built_here(&twin.source));
        twins
    }

    /// An ignored file is part of its package without being imported.
    fn spellings(&self, _resolver: &Resolver, _path: &Path) -> Vec<String> {
        vec!["package".to_owned()]
    }
}

const BUILT_IN: &str = "append cap clear close copy delete len make max min new panic print println recover error any";

fn package(resolver: &Resolver, from: &Path, import_path: &str) -> Option<Module> {
    let inside = |(name, root): &(String, PathBuf)| {
        let rest = import_path.strip_prefix(name.as_str()).filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
        Some((name.len(), shared_depth(root, from), join(root, rest)))
    };
    let (.., dir) = modules(resolver).iter().filter_map(inside).max()?;
    let files: Vec<_> = files_in(resolver, &dir).map(|file| Arc::clone(&file.path)).collect();
    (!files.is_empty()).then_some(Module { files, folders: Vec::new() })
}

fn in_package(resolver: &Resolver, source: &Arc<Source>, name: &str) -> impl Iterator<Item = Decl> {
    resolver.namesakes(source, name).into_iter().filter(|it| package_name(&it.source) == package_name(source))
}

/// The name in the package clause, which is always a file's first.
pub(super) fn package_name(source: &Source) -> Option<&str> {
    source.facts.tokens().next().map(|(id, _)| source.word(id))
}

fn files_in<'a>(resolver: &'a Resolver, dir: &Path) -> impl Iterator<Item = &'a Arc<File>> {
    resolver
        .snapshot
        .files_under(dir)
        .iter()
        .filter(move |file| file.language == Some(GO) && file.path.parent() == Some(dir))
}

fn modules(resolver: &Resolver) -> &[(String, PathBuf)] {
    resolver.language_tables().go.0.get_or_init(|| {
        let read = |file: &Arc<File>| {
            let text = resolver.read_config(&file.path)?;
            let name =
                text.as_str().lines().find_map(|line| line.trim().strip_prefix("module")?.split_whitespace().next())?;
            Some((name.trim_matches('"').to_owned(), file.path.parent()?.to_owned()))
        };
        resolver.snapshot.files_named(&["go.mod"]).filter_map(read).collect()
    })
}
