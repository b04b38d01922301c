//! The text that belongs to a declaration, and how to take text out of a file.

use super::draft::Draft;
use crate::base::model::{Result, Span, SymbolKind};
use crate::base::text::is_among;
use crate::lang::Traits;
use crate::resolve::{Decl, Source};
use crate::syntax::{Flags, TextKind, describe};

pub(super) const NOT_ITS_OWN: &str = "it has no declaration of its own to edit";

pub(super) struct Extent {
    /// From its decorators to the separator that ends it.
    pub span: Span,
    /// Where the comments above it start, or else `span`.
    pub docs: u32,
}

impl Extent {
    pub fn of(draft: &Draft, symbol: &Decl) -> Result<Extent> {
        let extent = Extent::measure(symbol);
        if !has_own_declaration(symbol, extent.span) || symbol.language().editing.declarators(symbol).is_some() {
            return Err(draft.refuse_at(&symbol.source, symbol.def().name.start, NOT_ITS_OWN));
        }
        Ok(extent)
    }

    /// The same, though its statement may declare more.
    pub fn measure(symbol: &Decl) -> Extent {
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
        let starts_line = is_blank(&text[source.text.line_around(span.start).start as usize..span.range().start]);
        let docs = if above < start && starts_line {
            past_file_header(source, above, span.range().start)
        } else {
            span.range().start
        };
        Extent { span, docs: docs as u32 }
    }

    pub fn with_docs(&self) -> Span {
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

/// The lines to take out with the blank ones that set them apart, and what must stand in their place.
pub(super) fn removal(source: &Source, span: Span) -> (Span, String) {
    let (text, span) = (source.text.as_str(), with_trailing_comment(source, span));
    let (before, after) = (&text[..span.range().start], &text[span.range().end..]);
    let (line_start, line_end) = (source.text.line_around(span.start).start, source.text.line_around(span.end).end);
    if !is_blank(&before[line_start as usize..]) || !is_blank(&text[span.range().end..line_end.max(span.end) as usize])
    {
        let blanks = if before.ends_with(' ') { after.len() - after.trim_start_matches(' ').len() } else { 0 };
        return (Span { end: span.end + blanks as u32, ..span }, String::new());
    }
    let own = indentation(source, span.start);
    let indent_of = |line: Option<&str>| line.map_or(0, |it| it.len() - it.trim_start().len());
    let is_code = |line: &&str| !is_blank(line) && !line.trim_start().starts_with('#');
    let (above, below) = (before.lines().rfind(is_code), after.lines().find(is_code));
    if let Some(filler) = source.language.and_then(|language| language.editing.empty_statement())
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
        source.text.line_around(next_code as u32).start as usize
    } else {
        next_line(span.range().end)
    };
    (Span::from(line_start as usize..end.max(span.range().end)), String::new())
}

pub(super) fn with_trailing_comment(source: &Source, span: Span) -> Span {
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

pub(super) fn indentation(source: &Source, offset: u32) -> &str {
    let line = source.text.slice(source.text.line_around(offset));
    &line[..line.len() - line.trim_start().len()]
}

pub(super) fn is_blank(text: &str) -> bool {
    text.trim().is_empty()
}
