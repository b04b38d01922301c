//! Follows a name from where it is built to where it is looked up, as from `call(job, "run_" + kind)` into `call`.

use std::sync::Arc;

use crate::base::model::Role;
use crate::flow::Flow;
use crate::query::Query;
use crate::resolve::{Resolution, Source};
use crate::syntax::{Among, HOLE, Lookup};

/// The lookups that may be given the name that is `built`, each with its pattern.
pub(super) fn takers_of(
    query: &Query,
    flow: Option<&mut Flow>,
    source: &Arc<Source>,
    built: &Lookup,
) -> Vec<(Arc<Source>, Lookup)> {
    let places = match flow {
        Some(flow) => flow.destinations(source, built.name).into_iter().map(|(at, name)| (at, Some(name))).collect(),
        None => Vec::from_iter(neighbours(query, source, built).into_iter().map(|at| (at, None))),
    };
    let mut takers = Vec::new();
    for (source, name) in places {
        let takes_it = |lookup: &&Lookup| {
            matches!(lookup.among, Among::Store | Among::Member | Among::Own | Among::Global)
                && lookup.pattern == HOLE
                && name.is_none_or(|name| name == lookup.name)
        };
        let lookups = source.facts.lookups.iter().filter(takes_it);
        takers.extend(lookups.map(|it| (Arc::clone(&source), Lookup { pattern: built.pattern.clone(), ..it.clone() })));
    }
    takers
}

/// Where values are not followed: its own file, and those that name the function around it or one on its line.
fn neighbours(query: &Query, source: &Arc<Source>, built: &Lookup) -> Vec<Arc<Source>> {
    let (facts, mut sources) = (&source.facts, vec![Arc::clone(source)]);
    let calls = facts.tokens_in(source.text.line_around(built.span.start)).filter(|(_, it)| it.role == Role::Call);
    let is_dependency = |id| query.resolver.resolve(source, id) == [Resolution::Foreign];
    let callees = calls.filter(|&(id, _)| !is_dependency(id)).map(|(id, _)| source.word(id));
    let around = facts.enclosing(built.span.start).map(|def| source.text.slice(facts[def].name));
    let words = callees.chain(around).map(str::to_owned).collect();
    if let Some(family) = source.family() {
        sources.extend(query.files.load(&query.files.of_family_holding(&words, family), true));
    }
    sources
}
