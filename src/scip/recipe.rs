//! How to run each indexer: the files of `scip/`, and the user's changes to them.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use serde::Deserialize;

use crate::base::model::{ErrorKind, Result};
use crate::lang::Language;

static BUILT_IN: include_dir::Dir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/scip");

/// `scip/README.md` describes the keys.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    pub command: String,
    pub args: Vec<String>,
    pub install: Option<String>,
    pub tested: Option<String>,
    pub languages: Vec<Language>,
    pub manifests: Vec<String>,
    pub run_for: RunFor,
    pub prepare: Option<Prepare>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    #[serde(default)]
    pub env_without: BTreeMap<PathBuf, BTreeMap<String, String>>,
    #[serde(default)]
    pub files: BTreeMap<PathBuf, String>,
    #[serde(default)]
    pub litter: Vec<PathBuf>,
    #[serde(default)]
    pub warnings: Vec<String>,
}

/// What one run of an indexer covers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RunFor {
    Project,
    /// A Cargo or Go workspace, or else the project.
    Workspace,
    /// A project and all that are nested in it.
    Outermost,
    Repo,
}

/// Work before a run that no flag can ask for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum Prepare {
    Copy,
    /// What this language's indexer needs.
    For(Language),
}

impl TryFrom<String> for Prepare {
    type Error = String;

    fn try_from(word: String) -> std::result::Result<Prepare, String> {
        let language = Language::named(&word).filter(|language| language.indexing.is_some()).map(Prepare::For);
        language
            .or((word == "copy").then_some(Prepare::Copy))
            .ok_or_else(|| format!("`prepare` is `copy` or a language that has an indexer, and not `{word}`"))
    }
}

/// The recipes by name. A key in one of the user's files replaces that key of the recipe of the same name.
pub fn recipes(overrides: &[PathBuf]) -> Result<BTreeMap<String, Recipe>> {
    let name = |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let refuse = |path: &Path, why: &str| ErrorKind::Config.because(format!("{}: {why}", path.display()));
    let mut tables: BTreeMap<String, (&Path, toml::Table)> = BTreeMap::new();
    for file in BUILT_IN.files().filter(|file| file.path().extension().is_some_and(|it| it == "toml")) {
        let table = toml::from_slice(file.contents()).expect("a test loads every built-in recipe");
        tables.insert(name(file.path()), (file.path(), table));
    }
    for path in overrides {
        let bytes = std::fs::read(path).map_err(|error| refuse(path, &error.to_string()))?;
        let own: toml::Table = toml::from_slice(&bytes).map_err(|error| refuse(path, error.message()))?;
        let mut table = tables.remove(&name(path)).map(|(_, table)| table).unwrap_or_default();
        table.extend(own);
        tables.insert(name(path), (path, table));
    }
    let parsed = tables.into_iter().map(|(name, (path, table))| {
        let recipe: Recipe = table.try_into().map_err(|error| refuse(path, error.message()))?;
        let is_plain = |path: &PathBuf| matches!(Vec::from_iter(path.components())[..], [Component::Normal(_)]);
        if !recipe.files.keys().chain(&recipe.litter).all(is_plain) {
            return Err(refuse(path, "`files` and `litter` take plain file names"));
        }
        Ok((name, recipe))
    });
    parsed.collect()
}

/// What each `${name}` in a recipe stands for.
#[derive(Default)]
pub struct Placeholders(BTreeMap<&'static str, Vec<String>>);

impl Placeholders {
    pub fn set(&mut self, name: &'static str, value: impl AsRef<Path>) {
        self.set_all(name, [value]);
    }

    pub fn set_all(&mut self, name: &'static str, values: impl IntoIterator<Item = impl AsRef<Path>>) {
        self.0.insert(name, values.into_iter().map(|value| value.as_ref().display().to_string()).collect());
    }

    /// The template once for each value of its placeholders.
    pub fn fill(&self, template: &str) -> anyhow::Result<Vec<String>> {
        let parts = template.split_once("${").and_then(|(start, rest)| Some((start, rest.split_once('}')?)));
        let Some((start, (name, rest))) = parts else { return Ok(vec![template.to_owned()]) };
        let Some(values) = self.0.get(name) else {
            anyhow::bail!("its recipe has the unknown placeholder ${{{name}}}")
        };
        let ends = self.fill(rest)?;
        Ok(values.iter().flat_map(|value| ends.iter().map(move |end| format!("{start}{value}{end}"))).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_recipe_names_its_output_and_how_to_install_it() {
        let recipes = recipes(&[]).unwrap();
        assert!(recipes.contains_key("typescript"));
        for (name, recipe) in recipes {
            assert!(recipe.install.is_some() && recipe.args.iter().any(|arg| arg.contains("${output}")), "{name}");
        }
    }

    #[test]
    fn a_list_repeats_its_argument_and_a_value_is_never_a_template() {
        let mut values = Placeholders::default();
        values.set_all("projects", ["./a", "./${b}"]);
        assert_eq!(values.fill("${projects}/...").unwrap(), ["./a/...", "./${b}/..."]);
        assert!(values.fill("${b}").unwrap_err().to_string().contains("${b}"));
    }
}
