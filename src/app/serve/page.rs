//! The one page: the repos with their indexes, and a lookup of who uses an export. It has no script.

use std::fmt::{Display, Write};

use axum::extract::{Query, State as Extract};
use axum::http::header;
use axum::response::{Html, IntoResponse, Response};
use serde::Deserialize;

use super::SharedServer;
use super::failure::HttpFailure;
use crate::app::render::age;
use crate::base::model::{Answer, Coverage, Error, ErrorKind, Exports, Question, Sites, Status, View, count};

const TEMPLATE: &str = include_str!("page.html");
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'";
const MAX_ROWS: usize = 500;

#[derive(Deserialize)]
pub(super) struct PageQuery {
    #[serde(default)]
    q: String,
}

/// HTML in the making. Only a literal goes in as markup, and all else as text.
#[derive(Default)]
struct SafeHtml(String);

impl SafeHtml {
    fn raw(&mut self, markup: &'static str) -> &mut SafeHtml {
        self.0.push_str(markup);
        self
    }

    fn text(&mut self, text: impl Display) -> &mut SafeHtml {
        for c in text.to_string().chars() {
            if "<>&\"'".contains(c) {
                write!(self.0, "&#{};", u32::from(c)).expect("writing to a string cannot fail");
            } else {
                self.0.push(c);
            }
        }
        self
    }

    fn cell(&mut self, text: impl Display) -> &mut SafeHtml {
        self.raw("<td>").text(text).raw("</td>")
    }

    fn link(&mut self, target: &str, text: impl Display) -> &mut SafeHtml {
        self.raw("<a href=\"?q=");
        target.bytes().for_each(|byte| write!(self.0, "%{byte:02X}").expect("writing to a string cannot fail"));
        self.raw("\">").text(text).raw("</a>")
    }
}

pub(super) async fn page(
    Extract(server): SharedServer,
    Query(PageQuery { q }): Query<PageQuery>,
) -> Result<Response, HttpFailure> {
    let (mut body, q) = (SafeHtml::default(), q.trim());
    body.raw("<form><input name=\"q\" aria-label=\"Export or package\" placeholder=\"package#export, or a package\" value=\"");
    body.text(q).raw("\"><button>Find users</button></form>");
    if !q.is_empty() {
        let answer = match server.ask(Question::Exports { package: q.to_owned(), unused: false }).await {
            Err(why) if why.kind == ErrorKind::NotFound => {
                server.ask(Question::References { target: q.to_owned(), ruled_out: false, mentions: false }).await
            }
            answer => answer,
        };
        match answer.as_deref() {
            Ok(Answer::Sites(sites)) => uses(&mut body, sites),
            Ok(Answer::Exports(it)) => exports(&mut body, it),
            Ok(_) => unreachable!("those were the questions"),
            Err(error) => problem(&mut body, error),
        }
    }
    repos(&mut body, &server.status().await?);
    Ok(([(header::CONTENT_SECURITY_POLICY, POLICY)], Html(TEMPLATE.replace("<!-- body -->", &body.0))).into_response())
}

fn problem(out: &mut SafeHtml, error: &Error) {
    out.raw("<p class=\"gap\" role=\"alert\">").text(&error.message).raw("</p><ul>");
    for it in &error.candidates {
        out.raw("<li>").link(&it.id, &it.id).raw("</li>");
    }
    out.raw("</ul>");
}

fn coverage(out: &mut SafeHtml, it: &Coverage, notes: &[String]) {
    out.raw(if it.complete { "<p><b class=\"good\">Complete.</b> " } else { "<p><b class=\"bad\">Incomplete.</b> " });
    out.text(format!(
        "{} confirmed, {} likely and {} possible, in a search of {}.",
        it.confirmed,
        it.likely,
        it.possible,
        count(it.searched.len(), "repo")
    ))
    .raw("</p>");
    for gap in &it.gaps {
        out.raw("<p class=\"gap\">").text(format!("{}. Fix: {}", gap.message, gap.fix)).raw("</p>");
    }
    for note in notes {
        out.raw("<p>Note: ").text(note).raw("</p>");
    }
}

