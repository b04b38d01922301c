//! Answers as text or JSON, a page at a time.

mod page;
mod reports;
mod sites;

use serde_json::{Value, json};

pub use page::Paging;
pub use reports::servers;

use crate::model::{Answer, Coverage, Error, Result, Symbol};
use page::Page;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Text,
    Json,
}

/// Appends a formatted line to a `String`.
macro_rules! put {
    ($out:expr, $($format:tt)*) => {{
        use std::fmt::Write as _;
        writeln!($out, $($format)*).expect("writing to a string cannot fail");
    }};
}
use put;

pub fn answer(answer: &Answer, format: Format, paging: &Paging) -> Result<String> {
    page::cut(answer, paging, |page| match format {
        Format::Json => format!("{}\n", to_json(answer, page)),
        Format::Text => match answer {
            Answer::Sites(sites) => sites::text(sites, page),
            Answer::Definitions(definitions) => reports::definitions(definitions, page),
            Answer::Status(status) => reports::status(status, page),
        },
    })
}

pub fn error(error: &Error, format: Format) -> String {
    if format == Format::Json {
        return format!("{}\n", json!({"error": error}));
    }
    let mut out = String::new();
    put!(out, "error: {}", error.message);
    for Symbol { id, kind, location, .. } in &error.candidates {
        put!(out, "  {id} ({kind}, line {})", location.line);
    }
    out
}

fn to_json(answer: &Answer, page: &Page) -> Value {
    let mut json = match answer {
        Answer::Sites(it) => {
            let mut json = json!({"symbol": it.symbol, "coverage": it.coverage, "notes": it.notes, "results": page.of(&it.results)});
            for (key, list) in [("ruled_out", &it.ruled_out), ("mentioned", &it.mentioned)] {
                if let Some(list) = list {
                    json[key] = json!(page.of(list));
                }
            }
            json["total"] = it.results.len().into();
            json
        }
        Answer::Definitions(it) => {
            json!({"symbol": it.symbol, "coverage": it.coverage, "notes": it.notes, "results": page.of(&it.results), "total": it.results.len()})
        }
        Answer::Status(status) => {
            let mut json = json!(status);
            json["skipped"] = json!(page.of(&status.skipped));
            json
        }
    };
    json["next"] = json!(page.next);
    json
}

/// What was asked about, and how far the answer can be trusted. It opens every page.
fn heading(out: &mut String, title: &str, symbol: &Symbol, coverage: &Coverage, notes: &[String], page: &Page) {
    let Coverage { complete, confirmed, likely, possible, ruled_out, mentions, gaps } = coverage;
    put!(out, "{title} of {} {} (line {})", symbol.kind, plain(&symbol.id), symbol.location.line);
    let verdict = if *complete { "complete" } else { "INCOMPLETE" };
    put!(
        out,
        "{verdict}: {confirmed} confirmed, {likely} likely, {possible} possible; {ruled_out} ruled out, {mentions} mentions"
    );
    for gap in gaps {
        put!(out, "gap {}: {}. Fix: {}", gap.kind, plain(&gap.message), plain(&gap.fix));
    }
    for note in notes.iter().filter(|_| page.is_first()) {
        put!(out, "note: {}", plain(note));
    }
}

/// A file's name can hold a line end or an escape, and must not pass for a line of ours.
fn plain(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}
