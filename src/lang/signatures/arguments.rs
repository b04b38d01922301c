//! Reads the arguments of one call, and what evaluating each of them does.

use std::collections::BTreeSet;

use super::brackets;
use crate::base::model::{Role, Span};
use crate::base::text::{Text, is_among};
use crate::lang::Signatures;
use crate::resolve::Source;
use crate::syntax::{CallId, Expr, Facts, Form, Operand, ScopeKind, Slot, Token};

pub struct WrittenArguments {
    /// With its parentheses.
    pub list: Span,
    pub all: Vec<Argument>,
}

pub struct Argument {
    pub span: Span,
    /// Without its keyword.
    pub value: Span,
    pub kind: ArgumentKind,
    /// To evaluate it may do more than give a value.
    pub acts: bool,
    /// It calls something, though only for its value.
    computes: bool,
    reads: BTreeSet<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ArgumentKind {
    Positional,
    Keyword(String),
    Spread,
    KeywordSpread,
}

impl WrittenArguments {
    /// Those that follow the name at `callee`. They are parsed on their own, so a call in a macro is read as any other.
    pub fn after(source: &Source, callee: Span, rules: &Signatures) -> Option<WrittenArguments> {
        let text = source.text.as_str();
        let opening = brackets::opening(text, Span { start: callee.end, end: text.len() as u32 })?;
        let between = text[Span { start: callee.end, end: opening }.range()]
            .trim_start_matches(['"', '\'', ']', ')', '!', '?', '.', ':'])
            .trim();
        (between.is_empty() || (between.starts_with(['<', '[']) && between.ends_with(['>', ']']))).then_some(())?;
        let (list, (call, facts, start)) = brackets::read_list(text, opening, |list| rules.call_with(list))?;
        let place = |span: Span| Span { start: span.start + list.start - start, end: span.end + list.start - start };
        let read = |operand| {
            let argument = Argument::read(operand, &call, &facts, rules);
            Argument { span: place(argument.span), value: place(argument.value), ..argument }
        };
        Some(WrittenArguments { list, all: facts[facts.calls[0].arguments].iter().map(read).collect() })
    }
}

impl Argument {
    fn read(&Operand { span, slot, .. }: &Operand, text: &Text, facts: &Facts, rules: &Signatures) -> Argument {
        let (kind, value_start) = match slot {
            Slot::Key(Expr::Token(key)) => {
                let rest = text
                    .slice(Span { start: facts[key].span.end, ..span })
                    .trim_start()
                    .trim_start_matches('=')
                    .trim_start();
                (ArgumentKind::Keyword(text.slice(facts[key].span).to_owned()), span.end - rest.len() as u32)
            }
            Slot::Spread if facts.keyword_spreads.contains(&span) => (ArgumentKind::KeywordSpread, span.start),
            Slot::Spread => (ArgumentKind::Spread, span.start),
            Slot::Next | Slot::Key(_) => (ArgumentKind::Positional, span.start),
        };
        // What a function that is written in place does, it does later.
        let runs_now = |at: u32| {
            let mut around = facts.around(facts.scope_at(at)).take_while(|&scope| span.covers(facts[scope].span));
            facts.comment_or_string_at(at).is_none() && around.all(|scope| facts[scope].kind != ScopeKind::Function)
        };
        let tokens = || facts.tokens_in(span).map(|(_, token)| token).filter(|token| runs_now(token.span.start));
        let is_pure = |token: &Token| {
            let name = text.slice(token.span);
            let owner = if let Form::Member(Expr::Token(owner)) = token.form { Some(facts[owner].span) } else { None };
            is_among(rules.pure, name)
                || owner.is_some_and(|owner| is_among(rules.pure, &format!("{}.{name}", text.slice(owner))))
        };
        let is_action = |token: &Token| {
            token.role == Role::Write && !matches!(token.form, Form::Keyword(_)) && token.def.is_none()
                || token.role == Role::Call && !is_pure(token) && !is_literal_of(token, text)
        };
        let has_effect =
            |effect: &&str| text.slice(span).match_indices(effect).any(|(at, _)| runs_now(span.start + at as u32));
        let is_unnamed_call = |call: CallId| facts[call].callee.token().is_none() && runs_now(facts[call].span.start);
        Argument {
            span,
            value: Span { start: value_start, ..span },
            kind,
            acts: tokens().any(is_action)
                || rules.effects.iter().any(has_effect)
                || facts.calls_in(span).any(is_unnamed_call),
            computes: tokens().any(|token| token.role == Role::Call),
            reads: tokens()
                .filter(|token| matches!(token.form, Form::Name | Form::This) && token.role != Role::Call)
                .map(|token| text.slice(token.span).to_owned())
                .collect(),
        }
    }

    /// Whether it can matter which of the two is evaluated first.
    pub fn interferes_with(&self, other: &Argument) -> bool {
        let disturbs = |a: &Argument, b: &Argument| {
            a.acts && (b.acts || !b.reads.is_empty()) || a.computes && !a.reads.is_disjoint(&b.reads)
        };
        disturbs(self, other) || disturbs(other, self)
    }
}

/// Whether the name is that of a type, with the fields of a value in braces after it.
fn is_literal_of(token: &Token, text: &Text) -> bool {
    text.as_str()[token.span.range().end..].trim_start().starts_with('{')
}
