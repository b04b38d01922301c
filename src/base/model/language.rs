//! The languages that symnav has a grammar for, and how files and projects give their language away.

use std::path::Path;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Python,
    Jupyter,
    TypeScript,
    Tsx,
    JavaScript,
    Rust,
    Go,
    C,
    Cpp,
    Java,
    Kotlin,
    Scala,
    CSharp,
    Php,
    Ruby,
    Svelte,
    Vue,
    Swift,
    Lua,
    Bash,
    Dart,
    Elixir,
    Zig,
    /// Any language that has a server and no grammar. No path tells it, so it is not in [`Language::ALL`].
    #[serde(skip)]
    Other,
}

struct Traits {
    name: &'static str,
    family: Language,
    extensions: &'static [&'static str],
    interpreters: &'static [&'static str],
}

/// How the projects of one family of languages are laid out.
pub struct Layout {
    /// The files that mark a project's root.
    pub manifests: &'static [&'static str],
    /// Other files whose change can change what names resolve to. A `*` stands for any text.
    pub inputs: &'static [&'static str],
    pub server_root: ServerRoot,
}

/// Where a project's server runs.
pub enum ServerRoot {
    Project,
    /// One server loads any number of projects by itself.
    Repo,
    /// At the nearest `file` that holds `marker` and does not leave the project out, or else at the project.
    Workspace {
        file: &'static str,
        marker: &'static str,
    },
}

impl Language {
    pub const ALL: [Language; 23] = [
        Language::Python,
        Language::Jupyter,
        Language::TypeScript,
        Language::Tsx,
        Language::JavaScript,
        Language::Rust,
        Language::Go,
        Language::C,
        Language::Cpp,
        Language::Java,
        Language::Kotlin,
        Language::Scala,
        Language::CSharp,
        Language::Php,
        Language::Ruby,
        Language::Svelte,
        Language::Vue,
        Language::Swift,
        Language::Lua,
        Language::Bash,
        Language::Dart,
        Language::Elixir,
        Language::Zig,
    ];

    fn traits(self) -> Traits {
        let (name, family, extensions, interpreters): (_, _, &[&str], &[&str]) = match self {
            Language::Python => ("python", self, &["py", "pyi", "pyw"], &["python", "pypy", "uv"]),
            Language::Jupyter => ("jupyter", Language::Python, &["ipynb"], &[]),
            Language::TypeScript => ("typescript", self, &["ts", "mts", "cts"], &["ts-node", "tsx", "deno", "bun"]),
            Language::Tsx => ("tsx", Language::TypeScript, &["tsx"], &[]),
            Language::JavaScript => ("javascript", Language::TypeScript, &["js", "jsx", "mjs", "cjs"], &["node"]),
            Language::Rust => ("rust", self, &["rs"], &[]),
            Language::Go => ("go", self, &["go"], &[]),
            Language::C => ("c", self, &["c"], &[]),
            // A header may be either language, and the grammar of C++ reads both.
            Language::Cpp => {
                ("cpp", Language::C, &["cc", "cpp", "cxx", "h", "hh", "hpp", "hxx", "inl", "ipp", "tpp"], &[])
            }
            Language::Java => ("java", self, &["java"], &[]),
            Language::Kotlin => ("kotlin", Language::Java, &["kt", "kts"], &[]),
            Language::Scala => ("scala", Language::Java, &["scala", "sc"], &[]),
            Language::CSharp => ("csharp", self, &["cs"], &[]),
            Language::Php => ("php", self, &["php"], &["php"]),
            Language::Ruby => ("ruby", self, &["rb", "rake", "gemspec"], &["ruby"]),
            Language::Svelte => ("svelte", Language::TypeScript, &["svelte"], &[]),
            Language::Vue => ("vue", Language::TypeScript, &["vue"], &[]),
            Language::Swift => ("swift", self, &["swift"], &[]),
            Language::Lua => ("lua", self, &["lua"], &["lua", "luajit"]),
            Language::Bash => ("bash", self, &["sh", "bash"], &["sh", "bash"]),
            Language::Dart => ("dart", self, &["dart"], &[]),
            Language::Elixir => ("elixir", self, &["ex", "exs"], &["elixir"]),
            Language::Zig => ("zig", self, &["zig"], &[]),
            Language::Other => ("other", self, &[], &[]),
        };
        Traits { name, family, extensions, interpreters }
    }

    pub fn layout(self) -> Layout {
        let (manifests, inputs, server_root): (&[&str], &[&str], _) = match self.family() {
            Language::Python => (
                &["pyproject.toml", "setup.py", "setup.cfg", "pyrightconfig.json", "ty.toml"],
                &["uv.lock", "poetry.lock"],
                ServerRoot::Project,
            ),
            Language::TypeScript => (
                &["tsconfig.json", "jsconfig.json", "package.json"],
                &["tsconfig*.json", "package-lock.json", "pnpm-*.yaml", "yarn.lock"],
                ServerRoot::Repo,
            ),
            Language::Rust => (
                &["Cargo.toml"],
                &["Cargo.lock", "rust-toolchain*"],
                ServerRoot::Workspace { file: "Cargo.toml", marker: "[workspace" },
            ),
            Language::Go => {
                (&["go.mod"], &["go.sum", "go.work*"], ServerRoot::Workspace { file: "go.work", marker: "use" })
            }
            Language::C => (
                &["compile_commands.json", "build/compile_commands.json"],
                &["compile_flags.txt", ".clangd"],
                ServerRoot::Project,
            ),
            _ => (&[], &[], ServerRoot::Repo),
        };
        Layout { manifests, inputs, server_root }
    }

    pub fn name(self) -> &'static str {
        self.traits().name
    }

    /// Languages of one family can name each other's symbols.
    pub fn family(self) -> Language {
        self.traits().family
    }

    /// Whether someone who asks for `other` means this too.
    pub fn is_dialect_of(self, other: Language) -> bool {
        matches!((self, other), (Language::Tsx, Language::TypeScript) | (Language::Cpp, Language::C))
    }

    /// Whether a file is markup with scripts in it, and is its own default export.
    pub fn is_component(self) -> bool {
        matches!(self, Language::Svelte | Language::Vue)
    }

    /// Whether its code lies in pieces within some other format, so that a file has no one syntax tree.
    pub fn is_embedded(self) -> bool {
        self.is_component() || self == Language::Jupyter
    }

    pub fn from_path(path: &Path) -> Option<Language> {
        let extension = path.extension()?.to_str()?;
        Language::ALL.into_iter().find(|language| language.traits().extensions.contains(&extension))
    }

    /// The language of a script that starts with a line such as `#!/usr/bin/env python3`.
    pub fn from_shebang(text: &str) -> Option<Language> {
        let line = text.strip_prefix("#!")?.lines().next()?;
        line.split_whitespace().find_map(|word| {
            let program = word.rsplit('/').next()?.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
            Language::ALL.into_iter().find(|language| language.traits().interpreters.contains(&program))
        })
    }

    /// Whether a change to this file can change what names resolve to in this language.
    pub fn depends_on(self, path: &Path) -> bool {
        let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
        let matches = |pattern: &&str| {
            pattern
                .split_once('*')
                .map_or(*pattern == name, |(start, end)| name.starts_with(start) && name.ends_with(end))
        };
        let Layout { manifests, inputs, .. } = self.layout();
        name == ".gitignore" || manifests.iter().chain(inputs).any(matches)
    }
}
