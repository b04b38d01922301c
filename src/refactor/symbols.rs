//! Deletes a symbol, replaces its source, or inserts text beside it.

use super::draft::Draft;
use crate::audit::{self, Finding, implicit_gap};
use crate::base::model::{ErrorKind, Location, Result, Span, SymbolKind, Target, count, some_of};
use crate::base::text::is_among;
use crate::lang::Traits;
use crate::locate;
use crate::resolve::{Decl, Source};
use crate::syntax::{Flags, TextKind, describe};
use crate::workspace::MAX_SOURCE_BYTES;

pub(super) fn delete<'a>(mut draft: Draft<'a>, input: &str) -> Result<Draft<'a>> {
    let (query, symbol) = (draft.query, locate::resolve(draft.query, input)?.symbol);
    draft.begin(symbol.source.path(), format!("delete {}", query.show.id(&symbol)))?;
    let declarations = query
        .resolver
        .declarations(&symbol)
        .into_iter()
        .map(|it| Ok((Extent::of(&draft, &it)?, it)))
        .collect::<Result<Vec<_>>>()?;
    let is_inside = |it: &Finding| {
        declarations.iter().any(|(extent, declared)| declared.source == it.source && extent.with_docs().covers(it.span))
    };
    let audit = audit::audit(query, &symbol, false);
    let uses: Vec<_> = audit
        .findings
        .iter()
        .filter(|it| !is_inside(it))
        .filter_map(|it| audit::site(query, it))
        .map(|it| it.location)
        .collect();
    let mentions = audit.mentions.iter().filter(|it| {
        !declarations
            .iter()
            .any(|(extent, own)| own.source.file.path == it.file.path && extent.with_docs().contains(it.offset))
    });
    let mentions: Vec<_> = mentions.map(|it| it.non_reference.location.clone()).collect();
    let listed = [(uses, "use"), (mentions, "mention")].into_iter().filter(|(places, _)| !places.is_empty());
    let place = |Location { repo, path, line, .. }: &Location| {
        let is_here = *repo == query.snapshot.repo_of(query.dir).name;
        if is_here { format!("{path}:{line}") } else { format!("{repo}//{path}:{line}") }
    };
    let listed = listed
        .map(|(places, noun)| format!("it has {} ({})", count(places.len(), noun), some_of(places.iter().map(place))));
    let gaps = query.account.coverage([]).gaps.into_iter().chain(audit.implicit.as_deref().map(implicit_gap));
    let is_counted_from = symbol.language().uses.is_counted_from(&symbol);
    let objections: Vec<_> = listed
        .chain(audit.routes.first().map(|route| format!("it runs for {}", route.label())))
        .chain(is_counted_from.then(|| "the constants after it would get other values".to_owned()))
        .chain(gaps.map(|it| format!("{} ({})", it.message, it.fix)))
        .chain(query.files.left_out_note())
        .collect();
    if !objections.is_empty() {
        return Err(ErrorKind::Refused.because(format!(
            "{} cannot be deleted safely: {}",
            query.show.id(&symbol),
            objections.join("; ")
        )));
    }
    (draft.words, draft.is_deletion) = (audit.words, true);
    let mut spans: Vec<(&Decl, Span)> = Vec::new();
    for (extent, declared) in &declarations {
        let is_adjacent = |(last, span): &&mut (&Decl, Span)| {
            let between = declared.source.text.as_str().get(span.range().end..extent.docs as usize);
            last.source == declared.source && between.is_some_and(is_blank)
        };
        match spans.last_mut().filter(is_adjacent) {
            Some((_, span)) => span.end = extent.span.end,
            None => spans.push((declared, extent.with_docs())),
        }
    }
    for (declared, span) in spans {
        let (span, filler) = removal(declared, span);
        draft.edit(&declared.source, span, filler);
    }
    Ok(draft)
}

