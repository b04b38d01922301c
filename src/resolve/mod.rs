//! Resolves names across files: imports, exports, members and bases.
//!
//! It reads the facts that `syntax` made, and asks no server. What it cannot decide, it says it cannot.

mod copies;
mod database;
mod derived;
mod installed;
mod members;
mod names;
mod naming;
mod packages;
mod public_api;
mod source;
mod strays;
mod suppliers;
mod units;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use smol_str::SmolStr;

use crate::base::memo::Memo;
use crate::base::model::{Environment, Span};
use crate::base::store::FactStore;
use crate::lang::{self, Language, Traits, is_dependency_folder};
use crate::syntax::Form;
use crate::workspace::{File, Snapshot};
use database::{Setting, Tables};
use derived::Moment;

pub use database::Database;
pub use derived::Sought;
pub use installed::installed_with;
pub use members::Base;
pub use names::ResolveContext;
pub use naming::Namer;
pub use packages::{Package, Packages, normal_name};
pub use public_api::{PublicItem, items_of_module};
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

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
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

impl ImportTarget {
    pub fn module(self) -> Option<Module> {
        if let ImportTarget::Module(module) = self { Some(module) } else { None }
    }
}

/// One question's view of a [`Database`]: its revision, its time limit, and the files that it has read.
pub struct Resolver {
    pub snapshot: Arc<Snapshot>,
    tables: Arc<Tables>,
    moment: Moment,
    cache: Arc<SourceCache>,
    store: Arc<FactStore>,
    sources: Memo<Arc<Path>, std::result::Result<Arc<Source>, String>>,
    /// Some import was resolved that a broken config could have misled.
    has_read_configs: AtomicBool,
    limit: Arc<Limit>,
}

/// The time after which a resolver reads no more files.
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

impl Resolver {
    pub fn until(self, is_late: impl Fn() -> bool + Send + Sync + 'static) -> Resolver {
        Resolver { limit: Limit::new(is_late), ..self }
    }

    /// A resolver for files as they might be, which shares no result with this one.
    pub fn with_overlay(&self, snapshot: &Arc<Snapshot>) -> Resolver {
        self.apart(snapshot, self.tables.setting.clone())
    }

    /// A resolver that also follows the imports within installed packages.
    fn within_dependencies(&self) -> Resolver {
        self.apart(&self.snapshot, Setting { enters_dependencies: true, ..self.tables.setting.clone() })
    }

    fn apart(&self, snapshot: &Arc<Snapshot>, setting: Setting) -> Resolver {
        let database = Database::new(Arc::clone(&self.cache), Arc::clone(&self.store));
        Resolver { limit: Arc::clone(&self.limit), ..database.resolver_with(snapshot, setting) }
    }

    pub fn env(&self) -> &Environment {
        &self.tables.setting.env
    }

