//! Writes the shell commands that run just the picked tests.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::cases::{Case, CaseKind, decorator};
use super::rank::Pick;
use crate::base::model::Language;
use crate::query::Query;
use crate::resolve::Source;
use crate::workspace;

/// With more of its tests picked than this, the whole file is run.
const MAX_NAMES: usize = 12;
const MAX_COMMAND_BYTES: usize = 600;

/// A command, and arguments that can be joined with those of another of the same head.
struct Run {
    dir: PathBuf,
    head: Vec<String>,
    arguments: Vec<String>,
}

/// The picked tests of one file.
struct Suite<'a> {
    query: &'a Query<'a>,
    source: &'a Arc<Source>,
    /// The root of its package, and its path from there.
    dir: PathBuf,
    file: String,
    /// Empty for the whole file.
    cases: Vec<(&'a str, &'a Case)>,
}

/// A command's head and its arguments.
type Words = (Vec<String>, Vec<String>);

/// The best tests' commands come first.
pub(super) fn commands(query: &Query, picks: &[Pick]) -> Vec<String> {
    let mut by_file = Vec::new();
    let mut places = rustc_hash::FxHashMap::default();
    for pick in picks.iter().filter(|it| !it.source.file.is_stored()) {
        let is_doc = pick.case.as_ref().is_some_and(|it| it.kind == CaseKind::Doc);
        let place = *places.entry((&pick.source, is_doc)).or_insert(by_file.len());
        by_file.extend((place == by_file.len()).then(|| (&pick.source, is_doc, Vec::new())));
        by_file[place].2.push(pick.case.as_ref());
    }
    let mut runs: Vec<Run> = Vec::new();
    for (source, is_doc, cases) in by_file {
        let Some(run) = Suite::new(query, source, &cases).run(is_doc) else { continue };
        let size = |it: &Run| it.arguments.iter().map(|it| it.len() + 1).sum::<usize>();
        let same = |it: &&mut Run| {
            (&it.dir, &it.head, it.arguments.is_empty()) == (&run.dir, &run.head, run.arguments.is_empty())
        };
        match runs.iter_mut().rfind(same).filter(|it| size(it) + size(&run) <= MAX_COMMAND_BYTES) {
            Some(known) => known.arguments.extend(run.arguments),
            None => runs.push(run),
        }
    }
    runs.iter().map(|run| run.line(query.dir)).collect()
}

