//! The things that a change spreads through, and which of them holds a place in a file.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::cases;
use crate::base::model::{Location, Span, Symbol, SymbolKind, some_of};
use crate::frameworks::{Route, RouteHandler};
use crate::lang::{Language, TestCase, Traits};
use crate::query::Query;
use crate::resolve::{Decl, Source};
use crate::syntax::Units;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Node {
    /// Canonical.
    Symbol(Decl),
    /// A file's top-level code.
    Module(Arc<Source>),
    /// A test or a group of them that is no symbol, by its index in its file.
    Case(Arc<Source>, usize),
    /// The function with no name that serves a route.
    Handler(Arc<Source>, Span),
    Gone(Arc<Gone>),
}

/// A symbol, an export or a whole file that the working tree does not have.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Gone {
    pub symbol: Symbol,
    pub path: Arc<Path>,
    pub language: Language,
    /// The names that it could be imported or looked up by. Empty for a file.
    pub names: Vec<String>,
    pub is_member: bool,
}

impl Node {
    pub fn source(&self) -> Option<&Arc<Source>> {
        match self {
            Node::Symbol(Decl { source, .. })
            | Node::Module(source)
            | Node::Case(source, _)
            | Node::Handler(source, _) => Some(source),
            Node::Gone(_) => None,
        }
    }

    pub fn path(&self) -> &Path {
        match self {
            Node::Symbol(Decl { source, .. })
            | Node::Module(source)
            | Node::Case(source, _)
            | Node::Handler(source, _) => source.path(),
            Node::Gone(gone) => &gone.path,
        }
    }
}

/// How each file divides into nodes, worked out once for a question.
pub(super) struct Layouts<'a> {
    pub query: &'a Query<'a>,
    known: Mutex<FxHashMap<Arc<Source>, Arc<Layout>>>,
    /// What changed will be spread, so it is worth reading the routes.
    pub spreads: bool,
}

pub(super) struct Layout {
    pub units: Units,
    /// In order of their start, outermost first.
    pub cases: Vec<TestCase>,
    pub handlers: Vec<Span>,
    is_named_elsewhere: OnceLock<bool>,
}

