//! Puts the tests that are known to run a change first, and leaves out those that are known not to.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::reach::reach;
use super::runners::Runners;
use super::{RecordedTest, Recording, TestSet, since};
use crate::base::model::{Certainty, RecordedTests, count};
use crate::impact::changes::Changes;
use crate::impact::node::Layouts;
use crate::impact::rank::{self, Pick};
use crate::impact::spread::Spread;
use crate::lang::{CaseKind, TestCase};
use crate::resolve::Source;

/// `picks` are those from source alone. Nothing is told of recordings if no repo has one.
pub fn narrow(files: &Layouts, changes: &Changes, spread: &Spread, picks: &mut Vec<Pick>) -> Option<RecordedTests> {
    let (query, mut total) = (files.query, None);
    for repo in query.snapshot.checkouts().iter().filter(|repo| query.scope.covers(repo)) {
        let Some(recording) = Recording::load(query, repo) else { continue };
        let runners = Runners::new(query, repo, &recording);
        let reached = reach(&runners, changes, spread, |_, _| None);
        let mut narrowing = Narrowing::new(files, &runners, (&reached.directly, &reached.indirectly));
        let counts = total.get_or_insert_with(RecordedTests::default);
        match since::outdated(query, &runners) {
            Some(outdated) => {
                let open = rank::tests_among(files, spread, &|node| reached.open.contains(node));
                narrowing.rule_out_all_but(&outdated.recorded, open.iter().chain(&outdated.picks));
                counts.changed_files += outdated.changed_files;
            }
            None => {
                query.gaps.note(format!("too much of {} has changed for its recording to rule out a test", repo.name));
            }
        }
        *picks = narrowing.apply(std::mem::take(picks));
        counts.ran += reached.directly.len() as usize;
        counts.left_out += narrowing.left_out.len();
    }
    if let Some(RecordedTests { ran, left_out, changed_files }) = total {
        let age = (changed_files > 0).then(|| format!("; it is older than {}", count(changed_files, "file")));
        query.gaps.note(format!(
            "by the recording, {} ran the changed code, and {left_out} that source leads to cannot be affected and {} left out{}",
            count(ran, "test"),
            if left_out == 1 { "is" } else { "are" },
            age.unwrap_or_default()
        ));
    }
    total
}

struct Narrowing<'a> {
    files: &'a Layouts<'a>,
    runners: &'a Runners<'a>,
    by_file: FxHashMap<&'a Path, Vec<(u32, &'a RecordedTest)>>,
    confirmed: &'a TestSet,
    likely: &'a TestSet,
    ruled_out: TestSet,
    /// The names that source still leads to in each file, where a whole file is ruled out. `None` is all of them.
    exceptions: FxHashMap<Arc<Source>, Vec<Option<String>>>,
    left_out: FxHashSet<(Arc<Source>, Option<String>)>,
}

