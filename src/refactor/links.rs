//! Checks a plan that rewrites imports: every name still resolves, and no new cycle of imports arises.

use std::collections::{BTreeSet, VecDeque};
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::imports::FileImports;
use super::preview::Preview;
use crate::base::model::{Error, ErrorKind, Result, SymbolKind, some_of};
use crate::base::text::is_among;
use crate::lang::{self, ImportItem, ImportedName, Traits};
use crate::query::Query;
use crate::resolve::{Doubt, Resolution, Resolver, Source};
use crate::syntax::{DefId, Form, ScopeId, TokenId};

/// The blockers. A cycle refuses the plan.
pub(super) fn check(preview: &Preview) -> Result<Vec<String>> {
    let (draft, query) = (preview.draft, preview.draft.query);
    let touched = draft.edits.values().map(|(source, _)| source).chain(draft.users.values());
    let before = Vec::from_iter(touched.cloned());
    let created = draft.created.keys().filter_map(|path| preview.resolver.source_at(path));
    let after = Vec::from_iter(before.iter().filter_map(|source| preview.after(source)).chain(created));
    let mut graph = ImportGraph::new(&preview.resolver);
    for source in query.gaps.in_time(&after).filter(|source| !source.has(Traits::MODULES_ARE_ITEMS)) {
        let had = query.snapshot.file(source.path()).and_then(|file| query.resolver.load(file, None).ok());
        let had = had.map(|source| imported_by(query.resolver, &source)).unwrap_or_default();
        let new = Vec::from_iter(
            graph.edges_of(source).into_iter().filter(|target| had.iter().all(|known| known.path() != target.path())),
        );
        if let Some(cycle) = graph.way(new, source) {
            return Err(refusal(query, source, &cycle, "choose another file"));
        }
    }
    let known: BTreeSet<_> =
        before.iter().flat_map(|source| unresolved(query.resolver, source).map(|it| source.word(it))).collect();
    let lost = after.iter().flat_map(|source| {
        let is_given = |word| {
            source
                .language
                .and_then(|language| language.editing.importing())
                .is_some_and(|rules| is_among(rules.given_names(), word))
        };
        let tokens = unresolved(&preview.resolver, source)
            .filter(move |&it| !is_given(source.word(it)))
            .filter(|&it| !known.contains(source.word(it)));
        tokens.map(|it| format!("`{}` at {}", source.word(it), draft.place(source, source.facts[it].span.start)))
    });
    let lost = some_of(lost.collect::<BTreeSet<_>>());
    Ok(Vec::from_iter((!lost.is_empty()).then(|| format!("with the edits in place, these would not resolve: {lost}"))))
}

/// `way` leads from what `source` would import back to that.
pub(super) fn refusal(query: &Query, source: &Arc<Source>, way: &[Arc<Source>], advice: &str) -> Error {
    let files = Vec::from_iter([source].into_iter().chain(way).map(|it| query.show.path(it.path())));
    ErrorKind::Refused.because(format!("that would make a cycle of imports: {}; {advice}", files.join(" -> ")))
}

fn unresolved<'a>(resolver: &'a Resolver, source: &'a Arc<Source>) -> impl Iterator<Item = TokenId> + 'a {
    let is_lost = |it: &Resolution| matches!(it, Resolution::Unknown { doubt: Doubt::Unbound | Doubt::Import(_), .. });
    let names = source
        .facts
        .tokens()
        .filter(|(_, token)| matches!(token.form, Form::Name | Form::Import { .. } | Form::Member(_)));
    // A blank names nothing, even where its file has a constant `_`.
    names.map(|(id, _)| id).filter(|&id| source.word(id) != "_" || !source.has(Traits::COMPILED)).filter(move |&id| {
        Some(resolver.resolve(source, id)).is_some_and(|all| !all.is_empty() && all.iter().all(is_lost))
    })
}

pub(super) struct ImportGraph<'a> {
    resolver: &'a Resolver,
    edges: FxHashMap<Arc<Path>, Vec<Arc<Source>>>,
}

