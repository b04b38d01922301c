//! scip-typescript, and the configs that it is given so that every source file is in one.
//!
//! The compiler's rules are only approximated. A mistake has a file indexed twice, or left to the audit.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use glob::{MatchOptions, Pattern};
use serde_json::{Value, json};

use super::{EcmaScript, JAVASCRIPT, entries};
use crate::lang::{IndexerHabits, IndexerRun, IndexerSetUp, Indexing, Language, SymbolHome};
use crate::resolve::{Module, Resolver};
use crate::workspace::{FileOrigin, Snapshot};

const MAIN: [&str; 2] = ["tsconfig.json", "jsconfig.json"];
/// These hold what the main config leaves out. Other variants are bases, or repeat the main one.
const FOR_TESTS: [&str; 3] = ["tsconfig.test.json", "tsconfig.tests.json", "tsconfig.spec.json"];
/// Ends a cycle of `extends`.
const MAX_BASES: usize = 16;

impl Indexing for EcmaScript {
    fn habits(&self) -> &'static IndexerHabits {
        &const {
            IndexerHabits {
                standard: &["typescript"],
                marks_specifiers: true,
                ..IndexerHabits::of("npm", SymbolHome::BuiltFile)
            }
        }
    }

    fn manifest(
        &self,
        (name, version): (&str, &str),
        module: &str,
        path: &str,
        _root: &str,
    ) -> Option<(String, String)> {
        Some((
            format!("{}/package.json", path.strip_suffix(module)?),
            json!({"name": name, "version": version}).to_string(),
        ))
    }

    fn source_of_built(&self, resolver: &Resolver, root: &Path, place: &Path) -> Option<(Module, bool)> {
        entries::mirror(resolver, root, place)
    }

    fn set_up(&self, run: &IndexerRun) -> anyhow::Result<IndexerSetUp> {
        Ok(IndexerSetUp { folder: run.root.to_owned(), placeholders: vec![("tsconfigs", configs(run)?)] })
    }
}

/// The repo's configs, and more in `scratch` for the source that they leave out, which is often the tests.
/// The indexer's own `--infer-tsconfig` would write into the repo.
fn configs(run: &IndexerRun) -> anyhow::Result<Vec<PathBuf>> {
    let IndexerRun { snapshot, scratch, .. } = *run;
    let folders = BTreeSet::from_iter(run.sources.iter().flat_map(|source| source.ancestors()));
    let mut files = run.files.clone();
    files.retain(|file| file.origin == FileOrigin::Own && file.path.parent().is_some_and(|it| folders.contains(it)));
    files.retain(|file| MAIN.contains(&file.name()) || FOR_TESTS.contains(&file.name()));
    let own = Vec::from_iter(files.iter().map(|file| file.path.to_path_buf()));

    let selections = Vec::from_iter(with_references(&own, snapshot).iter().map(|it| Selection::of(it, snapshot)));
    let mut left_out: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for source in run.sources.iter().filter(|source| !selections.iter().any(|it| it.holds(source))) {
        let mut above = source.ancestors().flat_map(|folder| MAIN.map(|name| folder.join(name)));
        left_out.entry(above.find(|config| own.contains(config))).or_default().push(source.to_string_lossy());
    }

    // A project reference names the folder, and only the same spelling keeps it from being indexed twice. But
    // the indexer does not look above a folder that it is given for the name of the package.
    let spelling = |config: &PathBuf| match config.parent() {
        Some(folder) if config.ends_with(MAIN[0]) && folder.join("package.json").is_file() => folder.to_owned(),
        _ => config.clone(),
    };
    let mut configs = Vec::from_iter(own.iter().map(spelling));
    for (number, (base, sources)) in left_out.into_iter().enumerate() {
        let folders = base.as_deref().unwrap_or(run.root).ancestors().take_while(|it| it.starts_with(run.root));
        let types = Vec::from_iter(folders.map(|folder| folder.join("node_modules/@types").display().to_string()));
        let mut config =
            json!({"files": sources, "include": [], "compilerOptions": {"allowJs": true, "typeRoots": types}});
        if let Some(base) = base {
            config["extends"] = json!(base.to_string_lossy());
        } else {
            for (option, value) in [("jsx", "preserve"), ("module", "preserve"), ("target", "esnext")] {
                config["compilerOptions"][option] = json!(value);
            }
        }
        let path = scratch.join(format!("tsconfig.{number}.json"));
        std::fs::write(&path, config.to_string())?;
        configs.push(path);
    }
    Ok(configs)
}

