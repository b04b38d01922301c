//! `diagnostics` gives current errors, and tells "no errors" from "not checked".

use serde::Deserialize;
use serde_json::{Value, json};

use crate::dependencies::assert_leads_outside;
use crate::harness::{Client, Gap, PYTHON, Project, QUERY_TIMEOUT, Server, with_each_quick_build, with_each_server};

with_each_server! {
    errors_come_and_go_with_edits,
}

with_each_quick_build! {
    errors_come_and_go_with_edits_to_a_build,
}

#[derive(Debug, Deserialize)]
struct Report {
    results: Vec<Diagnostic>,
    checked: usize,
    not_checked: Vec<NotChecked>,
    coverage: Coverage,
}

#[derive(Debug, Deserialize)]
struct Diagnostic {
    repo: String,
    path: String,
    line: usize,
    column: usize,
    severity: String,
    message: String,
    code: Value,
    text: String,
}

#[derive(Debug, Deserialize)]
struct NotChecked {
    path: String,
    reason: String,
}

#[derive(Debug, Deserialize)]
struct Coverage {
    complete: bool,
    gaps: Vec<Gap>,
}

impl Report {
    #[track_caller]
    fn from_json(json: &Value) -> Self {
        Self::deserialize(json).unwrap_or_else(|error| panic!("{error} in the answer {json:#}"))
    }

    #[track_caller]
    fn of(client: &mut Client, path: &str) -> Self {
        let arguments = json!({"paths": [path], "format": "json", "timeout": QUERY_TIMEOUT});
        Self::from_json(&client.call("diagnostics", &arguments).json())
    }

    #[track_caller]
    fn assert_checked_all(&self, files: usize) {
        assert!(self.checked == files && self.not_checked.is_empty(), "{self:#?}");
        // rust-analyzer leaves some errors to the compiler, and the answer must send the reader there.
        let only_needs_cargo = matches!(&self.coverage.gaps[..], [gap] if gap.kind == "unchecked" && gap.fix.as_deref() == Some("cargo check --all-targets"));
        assert!(self.coverage.complete != only_needs_cargo, "{self:#?}");
    }

    #[track_caller]
    fn assert_clean(&self) {
        self.assert_checked_all(1);
        assert!(self.results.is_empty(), "{self:#?}");
    }

    /// Asserts that the one result is about the arguments of the call of `greet` on the third line.
    #[track_caller]
    fn assert_bad_call_in(&self, path: &str) {
        let [error] = &self.results[..] else { panic!("expected one error in {self:#?}") };
        assert_eq!((&*error.repo, &*error.path, error.line, &*error.severity), ("demo", path, 3, "error"));
        let explained = ["argument", "greet"].iter().any(|word| error.message.to_lowercase().contains(word));
        assert!(explained && !error.code.is_null(), "{error:#?}");
        assert!(error.text.starts_with("greet()") && (1..=7).contains(&error.column), "{error:#?}");
    }

    #[track_caller]
    fn assert_left_out(&self, path: &str) {
        let [file] = &self.not_checked[..] else { panic!("expected one unchecked file in {self:#?}") };
        assert!(file.path == path && !file.reason.is_empty() && !self.coverage.complete, "{self:#?}");
    }
}

fn errors_come_and_go_with_edits(server: Server) {
    let project = server.sample();
    assert_errors_follow_edits(server, &project, &mut project.mcp());
}

fn errors_come_and_go_with_edits_to_a_build(server: Server) {
    errors_come_and_go_with_edits(server);
}

