//! Reads a definition's signature and docs.

use super::expressions::Expr;
use super::facts::{Def, Facts, TextKind};
use crate::base::model::Span;
use crate::base::text::{Text, shorten};

const MAX_SIGNATURE_CHARS: usize = 400;
/// More than this before a definition on its line is other code, not its modifiers.
const MAX_MODIFIER_BYTES: u32 = 40;

#[derive(PartialEq)]
pub struct Description {
    /// The definition with its decorators and modifiers.
    pub extent: Span,
    /// Where the comments above it start, or else its extent.
    pub preamble: u32,
    pub signature: String,
    pub docs: Option<String>,
}

/// The definition with its decorators and modifiers, and where the comments above it start.
pub(super) fn extent(facts: &Facts, text: &Text, def: &Def) -> (Span, u32) {
    let first = def.decorators.iter().map(|decorator| decorator.span.start).fold(def.whole.start, u32::min);
    let start = with_modifiers(text, first);
    (Span { start, end: def.whole.end }, comments_above(facts, text, start))
}

fn with_modifiers(text: &Text, offset: u32) -> u32 {
    let start = text.line_around(offset).start;
    let is_modifiers =
        offset - start <= MAX_MODIFIER_BYTES && !text.slice(Span { start, end: offset }).contains(['{', ';', ',']);
    if is_modifiers { start } else { offset }
}

pub fn describe(facts: &Facts, text: &Text, def: &Def) -> Description {
    let (extent, preamble) = extent(facts, text, def);
    let first_line_end = text.line_around(def.name.start).end.min(def.whole.end);
    let is_short = !matches!(def.value, Expr::Body(_)) && def.kind.is_callable();
    let end = def.body.unwrap_or(if is_short { def.whole.end } else { first_line_end });
    // A name that comes after a body, as a typedef's does, is described by its own line.
    let follows_body =
        text.slice(Span { start: def.whole.start.min(def.name.start), end: def.name.start }).contains('}');
    let head = text.slice(Span {
        start: with_modifiers(text, if follows_body { def.name.start } else { def.whole.start }).min(end),
        end,
    });
    let head = head.split_whitespace().collect::<Vec<_>>().join(" ");
    let signature = shorten(head.trim_end_matches([':', '{', ' ']), MAX_SIGNATURE_CHARS);

    let docs = docstring(facts, text, def)
        .or_else(|| Some(without_markers(text.slice(Span { start: preamble, end: extent.start }))));
    Description { extent, preamble, signature, docs: docs.filter(|docs| !docs.is_empty()) }
}

fn docstring(facts: &Facts, text: &Text, def: &Def) -> Option<String> {
    let body = def.body?;
    let rest = &text.as_str()[body as usize..];
    let quoted = rest.strip_prefix(['r', 'R', 'u']).unwrap_or(rest);
    let content = quoted
        .strip_prefix("\"\"\"")
        .or_else(|| quoted.strip_prefix("'''"))
        .or_else(|| quoted.strip_prefix(['"', '\'']))?;
    let (span, _) = facts.comment_or_string_at(body + (rest.len() - content.len()) as u32)?;
    let indent = (body - text.line_around(body).start) as usize;
    let unindent =
        |line: &'_ str| line[(line.len() - line.trim_start_matches([' ', '\t']).len()).min(indent)..].to_owned();
    Some(text.slice(span).lines().map(unindent).collect::<Vec<_>>().join("\n").trim().to_owned())
}

/// The start of the comments that end on the line above `start`, each alone on its lines.
fn comments_above(facts: &Facts, text: &Text, start: u32) -> u32 {
    let mut first = start;
    loop {
        let before = text.as_str()[..first as usize].trim_end();
        let adjacent = text.position(first).line - text.position(before.len() as u32).line <= 1;
        match (before.len() as u32).checked_sub(1).and_then(|last| facts.comment_or_string_at(last)) {
            Some((comment, TextKind::Comment)) if adjacent && starts_line(text, comment.start) => first = comment.start,
            _ => return first,
        }
    }
}

fn without_markers(comments: &str) -> String {
    let bare = |line: &'_ str| {
        let line = line.trim().trim_end_matches("*/").trim_start_matches(['/', '*', '#', '!']);
        line.strip_prefix(' ').unwrap_or(line).trim_end().to_owned()
    };
    comments.lines().map(bare).collect::<Vec<_>>().join("\n").trim().to_owned()
}

fn starts_line(text: &Text, offset: u32) -> bool {
    text.slice(Span { start: text.line_around(offset).start, end: offset }).trim_start().is_empty()
}
