//! Reads and writes Python's import statements, and `__all__`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::imports::STANDARD_LIBRARY;
use super::moving::{dotted, spellings};
use super::{Python, deferring, is_package};
use crate::base::model::{Role, Span};
use crate::base::text::{CommaList, Text, is_among};
use crate::lang::importing::{Introduction, listed, past_header, relisted, spliced};
use crate::lang::{
    Deferrals, ImportBinding, ImportItem, ImportManner, ImportSite, ImportedName, Importing, Statement, TextEdits,
};
use crate::resolve::{Decl, Resolver, Source};
use crate::syntax::{Container, Expr, Form, ImportStatement, ScopeId, Token};

const FUTURE: &str = "__future__";

impl Importing for Python {
    fn statements(&self, _resolver: &Resolver, source: &Arc<Source>) -> Vec<Statement> {
        let mut offset = 0;
        let lines = source.text.as_str().split_inclusive('\n').map(|line| {
            offset += line.len();
            (offset - line.len(), line.split('#').next().unwrap_or(line).trim_end())
        });
        let future = lines.filter_map(|(start, line)| {
            let feature = line.strip_prefix("from __future__ import ")?;
            let span = Span::from(start..start + line.len());
            let import = ImportedName {
                module: format!("{FUTURE} import {feature}"),
                item: ImportItem::Effect,
                name: String::new(),
                manner: ImportManner::default(),
            };
            source
                .facts
                .comment_or_string_at(span.start)
                .is_none()
                .then(|| Statement { span, bindings: vec![ImportBinding { span, can_be_joined: false, import }] })
        });
        future.chain(source.facts.import_statements.iter().filter_map(|statement| read(source, statement))).collect()
    }

    fn rewrite(&self, text: &Text, statement: &Statement, is_kept: &[bool], added: &[ImportedName]) -> String {
        let items = Vec::from_iter(statement.bindings.iter().map(|binding| binding.span));
        let (first, last) = (items[0], items[items.len() - 1]);
        let inside = match text.slice(Span { end: first.start, ..statement.span }).find('(') {
            Some(at) => Span { start: statement.span.start + at as u32 + 1, end: statement.span.end - 1 },
            None => Span { start: first.start, end: last.end },
        };
        let is_kept = |item| items.iter().zip(is_kept).any(|(&span, &is_kept)| span == item && is_kept);
        let list = CommaList { text: text.as_str(), inside, items: items.clone() };
        spliced(
            text.as_str(),
            statement.span,
            inside,
            &relisted(&list, is_kept, added.iter().map(|it| it.spelled(" as "))),
        )
    }

    fn write(&self, _like: &Source, imports: &[ImportedName]) -> String {
        let ImportedName { module, item, name, .. } = &imports[0];
        match item {
            ImportItem::Module if name == module => format!("import {module}"),
            ImportItem::Module => format!("import {module} as {name}"),
            ImportItem::All => format!("from {module} import *"),
            ImportItem::Effect => format!("from {module}"),
            ImportItem::Named(_) | ImportItem::Default => format!("from {module} import {}", listed(imports, " as ")),
        }
    }

    fn guard_of_types(&self) -> Option<(&'static str, ImportedName)> {
        Some(("if TYPE_CHECKING:", ImportedName::named("typing", "TYPE_CHECKING", ImportManner::default())))
    }

    fn rank(&self, import: &ImportedName) -> u8 {
        match import.module.split('.').next().unwrap_or_default() {
            _ if import.item == ImportItem::Effect => 0,
            "" => 3,
            top if is_among(STANDARD_LIBRARY, top) => 1,
            _ => 2,
        }
    }

    fn start_of_code(&self, source: &Source) -> u32 {
        let is_quoted = |line: &str| line.trim_start_matches('r').starts_with(['"', '\'']);
        let start = past_header(source, |line| is_quoted(line) || line.contains("coding"));
        // The last line of a docstring can have text before its quotes.
        let inside = source.facts.comment_or_string_at(start).filter(|(string, _)| string.start < start);
        inside.map_or(start, |(string, _)| {
            (source.text.line_around(string.end).end + 1).min(source.text.as_str().len() as u32)
        })
    }

    fn end_of_code(&self, source: &Source) -> u32 {
        let text = source.text.as_str();
        text.rfind("\nif __name__ ==").map_or(text.len(), |at| at + 1) as u32
    }

