//! No call that a random program really makes is ruled out or missing. `benches/oracle.py` has the method.

use crate::harness::{Project, in_repository};

fn assert_no_call_is_lost(language: &str) {
    let project = Project::new(&[]).without_daemon();
    let output = project
        .isolated("python3")
        .env("SYMNAV_BIN", env!("CARGO_BIN_EXE_symnav"))
        .arg("-B")
        .arg(in_repository("benches/oracle.py"))
        .args(["--languages", language, "--programs", "150", "--batch", "50"])
        .output()
        .unwrap();
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{stdout}{stderr}");
}

#[test]
fn random_python_programs_lose_no_call() {
    assert_no_call_is_lost("python");
}

#[test]
fn random_javascript_programs_lose_no_call() {
    assert_no_call_is_lost("javascript");
}
