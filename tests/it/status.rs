//! `status` says what is covered and which servers run.

use serde_json::{Value, json};

use crate::harness::{Client, PYTHON, Project, Server, TYPESCRIPT};

#[track_caller]
fn language<'a>(status: &'a Value, name: &str) -> &'a Value {
    let mut languages = status["languages"].as_array().into_iter().flatten();
    languages.find(|it| it["language"] == name).unwrap_or_else(|| panic!("no {name} in {status:#}"))
}

fn running_servers(client: &mut Client) -> Vec<Value> {
    let status = client.call("status", &json!({"format": "json"})).json();
    status["servers"].as_array().unwrap().iter().map(|server| server["name"].clone()).collect()
}

fn server_for(project: &Project, name: &str) -> Value {
    language(&project.json(&["status"]), name)["server"].clone()
}

#[test]
fn the_repo_and_its_served_files_are_counted() {
    let status = PYTHON.sample().json(&["status"]);
    assert_eq!(status["repos"][0]["name"], "demo");
    let python = language(&status, "python");
    assert_eq!((&python["files"], &python["served"]), (&json!(2), &json!(2)));
}

#[test]
fn a_language_with_no_server_comes_with_the_install_command() {
    let project = PYTHON.sample().without_servers();
    assert_eq!(language(&project.json(&["status"]), "python")["served"], 0);
    let output = project.run(&["status"]);
    assert!(output.stdout.contains("symnav servers install"), "{output:#?}");
}

#[test]
fn only_the_server_that_a_query_needs_is_started() {
    let project = PYTHON.sample();
    project.write("web/index.ts", "export const port = 80;\n");
    let mut client = project.mcp();
    assert_eq!(running_servers(&mut client), [""; 0]);

    client.references("greet");
    assert_eq!(running_servers(&mut client), ["ty"]);
}

#[test]
fn the_fast_servers_are_the_default() {
    assert_eq!(server_for(&PYTHON.sample(), "python"), "ty");
    assert_eq!(server_for(&TYPESCRIPT.sample(), "typescript"), "tsgo");
}

#[test]
fn each_compiled_language_has_its_server_by_default() {
    let servers = [
        ("rust", Server::RUST_ANALYZER),
        ("go", Server::GOPLS),
        ("c", Server::CLANGD_FOR_C),
        ("cpp", Server::CLANGD_FOR_CPP),
    ];
    for (name, server) in servers {
        assert_eq!(server_for(&server.language.sample(), name), server.name);
    }
}

#[test]
fn the_config_chooses_a_server_and_the_environment_overrules_it() {
    let project = PYTHON.sample();
    project.write("symnav.toml", "servers.python = 'pyright'\n");
    assert_eq!(server_for(&project, "python"), "pyright");
    assert_eq!(server_for(&project.served_by(Server::TY), "python"), "ty");
}

#[test]
fn javascript_follows_typescript_unless_it_has_a_choice_of_its_own() {
    let project = Project::new(&[("app.js", "let x;\n")]).served_by(Server::TSSERVER);
    assert_eq!(server_for(&project, "javascript"), "typescript-language-server");
    assert_eq!(server_for(&project.with_variable("SYMNAV_SERVER_JAVASCRIPT", "tsgo"), "javascript"), "tsgo");
}
