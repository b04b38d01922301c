//! The real servers, and for each language the smallest project that has a reference in it.

use super::Project;

#[derive(Clone, Copy)]
pub(crate) struct Server {
    pub(crate) name: &'static str,
    pub(crate) language: &'static Language,
}

pub(crate) struct Language {
    /// The environment variable that chooses the server.
    pub(crate) variable: &'static str,
    pub(crate) extension: &'static str,
    manifest: (&'static str, &'static str),
    /// The text of `lib`, which defines `greet` on its first line.
    pub(crate) library: &'static str,
    /// The text of a module that imports `greet` on its first line and calls it on its third.
    pub(crate) caller: &'static str,
    import_column: usize,
}

pub(crate) const PYTHON: Language = Language {
    variable: "SYMNAV_SERVER_PYTHON",
    extension: "py",
    manifest: ("pyproject.toml", "[project]\nname = 'demo'\nversion = '1'\n"),
    library: "def greet():\n    return 'hello'\n",
    caller: "from lib import greet\n\ngreet()\n",
    import_column: 17,
};

pub(crate) const TYPESCRIPT: Language = Language {
    variable: "SYMNAV_SERVER_TYPESCRIPT",
    extension: "ts",
    manifest: ("tsconfig.json", r#"{"compilerOptions": {"lib": ["es5"]}}"#),
    library: "export function greet() {\n  return 'hello';\n}\n",
    caller: "import { greet } from './lib';\n\ngreet();\n",
    import_column: 10,
};

impl Server {
    pub(crate) const TY: Self = Self::new("ty", &PYTHON);
    pub(crate) const PYRIGHT: Self = Self::new("pyright", &PYTHON);
    pub(crate) const TSGO: Self = Self::new("tsgo", &TYPESCRIPT);
    pub(crate) const TSSERVER: Self = Self::new("typescript-language-server", &TYPESCRIPT);

    const fn new(name: &'static str, language: &'static Language) -> Self {
        Self { name, language }
    }

    /// The sample project of the server's language, served by it.
    pub(crate) fn sample(self) -> Project {
        self.language.sample().served_by(self)
    }
}

impl Language {
    /// A project in which `lib` defines `greet` and `app` calls it.
    pub(crate) fn sample(&self) -> Project {
        self.sample_named("demo")
    }

    pub(crate) fn sample_named(&self, name: &str) -> Project {
        let (lib, app) = (self.file("lib"), self.file("app"));
        let files = [self.manifest, (&lib, self.library), (&app, self.caller)];
        Project::named(name, &files)
    }

    pub(crate) fn file(&self, stem: &str) -> String {
        format!("{stem}.{}", self.extension)
    }

    /// The places of `greet` in these modules, each of which holds [`Self::caller`].
    pub(crate) fn places_in(&self, stems: &[&str]) -> Vec<String> {
        let files = stems.iter().map(|stem| self.file(stem));
        let column = self.import_column;
        files.flat_map(|file| [format!("{file}:1:{column}"), format!("{file}:3:1")]).collect()
    }

    /// The same places as confirmed sites.
    pub(crate) fn confirmed_in(&self, stems: &[&str]) -> Vec<String> {
        let places = self.places_in(stems);
        places.into_iter().map(|it| it + " confirmed").collect()
    }
}

/// Turns each `fn(Server)` into one test per real server.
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
