//! What an index says about a file, carried from the text that was indexed to the text as it is now.

use std::io;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::base::model::{Position, Role, Span};
use crate::base::store::{Mark, Marks, Shard, ShardEntry};
use crate::base::text::{LineChanges, Text};
use crate::resolve::Source;
use crate::scip::{Pointer, ScipSymbol};
use crate::syntax::{self, Facts, ScopeKind};
use crate::workspace::FileId;

#[derive(Debug)]
pub struct FileOccurrences {
    pub bundle: Arc<Pointer>,
    symbols: Vec<(String, u64)>,
    /// In order, without those on lines that have changed.
    pub(super) marks: Vec<Mark>,
    /// The stretches of the current text that are new, in order. An empty one is where lines were deleted.
    changed: Vec<Span>,
    pub(super) imports_changed: bool,
}

impl FileOccurrences {
    pub(super) fn new(
        bundle: &Arc<Pointer>,
        shard: &Arc<Shard>,
        entry: ShardEntry,
        source: &Source,
    ) -> io::Result<FileOccurrences> {
        let Marks { symbols, marks, stub } = shard.marks(entry.id)?;
        let mut occurrences =
            FileOccurrences { bundle: Arc::clone(bundle), symbols, marks, changed: Vec::new(), imports_changed: false };
        if source.file.is_from(shard) {
            return Ok(occurrences);
        }
        let (old, new) = (Text::new(shard.text(entry.id)?), &*source.text);
        if entry.is_stub {
            // With no old text to compare, a mark holds where its name still stands.
            let follow = |mark: &Mark| {
                let stub_token = &stub.tokens[stub.tokens.binary_search_by_key(&mark.span, |it| it.span).ok()?];
                let place = Position { line: old.position(mark.span.start).line, column: stub_token.column };
                let token = source
                    .facts
                    .token_at(new.offset_of(place)?)
                    .filter(|&it| source.word(it) == old.slice(mark.span))?;
                Some(Mark { span: source.facts[token].span, ..*mark })
            };
            occurrences.marks = occurrences.marks.iter().filter_map(follow).collect();
            occurrences.changed = vec![Span::from(0..new.as_str().len())];
            return Ok(occurrences);
        }
        let changes = LineChanges::between(&old, new);
        if old.as_str() != new.as_str() {
            occurrences.marks = occurrences
                .marks
                .iter()
                .filter_map(|it| Some(Mark { span: changes.follow(it.span)?, ..*it }))
                .collect();
        }
        occurrences.changed = changes.hunks.iter().map(|hunk| new.lines(hunk.new.clone())).collect();
        if let Some(language) = source.language.filter(|_| occurrences.is_stale()) {
            let before = syntax::extract(language, &old, None);
            occurrences.imports_changed =
                before.is_none_or(|before| imports(&before, &old) != imports(&source.facts, new));
        }
        Ok(occurrences)
    }

    pub fn is_stale(&self) -> bool {
        !self.changed.is_empty()
    }

    /// The stretches of the current text that the index has not seen.
    pub fn changed(&self) -> &[Span] {
        &self.changed
    }

    pub(super) fn is_new(&self, offset: u32) -> bool {
        self.changed.iter().any(|span| span.contains(offset))
    }

    /// Whether an edit could have given the name at `offset` another meaning: one to the imports, or to the
    /// function that it is in.
    pub(super) fn is_unsettled(&self, facts: &Facts, offset: u32) -> bool {
        let function =
            || facts.around(facts.scope_at(offset)).filter(|&it| facts[it].kind == ScopeKind::Function).last();
        let is_touched = |around: Span| self.changed.iter().any(|it| it.start < around.end && around.start < it.end);
        self.imports_changed || (self.is_stale() && function().is_none_or(|it| is_touched(facts[it].span)))
    }

    /// The marks that start or end with `span`. One can cover all of `x as y`, or a string with its quotes.
    pub(super) fn at(&self, span: Span) -> impl Iterator<Item = &Mark> {
        const MAX_NESTED: usize = 16;
        let end = self.marks.partition_point(|mark| mark.span.start <= span.start);
        let is_at = move |mark: &&Mark| {
            mark.span.covers(span) && (mark.span.start + 1 >= span.start || mark.span.end <= span.end + 1)
        };
        self.marks[end.saturating_sub(MAX_NESTED)..end].iter().filter(is_at)
    }

    pub(super) fn text(&self, mark: &Mark) -> &str {
        &self.symbols[mark.symbol as usize].0
    }

    pub(super) fn symbol(&self, mark: &Mark) -> Option<ScipSymbol<'_>> {
        ScipSymbol::parse(self.text(mark))
    }

    pub(super) fn with_key(&self, key: u64) -> impl Iterator<Item = &Mark> {
        self.marks.iter().filter(move |mark| self.symbols[mark.symbol as usize].1 == key)
    }

    /// Where it has a symbol of this name.
    pub fn spans_named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = Span> {
        let is_named = |(text, _): &(String, u64)| {
            text.contains(name) && ScipSymbol::parse(text).is_some_and(|it| it.names().last() == Some(&name))
        };
        let named: Vec<_> = self.symbols.iter().map(is_named).collect();
        self.marks.iter().filter(move |it| named[it.symbol as usize] && !it.is_definition).map(|it| it.span)
    }
}

/// The words of a file's imports, in order.
fn imports<'a>(facts: &Facts, text: &'a Text) -> Vec<&'a str> {
    let names = facts.tokens().filter(|(_, token)| token.role == Role::Import).map(|(_, token)| token.span);
    facts.imports.iter().copied().chain(names).map(|span| text.slice(span)).collect()
}

/// What the indexes say about the files that are parsed, kept for as long as those are.
#[derive(Default)]
pub struct OccurrenceCache(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    /// By the file and the bundle's id, each with a handle that tells whether the file's text is still held.
    entries: FxHashMap<(FileId, String), (Weak<Text>, Arc<FileOccurrences>)>,
    /// How many entries there were after those of forgotten files were last dropped.
    pruned_to: usize,
}

impl OccurrenceCache {
    pub(super) fn get_or(
        &self,
        bundle: &Pointer,
        source: &Source,
        read: impl FnOnce() -> Option<FileOccurrences>,
    ) -> Option<Arc<FileOccurrences>> {
        let key = (source.file.id, bundle.id.clone());
        if let Some((_, known)) = self.0.lock().entries.get(&key) {
            return Some(Arc::clone(known));
        }
        let read = Arc::new(read()?);
        let Kept { entries, pruned_to } = &mut *self.0.lock();
        if entries.len() > 2 * *pruned_to {
            entries.retain(|_, (text, _)| text.strong_count() > 0);
            *pruned_to = entries.len();
        }
        entries.insert(key, (Arc::downgrade(&source.text), Arc::clone(&read)));
        Some(read)
    }
}
