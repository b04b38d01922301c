//! Vue: props in either case, events and their listeners, directives, and the keys of `watch`.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::code::{capitalised, separated, tail};
use super::components::{component_at, in_importers, is_given_to, is_listed, tag_at};
use super::{Code, Contract, Framework, Frameworks, Tie, props};
use crate::base::model::{Role, Span};
use crate::base::text::{Words, pattern};
use crate::resolve::{Decl, Source};
use crate::syntax::{Expr, Flags, Form};
use crate::workspace::File;

pub(super) struct VueFramework;

const FAMILY: &str = "typescript";
/// What comes before the name of a prop in a tag.
const PROP_MARKS: &[&str] = &[":", " ", "\t", "\n"];

impl Framework for VueFramework {
    fn family(&self) -> &'static str {
        FAMILY
    }

    fn ties(&self, cx: &Frameworks, symbol: &Decl) -> Vec<Tie> {
        let is_directive = symbol.name().strip_prefix('v').is_some_and(|rest| rest.starts_with(char::is_uppercase));
        let mut ties = if is_directive && symbol.is_top_level() { directive_uses(cx, symbol) } else { Vec::new() };
        ties.extend(dashed_shorthands(cx, symbol));
        if is_component(&symbol.source) && symbol.def().is(Flags::MEMBER) {
            ties.extend(watchers(symbol));
            if is_declared_by(symbol, "defineEmits", "emits") {
                ties.extend(emissions(symbol).chain(attributes(
                    cx,
                    &symbol.source,
                    symbol,
                    &["@", "v-on:"],
                    "listens to the event",
                )));
                let names = [symbol.name().to_owned(), format!("on{}", capitalised(&camel(symbol.name())))];
                ties.extend(in_importers(cx, symbol, &names));
            } else if is_declared_by(symbol, "defineProps", "props") {
                ties.extend(attributes(cx, &symbol.source, symbol, PROP_MARKS, "sets the prop"));
                ties.extend(updates(cx, symbol));
                ties.extend(with_default(cx, symbol));
                if is_listed(symbol) {
                    ties.extend(reads(cx, symbol).into_iter().chain(in_importers(cx, symbol, &[camel(symbol.name())])));
                }
            }
            let spreads = if is_input(symbol) { spreads(cx, symbol) } else { Vec::new() };
            if !spreads.is_empty() {
                ties.extend(in_importers(cx, symbol, &[camel(symbol.name())]));
            }
            let tie = |(source, span): &(Arc<Source>, Span)| Tie::new(source, *span, "its object may have the key");
            ties.extend(spreads.iter().map(|spread| tie(spread).sure_if(false).kept()));
        }
        // Of two ties at one place, the later counts.
        for component in props::takers(cx, symbol).iter().filter(|source| is_component(source)) {
            ties.extend(props::in_component(component, symbol));
            let variables = component.symbols_named(symbol.name()).filter(Frameworks::binds_prop);
            ties.extend(variables.flat_map(|variable| dashed_shorthands(cx, &variable)));
            ties.extend(attributes(cx, component, symbol, PROP_MARKS, "sets the prop"));
        }
        ties
    }

    fn provides(&self, _cx: &Frameworks, function: &Code) -> bool {
        function.is("reactive readonly ref shallowRef toRefs") && function.is_from("vue")
    }

    /// `<cart-total>` is `CartTotal`. A single word in lower case could be an element.
    fn other_spellings(&self, source: &Arc<Source>, name: &str) -> Vec<Tie> {
        let spell =
            |new: &str| Some(separated(new, '-')).filter(|it| it.contains('-')).or_else(|| Some(new.to_owned()));
        let is_tag = |word: &Span| source.text.as_str()[..word.range().start].trim_end_matches('/').ends_with('<');
        let dashed = Some(separated(name, '-')).filter(|dashed| dashed != name && is_component(source));
        let words = dashed.iter().flat_map(|it| source.tokens_named(it)).map(|&token| source.facts[token].span);
        words.filter(is_tag).map(|word| Tie::new(source, word, "is the component's tag").derived(spell)).collect()
    }

    fn contracts(&self, cx: &Frameworks, symbol: &Decl, new: &str) -> Vec<Contract> {
        let is_model = symbol.name() == "modelValue" && is_component(&symbol.source);
        let model = is_model.then(|| "a bare `v-model` gives `modelValue` by that name".to_owned());
        let spread = spreads(cx, symbol).first().map(|(source, _)| {
            format!("an object that {} spreads on a tag may give `{}` by that name", source.file.name(), symbol.name())
        });
        let components = props::takers(cx, symbol).into_iter().filter(|source| is_component(source));
        let clashes = components.filter_map(|component| props::clash(&component, symbol, new));
        model.into_iter().chain(spread).map(Contract::Breaks).chain(clashes).collect()
    }

    fn finds(&self, _cx: &Frameworks, _file: &Path) -> bool {
        false
    }

    /// A component can use itself by the name of its file.
    fn anchor_of<'p>(&self, cx: &Frameworks, file: &'p Path) -> Option<&'p Path> {
        let source = cx.resolver.source_at(file).filter(|source| is_component(source))?;
        let name = capitalised(&camel(file.file_stem()?.to_str()?));
        let is_own_tag = |spelling: &String| {
            let mut spans = source.tokens_named(spelling).iter().map(|&token| source.facts[token].span);
            spans.any(|span| source.text.as_str()[..span.range().start].ends_with('<'))
        };
        let recurses = source.tokens_named(&name).iter().all(|&token| source.facts[token].def.is_none())
            && [separated(&name, '-'), name].iter().any(is_own_tag);
        file.parent().filter(|_| recurses)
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
fn attributes(cx: &Frameworks, component: &Arc<Source>, member: &Decl, marks: &[&str], reason: &str) -> Vec<Tie> {
    let spellings = [camel(member.name()), separated(member.name(), '-')];
    let (words, mut ties) = (Words::new(&spellings), Vec::new());
    for source in cx.holding(FAMILY, &spellings).iter().filter(|source| is_component(source)) {
        let text = source.text.as_str();
        let is_attribute = |word: &Span| {
            let is_code = source.facts.token_at(word.start).is_some_and(|id| {
                !matches!(source.facts[id].form, Form::Keyword(_)) && !is_bare_binding(source, *word)
            });
            let is_whole = !text[word.range().end..].starts_with('-');
            is_whole
                && !is_code
                && marks.iter().any(|mark| text[..word.range().start].ends_with(mark))
                && (marks[0].starts_with('@') || source.facts.token_at(word.start).is_some())
        };
        for word in words.find(text.as_bytes()).filter(is_attribute) {
            let Some(is_sure) = leads_to(cx, source, word, component, member) else { continue };
            let tie = Tie::new(source, word, reason).sure_if(is_sure);
            ties.push(match () {
                () if source.text.slice(word) == member.name() => tie,
                () if is_bare_binding(source, word) => tie.derived(|_| None),
                () => tie.derived(kebab),
            });
        }
    }
    ties
}

