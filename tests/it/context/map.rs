//! `outline` of a folder, a repo or a workspace.

use serde_json::json;

use super::{assert_holds, each, text};
use crate::harness::Project;

/// Three functions use `formatMoney`, and one uses `slugify`.
fn monorepo() -> Project {
    let user = |name: &str, used: &str| {
        format!("import {{ {used} }} from '@shop/core';\nexport function {name}() {{\n  return {used}(1);\n}}\n")
    };
    Project::new(&[
        ("core/package.json", r#"{"name": "@shop/core", "main": "src/index.ts"}"#),
        ("core/src/index.ts", "export * from './money';\nexport * from './links';\n"),
        ("core/src/links.ts", "export function slugify(id: number) {\n  return `${id}`;\n}\n"),
        ("core/src/money.ts", "export function formatMoney(cents: number): string {\n  return `${cents}`;\n}\n"),
        ("web/package.json", r#"{"name": "web", "dependencies": {"@shop/core": "*", "react": "19"}}"#),
        ("web/src/bill.ts", &user("showBill", "formatMoney")),
        ("web/src/cart.ts", &user("showCart", "formatMoney")),
        ("web/src/menu.ts", &user("showMenu", "slugify")),
        ("web/src/tax.ts", &user("showTax", "formatMoney")),
        ("web/src/tax.test.ts", &user("checkTax", "slugify")),
        ("tools/deep/report.py", "def main():\n    print(1)\n"),
    ])
}

#[test]
fn a_map_has_languages_packages_and_entry_points() {
    let project = monorepo();
    let map = project.json(&["outline"]);
    assert_eq!(map["languages"], json!([{"language": "typescript", "files": 8}, {"language": "python", "files": 1}]));
    let packages = json!([
        {"name": "web", "path": "web", "depends_on": ["@shop/core"]},
        {"name": "@shop/core", "path": "core", "depends_on": []},
    ]);
    assert_eq!(map["packages"], packages);
    assert_eq!(map["entry_points"], json!(["core/src/index.ts", "tools/deep/report.py"]));

    let shown = text(&project, &["outline"]);
    assert_holds(&shown, "package web in web, needs @shop/core\n");
    assert_holds(&shown, "core/src/money.ts\n 1 | export function formatMoney(cents: number): string\n");
}

#[test]
fn the_most_used_symbol_comes_first_and_tests_are_left_out() {
    let map = monorepo().json(&["outline"]);
    let ids = each(&map["results"], "id");
    assert_eq!(ids[..2], ["demo//core/src/money.ts:formatMoney", "demo//core/src/links.ts:slugify"]);
    assert_eq!((ids.len(), &map["total"]), (7, &json!(7)));
}

#[test]
fn a_chain_of_type_aliases_does_not_outrank_the_code() {
    let source = "type Id = string;\ntype Ids = Id[];\ntype Rows = Ids[];\n\
        export function load(rows: Rows) {}\nexport function show(ids: Ids) { load([ids]); }\n";
    let map = Project::new(&[("lib.ts", source)]).json(&["outline"]);
    assert_eq!(each(&map["results"], "id")[..2], ["demo//lib.ts:load", "demo//lib.ts:show"]);
}

#[test]
fn what_a_library_exports_outranks_its_helpers() {
    let project = Project::new(&[
        ("src/index.ts", "export { createStore } from './store';\n"),
        ("src/store.ts", "function noop() {}\nexport function createStore() { noop(); }\n"),
    ]);
    assert_eq!(project.json(&["outline"])["results"][0]["id"], "demo//src/store.ts:createStore");
}

#[test]
fn a_focus_brings_forward_itself_and_what_it_uses() {
    let project = monorepo();
    for focus in ["web/src/menu.ts", "showMenu"] {
        let map = project.json(&["outline", "--focus", focus]);
        let mut first = each(&map["results"], "path")[..2].to_vec();
        first.sort_unstable();
        assert_eq!(first, ["core/src/links.ts", "web/src/menu.ts"], "{focus}");
    }
    let twice = project.json(&["outline", "--focus", "checkTax", "--focus", "web/src/tax.test.ts"]);
    assert_eq!(twice["total"], 8);
    assert_holds(&project.json(&["outline", "--focus", "web/package.json"])["notes"], "holds no symbol");
    project.expect_error("not_found", &["outline", "--focus", "nowhere"]);
}

#[test]
fn the_map_of_a_folder_keeps_to_it() {
    let project = monorepo();
    for args in [&["outline", "core"][..], &["-C", "core", "outline"]] {
        let map = project.json(args);
        assert_eq!(each(&map["results"], "path"), ["core/src/money.ts", "core/src/links.ts"]);
        assert_eq!(each(&map["packages"], "name"), ["@shop/core"]);
    }
}

#[test]
fn a_workspace_is_mapped_whole_and_a_repo_by_its_name() {
    let project = Project::folder("all");
    project.write("one/lib.py", "def first(): ...\n");
    project.write("two/lib.rs", "pub fn second() {}\n");
    for repo in ["one", "two"] {
        project.git(&["init", repo]);
        project.commit_in(repo);
    }
    let whole = text(&project, &["outline"]);
    assert_holds(&whole, "one//lib.py\n 1 | def first()");
    assert_holds(&whole, "two//lib.rs\n 1 | pub fn second()");

    project.json(&["repo", "add", "two", "--name", "engine"]);
    assert_eq!(each(&project.json(&["-C", "one", "outline", "engine"])["results"], "id"), ["engine//lib.rs:second"]);
    let ids = |more: &[&str]| each(&project.json(&[&["-C", "one", "outline"], more].concat())["results"], "id").len();
    assert_eq!((ids(&[]), ids(&["--scope", "all"])), (1, 1));
    project.write("one/Cargo.toml", "[package]\nname = 'one'\n[dependencies]\ntwo = '1'\n");
    project.write("two/Cargo.toml", "[package]\nname = 'two'\nversion = '1.0.0'\n[lib]\npath = 'lib.rs'\n");
    assert_eq!((ids(&[]), ids(&["--scope", "all"])), (1, 2));
}

#[test]
fn a_file_keeps_its_plain_outline_and_says_that_a_budget_does_not_apply() {
    let outline = monorepo().json(&["outline", "core/src/money.ts", "--budget", "5"]);
    assert_eq!(each(&outline["results"], "name"), ["formatMoney"]);
    assert_holds(&outline["notes"], "map of a folder");
}
