//! Turns targets or changed files into the symbols that changed, and the nodes that a search starts from.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::diffs::{DiffContent, FileChange};
use super::node::{self, Layouts, Node};
use super::sides::Sides;
use super::{data, rerouted};
use crate::base::model::{ChangeKind, Changed, Gap, GapKind, Result, Symbol, SymbolKind, some_of};
use crate::base::text::Text;
use crate::frameworks::{Frameworks, LinkedKey, Route, RouteHandler};
use crate::lang::{self, Language};
use crate::locate::{self, KeyTarget};
use crate::query::Query;
use crate::resolve::{Decl, Source};
use crate::syntax::{self, Comparison, Flags, Plain, Version};
use crate::workspace::{FileOrigin, is_test_path};

#[derive(Default)]
pub(super) struct Changes {
    pub all: Vec<Change>,
    /// The new side is not what is on disk, so a server has nothing to say about it.
    pub is_elsewhere: bool,
    /// What changed that could have taken an export away and cannot be looked into, each in a sentence.
    pub unread: Vec<String>,
    pub revised: Vec<RevisedFile>,
    /// The manifests that no longer offer their packages in some way that they did.
    pub narrowed_manifests: Vec<PathBuf>,
    /// The signatures of the exports that left a file, by their paths.
    lost: BTreeMap<Vec<String>, u64>,
    /// The path and signature of all that came to a file, by id.
    gained: BTreeMap<String, (Vec<String>, u64)>,
}

/// A source file whose code has changed.
pub(super) struct RevisedFile {
    pub path: PathBuf,
    /// Something outside every symbol has, such as an import or an export.
    pub is_module_changed: bool,
    /// More has than the bodies of functions and what is private to them, so other packages may see other types.
    pub is_redeclared: bool,
    /// The names that its imports give another meaning.
    pub rebound_names: BTreeSet<String>,
    /// What it imports is there for other packages too.
    pub is_offering: bool,
}

pub(super) struct Change {
    pub kind: ChangeKind,
    /// Absent for one that is only a way to the others' effects, and is not listed.
    pub symbol: Option<Symbol>,
    /// For such a way, the id of the change that it stands in for.
    pub cause: Option<String>,
    /// What stands for it in the working tree.
    pub node: Option<Node>,
    /// Other packages could import it before the change, as far as its own file tells.
    pub was_exported: bool,
}

impl Changes {
    pub fn asked(symbols: impl IntoIterator<Item = Decl>) -> Changes {
        Changes {
            all: symbols.into_iter().map(|it| Change::unlisted(Node::Symbol(it))).collect(),
            ..Changes::default()
        }
    }

    /// An export that moved to another file may still resolve for its users, and yet not be what it was.
    fn compare_moved(&mut self) {
        for change in self.all.iter_mut().filter(|it| it.kind == ChangeKind::Addition) {
            let gained = change.symbol.as_ref().and_then(|it| self.gained.get(&it.id));
            if gained.is_some_and(|(path, now)| self.lost.get(path).is_some_and(|before| before != now)) {
                (change.kind, change.was_exported) = (ChangeKind::Signature, true);
            }
        }
    }

    pub fn listed(&self, is_listed: impl Fn(&Change) -> bool) -> Vec<Changed> {
        let mut listed: Vec<_> = self
            .all
            .iter()
            .filter(|it| is_listed(it))
            .filter_map(|it| Some(Changed { symbol: it.symbol.clone()?, change: it.kind }))
            .collect();
        listed.sort_by(|a, b| {
            (b.change, &a.symbol.location, &a.symbol.id).cmp(&(a.change, &b.symbol.location, &b.symbol.id))
        });
        listed.dedup_by(|a, b| a.symbol.id == b.symbol.id);
        listed
    }
}

impl Change {
    /// Another decorator may have other callers find a function.
    pub fn may_rewire(&self) -> bool {
        let is_decorated = matches!(&self.node, Some(Node::Symbol(symbol)) if !symbol.def().decorators.is_empty());
        self.kind == ChangeKind::Signature && is_decorated
    }

    fn may_retype(&self) -> bool {
        let is_function = self.symbol.as_ref().is_none_or(|symbol| symbol.kind.is_callable());
        self.was_exported || (!is_function && self.kind != ChangeKind::Addition)
    }

