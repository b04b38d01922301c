//! The habits of a language's SCIP indexer, and what has to be done before it runs.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::Language;
use crate::base::model::Environment;
use crate::resolve::{Module, Resolution, Resolver, Source};
use crate::workspace::{File, Snapshot};

pub trait Indexing: Sync {
    fn habits(&self) -> &'static IndexerHabits;

    /// The path and text of a manifest for a package, if `module` of it is at `path` and the index starts at `root`.
    fn manifest(&self, _package: (&str, &str), _module: &str, _path: &str, _root: &str) -> Option<(String, String)> {
        None
    }

    /// The module that a symbol's path leads to, as seen from a file that has the symbol.
    fn module(&self, resolver: &Resolver, from: &Source, _package: &str, path: &[&str]) -> Option<Vec<Resolution>> {
        let module = resolver.resolve_import(from, path.first()?).module()?;
        (!module.files.is_empty()).then(|| vec![Resolution::Module(module)])
    }

    /// The source of the built file at `place` in the package at `root`, and whether that is one of its entries.
    fn source_of_built(&self, _resolver: &Resolver, _root: &Path, _place: &Path) -> Option<(Module, bool)> {
        None
    }

    /// Work before a run that no flag can ask for.
    fn set_up(&self, run: &IndexerRun) -> anyhow::Result<IndexerSetUp> {
        Ok(IndexerSetUp { folder: run.root.to_owned(), placeholders: Vec::new() })
    }
}

#[expect(clippy::struct_excessive_bools, reason = "none depends on another")]
pub struct IndexerHabits {
    /// What its symbols call the package manager.
    pub manager: &'static str,
    /// The packages that hold the language's own library.
    pub standard: &'static [&'static str],
    pub home: SymbolHome,
    /// It marks the specifier of an import, and not only its names.
    pub marks_specifiers: bool,
    /// It often credits a symbol to the wrong package, and a module that it cannot find to the importer's.
    pub mistakes_packages: bool,
    /// It defines an interface's method as a term, and refers to it as a method.
    pub mixes_methods_and_terms: bool,
    /// It puts the members of a block below a name `impl`, with the type and the trait as parameters.
    pub names_impl_blocks: bool,
}

impl IndexerHabits {
    pub(super) const fn of(manager: &'static str, home: SymbolHome) -> IndexerHabits {
        IndexerHabits {
            manager,
            standard: &[],
            home,
            marks_specifiers: false,
            mistakes_packages: false,
            mixes_methods_and_terms: false,
            names_impl_blocks: false,
        }
    }
}

/// What the start of a symbol spells.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SymbolHome {
    /// The module that defines it.
    Module,
    /// The file that the compiler read, which may be a built one with names of its own.
    BuiltFile,
    /// The package that its file declares.
    Namespace,
}

/// One run of an indexer.
pub struct IndexerRun<'a> {
    pub snapshot: &'a Snapshot,
    pub env: &'a Environment,
    /// What the paths in the index are relative to.
    pub root: &'a Path,
    pub sources: &'a [&'a Path],
    /// The repo's files, ignored ones too.
    pub files: Vec<&'a File>,
    pub scratch: &'a Path,
    /// Where in `scratch` a copy of the project belongs, if one is needed.
    pub copy: &'a Path,
}

pub struct IndexerSetUp {
    /// The folder to run in.
    pub folder: PathBuf,
    /// The values of each `${name}` that it adds for the recipe.
    pub placeholders: Vec<(&'static str, Vec<PathBuf>)>,
}

/// One for each family that has an indexer.
pub fn indexers() -> &'static [&'static dyn Indexing] {
    static ALL: LazyLock<Vec<&dyn Indexing>> =
        LazyLock::new(|| Language::families().filter_map(|family| family.indexing).collect());
    &ALL
}
