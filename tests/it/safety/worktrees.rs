//! A linked worktree is a workspace of its own.

use serde_json::json;

use super::{apply, assert_holds, read, text};
use crate::harness::{PYTHON, Project};

const INSIDE: &str = ".claude/worktrees/x";

fn with_worktree(is_ignored: bool) -> Project {
    let project = PYTHON.sample();
    project.write(".git/info/exclude", if is_ignored { ".claude/worktrees/\n" } else { "" });
    project.git(&["worktree", "add", INSIDE]);
    project
}

#[test]
fn a_worktree_is_no_part_of_the_checkout_around_it() {
    for is_ignored in [true, false] {
        let project = with_worktree(is_ignored);
        let answer = project.ask(&["references", "greet"]);
        assert_eq!((&*answer.symbol.repo, answer.sites()), ("demo", PYTHON.confirmed_in(&["app"])));
        assert!(answer.coverage.complete && answer.notes.is_empty(), "{answer:#?}");
        assert_eq!(project.ask(&["references", "lib#greet", "--scope", "repo"]).symbol.repo, "demo");
    }
}

#[test]
fn a_target_in_another_worktree_is_answered_there() {
    let project = with_worktree(true);
    project.git(&["worktree", "add", "../beside"]);
    for (folder, name) in [(INSIDE, "x"), ("../beside", "beside")] {
        project.write(format!("{folder}/new.py"), PYTHON.caller);
        let absolute = project.root().join(folder).canonicalize().unwrap().display().to_string();
        for target in
            [format!("{folder}/lib.py:greet"), format!("{absolute}/new.py:3:1"), format!("{name}//lib.py:greet")]
        {
            let answer = project.ask(&["references", &target]);
            assert_eq!(
                (&*answer.symbol.repo, answer.sites()),
                (name, PYTHON.confirmed_in(&["app", "new"])),
                "{target}"
            );
        }
    }
    let main = format!("{}/lib.py:greet", project.root().display());
    assert_eq!(project.ask(&["-C", INSIDE, "references", &main]).sites(), PYTHON.confirmed_in(&["app"]));
}

#[test]
fn an_edit_with_a_target_in_a_worktree_writes_only_there() {
    let project = with_worktree(true);
    apply(&project, &["rename", &format!("{INSIDE}/lib.py:greet"), "hail"]);
    apply(&project, &["refactor", "move", &format!("{INSIDE}/lib.py"), &format!("{INSIDE}/words.py")]);
    assert_eq!(read(&project, &format!("{INSIDE}/app.py")), "from words import hail\n\nhail()\n");
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[test]
fn an_answer_says_which_checkout_it_is_for_once_another_holds_changes() {
    for commits in [false, true] {
        let project = with_worktree(true);
        let mut client = project.mcp();
        assert!(!client.call("impact", &json!({})).text.contains("worktree"));
        project.write(format!("{INSIDE}/lib.py"), "def greet():\n    return 'hi'\n");
        if commits {
            project.commit_in(INSIDE);
        }
        let unaimed = client.call("impact", &json!({})).text;
        assert_holds(&unaimed, &format!("the checkout at {},", project.root().display()));
        assert_holds(&unaimed, INSIDE);
        assert!(!client.call("impact", &json!({"dir": "."})).text.contains("worktree"));
        assert_holds(&text(&project, &["-C", INSIDE, "impact", "--diff", "main"]), "greet");
    }
}

#[test]
fn a_symbol_that_only_a_worktree_has_is_not_found_with_a_word_about_it() {
    let project = with_worktree(true);
    project.write(format!("{INSIDE}/new.py"), "def brand_new(): ...\n");
    assert_holds(&project.expect_error("not_found", &["references", "brand_new"]).message, INSIDE);
}
