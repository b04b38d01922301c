//! Each question crosses repos in both directions, and says what it searched.

use serde_json::json;

use super::archive::{Archive, Mark};
use super::check::Consumer::{Indexed, Syntax};
use super::check::assert_answers_match_markers;
use super::repos::{NO_SERVER, Repos, fields, indexed_places, place_in, places, places_where, rows, sorted};
use super::shop::{self, ALL, HOLLOW};
use crate::harness::{Certainty, Project, QUERY_TIMEOUT};

#[test]
fn current_indexes_give_a_complete_answer_that_names_its_repos_and_indexes() {
    let repos = shop::with_indexes(&ALL);
    let answer = repos.ask(&["references", &repos.target("connect"), "--sources=scip"]);
    assert_eq!(indexed_places(&answer), repos.marked("connect", &ALL));
    let coverage = &answer.coverage;
    assert!(coverage.complete && coverage.not_searched.is_empty(), "{coverage:#?}");
    assert_eq!(sorted(&coverage.searched), ALL);

    let consulted =
        coverage.indexes.iter().map(|it| format!("{} {} {} {}", it.repo, it.indexer, it.commit, it.changed_files));
    assert_eq!(sorted(consulted), ALL.map(|repo| format!("{repo} scip-typescript {} 0", repos.head(repo))));
    let mut own = answer.results.iter().filter(|site| site.repo == "sdk");
    assert!(own.all(|site| site.link.is_none() && site.version.is_none()), "{answer:#?}");
}

#[test]
fn the_text_shows_each_consumer_with_its_version_and_link() {
    let repos = shop::with_indexes(&ALL);
    let output = repos.run(&["references", &repos.target("connect"), NO_SERVER]);
    for word in ["admin", "src/audit.ts", "1.4.0", "shop", "2.0.0", "export"] {
        assert!(output.stdout.contains(word), "no `{word}` in {}", output.stdout);
    }
}

#[test]
fn every_form_of_target_names_the_same_symbol_from_a_consumer() {
    let repos = shop::with_indexes(&ALL);
    let a_use = repos.marked("send", &["shop"])[0].replace("shop/", "");
    let targets = [
        ("connect", "connect"),
        ("connect", "@acme/sdk#connect"),
        ("connect", "sdk//src/client.ts:connect"),
        ("connect", "scip-typescript npm @acme/sdk 2.0.0 src/`client.ts`/connect()."),
        ("connect", "scip-typescript npm @acme/sdk 1.4.0 dist/`client.d.ts`/connect()."),
        ("send", "@acme/sdk#Client.send"),
        ("send", &a_use),
        ("mock", "@acme/sdk/testing#mock"),
    ];
    for (label, target) in targets {
        let answer = repos.json(&["-C", "shop", "references", target, NO_SERVER]);
        assert_eq!(place_in(&answer["symbol"]), repos.target(label), "{target}");
        assert_eq!(
            sorted(answer["results"].as_array().unwrap().iter().map(place_in)),
            repos.marked(label, &["sdk", "shop"])
        );
    }
    repos.expect_error("not_found", &["references", "@acme/sdk/testing#connect", NO_SERVER]);
}

#[test]
fn a_python_module_and_a_name_are_a_target() {
    let repos = Repos::new(include_str!("archives/python.txt"));
    let answer = repos.json(&["references", "acme_sdk#renamed", NO_SERVER]);
    assert_eq!(place_in(&answer["symbol"]), repos.target("original"));
}

#[test]
fn a_bare_name_is_looked_for_in_the_own_tree_first() {
    let repos = shop::with_indexes(&ALL);
    assert_eq!(repos.ask(&["-C", "shop", "references", "send", NO_SERVER]).symbol.id, "shop//src/mail.ts:Mail.send");
    assert_eq!(repos.ask(&["-C", "sdk", "references", "send", NO_SERVER]).symbol.id, "sdk//src/client.ts:Client.send");
    let failure = repos.expect_error("ambiguous", &["references", "send", NO_SERVER]);
    assert_eq!(failure.candidates(), ["sdk//src/client.ts:Client.send", "shop//src/mail.ts:Mail.send"]);
}

#[test]
fn a_call_tree_climbs_out_of_the_sdk_and_on_through_a_consumer() {
    let repos = shop::with_indexes(&ALL);
    let answer = repos.json(&["callers", &repos.target("connect"), "--depth=2", NO_SERVER]);
    let expected = [
        "1 admin//src/audit.ts:inspect confirmed",
        "1 sdk//src/client.ts:reconnect confirmed",
        "1 shop//src/cart.ts:checkout confirmed",
        "2 shop//src/page.ts:submit confirmed",
    ];
    assert_eq!(rows(&answer["results"], &["depth", "in", "certainty"]), expected);
}

