//! Joins routes to the requests that reach them.

mod fit;
mod folders;
mod index;
mod matching;
mod openapi;
mod paths;
mod redirects;
mod requests;
mod routers;
mod unread;
mod urls;
mod wrappers;

use std::collections::BTreeSet;
use std::sync::Arc;

use super::code::capitalised;
use super::strings::UNKNOWN;
use super::{ALL, Code, Frameworks, Tie};
use crate::base::model::{Role, Span, SymbolKind};
use crate::base::text::Words;
use crate::lang::Traits;
use crate::resolve::{Decl, Source};
use crate::syntax::{Expr, ScopeKind};

pub(super) use folders::{exported, path_of_folder};

pub(super) use paths::{from_angles, from_braces, from_colons, from_regex, joined};
pub(super) use requests::{HttpRequest, UrlBase};
pub(super) use routers::{Declared, Mount, RouterDialect};
pub(super) use urls::NAMED;

pub(super) const METHODS: [&str; 7] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];
/// How many calls and names around a handler are looked through.
const MAX_WRAPPERS: usize = 8;

/// The functions that take a route's name and its parameters.
pub(super) const BY_ROUTE_NAME: &str = "url_for url_path_for redirect resolve_url reverse reverse_lazy";

#[derive(Default)]
pub struct RouteTable {
    /// Those of one application in the order that it tries them.
    pub routes: Vec<Route>,
    /// The places that add routes which could not be read.
    pub unread: Vec<(Arc<Source>, Span)>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Route {
    /// Absent, it takes any.
    pub method: Option<&'static str>,
    /// With `{name}` for a parameter, `{name?}` for an optional one, and `{*name}` for all that is left.
    pub path: String,
    /// With its namespaces, and where its own part is written.
    pub name: Option<(String, Option<Span>)>,
    pub source: Arc<Source>,
    /// What declares it.
    pub span: Span,
    pub handler: RouteHandler,
    /// What else runs for it, such as middleware.
    pub through: Vec<Decl>,
    /// Its whole path is known.
    pub is_sure: bool,
    /// Its framework takes the first route that fits, and not the closest.
    pub is_ordered: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum RouteHandler {
    Symbol(Decl),
    /// The same, where the framework goes by the symbol's name.
    Conventional(Decl),
    /// A function with no name, in the route's file.
    Inline(Span),
    /// A dependency's, as it is written.
    Foreign(String),
}

impl RouteTable {
    /// The routes that spell most of a URL's path. One that is all parameters would fit any, and does not count.
    pub fn closest_to(&self, method: Option<&str>, path: &str) -> Vec<&Route> {
        let url = paths::segments(path);
        let fit = |route: &Route| {
            let fit = paths::fit(&paths::segments(&route.path), &url)?;
            // The last entry stands for the URL's end.
            let is_spelled = fit.closeness.split_last()?.1.contains(&paths::SPELLED);
            (route.takes(method) && is_spelled).then_some(fit)
        };
        let Some(best) = self.routes.iter().filter_map(fit).max() else { return Vec::new() };
        self.routes.iter().filter(|route| fit(route).as_ref() == Some(&best)).collect()
    }
}

impl Route {
    pub(super) fn new(
        method: Option<&'static str>,
        path: String,
        source: &Arc<Source>,
        span: Span,
        handler: RouteHandler,
    ) -> Route {
        let is_sure = !path.contains(UNKNOWN);
        let path = if is_sure { path } else { path.replace(UNKNOWN, "{…}") };
        Route {
            method,
            path,
            name: None,
            source: Arc::clone(source),
            span,
            handler,
            through: Vec::new(),
            is_sure,
            is_ordered: false,
        }
    }

    pub fn symbol(&self) -> Option<&Decl> {
        if let RouteHandler::Symbol(symbol) | RouteHandler::Conventional(symbol) = &self.handler {
            Some(symbol)
        } else {
            None
        }
    }

    pub fn runs(&self, symbol: &Decl) -> bool {
        self.symbol() == Some(symbol) || self.through.contains(symbol)
    }

    pub(super) fn has_parameter(&self, name: &str) -> bool {
        paths::parameters(&self.path).any(|own| own == name)
    }

    /// As in `POST /users/{id}`.
    pub fn label(&self) -> String {
        self.method.map_or_else(|| self.path.clone(), |method| format!("{method} {}", self.path))
    }

    /// Whether a target such as `POST /users/{id}`, `/users/7` or `users:detail` means it.
    pub fn is_called(&self, target: &str) -> bool {
        let (method, path) = target.split_once(' ').map_or((None, target), |(word, path)| (method(word), path.trim()));
        self.name.as_ref().is_some_and(|(name, _)| name == target)
            || (path.starts_with('/')
                && self.takes(method)
                && paths::are_alike(&self.path, &from_colons(&from_angles(path))))
    }

    fn takes(&self, method: Option<&str>) -> bool {
        self.method.zip(method).is_none_or(|(ours, theirs)| ours == theirs || (ours, theirs) == ("GET", "HEAD"))
    }
}

/// The HTTP method that a word is, in any case.
pub(super) fn method(word: &str) -> Option<&'static str> {
    METHODS.into_iter().find(|method| method.eq_ignore_ascii_case(word))
}

/// The ways in which a function is named after a method: `GET`, `Get` and `get`.
fn method_names() -> impl Iterator<Item = String> {
    METHODS.iter().flat_map(|verb| [(*verb).to_owned(), capitalised(&verb.to_lowercase()), verb.to_lowercase()])
}

impl Frameworks<'_> {
    pub fn table(&self) -> Arc<RouteTable> {
        self.resolver.survey(|| {
            let mut table = RouteTable::default();
            for framework in ALL {
                framework.routes(self, &mut table);
            }
            let mut known = rustc_hash::FxHashSet::default();
            table.routes.retain(|route| known.insert(route.clone()));
            table
        })
    }

