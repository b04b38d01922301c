//! What is in this folder, and which of its symbols matter most?

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::Corpus;
use super::index::{GraphFile, NameGraph, SymbolNode};
use super::lexical::SymbolRecord;
use crate::base::graph::page_rank;
use crate::base::model::{
    Location, MAP_BUDGET, Map, MappedPackage, MappedSymbol, Origin, Result, SymbolKind, bytes_for, check_budget,
};
use crate::base::text::{is_among, is_word_char};
use crate::lang::{self, Language, Traits};
use crate::locate;
use crate::query::Query;
use crate::resolve::Package;

/// No line of a map is shorter.
const MIN_LINE_BYTES: usize = 12;
const MAX_ENTRIES_READ: usize = 50;
const EXPORTED_WEIGHT: f32 = 4.0;
const ENTRY_FILES: &str = "main manage cli app server lib wsgi asgi";

pub fn map(
    query: &Query,
    corpus: &Corpus,
    folder: &Path,
    is_whole: bool,
    budget: Option<u32>,
    focus: &[String],
) -> Result<Map> {
    let budget = budget.unwrap_or(MAP_BUDGET);
    check_budget(budget)?;
    let graph = corpus.index.name_graph(corpus);
    // Added and imported repos would crowd out the one that is asked about.
    let belongs = |path: &Path| {
        query.request.scope.is_some()
            || !matches!(query.snapshot.repo_of(path).origin, Origin::Registry | Origin::Index)
    };
    let is_inside =
        |path: &Path| (path.starts_with(folder) || (is_whole && belongs(path))) && query.scope.contains(path);
    query.files.misses_unsearched(|file| is_inside(&file.path));
    query.scope.misses_stored(|repo| is_inside(&repo.root));
    let files: Vec<_> =
        graph.files.iter().filter(|it| it.file.language.is_some() && is_inside(&it.file.path)).collect();
    let has_product = files.iter().any(|it| !it.is_test);
    let own = files.iter().filter(|it| !(it.is_test && has_product));
    let mut nodes: Vec<SymbolNode> = own.clone().flat_map(|it| it.nodes()).collect();

    let focused: Vec<_> = focus.iter().map(|it| focused(query, &graph, it)).collect::<Result<Vec<_>>>()?.concat();
    if focused.is_empty() && !focus.is_empty() {
        query.gaps.note("the focus holds no symbol, so it changes nothing".to_owned());
    }
    // What the rest of the workspace uses of a folder counts too.
    let everyone = graph.files.iter().filter(|it| !it.is_test).flat_map(GraphFile::nodes).chain(nodes.iter().copied());
    let mut ranks =
        page_rank(graph.len(), &graph.edges, &if focused.is_empty() { everyone.collect() } else { focused.clone() });
    let mut entries: Vec<_> = own.clone().filter(|it| is_entry(query, it)).collect();
    entries.sort_by_key(|it| it.file.path.iter().count());
    // A library's own code may never call what it exports.
    let exported: BTreeSet<_> =
        entries.iter().take(MAX_ENTRIES_READ).flat_map(|it| exported(query, &graph, it)).collect();
    for node in exported {
        ranks[node as usize] *= EXPORTED_WEIGHT;
    }
    nodes.extend(focused.iter().filter(|&&it| graph.file_of(it).is_test && is_inside(&graph.file_of(it).file.path)));
    nodes.sort_unstable();
    nodes.dedup();
    nodes.retain(|&it| graph.record(it).qualified.is_some() && graph.record(it).kind != SymbolKind::Field);
    let mut scored: Vec<_> = nodes.iter().map(|&it| (ranks[it as usize] * interest(&graph, it), it)).collect();
    scored.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));

    let mut languages = BTreeMap::new();
    files.iter().filter_map(|it| it.file.language).for_each(|it| *languages.entry(it).or_default() += 1);
    let mut languages: Vec<_> = languages.into_iter().collect();
    languages.sort_by_key(|(_, files)| Reverse(*files));
    if files.is_empty() {
        query
            .gaps
            .note("there is no source file here in a language that symnav can read, or git ignores it".to_owned());
    }
    let weight = |root: &Path| own.clone().filter(|it| it.file.path.starts_with(root)).count();
    let all: Vec<_> = query.resolver.packages().all();
    let mut here: Vec<_> = all.iter().filter(|it| is_inside(&it.root) && weight(&it.root) > 0).collect();
    here.sort_by_cached_key(|it| Reverse(weight(&it.root)));
    here.dedup_by(|a, b| (&a.name, &a.root) == (&b.name, &b.root));
    Ok(Map {
        path: if folder == query.snapshot.repo_of(folder).root {
            query.snapshot.repo_of(folder).name.clone()
        } else {
            query.show.path(folder)
        },
        budget,
        languages,
        packages: here.into_iter().map(|it| package(query, it, &all)).collect(),
        entry_points: entries.iter().map(|it| query.show.path(&it.file.path)).collect(),
        routes: query
            .frameworks
            .table()
            .routes
            .iter()
            .filter(|route| is_inside(route.source.path()))
            .map(|route| query.show.mask(&route.label()))
            .collect(),
        total: scored.len(),
        results: scored
            .iter()
            .take(bytes_for(budget) / MIN_LINE_BYTES)
            .map(|&(_, it)| symbol(query, &graph, it))
            .collect(),
        coverage: query.account.coverage([]),
        notes: query.account.notes(),
    })
}

