//! Says which recorded tests ran a function of the working tree.

use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::{LineRuns, Recording, TestSet};
use crate::base::model::{Span, SymbolKind};
use crate::base::text::{Hunk, LineChanges, Text};
use crate::impact::node::Node;
use crate::lang::Traits;
use crate::query::Query;
use crate::resolve::{Decl, Source};
use crate::syntax::{self, Def, Expr, Facts, Flags, Form, TokenId, UnitKey, Units};
use crate::workspace::Repo;

/// Stands among the numbers of tests for the time when none ran, such as that of an import.
pub(super) const OUTSIDE_TESTS: u32 = u32::MAX;

pub(super) struct Runners<'a> {
    pub query: &'a Query<'a>,
    pub repo: &'a Repo,
    pub recording: &'a Recording,
    files: Mutex<FxHashMap<Arc<Source>, Option<Arc<MeasuredFile>>>>,
}

/// A file as it was when it ran.
struct MeasuredFile {
    text: Text,
    runs: LineRuns,
    /// The lines of each function that run when it is called. Overloads and accessors share a key.
    bodies: FxHashMap<UnitKey, Vec<RangeInclusive<u32>>>,
    hunks_since: Vec<Hunk>,
}

impl<'a> Runners<'a> {
    pub fn new(query: &'a Query<'a>, repo: &'a Repo, recording: &'a Recording) -> Runners<'a> {
        Runners { query, repo, recording, files: Mutex::default() }
    }

    /// The tests that ran a function. Nothing, if others may depend on it too: it is new, was not measured, ran while
    /// no test did, or keeps what it makes for later callers.
    pub fn of(&self, node: &Node) -> Option<TestSet> {
        let Node::Symbol(function) = node else { return None };
        self.runs_of(function).filter(|runs| !runs.contains(OUTSIDE_TESTS) && !remembers(function))
    }

    /// The tests that were seen to run a function, whoever else may depend on it, with [`OUTSIDE_TESTS`].
    pub fn runs_of(&self, function: &Decl) -> Option<TestSet> {
        let (file, bodies) = self.bodies(function)?;
        Some(bodies.into_iter().fold(TestSet::new(), |all, body| all | file.runs_in(body)))
    }

    /// The same for the line at `offset`, if its file is as it ran.
    pub fn runs_at(&self, source: &Arc<Source>, offset: u32) -> Option<TestSet> {
        let line = source.text.position(offset).line;
        Some(self.file(source).filter(|file| file.hunks_since.is_empty())?.runs_in(line..=line))
    }

    /// A recorder that measured the tests themselves would have measured this file too, had it run.
    pub fn never_ran(&self, source: &Source) -> bool {
        let files = &self.recording.files;
        let is_measured = |path: &Path| files.get(path).map(|file| file.runs.is_some());
        self.relative(source.path()).and_then(is_measured) == Some(false)
            && self.recording.tests.first().and_then(|test| is_measured(&test.path)) == Some(true)
    }

    /// Those of [`Runners::of`] that got to where the function's body has changed since.
    pub fn of_edits_in(&self, node: &Node) -> Option<TestSet> {
        let (Node::Symbol(function), all) = (node, self.of(node)?) else { return None };
        let (file, bodies) = self.bodies(function)?;
        let mut tests = TestSet::new();
        for body in &bodies {
            let is_inside = |hunk: &&Hunk| hunk.old.end + 1 >= *body.start() && hunk.old.start <= *body.end();
            for hunk in file.hunks_since.iter().filter(is_inside) {
                let Some(head) = file.head_of_block(hunk, &function.source.text, body) else { return Some(all) };
                tests |= file.runs.tests_in(head..=hunk.old.end.max(head));
            }
        }
        Some(tests)
    }

    fn bodies(&self, function: &Decl) -> Option<(Arc<MeasuredFile>, Vec<RangeInclusive<u32>>)> {
        let (source, file) = (&function.source, self.file(&function.source)?);
        let bodies = file.bodies.get(&UnitKey::of(&source.facts, &source.text, function.id))?.clone();
        Some((file, bodies))
    }

    fn file(&self, source: &Arc<Source>) -> Option<Arc<MeasuredFile>> {
        let known = self.files.lock().get(source).cloned();
        known.unwrap_or_else(|| {
            let file = self.measured(source).map(Arc::new);
            self.files.lock().entry(Arc::clone(source)).or_insert(file).clone()
        })
    }

    fn measured(&self, source: &Source) -> Option<MeasuredFile> {
        let recorded = self.recording.files.get(self.relative(source.path())?)?;
        let (runs, text) = (recorded.runs()?, recorded.text()?);
        let hunks_since = LineChanges::between(&text, &source.text).hunks;
        let facts = syntax::extract(source.language?, &text, Some(&|| self.query.budget.is_spent()))?;
        let mut bodies: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for unit in Units::of(&facts, &text).iter() {
            if let Some(lines) = body_lines(&facts[unit.def], &text, source.has(Traits::DYNAMIC)) {
                bodies.entry(UnitKey::of(&facts, &text, unit.def)).or_default().push(lines);
            }
        }
        Some(MeasuredFile { text, runs, bodies, hunks_since })
    }

    pub fn relative<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        path.strip_prefix(&self.repo.root).ok()
    }
}

