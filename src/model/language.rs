//! The languages that symnav has a grammar for, and how a file's name gives its language away.

use std::path::Path;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Python,
    TypeScript,
    Tsx,
    JavaScript,
}

struct Traits {
    name: &'static str,
    family: Language,
    extensions: &'static [&'static str],
    interpreters: &'static [&'static str],
}

impl Language {
    pub const ALL: [Language; 4] = [Language::Python, Language::TypeScript, Language::Tsx, Language::JavaScript];

    fn traits(self) -> Traits {
        let (name, family, extensions, interpreters): (_, _, &[&str], &[&str]) = match self {
            Language::Python => ("python", self, &["py", "pyi", "pyw"], &["python", "pypy", "uv"]),
            Language::TypeScript => ("typescript", self, &["ts", "mts", "cts"], &["ts-node", "tsx", "deno", "bun"]),
            Language::Tsx => ("tsx", Language::TypeScript, &["tsx"], &[]),
            Language::JavaScript => ("javascript", Language::TypeScript, &["js", "jsx", "mjs", "cjs"], &["node"]),
        };
        Traits { name, family, extensions, interpreters }
    }

    pub fn name(self) -> &'static str {
        self.traits().name
    }

    /// Languages of one family can name each other's symbols.
    pub fn family(self) -> Language {
        self.traits().family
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
}
