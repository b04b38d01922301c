//! Where JavaScript's imports lead. A package of the workspace resolves to its source, built or not.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::EcmaScript;
use super::manifests::{DEPENDENCY_KINDS, parse_json};
use super::tsconfig::{TsConfig, star};
use crate::base::memo::Memo;
use crate::base::text::is_among;
use crate::lang::{Imports, Language};
use crate::resolve::{Decl, ImportTarget, Module, Resolver};
use crate::workspace::{File, FileOrigin, join, shared_depth, with_suffix};

const NODE_MODULES: &str = "assert async_hooks buffer child_process cluster console constants crypto dgram dns events fs http \
    http2 https inspector module net os path perf_hooks process querystring readline repl stream string_decoder timers \
    tls tty url util v8 vm worker_threads zlib";

const CONFIGS: [&str; 3] = ["tsconfig.json", "jsconfig.json", "tsconfig.base.json"];

/// Longest first, so that `.d.ts` is not taken for `.ts`.
const SUFFIXES: &[&str] = &[".d.mts", ".d.cts", ".d.ts", ".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"];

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

#[derive(Default)]
pub struct NodeTables {
    all: OnceLock<NodeDirectory>,
    resolved: Memo<(PathBuf, String), ImportTarget>,
    configs: Memo<PathBuf, Arc<TsConfig>>,
    /// The configs with `paths` in the repo at each root.
    aliasing: Memo<PathBuf, Arc<[Arc<TsConfig>]>>,
    outward: OnceLock<Vec<Arc<TsConfig>>>,
    installed_names: Memo<PathBuf, Option<String>>,
}

#[derive(Default)]
struct NodeDirectory {
    by_root: FxHashMap<PathBuf, Arc<NodePackage>>,
    by_name: FxHashMap<String, Vec<Arc<NodePackage>>>,
}

struct NodePackage {
    root: PathBuf,
    manifest: Value,
}

impl Imports for EcmaScript {
    fn resolve(&self, resolver: &Resolver, from: &Path, specifier: &str) -> ImportTarget {
        let (dir, known) = (from.parent().unwrap_or(from), &resolver.language_tables().typescript.resolved);
        known.get_or((dir.to_owned(), specifier.to_owned()), || resolve(resolver, dir, specifier))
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
        resolver.with_stub(symbol, STUBS)
    }

    fn originals(&self, resolver: &Resolver, copy: &File) -> Vec<Module> {
        originals(resolver, copy)
    }

    fn spellings(&self, resolver: &Resolver, path: &Path) -> Vec<String> {
        spellings(resolver, path)
    }
}

/// A package can take the name of one of Node's own modules only for those who declare it.
fn is_built_in(resolver: &Resolver, dir: &Path, specifier: &str) -> bool {
    let (name, _) = split(specifier);
    is_among(NODE_MODULES, name)
        && declared(resolver, dir, name).is_none()
        && enclosing(resolver, dir).is_none_or(|own| own.name() != Some(name))
}

fn resolve(resolver: &Resolver, dir: &Path, specifier: &str) -> ImportTarget {
    let specifier = specifier.split('?').next().unwrap_or(specifier);
    let found = if matches!(specifier.split('/').next(), Some("." | "..")) {
        let place = join(dir, specifier);
        let built = || enclosing(resolver, &place).and_then(|package| package.source_of(resolver, &place));
        let entry = || packages(resolver).by_root.get(&place)?.entry(resolver, "");
        let is_folder = specifier.ends_with(['/', '.']);
        (if is_folder { None } else { file_at(resolver, &place) })
            .or_else(entry)
            .or_else(|| file_at(resolver, &place.join("index")))
            .or_else(built)
    } else {
        let places = resolver.snapshot.ancestors(dir).flat_map(|dir| config(resolver, dir).places(specifier));
        let private = || {
            let package = enclosing(resolver, dir)?;
            package.first_of(resolver, &mapped(&package.manifest["imports"], specifier))
        };
        let aliased = places.into_iter().find_map(|place| {
            module_at(resolver, &place).or_else(|| enclosing(resolver, &place)?.source_of(resolver, &place))
        });
        aliased
            .or_else(private)
            .or_else(|| package(resolver, dir, specifier).filter(|_| !is_built_in(resolver, dir, specifier)))
            .or_else(|| framework_alias(resolver, dir, specifier))
    };
    match found {
        Some(module) => ImportTarget::Module(module),
        None if is_dependency(resolver, dir, specifier) => ImportTarget::Foreign,
        None => ImportTarget::Unknown,
    }
}

