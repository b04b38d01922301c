//! Vue: props in either case, events and their listeners, directives, and the keys of `watch`.

use std::sync::Arc;

use super::code::{capitalised, separated, tail};
use super::components::{component_at, in_importers, is_given_to, is_listed, tag_at};
use super::{Code, Contract, Framework, Frameworks, Tie};
use crate::base::model::{Role, Span};
use crate::base::text::Words;
use crate::resolve::{Decl, Source};
use crate::syntax::{Expr, Flags, Form};

pub(super) struct VueFramework;

const FAMILY: &str = "typescript";

impl Framework for VueFramework {
    fn family(&self) -> &'static str {
        FAMILY
    }

    fn ties(&self, cx: &Frameworks, symbol: &Decl) -> Vec<Tie> {
        let is_directive = symbol.name().strip_prefix('v').is_some_and(|rest| rest.starts_with(char::is_uppercase));
        let mut ties = if is_directive && symbol.is_top_level() { directive_uses(cx, symbol) } else { Vec::new() };
        if is_component(&symbol.source) && symbol.def().is(Flags::MEMBER) {
            ties.extend(watchers(symbol));
            if is_declared_by(symbol, "defineEmits", "emits") {
                ties.extend(emissions(symbol).chain(attributes(cx, symbol, &["@", "v-on:"], "listens to the event")));
                let names = [symbol.name().to_owned(), format!("on{}", capitalised(&camel(symbol.name())))];
                ties.extend(in_importers(cx, symbol, &names));
            } else if is_declared_by(symbol, "defineProps", "props") {
                ties.extend(attributes(cx, symbol, &[":", " ", "\t", "\n"], "sets the prop"));
                ties.extend(updates(cx, symbol));
                if is_listed(symbol) {
                    ties.extend(reads(cx, symbol).into_iter().chain(in_importers(cx, symbol, &[camel(symbol.name())])));
                }
            }
        }
        ties
    }

    fn contracts(&self, _cx: &Frameworks, symbol: &Decl, _new: &str) -> Vec<Contract> {
        let is_model = symbol.name() == "modelValue" && is_component(&symbol.source);
        Vec::from_iter(
            is_model.then(|| Contract::Breaks("a bare `v-model` gives `modelValue` by that name".to_owned())),
        )
    }
}

fn is_component(source: &Source) -> bool {
    source.language.is_some_and(|language| language.name() == "vue")
}

#[expect(clippy::unnecessary_wraps, reason = "it is the spelling of a tie")]
fn kebab(name: &str) -> Option<String> {
    Some(separated(name, '-'))
}

/// `pick-item` as `pickItem`.
fn camel(name: &str) -> String {
    name.split('-').enumerate().map(|(at, word)| if at == 0 { word.to_owned() } else { capitalised(word) }).collect()
}

/// Whether a member is in what a compiler macro is given, or under an option.
fn is_declared_by(member: &Decl, function: &str, option: &str) -> bool {
    let lists_it = |list: Decl| Code::value_of(&list).items().any(|name| name.expr == Expr::String(member.def().name));
    member.owner().is_some_and(|owner| owner.name() == option)
        || member.source.symbols_named(option).any(lists_it)
        || is_given_to(member, function)
}

/// The attributes that spell a member in either case after one of `marks`, on the tags of its component.
fn attributes(cx: &Frameworks, member: &Decl, marks: &[&str], reason: &str) -> Vec<Tie> {
    let spellings = [camel(member.name()), separated(member.name(), '-')];
    let (words, mut ties) = (Words::new(&spellings), Vec::new());
    for source in cx.holding(FAMILY, &spellings).iter().filter(|source| is_component(source)) {
        let text = source.text.as_str();
        let is_attribute = |word: &Span| {
            let is_code =
                source.facts.token_at(word.start).is_some_and(|id| !matches!(source.facts[id].form, Form::Keyword(_)));
            let is_whole = !text[word.range().end..].starts_with('-');
            is_whole
                && !is_code
                && marks.iter().any(|mark| text[..word.range().start].ends_with(mark))
                && (marks[0].starts_with('@') || source.facts.token_at(word.start).is_some())
        };
        for word in words.find(text.as_bytes()).filter(is_attribute) {
            let Some(is_sure) = leads_to(cx, source, word, member) else { continue };
            let tie = Tie::new(source, word, reason).sure_if(is_sure);
            ties.push(if source.text.slice(word) == member.name() { tie } else { tie.derived(kebab) });
        }
    }
    ties
}

