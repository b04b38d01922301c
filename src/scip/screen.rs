//! Copies of an index only what tells nothing of the files that are withheld.
//!
//! Leaving out their documents is not enough. A symbol spells the file and the owners of its definition, wherever
//! it is used.

use std::collections::BTreeSet;
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Bundle, Document, Reader, ScipSymbol, within, writer};
use crate::base::model::Result;
use crate::base::text::{stable_hash, word_keys};
use crate::lang;

/// What others are given beside the index.
#[derive(Default)]
pub struct Disclosed {
    paths: FxHashSet<String>,
    words: FxHashSet<u64>,
}

impl Disclosed {
    pub fn add(&mut self, path: &str, text: &str) {
        self.paths.insert(path.to_owned());
        self.words.extend(word_keys(path).chain(word_keys(text)));
    }

    fn spells(&self, symbol: &ScipSymbol) -> bool {
        let module = symbol.module().into_iter();
        let module =
            module.map(|part| part.split_once('.').filter(|_| symbol.spells_built_file()).map_or(part, |it| it.0));
        let names = symbol.names().into_iter().filter(|name| *name != "constructor");
        let implemented = symbol.implementation().and_then(|(_, name)| name);
        module.chain(names).chain(implemented).flat_map(word_keys).all(|word| self.words.contains(&word))
    }
}

pub struct Screen<'a> {
    /// The folder that the index's paths start from.
    pub root: &'a str,
    /// Absent for an index that came with no source, whose documents all count as disclosed.
    pub disclosed: Option<&'a Disclosed>,
    /// A quoted key is a symbol too, and its name is the string's text.
    pub hides_strings: bool,
}

#[derive(Default)]
pub struct Screened {
    pub documents: usize,
    pub occurrences: usize,
    /// The paths of the documents that were left out.
    pub withheld: BTreeSet<String>,
}

/// Where the index says that things are defined, by their hashes.
#[derive(Default)]
struct DefinedKeys {
    /// Whether a disclosed file is among those that define each symbol.
    symbols: FxHashMap<u64, bool>,
    packages: FxHashSet<u64>,
}

impl Screen<'_> {
    pub fn copy_index(&self, bundle: &mut Bundle, to: &Path) -> Result<Screened> {
        let definitions = self.definitions(bundle.index(u64::MAX)?)?;
        let (index, mut screened) = (bundle.index(u64::MAX)?, Screened::default());
        let (indexer, mut seen) = (index.indexer().to_owned(), FxHashSet::default());
        let mut pass = |mut document: Document| {
            let path = self.path_of(&document)?;
            if !self.is_disclosed(&path) {
                screened.withheld.insert(path);
                return None;
            }
            let mut verdicts = FxHashMap::default();
            let mut may_show = |symbol: &str| {
                *verdicts.entry(stable_hash(symbol.as_bytes())).or_insert_with(|| self.may_show(symbol, &definitions))
            };
            document.occurrences.retain(|it| may_show(&it.symbol));
            document.implementations.retain(|it| may_show(&it.symbol) && may_show(&it.of));
            screened.documents += usize::from(seen.insert(path));
            screened.occurrences += document.occurrences.len();
            Some(document)
        };
        writer::write(
            &indexer,
            index.filter_map(|document| document.map(&mut pass).map_err(Into::into).transpose()),
            to,
        )?;
        Ok(screened)
    }

    fn definitions(&self, index: Reader) -> Result<DefinedKeys> {
        let mut definitions = DefinedKeys::default();
        for document in index {
            let document = document?;
            let Some(is_disclosed) = self.path_of(&document).map(|path| self.is_disclosed(&path)) else { continue };
            let defined = document.occurrences.iter().filter(|it| it.is_definition);
            for symbol in defined.filter_map(|it| ScipSymbol::parse(&it.symbol)) {
                *definitions.symbols.entry(symbol.key()).or_default() |= is_disclosed;
                definitions.packages.extend(package_key(&symbol));
            }
        }
        Ok(definitions)
    }

    /// A symbol that may come from a withheld file is shown only if all its words are disclosed anyway.
    fn may_show(&self, text: &str, definitions: &DefinedKeys) -> bool {
        let Some(symbol) = ScipSymbol::parse(text) else { return false };
        let has_credentials = text.split_once("://").is_some_and(|(_, rest)| rest.contains(['@', '?']));
        if has_credentials || (self.hides_strings && text.contains(['"', '\''])) {
            return false;
        }
        // An indexer reads the files that are imported, whether or not it writes documents for them.
        let is_foreign = || package_key(&symbol).is_none_or(|key| !definitions.packages.contains(&key));
        definitions.symbols.get(&symbol.key()).copied().unwrap_or_else(is_foreign)
            || self.disclosed.is_none_or(|disclosed| disclosed.spells(&symbol))
    }

    /// Nothing for an installed package's file, which no question reads.
    fn path_of(&self, document: &Document) -> Option<String> {
        within(self.root, &document.path).filter(|path| !path.split('/').any(lang::is_packages_folder))
    }

    fn is_disclosed(&self, path: &str) -> bool {
        self.disclosed.is_none_or(|disclosed| disclosed.paths.contains(path))
    }
}

/// Nothing where the indexer gives one name to the project's code and to its dependencies.
fn package_key(symbol: &ScipSymbol) -> Option<u64> {
    let package = match symbol.package {
        _ if symbol.has_habit(|habits| habits.mistakes_packages) => symbol.module().first()?.split('.').next()?,
        "." if !symbol.spells_built_file() => return None,
        package => package,
    };
    Some(stable_hash(package.as_bytes()))
}