/// The aliases whose config is generated or is code: `$lib` in a Svelte app, and `@` where a bundler's
/// config has a line that sets it to `src`.
fn framework_alias(resolver: &Resolver, dir: &Path, specifier: &str) -> Option<Module> {
    let (alias, rest) = specifier.split_once('/').unwrap_or((specifier, ""));
    let folder = match alias {
        "$lib" => "src/lib",
        "@" => "src",
        _ => return None,
    };
    let root =
        resolver.snapshot.ancestors(dir).find(|dir| resolver.snapshot.file(&dir.join("package.json")).is_some())?;
    let sets_alias = |line: &str| {
        let holds = |any: &[&str]| any.iter().any(|it| line.contains(it));
        holds(&["'@'", "\"@\""]) && holds(&["src'", "src\"", "src/'", "src/\""])
    };
    let configs = ["vite.config.ts", "vite.config.js", "vite.config.mts", "vite.config.mjs", "vue.config.js"];
    let mut configs = configs.iter().filter_map(|name| resolver.read_config(&root.join(name)));
    let is_set = alias == "$lib"
        || declared(resolver, dir, "@vue/cli-service").is_some()
        || configs.any(|config| config.as_str().lines().any(sets_alias));
    module_at(resolver, &join(&root.join(folder), rest)).filter(|_| is_set)
}

/// The workspace's module that `name` or `name/subpath` stands for.
fn package(resolver: &Resolver, dir: &Path, specifier: &str) -> Option<Module> {
    let (name, subpath) = split(specifier);
    named(resolver, dir, name)?.entry(resolver, subpath)
}

/// The modules that the package at `root` lets others import, each with its subpath.
pub(super) fn entries(resolver: &Resolver, root: &Path) -> Vec<(String, Module)> {
    let Some(package) = packages(resolver).by_root.get(root) else { return Vec::new() };
    let keys = package.manifest["exports"].as_object().into_iter().flat_map(serde_json::Map::keys);
    let mut subpaths = vec![String::new()];
    for pattern in keys.filter_map(|key| key.strip_prefix("./")) {
        if !pattern.contains('*') {
            subpaths.push(pattern.to_owned());
            continue;
        }
        // What a `*` stands for is not written anywhere, so the end of each source file's path is tried.
        for file in resolver
            .snapshot
            .files_under(root)
            .iter()
            .filter(|it| it.language.is_some() && it.origin == FileOrigin::Own)
        {
            let path = file.path.strip_prefix(root).unwrap_or(&file.path).to_string_lossy();
            let ends = path.match_indices('/').map(|(at, _)| pattern.replace('*', without_suffix(&path[at + 1..])));
            subpaths.extend(ends.filter(|it| {
                let targets = mapped(&package.manifest["exports"], &format!("./{it}"));
                package.first_of(resolver, &targets).is_some_and(|module| module.files.contains(&file.path))
            }));
        }
    }
    subpaths.into_iter().filter_map(|subpath| Some((subpath.clone(), package.entry(resolver, &subpath)?))).collect()
}

/// The source of the file at `place` in the package at `root`, and whether that is one of its entries.
pub(super) fn mirror(resolver: &Resolver, root: &Path, place: &Path) -> Option<(Module, bool)> {
    let package = packages(resolver).by_root.get(root)?;
    let module = package.source_of(resolver, place).or_else(|| file_at(resolver, place))?;
    let is_entry = entries(resolver, root).iter().any(|(_, entry)| entry.files == module.files);
    Some((module, is_entry))
}

