//! TypeScript, TSX and JavaScript, and what the components that hold them share.

mod aliases;
mod bundlers;
mod decorators;
mod dependencies;
mod editing;
mod endings;
mod entries;
mod exporting;
mod files;
mod hints;
mod importing;
mod imports;
mod indexing;
mod keyof;
mod keys;
mod manifests;
pub(super) mod markup;
mod moving;
mod packaging;
mod projects;
mod shapes;
mod signatures;
mod supply;
mod syntax;
mod tags;
mod testing;
mod tsconfig;
mod twins;
mod uses;
mod values;

use super::names::NameRules;
use super::spec::{ClassRules, FileForm, FileNames, LanguageSpec};
use super::traits::Traits;
use super::uses::Uses;
use super::{Editing, Language};
use crate::syntax::Syntax;
use syntax::Dialect;

pub(super) use imports::NodeTables;

/// Has the rules that the whole family shares.
pub(super) struct EcmaScript;

pub(super) static TYPESCRIPT: Language = Language(&LanguageSpec {
    name: "typescript",
    family: None,
    files: FileNames {
        interpreters: &["ts-node", "tsx", "deno", "bun"],
        kindred: &["astro", "mdx", "marko", "riot", "coffee", "gjs", "gts", "civet", "res", "es6", "jsm"],
        form: FileForm::Source,
        ..file_names(&["ts", "mts", "cts"])
    },
    traits: TRAITS,
    names: NAMES,
    classes: CLASSES,
    syntax: &Dialect::TypeScript,
    projects: &EcmaScript,
    packaging: &EcmaScript,
    imports: &EcmaScript,
    uses: &EcmaScript,
    editing: &EcmaScript,
    testing: Some(&EcmaScript),
    entry_points: Some(&EcmaScript),
    moving: Some(&EcmaScript),
    indexing: Some(&EcmaScript),
});

pub(super) static TSX: Language = Language(&LanguageSpec {
    name: "tsx",
    family: Some(&TYPESCRIPT),
    files: FileNames { protocol_ids: &[("tsx", "typescriptreact")], form: FileForm::Dialect, ..file_names(&["tsx"]) },
    traits: TRAITS,
    names: NAMES,
    classes: CLASSES,
    syntax: &Dialect::Tsx,
    projects: &EcmaScript,
    packaging: &EcmaScript,
    imports: &EcmaScript,
    uses: &EcmaScript,
    editing: &EcmaScript,
    testing: Some(&EcmaScript),
    entry_points: Some(&EcmaScript),
    moving: Some(&EcmaScript),
    indexing: Some(&EcmaScript),
});

pub(super) static JAVASCRIPT: Language = Language(&LanguageSpec {
    name: "javascript",
    family: Some(&TYPESCRIPT),
    files: FileNames {
        interpreters: &["node"],
        protocol_ids: &[("jsx", "javascriptreact")],
        ..file_names(&["js", "jsx", "mjs", "cjs"])
    },
    traits: TRAITS.union(Traits::DYNAMIC),
    names: NAMES,
    classes: CLASSES,
    syntax: &Dialect::JavaScript,
    projects: &EcmaScript,
    packaging: &EcmaScript,
    imports: &EcmaScript,
    uses: &EcmaScript,
    editing: &EcmaScript,
    testing: Some(&EcmaScript),
    entry_points: Some(&EcmaScript),
    moving: Some(&EcmaScript),
    indexing: Some(&EcmaScript),
});

const TRAITS: Traits = Traits::of(&[
    Traits::MODULE_OBJECTS,
    Traits::IMPORTS_RUN_FILES,
    Traits::REAL_PATHS,
    Traits::CONFIGURED_IMPORTS,
    Traits::STRUCTURAL,
    Traits::IMPLICIT_INTERFACES,
    Traits::ERASED_TYPES,
    Traits::REFLECTIVE,
    Traits::STATICS_APART,
    Traits::OBJECT_SHORTHANDS,
    Traits::ONE_KIND_OF_QUOTE,
    Traits::RUNS_IN_PAGES,
]);

const NAMES: NameRules = NameRules {
    more_chars: "$",
    private_prefix: "#",
    has_free_members: true,
    ..NameRules::except(
        "arguments await break case catch class const constructor continue debugger default delete do else enum eval \
            export extends false finally for function if implements import in instanceof interface let new null package \
            private protected public return static super switch this throw true try typeof undefined var void while with yield",
    )
};

const CLASSES: ClassRules =
    ClassRules { constructors: &["constructor"], own_class: &["this(", "constructor("], ..ClassRules::NONE };

const fn file_names(extensions: &'static [&'static str]) -> FileNames {
    FileNames {
        folder_module: Some("index"),
        declaration_mark: Some(".d."),
        built_extension: Some("js"),
        ..FileNames::ending_in(extensions)
    }
}

/// A language of components, which is TypeScript in all but its markup and the names that those go by.
pub(super) const fn component(
    name: &'static str,
    extensions: &'static [&'static str],
    syntax: &'static dyn Syntax,
    uses: &'static dyn Uses,
    editing: &'static dyn Editing,
) -> LanguageSpec {
    LanguageSpec {
        name,
        family: Some(&TYPESCRIPT),
        files: FileNames { form: FileForm::Component, ..file_names(extensions) },
        traits: TRAITS,
        names: NAMES,
        classes: CLASSES,
        syntax,
        projects: &EcmaScript,
        packaging: &EcmaScript,
        imports: &EcmaScript,
        uses,
        editing,
        testing: Some(&EcmaScript),
        entry_points: Some(&EcmaScript),
        moving: Some(&EcmaScript),
        indexing: Some(&EcmaScript),
    }
}
