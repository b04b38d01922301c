//! The views that are classes: a method for each verb, and the routes that a REST router makes of a view set.

use std::sync::Arc;

use super::FAMILY;
use super::urls::UrlPrefix;
use crate::base::model::SymbolKind;
use crate::frameworks::routing::{from_regex, method};
use crate::frameworks::values::members;
use crate::frameworks::{Code, Frameworks, Route, RouteHandler};
use crate::resolve::Decl;

/// Each action of a view set, with its verb, whether it is for one object, and the base that has it.
const ACTIONS: [(&str, &str, bool, &str); 6] = [
    ("list", "GET", false, "ListModelMixin ModelViewSet ReadOnlyModelViewSet"),
    ("create", "POST", false, "CreateModelMixin ModelViewSet"),
    ("retrieve", "GET", true, "RetrieveModelMixin ModelViewSet ReadOnlyModelViewSet"),
    ("update", "PUT", true, "UpdateModelMixin ModelViewSet"),
    ("partial_update", "PATCH", true, "UpdateModelMixin ModelViewSet"),
    ("destroy", "DELETE", true, "DestroyModelMixin ModelViewSet"),
];

/// The bases that take no other verb than `GET`.
const READ_ONLY: &str = "TemplateView ListView DetailView";

pub(super) fn may_handle(member: &Decl) -> bool {
    let name = member.name();
    (method(name).is_some()
        || ACTIONS.iter().any(|(action, ..)| *action == name)
        || member.decorator("action").is_some())
        && super::takes_request(member)
}

/// One route for each verb that a class has a method for, and one for the rest if a base may take those.
pub(super) fn by_method(cx: &Frameworks, view: &Code, route: Route) -> Vec<Route> {
    let marks = route.symbol().into_iter().flat_map(|function| Vec::from_iter(Code::decorators(function)));
    if let Some(mark) = marks.into_iter().find(|mark| mark.is("api_view")) {
        return verbs(mark.argument(0, "http_method_names"))
            .into_iter()
            .map(|verb| Route { method: Some(verb), ..route.clone() })
            .collect();
    }
    let Some(class) = route.symbol().filter(|class| class.kind() == SymbolKind::Class).cloned() else {
        return vec![route];
    };
    let (classes, bases) = cx.ancestry(&class);
    let mapped: Vec<_> =
        view.item(0).filter(|_| view.is("as_view")).iter().flat_map(|map| Vec::from_iter(map.entries())).collect();
    let mapped = mapped.iter().filter_map(|(verb, action)| {
        Some((method(view.source.text.slice(*verb))?, cx.member(&class, action.string()?)?))
    });
    let own = classes
        .iter()
        .flat_map(members)
        .filter(|member| member.kind().is_callable() && cx.member(&class, member.name()).as_ref() == Some(member));
    let own = own.filter_map(|member| Some((method(member.name())?, member)));
    let with = |(method, handler)| Route {
        method: Some(method),
        handler: RouteHandler::Conventional(handler),
        through: vec![class.clone()],
        ..route.clone()
    };
    let mut routes: Vec<_> = mapped.chain(own).map(with).collect();
    let has_get = routes.iter().any(|route| route.method == Some("GET"));
    let adds_no_verb =
        |base: &Code| base.is("View APIView") || base.name().ends_with("Mixin") || (has_get && base.is(READ_ONLY));
    routes.extend((routes.is_empty() || !bases.iter().all(adds_no_verb)).then_some(route));
    routes
}

/// The routes of `router.urls`. Nothing, if that is not a router's.
pub(super) fn routes(cx: &Frameworks, urls: &Code, prefix: &UrlPrefix) -> Option<Vec<Route>> {
    let router = cx.symbol(&urls.receiver().filter(|_| urls.is("urls"))?)?;
    let made = Some(Code::value_of(&router)).filter(|made| made.name().ends_with("Router"))?;
    let slash = if made.flag("trailing_slash") == Some(false) { "" } else { "/" };
    let mut routes = Vec::new();
    if made.is("DefaultRouter") {
        let root = Route::new(
            Some("GET"),
            format!("/{}", prefix.path),
            &made.source,
            made.span()?,
            RouteHandler::Foreign("APIRootView".to_owned()),
        );
        routes.push(Route { name: Some((format!("{}api-root", prefix.namespaces), None)), ..root });
    }
    for source in cx.holding(FAMILY, [router.name()]) {
        let is_ours = |call: &Code| call.receiver().and_then(|receiver| cx.symbol(&receiver)).as_ref() == Some(&router);
        routes.extend(
            Code::calls_of(&source, "register")
                .filter(is_ours)
                .filter_map(|call| view_set(cx, &call, prefix, slash))
                .flatten(),
        );
    }
    if made.is("DefaultRouter") {
        let with_format = |route: &Route| {
            let path = if matches!(route.handler, RouteHandler::Foreign(_)) {
                &route.path
            } else {
                route.path.trim_end_matches('/')
            };
            Route { path: format!("{path}.{{format}}/"), ..route.clone() }
        };
        routes.extend(Vec::from_iter(routes.iter().map(with_format)));
    }
    Some(routes)
}

