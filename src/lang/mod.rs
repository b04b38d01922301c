//! All that is particular to a language, with one folder for each.
//!
//! The files here say what a language has to tell, and the folders tell it. A [`Language`] is opaque and its folder is
//! private, so code elsewhere can ask a language anything, but cannot ask which one it is. This registry is the one
//! thing that a lower layer may use from above.

mod editing;
mod entries;
mod grammarless;
mod importing;
mod imports;
mod indexing;
mod moving;
mod names;
mod namespaces;
mod packaging;
mod projects;
mod shapes;
mod signatures;
mod spec;
mod testing;
mod traits;
mod uses;
mod values;

mod bash;
mod c;
mod csharp;
mod dart;
mod elixir;
mod go;
mod java;
mod kotlin;
mod lua;
mod php;
mod python;
mod ruby;
mod rust;
mod scala;
mod svelte;
mod swift;
mod typescript;
mod vue;
mod zig;

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::path::Path;
use std::sync::LazyLock;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub use editing::{Declarators, Editing, LocalRead, Printing, Respelling, TypeDispatch};
pub use entries::{EntryPoints, FileLaunch};
pub use importing::{
    Deferrals, ImportBinding, ImportItem, ImportManner, ImportSite, ImportedName, Importing, Statement, TextEdits,
};
pub use imports::{ImportUnit, Imports};
pub use indexing::{IndexerHabits, IndexerRun, IndexerSetUp, Indexing, SymbolHome, indexers};
pub use moving::{ModuleRenames, Move, Moving, Rewrite};
pub use packaging::{Manifest, Packaging, RepoFile, Supplier};
pub use projects::{
    Inspection, PackagesFolder, ProjectLayout, Projects, ServerRoot, Toolchain, environment_at, environments,
    generated_inputs, installed_programs_of, is_dependency_folder, is_packages_folder, packages_folders, toolchains,
    version_files,
};
pub use shapes::{
    CallShape, Compiler, CompilerError, CompilerManner, DeclShape, Duty, Given, GivenValue, Input, InputWay, MatchArm,
    ParsedFile, RecordLiteral, ResultUse, Rigour, ShapeRules, Sorts, Supply, TypeExport, Usage, UsageForm, Wiring,
    WrittenType,
};
pub use signatures::{Argument, ArgumentKind, ParameterRole, Signatures, WrittenArguments, WrittenParameter, brackets};
pub use spec::{FileForm, LanguageSpec};
pub use testing::{CaseKind, Fixture, SetUpReach, Suite, TestCase, TestCommand, Testing, grouped, path_argument};
pub use traits::Traits;
pub use uses::{DefinitionSite, FieldOrder, Uses, Wrapping, later_siblings};
pub use values::{FunctionEffect, MethodEffect, Protocols, Reflection, ValueRules};

/// In the order that answers list them.
static ALL: &[&Language] = &[
    &python::PYTHON,
    &python::JUPYTER,
    &typescript::TYPESCRIPT,
    &typescript::TSX,
    &typescript::JAVASCRIPT,
    &rust::RUST,
    &go::GO,
    &c::C,
    &c::CPP,
    &java::JAVA,
    &kotlin::KOTLIN,
    &scala::SCALA,
    &csharp::CSHARP,
    &php::PHP,
    &ruby::RUBY,
    &svelte::SVELTE,
    &vue::VUE,
    &swift::SWIFT,
    &lua::LUA,
    &bash::BASH,
    &dart::DART,
    &elixir::ELIXIR,
    &zig::ZIG,
];

/// What the languages work out from the manifests and the paths of a workspace, kept for as long as those stand.
#[derive(Default)]
pub struct LanguageTables {
    c: c::Headers,
    go: go::GoModules,
    python: python::SearchPaths,
    rust: rust::Crates,
    typescript: typescript::NodeTables,
}

