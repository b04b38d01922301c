//! An index that is older than the working tree is mapped through the diff, and never trusted on what changed.

use super::repos::{NO_SERVER, Repos, indexed_places, places, places_where};
use super::shop::{self, ALL, ARCHIVE};
use crate::harness::{Answer, Certainty, Output};

const CHECKOUT: &str = "export function «checkout|@»";

fn edited(from: &str, to: &str) -> Repos {
    let mut repos = shop::with_indexes(&ALL);
    repos.edit(ARCHIVE, from, to);
    repos
}

#[track_caller]
fn changed_files(answer: &Answer, repo: &str) -> usize {
    answer.coverage.indexes.iter().find(|index| index.repo == repo).expect("the index was consulted").changed_files
}

#[test]
fn sites_move_with_inserted_lines_whether_or_not_those_are_committed() {
    let repos = edited(CHECKOUT, &format!("// One.\n// Two.\n{CHECKOUT}"));
    for _ in 0..2 {
        let answer = repos.references("send");
        assert_eq!(indexed_places(&answer), repos.marked("send", &ALL));
        assert_eq!(places(&answer), repos.marked("send", &ALL));
        assert_eq!((changed_files(&answer, "shop"), changed_files(&answer, "admin")), (1, 0));
        repos.commit_in("shop");
    }
}

#[test]
fn a_definition_that_moved_keeps_its_consumers() {
    let repos =
        edited("export class «Client|@» {", "export class Other {\n  send(): void {}\n}\n\nexport class «Client|@» {");
    assert_eq!(indexed_places(&repos.references("send")), repos.marked("send", &ALL));
    assert_eq!(indexed_places(&repos.ask(&["references", "Other.send", NO_SERVER])), [""; 0]);
}

#[test]
fn a_changed_line_is_answered_from_syntax() {
    let repos = edited("  «connect|call»().«send|member»();", "  void «connect»(), «connect»();");
    let (answer, marked) = (repos.references("connect"), repos.marked("connect", &["shop"]));
    assert_eq!(places(&answer), repos.marked("connect", &ALL));
    assert_eq!(places_where(&answer, |site| site.repo == "shop" && site.source == "syntax"), marked[1..]);
    assert_eq!(places_where(&repos.references("send"), |site| site.repo == "shop"), [""; 0]);
}

#[test]
fn a_new_file_is_searched_and_a_deleted_one_has_no_sites() {
    let repos = edited("-- admin/src/audit.ts --", "-- admin/src/moved.ts --");
    std::fs::remove_file(repos.path("admin/src/audit.ts")).unwrap();
    let answer = repos.references("connect");
    assert_eq!(places_where(&answer, |site| site.certainty != Certainty::Possible), repos.marked("connect", &ALL));
}

/// The index knows `channel.send()` as a call of `Mail.send`, and its line does not change.
#[track_caller]
fn assert_the_channel_is_listed_after(from: &str, to: &str) {
    let mut repos = shop::with_indexes(&ALL);
    assert_eq!(places(&repos.references("send")), repos.marked("send", &ALL));
    repos.edit(&ARCHIVE.replace("channel.send", "channel.«send»"), from, to);
    assert_eq!(places(&repos.references("send")), repos.marked("send", &ALL));
    assert_eq!(indexed_places(&repos.ask(&["references", "Mail.send", NO_SERVER])), [""; 0]);
}

#[test]
fn an_index_rules_nothing_out_in_a_file_whose_imports_changed() {
    assert_the_channel_is_listed_after(r#"{ open } from "./mail""#, r#"{ connect as open } from "@acme/sdk""#);
}

#[test]
fn an_index_rules_nothing_out_in_a_function_that_changed() {
    assert_the_channel_is_listed_after("channel = open()", "channel = connect()");
}

#[test]
fn an_index_rules_no_member_out_once_another_file_names_its_owner() {
    let from = "export function open(): Mail {\n  return new Mail();";
    let to = "import { Client } from \"@acme/sdk\";\nexport function open(): Client {\n  return new Client();";
    let mut repos = shop::with_indexes(&ALL);
    repos.edit(&ARCHIVE.replace("channel.send", "channel.«send»"), from, to);
    assert_eq!(places(&repos.references("send")), repos.marked("send", &ALL));
}

#[test]
fn an_import_that_now_leads_elsewhere_is_no_longer_a_use() {
    let repos = edited(r#"import { «connect» } from "@acme/sdk";"#, r#"import { open as connect } from "./mail";"#);
    assert_eq!(places(&repos.references("connect")), repos.marked("connect", &["admin", "sdk"]));
}

#[test]
fn an_index_of_an_earlier_commit_is_checked_against_that_commit_and_shows_its_age() {
    let mut repos = shop::with_indexes(&["sdk"]);
    let mut amend = repos.isolated("git");
    amend.args(["-C", "shop", "-c", "user.name=Test", "-c", "user.email=test@example.com"]);
    amend.args(["commit", "--amend", "--no-edit"]).env("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z");
    assert_eq!(Output::of(&mut amend).code, Some(0));
    let indexed = repos.head("shop");
    repos.edit(ARCHIVE, CHECKOUT, &format!("\n\n{CHECKOUT}"));
    repos.commit_in("shop");

    let imported = repos.import_with("shop", shop::index("shop"), &["--commit", &indexed]);
    assert!(imported["commit"] == indexed && imported["health"]["mismatched"] == 0, "{imported:#}");
    let answer = repos.references("connect");
    assert_eq!(indexed_places(&answer), repos.marked("connect", &["sdk", "shop"]));
    let index = answer.coverage.indexes.iter().find(|index| index.repo == "shop").unwrap();
    assert!(index.commit == indexed && index.age_seconds > 365 * 24 * 60 * 60, "{index:#?}");

    let text = repos.run(&["references", &repos.target("connect"), NO_SERVER]).stdout;
    assert!(text.lines().any(|line| line.contains("shop") && line.contains(" old")), "{text}");
}
