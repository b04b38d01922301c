//! Trust belongs to the repository whose code would run.

use super::{has_run, plant};
use crate::daemon::Shared;
use crate::harness::processes::wait_until_gone;
use crate::harness::{PYTHON, Project, Scripted, Server};

/// The sample, with a committed virtual environment whose interpreter leaves the marker. Every copy has it too.
fn sample() -> Project {
    let project = Server::PYRIGHT.sample();
    project.write(".venv/pyvenv.cfg", "home = /usr/bin\n");
    plant(&project, ".venv/bin/python", "exec python3 \"$@\"");
    project.commit();
    project
}

/// Whether an interpreter runs for a question about the copy in the repo `name`, asked in `dir`.
#[track_caller]
fn runs(project: &Project, dir: &str, name: &str) -> bool {
    let answer = project.ask(&["-C", dir, "references", &format!("{name}//lib.py:greet"), "--scope", name]);
    assert_eq!(answer.coverage.confirmed, 2, "{answer:#?}");
    has_run(project)
}

fn trust(project: &Project, dir: &str) {
    project.json(&["-C", dir, "trust"]);
}

/// The sample with a server that starts only with trust, which is quick to tell who has it.
fn sample_that_needs_trust() -> Project {
    let project = Server::TY.sample();
    project.configure_server("ty", "trusted_only = true");
    project
}

/// The fix of the gap `untrusted`, or nothing if the server was started.
#[track_caller]
fn lack(project: &Project, dir: &str, name: &str) -> Option<String> {
    let answer = project.ask(&["-C", dir, "references", &format!("{name}//lib.py:greet"), "--scope", name]);
    (answer.coverage.confirmed == 0).then(|| answer.expect_gap("untrusted").fix.clone().unwrap())
}

fn command_for(project: &Project, dir: &str) -> String {
    format!("symnav -C {} trust", project.root().join(dir).canonicalize().unwrap().display())
}

#[test]
fn an_added_repo_runs_by_its_own_trust_whoever_asks() {
    let project = sample();
    project.git(&["clone", ".", "../other"]);
    project.json(&["repo", "add", "../other"]);
    trust(&project, ".");
    assert!(!runs(&project, ".", "other"));

    project.json(&["trust", "--revoke"]);
    trust(&project, "../other");
    assert!(runs(&project, ".", "other"));
}

#[test]
fn a_workspaces_own_settings_for_a_server_do_not_reach_a_repo_that_it_names() {
    let project = sample();
    project.git(&["clone", ".", "../other"]);
    let settings = "repos = ['../other']\nserver.pyright.settings.python.pythonPath = '${interpreter}'\n";
    project.write("symnav.toml", settings);
    trust(&project, ".");
    assert!(!runs(&project, ".", "other"));
    trust(&project, "../other");
    assert!(runs(&project, ".", "other"));
}

#[test]
fn an_environment_in_another_repo_needs_that_repos_trust() {
    let project = sample();
    project.git(&["clone", ".", "../other"]);
    project.git(&["rm", "-r", ".venv"]);
    trust(&project, ".");
    project.link(".venv", "../other/.venv");
    assert!(!runs(&project, ".", "demo"));

    std::fs::remove_file(project.root().join(".venv")).unwrap();
    let active = project.beside("other/.venv");
    let project = project.with_variable("VIRTUAL_ENV", active);
    assert!(!runs(&project, ".", "demo"));
    trust(&project, "../other");
    assert!(runs(&project, ".", "demo"));
}

#[test]
fn a_checkout_vouches_for_its_submodules_and_not_for_a_clone_inside_it() {
    let project = sample_that_needs_trust();
    project.git(&["clone", ".", "../upstream"]);
    project.git(&["-c", "protocol.file.allow=always", "submodule", "add", "../upstream", "part"]);
    trust(&project, ".");
    assert_eq!(lack(&project, ".", "part"), None);

    project.git(&["clone", "../upstream", "stranger"]);
    assert_eq!(lack(&project, ".", "stranger"), Some(command_for(&project, "stranger")));
    assert_eq!(lack(&project, ".", "demo"), Some(command_for(&project, "stranger")), "its server would read the clone");
    trust(&project, "stranger");
    assert_eq!(lack(&project, ".", "stranger"), None);
}

#[test]
fn a_folder_of_repos_vouches_for_them_only_as_the_workspace() {
    let project = sample_that_needs_trust();
    project.git(&["clone", ".", "../all/one"]);
    // This is all that the first release wrote.
    project.write(
        project.home().join("trust.json"),
        format!(r#"{{"format": 1, "roots": [{:?}]}}"#, project.beside("all")),
    );
    assert_eq!(lack(&project, "../all", "one"), None);
    assert_eq!(lack(&project, "../all/one", "one").as_deref(), Some("symnav trust"));

    project.json(&["-C", "../all/one", "trust", "--revoke"]);
    assert_eq!(lack(&project, "../all", "one"), Some(command_for(&project, "../all/one")));
}

#[test]
fn a_worktree_has_its_repos_trust_and_a_folder_that_only_claims_to_be_one_has_none() {
    let project = sample_that_needs_trust();
    project.git(&["worktree", "add", "../real"]);
    for file in [".git", "lib.py", "app.py"] {
        project.write(format!("../forged/{file}"), std::fs::read(project.beside("real").join(file)).unwrap());
    }
    let is_trusted = |dir: &str| project.json(&["-C", dir, "status"])["trusted"] == true;
    assert!(!is_trusted("../real"));
    trust(&project, ".");
    assert_eq!(lack(&project, "../real", "real"), None);
    assert!(is_trusted("../real") && !is_trusted("../forged"));

    project.json(&["-C", "../real", "trust", "--revoke"]);
    assert!(!is_trusted("../real") && is_trusted("."));
}

#[test]
fn the_daemon_carries_no_trust_from_one_workspace_to_another() {
    let project = Shared::new(sample_that_needs_trust());
    project.git(&["clone", ".", "../all/one"]);
    trust(&project, "../all");
    assert_eq!(lack(&project, "../all", "one"), None);
    assert_eq!(lack(&project, "../all/one", "one").as_deref(), Some("symnav trust"));
}

#[test]
fn a_revoke_ends_the_servers_that_had_the_trust_even_in_the_middle_of_a_question() {
    let (project, server) = Scripted::sample("Holds");
    project.configure_server("scripted", &format!("{}trusted_only = true\n", server.config()));
    let project = Shared::new(project);
    trust(&project, ".");
    let mut client = project.mcp();
    let call = client.start_references("greet");
    server.wait_for_held_request();
    let id = project.json(&["daemon", "status"])["servers"][0]["pid"].as_u64().unwrap();

    project.json(&["trust", "--revoke"]);
    wait_until_gone(&[id.try_into().unwrap()]);
    let answer = client.reply(call).answer();
    assert_eq!(answer.places(), PYTHON.places_in(&["app"]));
    assert!(answer.expect_gap("server_failed").message.contains("taken back"), "{answer:#?}");
    client.references("greet").expect_gap("untrusted");
    assert_eq!(server.launches(), 1);
}
