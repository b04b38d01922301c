//! The one resolver of names across files: imports, exports, members and bases.
//!
//! It reads tables made by `syntax` and asks no server. What it cannot decide, it says it cannot.

mod copies;
mod members;
mod names;
mod npm;
mod python;
mod source;
mod tsconfig;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

pub use members::Base;
pub use source::{Decl, Source, SourceCache};

use crate::model::{Environment, Language};
use crate::workspace::{File, Project, Snapshot};

/// What a name can stand for.
#[derive(Debug, Clone, PartialEq)]
pub enum Meaning {
    Symbol(Decl),
    Module(Module),
    /// Something in the standard library or in a dependency.
    Foreign,
    /// The trail ends while looking for `name`.
    Unknown {
        name: SmolStr,
        doubt: Doubt,
    },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Doubt {
    /// No scope or import binds the name.
    Unbound,
    /// The import of this module leads nowhere, or to a module that does not show the name.
    Import(SmolStr),
    /// It is looked up on a value of unknown type.
    Receiver,
    /// It is looked up on something that a dependency provides.
    ForeignReceiver,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Module {
    /// Its source, and any stub of it.
    pub files: Vec<Arc<Path>>,
    /// Where its submodules are.
    folders: Vec<PathBuf>,
}

/// Where an import leads.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Resolution {
    Module(Module),
    Foreign,
    Unknown,
}

/// Resolves names within one revision. Everything that it remembers dies with it.
pub struct Linker {
    pub snapshot: Arc<Snapshot>,
    env: Environment,
    cache: Arc<SourceCache>,
    sources: Memo<Arc<Path>, Result<Arc<Source>, String>>,
    modules: Memo<(Language, PathBuf, SmolStr), Resolution>,
    exports: Memo<(Arc<Path>, SmolStr), Vec<Meaning>>,
    canonical: Memo<Decl, Decl>,
    python: Memo<Project, Arc<python::Paths>>,
    npm: npm::Packages,
}

impl Linker {
    pub fn new(snapshot: Arc<Snapshot>, cache: Arc<SourceCache>, env: Environment) -> Linker {
        Linker {
            snapshot,
            env,
            cache,
            sources: Memo::default(),
            modules: Memo::default(),
            exports: Memo::default(),
            canonical: Memo::default(),
            python: Memo::default(),
            npm: npm::Packages::default(),
        }
    }

    /// Where `specifier` leads when `from` imports it.
    pub fn resolve_import(&self, from: &Source, specifier: &str) -> Resolution {
        let (Some(language), Some(dir)) = (from.language, from.path().parent()) else { return Resolution::Unknown };
        self.modules.get_or((language.family(), dir.to_owned(), specifier.into()), || match language.family() {
            Language::Python => python::resolve(self, from.path(), specifier),
            _ => npm::resolve(self, dir, specifier),
        })
    }

    /// The module that `package` names for someone outside it, in any language.
    pub fn packages_named(&self, package: &str) -> Vec<Module> {
        python::package(self, package).into_iter().chain(npm::package(self, &self.snapshot.root, package)).collect()
    }

    /// Words of which any file that imports `file` holds at least one.
    pub fn spellings(&self, file: &File) -> Vec<String> {
        let stem = file.name().split('.').next().filter(|stem| !stem.is_empty()).unwrap_or(file.name());
        let folder = file.path.parent().and_then(Path::file_name).filter(|_| matches!(stem, "index" | "__init__"));
        let mut words =
            Vec::from_iter([stem.to_owned()].into_iter().chain(folder.map(|it| it.to_string_lossy().into_owned())));
        if file.language.map(Language::family) != Some(Language::Python) {
            words.extend(npm::spellings(self, &file.path));
        }
        words
    }
}

/// A table of results that several threads fill in. Two may compute the same entry, and the first one wins.
struct Memo<K, V>(Mutex<FxHashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Memo(Mutex::default())
    }
}

impl<K: Eq + std::hash::Hash, V: Clone> Memo<K, V> {
    fn get(&self, key: &K) -> Option<V> {
        self.0.lock().get(key).cloned()
    }

    fn get_or(&self, key: K, compute: impl FnOnce() -> V) -> V {
        self.get(&key).unwrap_or_else(|| {
            let value = compute();
            self.0.lock().entry(key).or_insert(value).clone()
        })
    }
}

/// `dir` joined with `relative`, with `.` and `..` worked out by spelling alone.
fn join(dir: &Path, relative: &str) -> PathBuf {
    let mut path = dir.to_owned();
    for part in relative.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(path.pop()),
            part => path.push(part),
        }
    }
    path
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut path = path.as_os_str().to_owned();
    path.push(suffix);
    path.into()
}
