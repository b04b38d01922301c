//! Writes a symbol's new name at each of its uses, in the form that the place needs.

use std::sync::Arc;

use super::dependencies;
use super::draft::Draft;
use super::family::is_sure;
use crate::audit::{self, Finding, Verdict};
use crate::base::model::{Certainty, Result, Role, Span, SymbolKind, count};
use crate::frameworks::{Frameworks, NameSpelling};
use crate::lang::{Respelling, Traits};
use crate::lsp::{Hit, Lease};
use crate::query::Query;
use crate::resolve::{Decl, Namer, Resolution, Source};
use crate::syntax::{Expr, Flags, Form, ScopeId, ScopeKind, TokenId};

/// `findings` are the uses of all in `family`, which is renamed with the symbol.
pub(super) fn offer_uses(
    draft: &mut Draft,
    symbol: &Decl,
    family: &[Decl],
    findings: &[Finding],
    new: &str,
) -> Result<()> {
    let (query, old, source) = (draft.query, symbol.name(), &symbol.source);
    let half = |user: &Arc<Source>, id: TokenId| match () {
        () if symbol.def().is(Flags::MEMBER) => Half::Key,
        // The symbol is itself a name in a pattern, whose key stays.
        () if user == source && user.facts[id].def == Some(symbol.id) => Half::Value,
        () => half_of_use(user, id),
    };
    let mut unwitnessed = 0;
    let theirs = dependencies::their_members(query, symbol, findings);
    for (index, finding) in query.gaps.in_time(findings).enumerate() {
        let token = finding.source.facts.token_at(finding.span.start);
        if let Some(spelling) = finding.tie {
            offer_tie(draft, finding, spelling, new);
            continue;
        }
        if let Some(member) = theirs.get(&index) {
            draft.leave_to_dependency(finding, member);
            continue;
        }
        if let Some(twin) = with_other_sigil(symbol, finding.source.text.slice(finding.span), new) {
            draft.offer(finding, false, Some((finding.span, twin)));
            continue;
        }
        if let Some(mangled) = audit::remangled(symbol, finding.source.text.slice(finding.span), new) {
            draft.offer(finding, false, Some((finding.span, mangled)));
            continue;
        }
        if keeps_spelling(query, family, finding, old) {
            draft.keep(finding, "the symbol goes by another name there, or by none");
            continue;
        }
        check_mangling(draft, symbol, finding, new)?;
        // A prop is one name, both for those who set it and in its component.
        let is_own_pattern =
            finding.source == *source && finding.span == symbol.def().name && Frameworks::binds_prop(symbol);
        let edit = token.filter(|_| !is_own_pattern).map_or(Some((finding.span, new.to_owned())), |id| {
            respell(&finding.source, id, new, half(&finding.source, id))
        });
        let by_rules = is_beyond_servers(query, symbol, finding) && draft.reaches(&finding.source);

        unwitnessed += usize::from(by_rules);
        let is_plain = sets_copy(query, symbol, finding)
            || token.is_some_and(|id| {
                is_bound_by(symbol, finding, id) || is_passed_on_to(query, symbol, &finding.source, id)
            });
        draft.offer(finding, is_sure(finding) || by_rules || is_plain, edit);
    }
    if unwitnessed > 0 {
        let uses = count(unwitnessed, "use");
        query
            .gaps
            .note(format!("scope rules alone decided {uses} in doc examples or macro bodies, where no server looks"));
    }
    Ok(())
}

pub(super) fn offer_tie(draft: &mut Draft, finding: &Finding, spelling: NameSpelling, new: &str) {
    let (source, span) = (&finding.source, finding.span);
    let edit = match (spelling, source.facts.token_at(span.start).filter(|&token| source.facts[token].span == span)) {
        (NameSpelling::Kept, _) => return draft.keep(finding, "a framework gets there without the name"),
        (NameSpelling::Derived(spell), _) => spell(new).map(|text| (span, text)),
        (NameSpelling::Same, Some(token)) => {
            respell(source, token, new, if finding.role == Role::Type { Half::Value } else { Half::Key })
        }
        (NameSpelling::Value, Some(token)) => respell(source, token, new, Half::Value),
        (NameSpelling::Same | NameSpelling::Value, None) => Some((span, new.to_owned())),
    };
    draft.offer(finding, !matches!(finding.verdict, Verdict::Possible { .. }), edit);
}

