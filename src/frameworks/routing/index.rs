//! Narrows a table of routes down to those that a URL can fit.

use rustc_hash::FxHashMap;

use super::{Route, RouteTable, paths};
use crate::frameworks::strings::UNKNOWN;

/// Every list that it gives is in the table's order.
pub(super) struct RouteIndex<'t> {
    /// Each with the segments of its path.
    routes: Vec<(&'t Route, Vec<&'t str>)>,
    /// By the first segment, or by nothing where that is a parameter.
    by_start: FxHashMap<Option<&'t str>, Vec<usize>>,
    by_name: FxHashMap<&'t str, Vec<&'t Route>>,
}

impl<'t> RouteIndex<'t> {
    pub fn of(table: &'t RouteTable) -> RouteIndex<'t> {
        let mut index =
            RouteIndex { routes: Vec::new(), by_start: FxHashMap::default(), by_name: FxHashMap::default() };
        for (position, route) in table.routes.iter().enumerate() {
            let segments = paths::segments(&route.path);
            let start = segments.first().copied().filter(|first| !first.contains('{'));
            index.by_start.entry(start).or_default().push(position);
            if let Some((name, _)) = &route.name {
                index.by_name.entry(name).or_default().push(route);
            }
            index.routes.push((route, segments));
        }
        index
    }

    /// `name` may have unknown parts. One that starts with a dot leaves out its namespace.
    pub fn named(&self, name: &str) -> Vec<&'t Route> {
        if name.starts_with('.') {
            return self.named(&format!("{UNKNOWN}{name}"));
        }
        if !name.contains(UNKNOWN) {
            return self.by_name.get(name).cloned().unwrap_or_default();
        }
        let is_named = |route: &&Route| route.name.as_ref().is_some_and(|(own, _)| paths::fills(own, name));
        self.routes.iter().map(|&(route, _)| route).filter(is_named).collect()
    }

    /// The routes whose path can start with this segment, or else all, each with its own segments.
    pub fn starting_like(&self, first: Option<&str>) -> Vec<(&'t Route, &[&'t str])> {
        let mut positions: Vec<_> = match first.filter(|first| !first.contains(UNKNOWN)) {
            Some(first) => {
                let starts = [Some(first), None].into_iter();
                starts.flat_map(|start| self.by_start.get(&start).cloned().unwrap_or_default()).collect()
            }
            None => (0..self.routes.len()).collect(),
        };
        positions.sort_unstable();
        positions.into_iter().map(|position| (self.routes[position].0, &self.routes[position].1[..])).collect()
    }
}
