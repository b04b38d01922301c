//! The real servers, and for each language the smallest project that has a reference in it.

use super::Project;
use super::compiled::{C, CPP, GO, RUST};

#[derive(Clone, Copy)]
pub(crate) struct Server {
    pub(crate) name: &'static str,
    pub(crate) language: &'static Language,
    /// Gives a project what the server needs that is no part of the repository.
    pub(super) prepare: fn(&Project),
}

pub(crate) struct Language {
    /// The environment variable that chooses the server.
    pub(crate) variable: &'static str,
    pub(crate) extension: &'static str,
    /// The folder of the modules: empty, or ending in `/`.
    pub(super) folder: &'static str,
    /// Writes the manifests of a project that has the library and these other modules.
    pub(crate) describe: fn(&Project, &[&str]),
    pub(crate) library_file: &'static str,
    /// The text of the library, which defines `greet`.
    pub(crate) library: &'static str,
    /// The text of a module that calls `greet` at the start of its third line.
    pub(crate) caller: &'static str,
    /// Where the caller's first line names `greet`, in a language that imports by name.
    pub(super) import_column: Option<usize>,
}

pub(crate) const PYTHON: Language = Language {
    variable: "SYMNAV_SERVER_PYTHON",
    extension: "py",
    folder: "",
    describe: |project, _| project.write("pyproject.toml", "[project]\nname = 'demo'\nversion = '1'\n"),
    library_file: "lib.py",
    library: "def greet():\n    return 'hello'\n",
    caller: "from lib import greet\n\ngreet()\n",
    import_column: Some(17),
};

pub(crate) const TYPESCRIPT: Language = Language {
    variable: "SYMNAV_SERVER_TYPESCRIPT",
    extension: "ts",
    folder: "",
    describe: |project, _| project.write("tsconfig.json", r#"{"compilerOptions": {"lib": ["es5"]}}"#),
    library_file: "lib.ts",
    library: "export function greet() {\n  return 'hello';\n}\n",
    caller: "import { greet } from './lib';\n\ngreet();\n",
    import_column: Some(10),
};

/// The servers that run the cases in each folder of `tests/cases`. A folder that is not here runs on syntax alone.
pub(crate) const SERVED: &[(&str, &[Server])] = &[
    ("python", &[Server::TY, Server::PYRIGHT]),
    ("typescript", &[Server::TSGO, Server::TSSERVER]),
    ("javascript", &[Server::TSGO, Server::TSSERVER]),
    ("rust", &[Server::RUST_ANALYZER]),
    ("go", &[Server::GOPLS]),
    ("c", &[Server::CLANGD_FOR_C]),
    ("cpp", &[Server::CLANGD_FOR_CPP]),
    ("intelephense", &[Server::INTELEPHENSE]),
    ("lua_language_server", &[Server::LUA]),
    ("bash_language_server", &[Server::BASH]),
    ("svelte_language_server", &[Server::SVELTE]),
    ("vue_plugin", &[Server::VUE]),
];

impl Server {
    pub(crate) const TY: Self = Self::new("ty", &PYTHON);
    pub(crate) const PYRIGHT: Self = Self::new("pyright", &PYTHON);
    pub(crate) const TSGO: Self = Self::new("tsgo", &TYPESCRIPT);
    pub(crate) const TSSERVER: Self = Self::new("typescript-language-server", &TYPESCRIPT);
    pub(crate) const RUST_ANALYZER: Self = Self::new("rust-analyzer", &RUST);
    pub(crate) const GOPLS: Self = Self::new("gopls", &GO);
    pub(crate) const CLANGD_FOR_C: Self = Self::new("clangd", &C);
    pub(crate) const CLANGD_FOR_CPP: Self = Self::new("clangd", &CPP);

    pub(super) const fn new(name: &'static str, language: &'static Language) -> Self {
        Self { name, language, prepare: |_| {} }
    }

    /// The sample project of the server's language, served by it.
    pub(crate) fn sample(self) -> Project {
        self.language.sample().served_by(self)
    }
}

impl Language {
    /// A project in which the library defines `greet` and `app` calls it.
    pub(crate) fn sample(&self) -> Project {
        self.sample_named("demo")
    }

    pub(crate) fn sample_named(&self, name: &str) -> Project {
        let project = Project::named(name, &[(self.library_file, self.library), (&self.file("app"), self.caller)]);
        (self.describe)(&project, &["app"]);
        project.commit();
        project
    }

    pub(crate) fn file(&self, stem: &str) -> String {
        format!("{}{stem}.{}", self.folder, self.extension)
    }

    /// The places of `greet` in these modules, each of which holds [`Self::caller`].
    pub(crate) fn places_in(&self, stems: &[&str]) -> Vec<String> {
        let files = stems.iter().map(|stem| self.file(stem));
        let import = |file: &str| self.import_column.map(|column| format!("{file}:1:{column}"));
        files.flat_map(|file| import(&file).into_iter().chain([format!("{file}:3:1")])).collect()
    }

    /// The same places as confirmed sites.
    pub(crate) fn confirmed_in(&self, stems: &[&str]) -> Vec<String> {
        let places = self.places_in(stems);
        places.into_iter().map(|it| it + " confirmed").collect()
    }
}

/// Turns each `fn(Server)` into one test per real server of Python and TypeScript.
macro_rules! with_each_server {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            use crate::harness::Server;

            #[test]
            fn ty() {
                super::$test(Server::TY);
            }

            #[test]
            fn pyright() {
                super::$test(Server::PYRIGHT);
            }

            #[test]
            fn tsgo() {
                super::$test(Server::TSGO);
            }

            #[test]
            fn typescript_language_server() {
                super::$test(Server::TSSERVER);
            }
        }
    )+};
}
pub(crate) use with_each_server;
