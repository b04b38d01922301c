//! What a Composer package declares.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::Php;
use crate::base::text::pattern;
use crate::lang::packaging::{Redacted, first};
use crate::lang::{Manifest, Packaging, RepoFile};

impl Packaging for Php {
    fn manifests(&self) -> &'static [&'static str] {
        &["composer.json"]
    }

    fn parse(&self, _name: &str, text: &str) -> Option<Manifest> {
        let json: Value = serde_json::from_str(text).ok()?;
        let tables = ["require-dev", "require"].into_iter().filter_map(|kind| json[kind].as_object());
        // A name with no vendor is that of PHP itself, or of an extension.
        let packages = tables.flatten().filter(|(name, _)| name.contains('/'));
        Some(Manifest {
            name: json["name"].as_str().map(str::to_owned),
            version: json["version"].as_str().map(str::to_owned),
            requires: packages.filter_map(|(name, range)| Some((name.clone(), range.as_str()?.to_owned()))).collect(),
            ..Manifest::default()
        })
    }

    fn redact(&self, name: &str, text: &str) -> Option<Redacted> {
        let write = |mut manifest: Manifest| {
            // A branch, as in `dev-main`, is no range, and would take its requirement with it.
            for (_, range) in manifest.requires.iter_mut().filter(|(_, range)| range.starts_with(['d', '@'])) {
                "*".clone_into(range);
            }
            let Manifest { name, version, requires, .. } = manifest.without_addresses();
            format!("{:#}\n", json!({"name": name, "version": version, "require": Value::from_iter(requires)}))
        };
        (name == "composer.json").then(|| Redacted::in_place(self.parse(name, text).map(write)))
    }

    /// The declaration may share its line with the opening tag, or with a `declare`.
    fn import_start_of_file(&self, file: &RepoFile) -> Option<String> {
        static NAMESPACE: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"(?m)(?:^|<\?php|;)[ \t]*namespace\s+([\w\\]+)\s*[;{]"));
        first(&NAMESPACE, file.is_first_of_folder.then(|| file.snapshot.read(file.file).ok())??.as_str())
    }
}
