//! What the server does and holds, in Prometheus's text format.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::time::{Duration, Instant};

use axum::extract::{Request, State as Extract};
use axum::http::header;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use parking_lot::Mutex;

use super::SharedServer;
use super::failure::HttpFailure;
use crate::base::model::{IndexEntry, View};

/// Anything else counts as `other`, so that no request can add a series or put its own text in a log.
const ROUTES: [&str; 9] = [
    "/mcp",
    "/healthz",
    "/metrics",
    "/api/repos",
    "/api/indexes",
    "/api/bundles",
    "/.api/scip/upload",
    "/.api/lsif/upload",
    "/",
];

/// How many requests each route has answered with each status, and how long they took.
#[derive(Default)]
pub(super) struct Metrics(Mutex<BTreeMap<(&'static str, u16), Timing>>);
type Timing = (u64, Duration);

pub(super) async fn count(Extract(server): SharedServer, request: Request, next: Next) -> Response {
    let path = request.uri().path();
    let route = ROUTES.into_iter().find(|it| path == *it || (it.len() > 1 && path.starts_with(it))).unwrap_or("other");
    let (method, started) = (request.method().clone(), Instant::now());
    let mut response = next.run(request).await;
    response.headers_mut().insert(header::X_CONTENT_TYPE_OPTIONS, header::HeaderValue::from_static("nosniff"));
    tracing::info!("{method} {route} {} in {:.1?}", response.status().as_u16(), started.elapsed());
    let mut requests = server.metrics.0.lock();
    let (count, time) = requests.entry((route, response.status().as_u16())).or_default();
    (*count, *time) = (*count + 1, *time + started.elapsed());
    response
}

pub(super) async fn metrics(Extract(server): SharedServer) -> Result<Response, HttpFailure> {
    let (status, stored) = (server.status().await?, server.hub.store().tidy().await.ok());
    let mut out = String::new();
    let mut family = |name: &str, kind: &str, help: &str, samples: Vec<(String, String)>| {
        writeln!(out, "# HELP symnav_{name} {help}\n# TYPE symnav_{name} {kind}").ok();
        for (labels, value) in samples {
            writeln!(out, "symnav_{name}{labels} {value}").ok();
        }
    };
    let one = |value: Option<u64>| Vec::from_iter(value.map(|it| (String::new(), it.to_string())));
    let per_index = |value: &dyn Fn(&IndexEntry) -> Option<String>| {
        let labels = |it: &IndexEntry| {
            labels(&[("repo", &it.summary.repo), ("root", &it.summary.root), ("indexer", &it.summary.indexer)])
        };
        status.indexes.iter().filter_map(|it| Some((labels(it), value(it)?))).collect()
    };
    let requests = server.metrics.0.lock().clone();
    let per_route = |value: &dyn Fn(&Timing) -> String| {
        requests
            .iter()
            .map(|((route, code), it)| (labels(&[("route", route), ("code", &code.to_string())]), value(it)))
            .collect()
    };
    let by_view = |view: View| {
        (labels(&[("view", &view.to_string())]), status.repos.iter().filter(|it| it.view == view).count().to_string())
    };

    family(
        "repos",
        "gauge",
        "Repos, by what can be seen of them.",
        [View::Checkout, View::Bundle, View::Index].map(by_view).into(),
    );
    family(
        "repos_not_searched",
        "gauge",
        "Repos that answers cannot cover.",
        one(Some(status.not_searched.len() as u64)),
    );
    family(
        "index_age_seconds",
        "gauge",
        "Time since the indexed commit.",
        per_index(&|it| Some(it.age_seconds.to_string())),
    );
    family(
        "index_occurrences",
        "gauge",
        "Occurrences in the index.",
        per_index(&|it| Some(it.summary.occurrences.to_string())),
    );
    family(
        "index_file_coverage_ratio",
        "gauge",
        "The share of source files that the index covers.",
        per_index(&|index| index.summary.health.map(|it| ratio(it.with_document, it.source_files))),
    );
    family(
        "index_import_coverage_ratio",
        "gauge",
        "The share of imports that the indexer resolved.",
        per_index(&|index| index.summary.health.map(|it| ratio(it.resolved_imports, it.imports))),
    );
    family(
        "store_up",
        "gauge",
        "Whether the store can be followed.",
        one(Some((stored.is_some() && server.hub.failure().is_none()).into())),
    );
    family("store_bytes", "gauge", "The size of the store.", one(stored));
    family("store_quota_bytes", "gauge", "The most that the store may hold.", one(Some(server.hub.quota)));
    family("resident_memory_bytes", "gauge", "The server's own memory.", one(crate::base::os::own_memory()));
    family("http_requests_total", "counter", "Requests answered.", per_route(&|(count, _)| count.to_string()));
    family(
        "http_request_seconds_total",
        "counter",
        "Time spent on them.",
        per_route(&|(_, time)| time.as_secs_f64().to_string()),
    );
    Ok(([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], out).into_response())
}

fn ratio(part: usize, whole: usize) -> String {
    if whole == 0 { "1".to_owned() } else { format!("{:.4}", f64::from(part as u32) / f64::from(whole as u32)) }
}

fn labels(pairs: &[(&str, &str)]) -> String {
    let label = |(name, value): &(&str, &str)| {
        format!("{name}=\"{}\"", value.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
    };
    format!("{{{}}}", pairs.iter().map(label).collect::<Vec<_>>().join(","))
}
