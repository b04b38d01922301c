//! What does this file define?

use crate::base::model::{Entry, Gap, GapKind, Outline, Result, some_of};
use crate::locate;
use crate::query::Query;
use crate::resolve::Decl;

pub fn outline(query: &Query, path: &str) -> Result<Outline> {
    let source = locate::source_named(query, path)?;
    let mut symbols: Vec<_> = source.symbols().filter_map(|symbol| Some((symbol.depth()?, symbol))).collect();
    symbols.sort_by_key(|(_, symbol)| symbol.def().name);
    let entry = |(depth, symbol): (u32, Decl)| {
        let def = symbol.fullest();
        let location = query.show.location(source.path(), &source.text, def.name.start);
        Entry {
            symbol: crate::base::model::Symbol { location, ..query.show.symbol(&symbol) },
            end_line: source.text.position(def.whole.end.saturating_sub(1).max(def.whole.start)).line,
            depth,
            signature: query.show.describe(&source, def).signature,
        }
    };
    let mut results: Vec<_> = symbols.into_iter().map(entry).collect();
    results.sort_by(|a, b| a.symbol.location.cmp(&b.symbol.location));

    if source.is_grammarless() && results.is_empty() {
        let message = "the language has no grammar, and its server listed no symbols";
        query.gaps.add(Gap::new(GapKind::NoGrammar, message, "read the file"));
    }
    if !source.facts.errors.is_empty() {
        let lines = some_of(source.facts.errors.iter().map(|error| source.text.position(error.start).line));
        query.gaps.add(Gap::new(
            GapKind::SyntaxError,
            format!("the parser could not follow the code at line {lines}"),
            "read those lines",
        ));
    }
    Ok(Outline {
        path: query.snapshot.display(source.path()),
        coverage: query.account.coverage([]),
        notes: query.account.notes(),
        results,
    })
}
