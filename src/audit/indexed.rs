//! What the audit makes of an index, which is a weaker witness than a server: it may be old, and it knows
//! nothing of a dependency but a name.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::candidates::{Candidate, CandidateKind};
use super::judge::{Evidence, Judge, RANK_IMPORT, RANK_UNLIKELY, possible};
use super::{Finding, Verdict, place};
use crate::base::model::{Role, Witness};
use crate::lang::Traits;
use crate::resolve::{Decl, Resolution, Source};
use crate::scip::{Claim, ScipResolution};

impl Judge<'_> {
    pub fn by_index(&self, candidate: &Candidate) -> Option<ScipResolution> {
        let CandidateKind::Token(id, resolutions) = &candidate.kind else { return None };
        self.query.indexes.resolve(&candidate.source, *id, resolutions)
    }

    pub fn with_index(&self, candidate: &Candidate, indexed: &ScipResolution) -> Verdict {
        let is_foreign = indexed.symbols.is_empty();
        let landings = if is_foreign {
            vec![vec![Resolution::Foreign]]
        } else {
            indexed.symbols.iter().map(|it| vec![Resolution::Symbol(it.clone())]).collect()
        };
        let by_rules = || self.with_probe(candidate, &Evidence::default());
        match self.with_probe(
            candidate,
            &Evidence { listed: false, witness: Some(Witness::Scip), landings, is_partial: false },
        ) {
            Verdict::Confirmed(witness) if indexed.is_inferred => Verdict::Likely {
                reason: "nothing else in its package has this name".to_owned(),
                witness,
                dispatch: false,
            },
            Verdict::RuledOut(_)
                if indexed.is_unsettled
                    || indexed.is_inferred
                    || self.subject.symbol.source.is_foreign()
                    || self.hierarchy.is_newly_named() =>
            {
                by_rules()
            }
            Verdict::RuledOut(reason) if is_foreign => match (by_rules(), &indexed.foreign_owner) {
                (verdict @ Verdict::Likely { .. }, _) if !self.is_member() => verdict,
                (_, Some(owner)) if self.may_stand_in_for(owner) => possible(
                    &format!("names a member of {owner} in a dependency, which this may stand in for"),
                    RANK_UNLIKELY,
                ),
                _ => Verdict::RuledOut(reason),
            },
            verdict => verdict,
        }
    }

    /// An index does not say whether a dependency's type is an interface, nor what it derives from.
    fn may_stand_in_for(&self, foreign_type: &str) -> bool {
        let symbol = &self.subject.symbol;
        self.hierarchy.owner(symbol).is_some_and(|owner| {
            let lineage = self.hierarchy.lineage(&owner);
            (symbol.source.has(Traits::IMPLICIT_INTERFACES) && symbol.kind().is_callable())
                || !lineage.unknown.is_empty()
                || lineage.classes.iter().any(|it| it.name() == foreign_type)
        })
    }

    /// Where two repos have one package or module, such as a fork and its origin, a third may be using either.
    pub fn or_rival(&self, candidate: &Candidate, indexed: Option<&ScipResolution>, verdict: Verdict) -> Verdict {
        let CandidateKind::Token(_, resolutions) = &candidate.kind else { return verdict };
        let (resolver, symbol) = (&self.query.resolver, &self.subject.symbol);
        let named: Vec<_> = resolutions
            .iter()
            .filter_map(Resolution::symbol)
            .chain(indexed.into_iter().flat_map(|it| &it.symbols))
            .collect();
        let is_by_server = matches!(verdict, Verdict::Confirmed(Witness::Lsp));
        match self.query.indexes.claim(&candidate.source, symbol, &named, indexed).filter(|_| !is_by_server) {
            Some(Claim::Theirs(repo)) => return Verdict::RuledOut(format!("the index says that it comes from {repo}")),
            Some(Claim::Either(repo)) => {
                return possible(
                    &format!("{repo} has a module of the same name, and either may be meant"),
                    RANK_IMPORT,
                );
            }
            Some(Claim::Ours) if !named.contains(&symbol) && indexed.is_some() => {
                return Verdict::Confirmed(Witness::Scip);
            }
            Some(Claim::Ours) if !named.contains(&symbol) => {
                return Verdict::likely("its manifest asks for this package");
            }
            _ if !matches!(verdict, Verdict::RuledOut(_)) => return verdict,
            _ => {}
        }
        let repo = |source: &Source| &resolver.snapshot.repo_of(source.path()).name;
        let is_rival = |other: &&Decl| {
            other.name() == symbol.name()
                && other.path() == symbol.path()
                && repo(&other.source) != repo(&symbol.source)
                && repo(&other.source) != repo(&candidate.source)
                && resolver
                    .packages()
                    .of(&other.source)
                    .zip(resolver.packages().of(&symbol.source))
                    .is_some_and(|(a, b)| a.name == b.name)
        };
        named.into_iter().find(is_rival).map_or(verdict.clone(), |rival| {
            possible(
                &format!("{} has a package of the same name, and either may be meant", repo(&rival.source)),
                RANK_IMPORT,
            )
        })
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