fn view_set(cx: &Frameworks, call: &Code, prefix: &UrlPrefix, slash: &str) -> Option<Vec<Route>> {
    let class = cx.symbol(&call.argument(1, "viewset")?)?;
    let option = |name| cx.member(&class, name).map(|option| Code::value_of(&option));
    let model = || Some(super::models::model_of_rows(cx, &option("queryset")?)?.name().to_lowercase());
    let basename = call.argument(2, "basename").and_then(|name| cx.constant(&name)).or_else(model);
    let key = option("lookup_url_kwarg")
        .or_else(|| option("lookup_field"))
        .and_then(|key| cx.constant(&key))
        .unwrap_or("pk".to_owned());
    let own = from_regex(&cx.strings(&call.argument(0, "prefix")?).swap_remove(0));
    let route = |verb: &str, is_detail: bool, tail: &str, name: &str, handler: Option<Decl>| {
        let key = format!("{{{key}}}");
        let parts: Vec<_> =
            [&own[..], if is_detail { &key } else { "" }, tail].into_iter().filter(|part| !part.is_empty()).collect();
        let path = format!("/{}{}{}", prefix.path, parts.join("/"), if parts.is_empty() { "" } else { slash });
        let through = Vec::from_iter(handler.as_ref().map(|_| class.clone()));
        let handler = handler.map_or_else(|| RouteHandler::Symbol(class.clone()), RouteHandler::Conventional);
        let name = basename.as_ref().map(|basename| (format!("{}{basename}-{name}", prefix.namespaces), None));
        Route {
            name,
            through,
            ..Route::new(method(verb), path, &Arc::clone(&call.source), call.span().unwrap_or_default(), handler)
        }
    };
    let (classes, bases) = cx.ancestry(&class);
    let mut routes = Vec::new();
    for (action, verb, is_detail, providers) in ACTIONS {
        let own = cx.member(&class, action);
        let is_offered = own.is_some() || bases.iter().any(|base| base.is(providers));
        routes.extend(is_offered.then(|| route(verb, is_detail, "", if is_detail { "detail" } else { "list" }, own)));
    }
    for member in classes.iter().flat_map(members) {
        let Some(action) = Code::decorators(&member).find(|decorator| decorator.is("action")) else { continue };
        let given = |name| action.entry(name).and_then(|value| cx.constant(&value));
        let is_detail = action.flag("detail") == Some(true);
        let tail = from_regex(&given("url_path").unwrap_or_else(|| member.name().to_owned()));
        let name = given("url_name").unwrap_or_else(|| member.name().replace('_', "-"));
        let verbs = verbs(action.argument(0, "methods"));
        routes.extend(verbs.into_iter().map(|verb| route(verb, is_detail, &tail, &name, Some(member.clone()))));
        // As in `@password.mapping.delete`.
        let is_mapped = |mark: &Code| {
            mark.receiver().and_then(|mapping| mapping.receiver()).is_some_and(|on| on.name() == member.name())
        };
        for other in classes.iter().flat_map(members) {
            let marks = Code::decorators(&other).filter(is_mapped);
            routes.extend(marks.map(|mark| route(mark.name(), is_detail, &tail, &name, Some(other.clone()))));
        }
    }
    Some(routes)
}

fn verbs(list: Option<Code>) -> Vec<&'static str> {
    let listed = list.map(|list| Vec::from_iter(list.items().filter_map(|verb| method(verb.string()?))));
    listed.filter(|verbs| !verbs.is_empty()).unwrap_or(vec!["GET"])
}
