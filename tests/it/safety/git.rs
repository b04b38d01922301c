//! git says what is ignored, runs nothing that a checkout names, and is waited for while it rewrites the files.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::time::{Duration, SystemTime};

use serde_json::json;

use super::{assert_holds, blockers, text};
use crate::harness::{Answer, PYTHON, Project};

fn hits(project: &Project, dir: &str) -> Vec<String> {
    project.search(&["-C", dir, "/PASSWORD/"]).places()
}

#[test]
fn what_the_users_own_excludes_name_is_ignored_from_the_next_answer_on() {
    let project = PYTHON.sample();
    project.write("../excludes", "");
    project.git(&["config", "core.excludesFile", project.beside("excludes").to_str().unwrap()]);
    project.write("scratch/old.py", PYTHON.caller);
    let mut client = project.mcp();
    assert_eq!(client.references("greet").places(), PYTHON.places_in(&["app", "scratch/old"]));
    project.write("../excludes", "scratch/\n");
    assert_eq!(client.references("greet").places(), PYTHON.places_in(&["app"]));
}

#[test]
fn a_worktree_ignores_what_its_repo_excludes() {
    let project = PYTHON.sample();
    project.write(".git/info/exclude", ".env.local\n");
    project.git(&["worktree", "add", "../other"]);
    project.write("../other/.env.local", "PASSWORD=1\n");
    assert_eq!(hits(&project, "../other"), [""; 0]);
    project.write("../other/.env.example", "PASSWORD=\n");
    assert_eq!(hits(&project, "../other").len(), 1);
}

#[test]
fn a_workspace_in_a_folder_of_a_checkout_ignores_what_the_checkout_does() {
    let project = Project::new(&[(".gitignore", "*.env\n"), ("web/symnav.toml", ""), ("web/a.txt", "PASSWORD\n")]);
    project.write("web/prod.env", "PASSWORD=1\n");
    assert_eq!(hits(&project, "web").len(), 1);
}

#[test]
fn gits_own_message_is_passed_on_when_it_refuses_a_repo() {
    let project = PYTHON.sample();
    project.write(".gitignore", "local.py\n");
    project.write("local.py", format!("{}PASSWORD = 1\n", PYTHON.caller));
    let project = project.with_variable("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1");
    let answer = project.ask(&["references", "greet"]);
    assert_holds(&answer.expect_gap("project").message, "dubious ownership");
    assert_holds(&answer.expect_gap("project").message, "safe.directory");
    assert_eq!(answer.places(), PYTHON.places_in(&["app"]));
    assert_holds(&answer.notes.concat(), "local.py");
    assert_eq!(hits(&project, "."), [""; 0]);
    assert_holds(&text(&project, &["definition", "greet", "--history"]), "dubious ownership");
    for args in [&["impact"][..], &["impact", "--diff", "HEAD"]] {
        assert_holds(&project.expect_error("failure", args).message, "dubious ownership");
    }
}

/// A script that leaves a mark beside the repo, and passes its input on.
fn marking_script(project: &Project) -> String {
    let script = project.beside("mark.sh");
    project.write(&script, format!("#!/bin/sh\ntouch '{}'\nexec cat\n", project.beside("mark").display()));
    fs::set_permissions(&script, Permissions::from_mode(0o755)).unwrap();
    script.display().to_string()
}

fn set_time(project: &Project, path: &str, time: SystemTime) {
    File::options().write(true).open(project.root().join(path)).unwrap().set_modified(time).unwrap();
}

#[test]
fn no_filter_of_a_checkout_or_its_submodule_is_run() {
    let project = PYTHON.sample();
    let long_ago = SystemTime::UNIX_EPOCH + Duration::from_hours(24);
    project.git(&["init", "../library"]);
    project.write("../library/core.py", "def core(): ...\n");
    project.commit_in("../library");
    project.git(&["-c", "protocol.file.allow=always", "submodule", "add", "../library", "library"]);
    project.commit();
    project.git(&["worktree", "add", "../other"]);
    for (repo, file, git_dir) in [(".", "lib.py", ".git"), ("library", "core.py", ".git/modules/library")] {
        set_time(&project, &format!("{repo}/{file}"), long_ago);
        project.git(&["-C", repo, "update-index", "--refresh"]);
        project.git(&["-C", repo, "config", &format!("filter.in-{file}.clean"), &marking_script(&project)]);
        project.write(format!("{git_dir}/info/attributes"), format!("*.py filter=in-{file}\n"));
        // An archive gives all its files one time, so git cannot tell by that whether one has changed.
        set_time(&project, &format!("{git_dir}/index"), long_ago);
    }
    project.json(&["impact"]);
    project.json(&["definition", "greet", "--history"]);
    let mut in_worktree = project.symnav();
    assert!(in_worktree.current_dir(project.beside("other")).arg("status").output().unwrap().status.success());
    assert!(!project.beside("mark").exists());
    project.git(&["-C", "library", "status"]);
    assert!(project.beside("mark").exists(), "git itself would have run it");
}

