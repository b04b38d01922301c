//! Shapes of source whose cost once grew faster than their size. At these sizes, that would run past every limit
//! and leave a gap.

use super::{apply, assert_holds, read};
use crate::harness::{PYTHON, Project, TYPESCRIPT};

fn uses(library: (&str, &str), path: &str, text: &str) -> u64 {
    let answer = Project::new(&[library, (path, text)]).json(&["references", "greet", "--sources=syntax"]);
    assert_eq!(answer["coverage"]["gaps"].as_array().unwrap().len(), 1, "{:#}", answer["coverage"]);
    answer["total"].as_u64().unwrap()
}

#[test]
fn a_long_run_of_comments_is_read_line_by_line() {
    let comments = "    # greet\n\n        # more\n".repeat(50_000);
    let text = format!("from lib import greet\ndef f():\n    pass\n{comments}    # type: greet\n# last\ngreet()\n");
    assert_eq!(uses(("lib.py", PYTHON.library), "app.py", &text), 3);
}

#[test]
fn the_comment_above_a_definition_is_its_own_after_a_long_run() {
    let run = "# pad\n".repeat(40);
    let project = Project::new(&[("lib.py", &format!("x = 1\n{run}\n# Its own.\ndef lonely(): ...\n"))]);
    apply(&project, &["refactor", "delete", "lonely"]);
    assert_eq!(read(&project, "lib.py"), format!("x = 1\n{run}"));
}

#[test]
fn every_call_of_a_deep_nest_is_listed() {
    const DEPTH: usize = 12_000;
    let nest = format!("x = {}1{}\n", "greet([".repeat(DEPTH), "])".repeat(DEPTH));
    assert_eq!(uses(("lib.py", PYTHON.library), "app.py", &format!("{}{nest}", PYTHON.caller)), DEPTH as u64 + 2);
    assert_eq!(
        uses(("lib.ts", TYPESCRIPT.library), "app.ts", &format!("{}{nest}", TYPESCRIPT.caller)),
        DEPTH as u64 + 2
    );
}

#[test]
fn scopes_that_are_nested_past_the_limit_are_a_gap() {
    let nest = format!("{}{}1{};\n", TYPESCRIPT.caller, "greet(() => ".repeat(5000), ")".repeat(5000));
    let project = Project::new(&[("lib.ts", TYPESCRIPT.library), ("app.ts", &nest)]);
    let answer = project.ask(&["references", "greet", "--sources=syntax"]);
    assert_holds(&answer.expect_gap("skipped_file").message, "nested too deeply");
}

#[test]
fn a_plan_that_time_cuts_short_is_refused_or_blocked() {
    let calls = format!("{}{}", PYTHON.caller, "greet()\n".repeat(900_000));
    let project = Project::new(&[("lib.py", PYTHON.library), ("app.py", &calls)]);
    let plan =
        project.run(&["rename", "lib.py:greet", "hail", "--sources=syntax", "--possible=include", "--timeout=0.1"]);
    let said = plan.stdout + &plan.stderr;
    assert!(said.contains("BLOCKED: time ran out") || said.contains("error: time ran out"), "{said}");
}