    pub fn packages(&self) -> Packages<'_> {
        Packages { resolver: self }
    }

    /// Whether some name may have gone unresolved for lack of time.
    pub fn was_cut_short(&self) -> bool {
        self.limit.was_met.load(Ordering::Relaxed)
    }

    /// A confined resolver reads only the listed files, and the packages that are installed in their repos.
    pub fn may_read(&self, real: &Path) -> bool {
        let is_installed = || self.snapshot.holds_path(real) && real.ancestors().any(is_dependency_folder);
        !self.tables.setting.is_confined || self.snapshot.file(real).is_some() || is_installed()
    }

    /// The path of the file at `path`, if there is one that an import can lead to.
    pub fn file_at(&self, path: &Path) -> Option<Arc<Path>> {
        let installed = || (self.tables.setting.enters_dependencies && path.is_file()).then(|| path.into());
        self.snapshot.file(path).map(|file| Arc::clone(&file.path)).or_else(installed)
    }

    pub fn broken_configs(&self) -> BTreeSet<String> {
        if self.has_read_configs.load(Ordering::Relaxed) { self.tables.broken.lock().clone() } else { BTreeSet::new() }
    }

    /// Where `specifier` leads when `from` imports it.
    pub fn resolve_import(&self, from: &Source, specifier: &str) -> ImportTarget {
        let Some(language) = from.language else { return ImportTarget::Unknown };
        let resolve = || {
            if from.is_foreign() && self.tables.setting.enters_dependencies {
                language
                    .imports
                    .resolve_installed(self, from.path(), specifier)
                    .map_or(ImportTarget::Unknown, ImportTarget::Module)
            } else {
                language.imports.resolve(self, from.path(), specifier)
            }
        };
        self.note_imports_of(language);
        self.tables.imports.get_or((Arc::clone(&from.file.path), specifier.into()), resolve)
    }

    /// The module `name` within a package.
    pub fn submodule(&self, package: &Module, name: &str) -> Option<Module> {
        let mut families = Language::families().take_while(|_| !package.folders.is_empty());
        families.find_map(|family| family.imports.submodule(self, &package.folders, name))
    }

    /// The module that `package` names for someone outside it, in any language.
    pub fn modules_named(&self, package: &str) -> Vec<Module> {
        Language::families().filter_map(|family| family.imports.package(self, package)).collect()
    }

    /// Words of which any file that imports `file` holds at least one.
    pub fn spellings(&self, file: &File) -> Vec<String> {
        let stem = file.name().split('.').next().filter(|stem| !stem.is_empty()).unwrap_or(file.name());
        let folder = file.path.parent().and_then(Path::file_name).filter(|_| lang::stands_for_folder(stem));
        let mut words = vec![stem.to_owned()];
        words.extend(folder.map(|name| name.to_string_lossy().into_owned()));
        if let Some(language) = file.language {
            self.note_imports_of(language);
            words.extend(language.imports.spellings(self, &file.path));
        }
        words
    }

    /// Where `source` imports `file`, if it does.
    pub fn import_of(&self, source: &Arc<Source>, file: &File) -> Option<Span> {
        self.imports_of(source, file).next()
    }

    pub fn imports_of<'a>(&'a self, source: &'a Arc<Source>, file: &'a File) -> impl Iterator<Item = Span> + 'a {
        let by_specifier = move |&span: &_| {
            let target = self.resolve_import(source, source.text.slice(span));
            matches!(target, ImportTarget::Module(module) if module.runs(&file.path))
        };
        let as_submodule = move |id| {
            self.resolve(source, id).iter().any(|it| matches!(it, Resolution::Module(it) if it.runs(&file.path)))
        };
        let spellings = self.spellings(file);
        let named = source.facts.tokens().filter(move |(id, token)| {
            matches!(token.form, Form::Import { .. }) && spellings.iter().any(|it| it == source.word(*id))
        });
        let submodules = named.filter(move |(id, _)| as_submodule(*id)).map(|(_, token)| token.span);
        source.facts.imports.iter().copied().filter(by_specifier).chain(submodules)
    }

    /// The paths under which links make other code of a file, because its names lead elsewhere from there.
    pub fn twins_by_link(&self, file: &Arc<File>) -> Vec<PathBuf> {
        let Some(language) = file.language.filter(|language| !language.has(Traits::REAL_PATHS)) else {
            return Vec::new();
        };
        let files = |target: ImportTarget| target.module().unwrap_or_default().files;
        let is_twin = |path: &PathBuf| {
            let folder = path.parent().and_then(|folder| dunce::canonicalize(folder).ok());
            let leads_elsewhere = |source: Arc<Source>| {
                source.facts.imports.iter().map(|&span| source.text.slice(span)).any(|specifier| {
                    let there = files(language.imports.resolve(self, path, specifier));
                    !there.is_empty() && there != files(self.resolve_import(&source, specifier))
                })
            };
            let is_ignored = self.snapshot.links().iter().any(|link| link.is_ignored && path.starts_with(&link.path));
            let changes_package = language.has(Traits::FOLDER_IS_PACKAGE) && folder.as_deref() != file.path.parent();
            !is_ignored && (changes_package || self.load(file, None).is_ok_and(leads_elsewhere))
        };
        self.snapshot.other_names(&file.path).filter(is_twin).collect()
    }

    fn note_imports_of(&self, language: Language) {
        if language.has(Traits::CONFIGURED_IMPORTS) {
            self.has_read_configs.store(true, Ordering::Relaxed);
            derived::note(|reads| reads.has_configs = true);
        }
    }
}
