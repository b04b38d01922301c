//! What does this file define?

use super::query::Query;
use super::target;
use crate::link::Decl;
use crate::model::{Entry, Gap, GapKind, Outline, Result, SymbolKind, some_of};
use crate::syntax::{Def, Flags, ScopeKind};

pub(super) fn outline(query: &Query, path: &str) -> Result<Outline> {
    let source = target::source_named(query, path)?;
    let mut symbols: Vec<_> = source.symbols().filter_map(|symbol| Some((depth(&symbol)?, symbol))).collect();
    symbols.sort_by_key(|(_, symbol)| symbol.def().name);
    let entry = |(depth, symbol): (u32, Decl)| {
        let def = fullest(&symbol);
        let location = query.location(source.path(), &source.text, def.name.start);
        Entry {
            symbol: crate::model::Symbol { location, ..query.symbol(&symbol) },
            end_line: source.text.position(def.whole.end.saturating_sub(1).max(def.whole.start)).line,
            depth,
            signature: query.describe(&source, def).signature,
        }
    };
    let mut results: Vec<_> = symbols.into_iter().map(entry).collect();
    results.sort_by(|a, b| a.symbol.location.cmp(&b.symbol.location));

    if source.is_grammarless() && results.is_empty() {
        let message = "the language has no grammar, and its server listed no symbols";
        query.gap(Gap::new(GapKind::NoGrammar, message, "read the file"));
    }
    if !source.facts.errors.is_empty() {
        let lines = some_of(source.facts.errors.iter().map(|error| source.text.position(error.start).line));
        query.gap(Gap::new(
            GapKind::SyntaxError,
            format!("the parser could not follow the code at line {lines}"),
            "read those lines",
        ));
    }
    Ok(Outline {
        path: query.snapshot.display(source.path()),
        coverage: query.coverage([]),
        notes: query.notes(),
        results,
    })
}

/// Of a prototype and its body, or of overloads and their implementation, the body says more.
pub(super) fn fullest(symbol: &Decl) -> &Def {
    let facts = &symbol.source.facts;
    facts.declarations(symbol.id).map(|id| &facts[id]).find(|def| def.body.is_some()).unwrap_or(symbol.def())
}

/// How deep a symbol is nested, unless it is local, a key in some data, or part of something that is.
pub(super) fn depth(symbol: &Decl) -> Option<u32> {
    let (facts, def) = (&symbol.source.facts, symbol.def());
    let is_data = facts[def.scope].kind == ScopeKind::Object && !def.kind.is_callable();
    if def.is_file() {
        return None;
    }
    let is_import = def.is(Flags::ALIAS) && def.kind != SymbolKind::Variable;
    if facts.is_local(symbol.id) && !def.is_anonymous() || is_data || is_import || def.kind == SymbolKind::Parameter {
        return None;
    }
    match symbol.parent() {
        None => Some(0),
        Some(parent) if parent.kind().is_callable() => None,
        Some(parent)
            if parent.def().is_anonymous()
                && parent.kind() != SymbolKind::Class
                && !parent.def().is(Flags::DEFAULT) =>
        {
            None
        }
        Some(parent) => Some(depth(&parent)? + u32::from(!parent.def().is_anonymous())),
    }
}