fn uses(out: &mut SafeHtml, answer: &Sites) {
    out.raw("<h2>Users of <code>").text(&answer.symbol.id).raw("</code></h2>");
    coverage(out, &answer.coverage, &answer.notes);
    out.raw("<div class=\"wide\"><table id=\"uses\"><tr><th>Repo<th>Version<th>Place<th>Certainty<th>Line</tr>");
    for it in answer.results.iter().take(MAX_ROWS) {
        let version = it.crossing.as_ref().and_then(|it| it.version.as_deref()).unwrap_or_default();
        out.raw("<tr>")
            .cell(&it.location.repo)
            .cell(version)
            .cell(format!("{}:{}:{}", it.location.path, it.location.line, it.location.column))
            .cell(it.reason.as_ref().map_or(it.certainty.to_string(), |why| format!("{}: {why}", it.certainty)));
        out.raw("<td><code>").text(&it.text).raw("</code></td></tr>");
    }
    end_table(out, answer.results.len());
}

fn exports(out: &mut SafeHtml, answer: &Exports) {
    out.raw("<h2>Exports of <code>").text(&answer.package).raw("</code></h2>");
    coverage(out, &answer.coverage, &answer.notes);
    out.raw("<div class=\"wide\"><table id=\"exports\"><tr><th>Export<th>Kind<th>Status<th>Uses</tr>");
    for it in answer.results.iter().take(MAX_ROWS) {
        out.raw("<tr><td>").link(&it.id, &it.name).raw("</td>").cell(it.kind).cell(it.status);
        out.cell(it.consumers.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")).raw("</tr>");
    }
    end_table(out, answer.results.len());
}

fn end_table(out: &mut SafeHtml, rows: usize) {
    out.raw("</table></div>");
    if rows > MAX_ROWS {
        out.raw("<p>").text(format!("And {} more, which MCP gives in pages.", rows - MAX_ROWS)).raw("</p>");
    }
}

fn repos(out: &mut SafeHtml, status: &Status) {
    out.raw("<h2>Repos</h2>");
    if status.repos.is_empty() {
        out.raw("<p>There are none yet. <code>symnav scip push</code> publishes one.</p>");
        return;
    }
    out.raw("<div class=\"wide\"><table id=\"repos\"><tr><th>Repo<th>Source<th>Indexer<th>Commit<th>Age<th>Files covered<th>Imports resolved</tr>");
    for repo in &status.repos {
        if repo.indexes.is_empty() {
            out.raw("<tr>").cell(&repo.name).cell(source(repo.view, false)).raw("<td colspan=\"5\">no index</td></tr>");
        }
        for index in status.indexes.iter().filter(|it| repo.indexes.contains(&it.id)) {
            let (it, health) = (&index.summary, index.summary.health);
            out.raw(if index.hollow { "<tr class=\"bad\">" } else { "<tr>" });
            out.cell(if it.root.is_empty() { repo.name.clone() } else { format!("{}//{}", repo.name, it.root) })
                .cell(source(repo.view, it.lines_withheld))
                .cell(if index.hollow { format!("{} (hollow)", it.indexer) } else { it.indexer.clone() });
            out.cell(format!("{:.8}", it.commit.as_deref().unwrap_or_default())).cell(age(index.age_seconds));
            out.cell(health.map_or("unknown".to_owned(), |it| format!("{} of {}", it.with_document, it.source_files)));
            out.cell(health.map_or("unknown".to_owned(), |it| format!("{} of {}", it.resolved_imports, it.imports)))
                .raw("</tr>");
        }
    }
    out.raw("</table></div>");
    for it in &status.not_searched {
        out.raw("<p class=\"gap\">").text(format!("{} is not searched: {}", it.repo, it.reason)).raw("</p>");
    }
}

fn source(view: View, lines_withheld: bool) -> &'static str {
    match view {
        View::Checkout => "checkout",
        View::Bundle if lines_withheld => "names only",
        View::Bundle => "uploaded",
        View::Index | View::Missing => "none",
    }
}