    fn specifier(
        &self,
        resolver: &Resolver,
        importer: ImportSite,
        target: &Arc<Source>,
        like: Option<(&str, &Path)>,
    ) -> Option<String> {
        let leads_there = |specifier: &String| {
            resolver
                .resolve_import(importer.source, specifier)
                .module()
                .is_some_and(|module| module.files.contains(&target.file.path))
        };
        let (written, old) = like.unwrap_or(("", target.path()));
        spellings(&resolver.snapshot, importer.source.path(), written, old, target.path()).into_iter().find(leads_there)
    }

    fn carried(&self, resolver: &Resolver, module: &str, from: &Arc<Source>, to: &Arc<Source>) -> Option<String> {
        let name = module.trim_start_matches('.');
        if name == module || from.path().parent() == to.path().parent() {
            return Some(module.to_owned());
        }
        let target: PathBuf =
            from.path().ancestors().nth(module.len() - name.len())?.join(name.replace('.', "/")).iter().collect();
        spellings(&resolver.snapshot, to.path(), module, &target, &target).into_iter().next()
    }

    fn qualifier(&self, _target: &Source, module: &str, old: Option<&ImportedName>) -> (String, Option<ImportedName>) {
        let manner = old.map(|old| old.manner.clone()).unwrap_or_default();
        let name = module.rsplit('.').next().unwrap_or(module);
        let package = &module[..module.len() - name.len()];
        let is_whole = old.is_some_and(|old| old.item == ImportItem::Module && old.name == old.module);
        let import = match package.strip_suffix('.').filter(|_| !is_whole || module.starts_with('.')) {
            Some(named) => {
                ImportedName::named(if named.trim_matches('.').is_empty() { package } else { named }, name, manner)
            }
            None => {
                ImportedName { module: module.to_owned(), item: ImportItem::Module, name: module.to_owned(), manner }
            }
        };
        (import.name.clone(), Some(import))
    }

    fn path_of(&self, ImportedName { module, item, .. }: &ImportedName) -> String {
        match item {
            ImportItem::Named(name) if module.ends_with('.') => format!("{module}{name}"),
            ImportItem::Named(name) => format!("{module}.{name}"),
            _ => module.clone(),
        }
    }

    fn may_serve_unnamed(
        &self,
        _resolver: &Resolver,
        _source: &Arc<Source>,
        binding: &ImportBinding,
        _code: &[Span],
    ) -> bool {
        binding.import.item == ImportItem::Effect
    }

    fn can_repeat(&self, variable: &Decl, to: &Path) -> bool {
        super::repeating::can_repeat(variable, to)
    }

    fn deferrals(&self, source: &Source) -> Deferrals {
        deferring::deferrals(source)
    }

