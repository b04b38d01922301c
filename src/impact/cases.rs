//! Finds the tests in a file, by each ecosystem's conventions.

use std::sync::Arc;

use crate::base::model::{Language, Span, SymbolKind};
use crate::base::text::is_among;
use crate::query::Query;
use crate::resolve::{Decl, Source};
use crate::syntax::{DefId, Expr, Form, ScopeKind, TokenId, Units};
use crate::workspace::is_test_path;

#[derive(Clone)]
pub(super) struct Case {
    /// As its runner knows it. Absent if that is made at run time, or if it only runs through subclasses.
    pub name: Option<String>,
    pub span: Span,
    /// The symbol that it is, unless it is a callback or in the docs.
    pub def: Option<DefId>,
    pub kind: CaseKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum CaseKind {
    Test,
    /// A class or a block of tests.
    Group,
    /// An example in the docs.
    Doc,
}

/// A case's name and kind.
type Named = (Option<String>, CaseKind);

pub(super) fn find(query: &Query, source: &Arc<Source>, units: &Units) -> Vec<Case> {
    let symbols = units.iter().map(|unit| (Decl { source: Arc::clone(source), id: unit.def }, unit.span));
    let by = |rule: fn(&Decl) -> Option<Named>| -> Vec<Case> {
        let case = |(symbol, span): (Decl, Span)| {
            rule(&symbol).map(|(name, kind)| Case { name, span, def: Some(symbol.def().symbol), kind })
        };
        symbols.filter_map(case).collect()
    };
    let file = source.file.name();
    let mut cases: Vec<Case> = match source.family() {
        Some(Language::Python)
            if file.starts_with("test") || file.ends_with("_test.py") || file.ends_with("_tests.py") =>
        {
            by(python)
        }
        Some(Language::Rust) => by(rust),
        Some(Language::Go) if file.ends_with("_test.go") => {
            // A suite's methods are run by a test that does not name them, so they stand for their file.
            by(go).into_iter().map(|it: Case| Case { def: it.def.filter(|_| it.name.is_some()), ..it }).collect()
        }
        Some(Language::Java) => by(junit),
        Some(Language::TypeScript) if is_test_file(query, source) => callbacks(source),
        _ => Vec::new(),
    };
    for (_, example) in source.facts.scopes().filter(|(_, it)| it.kind == ScopeKind::Example) {
        let name = units.at(&source.facts, example.span.start).map(|def| source.symbol(def).path().join("::"));
        cases.push(Case { name, span: example.span, def: None, kind: CaseKind::Doc });
    }
    cases.sort_by_key(|it| (it.span.start, std::cmp::Reverse(it.span.end)));
    cases
}

pub(super) fn is_test_file(query: &Query, source: &Source) -> bool {
    is_test_path(source.path().strip_prefix(&query.snapshot.repo_of(source.path()).root).unwrap_or(source.path()))
}

/// A test file in a language whose runners we do not know, which can only be picked whole.
pub(super) fn is_unknown_suite(query: &Query, source: &Source) -> bool {
    use Language::{Go, Java, Python, Rust, TypeScript};
    source.family().is_some_and(|it| !matches!(it, Python | TypeScript | Rust | Go | Java))
        && is_test_file(query, source)
}

fn python(symbol: &Decl) -> Option<Named> {
    let is_collected = |class: &Decl| {
        let is_base = |base: &Expr| !matches!(*base, Expr::Token(it) if class.rules().marker_bases.contains(&class.source.word(it)));
        class.name().starts_with("Test") || class.def().bases.iter().any(is_base)
    };
    let is_test = |name: &str| name.starts_with("test");
    let name = Some(symbol.path().join("::"));
    if symbol.kind() == SymbolKind::Class {
        let is_suite = |base: &Expr| matches!(*base, Expr::Token(it) if symbol.source.word(it).contains("Test"));
        let has_tests = symbol.name().contains("Test")
            || symbol.def().bases.iter().any(is_suite)
            || symbol.source.facts.members(symbol.id).any(|(name, _)| is_test(name));
        return (has_tests && is_collected(symbol)).then_some((name, CaseKind::Group));
    }
    let is_case = symbol.kind().is_callable() && is_test(symbol.name()) && !has_decorator(symbol, "fixture");
    is_case.then(|| (name.filter(|_| symbol.owner().is_none_or(|it| is_collected(&it))), CaseKind::Test))
}

fn rust(symbol: &Decl) -> Option<Named> {
    let is_test = symbol.kind().is_callable() && has_decorator(symbol, "test rstest test_case quickcheck");
    is_test.then(|| (Some(symbol.path().join("::")), CaseKind::Test))
}

fn go(symbol: &Decl) -> Option<Named> {
    let is_named =
        |prefix: &&str| symbol.name().strip_prefix(prefix).is_some_and(|rest| !rest.starts_with(char::is_lowercase));
    let is_test =
        symbol.kind().is_callable() && symbol.name() != "TestMain" && ["Test", "Fuzz", "Example"].iter().any(is_named);
    is_test.then(|| ((symbol.kind() == SymbolKind::Function).then(|| symbol.name().to_owned()), CaseKind::Test))
}

fn junit(symbol: &Decl) -> Option<Named> {
    let is_test =
        |it: &Decl| it.kind().is_callable() && has_decorator(it, "Test ParameterizedTest RepeatedTest TestFactory");
    if symbol.kind() == SymbolKind::Class {
        let mut members = symbol.source.facts.members(symbol.id).map(|(_, def)| symbol.source.symbol(def.symbol));
        let is_suite =
            members.any(|it| is_test(&it)) || (symbol.name().ends_with("Test") && !symbol.def().bases.is_empty());
        return is_suite.then(|| (Some(symbol.path().join("$")), CaseKind::Group));
    }
    let owner = symbol.owner().filter(|_| is_test(symbol))?;
    let head = owner
        .source
        .text
        .slice(Span { start: owner.def().whole.start.min(owner.def().name.start), end: owner.def().name.start });
    Some((
        (!head.contains("abstract")).then(|| format!("{}#{}", owner.path().join("$"), symbol.name())),
        CaseKind::Test,
    ))
}

/// The decorator whose last name is one of `names`.
pub(super) fn decorator<'a>(symbol: &'a Decl, names: &str) -> Option<&'a str> {
    let decorators = symbol.source.facts.declarations(symbol.id).flat_map(|id| &symbol.source.facts[id].decorators);
    decorators.map(|&span| symbol.source.text.slice(span)).find(|written| {
        let path = written.split(['(', ']']).next().unwrap_or_default();
        is_among(names, path.rsplit(['.', ':', '@', '[']).next().unwrap_or_default().trim())
    })
}

