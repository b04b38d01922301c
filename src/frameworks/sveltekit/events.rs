//! The events that a component dispatches, and their listeners.

use std::sync::Arc;

use crate::base::model::{Role, Span};
use crate::base::text::Words;
use crate::frameworks::components::{component_at, in_importers, is_given_to, is_listed, tag_at};
use crate::frameworks::{Code, Frameworks, Tie};
use crate::resolve::{Decl, Source};
use crate::syntax::Flags;

const DISPATCHER: &str = "createEventDispatcher";

/// An event is a member of the dispatcher's type, or else the first string that dispatches it.
pub(super) fn uses(cx: &Frameworks, event: &Decl) -> Vec<Tie> {
    let source = &event.source;
    if !event.def().is(Flags::MEMBER) || source.tokens_named(DISPATCHER).is_empty() {
        return Vec::new();
    }
    let dispatches = |call: &Code| cx.values(&call.callee()).iter().any(|made| made.is(DISPATCHER));
    let (mut ties, mut is_declared) = (Vec::new(), !is_listed(event) && is_given_to(event, DISPATCHER));
    for name in Code::calls(source).filter(dispatches).filter_map(|call| call.item(0)) {
        let tie = |span| Tie::new(source, span, "dispatches the event").with_role(Role::Call);
        is_declared |= name.expr.string() == Some(event.def().name);
        match name.expr.string() {
            Some(written) => ties.extend((name.string() == Some(event.name())).then(|| tie(written))),
            None => ties.extend(name.span().map(|span| tie(span).sure_if(false).derived(|_| None))),
        }
    }
    if is_declared {
        [ties, listeners(cx, event), in_importers(cx, event, &[event.name().to_owned()])].concat()
    } else {
        Vec::new()
    }
}

/// An `on:name` with no handler passes the event on to the listeners of its own component, which may hear others too.
fn listeners(cx: &Frameworks, event: &Decl) -> Vec<Tie> {
    let (words, mut all) = (Words::new([event.name()]), Vec::new());
    for source in
        cx.holding("typescript", [event.name()]).iter().filter(|source| source.file.name().ends_with(".svelte"))
    {
        let text = source.text.as_str();
        let is_directive =
            |word: &Span| text[..word.range().start].ends_with("on:") && !text[word.range().end..].starts_with('-');
        all.extend(words.find(text.as_bytes()).filter(is_directive).map(|word| (Arc::clone(source), word)));
    }
    let (mut senders, mut ties) = (vec![Arc::clone(&event.source)], Vec::new());
    while let Some(sender) = senders.pop() {
        let hears =
            |(source, word): &mut (Arc<Source>, Span)| component_at(cx, source, *word).as_ref() == Some(&sender);
        for (source, word) in all.extract_if(.., hears) {
            let modifiers = |c: char| c == '|' || c.is_alphabetic();
            let is_forwarded = !source.text.as_str()[word.range().end..].trim_start_matches(modifiers).starts_with('=');
            ties.push(Tie::new(&source, word, "listens to the event").sure_if(sender == event.source));
            senders.extend(is_forwarded.then_some(source));
        }
    }
    let is_dynamic = |(source, word): &&(Arc<Source>, Span)| {
        let tag = tag_at(source, *word).map_or("", |tag| source.text.slice(tag));
        let is_of_component = tag.starts_with(char::is_uppercase) || matches!(tag, "svelte:component" | "svelte:self");
        is_of_component && component_at(cx, source, *word).is_none_or(|known| known == *source)
    };
    let dynamic = all.iter().filter(is_dynamic);
    ties.extend(dynamic.map(|(source, word)| Tie::new(source, *word, "may listen to the event").sure_if(false)));
    ties
}