    fn of(files: &Layouts, kind: ChangeKind, node: Node) -> Change {
        Change { kind, symbol: Some(files.describe(&node)), cause: None, node: Some(node), was_exported: false }
    }

    pub fn unlisted(node: Node) -> Change {
        Change { kind: ChangeKind::Asked, symbol: None, cause: None, node: Some(node), was_exported: false }
    }

    pub fn through(cause: &str, node: Node) -> Change {
        Change { cause: Some(cause.to_owned()), ..Change::unlisted(node) }
    }
}

pub(super) fn of_targets(files: &Layouts, targets: &[String]) -> Result<Changes> {
    let (query, mut changes, mut opaque) = (files.query, Changes::default(), Vec::new());
    for target in targets {
        if let Some(key) = locate::key(query, target)?.filter(|key| key.symbol.kind != SymbolKind::Module) {
            changes.all.extend(of_key(files, key));
            continue;
        }
        let template = locate::path_named(query, target).err().and_then(|_| locate::template_named(query, target));
        let target = &template.map_or_else(|| target.clone(), |file| query.show.file_id(&file.path));
        let looks_like_path =
            |path: &Path| path.is_file() || target.contains(['/', '.']) || locate::resolve(query, target).is_err();
        let Some(path) = locate::path_named(query, target).ok().filter(|path| !path.is_dir() || looks_like_path(path))
        else {
            let is_file = target.contains('/') && !target.contains([':', '#']);
            is_file.then(|| locate::path_named(query, target)).transpose()?;
            changes.all.push(Change::of(
                files,
                ChangeKind::Asked,
                Node::Symbol(locate::resolve(query, target)?.symbol),
            ));
            continue;
        };
        query.scope.serve_in(&path);
        let own =
            query.snapshot.files_under(&path).iter().filter(|it| it.origin == FileOrigin::Own && it.language.is_some());
        let inside = if path.is_dir() { own.cloned().collect() } else { vec![locate::file_named(query, target)?] };
        for source in query.files.load(&inside, true) {
            if source.language.is_none() && !is_template(query, source.path()) {
                opaque.push(query.show.path(source.path()));
                changes.all.extend(of_data(files, source.path()));
                continue;
            }
            changes
                .all
                .extend(symbols_of(files, &source).map(|it| Change::of(files, ChangeKind::Asked, Node::Symbol(it))));
            changes.all.push(Change::of(files, ChangeKind::Asked, Node::Module(source)));
        }
    }
    note_opaque(query, &opaque);
    Ok(changes)
}

/// A route stands for its handlers, and a variable for the code that reads it.
fn of_key(files: &Layouts, KeyTarget { symbol, routes, ties }: KeyTarget) -> Vec<Change> {
    let handler = |route: &Route| match &route.handler {
        RouteHandler::Symbol(handler) | RouteHandler::Conventional(handler) => Some(Node::Symbol(handler.clone())),
        RouteHandler::Inline(function) => Some(Node::Handler(Arc::clone(&route.source), *function)),
        RouteHandler::Foreign(_) => None,
    };
    let readers = ties.iter().filter(|tie| routes.is_empty() && tie.source.language.is_some());
    let nodes = routes.iter().filter_map(handler).chain(readers.map(|tie| files.holder(&tie.source, tie.span.start)));
    let mut changes: Vec<_> = nodes.map(|node| Change::through(&symbol.id, node)).collect();
    changes.push(Change {
        kind: ChangeKind::Asked,
        symbol: Some(symbol),
        cause: None,
        node: None,
        was_exported: false,
    });
    changes
}

/// Whether something is known to render a file.
fn is_template(query: &Query, path: &Path) -> bool {
    Frameworks::name_of_file(path).is_some() && !query.frameworks.ties_of_key(LinkedKey::File(path)).is_empty()
}

pub(super) fn symbols_of(files: &Layouts, source: &Arc<Source>) -> impl Iterator<Item = Decl> {
    let units = files.layout(source).units.iter().map(|unit| source.symbol(unit.def)).collect::<Vec<_>>();
    units.into_iter().filter(|it| !it.def().is(Flags::EXTENSION)).map(|it| files.query.resolver.canonical(&it))
}

