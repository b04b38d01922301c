//! Where Django's shortcuts, generic views and guards send a client on to.

use super::settings;
use crate::frameworks::code::imports;
use crate::frameworks::routing::NAMED;
use crate::frameworks::strings::UNKNOWN;
use crate::frameworks::values::results;
use crate::frameworks::{Code, Frameworks, Route, RouteHandler};

/// It is given a response, and then requests the URL that it expects that to lead to.
pub(super) const GETTERS: &[(&str, usize)] = &[("assertRedirects", 1)];

/// The options and the methods by which a generic view is told where to go next.
const NEXT: &str = "success_url get_success_url url pattern_name get_redirect_url next_page login_url";

pub(super) fn of_call(cx: &Frameworks, call: &Code) -> Option<Vec<String>> {
    if call.is("as_view") {
        return Some(NEXT.split(' ').filter_map(|option| call.entry(option)).flat_map(|to| urls(cx, &to)).collect());
    }
    let to = call.argument(0, "to").filter(|_| call.is("redirect") && call.is_from("django"))?;
    let mut urls = urls(cx, &to);
    // What is no string may be a model's instance.
    if to.receiver().is_none() && urls == [UNKNOWN] {
        urls.extend(cx.strings_of_members(&call.source, "get_absolute_url"));
    }
    Some(urls)
}

/// A decorator, a mixin or a middleware may send anyone to log in.
pub(super) fn of_route(cx: &Frameworks, route: &Route) -> Vec<String> {
    if !imports(&route.source, "django rest_framework") {
        return Vec::new();
    }
    let classes: Vec<_> = route.symbol().into_iter().chain(&route.through).filter(|it| it.kind().is_type()).collect();
    let is_a = |views: &str| {
        let is_foreign =
            matches!(&route.handler, RouteHandler::Foreign(view) if views.split(' ').any(|it| view.ends_with(it)));
        is_foreign || classes.iter().any(|class| cx.ancestry(class).1.iter().any(|base| base.is(views)))
    };
    let named =
        [("LOGIN_URL", true), ("LOGIN_REDIRECT_URL", is_a("LoginView")), ("LOGOUT_REDIRECT_URL", is_a("LogoutView"))];
    let named = named.into_iter().filter(|(_, applies)| *applies).flat_map(|(name, _)| settings::named(cx, name));
    let options: Vec<_> =
        classes.iter().flat_map(|class| NEXT.split(' ').filter_map(|name| cx.member(class, name))).collect();
    let mut all = Vec::new();
    if options.is_empty() && is_a("CreateView UpdateView") {
        all.extend(cx.strings_of_members(&route.source, "get_absolute_url"));
    }
    for symbol in named.chain(options) {
        let values = if symbol.kind().is_callable() { results(&symbol) } else { vec![Code::value_of(&symbol)] };
        all.extend(values.iter().flat_map(|to| urls(cx, to)));
    }
    all
}

/// A string with no slash is the name of a route.
fn urls(cx: &Frameworks, to: &Code) -> Vec<String> {
    let strings = cx.strings(to);
    let is_name = |text: &String| !text.contains(['/', NAMED]) && !text.contains(UNKNOWN);
    let mut urls = if strings.iter().all(is_name) { Vec::new() } else { cx.locations(to) };
    urls.extend(strings.into_iter().filter(is_name).map(|name| format!("{NAMED}{name}{NAMED}")));
    urls
}
