//! What a server proposes is checked like any other input, and what is refused writes nothing.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::plan::{BY_SYNTAX, Plan, assert_refused, tree};
use super::sample::{FRESH, GREET, Sample};
use crate::harness::{PYTHON, Project, Scripted};

/// A project whose server answers a rename with what [`propose`] was last given.
fn proposing() -> (Sample, Scripted) {
    let project = Project::new(&[]);
    let server = Scripted::new(&project, "Proposes");
    project.configure_server("scripted", server.config());
    let proposal = project.beside("proposal.json");
    let project = project.with_variable(PYTHON.variable, "scripted").with_variable("PROPOSAL", proposal);
    (Sample::within(project, GREET), server)
}

fn propose(project: &Project, edit: &Value) {
    project.write("../proposal.json", edit.to_string());
}

fn uri(project: &Project, path: &str) -> String {
    format!("file://{}/{path}", project.root().display())
}

fn edit(line: u32, start: u32, end: u32) -> Value {
    let at = |character| json!({"line": line, "character": character});
    json!({"range": {"start": at(start), "end": at(end)}, "newText": FRESH})
}

#[test]
fn an_empty_or_partial_edit_from_the_server_is_completed() {
    let (sample, _server) = proposing();
    let lib = uri(&sample.project, "lib.py");
    for proposal in [
        Value::Null,
        json!({"changes": {}}),
        json!({"changes": {&lib: [edit(0, 4, 9)]}}),
        json!({"documentChanges": [{"textDocument": {"uri": lib, "version": null}, "edits": [edit(0, 4, 9)]}]}),
    ] {
        propose(&sample.project, &proposal);
        assert_eq!(sample.check(&["rename", "greet", FRESH]).verification.status, "verified");
    }
}

#[test]
fn an_edit_that_is_no_part_of_the_rename_is_not_taken() {
    let (sample, _server) = proposing();
    propose(&sample.project, &json!({"changes": {uri(&sample.project, "lib.py"): [edit(1, 12, 17)]}}));
    sample.check(&["rename", "greet", FRESH]);
}

#[test]
fn unusable_edits_from_the_server_are_refused_with_the_cause() {
    let (sample, _server) = proposing();
    let project = &sample.project;
    let installed = ".venv/lib/site-packages/dep.py";
    for path in ["../outside/far.py", installed] {
        project.write(path, "def greet(): ...\n");
    }
    let outside = tree(&project.beside("outside"));
    let changes = |path, edits| json!({"changes": {uri(project, path): edits}});
    let operation = |operation| json!({"documentChanges": [operation]});
    let moved = |to| operation(json!({"kind": "rename", "oldUri": uri(project, "lib.py"), "newUri": uri(project, to)}));
    for (proposal, cause) in [
        (changes("lib.py", json!([edit(0, 4, 9), edit(0, 6, 11)])), "overlap"),
        (changes("lib.py", json!([edit(90, 0, 5)])), "out of range"),
        (changes("lib.py", json!([edit(0, 9, 4)])), "out of range"),
        (changes("../outside/far.py", json!([edit(0, 4, 9)])), "outside the workspace"),
        (changes(installed, json!([edit(0, 4, 9)])), "dependency"),
        (moved("../outside/lib.py"), "outside the workspace"),
        (moved("app.py"), "exists"),
        (operation(json!({"kind": "delete", "uri": uri(project, "app.py")})), "not all edits and moves"),
    ] {
        propose(project, &proposal);
        assert_refused(project, &["rename", "lib.py:greet", FRESH], &[cause]);
    }
    project.link("door.py", "../outside/far.py");
    propose(project, &changes("door.py", json!([edit(0, 4, 9)])));
    Plan::of(project, &["rename", "lib.py:greet", FRESH]).assert_blocked_by(project, "not searched: door.py");
    assert_eq!(tree(&project.beside("outside")), outside);
}

#[test]
fn a_name_that_an_encoding_cannot_hold_is_refused() {
    let project = Sample::new(GREET).project;
    for text in [&b"from lib import greet  # caf\xe9\n"[..], b"# coding: latin-1\nfrom lib import greet\n"] {
        project.write("old.py", text);
        assert_refused(&project, &[&["rename", "greet", "挨拶"][..], &BY_SYNTAX].concat(), &["old.py", "cannot hold"]);
    }
    Plan::by_syntax(&project, &["rename", "greet", "salué"]).apply(&project);
    assert_eq!(fs::read(project.root().join("old.py")).unwrap(), b"# coding: latin-1\nfrom lib import salu\xe9\n");
}

#[test]
fn a_file_that_is_invalid_in_its_encoding_is_not_rewritten() {
    let project = Sample::new(GREET).project;
    project.write("odd.py", b"\xef\xbb\xbffrom lib import greet  # \xff\n");
    assert_refused(&project, &[&["rename", "greet", FRESH][..], &BY_SYNTAX].concat(), &["odd.py", "not valid"]);
}

#[test]
fn a_symbol_of_a_dependency_is_not_edited() {
    let text = r#"
-- node_modules/dep/package.json --
{"name": "dep", "types": "index.d.ts"}
-- node_modules/dep/index.d.ts --
export declare function greet(): void;
-- app.ts --
import { greet } from 'dep';
greet();
"#;
    let project = Sample::new(text).project;
    for action in [
        &["rename", "app.ts:2:1", FRESH][..],
        &["refactor", "delete", "app.ts:2:1"],
        &["refactor", "replace", "app.ts:2:1", "let a;"],
    ] {
        assert_refused(&project, action, &["dependency"]);
    }
}

#[test]
fn an_unknown_expired_or_altered_plan_is_not_applied() {
    let sample = Sample::new(GREET);
    let project = &sample.project;
    for id in ["0123456789ab", "../trust", ""] {
        project.expect_error("not_found", &["apply", id]);
        project.expect_error("not_found", &["undo", id]);
    }
    let plan = Plan::by_syntax(project, &["rename", "greet", FRESH]);
    let stored = project.home().join(format!("plans/{}.json", plan.id));
    let text = fs::read_to_string(&stored).unwrap();

    File::open(&stored).unwrap().set_modified(SystemTime::now() - Duration::from_hours(25)).unwrap();
    assert!(project.expect_error("not_found", &["apply", &plan.id]).message.contains("has expired"));
    fs::write(&stored, text.replace("app.py", "lib.py")).unwrap();
    assert_refused(project, &["apply", &plan.id], &["damaged"]);
    sample.assert_is(&sample.before);
}