/// Inside a class, a language may turn the new name into another. It has to do so alike for a use and for the symbol.
fn check_mangling(draft: &Draft, symbol: &Decl, finding: &Finding, new: &str) -> Result<()> {
    let mangled = |source: &Arc<Source>, scope: ScopeId| {
        source.language?.uses.mangle(source.symbol(source.facts.class_around(scope)?).name(), new)
    };
    let (source, at) = (&finding.source, finding.span.start);
    let own = source.facts.token_at(at).and_then(|id| source.facts[id].def).map(|def| source.facts[def].scope);
    let [declared, used] = [(&symbol.source, symbol.def().scope), (source, own.unwrap_or(source.facts.scope_at(at)))]
        .map(|(source, scope)| mangled(source, scope).unwrap_or_else(|| new.to_owned()));
    if declared == used || finding.verdict.certainty() == Some(Certainty::Possible) {
        return Ok(());
    }
    Err(draft.refuse_at(
        source,
        at,
        &format!("a class mangles `{new}`, so that this would mean `{used}` and not `{declared}`"),
    ))
}

/// What `word` becomes, if it is the symbol's name with another sigil, as `@note` is for the accessor `note`.
fn with_other_sigil(symbol: &Decl, word: &str, new: &str) -> Option<String> {
    let [(sigil, bare), (own_sigil, own), (_, new)] =
        [word, symbol.name(), new].map(|it| symbol.language().split_sigil(it));
    (bare == own && sigil != own_sigil).then(|| format!("{sigil}{new}"))
}

/// An alias, a default import and a destructured name are names of their own, and so is a key that is set to it.
fn keeps_spelling(query: &Query, family: &[Decl], finding: &Finding, old: &str) -> bool {
    let source = &finding.source;
    let Some(id) = source.facts.token_at(finding.span.start) else { return source.text.slice(finding.span) != old };
    let is_ours = |it: &Decl| family.contains(&query.resolver.canonical(it));
    let token = &source.facts[id];
    if source.word(id) != old {
        return true;
    }
    let is_declaration = *source == family[0].source && token.span == family[0].def().name;
    if is_declaration || token.def.is_some_and(|it| is_ours(&source.symbol(it))) {
        return false;
    }
    // What a shorthand is given keeps its name, but the key that it makes may be the member.
    let is_in_object = source.facts[token.scope].kind == ScopeKind::Object;
    let is_open = matches!(finding.verdict, Verdict::Possible { .. });
    if token.is_shorthand && is_in_object && is_open && family[0].def().is(Flags::MEMBER) {
        return false;
    }
    let is_forward = || {
        let resolutions = query.resolver.resolve(source, id);
        let mut symbols = resolutions.iter().filter_map(Resolution::symbol);
        let is_set = |it: &Decl| {
            query.resolver.resolve_expr(&it.source, it.def().value).iter().filter_map(Resolution::symbol).any(is_ours)
        };
        !token.is_shorthand && !symbols.clone().any(is_ours) && symbols.any(is_set)
    };
    let is_own = |(source, id): &Namer| source.facts[*id].def.is_some_and(|it| is_ours(&source.symbol(it)));
    query.resolver.namer(source, id).is_some_and(|it| !is_own(&it))
        || (!family[0].def().is(Flags::MEMBER) && (is_forward() || reads_shorthand(query, source, id)))
}

/// A name that a pattern binds is in no doubt, though what it is taken from may be.
fn is_bound_by(name: &Decl, finding: &Finding, id: TokenId) -> bool {
    let (facts, token) = (&name.source.facts, &finding.source.facts[id]);
    name.def().is(Flags::ALIAS)
        && finding.source == name.source
        && token.form == Form::Name
        && facts.lookup(token, name.name()).iter().any(|&def| facts[def].symbol == name.id)
}

/// No server reads an example in the docs or the body of a macro, so there the scope rules are the best witness
/// that there can be.
pub(super) fn is_beyond_servers(query: &Query, symbol: &Decl, finding: &Finding) -> bool {
    let (source, at) = (&finding.source, finding.span.start);
    let is_steady =
        |id| source.language.is_some_and(|language| language.uses.is_steady_in_macro(query.resolver, source, id));
    matches!(finding.verdict, Verdict::Likely { dispatch: false, .. })
        && (source.facts.comment_or_string_at(at).is_some() || source.facts.token_at(at).is_some_and(is_steady))
        && query.servers.serves(&symbol.source)
}

