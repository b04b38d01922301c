//! Keeps a move from making a cycle of imports, where an import is only needed for types or once a function runs.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Relocation;
use super::loading::run_on_loading;
use crate::base::model::{Result, Span, SymbolKind};
use crate::lang::{ImportItem, ImportManner, ImportedName, Traits};
use crate::refactor::extents::indentation;
use crate::refactor::files::is_taken_from;
use crate::refactor::imports::FileImports;
use crate::refactor::links::{self, ImportGraph};
use crate::resolve::Source;
use crate::syntax::{Form, ScopeId};

/// What takes the place of one import at the top of a file.
#[derive(Default)]
struct Deferral {
    is_for_types: bool,
    /// The functions that get it, each with the file that it is in now.
    bodies: Vec<(Arc<Source>, Span)>,
}

impl Relocation<'_, '_> {
    /// A cycle that is left is refused: here if other symbols could move along, and otherwise when the plan is checked.
    pub(super) fn avoid_cycles(&mut self) -> Result<()> {
        if self.from.has(Traits::MODULES_ARE_ITEMS) {
            return Ok(());
        }
        let (query, from, to) = (self.draft.query, Arc::clone(&self.from), Arc::clone(&self.to));
        self.files.drop_orphans(query);
        let mut users = Vec::from_iter(self.files.iter().map(|file| Arc::clone(&file.source)));
        users.sort_by_key(|user| (*user != to, *user != from));
        let mut graph = ImportGraph::new(self.resolver);
        for user in &users {
            graph.set(user, self.planned_imports(user));
        }
        // An import for types changes less, so it is tried everywhere first.
        for may_enter in [false, true] {
            for user in &users {
                self.defer_imports(&mut graph, user, may_enter)?;
            }
        }
        let is_from = |source: &Arc<Source>| self.rules.share_names(source, &from);
        let had_it = links::imported_by(query.resolver, &to).iter().any(is_from);
        let needs_it = !is_from(&to) && !had_it && graph.edges_of(&to).iter().any(is_from);
        let Some(way) = graph.way(vec![Arc::clone(&from)], &to).filter(|_| needs_it) else { return Ok(()) };
        match Vec::from_iter(self.companions()).join(", ") {
            none if none.is_empty() => Ok(()),
            names => Err(links::refusal(query, &to, &way, &format!("move these along with it: {names}"))),
        }
    }

    fn planned_imports(&mut self, user: &Arc<Source>) -> Vec<Arc<Source>> {
        let resolver = self.draft.query.resolver;
        let Some(imports) = &self.files.of(resolver, user).imports else { return Vec::new() };
        let kept = links::loaded_by(resolver, user, imports);
        self.added_to(user).into_iter().map(|(_, target)| target).chain(kept).collect()
    }

    /// The new imports that load a file of the workspace, each with that.
    pub(super) fn added_to(&mut self, user: &Arc<Source>) -> Vec<(ImportedName, Arc<Source>)> {
        let resolver = self.resolver;
        let target_of = |import: &ImportedName| {
            let module = resolver.resolve_import(user, &import.module).module()?;
            let submodule = match &import.item {
                ImportItem::Named(name) if user.has(Traits::PACKAGES_RUN) => resolver.submodule(&module, name),
                _ => None,
            };
            let file = resolver.snapshot.file(submodule.unwrap_or(module).files.first()?)?;
            Some((import.clone(), resolver.load(file, None).ok()?))
        };
        let added = self.files.of(self.draft.query.resolver, user).imports.iter().flat_map(FileImports::added);
        added
            .filter(|import| !import.manner.is_for_types && !links::is_settled(resolver, user, import))
            .filter_map(target_of)
            .collect()
    }

    /// With `may_enter`, an import can go into the functions that need it.
    fn defer_imports(&mut self, graph: &mut ImportGraph, user: &Arc<Source>, may_enter: bool) -> Result<()> {
        let (query, mut added) = (self.draft.query, self.added_to(user));
        added.sort_by(|(_, a), (_, b)| a.path().cmp(b.path()));
        let mut lines: BTreeMap<_, (Arc<Source>, Vec<String>)> = BTreeMap::new();
        for group in added.chunk_by(|(_, a), (_, b)| a.path() == b.path()) {
            let target = &group[0].1;
            let defer = |_| group.iter().map(|(import, _)| self.deferral(user, import)).collect::<Option<Vec<_>>>();
            let Some(deferrals) = graph.way(vec![Arc::clone(target)], user).and_then(defer) else { continue };
            let bodies = Vec::from_iter(deferrals.iter().flat_map(|it| &it.bodies));
            let is_loaded_anyway = links::loaded_by(query.resolver, user, self.imports(user)?).contains(target);
            let is_sound = bodies.is_empty() || (may_enter && !self.may_run_early(graph, target, &bodies));
            if is_loaded_anyway || !is_sound {
                continue;
            }
            for ((import, _), Deferral { is_for_types, bodies }) in group.iter().zip(deferrals) {
                let line = self.rules.write(user, std::slice::from_ref(import));
                let imports = self.imports(user)?;
                imports.withdraw(import);
                if is_for_types {
                    let manner = ImportManner { is_for_types, ..ImportManner::default() };
                    imports.add(ImportedName { manner, ..import.clone() }, None);
                }
                let place = if bodies.is_empty() { "for types only" } else { "within the functions that use it" };
                let shown = query.show.path(user.path());
                query.gaps.note(format!("{shown} imports `{}` {place}, to avoid a cycle of imports", import.name));
                for (source, body) in bodies {
                    let key = (Arc::clone(&source.file.path), body.start);
                    lines.entry(key).or_insert_with(|| (source, Vec::new())).1.push(line.clone());
                }
            }
            graph.set(user, self.planned_imports(user));
        }
        for ((_, start), (source, lines)) in lines {
            let margin = indentation(&source, start);
            let text = String::from_iter(lines.iter().flat_map(|line| [margin, line, "\n"]));
            self.edit(&source, Span { start, end: start }, text + "\n");
        }
        Ok(())
    }