/// One start of rust-analyzer serves both questions, because it is slow.
#[test]
fn rust_analyzer_gives_current_errors_and_definitions_outside_the_crate() {
    let server = Server::RUST_ANALYZER;
    let project = server.sample();
    let package = |name| format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2021'\n");
    project.write("../pad/Cargo.toml", package("pad"));
    project.write("../pad/src/lib.rs", "pub fn left() {}\n");
    project.write("src/outside.rs", "pub fn run() {\nstd::mem::swap(&mut 1, &mut 2);\npad::left();\n}\n");
    (server.language.describe)(&project, &["app", "outside"]);
    project.write("Cargo.toml", package("demo") + "[dependencies]\npad.path = '../pad'\n");
    project.commit();

    let mut client = project.mcp();
    assert_leads_outside(&mut client, "src/outside.rs:2:11", "swap", "/core/src/mem/");
    assert_leads_outside(&mut client, "src/outside.rs:3:6", "left", "/pad/src/lib.rs");
    assert_errors_follow_edits(server, &project, &mut client);
}

/// Breaks the sample's caller from the file that it imports, and mends it from either side.
fn assert_errors_follow_edits(server: Server, project: &Project, client: &mut Client) {
    let language = server.language;
    let parameter = match language.extension {
        "py" => "_count: int",
        "ts" => "_count: number",
        "rs" => "_count: u32",
        "go" => "_ int",
        _ => "int count",
    };
    let demanding = language.library.replace("(void)", "()").replace("greet()", &format!("greet({parameter})"));
    let app = language.file("app");
    Report::of(client, &app).assert_clean();

    project.write(language.library_file, &demanding);
    let broken = Report::of(client, &app);
    broken.assert_checked_all(1);
    broken.assert_bad_call_in(&app);

    project.write(&app, language.caller.replace("greet()", "greet(1)"));
    Report::of(client, &app).assert_clean();

    project.write(&app, language.caller);
    Report::of(client, &app).assert_bad_call_in(&app);

    project.write(language.library_file, language.library);
    Report::of(client, &app).assert_clean();
    project.assert_untouched();
}

#[test]
fn checked_javascript_has_errors_too() {
    for server in [Server::TSGO, Server::TSSERVER] {
        let source =
            "// @ts-check\n/** @param {number} count */ export function greet(count) { return count; }\ngreet();\n";
        let project = Project::new(&[("app.js", source)]).served_by(server);
        Report::of(&mut project.mcp(), "app.js").assert_bad_call_in("app.js");
    }
}

#[test]
fn a_warning_is_told_from_an_error_and_its_column_counts_characters() {
    let project = Server::CLANGD_FOR_C.sample();
    project.write("app.c", "int run(void) { /* 🎉 */ return 1 / 0; }\n");
    let report = Report::from_json(&project.json(&["diagnostics", "app.c"]));
    let found: Vec<_> = report.results.iter().map(|it| (&*it.severity, it.line, it.column)).collect();
    assert_eq!(found, [("warning", 1, 34)], "{report:#?}");
}

#[test]
fn several_paths_are_checked_in_one_answer() {
    let project = Server::TY.sample();
    project.write("lib.py", "def greet(count): ...\n");
    let report = Report::from_json(&project.json(&["diagnostics", "lib.py", "app.py"]));
    report.assert_checked_all(2);
    report.assert_bad_call_in("app.py");
}

#[test]
fn a_file_whose_server_is_missing_is_not_checked() {
    let compiled = [Server::RUST_ANALYZER, Server::GOPLS, Server::CLANGD_FOR_C, Server::CLANGD_FOR_CPP];
    for server in [Server::TY, Server::TSGO].into_iter().chain(compiled) {
        let app = server.language.file("app");
        let report = Report::from_json(&server.sample().without_servers().json(&["diagnostics", &app]));
        report.assert_left_out(&app);
        assert!(report.checked == 0 && report.results.is_empty(), "{report:#?}");
        assert!(report.coverage.gaps.iter().any(|gap| gap.kind == "server_missing"), "{report:#?}");
    }
}

#[test]
fn a_file_in_an_unsupported_language_is_not_checked_and_the_others_are() {
    let project = PYTHON.sample();
    project.write("report.cob", "DISPLAY 'HELLO'.\n");
    let report = Report::from_json(&project.json(&["diagnostics", "app.py", "report.cob"]));
    report.assert_left_out("report.cob");
    assert!(report.checked == 1 && report.results.is_empty(), "{report:#?}");
}
