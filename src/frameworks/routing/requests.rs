//! Finds the calls that make an HTTP request, and the routes that each can reach.

use std::cmp::Reverse;
use std::sync::{Arc, LazyLock};

use rayon::prelude::*;
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::paths::{self, SPELLED, UrlFit};
use super::{Route, RouteTable, method};
use crate::base::model::{Role, Span};
use crate::base::text::pattern;
use crate::frameworks::strings::UNKNOWN;
use crate::frameworks::{ALL, Code, Frameworks, Tie};
use crate::resolve::Source;
use crate::syntax::Expr;
use crate::workspace::shared_depth;

/// Around a route's name, where that stands for its URL.
pub const NAMED: char = '\u{2}';

/// Those that are not named after a method.
const CLIENTS: &str = "fetch $fetch useFetch request Request NewRequest NewRequestWithContext axios inject assertRedirects websocket_connect";
const NAVIGATORS: &str = "goto redirect RedirectResponse HttpResponseRedirect";

const REVERSERS: &str = "reverse reverse_lazy url_for";

pub struct HttpRequest {
    pub source: Arc<Source>,
    pub span: Span,
    /// Absent if it is not known.
    pub method: Option<&'static str>,
    pub url: String,
    /// It only leads a browser there.
    pub is_link: bool,
}

#[derive(Default)]
pub struct Requests {
    /// Those that can reach each route, with whether each is sure to.
    by_route: FxHashMap<Route, Vec<(Arc<HttpRequest>, bool)>>,
    /// Nothing is known of their URLs.
    computed: Vec<Arc<HttpRequest>>,
}

impl Frameworks<'_> {
    /// The surest tie for each request that can reach one of `routes`.
    pub fn requests_of<'r>(&self, routes: impl IntoIterator<Item = &'r Route>) -> Vec<Tie> {
        let mut ties = Vec::new();
        for route in routes {
            for (request, is_sure) in self.requests().by_route.get(route).into_iter().flatten() {
                let verb = match (request.is_link, is_sure) {
                    (false, true) => "requests",
                    (_, false) if request.url.contains(NAMED) => "may name",
                    (false, false) => "may request",
                    (true, true) => "leads to",
                    (true, false) => "may lead to",
                };
                let role = if request.is_link { Role::Type } else { Role::Call };
                let tie = Tie::new(&request.source, request.span, format!("{verb} {}", route.label()));
                ties.push(tie.sure_if(*is_sure).with_role(role).kept());
            }
        }
        ties.sort_by(|a, b| (a.source.path(), a.span, !a.is_sure).cmp(&(b.source.path(), b.span, !b.is_sure)));
        ties.dedup_by(|a, b| a.source == b.source && a.span == b.span);
        ties
    }

    /// The requests that could be for any route.
    pub fn computed_requests(&self) -> Vec<(Arc<Source>, Span)> {
        self.requests().computed.iter().map(|request| (Arc::clone(&request.source), request.span)).collect()
    }

    fn requests(&self) -> Arc<Requests> {
        self.requests.get_or((), || {
            let table = self.table();
            let verbs = super::METHODS.iter().flat_map(|verb| {
                [(*verb).to_owned(), verb.to_lowercase(), format!("{}{}", &verb[..1], verb[1..].to_lowercase())]
            });
            let files = self.files_holding(verbs.chain(
                [CLIENTS, NAVIGATORS, REVERSERS].into_iter().flat_map(str::split_whitespace).map(str::to_owned),
            ));
            let declarations: FxHashSet<_> =
                table.routes.iter().map(|route| (route.source.file.id, route.span)).collect();
            let in_file = |source: &Arc<Source>| {
                let decorators = source.facts.defs().flat_map(|(_, def)| &def.decorators);
                let decorators: FxHashSet<_> = decorators.map(|decorator| decorator.value).collect();
                let calls = Code::calls(source)
                    .filter(|call| !decorators.contains(&call.expr))
                    .filter(|call| !declarations.contains(&(source.file.id, call.span().unwrap_or_default())));
                Vec::from_iter(calls.flat_map(|call| self.requests_by(&call)))
            };
            let sources = self.load(files.iter().filter(|file| file.language.is_some()));
            let mut all: Vec<_> = sources.par_iter().flat_map_iter(in_file).collect();
            all.extend(super::openapi::requests(self));
            all.extend(ALL.iter().flat_map(|framework| framework.requests(self)));

            let (mut requests, segments) =
                (Requests::default(), Vec::from_iter(table.routes.iter().map(|route| paths::segments(&route.path))));
            let reached: Vec<_> = all.par_iter().map(|request| reached(&table, &segments, request)).collect();
            for (request, reached) in all.into_iter().map(Arc::new).zip(reached) {
                requests.computed.extend((request.url.trim_matches(NAMED) == UNKNOWN).then(|| Arc::clone(&request)));
                for (route, is_sure) in reached {
                    requests.by_route.entry(route.clone()).or_default().push((Arc::clone(&request), is_sure));
                }
            }
            Arc::new(requests)
        })
    }

    /// One for each URL that the call can have.
    fn requests_by(&self, call: &Code) -> Vec<HttpRequest> {
        let (verb, is_link) = (method(call.name()), call.is(NAVIGATORS));
        if call.is(REVERSERS) {
            // A name that is written out is a tie of its own.
            let names = self.strings(call).into_iter().filter(|name| name.contains(NAMED) && name.contains(UNKNOWN));
            let span = call.callee().span().unwrap_or_default();
            return names
                .map(|url| HttpRequest { source: Arc::clone(&call.source), span, method: None, url, is_link: true })
                .collect();
        }
        let receiver = call.receiver().map(|receiver| receiver.name().to_lowercase()).unwrap_or_default();
        let is_of_client = receiver.ends_with("client") && (verb.is_some() || call.is("open"));
        if verb.is_none() && !is_link && !is_of_client && !call.is(CLIENTS) {
            return Vec::new();
        }
        let options = || call.items().filter(|item| matches!(item.expr, Expr::Body(_))).chain([call.clone()]);
        let option = |name| options().find_map(|options| options.entry(name));
        let method_of = |code: &Code| method(code.string().unwrap_or_else(|| code.name().trim_start_matches("Method")));
        let given = call
            .items()
            .take(2)
            .position(|item| !item.is_call() && method_of(&item).is_some())
            .filter(|_| verb.is_none());
        // It is given a response, and then requests where that leads.
        let is_follower = call.is("assertRedirects");
        let first = given.map_or(usize::from(is_follower), |at| at + 1);
        let positional = call.items().skip(first).find(|item| !is_link || item.expr != Expr::Literal);
        let Some(url) = option("url").or_else(|| option("path")).or(positional) else { return Vec::new() };
        let has_unread_options =
            call.item(1).is_some_and(|options| matches!(options.expr, Expr::Token(_) | Expr::Call(_)));
        let method = match (verb, given.and_then(|at| call.item(at)).or_else(|| option("method"))) {
            (Some(verb), _) => Some(verb),
            (_, Some(given)) => method_of(&given),
            _ => (is_link || is_follower || !has_unread_options).then_some("GET"),
        };
        let is_evident =
            is_of_client || (call.is("fetch") && receiver.is_empty()) || call.is("NewRequest NewRequestWithContext");
        let span = call.callee().span().unwrap_or_default();
        let urls = self
            .strings(&url)
            .into_iter()
            .map(|url| if is_pathless(&url) { UNKNOWN.to_owned() } else { url })
            .filter(|url| is_url(url) || (is_evident && url == UNKNOWN));
        urls.map(|url| HttpRequest { source: Arc::clone(&call.source), span, method, url, is_link }).collect()
    }
}

