//! Which symbol refers to which, guessed from the index's cards with no file read.
//!
//! It is good enough to rank by and takes milliseconds to make. It is no evidence of a use.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::View;
use crate::base::model::{Language, SymbolKind};
use crate::base::text::identifiers;
use crate::search::lexical::{Card, Deck, Mention, Version, word_key};
use crate::workspace::{File, Snapshot, is_test_path};

/// A name with more definitions than this is followed only within its own file.
const MAX_NAMESAKES: usize = 48;
/// A guess among more than this many says nothing.
const MAX_GUESSES: usize = 3;
const GUESS_WEIGHT: f32 = 0.3;

pub type Node = u32;

pub struct Web {
    pub views: Vec<Arc<View>>,
    /// By path.
    pub files: Vec<Filed>,
    /// Each node's index in `files`.
    homes: Vec<u32>,
    by_version: FxHashMap<Version, u32>,
    by_name: FxHashMap<u32, Vec<Node>>,
    /// From, to and how sure, in order.
    pub edges: Vec<(Node, Node, f32)>,
}

pub struct Filed {
    pub file: Arc<File>,
    pub cards: Arc<Deck>,
    pub is_test: bool,
    first: Node,
    /// The keys of the words in its path.
    words: Vec<u32>,
}

impl Filed {
    pub fn nodes(&self) -> std::ops::Range<Node> {
        self.first..self.first + self.cards.len() as Node
    }
}

impl Web {
    pub(super) fn new(snapshot: &Snapshot, views: Vec<Arc<View>>) -> Web {
        let mut listed: Vec<_> = views.iter().flat_map(|view| &view.files).collect();
        listed.sort_unstable_by_key(|(_, (file, _))| file.path.as_os_str());
        let (mut files, mut homes, mut by_version) = (Vec::new(), Vec::new(), FxHashMap::default());
        let mut by_name: FxHashMap<u32, Vec<Node>> = FxHashMap::default();
        for (index, (version, (file, cards))) in (0..).zip(listed) {
            let (path, first) = (snapshot.display(&file.path), homes.len() as Node);
            let words =
                path.split(['/', '.']).chain([snapshot.repo_of(&file.path).name.as_str()]).map(word_key).collect();
            for (node, card) in (first..).zip(cards.iter()).filter(|(_, it)| it.qualified.is_some()) {
                by_name.entry(word_key(&card.name)).or_default().push(node);
            }
            homes.extend(std::iter::repeat_n(index, cards.len()));
            by_version.insert(*version, index);
            files.push(Filed {
                file: Arc::clone(file),
                cards: Arc::clone(cards),
                is_test: is_test_path(path.as_ref()),
                first,
                words,
            });
        }
        let mut web = Web { views, files, homes, by_version, by_name, edges: Vec::new() };
        web.edges = (0..web.len() as Node).into_par_iter().flat_map_iter(|node| web.link(node)).collect();
        web
    }

    pub fn len(&self) -> usize {
        self.homes.len()
    }

    pub fn home(&self, node: Node) -> &Filed {
        &self.files[self.homes[node as usize] as usize]
    }

    pub fn card(&self, node: Node) -> &Card {
        let home = self.home(node);
        home.cards.card((node - home.first) as usize)
    }

    pub fn node(&self, version: Version, ordinal: usize) -> Option<Node> {
        self.files[*self.by_version.get(&version)? as usize].nodes().nth(ordinal)
    }

    pub fn filed(&self, path: &std::path::Path) -> Option<&Filed> {
        Some(&self.files[self.files.binary_search_by_key(&path.as_os_str(), |it| it.file.path.as_os_str()).ok()?])
    }

    pub fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = Node> + 'a {
        self.by_name.get(&word_key(name)).into_iter().flatten().copied().filter(move |&it| *self.card(it).name == *name)
    }

    pub fn used_by(&self, node: Node) -> impl Iterator<Item = (Node, f32)> {
        let later = &self.edges[self.edges.partition_point(|(from, ..)| *from < node)..];
        later.iter().take_while(move |(from, ..)| *from == node).map(|&(_, to, weight)| (to, weight))
    }

    pub fn users_of(&self, node: Node) -> impl Iterator<Item = (Node, f32)> {
        self.edges.iter().filter(move |(_, to, _)| *to == node).map(|&(from, _, weight)| (from, weight))
    }

    fn link(&self, from: Node) -> Vec<(Node, Node, f32)> {
        let mut edges = Vec::new();
        for mention in &self.card(from).mentions {
            let (targets, weight) = self.targets(self.home(from), *mention);
            let share = weight / f32::from(targets.len() as u8);
            edges.extend(targets.into_iter().filter(|&to| to != from).map(|to| (from, to, share)));
        }
        edges
    }

    fn targets(&self, home: &Filed, mention: Mention) -> (Vec<Node>, f32) {
        let all = self.by_name.get(&mention.name).map_or(&[][..], Vec::as_slice);
        let within = &all[all.partition_point(|&it| it < home.first)..all.partition_point(|&it| it < home.nodes().end)];
        if mention.qualifier.is_none() && !within.is_empty() {
            return (within.iter().copied().take(MAX_NAMESAKES).collect(), 1.0);
        }
        let family = |it: &Filed| it.file.language.map(Language::family);
        let reachable =
            |node: &Node| family(self.home(*node)) == family(home) && (home.is_test || !self.home(*node).is_test);
        let others = if all.len() > MAX_NAMESAKES { &[] } else { all }.iter().copied().filter(reachable);
        let fits = |node: &Node| match (mention.qualifier, self.card(*node).owner()) {
            (Some(word), Some(owner)) => word_key(owner) == word,
            (Some(word), None) => self.home(*node).words.contains(&word),
            (None, _) => self.home(*node).file.path.parent() == home.file.path.parent(),
        };
        let fitting: Vec<_> = others.clone().filter(fits).collect();
        if !fitting.is_empty() {
            return (fitting, 1.0);
        }
        // `items.append` is not a use of the one `append` that the repo has.
        let is_telling = |node: &Node| {
            let card = self.card(*node);
            card.kind != SymbolKind::Field
                && (mention.qualifier.is_none()
                    || card.kind.is_type()
                    || identifiers::parts(&card.name).nth(1).is_some())
        };
        let guesses: Vec<_> = others.filter(is_telling).collect();
        (if guesses.len() <= MAX_GUESSES { guesses } else { Vec::new() }, GUESS_WEIGHT)
    }
}
