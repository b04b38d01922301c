//! Reads the frameworks in which routes are added to objects, and those objects are mounted in each other.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Route, RouteHandler, RouteTable, joined, paths};
use crate::base::model::{Span, SymbolKind};
use crate::base::text::is_among;
use crate::frameworks::code::imports;
use crate::frameworks::strings::UNKNOWN;
use crate::frameworks::values::{MAX_STEPS, results};
use crate::frameworks::{Code, Frameworks};
use crate::resolve::{Decl, Source};
use crate::syntax::Expr;

/// What is particular to one such framework.
pub struct RouterDialect {
    pub family: &'static str,
    /// Each list is apart by spaces.
    pub packages: &'static str,
    /// What makes an application, and what makes a part that has to be mounted.
    pub applications: &'static str,
    pub parts: &'static str,
    /// The methods that give their own router back.
    pub chained: &'static str,
    /// It takes the first route that fits, and not the closest.
    pub is_ordered: bool,
    /// What a router says of itself as it is made, or as a method of it gives it back.
    pub own: fn(&Frameworks, &Code) -> Mount,
    /// The routes that a call of a router's method adds. It may decorate a function.
    pub declares: fn(&Frameworks, &Code, Option<&Decl>) -> Vec<Declared>,
    /// What such a call mounts, or the middleware that it adds.
    pub mounts: fn(&Frameworks, &Code, Option<&Decl>) -> Option<Mount>,
}

pub struct Declared {
    pub method: Option<&'static str>,
    pub path: String,
    /// With the string that gives it, if one in the call does.
    pub name: Option<(String, Option<Span>)>,
    pub handler: RouteHandler,
    pub through: Vec<Decl>,
}

#[derive(Clone, Default)]
pub struct Mount {
    /// The arguments, of which one may be a router.
    pub children: Vec<Code>,
    pub prefix: Option<String>,
    /// It takes the place of the child's own.
    pub replaces_prefix: bool,
    /// What the names of the routes start with. It takes the place of the child's own.
    pub namespace: Option<String>,
    pub through: Vec<Decl>,
    /// It runs for the routes of the whole application, whichever router it is added to.
    pub is_global: bool,
    /// It is only for the routes that have this parameter.
    pub parameter: Option<String>,
    /// The router that it is added to is not known, and may have a prefix of its own.
    pub has_unknown_parent: bool,
}

/// A router goes by the call that makes it. Nothing stands for one that a function is given.
type RouterId = Option<Code>;

struct Routers<'a> {
    cx: &'a Frameworks<'a>,
    dialect: &'a RouterDialect,
    parents: FxHashMap<RouterId, Vec<(RouterId, Mount)>>,
    /// Each with the start of the paths that it is for.
    middleware: FxHashMap<RouterId, Vec<Mount>>,
}

