//! The keys that are not written as members: strings in types, and shorthands in objects.

use std::sync::Arc;

use crate::base::model::{Span, SymbolKind};
use crate::base::text::{Text, is_word_char};
use crate::resolve::Source;
use crate::syntax::{Def, DefId, Expr, Facts, Flags, Raw, RawForm, ScopeKind, Visibility};

const QUOTES: [char; 2] = ['"', '\''];
/// How many aliases of aliases a string is followed through, before it is taken for a key.
const MAX_ALIASES: usize = 4;
/// How far back a string's place in its type is read.
const MAX_TYPE_BYTES: usize = 4096;

/// Gives the earlier keys of `Pick<T, "a" | "b">` the receiver of the last.
pub(super) fn complete_unions(raw: &mut Raw, text: &Text) {
    let text = text.as_str();
    let earlier = |key: &Span| {
        let before = text[..key.range().start].strip_suffix(QUOTES)?.trim_end().strip_suffix('|')?;
        let before = before.trim_end().strip_suffix(QUOTES)?;
        Some(Span::from(before.rfind(QUOTES)? + 1..before.len()))
    };
    let members = raw.tokens.iter().filter(|(_, form)| matches!(form, RawForm::Member(_)));
    let keys =
        members.flat_map(|&(last, form)| std::iter::successors(earlier(&last), earlier).map(move |key| (key, form)));
    raw.tokens.extend(keys.collect::<Vec<_>>());
}

/// Defines the field that each `{ size }` makes. Its token goes on naming the variable.
pub(super) fn define_shorthands(facts: &mut Facts) {
    let shorthands =
        facts.tokens().filter(|(_, token)| token.is_shorthand && facts[token.scope].kind == ScopeKind::Object);
    let fields = shorthands.zip(facts.defs.len()..).map(|((id, token), index)| Def {
        name: token.span,
        whole: token.span,
        body: None,
        kind: SymbolKind::Field,
        symbol: DefId::new(index),
        scope: token.scope,
        parent: facts[token.scope].owner,
        flags: Flags::MEMBER | Flags::UNBOUND | Flags::SHORTHAND,
        visibility: Visibility::Unstated,
        value: Expr::Token(id),
        annotation: None,
        bases: Vec::new(),
        decorators: Vec::new(),
    });
    let fields: Vec<_> = fields.collect();
    facts.by_symbol.extend(fields.iter().map(|field| field.symbol));
    facts.defs.extend(fields);
}

/// Whether the type at `span` is handed to something that may take it for a key, by itself or through an alias.
pub(super) fn may_be_key(source: &Source, span: Span, naming: &dyn Fn(&str) -> Vec<Arc<Source>>, depth: usize) -> bool {
    let facts = &source.facts;
    let alias = facts.around(facts.scope_at(span.start)).next().and_then(|scope| facts[scope].owner);
    let is_passed_on = |alias: DefId| {
        let name = source.text.slice(facts[alias].name);
        let is_key_in = |user: &Arc<Source>| {
            let mut uses = user.tokens_named(name).iter().map(|&id| &user.facts[id]).filter(|it| it.def.is_none());
            uses.any(|token| {
                let is_renamed = user.text.as_str()[token.span.range().end..].starts_with(" as ");
                is_renamed || may_be_key(user, token.span, naming, depth + 1)
            })
        };
        depth == MAX_ALIASES || naming(name).iter().any(is_key_in)
    };
    is_operand(&source.text.as_str()[..span.range().start])
        || alias.filter(|&it| facts[it].kind == SymbolKind::Type && !facts[it].is_anonymous()).is_some_and(is_passed_on)
}

/// Whether the text ends in an argument of a type, an index, or the operand of `in`, `extends` or `as`.
fn is_operand(before: &str) -> bool {
    let near = &before[before.ceil_char_boundary(before.len().saturating_sub(MAX_TYPE_BYTES))..];
    let mut depth = 0;
    for (at, c) in near.char_indices().rev() {
        match c {
            '>' if near[..at].ends_with('=') => {}
            '>' | ']' | ')' | '}' => depth += 1,
            '<' | '[' if depth == 0 => return true,
            '=' | ':' | ';' | '{' if depth == 0 => {
                return near[at..].split(|c| !is_word_char(c)).any(|word| matches!(word, "extends" | "in" | "as"))
                    || (c == ':' && near[..at].rsplit(';').next().is_some_and(|it| it.contains(" extends ")));
            }
            '<' | '[' | '(' | '{' if depth > 0 => depth -= 1,
            _ => {}
        }
    }
    near.len() < before.len()
}
