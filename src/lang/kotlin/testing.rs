//! JUnit and `kotlin.test`, under Maven or Gradle.

use std::path::Path;
use std::sync::Arc;

use super::{Kotlin, layout};
use crate::base::model::SymbolKind;
use crate::lang::testing::cases_by;
use crate::lang::{CaseKind, Suite, TestCase, TestCommand, Testing, namespaces};
use crate::resolve::{Decl, Source};
use crate::syntax::{Expr, Flags, Units, Visibility};

const ANNOTATIONS: &str = "Test ParameterizedTest RepeatedTest TestFactory TestTemplate";
const SUITE_ENDINGS: [&str; 5] = ["Test", "Tests", "TestCase", "Spec", "IT"];

impl Testing for Kotlin {
    fn cases(&self, source: &Arc<Source>, units: &Units, _is_test_path: bool) -> Vec<TestCase> {
        cases_by(source, units, case)
    }

    fn command(&self, suite: &Suite) -> TestCommand {
        let filters = filters(suite);
        if suite.has("pom.xml") {
            let tests: Vec<_> = filters.iter().map(JvmFilter::for_maven).collect();
            // Without this switch, Surefire passes when a class matches and none of its methods does.
            return TestCommand::new("mvn test -DfailIfNoTests", Vec::new())
                .with([format!("-Dtest={}", tests.join(","))]);
        }
        let arguments = filters.iter().flat_map(|filter| ["--tests".to_owned(), filter.for_gradle()]).collect();
        TestCommand::new("gradle", arguments).with([gradle_task(&suite.file).to_owned()])
    }

    fn member_separator(&self) -> &'static str {
        "#"
    }
}

fn case(symbol: &Decl) -> Option<(Option<String>, CaseKind)> {
    if is_suite(symbol) {
        return Some((is_concrete(symbol).then(|| class_name(symbol)), CaseKind::Group));
    }
    let owner = symbol.owner().filter(|_| is_test(symbol))?;
    let name = format!("{}#{}", class_name(&owner), symbol.name().trim_matches('`'));
    Some((is_concrete(&owner).then_some(name), CaseKind::Test))
}

fn is_test(symbol: &Decl) -> bool {
    symbol.kind().is_callable() && symbol.decorator(ANNOTATIONS).is_some()
}

fn is_suite(class: &Decl) -> bool {
    let source = &class.source;
    let mut members = source.facts.members(class.id).map(|(_, def)| source.symbol(def.symbol));
    let holds_tests = |member: Decl| is_test(&member) || (member.decorator("Nested").is_some() && is_suite(&member));
    class.kind() == SymbolKind::Class && (members.any(holds_tests) || may_inherit_tests(class))
}

/// A base may be in another file, so only names can tell.
fn may_inherit_tests(class: &Decl) -> bool {
    let is_named_so = |name: &str| SUITE_ENDINGS.iter().any(|ending| name.ends_with(ending));
    let is_test_base = |base: &Expr| matches!(*base, Expr::Token(token) if is_named_so(class.source.word(token)));
    let bases = &class.def().bases;
    let is_marked = is_named_so(class.name()) || class.decorator("Nested").is_some();
    (is_marked && !bases.is_empty()) || bases.iter().any(is_test_base)
}

fn is_concrete(class: &Decl) -> bool {
    class.kind() == SymbolKind::Class && !class.def().is(Flags::ABSTRACT)
}

/// The name that the JVM gives a class within its package.
fn class_name(class: &Decl) -> String {
    class.path().join("$").replace('`', "")
}

/// A source set's tests are run by the task of its name, but for the common ones, which each target runs.
fn gradle_task(file: &str) -> &str {
    match layout::source_set(Path::new(file)) {
        None => "test",
        Some("commonTest") => "jvmTest",
        Some(set) => set,
    }
}

/// Selects a class, or those of its methods that match a pattern.
struct JvmFilter {
    class: String,
    method: Option<String>,
}

impl JvmFilter {
    fn new(class: &Decl, method: Option<String>) -> JvmFilter {
        let (package, name) = (namespaces::home(class).replace('`', ""), class_name(class));
        JvmFilter { class: if package.is_empty() { name } else { format!("{package}.{name}") }, method }
    }

    fn for_gradle(&self) -> String {
        self.method.as_ref().map_or_else(|| self.class.clone(), |method| format!("{}.{method}", self.class))
    }

    /// Surefire cannot escape the marks of its own syntax, so a wildcard stands in for each.
    fn for_maven(&self) -> String {
        let masked = |name: &str| name.replace([',', '+', '#', '!', '%'], "?");
        let method = self.method.as_ref().map(|method| format!("#{}", masked(method)));
        masked(&self.class) + &method.unwrap_or_default()
    }
}

fn filters(suite: &Suite) -> Vec<JvmFilter> {
    let source = suite.source;
    // A file's name says nothing of its classes, and a runner takes only the `@Nested` ones along with their outer one.
    let is_picked = |class: &Decl| {
        let holds_it = |case: &TestCase| case.kind == CaseKind::Group && case.span.contains(class.def().name.start);
        suite.cases.is_empty() || suite.cases.iter().any(|(_, case)| holds_it(case))
    };
    let classes = source.symbols().filter(|class| is_suite(class) && is_concrete(class) && is_picked(class));
    let tests = suite.cases.iter().filter(|(_, case)| case.kind == CaseKind::Test);
    let methods = tests.filter_map(|(name, case)| method_filter(&source.symbol(case.def?), name));
    classes.map(|class| JvmFilter::new(&class, None)).chain(methods).collect()
}

/// `symbol` is the test, or else the class that inherits it.
fn method_filter(symbol: &Decl, name: &str) -> Option<JvmFilter> {
    // The compiler appends the module's name to that of an `internal` function, and an inherited one may be such.
    if symbol.kind() == SymbolKind::Class {
        let method = name.strip_prefix(&class_name(symbol))?.strip_prefix('#')?.trim_matches('`');
        return Some(JvmFilter::new(symbol, Some(format!("{method}*"))));
    }
    let suffix = if symbol.def().visibility == Visibility::Restricted { "*" } else { "" };
    let method = symbol.decorator("JvmName").is_none().then(|| format!("{}{suffix}", symbol.name().trim_matches('`')));
    Some(JvmFilter::new(&symbol.owner()?, method))
}
