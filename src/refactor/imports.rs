//! The imports of one file: which of them a name uses, and what becomes of their statements.

use std::sync::Arc;

use super::extents::indentation;
use crate::base::model::{Span, SymbolKind};
use crate::base::text::is_word_char;
use crate::lang::{ImportBinding, ImportItem, ImportedName, Importing, Statement, TextEdits, Traits};
use crate::resolve::{Resolution, Resolver, Source};
use crate::syntax::{DefId, Expr, Flags, Form, ScopeId, TokenId, TokenMarks};

/// The definitions that a name can mean. A variable does not hide the module in `ptr::copy(ptr)`, or a macro.
pub(super) fn meant_by(source: &Source, id: TokenId) -> Vec<DefId> {
    let (facts, token) = (&source.facts, &source.facts[id]);
    let mut defs = facts.lookup(token, source.word(id));
    let is_variable = |def: &DefId| facts[*def].is(Flags::FRESH);
    let is_item = token.marks.intersects(TokenMarks::STARTS_PATH | TokenMarks::IS_MACRO);
    if is_item && source.has(Traits::MODULES_ARE_ITEMS) && defs.iter().any(is_variable) {
        let around = facts.around(token.scope).flat_map(|scope| facts.bound_in(scope, source.word(id)));
        defs = Vec::from_iter(around.copied().find(|def| !is_variable(def)));
    }
    defs
}

pub(super) struct FileImports {
    source: Arc<Source>,
    pub rules: &'static dyn Importing,
    statements: Vec<Statement>,
    dropped: Vec<BindingId>,
    /// Each with the statement whose place it needs, unless it is for the whole file.
    added: Vec<(ImportedName, Option<usize>)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct BindingId {
    pub statement: usize,
    index: usize,
}

/// What goes into and around one statement.
#[derive(Default, Clone)]
struct Additions {
    joined: Vec<ImportedName>,
    before: Vec<ImportedName>,
    after: Vec<ImportedName>,
}

impl std::ops::Index<BindingId> for FileImports {
    type Output = ImportBinding;

    fn index(&self, id: BindingId) -> &ImportBinding {
        &self.statements[id.statement].bindings[id.index]
    }
}

impl FileImports {
    /// Nothing, for a file whose imports symnav does not write.
    pub fn of(resolver: &Resolver, source: &Arc<Source>) -> Option<FileImports> {
        let rules = source.language.filter(|language| !language.is_notebook())?.editing.importing()?;
        let statements = rules.statements(resolver, source);
        Some(FileImports { source: Arc::clone(source), rules, statements, dropped: Vec::new(), added: Vec::new() })
    }

    /// Those that are not dropped.
    pub fn ids(&self) -> impl Iterator<Item = BindingId> {
        let of_statement = |(statement, it): (usize, &Statement)| {
            (0..it.bindings.len()).map(move |index| BindingId { statement, index })
        };
        self.statements.iter().enumerate().flat_map(of_statement).filter(|id| !self.dropped.contains(id))
    }

    pub fn at(&self, offset: u32) -> Option<BindingId> {
        self.ids().find(|&id| self[id].span.contains(offset))
    }

    /// Whether `span` is in one of the statements.
    pub fn holds(&self, span: Span) -> bool {
        self.statements.iter().any(|statement| statement.span.covers(span))
    }

    /// Whether the statement around `span` has lost an import.
    pub fn has_dropped_beside(&self, span: Span) -> bool {
        self.dropped.iter().any(|id| self.span_of(id.statement).covers(span))
    }

    pub fn was_dropped_at(&self, offset: u32) -> bool {
        self.dropped.iter().any(|&id| self[id].span.contains(offset))
    }

    /// Whether an import of its file, dropped or not, is what a name stands for.
    pub fn is_imported(&self, id: TokenId) -> bool {
        let facts = &self.source.facts;
        let is_in_statement = |def: DefId| self.holds(facts[def].name);
        meant_by(&self.source, id).iter().any(|&def| is_in_statement(def) || facts[def].is(Flags::ALIAS))
    }

    pub fn span_of(&self, statement: usize) -> Span {
        self.statements[statement].span
    }

    pub fn scope_of(&self, statement: usize) -> ScopeId {
        self.source.facts.scope_at(self.statements[statement].span.start)
    }

