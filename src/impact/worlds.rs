//! The workspace as it is before a change and after it, whichever of them is on disk.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use crate::base::model::Span;
use crate::impact::diffs::{DiffContent, FileChange};
use crate::lang::{DeclShape, ParsedFile, Usage};
use crate::query::Query;
use crate::resolve::{Decl, Resolver, Source};
use crate::workspace::{Alterations, FileId};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Era {
    Before,
    After,
}

pub(super) struct Worlds<'a> {
    pub query: &'a Query<'a>,
    files: &'a [FileChange],
    /// By [`Era`]. One that is on disk has no resolver of its own.
    resolvers: [OnceLock<Option<Resolver>>; 2],
}

/// A query about each world, which asks no server.
pub(super) struct BothSides<'a> {
    pub before: &'a Query<'a>,
    pub after: &'a Query<'a>,
    parsed: RefCell<FxHashMap<FileId, Option<Rc<ParsedFile>>>>,
}

impl<'a> Worlds<'a> {
    pub fn new(query: &'a Query<'a>, files: &'a [FileChange]) -> Worlds<'a> {
        Worlds { query, files, resolvers: Default::default() }
    }

    pub fn resolver(&self, era: Era) -> &Resolver {
        let suppose = || {
            let (Alterations { texts, removed, .. }, snapshot) = (self.alterations(&|_| era), self.query.snapshot);
            let removed = Vec::from_iter(removed.into_iter().filter_map(|path| snapshot.file(path).cloned()));
            let overlay = || snapshot.with_overlay(&texts, &Path::to_owned).without(&removed);
            (!texts.is_empty() || !removed.is_empty()).then(|| self.query.resolver.with_overlay(&overlay()))
        };
        self.resolvers[era as usize].get_or_init(suppose).as_ref().unwrap_or(self.query.resolver)
    }

    /// What makes the disk have each changed file as it is in the era that is chosen for it.
    pub fn alterations(&self, era_of: &dyn Fn(&Path) -> Era) -> Alterations<'a> {
        let (mut texts, mut altered) = (BTreeMap::new(), Alterations::default());
        for FileChange { path, content } in self.files {
            let DiffContent::Text { old, new } = content else { continue };
            let on_disk = self.query.snapshot.read_path(path);
            match if era_of(path) == Era::Before { old } else { new } {
                Some(text) if on_disk.is_some_and(|it| it.as_str().lines().eq(text.as_str().lines())) => {}
                Some(text) => drop(texts.insert(path.as_path(), text.as_str())),
                None => altered.removed.extend(self.query.snapshot.file(path).map(|_| path.as_path())),
            }
        }
        Alterations { texts, ..altered }
    }

    pub fn ask<T>(&self, work: impl FnOnce(&BothSides) -> T) -> T {
        self.query.supposing(self.resolver(Era::Before), |before| {
            self.query.supposing(self.resolver(Era::After), |after| {
                after.scope.searches_widely();
                work(&BothSides { before, after, parsed: RefCell::default() })
            })
        })
    }
}

impl BothSides<'_> {
    pub fn parsed(&self, source: &Arc<Source>) -> Option<Rc<ParsedFile>> {
        self.parsed.borrow_mut().entry(source.file.id).or_insert_with(|| ParsedFile::of(source).map(Rc::new)).clone()
    }

    pub fn shape(&self, symbol: &Decl) -> Option<DeclShape> {
        Some(self.parsed(&symbol.source)?.shape(symbol.id))
    }

    pub fn usage(&self, source: &Arc<Source>, name: Span) -> Usage {
        self.parsed(source).map_or_else(|| Usage::unparsed(source, name), |file| file.usage(name))
    }

    /// Whether there is no other repo that could use what has changed.
    pub fn is_alone(&self) -> bool {
        self.after.snapshot.named_repos().nth(1).is_none()
    }

    /// Whether the change has edited or made a file.
    pub fn is_edited(&self, source: &Source) -> bool {
        let id = |side: &Query| side.snapshot.file(source.path()).map(|file| file.id);
        id(self.before) != id(self.after)
    }

    /// Where a name of the old world is in the new one. In an edited file, that is wherever its line still is.
    pub fn carry(&self, source: &Arc<Source>, name: Span) -> Vec<(Arc<Source>, Span)> {
        if !self.is_edited(source) {
            return vec![(Arc::clone(source), name)];
        }
        let Some(now) = source_in(self.after, source.path()) else { return Vec::new() };
        let place = |file: &Source, span: Span| {
            let line = file.text.line_around(span.start);
            (file.text.slice(line).trim().to_owned(), file.text.slice(Span { end: span.start, ..line }).trim().len())
        };
        let (wanted, named) = (place(source, name), now.tokens_named(source.text.slice(name)));
        let spans = named.iter().map(|&token| now.facts[token].span).filter(|&span| place(&now, span) == wanted);
        spans.map(|span| (Arc::clone(&now), span)).collect()
    }
}

/// The file at `path` in one world. One that only the disk has is not in it.
pub(super) fn source_in(world: &Query, path: &Path) -> Option<Arc<Source>> {
    world.resolver.load(world.snapshot.file(path)?, None).ok().filter(|source| source.language.is_some())
}