    /// The routes that a symbol runs for. `named_in` hold its name.
    pub fn routes_of(&self, symbol: &Decl, named_in: &[Arc<Source>]) -> Vec<Route> {
        if !super::of(&symbol.source).any(|framework| framework.may_route(self, symbol, named_in)) {
            return Vec::new();
        }
        self.table().routes.iter().filter(|route| route.runs(symbol)).cloned().collect()
    }

    /// The functions with no name in a file that serve a route.
    pub fn inline_handlers(&self, source: &Arc<Source>) -> Vec<Span> {
        let takes_function = |call: &Code| {
            (method(call.name()).is_some() || call.is("all on path HandleFunc"))
                && (call.items().any(|item| matches!(item.expr, Expr::Body(_) | Expr::Call(_) | Expr::Container(_)))
                    || call.spreads().next().is_some())
        };
        if !Code::calls(source).any(|call| takes_function(&call)) {
            return Vec::new();
        }
        let inline =
            |route: &Route| if let RouteHandler::Inline(function) = route.handler { Some(function) } else { None };
        self.table().routes.iter().filter(|route| route.source == *source).filter_map(inline).collect()
    }

    /// The strings of a file that are given as a name, of which some may be those of routes.
    pub fn given_names(source: &Arc<Source>) -> BTreeSet<&str> {
        let given = Code::calls(source).filter_map(|call| call.entry("name").or_else(|| call.entry("endpoint")));
        given.filter_map(|name| name.expr.string()).map(|name| source.text.slice(name)).collect()
    }

    pub(super) fn declarations_of_name(&self, name: &str) -> Vec<Tie> {
        let declaration = |route: &Route| {
            let span = route.name.as_ref().filter(|(own, _)| own == name)?.1?;
            Some(Tie::new(&route.source, span, "declares the name").with_role(Role::Definition))
        };
        self.table().routes.iter().filter_map(declaration).collect()
    }

    pub(super) fn is_in_route_name(&self, source: &Source, word: Span) -> bool {
        let line = source.text.line_around(word.start);
        let before = source.text.slice(Span { end: word.start, ..line }).rsplit(['"', '\'']).next().unwrap_or_default();
        let rest = source.text.slice(Span { start: word.start, ..line }).split(['"', '\'']).next().unwrap_or_default();
        let string = format!("{before}{rest}");
        // With no namespace, a string such as `app.views.index` may be a path as well.
        let names_it = |route: &Route| {
            route.name.as_ref().is_some_and(|(name, own)| {
                (*name == string && name.contains(':'))
                    || (*route.source == *source && own.is_some_and(|own| own.covers(word)))
            })
        };
        self.table().routes.iter().any(names_it)
    }