impl<'a> Suite<'a> {
    fn new(query: &'a Query<'a>, source: &'a Arc<Source>, picked: &[Option<&'a Case>]) -> Suite<'a> {
        let repo = &query.snapshot.repo_of(source.path()).root;
        let dir = query.resolver.package_of(source).map_or(repo.clone(), |it| it.root.clone());
        let named: Option<Vec<_>> = picked.iter().map(|&it| Some((it?.name.as_deref()?, it?))).collect();
        let mut cases = named.unwrap_or_default();
        let groups: Vec<_> = cases.iter().filter(|(_, it)| it.kind == CaseKind::Group).map(|(_, it)| it.span).collect();
        cases.retain(|(_, case)| !groups.iter().any(|group| *group != case.span && group.covers(case.span)));
        if cases.len() > MAX_NAMES {
            cases.clear();
        }
        Suite { query, source, file: relative(&dir, source.path()), dir, cases }
    }

    fn run(self, is_doc: bool) -> Option<Run> {
        let (head, arguments) = match self.source.family()? {
            Language::Python if is_doc => (words("python -m pytest --doctest-modules"), vec![self.file.clone()]),
            Language::Python => self.python(),
            Language::TypeScript => self.javascript(),
            Language::Rust if is_doc => {
                let last = |name: &str| name.rsplit("::").next().unwrap_or(name).to_owned();
                (words("cargo test --doc --"), self.each(last, &self.file))
            }
            Language::Rust => self.rust(),
            Language::Go => self.go(),
            Language::Java => self.java(),
            _ => return None,
        };
        Some(Run { dir: self.dir, head, arguments })
    }

    fn python(&self) -> Words {
        let (file, text) = (&self.file, self.source.text.as_str());
        let is_configured =
            ["pyproject.toml", "tox.ini", "setup.cfg", "requirements.txt"].iter().any(|it| self.holds(it, "pytest"))
                || self.has("pytest.ini")
                || text.contains("pytest");
        let dotted = |file: &str| {
            let module = file.trim_end_matches(".py").replace('/', ".");
            self.each(|name| format!("{module}.{}", name.replace("::", ".")), &module)
        };
        match file.strip_prefix("tests/") {
            Some(file) if !is_configured && self.has("tests/runtests.py") => {
                (words("python tests/runtests.py"), dotted(file))
            }
            _ if !is_configured && self.has("manage.py") => (words("python manage.py test"), dotted(file)),
            // It cannot run a plain function, nor a file that has no name as a module.
            _ if !is_configured
                && text.contains("TestCase")
                && !text.contains("\ndef test")
                && !file.trim_end_matches(".py").contains('.') =>
            {
                (words("python -m unittest"), dotted(file))
            }
            _ => (words("python -m pytest"), self.each(|name| format!("{file}::{name}"), file)),
        }
    }

    fn javascript(&self) -> Words {
        let imports = |module: &str| self.source.facts.imports.iter().any(|&it| self.source.text.slice(it) == module);
        let depends_on = |name: &str| self.holds("package.json", &format!("\"{name}"));
        let (runner, option) = match () {
            () if imports("node:test") => ("node --test", "--test-name-pattern"),
            () if imports("vitest") || depends_on("vitest") => ("npx vitest run", "-t"),
            () if !depends_on("jest") && depends_on("mocha") => ("npx mocha", "--grep"),
            () => ("npx jest --runTestsByPath", "-t"),
        };
        // Node matches a title by itself, and the others all of them joined. A title can hold the separator too.
        let patterns = |&(name, case): &(&str, &Case)| {
            if imports("node:test") {
                let starts = name.match_indices(" > ").map(|(at, separator)| at + separator.len());
                return [0].into_iter().chain(starts).map(|at| format!("{}$", escape(&name[at..]))).collect();
            }
            let end = if case.kind == CaseKind::Group { " " } else { "$" };
            vec![format!("{}{end}", escape(name).replace(" > ", " (> )?"))]
        };
        let patterns = Vec::from_iter(self.cases.iter().flat_map(patterns).collect::<BTreeSet<_>>()).join("|");
        let filter = (!self.cases.is_empty()).then(|| [option.to_owned(), format!("^ ?({patterns})")]);
        (words(runner).into_iter().chain(filter.into_iter().flatten()).collect(), vec![self.file.clone()])
    }

    /// A filter that matches nothing passes, so a name is exact only where its whole path is certain.
    fn rust(&self) -> Words {
        let Some((target, module)) = self.crate_and_module() else {
            let names = self.cases.iter().map(|(name, _)| (*name).to_owned());
            return (words("cargo test --all-targets --"), names.collect());
        };
        let is_plain = |(_, case): &(&str, &Case)| {
            case.def.is_some_and(|it| decorator(&self.source.symbol(it), "rstest test_case").is_none())
        };
        let exact = (!self.cases.is_empty() && self.cases.iter().all(is_plain)).then_some("--exact");
        let head = ["cargo", "test", &target, "--"].into_iter().chain(exact).map(str::to_owned).collect();
        let mut filters = self.each(|name| format!("{module}{name}"), &module);
        filters.retain(|it| !it.is_empty());
        (head, filters)
    }

    /// The option that picks the file's crate, and its module's path, if plain `mod` lines lead to it.
    fn crate_and_module(&self) -> Option<(String, String)> {
        let parts: Vec<_> = self.file.strip_suffix(".rs")?.split('/').collect();
        let (roots, modules) = match parts[..] {
            ["src", "lib"] => return Some(("--lib".to_owned(), String::new())),
            ["src", "main"] => return Some(("--bins".to_owned(), String::new())),
            ["tests", name] | ["tests", name, "main"] => return Some((format!("--test={name}"), String::new())),
            ["src", ..] => (vec![("lib", "--lib".to_owned()), ("main", "--bins".to_owned())], 1),
            ["tests", name, ..] => (vec![("main", format!("--test={name}"))], 2),
            _ => return None,
        };
        let parts = parts.strip_suffix(&["mod"]).unwrap_or(&parts);
        let declares = |file: String, level: usize| {
            let (text, name) = (self.query.snapshot.read_path(&self.dir.join(file)), parts.get(level));
            text.zip(name).is_some_and(|(it, name)| {
                it.as_str().contains(&format!("mod {name};")) && !it.as_str().contains("#[path")
            })
        };
        let is_reached = (modules + 1..parts.len()).all(|level| {
            let parent = parts[..level].join("/");
            declares(format!("{parent}.rs"), level) || declares(format!("{parent}/mod.rs"), level)
        });
        let folder = parts.get(..modules)?.join("/");
        let (_, target) = roots.into_iter().find(|(root, _)| declares(format!("{folder}/{root}.rs"), modules))?;
        is_reached.then(|| (target, format!("{}::", parts[modules..].join("::"))))
    }

    fn go(&self) -> Words {
        let package = format!("./{}", self.file.rsplit_once('/').map_or("", |(folder, _)| folder));
        let names = self.cases.iter().map(|(name, _)| *name).collect::<Vec<_>>().join("|");
        let filter = (!names.is_empty()).then(|| ["-run".to_owned(), format!("^({names})$")]);
        (words("go test").into_iter().chain([package]).chain(filter.into_iter().flatten()).collect(), Vec::new())
    }

    fn java(&self) -> Words {
        let tests = self.each(str::to_owned, self.source.file.name().trim_end_matches(".java"));
        if self.has("pom.xml") {
            return (vec!["mvn".to_owned(), "test".to_owned(), format!("-Dtest={}", tests.join(","))], Vec::new());
        }
        (words("gradle test"), tests.iter().flat_map(|it| ["--tests".to_owned(), it.replace('#', ".")]).collect())
    }

    fn each(&self, write: impl Fn(&str) -> String, whole: &str) -> Vec<String> {
        if self.cases.is_empty() {
            return vec![whole.to_owned()];
        }
        self.cases.iter().map(|(name, _)| write(name)).collect()
    }

    fn has(&self, name: &str) -> bool {
        self.query.snapshot.file(&self.dir.join(name)).is_some()
    }

    /// Whether a file of this name, here or in a folder above, holds the word.
    fn holds(&self, name: &str, word: &str) -> bool {
        let snapshot = &self.query.snapshot;
        let mut texts = snapshot.ancestors(&self.dir).filter_map(|it| snapshot.read_path(&it.join(name)));
        texts.any(|it| it.as_str().contains(word))
    }
}

fn words(text: &str) -> Vec<String> {
    text.split(' ').map(str::to_owned).collect()
}

impl Run {
    fn line(&self, from: &Path) -> String {
        let command = self.head.iter().chain(&self.arguments).map(|it| quote(it)).collect::<Vec<_>>().join(" ");
        if self.dir == from { command } else { format!("(cd {} && {command})", quote(&relative(from, &self.dir))) }
    }
}

/// It never starts with a dash, which would make it an option.
fn relative(from: &Path, to: &Path) -> String {
    let path = workspace::relative(from, to);
    if path.starts_with('-') { format!("./{path}") } else { path }
}

fn escape(title: &str) -> String {
    title.chars().flat_map(|c| "\\^$.|?*+()[]{}/".contains(c).then_some('\\').into_iter().chain([c])).collect()
}

fn quote(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "_-./:=,@".contains(c));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
