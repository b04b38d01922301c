//! Which routes does the application serve, and with what?

use crate::audit;
use crate::base::model::{Certainty, RouteEntry, RouteList};
use crate::query::Query;

/// `filter` is a part of the method and the route, the name or the handler, in any case.
pub fn routes(query: &Query, filter: Option<&str>) -> RouteList {
    let (table, filter) = (query.frameworks.table(), filter.unwrap_or_default().trim().to_lowercase());
    let is_wanted = |RouteEntry { method, route, name, handler, .. }: &RouteEntry| {
        [&format!("{method} {route}"), handler]
            .into_iter()
            .chain(name)
            .any(|text| text.to_lowercase().contains(&filter))
    };
    let routes = table
        .routes
        .iter()
        .filter(|route| query.scope.contains(route.source.path()) && query.show.may_show(&route.source));
    let mut results: Vec<_> =
        routes.map(|route| query.show.endpoint(route, Certainty::Likely)).filter(is_wanted).collect();
    results.sort_by(|a, b| (&a.location.repo, &a.route, &a.method).cmp(&(&b.location.repo, &b.route, &b.method)));
    audit::note_unread_routes(query, &query.frameworks.unread_routes());
    if table.routes.is_empty() {
        query.gaps.note("no route of a framework that symnav knows was found".to_owned());
    }
    RouteList {
        coverage: query.account.coverage(results.iter().map(|endpoint| endpoint.certainty)),
        notes: query.account.notes(),
        results,
    }
}
