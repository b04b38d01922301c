//! Where is this symbol defined, and what does it look like?

use crate::base::model::{Declaration, Definitions, Result, Role};
use crate::base::text::shorten;
use crate::lang::is_declaration_file;
use crate::locate::{self, Found};
use crate::query::Query;
use crate::resolve::Decl;
use crate::syntax::Description;

const MAX_SOURCE_LINES: usize = 80;
const MAX_SOURCE_BYTES: usize = 4000;
const MAX_LINE_CHARS: usize = 240;
const MAX_DOC_CHARS: usize = 2000;

pub fn definition(query: &Query, target: &str, with_history: bool) -> Result<Definitions> {
    let found = locate::resolve(query, target)?;
    let is_reassignment = |decl: &Decl| {
        let facts = &decl.source.facts;
        decl.def().symbol != decl.id
            && facts.token_at(decl.def().name.start).is_some_and(|token| facts[token].role == Role::Write)
    };
    let mut declarations = query.resolver.declarations(&found.symbol);
    // A dependency's types and docs are in its declaration files.
    declarations.sort_by_key(|it| !(it.source.is_foreign() && is_declaration_file(it.source.path())));
    let results: Vec<_> = declarations
        .iter()
        .filter(|decl| !is_reassignment(decl) && query.show.may_show(&decl.source))
        .map(|decl| declaration(query, &found, decl))
        .collect();
    let history = with_history.then(|| super::history::history(query, &found.symbol));
    let coverage = query.account.coverage(results.iter().map(|result| result.certainty));
    Ok(Definitions {
        symbol: query.show.symbol(&found.symbol),
        coverage,
        notes: query.account.notes(),
        results,
        history,
    })
}

fn declaration(query: &Query, found: &Found, decl: &Decl) -> Declaration {
    let text = &decl.source.text;
    let Description { extent, signature, docs, .. } = query.show.describe(&decl.source, decl.def());
    let lines = query.show.excerpt(text, extent).lines();
    let mut bytes = 0;
    let fits = |line: &String| {
        bytes += line.len() + 1;
        bytes <= MAX_SOURCE_BYTES
    };
    let shown: Vec<_> =
        lines.clone().take(MAX_SOURCE_LINES).map(|line| shorten(line, MAX_LINE_CHARS)).take_while(fits).collect();
    Declaration {
        location: query.show.location(decl.source.path(), text, decl.def().name.start),
        end_line: text.position(extent.end).line,
        id: query.show.id(&found.symbol),
        certainty: found.certainty,
        source: found.witness,
        signature,
        docs: docs.map(|docs| shorten(&docs, MAX_DOC_CHARS)),
        lines_omitted: (lines.count() - shown.len()) as u32,
        source_text: shown.join("\n"),
        package: decl.source.is_foreign().then(|| crate::resolve::installed_with(decl.source.path())).flatten(),
    }
}