#[test]
fn callees_and_supertypes_lead_from_a_consumer_into_the_sdks_source() {
    let repos = shop::with_indexes(&ALL);
    let callees = repos.json(&["callees", &repos.target("checkout"), NO_SERVER]);
    assert_eq!(rows(&callees["results"], &["calls"]), ["sdk//src/client.ts:Client.send", "sdk//src/client.ts:connect"]);
    let supertypes = repos.ask(&["implementations", &repos.target("Audited"), "--up", NO_SERVER]);
    assert_eq!(places(&supertypes), [repos.target("Client")]);
}

#[test]
fn a_server_in_a_consumer_with_no_index_leads_to_the_source_and_not_to_dist() {
    let repos = shop::with_indexes(&[]);
    for label in ["connect", "send"] {
        let answer = repos.json(&["definition", repos.marked(label, &["shop"]).last().unwrap()]);
        assert_eq!(place_in(&answer["results"][0]), repos.target(label));
    }
}

#[test]
fn a_consumer_with_no_index_is_answered_from_syntax_and_says_so() {
    let repos = shop::with_indexes(&["sdk", "admin"]);
    assert_answers_match_markers(&repos, &[("admin", Indexed("1.4.0")), ("shop", Syntax("^2.0.0"))]);
    let answer = repos.references("connect");
    let gap = answer.expect_gap("no_index");
    assert!(gap.message.contains("shop") && !gap.message.contains("admin"), "{gap:#?}");
    gap.assert_fix_names("scip");
}

#[test]
fn an_index_that_dropped_its_imports_is_called_hollow_and_hides_no_use() {
    let repos = shop::with_indexes(&["sdk", "admin"]);
    let file = repos.index_file(shop::index(HOLLOW));
    let imported = repos.json(&["-C", "shop", "scip", "import", &file]);
    let index = &imported["indexes"][0];
    assert_eq!(index["hollow"], true);
    assert_eq!(fields(&index["health"], &["source_files", "with_document", "mismatched"]), "3 3 0");
    assert!(index["health"]["resolved_imports"].as_u64() < index["health"]["imports"].as_u64(), "{index:#}");
    let output = repos.run(&["-C", "shop", "scip", "import", &file]);
    assert!(output.stdout.to_lowercase().contains("hollow"), "{output:#?}");

    assert_answers_match_markers(&repos, &[("admin", Indexed("1.4.0")), ("shop", Syntax("^2.0.0"))]);
    assert!(repos.references("connect").expect_gap("hollow_index").message.contains("shop"));
}

#[test]
fn an_index_alone_answers_in_one_repo_with_no_server_installed() {
    let project = Project::named("shop", &[]).without_servers();
    let archive = Archive::parse(shop::ARCHIVE);
    for (path, text) in &archive.files {
        if let Some(path) = path.strip_prefix("shop/").filter(|path| !path.starts_with("node_modules")) {
            project.write(path, text);
        }
    }
    project.commit();
    project.write("../index.scip", shop::index("shop"));
    project.json(&["scip", "import", "../index.scip"]);

    let answer = project.ask(&["references", "checkout", "--sources=scip"]);
    assert_eq!(indexed_places(&answer), sorted(archive.uses("checkout").map(Mark::place)));
    assert!(answer.coverage.complete, "{answer:#?}");
    project.assert_untouched();
}

#[test]
fn leaving_scip_out_of_the_sources_leaves_the_indexes_unread() {
    let repos = shop::with_indexes(&ALL);
    let answer = repos.ask(&["references", &repos.target("connect"), "--sources=syntax"]);
    assert_eq!(places_where(&answer, |site| site.certainty == Certainty::Likely), repos.marked("connect", &ALL));
    assert_eq!(answer.coverage.indexes, []);
}

#[test]
fn no_server_is_started_in_a_consumer_whether_or_not_it_has_an_index() {
    let repos = shop::with_indexes(&["shop"]);
    let mut client = repos.mcp();
    let answer = client.references(&repos.target("connect"));
    assert_eq!(places(&answer), repos.marked("connect", &ALL));
    assert_eq!(places_where(&answer, |site| site.source == "lsp"), repos.marked("connect", &["sdk"]));
    let a_use = repos.marked("send", &["shop"]).remove(0);
    for tool in ["references", "callers", "implementations", "definition"] {
        let reply = client.call(tool, &json!({"target": a_use, "timeout": QUERY_TIMEOUT}));
        assert!(!reply.is_error, "{reply:#?}");
    }
    let status = client.call("status", &json!({"format": "json"})).json();
    let roots = rows(&status["servers"], &["root"]);
    assert!(matches!(&roots[..], [root] if root.ends_with("sdk")), "{status:#}");
}

#[test]
fn an_import_and_a_removal_reach_a_process_that_is_already_running() {
    let repos = shop::with_indexes(&[]);
    let mut client = repos.mcp();
    let arguments = json!({"target": repos.target("connect"), "sources": "scip,syntax", "format": "json"});
    let mut indexed = || indexed_places(&client.call("references", &arguments).answer());
    assert_eq!(indexed(), [""; 0]);
    repos.import("shop", shop::index("shop"));
    assert_eq!(indexed(), repos.marked("connect", &["shop"]));
    repos.json(&["scip", "remove", "shop"]);
    assert_eq!(indexed(), [""; 0]);
}