impl<'a> ImportGraph<'a> {
    pub fn new(resolver: &'a Resolver) -> ImportGraph<'a> {
        ImportGraph { resolver, edges: FxHashMap::default() }
    }

    /// Takes these for what a file imports, whatever its text says.
    pub fn set(&mut self, source: &Source, targets: Vec<Arc<Source>>) {
        self.edges.insert(Arc::clone(&source.file.path), targets);
    }

    /// All that is loaded with `start`, and that itself.
    pub fn loaded_with(&mut self, start: &Arc<Source>) -> Vec<Arc<Source>> {
        let (mut all, mut next) = (vec![Arc::clone(start)], 0);
        let mut seen = BTreeSet::from([Arc::clone(&start.file.path)]);
        while let Some(source) = all.get(next).cloned() {
            all.extend(self.edges_of(&source).into_iter().filter(|it| seen.insert(Arc::clone(&it.file.path))));
            next += 1;
        }
        // Their functions can be called, though they were started earlier.
        let packages = Vec::from_iter(all.iter().flat_map(|source| packages_around(self.resolver, source)));
        all.extend(packages.into_iter().filter(|package| seen.insert(Arc::clone(&package.file.path))));
        all
    }

    pub fn edges_of(&mut self, source: &Arc<Source>) -> Vec<Arc<Source>> {
        self.edges.entry(Arc::clone(&source.file.path)).or_insert_with(|| imported_by(self.resolver, source)).clone()
    }

    /// The shortest way from one of `starts` to the module of `goal`.
    pub fn way(&mut self, starts: Vec<Arc<Source>>, goal: &Source) -> Option<Vec<Arc<Source>>> {
        let rules = goal.language?.editing.importing()?;
        let mut seen: BTreeSet<_> = starts.iter().map(|it| Arc::clone(&it.file.path)).collect();
        let mut ways = VecDeque::from_iter(starts.into_iter().map(|start| vec![start]));
        while let Some(way) = ways.pop_front() {
            if rules.share_names(&way[way.len() - 1], goal) {
                return Some(way);
            }
            let next =
                self.edges_of(&way[way.len() - 1]).into_iter().filter(|next| seen.insert(Arc::clone(&next.file.path)));
            ways.extend(next.map(|next| [&way[..], &[next]].concat()));
        }
        None
    }
}

/// The files of the workspace that have to be loaded for `source` to be.
pub(super) fn imported_by(resolver: &Resolver, source: &Arc<Source>) -> Vec<Arc<Source>> {
    FileImports::of(resolver, source).map(|imports| loaded_by(resolver, source, &imports)).unwrap_or_default()
}

/// The same, for the imports that it keeps.
pub(super) fn loaded_by(resolver: &Resolver, source: &Arc<Source>, imports: &FileImports) -> Vec<Arc<Source>> {
    let mut files = BTreeSet::new();
    for id in imports
        .ids()
        .filter(|&id| imports.scope_of(id.statement) == ScopeId::FILE && !imports[id].import.manner.is_for_types)
    {
        let (import, meaning) = (&imports[id].import, imports.meaning(resolver, id));
        let is_erased = |it: &Resolution| {
            it.symbol().is_some_and(|it| {
                it.source.has(Traits::ERASED_TYPES) && matches!(it.kind(), SymbolKind::Interface | SymbolKind::Type)
            })
        };
        // To import a module of a package takes nothing that the package defines.
        let submodule = meaning
            .iter()
            .cloned()
            .find_map(Resolution::into_module)
            .filter(|_| matches!(import.item, ImportItem::Named(_)) && source.has(Traits::PACKAGES_RUN));
        if (meaning.is_empty() || !meaning.iter().all(is_erased)) && !is_settled(resolver, source, import) {
            files.extend(
                submodule
                    .or_else(|| resolver.resolve_import(source, &import.module).module())
                    .into_iter()
                    .flat_map(|it| it.files),
            );
        }
    }
    let inline = imports.rules.loads_in_passing(source).into_iter().filter(|&specifier| !imports.holds(specifier));
    let modules = inline.filter_map(|specifier| resolver.resolve_import(source, source.text.slice(specifier)).module());
    files.extend(modules.flat_map(|module| module.files));
    let loaded = files.iter().filter_map(|path| resolver.load(resolver.snapshot.file(path)?, None).ok());
    loaded.filter(|it| it != source && !it.is_stub()).collect()
}

/// Whether an import takes a name that a package around `user` defines before it can load any of its modules. That
/// package is always started first, so the name is there whichever way `user` is loaded.
pub(super) fn is_settled(resolver: &Resolver, user: &Source, import: &ImportedName) -> bool {
    let (ImportItem::Named(name), true) = (&import.item, user.has(Traits::PACKAGES_RUN)) else { return false };
    let module = resolver.resolve_import(user, &import.module).module().unwrap_or_default();
    let Some(package) = packages_around(resolver, user).find(|package| module.files.contains(&package.file.path))
    else {
        return false;
    };
    let (facts, defs) = (&package.facts, package.facts.bound_in(ScopeId::FILE, name));
    let is_own = |&def: &DefId| facts[def].kind != SymbolKind::Import;
    let Some(end) = defs.iter().map(|&def| facts[def].whole.end).max().filter(|_| defs.iter().all(is_own)) else {
        return false;
    };
    let folder = package.path().parent().unwrap_or(package.path());
    // Only the files right outside are read, so one that imports any more of the workspace counts as leading back.
    let own_modules = |source: &Source, end: u32| {
        let specifiers = source.facts.imports.iter().filter(|specifier| specifier.start < end);
        let modules = specifiers.filter_map(|&at| resolver.resolve_import(source, source.text.slice(at)).module());
        Vec::from_iter(modules.flat_map(|module| module.files))
    };
    own_modules(&package, end).iter().all(|file| {
        !file.starts_with(folder)
            && resolver.source_at(file).is_some_and(|other| own_modules(&other, u32::MAX).is_empty())
    })
}

/// The files that are run before a module, for the folders that it is in.
fn packages_around<'a>(resolver: &'a Resolver, module: &'a Source) -> impl Iterator<Item = Arc<Source>> + 'a {
    let package_in = |folder: &Path| {
        let mut files = resolver.snapshot.files_under(folder).iter();
        let file = files.find(|file| file.path.parent() == Some(folder) && lang::runs_for_submodules(&file.path))?;
        resolver.load(file, None).ok()
    };
    let folders = module.path().ancestors().skip(1).filter(|_| module.has(Traits::PACKAGES_RUN));
    folders.map_while(package_in).filter(|package| package.path() != module.path())
}
