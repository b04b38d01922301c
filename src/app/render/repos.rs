//! Repos, indexes and exports as text.

use serde_json::json;

use super::page::Page;
use super::{Format, plain, put, verdict};
use crate::base::model::{
    Coverage, Exports, GapKind, IndexEntry, IndexUsed, Indexes, NotSearched, Repos, Usage, count, some_of,
};

/// More names than this would crowd out the answer. JSON has them all.
const MAX_NAMES: usize = 12;

pub fn repos(answer: &Repos, format: Format) -> String {
    if format == Format::Json {
        return format!("{}\n", json!(answer));
    }
    let mut out = String::new();
    for repo in &answer.repos {
        let groups =
            if repo.groups.is_empty() { String::new() } else { format!("; groups {}", repo.groups.join(", ")) };
        let place = repo.path.clone().unwrap_or_else(|| repo.view.to_string());
        put!(out, "{}", plain(&format!("{}: {place} (from the {}{groups})", repo.name, repo.origin)));
    }
    notes(out, &answer.notes)
}

pub fn indexes(answer: &Indexes, format: Format) -> String {
    if format == Format::Json {
        return format!("{}\n", json!(answer));
    }
    let mut out = String::new();
    if answer.indexes.is_empty() {
        put!(out, "no indexes");
    }
    for it in &answer.indexes {
        put!(out, "{}", index(it));
    }
    notes(out, &answer.notes)
}

fn notes(mut out: String, notes: &[String]) -> String {
    for note in notes {
        put!(out, "note: {}", plain(note));
    }
    out
}

pub(super) fn index(IndexEntry { summary: it, age_seconds, .. }: &IndexEntry) -> String {
    let health = it.health.map_or("no source".to_owned(), |it| {
        format!(
            "covers {} of {}, {} of {}",
            it.with_document,
            count(it.source_files, "file"),
            it.resolved_imports,
            count(it.imports, "import")
        )
    });
    let (place, made) = (place(&it.repo, &it.root), made(it.commit.as_deref(), *age_seconds));
    plain(&format!("{place}: {} {made}; {}; {health}", it.indexer, count(it.occurrences, "occurrence")))
}

/// Says where an answer looked, unless that is just the one repo that was asked from.
pub(super) fn extent(out: &mut String, coverage: &Coverage) {
    let Coverage { searched, indexes, .. } = coverage;
    if searched.len() > 1 || !coverage.not_searched.is_empty() {
        let rest = if searched.len() > MAX_NAMES {
            format!(" and {} more", searched.len() - MAX_NAMES)
        } else {
            String::new()
        };
        put!(
            out,
            "searched {}: {}{rest}",
            count(searched.len(), "repo"),
            plain(&searched[..searched.len().min(MAX_NAMES)].join(", "))
        );
    }
    // A gap names the others.
    let is_in_gap = |it: &&NotSearched| {
        coverage.gaps.iter().any(|gap| gap.kind == GapKind::Unaudited && gap.message.contains(&it.repo))
    };
    let left_out: Vec<_> = coverage.not_searched.iter().filter(|it| !is_in_gap(it)).collect();
    if !left_out.is_empty() {
        put!(
            out,
            "not searched: {}",
            plain(&some_of(left_out.iter().map(|it| format!("{} ({})", it.repo, it.reason))))
        );
    }
    let mut oldest_first = Vec::from_iter(indexes);
    oldest_first.sort_by_key(|it| (it.changed_files == 0, std::cmp::Reverse(it.age_seconds / 3600)));
    let describe = |it: &&IndexUsed| {
        let changed = if it.changed_files > 0 {
            format!(", {} changed since", count(it.changed_files, "file"))
        } else {
            String::new()
        };
        format!("{} ({}{changed})", place(&it.repo, &it.root), made(it.commit.as_deref(), it.age_seconds))
    };
    if !indexes.is_empty() {
        put!(out, "indexes: {}", plain(&some_of(oldest_first.iter().map(describe))));
    }
}

fn place(repo: &str, root: &str) -> String {
    if root.is_empty() { repo.to_owned() } else { format!("{repo}//{root}") }
}

pub fn age(seconds: u64) -> String {
    match seconds as usize {
        seconds @ ..7200 => count(seconds / 60, "minute"),
        seconds @ ..172_800 => count(seconds / 3600, "hour"),
        seconds => count(seconds / 86_400, "day"),
    }
}

fn made(commit: Option<&str>, age_seconds: u64) -> String {
    let age = age(age_seconds);
    commit.map_or(format!("{age} old"), |commit| format!("at {commit:.8}, {age} old"))
}

pub(super) fn exports(answer: &Exports, page: &Page) -> String {
    let mut out = String::new();
    let version = answer.version.as_ref().map(|it| format!(" {it}")).unwrap_or_default();
    put!(out, "{}", plain(&format!("exports of {}{version} in {}", answer.package, answer.repo)));
    let with = |status| format!("{} {status}", answer.results.iter().filter(|it| it.status == status).count());
    let statuses = [Usage::Used, Usage::Unused, Usage::Unknown]
        .into_iter()
        .filter(|it| *it == Usage::Unused || answer.results.iter().any(|export| export.status == *it));
    verdict(&mut out, &statuses.map(with).collect::<Vec<_>>().join(", "), &answer.coverage, &answer.notes, page);
    for exports in page.of(&answer.results).chunk_by(|a, b| a.status == b.status) {
        put!(out, "{}:", exports[0].status);
        for it in exports {
            let consumers = it.consumers.iter().map(ToString::to_string);
            let mut consumers: Vec<_> = consumers.take(MAX_NAMES).collect();
            consumers
                .extend((it.consumers.len() > MAX_NAMES).then(|| format!("{} more", it.consumers.len() - MAX_NAMES)));
            consumers.extend((it.possible > 0).then(|| format!("{} possible", it.possible)));
            let from = if it.module == answer.package { String::new() } else { format!("{}#", it.module) };
            let uses = if consumers.is_empty() { String::new() } else { format!(": {}", consumers.join(", ")) };
            put!(
                out,
                " {}",
                plain(&format!("{from}{} ({}, {}:{}){uses}", it.name, it.kind, it.location.path, it.location.line))
            );
        }
    }
    out + &page.footer()
}
