//! Python's doc tests, quoted annotations and docstrings.

use std::borrow::Cow;

use tree_sitter::Node;

use super::Python;
use super::uses::may_register;
use crate::base::model::Span;
use crate::base::text::Text;
use crate::syntax::{EmbeddedCode, Form, Grammar, IsRead, Raw, Syntax, TextKind, Version};

impl Syntax for Python {
    fn grammar(&self) -> &'static Grammar {
        static GRAMMAR: Grammar = Grammar::new(|| tree_sitter_python::LANGUAGE.into(), &[include_str!("python.scm")]);
        &GRAMMAR
    }

    fn simplify<'t>(&self, text: &'t str) -> Cow<'t, [u8]> {
        join_comments(text)
    }

    fn amend(&self, raw: &mut Raw, text: &Text) {
        part_comments(&mut raw.comments_and_strings, text.as_str());
    }

    fn embedded(&self, text: &str, span: Span, text_kind: TextKind) -> Vec<EmbeddedCode> {
        match text_kind {
            TextKind::TypeString => vec![EmbeddedCode::Type(span)],
            TextKind::String if text[span.range()].contains(">>> ") => doc_test(text, span).into_iter().collect(),
            TextKind::Comment => {
                let declared =
                    text[span.range()].strip_prefix("# type:").filter(|rest| !rest.trim_start().starts_with("ignore"));
                Vec::from_iter(
                    declared.map(|rest| {
                        EmbeddedCode::Type(Span { start: span.end - rest.trim_start().len() as u32, ..span })
                    }),
                )
            }
            _ => Vec::new(),
        }
    }

    fn is_docstring(&self, node: Node) -> bool {
        let is_plain = |string: Node| {
            string.child_count() <= 3 && string.child(1).is_none_or(|content| content.kind() != "interpolation")
        };
        node.kind() == "expression_statement"
            && node.child_count() == 1
            && node.child(0).is_some_and(|only| only.kind() == "string" && is_plain(only))
    }

    fn read_prose<'a>(
        &self,
        Version { facts, text }: Version<'a>,
        is_read_elsewhere: IsRead<'a>,
    ) -> Box<dyn Fn(Span) -> bool + 'a> {
        // The docstring of the module, and that of a value which may be any of its definitions.
        let (mut reads_own, mut reads_any) = (false, false);
        for (_, token) in facts.tokens() {
            match (text.slice(token.span), token.form) {
                ("__doc__", Form::Name) => reads_own = true,
                ("__doc__" | "getdoc", _) => reads_any = true,
                _ => {}
            }
        }
        Box::new(move |prose| match facts.enclosing(prose.start).map(|def| &facts[def]) {
            _ if text.slice(prose).starts_with('#') => false,
            Some(def) => {
                reads_any
                    || def.decorators.iter().any(|decorator| may_register(text.slice(decorator.name)))
                    || is_read_elsewhere(Some(text.slice(def.name)))
            }
            None => reads_own || is_read_elsewhere(None),
        })
    }

    fn is_example(&self, comment: &str, _inside: &mut bool) -> bool {
        comment.contains(">>>")
    }
}

/// After each comment, the grammar looks through all that follow for the next line's indentation. So it is shown a
/// long run of them as few lines, of which none holds a comment that could close a block. No byte moves.
fn join_comments(text: &str) -> Cow<'_, [u8]> {
    const LEFT_APART: usize = 16;
    let (mut joined, mut start) = (Cow::Borrowed(text.as_bytes()), 0);
    let (mut length, mut least_indent, mut last_end) = (0, usize::MAX, 0);
    for line in text.split_inclusive('\n') {
        let indent = line.len() - line.trim_start().len();
        if line[indent..].starts_with('#') {
            if length >= LEFT_APART && indent >= least_indent {
                joined.to_mut()[last_end..start].fill(b' ');
            }
            (length, least_indent, last_end) = (length + 1, least_indent.min(indent), start + line.trim_end().len());
        } else if indent < line.len() {
            (length, least_indent) = (0, usize::MAX);
        }
        start += line.len();
    }
    joined
}

/// Undoes [`join_comments`].
fn part_comments(comments_and_strings: &mut Vec<(Span, TextKind)>, text: &str) {
    let is_joined =
        |(span, kind): &mut (Span, TextKind)| *kind == TextKind::Comment && text[span.range()].contains('\n');
    for (span, _) in comments_and_strings.extract_if(.., is_joined).collect::<Vec<_>>() {
        let mut start = span.range().start;
        for line in text[span.range()].split_inclusive('\n') {
            let comment = start + line.len() - line.trim_start().len()..start + line.trim_end().len();
            comments_and_strings
                .extend((comment.start < comment.end).then(|| (Span::from(comment), TextKind::Comment)));
            start += line.len();
        }
    }
}

fn doc_test(text: &str, docstring: Span) -> Option<EmbeddedCode> {
    let mut code = Vec::new();
    let (mut end, mut in_statement) = (docstring.range().start, false);
    for line in text[docstring.range()].split_inclusive('\n') {
        end += line.len();
        let line = line.trim_start();
        let rest = line.strip_prefix(">>> ").or_else(|| line.strip_prefix("... ").filter(|_| in_statement));
        in_statement = rest.is_some();
        code.extend(rest.map(|rest| Span::from(end - rest.len()..end)));
    }
    (!code.is_empty()).then_some(EmbeddedCode::Example(code))
}
