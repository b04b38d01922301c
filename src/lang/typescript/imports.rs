//! Where JavaScript's imports lead. A package of the workspace resolves to its source, built or not.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use super::aliases::{self, AliasTarget, AliasesByFolder};
use super::dependencies::{NodeDirectory, enclosing, is_built_in, is_declared, is_dependency, named, packages, split};
use super::entries::{BranchSet, mapped};
use super::files::{file_at, module_at, union, without_suffix};
use super::hints::{self, ConfigText};
use super::manifests::parse_json;
use super::tsconfig::TsConfig;
use super::{EcmaScript, twins};
use crate::base::memo::Memo;
use crate::lang::{Imports, Supplier};
use crate::resolve::{Decl, ImportTarget, Module, Namer, Resolver, Source};
use crate::workspace::{File, FileOrigin, join};

const CONFIGS: [&str; 3] = ["tsconfig.json", "jsconfig.json", "tsconfig.base.json"];

#[derive(Default)]
pub struct NodeTables {
    pub(super) all: OnceLock<NodeDirectory>,
    pub(super) overrides: Memo<PathBuf, Arc<[(String, Supplier)]>>,
    /// Those of the package at each root.
    pub(super) branches: Memo<PathBuf, Arc<[BranchSet]>>,
    /// Those of the repo at each root.
    pub(super) aliases: Memo<PathBuf, Arc<AliasesByFolder>>,
    pub(super) hints: Memo<PathBuf, Arc<[ConfigText]>>,
    resolved: Memo<(PathBuf, String), ImportTarget>,
    configs: Memo<PathBuf, Arc<TsConfig>>,
    /// The configs with `paths` in the repo at each root.
    aliasing: Memo<PathBuf, Arc<[Arc<TsConfig>]>>,
    outward: OnceLock<Vec<Arc<TsConfig>>>,
    installed_names: Memo<PathBuf, Option<String>>,
}

impl Imports for EcmaScript {
    fn resolve(&self, resolver: &Resolver, from: &Path, specifier: &str) -> ImportTarget {
        let (dir, known) = (from.parent().unwrap_or(from), &resolver.language_tables().typescript.resolved);
        let specifier = specifier.split('?').next().unwrap_or(specifier);
        // Node loads a bundler's config, and knows nothing of the aliases in it.
        if aliases::is_config(from) {
            return resolve(resolver, dir, specifier);
        }
        known.get_or((dir.to_owned(), specifier.to_owned()), || resolve_as_bundled(resolver, dir, specifier))
    }

    /// The declarations have the types and the docs, so they come first.
    fn resolve_installed(&self, resolver: &Resolver, from: &Path, specifier: &str) -> Option<Module> {
        let module = module_at(resolver, &join(from.parent().filter(|_| specifier.starts_with('.'))?, specifier))?;
        module.files.last().map(Module::at)
    }

    fn package(&self, resolver: &Resolver, name: &str) -> Option<Module> {
        package(resolver, &resolver.snapshot.root, name)
    }

    fn twins(&self, resolver: &Resolver, symbol: &Decl) -> Vec<Decl> {
        twins::of(resolver, symbol)
    }

    fn odd_branch(&self, resolver: &Resolver, symbol: &Decl) -> Option<Arc<Path>> {
        twins::odd_branch(resolver, symbol)
    }

    fn other_branches(&self, resolver: &Resolver, alias: &Namer) -> Vec<Arc<Path>> {
        twins::other_branches(resolver, alias)
    }

    fn may_lead_to(&self, resolver: &Resolver, from: &Source, specifier: &str, file: &Path) -> bool {
        hints::may_lead_to(resolver, from, specifier, file)
    }

    fn originals(&self, resolver: &Resolver, copy: &File) -> Vec<Module> {
        originals(resolver, copy)
    }

    fn spellings(&self, resolver: &Resolver, path: &Path) -> Vec<String> {
        spellings(resolver, path)
    }
}

/// A repo can have a config for each of its builds and for its tests, so an import may lead to what any of them says.
fn resolve_as_bundled(resolver: &Resolver, dir: &Path, specifier: &str) -> ImportTarget {
    let follow = |target: AliasTarget| match target {
        AliasTarget::Place(place) if place.iter().any(|part| part == "node_modules") => ImportTarget::Foreign,
        AliasTarget::Place(place) => {
            at_place(resolver, dir, &place).map_or(ImportTarget::Unknown, ImportTarget::Module)
        }
        AliasTarget::Bare { root, text } => match module_at(resolver, &join(&root, &text)) {
            Some(module) => ImportTarget::Module(module),
            None => resolve(resolver, dir, &text),
        },
        AliasTarget::Unreadable => ImportTarget::Unknown,
    };
    let aliased: Vec<_> = aliases::targets(resolver, dir, specifier).into_iter().map(follow).collect();
    if aliased.is_empty() {
        return resolve(resolver, dir, specifier);
    }
    let is_foreign = aliased.iter().all(|target| *target == ImportTarget::Foreign);
    // A package of the workspace that is not declared only shares the alias's name.
    let declared = package(resolver, dir, specifier).filter(|_| is_declared(resolver, dir, specifier));
    let modules =
        by_paths(resolver, dir, specifier).into_iter().chain(aliased.into_iter().filter_map(ImportTarget::module));
    match union(modules.chain(declared)) {
        Some(module) => ImportTarget::Module(module),
        None if is_foreign => ImportTarget::Foreign,
        None => ImportTarget::Unknown,
    }
}