    fn readers_of_annotations(&self) -> &'static str {
        deferring::READERS_OF_ANNOTATIONS
    }

    fn passing_on(&self, symbol: &Decl) -> Option<ImportManner> {
        (!symbol.name().starts_with('_')).then(ImportManner::default)
    }

    fn listed_at(&self, source: &Source, offset: u32) -> Option<Span> {
        let list = all_of(source).filter(|_| !source.path().ends_with("__init__.py"))?;
        source.facts[list.items].iter().map(|item| item.span).find(|item| item.contains(offset))
    }

    fn relist(&self, source: &Source, _like: &Source, dropped: &[&str], added: &[&str]) -> TextEdits {
        let Some(all) = all_of(source).filter(|_| dropped.is_empty() || !source.path().ends_with("__init__.py")) else {
            return Vec::new();
        };
        let (text, inside) = (&source.text, Span { start: all.span.start + 1, end: all.span.end - 1 });
        let list = CommaList {
            text: text.as_str(),
            inside,
            items: source.facts[all.items].iter().map(|item| item.span).collect(),
        };
        let quote = if list.items.first().is_some_and(|&item| text.slice(item).starts_with('\'')) { '\'' } else { '"' };
        let is_kept = |item| !dropped.contains(&text.slice(item).trim_matches(['"', '\'']));
        let public = added.iter().filter(|name| !name.starts_with('_')).map(|name| format!("{quote}{name}{quote}"));
        let mut new = relisted(&list, is_kept, public);
        new.extend((text.slice(all.span).starts_with('(') && !new.is_empty() && !new.contains(',')).then_some(','));
        Vec::from_iter((new != text.slice(inside)).then_some((inside, new)))
    }

    fn prepare(
        &self,
        _resolver: &Resolver,
        from: &Arc<Source>,
        to: &Arc<Source>,
        code: &[Span],
    ) -> Result<TextEdits, String> {
        let is_in_code = |word: &&str| {
            let is_built_in = |token: &&Token| {
                token.form == Form::Name && token.def.is_none() && from.facts.lookup(token, word).is_empty()
            };
            let mut names = from.tokens_named(word).iter().map(|&id| &from.facts[id]).filter(is_built_in);
            names.any(|name| code.iter().any(|code| code.covers(name.span)))
        };
        let own = ["globals", "__file__", "__package__"];
        let differing = if from.path().parent() == to.path().parent() { &own[..1] } else { &own[..] };
        differing
            .iter()
            .copied()
            .find(is_in_code)
            .map_or(Ok(Vec::new()), |word| Err(format!("`{word}` would mean something else there")))
    }

    fn introduce(&self, resolver: &Resolver, path: &Path, _like: &Arc<Source>) -> Result<Introduction, String> {
        let snapshot = &resolver.snapshot;
        dotted(snapshot, path).ok_or("no import could name that file")?;
        let new: Vec<_> = path.ancestors().skip(1).take_while(|folder| !folder.exists()).collect();
        let is_in_package = new.last().and_then(|top| top.parent()).is_some_and(|folder| is_package(snapshot, folder));
        let marks = new.iter().map(|folder| folder.join("__init__.py")).filter(|mark| is_in_package && mark != path);
        Ok(Introduction { companions: marks.collect(), ..Introduction::default() })
    }
}

fn read(source: &Source, statement: &ImportStatement) -> Option<Statement> {
    let (facts, text, span) = (&source.facts, &source.text, statement.whole);
    let manner = ImportManner { is_for_types: is_for_types(text, span.start), ..ImportManner::default() };
    let from = text.slice(span).strip_prefix("from").and_then(|rest| rest.split_whitespace().next());
    let specifiers = Span::outermost(facts.imports.iter().copied().filter(|&it| span.covers(it)).collect());
    let binding = |(index, &name): (usize, &crate::syntax::DefId)| {
        let def = &facts[name];
        let (span, module, item) = if let (Some(module), Expr::Token(item)) = (from, def.value) {
            (def.whole, module, ImportItem::Named(source.word(item).to_owned()))
        } else {
            let specifier = *specifiers.get(index)?;
            (Span { end: specifier.end.max(def.name.end), ..specifier }, text.slice(specifier), ImportItem::Module)
        };
        let is_whole = item == ImportItem::Module && def.name.start == span.start;
        let name = if is_whole { module } else { text.slice(def.name) }.to_owned();
        Some(ImportBinding {
            span,
            can_be_joined: item != ImportItem::Module,
            import: ImportedName { module: module.to_owned(), item, name, manner: manner.clone() },
        })
    };
    let bindings = if statement.names.is_empty() {
        vec![ImportBinding {
            span,
            can_be_joined: false,
            import: ImportedName { module: from?.to_owned(), item: ImportItem::All, name: String::new(), manner },
        }]
    } else {
        statement.names.iter().enumerate().map(binding).collect::<Option<_>>()?
    };
    Some(Statement { span, bindings })
}

/// Whether the statement at `offset` is right below a top-level `if TYPE_CHECKING:`.
fn is_for_types(text: &Text, offset: u32) -> bool {
    let mut above = text.as_str()[..offset as usize].lines().rev();
    let is_top_level = |line: &&str| line.starts_with(|c: char| !c.is_whitespace() && c != '#');
    text.line_around(offset).start < offset
        && above
            .find(is_top_level)
            .is_some_and(|line| line.starts_with("if ") && line.contains("TYPE_CHECKING:") && !line.contains("not "))
}

/// The list that `__all__` is, where it is written in brackets.
fn all_of(source: &Source) -> Option<&Container> {
    let facts = &source.facts;
    let Expr::Container(list) = facts[*facts.bound_in(ScopeId::FILE, "__all__").first()?].value else { return None };
    let is_plain = facts.tokens_in(facts[list].span).all(|(_, token)| token.role == Role::Export);
    Some(&facts[list]).filter(|list| is_plain && source.text.slice(list.span).starts_with(['[', '(']))
}
