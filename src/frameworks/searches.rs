//! Finds the files that a framework has to look into.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::{Frameworks, code, is_of};
use crate::lang::Language;
use crate::resolve::{Sought, Source};
use crate::workspace::{File, FileOrigin};

impl Frameworks<'_> {
    /// The workspace's own files that hold one of `words`.
    pub(super) fn files_holding<S: AsRef<str>>(&self, words: impl IntoIterator<Item = S>) -> Vec<Arc<File>> {
        let words: BTreeSet<_> = words.into_iter().map(|word| word.as_ref().to_owned()).collect();
        let found = &self.resolver.scan(&Sought::Words(words)).found;
        found.iter().filter(|file| file.origin == FileOrigin::Own).cloned().collect()
    }

    /// The same, parsed, for only the source of one family.
    pub(super) fn holding<S: AsRef<str>>(&self, family: &str, words: impl IntoIterator<Item = S>) -> Vec<Arc<Source>> {
        self.load(self.files_holding(words).iter().filter(|file| is_of(file, family)))
    }

    /// The source of one family that holds `word` and also one of `others`. No other is parsed.
    pub(super) fn holding_both(&self, family: &str, word: &str, others: &[&str]) -> Vec<Arc<Source>> {
        let others = BTreeSet::from_iter(self.files_holding(others).into_iter().map(|file| Arc::clone(&file.path)));
        self.load(self.files_holding([word]).iter().filter(|file| is_of(file, family) && others.contains(&file.path)))
    }

    /// Whether any source of a family imports one of `packages`.
    pub(super) fn is_imported(&self, family: &str, packages: &str) -> bool {
        let Some(family) = Language::named(family) else { return false };
        let scan =
            self.resolver.scan(&Sought::InSource(packages.split_whitespace().map(str::to_owned).collect(), family));
        let mut sources = scan.found.iter().filter_map(|file| self.resolver.load(file, None).ok());
        sources.any(|source| code::imports(&source, packages))
    }

    /// The source of one family that has `part` anywhere, even inside a longer word.
    pub(super) fn containing(&self, family: &str, part: &str) -> Vec<Arc<Source>> {
        self.containing_among(|file| is_of(file, family), part)
    }

    pub(super) fn containing_among(&self, is_wanted: impl Fn(&File) -> bool, part: &str) -> Vec<Arc<Source>> {
        let snapshot = &self.resolver.snapshot;
        let files: Vec<_> = snapshot.own_files().filter(|file| is_wanted(file)).collect();
        let has_it = |file: &&Arc<File>| snapshot.text_satisfies(file, |text| text.contains(part)).unwrap_or(false);
        self.load(files.into_par_iter().filter(has_it).collect::<Vec<_>>())
    }

    /// In the order of their paths.
    pub(super) fn load<'f>(&self, files: impl IntoIterator<Item = &'f Arc<File>>) -> Vec<Arc<Source>> {
        let mut files = Vec::from_iter(files);
        files.sort_by_key(|file| &file.path);
        files.par_iter().filter_map(|file| self.resolver.load(file, None).ok()).collect()
    }
}