    /// Whether it holds for the whole file, under no condition but those that its manner has.
    pub fn is_plain(&self, statement: usize) -> bool {
        let (source, Statement { span, bindings }) = (&self.source, &self.statements[statement]);
        let above = source.text.as_str()[..span.range().start].trim_end().lines().next_back().unwrap_or_default();
        let is_attached = |start: &&str| above.trim_start().starts_with(start) && start.starts_with('#');
        let is_indented = source.has(Traits::INDENTED_BLOCKS) && !indentation(source, span.start).is_empty();
        self.scope_of(statement) == ScopeId::FILE
            && (!is_indented || bindings[0].import.manner.is_for_types)
            && !source.language.is_some_and(|language| language.editing.attached_lines().iter().any(is_attached))
    }

    /// The imports that a name can stand for.
    pub fn used_by(&self, id: TokenId) -> Vec<BindingId> {
        let (facts, word) = (&self.source.facts, self.source.word(id));
        let (token, defs) = (&facts[id], meant_by(&self.source, id));
        let is_in_reach = |statement: usize| {
            let span = self.span_of(statement);
            let binds = || defs.iter().any(|&def| span.covers(facts[def].name));
            !span.covers(token.span)
                && if defs.is_empty() { facts[self.scope_of(statement)].span.covers(token.span) } else { binds() }
        };
        let is_named = |&it: &BindingId| {
            let ImportedName { name, manner, .. } = &self[it].import;
            token.form == Form::Name
                && name.split('.').next() == Some(word)
                && !manner.is_only_passed_on
                && is_in_reach(it.statement)
        };
        let all = Vec::from_iter(self.ids().filter(is_named));
        // Of `import a.b` and `import a.c`, `a.b.f` takes the first.
        let rest = &self.source.text.as_str()[token.span.range().start..];
        let is_spelled = |&it: &BindingId| {
            rest.strip_prefix(&self[it].import.name).is_some_and(|rest| !rest.starts_with(is_word_char))
        };
        if all.iter().any(is_spelled) { all.into_iter().filter(is_spelled).collect() } else { all }
    }

    /// The names that stand for an import.
    pub fn uses_of(&self, id: BindingId) -> impl Iterator<Item = Span> {
        let word = self[id].import.name.split('.').next().unwrap_or_default();
        let tokens = self.source.tokens_named(word).iter().filter(move |&&token| self.used_by(token).contains(&id));
        tokens.map(|&token| self.source.facts[token].span)
    }

    /// What an import stands for. For one that takes all that a module has, that is the module.
    pub fn meaning(&self, resolver: &Resolver, id: BindingId) -> Vec<Resolution> {
        let (source, facts, ImportBinding { span, import, .. }) = (&self.source, &self.source.facts, &self[id]);
        let is_here =
            |&&(_, star): &&(ScopeId, Expr)| matches!(star, Expr::Token(token) if span.covers(facts[token].span));
        // The name can stand before the list that the import is in, as in `Token::{self}`.
        let named = facts
            .tokens_in(Span { start: self.span_of(id.statement).start, ..*span })
            .filter(|&(token, _)| matches!(&import.item, ImportItem::Named(item) if source.word(token) == item));
        match (&import.item, facts.stars.iter().find(is_here), named.last()) {
            (ImportItem::All, Some(&(_, star)), _) => resolver.resolve_expr(source, star),
            (ImportItem::Named(_), _, Some((token, _))) => resolver.resolve(source, token),
            (ImportItem::Named(_) | ImportItem::Default, ..) => {
                facts.tokens_in(*span).take(1).flat_map(|(token, _)| resolver.resolve(source, token)).collect()
            }
            _ => Vec::from_iter(resolver.resolve_import(source, &import.module).module().map(Resolution::Module)),
        }
    }

    pub fn drop(&mut self, id: BindingId) {
        self.dropped.push(id);
    }

    pub fn add(&mut self, import: ImportedName, beside: Option<usize>) {
        let place = |beside: Option<usize>| beside.filter(|&it| !self.is_plain(it));
        let is_there =
            |id: BindingId| self[id].import == import && (self.is_plain(id.statement) || Some(id.statement) == beside);
        if !self.ids().any(is_there)
            && !self.added.iter().any(|(known, at)| *known == import && place(*at) == place(beside))
        {
            self.added.push((import, beside));
        }
    }

    /// Those that are added for the whole file.
    pub fn added(&self) -> impl Iterator<Item = &ImportedName> {
        self.added.iter().filter(|(_, beside)| beside.is_none_or(|it| self.is_plain(it))).map(|(import, _)| import)
    }

    /// Takes back one of [those](FileImports::added).
    pub fn withdraw(&mut self, import: &ImportedName) {
        let added = std::mem::take(&mut self.added).into_iter();
        self.added =
            added.filter(|(own, beside)| own != import || beside.is_some_and(|it| !self.is_plain(it))).collect();
    }

    pub fn adds_any(&self) -> bool {
        !self.added.is_empty()
    }

