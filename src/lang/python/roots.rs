//! The folders that Python looks for modules in: those that a project, its tests, its user and its installs name.
//!
//! Servers are told the same folders, so this reads the snapshot and not the resolver. Each of the project's files that
//! it reads is among the layout's inputs, whose change drops the resolver's results.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde_json::Value;

use super::PYTHON;
use super::testing::PytestConfig;
use crate::base::model::Environment;
use crate::base::text::pattern;
use crate::lang::packaging::{first, pairs};
use crate::workspace::{File, FileOrigin, Project, Snapshot, locate_from, shared_depth};

/// The keys under `tool` by which build backends name the folders that hold the packages.
const SOURCE_KEYS: [&str; 7] = [
    "/setuptools/packages/find/where",
    "/hatch/build/sources",
    "/hatch/build/targets/wheel/sources",
    "/pdm/build/package-dir",
    "/maturin/python-source",
    "/uv/build-backend/module-root",
    "/poetry/packages",
];

/// Those by which they name the packages' own folders.
const PACKAGE_KEYS: [&str; 3] =
    ["/hatch/build/packages", "/hatch/build/targets/wheel/packages", "/scikit-build/wheel/packages"];

/// The folders that absolute imports in `project` are looked up in: its own, then those of the
/// repo's other projects, nearest first.
pub(super) fn import_paths(snapshot: &Snapshot, project: &Project) -> Vec<PathBuf> {
    import_paths_by(snapshot, project, |root| module_roots(snapshot, root))
}

/// The same, where the caller has a quicker way to the [`module_roots`] of the other projects.
pub(super) fn import_paths_by(
    snapshot: &Snapshot,
    project: &Project,
    roots_of: impl Fn(&Path) -> Vec<PathBuf>,
) -> Vec<PathBuf> {
    if project.family != PYTHON {
        return Vec::new();
    }
    let (repo, manifests) = (&snapshot.repo_of(&project.root).root, PYTHON.projects.layout().manifests);
    let is_manifest = |file: &&Arc<File>| file.origin == FileOrigin::Own && manifests.contains(&file.name());
    let mut others: BTreeSet<&Path> =
        snapshot.files_under(repo).iter().filter(is_manifest).filter_map(|file| file.path.parent()).collect();
    others.insert(repo);
    others.remove(project.root.as_path());
    let mut others = Vec::from_iter(others);
    others.sort_by_cached_key(|root| std::cmp::Reverse(shared_depth(root, &project.root)));
    let others = others.into_iter().flat_map(roots_of);
    distinct(own_paths(snapshot, project).into_iter().chain(others))
}

/// The project's own folders, and those that pytest adds for its tests.
pub(super) fn own_paths(snapshot: &Snapshot, project: &Project) -> Vec<PathBuf> {
    let configs = snapshot.ancestors(&project.root).filter_map(|dir| PytestConfig::at(snapshot, dir));
    let of_tests = configs.map(|config| config.paths("pythonpath")).find(|paths| !paths.is_empty());
    distinct(module_roots(snapshot, &project.root).into_iter().chain(of_tests.unwrap_or_default()))
}

/// The folders that hold the top-level modules of the project at `root`, which is the last of them.
pub(super) fn module_roots(snapshot: &Snapshot, root: &Path) -> Vec<PathBuf> {
    let mapped = package_folders(snapshot, root).into_iter().filter_map(|(name, folder)| root_of(&name, &folder));
    // A `src` with an `__init__.py` is a package itself, not a folder of packages.
    let usual = Some(root.join("src")).filter(|source| snapshot.file(&source.join("__init__.py")).is_none());
    let below = mapped.chain(usual).filter(|dir| dir != root && !snapshot.files_under(dir).is_empty());
    distinct(below.chain([root.to_owned()]))
}

