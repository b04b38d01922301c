//! Which lines does a change break? `docs/editing.md` gives the rules.
//!
//! `amendments` lists how declarations differ, from their `counterparts`, `differences` and `exports`. `ruling` says what
//! one such difference does to one use, and `uses`, `names` and `routes` find the uses. What their shapes leave open goes to the
//! consumer's type checker in `trial`, and `verdict` sums up.

mod amendments;
mod binding;
mod calls;
mod carriers;
mod checker;
mod counterparts;
mod differences;
mod exports;
mod names;
mod routes;
mod ruling;
mod trial;
mod uses;
mod verdict;

use std::collections::BTreeMap;

use super::changes::Changes;
use super::diffs::FileChange;
use super::worlds::{self, Worlds};
use crate::base::model::{BrokenUses, Gap, GapKind};
use crate::query::Query;
use ruling::{AmendmentKind, Lean, Ruling};
use uses::RuledUse;

pub(super) use verdict::GateOutcome;

/// All that can be told without a type checker.
pub(super) struct Survey<'a> {
    worlds: Worlds<'a>,
    /// Those that do not plainly fit.
    uses: Vec<RuledUse>,
    /// The public exports that could break a user.
    at_risk: Vec<String>,
    /// What may have hidden a use.
    blind_spots: Vec<Gap>,
}

/// Starts no server and no compiler. Nor does [`Survey::decide`], if the request leaves `lsp` out of its sources.
pub(super) fn survey<'a>(query: &'a Query<'a>, files: &'a [FileChange], changes: &Changes) -> Survey<'a> {
    let worlds = Worlds::new(query, files);
    let mut survey = Survey { worlds, uses: Vec::new(), at_risk: Vec::new(), blind_spots: Vec::new() };
    if changes.revised.is_empty() && changes.narrowed_manifests.is_empty() {
        return survey;
    }
    query.budget.report("comparing the declarations");
    (survey.uses, survey.at_risk, survey.blind_spots) = survey.worlds.ask(|sides| {
        let mut comparer = amendments::Comparer::new(sides, &changes.revised);
        let mut found = names::follow(&mut comparer);
        let mut at_risk = std::mem::take(&mut comparer.lost_exports);
        found.extend(changes.narrowed_manifests.iter().flat_map(|manifest| names::shut_out(sides, manifest)));
        found.extend(changes.revised.iter().flat_map(|file| routes::unnamed(sides, &file.path)));
        found.extend(changes.revised.iter().flat_map(|file| routes::lost_keys(sides, &file.path)));
        let redeclared = changes.revised.iter().filter(|file| file.is_redeclared);
        let mut exposed = BTreeMap::from_iter(redeclared.map(|file| (file.path.as_path(), None)));
        for amendment in &comparer.amendments {
            let is_within_reach = uses::rule_on_all(sides, amendment, &mut found);
            at_risk.extend((is_within_reach && !amendment.kind.is_harmless()).then(|| amendment.export.clone()));
            if is_within_reach || matches!(amendment.kind, AmendmentKind::Inferred { .. }) {
                exposed.entry(amendment.subject.source.path()).or_default().get_or_insert(&amendment.export);
            }
        }
        // A type can be relied on where nothing names it, which only a checker sees.
        for (path, export) in exposed.into_iter().filter(|_| query.request.sources.lsp && !sides.is_alone()) {
            let Some(file) = worlds::source_in(sides.after, path) else { continue };
            let shown = query.show.path(path);
            let importers = names::importers(sides, &file, &Ruling::unlikely(format!("{shown} has changed")));
            let export = export.unwrap_or(&shown);
            found.extend(importers.into_iter().map(|ruled| RuledUse { export: export.clone(), ..ruled }));
        }
        let gaps = [sides.before, sides.after].into_iter().flat_map(|side| side.account.coverage([]).gaps);
        let late = query.budget.is_spent().then(|| Gap::timeout("time ran out before every use was looked at"));
        (found, at_risk, gaps.filter(may_hide_a_use).chain(late).collect())
    });
    survey
}

impl Survey<'_> {
    pub fn broken_uses(self) -> BrokenUses {
        let mut broken = BrokenUses::default();
        for ruled in &self.uses {
            let (Ruling::Breaks(why) | Ruling::Open { why, lean: Lean::Breaks, .. }) = &ruled.ruling else { continue };
            let list = if ruled.may_name.is_none() { &mut broken.sure } else { &mut broken.possible };
            list.push(verdict::by_shape(self.worlds.query, ruled, why));
        }
        for list in [&mut broken.sure, &mut broken.possible] {
            list.sort_by(|a, b| a.location.cmp(&b.location));
            list.dedup_by(|a, b| (&a.location.path, a.location.line) == (&b.location.path, b.location.line));
        }
        broken
    }

    /// Asks the type checkers what is still open.
    pub fn decide(self, changes: &Changes) -> GateOutcome {
        let Survey { worlds, uses, at_risk, mut blind_spots } = self;
        let mut outcome = GateOutcome::of(&worlds, uses);
        if worlds.query.snapshot.named_repos().filter(|repo| worlds.query.scope.covers(repo)).count() < 2 {
            let fix = "add the consumers with `symnav repo add`, or their indexes with `symnav scip pull`";
            blind_spots.push(Gap::new(GapKind::Unaudited, "no other repo was searched", fix));
        }
        outcome.doubt(&at_risk, &blind_spots, &changes.unread);
        outcome
    }
}

fn may_hide_a_use(gap: &Gap) -> bool {
    matches!(
        gap.kind,
        GapKind::Unaudited | GapKind::SkippedFile | GapKind::Timeout | GapKind::Changed | GapKind::Project
    )
}