/// Whether a word is both an attribute and its value, as in `:size`.
fn is_bare_binding(source: &Source, word: Span) -> bool {
    source.facts.token_at(word.start).is_some_and(|id| source.facts[id].is_shorthand)
        && source.text.as_str()[..word.range().start].ends_with(':')
}

/// `:max-len` reads `maxLen`.
fn dashed_shorthands(cx: &Frameworks, symbol: &Decl) -> Vec<Tie> {
    let (name, mut ties) = (separated(symbol.name(), '-'), Vec::new());
    if !name.contains('-') || !symbol.name().starts_with(char::is_lowercase) {
        return ties;
    }
    let is_exported = symbol.source.facts.exports.contains_key(symbol.name());
    let sources = if is_exported { cx.holding(FAMILY, [symbol.name()]) } else { vec![Arc::clone(&symbol.source)] };
    for source in sources.iter().filter(|source| is_component(source)) {
        let words = source.tokens_named(&name).iter().map(|&token| source.facts[token].span);
        let tie = |word| Tie::new(source, word, "may be the value of the attribute").sure_if(false).derived(|_| None);
        ties.extend(words.filter(|&word| is_bare_binding(source, word)).map(tie));
    }
    ties
}

/// Whether it is a prop or an event.
fn is_input(member: &Decl) -> bool {
    is_component(&member.source)
        && (is_declared_by(member, "defineProps", "props") || is_declared_by(member, "defineEmits", "emits"))
}

