//! The facts of a file that has no grammar: every word is a token, and a server's outline gives the definitions.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::expressions::Expr;
use super::facts::{
    Def, DefId, Facts, Flags, Form, Scope, ScopeId, ScopeKind, TextKind, ThisRule, Token, TokenId, Visibility,
};
use super::marks::TokenMarks;
use crate::base::model::{Role, Span, SymbolKind};
use crate::base::text::{Text, is_word_char};

/// How a language writes its words.
#[derive(Clone, Copy)]
pub struct Spelling<'a> {
    /// What a line that is only a comment starts with.
    pub comment: Option<&'a str>,
    /// What a name may hold after its first character, besides what every word may.
    pub name_chars: &'a str,
}

/// One entry of an outline.
pub struct Heading {
    /// The name, often with more around it, as in `area/1` or `resource "bucket" "logs"`.
    pub label: String,
    pub kind: SymbolKind,
    pub whole: Span,
    /// The name is here or further on.
    pub name_from: u32,
}

/// A heading whose name is not in the text is left out.
pub fn from_words(text: &Text, spelling: Spelling, mut outline: Vec<Heading>) -> Facts {
    let mut facts = Facts::none();
    read_words(&mut facts, text.as_str(), spelling);
    outline.sort_by_key(|it| (it.whole.start, Reverse(it.whole.end)));
    let (mut around, mut symbols) = (Vec::<DefId>::new(), FxHashMap::default());
    for heading in outline {
        let Some(token) = name_of(&heading, &facts, text, spelling) else { continue };
        let (id, name, Heading { kind, whole, .. }) = (DefId::new(facts.defs.len()), facts[token].span, heading);
        around.retain(|&outer| facts[outer].whole.covers(whole));
        // Names that are declared on one line may each be given the whole of it.
        let parent = around.iter().copied().rfind(|&outer| facts[outer].whole != whole);
        around.push(id);
        if kind.is_callable() || kind.is_type() {
            let parent = Some(facts.scope_at(whole.start));
            let scope = Scope {
                span: whole,
                kind: ScopeKind::Function,
                parent,
                owner: Some(id),
                passed_to: None,
                this: ThisRule::Usual,
            };
            facts.scopes.push(scope);
        }
        // A signature and each clause of a function are listed apart.
        let symbol = *symbols.entry((parent, text.slice(name))).or_insert(id);
        facts.defs.push(Def {
            name,
            whole,
            body: kind.is_callable().then(|| text.line_around(name.start).end.min(whole.end)),
            kind,
            symbol,
            scope: ScopeId::FILE,
            parent,
            flags: Flags::empty(),
            visibility: Visibility::Unstated,
            value: Expr::Unknown,
            annotation: None,
            bases: Vec::new(),
            decorators: Vec::new(),
        });
        (facts[token].def, facts[token].role) = (Some(id), Role::Definition);
    }
    let mut by_symbol: Vec<_> = facts.defs().map(|(id, _)| id).collect();
    by_symbol.sort_by_key(|&id| facts[id].symbol);
    Facts { by_symbol, ..facts }
}

fn read_words(facts: &mut Facts, text: &str, spelling: Spelling) {
    let span_of = |part: &str| {
        let start = part.as_ptr().addr() - text.as_ptr().addr();
        Span::from(start..start + part.len())
    };
    for line in text.lines().map(str::trim) {
        if spelling.comment.is_some_and(|mark| !mark.is_empty() && line.starts_with(mark)) {
            facts.comments_and_strings.push((span_of(line), TextKind::Comment));
            continue;
        }
        // As in `end subroutine area`, which does not call it.
        let closes = spelling.words(line).next().is_some_and(|it| it.eq_ignore_ascii_case("end"));
        facts.tokens.extend(spelling.words(line).map(span_of).map(|span| Token {
            span,
            form: Form::Name,
            role: if text[span.range().end..].starts_with('(') { Role::Call } else { Role::Read },
            scope: ScopeId::FILE,
            def: None,
            is_non_executing: closes && span.end == span_of(line).end,
            is_shorthand: false,
            marks: TokenMarks::empty(),
        }));
    }
}

/// The token that spells the last word of the label, parameters aside.
fn name_of(heading: &Heading, facts: &Facts, text: &Text, spelling: Spelling) -> Option<TokenId> {
    let name = spelling.words(heading.label.split('(').next()?).last()?;
    let mut tokens = facts.tokens_in(Span { start: heading.name_from, end: heading.whole.end });
    tokens.find(|(_, token)| token.def.is_none() && text.slice(token.span).eq_ignore_ascii_case(name)).map(|(id, _)| id)
}

impl Spelling<'_> {
    fn words(self, text: &str) -> impl Iterator<Item = &str> {
        let runs = text.split(move |c| !is_word_char(c) && !self.name_chars.contains(c));
        let words = runs.map(|run| run.trim_start_matches(|c| !is_word_char(c)));
        words.filter(|word| word.starts_with(|c: char| !c.is_ascii_digit()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The name of the definition, where `source` is all that the server calls `label`.
    fn named(label: &str, source: &str, name_chars: &str) -> Option<String> {
        let (text, whole) = (Text::new(source.to_owned()), Span::from(0..source.len()));
        let heading = Heading { label: label.to_owned(), kind: SymbolKind::Function, whole, name_from: 0 };
        let facts = from_words(&text, Spelling { comment: Some("%"), name_chars }, vec![heading]);
        facts.defs().next().map(|(_, def)| format!("{}@{}", text.slice(def.name), def.name.start))
    }

    #[test]
    fn a_name_is_found_whatever_its_label_adds() {
        assert_eq!(named("area/1", "% area\narea(R) -> R.", "").unwrap(), "area@7");
        assert_eq!(named("area(r)", "function area(r)", "").unwrap(), "area@9");
        assert_eq!(named(r#"resource "s3" "app-logs""#, r#"resource "s3" "app-logs" {}"#, "-").unwrap(), "app-logs@15");
        assert_eq!(named("<+>", "a <+> b = a", ""), None);
    }
}
