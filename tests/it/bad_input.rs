//! Wrong options and broken config get a clear message and the right exit status.

use std::io;

use crate::harness::{PYTHON, Project};

#[track_caller]
fn assert_message_names(project: &Project, kind: &str, args: &[&str], words: &[&str]) {
    let message = project.expect_error(kind, args).message;
    for word in words {
        assert!(message.contains(word), "no `{word}` in: {message}");
    }
}

#[test]
fn a_symbol_with_no_uses_is_an_answer() {
    let project = Project::new(&[("lib.py", PYTHON.library)]);
    let answer = project.ask(&["references", "greet"]);
    assert_eq!((answer.total, answer.coverage.complete), (0, true), "{answer:#?}");
}

#[test]
fn a_bad_option_is_named() {
    let project = PYTHON.sample();
    let cases: [(&[&str], &[&str]); 9] = [
        (&["references", "greet", "--dry-run"], &["--dry-run"]),
        (&["references"], &["TARGET"]),
        (&["refrences", "greet"], &["refrences"]),
        (&["references", "greet", "--limit", "many"], &["many"]),
        (&["references", "greet", "--timeout", "0"], &["timeout"]),
        (&["references", "greet", "--sources", "grep"], &["grep", "lsp", "syntax"]),
        (&["callers", "greet", "--depth", "11"], &["depth", "10"]),
        (&["callers", "greet", "--depth", "0"], &["depth"]),
        (&["callees", "greet", "--depth", "0"], &["depth"]),
    ];
    for (args, words) in cases {
        assert_message_names(&project, "usage", args, words);
    }
}

#[test]
fn an_empty_target_is_bad_usage() {
    assert_message_names(&PYTHON.sample(), "usage", &["references", ""], &["target"]);
}

#[test]
fn a_missing_folder_is_named() {
    assert_message_names(&PYTHON.sample(), "usage", &["-C", "nowhere", "status"], &["nowhere"]);
}

#[test]
fn without_json_an_error_goes_to_standard_error() {
    let project = PYTHON.sample();
    for (argument, code) in [("missing_name", 1), ("--dry-run", 2)] {
        let output = project.run(&["references", argument]);
        assert_eq!((output.code, output.stdout.as_str()), (Some(code), ""), "{output:#?}");
        assert!(output.stderr.contains(argument), "{output:#?}");
    }
}

#[test]
fn a_broken_config_is_reported_with_its_file_and_line() {
    let project = PYTHON.sample();
    let cases: [(&str, &[&str]); 4] = [
        ("# Settings.\nignore = = 1\n", &["symnav.toml:2"]),
        ("\n\nignore = 7\n", &["symnav.toml:3"]),
        ("\nignroe = []\n", &["symnav.toml:2", "ignroe", "ignore"]),
        ("\nservers.python = 'jedi'\n", &["symnav.toml:2", "jedi", "pyright", "ty"]),
    ];
    for (config, words) in cases {
        project.write("symnav.toml", config);
        assert_message_names(&project, "config", &["references", "greet"], words);
    }
}

#[test]
fn a_broken_server_config_is_reported_with_its_file_and_line() {
    // No daemon starts with this config.
    let project = PYTHON.sample().without_daemon();
    project.configure_server("mine", "languages = ['python']\ncomand = 'mine'\n");
    assert_message_names(&project, "config", &["references", "greet"], &["mine.toml:2", "comand"]);
}

#[test]
fn an_unknown_server_in_the_environment_is_named() {
    let project = PYTHON.sample().with_variable(PYTHON.variable, "jedi");
    assert_message_names(&project, "config", &["references", "greet"], &[PYTHON.variable, "jedi", "pyright"]);
}

#[test]
fn a_broken_manifest_does_not_stop_the_answer() {
    let project = PYTHON.sample();
    project.write("pyproject.toml", "[project\n");
    project.write("package.json", "{");
    project.write("tsconfig.json", r#"{"extends": "./tsconfig.json"}"#);
    assert_eq!(project.ask(&["references", "greet"]).places(), PYTHON.places_in(&["app"]));
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let project = PYTHON.sample();
    let (reader, writer) = io::pipe().unwrap();
    drop(reader);
    let output = project.symnav().args(["references", "greet"]).stdout(writer).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    assert_eq!(output.status.code(), Some(0));
}
