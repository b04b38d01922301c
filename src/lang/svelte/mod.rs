//! Svelte: the code in braces and directives, the names that blocks bind, and `$store`.

use super::typescript::markup::{Attribute, Markup, MarkupEditing, OpenElement, Piece, Tag, keywords, skip, top_level};
use super::typescript::{self, EcmaScript, TYPESCRIPT};
use super::{Language, Respelling};
use crate::base::model::{Role, Span};
use crate::base::text::{Text, is_among, is_word_char, word_at};
use crate::syntax::{Call, Expr, Extractor, Facts, Form, Grammar, ScopeKind, Shape, Syntax, TokenId, TokenMarks};

pub(super) static SVELTE: Language =
    Language(&typescript::component("svelte", &["svelte"], &Svelte, &EcmaScript, &EDITING));

static EDITING: MarkupEditing = MarkupEditing {
    scan,
    written_out: |source, _, attribute| {
        if source.text.slice(attribute).starts_with('{') {
            Respelling::Attribute(attribute)
        } else {
            Respelling::Directive { end: attribute.end, marks: ['{', '}'] }
        }
    },
};

struct Svelte;

impl Syntax for Svelte {
    fn grammar(&self) -> &'static Grammar {
        TYPESCRIPT.syntax.grammar()
    }

    fn extract(&self, extractor: Extractor, text: &Text) -> Option<Facts> {
        let scan = |markup: &mut Markup| {
            scan(markup);
            // Svelte has no JSX.
            markup.has_jsx = false;
        };
        Markup::extract(extractor, text, scan, dispatched, |facts, _| finish(facts, text))
    }
}

const RUNES: &str = "$state $derived $effect $props $bindable $inspect $host";
const RUNE_METHODS: &str = "raw snapshot eager by pre root tracking pending id trace";

fn scan(markup: &mut Markup) {
    while markup.advance() {
        if markup.rest().starts_with('{') {
            markup.at = braces(markup, markup.at);
        } else if let Some(name) = markup.closing_tag() {
            if is_component(markup.slice(name)) {
                markup.expression(name, Role::Read);
                markup.raw.non_executing.push(name);
            }
        } else if let Some(tag) = markup.opening_tag(true) {
            match tag.name {
                "script" => markup.script(&tag),
                "style" => drop(markup.raw_text(&tag)),
                _ => element(markup, &tag),
            }
        }
    }
}

/// The strings that are given to a dispatcher which has no type to declare its events.
fn dispatched(facts: &Facts, text: &Text) -> Vec<Span> {
    let is_untyped = |value: Expr| {
        let (Expr::Call(call), Some(name)) = (value, facts.callee(value)) else { return false };
        let has_type = facts.tokens_in(Span { start: facts[name].span.end, ..facts[call].span }).next().is_some();
        text.slice(facts[name].span) == "createEventDispatcher" && !has_type
    };
    let dispatches = |call: &&Call| {
        let defs = |id: TokenId| facts.lookup(&facts[id], text.slice(facts[id].span));
        call.callee.token().is_some_and(|callee| defs(callee).iter().any(|&def| is_untyped(facts[def].value)))
    };
    facts.calls.iter().filter(dispatches).filter_map(|call| facts[call.arguments].first()?.value.string()).collect()
}

/// Makes each `$store` a use of `store`.
fn finish(facts: &mut Facts, text: &Text) {
    for id in (0..facts.tokens.len()).map(TokenId::new) {
        let (token, word) = (&facts[id], text.slice(facts[id].span));
        let after = &text.as_str()[token.span.range().end..];
        let method = after.strip_prefix('.').and_then(|after| Some(&after[word_at(after, 0)?.range()]));
        let is_rune = || {
            is_among(RUNES, word)
                && (after.starts_with(['(', '<']) || RUNE_METHODS.split(' ').any(|it| Some(it) == method))
        };
        let is_prefixed = word.strip_prefix('$').is_some_and(|name| !name.is_empty() && !name.starts_with('$'));
        if is_prefixed && token.form == Form::Name && !is_rune() && facts.lookup(token, word).is_empty() {
            facts[id].span.start += 1;
            facts[id].marks |= TokenMarks::HAS_SIGIL;
        }
    }
}

fn is_component(tag: &str) -> bool {
    tag.starts_with(char::is_uppercase) || tag.contains('.')
}

fn element(markup: &mut Markup, tag: &Tag) {
    let takes_properties = is_component(tag.name) || matches!(tag.name, "svelte:component" | "svelte:self");
    if is_component(tag.name) {
        markup.expression(tag.span, Role::Call);
    }
    // What a component hands to its content is not visible in its own attributes.
    let is_binding = |it: &Attribute| it.name.starts_with("let:");
    let hides = takes_properties && tag.attributes.iter().any(is_binding) && markup.attribute(tag, "slot").is_none();
    for it in &tag.attributes {
        if hides && !is_binding(it) {
            markup.raw.scopes.push((it.whole(), ScopeKind::Outer));
        }
        attribute(markup, it, takes_properties);
    }
    markup.end_if_empty(tag);
}

