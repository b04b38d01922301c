//! Killed at any step, an apply or an undo is rolled back by the next question, unless the user has moved on.

use std::fs;
use std::os::unix::fs::MetadataExt;

use super::plan::{Plan, Tree, tree};
use super::sample::{FRESH, GREET, Sample};
use crate::harness::{Output, Project};

/// Plain writes, a write to a hard link, new folders, and the move of a folder with an edited file in it.
fn planned() -> (Sample, Plan) {
    let sample = Sample::new(
        "
-- «ui→a/b/view»/button.ts --
import '../«→../../»base';
-- «ui→a/b/view»/plain.ts --
export {};
-- base.ts --
export {};
-- app.ts --
import './«ui→a/b/view»/button';
-- linked.ts --
import './«ui→a/b/view»/plain';
",
    );
    sample.project.commit();
    fs::hard_link(sample.project.root().join("linked.ts"), sample.project.beside("twin.ts")).unwrap();
    let plan = Plan::of(&sample.project, &["refactor", "move", "ui", "a/b/view"]);
    (sample, plan)
}

/// Says whether the process died.
fn crash(project: &Project, args: &[&str], step: usize) -> bool {
    let output = Output::of(project.symnav().env("SYMNAV_CRASH_AT", step.to_string()).args(args));
    assert!(matches!(output.code, None | Some(0)), "{output:#?}");
    output.code.is_none()
}

/// Kills the command at each step in turn, until it gets through.
fn crash_at_every_step(sample: &Sample, args: &[&str], start: &Tree, end: &Tree) {
    let project = &sample.project;
    let mut half_done = 0;
    for step in (1..).take_while(|&step| crash(project, args, step)) {
        let left = tree(project.root());
        half_done += usize::from(left != *start && left != *end);
        let notes = project.json(&["search", "base"])["notes"].to_string();
        assert_eq!(notes.contains("rolled back"), step > 1, "step {step}: {notes}");
        assert!(!notes.contains(", but"), "step {step}: {notes}");
        sample.assert_is(start);
        assert_eq!(project.root().join("a").exists(), start == &sample.after, "step {step}");
        assert_eq!(fs::metadata(project.beside("twin.ts")).unwrap().nlink(), 2);
    }
    assert!(half_done >= 3, "only {half_done} kills came between two writes");
    sample.assert_is(end);
}

#[test]
fn a_kill_at_any_step_of_an_apply_or_an_undo_changes_nothing() {
    let (sample, plan) = planned();
    crash_at_every_step(&sample, &["apply", &plan.id], &sample.before, &sample.after);
    crash_at_every_step(&sample, &["undo"], &sample.after, &sample.before);
    sample.project.assert_untouched();
}

/// The rename has been written to `app.py` but not to `lib.py`.
fn half_renamed() -> (Sample, Plan) {
    let sample = Sample::new(GREET);
    let plan = Plan::by_syntax(&sample.project, &["rename", "greet", FRESH]);
    assert!(crash(&sample.project, &["apply", &plan.id], 3));
    let left = tree(sample.project.root());
    assert_eq!((&left["app.py"], &left["lib.py"]), (&sample.after["app.py"], &sample.before["lib.py"]));
    (sample, plan)
}

#[test]
fn the_same_plan_can_be_applied_right_after_a_kill() {
    let (sample, plan) = half_renamed();
    assert!(sample.project.json(&["apply", &plan.id])["notes"].to_string().contains("rolled back"));
    sample.assert_is(&sample.after);
}

#[test]
fn a_command_that_fails_still_tells_of_the_rollback() {
    let (sample, _) = half_renamed();
    assert!(sample.project.expect_error("not_found", &["undo"]).message.contains("rolled back"));
    sample.assert_is(&sample.before);
}

#[test]
fn nothing_is_rolled_back_once_the_user_has_moved_on() {
    type Work = fn(&Project);
    let cases: [(Work, &str); 6] = [
        (|project| project.write("app.py", "mine = 1\n"), "app.py has changed"),
        (|project| project.write("lib.py", "def fresh():\n    return 'hello'\n"), "lib.py has changed"),
        (|project| project.write("new.py", "from lib import fresh\n"), "new.py has changed"),
        (|project| drop(project.git(&["add", "app.py"])), "staged"),
        (Project::commit, "committed"),
        (|project| drop(project.git(&["switch", "--create", "other"])), "checked out"),
    ];
    for (work, found) in cases {
        let (sample, _) = half_renamed();
        // The kernel's clock for files moves in steps, and a write must fall in a later one.
        let probe = sample.project.beside("probe");
        let now = || fs::write(&probe, "now").and_then(|()| fs::metadata(&probe)?.modified()).unwrap();
        let killed = now();
        while now() == killed {}
        work(&sample.project);
        let left = tree(sample.project.root());
        let notes = sample.project.json(&["status"])["notes"].to_string();
        for words in [found, "had written 1 of 2 files (app.py)", "stranded"] {
            assert!(notes.contains(words), "no `{words}` in {notes}");
        }
        assert!(!sample.project.json(&["status"])["notes"].to_string().contains("interrupted"), "it is told once");
        assert_eq!(tree(sample.project.root()), left);
    }
}

#[test]
fn looking_at_the_files_with_git_is_not_moving_on() {
    let (sample, _) = half_renamed();
    sample.project.git(&["status"]);
    sample.project.json(&["status"]);
    sample.assert_is(&sample.before);
}

#[test]
fn only_a_question_in_its_own_workspace_rolls_an_apply_back() {
    let (sample, _) = half_renamed();
    let (project, left) = (&sample.project, tree(sample.project.root()));
    project.write("../elsewhere/symnav.toml", "");
    assert_eq!(project.json(&["-C", "../elsewhere", "status"])["notes"].to_string(), "[]");
    assert!(project.json(&["-C", "..", "status"])["notes"].to_string().contains("may be half written"));
    assert_eq!(tree(project.root()), left);
    project.json(&["status"]);
    sample.assert_is(&sample.before);
}

#[test]
fn a_hard_link_that_was_torn_in_the_middle_of_its_write_is_mended() {
    let (sample, _) = half_renamed();
    fs::hard_link(sample.project.root().join("app.py"), sample.project.beside("twin.py")).unwrap();
    sample.project.write("app.py", "from lib import fresh\n\nfreet()\n");
    sample.project.json(&["status"]);
    sample.assert_is(&sample.before);
}
