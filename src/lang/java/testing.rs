//! JUnit, under Maven or Gradle.

use std::sync::Arc;

use super::Java;
use crate::base::model::SymbolKind;
use crate::lang::testing::cases_by;
use crate::lang::{CaseKind, Suite, TestCase, TestCommand, Testing};
use crate::resolve::{Decl, Source};
use crate::syntax::{Flags, Units};

impl Testing for Java {
    fn cases(&self, source: &Arc<Source>, units: &Units, _is_test_path: bool) -> Vec<TestCase> {
        cases_by(source, units, case)
    }

    fn command(&self, suite: &Suite) -> TestCommand {
        let tests = suite.each(str::to_owned, suite.source.file.name().trim_end_matches(".java"));
        if suite.has("pom.xml") {
            return TestCommand::new("mvn test", Vec::new()).with([format!("-Dtest={}", tests.join(","))]);
        }
        TestCommand::new(
            "gradle test",
            tests.iter().flat_map(|test| ["--tests".to_owned(), test.replace('#', ".")]).collect(),
        )
    }

    fn member_separator(&self) -> &'static str {
        "#"
    }
}

fn case(symbol: &Decl) -> Option<(Option<String>, CaseKind)> {
    let is_test = |it: &Decl| {
        it.kind().is_callable() && it.decorator("Test ParameterizedTest RepeatedTest TestFactory").is_some()
    };
    if symbol.kind() == SymbolKind::Class {
        let mut members = symbol.source.facts.members(symbol.id).map(|(_, def)| symbol.source.symbol(def.symbol));
        let is_suite =
            members.any(|it| is_test(&it)) || (symbol.name().ends_with("Test") && !symbol.def().bases.is_empty());
        return is_suite.then(|| (Some(symbol.path().join("$")), CaseKind::Group));
    }
    let owner = symbol.owner().filter(|_| is_test(symbol))?;
    Some((
        (!owner.def().is(Flags::ABSTRACT)).then(|| format!("{}#{}", owner.path().join("$"), symbol.name())),
        CaseKind::Test,
    ))
}