/// The symbols below a library's entry file whose names it holds.
fn exported(query: &Query, graph: &NameGraph, GraphFile { file, .. }: &GraphFile) -> Vec<SymbolNode> {
    let is_library = opens_package(file.name().split('.').next().unwrap_or_default());
    let Some(text) = is_library.then(|| query.snapshot.read(file).ok()).flatten() else { return Vec::new() };
    let words: BTreeSet<_> = text.as_str().split(|c| !is_word_char(c)).collect();
    let is_below =
        |node: SymbolNode| file.path.parent().is_some_and(|it| graph.file_of(node).file.path.starts_with(it));
    words
        .into_iter()
        .flat_map(|it| graph.named(it))
        .filter(|&it| graph.record(it).owner().is_none() && is_below(it))
        .collect()
}

/// Whether a file of this name, less its ending, is where a package starts. A `mod` is only a part of one.
fn opens_package(stem: &str) -> bool {
    stem == "lib" || (stem != "mod" && lang::stands_for_folder(stem))
}

/// How much a symbol tells a newcomer, for its rank.
fn interest(graph: &NameGraph, node: SymbolNode) -> f32 {
    let (record, family) = (graph.record(node), graph.file_of(node).file.language.map(Language::family));
    // Each of a type's many `from`s is credited with the uses of all.
    let is_overload = record.kind.is_callable() && record.qualified.as_ref().is_some_and(|it| it.contains('~'));
    match record.kind {
        // Rank collects at the ends of chains of types, far from the code that does something.
        SymbolKind::Type => 0.05,
        SymbolKind::Interface if family.is_some_and(|family| family.has(Traits::ERASED_TYPES)) => 0.2,
        SymbolKind::Variable => 0.2,
        _ if is_overload || record.name.starts_with(['_', '#']) => 0.2,
        _ => 1.0,
    }
}

/// The symbols of a file or a folder, or the one that a target names.
fn focused(query: &Query, graph: &NameGraph, focus: &str) -> Result<Vec<SymbolNode>> {
    let under = |place: PathBuf| {
        graph.files.iter().filter(|it| it.file.path.starts_with(&place)).flat_map(GraphFile::nodes).collect()
    };
    locate::path_named(query, focus).map(under).or_else(|_| {
        let symbol = locate::resolve(query, focus)?.symbol;
        let nodes = graph.file_at(symbol.source.path()).into_iter().flat_map(GraphFile::nodes);
        let is_part = |name: &str| {
            name.strip_prefix(symbol.qualified_name()).is_some_and(|it| it.is_empty() || it.starts_with('.'))
        };
        Ok(nodes.filter(|&it| graph.record(it).qualified.as_deref().is_some_and(is_part)).collect())
    })
}

/// By convention: a function `main`, or a file with a conventional name at the top of its package.
fn is_entry(query: &Query, GraphFile { file, symbols, .. }: &GraphFile) -> bool {
    let stem = file.name().split('.').next().unwrap_or_default();
    let is_top = || {
        let package = file.language.and_then(|it| query.resolver.packages().at(&file.path, it.family()));
        let root = package.as_ref().map_or(&query.snapshot.repo_of(&file.path).root, |it| &it.root);
        let below = file.path.strip_prefix(root).unwrap_or(&file.path);
        below.strip_prefix("src").unwrap_or(below).iter().count() <= if stem.starts_with("__") { 2 } else { 1 }
    };
    let is_main = |it: &SymbolRecord| {
        it.name.eq_ignore_ascii_case("main")
            && it.kind.is_callable()
            && (it.owner().is_none() || it.signature.contains("static "))
    };
    symbols.iter().any(is_main) || ((is_among(ENTRY_FILES, stem.trim_matches('_')) || opens_package(stem)) && is_top())
}

fn package(query: &Query, package: &Package, all: &[std::sync::Arc<Package>]) -> MappedPackage {
    let needed = all
        .iter()
        .filter(|it| it.family == package.family && it.root != package.root && package.requirement(it).is_some());
    let path = Some(query.show.path(&package.root)).filter(|it| !it.is_empty()).unwrap_or_else(|| ".".to_owned());
    MappedPackage { name: package.name.clone(), path, depends_on: needed.map(|it| it.name.clone()).collect() }
}

fn symbol(query: &Query, graph: &NameGraph, node: SymbolNode) -> MappedSymbol {
    let (record, path) = (graph.record(node), &graph.file_of(node).file.path);
    let (repo, shown) = (query.snapshot.repo_of(path).name.clone(), query.snapshot.display(path));
    MappedSymbol {
        id: format!("{}:{}", query.show.file_id(path), record.qualified.as_deref().unwrap_or_default()),
        kind: record.kind,
        location: Location { repo, path: shown, line: record.line, column: record.column },
        signature: query.show.mask(&record.signature),
    }
}
