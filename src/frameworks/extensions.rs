//! Tells whether an extension of a framework reads a setting, from its installed source or else from its name.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use regex::bytes::Regex;
use walkdir::WalkDir;

use super::Frameworks;
use crate::resolve::Decl;

impl Frameworks<'_> {
    /// The first of `packages` that may read a setting by its name.
    pub(super) fn extension_reading(&self, setting: &Decl, packages: &BTreeSet<String>) -> Option<String> {
        let (name, folders) = (setting.name(), self.installed_folders(setting));
        let prefix = name.split('_').next()?;
        let reads = Regex::new(&reads_of(name, prefix)).ok()?;
        let is_reader = |package: &&String| {
            let places = folders.iter().flat_map(|folder| [folder.join(package), folder.join(format!("{package}.py"))]);
            !self.is_own_module(&setting.source, package)
                && (is_named_after(package, prefix)
                    || places.filter(|place| self.resolver.may_read(place)).any(|place| holds(&place, &reads)))
        };
        packages.iter().find(is_reader).cloned()
    }

    /// Where the packages of a symbol's project are installed.
    fn installed_folders(&self, symbol: &Decl) -> Vec<PathBuf> {
        let (snapshot, language) = (&self.resolver.snapshot, symbol.language());
        let project = snapshot.project_of(symbol.source.path(), language);
        language.family().projects.toolchain(snapshot, &project, self.resolver.env()).read_once
    }
}

/// As `taggit` is for `TAGGIT_`, `django_otp` for `OTP_` and `compressor` for `COMPRESS_`.
fn is_named_after(package: &str, prefix: &str) -> bool {
    let own = ["django_", "flask_", "dj_", "drf_"].iter().find_map(|start| package.strip_prefix(start));
    let (word, prefix) = (own.unwrap_or(package).split('_').next().unwrap_or_default(), prefix.to_lowercase());
    word == prefix || (prefix.len() > 4 && word.starts_with(&prefix))
}

/// The pattern of a read from the settings, and of a string that such names are built from.
fn reads_of(name: &str, prefix: &str) -> String {
    let (name, prefix) = (regex::escape(name), regex::escape(prefix));
    let holder = r#"\b(?:settings|config|conf)(?:\.|\W+(?:(?:get|setdefault)\W+)?["'])|settings?\(\s*["']"#;
    format!(r#"(?-u)(?:{holder}){name}\b|["']{prefix}_(?:["']|%s|\{{)"#)
}

fn holds(package: &Path, reads: &Regex) -> bool {
    let files = WalkDir::new(package).into_iter().flatten().map(walkdir::DirEntry::into_path);
    let mut sources = files.filter(|file| file.extension().is_some_and(|ending| ending == "py"));
    sources.any(|file| fs::read(file).is_ok_and(|text| reads.is_match(&text)))
}
