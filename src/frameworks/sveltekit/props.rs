//! How a component is given its props: by attributes, by snippets and by spreads.

use std::sync::Arc;

use crate::base::model::{Role, Span, SymbolKind};
use crate::base::text::is_among;
use crate::frameworks::components::{component_at, component_of_tag, in_importers};
use crate::frameworks::{Contract, Frameworks, Tie, props};
use crate::resolve::{Decl, Source};
use crate::syntax::{Flags, Form};

pub(super) fn ties(cx: &Frameworks, prop: &Decl) -> Vec<Tie> {
    let mut ties = Vec::new();
    let spread = |(source, span): &(Arc<Source>, Span)| Tie::new(source, *span, "the object may give it as a prop");
    ties.extend(spreads_giving(cx, prop).iter().map(|place| spread(place).sure_if(false).kept()));
    for component in takers(cx, prop) {
        ties.extend(props::in_component(&component, prop));
        for source in cx.holding("typescript", [prop.name()]).iter().filter(|source| is_component(source)) {
            let attributes = source.tokens_named(prop.name()).iter().map(|&token| &source.facts[token]);
            let attributes = attributes.filter(|token| token.is_shorthand || matches!(token.form, Form::Keyword(_)));
            let ours = attributes.filter(|token| {
                is_attribute(source, token.span) && component_at(cx, source, token.span).as_ref() == Some(&component)
            });
            ties.extend(ours.map(|token| Tie::new(source, token.span, "sets the prop").with_role(Role::Write)));
            let snippets = source.symbols().filter(|symbol| symbol.name() == prop.name());
            let snippets = snippets.filter(|snippet| given_to(cx, snippet).as_ref() == Some(&component));
            ties.extend(snippets.flat_map(|snippet| props::with_uses(&snippet, "a snippet sets the prop")));
        }
        if Frameworks::binds_prop(prop) {
            ties.extend(in_importers(cx, prop, &[prop.name().to_owned()]));
        }
    }
    ties
}

pub(super) fn contracts(cx: &Frameworks, symbol: &Decl, new: &str) -> Vec<Contract> {
    let name = symbol.name();
    let takes_it = |component: &Arc<Source>| component.symbols_named(name).next().is_some();
    if let Some(component) = given_to(cx, symbol).filter(takes_it) {
        let file = component.file.name();
        return vec![Contract::Breaks(format!("the snippet sets the prop `{name}` of {file}; rename that instead"))];
    }
    let spread = spreads_giving(cx, symbol).first().map(|(source, span)| cx.line(source, *span));
    let why = |place| format!("{place} spreads an object on a component that has a prop `{name}`");
    let mut contracts = Vec::from_iter(spread.map(why).map(Contract::Breaks));
    for component in takers(cx, symbol) {
        let is_routed = component.file.name().starts_with('+') && is_among("data form params", name);
        let fixed = (is_routed || name == "children").then(|| format!("Svelte gives `{name}` by that name"));
        let spread = || {
            Some(format!(
                "an object that {} spreads on a tag may give `{name}` by that name",
                spread_on(cx, &component)?
            ))
        };
        contracts.extend(fixed.or_else(spread).map(Contract::Breaks));
        contracts.extend(props::clash(&component, symbol, new));
    }
    contracts
}

fn is_component(source: &Source) -> bool {
    source.file.name().ends_with(".svelte")
}

fn is_exported(symbol: &Decl) -> bool {
    symbol.kind() == SymbolKind::Variable
        && symbol.is_top_level()
        && symbol.source.facts.exports.contains_key(symbol.name())
}

fn takers(cx: &Frameworks, symbol: &Decl) -> Vec<Arc<Source>> {
    let mut all = if is_exported(symbol) { vec![Arc::clone(&symbol.source)] } else { props::takers(cx, symbol) };
    all.retain(|source| is_component(source));
    all
}

/// A shorthand in an object is none.
fn is_attribute(source: &Source, name: Span) -> bool {
    source.facts[source.facts.scope_at(name.start)].kind != crate::syntax::ScopeKind::Object
}

/// The component that a snippet is written directly in the tag of.
fn given_to(cx: &Frameworks, snippet: &Decl) -> Option<Arc<Source>> {
    let (source, text) = (&snippet.source, snippet.source.text.as_str());
    let is_snippet = is_component(source) && text[..snippet.def().name.range().start].trim_end().ends_with("#snippet");
    let start = source.facts[snippet.def().scope].span.range().start + 1;
    let tag = text.get(start..).filter(|_| is_snippet && snippet.is_local() && text[..start].ends_with('<'))?;
    component_of_tag(cx, source, Span::from(start..start + tag.find([' ', '\t', '\r', '\n', '>'])?))
}

/// Where a tag of the component has an attribute such as `{...rest}`.
fn spread_on(cx: &Frameworks, component: &Arc<Source>) -> Option<String> {
    let spreads = spreads(cx);
    spreads.0.iter().find(|spread| spread.component == *component).map(|spread| cx.line(&spread.source, spread.span))
}

/// The spreads that may make a prop of a field, which is not itself what declares that prop.
fn spreads_giving(cx: &Frameworks, field: &Decl) -> Vec<(Arc<Source>, Span)> {
    if !field.def().is(Flags::MEMBER) {
        return Vec::new();
    }
    let takes_it = |component: &Arc<Source>| {
        let is_prop = |own: &Decl| Frameworks::binds_prop(own) || is_exported(own);
        component.symbols_named(field.name()).any(|own| is_prop(&own))
    };
    let spreads = spreads(cx);
    let mut found =
        Vec::from_iter(spreads.0.iter().filter(|spread| !spread.is_of_props && takes_it(&spread.component)));
    if !found.is_empty() {
        let own = takers(cx, field);
        found.retain(|spread| !own.contains(&spread.component));
    }
    found.into_iter().map(|spread| (Arc::clone(&spread.source), spread.span)).collect()
}

struct Spreads(Vec<SpreadOnTag>);

struct SpreadOnTag {
    source: Arc<Source>,
    span: Span,
    component: Arc<Source>,
    /// It passes on what its own component was given.
    is_of_props: bool,
}

fn spreads(cx: &Frameworks) -> Arc<Spreads> {
    cx.resolver.survey(|| {
        let mut all = Vec::new();
        for source in cx.containing_among(|file| file.name().ends_with(".svelte"), "{...") {
            let text = source.text.as_str();
            for (at, dots) in text.match_indices("{...").filter(|(at, _)| text[..*at].ends_with(char::is_whitespace)) {
                let (span, spread) =
                    (Span::from(at..at + 1), text[at + dots.len()..].split('}').next().unwrap_or_default());
                let is_of_props = is_among("rest restProps props $$restProps $$props", spread);
                let on = |component| SpreadOnTag { source: Arc::clone(&source), span, component, is_of_props };
                all.extend(component_at(cx, &source, span).map(on));
            }
        }
        Spreads(all)
    })
}
