//! The evidence that comes from indexes and from the manifests of other repos.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::candidates::{Candidate, CandidateKind};
use super::evidence::Evidence;
use super::judge::Judge;
use super::{Finding, Verdict, place};
use crate::base::model::{Role, Witness};
use crate::lang::Traits;
use crate::repos::Relations;
use crate::resolve::{Decl, Doubt, Resolution, Source};
use crate::scip::ScipResolution;

impl Judge<'_> {
    /// An index does not say whether a dependency's type is an interface, nor what it derives from.
    pub(super) fn may_stand_in_for(&self, foreign_type: &str) -> bool {
        let symbol = &self.subject.symbol;
        self.hierarchy.owner(symbol).is_some_and(|owner| {
            let lineage = self.hierarchy.lineage(&owner);
            (symbol.source.has(Traits::IMPLICIT_INTERFACES) && symbol.kind().is_callable())
                || !lineage.unknown.is_empty()
                || lineage.classes.iter().any(|it| it.name() == foreign_type)
        })
    }

    /// Adds what is known of other repos that have the symbol's package or module.
    pub fn note_rivals(&self, evidence: &mut Evidence, indexed: Option<&ScipResolution>) {
        let (candidate, resolver, symbol) = (evidence.candidate, &self.query.resolver, &self.subject.symbol);
        if !matches!(candidate.kind, CandidateKind::Token(..)) {
            return;
        }
        let named: Vec<_> = candidate
            .resolutions()
            .iter()
            .filter_map(Resolution::symbol)
            .chain(indexed.into_iter().flat_map(|indexed| &indexed.symbols))
            .collect();
        let repo = |source: &Source| &resolver.snapshot.repo_of(source.path()).name;
        let is_rival = |other: &&Decl| {
            *other != symbol
                && other.name() == symbol.name()
                && other.path() == symbol.path()
                && repo(&other.source) != repo(&symbol.source)
                && repo(&other.source) != repo(&candidate.source)
                && resolver
                    .packages()
                    .of(&other.source)
                    .zip(resolver.packages().of(&symbol.source))
                    .is_some_and(|(a, b)| a.name == b.name)
        };
        evidence.claim = self.query.indexes.claim(&candidate.source, symbol, &named, indexed);
        evidence.rival = named.into_iter().find(is_rival).map(|rival| repo(&rival.source).clone());

        let (home, theirs) =
            (resolver.snapshot.repo_of(symbol.source.path()), resolver.snapshot.repo_of(candidate.source.path()));
        let related =
            || self.related_repos.get_or_init(|| Relations::sharing_values_with(resolver, self.query.indexes, home));
        evidence.is_in_unrelated_repo = home.root != theirs.root
            && is_on_untyped_receiver(candidate)
            && !symbol.source.is_foreign()
            && !self.subject.is_member()
            && !related().contains(&theirs.root);
    }

    /// The uses that only an index can see, such as a link in a doc comment, in files that no server was asked about.
    pub fn beyond_candidates(&self, sources: &[Arc<Source>], known: &[Finding]) -> Vec<Finding> {
        let symbol = &self.subject.symbol;
        let mut taken: FxHashSet<_> = known.iter().map(|it| place(&it.source, it.span.start)).collect();
        let mut found = Vec::new();
        for source in sources.iter().filter(|it| !(self.served && self.query.scope.may_be_served(it))) {
            let Some(occurrences) = self.query.indexes.occurrences(source) else { continue };
            for span in occurrences.spans_named(symbol.name()) {
                let is_word = source.text.slice(span).chars().all(crate::base::text::is_word_char);
                if !is_word || !taken.insert(place(source, span.start)) {
                    continue;
                }
                let indexed = self.query.indexes.resolve_span(source, &occurrences, span, &[]);
                let Some(indexed) =
                    indexed.filter(|it| it.symbols.contains(symbol) && !it.is_inferred && !it.is_unsettled)
                else {
                    continue;
                };
                let role = source.facts.token_at(span.start).map_or(Role::Type, |id| source.facts[id].role);
                let crossing = self.query.indexes.crossing(source, symbol, Some(&indexed));
                found.push(Finding { crossing, ..Finding::new(source, span, role, Verdict::Confirmed(Witness::Scip)) });
            }
        }
        found
    }
}

fn is_on_untyped_receiver(candidate: &Candidate) -> bool {
    let is_untyped = |resolution: &Resolution| matches!(resolution, Resolution::Unknown { doubt: Doubt::Receiver, .. });
    !candidate.resolutions().is_empty() && candidate.resolutions().iter().all(is_untyped)
}
