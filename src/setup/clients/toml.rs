//! Reads and edits TOML, keeping its comments and layout.

use serde_json::Value;
use toml_edit::{DocumentMut, InlineTable, Item, Table, TableLike};

use super::{Flaw, KeyedValue};

pub(super) fn parse(text: &str) -> Result<Value, Flaw> {
    toml::from_str(text).map_err(|error| {
        let before = text.get(..error.span().map_or(0, |span| span.start)).unwrap_or(text);
        (before.matches('\n').count() + 1, error.message().to_owned())
    })
}

pub(super) fn assign(text: &str, assignments: &[KeyedValue]) -> Option<String> {
    let mut document: DocumentMut = text.parse().ok()?;
    // Comments at the end belong to what is above them, so a new table must come after them.
    let trailing = document.trailing().as_str()?.to_owned();
    let mut heading = Some(trailing + if text.trim().is_empty() { "" } else { "\n" });
    for (keys, value) in assignments {
        let (last, parents) = keys.split_last()?;
        let mut table: &mut dyn TableLike = document.as_table_mut();
        for key in parents {
            if !table.contains_key(key) {
                let mut parent = Table::new();
                parent.set_implicit(true);
                table.insert(key, Item::Table(parent));
            }
            table = table.get_mut(key)?.as_table_like_mut()?;
        }
        match (table.get_mut(last).and_then(Item::as_value_mut), convert(value)?) {
            (Some(old), mut new) => {
                *new.decor_mut() = old.decor().clone();
                *old = new;
            }
            (None, toml_edit::Value::InlineTable(entry)) if parents.len() == 1 => {
                table.insert(last, Item::Table(entry.into_table()));
                if let Some(entry) = table.get_mut(last)?.as_table_mut() {
                    entry.decor_mut().set_prefix(heading.take()?);
                    entry.set_position(Some(isize::MAX));
                }
            }
            (None, new) => drop(table.insert(last, Item::Value(new))),
        }
    }
    if heading.is_none() {
        document.set_trailing("");
    }
    Some(document.to_string())
}

/// An entry has only strings, and lists and tables of them.
fn convert(value: &Value) -> Option<toml_edit::Value> {
    match value {
        Value::Array(items) => items.iter().map(convert).collect(),
        Value::Object(members) => {
            let members = members.iter().map(|(key, it)| Some((key, convert(it)?)));
            members.collect::<Option<InlineTable>>().map(Into::into)
        }
        _ => value.as_str().map(Into::into),
    }
}
