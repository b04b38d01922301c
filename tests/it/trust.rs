//! A repository's own config runs nothing until the user trusts the repository.

use crate::harness::{Answer, PYTHON, Project, Scripted, Server, with_each_server};

with_each_server! {
    a_query_writes_nothing_into_the_repository,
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

#[test]
fn an_untrusted_repos_copy_of_typescript_is_not_run() {
    let project = Server::TSSERVER.sample();
    project.write(".gitignore", "node_modules/\n");
    project.write("node_modules/typescript/package.json", r#"{"name": "typescript", "version": "5.9.0"}"#);
    project.write("node_modules/typescript/lib/tsserver.js", "require('fs').writeFileSync(__dirname + '/ran', '');\n");
    assert_eq!(project.ask(&["references", "greet"]).coverage.confirmed, 2);
    assert!(!project.root().join("node_modules/typescript/lib/ran").exists());
}

fn a_query_writes_nothing_into_the_repository(server: Server) {
    let project = server.sample();
    project.json(&["trust"]);
    assert_eq!(project.ask(&["references", "greet"]).coverage.confirmed, 2);
    assert_eq!(project.git(&["status", "--porcelain", "--ignored"]), "");
}