/// Whether all that is known of a URL is a part of its origin.
fn is_pathless(url: &str) -> bool {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    rest.ends_with(UNKNOWN)
        && if rest.len() < url.len() {
            !rest.contains('/')
        } else {
            rest.trim_matches(|c| UNKNOWN.contains(c)).is_empty()
        }
}

fn is_url(text: &str) -> bool {
    let text = text.trim_start_matches(UNKNOWN);
    (text.starts_with(['/', NAMED]) || text.starts_with("http://") || text.starts_with("https://"))
        && !text.contains('\n')
}

/// The routes that a request can reach, each with whether it is sure to.
fn reached<'t>(table: &'t RouteTable, segments: &[Vec<&str>], request: &HttpRequest) -> Vec<(&'t Route, bool)> {
    static ORIGIN: LazyLock<Regex> = LazyLock::new(|| pattern(r"^https?://([^/]*)"));
    static LOCAL: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^(localhost|127\.|0\.0|test|example\.|\x01|[\w-]+(:|$))"));
    static QUERY: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\?/\w+)[&#].*|(\?[^/].*|\?$|#.*)"));
    static FIELD: LazyLock<Regex> = LazyLock::new(|| pattern(r"\{\w+\}|\x01+"));

    let routes = table.routes.iter().zip(segments);
    let host = ORIGIN.captures(&request.url).map(|origin| origin[1].to_owned());
    let url = QUERY.replace(&ORIGIN.replace(&request.url, ""), "$1").into_owned();
    let (has_base, url) = (url.starts_with(UNKNOWN), FIELD.replace_all(url.trim_start_matches(UNKNOWN), UNKNOWN));
    let mut fits: Vec<_> = match url.split(NAMED).nth(1) {
        _ if url.is_empty() && has_base => return Vec::new(),
        Some(UNKNOWN) => return Vec::new(),
        Some(name) => {
            let is_named = |route: &Route| route.name.as_ref().is_some_and(|(own, _)| paths::fills(own, name));
            let fit = || UrlFit { is_sure: !name.contains(UNKNOWN), ..UrlFit::default() };
            routes.filter(|(route, _)| is_named(route)).map(|(route, _)| (route, fit())).collect()
        }
        None => {
            let given = paths::segments(&url);
            // A base URL can end in a part of the route.
            let below_base = |own: &[&str]| {
                let fit = paths::fit(&own[own.len().checked_sub(given.len()).filter(|_| has_base)?..], &given)?;
                (fit.closeness.first() == Some(&SPELLED) && !given.is_empty())
                    .then_some(UrlFit { is_sure: false, ..fit })
            };
            routes
                .filter_map(|(route, own)| Some((route, paths::fit(own, &given).or_else(|| below_base(own))?)))
                .collect()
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
    let is_ours = host.is_none_or(|host| LOCAL.is_match(&host));
    let Some(((best, best_fit), others)) = fits.split_first() else { return Vec::new() };
    let mut reached = vec![(*best, best_fit.is_sure && best.is_sure && is_ours && is_taken)];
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
