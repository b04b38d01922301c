//! What the searches through the workspace share: the files that they read, and their bounds.

use std::rc::Rc;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::Flow;
use super::consumers::Consumers;
use super::graph::NodeId;
use super::values::{InFile, Opening, ValueId};
use crate::lang::Language;
use crate::resolve::{Decl, Sought, Source};
use crate::syntax::{CallId, Expr, ParameterId, ScopeId, TokenId};
use crate::workspace::{File, FileId, FileOrigin};

/// A name that is in more files than this is not looked for.
const MAX_FILES_OF_NAME: usize = 100;
/// Nor is any, once this many files have been found in all.
const MAX_FILES: usize = 300;

#[derive(Clone, Copy)]
pub(super) enum GraphSearch {
    /// What flows into a node from outside its own place.
    Inputs(NodeId),
    /// What takes the values of a node.
    Consumers(NodeId),
    /// Where a value first appears.
    Starts(ValueId),
}

/// What has been looked at already.
#[derive(Default)]
pub(super) struct Searched {
    files: FxHashSet<FileId>,
    holders: FxHashMap<SmolStr, Option<Rc<[Arc<Source>]>>>,
    consumers: FxHashMap<FileId, Rc<Consumers>>,
    /// The names whose stores, or whose reads, have been wired, and whether all were.
    pub stores: FxHashMap<SmolStr, bool>,
    pub reads: FxHashMap<SmolStr, bool>,
    pub classes: FxHashSet<Decl>,
    pub assignments: FxHashSet<(FileId, usize)>,
    pub fixtures: FxHashMap<(FileId, ParameterId), Option<Decl>>,
    /// The functions that something other than themselves is sure to call.
    pub called: FxHashSet<InFile<ScopeId>>,
    /// The values and the nodes that have not yet been checked for having no source.
    pub tracked: Vec<ValueId>,
    pub needed: Vec<NodeId>,
}

impl Flow<'_> {
    /// The files that hold a word. Nothing, if a bound keeps them from being read.
    pub(super) fn holding(&mut self, word: &str) -> Option<Rc<[Arc<Source>]>> {
        if let Some(known) = self.searched.holders.get(word) {
            return known.clone();
        }
        let found = self.load_holding(word);
        self.searched.holders.insert(word.into(), found.clone());
        found
    }

    fn load_holding(&mut self, word: &str) -> Option<Rc<[Arc<Source>]>> {
        let (resolver, family) = (self.resolver, self.family);
        let is_ours =
            |file: &&Arc<File>| file.origin == FileOrigin::Own && file.language.map(Language::family) == Some(family);
        let scan = resolver.scan(&Sought::Words([word.to_owned()].into()));
        let files: Vec<_> = scan.found.iter().filter(is_ours).collect();
        let new = files.iter().filter(|file| !self.searched.files.contains(&file.id)).count();
        let is_skipped = scan.skipped.iter().map(|(file, _)| file).any(|file| is_ours(&file));
        if is_skipped || files.len() > MAX_FILES_OF_NAME || (new > 0 && self.searched.files.len() + new > MAX_FILES) {
            return None;
        }
        self.searched.files.extend(files.iter().map(|file| file.id));
        files.par_iter().map(|file| resolver.load(file, None).ok()).collect::<Option<Vec<_>>>().map(Rc::from)
    }

    /// The same, and whether they are all. If not, they are the files that are `near`.
    pub(super) fn holding_or(
        &mut self,
        word: &str,
        near: impl IntoIterator<Item = Arc<Source>>,
    ) -> (Vec<Arc<Source>>, bool) {
        let all = self.holding(word);
        let mut sources = Vec::from_iter(all.iter().flat_map(|sources| sources.iter().cloned()));
        sources.extend(near.into_iter().filter(|source| !sources.contains(source)).collect::<Vec<_>>());
        (sources, all.is_some())
    }

    pub(super) fn consumers(&mut self, source: &Source) -> Rc<Consumers> {
        Rc::clone(self.searched.consumers.entry(source.file.id).or_insert_with(|| Rc::new(Consumers::of(source))))
    }

    pub(super) fn search(&mut self, search: GraphSearch) {
        let is_whole = match search {
            GraphSearch::Inputs(node) => self.find_inputs(node),
            GraphSearch::Consumers(node) => self.find_consumers(node),
            GraphSearch::Starts(value) => self.find_starts(value),
        };
        if !is_whole {
            self.give_up(search);
        }
    }

    pub(super) fn give_up(&mut self, search: GraphSearch) {
        match search {
            GraphSearch::Inputs(node) => self.open(node, Opening::Bound),
            GraphSearch::Consumers(node) => self.leak(node, Opening::Bound),
            GraphSearch::Starts(value) => self.lose(value, Opening::Bound),
        }
    }

    pub(super) fn find_callee(&mut self, source: &Arc<Source>, id: CallId) {
        let (call, callee) = (self.expr(source, Expr::Call(id)), self.expr(source, source.facts[id].callee));
        self.wire(call);
        self.need(callee);
    }
}

/// The tokens of a variable's file that may name it.
pub(super) fn namesakes(variable: &Decl) -> impl Iterator<Item = TokenId> {
    let facts = &variable.source.facts;
    let (tokens, home) = (variable.source.tokens_named(variable.name()), facts[variable.def().scope].span);
    let within = &tokens[tokens.partition_point(|&token| facts[token].span.start < home.start)..];
    within.iter().copied().take_while(move |&token| facts[token].span.end <= home.end)
}