    /// The edits of the statements, and those that go whole. New ones are written as in the file `like`.
    pub fn edits(&self, like: &Source) -> (TextEdits, Vec<Span>) {
        let (additions, first) = self.place_added();
        let (mut edits, mut cuts) = (Vec::new(), Vec::new());
        for (index, (statement, Additions { joined, before, after })) in
            self.statements.iter().zip(additions).enumerate()
        {
            let is_kept = Vec::from_iter(
                (0..statement.bindings.len())
                    .map(|it| !self.dropped.contains(&BindingId { statement: index, index: it })),
            );
            let own = match () {
                () if joined.is_empty() && !is_kept.contains(&false) => {
                    Some(self.source.text.slice(statement.span).to_owned())
                }
                () if joined.is_empty() && !is_kept.contains(&true) => None,
                () => Some(self.rules.rewrite(&self.source.text, statement, &is_kept, &joined)),
            };
            let line = self.source.text.line_around(statement.span.start);
            let lead = Some(self.source.text.slice(Span { end: statement.span.start, ..line }))
                .filter(|it| !it.contains(is_word_char));
            let line_break = format!("\n{}", lead.unwrap_or_default());
            let rank = self.rules.rank(&statement.bindings[0].import);
            let is_apart = |ranks: Option<u8>| ranks.filter(|&other| other != rank).map(|_| String::new());
            let before = self
                .written(like, &before)
                .into_iter()
                .chain(is_apart(before.iter().map(|it| self.rules.rank(it)).max()));
            let after = is_apart(after.iter().map(|it| self.rules.rank(it)).min())
                .into_iter()
                .chain(self.written(like, &after));
            // A comment at the end of its line stays with it.
            let end = self.source.text.line_around(statement.span.end).end.max(statement.span.end);
            let rest = self.source.text.slice(Span { start: statement.span.end, end });
            let is_commented = own.is_some() && rest.trim_start().starts_with(['#', '/']);
            let (span, own) = if is_commented {
                (Span { end, ..statement.span }, own.map(|own| own + rest))
            } else {
                (statement.span, own)
            };
            let lines = Vec::from_iter(before.chain(own).chain(after));
            match lines
                .join(&line_break)
                .replace(&format!("{line_break}{line_break}"), &format!("\n{line_break}"))
                .trim_matches('\n')
            {
                "" => cuts.push(span),
                new if new == self.source.text.slice(span) => {}
                new => edits.push((span, new.to_owned())),
            }
        }
        edits.extend(self.opening(like, first, &cuts));
        (edits, cuts)
    }

    /// What goes with each statement, and what needs a place of its own.
    fn place_added(&self) -> (Vec<Additions>, Vec<ImportedName>) {
        let (mut additions, mut first) = (vec![Additions::default(); self.statements.len()], Vec::new());
        let leading = self.leading();
        let guard = self.rules.guard_of_types();
        let is_guarded = |import: &ImportedName| guard.is_some() && import.manner.is_for_types;
        let is_alike = |statement: usize, import: &ImportedName| {
            is_guarded(&self.statements[statement].bindings[0].import) == is_guarded(import)
        };
        let needs_guard = |(import, beside): &(ImportedName, Option<usize>)| {
            is_guarded(import) && beside.is_none() && !leading.iter().any(|&it| is_alike(it, import))
        };
        let for_guard = guard
            .iter()
            .filter(|(_, name)| self.added.iter().any(needs_guard) && self.ids().all(|id| self[id].import != *name));
        for (import, beside) in self.added.iter().cloned().chain(for_guard.map(|(_, name)| (name.clone(), None))) {
            let is_near = |&it: &usize| match beside {
                Some(beside) if !self.is_plain(beside) => it == beside,
                _ => leading.contains(&it) || Some(it) == beside,
            };
            let host = (0..self.statements.len())
                .filter(is_near)
                .find(|&it| self.rules.can_join(&self.statements[it], &import));
            let mut alike = leading.iter().copied().filter(|&it| is_alike(it, &import));
            let is_before =
                |&it: &usize| self.rules.rank(&self.statements[it].bindings[0].import) <= self.rules.rank(&import);
            // Statements that are sorted stay so.
            let module = |it: usize| &self.statements[it].bindings[0].import.module;
            let peers =
                Vec::from_iter(alike.clone().filter(|&it| {
                    self.rules.rank(&self.statements[it].bindings[0].import) == self.rules.rank(&import)
                }));
            let is_sorted =
                beside.is_none_or(|it| peers.contains(&it)) && peers.iter().map(|&it| module(it)).is_sorted();
            let next = peers.iter().copied().find(|&it| is_sorted && *module(it) > import.module);
            let above = beside.or_else(|| alike.clone().rfind(is_before)).filter(|_| next.is_none());
            match (host, above, next.or_else(|| alike.next())) {
                (Some(host), ..) => additions[host].joined.push(import),
                (None, Some(above), _) => additions[above].after.push(import),
                (None, None, Some(below)) => additions[below].before.push(import),
                (None, None, None) => first.push(import),
            }
        }
        (additions, first)
    }

