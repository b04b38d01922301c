//! Finds the project that a file belongs to, which decides where its server runs and what it can import.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Snapshot;
use crate::model::{Environment, Language};

const PYTHON_MANIFESTS: &[&str] = &["pyproject.toml", "setup.py", "setup.cfg", "pyrightconfig.json", "ty.toml"];
const SCRIPT_MANIFESTS: &[&str] = &["tsconfig.json", "jsconfig.json", "package.json"];
const LOCK_FILES: &[&str] =
    &["package-lock.json", "pnpm-lock.yaml", "pnpm-workspace.yaml", "yarn.lock", "uv.lock", "poetry.lock"];

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Project {
    pub family: Language,
    /// The folder of the nearest manifest, or else the repo's root.
    pub root: PathBuf,
    /// Where the server runs. One TypeScript server loads any number of projects by itself.
    pub server_root: PathBuf,
}

/// Whether a change to this file can change what names resolve to in other files.
pub fn is_manifest(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    [PYTHON_MANIFESTS, SCRIPT_MANIFESTS, LOCK_FILES, &[".gitignore"]].iter().any(|names| names.contains(&name))
        || (name.starts_with("tsconfig") && path.extension().is_some_and(|it| it == "json"))
}

impl Snapshot {
    pub fn project_of(&self, path: &Path, language: Language) -> Project {
        let family = language.family();
        let repo = &self.repo_of(path).root;
        let nearest = |manifests: &[&str]| {
            let mut folders = path.ancestors().skip(1).take_while(|dir| dir.starts_with(repo));
            folders
                .find(|dir| manifests.iter().any(|name| self.file(&dir.join(name)).is_some()))
                .unwrap_or(repo)
                .to_owned()
        };
        if family == Language::Python {
            let root = nearest(PYTHON_MANIFESTS);
            Project { family, server_root: root.clone(), root }
        } else {
            Project { family, root: nearest(SCRIPT_MANIFESTS), server_root: repo.clone() }
        }
    }

    /// The folders that absolute imports in `project` are looked up in: its own, then those of the
    /// workspace's other projects, nearest first.
    pub fn import_paths(&self, project: &Project) -> Vec<PathBuf> {
        if project.family != Language::Python {
            return Vec::new();
        }
        let manifests = self.own_files().filter(|file| PYTHON_MANIFESTS.contains(&file.name()));
        let mut roots: BTreeSet<&Path> = manifests.filter_map(|file| file.path.parent()).collect();
        roots.extend([project.root.as_path(), &self.repo_of(&project.root).root]);
        let shared = |root: &Path| root.components().zip(project.root.components()).take_while(|(a, b)| a == b).count();
        let mut roots = Vec::from_iter(roots);
        roots.sort_by_key(|root| std::cmp::Reverse(shared(root)));
        let with_sources = roots.into_iter().flat_map(|root| {
            // A `src` with an `__init__.py` is a package itself, not a folder of packages.
            let source = root.join("src");
            let is_layout = !self.files_under(&source).is_empty() && self.file(&source.join("__init__.py")).is_none();
            is_layout.then_some(source).into_iter().chain([root.to_owned()])
        });
        with_sources.collect()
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

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PythonEnvironment {
    pub root: PathBuf,
}

impl PythonEnvironment {
    pub(super) fn at(root: &Path) -> PythonEnvironment {
        PythonEnvironment { root: root.to_owned() }
    }

    pub fn interpreter(&self) -> PathBuf {
        self.root.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" })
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

    /// Changes when a package is installed or removed.
    pub fn last_install(&self) -> Option<std::time::SystemTime> {
        self.site_packages().iter().filter_map(|dir| dir.metadata().ok()?.modified().ok()).max()
    }
}