/// Whether a keyword surely gets to the parameter by way of something else, as in `partial(fetch, timeout=1)`.
fn is_passed_on_to(query: &Query, parameter: &Decl, source: &Arc<Source>, id: TokenId) -> bool {
    let Form::Keyword(Expr::Token(callee)) = source.facts[id].form else { return false };
    source
        .language
        .is_some_and(|language| language.editing.passes_keyword_on(query.resolver, source, callee, source.word(id)))
        && query.resolver.resolve(source, id) == [Resolution::Symbol(parameter.clone())]
}

/// Whether a keyword sets the field in a copy of a value that is declared to have it, as in `replace(self, size=2)`.
fn sets_copy(query: &Query, field: &Decl, Finding { source, span, .. }: &Finding) -> bool {
    let form = source.facts.token_at(span.start).map(|id| source.facts[id].form);
    let (Some(Form::Keyword(Expr::Token(callee))), Some(language)) = (form, source.language) else { return false };
    let Some(copied) = language.editing.copied_by(source, callee) else { return false };
    let meanings = query.resolver.types_of(source, copied);
    let classes = Vec::from_iter(meanings.iter().filter_map(Resolution::symbol).filter(|meant| meant.kind().is_type()));
    let has_it = |class: &&Decl| query.resolver.inherited(class, field.name()) == [Resolution::Symbol(field.clone())];
    !classes.is_empty() && classes.iter().all(has_it)
}

/// Which of the two things that a shorthand such as `{ size }` names is renamed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Half {
    Key,
    Value,
}

/// A pattern reads the symbol by its key, and an object is given it as a value.
pub(super) fn half_of_use(source: &Source, id: TokenId) -> Half {
    if source.facts[id].def.is_some_and(|it| source.facts[it].is(Flags::ALIAS)) { Half::Key } else { Half::Value }
}

/// Whether `id` reads the key of a shorthand, as in `table.f` after `table = { f }`. That key keeps its name.
fn reads_shorthand(query: &Query, source: &Arc<Source>, id: TokenId) -> bool {
    let (Form::Member(receiver), true) = (source.facts[id].form, source.has(Traits::OBJECT_SHORTHANDS)) else {
        return false;
    };
    let has_shorthand = |owner: &Decl| {
        let mut tokens = owner.source.facts.tokens_in(owner.def().whole);
        owner.kind() != SymbolKind::Module
            && tokens.any(|(it, token)| token.is_shorthand && owner.source.word(it) == source.word(id))
    };
    let is_shorthand = |hit: &Hit| {
        let home = query.resolver.source_at(hit.path.as_ref()?)?;
        Some(home.facts[home.facts.token_at(hit.offset_in(&home.text)?)?].is_shorthand)
    };
    let definition = async |lease: &Lease<'_>| lease.definition(source.facts[id].span.start).await;
    query.resolver.resolve(source, id).iter().all(|it| it.symbol().is_none())
        && (query.resolver.resolve_expr(source, receiver).iter().filter_map(Resolution::symbol).any(has_shorthand)
            || query
                .servers
                .ask(source, &definition)
                .is_some_and(|hits| hits.iter().any(|it| is_shorthand(it) == Some(true))))
}

/// Nothing, where the way to write it out is not known.
pub(super) fn respell(source: &Arc<Source>, id: TokenId, new: &str, half: Half) -> Option<(Span, String)> {
    let (token, old) = (source.facts[id].span, source.word(id));
    let (key, value) = if half == Half::Key { (new, old) } else { (old, new) };
    match source.language?.editing.respelling(source, id) {
        Respelling::Plain => Some((token, new.to_owned())),
        Respelling::Shorthand { start } => Some((
            Span { start, ..token },
            format!("{key}: {}{value}", source.text.slice(Span { start, end: token.start })),
        )),
        Respelling::Attribute(braces) => Some((braces, format!("{key}={{{value}}}"))),
        Respelling::Directive { end, marks: [open, close] } => {
            let modifiers = source.text.slice(Span { start: token.end, end });
            Some((Span { end, ..token }, format!("{key}{modifiers}={open}{value}{close}")))
        }
        Respelling::Unknown => None,
    }
}