    /// The plain statements that come before all that the file defines.
    fn leading(&self) -> Vec<usize> {
        let (facts, is_ordered) = (&self.source.facts, !self.source.has(Traits::COMPILED));
        let defined = facts
            .defs()
            .map(|(_, def)| def)
            .filter(|def| def.scope == ScopeId::FILE && !def.is_anonymous() && def.kind != SymbolKind::Import);
        let is_constant = |name: Span| self.source.text.slice(name).starts_with("__");
        let first = defined
            .filter(|def| is_ordered && !self.holds(def.name) && !is_constant(def.name))
            .map(|def| def.whole.start)
            .min();
        let is_own = |it: usize| {
            self.statements[it].bindings[0].import.manner.passed_on.is_none()
                && !self.statements[it].bindings[0].import.manner.is_only_passed_on
        };
        (0..self.statements.len())
            .filter(|&it| self.is_plain(it) && is_own(it) && first.is_none_or(|first| self.span_of(it).start < first))
            .collect()
    }

    /// The lines for new imports.
    fn written(&self, like: &Source, imports: &[ImportedName]) -> Vec<String> {
        let mut groups: Vec<Vec<ImportedName>> = Vec::new();
        let mut imports = imports.to_vec();
        imports
            .sort_by_key(|import| (self.rules.rank(import), import.item != ImportItem::Module, import.module.clone()));
        for import in imports {
            let can_join = |group: &&mut Vec<ImportedName>| {
                let first = ImportBinding {
                    span: Span::default(),
                    can_be_joined: matches!(group[0].item, ImportItem::Named(_)),
                    import: group[0].clone(),
                };
                self.rules.can_join(&Statement { span: Span::default(), bindings: vec![first] }, &import)
            };
            match groups.iter_mut().find(can_join) {
                Some(group) => group.push(import),
                None => groups.push(vec![import]),
            }
        }
        let (mut lines, mut rank) = (Vec::new(), groups.first().map_or(0, |group| self.rules.rank(&group[0])));
        for mut group in groups {
            group.sort_by(|a, b| a.name.cmp(&b.name));
            let is_apart = std::mem::replace(&mut rank, self.rules.rank(&group[0])) != rank;
            lines.extend(is_apart.then(String::new).into_iter().chain([self.rules.write(like, &group)]));
        }
        lines
    }

    /// The imports of a file that has none to put them beside. `cuts` are the statements that go.
    fn opening(&self, like: &Source, imports: Vec<ImportedName>, cuts: &[Span]) -> Option<(Span, String)> {
        let guard = self.rules.guard_of_types().map(|(line, _)| line);
        let (guarded, plain): (Vec<_>, Vec<_>) =
            imports.into_iter().partition(|import| guard.is_some() && import.manner.is_for_types);
        let block = |imports: &[ImportedName], indent: &str| {
            let lines = Some(self.written(like, imports)).filter(|lines| !lines.is_empty())?;
            Some(
                Vec::from_iter(
                    lines.iter().map(|line| if line.is_empty() { String::new() } else { format!("{indent}{line}") }),
                )
                .join("\n"),
            )
        };
        let guarded = guard.zip(block(&guarded, "    ")).map(|(guard, block)| format!("{guard}\n{block}"));
        let text = Some(Vec::from_iter(block(&plain, "").into_iter().chain(guarded)).join("\n\n"))
            .filter(|text| !text.is_empty())?;
        let stays = |&statement: &usize| !cuts.iter().any(|cut| cut.covers(self.span_of(statement)));
        if let Some(last) = self.leading().into_iter().rfind(stays) {
            let at = self.source.text.line_around(self.span_of(last).end).end;
            return Some((Span { start: at, end: at }, format!("\n\n{text}")));
        }
        let at = self.rules.start_of_code(&self.source);
        let (above, below) = self.source.text.as_str().split_at(at as usize);
        let before = if above.is_empty() || above.ends_with("\n\n") || above.ends_with("\n\r\n") { "" } else { "\n" };
        let gap = self.source.language.map_or("\n\n", |language| language.editing.top_level_gap());
        let after = if below.is_empty() || below.starts_with(['\n', '\r']) { "\n" } else { gap };
        Some((Span { start: at, end: at }, format!("{before}{text}{after}")))
    }
}