/// The attributes `v-bind="object"` and `v-on="object"` that may give a member, or whose object may have it as a key.
fn spreads(cx: &Frameworks, member: &Decl) -> Vec<(Arc<Source>, Span)> {
    static SPREAD: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\s(v-bind|v-on|:)=("[^"]*"|'[^']*')"#));
    if !member.def().is(Flags::MEMBER) {
        return Vec::new();
    }
    let components = cx.resolver.snapshot.own_files().filter(|file| file.language.is_some_and(|it| it.name() == "vue"));
    let has_one =
        |file: &&Arc<File>| cx.resolver.snapshot.text_satisfies(file, |text| SPREAD.is_match(text)).unwrap_or(false);
    let (name, is_declared, mut spreads) = (member.name(), is_input(member), Vec::new());
    for source in cx.load(components.filter(has_one)) {
        for found in SPREAD.captures_iter(source.text.as_str()) {
            let Some((attribute, value)) = found.get(1).zip(found.get(2)) else { continue };
            let (attribute, value) = (Span::from(attribute.range()), Span::from(value.range()));
            let takes_it = |component: Arc<Source>| component.symbols_named(name).any(|twin| is_input(&twin));
            let is_its_object = || {
                let mut words = source.facts.tokens_in(value).map(|(token, _)| source.word(token));
                member.owner().is_some_and(|owner| words.any(|word| word == owner.name()))
            };
            let may_have_it = if is_declared {
                leads_to(cx, &source, attribute, &member.source, member)
                    .is_some_and(|is_sure| is_sure || !source.tokens_named(name).is_empty())
            } else {
                component_at(cx, &source, attribute).is_some_and(takes_it)
                    || (source == member.source && (value.covers(member.def().name) || is_its_object()))
            };
            spreads.extend(may_have_it.then(|| (Arc::clone(&source), attribute)));
        }
    }
    spreads
}

/// Whether an attribute is sure to get to a member, if it can at all.
fn leads_to(cx: &Frameworks, source: &Arc<Source>, attribute: Span, home: &Arc<Source>, member: &Decl) -> Option<bool> {
    let is_possible = match component_at(cx, source, attribute) {
        Some(component) if component == *home => return Some(true),
        // What a component does not declare falls through to its root.
        Some(other) => {
            other.symbols_named(member.name()).next().is_none() && cx.resolver.import_of(&other, &home.file).is_some()
        }
        None => {
            let tag = capitalised(&camel(source.text.slice(tag_at(source, attribute)?)));
            tag == "Component" || home.path().file_stem().is_some_and(|stem| *stem == *tag)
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
    named.chain(attributes(cx, source, prop, &["@update:", "v-on:update:"], "listens to its updates")).collect()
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

/// The key that gives a prop its default, and the reads that a server then takes for that key's.
fn with_default(cx: &Frameworks, prop: &Decl) -> Vec<Tie> {
    let source = &prop.source;
    let defaults = Code::calls_of(source, "withDefaults").filter_map(|call| call.item(1));
    let mut keys = defaults.flat_map(|defaults| Vec::from_iter(defaults.entries())).map(|(key, _)| key);
    let is_own = |_: &Span| props::takers(cx, prop).contains(source);
    let Some(key) = keys.find(|&key| source.text.slice(key) == prop.name()).filter(is_own) else { return Vec::new() };
    [vec![Tie::new(source, key, "gives the prop's default").with_role(Role::Write)], reads(cx, prop)].concat()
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
