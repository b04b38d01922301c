//! Follows a name from an installed package's entry file to its definition.
//!
//! The resolver keeps to the workspace's files, so this reads the statements that pass a name on from their text.

use std::collections::{BTreeSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::{Decl, Module, Resolution, Resolver, Source, npm, with_suffix};
use crate::base::model::Language;
use crate::base::text::is_word_char;
use crate::syntax::Flags;

const MAX_FILES: usize = 400;

static SCRIPT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?:export|import)\s*(?:type\s*)?(?<names>\*|\{[^}]*\})\s*from\s*["'](?<from>\.[^"']*)"#)
        .expect("it is tested")
});
static PYTHON: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^\s*from\s+(?<from>[\w.]+)\s+import\s+(?<names>\([^)]*\)|[^#\n]*)").expect("it is tested")
});
static RUST: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?<from>[\w:]+)::(?<names>\*|\{[^{}:]*\}|\w+(?: as \w+)?)\s*(?:[,}]|$)").expect("it is tested")
});

impl Resolver {
    /// What the package at `place`, a file or a folder, offers under a name and its members.
    pub fn offered_by(&self, place: &Path, names: &[String]) -> Option<Decl> {
        let (name, members) = names.split_first()?;
        let (mut waiting, mut seen) = (VecDeque::from([(entry(place)?, name.clone())]), BTreeSet::new());
        while let Some((path, name)) = waiting.pop_front().filter(|_| seen.len() < MAX_FILES) {
            let source = self.source_at(&path).filter(|it| seen.insert((it.path().to_owned(), name.clone())));
            let Some(source) = source else { continue };
            let module = Module { files: vec![Arc::clone(&source.file.path)], ..Module::default() };
            let resolutions = self.follow(module, &[std::slice::from_ref(&name), members].concat());
            let own = || {
                let is_item = |it: &Decl| !source.facts.is_local(it.id) && !it.def().is(Flags::ALIAS);
                let wanted = || [&name].into_iter().chain(members).map(String::as_str);
                source.symbols().filter(is_item).find(|it| it.path().into_iter().eq(wanted()))
            };
            // The workspace has no crate for a dependency's file, so its modules cannot be asked.
            let is_rust = source.language == Some(Language::Rust);
            if let Some(found) =
                resolutions.iter().find_map(Resolution::symbol).cloned().or_else(|| is_rust.then(own)?)
            {
                return Some(found);
            }
            for (from, names) in passed_on(&source) {
                let Some(inner) = inner_name(names, &name) else { continue };
                waiting.extend(resolve(&source, from).map(|it| (it, inner.to_owned())));
            }
        }
        None
    }
}

fn entry(place: &Path) -> Option<PathBuf> {
    let declared = || {
        let manifest = npm::parse_json(&fs::read_to_string(place.join("package.json")).ok()?).ok()?;
        Some(place.join(manifest["types"].as_str().or(manifest["typings"].as_str())?))
    };
    let usual = ["index.d.ts", "__init__.py", "lib.rs"].map(|it| place.join(it));
    [place.to_owned()].into_iter().chain(declared()).chain(usual).find(|it| it.is_file())
}

/// Each module that a file takes names from, with the list of those.
fn passed_on(source: &Source) -> Vec<(&str, &str)> {
    let text = source.text.as_str();
    let (pattern, statements) = match source.family() {
        Some(Language::Python) => (&PYTHON, vec![text]),
        Some(Language::Rust) => {
            let starts_line = |at: usize| text[..at].trim_end_matches(' ').bytes().last().is_none_or(|it| it == b'\n');
            let starts = text.match_indices("pub use ").map(|(at, _)| at).filter(|&at| starts_line(at));
            (&RUST, starts.filter_map(|at| text[at..].split(';').next()).collect())
        }
        _ => (&SCRIPT, vec![text]),
    };
    let found = statements.into_iter().flat_map(|it| pattern.captures_iter(it));
    found.filter_map(|it| Some((it.name("from")?.as_str(), it.name("names")?.as_str()))).collect()
}

/// What a list such as `a, b as c` or `*` calls `name` in the module that it comes from.
fn inner_name<'a>(list: &'a str, name: &'a str) -> Option<&'a str> {
    let in_item = |item: &'a str| {
        let words: Vec<_> = item.split(|c| !is_word_char(c) && c != '$').filter(|it| !it.is_empty()).collect();
        match words[..] {
            [.., inner, "as", outer] => (outer == name).then_some(inner),
            [.., last] => (last == name).then_some(name),
            [] => None,
        }
    };
    if list.trim() == "*" { Some(name) } else { list.split(',').find_map(in_item) }
}

fn resolve(source: &Source, from: &str) -> Option<PathBuf> {
    let path = source.path();
    let above = path.ancestors().skip(1).map(Path::to_owned);
    let (bases, below, endings): (Vec<_>, _, &[&str]) = match source.family()? {
        Language::Python => {
            let name = from.trim_start_matches('.');
            let dots = from.len() - name.len();
            let bases = if dots == 0 { above.skip(1).collect() } else { above.skip(dots - 1).take(1).collect() };
            (bases, name.replace('.', "/"), &["/__init__.py", ".py"])
        }
        Language::Rust => {
            let modules: Vec<_> = from.split("::").filter(|it| !matches!(*it, "crate" | "self" | "super")).collect();
            ([path.with_extension("")].into_iter().chain(above).collect(), modules.join("/"), &[".rs", "/mod.rs"])
        }
        _ => {
            let stem = [".js", ".mjs", ".cjs"].iter().find_map(|it| from.strip_suffix(it)).unwrap_or(from);
            (above.take(1).collect(), stem.to_owned(), &[".d.ts", ".d.mts", ".d.cts", "/index.d.ts", ".js", ".mjs"])
        }
    };
    let places = bases.iter().flat_map(|base| endings.iter().map(|ending| with_suffix(&base.join(&below), ending)));
    places.into_iter().find(|it| it.is_file())
}
