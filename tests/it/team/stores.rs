//! A store that is away has deleted nothing, and a bad entry costs that entry alone.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::SystemTime;

use super::mock::{Mock, from_bucket};
use super::people::{CONNECT, CONSUMERS, assert_confirms, assert_failed, ci, contents, developer, folder};
use super::people::{pull, push, run, succeeded, try_push, users_of_connect};
use super::server::Server;
use super::story::{make_the_last_pull_old, name_the_remote};
use crate::cross_repo::repos::Repos;
use crate::cross_repo::shop;
use crate::harness::Answer;

fn with_both_pushed() -> (Repos, String) {
    let ci = ci();
    let store = folder(&ci);
    assert!(CONSUMERS.iter().all(|repo| push(&ci, repo, &store)));
    (ci, store)
}

fn unmount(ci: &Repos) {
    fs::rename(folder(ci), ci.beside("away")).unwrap();
    fs::create_dir(folder(ci)).unwrap();
}

fn mount(ci: &Repos) {
    fs::remove_dir_all(folder(ci)).ok();
    fs::rename(ci.beside("away"), folder(ci)).unwrap();
}

/// The paths of a repo's entry and bundle.
fn files_of(ci: &Repos, repo: &str) -> (PathBuf, PathBuf) {
    let mut entries = contents(ci.beside("store/indexes")).into_keys();
    let entry = entries.find(|path| fs::read_to_string(path).unwrap().contains(&format!("\"{repo}\""))).unwrap();
    let bundle = ci.beside("store/bundles").join(entry.with_extension("zip").file_name().unwrap());
    (entry, bundle)
}

fn keys(bucket: &Mock) -> [(&str, &str); 3] {
    [("AWS_ACCESS_KEY_ID", "dummy"), ("AWS_SECRET_ACCESS_KEY", "dummy"), ("AWS_ENDPOINT_URL", &bucket.url)]
}

#[track_caller]
fn assert_gap(answer: &Answer, words: &str) {
    let says_so = answer.coverage.gaps.iter().any(|gap| gap.message.contains(words));
    assert!(!answer.coverage.complete && says_so, "expected `{words}`: {answer:#?}");
}

#[test]
fn an_empty_mount_point_keeps_the_indexes_and_is_a_gap_until_it_is_mounted() {
    let (ci, store) = with_both_pushed();
    let developer = developer(&ci);
    name_the_remote(&developer, &store);
    let before = users_of_connect(&developer);

    unmount(&ci);
    make_the_last_pull_old(&developer);
    let unmounted = users_of_connect(&developer);
    assert_confirms(&unmounted, &ci, "connect", &CONSUMERS);
    assert_gap(&unmounted, "may not be mounted");
    assert_failed(&run(&developer, &["scip", "pull"], &[]), "may not be mounted");

    mount(&ci);
    succeeded(&run(&developer, &["scip", "pull"], &[]));
    assert_eq!(users_of_connect(&developer).coverage.gaps, before.coverage.gaps);
}

#[test]
fn an_emptied_bucket_keeps_the_indexes() {
    let (ci, store) = with_both_pushed();
    let (developer, bucket) = (developer(&ci), Mock::bucket(store));
    assert_eq!(pull(&developer, "s3://team", &keys(&bucket)).len(), 2);
    unmount(&ci);
    assert_failed(&run(&developer, &["scip", "pull", "s3://team"], &keys(&bucket)), "may have been emptied");
    assert_confirms(&users_of_connect(&developer), &ci, "connect", &CONSUMERS);
}

#[test]
fn a_push_starts_no_store_where_it_has_known_one_unless_it_is_told_to() {
    let ci = ci();
    let (store, index) = (folder(&ci), ci.index_file(shop::index("shop")));
    let push = || run(&ci, &["-C", "shop", "scip", "push", &store, &index], &[]);
    assert!(succeeded(&push())["notes"].to_string().contains("started a new store"));

    unmount(&ci);
    assert_failed(&push(), "holds no store");
    fs::remove_dir(&store).unwrap();
    assert_failed(&push(), "the folder is gone");
    assert!(!ci.beside("store").exists());

    ci.write("../store/symnav-store", "");
    succeeded(&push());
}

#[test]
fn a_store_that_was_started_in_anothers_place_withdraws_nothing() {
    let (ci, store) = with_both_pushed();
    let developer = developer(&ci);
    pull(&developer, &store, &[]);
    unmount(&ci);
    // A fresh machine cannot know that there was a store.
    assert!(push(&ci, "shop", &store));
    pull(&developer, &store, &[]);
    let answer = users_of_connect(&developer);
    assert_confirms(&answer, &ci, "connect", &CONSUMERS);
    assert_gap(&answer, "is now another store");

    developer.json(&["scip", "remove", "admin"]);
    assert_eq!(users_of_connect(&developer).coverage.not_searched, []);
}

