//! A change spreads along every kind of edge, and what is not followed is counted.

use serde_json::json;

use super::answer::{CHAIN, Impact, NO_SERVER, NONE, impact};
use crate::harness::Project;

#[test]
fn a_server_confirms_a_chain_of_calls_and_each_result_has_its_path() {
    let answer = Impact(Project::new(CHAIN).json(&["impact", "inner"]));
    assert_eq!(answer.changed(), ["core.py:inner asked"]);
    assert_eq!(answer.results(), ["app.py:outer 1 call", "test_app.py:test_outer 2 call"]);
    let (direct, test) = (answer.result("app.py:outer"), answer.result("test_app.py:test_outer"));
    assert_eq!((&direct["certainty"], &direct["site"]), (&json!("confirmed"), &json!({"line": 5, "column": 12})));
    assert_eq!(test["via"], json!(["demo//core.py:inner", "demo//app.py:outer"]));
    assert_eq!(answer.tests(), ["test_app.py test_outer"]);
    assert_eq!(answer.0["coverage"]["complete"], true, "{:#}", answer.0);
}

#[test]
fn a_files_answer_contains_that_of_a_function_in_it() {
    let project = Project::new(CHAIN);
    let (file, function) = (impact(&project, &["core.py"]), impact(&project, &["core.py:inner"]));
    assert_eq!(function.results().len(), 2);
    assert!(function.results().iter().all(|it| file.results().contains(it)), "{:#}", file.0);
    assert!(function.tests().iter().all(|it| file.tests().contains(it)), "{:#}", file.0);
    file.result("test_core.py:test_other");
}

#[test]
fn references_overrides_subtypes_reexports_and_imports_are_edges() {
    let project = Project::new(&[
        ("base.ts", "export class Base {\n  run() {}\n}\nexport function helper() {}\n"),
        ("sub.ts", "import { Base } from './base';\nexport class Sub extends Base {\n  run() {}\n}\n"),
        ("index.ts", "export { helper } from './base';\n"),
        ("idle.ts", "import { helper } from './base';\n"),
        ("table.ts", "import { helper } from './index';\nexport function routes() {\n  return { home: helper };\n}\n"),
    ]);
    assert_eq!(impact(&project, &["Base"]).result("sub.ts:Sub")["edge"], "subtype");
    assert_eq!(impact(&project, &["Base.run"]).result("sub.ts:Sub.run")["edge"], "override");
    let helper = impact(&project, &["base.ts:helper"]);
    assert_eq!(helper.results(), ["idle.ts 1 import", "index.ts 1 reexport", "table.ts:routes 1 reference"]);
}

#[test]
fn what_runs_without_a_call_is_reached_through_its_class_registry_fixture_or_name() {
    let project = Project::new(&[
        (
            "core.py",
            "def sized():\n    pass\n\ndef routed():\n    pass\n\ndef given():\n    pass\n\ndef by_name():\n    pass\n\ndef read():\n    pass\n",
        ),
        (
            "box.py",
            "from core import sized, read\n\nclass Box:\n    def __len__(self):\n        return sized()\n\n    @property\n    def area(self):\n        return read()\n",
        ),
        (
            "web.py",
            "import flask\nfrom core import routed\n\napp = flask.Flask('a')\n\n@app.route('/')\ndef home():\n    return routed()\n",
        ),
        ("conftest.py", "import pytest\nfrom core import given\n\n@pytest.fixture\ndef thing():\n    return given()\n"),
        (
            "test_box.py",
            "from box import Box\n\ndef test_len():\n    len(Box())\n\ndef test_area(box):\n    box.area\n",
        ),
        ("test_web.py", "from web import app\n\ndef test_home():\n    app.test_client().get('/')\n"),
        ("test_rest.py", "def test_given(thing):\n    pass\n\ndef test_named(load):\n    load('core.by_name')\n"),
    ]);
    for (target, node, edge, test) in [
        ("sized", "box.py:Box", "owner", "test_box.py test_len"),
        ("read", "test_box.py:test_area", "reference", "test_box.py test_area"),
        ("routed", "test_web.py:test_home", "call", "test_web.py test_home"),
        ("given", "test_rest.py:test_given", "fixture", "test_rest.py test_given"),
        ("by_name", "test_rest.py:test_named", "mention", "test_rest.py test_named"),
    ] {
        let answer = impact(&project, &[target]);
        assert_eq!(answer.result(node)["edge"], edge);
        assert!(answer.tests().contains(&test.to_owned()), "{target}: {:?}", answer.tests());
    }
}