impl<'a> Narrowing<'a> {
    fn new(files: &'a Layouts, runners: &'a Runners, (confirmed, likely): (&'a TestSet, &'a TestSet)) -> Narrowing<'a> {
        let mut by_file: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (number, test) in (0..).zip(&runners.recording.tests) {
            by_file.entry(test.path.as_path()).or_default().push((number, test));
        }
        let (ruled_out, exceptions, left_out) = Default::default();
        Narrowing { files, runners, by_file, confirmed, likely, ruled_out, exceptions, left_out }
    }

    fn rule_out_all_but<'p>(&mut self, outdated: &TestSet, exceptions: impl Iterator<Item = &'p Pick>) {
        let conclusive = (0..).zip(&self.runners.recording.tests).filter(|(_, test)| test.is_conclusive);
        self.ruled_out =
            TestSet::from_iter(conclusive.map(|(number, _)| number)) - outdated - self.confirmed - self.likely;
        for pick in exceptions {
            self.exceptions.entry(Arc::clone(&pick.source)).or_default().push(pick.name().map(str::to_owned));
        }
    }

    fn apply(&mut self, from_source: Vec<Pick>) -> Vec<Pick> {
        let mut picks = Vec::new();
        for pick in from_source {
            let parts = self.parts(&pick);
            if parts.iter().any(|part| self.is_ruled_out(part)) {
                let (out, kept): (Vec<_>, Vec<_>) = parts.into_iter().partition(|part| self.is_ruled_out(part));
                self.left_out.extend(out.iter().map(identity));
                picks.extend(kept);
            } else {
                picks.push(pick);
            }
        }
        let places: FxHashMap<_, _> =
            picks.iter().enumerate().rev().map(|(place, pick)| (identity(pick), place)).collect();
        let mut all = Vec::new();
        for (tests, certainty) in [(self.confirmed, Certainty::Confirmed), (self.likely, Certainty::Likely)] {
            let recorded = tests.iter().map(|number| &self.runners.recording.tests[number as usize]);
            let mut ran = Vec::from_iter(recorded.filter_map(|test| {
                let certainty = if test.is_conclusive { certainty } else { Certainty::Likely };
                let pick = self.pick(&self.source_of(test)?, test.name.as_deref(), certainty)?;
                let place = places.get(&identity(&pick)).copied();
                Some((place.unwrap_or(usize::MAX), Pick { depth: place.map_or(1, |place| picks[place].depth), ..pick }))
            }));
            ran.sort_by_key(|(place, _)| *place);
            all.extend(ran.into_iter().map(|(_, pick)| pick));
        }
        // The recording says nothing of doc tests, which share their names with what they document.
        let mut seen = FxHashSet::default();
        all.into_iter().chain(picks).filter(|pick| pick.is_doc() || seen.insert(identity(pick))).collect()
    }

    fn recorded_in(&self, source: &Source) -> &[(u32, &'a RecordedTest)] {
        self.runners.relative(source.path()).and_then(|path| self.by_file.get(path)).map_or(&[], Vec::as_slice)
    }

    /// The single tests of a group or a file. Just the pick itself, if some of them have no name to be run by.
    fn parts(&self, pick: &Pick) -> Vec<Pick> {
        let layout = self.files.layout(&pick.source);
        let is_inside = |case: &&TestCase| pick.case.as_ref().is_none_or(|group| group.span.covers(case.span));
        let written = layout.cases.iter().filter(|case| case.kind == CaseKind::Test).filter(is_inside);
        let is_one = pick.case.as_ref().is_some_and(|case| case.kind != CaseKind::Group);
        let names: Option<Vec<_>> = written.map(|case| case.name.as_deref()).collect();
        let Some(mut names) = names.filter(|_| !is_one) else { return vec![pick.clone()] };
        // A class also runs those that it inherits.
        let recorded = self.recorded_in(&pick.source).iter().filter_map(|(_, test)| test.name.as_deref());
        names.extend(recorded.filter(|name| holds(pick.name(), Some(name))));
        let parts = names.into_iter().filter_map(|name| self.pick(&pick.source, Some(name), pick.certainty));
        let parts = Vec::from_iter(parts.map(|part| Pick { depth: pick.depth, ..part }));
        if parts.is_empty() { vec![pick.clone()] } else { parts }
    }

    fn is_ruled_out(&self, pick: &Pick) -> bool {
        let mut recorded = self
            .recorded_in(&pick.source)
            .iter()
            .filter(|(_, test)| holds(test.name.as_deref(), pick.name()))
            .peekable();
        let overlaps =
            |name: &Option<String>| holds(name.as_deref(), pick.name()) || holds(pick.name(), name.as_deref());
        !pick.is_doc()
            && recorded.peek().is_some()
            && recorded.all(|(number, _)| self.ruled_out.contains(*number))
            && !self.exceptions.get(&pick.source).is_some_and(|names| names.iter().any(overlaps))
    }

    fn source_of(&self, test: &RecordedTest) -> Option<Arc<Source>> {
        let query = self.files.query;
        query.resolver.load(query.snapshot.file(&self.runners.repo.root.join(&test.path))?, None).ok()
    }

    /// Nothing, if the test is gone.
    fn pick(&self, source: &Arc<Source>, name: Option<&str>, certainty: Certainty) -> Option<Pick> {
        let layout = self.files.layout(source);
        let cases = layout.cases.iter().filter(|case| case.kind != CaseKind::Doc && case.name.is_some());
        let inherited = |name: &str| {
            let class = cases.clone().rfind(|case| holds(case.name.as_deref(), Some(name)))?;
            let member = name.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next()?;
            let resolutions = self.files.query.resolver.inherited(&source.symbol(class.def?), member);
            let is_there = resolutions.iter().any(|resolution| resolution.symbol().is_some());
            is_there.then(|| TestCase { name: Some(name.to_owned()), kind: CaseKind::Test, ..class.clone() })
        };
        let case = match name {
            Some(name) => Some(
                cases.clone().find(|case| case.name.as_deref() == Some(name)).cloned().or_else(|| inherited(name))?,
            ),
            None => None,
        };
        Some(Pick { source: Arc::clone(source), case, certainty, depth: 1 })
    }
}

fn identity(pick: &Pick) -> (Arc<Source>, Option<String>) {
    (Arc::clone(&pick.source), pick.name().map(str::to_owned))
}

/// Whether a file, a group or a test is or holds another of the same file. A file has no name.
fn holds(outer: Option<&str>, inner: Option<&str>) -> bool {
    let is_end = |rest: &str| rest.is_empty() || rest.starts_with([':', '#', '$', '/']) || rest.starts_with(" > ");
    outer.is_none_or(|outer| inner.and_then(|inner| inner.strip_prefix(outer)).is_some_and(is_end))
}