impl RouterDialect {
    pub fn read(&self, cx: &Frameworks, table: &mut RouteTable) {
        let mut routers =
            Routers { cx, dialect: self, parents: FxHashMap::default(), middleware: FxHashMap::default() };
        let (mut declared, mut global) = (Vec::new(), Vec::new());
        for source in routers.sources() {
            let decorated =
                |(id, def): (_, &crate::syntax::Def)| Vec::from_iter(def.decorators.iter().map(|it| (it.value, id)));
            let decorated: FxHashMap<_, _> = source.facts.defs().flat_map(decorated).collect();
            let bare = decorated.keys().filter(|expr| expr.token().is_some()).map(|&expr| Code::new(&source, expr));
            for call in Code::calls(&source).chain(bare) {
                let function = decorated.get(&call.expr).map(|&def| source.symbol(def));
                let declares = |cx: &Frameworks| (self.declares)(cx, &call, function.as_ref());
                let mut routes = declares(cx);
                if !routes.is_empty() {
                    routes = cx.in_each_turn(&call, declares).into_iter().flatten().collect();
                }
                let mount = (self.mounts)(cx, &call, function.as_ref());
                let receiver = call.receiver().filter(|_| !routes.is_empty() || mount.is_some());
                let Some((router, base)) = receiver.and_then(|receiver| routers.find(&receiver, MAX_STEPS)) else {
                    let has_handler = |route: &Declared| {
                        (route.path.is_empty() || route.path.starts_with('/'))
                            && !matches!(route.handler, RouteHandler::Foreign(_))
                    };
                    let is_unread = imports(&source, self.packages) && routes.iter().any(has_handler);
                    table.unread.extend(call.span().filter(|_| is_unread).map(|span| (Arc::clone(&source), span)));
                    if let Some(mount) = mount {
                        routers.mount_on_unknown(&mount);
                    }
                    continue;
                };
                let mount = match mount {
                    Some(Mount { is_global: true, through, .. }) => {
                        global.extend(through);
                        None
                    }
                    other => other,
                };
                // As in a loop over a table of paths and handlers.
                let is_unknown = |route: &Declared| {
                    route.path.contains(UNKNOWN)
                        && matches!(&route.handler, RouteHandler::Foreign(name) if !name.contains('.'))
                };
                table.unread.extend(
                    call.span().filter(|_| routes.iter().any(is_unknown)).map(|span| (Arc::clone(&source), span)),
                );
                if let Some(mount) = mount.filter(|mount| !routers.mount(&router, &base, mount)) {
                    table.unread.extend(
                        mount.children.iter().filter_map(Code::span).take(1).map(|span| (Arc::clone(&source), span)),
                    );
                }
                declared.extend(routes.into_iter().map(|route| (router.clone(), base.clone(), call.clone(), route)));
            }
        }
        for (router, base, call, Declared { method, path, name, handler, through }) in declared {
            let path = if base.is_empty() { path } else { joined(&base, &path) };
            let route = Route::new(method, path, &call.source, call.span().unwrap_or_default(), handler);
            let through = [through, global.clone()].concat();
            let route = Route { name, through, is_ordered: self.is_ordered, ..route };
            routers.place(&router, route, MAX_STEPS, &mut table.routes);
        }
    }

    /// Whether a symbol is decorated with a call of a method, or is named where a router may be.
    pub fn may_route(&self, cx: &Frameworks, symbol: &Decl, named_in: &[Arc<Source>]) -> bool {
        let has_router = |source: &Arc<Source>| {
            imports(source, self.packages)
                || ["app", "router", "mux"].iter().any(|name| !source.tokens_named(name).is_empty())
        };
        (symbol.kind().is_callable()
            || (!symbol.is_local() && matches!(Code::value_of(symbol).expr, Expr::Call(_) | Expr::Container(_))))
            && (Code::decorators(symbol).any(|decorator| decorator.receiver().is_some())
                || named_in.iter().any(has_router))
            && cx.is_imported(self.family, self.packages)
    }
}

