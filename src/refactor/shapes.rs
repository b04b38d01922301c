//! What depends on the shape of a type, and so on the names of its members, though it names none of them.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::draft::Draft;
use crate::audit::{Hierarchy, Mention, SearchNames, is_shape};
use crate::base::model::{Span, SymbolKind};
use crate::lang::{Printing, Traits};
use crate::query::Query;
use crate::resolve::{Decl, Source};

/// How many files that are not edited a server is asked about.
const MAX_BYSTANDERS: usize = 48;

/// The classes whose values have the member.
pub(super) fn owners(query: &Query, member: &Decl) -> Vec<Decl> {
    let Some(owner) = member.owner() else { return Vec::new() };
    let heirs = Hierarchy::new(query, member).subtypes().to_vec();
    [query.resolver.canonical(&owner)].into_iter().chain(heirs).collect()
}

/// Has the verification look at the files that spell a member in a string, name its owner, or have a type like that.
pub(super) fn add_bystanders(draft: &mut Draft, member: &Decl, mentions: &[Mention]) {
    let query = draft.query;
    let goes_by_shape = member.source.has(Traits::STRUCTURAL) || member.source.has(Traits::IMPLICIT_INTERFACES);
    let mut owners = if goes_by_shape { owners(query, member) } else { Vec::new() };
    if owners.is_empty() || !query.servers.serves(&member.source) {
        return;
    }
    let twins = twins(query, member);
    owners.extend(twins.iter().filter_map(Decl::owner));
    owners.retain(|owner| !owner.def().is_anonymous());
    let names = (!owners.is_empty()).then(|| SearchNames::of(query, &owners));
    let mut sources = Vec::from_iter(mentions.iter().filter_map(|it| query.resolver.load(&it.file, None).ok()));
    sources.extend(
        twins
            .iter()
            .map(|twin| &twin.source)
            .chain(names.iter().flat_map(SearchNames::tokens).map(|(source, _)| source))
            .cloned(),
    );
    sources.retain(|source| source.language.is_some_and(|language| !language.is_embedded()));
    sources.extend(callers_by_shape(query, member));
    let mut seen = BTreeSet::new();
    sources.retain(|source| {
        seen.insert(Arc::clone(&source.file.path))
            && source.family() == member.source.family()
            && !draft.edits.contains_key(source.path())
            && draft.reaches(source)
            && query.servers.serves(source)
    });
    if sources.len() > MAX_BYSTANDERS {
        let all = sources.len();
        query.gaps.note(format!("of {all} files that name its type and are not edited, {MAX_BYSTANDERS} were checked"));
    }
    for source in sources.iter().take(MAX_BYSTANDERS) {
        draft.add_user(source);
    }
}

/// The files that name a function which writes out a parameter's type, where that has a member of this name.
fn callers_by_shape(query: &Query, member: &Decl) -> Vec<Arc<Source>> {
    let taker = |namesake: Decl| {
        let mut around = std::iter::successors(namesake.owner().filter(is_shape), Decl::parent);
        around.find(|outer| outer.kind().is_callable() && outer.is_top_level() && !outer.def().is_anonymous())
    };
    let files = query.files.of_family_holding(&[member.name().to_owned()].into(), member.language().family());
    let sources = query.files.load(&files, true);
    let takers =
        Vec::from_iter(sources.iter().flat_map(|source| source.symbols_named(member.name())).filter_map(taker));
    let names = (!takers.is_empty()).then(|| SearchNames::of(query, &takers));
    names.iter().flat_map(SearchNames::tokens).map(|(source, _)| Arc::clone(source)).collect()
}

/// The namesakes of a field in the types that have just the same fields, where one can be converted to the other.
fn twins(query: &Query, field: &Decl) -> Vec<Decl> {
    let fields_beside = |field: &Decl| {
        let owner = field.owner().filter(|_| field.kind() == SymbolKind::Field)?;
        let fields = owner.source.facts.members(owner.id).filter(|(_, def)| def.kind == SymbolKind::Field);
        Some(BTreeSet::from_iter(fields.map(|(name, _)| name.to_owned())))
    };
    let Some(own) = fields_beside(field).filter(|_| field.source.has(Traits::COMPILED | Traits::IMPLICIT_INTERFACES))
    else {
        return Vec::new();
    };
    let files = query.files.of_family_holding(&[field.name().to_owned()].into(), field.language().family());
    let sources = query.files.load(&files, true);
    let namesakes = sources.iter().flat_map(|source| source.symbols_named(field.name()));
    namesakes.filter(|other| other != field && fields_beside(other).as_ref() == Some(&own)).collect()
}

/// Each twin of a field that a conversion may tie to it, with the place of that conversion.
pub(super) fn converted_twins(query: &Query, field: &Decl) -> Vec<(Decl, Arc<Source>, Span)> {
    let conversion_to = |field: &Decl| {
        let class = field.owner().filter(|class| !class.def().is_anonymous())?;
        let names = SearchNames::of(query, std::slice::from_ref(&class));
        let (source, id) = names.tokens().find(|&(source, id)| {
            field.language().editing.is_conversion(source, id)
                && query.resolver.resolve(source, id).iter().any(|meant| meant.symbol() == Some(&class))
        })?;
        Some((Arc::clone(source), source.facts[id].span))
    };
    let twins = twins(query, field);
    let to_ours = twins.first().and_then(|_| conversion_to(field));
    let tied = |twin: Decl| {
        let is_named = twin.owner().is_some_and(|class| !class.def().is_anonymous());
        let (source, span) = conversion_to(&twin).or_else(|| to_ours.clone().filter(|_| is_named))?;
        Some((twin, source, span))
    };
    twins.into_iter().filter_map(tied).collect()
}

/// Output for people is no contract, so this only warns.
pub(super) fn note_printing(query: &Query, field: &Decl) {
    let Some(owner) = field.owner().filter(|_| field.kind() == SymbolKind::Field) else { return };
    let Some(Printing { by, marks }) = field.language().editing.printing(&owner) else { return };
    let marks = BTreeSet::from_iter(marks.iter().map(|&mark| mark.to_owned()));
    if marks.is_empty() || !query.files.of_family_holding(&marks, field.language().family()).is_empty() {
        query
            .gaps
            .note(format!("wherever {by} prints its type, the output will have the new name of `{}`", field.name()));
    }
}
