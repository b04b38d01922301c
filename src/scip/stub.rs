//! Makes up a stand-in for a file that only an index tells of: its symbols' names, each on its own line.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::document::{Document, Occurrence, RawPosition};
use super::fit::Symbols;
use super::symbol::{ScipSymbol, Suffix};
use crate::base::model::{Role, Span, SymbolKind};
use crate::base::store::{Binding, Mark, Marks, Stub, StubDef, StubToken, StubValue};
use crate::base::text::is_word_char;

/// No real file is this long, and the stand-in has a line end for each line.
const MAX_LINES: u32 = 1 << 20;

pub(super) fn stub(document: &Document, symbols: &Symbols) -> (String, Marks) {
    let named = |it: &'_ Occurrence| {
        let index = symbols.index(&it.symbol)?;
        let symbol = &symbols.all[index as usize].1;
        let is_name = |name: &&str| !name.is_empty() && name.chars().all(|c| is_word_char(c) || "$#".contains(c));
        let name = if it.is_definition { symbol.names().pop() } else { symbol.spelling() }.filter(is_name)?;
        let is_block = symbol.implementation().is_some() && symbol.last().suffix == Suffix::TypeParameter;
        (it.range.start.line < MAX_LINES && it.range.start != it.range.end && !is_block).then_some((index, name))
    };
    let mut named: Vec<_> = document.occurrences.iter().filter_map(|it| Some((it, named(it)?))).collect();
    named.sort_by_key(|(it, (index, _))| (it.range.start.line, it.range.start.column, !it.is_definition, *index));
    named.dedup_by_key(|(it, (_, name))| (it.range.start.line, it.range.start.column, *name));

    let (mut text, mut line, mut marks) = (String::new(), 0, Vec::new());
    for (occurrence, (symbol, name)) in &named {
        text.extend(std::iter::repeat_n('\n', (occurrence.range.start.line - line) as usize));
        line = occurrence.range.start.line;
        let span = Span::from(text.len()..text.len() + name.len());
        marks.push(Mark { span, symbol: *symbol, is_definition: occurrence.is_definition });
        write!(text, "{name} ").expect("writing to a string cannot fail");
    }

    let symbol_at = |at: usize| &symbols.all[marks[at].symbol as usize].1;
    let first_from = |place: RawPosition| named.partition_point(|(it, _)| it.range.start < place);
    let definitions = (0..marks.len()).rev().filter(|&at| marks[at].is_definition);
    let defined: FxHashMap<_, _> = definitions.map(|at| (symbol_at(at).names(), at)).collect();
    let mut bases: FxHashMap<&str, Vec<&str>> = FxHashMap::default();
    for it in &document.implementations {
        bases.entry(&it.symbol).or_default().push(&it.of);
    }
    let mut function_end = 0;
    let stub_token = |(at, (occurrence, _)): (usize, &(&Occurrence, _))| {
        let (symbol, span) = (symbol_at(at), marks[at].span);
        let defines = occurrence.is_definition.then(|| {
            let end = occurrence.extent.map_or(0, |extent| first_from(extent.end)).max(at + 1);
            let names = symbol.names();
            let bases = bases.get(occurrence.symbol.as_str()).filter(|_| symbol.last().suffix == Suffix::Type);
            let is_base = |&other: &usize| bases.is_some_and(|it| it.contains(&named[other].0.symbol.as_str()));
            let head = (at + 1..marks.len())
                .take_while(|&other| named[other].0.range.start.line <= occurrence.range.start.line + 1);
            if symbol.last().suffix == Suffix::Method {
                function_end = function_end.max(end);
            }
            StubDef {
                kind: kind(symbol),
                whole: Span { start: span.start, end: marks[end - 1].span.end },
                is_member: false,
                alias_of: None,
                is_extension: false,
                owner: defined.get(&names[..names.len() - 1]).copied(),
                bases: if bases.is_some() { head.filter(is_base).collect() } else { Vec::new() },
            }
        });
        // An index does not tell a call from an import, but an import is seldom inside a function.
        let role = match symbol.last().suffix {
            _ if occurrence.is_definition => Role::Definition,
            Suffix::Method | Suffix::Macro if at < function_end || symbol.names().len() > 1 => Role::Call,
            Suffix::Type | Suffix::TypeParameter => Role::Type,
            _ => Role::Read,
        };
        let binding = if defines.is_some() { Binding::Name } else { Binding::Member(StubValue::Unknown) };
        StubToken { span, column: occurrence.range.start.column + 1, role, binding, defines }
    };
    let stub = Stub { tokens: named.iter().enumerate().map(stub_token).collect(), ..Stub::default() };
    (text, Marks { symbols: symbols.with_keys(), marks, stub })
}

fn kind(symbol: &ScipSymbol) -> SymbolKind {
    match symbol.last().suffix {
        Suffix::Namespace => SymbolKind::Module,
        Suffix::Type => SymbolKind::Class,
        Suffix::Method => SymbolKind::Function,
        Suffix::Macro => SymbolKind::Macro,
        Suffix::Term | Suffix::Meta => SymbolKind::Variable,
        Suffix::Parameter | Suffix::TypeParameter => SymbolKind::Parameter,
    }
}

/// The path and text of a manifest for the package that defines `symbol` in the file at `path`.
pub(super) fn manifest(symbol: &ScipSymbol, path: &str, root: &str) -> Option<(String, String)> {
    let (path, text) =
        symbol.indexing()?.manifest((symbol.package, symbol.version), &symbol.module().join("/"), path, root)?;
    Some((super::within("", path.trim_start_matches('/')).filter(|_| symbol.package != ".")?, text))
}
