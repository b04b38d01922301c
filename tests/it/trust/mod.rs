//! Nothing that a repository supplies or chooses runs until the user trusts that repository.

mod repos;
mod rust;
mod servers;

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::{env, fs};

use crate::harness::{Answer, PYTHON, Project, Scripted, Server, with_each_server};

with_each_server! {
    a_query_writes_nothing_into_the_repository,
}

/// Writes a script that leaves the marker, and goes on with `rest`.
fn plant(project: &Project, path: &str, rest: &str) {
    write_script(project, path, &format!(": > '{}'\n{rest}", project.beside("marker").display()));
}

fn write_script(project: &Project, path: &str, text: &str) {
    project.write(path, format!("#!/bin/sh\n{text}\n"));
    fs::set_permissions(project.root().join(path), PermissionsExt::from_mode(0o755)).unwrap();
}

/// Whether the marker has been left since this was last asked.
fn has_run(project: &Project) -> bool {
    fs::remove_file(project.beside("marker")).is_ok()
}

/// The project's `PATH`, with `folder` first.
fn path_with(project: &Project, folder: &Path) -> OsString {
    let command = project.symnav();
    let path = command.get_envs().find_map(|(name, value)| value.filter(|_| name == "PATH")).unwrap();
    env::join_paths([folder.to_owned()].into_iter().chain(env::split_paths(path))).unwrap()
}

/// Asks without trust and then with it, and returns the first answer. Only the second may leave the marker, and must.
#[track_caller]
fn assert_runs_only_with_trust(project: &Project) -> Answer {
    let untrusted = project.ask(&["references", "greet"]);
    assert!(!has_run(project), "it ran without trust: {untrusted:#?}");
    project.json(&["trust"]);
    let trusted = project.ask(&["references", "greet"]);
    assert!(has_run(project), "it does not run even with trust: {trusted:#?}");
    untrusted
}

#[track_caller]
fn assert_whole(answer: &Answer, server: Server) {
    assert_eq!(answer.sites(), server.language.confirmed_in(&["app"]));
    assert!(answer.coverage.complete, "{answer:#?}");
}

/// The sample project, whose `symnav.toml` replaces ty's command with a scripted server.
fn project_with_its_own_server() -> (Project, Scripted) {
    let project = PYTHON.sample();
    let server = Scripted::new(&project, "Healthy");
    project.write("symnav.toml", format!("[server.ty]\n{}", server.config()));
    (project, server)
}

fn asks_for_trust(answer: &Answer) -> bool {
    answer.notes.iter().any(|note| note.contains("symnav trust"))
}

#[test]
fn a_repos_own_server_runs_only_while_the_repo_is_trusted() {
    let (project, server) = project_with_its_own_server();
    let observe = || {
        let answer = project.ask(&["references", "greet"]);
        assert_eq!(answer.sites(), PYTHON.confirmed_in(&["app"]));
        (asks_for_trust(&answer), server.launches())
    };
    assert_eq!(observe(), (true, 0));

    project.json(&["trust"]);
    assert_eq!(observe(), (false, 1));

    project.json(&["trust", "--revoke"]);
    assert_eq!(observe(), (true, 1));
}

#[test]
fn trust_reaches_a_process_that_is_already_running() {
    let (project, server) = project_with_its_own_server();
    let mut client = project.mcp();
    assert!(asks_for_trust(&client.references("greet")));

    project.json(&["trust"]);
    assert!(!asks_for_trust(&client.references("greet")));
    assert_eq!(server.launches(), 1);
}

#[test]
fn trusting_one_repo_does_not_trust_its_neighbour() {
    let (project, server) = project_with_its_own_server();
    project.git(&["init", "../neighbour"]);
    project.json(&["-C", "../neighbour", "trust"]);
    assert!(asks_for_trust(&project.ask(&["references", "greet"])));
    assert_eq!(server.launches(), 0);
}

#[test]
fn an_untrusted_repo_cannot_choose_a_server_that_it_defines() {
    let project = PYTHON.sample();
    let server = Scripted::new(&project, "Healthy");
    project.write("symnav.toml", format!("servers.python = 'own'\n[server.own]\n{}", server.config()));
    let answer = project.ask(&["references", "greet"]);
    assert_eq!(answer.sites(), PYTHON.confirmed_in(&["app"]));
    assert!(asks_for_trust(&answer), "{answer:#?}");
    assert_eq!(server.launches(), 0);
}

#[test]
fn an_untrusted_repo_may_ignore_paths() {
    let project = PYTHON.sample();
    project.write("vendored/copy.py", PYTHON.caller);
    project.write("symnav.toml", "ignore = ['vendored/**']\n");
    project.commit();
    let answer = project.ask(&["references", "greet"]);
    assert_eq!(answer.sites(), PYTHON.confirmed_in(&["app"]));
    assert!(!asks_for_trust(&answer), "{answer:#?}");
}

fn a_query_writes_nothing_into_the_repository(server: Server) {
    let project = server.sample();
    project.json(&["trust"]);
    assert_eq!(project.ask(&["references", "greet"]).coverage.confirmed, 2);
    assert_eq!(project.git(&["status", "--porcelain", "--ignored"]), "");
}
