//! Search hits and the report on an index as text.

use super::page::Page;
use super::{plain, put, verdict};
use crate::base::model::{CommitHit, Embedded, IndexReport, Likeness, Mode, Search, SearchHit, count};
use crate::base::text::shorten;

/// What the text shows of a commit. The JSON has more.
const BODY_CHARS: usize = 200;
const NAMED: usize = 3;

pub(super) fn hits(answer: &Search, page: &Page) -> String {
    let mut out = String::new();
    verdict(
        &mut out,
        &format!("{} by {} search", count(answer.results.len(), "hit"), answer.mode),
        &answer.coverage,
        &answer.notes,
        page,
    );
    embedded(&mut out, answer.semantic.as_ref());
    let file = |hit: &SearchHit| super::file(&hit.location.repo, &hit.location.path, &answer.coverage);
    let name = |id: &str| plain(id.rsplit(':').next().unwrap_or_default());
    if answer.results.iter().any(|hit| hit.commit.is_some()) {
        for (hit, it) in page.of(&answer.results).iter().filter_map(|hit| Some((hit, hit.commit.as_ref()?))) {
            let repo = if hit.location.repo == answer.coverage.home {
                String::new()
            } else {
                format!("{} ", plain(&hit.location.repo))
            };
            put!(out, "{repo}{:.8} {} | {}: {}", it.id, it.date, plain(&it.author), plain(&hit.text));
            commit(&mut out, it);
        }
    } else if answer.mode == Mode::Regex {
        for in_file in page.of(&answer.results).chunk_by(|a, b| file(a) == file(b)) {
            put!(out, "{}", file(&in_file[0]));
            for in_symbol in in_file.chunk_by(|a, b| a.within == b.within) {
                let indent = in_symbol[0].within.as_deref().map_or("", |id| {
                    put!(out, " {}", name(id));
                    " "
                });
                for hit in in_symbol {
                    put!(out, "{indent} {}:{} {}", hit.location.line, hit.location.column, hit.text);
                }
            }
        }
    } else {
        for hit in page.of(&answer.results) {
            let target = hit.id.as_deref().map_or_else(|| file(hit), |id| format!("{}:{}", file(hit), name(id)));
            let kind = hit.kind.map(|kind| kind.to_string()).unwrap_or_default();
            let typo = if hit.likeness == Some(Likeness::Typo) { ", a typo away" } else { "" };
            put!(out, "{target} ({kind}, line {}{typo}) {}", hit.location.line, plain(&hit.text));
        }
    }
    out + &page.footer()
}

fn commit(out: &mut String, commit: &CommitHit) {
    if !commit.body.is_empty() {
        put!(out, " | {}", plain(&shorten(&commit.body.split_whitespace().collect::<Vec<_>>().join(" "), BODY_CHARS)));
    }
    for (what, some, total) in
        [("paths", &commit.paths, commit.total_paths), ("symbols", &commit.symbols, commit.total_symbols)]
    {
        let more = if total > NAMED { format!(" and {} more", total - NAMED) } else { String::new() };
        if total > 0 {
            put!(out, " {what}: {}{more}", plain(&some[..some.len().min(NAMED)].join(", ")));
        }
    }
}

pub(super) fn embedded(out: &mut String, share: Option<&Embedded>) {
    let Some(it) = share else { return };
    let failed = if it.failed > 0 { format!(", {} failed", it.failed) } else { String::new() };
    let rest = if it.embedded < it.total { "; the rest is found by its words only" } else { "" };
    put!(
        out,
        "semantic: {}% embedded ({} of {}{failed}) with {}{rest}",
        it.percent(),
        it.embedded,
        it.total,
        plain(&it.model)
    );
    if let Some(why) = &it.stopped {
        put!(out, "embedding has stopped: {}", plain(why));
    }
}

pub(super) fn index(report: &IndexReport, page: &Page) -> String {
    let mut out = String::new();
    put!(out, "{} of {} indexed; {} newly parsed", report.indexed, count(report.files, "source file"), report.parsed);
    if report.semantic.is_some() {
        put!(out, "{} newly embedded", count(report.embedded, "text"));
    }
    embedded(&mut out, report.semantic.as_ref());
    for note in &report.notes {
        put!(out, "note: {}", plain(note));
    }
    for file in page.of(&report.skipped) {
        put!(out, "skipped {}: {}", plain(&file.path), file.reason);
    }
    out + &page.footer()
}