/// The lines to take out with the blank ones that set them apart, and what must stand in their place.
fn removal(symbol: &Decl, span: Span) -> (Span, String) {
    let (text, span) = (symbol.source.text.as_str(), with_trailing_comment(&symbol.source, span));
    let (before, after) = (&text[..span.range().start], &text[span.range().end..]);
    let (line_start, line_end) =
        (symbol.source.text.line_around(span.start).start, symbol.source.text.line_around(span.end).end);
    if !is_blank(&before[line_start as usize..]) || !is_blank(&text[span.range().end..line_end.max(span.end) as usize])
    {
        return (span, String::new());
    }
    let own = indentation(symbol, span.start);
    let indent_of = |line: Option<&str>| line.map_or(0, |it| it.len() - it.trim_start().len());
    let is_code = |line: &&str| !is_blank(line) && !line.trim_start().starts_with('#');
    let (above, below) = (before.lines().rfind(is_code), after.lines().find(is_code));
    if let Some(filler) = symbol.language().editing.empty_statement()
        && indent_of(above) < own.len()
        && indent_of(below) < own.len()
    {
        return (Span { start: line_start, ..span }, format!("{own}{filler}"));
    }
    let is_last = below.is_none() || indent_of(below) < own.len();
    let next_line = |from: usize| text[from..].find('\n').map_or(text.len(), |at| from + at + 1);
    if is_last && !before.trim_end().is_empty() {
        return (Span::from(next_line(before.trim_end().len())..next_line(span.range().end)), String::new());
    }
    let next_code = text.len() - after.trim_start().len();
    let has_gap_above = before.trim_end().is_empty()
        || before[before.trim_end().len()..].matches('\n').count() > 1
        || indent_of(above) < own.len();
    let end = if has_gap_above {
        symbol.source.text.line_around(next_code as u32).start as usize
    } else {
        next_line(span.range().end)
    };
    (Span::from(line_start as usize..end.max(span.range().end)), String::new())
}

fn with_trailing_comment(source: &Source, span: Span) -> Span {
    let line = source.text.line_around(span.end);
    let last = source.text.as_str()[..line.range().end].trim_end().len() as u32;
    let is_adjacent =
        |start: u32| start >= span.end && is_blank(source.text.slice(Span { start: span.end, end: start }));
    let comment = source
        .facts
        .comment_or_string_at(last.saturating_sub(1))
        .filter(|(it, kind)| *kind == TextKind::Comment && is_adjacent(it.start));
    let starts_line = is_blank(source.text.slice(Span { end: span.start, ..source.text.line_around(span.start) }));
    comment.filter(|(it, _)| starts_line && it.end <= line.end + 2).map_or(span, |_| Span { end: last, ..span })
}

pub(super) fn replace<'a>(mut draft: Draft<'a>, input: &str, text: &str) -> Result<Draft<'a>> {
    let (symbol, extent) = whole(&mut draft, input, "replace", text)?;
    // The docs above stay, unless the new text brings its own.
    let brings_docs =
        symbol.language().editing.doc_openings().iter().any(|opening| text.trim_start().starts_with(opening));
    let span = if brings_docs { extent.with_docs() } else { extent.span };
    draft.edit(&symbol.source, span, indented(text, indentation(&symbol, span.start), &symbol));
    // Its users are where a change of signature shows.
    let users =
        audit::audit(draft.query, &symbol, false).findings.into_iter().filter(|it| it.verdict.certainty().is_some());
    draft.skipped.extend(
        users
            .filter(|it| draft.query.scope.may_be_served(&it.source))
            .map(|it| (std::sync::Arc::clone(&it.source.file.path), it.source)),
    );
    Ok(draft)
}

pub(super) fn insert<'a>(mut draft: Draft<'a>, input: &str, text: &str, before: bool) -> Result<Draft<'a>> {
    let (symbol, extent) = whole(&mut draft, input, if before { "insert before" } else { "insert after" }, text)?;
    let indent = indentation(&symbol, extent.span.start);
    let is_one_line = !symbol.source.text.slice(extent.span).contains('\n') && !text.trim().contains('\n');
    let gap = match () {
        () if is_one_line && !symbol.kind().is_callable() => "\n",
        () if indent.is_empty() => symbol.language().editing.top_level_gap(),
        () => "\n\n",
    };
    let text = indented(text, indent, &symbol);
    let line_end = symbol.source.text.line_around(extent.span.end).end.max(extent.span.end);
    let rest = symbol.source.text.slice(Span { start: extent.span.end, end: line_end }).trim_start();
    let end = if rest.is_empty() || rest.starts_with(['#', '/']) { line_end } else { extent.span.end };
    let (at, text) =
        if before { (extent.docs, format!("{text}{gap}{indent}")) } else { (end, format!("{gap}{indent}{text}")) };
    draft.edit(&symbol.source, Span { start: at, end: at }, text);
    Ok(draft)
}

