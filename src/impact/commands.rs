//! Writes the shell commands that run just the picked tests.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::rank::Pick;
use crate::lang::{CaseKind, Suite, TestCase, TestCommand};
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
        let Some(run) = Run::of(suite(query, source, &cases), is_doc) else { continue };
        let size = |run: &Run| run.arguments.iter().map(|it| it.len() + 1).sum::<usize>();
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

fn suite<'a>(query: &'a Query<'a>, source: &'a Arc<Source>, picked: &[Option<&'a TestCase>]) -> Suite<'a> {
    let repo = &query.snapshot.repo_of(source.path()).root;
    let dir = query.resolver.packages().of(source).map_or(repo.clone(), |it| it.root.clone());
    let named: Option<Vec<_>> = picked.iter().map(|&it| Some((it?.name.as_deref()?, it?))).collect();
    let mut cases = named.unwrap_or_default();
    let groups: Vec<_> = cases.iter().filter(|(_, it)| it.kind == CaseKind::Group).map(|(_, it)| it.span).collect();
    cases.retain(|(_, case)| !groups.iter().any(|group| *group != case.span && group.covers(case.span)));
    if cases.len() > MAX_NAMES {
        cases.clear();
    }
    Suite { snapshot: query.snapshot, source, file: relative(&dir, source.path()), dir, cases }
}

impl Run {
    fn of(suite: Suite, is_doc: bool) -> Option<Run> {
        let testing = suite.source.language?.testing?;
        let TestCommand { head, arguments } =
            if is_doc { testing.doc_command(&suite) } else { testing.command(&suite) };
        Some(Run { dir: suite.dir, head, arguments })
    }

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

fn quote(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "_-./:=,@".contains(c));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