impl Routers<'_> {
    /// The files that import the framework, and those that name a router which one of those makes.
    fn sources(&self) -> Vec<Arc<Source>> {
        let RouterDialect { family, packages, .. } = *self.dialect;
        let mut sources = self.cx.holding(family, packages.split_whitespace());
        sources.retain(|source| imports(source, packages));
        if sources.is_empty() {
            return sources;
        }
        let mut names = BTreeSet::from(["app".to_owned(), "router".to_owned()]);
        let makes_one = |result: &Code| result.is_call() && self.makes(result, self.dialect.applications);
        let factories = sources.iter().flat_map(Source::symbols).filter(|it| results(it).iter().any(makes_one));
        names.extend(factories.map(|factory| factory.name().to_owned()).filter(|name| !name.is_empty()));
        for symbol in sources.iter().flat_map(Source::symbols).filter(|symbol| symbol.kind() == SymbolKind::Variable) {
            let value = Code::value_of(&symbol);
            names.extend(
                (symbol.is_top_level() && value.is_call() && self.find(&value, MAX_STEPS).is_some())
                    .then(|| symbol.name().to_owned()),
            );
        }
        self.cx.holding(family, names.iter().map(String::as_str).chain(packages.split_whitespace()))
    }

    /// The router that an expression is, and the prefix that it has been given on the way.
    fn find(&self, code: &Code, steps: usize) -> Option<(RouterId, String)> {
        let (cx, RouterDialect { packages, .. }, steps) = (self.cx, self.dialect, steps.checked_sub(1)?);
        cx.trace(code, |code| {
            if self.makes_router(code) {
                return Some((Some(code.clone()), String::new()));
            }
            if let Some(made) = self.made_by_factory(code) {
                return Some((Some(made), String::new()));
            }
            if code.is_call() && code.is(self.dialect.chained) {
                // A long chain is one step.
                let chain = Vec::from_iter(std::iter::successors(Some(code.clone()), |link| {
                    link.receiver().filter(|_| link.is_call() && link.is(self.dialect.chained))
                }));
                let (start, links) = chain.split_last().filter(|(_, links)| !links.is_empty())?;
                let (router, base) = self.find(start, steps)?;
                let prefixes = links.iter().rev().filter_map(|link| (self.dialect.own)(cx, link).prefix);
                return Some((router, prefixes.fold(base, |base, prefix| joined(&base, &prefix))));
            }
            let is_of_other =
                |named: Code| named.expr.token().is_some() && !named.is_from(packages) && cx.symbol(&named).is_none();
            let may_be_ours = |symbol: &Decl| {
                let annotation = symbol.def().annotation.map(|named| Code::new(&symbol.source, named));
                symbol.kind() == SymbolKind::Parameter && !annotation.is_some_and(is_of_other)
            };
            if let Some(parameter) = code.is("app router mux").then(|| cx.symbol(code)).flatten().filter(may_be_ours) {
                return Some(self.given_for(&parameter, steps / 2).unwrap_or_default());
            }
            let is_default = code.receiver().is_none() && !code.is_call() && code.is("http") && code.is_from(packages);
            is_default.then(|| (None, String::new()))
        })
    }

    /// Each call of a function that only makes a router gives another.
    fn made_by_factory(&self, call: &Code) -> Option<Code> {
        let factory = call.is_call().then(|| self.cx.symbol(&call.callee()))??;
        let [made] = &results(&factory)[..] else { return None };
        self.makes_router(made).then(|| made.called_by(&factory, call))
    }

    /// The router that the application gives a parameter, if it gives only one.
    fn given_for(&self, parameter: &Decl, steps: usize) -> Option<(RouterId, String)> {
        let is_its = |argument: &Code| !self.cx.is_test(&argument.source);
        let given = self.cx.arguments_for(parameter).into_iter().map(|(argument, _)| argument).filter(is_its);
        let mut routers = given.filter_map(|argument| self.find(&argument, steps));
        routers.next().filter(|first| routers.all(|other| other == *first))
    }

    /// Each router that an expression can be, as the variable of a loop can be several.
    fn find_all(&self, code: &Code, steps: usize) -> Vec<Code> {
        let values = if code.is_call() || steps == 0 { Vec::new() } else { self.cx.values(code) };
        if values.is_empty() {
            return Vec::from_iter(self.find(code, MAX_STEPS).and_then(|(router, _)| router));
        }
        let steps = if values.len() > 1 { steps / 2 } else { steps - 1 };
        values.iter().flat_map(|value| self.find_all(value, steps)).collect()
    }

    fn makes_router(&self, code: &Code) -> bool {
        let RouterDialect { applications, parts, .. } = self.dialect;
        code.is_call() && self.makes(code, &format!("{applications} {parts}"))
    }

    /// Whether a call makes one of `classes`, or a subclass.
    fn makes(&self, call: &Code, classes: &str) -> bool {
        let is_it = |name: &Code| {
            let last = name.origin().and_then(|origin| origin.rsplit(['.', '/']).next().map(str::to_owned));
            last.is_some_and(|last| is_among(classes, &last)) && name.is_from(self.dialect.packages)
        };
        let class = || self.cx.symbol(&call.callee()).filter(|class| class.kind().is_type());
        is_it(&call.callee())
            || class()
                .is_some_and(|class| is_among(classes, class.name()) || self.cx.ancestry(&class).1.iter().any(is_it))
    }

    /// Says whether it could tell what is mounted.
    fn mount(&mut self, parent: &RouterId, base: &str, mount: &Mount) -> bool {
        let prefix = if base.is_empty() {
            mount.prefix.clone()
        } else {
            Some(joined(base, mount.prefix.as_deref().unwrap_or_default()))
        };
        let children: Vec<_> = mount.children.iter().flat_map(|child| self.find_all(child, MAX_STEPS)).collect();
        // One function has made both, and they cannot be told apart.
        if parent.as_ref().is_some_and(|parent| children.contains(parent)) {
            return false;
        }
        let mut mount = Mount { prefix, ..mount.clone() };
        // A router's variable may be set to a call that is given a function, and is no middleware for that.
        mount.through.retain(|it| it.kind().is_callable() || self.find(&Code::value_of(it), MAX_STEPS).is_none());
        for child in &children {
            self.parents.entry(Some(child.clone())).or_default().push((parent.clone(), mount.clone()));
        }
        let is_read = !children.is_empty()
            || !mount.through.is_empty()
            || mount
                .children
                .iter()
                .all(|child| child.callee().origin().is_some() && self.cx.symbols(&child.callee()).is_empty());
        if children.is_empty() {
            self.middleware.entry(parent.clone()).or_default().push(mount);
        }
        is_read
    }

    fn mount_on_unknown(&mut self, mount: &Mount) {
        let children = Vec::from_iter(mount.children.iter().flat_map(|child| self.find_all(child, MAX_STEPS)));
        for child in children.into_iter().filter(|_| mount.prefix.is_some()) {
            let mount = Mount { has_unknown_parent: true, ..mount.clone() };
            self.parents.entry(Some(child)).or_default().push((None, mount));
        }
    }

    /// Adds a route of `router` once for each place that the router is mounted in.
    fn place(&self, router: &RouterId, mut route: Route, steps: usize, routes: &mut Vec<Route>) {
        let own = router.as_ref().map(|call| (self.dialect.own)(self.cx, call)).unwrap_or_default();
        let applies =
            |mount: &&Mount| {
                mount.prefix.as_ref().is_none_or(|prefix| {
                    route.path.starts_with(prefix.trim_end_matches("{*rest}").trim_end_matches('/'))
                }) && mount.parameter.as_ref().is_none_or(|name| paths::parameters(&route.path).any(|own| own == name))
            };
        let middleware: Vec<_> = self
            .middleware
            .get(router)
            .into_iter()
            .flatten()
            .filter(applies)
            .flat_map(|mount| mount.through.clone())
            .collect();
        route.through.extend(middleware.into_iter().chain(own.through));
        if let (Some((name, _)), Some(namespace)) = (&mut route.name, &own.namespace) {
            *name = format!("{namespace}.{name}");
        }
        let under = |prefix: Option<&String>, route: &Route| {
            let path = prefix.map_or_else(|| route.path.clone(), |prefix| joined(prefix, &route.path));
            let known = Route::new(route.method, path, &route.source, route.span, route.handler.clone());
            Route { path: known.path, is_sure: known.is_sure && route.is_sure, ..route.clone() }
        };
        let Some(parents) = self.parents.get(router).filter(|_| steps > 0) else {
            let is_whole = router.as_ref().is_none_or(|call| self.makes(call, self.dialect.applications));
            let route = under(own.prefix.as_ref().or(Some(&String::new())), &route);
            return routes.push(Route { is_sure: route.is_sure && is_whole, ..route });
        };
        for (parent, mount) in parents {
            let mut route =
                under(mount.prefix.as_ref(), &under(own.prefix.as_ref().filter(|_| !mount.replaces_prefix), &route));
            route.through.extend(mount.through.iter().cloned());
            route.is_sure &= !mount.has_unknown_parent;
            if let (Some((name, _)), Some(own), Some(given)) = (&mut route.name, &own.namespace, &mount.namespace) {
                *name = name.replacen(own, given, 1);
            }

            // Each further mount halves what is left, so that a cycle ends soon.
            self.place(parent, route, if parents.len() > 1 { steps / 2 } else { steps - 1 }, routes);
        }
    }
}
