//! Sites as compact text, grouped by file and enclosing symbol.

use std::collections::BTreeSet;

use super::page::Page;
use super::{heading, plain, put};
use crate::base::model::{Certainty, Coverage, Location, NonReference, Relation, Role, Site, Sites};

pub(super) fn text(answer: &Sites, page: &Page) -> String {
    let mut out = String::new();
    let section_title = |site: &Site| section_title(answer.relation, site);
    heading(&mut out, &answer.relation.to_string(), &answer.symbol, &answer.coverage, &answer.notes, page);
    let home = &answer.coverage;
    for section in page.of(&answer.results).chunk_by(|a, b| section_title(a) == section_title(b)) {
        if let Some(title) = section_title(&section[0]) {
            put!(out, "\n{}:", plain(&title));
        }
        for sites in section.chunk_by(|a, b| same_file(&a.location, &b.location)) {
            put!(out, "{}{}", file(&sites[0].location, home), crossings(sites));
            in_file(&mut out, answer.relation, sites);
        }
    }
    for (title, asides) in [("ruled out", &answer.ruled_out), ("mentions", &answer.mentioned)] {
        list(&mut out, title, page.of(asides.as_deref().unwrap_or_default()), home);
    }
    out + &page.footer()
}

/// How the sites of one file reach into another package, and which version of it they use.
fn crossings(sites: &[Site]) -> String {
    let crossings = sites.iter().filter_map(|it| it.crossing.as_ref());
    let links: BTreeSet<_> = crossings.clone().map(|it| it.link).collect();
    let versions: BTreeSet<_> = crossings.filter_map(|it| it.version.as_deref()).collect();
    let links =
        links.iter().map(ToString::to_string).reduce(|a, b| format!("{a}, {b}")).map(|it| format!("linked by {it}"));
    let version = (versions.len() == 1).then(|| format!("on {}", plain(Vec::from_iter(versions)[0])));
    version.into_iter().chain(links).reduce(|a, b| format!("{a}; {b}")).map(|it| format!(" ({it})")).unwrap_or_default()
}

/// The sure sites of the symbol itself need no title.
fn section_title(relation: Relation, site: &Site) -> Option<String> {
    let level = site.edge.as_ref().filter(|edge| edge.depth > 1).map(|edge| match (relation, &edge.calls) {
        (Relation::Callers, Some(callee)) => format!("depth {}, callers of {callee}", edge.depth),
        _ => format!("depth {}", edge.depth),
    });
    let doubt =
        site.reason.as_ref().filter(|_| site.certainty == Certainty::Possible && relation != Relation::Callees).map(
            |reason| match &site.receiver {
                Some(receiver) => format!("possible, on `{receiver}` ({reason})"),
                None => format!("possible ({reason})"),
            },
        );
    level.into_iter().chain(doubt).reduce(|level, doubt| format!("{level}; {doubt}"))
}

fn in_file(out: &mut String, relation: Relation, sites: &[Site]) {
    let mut previous = "";
    for group in sites.chunk_by(|a, b| a.within == b.within) {
        let name = group[0].within.as_deref().and_then(|id| id.rsplit(':').next());
        if let Some(name) = name {
            // The methods of one class name it once.
            let shared =
                name.rsplit_once('.').filter(|(owner, _)| previous.rsplit_once('.').is_some_and(|it| it.0 == *owner));
            put!(out, " {}", &name[shared.map_or(0, |(owner, _)| owner.len())..]);
        }
        previous = name.unwrap_or_default();
        for site in group {
            put!(
                out,
                "{}{}:{} {}{}",
                if name.is_some() { "  " } else { " " },
                site.location.line,
                site.location.column,
                marks(relation, site),
                site.text
            );
        }
    }
}

/// What the source line does not show by itself. It comes first, where the line's own text cannot forge it.
fn marks(relation: Relation, site: &Site) -> String {
    let mut marks = Vec::new();
    if let (Certainty::Likely, Some(reason)) = (site.certainty, &site.reason) {
        marks.push(format!("{}: {reason}", if site.dispatch { "likely, by dispatch" } else { "likely" }));
    }
    if let Some(edge) = &site.edge {
        let callee = edge
            .calls
            .as_deref()
            .map(short_id)
            .or((site.certainty == Certainty::Possible).then(|| "possible: callee unknown".to_owned()));
        marks.extend(callee.filter(|_| relation == Relation::Callees));
        marks.extend((site.role == Role::Read).then(|| "as a value".to_owned()));
        marks.extend(edge.cycle.then(|| "cycle".to_owned()));
    }
    if marks.is_empty() { String::new() } else { format!("[{}] ", plain(&marks.join("; "))) }
}

/// An id without its repo, which is still a target. A dependency's symbol keeps only its file's name.
fn short_id(id: &str) -> String {
    let rest = id.split_once("//").map_or(id, |(_, rest)| rest);
    match rest.rsplit_once('/').filter(|_| rest.starts_with('/')) {
        Some((_, name)) => format!("…/{name}"),
        None => rest.to_owned(),
    }
}

fn list(out: &mut String, title: &str, asides: &[NonReference], home: &Coverage) {
    if !asides.is_empty() {
        put!(out, "\n{title}:");
    }
    for asides in asides.chunk_by(|a, b| same_file(&a.location, &b.location)) {
        put!(out, "{}", file(&asides[0].location, home));
        for NonReference { location, proof, reason, text } in asides {
            let proof = proof.map(|proof| format!("{proof}: ")).unwrap_or_default();
            put!(out, " {}:{} [{proof}{}] {text}", location.line, location.column, plain(reason));
        }
    }
}

fn same_file(a: &Location, b: &Location) -> bool {
    (&a.repo, &a.path) == (&b.repo, &b.path)
}

fn file(location: &Location, home: &Coverage) -> String {
    super::file(&location.repo, &location.path, home)
}
