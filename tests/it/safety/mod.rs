//! Under default settings nothing leaks, no checkout's own program runs, and no file is hidden in silence.

mod git;
mod namesakes;
mod notebooks;
mod privacy;
mod related;
mod secrets;
mod size;
mod unsearched;
mod unseen;
mod worktrees;

use crate::harness::Project;

/// The text answer of a command that must succeed.
#[track_caller]
fn text(project: &Project, args: &[&str]) -> String {
    let output = project.run(&[&["--timeout", "60"], args].concat());
    assert_eq!(output.code, Some(0), "symnav {args:?}: {output:#?}");
    output.stdout
}

#[track_caller]
fn assert_holds(text: &str, part: &str) {
    assert!(text.contains(part), "no `{part}` in:\n{text}");
}

#[track_caller]
fn blockers(project: &Project, args: &[&str]) -> String {
    project.json(args)["blockers"].to_string()
}

/// Plans an edit that must have no blocker, and applies it.
#[track_caller]
fn apply(project: &Project, args: &[&str]) {
    let plan = project.json(args);
    project.json(&["apply", plan["plan"].as_str().unwrap()]);
}

fn read(project: &Project, path: &str) -> String {
    std::fs::read_to_string(project.root().join(path)).unwrap()
}
