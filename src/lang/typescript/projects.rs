//! Node's projects, and what they have installed.

use std::path::Path;

use super::manifests::parse_json;
use super::{EcmaScript, TYPESCRIPT};
use crate::base::model::{Fault, FaultKind, some_of};
use crate::base::text::Text;
use crate::lang::projects::jsonc_error;
use crate::lang::{Inspection, PackagesFolder, ProjectLayout, Projects, ServerRoot};
use crate::workspace::{join, with_suffix};

static LAYOUT: ProjectLayout = ProjectLayout {
    manifests: &["tsconfig.json", "jsconfig.json", "package.json"],
    inputs: &["tsconfig*.json", "package-lock.json", "pnpm-*.yaml", "yarn.lock"],
    generated_inputs: &["tsconfig.json", "tsconfig.app.json", "tsconfig.server.json"],
    server_root: ServerRoot::Repo,
    programs: &["node"],
    variables: &["NODE_PATH"],
    version_files: &[".node-version"],
    dependency_folders: &["node_modules"],
    packages_folder: Some(PackagesFolder {
        name: "node_modules",
        records: &[".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml"],
        programs: ".bin",
    }),
    environments: &[],
};

/// Each lock file, and the command that installs from it.
const NPM_LOCKS: [(&str, &str); 5] = [
    ("pnpm-lock.yaml", "pnpm install"),
    ("yarn.lock", "yarn install"),
    ("bun.lock", "bun install"),
    ("bun.lockb", "bun install"),
    ("package-lock.json", "npm install"),
];

impl Projects for EcmaScript {
    fn layout(&self) -> &'static ProjectLayout {
        &LAYOUT
    }

    /// npm allows no comments.
    fn syntax_error(&self, name: &str, text: &Text) -> Option<(usize, String)> {
        if name != "package.json" {
            return jsonc_error(text);
        }
        let error = serde_json::from_str::<serde_json::Value>(text.as_str()).err()?;
        Some((error.line(), error.to_string().split(" at line ").next()?.to_owned()))
    }

    fn uninstalled(&self, inspection: &Inspection) -> Option<Fault> {
        missing_packages(inspection).or_else(|| missing_base(inspection))
    }

    fn advice_on_unseen(&self) -> &'static str {
        "include those files in the project's tsconfig.json or jsconfig.json"
    }
}

fn missing_packages(inspection: &Inspection) -> Option<Fault> {
    let Inspection { resolver, project, .. } = *inspection;
    let read = |dir| Some((dir, resolver.snapshot.read_path(&Path::join(dir, "package.json"))?));
    let (root, manifest) = resolver.snapshot.ancestors(&project.root).find_map(read)?;
    let manifest: serde_json::Value = serde_json::from_str(manifest.as_str()).ok()?;
    let is_present = |name: &str| {
        // Yarn's Plug'n'Play installs no folders, and the resolver finds a package of the workspace without one.
        root.ancestors().any(|dir| dir.join("node_modules").join(name).exists() || dir.join(".pnp.cjs").exists())
            || !resolver.packages().called(TYPESCRIPT, name).is_empty()
    };
    let needed = ["dependencies", "devDependencies"].into_iter().filter_map(|kind| manifest[kind].as_object());
    let missing: Vec<_> = needed.flat_map(serde_json::Map::keys).filter(|name| !is_present(name)).collect();
    if missing.is_empty() {
        return None;
    }
    let (place, command) = inspection.installer(root, &NPM_LOCKS).unwrap_or((root, "npm install"));
    let (folder, fix) = (inspection.shown(&place.join("node_modules")), inspection.run_in(place, command));
    let is_imported = |name: &str| {
        let mut specifiers =
            inspection.sources.iter().flat_map(|it| it.facts.imports.iter().map(|span| it.text.slice(*span)));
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

/// A framework writes the config that the project's own extends, so a fresh checkout lacks that.
fn missing_base(inspection: &Inspection) -> Option<Fault> {
    let Inspection { resolver, project, .. } = *inspection;
    let text = LAYOUT.manifests.iter().find_map(|name| resolver.snapshot.read_path(&project.root.join(name)))?;
    let config = parse_json(text.as_str()).ok()?;
    let base = join(&project.root, config["extends"].as_str().filter(|base| base.starts_with('.'))?);
    let is_missing = !base.exists() && !with_suffix(&base, ".json").exists();
    let message = format!("the project's config extends {}, which is missing", inspection.shown(&base));
    let fix = "run the command that generates it, such as `svelte-kit sync` or `nuxt prepare`".to_owned();
    is_missing.then(|| Fault::warning(FaultKind::Dependencies, message, fix))
}
