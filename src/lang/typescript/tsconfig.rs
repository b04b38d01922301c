//! Reads the options of `tsconfig.json` that decide where an import leads.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{dependencies, imports};
use crate::resolve::Resolver;
use crate::workspace::{join, with_suffix};

const MAX_EXTENDS: usize = 8;

/// The options of the configs in one folder. Every path is absolute.
#[derive(Debug, Default)]
pub(super) struct TsConfig {
    /// Patterns and their replacements, each with at most one `*`.
    pub paths: Vec<(String, Vec<PathBuf>)>,
    pub base_urls: Vec<PathBuf>,
    pub root_dirs: Vec<PathBuf>,
    pub out_dirs: Vec<PathBuf>,
    /// Those of `rootDirs`, which relative imports see as one folder.
    merged_dirs: Vec<PathBuf>,
    /// The folders of the projects that it refers to.
    pub references: Vec<PathBuf>,
    /// What tags are compiled to calls of, if it says. None is needed where the compiler adds the import itself.
    pub jsx_factories: Option<Vec<String>>,
}

/// Each option that one config sets or inherits, with the folder that it is relative to.
type CompilerOptions = Vec<(String, Value, PathBuf)>;

impl TsConfig {
    /// Merges every config in `dir`, since a `tsconfig.json` often only refers to its `tsconfig.app.json`.
    pub fn read(resolver: &Resolver, dir: &Path) -> TsConfig {
        let mut config = TsConfig::default();
        if ["tsconfig.json", "jsconfig.json", "tsconfig.base.json"]
            .iter()
            .all(|name| resolver.snapshot.file(&dir.join(name)).is_none())
        {
            return config;
        }
        let is_config =
            |name: &str| (name.starts_with("tsconfig") || name.starts_with("jsconfig")) && name.ends_with("json");
        let mut files: Vec<_> = resolver
            .snapshot
            .files_under(dir)
            .iter()
            .filter(|it| is_config(it.name()) && it.path.parent() == Some(dir))
            .collect();
        files.sort_by_key(|file| file.name().len());
        for file in files {
            let options = options(resolver, &file.path, 0);
            let option = |name: &str| options.iter().find(|(key, ..)| key == name);
            let path = |from: &Path, text: &str| {
                text.strip_prefix("${configDir}").map_or_else(|| join(from, text), |rest| join(dir, rest))
            };
            let folder = |name: &str| option(name).and_then(|(_, value, from)| Some(path(from, value.as_str()?)));
            let base_url = folder("baseUrl");
            if let Some((_, Value::Object(paths), from)) = option("paths") {
                for (pattern, targets) in paths {
                    let targets = targets.as_array().into_iter().flatten().filter_map(Value::as_str);
                    config.paths.push((
                        pattern.clone(),
                        targets.map(|it| path(base_url.as_ref().unwrap_or(from), it)).collect(),
                    ));
                }
            }
            if let Some((_, Value::Array(folders), from)) = option("rootDirs") {
                config.merged_dirs.extend(folders.iter().filter_map(|it| Some(path(from, it.as_str()?))));
            }
            config.references.extend(references(resolver, &file.path).into_iter().filter(|other| other != dir));
            let word = |name: &str| option(name).and_then(|(_, value, _)| value.as_str());
            if let Some(jsx) = word("jsx") {
                let is_automatic = jsx.starts_with("react-jsx") || word("jsxImportSource").is_some();
                let named = [word("jsxFactory").or(Some("React")), word("jsxFragmentFactory")];
                let needed = named.into_iter().flatten().filter(|_| !is_automatic).map(str::to_owned);
                config.jsx_factories.get_or_insert_default().extend(needed);
            }
            config.base_urls.extend(base_url);
            config.root_dirs.extend(folder("rootDir"));
            config
                .out_dirs
                .extend(folder("outDir").into_iter().chain(folder("declarationDir")).filter(|out| out != dir));
        }
        config
    }

    /// The same place in each of the other folders that are merged with its own.
    pub fn merged_with(&self, place: &Path) -> Vec<PathBuf> {
        let below = self.merged_dirs.iter().filter_map(|dir| place.strip_prefix(dir).ok());
        let Some(below) = below.min_by_key(|it| it.as_os_str().len()) else { return Vec::new() };
        self.merged_dirs.iter().map(|dir| dir.join(below)).collect()
    }

    /// The places to try for `specifier`, most specific pattern first.
    pub fn places(&self, specifier: &str) -> Vec<PathBuf> {
        let mut matching: Vec<_> =
            self.paths.iter().filter_map(|(pattern, targets)| Some((star(pattern, specifier)?, targets))).collect();
        matching.sort_by_key(|(star, _)| star.len());
        let mapped = matching
            .into_iter()
            .flat_map(|(star, targets)| targets.iter().map(move |it| it.to_string_lossy().replace('*', star).into()));
        mapped.chain(self.base_urls.iter().map(|base| join(base, specifier))).collect()
    }
}

/// What the `*` of `pattern` stands for in `text`. It is empty if they are simply equal.
pub(super) fn star<'a>(pattern: &str, text: &'a str) -> Option<&'a str> {
    match pattern.split_once('*') {
        Some((before, after)) => text.strip_prefix(before)?.strip_suffix(after),
        None => (pattern == text).then_some(""),
    }
}

/// A reference names a folder, or a config in it. References are not inherited.
fn references(resolver: &Resolver, path: &Path) -> Vec<PathBuf> {
    let folder = |reference: &Value| {
        let place = join(path.parent()?, reference["path"].as_str()?);
        Some(if resolver.snapshot.file(&place).is_some() { place.parent()?.to_owned() } else { place })
    };
    let config = imports::read_json(resolver, path).unwrap_or_default();
    config["references"].as_array().into_iter().flatten().filter_map(folder).collect()
}

/// A config's own options come before those that it inherits.
fn options(resolver: &Resolver, path: &Path, depth: usize) -> CompilerOptions {
    let (Some(mut config), Some(dir)) =
        (imports::read_json(resolver, path).filter(|_| depth < MAX_EXTENDS), path.parent())
    else {
        return Vec::new();
    };
    let own = if let Value::Object(own) = config["compilerOptions"].take() { own } else { serde_json::Map::new() };
    let mut all: CompilerOptions = own.into_iter().map(|(key, value)| (key, value, dir.to_owned())).collect();
    let extends = &config["extends"];
    for base in
        extends.as_array().map_or(std::slice::from_ref(extends), Vec::as_slice).iter().rev().filter_map(Value::as_str)
    {
        let place = if base.starts_with('.') {
            Some(join(dir, base))
        } else {
            dependencies::place_in_package(resolver, dir, base)
        };
        let choices =
            place.into_iter().flat_map(|place| [with_suffix(&place, ".json"), place.join("tsconfig.json"), place]);
        if let Some(base) = choices.into_iter().find(|base| base != path && resolver.snapshot.file(base).is_some()) {
            all.extend(options(resolver, &base, depth + 1));
        }
    }
    all
}
