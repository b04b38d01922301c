//! The files behind a package's `exports`, `imports` and `main`, as source whether or not it is built.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Map, Value};

use super::EcmaScript;
use super::dependencies::packages;
use super::files::{file_at, module_at, union, without_suffix};
use super::imports::config;
use super::tsconfig::star;
use crate::base::text::is_among;
use crate::lang::EntryPoints;
use crate::resolve::{Decl, Module, Package, Resolver};
use crate::syntax::Visibility;
use crate::workspace::{FileOrigin, join, relative};

/// What builds call the folders that they add, which the source may have too.
const BUILD_FOLDERS: &str = "browser cjs commonjs es esm lib mjs module node src types typings umd";

pub(super) struct NodePackage {
    pub root: PathBuf,
    pub manifest: Value,
}

/// The files that one import can lead to, depending on who resolves it.
pub(super) struct BranchSet {
    pub files: Vec<Arc<Path>>,
    /// It is one of the many that a pattern gives.
    pub is_of_pattern: bool,
}

impl EntryPoints for EcmaScript {
    fn entry_files(&self, resolver: &Resolver, package: &Package) -> Vec<Arc<Path>> {
        let programs = packages(resolver).by_root.get(&package.root).and_then(|package| package.programs(resolver));
        let modules = all(resolver, &package.root).into_iter().map(|(_, module)| module).chain(programs);
        modules.flat_map(|module| module.files).collect()
    }

    fn is_public(&self, member: &Decl) -> bool {
        member.def().visibility != Visibility::Private && !member.is_private_by_name()
    }
}

/// The modules that the package at `root` lets others import, each with its subpath.
pub(super) fn all(resolver: &Resolver, root: &Path) -> Vec<(String, Module)> {
    let Some(package) = packages(resolver).by_root.get(root) else { return Vec::new() };
    let exports = &package.manifest["exports"];
    let open = exports.as_object().into_iter().flatten().filter(|(_, targets)| !leaves(targets).is_empty());
    let mut subpaths = vec![String::new()];
    for pattern in open.filter_map(|(key, _)| key.strip_prefix("./")) {
        if !pattern.contains('*') {
            subpaths.push(pattern.to_owned());
            continue;
        }
        // What a `*` stands for is not written anywhere, so the end of each source file's path is tried.
        let files = resolver.snapshot.files_under(root).iter();
        for file in files.filter(|it| it.language.is_some() && it.origin == FileOrigin::Own) {
            let path = file.path.strip_prefix(root).unwrap_or(&file.path).to_string_lossy();
            let ends = path.match_indices('/').map(|(at, _)| pattern.replace('*', without_suffix(&path[at + 1..])));
            subpaths.extend(ends.filter(|it| {
                let found = package.sources_of(resolver, &mapped(exports, &format!("./{it}")));
                found.is_some_and(|module| module.files[0] == file.path)
            }));
        }
    }
    subpaths.into_iter().filter_map(|subpath| Some((subpath.clone(), package.entry(resolver, &subpath)?))).collect()
}

/// The source of the file at `place` in the package at `root`, and whether that is one of its entries.
pub(super) fn mirror(resolver: &Resolver, root: &Path, place: &Path) -> Option<(Module, bool)> {
    let package = packages(resolver).by_root.get(root)?;
    // An index gives paths from the nearest manifest, and a build folder can have one of its own.
    let below_build = || package.source_of(resolver, &root.join("dist").join(place.strip_prefix(root).ok()?));
    let module = package.source_of(resolver, place).or_else(|| file_at(resolver, place)).or_else(below_build)?;
    let is_entry = all(resolver, root).iter().any(|(_, entry)| entry.files.contains(&module.files[0]));
    Some((module, is_entry))
}

impl NodePackage {
    pub fn name(&self) -> Option<&str> {
        self.manifest["name"].as_str()
    }

    /// The files of every branch, since the package does not know under which conditions it is imported.
    pub fn entry(&self, resolver: &Resolver, subpath: &str) -> Option<Module> {
        let exports = &self.manifest["exports"];
        let has_subpaths = exports.as_object().is_some_and(|map| map.keys().any(|key| key.starts_with('.')));
        let mut targets = match subpath {
            "" if has_subpaths => mapped(exports, "."),
            "" => leaves(exports),
            _ => mapped(exports, &format!("./{subpath}")),
        };
        if subpath.is_empty() {
            let main = self.manifest["main"].as_str();
            let before = ["source", "module"].map(|key| self.manifest[key].as_str());
            let after = ["browser", "types", "typings"].map(|key| self.manifest[key].as_str());
            // Node takes `index.js` where the manifest names nothing that it can load.
            let is_implied = targets.is_empty() && file_at(resolver, &self.root.join("index")).is_some();
            let main = main.or(is_implied.then_some("index"));
            targets.extend(before.into_iter().chain([main]).chain(after).flatten().map(str::to_owned));
        }
        // A bundle's name need not be that of any source file, so convention has the last word.
        let by_convention = || {
            ["", "src"].iter().find_map(|dir| {
                module_at(resolver, &join(&self.root.join(dir), if subpath.is_empty() { "index" } else { subpath }))
            })
        };
        let as_built = || targets.iter().find_map(|target| module_at(resolver, &join(&self.root, target)));
        self.sources_of(resolver, &targets)
            .or_else(|| self.source_of(resolver, &join(&self.root, subpath)))
            .or_else(by_convention)
            .or_else(as_built)
    }

