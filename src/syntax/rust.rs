//! Rust: doc tests, format strings, items inside macros, and what the compiler calls by itself.

use std::sync::OnceLock;

use super::{Definition, Embedded, Facts, Lookup, Rules, TextKind, Traits};
use crate::base::model::{Role, Span};
use crate::base::text::{is_among, word_at};

pub(super) static RUST: Rules = Rules {
    grammar: || tree_sitter_rust::LANGUAGE.into(),
    query_files: &[include_str!("queries/rust.scm")],
    compiled: OnceLock::new(),
    repair,
    embedded,
    constructors: &[],
    own_class: &["Self"],
    marker_bases: &["Send", "Sync", "Sized", "Copy", "Unpin"],
    traits: Traits::EXPORTS_EVERYTHING.union(Traits::COMPILED),
    implicit_caller,
};

/// Attributes that give a function no caller.
const PLAIN_ATTRIBUTES: &str = "inline cold must_use allow expect warn deny cfg cfg_attr doc deprecated track_caller target_feature derive repr non_exhaustive macro_export rustfmt::skip";

/// The standard library is written with `const` traits, which the grammar does not know.
fn repair(text: &mut [u8]) {
    for (written, unknown) in [
        ("[const]", 0..7),
        ("~const", 0..6),
        ("const trait", 0..5),
        ("const unsafe trait", 0..5),
        ("impl const", 5..10),
        ("> const ", 2..7),
        ("const impl", 0..5),
    ] {
        super::parse::blank(text, written, unknown);
    }
}

fn embedded(text: &str, span: Span, text_kind: TextKind) -> Vec<Embedded> {
    match text_kind {
        TextKind::Code if text[..span.range().start].ends_with('"') => captures(text, span),
        TextKind::Code => {
            vec![Embedded::Statement(Span { start: span.start + 1, end: (span.end - 1).max(span.start + 1) })]
        }
        TextKind::Comment => doc_tests(text, span),
        TextKind::String | TextKind::TypeString => Vec::new(),
    }
}

/// The names in `"{name} {0:width$}"`, or in `default = "path::name"`.
fn captures(text: &str, string: Span) -> Vec<Embedded> {
    // Derive macros take the paths of functions as strings.
    let key =
        text[..string.range().start].trim_end_matches(['"', ' ']).strip_suffix('=').unwrap_or_default().trim_end();
    if ["default", "_with", "_if"].iter().any(|ending| key.ends_with(ending))
        && !text[string.range()].contains([' ', '{'])
    {
        return vec![Embedded::Statement(string)];
    }
    let content = text[string.range()].replace("{{", "  ");
    let names = content.match_indices(['{', ':', '.']).filter_map(|(at, opener)| {
        let word = word_at(text, string.start + at as u32 + 1)
            .filter(|word| word.start < word.end && word.end < string.end)?;
        let closers: &[char] = if opener == "{" { &['}', ':'] } else { &['$'] };
        text[word.range().end..].starts_with(closers).then_some(word)
    });
    names.map(|span| Embedded::Name { span, role: Role::Read, is_member: false }).collect()
}

/// The Rust code blocks of a doc comment, or of the run of them that it starts.
fn doc_tests(text: &str, comment: Span) -> Vec<Embedded> {
    fn in_line(line: &str) -> Option<&str> {
        line.trim_start().strip_prefix("///").or_else(|| line.trim_start().strip_prefix("//!"))
    }
    fn in_block(line: &str) -> &str {
        let line = line.trim_start();
        ["/**", "/*!", "* ", "*\n", "*\r"].iter().find_map(|margin| line.strip_prefix(margin)).unwrap_or(line)
    }
    let start = comment.range().start;
    let above = text[..start].trim_end_matches([' ', '\t']).strip_suffix('\n').and_then(|it| it.rsplit('\n').next());
    let blocks = if ["/**", "/*!"].iter().any(|opening| text[start..].starts_with(opening)) {
        examples(&text[..comment.range().end], start, |line| Some(in_block(line)))
    } else if above.and_then(in_line).is_none() {
        examples(text, start, in_line)
    } else {
        Vec::new()
    };
    blocks.into_iter().map(Embedded::Example).collect()
}

/// The lines of a Markdown page that rustdoc would run.
pub fn examples_in_page(text: &str) -> Vec<Span> {
    examples(text, 0, |line| Some(line)).concat()
}

/// The lines of each Rust code block from `start` on, for as long as a line has `content`.
fn examples(text: &str, start: usize, content: fn(&str) -> Option<&str>) -> Vec<Vec<Span>> {
    let is_rust =
        |tag: &str| ["", "rust", "no_run", "should_panic", "ignore"].contains(&tag) || tag.starts_with("edition");
    let (mut found, mut block, mut end) = (Vec::new(), None, start);
    for line in text[start..].split_inclusive('\n') {
        let Some(content) = content(line).map(str::trim_start) else { break };
        end += line.len();
        match (content.strip_prefix("```"), block.take()) {
            (Some(tags), None) => block = Some((tags.split(',').map(str::trim).all(is_rust), Vec::new())),
            (Some(_), Some((runs, lines))) => found.extend((runs && !lines.is_empty()).then_some(lines)),
            (None, Some((runs, mut lines))) => {
                let code = content.strip_prefix("# ").unwrap_or(content);
                lines.extend((!code.is_empty()).then(|| Span::from(end - code.len()..end)));
                block = Some((runs, lines));
            }
            (None, None) => {}
        }
    }
    found
}

/// The names that `paste!` puts together, as in `[<handle_ $kind>]`.
pub(super) fn pasted_names(facts: &Facts, text: &str) -> Vec<Lookup> {
    let pasted = |(start, _): (usize, &str)| {
        let (inside, _) =
            text[start + 2..].split_once(']').filter(|_| facts.comment_or_string_at(start as u32).is_none())?;
        let spaced = inside.strip_suffix('>')?.replace('$', " $");
        let pieces = spaced.split_whitespace().map(|it| (!it.contains(['$', ':', '#'])).then(|| it.trim_matches('"')));
        Some(Lookup::pasted(Span::from(start..start + 2), pieces))
    };
    text.match_indices("[<").filter_map(pasted).collect()
}

fn implicit_caller(it: &Definition) -> Option<String> {
    let is_active = |attribute: &&&str| !it.def.kind.is_type() && !is_among(PLAIN_ATTRIBUTES, attribute);
    if let Some(attribute) = it.decorators.iter().find(is_active) {
        Some(format!("its attribute `#[{attribute}]` gives it a caller"))
    } else if it.bases.contains(&"Drop") {
        Some("it runs whenever a value is dropped".to_owned())
    } else {
        (it.name == "main" && it.def.parent.is_none()).then(|| "it is the program's entry point".to_owned())
    }
}
