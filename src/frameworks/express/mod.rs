//! Express and Hono: routes on applications and routers, their prefixes and their middleware, and their views.

mod client;
mod context;
mod views;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::links::FileLink;
use super::routing::{Declared, HttpRequest, Mount, RouterDialect, from_colons, joined, method};
use super::strings::UNKNOWN;
use super::{Code, Contract, Framework, Frameworks, LinkedKey, RouteHandler, RouteTable, Tie};
use crate::resolve::{Decl, Source};
use crate::syntax::Expr;

pub(super) struct Express;

static DIALECT: RouterDialect = RouterDialect {
    family: "typescript",
    packages: "express hono @hono itty-router",
    applications: "express Hono OpenAPIHono AutoRouter",
    parts: "Router",
    chained: "get post put patch delete options head all on use route basePath onError notFound",
    is_ordered: true,
    own: |cx, call| {
        let is_base = call.is("basePath") || (call.is("route") && call.item(1).is_none());
        let prefix = call.item(0).filter(|_| is_base).and_then(|path| paths(cx, &path).pop());
        Mount { prefix: prefix.filter(|prefix| prefix != "/"), ..Mount::default() }
    },
    declares,
    mounts: |cx, call, _| {
        if let Some(loader) = call.item(1).filter(|_| call.is("param")) {
            let parameter = call.item(0).and_then(|name| cx.constant(&name));
            return Some(Mount { through: functions(cx, &[loader]), parameter, ..Mount::default() });
        }
        let prefix = call
            .item(0)
            .filter(|_| call.is("use") || (call.is("route") && call.item(1).is_some()))
            .map(|first| paths(cx, &first))?;
        let prefix = if prefix.len() > 1 { Some(format!("/{UNKNOWN}")) } else { prefix.into_iter().next() };
        let children: Vec<_> = call
            .items()
            .skip(usize::from(prefix.is_some()))
            .filter(|child| !matches!(child.expr, Expr::Body(_)))
            .collect();
        let prefix = prefix.filter(|prefix| prefix != "/");
        Some(Mount { through: functions(cx, &children), children, prefix, ..Mount::default() })
    },
};

impl Framework for Express {
    fn family(&self) -> &'static str {
        DIALECT.family
    }

    fn provides(&self, cx: &Frameworks, function: &Code) -> bool {
        function.is("set")
            && function.receiver().is_some_and(|on| on.is("c ctx"))
            && cx.is_imported(DIALECT.family, "hono")
    }

    fn ties(&self, cx: &Frameworks, symbol: &Decl) -> Vec<Tie> {
        [context::variable_uses(cx, symbol), views::reads(cx, symbol)].concat()
    }

    fn ties_of_key(&self, cx: &Frameworks, key: LinkedKey) -> Vec<Tie> {
        if let LinkedKey::File(path) = key { views::uses(cx, path) } else { Vec::new() }
    }

    fn links(&self, cx: &Frameworks) -> Vec<FileLink> {
        views::links(cx)
    }

    fn loses(&self, cx: &Frameworks, file: &Path, destination: &dyn Fn(&Path) -> PathBuf) -> bool {
        views::is_displaced(cx, file, destination)
    }

    fn contracts(&self, cx: &Frameworks, symbol: &Decl, _new: &str) -> Vec<Contract> {
        Vec::from_iter(context::binder(cx, symbol).map(Contract::Breaks))
    }

    fn routes(&self, cx: &Frameworks, table: &mut RouteTable) {
        DIALECT.read(cx, table);
    }

    fn requests(&self, cx: &Frameworks) -> Vec<HttpRequest> {
        client::requests(cx)
    }

    fn may_route(&self, cx: &Frameworks, symbol: &Decl, named_in: &[Arc<Source>]) -> bool {
        DIALECT.may_route(cx, symbol, named_in)
    }
}

/// Empty for what is no path, such as a handler.
fn paths(cx: &Frameworks, code: &Code) -> Vec<String> {
    let listed = if matches!(code.expr, Expr::Container(_)) { code.items().collect() } else { vec![code.clone()] };
    let strings = listed.iter().flat_map(|path| cx.strings(path));
    strings.filter(|path| path.contains(['/', '*'])).map(|path| from_colons(&path)).collect()
}

