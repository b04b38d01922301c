//! Weighs what the shapes say of each use against what a type checker says, and lists what breaks and what is unknown.

use std::collections::BTreeMap;
use std::path::Path;

use super::ruling::{Lean, Ruling, rigour_of};
use super::trial::{Trial, TrialOutcome};
use super::uses::RuledUse;
use crate::base::model::{Break, Breaking, Gap, Location, Undecided, some_of};
use crate::impact::worlds::{Era, Worlds};
use crate::lang::Rigour;
use crate::query::Query;
use crate::resolve::Decl;

/// What [`Break::by`] says where no checker was needed.
const BY_SHAPE: &str = "shape";

#[derive(Default)]
pub(in crate::impact) struct GateOutcome {
    /// Those in other repos first.
    pub breaks: Vec<Break>,
    pub undecided: Vec<Undecided>,
}

impl GateOutcome {
    pub(super) fn of(worlds: &Worlds, uses: Vec<RuledUse>) -> GateOutcome {
        let (query, mut outcome) = (worlds.query, GateOutcome::default());
        let mut by_consumer: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for ruled in uses {
            let repo = query.snapshot.repo_of(ruled.source.path());
            let is_own = repo == query.snapshot.repo_of(&ruled.origin);
            match (&ruled.ruling, ruled.source.family()) {
                (Ruling::Breaks(why), _) if ruled.may_name.is_none() => {
                    outcome.breaks.push(by_shape(query, &ruled, why));
                }
                (_, Some(family)) if !is_own => by_consumer.entry((&repo.root, family)).or_default().push(ruled),
                (Ruling::Open { why, lean: Lean::Breaks, .. }, _) if is_own && ruled.may_name.is_none() => {
                    outcome.breaks.push(by_shape(query, &ruled, why));
                }
                _ => {}
            }
        }
        for ((root, family), uses) in by_consumer {
            let trial = Trial { worlds, consumer: query.snapshot.repo_of(root), family, uses: &uses };
            let heard = if uses.iter().any(is_worth_asking) { trial.run() } else { Err(String::new()) };
            if let Ok(heard) = &heard {
                outcome.add_errors(worlds, heard, &uses);
            }
            uses.iter().enumerate().for_each(|(index, ruled)| outcome.settle(query, ruled, index, &heard));
        }
        let line = |at: &Location| (at.repo.clone(), at.path.clone(), at.line);
        outcome.breaks.sort_by_cached_key(|it| (it.is_own, line(&it.location)));
        outcome.breaks.dedup_by_key(|it| line(&it.location));
        let broken = Vec::from_iter(outcome.breaks.iter().map(|it| line(&it.location)));
        outcome.undecided.retain(|it| it.location.as_ref().is_none_or(|at| !broken.contains(&line(at))));
        outcome.undecided.sort_by(|a, b| a.location.cmp(&b.location));
        outcome.undecided.dedup_by_key(|it| it.location.as_ref().map(line));
        outcome
    }

    /// Adds what may have hidden a use of the exports that are `at_risk`, and the changes that could not be read.
    pub(super) fn doubt(&mut self, at_risk: &[String], blind_spots: &[Gap], unread: &[String]) {
        let mut exports = at_risk.to_vec();
        exports.sort();
        exports.dedup();
        let unseen = blind_spots.iter().filter(|_| !exports.is_empty());
        let unseen = unseen.map(|gap| (Some(some_of(&exports)), format!("{}; {}", gap.message, gap.fix)));
        let mut all = Vec::from_iter(unseen.chain(unread.iter().map(|why| (None, why.clone()))));
        all.sort();
        all.dedup();
        self.undecided.splice(..0, all.into_iter().map(|(export, why)| Undecided { location: None, export, why }));
    }

    pub fn breaking(&self) -> Breaking {
        match () {
            () if self.breaks.iter().any(|it| !it.is_own) => Breaking::Yes,
            () if self.undecided.is_empty() => Breaking::No,
            () => Breaking::Unknown,
        }
    }

