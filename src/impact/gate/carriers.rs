//! Follows a changed type to the declarations that take or give its values, whose users need not name it.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::amendments::Amendment;
use super::binding::bind;
use super::calls::own_arguments;
use super::exports::is_public;
use super::ruling::{self, AmendmentKind, Ruling, UseSite};
use super::uses::{self, RuledUse};
use crate::base::model::{Certainty, Role, Span, SymbolKind};
use crate::impact::worlds::BothSides;
use crate::lang::{DeclShape, UsageForm, WrittenType};
use crate::query::Query;
use crate::resolve::{Decl, Resolution, Source};
use crate::syntax::Flags;

/// How many of the declarations that name the type have their uses read one by one.
const MAX_READ: usize = 24;

/// Adds the uses that do not plainly fit. Says whether any of the declarations is public.
pub(super) fn rule_on_all(sides: &BothSides, amendment: &Amendment, found: &mut Vec<RuledUse>) -> bool {
    let (world, subject) = (sides.after, sides.after.resolver.canonical(&amendment.subject));
    let (mut seen, mut loose) = (FxHashSet::from_iter([subject.clone()]), Vec::new());
    let is_readable = !matches!(amendment.kind, AmendmentKind::Terms(_) | AmendmentKind::Inferred { .. });
    for carrier in naming(world, std::slice::from_ref(&subject)).into_iter().filter(|carrier| *carrier != subject) {
        let is_value =
            |shape: &DeclShape| !shape.calls.is_empty() || (shape.value.is_some() && carrier.owner().is_none());
        let shape = sides.shape(&carrier).filter(|shape| is_readable && is_value(shape) && !carrier.kind().is_type());
        match shape.filter(|_| seen.len() <= MAX_READ) {
            _ if !seen.insert(carrier.clone()) => {}
            Some(shape) => rule_on_uses(sides, amendment, (&carrier, &shape), found),
            None => loose.push(carrier),
        }
    }
    // Whoever has a value of a type can reach its members.
    let mut done = 0;
    while done < loose.len() && !world.budget.is_spent() {
        let owners = loose[done..].iter().filter_map(Decl::parent).map(|owner| world.resolver.canonical(&owner));
        let types = Vec::from_iter(loose[done..].iter().filter(|carrier| carrier.parent().is_none()).cloned());
        let next = Vec::from_iter(owners.chain(naming(world, &types)));
        done = loose.len();
        loose.extend(next.into_iter().filter(|carrier| seen.insert(carrier.clone())));
    }
    let home = world.snapshot.repo_of(subject.source.path());
    for (source, name, carrier) in named(world, &loose, &|source| world.snapshot.repo_of(source.path()) != home) {
        let ruling = depends(&amendment.kind, subject.name(), carrier.name());
        let role = source.facts.token_at(name.start).map(|token| source.facts[token].role);
        let is_use = !matches!(role, Some(Role::Import | Role::Export));
        found.extend(is_use.then(|| RuledUse::of(amendment, &source, name, ruling)));
    }
    seen.iter().any(|carrier| is_public(world, carrier))
}

fn rule_on_uses(
    sides: &BothSides,
    amendment: &Amendment,
    (carrier, shape): (&Decl, &DeclShape),
    found: &mut Vec<RuledUse>,
) {
    for finding in uses::uses_of(sides.after, carrier) {
        let Some(site) = uses::read(sides, sides.after, carrier, &finding, &[]) else { continue };
        let ruling = through(&amendment.kind, amendment.subject.name(), shape, &site);
        let is_sure = finding.verdict.certainty() != Some(Certainty::Possible);
        if ruling != Ruling::Fits && (is_sure || is_public(sides.after, carrier)) {
            let ruled = RuledUse::of(amendment, &finding.source, finding.span, ruling);
            found.push(RuledUse { may_name: (!is_sure).then(|| carrier.clone()), ..ruled });
        }
    }
}

