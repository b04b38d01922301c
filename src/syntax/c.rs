//! C and C++: the names in macro bodies, and what the compiler calls by itself.

use std::sync::OnceLock;

use super::{Definition, Embedded, Passage, Rules, Traits};
use crate::model::{Role, Span};
use crate::text::word_at;

const COMMON: &str = include_str!("queries/c.scm");

pub(super) static C: Rules = dialect(|| tree_sitter_c::LANGUAGE.into(), &[COMMON]);
pub(super) static CPP: Rules = dialect(|| tree_sitter_cpp::LANGUAGE.into(), &[include_str!("queries/cpp.scm"), COMMON]);

const fn dialect(grammar: fn() -> tree_sitter::Language, query_files: &'static [&'static str]) -> Rules {
    Rules {
        grammar,
        query_files,
        compiled: OnceLock::new(),
        embedded,
        constructors: &[],
        own_class: &[],
        marker_bases: &[],
        traits: Traits::IMPLICIT_RECEIVER.union(Traits::COMPILED),
        implicit_caller,
    }
}

/// A macro's body need not parse, so it is only cut into names.
fn embedded(text: &str, body: Span, passage: Passage) -> Vec<Embedded> {
    let mut names = Vec::new();
    let (mut at, end) = (body.range().start, body.range().end);
    while let Some(first) = text.get(at..end).and_then(|rest| rest.chars().next()).filter(|_| passage == Passage::Code)
    {
        let (before, rest) = (text[body.range().start..at].trim_end(), &text[at..end]);
        at += match word_at(&text[..end], at as u32).filter(|word| word.start < word.end) {
            Some(span) => {
                let role =
                    if text[span.range().end..end].trim_start().starts_with('(') { Role::Call } else { Role::Read };
                let is_member = before.ends_with('.') || before.ends_with("->");
                names.extend((!first.is_ascii_digit()).then_some(Embedded::Name { span, role, is_member }));
                span.range().len()
            }
            None if rest.starts_with("//") => rest.len(),
            None if matches!(first, '"' | '\'') => literal_length(rest, first),
            None => first.len_utf8(),
        };
    }
    names
}

fn literal_length(text: &str, quote: char) -> usize {
    let mut chars = text.char_indices().skip(1);
    while let Some((at, c)) = chars.next() {
        if c == quote {
            return at + 1;
        } else if c == '\\' {
            chars.next();
        }
    }
    text.len()
}

fn implicit_caller(it: &Definition) -> Option<String> {
    let is_operator = it.name.strip_prefix("operator").is_some_and(|rest| !rest.starts_with(crate::text::is_word_char));
    match it.name {
        "main" => Some("it is the program's entry point".to_owned()),
        "~" => Some("it runs whenever an object is destroyed".to_owned()),
        "begin" | "end" if it.def.kind.is_callable() => Some("a range-based `for` calls it".to_owned()),
        _ => is_operator.then(|| "an operator calls it".to_owned()),
    }
}