/// Whether an attribute is sure to get to a member, if it can at all.
fn leads_to(cx: &Frameworks, source: &Arc<Source>, attribute: Span, member: &Decl) -> Option<bool> {
    let is_possible = match component_at(cx, source, attribute) {
        Some(component) if component == member.source => return Some(true),
        // What a component does not declare falls through to its root.
        Some(other) => {
            other.symbols_named(member.name()).next().is_none()
                && cx.resolver.import_of(&other, &member.source.file).is_some()
        }
        None => {
            let tag = capitalised(&camel(source.text.slice(tag_at(source, attribute)?)));
            tag == "Component" || member.source.path().file_stem().is_some_and(|stem| *stem == *tag)
        }
    };
    is_possible.then_some(false)
}

/// `v-model:title` sets a prop, and listens to the event `update:title`.
fn updates(cx: &Frameworks, prop: &Decl) -> Vec<Tie> {
    let (source, event) = (&prop.source, format!("update:{}", prop.name()));
    let named = source.facts.comments_and_strings.iter().filter(|&&(text, _)| source.text.slice(text) == event);
    let named =
        named.map(|&(text, _)| Tie::new(source, tail(text, prop.name().len()), "names the event that updates it"));
    named.chain(attributes(cx, prop, &["@update:", "v-on:update:"], "listens to its updates")).collect()
}

/// Where a component reads one of its own props: in the template, on `this`, or on what `defineProps` gives.
fn reads(cx: &Frameworks, prop: &Decl) -> Vec<Tie> {
    let source = &prop.source;
    let holds_props = |on: Code| {
        on.expr == Expr::Unknown
            || cx.trace(&on, |value| value.is("this props $props defineProps").then_some(())).is_some()
    };
    let tokens = source.tokens_named(&camel(prop.name())).iter();
    let read = tokens.filter(|&&token| Code::token(source, token).receiver().is_some_and(holds_props));
    read.map(|&token| Tie::new(source, source.facts[token].span, "reads the prop")).collect()
}

fn emissions(event: &Decl) -> impl Iterator<Item = Tie> {
    let names = Code::calls_of(&event.source, "emit emits $emit").filter_map(|call| call.item(0)?.expr.string());
    names.filter_map(|name| {
        let (tie, written) =
            (Tie::new(&event.source, name, "emits the event").with_role(Role::Call), event.source.text.slice(name));
        if written == event.name() {
            Some(tie)
        } else {
            (camel(written) == camel(event.name())).then(|| tie.derived(kebab))
        }
    })
}

/// The keys of the option `watch` that name another member of the component.
fn watchers(member: &Decl) -> Vec<Tie> {
    let is_watch = |owner: &Decl| owner.name() == "watch" && matches!(Code::value_of(owner).expr, Expr::Body(_));
    let keys = member
        .source
        .symbols()
        .filter(|key| key != member && key.name() == member.name() && key.owner().as_ref().is_some_and(is_watch));
    keys.map(|key| Tie::new(&key.source, key.def().name, "watches it")).collect()
}

fn directive_uses(cx: &Frameworks, directive: &Decl) -> Vec<Tie> {
    let (name, mut ties) = (separated(directive.name(), '-'), Vec::new());
    for source in cx.holding(FAMILY, [&name]).iter().filter(|source| is_component(source)) {
        let ours = source
            .tokens_named(&name)
            .iter()
            .filter(|&&token| cx.symbol(&Code::token(source, token)).as_ref() == Some(directive));
        let spell = |new: &str| Some(separated(new, '-')).filter(|name| name.starts_with("v-"));
        ties.extend(ours.map(|&token| {
            Tie::new(source, source.facts[token].span, "uses the directive").with_role(Role::Call).derived(spell)
        }));
    }
    ties
}