pub(super) fn of_files(files: &Layouts, changed: &[FileChange]) -> Changes {
    let (query, mut changes, mut opaque) = (files.query, Changes::default(), Vec::new());
    let families: BTreeSet<_> =
        changed.iter().filter_map(|change| Language::from_path(&change.path)).map(Language::family).collect();
    let read_docs = families.iter().flat_map(|family| family.uses.names_with_read_docs(query.snapshot)).collect();
    let outcomes: Vec<_> = changed.par_iter().map(|change| of_file(files, change, &read_docs)).collect();
    for (FileChange { path, content }, outcome) in changed.iter().zip(outcomes) {
        query.scope.serve_in(path);
        match outcome {
            Ok(of_file) => {
                changes.all.extend(of_file.all);
                changes.is_elsewhere |= of_file.is_elsewhere;
                changes.unread.extend(of_file.unread);
                changes.revised.extend(of_file.revised);
                changes.lost.extend(of_file.lost);
                changes.gained.extend(of_file.gained);
            }
            Err(what) => {
                let is_code =
                    Language::from_path(path).is_some() || matches!(Plain::of(path, ""), Plain::Source(Some(_)));
                let shown = query.show.path(path);
                changes.unread.extend(is_code.then(|| format!("{shown} cannot be compared ({what})")));
                let lost = lost_entry_points(path, content);
                if !lost.is_empty() {
                    changes.unread.push(format!("{shown} has changed or lost {}", some_of(lost)));
                    changes.narrowed_manifests.push(path.clone());
                }
                if files.spreads && !is_code {
                    changes.all.extend(of_data(files, path));
                }
                opaque.push(format!("{} ({what})", query.show.path(path).trim_end_matches('/')));
            }
        }
    }
    note_opaque(query, &opaque);
    changes.compare_moved();
    if files.spreads && !changes.revised.is_empty() {
        changes.all.extend(rerouted::requesters(files, changed));
    }
    if changed.is_empty() {
        query
            .gaps
            .note("nothing has changed in any file; for what is committed, pass the base as `--diff REV`".to_owned());
    }
    if changes.is_elsewhere {
        let message =
            "the new side is not the working tree, so uses are those of the working tree, from indexes and syntax";
        query.gaps.note(message.to_owned());
        query.gaps.add(Gap::new(
            GapKind::Unchecked,
            "uses that only the new side has are not seen",
            "check it out, and ask again",
        ));
    }
    changes
}

/// The code that names a file of data stands in for it. Other code may read it too, so the gap stays.
pub(super) fn of_data(files: &Layouts, path: &Path) -> Vec<Change> {
    let id = files.query.show.file_id(path);
    let readers = data::readers(files.query, path).into_iter();
    readers.map(|(source, span)| Change::through(&id, files.holder(&source, span.start))).collect()
}

fn note_opaque(query: &Query, files: &[String]) {
    if !files.is_empty() {
        let message = format!("what depends on {} cannot be traced", some_of(files));
        query.gaps.add(Gap::new(GapKind::Unanalysed, message, "judge those yourself, or run all the tests"));
    }
}

fn lost_entry_points(path: &Path, content: &DiffContent) -> Vec<String> {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let (Some(family), DiffContent::Text { old: Some(old), new }) = (lang::family_of_manifest(name), content) else {
        return Vec::new();
    };
    let entries = |text: &Text| family.packaging.entry_points(name, text.as_str()).unwrap_or_default();
    let (old, new) = (entries(old), new.as_deref().map(entries).unwrap_or_default());
    old.into_iter().filter(|(key, value)| new.get(key) != Some(value)).map(|(key, _)| format!("`{key}`")).collect()
}