/// What a change to the type of this name does to a use of a function or a variable that is declared with it.
fn through(kind: &AmendmentKind, name: &str, carrier: &DeclShape, site: &UseSite) -> Ruling {
    let open = || depends(kind, name, site.name);
    // One who is given a value loses nothing if that has more in it, or is one of fewer.
    let of_given = |written: &WrittenType| match kind {
        // What is read of a changed member is a use of that member.
        AmendmentKind::Required(_) | AmendmentKind::Member { .. } if written.only_delivers(name) => Ruling::Fits,
        AmendmentKind::Resized(width) if written.is_just(name) => {
            ruling::of_tuple(*width, kind.describe(name), &site.usage.form)
        }
        AmendmentKind::Retyped { old, new } if written.is_just(name) && old.includes(new) => Ruling::Fits,
        _ if written.mentions(name) => open(),
        _ => Ruling::Fits,
    };
    match (&site.usage.form, &carrier.calls[..], &carrier.value) {
        _ if matches!(site.role, Role::Import | Role::Export) => Ruling::Fits,
        (_, [], Some(written)) if written.is_just(name) && matches!(kind, AmendmentKind::Calls { .. }) => {
            ruling::rule(kind, site)
        }
        (_, [], Some(written)) if site.role != Role::Write && written.mentions(name) => of_given(written),
        (UsageForm::Call(given, result), [call], _) if !call.generics.contains(name) => {
            let given = own_arguments(call, given, site);
            let bound = bind(call, given);
            let of_argument = |(taker, value): (Option<usize>, _)| match taker.map(|it| &call.inputs[it].written) {
                Some(Some(written)) if written.is_just(name) => ruling::of_value(kind, name, value),
                Some(written) if written.as_ref().is_none_or(|written| !written.mentions(name)) => Ruling::Fits,
                _ => open(),
            };
            let arguments = bound.takers.iter().copied().zip(given.iter().map(|it| &it.value)).map(of_argument);
            Ruling::worst(arguments.chain(call.result.as_ref().filter(|_| !result.is_dropped).map(of_given)))
        }
        _ => open(),
    }
}

fn depends(kind: &AmendmentKind, name: &str, carrier: &str) -> Ruling {
    let why = format!("{}, and `{carrier}` depends on it", kind.describe(name));
    if matches!(kind, AmendmentKind::Implicit(_)) { Ruling::hidden(why) } else { Ruling::open(why) }
}

/// The declarations in their own repo whose heads name one of `symbols`.
fn naming(world: &Query, symbols: &[Decl]) -> Vec<Decl> {
    let Some(home) = symbols.first().map(|symbol| world.snapshot.repo_of(symbol.source.path())) else {
        return Vec::new();
    };
    let holder = |(source, name, _): (Arc<Source>, Span, Decl)| {
        let holders = source.facts.defs().filter(|(id, def)| {
            def.whole.covers(name)
                && !def.is_anonymous()
                && !matches!(def.kind, SymbolKind::Import | SymbolKind::Parameter)
                && !def.flags.intersects(Flags::EXTENSION | Flags::PROPERTY)
                && source.symbol(*id).depth().is_some()
        });
        let (id, def) = holders.min_by_key(|(_, def)| def.whole.range().len())?;
        // A call signature is in the body of its type, and is no symbol.
        let is_in_head = def.kind.is_type() || def.body.is_none_or(|body| name.start < body);
        (is_in_head && def.name != name).then(|| world.resolver.canonical(&source.symbol(id)))
    };
    named(world, symbols, &|source| world.snapshot.repo_of(source.path()) == home)
        .into_iter()
        .filter_map(holder)
        .collect()
}

/// The names that scope and import rules lead to one of `symbols`, each with that symbol.
fn named(world: &Query, symbols: &[Decl], is_wanted: &dyn Fn(&Source) -> bool) -> Vec<(Arc<Source>, Span, Decl)> {
    let Some(family) = symbols.first().and_then(|symbol| symbol.source.family()) else { return Vec::new() };
    let is_telling = |symbol: &&Decl| symbol.owner().is_none() && !symbol.name().is_empty();
    let words = BTreeSet::from_iter(symbols.iter().filter(is_telling).map(|symbol| symbol.name().to_owned()));
    let mut files = if words.is_empty() { Vec::new() } else { world.files.of_family_holding(&words, family) };
    files.retain(|file| world.scope.contains(&file.path));
    let (symbols, mut found) = (FxHashSet::from_iter(symbols), Vec::new());
    for source in world.files.load(&files, true).iter().filter(|source| is_wanted(source)) {
        let imported = source.facts.defs().filter(|(_, def)| def.kind == SymbolKind::Import);
        let aliases = imported.filter(|(_, def)| def.value.token().is_some_and(|it| words.contains(source.word(it))));
        let aliases = aliases.map(|(_, def)| source.text.slice(def.name));
        for word in BTreeSet::from_iter(words.iter().map(String::as_str).chain(aliases)) {
            for &token in source.tokens_named(word) {
                let meanings = world.resolver.resolve(source, token);
                let mut meant = meanings.iter().filter_map(Resolution::symbol).map(|it| world.resolver.canonical(it));
                let symbol = meant.find(|symbol| symbols.contains(symbol));
                found.extend(symbol.map(|symbol| (Arc::clone(source), source.facts[token].span, symbol)));
            }
        }
    }
    found
}
