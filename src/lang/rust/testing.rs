//! `cargo test`.

use std::sync::Arc;

use super::Rust;
use crate::lang::testing::cases_by;
use crate::lang::{CaseKind, Suite, TestCase, TestCommand, Testing};
use crate::resolve::Source;
use crate::syntax::Units;

impl Testing for Rust {
    fn cases(&self, source: &Arc<Source>, units: &Units, _is_test_path: bool) -> Vec<TestCase> {
        cases_by(source, units, |symbol| {
            let is_test = symbol.kind().is_callable() && symbol.decorator("test rstest test_case quickcheck").is_some();
            is_test.then(|| (Some(symbol.path().join("::")), CaseKind::Test))
        })
    }

    /// A filter that matches nothing passes, so a name is exact only where its whole path is certain.
    fn command(&self, suite: &Suite) -> TestCommand {
        let Some((target, module)) = crate_and_module(suite) else {
            return TestCommand::new(
                "cargo test --all-targets --",
                suite.cases.iter().map(|(name, _)| (*name).to_owned()).collect(),
            );
        };
        let is_plain = |(_, case): &(&str, &TestCase)| {
            case.def.is_some_and(|def| suite.source.symbol(def).decorator("rstest test_case").is_none())
        };
        let exact = (!suite.cases.is_empty() && suite.cases.iter().all(is_plain)).then_some("--exact");
        let mut filters = suite.each(|name| format!("{module}{name}"), &module);
        filters.retain(|filter| !filter.is_empty());
        TestCommand::new("cargo test", filters).with([&target, "--"].into_iter().chain(exact).map(str::to_owned))
    }

    fn doc_command(&self, suite: &Suite) -> TestCommand {
        TestCommand::new(
            "cargo test --doc --",
            suite.each(|name| name.rsplit("::").next().unwrap_or(name).to_owned(), &suite.file),
        )
    }
}

/// The option that picks the file's crate, and its module's path, if plain `mod` lines lead to it.
fn crate_and_module(suite: &Suite) -> Option<(String, String)> {
    let parts: Vec<_> = suite.file.strip_suffix(".rs")?.split('/').collect();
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
        let (text, name) = (suite.snapshot.read_path(&suite.dir.join(file)), parts.get(level));
        text.zip(name)
            .is_some_and(|(it, name)| it.as_str().contains(&format!("mod {name};")) && !it.as_str().contains("#[path"))
    };
    let is_reached = (modules + 1..parts.len()).all(|level| {
        let parent = parts[..level].join("/");
        declares(format!("{parent}.rs"), level) || declares(format!("{parent}/mod.rs"), level)
    });
    let folder = parts.get(..modules)?.join("/");
    let (_, target) = roots.into_iter().find(|(root, _)| declares(format!("{folder}/{root}.rs"), modules))?;
    is_reached.then(|| (target, format!("{}::", parts[modules..].join("::"))))
}