pub(super) fn place_in_package(resolver: &Resolver, dir: &Path, specifier: &str) -> Option<PathBuf> {
    let (name, subpath) = split(specifier);
    Some(join(&named(resolver, dir, name)?.root, subpath))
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

pub(super) fn read_json(resolver: &Resolver, path: &Path) -> Option<Value> {
    let parsed = parse_json(resolver.read_config(path)?.as_str());
    parsed.map_err(|why| resolver.note_broken_config(path, &why)).ok()
}

impl NodePackage {
    fn name(&self) -> Option<&str> {
        self.manifest["name"].as_str()
    }

    fn entry(&self, resolver: &Resolver, subpath: &str) -> Option<Module> {
        let exports = &self.manifest["exports"];
        let has_subpaths = exports.as_object().is_some_and(|map| map.keys().any(|key| key.starts_with('.')));
        let mut targets = match subpath {
            "" if has_subpaths => mapped(exports, "."),
            "" => leaves(exports),
            _ => mapped(exports, &format!("./{subpath}")),
        };
        if subpath.is_empty() {
            targets.extend(
                ["source", "types", "typings", "module", "main"].iter().flat_map(|key| leaves(&self.manifest[key])),
            );
        }
        // A bundle's name need not be that of any source file, so convention has the last word.
        let by_convention = || {
            ["", "src"].iter().find_map(|dir| {
                module_at(resolver, &join(&self.root.join(dir), if subpath.is_empty() { "index" } else { subpath }))
            })
        };
        let as_built = || targets.iter().find_map(|target| module_at(resolver, &join(&self.root, target)));
        self.first_of(resolver, &targets)
            .or_else(|| self.source_of(resolver, &join(&self.root, subpath)))
            .or_else(by_convention)
            .or_else(as_built)
    }

    /// The source behind the first of `targets` that has one.
    fn first_of(&self, resolver: &Resolver, targets: &[String]) -> Option<Module> {
        targets.iter().map(|target| join(&self.root, target)).find_map(|place| {
            let as_written = module_at(resolver, &place).filter(|module| !self.is_output(resolver, &module.files[0]));
            as_written.or_else(|| self.source_of(resolver, &place))
        })
    }

    fn is_output(&self, resolver: &Resolver, path: &Path) -> bool {
        let under = |folders: &[&str]| folders.iter().any(|folder| path.starts_with(self.root.join(folder)));
        let is_own = resolver.snapshot.file(path).is_some_and(|file| file.origin == FileOrigin::Own);
        config(resolver, &self.root).out_dirs.iter().any(|out| path.starts_with(out))
            || under(&["dist"])
            || (!is_own && under(&["build", "lib", "out", "esm", "cjs", "es", "types"]))
    }

    /// The source that is built to `place`: `dist/esm/a/b.js` may come from `src/esm/a/b.ts` or `src/a/b.ts`.
    fn source_of(&self, resolver: &Resolver, place: &Path) -> Option<Module> {
        let parts: Vec<_> =
            place.strip_prefix(&self.root).ok().filter(|_| self.is_output(resolver, place))?.iter().collect();
        let config = config(resolver, &self.root);
        let roots: Vec<_> =
            config.root_dirs.iter().cloned().chain(["src", "source", "lib", ""].map(|it| self.root.join(it))).collect();
        let mut places = (1..parts.len()).flat_map(|dropped| {
            let rest = PathBuf::from_iter(&parts[dropped..]);
            roots.iter().map(move |root| root.join(&rest))
        });
        places
            .find_map(|place| module_at(resolver, &place).filter(|module| !self.is_output(resolver, &module.files[0])))
    }
}

fn packages(resolver: &Resolver) -> &NodeDirectory {
    resolver.language_tables().typescript.all.get_or_init(|| {
        let package = |file: &Arc<File>| {
            Some(Arc::new(NodePackage {
                root: file.path.parent()?.to_owned(),
                manifest: read_json(resolver, &file.path)?,
            }))
        };
        let mut all = NodeDirectory::default();
        for package in resolver.snapshot.files_named(&["package.json"]).filter_map(package) {
            if let Some(name) = package.name() {
                all.by_name.entry(name.to_owned()).or_default().push(Arc::clone(&package));
            }
            all.by_root.insert(package.root.clone(), package);
        }
        all
    })
}

/// Nearest first.
fn around<'a>(resolver: &'a Resolver, path: &Path) -> impl Iterator<Item = &'a NodePackage> + Clone {
    path.ancestors().filter_map(|dir| packages(resolver).by_root.get(dir).map(Arc::as_ref))
}

