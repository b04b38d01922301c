//! Works out which routes each request can reach.

use std::cmp::Reverse;
use std::sync::{Arc, LazyLock};

use rayon::prelude::*;
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Route;
use super::index::RouteIndex;
use super::paths::{self, SPELLED, UrlFit};
use super::redirects::{self, Callees};
use super::requests::{self, HttpRequest, UrlBase};
use super::urls::NAMED;
use crate::base::memo::Memo;
use crate::base::model::{Role, Span};
use crate::base::text::pattern;
use crate::frameworks::strings::UNKNOWN;
use crate::frameworks::{Frameworks, Tie};
use crate::resolve::Source;
use crate::workspace::shared_depth;

#[derive(Default)]
struct Requests {
    /// Those that can reach each route.
    by_route: FxHashMap<Route, Vec<(Arc<HttpRequest>, Reach)>>,
    /// Nothing is known of their URLs, or of one that they are redirected to.
    computed: Vec<Arc<HttpRequest>>,
    /// Those of tests for a path that no route has.
    unrouted: Vec<Arc<HttpRequest>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    Sure,
    Possible,
    /// Only if another route redirects it.
    Redirected,
}

/// Where some redirects lead.
#[derive(Default)]
struct Onward<'t> {
    routes: Vec<&'t Route>,
    is_computed: bool,
}

struct Matcher<'t> {
    cx: &'t Frameworks<'t>,
    routes: RouteIndex<'t>,
    callees: Callees,

    redirects: Memo<&'t Route, Arc<Onward<'t>>>,
}

impl Frameworks<'_> {
    /// The surest tie for each request that can reach one of `routes`.
    pub fn requests_of<'r>(&self, routes: impl IntoIterator<Item = &'r Route>) -> Vec<Tie> {
        let mut ties = Vec::new();
        for route in routes {
            for (request, reach) in self.requests().by_route.get(route).into_iter().flatten() {
                let verb = match (request.is_link, reach) {
                    (_, Reach::Redirected) => "may be redirected to",
                    (false, Reach::Sure) => "requests",
                    (_, Reach::Possible) if request.url.contains(NAMED) => "may name",
                    (false, Reach::Possible) => "may request",
                    (true, Reach::Sure) => "leads to",
                    (true, Reach::Possible) => "may lead to",
                };
                let role = if request.is_link { Role::Type } else { Role::Call };
                let tie = Tie::new(&request.source, request.span, format!("{verb} {}", route.label()));
                let tie = Tie { is_by_route_name: request.url.contains(NAMED) && *reach != Reach::Redirected, ..tie };
                ties.push((tie.sure_if(*reach == Reach::Sure).with_role(role).kept(), *reach));
            }
        }
        ties.sort_by(|(a, of_a), (b, of_b)| (a.source.path(), a.span, of_a).cmp(&(b.source.path(), b.span, of_b)));
        ties.dedup_by(|(a, _), (b, _)| a.source == b.source && a.span == b.span);
        ties.into_iter().map(|(tie, _)| tie).collect()
    }

    /// The requests that could be for any route.
    pub fn computed_requests(&self) -> Vec<(Arc<Source>, Span)> {
        self.requests().computed.iter().map(|request| (Arc::clone(&request.source), request.span)).collect()
    }

    /// Those of them that tests send, and whose method one of `routes` takes.
    pub fn computed_requests_of(&self, routes: &[Route]) -> Vec<Tie> {
        let may_reach = |request: &&Arc<HttpRequest>| {
            // Any other is there for its redirect, which is followed by a GET.
            let method = if request.is_computed() { request.method } else { Some("GET") };
            !request.is_read_at_callers && self.is_test(&request.source) && routes.iter().any(|it| it.takes(method))
        };
        let tie = |request: &Arc<HttpRequest>| {
            Tie::new(&request.source, request.span, "may request any route").sure_if(false).with_role(Role::Call).kept()
        };
        self.requests().computed.iter().filter(may_reach).map(tie).collect()
    }

    /// The requests of tests that the application itself answers, as with its page for what is not found.
    pub fn unrouted_requests(&self) -> Vec<Tie> {
        self.requests().unrouted.iter().map(|request| unrouted(request)).collect()
    }

    /// Those of them that ask for a description of all routes.
    pub fn schema_requests(&self) -> Vec<Tie> {
        let is_for_schema = |url: &str| ["openapi", "swagger", "api-docs"].iter().any(|word| url.contains(word));
        self.requests().unrouted.iter().filter(|it| is_for_schema(&it.url)).map(|request| unrouted(request)).collect()
    }

    fn requests(&self) -> Arc<Requests> {
        self.resolver.survey(|| {
            let table = self.table();
            let routes = RouteIndex::of(&table);
            let matcher = Matcher { cx: self, routes, callees: Callees::default(), redirects: Memo::default() };

            let follow = |request: HttpRequest| {
                let first = matcher.first(&request);
                let followed = first.iter().filter(|_| request.follows_redirects).map(|&(route, _)| route);
                let onward = matcher.beyond(followed.collect());
                (Arc::new(request), first, onward)
            };
            let mut requests = Requests::default();
            for (request, first, onward) in requests::find(self, &table).into_par_iter().map(follow).collect::<Vec<_>>()
            {
                requests.computed.extend((request.is_computed() || onward.is_computed).then(|| Arc::clone(&request)));
                let is_sent = !request.is_link && request.base != UrlBase::Unknown && self.is_test(&request.source);
                requests
                    .unrouted
                    .extend((is_sent && first.is_empty() && !request.is_computed()).then(|| Arc::clone(&request)));
                let first = first
                    .into_iter()
                    .map(|(route, is_sure)| (route, if is_sure { Reach::Sure } else { Reach::Possible }));
                for (route, reach) in first.chain(onward.routes.into_iter().map(|route| (route, Reach::Redirected))) {
                    requests.by_route.entry(route.clone()).or_default().push((Arc::clone(&request), reach));
                }
            }
            requests
        })
    }
}

