//! Finds the project that a file belongs to, which decides where its server runs and what it can import.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{File, FileOrigin, Snapshot};
use crate::base::model::{Environment, Language, Layout, ServerRoot};

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Project {
    pub family: Language,
    /// The folder of the nearest manifest, or else the repo's root.
    pub root: PathBuf,
    /// Where the server runs.
    pub server_root: PathBuf,
}

/// Whether a change to this file can change what names resolve to in other files.
pub fn is_manifest(path: &Path) -> bool {
    Language::ALL.iter().any(|language| language.depends_on(path))
}

/// How many folders two paths have in common.
pub fn shared_depth(a: &Path, b: &Path) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

/// The way from the folder `from` to `to`, with `/`.
pub fn relative(from: &Path, to: &Path) -> String {
    let shared = shared_depth(from, to);
    let up = from.iter().skip(shared).map(|_| "..".into());
    up.chain(to.iter().skip(shared).map(|it| it.to_string_lossy())).collect::<Vec<_>>().join("/")
}

impl Snapshot {
    pub fn project_of(&self, path: &Path, language: Language) -> Project {
        let Layout { manifests, server_root, .. } = language.layout();
        let repo = &self.repo_of(path).root;
        let mut folders = path.ancestors().skip(1).take_while(|dir| dir.starts_with(repo));
        let root =
            folders.find(|dir| manifests.iter().any(|name| self.file(&dir.join(name)).is_some())).unwrap_or(repo);
        let server_root = match server_root {
            ServerRoot::Project => root,
            ServerRoot::Repo => repo,
            ServerRoot::Workspace { file, marker } => {
                let marked = |dir| {
                    Some((dir, self.read_path(&Path::join(dir, file)).filter(|text| text.as_str().contains(marker))?))
                };
                let nearest = self.ancestors(root).find_map(marked);
                nearest
                    .filter(|(dir, text)| lists(text.as_str(), root.strip_prefix(dir).unwrap_or(root)))
                    .map_or(root, |(dir, _)| dir)
            }
        };
        Project { family: language.family(), root: root.to_owned(), server_root: server_root.to_owned() }
    }

    /// The project whose root is the outermost folder of the repo, above `path`, that has one of `manifests`.
    pub fn build_of(&self, path: &Path, language: Language, manifests: &[String]) -> Option<Project> {
        let repo = &self.repo_of(path).root;
        let folders = path.ancestors().skip(1).take_while(|dir| dir.starts_with(repo));
        let root = folders.filter(|dir| manifests.iter().any(|name| self.file(&dir.join(name)).is_some())).last()?;
        Some(Project { family: language.family(), root: root.to_owned(), server_root: root.to_owned() })
    }

    /// The project's compilation database: in its root, which may hold a link to it, or in a build folder.
    pub fn compile_commands(&self, project: &Project) -> Option<PathBuf> {
        const NAME: &str = "compile_commands.json";
        let below = self
            .files_under(&project.root)
            .iter()
            .filter(|file| file.name() == NAME)
            .map(|file| file.path.to_path_buf());
        let in_root = Some(project.root.join(NAME)).filter(|path| path.is_file());
        in_root.or_else(|| below.min_by_key(|path| path.components().count())).filter(|_| project.family == Language::C)
    }

    /// The folders that absolute imports in `project` are looked up in: its own, then those of the
    /// repo's other projects, nearest first.
    pub fn import_paths(&self, project: &Project) -> Vec<PathBuf> {
        if project.family != Language::Python {
            return Vec::new();
        }
        let repo = &self.repo_of(&project.root).root;
        let is_manifest = |file: &&Arc<File>| {
            file.origin == FileOrigin::Own && Language::Python.layout().manifests.contains(&file.name())
        };
        let mut roots: BTreeSet<&Path> =
            self.files_under(repo).iter().filter(is_manifest).filter_map(|file| file.path.parent()).collect();
        roots.extend([project.root.as_path(), repo]);
        let mut roots = Vec::from_iter(roots);
        roots.sort_by_key(|root| std::cmp::Reverse(shared_depth(root, &project.root)));
        roots.into_iter().flat_map(|root| self.python_roots(root)).collect()
    }

    /// The folders that hold the top-level modules of the Python project at `root`.
    pub fn python_roots(&self, root: &Path) -> impl Iterator<Item = PathBuf> {
        // A `src` with an `__init__.py` is a package itself, not a folder of packages.
        let source = root.join("src");
        let is_layout = !self.files_under(&source).is_empty() && self.file(&source.join("__init__.py")).is_none();
        is_layout.then_some(source).into_iter().chain([root.to_owned()])
    }

    /// The project's own virtual environment, one above it, or else the one that the asker has activated.
    pub fn python_environment(&self, project: &Project, env: &Environment) -> Option<PythonEnvironment> {
        if project.family != Language::Python {
            return None;
        }
        let own =
            self.ancestors(&project.root).flat_map(|dir| [".venv", "venv", "env", ".env"].map(|name| dir.join(name)));
        let active = env.get("VIRTUAL_ENV").map(PathBuf::from);
        own.chain(active).find(|dir| dir.join("pyvenv.cfg").is_file()).map(|dir| PythonEnvironment::at(&dir))
    }
}

/// Whether a workspace's manifest takes in the project at `member`. Cargo takes in all that it does not
/// exclude, and Go only what it lists.
fn lists(manifest: &str, member: &Path) -> bool {
    if let Ok(table) = manifest.parse::<toml::Table>() {
        let excluded = table.get("workspace").and_then(|workspace| workspace.get("exclude")?.as_array());
        return !excluded
            .into_iter()
            .flatten()
            .filter_map(toml::Value::as_str)
            .any(|folder| member.starts_with(folder));
    }
    let mut words = manifest.split(|c: char| c.is_whitespace() || c == '"').filter(|word| !word.is_empty());
    member == Path::new("") || words.any(|word| Path::new(word.trim_start_matches("./")) == member)
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PythonEnvironment {
    pub root: PathBuf,
}

impl PythonEnvironment {
    pub(super) fn at(root: &Path) -> PythonEnvironment {
        PythonEnvironment { root: root.to_owned() }
    }

    pub fn interpreter(&self) -> PathBuf {
        self.root.join("bin/python")
    }

    pub fn site_packages(&self) -> Vec<PathBuf> {
        let versions =
            std::fs::read_dir(self.root.join("lib")).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut found: Vec<_> = versions
            .chain([self.root.join("Lib")])
            .map(|dir| dir.join("site-packages"))
            .filter(|dir| dir.is_dir())
            .collect();
        found.sort();
        found
    }
}

/// Whether a path, relative to its repo, is that of a test by the common conventions.
pub fn is_test_path(path: &Path) -> bool {
    let stem = path.file_stem().and_then(|it| it.to_str()).unwrap_or_default();
    let in_folder = path
        .parent()
        .into_iter()
        .flatten()
        .any(|folder| ["test", "tests", "__tests__", "spec", "testdata", "e2e"].iter().any(|it| folder == *it));
    in_folder
        || stem.starts_with("test_")
        || matches!(stem, "tests" | "conftest")
        || ["_test", "_spec", ".test", ".spec", "Test", "Tests"].iter().any(|ending| stem.ends_with(ending))
}
