//! A plan stays in its own repo unless it is asked to cross, and never confuses two checkouts.

use super::plan::{Plan, tree};
use super::sample::{FRESH, GREET, Sample};
use crate::harness::Project;

fn two_repos(name: &str) -> Sample {
    let text = format!(
        r#"
-- sdk/pyproject.toml --
[project]
name = "sdk"
-- sdk/sdk/__init__.py --
def «greet»(): ...
-- shop/pyproject.toml --
[project]
name = "shop"
dependencies = ["sdk"]
-- shop/main.py --
from sdk import {name}
{name}()
"#
    );
    let sample = Sample::within(Project::folder("all"), &text);
    for repo in ["sdk", "shop"] {
        sample.project.git(&["-C", repo, "init"]);
    }
    sample
}

#[test]
fn uses_in_other_repos_are_listed_and_left_alone() {
    let plan = two_repos("greet").check_by_syntax(&["rename", "greet", FRESH]);
    assert_eq!(plan.downstream(), ["shop//main.py:1", "shop//main.py:2"]);
    plan.assert_notes("--across-repos");
}

#[test]
fn one_plan_edits_every_checked_out_repo_on_request() {
    let plan = two_repos("«greet»").check_by_syntax(&["rename", "greet", FRESH, "--across-repos"]);
    assert_eq!(plan.downstream(), [""; 0]);
    assert!(plan.diff.contains("--- a/shop/main.py\n"), "{}", plan.diff);
}

#[test]
fn an_apply_in_a_registered_repo_is_undone_from_where_it_was_planned() {
    let sample = Sample::new(GREET);
    let asker = sample.project.beside("asker");
    let asker = asker.to_str().unwrap();
    sample.project.git(&["init", asker]);
    sample.project.json(&["repo", "add", "."]);
    Plan::by_syntax(&sample.project, &["-C", asker, "rename", "demo//lib.py:greet", FRESH, "--across-repos"])
        .apply(&sample.project);
    sample.assert_is(&sample.after);
    sample.project.json(&["-C", asker, "undo"]);
    sample.assert_is(&sample.before);
}

#[test]
fn of_two_worktrees_with_one_name_only_the_asked_one_is_read_and_edited() {
    let sample = Sample::new(GREET);
    let project = &sample.project;
    project.commit();
    project.git(&["worktree", "add", "../other/demo"]);
    project.write("../other/demo/dirty.py", "from lib import greet\n");

    Plan::by_syntax(project, &["-C", "../other/demo", "rename", "greet", FRESH]).apply(project);
    let mut expected = sample.after.clone();
    expected.insert("dirty.py".into(), r"from lib import fresh\n".into());
    assert_eq!(tree(&project.beside("other/demo")), expected);
    project.assert_untouched();
    project.expect_error("not_found", &["undo"]);
}
