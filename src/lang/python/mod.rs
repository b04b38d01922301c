//! Python, and the notebooks that hold it.

mod deferring;
mod editing;
mod entries;
mod importing;
mod imports;
mod indexing;
mod keywords;
mod manifests;
mod moving;
mod notebook;
mod packaging;
mod projects;
mod repeating;
mod roots;
mod scripts;
mod search_path;
mod shapes;
mod signatures;
mod syntax;
mod testing;
mod uses;
mod values;

use std::path::{Path, PathBuf};

use super::Language;
use super::names::NameRules;
use super::spec::{ClassRules, FileForm, FileNames, LanguageSpec};
use super::traits::Traits;
use crate::workspace::Snapshot;

pub(super) use imports::SearchPaths;

struct Python;

pub(super) static PYTHON: Language = Language(&LanguageSpec {
    name: "python",
    family: None,
    files: FileNames {
        interpreters: &["python", "pypy", "uv"],
        kindred: &["pyx", "pxd", "pxi", "py3", "pyt", "tac", "wsgi", "sage"],
        folder_module: Some("__init__"),
        declaration_mark: Some(".pyi"),
        ..FileNames::ending_in(&["py", "pyi", "pyw"])
    },
    traits: TRAITS,
    names: NAMES,
    classes: CLASSES,
    syntax: &Python,
    projects: &Python,
    packaging: &Python,
    imports: &Python,
    uses: &Python,
    editing: &Python,
    testing: Some(&Python),
    entry_points: Some(&Python),
    moving: Some(&Python),
    indexing: Some(&Python),
});

pub(super) static JUPYTER: Language = Language(&LanguageSpec {
    name: "jupyter",
    family: Some(&PYTHON),
    files: FileNames { form: FileForm::Notebook, ..FileNames::ending_in(&["ipynb"]) },
    traits: TRAITS,
    names: NAMES,
    classes: CLASSES,
    syntax: &notebook::Jupyter,
    projects: &Python,
    packaging: &Python,
    imports: &Python,
    uses: &Python,
    editing: &Python,
    testing: Some(&Python),
    entry_points: Some(&Python),
    moving: Some(&Python),
    indexing: Some(&Python),
});

const TRAITS: Traits = Traits::of(&[
    Traits::EXPORTS_EVERYTHING,
    Traits::MODULE_OBJECTS,
    Traits::IMPORTS_RUN_FILES,
    Traits::PACKAGES_RUN,
    Traits::KEYWORD_ARGUMENTS,
    Traits::DYNAMIC,
    Traits::IMPLICIT_INTERFACES,
    Traits::REFLECTIVE,
    Traits::DOTTED_PATHS,
    Traits::DOCSTRINGS,
    Traits::INDENTED_BLOCKS,
    Traits::CLASS_BODIES_RUN,
    Traits::DECORATORS_ARE_CALLS,
    Traits::ONE_KIND_OF_QUOTE,
    Traits::PARENTHESES_ONLY_GROUP,
]);

const NAMES: NameRules = NameRules::except(
    "False None True and as assert async await break class continue def del elif else except finally for from \
            global if import in is lambda nonlocal not or pass raise return try while with yield __debug__",
);

const CLASSES: ClassRules = ClassRules {
    constructors: &["__init__", "__new__"],
    own_class: &["cls(", "__class__(", "type(self)("],
    marker_bases: &["object", "ABC", "Generic", "Protocol", "NamedTuple", "TypedDict"],
    dictionary_bases: &["TypedDict"],
};

/// The path of the module or the package whose file or folder is at `path`, with no ending.
fn module_path(path: &Path) -> PathBuf {
    let module = path.with_extension("");
    if module.ends_with("__init__") { module.parent().unwrap_or(path).to_owned() } else { module }
}

fn is_package(snapshot: &Snapshot, folder: &Path) -> bool {
    snapshot.file(&folder.join("__init__.py")).is_some()
}
