//! Finds the code that relies on a route which a change has moved, removed, added or given other middleware.

use std::hash::Hash;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::changes::Change;
use super::diffs::FileChange;
use super::node::Layouts;
use super::worlds::Worlds;
use crate::audit;
use crate::base::model::{Role, Span};
use crate::frameworks::{LinkedKey, Route, RouteTable, Tie};
use crate::query::Query;
use crate::resolve::Source;

/// What requested an old route leads to no handler in the working tree, so both tables of routes are read.
pub(super) fn requesters(files: &Layouts, changed: &[FileChange]) -> Vec<Change> {
    let query = files.query;
    let (lost, places) = Worlds::new(query, changed).ask(|sides| {
        let (old, new) = (sides.before.frameworks.table(), sides.after.frameworks.table());
        let (lost, gained, mut places) = (only_in(&old, &new), only_in(&new, &old), Vec::new());
        for route in &lost {
            let carried =
                reliant_on(sides.before, route).into_iter().flat_map(|tie| sides.carry(&tie.source, tie.span));
            places.extend(carried.map(|place| (Arc::clone(&route.source), place)));
        }
        for route in &gained {
            let ties = reliant_on(sides.after, route).into_iter();
            places.extend(ties.map(|tie| (Arc::clone(&route.source), (tie.source, tie.span))));
        }
        (lost, places)
    });
    audit::note_requests(query, &lost);
    let in_working_tree = |(declarer, (source, span)): (Arc<Source>, (Arc<Source>, Span))| {
        let now = query.resolver.load(query.snapshot.file(source.path())?, None).ok()?;
        (now.text.as_str() == source.text.as_str())
            .then(|| Change::through(&query.show.file_id(declarer.path()), files.holder(&now, span.start)))
    };
    places.into_iter().filter_map(in_working_tree).collect()
}

fn only_in(table: &RouteTable, other: &RouteTable) -> Vec<Route> {
    let known: FxHashSet<_> = other.routes.iter().map(identity).collect();
    table.routes.iter().filter(|route| !known.contains(&identity(route))).cloned().collect()
}

/// What a client can tell of a route, in words that hold on both sides of a change.
fn identity(route: &Route) -> impl Eq + Hash {
    let run = route.symbol().into_iter().chain(&route.through);
    let run = run.map(|symbol| (symbol.source.path(), symbol.path()));
    (route.label(), route.name.as_ref().map(|(name, _)| name.as_str()), Vec::from_iter(run))
}

/// Its requests, those for the description of all routes, and the code that makes its URL of its name.
fn reliant_on(world: &Query, route: &Route) -> Vec<Tie> {
    let mut ties = world.frameworks.requests_of([route]);
    ties.retain(|tie| tie.role == Role::Call);
    ties.extend(world.frameworks.schema_requests());
    ties.extend(world.frameworks.computed_requests_of(std::slice::from_ref(route)));
    let named = route.name.iter().flat_map(|(name, _)| world.frameworks.ties_of_key(LinkedKey::RouteName(name)));
    ties.extend(named.filter(|tie| tie.role != Role::Definition));
    ties
}
