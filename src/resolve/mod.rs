//! The one resolver of names across files: imports, exports, members and bases.
//!
//! It reads tables made by `syntax` and asks no server. What it cannot decide, it says it cannot.

mod c;
mod copies;
mod global;
mod go;
mod installed;
mod members;
mod names;
pub mod namespaces;
mod naming;
pub mod npm;
mod offered;
pub mod packages;
pub mod python;

mod ruby;
pub mod rust;

mod public_api;
mod source;
mod tsconfig;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use crate::base::memo::Memo;
use crate::base::model::{Environment, Language, Span};
use crate::base::store::FactStore;
use crate::base::text::Words;
use crate::syntax::{Form, TokenId};
use crate::workspace::{File, Project, Snapshot, is_dependency_folder};
use names::ResolveContext;

pub use installed::installed_with;
pub use members::Base;
pub use naming::Namer;
pub use npm::{DEPENDENCY_KINDS, parse_json};
pub use packages::{MANIFESTS, Manifest, Package, parse as parse_manifest};

pub use public_api::PublicItem;
pub use source::{Decl, Source, SourceCache};

/// What a name can stand for.
#[derive(Debug, Clone, PartialEq)]
pub enum Resolution {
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
    pub folders: Vec<PathBuf>,
}

/// Where an import leads.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ImportTarget {
    Module(Module),
    Foreign,
    Unknown,
}

/// How the files of one family of languages find each other. A language sets what applies to it.
struct Linkage {
    /// Where an import leads from a file.
    resolve: fn(&Resolver, &Path, &str) -> ImportTarget,
    /// The module that a package's name stands for.
    package: fn(&Resolver, &str) -> Option<Module>,
    /// What a token means, where the language's own rules replace the common ones.
    decide: Decide,
    /// What a name means that its own file does not bind.
    ambient: fn(&mut ResolveContext, &Arc<Source>, TokenId) -> Vec<Resolution>,
    unit: Unit,
    /// The symbol's declarations in all files, the one that stands for them first. Empty if it has no others.
    twins: fn(&Resolver, &Decl) -> Vec<Decl>,
    /// The modules that a built or installed file may have been made from, likeliest first.
    originals: fn(&Resolver, &File) -> Vec<Module>,
    /// The ways to import a file that do not spell its name.
    spellings: fn(&Resolver, &Path) -> Vec<String>,
}

/// The files that can add to a file's types and names without being imported.
enum Unit {
    /// Those of every repo, with a checkout or without.
    Workspace,
    Listed(for<'a> fn(&'a Resolver, &Path) -> Vec<&'a Arc<File>>),
}

/// A unit's first file, and how many follow it. A crate can have the same first file as one nested in it.
type UnitKey = (Arc<Path>, usize);

type Decide = fn(&mut ResolveContext, &Arc<Source>, TokenId) -> Option<Vec<Resolution>>;

impl Linkage {
    const NONE: Linkage = Linkage {
        resolve: |_, _, _| ImportTarget::Unknown,
        package: |_, _| None,
        decide: |_, _, _| None,
        ambient: |_, _, _| Vec::new(),
        unit: Unit::Listed(|_, _| Vec::new()),
        twins: |_, _| Vec::new(),
        originals: |_, _| Vec::new(),
        spellings: |_, _| Vec::new(),
    };

    fn of(language: Option<Language>) -> &'static Linkage {
        match language {
            Some(Language::Python | Language::Jupyter) => &python::LINKAGE,
            Some(Language::TypeScript | Language::Tsx | Language::JavaScript | Language::Svelte | Language::Vue) => {
                &npm::LINKAGE
            }
            Some(Language::Rust) => &rust::LINKAGE,
            Some(Language::Go) => &go::LINKAGE,
            Some(Language::C | Language::Cpp) => &c::LINKAGE,
            Some(Language::Java | Language::Kotlin | Language::Scala | Language::CSharp | Language::Php) => {
                &namespaces::LINKAGE
            }
            Some(Language::Ruby) => &ruby::LINKAGE,
            Some(
                Language::Swift | Language::Lua | Language::Bash | Language::Dart | Language::Elixir | Language::Zig,
            ) => &global::LINKAGE,
            Some(Language::Other) | None => &Linkage::NONE,
        }
    }
}

/// Resolves names for one question. Everything that it remembers dies with it.
pub struct Resolver {
    pub snapshot: Arc<Snapshot>,

    tables: Arc<Tables>,
    cache: Arc<SourceCache>,
    store: Arc<FactStore>,
    sources: Memo<Arc<Path>, Result<Arc<Source>, String>>,
    /// The files of a unit that hold a word.
    holders: Memo<(UnitKey, SmolStr), Vec<Arc<Source>>>,
    exports: Memo<(Arc<Path>, SmolStr), Vec<Resolution>>,
    canonical: Memo<Decl, Decl>,
    /// What the package at each root exports each symbol as.
    offered: Memo<(Language, PathBuf), Arc<FxHashMap<Decl, String>>>,
    /// The symbols of a unit that have a name.
    declared: Memo<(UnitKey, SmolStr), Vec<Decl>>,
    /// Some import was resolved that a broken manifest could have misled.
    has_read_configs: AtomicBool,

