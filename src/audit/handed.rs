//! Finds a place that gives a member's owner to code that we cannot read: as a value, as a base, or by its dotted name.

use std::path::Path;
use std::sync::Arc;

use super::hierarchy::{Hierarchy, is_shape};
use super::takers::Takers;
use crate::base::model::{Span, SymbolKind};
use crate::base::text::{Words, is_among};
use crate::flow::{Handing, Ours};
use crate::frameworks::{Code, Frameworks};
use crate::lang::Traits;
use crate::query::{Query, Spot};
use crate::resolve::{Decl, Resolution, Source};
use crate::syntax::{Expr, Flags, Form, Plain, TextKind};
use crate::workspace::is_test_path;

/// Says where a dependency gets what has `member`, and so may use that by its name.
pub(super) fn handing_of(query: &Query, member: &Decl, hierarchy: &Hierarchy) -> Option<String> {
    let owner =
        member.owner().filter(|_| !member.source.is_foreign() && member.language().uses.value_rules().is_some())?;
    let is_public = !member.name().starts_with('_')
        && !member.is_private_by_name()
        && !member.def().is(Flags::PRIVATE)
        && member.kind() != SymbolKind::Constructor;
    // A class within a class is handed over with it.
    let mut owners = std::iter::successors(Some(owner.clone()), Decl::owner)
        .filter(|class| is_public && class.kind() == SymbolKind::Class);
    let takers = Takers::of(query, member);
    let by_class = owners.find_map(|class| {
        let is_spared = || {
            class == owner && takers.as_ref().is_some_and(|takers| has_harmless_bases(query, takers, hierarchy, member))
        };
        as_base(query, &class, member).filter(|_| !is_spared()).or_else(|| by_dotted_name(query, &class, member))
    });
    by_class.or_else(|| as_value(query, member, hierarchy, takers.as_ref(), is_public))
}

/// A compiler checks what a base uses, so that only an override counts.
fn as_base(query: &Query, class: &Decl, member: &Decl) -> Option<String> {
    let is_open = class.source.has(Traits::DYNAMIC) && !member.def().is(Flags::ASSIGNED);
    let base = query.frameworks.unknown_base(class).filter(|_| is_open)?;
    Some(format!("{} inherits from `{base}` of a dependency, which may look up its members", class.name()))
}

/// Each base from a dependency has been read, or else its ways are known.
fn has_harmless_bases(query: &Query, takers: &Takers, hierarchy: &Hierarchy, member: &Decl) -> bool {
    let Some(class) = member.owner() else { return false };
    let (lineage, name) = (hierarchy.lineage(&class), member.name());
    let is_inert = |base: &str| Frameworks::is_inert_base(base, member);
    let bases = Vec::from_iter(lineage.classes.iter().filter(|base| base.source.is_foreign()));
    (!bases.is_empty() || lineage.unknown.iter().any(|base| is_inert(base)))
        && lineage.unknown.iter().all(|base| is_inert(base) || query.frameworks.base_lacks(&class, base, name))
        && bases.iter().all(|base| is_inert(base.name()) || takers.is_harmless_base(base))
}

fn by_dotted_name(query: &Query, class: &Decl, member: &Decl) -> Option<String> {
    let module = class.language().imports.loaded_name(&class.source).filter(|_| class.is_top_level())?;
    let names = [format!("{module}.{}", class.name()), format!("{module}:{}", class.name())];
    let words = Words::new(&names);
    let is_whole = |source: &Source, word: Span| match source.facts.comment_or_string_at(word.start) {
        Some((string, TextKind::String)) => string.end == word.end,
        _ => source.language.is_none() && Plain::of(source.path(), "") == Plain::Config,
    };
    let in_file = |source: &Arc<Source>| {
        let is_open = |&word: &Span| is_whole(source, word) && !query.frameworks.explain(source, word, member);
        let word = words.find(source.text.as_str().as_bytes()).find(is_open)?;
        Some(format!(
            "{} names {} for a dependency to load, which may use its members",
            query.show.line(source, word.start),
            class.name()
        ))
    };
    let files = query.files.load(&query.files.holding(&names.clone().into(), None), true);
    files.iter().filter(|source| !is_test(query, source)).find_map(in_file)
}

fn as_value(
    query: &Query,
    member: &Decl,
    hierarchy: &Hierarchy,
    takers: Option<&Takers>,
    is_public: bool,
) -> Option<String> {
    let (owner, ours) = (member.owner()?, Ours::having(query.resolver, member)?);
    let handings = hierarchy.with_flow(|flow| {
        flow.follow(&ours);
        flow.solve();
        if may_be_nested(query, member) {
            flow.follow_holders(&ours);
        }
        flow.handings(&ours, member)
    })?;
    // What a test gives away is mostly compared, and a checked type says what its taker uses.
    let counts = |handing: &&Handing| {
        let Handing { source, taker, is_declared, .. } = handing;
        let is_harmless = |takers: &Takers, callee| {
            are_all(&landings(query, source, callee), |function| takers.is_harmless(function, handing))
        };
        taker.is_none_or(|taker| {
            is_public
                && !is_test(query, source)
                && !is_own_function(query, source, taker)
                && !query.frameworks.know(&Code::new(source, taker))
                && !is_for_templates(query, source, taker)
                && (source.has(Traits::DYNAMIC) || !(*is_declared || is_typed_here(query, source, taker)))
                && !takers.is_some_and(|takers| is_harmless(takers, taker))
        })
    };
    let Handing { source, span, taker, .. } = handings.iter().find(counts)?;
    let owner = if owner.def().is_anonymous() { "its object" } else { owner.name() };
    let taker = if taker.is_some() { "a dependency, which may go" } else { "the standard library, which goes" };
    Some(format!("{} gives {owner} to {taker} by the names of its members", query.show.line(source, span.start)))
}