fn unrouted(request: &HttpRequest) -> Tie {
    Tie::new(&request.source, request.span, "requests what no route serves").sure_if(false).with_role(Role::Call).kept()
}

impl<'t> Matcher<'t> {
    /// The routes that a request is sent to, each with whether that is sure.
    fn first(&self, request: &HttpRequest) -> Vec<(&'t Route, bool)> {
        let routes = reached(&self.routes, request);
        if !routes.is_empty() || request.base != UrlBase::Perhaps || !request.url.starts_with('/') {
            return routes;
        }
        reached(&self.routes, &HttpRequest { url: format!("{UNKNOWN}{}", request.url), ..request.clone() })
    }

    /// Where any number of redirects lead from these routes.
    fn beyond(&self, mut open: Vec<&'t Route>) -> Onward<'t> {
        let (mut known, mut all) = (open.iter().copied().collect::<FxHashSet<_>>(), Onward::default());
        while let Some(route) = open.pop() {
            let next = self.redirects.get_or(route, || Arc::new(self.redirects_of(route)));
            all.is_computed |= next.is_computed;
            for &route in next.routes.iter().filter(|&&route| known.insert(route)) {
                all.routes.push(route);
                open.push(route);
            }
        }
        all
    }

    fn redirects_of(&self, route: &Route) -> Onward<'t> {
        let mut onward = Onward::default();
        for url in redirects::of_route(self.cx, &self.callees, route) {
            let request = HttpRequest::new(&route.source, route.span, Some("GET"), url);
            onward.is_computed |= request.is_computed();
            onward.routes.extend(reached(&self.routes, &request).into_iter().map(|(route, _)| route));
        }
        onward
    }
}