    is_confined: bool,
    limit: Arc<Limit>,
}

/// The time after which a linker reads no more files.
struct Limit {
    is_reached: Box<dyn Fn() -> bool + Send + Sync>,
    /// Some file was not read for that reason.
    was_met: AtomicBool,
}

impl Limit {
    fn new(is_reached: impl Fn() -> bool + Send + Sync + 'static) -> Arc<Limit> {
        Arc::new(Limit { is_reached: Box::new(is_reached), was_met: AtomicBool::new(false) })
    }
}

/// What the manifests and the layout of one revision say. It holds no parsed source, and so is small enough to
/// be kept for all questions about that revision.
#[derive(Default)]
pub struct Tables {
    env: Environment,
    modules: Memo<(Arc<Path>, SmolStr), ImportTarget>,
    packages: Memo<Language, Arc<packages::Directory>>,
    python: Memo<Project, Arc<python::Paths>>,
    python_providers: OnceLock<FxHashMap<String, Vec<PathBuf>>>,
    /// The manifests that could not be read, and why.
    broken: Mutex<BTreeSet<String>>,
    npm: npm::Packages,
    /// The files of the checkouts, by the last part of their paths.
    by_name: OnceLock<FxHashMap<SmolStr, Vec<Arc<Path>>>>,
    crates: OnceLock<Vec<rust::Crate>>,
    go_modules: OnceLock<Vec<(String, PathBuf)>>,
}

impl Tables {
    pub fn new(env: Environment) -> Tables {
        Tables { env, ..Tables::default() }
    }

    pub fn is_for(&self, env: &Environment) -> bool {
        self.env == *env
    }
}

impl Resolver {
    pub fn new(
        snapshot: Arc<Snapshot>,
        tables: Arc<Tables>,
        cache: Arc<SourceCache>,
        store: Arc<FactStore>,
    ) -> Resolver {
        Resolver {
            snapshot,
            tables,
            cache,
            store,
            sources: Memo::default(),
            exports: Memo::default(),
            canonical: Memo::default(),
            declared: Memo::default(),
            offered: Memo::default(),
            holders: Memo::default(),
            has_read_configs: AtomicBool::new(false),

            is_confined: false,
            limit: Limit::new(|| false),
        }
    }

    /// A confined linker reads only the listed files, and the packages that are installed in their repos.
    pub fn confined(self, is_confined: bool) -> Resolver {
        Resolver { is_confined, ..self }
    }

    pub fn until(self, is_late: impl Fn() -> bool + Send + Sync + 'static) -> Resolver {
        Resolver { limit: Limit::new(is_late), ..self }
    }

    pub fn env(&self) -> &Environment {
        &self.tables.env
    }

    /// Whether some name may have gone unresolved for lack of time.
    pub fn was_cut_short(&self) -> bool {
        self.limit.was_met.load(Ordering::Relaxed)
    }

    pub fn may_read(&self, real: &Path) -> bool {
        let is_installed = || self.snapshot.holds_path(real) && real.ancestors().any(is_dependency_folder);
        !self.is_confined || self.snapshot.file(real).is_some() || is_installed()
    }

    /// A linker for files as they might be.
    pub fn with_overlay(&self, snapshot: Arc<Snapshot>) -> Resolver {
        let (tables, cache) = (Arc::new(Tables::new(self.tables.env.clone())), Arc::clone(&self.cache));
        let resolver = Resolver::new(snapshot, tables, cache, Arc::clone(&self.store));
        Resolver { is_confined: self.is_confined, limit: Arc::clone(&self.limit), ..resolver }
    }

    pub fn broken_manifests(&self) -> BTreeSet<String> {
        if self.has_read_configs.load(Ordering::Relaxed) { self.tables.broken.lock().clone() } else { BTreeSet::new() }
    }

    /// The paths under which links make other code of a file, because its names lead elsewhere from there.
    /// Node and bundlers go by the real path.
    pub fn twins_by_link(&self, file: &Arc<File>) -> Vec<PathBuf> {
        let Some(family) = file.language.map(Language::family).filter(|it| *it != Language::TypeScript) else {
            return Vec::new();
        };
        let is_twin = |path: &PathBuf| {
            let folder = path.parent().and_then(|folder| dunce::canonicalize(folder).ok());
            let leads_elsewhere = |source: Arc<Source>| {
                source.facts.imports.iter().map(|&span| source.text.slice(span)).any(|specifier| {
                    let files = |target| if let ImportTarget::Module(it) = target { it.files } else { Vec::new() };
                    let there = files((Linkage::of(source.language).resolve)(self, path, specifier));
                    !there.is_empty() && there != files(self.resolve_import(&source, specifier))
                })
            };
            let is_ignored = self.snapshot.links().iter().any(|link| link.is_ignored && path.starts_with(&link.path));
            !is_ignored
                && ((family == Language::Go && folder.as_deref() != file.path.parent())
                    || self.load(file, None).is_ok_and(leads_elsewhere))
        };
        self.snapshot.other_names(&file.path).filter(is_twin).collect()
    }