/// Whether a call fills a container of an engine for templates, as `env.globals.update(…)` does.
fn is_for_templates(query: &Query, source: &Arc<Source>, callee: Expr) -> bool {
    let rules = source.language.and_then(|language| language.uses.value_rules());
    let (Some(rules), Some(method)) = (rules, callee.token()) else { return false };
    let (Form::Member(container), Some(reflection)) = (source.facts[method].form, &rules.reflection) else {
        return false;
    };
    let is_of_engine = |field: &Decl| {
        let mut folders = field.source.path().iter().filter_map(|folder| folder.to_str());
        field.source.is_foreign() && folders.any(|folder| is_among(reflection.template_engines, folder))
    };
    rules.method(source.word(method)).is_some() && are_all(&landings(query, source, container), is_of_engine)
}

/// Whether the workspace names a function that takes data classes apart, with all that they hold.
fn may_be_nested(query: &Query, member: &Decl) -> bool {
    let rules = member.language().uses.value_rules().filter(|rules| rules.has_data_classes);
    let encoders = rules.iter().flat_map(|rules| rules.encoders).filter(|(_, condition)| condition.is_empty());
    let names = encoders.filter_map(|(function, _)| function.rsplit('.').next()).map(str::to_owned);
    member.kind() == SymbolKind::Field
        && rules.is_some()
        && !query.files.of_family_holding(&names.collect(), member.language().family()).is_empty()
}

/// Only a test's patch can make such a function a dependency's. What stands in for a method keeps to the declared class.
fn is_own_function(query: &Query, source: &Arc<Source>, callee: Expr) -> bool {
    let is_declared = || match callee.token().map(|name| source.facts[name].form) {
        Some(Form::Member(receiver)) => has_declared_type(query, source, receiver),
        _ => false,
    };
    are_all(&query.resolver.resolve_expr(source, callee), |function| {
        let is_of_class = || function.owner().is_some_and(|owner| !is_shape(&owner)) && is_declared();
        (function.kind() == SymbolKind::Function || (function.kind() == SymbolKind::Method && is_of_class()))
            && !function.source.is_foreign()
            && function.def().decorators.is_empty()
    })
}

/// Whether a value is a method's receiver, or is read from something with an annotation, or from a local copy of that.
fn has_declared_type(query: &Query, source: &Arc<Source>, value: Expr) -> bool {
    let is_annotated = |holder: &Decl| holder.def().annotation.is_some() || holder.def().is(Flags::RECEIVER);
    are_all(&query.resolver.resolve_expr(source, value), |holder| {
        let is_copy = |value: Expr| are_all(&query.resolver.resolve_expr(&holder.source, value), is_annotated);
        is_annotated(holder) || (holder.is_local() && holder.values().all(is_copy))
    })
}

/// The workspace itself declares what such a taker is given, whatever values get there.
fn is_typed_here(query: &Query, source: &Arc<Source>, callee: Expr) -> bool {
    are_all(&landings(query, source, callee), |taker| {
        let (def, facts) = (taker.def(), &taker.source.facts);
        let is_method = def.kind == SymbolKind::Method && def.decorators.is_empty();
        // A callback's type has to be written out, with parameters of its own.
        let is_callback = def.kind == SymbolKind::Parameter
            && def.annotation.is_some()
            && facts.tokens_in(def.whole).any(|(_, token)| token.span != def.name && token.def.is_some())
            && !Words::new(["any"]).occur_in(taker.source.text.slice(def.whole).as_bytes());
        !taker.source.is_foreign()
            && (is_method || is_callback || taker.owner().is_some_and(|owner| owner.kind() == SymbolKind::Interface))
    })
}

/// What a server takes a callee for.
fn landings(query: &Query, source: &Arc<Source>, callee: Expr) -> Vec<Resolution> {
    let Some(name) = source.facts.last_name(callee) else { return Vec::new() };
    let spot = Spot { source: Arc::clone(source), offset: source.facts[name].span.start };
    let hits = query.servers.probe(&[spot], source, &[]).remove(&0).unwrap_or_default();
    hits.iter().flat_map(|hit| query.servers.landing(hit)).collect()
}

fn are_all(meanings: &[Resolution], is_fine: impl Fn(&Decl) -> bool) -> bool {
    !meanings.is_empty() && meanings.iter().all(|meaning| meaning.symbol().is_some_and(&is_fine))
}

fn is_test(query: &Query, source: &Source) -> bool {
    is_test_path(Path::new(&query.snapshot.display(source.path())))
}
