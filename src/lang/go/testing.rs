//! `go test`.

use std::sync::Arc;

use super::{Go, is_test_file};
use crate::base::model::SymbolKind;
use crate::lang::testing::cases_by;
use crate::lang::{CaseKind, SetUpReach, Suite, TestCase, TestCommand, Testing};
use crate::resolve::{Decl, Source};
use crate::syntax::Units;

impl Testing for Go {
    /// A suite's methods are run by a test that does not name them, so they stand for their file.
    fn cases(&self, source: &Arc<Source>, units: &Units, _is_test_path: bool) -> Vec<TestCase> {
        let cases = if is_test_file(source) { cases_by(source, units, case) } else { Vec::new() };
        cases.into_iter().map(|case| TestCase { def: case.def.filter(|_| case.name.is_some()), ..case }).collect()
    }

    fn command(&self, suite: &Suite) -> TestCommand {
        let package = format!("./{}", suite.file.rsplit_once('/').map_or("", |(folder, _)| folder));
        let names = suite.cases.iter().map(|(name, _)| *name).collect::<Vec<_>>().join("|");
        let filter = (!names.is_empty()).then(|| ["-run".to_owned(), format!("^({names})$")]);
        TestCommand::new("go test", Vec::new()).with([package]).with(filter.into_iter().flatten())
    }

    fn set_up_reach(&self, module: &Source) -> Option<SetUpReach> {
        (!is_test_file(module) || module.tokens_named("TestMain").len() == 1).then_some(SetUpReach::Beside)
    }
}

fn case(symbol: &Decl) -> Option<(Option<String>, CaseKind)> {
    let is_named =
        |prefix: &&str| symbol.name().strip_prefix(prefix).is_some_and(|rest| !rest.starts_with(char::is_lowercase));
    let is_test =
        symbol.kind().is_callable() && symbol.name() != "TestMain" && ["Test", "Fuzz", "Example"].iter().any(is_named);
    is_test.then(|| ((symbol.kind() == SymbolKind::Function).then(|| symbol.name().to_owned()), CaseKind::Test))
}