    /// A checker does not say which change is to blame, so that of the nearest use is named.
    fn add_errors(&mut self, worlds: &Worlds, heard: &TrialOutcome, uses: &[RuledUse]) {
        let query = worlds.query;
        for (path, errors) in heard.errors.iter().filter(|(_, errors)| !errors.is_empty()) {
            let Some(source) = worlds.resolver(Era::After).source_at(path) else { continue };
            for error in errors {
                let distance = |ruled: &&RuledUse| {
                    let line = ruled.source.text.position(ruled.offset).line;
                    (ruled.source.path() != path, line.abs_diff(error.line), ruled.may_name.is_some())
                };
                let start = source.text.line(error.line.saturating_sub(1)).map_or(0, |line| line.start);
                self.breaks.push(Break {
                    location: Location { column: error.column, ..query.show.location(path, &source.text, start) },
                    export: uses.iter().min_by_key(distance).map(|it| it.export.clone()).unwrap_or_default(),
                    why: error.message.clone(),
                    by: heard.checker.clone(),
                    text: query.show.quote(&source, start),
                    is_own: false,
                });
            }
        }
    }

    fn settle(&mut self, query: &Query, ruled: &RuledUse, index: usize, heard: &Result<TrialOutcome, String>) {
        let landed = heard.as_ref().ok().and_then(|heard| heard.landings.get(&index)).filter(|hits| !hits.is_empty());
        let ruling = match (&ruled.may_name, landed) {
            (Some(symbol), Some(hits)) if !hits.iter().any(|hit| is_at(symbol, hit)) => return,
            (Some(_), None) => ruled.ruling.clone().doubted(),
            _ => ruled.ruling.clone(),
        };
        let (why, needs, lean) = match ruling {
            Ruling::Fits => return,
            Ruling::Breaks(why) => return self.breaks.push(by_shape(query, ruled, &why)),
            Ruling::Open { why, needs, lean, .. } => (why, needs, lean),
        };
        let obstacle = match heard {
            Err(why) => why.clone(),
            Ok(heard) => {
                let (checker, rigour) = (&heard.checker, heard.rigour.min(rigour_of(&ruled.source)));
                let cause = match () {
                    () if !heard.errors.contains_key(ruled.source.path()) => {
                        format!("{checker} did not check this file")
                    }
                    () if heard.failing.contains(ruled.source.path()) => {
                        format!("{checker} finds errors in this file with the old source too")
                    }
                    () if rigour == Rigour::Nothing => "the types of this file are not checked".to_owned(),
                    () if rigour < Rigour::Whole && landed.is_none() => format!("{checker} does not know what this is"),
                    () if heard.untyped.contains(&index) => format!("{checker} does not know the argument's type"),
                    () if rigour < needs => format!("{checker} does not check that"),
                    () => return,
                };
                heard.advice.iter().fold(cause, |cause, advice| format!("{cause}; {advice}"))
            }
        };
        match lean {
            Lean::Fits => {}
            Lean::Breaks => self.breaks.push(by_shape(query, ruled, &why)),
            Lean::Neither => {
                let doubt = if ruled.may_name.is_some() && landed.is_none() { ", if this is a use of it" } else { "" };
                self.undecided.push(Undecided {
                    location: Some(query.show.location(ruled.source.path(), &ruled.source.text, ruled.offset)),
                    export: Some(ruled.export.clone()),
                    why: query.show.mask_about(&ruled.source.text, &format!("{why}{doubt}; {obstacle}")),
                });
            }
        }
    }
}

pub(super) fn by_shape(query: &Query, RuledUse { source, offset, export, origin, .. }: &RuledUse, why: &str) -> Break {
    Break {
        location: query.show.location(source.path(), &source.text, *offset),
        export: export.clone(),
        why: query.show.mask_about(&source.text, why),
        by: BY_SHAPE.to_owned(),
        text: query.show.quote(source, *offset),
        is_own: query.snapshot.repo_of(source.path()) == query.snapshot.repo_of(origin),
    }
}

/// A use that is likely to fit is worth a checker only where that would notice if it did not.
fn is_worth_asking(ruled: &RuledUse) -> bool {
    let is_unlikely = matches!(ruled.ruling, Ruling::Open { lean: Lean::Fits, .. });
    !is_unlikely || (rigour_of(&ruled.source) == Rigour::Whole && ruled.may_name.is_none())
}

fn is_at(symbol: &Decl, hit: &crate::lsp::Hit) -> bool {
    let (source, is_in) = (&symbol.source, |path: &Path| hit.path.as_deref() == Some(path));
    // A call of a class leads to the class as well as to its constructor.
    let class = symbol.parent().filter(|_| symbol.kind() == crate::base::model::SymbolKind::Constructor);
    let places = source.facts.declarations(symbol.id).map(|def| source.facts[def].whole);
    let mut places = places.chain(class.map(|class| class.def().name));
    is_in(source.path()) && hit.offset_in(&source.text).is_some_and(|at| places.any(|place| place.contains(at)))
}