impl<'a> Layouts<'a> {
    pub fn new(query: &'a Query<'a>) -> Layouts<'a> {
        Layouts { query, known: Mutex::default(), spreads: true }
    }

    pub fn without_spread(query: &'a Query<'a>) -> Layouts<'a> {
        Layouts { spreads: false, ..Layouts::new(query) }
    }

    pub fn layout(&self, source: &Arc<Source>) -> Arc<Layout> {
        let known = self.known.lock().get(source).cloned();
        known.unwrap_or_else(|| {
            let units = Units::of(&source.facts, &source.text);
            let layout = Arc::new(Layout {
                cases: cases::find(self.query, source, &units),
                handlers: if self.spreads { self.query.frameworks.inline_handlers(source) } else { Vec::new() },
                units,
                is_named_elsewhere: OnceLock::new(),
            });
            Arc::clone(self.known.lock().entry(Arc::clone(source)).or_insert(layout))
        })
    }

    /// The node whose code is at `offset`. A nested function counts as the one that it is in.
    pub fn holder(&self, source: &Arc<Source>, offset: u32) -> Node {
        let layout = self.layout(source);
        if let Some(index) = layout.cases.iter().rposition(|it| it.def.is_none() && it.span.contains(offset)) {
            return Node::Case(Arc::clone(source), index);
        }
        if let Some(&function) = layout.handlers.iter().find(|function| function.contains(offset)) {
            return Node::Handler(Arc::clone(source), function);
        }
        match layout.units.at(&source.facts, offset) {
            Some(def) => Node::Symbol(self.query.resolver.canonical(&source.symbol(def))),
            None => Node::Module(Arc::clone(source)),
        }
    }

    /// Whether `offset` is in the string that names a test or a group, which is prose for a reader.
    pub fn is_in_title(&self, source: &Arc<Source>, offset: u32) -> bool {
        let texts = &source.facts.comments_and_strings;
        self.layout(source).cases.iter().filter(|case| case.def.is_none()).any(|case| {
            let first = texts.get(texts.partition_point(|(text, _)| text.start < case.span.start));
            first
                .zip(case.name.as_ref())
                .is_some_and(|(&(title, _), name)| title.contains(offset) && name.ends_with(source.text.slice(title)))
        })
    }

    /// Whether other files can name what a file of tests defines: they share its scope, or spell its name to import it.
    pub fn is_used_by_tests(&self, source: &Arc<Source>) -> bool {
        *self.layout(source).is_named_elsewhere.get_or_init(|| {
            let spellings = self.query.resolver.spellings(&source.file).into_iter().collect();
            let naming = || self.query.files.holding(&spellings, source.family());
            source.has(Traits::FOLDER_IS_PACKAGE) || naming().iter().any(|file| file.id != source.file.id)
        })
    }

    /// The test, or the group of tests, that a node is.
    pub fn case(&self, node: &Node) -> Option<TestCase> {
        let layout = self.layout(node.source()?);
        match node {
            Node::Case(_, index) => Some(layout.cases[*index].clone()),
            Node::Symbol(symbol) => layout.cases.iter().find(|it| it.def == Some(symbol.id)).cloned(),
            Node::Module(_) | Node::Handler(..) | Node::Gone(_) => None,
        }
    }

    pub fn describe(&self, node: &Node) -> Symbol {
        match node {
            Node::Symbol(symbol) => self.query.show.symbol(symbol),
            Node::Module(source) => module(self.query, source.path()),
            Node::Gone(gone) => gone.symbol.clone(),
            Node::Case(source, index) => {
                let case = &self.layout(source).cases[*index];
                self.unnamed(source, case.span, case.name.clone().unwrap_or_default())
            }
            Node::Handler(source, function) => {
                self.unnamed(source, *function, some_of(self.routes(node).iter().map(Route::label)))
            }
        }
    }

    fn unnamed(&self, source: &Source, function: Span, name: String) -> Symbol {
        let location = self.query.show.location(source.path(), &source.text, function.start);
        let id = format!("{}:{}:{}", self.query.show.file_id(source.path()), location.line, location.column);
        Symbol { id, name, kind: SymbolKind::Function, location }
    }

    /// The places in a node that add routes which could not be read.
    pub fn unread_routes(&self, node: &Node) -> Vec<(Arc<Source>, Span)> {
        let frameworks = self.query.frameworks;
        match node {
            Node::Symbol(symbol) => {
                let is_its =
                    |span| symbol.def().whole.covers(span) || symbol.def().decorators.iter().any(|it| it.span == span);
                frameworks.unread_routes_in(&symbol.source, is_its)
            }
            Node::Module(source) => frameworks.unread_routes_in(source, |_| true),
            Node::Handler(..) | Node::Case(..) | Node::Gone(_) => Vec::new(),
        }
    }

    /// The routes that a node runs for.
    pub fn routes(&self, node: &Node) -> Vec<Route> {
        let runs = |route: &&Route| match node {
            Node::Symbol(symbol) => route.runs(symbol),
            Node::Handler(source, function) => {
                route.source == *source && route.handler == RouteHandler::Inline(*function)
            }
            Node::Module(_) | Node::Case(..) | Node::Gone(_) => false,
        };
        self.query.frameworks.table().routes.iter().filter(runs).cloned().collect()
    }
}

pub(super) fn module(query: &Query, path: &Path) -> Symbol {
    let location = Location {
        repo: query.snapshot.repo_of(path).name.clone(),
        path: query.snapshot.display(path),
        line: 1,
        column: 1,
    };
    let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    Symbol { id: query.show.file_id(path), name, kind: SymbolKind::Module, location }
}
