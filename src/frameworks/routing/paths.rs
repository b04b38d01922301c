//! Writes every framework's paths in one way, and tells which URLs fit one.

use std::sync::LazyLock;

use glob::Pattern;
use regex::{Captures, Regex};

use crate::base::text::pattern;
use crate::frameworks::strings::UNKNOWN;

static PARAMETER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\{\*?([^{}?]*)\??\}"));

/// As in `/users/<int:id>`.
pub fn from_angles(path: &str) -> String {
    static ANGLES: LazyLock<Regex> = LazyLock::new(|| pattern(r"<(?:([^<>]+):)?(\w+)>"));
    ANGLES
        .replace_all(path, |found: &Captures| {
            parameter(&found[2], found.get(1).is_some_and(|it| it.as_str() == "path"))
        })
        .into_owned()
}

/// As in `/users/{id:int}`, `/files/{name...}` and `/files/**`.
pub fn from_braces(path: &str) -> String {
    static BRACES: LazyLock<Regex> = LazyLock::new(|| pattern(r"\{(\w+)(:path|\.\.\.)?(?::(?:[^{}]|\{[^{}]*\})*)?\}"));
    BRACES.replace_all(path, |found: &Captures| parameter(&found[1], found.get(2).is_some())).replace("**", "{*rest}")
}

/// As in `/users/:id`, `/users/:id{[0-9]+}?` and `/files/*`.
pub fn from_colons(path: &str) -> String {
    static COLONS: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\{\*\w*\}|\{/:(\w+)\}|:(\w+)(?:\{[^/]*\}|\([^/]*\))?(\?)?|\*(\w*)"));
    let one = |found: &Captures| match (found.get(1), found.get(2), found.get(4)) {
        (Some(name), ..) => format!("/{{{}?}}", name.as_str()),
        (_, Some(name), _) => format!("{{{}{}}}", name.as_str(), found.get(3).map_or("", |mark| mark.as_str())),
        (.., Some(name)) => parameter(if name.is_empty() { "rest" } else { name.as_str() }, true),
        _ => found[0].to_owned(),
    };
    COLONS.replace_all(path, one).into_owned()
}

/// As in `^users/(?P<id>\d+)/$`.
pub fn from_regex(regex: &str) -> String {
    static GROUP: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"\((?:\?P<(\w+)>)?((?:[^()]|\([^()]*\))*)\)[?*+]?|(\.[*+])|(?:\[[^\]]*\]|\\[dwsS])[*+?]?")
    });
    let one = |found: &Captures| {
        let takes_all =
            found.get(3).is_some() || found.get(2).is_some_and(|inside| matches!(inside.as_str(), ".*" | ".+"));
        parameter(found.get(1).map_or("_", |name| name.as_str()), takes_all)
    };
    let regex = regex.trim_start_matches('^').trim_end_matches('$').trim_end_matches("\\Z").replace("/?", "/");
    GROUP.replace_all(&regex, one).replace('\\', "")
}

fn parameter(name: &str, takes_the_rest: bool) -> String {
    format!("{{{}{name}}}", if takes_the_rest { "*" } else { "" })
}

/// Two parts with one slash between them, and one at the start.
pub fn joined(prefix: &str, path: &str) -> String {
    let prefix = prefix.trim_matches('/');
    match (prefix.is_empty(), path.is_empty()) {
        (false, true) => format!("/{prefix}"),
        (false, false) => format!("/{prefix}/{}", path.trim_start_matches('/')),
        (true, _) => format!("/{}", path.trim_start_matches('/')),
    }
}

pub(super) fn parameters(path: &str) -> impl Iterator<Item = &str> {
    PARAMETER.captures_iter(path).filter_map(|found| Some(found.get(1)?.as_str()))
}

/// Whether they differ at most in the names of their parameters, and in a slash at the end.
pub(super) fn are_alike(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|path| PARAMETER.replace_all(path, "{}"));
    a.trim_end_matches('/') == b.trim_end_matches('/')
}

/// A form's action, as in `/cart?/add`, counts as one more.
pub(super) fn segments(path: &str) -> Vec<&str> {
    let (path, action) = path.find("?/").map_or((path, None), |at| (&path[..at], Some(&path[at..])));
    path.split('/').filter(|segment| !segment.is_empty()).chain(action).collect()
}

