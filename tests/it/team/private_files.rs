//! What is published tells nothing of ignored or untracked files, and says that it lacks them.

use std::fs;

use super::people::{CONNECT, assert_confirms, assert_failed, assert_tells_nothing, contents, developer, folder};
use super::people::{members, pull, push_index, run, succeeded, users_of_connect};
use super::server::{Server, host, subject};
use crate::cross_repo::indexers::scip_typescript;
use crate::cross_repo::repos::Repos;
use crate::cross_repo::shop;
use crate::harness::Answer;

const TRACKED: &str = r#"
-- shop/.gitignore --
local.ts
outside/
-- shop/.symnavignore --
private/
!private/*.ts
-- shop/symnav.toml --
ignore = ["hidden.ts"]
-- shop/src/private/classified.ts --
import { connect } from "@acme/sdk";
export const classifiedClient = connect();
-- shop/src/private/classified.py --
KEY = "classified"
-- shop/src/hidden.ts --
export const hidden = "classified";
-- shop/src/local.ts --
/** Classified docs. */
export const password = "classified";
class ClassifiedVault { open() {} }
export const vault = new ClassifiedVault();
-- shop/outside/more.d.ts --
declare class ClassifiedSafe { open(): void }
export declare const safe: ClassifiedSafe;
-- shop/src/user.ts --
import { safe } from "../outside/more";
import { hidden } from "./hidden";
import { password, vault } from "./local";

export const inferred = password;
export const alsoInferred = hidden;
vault.open();
safe.open();
"#;

/// The checkouts, and an index of `shop` that has all its files.
fn with_private_files() -> (Repos, Vec<u8>) {
    let ci = Repos::new(&format!("{}{TRACKED}", shop::ARCHIVE));
    ci.write("shop/src/classified-draft.ts", "export const draft = \"classified\";\n");
    let index = scip_typescript(&ci, "shop", &[]);
    assert!(["Classified docs", "ClassifiedSafe#"].iter().all(|it| String::from_utf8_lossy(&index).contains(it)));
    (ci, index)
}

#[track_caller]
fn assert_is_short_and_says_so(answer: &Answer, ci: &Repos) {
    assert_confirms(answer, ci, "connect", &["shop"]);
    let says_so = answer.coverage.gaps.iter().any(|gap| gap.message.contains("shop//(5 unpublished files)"));
    assert!(!answer.coverage.complete && says_so, "{answer:#?}");
}

#[test]
fn a_push_leaves_them_out_with_its_source_or_without() {
    let (ci, index) = with_private_files();
    for (name, options) in [("with", &[][..]), ("without", &["--no-source"])] {
        let (store, developer) = (ci.beside(name).display().to_string(), developer(&ci));
        let pushed = succeeded(&push_index(&ci, "shop", &index, &[&[&*store], options].concat(), &[]));
        assert!(pushed["notes"].to_string().contains("not published of shop"), "{pushed:#}");
        assert_tells_nothing(&store, &["classified", ci.root().to_str().unwrap().to_lowercase().as_str()]);
        assert!(members(&store).contains_key("source/src/user.ts"));

        pull(&developer, &store, &[]);
        assert_is_short_and_says_so(&users_of_connect(&developer), &ci);
    }
}

#[test]
fn a_server_leaves_them_out_of_a_bare_index_by_the_rules_of_its_commit() {
    let (ci, index) = with_private_files();
    for rules in ["shop/.symnavignore", "shop/symnav.toml"] {
        fs::remove_file(ci.path(rules)).unwrap();
    }
    let (host, developer) = (developer(&ci), developer(&ci));
    host.json(&["repo", "add", ci.path("shop").to_str().unwrap()]);
    let server = Server::start(&host, &["--store", &folder(&ci)], &[]);
    server.upload(&subject(&ci, "shop"), &index).json();
    assert_tells_nothing(folder(&ci), &["classified"]);

    pull(&developer, &server.url, &[]);
    assert_is_short_and_says_so(&users_of_connect(&developer), &ci);
}

#[test]
fn a_server_with_no_checkout_keeps_no_text_of_a_bare_index() {
    let ((ci, index), host) = (with_private_files(), host());
    let server = Server::start(&host, &["--store", &folder(&ci)], &[]);
    server.upload(&subject(&ci, "shop"), &index).json();
    assert_tells_nothing(folder(&ci), &["classified docs", "\"classified\""]);
}

#[test]
fn a_server_screens_a_bundle_that_was_only_imported() {
    let ci = Repos::new(shop::ARCHIVE);
    ci.write("shop/.git/info/exclude", "node_modules\nclassified.ts\n");
    ci.write("shop/src/classified.ts", "export const key = \"classified\";\n");
    ci.import("shop", &scip_typescript(&ci, "shop", &[]));
    let bundle = fs::read(contents(ci.home().join("scip/bundles")).pop_first().unwrap().0).unwrap();

    let host = developer(&ci);
    let server = Server::start(&host, &["--store", &folder(&ci)], &[]);
    assert_eq!(server.send("POST /api/bundles", &[], &bundle).json()["current"], true);
    assert_tells_nothing(folder(&ci), &["classified"]);
    assert_confirms(&server.references(CONNECT), &ci, "connect", &["shop"]);
}

#[test]
fn the_rules_of_a_folder_of_repos_hold_for_a_push_from_there() {
    let ci = Repos::new("-- app/app.py --\ndef main(): ...\n-- app/classified.py --\nKEY = 1\n-- app/setup.py --\n");
    ci.write("symnav.toml", "ignore = ['/app/classified.py']\n");
    succeeded(&run(&ci, &["scip", "push", &folder(&ci)], &[]));
    assert_tells_nothing(folder(&ci), &["classified"]);
    assert!(members(folder(&ci))["manifest.json"].contains("1 unpublished file"));
}

#[test]
fn an_index_of_untracked_files_alone_is_not_published() {
    let ci = Repos::new(shop::ARCHIVE);
    ci.git(&["-C", "shop", "rm", "-r", "--cached", "src"]);
    ci.write("shop/.git/info/exclude", "node_modules\n");
    ci.git(&["-C", "shop", "commit", "--message=Untrack"]);
    assert_failed(&push_index(&ci, "shop", shop::index("shop"), &[&folder(&ci)], &[]), "nothing was published");
    assert!(!ci.beside("store").exists());
}

#[test]
fn a_script_with_no_extension_is_source_and_other_such_files_are_not() {
    let script = "-- shop/bin/run --\n#!/usr/bin/env node\nrequire(\"@acme/sdk\").connect();\n";
    let ci = Repos::new(&format!("{}{script}-- shop/credentials --\nclassified\n", shop::ARCHIVE));
    let [with, without] = [("with", &[][..]), ("without", &["--no-source"])].map(|(name, options)| {
        let (store, developer) = (ci.beside(name).display().to_string(), developer(&ci));
        succeeded(&push_index(&ci, "shop", shop::index("shop"), &[&[&*store], options].concat(), &[]));
        assert_tells_nothing(&store, &["classified"]);
        pull(&developer, &store, &[]);
        users_of_connect(&developer)
    });
    assert!(with.results.iter().any(|site| site.path == "bin/run"), "{with:#?}");
    assert!(without.coverage.gaps.iter().any(|gap| gap.message.contains("shop//bin/run")), "{without:#?}");
}