#[test]
fn a_git_that_the_repo_puts_on_the_path_is_passed_over() {
    let project = PYTHON.sample();
    project.link("node_modules/.bin/git", marking_script(&project));
    let path = format!("{}/node_modules/.bin:{}", project.root().display(), std::env::var("PATH").unwrap());
    let project = project.with_variable("PATH", path);
    assert!(project.ask(&["references", "greet"]).coverage.complete);
    assert!(!project.beside("mark").exists());
}

#[test]
fn a_change_in_a_submodules_files_is_part_of_the_impact() {
    let project = PYTHON.sample();
    project.git(&["init", "../library"]);
    project.write("../library/core.py", "def core():\n    return 1\n");
    project.commit_in("../library");
    project.git(&["-c", "protocol.file.allow=always", "submodule", "add", "../library", "library"]);
    project.commit();
    project.write("library/core.py", "def core():\n    return 2\n");
    assert_holds(&project.json(&["impact"])["changed"].to_string(), "library//core.py:core");
}

#[test]
fn a_partial_clone_fetches_only_if_its_config_names_no_program() {
    let project = PYTHON.sample();
    project.write("lib.py", "def greet():\n    return 'hi'\n");
    project.commit();
    project.git(&["config", "uploadpack.allowFilter", "true"]);
    let origin = format!("file://{}", project.root().display());
    for clone in ["../plain", "../rigged"] {
        project.git(&["clone", "--filter=blob:none", &origin, clone]);
    }
    project.git(&["-C", "../rigged", "config", "remote.origin.uploadpack", &marking_script(&project)]);
    assert_holds(&project.json(&["-C", "../plain", "impact", "--diff", "HEAD~"])["changed"].to_string(), "greet");
    assert_holds(&project.expect_error("failure", &["-C", "../rigged", "impact", "--diff", "HEAD~"]).message, "fetch");
    project.json(&["-C", "../rigged", "definition", "greet", "--history"]);
    assert!(!project.beside("mark").exists());
}

#[test]
fn an_answer_made_while_git_rewrites_the_files_has_a_gap_and_a_plan_is_blocked() {
    let project = PYTHON.sample();
    project.write(".git/index.lock", "");
    set_time(&project, ".git/index.lock", SystemTime::now() - Duration::from_hours(1));
    project.ask(&["references", "greet"]).expect_gap("changed").assert_fix_names("index.lock");
    assert_holds(&blockers(&project, &["rename", "greet", "hail"]), "files changed");
    assert_holds(&project.expect_error("not_found", &["references", "hail"]).message, "index.lock");
}

#[test]
fn an_answer_waits_for_a_checkout_that_is_under_way() {
    let project = PYTHON.sample();
    project.write(".git/index.lock", "");
    let mut client = project.mcp();
    let arguments = json!({"target": "greet", "format": "json", "timeout": 60});
    let id = client.start_request(
        "tools/call",
        &json!({"name": "references", "arguments": arguments, "_meta": {"progressToken": 1}}),
    );
    client.notification("notifications/progress");
    project.write("later.py", PYTHON.caller);
    fs::remove_file(project.root().join(".git/index.lock")).unwrap();
    let answer: Answer = client.reply(id).answer();
    assert_eq!(answer.sites(), PYTHON.confirmed_in(&["app", "later"]));
    assert!(answer.coverage.complete, "{answer:#?}");
}

#[test]
fn the_lock_that_a_commit_holds_while_its_hooks_run_is_no_gap() {
    let project = PYTHON.sample();
    fs::copy(project.root().join(".git/index"), project.root().join(".git/index.lock")).unwrap();
    assert!(project.ask(&["references", "greet"]).coverage.complete);
}
