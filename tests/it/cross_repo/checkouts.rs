//! An index still answers when its checkout is gone, or never was here.

use std::fs;

use super::repos::{NO_SERVER, indexed_places, place_in, places, places_where, rows, sorted};
use super::shop::{self, ALL};
use crate::harness::{Answer, Certainty};

#[test]
fn audited_answers_survive_the_removal_of_every_checkout() {
    let repos = shop::with_indexes(&ALL);
    let questions =
        [["references", "@acme/sdk#connect"], ["callers", "@acme/sdk#Client.send"], ["implementations", "Client"]];
    let ask = || questions.map(|[tool, target]| repos.ask(&[tool, target, NO_SERVER]));
    let sites = |answer: &Answer| sorted(answer.results.iter().map(|site| format!("{site:?}")));
    let before = ask();
    assert_eq!(indexed_places(&before[0]), repos.marked("connect", &ALL));

    for repo in ["shop", "sdk", "admin"] {
        repos.delete(repo);
        for (after, before) in ask().iter().zip(&before) {
            assert_eq!(sites(after), sites(before), "without {repo}");
            assert!(after.coverage.complete, "without {repo}: {after:#?}");
        }
    }
    let listed = rows(&repos.json(&["repo", "list"])["repos"], &["name", "view", "path"]);
    assert_eq!(listed, ALL.map(|repo| format!("{repo} bundle null")));
    let definition = &repos.json(&["definition", "@acme/sdk#connect"])["results"][0];
    assert_eq!(place_in(definition), repos.target("connect"));
    assert!(definition["source_text"].as_str().unwrap().contains("return new Client();"), "{definition:#}");
}

#[test]
fn a_use_that_the_indexer_dropped_is_still_found_after_the_checkout_is_removed() {
    let repos = shop::with_indexes(&["sdk"]);
    repos.import("shop", shop::index(shop::HOLLOW));
    repos.delete("shop");
    let answer = repos.references("connect");
    assert_eq!(places_where(&answer, |site| site.certainty != Certainty::Possible), repos.marked("connect", &ALL));
}

#[test]
fn a_checkout_that_has_moved_is_answered_from_its_bundle() {
    let repos = shop::with_indexes(&ALL);
    fs::rename(repos.path("shop"), repos.beside("elsewhere")).unwrap();
    assert_eq!(indexed_places(&repos.references("connect")), repos.marked("connect", &ALL));
}

#[test]
fn questions_that_read_only_checkouts_name_the_repos_without_one() {
    let repos = shop::with_indexes(&ALL);
    fs::rename(repos.path("shop"), repos.beside("elsewhere")).unwrap();
    for question in [["search", "/checkout/"], ["context", "checkout"], ["outline", "--scope=all"]] {
        let gap = &repos.json(&question)["coverage"]["gaps"][0];
        assert!(gap["kind"] == "unaudited" && gap["message"].as_str().unwrap().ends_with(": shop"), "{gap}");
    }
    assert_eq!(repos.json(&["search", "connect", "--scope=sdk"])["coverage"]["complete"], true);
}

#[test]
fn a_consumer_imported_without_a_checkout_is_linked_and_called_unaudited() {
    let repos = shop::with_indexes(&["sdk", "admin"]);
    let imported = repos.import_without_checkout("shop", shop::index("shop"));
    assert!(imported["has_source"] == false && imported["health"].is_null(), "{imported:#}");
    assert!(
        rows(&repos.json(&["repo", "list"])["repos"], &["name", "view", "origin"]).contains(&"shop index index".into())
    );

    for label in ["connect", "send"] {
        let answer = repos.references(label);
        assert_eq!(indexed_places(&answer), repos.marked(label, &ALL));
        assert_eq!(places(&answer), repos.marked(label, &ALL));
        assert!(answer.expect_gap("unaudited").message.contains("shop"));
        let mut sites = answer.results.iter().filter(|site| site.repo == "shop");
        assert!(sites.all(|site| site.link.is_some() && site.version.as_deref() == Some("2.0.0")), "{answer:#?}");
    }
}

#[test]
fn a_provider_imported_without_a_checkout_has_its_consumers_found() {
    let repos = shop::with_indexes(&["shop", "admin"]);
    repos.import_without_checkout("sdk", shop::index("sdk"));
    let targets = [
        ("connect", "@acme/sdk#connect"),
        ("send", "@acme/sdk#Client.send"),
        ("connect", "scip-typescript npm @acme/sdk 2.0.0 src/`client.ts`/connect()."),
    ];
    for (label, target) in targets {
        let answer = repos.ask(&["references", target, NO_SERVER]);
        assert_eq!(format!("{}/{}", answer.symbol.repo, answer.symbol.place()), repos.target(label));
        assert_eq!(places(&answer), repos.marked(label, &ALL), "{target}");
        assert!(answer.expect_gap("unaudited").message.contains("sdk"));
    }
    let definition = repos.json(&["definition", &repos.marked("send", &["shop"])[0], NO_SERVER]);
    assert_eq!(place_in(&definition["results"][0]), repos.target("send"));
}

#[test]
fn a_name_and_a_commit_find_the_source_in_a_known_checkout() {
    let repos = shop::with_indexes(&[]);
    let imported = repos.import_with(".", shop::index("shop"), &["--repo", "shop", "--commit", &repos.head("shop")]);
    assert_eq!(imported["has_source"], true);
}