    /// Where `specifier` leads when `from` imports it.
    pub fn resolve_import(&self, from: &Source, specifier: &str) -> ImportTarget {
        let resolve = || (Linkage::of(from.language).resolve)(self, from.path(), specifier);
        self.has_read_configs.fetch_or(from.family() == Some(Language::TypeScript), Ordering::Relaxed);
        self.tables.modules.get_or((Arc::clone(&from.file.path), specifier.into()), resolve)
    }

    fn unit_of(&self, source: &Source) -> Option<UnitKey> {
        let (head, others) = match Linkage::of(source.language).unit {
            _ if source.is_foreign() => return None,
            Unit::Workspace => (self.snapshot.files_beside(source.path()).iter().find(|it| is_kin(it, source))?, 0),
            Unit::Listed(files) => {
                let mut kin = files(self, source.path()).into_iter().filter(|it| is_kin(it, source));
                (kin.next()?, kin.count())
            }
        };
        Some((Arc::clone(&head.path), others))
    }

    /// The files of `source`'s unit that hold `word`, or `source` alone if it is in none.
    fn unit_with(&self, source: &Arc<Source>, word: &str) -> Vec<Arc<Source>> {
        let Some(unit) = self.unit_of(source) else { return vec![Arc::clone(source)] };
        self.holders.get_or((unit, word.into()), || {
            let words = Words::new([word]);
            let scan = match Linkage::of(source.language).unit {
                Unit::Workspace => self.snapshot.scan(&words),
                Unit::Listed(files) => {
                    let kin = files(self, source.path()).into_iter().filter(|it| is_kin(it, source));
                    self.snapshot.scan_some(&Vec::from_iter(kin), &words)
                }
            };
            scan.found
                .par_iter()
                .filter(|it| is_kin(it, source))
                .filter_map(|file| self.load(file, None).ok())
                .collect()
        })
    }

    /// The symbols of this name in `source`'s unit, but for locals.
    pub fn namesakes(&self, source: &Arc<Source>, name: &str) -> Vec<Decl> {
        let find = || self.unit_with(source, name).iter().flat_map(|it| it.symbols_named(name)).collect();
        self.unit_of(source).map_or_else(find, |unit| self.declared.get_or((unit, name.into()), find))
    }

    /// The module that `package` names for someone outside it, in any language.
    pub fn packages_named(&self, package: &str) -> Vec<Module> {
        let families = Language::ALL.into_iter().filter(|language| language.family() == *language);
        families.filter_map(|language| (Linkage::of(Some(language)).package)(self, package)).collect()
    }

    /// Words of which any file that imports `file` holds at least one.
    pub fn spellings(&self, file: &File) -> Vec<String> {
        let stem = file.name().split('.').next().filter(|stem| !stem.is_empty()).unwrap_or(file.name());
        let folder = file.path.parent().and_then(Path::file_name).filter(|_| matches!(stem, "index" | "__init__"));
        let mut words =
            Vec::from_iter([stem.to_owned()].into_iter().chain(folder.map(|it| it.to_string_lossy().into_owned())));
        self.has_read_configs
            .fetch_or(file.language.map(Language::family) == Some(Language::TypeScript), Ordering::Relaxed);
        words.extend((Linkage::of(file.language).spellings)(self, &file.path));
        words
    }
}

fn is_kin(file: &File, source: &Source) -> bool {
    file.language.map(Language::family) == source.family()
}

/// `dir` joined with `relative`, with `.` and `..` worked out by spelling alone.
pub fn join(dir: &Path, relative: &str) -> PathBuf {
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

impl Resolver {
    /// Where `source` imports `file`, if it does.
    pub fn import_of(&self, source: &Arc<Source>, file: &File) -> Option<Span> {
        let by_specifier = |&span: &_| {
            let target = self.resolve_import(source, source.text.slice(span));
            matches!(target, ImportTarget::Module(module) if module.runs(&file.path))
        };
        let as_submodule =
            |id| self.resolve(source, id).iter().any(|it| matches!(it, Resolution::Module(it) if it.runs(&file.path)));
        let spellings = self.spellings(file);
        let mut named = source.facts.tokens().filter(|(id, token)| {
            matches!(token.form, Form::Import { .. }) && spellings.iter().any(|it| it == source.word(*id))
        });
        source
            .facts
            .imports
            .iter()
            .copied()
            .find(by_specifier)
            .or_else(|| Some(named.find(|(id, _)| as_submodule(*id))?.1.span))
    }
}