/// The routes that a request can reach, each with whether it is sure to.
fn reached<'t>(index: &RouteIndex<'t>, request: &HttpRequest) -> Vec<(&'t Route, bool)> {
    static ORIGIN: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:https?|\x01)://([^/\x02]*)"));
    static LOCAL: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^(localhost|127\.|0\.0|test|example\.|\x01|[\w-]+(:|$))"));
    static QUERY: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\?/\w+)[&#].*|(\?[^/].*|\?$|#.*)"));
    static FIELD: LazyLock<Regex> = LazyLock::new(|| pattern(r"\{\w+\}|\x01+"));

    let is_ours = ORIGIN.captures(&request.url).is_none_or(|origin| LOCAL.is_match(&origin[1]));
    let url = QUERY.replace(&ORIGIN.replace(&request.url, ""), "$1").into_owned();
    let (has_base, url) = (url.starts_with(UNKNOWN), FIELD.replace_all(url.trim_start_matches(UNKNOWN), UNKNOWN));
    let mut fits: Vec<_> = match url.split(NAMED).nth(1) {
        _ if url.is_empty() && has_base => return Vec::new(),
        Some(UNKNOWN) => return Vec::new(),
        Some(name) => {
            let fit = || UrlFit { is_sure: !name.contains(UNKNOWN), ..UrlFit::default() };
            index.named(name).into_iter().map(|route| (route, fit())).collect()
        }
        None => {
            let given = paths::segments(&url);
            let routes = index.starting_like(given.first().copied().filter(|_| !has_base)).into_iter();
            // A base URL can end in a part of the route.
            let below_base = |own: &[&str]| {
                let fit = paths::fit(&own[own.len().checked_sub(given.len()).filter(|_| has_base)?..], &given)?;
                (fit.closeness.first() == Some(&SPELLED) && !given.is_empty())
                    .then_some(UrlFit { is_sure: false, ..fit })
            };
            let fits = routes
                .clone()
                .filter_map(|(route, own)| Some((route, paths::fit(own, &given).or_else(|| below_base(own))?)));
            let mut fits: Vec<_> = fits.collect();
            // A computed end that is no parameter may be the rest of any path.
            if given.last() == Some(&UNKNOWN) && is_ours && !request.is_link && !fits.iter().any(|(_, fit)| fit.is_sure)
            {
                let longer = routes.filter(|(_, own)| own.len() > given.len());
                let longer = longer.filter(|(_, own)| paths::fit(&own[..given.len()], &given).is_some());
                fits.extend(longer.map(|(route, _)| (route, UrlFit::default())));
            }
            fits
        }
    };
    // With a method that no route there takes, it is refused, or something out of sight sets the method.
    let is_taken = fits.iter().any(|(route, _)| route.takes(request.method));
    fits.retain(|(route, _)| route.takes(request.method) || !is_taken);
    let nearness = |route: &Route| shared_depth(route.source.path(), request.source.path());
    let has_same_end = |route: &Route| route.path.ends_with('/') == url.ends_with('/');
    fits.sort_by_key(|(route, fit)| {
        Reverse((fit.is_sure, fit.closeness.clone(), route.method.is_some(), has_same_end(route), nearness(route)))
    });
    let Some(((best, best_fit), others)) = fits.split_first() else { return Vec::new() };
    let mut reached =
        vec![(*best, best_fit.is_sure && best.is_sure && request.base != UrlBase::Unknown && is_ours && is_taken)];
    for (route, fit) in others {
        // Another application may have the same route, and the same path may take other methods.
        let is_rival = fit == best_fit
            && (request.method.is_none() && route.method != best.method
                || route.source != best.source && nearness(route) == nearness(best) && route.method == best.method);
        // A parameter's pattern, which is not read, may refuse the value.
        let may_come_first = fit.is_sure
            && route.source == best.source
            && route.method == best.method
            && route.handler != best.handler
            && route.path != best.path
            && !url.contains(NAMED)
            && (route.is_ordered && route.span.start < best.span.start || fit == best_fit);
        let is_rival = is_rival || may_come_first;
        reached[0].1 &= !is_rival;
        reached.extend((is_rival || !fit.is_sure).then_some((*route, false)));
    }
    reached
}
