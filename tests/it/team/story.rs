//! CI pushes the consumers of an SDK, and a developer who has only the SDK sees their uses.

use std::fs::{self, File};
use std::time::SystemTime;

use super::people::{CONNECT, CONSUMERS, assert_confirms, assert_failed, ci, contents, developer, folder};
use super::people::{pull, push, run, succeeded, users_of_connect};
use super::server::{Server, host};
use crate::cross_repo::repos::{NO_SERVER, places, rows};
use crate::harness::Project;

pub(super) fn name_the_remote(developer: &Project, address: &str) {
    developer.write("symnav.toml", format!("remote = '{address}'\n"));
    developer.json(&["trust"]);
}

pub(super) fn make_the_last_pull_old(developer: &Project) {
    let stamps = contents(developer.home().join("scip/pulls"));
    assert!(!stamps.is_empty());
    for stamp in stamps.keys() {
        File::options().write(true).open(stamp).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    }
}

#[test]
fn a_developer_sees_the_uses_that_ci_pushed_to_a_server_and_keeps_them_offline() {
    let (ci, host) = (ci(), host());
    let server = Server::start(&host, &[], &[]);
    // This job runs the indexer itself, and the other has its index already.
    succeeded(&run(&ci, &["-C", "shop", "scip", "push", &server.url], &[]));
    assert!(push(&ci, "admin", &server.url));

    let developer = developer(&ci);
    assert_confirms(&users_of_connect(&developer), &ci, "connect", &[]);
    assert_eq!(pull(&developer, &server.url, &[]), CONSUMERS.map(|it| format!("{it} {}", ci.head(it))));
    let url = server.url.clone();
    drop(server);

    let answer = users_of_connect(&developer);
    assert_confirms(&answer, &ci, "connect", &CONSUMERS);
    assert!(answer.results.iter().any(|it| it.text.contains("dial().send();")), "{answer:#?}");
    developer.assert_untouched();

    assert_failed(&run(&developer, &["scip", "pull", &url], &[]), "cannot reach");
    developer.write("src/client.ts", format!("\n\n{}", ci.archive.files["sdk/src/client.ts"]));
    let answer = developer.ask(&["references", "Client.send", NO_SERVER]);
    assert_eq!(answer.symbol.line, ci.archive.definition("send").line + 2);
    assert_confirms(&answer, &ci, "send", &CONSUMERS);
}

#[test]
fn a_remote_in_the_config_is_pulled_once_it_is_trusted_and_an_outage_costs_no_use() {
    let ci = ci();
    let (store, developer) = (folder(&ci), developer(&ci));
    assert!(CONSUMERS.iter().all(|repo| push(&ci, repo, &store)));

    developer.write("symnav.toml", format!("remote = '{store}'\n"));
    let untrusted = users_of_connect(&developer);
    assert_eq!(places(&untrusted), ci.marked("connect", &["sdk"]));
    assert!(untrusted.coverage.not_searched[0].reason.contains("symnav trust"), "{untrusted:#?}");
    assert_failed(&run(&developer, &["scip", "pull"], &[]), "symnav trust");

    developer.json(&["trust"]);
    let online = users_of_connect(&developer);
    assert_confirms(&online, &ci, "connect", &CONSUMERS);
    assert_eq!(online.coverage.not_searched, []);

    fs::remove_dir_all(&store).unwrap();
    make_the_last_pull_old(&developer);
    let offline = users_of_connect(&developer);
    assert_eq!(offline.results, online.results);
    assert!(offline.notes.iter().any(|it| it.contains("last pulled")), "{offline:#?}");
}

#[test]
fn a_remote_that_was_never_reached_is_a_gap() {
    let ci = ci();
    let developer = developer(&ci);
    name_the_remote(&developer, "../absent");
    let answer = users_of_connect(&developer);
    assert_eq!(places(&answer), ci.marked("connect", &["sdk"]));
    assert!(
        !answer.coverage.complete && answer.coverage.not_searched[0].reason.contains("cannot reach"),
        "{answer:#?}"
    );
}

#[test]
fn a_repo_that_is_deleted_from_the_server_goes_with_the_next_pull() {
    let (ci, host) = (ci(), host());
    let (server, developer) = (Server::start(&host, &[], &[]), developer(&ci));
    assert!(CONSUMERS.iter().all(|repo| push(&ci, repo, &server.url)));
    name_the_remote(&developer, &server.url);
    assert_confirms(&users_of_connect(&developer), &ci, "connect", &CONSUMERS);

    assert_eq!(server.send("DELETE /api/repos/admin", &[], b"").json()["removed"], 1);
    server.send("DELETE /api/repos/admin", &[], b"").assert_fails(404, "no bundle");
    assert_eq!(server.serving(), [format!("shop {}", ci.head("shop"))]);
    succeeded(&run(&developer, &["scip", "pull"], &[]));
    assert_confirms(&users_of_connect(&developer), &ci, "connect", &["shop"]);
}

#[test]
fn a_server_does_not_pull_from_the_remote_that_its_checkout_names() {
    let ci = ci();
    let sdk = developer(&ci);
    sdk.write("symnav.toml", "remote = '../absent'\n");
    let server = Server::start(&sdk, &[], &[]);
    assert!(push(&ci, "shop", &server.url));
    let answer = server.references(CONNECT);
    assert_confirms(&answer, &ci, "connect", &["shop"]);
    assert_eq!(answer.coverage.not_searched, []);
}

#[test]
fn a_server_tells_its_health_its_repos_and_their_coverage() {
    let (ci, host) = (ci(), host());
    let server = Server::start(&host, &["--store", &folder(&ci)], &[]);
    assert_eq!(server.get("/healthz").json(), serde_json::json!({"status": "ok", "store": "ok"}));
    assert_eq!(server.serving(), [""; 0]);
    assert!(push(&ci, "shop", &server.url));
    server.upload_repo(&ci, "admin").json();
    assert_eq!(rows(&server.get("/api/repos").json()["repos"], &["name", "view"]), ["admin index", "shop bundle"]);
    assert_eq!(server.get("/no/such/route").status, 404);

    let metrics = server.get("/metrics").body;
    let stored: u64 = contents(ci.beside("store/bundles")).keys().map(|it| it.metadata().unwrap().len()).sum();
    let shop = r#"{repo="shop",root="",indexer="scip-typescript"}"#;
    for start in [
        "symnav_repos{view=\"bundle\"} 1\n",
        "symnav_store_up 1\n",
        "symnav_http_requests_total{route=\"/api/bundles\",code=\"200\"} 1\n",
        "symnav_http_requests_total{route=\"other\",code=\"404\"} 1\n",
        &format!("symnav_store_bytes {stored}\n"),
        &format!("symnav_index_file_coverage_ratio{shop} 1.0000\n"),
        &format!("symnav_index_age_seconds{shop} "),
    ] {
        assert!(metrics.contains(&format!("\n{start}")), "no {start} in:\n{metrics}");
    }
    let is_sample = |line: &str| line.rsplit_once(' ').is_some_and(|(_, value)| value.parse::<f64>().is_ok());
    assert!(metrics.lines().all(|it| it.starts_with("# ") || is_sample(it)), "{metrics}");
}
