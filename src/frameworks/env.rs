//! The places that read or set a variable of the environment, or a binding of a worker.

use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::{Frameworks, Tie};
use crate::base::model::{Role, Span};
use crate::base::text::{Words, pattern};
use crate::resolve::Source;
use crate::syntax::{Expr, Form, Plain, TextKind, TokenId};

pub(super) fn ties(cx: &Frameworks, name: &str) -> Vec<Tie> {
    let (words, mut ties) = (Words::new([name]), Vec::new());
    let files = cx.files_holding([name]);
    for source in
        cx.load(files.iter().filter(|file| file.language.is_some() || Plain::of(&file.path, "") != Plain::Prose))
    {
        let places = words.find(source.text.as_str().as_bytes());
        ties.extend(places.filter_map(|span| match source.facts.token_at(span.start) {
            Some(token) => in_code(&source, token),
            None => in_text(&source, span),
        }));
    }
    ties
}

fn in_code(source: &Arc<Source>, id: TokenId) -> Option<Tie> {
    let (facts, token) = (&source.facts, &source.facts[id]);
    let is_env = |expr: Expr| expr.token().is_some_and(|env| matches!(source.word(env), "env" | "Env" | "environ"));
    let is_imported = |name: TokenId| matches!(facts[name].form, Form::Import { module, .. } if source.text.slice(module).starts_with("$env/"));
    let is_taken = |name: TokenId| is_imported(name) || matches!(facts[name].form, Form::Member(on) if is_env(on));
    let stands_for_it = || {
        let defs = facts.lookup(token, source.word(id));
        token.form == Form::Name && defs.iter().any(|&def| facts[def].value.token().is_some_and(is_taken))
    };
    let is_declared = || {
        let owner = token.def.and_then(|def| source.symbol(def).owner());
        owner.is_some_and(|owner| ["Env", "Bindings"].iter().any(|ending| owner.name().ends_with(ending)))
    };
    let is_expanded = source.text.as_str()[..token.span.range().start].trim_end_matches('{').ends_with('$');
    let tie = |reason| Tie::new(source, token.span, reason).with_role(token.role);
    if is_taken(id) || is_expanded || stands_for_it() {
        Some(tie("reads the environment"))
    } else if is_declared() {
        Some(tie("declares its type"))
    } else {
        matches!(token.form, Form::Member(_)).then(|| tie("its receiver may hold the environment").sure_if(false))
    }
}

pub(super) fn is_read_at(source: &Source, word: Span) -> bool {
    static READS: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?i)(env(iron)?\w*([.:]+\w+)?!?\s*[(\[]\s*["'`]|\$\{?|\benv\.)$"#));
    // A long call is broken after its parenthesis.
    let line_before = source.text.line_around(source.text.line_around(word.start).start.saturating_sub(1));
    READS.is_match(source.text.slice(Span { end: word.start, ..line_before }))
}

fn in_text(source: &Arc<Source>, span: Span) -> Option<Tie> {
    let line = source.text.line_around(span.start);

    let before = source.text.slice(Span { end: span.start, ..line });
    let tie = |reason| Tie::new(source, span, reason);
    match source.facts.comment_or_string_at(span.start) {
        Some((_, TextKind::Comment)) => None,
        _ if before.trim_start().starts_with('#') => None,
        _ if is_read_at(source, span) => Some(tie("reads the environment")),
        Some((string, _)) => (string == span).then(|| tie("a string is its name").sure_if(false)),
        None => Some(tie("config sets it").with_role(Role::Write)),
    }
}
