//! The keys that no type checks in a test: those of what it expects, of what its mocks give, and of its snapshots.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::base::model::{Role, Span, SymbolKind};
use crate::base::text::Words;
use crate::frameworks::code::pieces;
use crate::frameworks::{Code, Frameworks, Tie};
use crate::resolve::{Decl, Source};
use crate::syntax::{Expr, Flags};

/// How many imports in a row may lie between a test and what it tests.
const MAX_IMPORTS: usize = 4;

pub(super) fn ties(cx: &Frameworks, field: &Decl) -> Vec<Tie> {
    let (name, mut ties) = (field.name(), Vec::new());
    if field.kind() == SymbolKind::Class {
        return printed_class(cx, field);
    }
    let is_data = field.kind() == SymbolKind::Field || field.has_accessors();
    if !is_data || field.def().is(Flags::PRIVATE) || cx.is_test(&field.source) {
        return ties;
    }
    for source in cx.load(cx.files_holding([name]).iter().filter(|file| is_for_tests(cx, &file.path))) {
        let mut add = |spans: Vec<Span>, user: &Arc<Source>, reason: &str| {
            if !spans.is_empty() && may_run(cx, user, &field.source) {
                let tie = |span| Tie::new(&source, span, reason).with_role(Role::Write).sure_if(false);
                ties.extend(spans.into_iter().map(tie));
            }
        };
        if let Some(test) = test_of(source.path()).and_then(|test| cx.resolver.source_at(&test)) {
            add(printed_keys(&source, name), &test, "a snapshot may hold it");
        } else if source.family() == field.source.family() {
            let inline =
                Vec::from_iter(Code::calls_of(&source, "toMatchInlineSnapshot").filter_map(|call| call.span()));
            let mut printed = printed_keys(&source, name);
            printed.retain(|key| inline.iter().any(|call| call.covers(*key)));
            let paths = Code::calls_of(&source, "toHaveProperty property").filter_map(|it| it.item(0)?.expr.string());
            let steps = paths.flat_map(|path| pieces(&source, path, ".")).filter(|(_, step)| *step == name);
            let spans = unchecked_keys(cx, &source, name).into_iter().chain(printed).chain(steps.map(|(span, _)| span));
            // A file in `__mocks__` stands for its namesake, which it need not import.
            let user = if is_mock(source.path()) { &field.source } else { &source };
            add(spans.collect(), user, "a test may expect it, or stand in for it");
        }
    }
    ties
}

/// A snapshot has the name of an instance's class, as in `Cart {` and `[EmptyCart: no lines]`.
fn printed_class(cx: &Frameworks, class: &Decl) -> Vec<Tie> {
    let mut ties = Vec::new();
    for source in cx.load(cx.files_holding([class.name()]).iter().filter(|file| is_for_tests(cx, &file.path))) {
        let inline = Code::calls(&source).filter(|call| call.name().ends_with("InlineSnapshot"));
        let inline = Vec::from_iter(inline.filter_map(|call| Some(call.operands().last()?.span)));
        let is_printed = |word: &Span| {
            let after = &source.text.as_str()[word.range().end..];
            (after.starts_with(" {") || after.starts_with([':', ']']))
                && (test_of(source.path()).is_some() || inline.iter().any(|snapshot| snapshot.covers(*word)))
        };
        let words = Vec::from_iter(Words::new([class.name()]).find(source.text.as_str().as_bytes()).filter(is_printed));
        ties.extend(words.into_iter().map(|word| Tie::new(&source, word, "a snapshot may hold it").sure_if(false)));
    }
    ties
}

fn is_mock(path: &Path) -> bool {
    path.iter().any(|folder| folder == "__mocks__")
}

fn is_for_tests(cx: &Frameworks, path: &Path) -> bool {
    cx.is_test_path(path) || is_mock(path) || test_of(path).is_some()
}

/// The test that a file has the snapshots of.
pub(super) fn test_of(snapshots: &Path) -> Option<std::path::PathBuf> {
    let folder = snapshots.parent().filter(|folder| folder.ends_with("__snapshots__"))?;
    (snapshots.extension()? == "snap").then_some(folder.with_file_name(snapshots.file_stem()?))
}

fn printed_keys(source: &Source, name: &str) -> Vec<Span> {
    let text = source.text.as_str();
    let is_key = |word: &Span| text[word.range().end..].starts_with("\":");
    Words::new([name]).find(text.as_bytes()).filter(is_key).collect()
}

/// A key is followed like any other if its object has a declared type, or is given to a function of ours.
fn unchecked_keys(cx: &Frameworks, source: &Arc<Source>, name: &str) -> Vec<Span> {
    let facts = &source.facts;
    let objects = facts.scopes().map(|(id, _)| Code::new(source, Expr::Body(id)));
    let keys = objects.flat_map(|object| Vec::from_iter(object.entries().map(|(key, _)| key)));
    let is_checked = |key: &Span| {
        let takes_it = |call: &Code| call.operands().iter().any(|argument| argument.span.covers(*key));
        let call = Code::calls(source).filter(takes_it).last();
        let start = call.as_ref().and_then(Code::span).map_or(0, |call| call.start);
        let is_typed = |def: &crate::syntax::Def| {
            def.annotation.is_some_and(|named| !cx.symbols(&Code::new(source, named)).is_empty())
                && def.whole.covers(*key)
                && def.whole.start >= start
        };
        facts.defs.iter().any(is_typed)
            || call.is_some_and(|call| cx.symbols(&call.callee()).iter().any(|callee| !cx.is_test(&callee.source)))
    };
    keys.filter(|&key| source.text.slice(key) == name).filter(|key| !is_checked(key)).collect()
}

/// Whether a test imports or mocks a file, by itself or through others.
fn may_run(cx: &Frameworks, test: &Arc<Source>, file: &Arc<Source>) -> bool {
    let (mut seen, mut level) = (FxHashSet::from_iter([test.file.id]), vec![Arc::clone(test)]);
    for _ in 0..MAX_IMPORTS {
        let imported = |source: &Arc<Source>| {
            let specifiers = source.facts.imports.iter().map(|&specifier| source.text.slice(specifier));
            let modules = specifiers.filter_map(|specifier| cx.resolver.resolve_import(source, specifier).module());
            let paths = modules.flat_map(|module| module.files);
            Vec::from_iter(paths.filter_map(|path| cx.resolver.snapshot.file(&path).cloned()))
        };
        let files = Vec::from_iter(level.iter().flat_map(imported).filter(|file| seen.insert(file.id)));
        if seen.contains(&file.file.id) {
            return true;
        }
        level = cx.load(&files);
    }
    false
}
