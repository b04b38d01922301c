//! Finds the project that a file belongs to, which decides where its server runs and what it can import.

use std::path::{Path, PathBuf};

use super::Snapshot;
use crate::lang::{Language, ProjectLayout, ServerRoot};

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
    Language::all().any(|language| language.depends_on(path))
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
        let ProjectLayout { manifests, server_root, .. } = language.family().projects.layout();
        let repo = &self.repo_of(path).root;
        let mut folders = path.ancestors().skip(1).take_while(|dir| dir.starts_with(repo));
        let root =
            folders.find(|dir| manifests.iter().any(|name| self.file(&dir.join(name)).is_some())).unwrap_or(repo);
        let server_root = match server_root {
            ServerRoot::Project => root,
            ServerRoot::Repo => repo,
            ServerRoot::Workspace { file, marker, takes_in } => {
                let marked = |dir| {
                    Some((dir, self.read_path(&Path::join(dir, file)).filter(|text| text.as_str().contains(marker))?))
                };
                let nearest = self.ancestors(root).find_map(marked);
                nearest
                    .filter(|(dir, text)| takes_in(text.as_str(), root.strip_prefix(dir).unwrap_or(root)))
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

/// `dir` joined with `relative`, with `.` and `..` worked out by spelling alone.
pub fn join(dir: &Path, relative: &str) -> PathBuf {
    let mut path = dir.to_owned();
    for part in relative.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(path.pop()),
            part => path.push(part),
        }
    }
    path
}

/// The same for a path that a config gives, which may also be absolute.
pub fn locate_from(dir: &Path, written: &str) -> PathBuf {
    join(if written.starts_with('/') { Path::new("/") } else { dir }, written)
}

pub fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut path = path.as_os_str().to_owned();
    path.push(suffix);
    path.into()
}

/// Where a file is once the moves are made.
pub fn destination(moves: &[(PathBuf, PathBuf)], path: &Path) -> PathBuf {
    let moved = moves.iter().find_map(|(from, to)| Some(to.iter().chain(path.strip_prefix(from).ok()?).collect()));
    moved.unwrap_or_else(|| path.to_owned())
}
