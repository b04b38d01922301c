//! Rust's doc tests, format strings and items inside macros.

use super::{Rust, attributes};
use crate::base::model::{Role, Span, SymbolKind};
use crate::base::text::{Text, is_word_char, word_at};
use crate::syntax::{EmbeddedCode, Facts, Grammar, Lookup, Raw, RawForm, Syntax, TextKind, Visibility, blank};

impl Syntax for Rust {
    fn grammar(&self) -> &'static Grammar {
        static GRAMMAR: Grammar = Grammar::new(|| tree_sitter_rust::LANGUAGE.into(), &[include_str!("rust.scm")]);
        &GRAMMAR
    }

    /// The standard library is written with `const` traits, which the grammar does not know.
    fn repair(&self, text: &mut [u8]) {
        for (written, unknown) in [
            ("[const]", 0..7),
            ("~const", 0..6),
            ("const trait", 0..5),
            ("const unsafe trait", 0..5),
            ("impl const", 5..10),
            ("> const ", 2..7),
            ("const impl", 0..5),
        ] {
            blank(text, written, unknown);
        }
    }

    fn embedded(&self, text: &str, span: Span, text_kind: TextKind) -> Vec<EmbeddedCode> {
        match text_kind {
            TextKind::Code if text[..span.range().start].ends_with('"') => captures(text, span),
            TextKind::Code => {
                vec![EmbeddedCode::Statement(Span { start: span.start + 1, end: (span.end - 1).max(span.start + 1) })]
            }
            TextKind::Comment => doc_tests(text, span),
            TextKind::String | TextKind::TypeString => Vec::new(),
        }
    }

    /// Among a macro's tokens, the query cannot tell the argument in `size_of::<Item>` from the next name of a path.
    fn amend(&self, raw: &mut Raw, text: &Text) {
        let is_argument = |name: Span| text.as_str()[..name.range().start].ends_with('<');
        raw.tokens.retain(|&(name, form)| !(matches!(form, RawForm::Member(_)) && is_argument(name)));
    }

    fn finish(&self, facts: &mut Facts, text: &Text) {
        facts.lookups = pasted_names(facts, text.as_str());
        attributes::bind_names(facts, text);
        for def in facts.defs.iter_mut().filter(|def| def.kind == SymbolKind::Macro) {
            // Doc comments may stand between a macro and its attributes, so the query cannot join them.
            let mut above = text.as_str()[..def.name.range().start].rsplit('\n').map(str::trim_start);
            let mut head = above.next().into_iter().chain(above.take_while(|line| line.starts_with(['#', '/'])));
            if head.any(|line| line.starts_with("#[macro_export")) {
                def.visibility = Visibility::Public;
            }
        }
    }

    fn is_example(&self, comment: &str, inside: &mut bool) -> bool {
        let Some(line) = comment.strip_prefix("///").or_else(|| comment.strip_prefix("//!")) else {
            return comment.starts_with("/*") && comment.contains("```");
        };
        let is_fence = ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence));
        *inside ^= is_fence;
        *inside || is_fence || line.starts_with("     ")
    }
}

/// The names in `"{name} {0:>width$}"`, or in `default = "path::name"`.
fn captures(text: &str, string: Span) -> Vec<EmbeddedCode> {
    // Derive macros take the paths of functions as strings.
    let key =
        text[..string.range().start].trim_end_matches(['"', ' ']).strip_suffix('=').unwrap_or_default().trim_end();
    if ["default", "_with", "_if"].iter().any(|ending| key.ends_with(ending))
        && !text[string.range()].contains([' ', '{'])
    {
        return vec![EmbeddedCode::Statement(string)];
    }
    let content = text[string.range()].replace("{{", "  ");
    let names = content.match_indices(['{', '$']).filter_map(|(at, mark)| {
        if mark == "{" {
            let word = word_at(text, string.start + at as u32 + 1)
                .filter(|word| word.start < word.end && word.end < string.end)?;
            return text[word.range().end..].starts_with(['}', ':']).then_some(word);
        }
        // A fill, an alignment, a sign and a zero can all stand before a width.
        let (_, options) = content[..at].rsplit_once('{')?.1.split_once(':').filter(|(_, rest)| !rest.contains('}'))?;
        let name = options.rsplit(|c| !is_word_char(c)).next()?.trim_start_matches(|c: char| c.is_ascii_digit());
        let end = string.range().start + at;
        (!name.is_empty()).then(|| Span::from(end - name.len()..end))
    });
    names.map(|span| EmbeddedCode::Name { span, role: Role::Read, is_member: false }).collect()
}

/// The Rust code blocks of a doc comment, or of the run of them that it starts.
fn doc_tests(text: &str, comment: Span) -> Vec<EmbeddedCode> {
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
    blocks.into_iter().map(EmbeddedCode::Example).collect()
}

/// The lines of each Rust code block from `start` on, for as long as a line has `content`.
pub(super) fn examples(text: &str, start: usize, content: fn(&str) -> Option<&str>) -> Vec<Vec<Span>> {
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
fn pasted_names(facts: &Facts, text: &str) -> Vec<Lookup> {
    let pasted = |(start, _): (usize, &str)| {
        let (inside, _) =
            text[start + 2..].split_once(']').filter(|_| facts.comment_or_string_at(start as u32).is_none())?;
        let spaced = inside.strip_suffix('>')?.replace('$', " $");
        let pieces = spaced.split_whitespace().map(|it| (!it.contains(['$', ':', '#'])).then(|| it.trim_matches('"')));
        Some(Lookup::pasted(Span::from(start..start + 2), pieces))
    };
    text.match_indices("[<").filter_map(pasted).collect()
}