fn has_decorator(symbol: &Decl, names: &str) -> bool {
    decorator(symbol, names).is_some()
}

/// The calls of `describe` and `it` that Jest, Vitest, Mocha and `node:test` share.
fn callbacks(source: &Source) -> Vec<Case> {
    let (facts, mut cases) = (&source.facts, Vec::<Case>::new());
    for (_, callback) in facts.scopes() {
        let Some((Expr::Token(callee) | Expr::Call(callee), 1..)) = callback.passed_to else { continue };
        let receiver = |&it: &TokenId| {
            if let Form::Member(Expr::Token(next) | Expr::Call(next)) = facts[it].form { Some(next) } else { None }
        };
        let chain: Vec<_> = std::iter::successors(Some(callee), receiver).take(6).collect();
        let start = facts[chain[chain.len() - 1]].span.start;
        let kind = match chain.iter().map(|&it| source.word(it)).collect::<Vec<_>>() {
            words if words.iter().any(|it| is_among("describe suite context", it)) => CaseKind::Group,
            words if is_among("it test specify", words[words.len() - 1]) => CaseKind::Test,
            _ => continue,
        };
        let arguments = source
            .text
            .slice(Span { start: facts[callee].span.end.min(callback.span.start), end: callback.span.start });
        let around = cases.iter().rfind(|it| it.span.contains(start));
        if around.is_some_and(|it| it.kind == CaseKind::Test) {
            // A subtest runs only as a part of its test.
            continue;
        }
        let name = title(arguments).and_then(|title| match around {
            Some(group) => Some(format!("{} > {title}", group.name.as_ref()?)),
            None => Some(title),
        });
        cases.push(Case { name, span: Span { start, end: callback.span.end }, def: None, kind });
    }
    cases
}

/// The first of `("title", …`, if it is written out.
fn title(arguments: &str) -> Option<String> {
    let mut rest = arguments.strip_prefix('(')?.trim_start().chars();
    let (quote, mut title) = (rest.next().filter(|it| "'\"`".contains(*it))?, String::new());
    loop {
        match rest.next()? {
            '\\' => title.push(rest.next().filter(|it| !it.is_alphanumeric())?),
            end if end == quote => break,
            next => title.push(next),
        }
    }
    (rest.as_str().trim_start().starts_with(',') && !title.contains("${") && !title.contains('\n')).then_some(title)
}
