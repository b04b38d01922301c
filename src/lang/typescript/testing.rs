//! Jest, Vitest, Mocha and `node:test`, which share their calls of `describe` and `it`.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::EcmaScript;
use crate::base::model::Span;
use crate::base::text::is_among;
use crate::lang::{CaseKind, Suite, TestCase, TestCommand, Testing};
use crate::resolve::Source;
use crate::syntax::{Call, Expr, Form, TokenId, Units};

impl Testing for EcmaScript {
    fn cases(&self, source: &Arc<Source>, _units: &Units, is_test_path: bool) -> Vec<TestCase> {
        let (facts, mut cases) = (&source.facts, Vec::<TestCase>::new());
        for (_, callback) in facts.scopes().take_while(|_| is_test_path) {
            let Some((call, 1..)) = callback.passed_to else { continue };
            let receiver =
                |&id: &TokenId| if let Form::Member(next) = facts[id].form { facts.last_name(next) } else { None };
            let chain: Vec<_> = std::iter::successors(facts.last_name(facts[call].callee), receiver).take(6).collect();
            let Some(&first) = chain.last() else { continue };
            let kind = match () {
                () if chain.iter().any(|&id| is_among("describe suite context", source.word(id))) => CaseKind::Group,
                () if is_among("it test specify", source.word(first)) => CaseKind::Test,
                () => continue,
            };
            let start = facts[first].span.start;
            let around = cases.iter().rfind(|case| case.span.contains(start));
            if around.is_some_and(|case| case.kind == CaseKind::Test) {
                // A subtest runs only as a part of its test.
                continue;
            }
            let name = title(source, &facts[call]).and_then(|title| match around {
                Some(group) => Some(format!("{} > {title}", group.name.as_ref()?)),
                None => Some(title),
            });
            cases.push(TestCase { name, span: Span { start, end: callback.span.end }, def: None, kind });
        }
        cases
    }

    fn command(&self, suite: &Suite) -> TestCommand {
        let imports = |module: &str| suite.source.facts.imports.iter().any(|&it| suite.source.text.slice(it) == module);
        let depends_on = |name: &str| suite.holds("package.json", &format!("\"{name}"));
        let (runner, option) = match () {
            () if imports("node:test") => ("node --test", "--test-name-pattern"),
            () if imports("vitest") || depends_on("vitest") => ("npx vitest run", "-t"),
            () if !depends_on("jest") && depends_on("mocha") => ("npx mocha", "--grep"),
            () => ("npx jest --runTestsByPath", "-t"),
        };
        // Node matches a title by itself, and the others all of them joined. A title can hold the separator too.
        let patterns = |&(name, case): &(&str, &TestCase)| {
            if imports("node:test") {
                let starts = name.match_indices(" > ").map(|(at, separator)| at + separator.len());
                return [0].into_iter().chain(starts).map(|at| format!("{}$", escape(&name[at..]))).collect();
            }
            let end = if case.kind == CaseKind::Group { " " } else { "$" };
            vec![format!("{}{end}", escape(name).replace(" > ", " (> )?"))]
        };
        let patterns = Vec::from_iter(suite.cases.iter().flat_map(patterns).collect::<BTreeSet<_>>()).join("|");
        let filter = (!suite.cases.is_empty()).then(|| [option.to_owned(), format!("^ ?({patterns})")]);
        TestCommand::new(runner, vec![suite.file.clone()]).with(filter.into_iter().flatten())
    }
}

/// The call's first argument, if that is written out. A table such as `it.each(…)` fills its title in.
fn title(source: &Source, call: &Call) -> Option<String> {
    let (Expr::Token(_), Expr::String(written)) = (call.callee, source.facts[call.arguments].first()?.value) else {
        return None;
    };
    let (mut rest, mut title) = (source.text.slice(written).chars(), String::new());
    while let Some(next) = rest.next() {
        title.push(if next == '\\' { rest.next().filter(|escaped| !escaped.is_alphanumeric())? } else { next });
    }
    (!title.contains('\n')).then_some(title)
}

fn escape(title: &str) -> String {
    title.chars().flat_map(|c| "\\^$.|?*+()[]{}/".contains(c).then_some('\\').into_iter().chain([c])).collect()
}