impl MeasuredFile {
    fn runs_in(&self, lines: RangeInclusive<u32>) -> TestSet {
        let mut runs = self.runs.tests_in(lines.clone());
        runs.extend((self.runs.outside_tests.range_cardinality(lines) > 0).then_some(OUTSIDE_TESTS));
        runs
    }

    /// The nearest line that opens a block around the hunk, and has run. No test gets to the hunk but by way of that.
    fn head_of_block(&self, hunk: &Hunk, now: &Text, body: &RangeInclusive<u32>) -> Option<u32> {
        let indent = |text: &Text, index: u32| text.slice(text.line(index)?).find(|c: char| !c.is_whitespace());
        let old = hunk.old.clone().filter_map(|index| indent(&self.text, index));
        let mut depth = old.chain(hunk.new.clone().filter_map(|index| indent(now, index))).min()?;
        (*body.start()..=hunk.old.start).rev().find(|&line| {
            let outer = indent(&self.text, line - 1).filter(|&own| own < depth);
            depth = outer.unwrap_or(depth);
            outer.is_some() && self.runs.by_tests.contains_key(&line)
        })
    }
}

/// Where to define a function is to run its head, that line tells nothing, unless the body is on it too.
fn body_lines(def: &Def, text: &Text, is_head_run: bool) -> Option<RangeInclusive<u32>> {
    let start = def.body.filter(|_| def.kind.is_callable() && def.kind != SymbolKind::Macro)?;
    let line = |offset| text.position(offset).line;
    let (head_end, last) = (text.slice(Span { end: start, ..def.whole }).trim_end().len() as u32, line(def.whole.end));
    let head = line(def.whole.start + head_end);
    Some(if is_head_run { (head + 1).min(last)..=last } else { line(def.name.start)..=last })
}

/// Whether a function runs once for many tests, or stores something where it outlasts a test.
pub(super) fn remembers(function: &Decl) -> bool {
    let (source, facts) = (&function.source, &function.source.facts);
    let is_lasting = |root: TokenId| {
        let is_global = |def: &Def| def.parent.is_none() && !def.is(Flags::MEMBER) && def.kind != SymbolKind::Parameter;
        let is_class = function.def().flags.intersects(Flags::STATIC | Flags::CLASS_METHOD);
        let defs = facts.lookup(&facts[root], source.word(root));
        defs.iter().any(|&def| is_global(&facts[def]) || (is_class && facts[def].is(Flags::RECEIVER)))
    };
    let roots = facts.assignments.iter().filter_map(|assignment| root_of(facts, assignment.target));
    function.kind().is_callable()
        && (function.language().testing.is_some_and(|testing| testing.runs_once(function))
            || roots.filter(|&root| function.def().whole.covers(facts[root].span)).any(is_lasting))
}

/// The name that a chain of members and subscripts starts with.
fn root_of(facts: &Facts, target: Expr) -> Option<TokenId> {
    let inner = |&expr: &Expr| match expr {
        Expr::Projection(id) => Some(facts[id].value),
        Expr::Token(id) if let Form::Member(receiver) = facts[id].form => Some(receiver),
        _ => None,
    };
    std::iter::successors(Some(target), inner).last()?.token()
}