    /// The source behind the built files that its commands and scripts start.
    fn programs(&self, resolver: &Resolver) -> Option<Module> {
        let lines = [leaves(&self.manifest["bin"]), leaves(&self.manifest["scripts"])].concat();
        let files = lines.iter().flat_map(|line| line.split([' ', '"', '\'', ';'])).filter(|word| word.ends_with("js"));
        union(files.filter_map(|file| self.source_of(resolver, &join(&self.root, file))))
    }

    /// The source behind each of `targets` that has one.
    pub fn sources_of(&self, resolver: &Resolver, targets: &[String]) -> Option<Module> {
        union(targets.iter().map(|target| join(&self.root, target)).filter_map(|place| {
            let as_written = module_at(resolver, &place).filter(|module| !self.is_output(resolver, &module.files[0]));
            as_written.or_else(|| self.source_of(resolver, &place))
        }))
    }

    /// Those of its exports and of its private imports that lead to more than one file.
    pub fn branch_sets(&self, resolver: &Resolver) -> Arc<[BranchSet]> {
        resolver.language_tables().typescript.branches.get_or(self.root.clone(), || {
            let mut found = vec![(self.entry(resolver, ""), false)];
            for table in [&self.manifest["exports"], &self.manifest["imports"]] {
                let entries = table.as_object().into_iter().flatten();
                for (key, targets) in entries.filter(|(key, _)| key.starts_with("./") || key.starts_with('#')) {
                    let (targets, is_pattern) = (leaves(targets), key.contains('*'));
                    let stars = if is_pattern { self.stars_of(resolver, &targets) } else { vec![String::new()] };
                    let filled = |star: &String| Vec::from_iter(targets.iter().map(|it| it.replace('*', star)));
                    found.extend(stars.iter().map(|star| (self.sources_of(resolver, &filled(star)), is_pattern)));
                }
            }
            // The table form of `browser` swaps one file of the package for another.
            for (from, to) in self.manifest["browser"].as_object().into_iter().flat_map(Map::iter) {
                let pair = to.as_str().filter(|_| from.starts_with('.')).map(|to| [from.clone(), to.to_owned()]);
                found.push((pair.and_then(|pair| self.sources_of(resolver, &pair)), false));
            }
            let sets =
                found.into_iter().filter_map(|(it, is_of_pattern)| Some(BranchSet { files: it?.files, is_of_pattern }));
            sets.filter(|set| set.files.len() > 1).collect()
        })
    }

    /// What the `*` stands for in each file that the first of several patterns matches as it is written.
    fn stars_of(&self, resolver: &Resolver, patterns: &[String]) -> Vec<String> {
        let [pattern, _, ..] = patterns else { return Vec::new() };
        let own = resolver.snapshot.files_under(&self.root).iter().filter(|file| file.origin == FileOrigin::Own);
        let paths = own.map(|file| format!("./{}", relative(&self.root, &file.path)));
        paths.filter_map(|path| star(pattern, &path).map(str::to_owned)).collect()
    }

    pub fn is_output(&self, resolver: &Resolver, path: &Path) -> bool {
        let under = |folders: &[&str]| folders.iter().any(|folder| path.starts_with(self.root.join(folder)));
        let is_own = resolver.snapshot.file(path).is_some_and(|file| file.origin == FileOrigin::Own);
        config(resolver, &self.root).out_dirs.iter().any(|out| path.starts_with(out))
            || under(&["dist"])
            || (!is_own && under(&["build", "lib", "out", "esm", "cjs", "es", "types"]))
    }

    /// The source that is built to `place`: `dist/esm/a/b.js` may come from `src/esm/a/b.ts` or `src/a/b.ts`.
    pub fn source_of(&self, resolver: &Resolver, place: &Path) -> Option<Module> {
        let parts: Vec<_> =
            place.strip_prefix(&self.root).ok().filter(|_| self.is_output(resolver, place))?.iter().collect();
        let config = config(resolver, &self.root);
        let roots: Vec<_> =
            config.root_dirs.iter().cloned().chain(["src", "source", "lib", ""].map(|it| self.root.join(it))).collect();
        // A folder that the source has is not one that the build added, so `dist/a/b.js` is not from `src/b.ts`.
        let is_added = |dropped: &usize| {
            let part = parts[dropped - 1];
            *dropped == 1
                || is_among(BUILD_FOLDERS, &part.to_string_lossy())
                || roots.iter().all(|root| resolver.snapshot.files_under(&root.join(part)).is_empty())
        };
        let mut places = (1..parts.len()).take_while(is_added).flat_map(|dropped| {
            let rest = PathBuf::from_iter(&parts[dropped..]);
            roots.iter().map(move |root| root.join(&rest))
        });
        places
            .find_map(|place| module_at(resolver, &place).filter(|module| !self.is_output(resolver, &module.files[0])))
    }
}

/// The targets that an `exports` or `imports` table gives `key`. As in Node, the longest text before a `*` wins.
pub(super) fn mapped(table: &Value, key: &str) -> Vec<String> {
    let entries = table.as_object().into_iter().flatten();
    let matching = entries.filter_map(|(pattern, targets)| Some((pattern, star(pattern, key)?, targets)));
    let best = matching.max_by_key(|(pattern, ..)| (pattern.find('*').unwrap_or(usize::MAX), pattern.len()));
    best.map(|(_, star, targets)| leaves(targets).iter().map(|target| target.replace('*', star)).collect())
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
