//! Finds the tests that may no longer run as they were recorded, because something that they ran has changed since.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::import::own_files;
use super::reach::reach;
use super::runners::Runners;
use super::{RecordedFile, TestSet, stamp_of};
use crate::base::model::{ChangeKind, Gap, GapKind, some_of};
use crate::base::text::Text;
use crate::impact::changes::{self, Change, Changes};
use crate::impact::diffs::{DiffContent, FileChange};
use crate::impact::node::{Layouts, Node};
use crate::impact::rank::{self, Pick};
use crate::impact::spread::{self, Horizon};
use crate::lang::Language;
use crate::query::Query;
use crate::syntax::Plain;

#[derive(Default)]
pub(super) struct Outdated {
    pub recorded: TestSet,
    /// Those that source leads to, where the recording cannot tell.
    pub picks: Vec<Pick>,
    pub changed_files: usize,
}

/// Nothing, if the changes reach too far to be followed.
pub(super) fn outdated(query: &Query, runners: &Runners) -> Option<Outdated> {
    let changed = changed_paths(query, runners);
    if changed.is_empty() {
        return Some(Outdated::default());
    }
    let (code, data): (Vec<_>, Vec<_>) = changed.iter().partition(|path| Language::from_path(path).is_some());
    let recorded = |path: &Path| runners.recording.files.get(runners.relative(path)?);
    let side = |text: Option<Text>| text.map(Box::new);
    let file_change = |path: &&PathBuf| {
        let (old, new) = (recorded(path).and_then(RecordedFile::text), query.snapshot.read_path(path));
        FileChange { path: (*path).clone(), content: DiffContent::Text { old: side(old), new: side(new) } }
    };
    // What these changes leave open is no gap in an answer about others.
    let (outdated, untraced) = query.apart(query.budget, |query| {
        let files = &Layouts::new(query);
        let mut changes = changes::of_files(files, &Vec::from_iter(code.iter().map(file_change)));
        changes.is_elsewhere = true;
        changes.all.retain(can_matter);
        let mut untraced = Vec::new();
        for path in data {
            let readers = changes::of_data(files, path);
            untraced.extend(readers.is_empty().then(|| query.show.path(path)));
            changes.all.extend(readers);
        }
        (follow(files, runners, &changes), untraced)
    });
    if !untraced.is_empty() {
        let message = format!("the recording is older than {}, whose effect cannot be traced", some_of(untraced));
        query.gaps.add(Gap::new(
            GapKind::Unanalysed,
            message,
            "record the tests again, or run `symnav coverage clear`",
        ));
    }
    let mut outdated = Outdated { changed_files: changed.len(), ..outdated? };
    let now_unknown = |path: &PathBuf| {
        recorded(path).filter(|file| file.version.is_none() || query.snapshot.file(path).is_none())?.runs()
    };
    for runs in changed.iter().filter_map(now_unknown) {
        outdated.recorded |= runs.tests_in(..);
    }
    Some(outdated)
}

fn follow(files: &Layouts, runners: &Runners, changes: &Changes) -> Option<Outdated> {
    let is_told = |node: &Node| runners.of(node).is_some();
    let spread = spread::spread(files, changes, Horizon::Until(&is_told));
    let reached =
        reach(runners, changes, &spread, |node, kind| runners.of_edits_in(node).filter(|_| kind == ChangeKind::Body));
    let picks = rank::tests_among(files, &spread, &|node| reached.open.contains(node));
    (!spread.is_cut).then(|| Outdated { recorded: &reached.directly | &reached.indirectly, picks, changed_files: 0 })
}

/// A module whose top level only imports and defines has no effect but through its symbols.
fn can_matter(change: &Change) -> bool {
    change.kind != ChangeKind::Comment
        && !matches!(&change.node, Some(Node::Module(module)) if !module.runs_code_on_load() && change.kind == ChangeKind::Addition)
}

fn changed_paths(query: &Query, runners: &Runners) -> BTreeSet<PathBuf> {
    let is_same = |path: &Path, recorded: &RecordedFile| {
        recorded.version.as_ref().is_some_and(|version| {
            stamp_of(path) == Some(version.stamp)
                || std::fs::read(path).is_ok_and(|bytes| blake3::hash(&bytes) == version.hash)
        })
    };
    let recorded = runners.recording.files.par_iter().map(|(path, file)| (runners.repo.root.join(path), file));
    let mut changed: BTreeSet<_> = recorded.filter(|(path, file)| !is_same(path, file)).map(|(path, _)| path).collect();
    let is_new = |path: &&Path| runners.relative(path).is_some_and(|path| !runners.recording.files.contains_key(path));
    changed.extend(own_files(query, runners.repo).map(|file| &*file.path).filter(is_new).map(Path::to_owned));
    // A recorder's own output is written after the run.
    let is_output = |path: &Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with(".coverage") || name.ends_with(".lcov") || name.ends_with(".info")
    };
    changed.retain(|path| !is_output(path) && !Plain::is_documentation(path));
    changed
}