/// The declaration at the target's line, or else all of the symbol's in its file, which must follow each other.
fn whole(draft: &mut Draft, input: &str, verb: &str, text: &str) -> Result<(Decl, Extent)> {
    if is_blank(text) || text.len() as u64 > MAX_SOURCE_BYTES {
        return Err(ErrorKind::Usage
            .because(format!("the text must not be blank, nor longer than {} MiB", MAX_SOURCE_BYTES >> 20)));
    }
    let (query, symbol) = (draft.query, locate::resolve(draft.query, input)?.symbol);
    let mut all = query.resolver.declarations(&symbol);
    let is_pointed_at = |it: &Decl| {
        let Ok(Target::Place { path, line, .. }) = Target::parse(input) else { return false };
        locate::path_named(query, &path).is_ok_and(|path| path == it.source.path())
            && it.source.text.position(it.def().name.start).line == line
    };
    match all.iter().position(is_pointed_at) {
        Some(index) => all = vec![all.swap_remove(index)],
        None => all.retain(|it| it.source == symbol.source && (!it.def().is(Flags::ASSIGNED) || it.id == symbol.id)),
    }
    draft.begin(all[0].source.path(), format!("{verb} {}", query.show.id(&symbol)))?;
    let extents = all.iter().map(|it| Extent::of(draft, it)).collect::<Result<Vec<_>>>()?;
    let between = |pair: &[Extent]| all[0].source.text.as_str().get(pair[0].span.range().end..pair[1].docs as usize);
    if !extents.windows(2).all(|pair| between(pair).is_some_and(is_blank)) {
        let lines = some_of(all.iter().map(|it| {
            format!("{}:{}", query.show.path(it.source.path()), it.source.text.position(it.def().name.start).line)
        }));
        return Err(
            ErrorKind::Ambiguous.because(format!("it is declared in several places; ask again with one of {lines}"))
        );
    }
    let span = Span { start: extents[0].span.start, end: extents[extents.len() - 1].span.end };
    Ok((all.swap_remove(0), Extent { span, docs: extents[0].docs }))
}

struct Extent {
    /// From its decorators to the separator that ends it.
    span: Span,
    /// Where the comments above it start, or else `span`.
    docs: u32,
}

impl Extent {
    fn of(draft: &Draft, symbol: &Decl) -> Result<Extent> {
        let (source, def) = (&symbol.source, symbol.def());
        let text = source.text.as_str();
        let described = describe(&source.facts, &source.text, def);
        let mut above = source.text.line_around(described.preamble.min(described.extent.start)).start as usize;
        let mut start = described.extent.range().start;
        let is_attached = |line: &&str| {
            symbol.language().editing.attached_lines().iter().any(|start| line.trim_start().starts_with(start))
        };
        while let Some(line) = text[..above].lines().next_back().filter(is_attached) {
            above = text[..above].trim_end_matches(['\r', '\n']).len() - line.len();
            start = if line.trim_start().starts_with('#') { above } else { start };
        }
        let end = described.extent.range().end;
        let end = end + usize::from(text[end..].starts_with([';', ',']));
        let span = Span::from(skip_blanks(text, start)..text[..end].trim_end().len());
        if !has_own_declaration(symbol, span) {
            return Err(draft.refuse_at(source, def.name.start, "it has no declaration of its own to edit"));
        }
        let starts_line = is_blank(&text[source.text.line_around(span.start).start as usize..span.range().start]);
        let docs = if above < start && starts_line {
            past_file_header(source, above, span.range().start)
        } else {
            span.range().start
        };
        Ok(Extent { span, docs: docs as u32 })
    }

    fn with_docs(&self) -> Span {
        Span { start: self.docs, ..self.span }
    }
}

