//! The routes of an application, one on a line.

use super::impact::{doubt, short};
use super::page::Page;
use super::{plain, put, verdict};
use crate::base::model::{Certainty, RouteEntry, RouteList, count};

pub(super) fn text(answer: &RouteList, page: &Page) -> String {
    let mut out = "routes (method, route, handler, [name], where it is declared)\n".to_owned();
    verdict(&mut out, &count(answer.results.len(), "route"), &answer.coverage, &answer.notes, page);
    for endpoint @ RouteEntry { name, location, certainty, .. } in page.of(&answer.results) {
        let name = name.as_ref().map(|name| format!(" [{name}]")).unwrap_or_default();
        let file = super::file(&location.repo, &location.path, &answer.coverage);
        let doubt = if *certainty == Certainty::Possible { doubt(*certainty) } else { String::new() };
        put!(
            out,
            "{} {file}:{}{doubt}",
            plain(&format!("{}{name}", line(endpoint, &answer.coverage.home))),
            location.line
        );
    }
    out + &page.footer()
}

pub(super) fn line(RouteEntry { method, route, handler, .. }: &RouteEntry, home: &str) -> String {
    format!("{method} {route} {}", short(handler, home))
}
