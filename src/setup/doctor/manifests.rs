//! The faults of a project that its server keeps quiet about: a manifest that does not parse, and dependencies that
//! are not installed.

use std::path::Path;
use std::sync::Arc;

use jsonc_parser::ParseOptions;

use super::shown;
use crate::base::model::{Fault, FaultKind, Language, some_of};
use crate::query::Query;
use crate::resolve::Source;
use crate::workspace::Project;

/// Each lock file, and the command that installs from it.
const NPM_LOCKS: [(&str, &str); 5] = [
    ("pnpm-lock.yaml", "pnpm install"),
    ("yarn.lock", "yarn install"),
    ("bun.lock", "bun install"),
    ("bun.lockb", "bun install"),
    ("package-lock.json", "npm install"),
];
const PYTHON_LOCKS: [(&str, &str); 2] =
    [("uv.lock", "uv sync"), ("poetry.lock", "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install")];

/// `sources` are some of its files.
pub(super) fn faults(query: &Query, project: &Project, sources: &[Arc<Source>]) -> Vec<Fault> {
    let uninstalled = match project.family {
        Language::TypeScript => node_modules(query, project, sources),
        Language::Python => virtual_environment(query, project),
        _ => None,
    };
    let manifests = project.family.layout().manifests.iter().map(|name| project.root.join(name));
    manifests.filter_map(|path| unparsed(query, &path)).chain(uninstalled).collect()
}

fn unparsed(query: &Query, path: &Path) -> Option<Fault> {
    let read = || query.snapshot.read_path(path);
    let (line, why) = match path.file_name()?.to_str()? {
        "package.json" => {
            let error = serde_json::from_str::<serde_json::Value>(read()?.as_str()).err()?;
            (error.line(), error.to_string().split(" at line ").next()?.to_owned())
        }
        "tsconfig.json" | "jsconfig.json" | "pyrightconfig.json" => {
            let text = read()?;
            let error = jsonc_parser::parse_to_value(text.as_str(), &ParseOptions::default()).err()?;
            (error.line_display(), error.kind().to_string())
        }
        _ if path.extension()? == "toml" => {
            let text = read()?;
            let error = text.as_str().parse::<toml::Table>().err()?;
            (text.position(error.span().map_or(0, |span| span.start as u32)).line as usize, error.message().to_owned())
        }
        _ => return None,
    };
    let message = format!("{}:{line} does not parse: {why}", shown(query, path));
    Some(Fault::error(FaultKind::Project, message, "correct that line"))
}

fn node_modules(query: &Query, project: &Project, sources: &[Arc<Source>]) -> Option<Fault> {
    let read = |dir| Some((dir, query.snapshot.read_path(&Path::join(dir, "package.json"))?));
    let (root, manifest) = query.snapshot.ancestors(&project.root).find_map(read)?;
    let manifest: serde_json::Value = serde_json::from_str(manifest.as_str()).ok()?;
    let is_present = |name: &str| {
        // Yarn's Plug'n'Play installs no folders, and the linker finds a package of the workspace without one.
        root.ancestors().any(|dir| dir.join("node_modules").join(name).exists() || dir.join(".pnp.cjs").exists())
            || !query.resolver.packages_called(Language::TypeScript, name).is_empty()
    };
    let needed = ["dependencies", "devDependencies"].into_iter().filter_map(|kind| manifest[kind].as_object());
    let missing: Vec<_> = needed.flat_map(serde_json::Map::keys).filter(|name| !is_present(name)).collect();
    if missing.is_empty() {
        return None;
    }
    let (place, command) = installer(query, root, &NPM_LOCKS).unwrap_or((root, "npm install"));
    let (folder, fix) = (shown(query, &place.join("node_modules")), run_in(query, place, command));
    let is_imported = |name: &str| {
        let mut specifiers = sources.iter().flat_map(|it| it.facts.imports.iter().map(|span| it.text.slice(*span)));
        specifiers.any(|it| Path::new(it).starts_with(name))
    };
    let is_used = |name: &&String| manifest["dependencies"].get(name).is_some() || is_imported(name);
    Some(if place.join("node_modules").is_dir() || root.join("node_modules").is_dir() {
        Fault::warning(FaultKind::Dependencies, format!("{folder} lacks {}", some_of(missing)), fix)
    } else if !missing.iter().any(is_used) {
        Fault::warning(FaultKind::Dependencies, format!("{folder} is missing, but only tools seem to need it"), fix)
    } else {
        let message = format!("{folder} is missing, so types that come through dependencies are unknown");
        Fault::error(FaultKind::Dependencies, message, fix)
    })
}

/// Only a warning, since a server may find the packages of a conda or system Python by itself.
fn virtual_environment(query: &Query, project: &Project) -> Option<Fault> {
    let package = query.resolver.package_at(&project.root.join("_"), Language::Python)?;
    let is_outside =
        |name: &&str| *name != "python" && query.resolver.packages_called(Language::Python, name).is_empty();
    let mut needed = package.dependencies().filter(is_outside).peekable();
    needed.peek()?;
    // A manifest also lists what only its docs or its linters need, so one that is installed is enough.
    let message = match query.snapshot.python_environment(project, &query.request.env) {
        None if query.request.env.get("CONDA_PREFIX").is_some() => return None,
        None => "there is no virtual environment".to_owned(),
        Some(_) if needed.any(|name| !query.resolver.installed(&project.root, name).is_empty()) => return None,
        Some(environment) => format!("{} has none of the dependencies", shown(query, &environment.root)),
    };
    let fix = match installer(query, &project.root, &PYTHON_LOCKS) {
        Some((place, command)) => run_in(query, place, command) + ", or activate the environment that you use",
        None => "install the dependencies into a `.venv`, or activate the environment that you use".to_owned(),
    };
    let message = format!("{message}, so types that come through dependencies may be unknown");
    Some(Fault::warning(FaultKind::Dependencies, message, fix))
}

/// The nearest folder with one of `locks`, and the command that goes with it.
fn installer<'a>(query: &'a Query, root: &'a Path, locks: &[(&str, &'static str)]) -> Option<(&'a Path, &'static str)> {
    let in_folder = |dir: &'a Path| Some((dir, locks.iter().find(|(name, _)| dir.join(name).is_file())?.1));
    query.snapshot.ancestors(root).find_map(in_folder)
}

fn run_in(query: &Query, folder: &Path, command: &str) -> String {
    let place = if folder == query.snapshot.root { String::new() } else { format!(" in {}", shown(query, folder)) };
    format!("run `{command}`{place}")
}
