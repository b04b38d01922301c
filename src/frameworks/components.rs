//! What Svelte and Vue share: the tags of a component, and the places that may name its props and events.

use std::sync::Arc;

use super::{Code, Frameworks, Tie};
use crate::base::model::Span;
use crate::resolve::{Decl, Source};
use crate::syntax::{Flags, TextKind};

/// The file of the component in whose opening tag `attribute` is.
pub(super) fn component_at(cx: &Frameworks, source: &Arc<Source>, attribute: Span) -> Option<Arc<Source>> {
    component_of_tag(cx, source, tag_at(source, attribute)?)
}

/// A tag such as `Card.Root` goes by its last name.
pub(super) fn component_of_tag(cx: &Frameworks, source: &Arc<Source>, tag: Span) -> Option<Arc<Source>> {
    Some(cx.symbol(&Code::token(source, source.facts.token_at(tag.end.checked_sub(1)?)?))?.source)
}

/// The name of that tag. Markup leaves no expressions in the facts.
pub(super) fn tag_at(source: &Source, attribute: Span) -> Option<Span> {
    let before = &source.text.as_str()[..attribute.range().start];
    let is_tag = |&(at, _): &(usize, &str)| before[at + 1..].starts_with(char::is_alphabetic);
    let start = before.rmatch_indices('<').find(is_tag)?.0 + 1;
    Some(Span::from(start..start + before[start..].find(char::is_whitespace)?))
}

/// Whether a member is in what `function` is given, or in a type that it names.
pub(super) fn is_given_to(member: &Decl, function: &str) -> bool {
    let (source, owner) = (&member.source, member.owner());
    let names_owner = |span: Span| {
        owner
            .as_ref()
            .is_some_and(|owner| source.facts.tokens_in(span).any(|(token, _)| source.word(token) == owner.name()))
    };
    Code::calls_of(source, function)
        .filter_map(|call| call.span())
        .any(|span| span.covers(member.def().name) || names_owner(span))
}

/// Whether a string is all that declares it, so that no type leads to it.
pub(super) fn is_listed(member: &Decl) -> bool {
    let name = member.def().name;
    member.source.facts.comment_or_string_at(name.start).is_some_and(|(string, _)| string == name)
}

/// The keys and the strings that spell one of `names` in the files that import a component. They may be given to it, as
/// in `mount(Card, { props: { title } })`.
pub(super) fn in_importers(cx: &Frameworks, member: &Decl, names: &[String]) -> Vec<Tie> {
    in_importers_of(cx, &member.source, member, names)
}

pub(super) fn in_importers_of(cx: &Frameworks, component: &Source, member: &Decl, names: &[String]) -> Vec<Tie> {
    let mut ties = Vec::new();
    for source in cx.holding("typescript", names) {
        if cx.resolver.import_of(&source, &component.file).is_none() {
            continue;
        }
        let keys = source.facts.defs().filter(|(_, def)| def.is(Flags::MEMBER)).map(|(_, def)| def.name);
        let strings = source.facts.comments_and_strings.iter().filter(|(_, kind)| *kind == TextKind::String);
        for span in keys.chain(strings.map(|&(span, _)| span)) {
            let (written, tie) =
                (source.text.slice(span), || Tie::new(&source, span, "may be given to the component").sure_if(false));
            if written == member.name() {
                ties.push(tie());
            } else if names.iter().any(|name| name == written) {
                ties.push(tie().derived(|_| None));
            }
        }
    }
    ties
}