fn enclosing<'a>(resolver: &'a Resolver, path: &Path) -> Option<&'a NodePackage> {
    around(resolver, path).find(|package| package.name().is_some()).or_else(|| around(resolver, path).next())
}

/// The package that `dir` knows as `name`: one that it links by path, or the nearest of that name.
fn named<'a>(resolver: &'a Resolver, dir: &Path, name: &str) -> Option<&'a NodePackage> {
    let nearest = |name: &str| {
        packages(resolver).by_name.get(name)?.iter().rev().max_by_key(|package| shared_depth(&package.root, dir))
    };
    let linked = declared(resolver, dir, name).and_then(|(user, version)| {
        let (protocol, rest) = version.split_once(':')?;
        let by_path = packages(resolver).by_root.get(&join(&user.root, rest)).filter(|it| it.root != user.root);
        by_path.or_else(|| nearest(split_version(rest)).filter(|_| matches!(protocol, "npm" | "workspace")))
    });
    linked.or_else(|| nearest(name)).map(Arc::as_ref)
}

/// The package around `dir` that depends on `name`, and the version that it asks for.
fn declared<'a>(resolver: &'a Resolver, dir: &Path, name: &str) -> Option<(&'a NodePackage, &'a str)> {
    around(resolver, dir)
        .find_map(|it| Some((it, DEPENDENCY_KINDS.iter().find_map(|kind| it.manifest[kind][name].as_str())?)))
}

fn is_dependency(resolver: &Resolver, dir: &Path, specifier: &str) -> bool {
    let (name, _) = split(specifier);
    let from_registry = || declared(resolver, dir, name).is_some_and(|(_, version)| !version.contains(':'));
    let installed = || {
        let mut places =
            dir.ancestors().filter_map(|dir| dunce::canonicalize(dir.join("node_modules").join(name)).ok());
        places.next().is_some_and(|real| real.iter().any(|part| part == "node_modules"))
    };
    !name.is_empty()
        && !name.starts_with('.')
        && named(resolver, dir, name).is_none()
        && (name.starts_with("node:") || is_among(NODE_MODULES, name) || from_registry() || installed())
}

fn config(resolver: &Resolver, dir: &Path) -> Arc<TsConfig> {
    resolver.language_tables().typescript.configs.get_or(dir.to_owned(), || Arc::new(TsConfig::read(resolver, dir)))
}

fn module_at(resolver: &Resolver, place: &Path) -> Option<Module> {
    file_at(resolver, place).or_else(|| file_at(resolver, &place.join("index")))
}

/// The file at `place`, whichever ending it is imported by. TypeScript source wins over what is built from it.
fn file_at(resolver: &Resolver, place: &Path) -> Option<Module> {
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

/// The targets that an `exports` or `imports` table gives `key`.
fn mapped(table: &Value, key: &str) -> Vec<String> {
    let matching =
        table.as_object().into_iter().flatten().filter_map(|(pattern, targets)| Some((star(pattern, key)?, targets)));
    let best = matching.min_by_key(|(star, _)| star.len());
    best.map(|(star, targets)| leaves(targets).iter().map(|target| target.replace('*', star)).collect())
        .unwrap_or_default()
}

/// Every path under a tree of conditions.
fn leaves(value: &Value) -> Vec<String> {
    match value {
        Value::String(path) => vec![path.clone()],
        Value::Array(items) => items.iter().flat_map(leaves).collect(),
        Value::Object(conditions) => conditions.values().flat_map(leaves).collect(),
        _ => Vec::new(),
    }
}

/// Splits `@scope/name/sub/path` into the package's name and the subpath.
fn split(specifier: &str) -> (&str, &str) {
    let slash = specifier.match_indices('/').nth(usize::from(specifier.starts_with('@')));
    slash.map_or((specifier, ""), |(at, _)| (&specifier[..at], &specifier[at + 1..]))
}

/// The name in `name@version`.
fn split_version(requirement: &str) -> &str {
    requirement.rsplit_once('@').filter(|(name, _)| !name.is_empty()).map_or(requirement, |(name, _)| name)
}

fn before_star(pattern: &str) -> &str {
    pattern.split('*').next().unwrap_or(pattern)
}

fn without_suffix(path: &str) -> &str {
    SUFFIXES.iter().find_map(|suffix| path.strip_suffix(suffix)).unwrap_or(path)
}