fn declares(cx: &Frameworks, call: &Code, _function: Option<&Decl>) -> Vec<Declared> {
    let mut arguments: Vec<_> = call.items().collect();
    let methods = match method(call.name()) {
        _ if arguments.is_empty() => return Vec::new(),
        None if call.is("on") => arguments
            .remove(0)
            .strings_within()
            .iter()
            .filter_map(|&name| method(call.source.text.slice(name)))
            .map(Some)
            .collect(),
        None if call.is("use") => return answering_middleware(cx, call),
        None if !call.is("all") => return Vec::new(),
        method => vec![method],
    };
    let given = arguments.pop();
    // Nothing else takes a list of functions.
    let listed = given.as_ref().filter(|_| !arguments.is_empty() || call.receiver().is_some_and(|it| it.is_call()));
    let listed = listed.and_then(|given| handlers_in(cx, given));
    let list = given.as_ref().filter(|_| listed.is_some()).and_then(|given| cx.symbol(given));
    arguments.extend(listed.unwrap_or_else(|| Vec::from_iter(given)));
    let Some(last) = arguments.pop().filter(|last| !last.expr.is_literal()) else { return Vec::new() };
    let own = arguments.first().map(|first| paths(cx, first)).unwrap_or_default();
    // After `route("/a")` or `get("/a", …)`, the methods take no path.

    let is_chained = call.receiver().is_some_and(|receiver| receiver.is_call() && receiver.is(DIALECT.chained));

    let before = std::iter::successors(call.receiver(), Code::receiver)
        .take_while(|link| link.is_call() && method(link.name()).is_some());
    let inherited = || before.filter_map(|link| Some(paths(cx, &link.item(0)?))).find(|paths| !paths.is_empty());
    let paths = if own.is_empty() && is_chained { inherited().unwrap_or(vec![String::new()]) } else { own };
    let paths = if paths.is_empty() && !arguments.is_empty() { vec![format!("/{UNKNOWN}")] } else { paths };
    let handler = match (cx.handler_in(&last, &call.source), list.filter(|list| !list.is_local())) {
        // The list's variable is all the name that the function has.
        (_, Some(list)) if matches!(last.expr, Expr::Body(_)) => RouteHandler::Symbol(list),
        (handler, _) => handler,
    };
    let through = functions(cx, &arguments);

    let declared = |path: &String, method| Declared {
        method,
        // The root of a router is its prefix, with no slash after that.
        path: if path == "/" { String::new() } else { path.clone() },
        name: None,
        handler: handler.clone(),
        through: through.clone(),
    };
    paths.iter().flat_map(|path| methods.iter().map(move |&method| declared(path, method))).collect()
}

/// The items of a list of middleware that ends in a handler.
fn handlers_in(cx: &Frameworks, list: &Code) -> Option<Vec<Code>> {
    let is_list =
        |code: &Code| matches!(code.expr, Expr::Container(_)) || (code.is_call() && code.is("createHandlers"));
    let list = cx.trace(list, |code| (is_list(code) || code.is_call()).then(|| code.clone())).filter(is_list)?;
    Some(list.items().collect())
}

/// A function that is given no `next` answers all that is below its prefix.
fn answering_middleware(cx: &Frameworks, call: &Code) -> Vec<Declared> {
    let (Some(prefix), Some(last)) = (call.item(0), call.items().skip(1).last()) else { return Vec::new() };
    let Some(function) = cx.symbol(&last).filter(|symbol| symbol.kind().is_callable()) else { return Vec::new() };
    let (source, Expr::Body(body)) = (&function.source, Code::value_of(&function).expr) else { return Vec::new() };
    let names = Vec::from_iter(source.facts.parameters_of(body).map(|id| source.text.slice(source.facts[id].span)));
    if !matches!(names[..], [_, second] if second != "next") {
        return Vec::new();
    }
    let handler = RouteHandler::Symbol(function.clone());
    let declared = |prefix: &String| {
        let path = joined(prefix.trim_end_matches("{*rest}"), "{*rest}");
        Declared { method: None, path, name: None, handler: handler.clone(), through: Vec::new() }
    };
    paths(cx, &prefix).iter().map(declared).collect()
}

fn functions(cx: &Frameworks, arguments: &[Code]) -> Vec<Decl> {
    let named =
        |argument: Code| if let RouteHandler::Symbol(function) = cx.handler(&argument) { Some(function) } else { None };
    let each = arguments.iter().flat_map(|given| handlers_in(cx, given).unwrap_or_else(|| vec![given.clone()]));
    each.filter_map(named).collect()
}
