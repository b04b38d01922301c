//! Python's projects and virtual environments.

use std::path::{Path, PathBuf};

use super::roots::{editable_roots, import_paths, python_path};
use super::{PYTHON, Python};
use crate::base::model::{Environment, Fault, FaultKind};
use crate::base::text::Text;
use crate::lang::projects::{EnvironmentKind, jsonc_error, toml_error};
use crate::lang::{Inspection, ProjectLayout, Projects, ServerRoot, Toolchain};
use crate::workspace::{Project, Snapshot};

static LAYOUT: ProjectLayout = ProjectLayout {
    manifests: &["pyproject.toml", "setup.py", "setup.cfg", "pyrightconfig.json", "ty.toml"],
    inputs: &["uv.lock", "poetry.lock", "pytest.ini", "pytest.toml", "tox.ini"],
    generated_inputs: &[],
    server_root: ServerRoot::Project,
    programs: &["python3", "python"],
    variables: &["PYTHONPATH", "PYTHONHOME", "CONDA_PREFIX"],
    version_files: &[".python-version"],
    dependency_folders: &["site-packages", "dist-packages"],
    packages_folder: None,
    environments: &[
        // `lib` is left out, since it often holds source too.
        EnvironmentKind {
            marker: "pyvenv.cfg",
            parts: Some(&[
                "bin",
                "Scripts",
                "include",
                "Include",
                "Lib",
                "share",
                "etc",
                "man",
                "pyvenv.cfg",
                "CACHEDIR.TAG",
                ".gitignore",
            ]),
            is_library: is_library_of_environment,
            packages: site_packages,
        },
        EnvironmentKind { marker: "conda-meta", parts: None, is_library: |_| false, packages: site_packages },
    ],
};

/// Each lock file, and the command that installs from it.
const PYTHON_LOCKS: [(&str, &str); 2] =
    [("uv.lock", "uv sync"), ("poetry.lock", "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install")];

impl Projects for Python {
    fn layout(&self) -> &'static ProjectLayout {
        &LAYOUT
    }

    fn toolchain(&self, snapshot: &Snapshot, project: &Project, env: &Environment) -> Toolchain {
        let environment = environment(snapshot, project, env);
        let sites = environment.as_deref().map(site_packages).unwrap_or_default();
        let (own, users) = (import_paths(snapshot, project), python_path(project, env));
        let editable = sites.iter().flat_map(|site| editable_roots(snapshot, site));
        let all = users.iter().chain(&own).cloned().chain(editable).filter(|_| project.family == PYTHON).collect();
        let placeholders = vec![
            ("import_paths", own),
            ("python_path", users),
            ("search_paths", all),
            ("environment", Vec::from_iter(environment.clone())),
            ("interpreter", environment.iter().map(|root| root.join("bin/python")).collect()),
            ("site_packages", sites.clone()),
        ];
        Toolchain { placeholders, environment, read_once: sites }
    }

    fn syntax_error(&self, name: &str, text: &Text) -> Option<(usize, String)> {
        if name == "pyrightconfig.json" { jsonc_error(text) } else { toml_error(name, text) }
    }

    /// Only a warning, since a server may find the packages of a conda or system Python by itself.
    fn uninstalled(&self, inspection: &Inspection) -> Option<Fault> {
        let Inspection { resolver, project, .. } = *inspection;
        let package = resolver.packages().at(&project.root.join("_"), PYTHON)?;
        let is_outside = |name: &&str| *name != "python" && resolver.packages().called(PYTHON, name).is_empty();
        let mut needed = package.dependencies().filter(is_outside).peekable();
        needed.peek()?;
        // A manifest also lists what only its docs or its linters need, so one that is installed is enough.
        let message = match environment(&resolver.snapshot, project, resolver.env()) {
            None if resolver.env().get("CONDA_PREFIX").is_some() => return None,
            None => "there is no virtual environment".to_owned(),
            Some(_) if needed.any(|name| !resolver.packages().installed(&project.root, name).is_empty()) => {
                return None;
            }
            Some(environment) => format!("{} has none of the dependencies", inspection.shown(&environment)),
        };
        let fix = match inspection.installer(&project.root, &PYTHON_LOCKS) {
            Some((place, command)) => inspection.run_in(place, command) + ", or activate the environment that you use",
            None => "install the dependencies into a `.venv`, or activate the environment that you use".to_owned(),
        };
        let message = format!("{message}, so types that come through dependencies may be unknown");
        Some(Fault::warning(FaultKind::Dependencies, message, fix))
    }
}

/// The project's own virtual environment, one above it, or else the one that the asker has activated.
pub(super) fn environment(snapshot: &Snapshot, project: &Project, env: &Environment) -> Option<PathBuf> {
    if project.family != PYTHON {
        return None;
    }
    let own =
        snapshot.ancestors(&project.root).flat_map(|dir| [".venv", "venv", "env", ".env"].map(|name| dir.join(name)));
    let active = env.get("VIRTUAL_ENV").map(PathBuf::from);
    own.chain(active).find(|dir| dir.join("pyvenv.cfg").is_file())
}

pub(super) fn site_packages(environment: &Path) -> Vec<PathBuf> {
    let versions = std::fs::read_dir(environment.join("lib")).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut found: Vec<_> = versions
        .chain([environment.join("Lib")])
        .map(|dir| dir.join("site-packages"))
        .filter(|dir| dir.is_dir())
        .collect();
    found.sort();
    found
}

/// Whether it is a folder such as `lib/python3.12` of a virtual environment.
fn is_library_of_environment(dir: &Path) -> bool {
    let name = dir.file_name().unwrap_or_default().as_encoded_bytes();
    (name.starts_with(b"python") || name.starts_with(b"pypy") || name == b"site-packages")
        && dir.ancestors().nth(2).is_some_and(|environment| environment.join("pyvenv.cfg").exists())
}
