//! Parses the source of an import: to store its facts, and to measure how much of it the index covers.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::ScipSymbol;
use crate::base::model::{Health, Role, Span};
use crate::base::store::{FactStore, FactsKey, Mark, Marks};
use crate::base::text::Text;
use crate::lang::{Indexing, Language};
use crate::syntax::{self, Facts, Form};

/// Facts are written once this many bytes of them wait.
const BATCH_BYTES: usize = 8 << 20;

pub(super) struct Inspector<'a> {
    store: &'a FactStore,
    /// Where the repo's files are filed in the store.
    home: PathBuf,
    root: &'a str,
    state: Mutex<InspectionState>,
}

#[derive(Default)]
struct InspectionState {
    by_family: BTreeMap<Language, Health>,
    /// Whether anything that is imported from each module was resolved.
    modules: BTreeMap<String, bool>,
    waiting: Vec<(PathBuf, FactsKey, Vec<u8>)>,
    waiting_bytes: usize,
}

impl<'a> Inspector<'a> {
    pub fn new(store: &'a FactStore, home: PathBuf, root: &'a str) -> Inspector<'a> {
        Inspector { store, home, root, state: Mutex::default() }
    }

    pub fn inspect(&self, path: &str, text: &Text, marks: Option<&Marks>) {
        let Some(language) = Language::from_path(path.as_ref()) else { return };
        let key = FactsKey::new(language, text.as_str());
        let stored = self.store.get(key).and_then(|bytes| Facts::from_bytes(&bytes));
        let is_new = stored.is_none();
        let Some(facts) = stored.or_else(|| syntax::extract(language, text, None)) else { return };
        let bytes = is_new.then(|| facts.to_bytes());
        let imports = marks.map(|marks| imports(language, &facts, text, marks)).unwrap_or_default();

        let mut state = self.state.lock();
        if marks.is_some() || (Path::new(path).starts_with(self.root) && !language.is_embedded()) {
            let health = state.by_family.entry(language.family()).or_default();
            health.source_files += 1;
            health.with_document += usize::from(marks.is_some());
            health.imports += imports.len();
            health.resolved_imports += imports.iter().filter(|(_, is_resolved)| *is_resolved).count();
        }
        for (module, is_resolved) in imports.into_iter().filter_map(|(module, it)| Some((module?, it))) {
            *state.modules.entry(module.to_owned()).or_default() |= is_resolved;
        }
        state.waiting_bytes += bytes.as_ref().map_or(0, Vec::len);
        state.waiting.extend(bytes.map(|bytes| (self.home.join(path), key, bytes)));
        if state.waiting_bytes > BATCH_BYTES {
            state.waiting_bytes = 0;
            let batch = std::mem::take(&mut state.waiting);
            drop(state);
            self.save(&batch);
        }
    }

    /// The health of the languages that the index has documents in, and the modules that it never resolved.
    pub fn finish(self, mismatched: usize) -> (Health, BTreeSet<String>) {
        let state = std::mem::take(&mut *self.state.lock());
        self.save(&state.waiting);
        let mut total = Health { mismatched, ..Health::default() };
        for health in state.by_family.values().filter(|it| it.with_document > 0) {
            total.source_files += health.source_files;
            total.with_document += health.with_document;
            total.imports += health.imports;
            total.resolved_imports += health.resolved_imports;
        }
        (total, state.modules.into_iter().filter(|(_, is_resolved)| !is_resolved).map(|(module, _)| module).collect())
    }

    /// Facts that are not saved only have to be parsed again.
    fn save(&self, batch: &[(PathBuf, FactsKey, Vec<u8>)]) {
        let rows: Vec<_> = batch.iter().map(|(path, key, bytes)| (path.as_path(), *key, Some(&bytes[..]))).collect();
        self.store.put(&rows).ok();
    }
}

/// Each import from outside the file's own package: its module, where the language writes one, and whether
/// the indexer found it.
fn imports<'t>(language: Language, facts: &Facts, text: &'t Text, marks: &Marks) -> Vec<(Option<&'t str>, bool)> {
    let package = |mark: &Mark| Some(ScipSymbol::parse(&marks.symbols[mark.symbol as usize].0)?.package);
    let mark_on = |span: Span| {
        let started = &marks.marks[..marks.marks.partition_point(|mark| mark.span.start < span.end)];
        started.last().filter(|mark| mark.span.end > span.start)
    };
    let names =
        facts.tokens().filter(|(_, it)| it.role == Role::Import && facts.comment_or_string_at(it.span.start).is_none());
    let habits = language.family().indexing.map(Indexing::habits);
    if !habits.is_some_and(|habits| habits.marks_specifiers) {
        return names
            .filter(|(_, it)| it.form != Form::Inert)
            .map(|(_, it)| (None, mark_on(it.span).is_some()))
            .collect();
    }
    let with_found_name: BTreeSet<_> = names
        .filter_map(
            |(_, it)| if let Form::Import { module, .. } = it.form { mark_on(it.span).map(|_| module) } else { None },
        )
        .collect();
    let own = marks.marks.iter().find(|mark| mark.is_definition).and_then(package);
    let is_own = |module: &str| {
        let rest = own.and_then(|own| {
            module.strip_prefix(own).or_else(|| module.strip_prefix(&own.to_lowercase().replace('-', "_")))
        });
        module.starts_with('.') || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '.']))
    };
    let is_code =
        |span: &Span| facts.comment_or_string_at(span.start).is_none_or(|(text_kind, _)| text_kind.end <= span.end + 1);
    let mistakes_packages = habits.is_some_and(|habits| habits.mistakes_packages);
    let is_found = |span| mark_on(span).is_some_and(|it| !mistakes_packages || package(it) != own);
    let modules = facts.imports.iter().filter(|it| is_code(it) && !is_own(text.slice(**it)));
    modules.map(|&it| (Some(text.slice(it)), with_found_name.contains(&it) || is_found(it))).collect()
}
