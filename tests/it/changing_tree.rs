//! A change on disk is in the very next answer of a process that was already running.

use std::fs;

use crate::harness::{PYTHON, Project, Server, with_each_server};

with_each_server! {
    an_edit_is_in_the_next_answer,
    created_moved_and_deleted_files_are_in_the_next_answer,
    a_branch_switch_is_in_the_next_answer,
    an_edit_to_a_file_without_the_name_changes_what_a_use_means,
}

fn an_edit_is_in_the_next_answer(server: Server) {
    let (project, language) = (server.sample(), server.language);
    project.write(language.file("later"), "\n");
    let mut client = project.mcp();
    assert_eq!(client.references("greet").sites(), language.confirmed_in(&["app"]));

    project.write(language.file("later"), language.caller);
    assert_eq!(client.references("greet").sites(), language.confirmed_in(&["app", "later"]));

    project.write(language.file("lib"), "\n".repeat(10) + language.library);
    let answer = client.references("greet");
    assert_eq!(answer.symbol.line, 11);
    assert_eq!(answer.sites(), language.confirmed_in(&["app", "later"]));

    project.write(language.file("app"), "\n");
    assert_eq!(client.references("greet").sites(), language.confirmed_in(&["later"]));
}

fn created_moved_and_deleted_files_are_in_the_next_answer(server: Server) {
    let (project, language) = (server.sample(), server.language);
    let path = |stem| project.root().join(language.file(stem));
    let mut client = project.mcp();
    assert_eq!(client.references("greet").sites(), language.confirmed_in(&["app"]));

    project.write(path("created"), language.caller);
    assert_eq!(client.references("greet").sites(), language.confirmed_in(&["app", "created"]));

    fs::rename(path("app"), path("moved")).unwrap();
    assert_eq!(client.references("greet").sites(), language.confirmed_in(&["created", "moved"]));

    fs::remove_file(path("created")).unwrap();
    assert_eq!(client.references("greet").sites(), language.confirmed_in(&["moved"]));
}

fn a_branch_switch_is_in_the_next_answer(server: Server) {
    let (project, language) = (server.sample(), server.language);
    project.git(&["switch", "--create", "feature"]);
    project.write(language.file("app"), "\n");
    project.write(language.file("feature"), language.caller);
    project.commit();
    let mut client = project.mcp();
    assert_eq!(client.references("greet").sites(), language.confirmed_in(&["feature"]));

    project.git(&["switch", "main"]);
    assert_eq!(client.references("greet").sites(), language.confirmed_in(&["app"]));
}

/// No query opens `factory`, so only news of the change can keep the server's view of it current.
fn an_edit_to_a_file_without_the_name_changes_what_a_use_means(server: Server) {
    let (stores, factory, user) = match server.language.extension {
        "py" => (
            "class Disk:\n    def flush(self): ...\n\nclass Memory:\n    def flush(self): ...\n",
            "import stores\n\ndef make() -> stores.STORE:\n    return stores.STORE()\n",
            "from factory import make\n\nmake().flush()\n",
        ),
        _ => (
            "export class Disk { path = ''; flush() {} }\nexport class Memory { size = 0; flush() {} }\n",
            "import * as stores from './stores';\n\nexport const make = () => new stores.STORE();\n",
            "import { make } from './factory';\n\nmake().flush();\n",
        ),
    };
    let (project, language) = (server.sample(), server.language);
    project.write(language.file("stores"), stores);
    project.write(language.file("factory"), factory.replace("STORE", "Memory"));
    project.write(language.file("user"), user);
    let mut client = project.mcp();
    assert_eq!(client.references("Disk.flush").sites(), [""; 0]);

    project.write(language.file("factory"), factory.replace("STORE", "Disk"));
    assert_eq!(client.references("Disk.flush").sites(), [language.file("user") + ":3:8 confirmed"]);
}

#[test]
fn an_edit_that_keeps_the_size_and_the_time_is_noticed() {
    let project = Server::TY.sample();
    let path = project.root().join("later.py");
    project.write(&path, PYTHON.caller.replace("greet", "other"));
    let modified = fs::metadata(&path).unwrap().modified().unwrap();
    let mut client = project.mcp();
    assert_eq!(client.references("greet").sites(), PYTHON.confirmed_in(&["app"]));

    project.write(&path, PYTHON.caller);
    fs::File::open(&path).unwrap().set_modified(modified).unwrap();
    assert_eq!(client.references("greet").sites(), PYTHON.confirmed_in(&["app", "later"]));
}

#[test]
fn a_changed_ignore_file_is_in_the_next_answer() {
    let project = Server::TY.sample();
    project.write(".gitignore", "draft.py\n");
    project.write("draft.py", PYTHON.caller);
    let mut client = project.mcp();
    assert_eq!(client.references("greet").sites(), PYTHON.confirmed_in(&["app"]));

    project.write(".gitignore", "");
    assert_eq!(client.references("greet").sites(), PYTHON.confirmed_in(&["app", "draft"]));
}

#[test]
fn a_changed_tsconfig_is_in_the_next_answer() {
    let mapping_to = |file| format!(r#"{{"compilerOptions": {{"paths": {{"@lib": ["./{file}"]}}}}}}"#);
    let project = Project::new(&[
        ("tsconfig.json", &mapping_to("old.ts")),
        ("old.ts", "export function greet() {}\n"),
        ("new.ts", "export function greet() {}\n"),
        ("app.ts", "import { greet } from '@lib';\n"),
    ]);
    let mut client = project.mcp();
    assert_eq!(client.references("new.ts:greet").sites(), [""; 0]);

    project.write("tsconfig.json", mapping_to("new.ts"));
    assert_eq!(client.references("new.ts:greet").sites(), ["app.ts:1:10 confirmed"]);
}