/// The folder of each package that the project's build names. An empty name stands for all the packages in a folder.
pub(super) fn package_folders(snapshot: &Snapshot, root: &Path) -> Vec<(String, PathBuf)> {
    static TABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"package_dir["']?\s*[=:]\s*\{([^}]*)"#));
    static PAIR: LazyLock<Regex> = LazyLock::new(|| pattern(r#"["']([\w.]*)["']\s*:\s*["']([^"']*)["']"#));
    static FIND: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"find_(?:namespace_)?packages\(\s*(?:where\s*=\s*)?["']([^"']+)"#));
    let mut found = Vec::new();
    let whole = |folder: &str| (String::new(), folder.to_owned());
    if let Some(tool) = read_toml(snapshot, &root.join("pyproject.toml")).map(|mut all| all["tool"].take()) {
        let table = tool["setuptools"]["package-dir"].as_object().into_iter().flatten();
        found.extend(table.filter_map(|(name, folder)| Some((name.clone(), folder.as_str()?.to_owned()))));
        found.extend(SOURCE_KEYS.iter().flat_map(|key| folders(tool.pointer(key))).map(whole));
        let packages = PACKAGE_KEYS.iter().flat_map(|key| folders(tool.pointer(key)));
        found.extend(packages.filter_map(|folder| Some(whole(Path::new(folder).parent()?.to_str()?))));
    }
    if let Some(text) = snapshot.read_path(&root.join("setup.cfg")) {
        let lines = ini_lines(text.as_str(), "options", "package_dir");
        let table = lines.iter().filter_map(|line| line.split_once('='));
        found.extend(table.map(|(name, folder)| (name.trim().to_owned(), folder.trim().to_owned())));
        found.extend(ini_lines(text.as_str(), "options.packages.find", "where").into_iter().map(whole));
    }
    if let Some(text) = snapshot.read_path(&root.join("setup.py")) {
        found.extend(pairs(&PAIR, &first(&TABLE, text.as_str()).unwrap_or_default()));
        found.extend(first(&FIND, text.as_str()).as_deref().map(whole));
    }
    found.into_iter().map(|(name, folder)| (name, locate_from(root, &folder))).collect()
}

/// The user's `PYTHONPATH`. A relative entry is taken to start at the project.
pub(super) fn python_path(project: &Project, env: &Environment) -> Vec<PathBuf> {
    let entries = env.get("PYTHONPATH").into_iter().flat_map(std::env::split_paths);
    entries.map(|entry| locate_from(&project.server_root, &entry.to_string_lossy())).collect()
}

/// The workspace's folders that editable installs in `site` put on the path, by a `.pth` file or setuptools' finder.
pub(super) fn editable_roots(snapshot: &Snapshot, site: &Path) -> Vec<PathBuf> {
    static MAPPED: LazyLock<Regex> = LazyLock::new(|| pattern(r"'([\w.]+)': '(/[^']*)'"));
    let mut found = Vec::new();
    for entry in fs::read_dir(site).into_iter().flatten().flatten() {
        let (name, text) = (entry.file_name(), || fs::read_to_string(entry.path()).unwrap_or_default());
        if Path::new(&name).extension().is_some_and(|ending| ending == "pth") {
            let is_path = |line: &&str| !line.is_empty() && !line.starts_with('#') && !line.starts_with("import");
            found.extend(text().lines().filter(is_path).map(|line| locate_from(site, line.trim_end())));
        } else if name.to_string_lossy().starts_with("__editable__") {
            found.extend(pairs(&MAPPED, &text()).iter().filter_map(|(name, folder)| root_of(name, Path::new(folder))));
        }
    }
    let real = found.into_iter().filter_map(|dir| dunce::canonicalize(dir).ok());
    Vec::from_iter(BTreeSet::from_iter(real.filter(|dir| !snapshot.files_under(dir).is_empty())))
}

/// The folder from which the package in `folder` can be imported as `name`, if its path spells that.
fn root_of(name: &str, folder: &Path) -> Option<PathBuf> {
    let mut parts = name.rsplit('.').filter(|part| !part.is_empty());
    parts.try_fold(folder, |dir, part| dir.parent().filter(|_| dir.ends_with(part))).map(Path::to_owned)
}

pub(super) fn read_toml(snapshot: &Snapshot, path: &Path) -> Option<Value> {
    toml::from_str(snapshot.read_path(path)?.as_str()).ok()
}

/// A folder, a list of them, or Poetry's list of tables.
fn folders(value: Option<&Value>) -> Vec<&str> {
    let items = value.map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    items.into_iter().flatten().filter_map(|item| item.as_str().or(item["from"].as_str())).collect()
}

/// The lines of a value in an INI file, which goes on for as long as they are indented.
pub(super) fn ini_lines<'a>(text: &'a str, section: &str, key: &str) -> Vec<&'a str> {
    let header = format!("[{section}]");
    let below = text.lines().skip_while(|line| line.trim_end() != header).skip(1);
    let mut lines = below.take_while(|line| !line.starts_with('['));
    let start = lines.find_map(|line| line.strip_prefix(key)?.trim_start().strip_prefix(['=', ':']));
    let rest = lines.take_while(|line| line.starts_with([' ', '\t']));
    start
        .into_iter()
        .chain(rest)
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with(['#', ';']))
        .collect()
}

fn distinct(paths: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut seen = rustc_hash::FxHashSet::default();
    paths.filter(|path| seen.insert(path.clone())).collect()
}
