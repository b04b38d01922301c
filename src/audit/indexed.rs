//! What the audit makes of an index, which is a weaker witness than a server: it may be old, and it knows
//! nothing of a dependency but a name.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::candidates::{Candidate, Kind};
use super::judge::{Judge, RANK_IMPORT, RANK_UNLIKELY, Testimony, possible};
use super::{Finding, Verdict, place};
use crate::base::model::{Role, Witness};
use crate::resolve::{Decl, Meaning, Source};
use crate::scip::{Claim, Told};
use crate::syntax::Traits;

impl Judge<'_> {
    pub fn told(&self, candidate: &Candidate) -> Option<Told> {
        let Kind::Token(id, meanings) = &candidate.kind else { return None };
        self.query.indexes.told(&candidate.source, *id, meanings)
    }

    pub fn with_index(&self, candidate: &Candidate, told: &Told) -> Verdict {
        let is_foreign = told.symbols.is_empty();
        let landings = if is_foreign {
            vec![vec![Meaning::Foreign]]
        } else {
            told.symbols.iter().map(|it| vec![Meaning::Symbol(it.clone())]).collect()
        };
        let by_rules = || self.with_probe(candidate, &Testimony::default());
        match self.with_probe(
            candidate,
            &Testimony { listed: false, witness: Some(Witness::Scip), landings, is_partial: false },
        ) {
            Verdict::Confirmed(witness) if told.is_inferred => Verdict::Likely {
                reason: "nothing else in its package has this name".to_owned(),
                witness,
                dispatch: false,
            },
            Verdict::RuledOut(_)
                if told.is_unsettled
                    || told.is_inferred
                    || self.subject.symbol.source.is_foreign()
                    || self.family.is_newly_named() =>
            {
                by_rules()
            }
            Verdict::RuledOut(reason) if is_foreign => match (by_rules(), &told.foreign_owner) {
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
        self.family.owner(symbol).is_some_and(|owner| {
            let lineage = self.family.lineage(&owner);
            (symbol.source.has(Traits::IMPLICIT_INTERFACES) && symbol.kind().is_callable())
                || !lineage.unknown.is_empty()
                || lineage.classes.iter().any(|it| it.name() == foreign_type)
        })
    }

    /// Where two repos have one package or module, such as a fork and its origin, a third may be using either.
    pub fn or_rival(&self, candidate: &Candidate, told: Option<&Told>, verdict: Verdict) -> Verdict {
        let Kind::Token(_, meanings) = &candidate.kind else { return verdict };
        let (linker, symbol) = (&self.query.linker, &self.subject.symbol);
        let named: Vec<_> =
            meanings.iter().filter_map(Meaning::symbol).chain(told.into_iter().flat_map(|it| &it.symbols)).collect();
        let is_by_server = matches!(verdict, Verdict::Confirmed(Witness::Lsp));
        match self.query.indexes.claim(&candidate.source, symbol, &named, told).filter(|_| !is_by_server) {
            Some(Claim::Theirs(repo)) => return Verdict::RuledOut(format!("the index says that it comes from {repo}")),
            Some(Claim::Either(repo)) => {
                return possible(
                    &format!("{repo} has a module of the same name, and either may be meant"),
                    RANK_IMPORT,
                );
            }
            Some(Claim::Ours) if !named.contains(&symbol) && told.is_some() => {
                return Verdict::Confirmed(Witness::Scip);
            }
            Some(Claim::Ours) if !named.contains(&symbol) => {
                return Verdict::likely("its manifest asks for this package");
            }
            _ if !matches!(verdict, Verdict::RuledOut(_)) => return verdict,
            _ => {}
        }
        let repo = |source: &Source| &linker.snapshot.repo_of(source.path()).name;
        let is_rival = |other: &&Decl| {
            other.name() == symbol.name()
                && other.path() == symbol.path()
                && repo(&other.source) != repo(&symbol.source)
                && repo(&other.source) != repo(&candidate.source)
                && linker
                    .package_of(&other.source)
                    .zip(linker.package_of(&symbol.source))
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
            let Some(overlay) = self.query.indexes.overlay(source) else { continue };
            for span in overlay.spans_named(symbol.name()) {
                let is_word = source.text.slice(span).chars().all(crate::base::text::is_word_char);
                if !is_word || !taken.insert(place(source, span.start)) {
                    continue;
                }
                let told = self.query.indexes.told_at(source, &overlay, span, &[]);
                let Some(told) = told.filter(|it| it.symbols.contains(symbol) && !it.is_inferred && !it.is_unsettled)
                else {
                    continue;
                };
                let role = source.facts.token_at(span.start).map_or(Role::Type, |id| source.facts[id].role);
                let crossing = self.query.indexes.crossing(source, symbol, Some(&told));
                found.push(Finding { crossing, ..Finding::new(source, span, role, Verdict::Confirmed(Witness::Scip)) });
            }
        }
        found
    }
}