fn attribute(markup: &mut Markup, attribute: &Attribute, on_component: bool) {
    let directive = attribute.name.split_once(':').map_or("", |(directive, _)| directive);
    let is_code = attribute.name.starts_with('{');
    let name = attribute.argument(if directive.is_empty() { 0 } else { directive.len() + 1 }, '|');
    let inside = |span: Span| Span { start: span.start + 1, end: span.end - 1 };
    let braced = attribute.value.filter(|&it| markup.slice(it).starts_with('{') && markup.slice(it).ends_with('}'));
    let is_bare = if is_code {
        let code = attribute.name[1..].strip_suffix('}').map(str::trim);
        code.is_some_and(|code| code.chars().all(|c| is_word_char(c) || c == '$'))
    } else {
        attribute.value.is_none() && is_among("let bind class style", directive)
    };
    markup.bare.extend(is_bare.then_some(attribute.span));
    match (directive, attribute.value) {
        _ if is_code => {
            braces(markup, attribute.span.range().start);
            if on_component && !attribute.name.contains(['.', '(']) {
                markup.raw.shorthands.push(attribute.span);
            }
        }
        ("let", _) => return markup.bindings(braced.map_or(name, inside)),
        ("use" | "transition" | "in" | "out" | "animate", _) => markup.expression(name, Role::Call),
        ("bind", None) => {
            markup.expression(name, Role::Write);
            markup.raw.shorthands.extend(on_component.then_some(name));
        }
        ("class" | "style", None) if !markup.slice(name).contains('-') => markup.expression(name, Role::Read),
        ("", _) if on_component => markup.plain_property(attribute),
        ("bind", _) if on_component => markup.property(name),
        _ => {}
    }
    if let Some(value) = braced.filter(|_| directive == "bind") {
        return markup.expression(inside(value), Role::Write);
    }
    let Some(value) = attribute.value else { return };
    let mut at = value.range().start;
    while let Some(length) = markup.text.get(at..value.range().end).and_then(|rest| rest.find('{')) {
        at = braces(markup, at + length);
    }
}

/// Reads what is in the braces that open at `start`, and returns where they end.
fn braces(markup: &mut Markup, start: usize) -> usize {
    let (text, end) = (markup.text, skip(markup.text, start));
    if !text[..end].ends_with('}') || end == text.len() && text[start..].contains("</") {
        markup.raw.errors.push(Span::from(start..end));
        return end;
    }
    let inner = markup.trim(Span::from(start + 1..end - 1));
    let content = markup.slice(inner);
    let is_marked = content.starts_with(['#', ':', '@']) || content.starts_with('/') && !content[1..].contains('/');
    let Some(word) = word_at(text, inner.start + 1).filter(|_| is_marked) else {
        let dots = if content.starts_with("...") { 3 } else { 0 };
        markup.expression(Span { start: inner.start + dots, ..inner }, Role::Read);
        return end;
    };
    let rest = Span { start: word.end, ..inner };
    // Blocks stand between elements, never inside a tag.
    let is_between = markup.at == start;
    match (&content[..1], markup.slice(word)) {
        ("@", "const") => markup.bindings(rest),
        ("#", block) if is_between => open_block(markup, block, rest),
        (mark @ (":" | "/"), branch) if is_between => {
            markup.close(markup.open.iter().rposition(|open| open.name.is_empty()).unwrap_or(0));
            if mark == ":" && branch == "else" {
                let condition = keywords(text, rest, &["if"]).first().map_or(rest.end, |word| word.end);
                open_block(markup, "if", Span { start: condition, ..rest });
            } else if mark == ":" {
                open(markup, rest.start, None);
                markup.bindings(rest);
            }
        }
        _ => markup.expression(rest, Role::Read),
    }
    end
}

/// A block's scope starts after its subject, which is read outside it.
fn open_block(markup: &mut Markup, block: &str, head: Span) {
    let text = markup.text;
    let find = |span: Span, mark: char| top_level(text, span).find(|&at| text[at..].starts_with(mark));
    if block == "snippet" {
        let parameters = find(head, '(').unwrap_or(head.range().end);
        let name = markup.trim(Span::from(head.range().start..find(head, '<').unwrap_or(parameters).min(parameters)));
        markup.make_scope();
        open(markup, name.start, Some(name));
        let list = markup.slice(head).trim_end().strip_suffix(')').map(|it| head.range().start + it.len());
        let list = list.filter(|&end| parameters < end).map(|end| Span::from(parameters + 1..end));
        return markup.bindings(list.unwrap_or(Span { start: head.end, ..head }));
    }
    let divider = match block {
        "each" => keywords(text, head, &["as"]).pop().or_else(|| find(head, ',').map(|at| Span::from(at..at + 1))),
        "await" => keywords(text, head, &["then", "catch"]).first().copied(),
        _ => None,
    };
    let divider = divider.unwrap_or(Span { start: head.end, ..head });
    markup.expression(Span { end: divider.start, ..head }, Role::Read);
    open(markup, divider.end, None);
    let key = find(Span { start: divider.end, ..head }, '(').map_or(head.end, |at| at as u32);
    let bindings = Span { start: divider.end, end: key };
    markup.bindings(bindings);
    match markup.slice(divider) {
        "as" => markup.give(bindings, Shape::Element, Span { end: divider.start, ..head }),
        "then" => markup.give(bindings, Shape::Same, Span { end: divider.start, ..head }),
        _ => {}
    }
    markup.code(Span { start: key, ..head }, Piece::Statements);
}

fn open(markup: &mut Markup, start: u32, function: Option<Span>) {
    markup.open.push(OpenElement { name: "", start: start as usize, binds: false, function });
}
