//! Rust's shorthands, attributes and links in docs.

use std::sync::Arc;

use super::{Rust, reach, stand_ins};
use crate::base::model::Span;
use crate::base::text::is_word_char;
use crate::lang::{Editing, Importing, Language, Printing, Respelling, Signatures};
use crate::resolve::{Decl, Module, Resolution, Resolver, Source};
use crate::syntax::TokenId;

impl Editing for Rust {
    fn signatures(&self, _file: Language) -> Option<&'static Signatures> {
        Some(&super::signatures::SIGNATURES)
    }

    fn importing(&self) -> Option<&'static dyn Importing> {
        Some(&Rust)
    }

    /// `ref` and `mut` go with the value when a field's shorthand is written out.
    fn respelling(&self, source: &Source, id: TokenId) -> Respelling {
        let (token, text) = (&source.facts[id], source.text.as_str());
        let (before, after) =
            (text[..token.span.range().start].trim_end(), text[token.span.range().end..].trim_start());
        let bare = before.strip_suffix("mut").unwrap_or(before).trim_end();
        let bare = bare.strip_suffix("ref").unwrap_or(bare).trim_end();
        // Among a macro's arguments, any name may be a shorthand as far as the grammar knows.
        if token.is_shorthand && after.starts_with([',', '}']) && is_in_struct_braces(bare) {
            Respelling::Shorthand { start: (text.len() - text[bare.len()..].trim_start().len()) as u32 }
        } else {
            Respelling::Plain
        }
    }

    fn printing(&self, class: &Decl) -> Option<Printing> {
        let mut attributes = class.def().decorators.iter().map(|attribute| class.source.text.slice(attribute.span));
        let is_derived = attributes.any(|attribute| attribute.contains("derive") && attribute.contains("Debug"));
        is_derived.then_some(Printing { by: "`{:?}`", marks: &[] })
    }

    fn stand_ins(&self, resolver: &Resolver, source: &Arc<Source>, name: Span, number: usize) -> Vec<(String, u32)> {
        let example = stand_ins::of_example(resolver, source, name, number);
        let only = example.or_else(|| stand_ins::of_field(resolver, source, name, number)).map(|one| vec![one]);
        only.or_else(|| stand_ins::of_method(resolver, source, name)).unwrap_or_default()
    }

    fn stand_in_for_other_build(&self, source: &Source, name: Span, number: usize) -> Option<(String, u32)> {
        stand_ins::of_other_build(source, name, number)
    }

    fn function_in_macro(&self, source: &Source, name: Span) -> Option<Span> {
        stand_ins::function_around(source, name).filter(|&(own, _)| own == name).map(|(_, whole)| whole)
    }

    fn is_open_to_examples(&self, symbol: &Decl) -> bool {
        reach::is_public(symbol)
    }

    /// rustdoc checks these.
    fn doc_link(&self, resolver: &Resolver, source: &Arc<Source>, span: Span) -> Vec<Resolution> {
        let line = source.text.line_around(span.start);
        let (before, after) =
            (source.text.slice(Span { end: span.end, ..line }), source.text.slice(Span { start: span.end, ..line }));
        let opening = before.trim_end_matches(|c| is_word_char(c) || c == ':');
        let rest = after
            .trim_start_matches(|c| is_word_char(c) || c == ':')
            .trim_start_matches("()")
            .trim_start_matches(['!', '`']);
        let is_link = (opening.trim_end_matches('`').ends_with('[') && rest.starts_with(']'))
            || (opening.trim_end_matches('`').ends_with("](") && rest.starts_with(')'))
            || (opening.ends_with("]: ") && rest.is_empty());
        if !is_link || !["///", "//!"].iter().any(|it| before.trim_start().starts_with(it)) {
            return Vec::new();
        }
        let path: Vec<_> = before[opening.len()..].split("::").collect();
        let class = || {
            source.facts.class_around(source.facts.scope_at(span.start)).or_else(|| source.facts.enclosing(span.start))
        };
        let start = match path[0] {
            "Self" => Vec::from_iter(class().map(|it| Resolution::Symbol(resolver.canonical(&source.symbol(it))))),
            "crate" => resolver
                .packages()
                .of(source)
                .map(|it| resolver.modules_named(&it.name))
                .unwrap_or_default()
                .into_iter()
                .map(Resolution::Module)
                .collect(),
            first => resolver.follow(Module::of(source), &[first]),
        };
        resolver.follow_from(start, &path[1..])
    }

    fn attached_lines(&self) -> &'static [&'static str] {
        &["#[", "///"]
    }
}

/// Whether the text ends among the fields of `Name { … }`.
fn is_in_struct_braces(before: &str) -> bool {
    let mut depth = 0;
    let open = before.rfind(|c| {
        depth += i32::from(")]}".contains(c)) - i32::from("([{".contains(c));
        depth < 0
    });
    let head = open.filter(|&at| before[at..].starts_with('{')).map(|at| before[..at].trim_end());
    let names_type = |head: &str| {
        head.ends_with('>')
            || head.rsplit(|c| !is_word_char(c)).next().is_some_and(|it| it.starts_with(char::is_uppercase))
    };
    head.is_some_and(names_type)
        && (before.ends_with([',', '{', ']']) || before.lines().next_back().is_some_and(|it| it.contains("//")))
}