/// The indexer follows project references by itself.
fn with_references(configs: &[PathBuf], snapshot: &Snapshot) -> BTreeSet<PathBuf> {
    let (mut all, mut pending) = (BTreeSet::new(), configs.to_vec());
    while let Some(config) = pending.pop() {
        if all.insert(config.clone()) {
            let json = read(&config, snapshot);
            let named = json["references"].as_array().into_iter().flatten().filter_map(|it| it["path"].as_str());
            pending
                .extend(named.map(|it| beside(&config, it)).map(|it| if it.is_dir() { it.join(MAIN[0]) } else { it }));
        }
    }
    all
}

/// The files that a config takes in.
struct Selection {
    files: Vec<Pattern>,
    include: Vec<Pattern>,
    exclude: Vec<Pattern>,
    allows_js: bool,
}

impl Selection {
    fn of(config: &Path, snapshot: &Snapshot) -> Selection {
        let chain = with_bases(config, snapshot);
        let pattern = |config: &Path, text: &str| {
            let escaped = beside(config, text).to_string_lossy().replace('[', "[[]");
            Pattern::new(&escaped).ok()
        };
        let list = |key: &str| {
            let (config, texts) = chain.iter().find_map(|(config, json)| Some((config, json[key].as_array()?)))?;
            Some(Vec::from_iter(texts.iter().filter_map(|text| pattern(config, text.as_str()?))))
        };
        let files = list("files");
        let everything = || Vec::from_iter(pattern(config, "**/*").filter(|_| files.is_none()));
        let allows_js = chain.iter().find_map(|(_, json)| json["compilerOptions"]["allowJs"].as_bool());
        Selection {
            include: list("include").unwrap_or_else(everything),
            exclude: list("exclude").unwrap_or_default(),
            files: files.unwrap_or_default(),
            allows_js: allows_js.unwrap_or(config.ends_with(MAIN[1])),
        }
    }

    fn holds(&self, source: &Path) -> bool {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        let covers = |patterns: &[Pattern]| {
            patterns.iter().any(|pattern| source.ancestors().any(|path| pattern.matches_path_with(path, options)))
        };
        (self.allows_js || Language::from_path(source) != Some(JAVASCRIPT))
            && (covers(&self.files) || covers(&self.include) && !covers(&self.exclude))
    }
}

/// A config and the files that it extends, those that win first. Bases from packages seldom select files.
fn with_bases(config: &Path, snapshot: &Snapshot) -> Vec<(PathBuf, Value)> {
    let (mut chain, mut pending) = (Vec::new(), vec![config.to_owned()]);
    while let Some(config) = pending.pop().filter(|_| chain.len() < MAX_BASES) {
        let json = read(&config, snapshot);
        let bases = json["extends"].as_array().map_or(std::slice::from_ref(&json["extends"]), Vec::as_slice);
        let paths = bases.iter().filter_map(Value::as_str).map(|base| beside(&config, base));
        pending.extend(paths.map(|path| if path.is_file() { path } else { path.with_added_extension("json") }));
        chain.push((config, json));
    }
    chain
}

fn read(config: &Path, snapshot: &Snapshot) -> Value {
    let options = jsonc_parser::ParseOptions::default();
    let parsed = snapshot.read_path(config).map(|text| jsonc_parser::parse_to_serde_value(text.as_str(), &options));
    parsed.and_then(Result::ok).unwrap_or_default()
}

/// Where a path that is written in `config` leads.
fn beside(config: &Path, written: &str) -> PathBuf {
    let mut path = config.parent().unwrap_or(config).to_owned();
    for part in Path::new(written).components() {
        match part {
            Component::ParentDir => _ = path.pop(),
            Component::CurDir => {}
            _ => path.push(part),
        }
    }
    path
}