/// How a URL fits a route. Of two that fit, the greater is the one that a router picks.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct UrlFit {
    pub is_sure: bool,
    /// For each segment of the URL, how closely the route spells it.
    pub closeness: Vec<u8>,
}

pub(super) const SPELLED: u8 = 3;

pub(super) fn fit(route: &[&str], url: &[&str]) -> Option<UrlFit> {
    let with = |closeness: u8, is_sure: bool, mut rest: UrlFit| {
        rest.closeness.insert(0, closeness);
        UrlFit { is_sure: is_sure && rest.is_sure, ..rest }
    };
    match (route, url) {
        ([], []) => Some(UrlFit { is_sure: true, closeness: vec![SPELLED] }),
        ([rest, after @ ..], _) if rest.starts_with("{*") => {
            let taken = url.len().checked_sub(after.len())?;
            Some(with(0, true, fit(after, &url[taken..])?))
        }
        ([optional, after @ ..], _) if optional.ends_with("?}") && url.len() < route.len() => fit(after, url),
        ([expected, route @ ..], [given, url @ ..]) => {
            let (closeness, is_sure) = fit_segment(expected, given, url.is_empty())?;
            Some(with(closeness, is_sure, fit(route, url)?))
        }
        _ => None,
    }
}

fn fit_segment(expected: &str, given: &str, is_last: bool) -> Option<(u8, bool)> {
    // What is added at the very end is most often a query.
    if expected == given || (is_last && given.trim_end_matches(UNKNOWN) == expected) {
        return Some((SPELLED, true));
    }
    if expected.starts_with("?/") != given.starts_with("?/") {
        return None;
    }
    let open = if expected.contains('{') { PARAMETER.replace_all(expected, UNKNOWN) } else { expected.into() };
    if open == UNKNOWN {
        Some((1, true))
    } else if fills(given, &open) {
        Some((2, true))
    } else {
        fills(&open, given).then_some((1, false))
    }
}

/// Whether `text` is `open`, whatever its unknown parts are.
pub(super) fn fills(text: &str, open: &str) -> bool {
    let glob = || open.split(UNKNOWN).map(Pattern::escape).collect::<Vec<_>>().join("*").replace("**", "*");
    text == open || (open.contains(UNKNOWN) && Pattern::new(&glob()).is_ok_and(|glob| glob.matches(text)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_notation_comes_to_one() {
        assert_eq!(from_angles("/a/<int:id>/<name>/<path:rest>"), "/a/{id}/{name}/{*rest}");
        assert_eq!(from_braces(r"/a/{id:\d{2}}/{rest:path}/{more...}/**"), "/a/{id}/{*rest}/{*more}/{*rest}");
        assert_eq!(from_colons("/a/:id{[0-9]+}/:page?/*"), "/a/{id}/{page?}/{*rest}");
        assert_eq!(from_colons("/a{/:id}/*splat"), "/a/{id?}/{*splat}");
        assert_eq!(from_regex(r"^a/(?P<id>\d+)/(\w+)\.json/(?P<rest>.*)$"), "a/{id}/{_}.json/{*rest}");
    }

    #[test]
    fn a_url_fits_surely_possibly_or_not_at_all() {
        for (route, url, expected) in [
            ("/users/{id}", "/users/7/", Some(true)),
            ("/users/{id}", "/users/#", Some(true)),
            ("/users/me", "/users/#", Some(false)),
            ("/users/me", "/users/me#", Some(true)),
            ("/users/{id}", "/users", None),
            ("/{lang?}/about", "/about", Some(true)),
            ("/files/{*path}/raw", "/files/a/b/raw", Some(true)),
            ("/@{user}", "/@#", Some(true)),
            ("/@{user}", "/about", None),
            ("/cart?/add", "/cart?/add", Some(true)),
            ("/cart/{id}", "/cart?/add", None),
        ] {
            let url = url.replace('#', UNKNOWN);
            assert_eq!(fit(&segments(route), &segments(&url)).map(|fit| fit.is_sure), expected, "{route} {url}");
        }
    }
}