/// Whether `span`, the statement around the symbol, declares nothing else.
fn has_own_declaration(symbol: &Decl, span: Span) -> bool {
    let (source, def) = (&symbol.source, symbol.def());
    let is_string = source.facts.comment_or_string_at(def.name.start).is_some();
    let is_bare_name = def.whole == def.name && (def.kind == SymbolKind::Variable || is_string);
    if def.kind == SymbolKind::Parameter
        || def.is_file()
        || def.flags.intersects(Flags::PROPERTY | Flags::ALIAS)
        || is_bare_name
    {
        return false;
    }
    let is_value = !def.kind.is_callable() && !def.kind.is_type() && def.kind != SymbolKind::Module;
    let mut others = source.facts.tokens_in(span).filter_map(|(_, it)| it.def).map(|it| &source.facts[it]);
    let has_sibling = is_value && others.any(|it| it.name != def.name && it.scope == def.scope);

    let (before, own) = (source.text.as_str()[..span.range().start].trim_end(), source.text.slice(span));
    let modifiers = source.text.slice(Span { start: span.start, end: def.whole.start.max(span.start) });
    let is_first_of_list = own.ends_with(',') && modifiers.split_whitespace().any(|it| is_among("const let var", it));
    let is_last_of_list = own.ends_with(';')
        && before.ends_with(',')
        && source.facts.comment_or_string_at(before.len() as u32 - 1).is_none();
    let is_in_one_line_block = source.has(Traits::INDENTED_BLOCKS) && modifiers.trim_end().ends_with(':');
    !(has_sibling || is_first_of_list || is_last_of_list || is_in_one_line_block)
}

/// The first of the comments between `from` and `to` that is about the symbol, and not about its file.
fn past_file_header(source: &Source, from: usize, to: usize) -> usize {
    const OPENINGS: [&str; 5] = ["#!", "//!", "/*!", "/// <reference", "//go:build"];
    const WORDS: [&str; 5] = ["coding:", "coding=", "Copyright", "SPDX-", "@ts-nocheck"];
    let text = source.text.as_str();
    let (mut at, mut first) = (skip_blanks(text, from), skip_blanks(text, from));
    while at < to {
        let line_end = source.text.line_around(at as u32).range().end;
        let end = source.facts.comment_or_string_at(at as u32).map_or(line_end, |(it, _)| it.range().end.max(at + 1));
        let comment = text.get(at..end).unwrap_or_default();
        let is_header = OPENINGS.iter().any(|it| comment.starts_with(it))
            || (from == 0 && WORDS.iter().any(|it| comment.contains(it)));
        at = skip_blanks(text, end);
        first = if is_header { at } else { first };
    }
    first.min(to)
}

fn skip_blanks(text: &str, from: usize) -> usize {
    text.len() - text[from..].trim_start().len()
}

fn indentation(symbol: &Decl, offset: u32) -> &str {
    let line = symbol.source.text.slice(symbol.source.text.line_around(offset));
    &line[..line.len() - line.trim_start().len()]
}

/// Shifts `text` to `indent`, but for its first line, which goes where the symbol starts. Lines inside a string
/// that is no docstring stay as they are.
fn indented(text: &str, indent: &str, beside: &Decl) -> String {
    let text = text.trim_start_matches(['\u{feff}', '\r', '\n']).trim_end().replace("\r\n", "\n");
    let own = &text[..text.len() - text.trim_start().len()];
    let facts = crate::syntax::extract(beside.language(), &crate::base::text::Text::new(text.clone()), None)
        .unwrap_or_default();
    let is_content = |offset: usize| {
        let string =
            facts.comment_or_string_at(offset.saturating_sub(1) as u32).filter(|(_, kind)| *kind == TextKind::String);
        let is_docstring = |start: usize| {
            let line = text[..start].rsplit('\n').next().unwrap_or_default();
            beside.source.has(Traits::DOCSTRINGS) && is_blank(line.trim_end_matches(['"', '\'', 'r']))
        };
        string.is_some_and(|(span, _)| !is_docstring(span.range().start))
    };
    let (mut shifted, mut offset) = (String::new(), 0);
    for line in text.split_inclusive('\n') {
        let keeps = offset > 0 && (is_blank(line) || is_content(offset));
        shifted.extend(if keeps {
            ["", line]
        } else {
            [if offset == 0 { "" } else { indent }, line.strip_prefix(own).unwrap_or(line)]
        });
        offset += line.len();
    }
    shifted
}

fn is_blank(text: &str) -> bool {
    text.trim().is_empty()
}
