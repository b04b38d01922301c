//! Finds and reads the files that hold a name, and keeps account of those that it could not look into.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Inputs;
use super::gaps::Gaps;
use super::scope::RepoScope;
use super::show::Presenter;
use crate::base::budget::Budget;
use crate::base::model::{Environment, Gap, GapKind, count, some_of};
use crate::base::text::{Cue, Words};
use crate::lang::Language;
use crate::resolve::{Resolver, Sought, Source};
use crate::syntax::Plain;
use crate::workspace::{File, FileOrigin, Omission, Scan, Snapshot, Unsearched};

pub struct Files<'a> {
    env: &'a Environment,
    budget: &'a Budget,
    snapshot: &'a Snapshot,
    resolver: &'a Resolver,
    gaps: &'a Gaps<'a>,
    show: &'a Presenter<'a>,
    scope: &'a RepoScope<'a>,

    imported: Mutex<FxHashMap<Arc<Path>, bool>>,
    /// Files that may hold a name but could not be looked into, and why.
    skipped: Mutex<BTreeMap<Arc<Path>, String>>,
    /// Files that hold a name, and that are not searched.
    unsearched: Mutex<BTreeMap<PathBuf, Omission>>,
}

impl<'a> Files<'a> {
    pub(super) fn new(
        inputs: Inputs<'a>,
        gaps: &'a Gaps<'a>,
        show: &'a Presenter<'a>,
        scope: &'a RepoScope<'a>,
    ) -> Files<'a> {
        let Inputs { request, budget, resolver, .. } = inputs;
        Files {
            env: &request.env,
            budget,
            snapshot: &resolver.snapshot,
            resolver,
            gaps,
            show,
            scope,

            imported: Mutex::default(),
            skipped: Mutex::default(),
            unsearched: Mutex::default(),
        }
    }

    /// The gaps that the files which were not read, or not understood, leave in an answer.
    pub(super) fn gaps(&self) -> Vec<Gap> {
        let late = self.resolver.was_cut_short().then(|| Gap::timeout("time ran out before every import was followed"));
        let broken = Some(self.resolver.broken_configs()).filter(|broken| !broken.is_empty()).map(|broken| {
            let message = format!("imports may be missed, because of {}", some_of(broken));
            Gap::new(GapKind::Project, message, "correct the file")
        });
        self.skipped_gap().into_iter().chain(self.unsearched_gaps()).chain(late).chain(broken).collect()
    }

    pub fn skipped_gap(&self) -> Option<Gap> {
        let skipped = self.skipped.lock();
        let folders = self.snapshot.unlisted().iter().map(|(path, why)| (path.as_path(), why));
        let all = skipped
            .iter()
            .map(|(path, why)| (&**path, why))
            .chain(folders)
            .filter(|(path, _)| self.scope.contains(path));
        let all: Vec<_> = all.map(|(path, why)| format!("{} ({why})", self.show.path(path))).collect();
        let fix = "search these yourself, make them readable, or list them under `ignore` in symnav.toml";
        (!all.is_empty()).then(|| Gap::new(GapKind::SkippedFile, format!("not looked into: {}", some_of(all)), fix))
    }

    fn omission_gap(&self, omission: Omission, fix: &str) -> Option<Gap> {
        let unsearched = self.unsearched.lock();
        let files = some_of(unsearched.iter().filter(|(_, it)| **it == omission).map(|(path, _)| self.show.path(path)));
        (!files.is_empty()).then(|| Gap::new(GapKind::SkippedFile, format!("not searched: {files} ({omission})"), fix))
    }

    pub fn encoding_gap(&self) -> Option<Gap> {
        self.omission_gap(Omission::Encoding, "save them as UTF-8")
    }

    fn unsearched_gaps(&self) -> Vec<Gap> {
        let gaps = [
            self.omission_gap(
                Omission::Sparse,
                "check them out with `git sparse-checkout add`, or list them under `ignore`",
            ),
            self.omission_gap(
                Omission::Linked,
                "name their folder under `repos` in symnav.toml, or list the link under `ignore`",
            ),
            self.omission_gap(Omission::Twin, "make it a file of its own, or list it under `ignore`"),
            self.encoding_gap(),
        ];
        let refused = self.snapshot.refused().iter().filter(|(root, _)| self.scope.contains(root)).map(|(_, why)| {
            Gap::new(
                GapKind::Project,
                format!("which files are tracked or ignored is not known: {why}"),
                "do as git says",
            )
        });
        gaps.into_iter().flatten().chain(refused).collect()
    }

    /// The tracked source that holds a name and is left out on purpose, each file with the reason.
    pub fn left_out(&self) -> Vec<String> {
        let unsearched = self.unsearched.lock();
        let intended = unsearched.iter().filter(|(_, omission)| omission.is_intended());
        intended.map(|(path, omission)| format!("{} ({omission})", self.show.path(path))).collect()
    }

    pub fn left_out_note(&self) -> Option<String> {
        let files = self.left_out();
        (!files.is_empty()).then(|| {
            format!("the name is also in {} not searched: {}", count(files.len(), "tracked file"), some_of(files))
        })
    }

    /// Records that the answer lacks the source that passes `matters` and that nobody meant to leave out.
    pub fn misses_unsearched(&self, matters: impl Fn(&Unsearched) -> bool) {
        let files = self.snapshot.unsearched().iter().filter(|it| !it.omission.is_intended() && it.language.is_some());
        self.record_unsearched(files.filter(|file| self.scope.contains(&file.path) && matters(file)));
    }

    /// Records those of the files that are not searched which pass `matters` and may hold one of `words`.
    pub fn scan_unsearched(&self, words: &BTreeSet<String>, matters: impl Fn(&Unsearched) -> bool) {
        let is_wanted = |file: &&Unsearched| {
            let is_source = || file.language.is_some() || matches!(Plain::of(&file.path, ""), Plain::Source(_));
            (!file.omission.is_intended() || is_source()) && self.scope.contains(&file.path) && matters(file)
        };
        let files: Vec<_> = self.snapshot.unsearched().iter().filter(is_wanted).collect();
        if !files.is_empty() {
            let (words, is_late) = (Words::new(words), || self.budget.is_spent());
            self.record_unsearched(self.snapshot.scan_unsearched(files, &words, self.env, &is_late));
        }
    }

    /// The files that were recorded as not searched.
    pub fn unsearched(&self) -> Vec<PathBuf> {
        self.unsearched.lock().keys().cloned().collect()
    }

    fn record_unsearched<'f>(&self, files: impl IntoIterator<Item = &'f Unsearched>) {
        self.unsearched.lock().extend(files.into_iter().map(|file| (file.path.clone(), file.omission)));
    }

    /// The files that hold any of `words`, and that count: ignored ones only if they are imported.
    /// One that cannot be read becomes a gap, unless it is prose or belongs to another `family`.
    pub fn holding(&self, words: &BTreeSet<String>, family: Option<Language>) -> Vec<Arc<File>> {
        let scan = self.scan(words);
        for (file, why) in &scan.skipped {
            if may_matter(&file.path, file.language, family) && self.counts(file) {
                self.skipped.lock().insert(Arc::clone(&file.path), why.clone());
            }
        }
        let is_wanted = |file: &&Arc<File>| may_matter(&file.path, file.language, family) && self.counts(file);
        let uncertain: Vec<_> = scan.uncertain.iter().filter(is_wanted).collect();
        self.unsearched.lock().extend(uncertain.iter().map(|file| (file.path.to_path_buf(), Omission::Encoding)));
        let linked = scan.found.iter().filter(|_| !self.snapshot.links().is_empty()).filter(is_wanted);
        let twins: Vec<_> = linked.flat_map(|file| self.resolver.twins_by_link(file)).collect();
        self.unsearched.lock().extend(twins.into_iter().map(|path| (path, Omission::Twin)));
        self.scan_unsearched(words, |file| may_matter(&file.path, file.language, family));
        scan.found.iter().filter(|file| self.counts(file)).cloned().collect()
    }

    /// The same, for only the files of `family`.
    pub fn of_family_holding(&self, words: &BTreeSet<String>, family: Language) -> Vec<Arc<File>> {
        let mut files = self.holding(words, Some(family));
        files.retain(|file| file.language.map(Language::family) == Some(family));
        files
    }

    /// The files of the checkouts that have one of these cues, parsed.
    pub fn cued(&self, cues: BTreeSet<Cue>, family: Option<Language>) -> Vec<Arc<Source>> {
        self.load(&self.resolver.scan(&Sought::Cues(cues, family)).found, true)
    }

    /// The lines of source that may take in the text of the file at `path`, going by its name.
    pub fn lines_including(&self, path: &Path) -> Vec<String> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let mut lines = Vec::new();
        for (language, word) in Language::all().filter_map(|language| Some((language, language.uses.include_word()?))) {
            let scan = self.scan(&[word.to_owned()].into());
            let sources = scan.found.iter().filter(|file| file.language == Some(language) && self.counts(file));
            for text in sources.filter_map(|file| self.snapshot.read_path(&file.path)) {
                lines.extend(
                    text.as_str()
                        .lines()
                        .filter(|line| line.contains(word) && line.contains(&*name))
                        .map(str::to_owned),
                );
            }
        }
        lines
    }

    /// Parses `files` in parallel. One that fails becomes a gap.
    pub fn load(&self, files: &[Arc<File>], timed: bool) -> Vec<Arc<Source>> {
        let is_late = || self.budget.is_spent();
        let load = |file| (file, self.resolver.load(file, timed.then_some(&is_late)));
        let (mut sources, mut late) = (Vec::new(), 0);
        for (file, loaded) in files.par_iter().with_max_len(1).map(load).collect::<Vec<_>>() {
            match loaded {
                Ok(source) => sources.push(source),
                Err(_) if (timed && self.budget.is_spent()) || self.budget.is_over() => late += 1,
                Err(why) => drop(self.skipped.lock().insert(Arc::clone(&file.path), why)),
            }
        }
        if late > 0 {
            self.gaps.fall_short(format!("time ran out before reading {} that match", count(late, "file")));
        }
        sources
    }

    pub fn were_missed(&self) -> bool {
        self.gaps.is_short() || self.resolver.was_cut_short()
    }

    /// Whether answers cover this file.
    pub fn counts(&self, file: &Arc<File>) -> bool {
        match file.origin {
            FileOrigin::Own => true,
            FileOrigin::Foreign => false,
            FileOrigin::Ignored => {
                let known = self.imported.lock().get(&file.path).copied();
                known.unwrap_or_else(|| {
                    let imported = self.is_imported(file, &mut FxHashSet::default());
                    *self.imported.lock().entry(Arc::clone(&file.path)).or_insert(imported)
                })
            }
        }
    }

    pub fn scan(&self, words: &BTreeSet<String>) -> Arc<Scan> {
        self.resolver.scan(&Sought::Words(words.clone()))
    }

    fn is_imported(&self, file: &Arc<File>, seen: &mut FxHashSet<Arc<Path>>) -> bool {
        let Some(family) = file.language.map(Language::family) else { return false };
        if !seen.insert(Arc::clone(&file.path)) || self.resolver.is_copy(file) {
            return false;
        }
        let scan = self.scan(&self.resolver.spellings(file).into_iter().collect());
        let mut others = scan.found.iter().filter(|other| other.language.map(Language::family) == Some(family));
        others.any(|other| {
            let imports =
                || self.resolver.load(other, None).is_ok_and(|source| self.resolver.import_of(&source, file).is_some());
            !self.resolver.is_copy(other)
                && imports()
                && (other.origin == FileOrigin::Own || self.is_imported(other, seen))
        })
    }
}

/// Whether a file may hold a use of a symbol of `family`, going by its name.
fn may_matter(path: &Path, language: Option<Language>, family: Option<Language>) -> bool {
    match language {
        Some(language) => family.is_none_or(|family| family == language.family()),
        None => Plain::of(path, "") != Plain::Prose,
    }
}
