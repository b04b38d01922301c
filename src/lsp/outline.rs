//! Asks a server for the symbols of a document, and reads both shapes of its answer.

use lsp_types::Range;
use lsp_types::request::DocumentSymbolRequest;
use serde::Deserialize;
use serde_json::Value;

use super::{Failure, Hit, Lease};
use crate::base::model::{Span, SymbolKind};
use crate::base::text::Text;

/// A symbol as a server lists it.
pub struct Listed {
    /// The name, often with more around it, as in `area/1`.
    pub label: String,
    pub kind: SymbolKind,
    pub whole: Span,
    /// The name is here or further on.
    pub name_from: u32,
}

impl Lease<'_> {
    /// The document's symbols at every depth. A server that cannot list them gives none.
    pub async fn outline(&self) -> Result<Vec<Listed>, Failure> {
        let reply = self.ask_if_known::<DocumentSymbolRequest>("documentSymbolProvider", self.whole()).await?;
        let (mut listed, mut lists) = (Vec::new(), vec![&reply]);
        while let Some(list) = lists.pop() {
            for item in list.as_array().into_iter().flatten() {
                listed.extend(read(item, &self.document.text));
                lists.push(&item["children"]);
            }
        }
        Ok(listed)
    }
}

fn read(item: &Value, text: &Text) -> Option<Listed> {
    let span = |range: &Value| {
        let Range { start, end } = Range::deserialize(range).ok()?;
        let [start, end] =
            [start, end].map(|it| Hit { line: it.line, column: it.character, ..Hit::default() }.offset_near(text));
        Some(Span { start, end: end.max(start) })
    };
    // In the flat shape, some servers give only the lines of a range.
    let flat = || span(&item["location"]["range"]).map(|it| Span { end: text.line_around(it.end).end, ..it });
    let whole = span(&item["range"]).or_else(flat)?;
    Some(Listed {
        label: item["name"].as_str()?.to_owned(),
        kind: kind(item["kind"].as_u64()?),
        whole,
        name_from: span(&item["selectionRange"]).unwrap_or(whole).start,
    })
}

fn kind(number: u64) -> SymbolKind {
    match number {
        1..=4 => SymbolKind::Module,
        5 | 23 => SymbolKind::Class,
        6 => SymbolKind::Method,
        7 | 8 | 22 => SymbolKind::Field,
        9 => SymbolKind::Constructor,
        10 => SymbolKind::Enum,
        11 => SymbolKind::Interface,
        12 | 25 => SymbolKind::Function,
        26 => SymbolKind::Type,
        _ => SymbolKind::Variable,
    }
}