fn resolve(resolver: &Resolver, dir: &Path, specifier: &str) -> ImportTarget {
    let found = if matches!(specifier.split('/').next(), Some("." | "..")) {
        let place = join(dir, specifier);
        let merged = || {
            let mut places = resolver.snapshot.ancestors(dir).flat_map(|dir| config(resolver, dir).merged_with(&place));
            places.find_map(|place| module_at(resolver, &place))
        };
        let found = if specifier.ends_with(['/', '.']) { in_folder(resolver, &place) } else { None };
        found.or_else(|| at_place(resolver, dir, &place)).or_else(merged)
    } else {
        let private = || {
            let package = enclosing(resolver, dir)?;
            let (paths, names): (Vec<_>, Vec<_>) =
                mapped(&package.manifest["imports"], specifier).into_iter().partition(|it| it.starts_with('.'));
            let others = names.iter().filter_map(|name| self::package(resolver, dir, name));
            union(package.sources_of(resolver, &paths).into_iter().chain(others))
        };
        by_paths(resolver, dir, specifier)
            .or_else(private)
            .or_else(|| package(resolver, dir, specifier).filter(|_| !is_built_in(resolver, dir, specifier)))
            .or_else(|| module_at(resolver, &aliases::by_convention(resolver, dir, specifier)?))
    };
    match found {
        Some(module) => ImportTarget::Module(module),
        None if is_dependency(resolver, dir, specifier) => ImportTarget::Foreign,
        None => ImportTarget::Unknown,
    }
}

/// Where the `paths` and the `baseUrl` of the configs around `dir` lead.
fn by_paths(resolver: &Resolver, dir: &Path, specifier: &str) -> Option<Module> {
    let mut places = resolver.snapshot.ancestors(dir).flat_map(|dir| config(resolver, dir).places(specifier));
    places.find_map(|place| at_place(resolver, dir, &place))
}

/// The file or the folder at `place`, or else the source that would be built to there, for an importer in `dir`.
fn at_place(resolver: &Resolver, dir: &Path, place: &Path) -> Option<Module> {
    let of_project = |project: &Path| {
        let config = config(resolver, project);
        let below = config.out_dirs.iter().find_map(|out| place.strip_prefix(out).ok())?;
        let mut roots = config.root_dirs.iter().cloned().chain([project.to_owned(), project.join("src")]);
        roots.find_map(|root| module_at(resolver, &root.join(below)))
    };
    let of_reference = || {
        let mut projects = resolver.snapshot.ancestors(dir).flat_map(|dir| config(resolver, dir).references.clone());
        projects.find_map(|project| of_project(&project))
    };
    // The compiler reads a project that is referred to from its source, whether or not it is built.
    of_reference()
        .or_else(|| file_at(resolver, place))
        .or_else(|| in_folder(resolver, place))
        .or_else(|| enclosing(resolver, place)?.source_of(resolver, place))
}

fn in_folder(resolver: &Resolver, folder: &Path) -> Option<Module> {
    let entry = packages(resolver).by_root.get(folder).and_then(|package| package.entry(resolver, ""));
    entry.or_else(|| file_at(resolver, &folder.join("index")))
}

/// The workspace's module that `name` or `name/subpath` stands for.
fn package(resolver: &Resolver, dir: &Path, specifier: &str) -> Option<Module> {
    let (name, subpath) = split(specifier);
    named(resolver, dir, name)?.entry(resolver, subpath)
}