#[test]
fn a_server_that_starts_on_an_empty_mount_point_answers_with_a_gap_and_takes_no_upload() {
    let (ci, store) = with_both_pushed();
    let host = developer(&ci);
    drop(Server::start(&host, &["--store", &store], &[]));
    unmount(&ci);

    let server = Server::start(&host, &["--store", &store], &[]);
    let answer = server.references(CONNECT);
    assert_confirms(&answer, &ci, "connect", &CONSUMERS);
    assert_gap(&answer, "may not be mounted");
    assert_failed(&try_push(&ci, "shop", &server.url, &[]), "503");
    assert_eq!(contents(&store), [].into());

    mount(&ci);
    assert!(push(&ci, "shop", &server.url));
    assert_eq!(server.references(CONNECT).coverage.not_searched, []);
}

#[test]
fn the_removal_of_the_last_repo_arrives_by_every_route_even_from_a_store_that_had_no_marker() {
    let (ci, store) = with_both_pushed();
    fs::remove_file(ci.beside("store/symnav-store")).unwrap();
    let (host, bucket) = (developer(&ci), Mock::bucket(store.clone()));
    let server = Server::start(&host, &["--store", &store], &[]);
    let routes = [&*store, &server.url, "s3://team"].map(|route| (developer(&ci), route));
    for (developer, route) in &routes {
        assert_eq!(pull(developer, route, &keys(&bucket)).len(), 2);
    }
    for repo in CONSUMERS {
        server.send(&format!("DELETE /api/repos/{repo}"), &[], b"").json();
    }
    assert_eq!(server.serving(), [""; 0]);
    for (developer, route) in &routes {
        pull(developer, route, &keys(&bucket));
        let answer = users_of_connect(developer);
        assert_confirms(&answer, &ci, "connect", &[]);
        assert_eq!(answer.coverage.not_searched, []);
    }
}

#[test]
fn a_bad_entry_is_a_gap_and_costs_no_other_repo_and_no_index_that_was_pulled() {
    let (ci, store) = with_both_pushed();
    let (entry, bundle) = files_of(&ci, "admin");
    let (sound, early) = (fs::read_to_string(&entry).unwrap(), developer(&ci));
    pull(&early, &store, &[]);
    File::options().write(true).open(&bundle).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();

    let newer = sound.replace("\"format\": 1", "\"format\": 2");
    for (content, words) in
        [(Some(""), "damaged"), (Some("[1]"), "damaged"), (Some(&*newer), "newer"), (None, "no file")]
    {
        fs::remove_file(&entry).unwrap();
        content.map_or_else(|| std::os::unix::fs::symlink("absent", &entry), |text| fs::write(&entry, text)).unwrap();

        let pushed = succeeded(&try_push(&ci, "shop", &store, &[]));
        assert!(pushed["notes"].to_string().contains(words) && bundle.exists(), "{pushed:#}");
        let (host, late) = (developer(&ci), developer(&ci));
        let server = Server::start(&host, &["--store", &store], &[]);
        let pulled = succeeded(&run(&late, &["scip", "pull", &server.url], &[]));
        assert!(pulled["notes"].to_string().contains(words), "{pulled:#}");
        for answer in [users_of_connect(&late), server.references(CONNECT)] {
            assert_confirms(&answer, &ci, "connect", &["shop"]);
            assert_gap(&answer, words);
        }
        pull(&early, &store, &[]);
        assert_confirms(&users_of_connect(&early), &ci, "connect", &CONSUMERS);
    }
    assert!(push(&ci, "admin", &store));
    assert_eq!(pull(&developer(&ci), &store, &[]).len(), 2);
}

#[test]
fn a_bundle_that_is_missing_or_corrupt_is_a_gap_until_it_is_pushed_again() {
    let (ci, store) = with_both_pushed();
    let (_, bundle) = files_of(&ci, "admin");
    let zeros = vec![0; fs::read(&bundle).unwrap().len()];
    for content in [Some(zeros), None] {
        content.map_or_else(|| fs::remove_file(&bundle), |bytes| fs::write(&bundle, bytes)).unwrap();
        let (host, developer) = (developer(&ci), developer(&ci));
        let server = Server::start(&host, &["--store", &store], &[]);
        assert_eq!(server.get("/healthz").json()["store"], "ok");
        assert_failed(&run(&developer, &["scip", "pull", &store], &[]), "cannot pull admin");
        for answer in [users_of_connect(&developer), server.references(CONNECT)] {
            assert_confirms(&answer, &ci, "connect", &["shop"]);
            assert_gap(&answer, "admin (its current bundle cannot be pulled");
        }

        assert!(push(&ci, "admin", &server.url));
        pull(&developer, &store, &[]);
        for answer in [users_of_connect(&developer), server.references(CONNECT)] {
            assert_confirms(&answer, &ci, "connect", &CONSUMERS);
            assert_eq!(answer.coverage.not_searched, []);
        }
    }
}

#[test]
fn a_download_that_breaks_off_is_resumed() {
    let (ci, store) = with_both_pushed();
    let bucket = Mock::start(move |head| {
        let mut response = from_bucket(&store, head);
        if head.contains(".zip") && !head.contains("range:") {
            response.truncate(response.len() - 500);
        }
        response
    });
    assert_eq!(pull(&developer(&ci), "s3://team", &keys(&bucket)).len(), 2);
    assert_eq!(bucket.requests().iter().filter(|head| head.contains("range:")).count(), 2);
}
