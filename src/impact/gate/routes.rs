//! Finds what a change breaks by way of a framework: the names of routes, what handlers take, and the keys that they give.

use std::path::Path;

use super::amendments::Amendment;
use super::names::ruled;
use super::ruling::Ruling;
use super::uses::RuledUse;
use crate::base::model::Role;
use crate::frameworks::{Frameworks, LinkedKey};
use crate::impact::worlds::{BothSides, source_in};
use crate::query::Query;
use crate::resolve::Decl;

/// `path` is a file that has changed.
pub(super) fn unnamed(sides: &BothSides, path: &Path) -> Vec<RuledUse> {
    let Some(old) = source_in(sides.before, path) else { return Vec::new() };
    let new = source_in(sides.after, path);
    let kept = new.as_ref().map(Frameworks::given_names).unwrap_or_default();
    // That spares nearly every edit the reading of all routes.
    if Frameworks::given_names(&old).is_subset(&kept) {
        return Vec::new();
    }
    let (before, after) = (sides.before.frameworks.table(), sides.after.frameworks.table());
    let names = before.routes.iter().filter(|route| route.source == old).filter_map(|route| route.name.as_ref());
    let mut found = Vec::new();
    for (name, _) in names.filter(|(name, _)| !after.routes.iter().any(|route| route.is_called(name))) {
        let ties = sides.after.frameworks.ties_of_key(LinkedKey::RouteName(name));
        let ruling = || Ruling::Breaks(format!("no route is named `{name}` any more"));
        found.extend(
            ties.iter().filter(|tie| tie.is_sure).map(|tie| ruled(sides, path, (&tie.source, tie.span), ruling())),
        );
    }
    found
}

/// The reads of the keys that a framework handed on from a file, which no longer has them.
pub(super) fn lost_keys(sides: &BothSides, path: &Path) -> Vec<RuledUse> {
    let keys = |world: &Query| source_in(world, path).map(|source| world.frameworks.offered_keys(&source));
    let (mut found, Some(before), Some(after)) = (Vec::new(), keys(sides.before), keys(sides.after)) else {
        return Vec::new();
    };
    // With none left, they may be given in a way that is not written out.
    for key in before.iter().filter(|key| !after.is_empty() && after.iter().all(|kept| kept.name() != key.name())) {
        let ties = sides.before.frameworks.ties(key);
        let reads = ties.iter().filter(|tie| tie.is_sure && tie.other.is_none() && tie.role == Role::Read);
        for (source, name) in reads.flat_map(|tie| sides.carry(&tie.source, tie.span)) {
            let ruling = Ruling::Breaks(format!("`{}` is no longer given", key.name()));
            found.push(ruled(sides, path, (&source, name), ruling));
        }
    }
    found
}

/// The routes that could call `handler` before its parameters changed, and cannot now.
pub(super) fn misfits(sides: &BothSides, amendment: &Amendment, handler: &Decl) -> Vec<RuledUse> {
    let (before, after) = (&sides.before.frameworks, &sides.after.frameworks);
    let files = sides.after.files.of_family_holding(&[handler.name().to_owned()].into(), handler.language().family());
    let mut found = Vec::new();
    for route in after.routes_of(handler, &sides.after.files.load(&files, true)) {
        let Some(why) = after.misfit(&route).filter(|_| route.symbol() == Some(handler)) else { continue };
        if before.table().routes.iter().any(|old| old.label() == route.label() && before.misfit(old).is_none()) {
            found.push(RuledUse::of(amendment, &route.source, route.span, Ruling::Breaks(why)));
        }
    }
    found
}