    /// Nothing, if the file needs the name as it is loaded, or offers it to others.
    fn deferral(&self, user: &Arc<Source>, import: &ImportedName) -> Option<Deferral> {
        let (query, name) = (self.draft.query, import.name.as_str());
        let is_plain = matches!(import.item, ImportItem::Named(_)) && import.manner == ImportManner::default();
        (is_plain && user.has(Traits::PACKAGES_RUN)).then_some(())?;
        let is_offered = self.rules.stands_for_folder(user) && *user != self.to;
        (!is_offered && (*user == self.from || !is_taken_from(query, user, name))).then_some(())?;
        let mut deferral = Deferral::default();
        let incoming = Some((&self.from, true)).filter(|_| *user == self.to);
        for (source, is_moved) in [(user, false)].into_iter().chain(incoming) {
            let (facts, deferrals) = (&source.facts, self.rules.deferrals(source));
            for token in source.tokens_named(name).iter().map(|&id| &facts[id]) {
                let is_use = token.form == Form::Name
                    && self.is_moved(source, token.span) == is_moved
                    && facts.import_statement_at(token.span.start).is_none()
                    && facts.lookup(token, name).iter().chain(&token.def).all(|&def| facts[def].scope == ScopeId::FILE);
                let covers = |span: &&Span| span.covers(token.span);
                match deferrals.bodies.iter().find(covers) {
                    _ if !is_use => {}
                    Some(&body) if !deferral.bodies.contains(&(Arc::clone(source), body)) => {
                        deferral.bodies.push((Arc::clone(source), body));
                    }
                    Some(_) => {}
                    None => deferral.is_for_types = deferrals.annotations.iter().find(covers).map(|_| true)?,
                }
            }
        }
        let is_sound = if deferral.is_for_types { !self.are_annotations_read() } else { !deferral.bodies.is_empty() };
        is_sound.then_some(deferral)
    }

    fn are_annotations_read(&self) -> bool {
        let readers = BTreeSet::from_iter(self.rules.readers_of_annotations().split_whitespace().map(str::to_owned));
        let is_read = |family| !self.draft.query.files.of_family_holding(&readers, family).is_empty();
        readers.is_empty() || self.from.family().is_none_or(is_read)
    }

    /// Whether one of the functions may be called while `target` is only partly loaded.
    fn may_run_early(&self, graph: &mut ImportGraph, target: &Arc<Source>, bodies: &[&(Arc<Source>, Span)]) -> bool {
        let mut sources = graph.loaded_with(target);
        // The code that moves is still in the text of the file that it leaves.
        sources.push(Arc::clone(&self.from));
        let run = run_on_loading(&sources);
        bodies.iter().any(|(source, body)| {
            source.top_level().find(|(_, def)| def.whole.covers(*body)).is_none_or(|(name, _)| run.contains(name))
        })
    }

    /// What the code needs of its file, directly or not. With that, it would not have to import the file.
    fn companions(&self) -> BTreeSet<String> {
        let (from, facts) = (&self.from, &self.from.facts);
        let (mut pending, mut found) = (self.code.clone(), BTreeSet::new());
        let annotations = if self.are_annotations_read() { Vec::new() } else { self.rules.deferrals(from).annotations };
        while let Some(code) = pending.pop() {
            let is_evaluated = |span| !annotations.iter().any(|annotation| annotation.covers(span));
            let names = facts.tokens_in(code).filter(|(_, token)| token.form == Form::Name && is_evaluated(token.span));
            for def in names.flat_map(|(id, token)| facts.lookup(token, from.word(id))).map(|def| &facts[def]) {
                let stays = def.scope == ScopeId::FILE
                    && def.kind != SymbolKind::Import
                    && facts.import_statement_at(def.name.start).is_none()
                    && !self.repeated.contains(&def.whole)
                    && !self.is_moved(from, def.name);
                if stays && found.insert(format!("`{}`", from.text.slice(def.name))) {
                    pending.push(def.whole);
                }
            }
        }
        found
    }
}
