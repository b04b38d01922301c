//! The imports that JSX needs without naming them, as `<p />` needs `React` where it is compiled to calls of that.

use super::imports::config;
use super::{JAVASCRIPT, TSX};
use crate::base::model::Span;
use crate::base::text::is_among;
use crate::resolve::{Resolver, Source};
use crate::syntax::TextKind;

/// The factories that a build may use where no config that we read says which.
const USUAL_FACTORIES: &str = "React h";

/// Whether the tags in `code` may be compiled to uses of `name`.
pub(super) fn are_made_by(resolver: &Resolver, source: &Source, name: &str, code: &[Span]) -> bool {
    let is_root = |factory: &str| factory.split('.').next() == Some(name);
    let by_config = || {
        let mut configs = resolver.snapshot.ancestors(source.path()).map(|dir| config(resolver, dir));
        match configs.find_map(|config| config.jsx_factories.clone()) {
            Some(factories) => factories.iter().any(|factory| is_root(factory)),
            None => is_among(USUAL_FACTORIES, name) || (name == "Fragment" && has_mark(source, code, "<>")),
        }
    };
    has_tags(source, code)
        && match &pragmas(source)[..] {
            [] => by_config(),
            own => own.iter().any(|(_, factory)| is_root(factory)),
        }
}

/// Whether the tags in `code` would be compiled otherwise in `to`, by what the comments of the two files say.
pub(super) fn would_change(from: &Source, to: &Source, code: &[Span]) -> bool {
    has_tags(from, code) && pragmas(from) != pragmas(to)
}

fn has_tags(source: &Source, code: &[Span]) -> bool {
    [Some(TSX), Some(JAVASCRIPT)].contains(&source.language)
        && (has_mark(source, code, "</") || has_mark(source, code, "/>"))
}

fn has_mark(source: &Source, code: &[Span], mark: &str) -> bool {
    code.iter().any(|&piece| {
        let mut offsets = source.text.slice(piece).match_indices(mark).map(|(at, _)| piece.start + at as u32);
        offsets.any(|offset| source.facts.comment_or_string_at(offset).is_none())
    })
}

/// Each such as `@jsx h` above the file's code, with its value.
fn pragmas(source: &Source) -> Vec<(&str, &str)> {
    let start = source.facts.tokens.first().map_or(u32::MAX, |token| token.span.start);
    let above = source.facts.comments_and_strings.iter().take_while(|(span, _)| span.start < start);
    let comments = above.filter(|(_, kind)| *kind == TextKind::Comment).map(|&(span, _)| source.text.slice(span));
    let words = Vec::from_iter(comments.flat_map(|comment| comment.split([' ', '\t', '\r', '\n', '*', '/'])));
    Vec::from_iter(words.windows(2).filter(|pair| pair[0].starts_with("@jsx")).map(|pair| (pair[0], pair[1])))
}
