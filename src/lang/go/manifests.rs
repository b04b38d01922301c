//! Reads a `go.mod` or a `go.work`, which share their syntax.

use std::path::Path;

use crate::lang::{Manifest, Supplier};
use crate::resolve::Resolver;
use crate::workspace::locate_from;

pub(super) fn parse(text: &str) -> Manifest {
    let mut manifest = Manifest::default();
    for (verb, words) in directives(text) {
        match (verb, &words[..]) {
            ("module", [name, ..]) => manifest.name = Some((*name).to_owned()),
            ("require", [name, version, ..]) => manifest.requires.push(((*name).to_owned(), (*version).to_owned())),
            ("replace", [name, "=>", other, ..] | [name, _, "=>", other, ..]) => {
                let supplier = if other.starts_with(['.', '/']) { Supplier::Folder } else { Supplier::Registry };
                manifest.suppliers.push(((*name).to_owned(), supplier((*other).to_owned())));
            }
            _ => {}
        }
    }
    manifest
}

/// What the `go.work` in `dir` replaces, and then the modules that it uses, which nothing can replace.
pub(super) fn workspace_suppliers(resolver: &Resolver, dir: &Path) -> Vec<(String, Supplier)> {
    let Some(text) = resolver.read_config(&dir.join("go.work")) else { return Vec::new() };
    let used = |(verb, words): (&str, Vec<&str>)| {
        let folder = *words.first().filter(|_| verb == "use")?;
        let module = parse(resolver.read_config(&locate_from(dir, folder).join("go.mod"))?.as_str());
        Some((module.name?, Supplier::Folder(folder.to_owned())))
    };
    parse(text.as_str()).suppliers.into_iter().chain(directives(text.as_str()).into_iter().filter_map(used)).collect()
}

/// Each verb with its arguments. The lines of a block all have the verb that opens it.
fn directives(text: &str) -> Vec<(&str, Vec<&str>)> {
    let (mut found, mut block) = (Vec::new(), None);
    for line in text.lines().map(|line| line.split("//").next().unwrap_or(line).trim()) {
        let words = line.split([' ', '\t', '"', '`', '(', ')']).filter(|word| !word.is_empty());
        let words: Vec<_> = words.collect();
        match (block, &words[..]) {
            (None, [verb]) if line.ends_with('(') => block = Some(*verb),
            (None, [verb, rest @ ..]) => found.push((*verb, rest.to_vec())),
            (Some(verb), [_, ..]) => found.push((verb, words)),
            (_, []) => {}
        }
        block.take_if(|_| line.ends_with(')'));
    }
    found
}