    /// The function behind a route's view, through whatever wraps it.
    pub(super) fn handler(&self, view: &Code) -> RouteHandler {
        self.handler_in(view, &view.source)
    }

    /// The same, for a route that `home` declares.
    pub(super) fn handler_in(&self, view: &Code, home: &Arc<Source>) -> RouteHandler {
        self.unwrapped(view, home, MAX_WRAPPERS)
    }

    fn unwrapped(&self, view: &Code, home: &Arc<Source>, depth: usize) -> RouteHandler {
        let inner = |code: &Code, home: &Arc<Source>| {
            Some(self.unwrapped(code, home, depth.checked_sub(1)?)).filter(|it| !matches!(it, RouteHandler::Foreign(_)))
        };
        // As after `const list = wrap(() => …)`, where the variable is all the name that the function has.
        let names_function = |variable: &Decl| {
            let value = Code::value_of(variable);
            !variable.is_local()
                && value.is_call()
                && matches!(inner(&value, &variable.source), Some(RouteHandler::Inline(_)))
        };
        let read = |code: &Code| match code.expr {
            Expr::Body(body) if code.source.facts[body].kind == ScopeKind::Function => {
                Some(RouteHandler::Inline(code.source.facts[body].span)).filter(|_| code.source == *home)
            }
            Expr::Token(_) => self
                .symbol(code)
                .filter(|it| it.kind().is_callable() || it.kind().is_type() || names_function(it))
                .map(RouteHandler::Symbol),
            Expr::Call(_)
                if code.is("bind")
                    && let Some(bound) = code.receiver() =>
            {
                inner(&bound, home)
            }
            Expr::Call(_) => {
                let class = code.receiver().filter(|_| code.is("as_view")).unwrap_or_else(|| code.callee());
                let class = self.symbol(&class);
                // In a compiled language, the call of a type converts what it is given.
                let converts = code.source.has(Traits::COMPILED)
                    && code.span().is_some_and(|call| code.source.text.slice(call).ends_with(')'));
                class
                    .clone()
                    .filter(|it| it.kind().is_type() && !converts)
                    .map(RouteHandler::Symbol)
                    .or_else(|| code.items().find_map(|item| inner(&item, home)))
                    .or(class.map(RouteHandler::Symbol))
            }
            _ => None,
        };
        let named = view.receiver().filter(|_| view.is("as_view urls")).unwrap_or_else(|| view.clone());
        self.trace(view, read)
            .unwrap_or_else(|| RouteHandler::Foreign(named.origin().unwrap_or_else(|| named.name().to_owned())))
    }

    /// Where the routes of a parameter's function spell it, and whether some route does that out of sight.
    pub(super) fn path_parameters(&self, parameter: &Decl) -> (Vec<Tie>, bool) {
        let (name, mut ties, mut is_elsewhere) = (parameter.name(), Vec::new(), false);
        // Only where arguments go by their names.
        let is_filled = parameter.kind() == SymbolKind::Parameter
            && parameter.source.has(Traits::KEYWORD_ARGUMENTS | Traits::DYNAMIC);
        let routes_of = |function: Decl| {
            self.routes_of(&function, &self.holding(function.language().family().name(), [function.name()]))
        };
        let routes =
            parameter.parent().filter(|function| is_filled && !function.is_local()).map(routes_of).unwrap_or_default();
        for route in routes.iter().filter(|route| route.has_parameter(name)) {
            let (text, words) = (route.source.text.slice(route.span), Words::new([name]));
            let is_in_marks = |word: &Span| {
                text[..word.range().start].ends_with(['{', '<', ':'])
                    && text[word.range().end..].starts_with(['}', '>', ':'])
            };
            let word = words.find(text.as_bytes()).find(is_in_marks);
            let span = word.map(|word| Span { start: route.span.start + word.start, end: route.span.start + word.end });
            is_elsewhere |= span.is_none();
            ties.extend(span.map(|span| Tie::new(&route.source, span, "the route gives it").with_role(Role::Write)));
        }
        (ties, is_elsewhere)
    }
}
