//! Vue: props in either case, events and their listeners, directives, and the keys of `watch`.

use std::sync::Arc;

use super::code::separated;
use super::{Code, Framework, Frameworks, Tie};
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
            if is_listed_in(symbol, "defineEmits", "emits") {
                ties.extend(emissions(symbol).chain(attributes(cx, symbol, &["@", "v-on:"], "listens to the event")));
            } else if is_listed_in(symbol, "defineProps", "props") {
                ties.extend(attributes(cx, symbol, &[":", " ", "\t", "\n"], "sets the prop"));
            }
        }
        ties
    }
}

fn is_component(source: &Source) -> bool {
    source.language.is_some_and(|language| language.name() == "vue")
}

#[expect(clippy::unnecessary_wraps, reason = "it is the spelling of a tie")]
fn kebab(name: &str) -> Option<String> {
    Some(separated(name, '-'))
}

/// Whether a member is in what a compiler macro is given, in a type that it names, or under an option.
fn is_listed_in(member: &Decl, function: &str, option: &str) -> bool {
    let (source, Some(owner)) = (&member.source, member.owner()) else { return false };
    let has_it = |span: Span| {
        span.covers(member.def().name)
            || source.facts.tokens_in(span).any(|(token, _)| source.word(token) == owner.name())
    };
    owner.name() == option || Code::calls_of(source, function).filter_map(|call| call.span()).any(has_it)
}

/// The file of the component in whose opening tag `attribute` is.
pub(super) fn component_at(cx: &Frameworks, source: &Arc<Source>, attribute: Span) -> Option<Arc<Source>> {
    let before = &source.text.as_str()[..attribute.range().start];
    let is_tag = |&(at, _): &(usize, &str)| before[at + 1..].starts_with(char::is_alphabetic);
    let (start, _) = before.rmatch_indices('<').find(is_tag)?;
    Some(cx.symbol(&Code::token(source, source.facts.token_at(start as u32 + 1)?))?.source)
}

/// The attributes that spell a member in either case after one of `marks`, on the tags of its component.
fn attributes(cx: &Frameworks, member: &Decl, marks: &[&str], reason: &str) -> Vec<Tie> {
    let spellings = [member.name().to_owned(), separated(member.name(), '-')];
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
                && (marks.contains(&"@") || source.facts.token_at(word.start).is_some())
        };
        for word in words.find(text.as_bytes()).filter(is_attribute) {
            if component_at(cx, source, word).is_some_and(|component| component == member.source) {
                let tie = Tie::new(source, word, reason);
                ties.push(if source.text.slice(word) == member.name() { tie } else { tie.derived(kebab) });
            }
        }
    }
    ties
}

fn emissions(event: &Decl) -> impl Iterator<Item = Tie> {
    let names = Code::calls_of(&event.source, "emit emits $emit").filter_map(|call| call.item(0)?.expr.string());
    names.filter_map(|name| {
        let (tie, written) =
            (Tie::new(&event.source, name, "emits the event").with_role(Role::Call), event.source.text.slice(name));
        if written == event.name() {
            Some(tie)
        } else {
            (written == separated(event.name(), '-')).then(|| tie.derived(kebab))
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
