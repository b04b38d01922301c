//! Search hits and the report on an index as text.

use super::page::Page;
use super::{plain, put, verdict};
use crate::model::{Hit, IndexReport, Likeness, Mode, Search, count};

pub(super) fn hits(answer: &Search, page: &Page) -> String {
    let mut out = String::new();
    verdict(
        &mut out,
        &format!("{} by {} search", count(answer.results.len(), "hit"), answer.mode),
        &answer.coverage,
        &answer.notes,
        page,
    );
    let in_one_repo = answer.results.iter().all(|hit| hit.location.repo == answer.results[0].location.repo);
    let file = |hit: &Hit| {
        plain(&if in_one_repo {
            hit.location.path.clone()
        } else {
            format!("{}//{}", hit.location.repo, hit.location.path)
        })
    };
    let name = |id: &str| plain(id.rsplit(':').next().unwrap_or_default());
    if answer.mode == Mode::Regex {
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

pub(super) fn index(report: &IndexReport, page: &Page) -> String {
    let mut out = String::new();
    put!(out, "{} of {} indexed; {} newly parsed", report.indexed, count(report.files, "source file"), report.parsed);
    for note in &report.notes {
        put!(out, "note: {}", plain(note));
    }
    for file in page.of(&report.skipped) {
        put!(out, "skipped {}: {}", plain(&file.path), file.reason);
    }
    out + &page.footer()
}
