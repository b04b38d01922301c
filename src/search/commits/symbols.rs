//! Which symbols a commit touched, from both versions of each file that it changed.

use std::collections::BTreeSet;
use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::CommitRecord;
use crate::base::budget::Budget;
use crate::base::git::{Difference, Git};
use crate::base::text::{LineChanges, Text};
use crate::lang::Language;
use crate::syntax::{self, UnitKey, Units};

/// A commit that changes more source files is an import or a reformatting, and says nothing of any one symbol.
const MAX_FILES: usize = 100;
const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_SYMBOLS: usize = 1_000;
/// So many files are in memory at once.
const FILES_PER_STEP: usize = 32;

/// A source file, and the ids of its blobs before and after.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct ChangedBlobs(String, [Option<String>; 2]);

/// Nothing, if there are too many.
pub(super) fn edits(files: Vec<Difference>) -> Option<Vec<ChangedBlobs>> {
    let sources = files.into_iter().filter(|it| it.old != it.new && Language::from_path(it.path.as_ref()).is_some());
    let edits: Vec<_> = sources.map(|it| ChangedBlobs(it.path, [it.old, it.new])).collect();
    (edits.len() <= MAX_FILES).then_some(edits)
}

/// Goes from the latest commit back for as long as time allows, and says how many files it read.
pub(super) fn read(git: Git, records: &mut [CommitRecord], budget: &Budget) -> anyhow::Result<usize> {
    let due = records
        .iter()
        .enumerate()
        .flat_map(|(index, record)| record.unread.iter().rev().map(move |blobs| (index, blobs.clone())));
    let due: Vec<_> = due.collect();
    if due.is_empty() || budget.is_spent() {
        return Ok(0);
    }
    let (mut blobs, mut done) = (git.blobs()?, 0);
    for step in due.chunks(FILES_PER_STEP).take_while(|_| !budget.is_spent()) {
        let mut read =
            |id: &Option<String>| id.as_ref().map_or(Ok(Some(Vec::new())), |it| blobs.read_up_to(it, MAX_FILE_BYTES));
        let versions = step
            .iter()
            .map(|(_, ChangedBlobs(path, [old, new]))| Ok((path, read(old)?.zip(read(new)?).map(Into::into))));
        let versions = versions.collect::<anyhow::Result<Vec<_>>>()?;
        let names = |(path, both): (&String, Option<[Vec<u8>; 2]>)| {
            let language = Language::from_path(path.as_ref());
            language.zip(both).map(|(language, [old, new])| touched(language, &Text::decode(&old), &Text::decode(&new)))
        };
        let names: Vec<_> = versions.into_par_iter().with_max_len(1).map(names).collect();
        for ((index, ChangedBlobs(path, _)), names) in step.iter().zip(names) {
            let CommitRecord { symbols, unread, is_abridged, .. } = &mut records[*index];
            *is_abridged |= names.as_ref().is_none_or(|it| symbols.len() + it.len() > MAX_SYMBOLS);
            symbols
                .extend(names.into_iter().flatten().map(|name| (path.clone(), name)).take(MAX_SYMBOLS - symbols.len()));
            symbols.sort();
            unread.pop();
        }
        done += step.len();
        budget.report_steps("reading commits", done, due.len());
    }
    Ok(done)
}

fn touched(language: Language, old: &Text, new: &Text) -> BTreeSet<String> {
    let (removed, added) = LineChanges::between(old, new).hunks.into_iter().map(|it| (it.old, it.new)).unzip();
    [(old, removed), (new, added)]
        .into_iter()
        .filter_map(|(text, lines)| around(language, text, lines))
        .flatten()
        .collect()
}

/// The innermost symbol at each of these lines.
fn around(language: Language, text: &Text, lines: Vec<Range<u32>>) -> Option<Vec<String>> {
    let starts = lines.into_iter().flatten().filter_map(|line| {
        let span = text.line(line)?;
        Some(span.start + text.slice(span).find(|it: char| !it.is_whitespace())? as u32)
    });
    let starts: Vec<_> = starts.collect();
    let facts = (!starts.is_empty()).then(|| syntax::extract(language, text, None))??;
    let units = Units::of(&facts, text);
    let mut defs: Vec<_> = starts.into_iter().filter_map(|it| units.at(&facts, it)).collect();
    defs.dedup();
    Some(defs.into_iter().map(|it| UnitKey::of(&facts, text, it).path.join(".")).filter(|it| !it.is_empty()).collect())
}