/// The ways to import `path` that do not spell its name.
fn spellings(resolver: &Resolver, path: &Path) -> Vec<String> {
    let mut words = Vec::new();
    if let Some(package) = enclosing(resolver, path) {
        words.extend(package.name().map(str::to_owned));
        let private = package.manifest["imports"].as_object().into_iter().flat_map(serde_json::Map::keys);
        words.extend(private.map(|pattern| before_star(pattern).to_owned()));
    }
    let is_entry = || {
        enclosing(resolver, path)
            .and_then(|it| it.entry(resolver, ""))
            .is_some_and(|entry| entry.files.iter().any(|it| **it == *path))
    };
    if path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"index.")) || is_entry() {
        words.extend(["'.'", "\".\"", "./'", "./\"", "..'", "..\""].map(str::to_owned));
        words
            .extend(enclosing(resolver, path).and_then(|it| Some(it.root.file_name()?.to_string_lossy().into_owned())));
    }
    if path.parent().is_some_and(|dir| dir.ends_with("src/lib")) && path.file_stem().is_some_and(|it| it == "index") {
        words.push("$lib".to_owned());
    }
    words.extend(aliases::spellings(resolver, path));
    words.extend(hints::nicknames(resolver, path));
    let root = &resolver.snapshot.repo_of(path).root;
    let aliasing = resolver.language_tables().typescript.aliasing.get_or(root.clone(), || {
        let files = resolver.snapshot.files_under(root).iter().filter(|file| file.origin == FileOrigin::Own);
        let folders = files.filter(|file| CONFIGS.contains(&file.name())).filter_map(|file| file.path.parent());
        folders.map(|dir| config(resolver, dir)).filter(|config| !config.paths.is_empty()).collect()
    });
    for config in aliasing.iter().chain(outward_configs(resolver)) {
        let leads_here = |target: &PathBuf| {
            let target = target.to_string_lossy();
            !target.ends_with('*') && path.to_string_lossy().starts_with(without_suffix(before_star(&target)))
        };
        let patterns = config.paths.iter().filter(|(_, targets)| targets.iter().any(leads_here));
        words.extend(patterns.map(|(pattern, _)| before_star(pattern).to_owned()));
    }
    words
}

/// The configs of checkouts whose `paths` lead into another repo.
fn outward_configs(resolver: &Resolver) -> &[Arc<TsConfig>] {
    resolver.language_tables().typescript.outward.get_or_init(|| {
        let snapshot = &resolver.snapshot;
        let outward = |file: &Arc<File>| {
            let config = config(resolver, file.path.parent()?);
            let is_elsewhere = |target: &PathBuf| snapshot.repo_of(target) != snapshot.repo_of(&file.path);
            config.paths.iter().any(|(_, targets)| targets.iter().any(is_elsewhere)).then_some(config)
        };
        snapshot.own_files().filter(|file| CONFIGS.contains(&file.name())).filter_map(outward).collect()
    })
}

/// The workspace's modules that a build output or an installed file may have been made from.
fn originals(resolver: &Resolver, copy: &File) -> Vec<Module> {
    if let Some(original) = proxied(&copy.path) {
        return Vec::from_iter(resolver.file_at(&original).map(|file| Module::at(&file)));
    }
    let found = if copy.origin == FileOrigin::Foreign {
        // Build folders often have a manifest of their own, with no name in it.
        let name_at = |dir: &Path| {
            resolver.language_tables().typescript.installed_names.get_or(dir.to_owned(), || {
                let manifest = parse_json(&std::fs::read_to_string(dir.join("package.json")).ok()?).ok()?;
                manifest["name"].as_str().map(str::to_owned)
            })
        };
        let installed = copy.path.ancestors().skip(1).find_map(|dir| Some((dir, name_at(dir)?)));
        installed.and_then(|(dir, name)| {
            let package = named(resolver, dir, &name)?;
            Some((package, package.root.join(copy.path.strip_prefix(dir).ok()?)))
        })
    } else {
        let package = enclosing(resolver, &copy.path).filter(|package| package.is_output(resolver, &copy.path));
        package.map(|package| (package, copy.path.to_path_buf()))
    };
    let Some((package, place)) = found else { return Vec::new() };
    let same_place = file_at(resolver, &place).filter(|_| !package.is_output(resolver, &place));
    let modules = same_place.into_iter().chain(package.source_of(resolver, &place)).chain(package.entry(resolver, ""));
    modules.filter(|module| !module.files.contains(&copy.path)).collect()
}

/// The file of a route that SvelteKit has copied, without its annotations, to take the types of pages from.
fn proxied(copy: &Path) -> Option<PathBuf> {
    let name = copy.file_name()?.to_str()?.strip_prefix("proxy")?;
    let types = copy.ancestors().find(|folder| folder.ends_with(".svelte-kit/types"))?;
    Some(types.parent()?.parent()?.join(copy.strip_prefix(types).ok()?).with_file_name(name))
}

pub(super) fn read_json(resolver: &Resolver, path: &Path) -> Option<Value> {
    let parsed = parse_json(resolver.read_config(path)?.as_str());
    parsed.map_err(|why| resolver.note_broken_config(path, &why)).ok()
}

pub(super) fn config(resolver: &Resolver, dir: &Path) -> Arc<TsConfig> {
    resolver.language_tables().typescript.configs.get_or(dir.to_owned(), || Arc::new(TsConfig::read(resolver, dir)))
}

fn before_star(pattern: &str) -> &str {
    pattern.split('*').next().unwrap_or(pattern)
}
