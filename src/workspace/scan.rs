//! Finds the files that hold a word.

use std::io::{self, Read};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{File, MAX_SOURCE_BYTES, Snapshot};
use crate::base::text::{self, WordFilter, Words};
use crate::lang::Language;

/// An oversized source file is searched this far for a name. Beyond that it is assumed to hold it.
const MAX_SEARCHED_BYTES: u64 = 256 << 20;
/// Up to this size its words are summed up all the same, or every search would read it again.
const MAX_SUMMED_BYTES: u64 = 32 << 20;

/// The outcome of a search through every file.
#[derive(Default)]
pub struct Scan {
    pub found: Vec<Arc<File>>,
    /// Files that may hold a word but cannot be read whole, and why.
    pub skipped: Vec<(Arc<File>, String)>,
    /// Source of no known encoding, which may spell a word outside ASCII in other bytes.
    pub uncertain: Vec<Arc<File>>,
}

enum Holds {
    Yes,
    No,
    Maybe,
}

impl Snapshot {
    /// Searches every text file of every repo for any of `words`.
    pub fn scan(&self, words: &Words) -> Scan {
        let mut scan = self.scan_some(&Vec::from_iter(self.files()), words);
        let lookups: Vec<_> = self.stored().par_iter().map(|repo| (repo, repo.files_that_may_hold(words))).collect();
        for (repo, lookup) in lookups {
            match lookup {
                Ok(files) if words.are_simple() => scan.found.extend(files.into_iter().cloned()),
                Ok(files) => {
                    let Scan { found, skipped, uncertain } = self.scan_some(&files, words);
                    scan.uncertain.extend(uncertain);
                    scan.found.extend(found);
                    scan.skipped.extend(skipped);
                }
                Err(error) => {
                    self.mark_outdated();
                    scan.skipped.extend(repo.files.iter().map(|file| (Arc::clone(file), error.to_string())));
                }
            }
        }
        scan
    }

    /// Those of one repo's `files` that hold one of `words`. Of a stored repo, no other file is read.
    pub fn holding_among<'f>(&self, files: impl Iterator<Item = &'f Arc<File>>, words: &Words) -> Vec<Arc<File>> {
        let mut files = Vec::from_iter(files);
        let stored = files.first().and_then(|file| self.stored_at(&file.path));
        if let Some(Ok(listed)) = stored.map(|repo| repo.files_that_may_hold(words)) {
            let listed: FxHashSet<_> = listed.into_iter().map(|file| file.id).collect();
            files.retain(|file| listed.contains(&file.id));
            if words.are_simple() {
                return files.into_iter().cloned().collect();
            }
        }
        self.scan_some(&files, words).found
    }

    pub fn scan_some(&self, files: &[&Arc<File>], words: &Words) -> Scan {
        // A filter knows a name outside ASCII only as the file was decoded, which may have been wrongly.
        let may_hold = |file: &File| !words.are_ascii() || file.words().is_none_or(|it| words.may_occur_in(it));
        let files: Vec<_> = files.iter().filter(|file| may_hold(file)).collect();
        let search = |buffer: &mut Vec<u8>, file: &Arc<File>| match self.holds(file, words, buffer) {
            Ok(Holds::No) => None,
            outcome => Some((Arc::clone(file), outcome)),
        };
        let outcomes: Vec<_> = files.into_par_iter().copied().map_init(Vec::new, search).flatten_iter().collect();
        let mut scan = Scan::default();
        for (file, outcome) in outcomes {
            match outcome {
                Ok(Holds::Yes) => scan.found.push(file),
                Ok(Holds::Maybe) => scan.uncertain.push(file),
                Ok(Holds::No) => {}
                Err(error) => scan.skipped.push((file, error.to_string())),
            }
        }
        scan
    }

    /// Sums up the words of each file, so that later scans read only the files that match.
    pub fn prepare_scans(&self, may_go_on: impl Fn() -> bool) {
        let mut buffer = Vec::new();
        for file in self.files().iter().filter(|it| it.words().is_none()).take_while(|_| may_go_on()) {
            if file.size() > MAX_SOURCE_BYTES {
                sum_up_oversized(file);
            } else if self.read_into(file, &mut buffer).is_ok_and(|is_current| is_current) {
                file.set_words(words_in(file.language, &buffer));
            }
        }
    }

    fn holds(&self, file: &File, words: &Words, buffer: &mut Vec<u8>) -> io::Result<Holds> {
        if file.size() > MAX_SOURCE_BYTES && !oversized_may_hold(file, words)? {
            return Ok(Holds::No);
        }
        let is_current = self.read_into(file, buffer)?;
        if is_current {
            file.note_search(|| words_in(file.language, buffer));
        }
        Ok(if bytes_hold(file.language, buffer, words) {
            Holds::Yes
        } else if !words.are_ascii() && file.language.is_some() && text::may_misspell(buffer) {
            Holds::Maybe
        } else {
            Holds::No
        })
    }
}

pub(super) fn bytes_hold(language: Option<Language>, bytes: &[u8], words: &Words) -> bool {
    let needs_decoding = text::is_utf16(bytes) || !words.are_ascii();
    !(language.is_none() && text::is_binary(bytes))
        && if needs_decoding { words.occur_in(text::decode(bytes).as_bytes()) } else { words.occur_in(bytes) }
}

pub(super) fn words_in(language: Option<Language>, bytes: &[u8]) -> WordFilter {
    WordFilter::of(&if language.is_none() && text::is_binary(bytes) { String::new() } else { text::decode(bytes) })
}

fn sum_up_oversized(file: &File) {
    if file.size() <= MAX_SUMMED_BYTES
        && file.language.is_some()
        && let Ok(bytes) = std::fs::read(&file.path)
        && file.is_current()
    {
        file.set_words(words_in(file.language, &bytes));
    }
}

pub(super) fn oversized_may_hold(file: &File, words: &Words) -> io::Result<bool> {
    const CHUNK: u64 = 1 << 20;
    const OVERLAP: usize = 4096;
    let mut reader = std::fs::File::open(&file.path)?;
    let mut window = Vec::new();
    (&mut reader).take(CHUNK).read_to_end(&mut window)?;
    if file.language.is_none() && text::is_binary(&window) {
        return Ok(false);
    }
    if file.size() > MAX_SEARCHED_BYTES || text::is_utf16(&window) {
        return Ok(true);
    }
    while !words.occur_in(&window) {
        window.drain(..window.len().saturating_sub(OVERLAP));
        if (&mut reader).take(CHUNK).read_to_end(&mut window)? == 0 {
            return Ok(false);
        }
    }
    Ok(true)
}
