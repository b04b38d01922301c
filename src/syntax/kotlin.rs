//! Kotlin: what its runtime and frameworks call by themselves.

use std::sync::OnceLock;

use super::{Definition, Embedded, Rules, TextKind, Traits, java};
use crate::base::model::{Role, Span};

pub(super) static RULES: Rules = Rules {
    grammar: || tree_sitter_kotlin_ng::LANGUAGE.into(),
    query_files: &[include_str!("queries/kotlin.scm")],
    compiled: OnceLock::new(),
    repair,
    embedded,
    constructors: &["constructor"],
    own_class: &["this("],
    marker_bases: &["Any", "Serializable"],
    traits: java::TRAITS.union(Traits::KEYWORD_ARGUMENTS),
    implicit_caller,
};

/// The grammar wants a body's last member to end its line, or else a semicolon.
fn repair(text: &mut [u8]) {
    for at in memchr::memmem::find_iter(text, " }").collect::<Vec<_>>() {
        if text[..at].last().is_some_and(|last| !last.is_ascii_whitespace() && !b"{;,".contains(last)) {
            text[at] = b';';
        }
    }
}

/// The grammar leaves the `$name` of a string template as text.
fn embedded(text: &str, span: Span, text_kind: TextKind) -> Vec<Embedded> {
    let follows_dollar = |at: &u32| {
        let before = &text.as_bytes()[..*at as usize];
        text_kind == TextKind::String && before.ends_with(b"$") && !before.ends_with(b"\\$")
    };
    let name_at = |at: u32| {
        let length = text[at as usize..].find(|c: char| !c.is_alphanumeric() && c != '_')?;
        Some(Span { start: at, end: at + length as u32 })
    };
    let names = (span.start..span.end).filter(follows_dollar).filter_map(name_at);
    names.map(|span| Embedded::Name { span, role: Role::Read, is_member: false }).collect()
}

fn implicit_caller(it: &Definition) -> Option<String> {
    if it.decorators.contains(&"operator") {
        return Some("an operator calls it".to_owned());
    }
    java::implicit_caller(it)
}
