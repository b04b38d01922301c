//! Packs the excerpts for a task into its budget, best first.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use serde::Serialize;
use serde_json::json;

use super::{Format, plain, put, too_small};
use crate::base::model::{Context, Excerpt, MASKED, Result, bytes_for, count};

/// The share of the budget that the best excerpt may take whole, and that any other may, in hundredths. A larger one
/// waits for what the rest leave.
const FIRST_SHARE: usize = 70;
const OTHER_SHARE: usize = 30;

/// What a reader was last given for each place, both as fingerprints.
pub type Sent = BTreeMap<u64, u64>;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Shown {
    Whole,
    Signature,
    SentBefore,
}

struct Item<'a> {
    excerpt: &'a Excerpt,
    shown: Shown,
    written: String,
}

/// Returns the reply, and the lines that it adds to those that were `sent`.
pub fn context(context: &Context, format: Format, sent: &Sent) -> Result<(String, Sent)> {
    let (limit, mut packed) = (bytes_for(context.budget), Vec::<Item>::new());
    let item = |excerpt, shown| {
        let written = if format == Format::Json { json(excerpt, shown) } else { text(context, excerpt, shown) };
        Item { excerpt, shown, written }
    };
    let size = |items: &[Item]| reply(context, format, items).len();
    for excerpt in &context.results {
        if overlapped(&packed, excerpt).any(|it| it.line <= excerpt.line && excerpt.end_line <= it.end_line) {
            continue;
        }
        let share = limit * if packed.is_empty() { FIRST_SHARE } else { OTHER_SHARE } / 100;
        let preferred = match &excerpt.text {
            Some(_) if was_sent(excerpt, sent) => Shown::SentBefore,
            Some(text) if text.len() <= share && overlapped(&packed, excerpt).next().is_none() => Shown::Whole,
            _ => Shown::Signature,
        };
        for shown in [preferred, Shown::Signature] {
            packed.push(item(excerpt, shown));
            if size(&packed) <= limit {
                break;
            }
            packed.pop();
        }
        // A lesser excerpt must not stand in for the best.
        if packed.is_empty() {
            return Err(too_small(context.budget, size(&[item(excerpt, Shown::Signature)])));
        }
    }
    for index in 0..packed.len() {
        let Item { excerpt, shown, .. } = packed[index];
        if shown == Shown::Signature && excerpt.text.is_some() && overlapped(&packed, excerpt).next().is_none() {
            let signature = std::mem::replace(&mut packed[index], item(excerpt, Shown::Whole));
            if size(&packed) > limit {
                packed[index] = signature;
            }
        }
    }
    let reply = reply(context, format, &packed);
    if reply.len() > limit {
        return Err(too_small(context.budget, reply.len()));
    }
    let whole = packed.iter().filter(|it| it.shown == Shown::Whole).map(|it| it.excerpt);
    Ok((reply, whole.flat_map(|it| fingerprints(it).chain([extent(it)])).collect()))
}

/// The excerpts of which the reader has some of the same lines.
fn overlapped<'a>(packed: &'a [Item], excerpt: &'a Excerpt) -> impl Iterator<Item = &'a Excerpt> {
    packed.iter().filter(|it| it.shown != Shown::Signature).map(|it| it.excerpt).filter(|it| {
        (&it.repo, &it.path) == (&excerpt.repo, &excerpt.path)
            && it.line <= excerpt.end_line
            && excerpt.line <= it.end_line
    })
}

/// A symbol that lost its last lines has changed, though the others have not.
fn was_sent(excerpt: &Excerpt, sent: &Sent) -> bool {
    let (start, end) = extent(excerpt);
    sent.get(&start).is_none_or(|it| *it == end)
        && fingerprints(excerpt).all(|(place, line)| sent.get(&place) == Some(&line))
}

fn fingerprints(excerpt: &Excerpt) -> impl Iterator<Item = (u64, u64)> {
    let lines = (excerpt.line..).zip(excerpt.text.iter().flat_map(|it| it.split('\n')));
    lines.map(|(number, line)| (hash((&excerpt.repo, &excerpt.path, number)), hash(line.trim_end())))
}

fn extent(excerpt: &Excerpt) -> (u64, u64) {
    (hash((&excerpt.repo, &excerpt.path, &excerpt.name, excerpt.line)), excerpt.end_line.into())
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

fn reply(context: &Context, format: Format, items: &[Item]) -> String {
    let masked = items.iter().any(|it| it.excerpt.has_secret).then(|| MASKED.to_owned());
    let notes: Vec<_> = context.notes.iter().cloned().chain(masked).collect();
    let written: Vec<_> = items.iter().map(|it| it.written.as_str()).collect();
    if format == Format::Json {
        let (coverage, notes, results) = (json!(context.coverage), json!(notes), written.join(","));
        let total = context.results.len();
        let semantic = context.semantic.as_ref().map(|it| format!("\"semantic\":{},", json!(it))).unwrap_or_default();
        return format!(
            "{{\"coverage\":{coverage},{semantic}\"notes\":{notes},\"results\":[{results}],\"total\":{total}}}\n"
        );
    }
    let mut out = String::new();
    let legend = if items.is_empty() { "" } else { ", best first; lines after | are the repo's text" };
    put!(out, "context: {}{legend}", count(items.len(), "excerpt"));
    super::caveats(&mut out, &context.coverage, &notes);
    super::search::embedded(&mut out, context.semantic.as_ref());
    out + &written.concat()
}

fn json(it: &Excerpt, shown: Shown) -> String {
    let text = match shown {
        Shown::Whole => it.text.as_ref(),
        Shown::Signature => Some(&it.signature),
        Shown::SentBefore => None,
    };
    let mut item = json!({
        "repo": it.repo, "path": it.path, "line": it.line, "end_line": it.end_line, "id": it.id, "reason": it.reason,
        "shown": shown, "text": text,
    });
    if !(it.callers.is_empty() && it.tests.is_empty()) {
        item["unverified"] = json!({"callers": it.callers, "tests": it.tests});
    }
    item.to_string()
}

fn text(context: &Context, it: &Excerpt, shown: Shown) -> String {
    let mut out = String::new();
    let file = super::file(&it.repo, &it.path, &context.coverage);
    // A section's title is free text, so it stays behind the fence.
    let name = if it.id.is_some() { format!(" {}", it.name) } else { String::new() };
    let (how, text) = match shown {
        Shown::Whole => ("", it.text.as_deref().unwrap_or_default()),
        Shown::Signature => ("; signature only", it.signature.as_str()),
        Shown::SentBefore => ("; unchanged since it was sent, and `repeat` sends it again", ""),
    };
    put!(out, "\n{}", plain(&format!("{file}:{}-{}{name} ({}{how})", it.line, it.end_line, it.reason)));
    for line in text.lines() {
        put!(out, "{}", format!("| {}", plain(&line.replace('\t', "    "))).trim_end());
    }
    for (label, ids) in [("callers", &it.callers), ("tests", &it.tests)].into_iter().filter(|(_, ids)| !ids.is_empty())
    {
        put!(out, "{label}, unverified: {}", plain(&ids.join(", ")));
    }
    out
}
