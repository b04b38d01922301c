//! The parameters and fields that an attribute names, as in `#[instrument(skip(secret))]` and `#[error("{item}")]`.

use super::uses::PLAIN_ATTRIBUTES;
use crate::base::model::{Span, SymbolKind};
use crate::base::text::{Text, is_among};
use crate::syntax::{DefId, Expr, Facts, Form, TokenId};

/// Makes each such name a keyword of the attribute's item, which no scope around the attribute would lead to.
pub(super) fn bind_names(facts: &mut Facts, text: &Text) {
    let starts = text.as_str().match_indices("#[").map(|(at, _)| at as u32);
    let attributes: Vec<_> = starts.filter_map(|start| attribute_at(facts, text, start)).collect();
    let keywords: Vec<_> = attributes.into_iter().filter_map(|it| keywords_in(facts, text, it)).flatten().collect();
    for (id, item) in keywords {
        facts[id].form = Form::Keyword(Expr::Token(item));
    }
}

fn attribute_at(facts: &Facts, text: &Text, start: u32) -> Option<Span> {
    let is_code = |at: u32| facts.comment_or_string_at(at).is_none();
    is_code(start).then_some(())?;
    let mut depth = 0;
    let bytes = (start..).zip(&text.as_str().as_bytes()[start as usize..]);
    let (end, _) = bytes.filter(|&(at, byte)| b"[]".contains(byte) && is_code(at)).find(|&(_, &bracket)| {
        depth += if bracket == b'[' { 1 } else { -1 };
        depth == 0
    })?;
    Some(Span { start, end })
}

/// Each name of a parameter or a field in `attribute`, with the name of the item that has it.
fn keywords_in(facts: &Facts, text: &Text, attribute: Span) -> Option<Vec<(TokenId, TokenId)>> {
    let mut tokens = facts.tokens_in(attribute);
    let name = text.slice(tokens.next()?.1.span);
    if name != "cfg_attr" && is_among(PLAIN_ATTRIBUTES, name) {
        return None;
    }
    let mut later = facts.tokens_in(Span { start: attribute.end, end: u32::MAX });
    let marked =
        later.find_map(|(_, token)| token.def.filter(|_| facts.comment_or_string_at(token.span.start).is_none()))?;
    // The attribute of a field can name the other fields. A variant, unlike a field, has no type.
    let is_on_field = facts[marked].kind == SymbolKind::Field && facts[marked].annotation.is_some();
    let item = if is_on_field { facts[marked].parent? } else { marked };
    let item_name = facts.token_at(facts[item].name.start)?;
    let keywords = tokens.filter(|(_, token)| {
        let (before, after) = (&text.as_str()[..token.span.range().start], &text.as_str()[token.span.range().end..]);
        let (before, after) = (before.trim_end(), after.trim_start());
        let is_option = after.starts_with(['(', '!']) && !after.starts_with("!=")
            || after.starts_with("::")
            || (after.starts_with('=') && !after.starts_with("=="))
            || (is_on_field && before.ends_with(['(', ',']) && after.starts_with([')', ',']));
        let has_no_receiver = match before.strip_suffix('.') {
            Some(rest) => rest.trim_end().ends_with([',', '(', '=', '&', '*']) || token.form == Form::Name,
            None => token.form == Form::Name,
        };
        has_no_receiver && !is_option && has_part(facts, item, text.slice(token.span))
    });
    Some(keywords.map(|(id, _)| (id, item_name)).collect())
}

fn has_part(facts: &Facts, item: DefId, name: &str) -> bool {
    let (parts, kind) = match facts[item].kind {
        SymbolKind::Class | SymbolKind::Field => (facts.member(item, name), SymbolKind::Field),
        kind if kind.is_callable() => {
            (facts.bound_in(facts.scope_at(facts[item].name.start), name), SymbolKind::Parameter)
        }
        _ => return false,
    };
    parts.iter().any(|&part| facts[part].kind == kind)
}