#[test]
fn a_cycle_ends_and_each_member_has_its_shortest_distance() {
    let source = "def a():\n    a()\n    c()\n\ndef b():\n    a()\n\ndef c():\n    b()\n\ndef d():\n    c()\n    a()\n";
    let answer = impact(&Project::new(&[("m.py", source)]), &["a"]);
    assert_eq!(answer.results(), ["m.py:b 1 call", "m.py:c 2 call", "m.py:d 1 call"]);
}

#[test]
fn a_result_has_the_weakest_certainty_on_its_path() {
    let source = "class A:\n    def work(self):\n        pass\n\ndef vague(it):\n    it.work()\n\ndef sure(it):\n    vague(it)\n";
    let answer = impact(&Project::new(&[("m.py", source)]), &["A.work"]);
    assert_eq!(answer.result("m.py:sure")["certainty"], "possible");
}

#[test]
fn what_lies_past_the_depth_limit_is_counted() {
    let answer = impact(&Project::new(CHAIN), &["inner", "--depth", "1"]);
    assert_eq!((answer.results(), answer.tests()), (vec!["app.py:outer 1 call".to_owned()], Vec::new()));
    let gap = answer.gap("limit");
    assert!(gap.contains("1 symbol") && gap.contains("app.py:outer"), "{gap}");
    assert!(!answer.has_note("no test was found that reaches"), "{:#}", answer.0);
}

#[test]
fn a_hub_is_counted_and_the_direct_level_is_never_cut() {
    const USERS: usize = 450;
    let project = Project::new(&[("core.py", "def leaf():\n    pass\n\ndef busy():\n    leaf()\n")]);
    for index in 0..USERS {
        project.write(format!("user{index}.py"), "from core import busy\n\ndef go():\n    busy()\n");
    }
    let answer = impact(&project, &["leaf"]);
    assert_eq!(answer.0["hubs"], json!([{"id": "demo//core.py:busy", "files": USERS + 1}]));
    assert!(answer.gap("limit").contains("core.py:busy"));
    assert_eq!(impact(&project, &["busy", "--depth", "1"]).0["total"], USERS);

    let reply = project.run(&[&["impact", "busy", "--depth", "1"], &NO_SERVER[..]].concat()).stdout;
    assert!(reply.len() < 10_000 && reply.contains("450 symbols") && reply.contains("cursor"), "{reply}");
}

#[test]
fn callers_from_shows_one_shortest_path_or_says_there_is_none() {
    let project = Project::new(CHAIN);
    let path = |from| project.ask(&[&["callers", "inner", "--from", from], &NO_SERVER[..]].concat());
    let sites: Vec<_> = path("test_outer").results.iter().map(|it| (it.place(), it.depth)).collect();
    assert_eq!(sites, [("app.py:5:12".to_owned(), Some(1)), ("test_app.py:5:12".to_owned(), Some(2))]);
    let none = path("test_other");
    assert_eq!(none.places(), NONE);
    assert!(none.notes.iter().any(|it| it.contains("no path")), "{none:#?}");
    project.expect_error("not_found", &["callers", "inner", "--from", "nobody"]);
}

#[test]
fn a_title_that_spells_a_name_is_no_edge() {
    let test = "import { expand } from './ip';\ndescribe('expand', () => { it('works', () => { expand(); }); });\n";
    let project = Project::new(&[("ip.ts", "export const expand = () => 1;\n"), ("ip.test.ts", test)]);
    let answer = Impact(project.json(&["impact", "expand"]));
    assert_eq!(answer.tests(), ["ip.test.ts expand > works"]);
    assert_eq!(answer.0["coverage"]["complete"], true, "{:#}", answer.0);
}

#[test]
fn a_possible_result_comes_with_a_gap() {
    let project =
        Project::new(&[("a.py", "def expand_all(): ...\n"), ("b.py", "def run():\n    return 'expand_all'\n")]);
    let coverage = &project.json(&["impact", "expand_all"])["coverage"];
    assert_eq!((&coverage["complete"], &coverage["gaps"][0]["kind"]), (&json!(false), &json!("unresolved")));
}