/// Fails with what the file is, if it cannot be analysed.
fn of_file(
    files: &Layouts,
    FileChange { path, content }: &FileChange,
    read_docs: &BTreeSet<String>,
) -> Result<Changes, &'static str> {
    let query = files.query;
    let (old, new) = match content {
        DiffContent::Text { old, new } => (old.as_deref(), new.as_deref()),
        DiffContent::Opaque(what) => return Err(what),
    };
    let same_lines = |a: Option<&Text>, b: Option<&Text>| {
        a.zip(b).map_or(a.is_none() && b.is_none(), |(a, b)| a.as_str().lines().eq(b.as_str().lines()))
    };
    let harmless = || Changes {
        all: vec![Change {
            kind: ChangeKind::Comment,
            symbol: Some(node::module(query, path)),
            cause: None,
            node: None,
            was_exported: false,
        }],
        ..Changes::default()
    };
    let language = Language::from_path(path).or_else(|| Language::from_shebang(new.or(old)?.as_str()));
    let Some(language) = language else {
        let is_harmless = same_lines(old, new) || is_only_prose(query, path, old, new);
        let template = query.snapshot.file(path).filter(|_| !is_harmless && is_template(query, path));
        return match template.and_then(|file| query.resolver.load(file, None).ok()) {
            Some(template) => Ok(Changes {
                all: vec![Change::of(files, ChangeKind::Body, Node::Module(template))],
                ..Changes::default()
            }),
            None if is_harmless => Ok(harmless()),
            None => Err("not source"),
        };
    };
    let empty = Text::new(String::new());
    let parse = |text: Option<&Text>| {
        syntax::extract(language, text.unwrap_or(&empty), Some(&|| query.budget.is_spent())).ok_or("not parsed in time")
    };
    let (old_facts, new_facts) = (parse(old)?, parse(new)?);
    let sides = Sides {
        files,
        path,
        language,
        old: Version { text: old.unwrap_or(&empty), facts: &old_facts },
        new: Version { text: new.unwrap_or(&empty), facts: &new_facts },
        now: query.snapshot.file(path).and_then(|file| query.resolver.load(file, None).ok()),
    };
    let stem = |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let module = stem(path.parent().filter(|_| lang::runs_for_submodules(path)).unwrap_or(path));
    let is_read = |name: Option<&str>| read_docs.contains(name.unwrap_or(&module));
    let comparison = syntax::compare(language, sides.old, sides.new, &is_read).ok_or("not parsed in time")?;
    let mut unread = Vec::new();
    if new_facts.errors.len() > old_facts.errors.len() {
        let message = format!("the parser could not follow all of the new {}", query.show.path(path));
        query.gaps.add(Gap::new(GapKind::SyntaxError, &message, "fix the syntax there"));
        unread.push(message);
    }
    let all = sides.changes(&comparison, (old.is_some(), new.is_some()));
    let on_disk = sides.now.as_ref().map(|it| &*it.text);
    let is_elsewhere = !same_lines(new, on_disk) && (on_disk.is_some() || !path.exists());
    if all.is_empty() {
        return Ok(harmless());
    }
    let Comparison { mut lost, gained, module_changed, rebound_names, dropped_names, .. } = comparison;
    let revised = vec![RevisedFile {
        path: path.clone(),
        is_module_changed: module_changed || !dropped_names.is_empty(),
        is_redeclared: !is_test(query, path) && (module_changed || all.iter().any(Change::may_retype)),
        rebound_names,
        is_offering: sides.passes_on_imports() && !is_test(query, path),
    }];
    lost.retain(|names, _| sides.was_exported(names));
    let gained = gained.into_iter().filter(|_| !is_test(query, path));
    let gained = gained.map(|it| (format!("{}:{}", query.show.file_id(path), it.0.join(".")), it)).collect();
    Ok(Changes { all, is_elsewhere, unread, revised, lost, gained, ..Changes::default() })
}

pub(super) fn is_test(query: &Query, path: &Path) -> bool {
    is_test_path(Path::new(&query.snapshot.display(path)))
}

/// Programs read a page that is a test's data or holds doc tests, or that Rust source includes.
fn is_only_prose(query: &Query, path: &Path, old: Option<&Text>, new: Option<&Text>) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let examples = |text: Option<&Text>| {
        let paragraphs = text.into_iter().flat_map(|it| it.as_str().split("\n\n"));
        paragraphs.filter_map(|it| Some(it.split_once(">>> ")?.1.trim().to_owned())).collect::<Vec<_>>()
    };
    let is_data = is_test(query, path) && !name.starts_with("README");
    Plain::is_documentation(path)
        && !is_data
        && examples(old) == examples(new)
        && query.files.lines_including(path).is_empty()
}
