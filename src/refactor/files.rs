//! Gathers what becomes of each file when code leaves it or enters it, and drops the imports that it no longer needs.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::draft::Draft;
use super::extents::{is_blank, removal};
use super::imports::{BindingId, FileImports};
use crate::base::model::Span;
use crate::edit::{Edit, Edits};
use crate::lang::{ImportItem, TextEdits, Traits};
use crate::query::Query;
use crate::resolve::{Resolution, Resolver, Source};
use crate::syntax::{Expr, Form, ScopeId, TokenId};
use crate::workspace::File;

#[derive(Default)]
pub(super) struct ChangedFiles(BTreeMap<Arc<Path>, ChangedFile>);

pub(super) struct ChangedFile {
    pub source: Arc<Source>,
    pub imports: Option<FileImports>,
    pub edits: TextEdits,
    /// The statements that go, with their lines.
    pub cuts: Vec<Span>,
    /// The other stretches whose names are no longer uses.
    pub gone: Vec<Span>,
    /// The imports that another file is to take from this one.
    pub kept: Vec<BindingId>,
    /// The names that leave its lists of exports, and those that it has to offer from now on.
    pub unlisted: Vec<String>,
    pub listed: Vec<String>,
}

impl ChangedFiles {
    pub fn of(&mut self, resolver: &Resolver, source: &Arc<Source>) -> &mut ChangedFile {
        self.0.entry(Arc::clone(&source.file.path)).or_insert_with(|| ChangedFile {
            source: Arc::clone(source),
            imports: FileImports::of(resolver, source),
            edits: Vec::new(),
            cuts: Vec::new(),
            gone: Vec::new(),
            kept: Vec::new(),
            unlisted: Vec::new(),
            listed: Vec::new(),
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = &ChangedFile> {
        self.0.values()
    }

    pub fn drop_orphans(&mut self, query: &Query) {
        self.0.values_mut().for_each(|file| file.drop_orphans(query));
    }

    /// New imports take after a file's own, or else after those of `like`.
    pub fn write(self, draft: &mut Draft, like: &Source) {
        for (path, mut file) in self.0 {
            file.relist(like);
            file.drop_orphans(draft.query);
            let (source, edits) = (Arc::clone(&file.source), file.finish(like));
            match draft.created.get_mut(&*path) {
                Some(text) => *text = edits.apply(text).expect("they were made for this text"),
                None if draft.removed.iter().any(|it| it.path == path) => {}
                None => edits.iter().for_each(|Edit { span, text }| draft.edit(&source, *span, text)),
            }
        }
    }
}

impl ChangedFile {
    /// Takes out a part of a statement.
    pub fn cut_within(&mut self, span: Span) {
        self.gone.push(span);
        self.edits.push((span, String::new()));
    }

    pub fn is_gone(&self, span: Span) -> bool {
        self.cuts.iter().chain(&self.gone).any(|gone| gone.covers(span))
    }

    /// Whether the file's own code, or any other file, is left to use an import.
    pub fn needs(&self, query: &Query, id: BindingId) -> bool {
        let Some(imports) = &self.imports else { return true };
        let (source, binding) = (&self.source, &imports[id]);
        let mut bounds = Vec::from_iter(
            self.cuts.iter().flat_map(|cut| [cut.start, cut.end]).chain([0, source.text.as_str().len() as u32]),
        );
        bounds.sort_unstable();
        let left = Vec::from_iter(bounds.chunks_exact(2).map(|pair| Span { start: pair[0], end: pair[1] }));
        let is_open = source.has(Traits::EXPORTS_EVERYTHING)
            && !source.has(Traits::FOLDER_IS_PACKAGE)
            && imports.scope_of(id.statement) == ScopeId::FILE;
        self.kept.contains(&id)
            || binding.import.manner.passed_on.is_some()
            || binding.import.manner.is_only_passed_on
            || imports.uses_of(id).any(|span| !self.is_gone(span))
            || imports.rules.may_serve_unnamed(query.resolver, source, binding, &left)
            || (is_open
                && !source.has(Traits::COMPILED)
                && imports.rules.stands_for_folder(source)
                && binding.import.module.starts_with('.'))
            || (is_open && is_taken_from(query, source, &binding.import.name))
    }

    pub fn drop_imports(&mut self, ids: impl IntoIterator<Item = BindingId>) {
        if let Some(imports) = &mut self.imports {
            ids.into_iter().for_each(|id| imports.drop(id));
        }
    }

    fn relist(&mut self, like: &Source) {
        let (source, is_changed) = (&self.source, !self.unlisted.is_empty() || !self.listed.is_empty());
        let Some(rules) = source.language.and_then(|language| language.editing.importing()).filter(|_| is_changed)
        else {
            return;
        };
        let [dropped, added] =
            [&self.unlisted, &self.listed].map(|names| Vec::from_iter(names.iter().map(String::as_str)));
        for (span, text) in rules.relist(source, like, &dropped, &added) {
            let is_statement =
                text.is_empty() && !source.text.as_str()[..span.range().start].ends_with(['{', '[', '(']);
            if is_statement { self.cuts.push(span) } else { self.edits.push((span, text)) }
        }
    }

    fn drop_orphans(&mut self, query: &Query) {
        let Some(imports) = self.imports.as_ref().filter(|_| !self.cuts.is_empty() || !self.gone.is_empty()) else {
            return;
        };
        let served = |&id: &BindingId| {
            !self.is_gone(imports[id].span)
                && (imports.uses_of(id).next().is_some()
                    || imports.rules.may_serve_unnamed(query.resolver, &self.source, &imports[id], &self.cuts))
        };
        let is_run = |&id: &BindingId| {
            let is_last = imports
                .ids()
                .filter(|&other| imports[other].import.module == imports[id].import.module)
                .all(|other| served(&other) && !self.needs(query, other));
            is_last && !imports[id].import.manner.is_for_types && acts_when_imported(query.resolver, imports, id)
        };
        let orphans =
            Vec::from_iter(imports.ids().filter(served).filter(|&id| !self.needs(query, id)).filter(|id| !is_run(id)));
        self.drop_imports(orphans);
    }

    fn finish(self, like: &Source) -> Edits {
        let ChangedFile { source, imports, edits: others, mut cuts, .. } = self;
        let like = if source.facts.imports.is_empty() { like } else { &source };
        let (mut all, emptied) = imports.map(|imports| imports.edits(like)).unwrap_or_default();
        all.retain(|(span, _)| !cuts.iter().any(|cut| cut.start < span.start && span.end <= cut.end));
        all.extend(others);
        cuts.extend(emptied);
        let mut cuts = Span::outermost(cuts);
        cuts.dedup_by(|next, last| {
            let is_adjacent = is_blank(source.text.slice(Span { start: last.end, end: next.start.max(last.end) }));
            last.end = if is_adjacent { next.end } else { last.end };
            is_adjacent
        });
        all.extend(cuts.into_iter().map(|cut| removal(&source, cut)));
        all.sort_by_key(|(span, _)| (span.start, span.end));
        all.dedup();
        // Two texts can be for one place, and one can be for a place that goes with a cut.
        all.dedup_by(|(next, later), (last, text)| {
            let meets = next.start < last.end || next == last;
            if meets {
                last.end = last.end.max(next.end);
                text.push_str(later);
            }
            meets
        });
        let mut edits = Edits::default();
        for (span, text) in all {
            edits.add(Edit { span, text });
        }
        edits
    }
}

/// Whether a name is looked up in `module` itself, and not in some other file that has it from there.
pub(super) fn looks_in(resolver: &Resolver, source: &Arc<Source>, token: TokenId, module: &Source) -> bool {
    let is_it = |expr| {
        resolver
            .resolve_expr(source, expr)
            .iter()
            .any(|it| matches!(it, Resolution::Module(it) if it.files.contains(&module.file.path)))
    };
    let facts = &source.facts;
    match facts[token].form {
        Form::Member(receiver) => is_it(receiver),
        Form::Import { module, .. } => is_it(Expr::Module(module)),
        Form::Name => {
            let is_around = |scope: ScopeId| facts[scope].span.covers(facts[token].span);
            facts.lookup(&facts[token], source.word(token)).is_empty()
                && facts.stars.iter().any(|&(scope, star)| is_around(scope) && is_it(star))
        }
        _ => false,
    }
}

/// Whether another file takes a name from `module`, or a string names it there.
pub(super) fn is_taken_from(query: &Query, module: &Arc<Source>, name: &str) -> bool {
    let Some(family) = module.family().filter(|_| !name.is_empty()) else { return false };
    let spellings = query.resolver.spellings(&module.file);
    let is_near = |file: &Arc<File>| {
        module.has(Traits::MODULES_ARE_ITEMS)
            || query.files.scan(&spellings.iter().cloned().collect()).found.iter().any(|it| it.path == file.path)
    };
    let mut files = query.files.of_family_holding(&[name.to_owned()].into(), family);
    files.retain(is_near);
    let dotted = module
        .language
        .and_then(|language| language.imports.loaded_name(module))
        .map(|module| format!("{module}.{name}"));
    query.files.load(&files, true).iter().filter(|source| *source != module).any(|source| {
        source.tokens_named(name).iter().any(|&token| looks_in(query.resolver, source, token, module))
            || dotted.as_ref().is_some_and(|dotted| source.text.as_str().contains(dotted))
    })
}

/// Whether an import is of a module of the workspace that registers something as it is run.
fn acts_when_imported(resolver: &Resolver, imports: &FileImports, id: BindingId) -> bool {
    let home = |resolution: Resolution| match resolution {
        Resolution::Module(module) => resolver.source_at(module.files.first()?),
        other => other.symbol().map(|symbol| Arc::clone(&symbol.source)),
    };
    let acts = |source: Arc<Source>| {
        let is_method = |expr| {
            source.facts.last_name(expr).is_some_and(|name| {
                matches!(source.facts[name].form, Form::Member(on) if on.token().is_some_and(|on| {
                    resolver.resolve(&source, on).iter().any(|it| it.symbol().is_some_and(|it| !it.source.is_foreign()))
                }))
            })
        };
        source.has(Traits::DECORATORS_ARE_CALLS)
            && !source.is_foreign()
            && source.top_level().flat_map(|(_, def)| &def.decorators).any(|it| is_method(it.value))
    };
    imports[id].import.item != ImportItem::All && imports.meaning(resolver, id).into_iter().filter_map(home).any(acts)
}
