//! Where the aliases of bundlers and frameworks send an import.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::bundlers::{self, BundlerAlias};
use super::dependencies::{is_declared, packages};
use super::files::without_suffix;
use crate::base::text::is_among;
use crate::resolve::Resolver;
use crate::workspace::{FileOrigin, join, locate_from};

/// The tools whose `NAME.config.js` can have aliases.
const TOOLS: &str =
    "astro babel craco electron next nuxt rollup rolldown rsbuild rspack svelte vite vitest vue webpack";

/// The folders that hold configs for the project above them.
const CONFIG_FOLDERS: &str = ".storybook .webpack build config configs scripts webpack";

/// The aliases of a repo, by the folder that they hold in.
pub(super) type AliasesByFolder = FxHashMap<PathBuf, Vec<BundlerAlias>>;

pub(super) enum AliasTarget {
    Place(PathBuf),
    /// A path from the project's root to some tools, and another package to others.
    Bare {
        root: PathBuf,
        text: String,
    },
    /// Only running the config would tell.
    Unreadable,
}

pub(super) fn is_config(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let Some((stem, ending)) = name.rsplit_once('.') else { return false };
    let tool = stem.split('.').next().unwrap_or(stem);
    let is_named = (tool == "webpack" && stem != tool) || (is_among(TOOLS, tool) && stem.contains(".conf"));
    name.starts_with(".babelrc") || (is_named && is_among("js mjs cjs ts mts cts json", ending))
}

/// What the aliases of the nearest folder that has any for `specifier` make of it.
pub(super) fn targets(resolver: &Resolver, dir: &Path, specifier: &str) -> Vec<AliasTarget> {
    if specifier.starts_with('.') {
        return Vec::new();
    }
    let aliases = of_repo(resolver, &resolver.snapshot.repo_of(dir).root);
    let in_folder = |root: &Path| {
        let matching = aliases.get(root)?.iter().filter(|alias| alias.find.is_match(specifier));
        let target = |alias: &BundlerAlias| match alias.replace(specifier) {
            Some(text) if text.starts_with(['/', '.']) => AliasTarget::Place(place(resolver, root, &text)),
            Some(text) => AliasTarget::Bare { root: root.to_owned(), text },
            None => AliasTarget::Unreadable,
        };
        Some(Vec::from_iter(matching.map(target))).filter(|found| !found.is_empty())
    };
    dir.ancestors().find_map(in_folder).unwrap_or_default()
}

/// The place of an alias that a framework sets by itself.
pub(super) fn by_convention(resolver: &Resolver, dir: &Path, specifier: &str) -> Option<PathBuf> {
    let (alias, rest) = specifier.split_once('/').unwrap_or((specifier, ""));
    let folder = match alias {
        "$lib" => "src/lib",
        "@" if is_declared(resolver, dir, "@vue/cli-service") => "src",
        _ => return None,
    };
    let root = resolver.snapshot.ancestors(dir).find(|dir| packages(resolver).by_root.contains_key(*dir))?;
    Some(join(&root.join(folder), rest))
}

/// The aliases by which the file at `path` can be imported without its name.
pub(super) fn spellings(resolver: &Resolver, path: &Path) -> Vec<String> {
    let (own, stem) = (resolver.snapshot.repo_of(path), Path::new(without_suffix(path.to_str().unwrap_or_default())));
    let mut words = Vec::new();
    for repo in resolver.snapshot.checkouts().iter().filter(|repo| *repo != own).chain([own]) {
        for (root, aliases) in of_repo(resolver, &repo.root).iter() {
            let leads_here = |alias: &&BundlerAlias| {
                let Some(text) = alias.replace(&alias.key) else { return false };
                let place = place(resolver, root, without_suffix(&text));
                place == stem || place == path || (place.join("index") == stem)
            };
            words.extend(aliases.iter().filter(leads_here).map(|alias| alias.key.clone()));
        }
    }
    words
}

/// To Vite, a path such as `/src` starts at the project's root.
fn place(resolver: &Resolver, root: &Path, text: &str) -> PathBuf {
    let place = locate_from(root, text);
    let is_in_repo = resolver.snapshot.repos().any(|repo| place.starts_with(&repo.root));
    if is_in_repo { place } else { join(root, text) }
}

fn of_repo(resolver: &Resolver, root: &Path) -> Arc<AliasesByFolder> {
    resolver.language_tables().typescript.aliases.get_or(root.to_owned(), || {
        let mut found = AliasesByFolder::default();
        let files = resolver.snapshot.files_under(root).iter().filter(|file| file.origin == FileOrigin::Own);
        for file in files.filter(|file| is_config(&file.path)) {
            let (Some(dir), Some(text)) = (file.path.parent(), resolver.read_config(&file.path)) else { continue };
            let is_aside = dir != root
                && !packages(resolver).by_root.contains_key(dir)
                && dir.file_name().is_some_and(|name| is_among(CONFIG_FOLDERS, &name.to_string_lossy()));
            let project = dir.parent().filter(|_| is_aside).unwrap_or(dir);
            found.entry(project.to_owned()).or_default().extend(bundlers::aliases(text.as_str(), &file.path, project));
        }
        Arc::new(found)
    })
}