#[derive(Clone, Copy)]
pub struct Language(&'static LanguageSpec);

/// Gives the default answer to each question that is put to a language.
struct Usual;

impl Language {
    /// Those that have a grammar.
    pub fn all() -> impl DoubleEndedIterator<Item = Language> + Clone {
        ALL.iter().map(|language| **language)
    }

    /// The first language of each family.
    pub fn families() -> impl Iterator<Item = Language> + Clone {
        Language::all().filter(|language| language.0.family.is_none())
    }

    /// Stands for any language that has a server and no grammar. No path tells it.
    pub fn grammarless() -> Language {
        grammarless::GRAMMARLESS
    }

    pub fn named(name: &str) -> Option<Language> {
        Language::all().find(|language| language.name() == name)
    }

    pub fn from_path(path: &Path) -> Option<Language> {
        let extension = path.extension()?.to_str()?;
        Language::all().find(|language| language.files.extensions.contains(&extension))
    }

    /// The language of a script whose first line starts with `#!`.
    pub fn from_shebang(text: &str) -> Option<Language> {
        let line = text.strip_prefix("#!")?.lines().next()?;
        line.split_whitespace().find_map(|word| {
            let program = word.rsplit('/').next()?.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
            Language::all().find(|language| language.files.interpreters.contains(&program))
        })
    }

    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// Languages of one family can name each other's symbols.
    pub fn family(self) -> Language {
        self.0.family.copied().unwrap_or(self)
    }

    /// Whether someone who asks for `other` means this too.
    pub fn is_dialect_of(self, other: Language) -> bool {
        self.files.form == FileForm::Dialect && self.family() == other
    }

    pub fn has(self, traits: Traits) -> bool {
        self.traits.contains(traits)
    }

    pub fn is_component(self) -> bool {
        self.files.form == FileForm::Component
    }

    pub fn is_notebook(self) -> bool {
        self.files.form == FileForm::Notebook
    }

    /// Whether its code lies in pieces within some other format, so that a file has no one syntax tree.
    pub fn is_embedded(self) -> bool {
        self.is_component() || self.is_notebook()
    }

    /// Whether a change to this file can change what names resolve to in this language.
    pub fn depends_on(self, path: &Path) -> bool {
        let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
        let matches = |pattern: &&str| {
            pattern
                .split_once('*')
                .map_or(*pattern == name, |(start, end)| name.starts_with(start) && name.ends_with(end))
        };
        let ProjectLayout { manifests, inputs, .. } = self.projects.layout();
        name == ".gitignore" || manifests.iter().chain(*inputs).any(matches)
    }

    fn rank(self) -> usize {
        Language::all().position(|language| language == self).unwrap_or(ALL.len())
    }
}

/// Whether a file of this name, less its ending, stands for its folder in some language.
pub fn stands_for_folder(stem: &str) -> bool {
    Language::all().any(|language| language.files.folder_module == Some(stem))
}

/// Whether the file is a package's own, and runs whenever a module in that package is imported.
pub fn runs_for_submodules(path: &Path) -> bool {
    let is_its_file =
        |language: Language| language.files.folder_module.is_some_and(|stem| path.file_stem() == Some(stem.as_ref()));
    Language::from_path(path).is_some_and(|language| {
        language.has(Traits::PACKAGES_RUN) && is_its_file(language) && !is_declaration_file(path)
    })
}

/// What the name of a file can hold that only declares the types of another.
pub fn declaration_marks() -> impl Iterator<Item = &'static str> {
    Language::families().filter_map(|family| family.files.declaration_mark)
}

/// The family whose packages a file of this name declares.
pub fn family_of_manifest(name: &str) -> Option<Language> {
    Language::families().find(|family| family.packaging.manifests().contains(&name))
}

/// Whether the file only declares the types of another.
pub fn is_declaration_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    Language::from_path(path)
        .and_then(|language| language.files.declaration_mark)
        .is_some_and(|mark| name.contains(mark))
}

impl Deref for Language {
    type Target = LanguageSpec;

    fn deref(&self) -> &LanguageSpec {
        self.0
    }
}

impl PartialEq for Language {
    fn eq(&self, other: &Language) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Language {}

impl Hash for Language {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name().hash(state);
    }
}

impl Ord for Language {
    fn cmp(&self, other: &Language) -> Ordering {
        if self == other { Ordering::Equal } else { self.rank().cmp(&other.rank()) }
    }
}

impl PartialOrd for Language {
    fn partial_cmp(&self, other: &Language) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Debug for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Serialize for Language {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Language {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Language, D::Error> {
        static NAMES: LazyLock<Vec<&str>> = LazyLock::new(|| Language::all().map(Language::name).collect());
        let name = String::deserialize(deserializer)?;
        Language::named(&name).ok_or_else(|| serde::de::Error::unknown_variant(&name, &NAMES))
    }
}
