//! What is removed or newly hidden affects those who used it.

use std::fs;

use super::answer::{CHAIN, edit, impact};
use crate::harness::Project;

/// Replaces a piece of the first file, and expects the `reached` among the results and the `spared` not.
#[track_caller]
fn check(files: &[(&str, &str)], (from, to): (&str, &str), reached: &[&str], spared: &[&str]) {
    let project = Project::new(files);
    edit(&project, files[0].0, from, to);
    let answer = impact(&project, &[]);
    for id in reached {
        answer.result(id);
    }
    for id in spared {
        assert!(!answer.results().iter().any(|it| it.starts_with(&format!("{id} "))), "{:#?}", answer.results());
    }
}

#[test]
fn a_deleted_function_affects_its_users_and_not_those_of_a_namesake() {
    let twin = ("twin.py", "def inner():\n    pass\n\ndef own():\n    inner()\n");
    let reached = ["app.py:outer", "test_app.py:test_outer"];
    check(&[CHAIN, &[twin]].concat(), ("def inner():\n    return 1\n", ""), &reached, &["twin.py:own"]);
}

#[test]
fn a_deleted_file_affects_the_users_of_its_symbols() {
    let project = Project::new(&[CHAIN, &[("idle.py", "import core\n")]].concat());
    fs::remove_file(project.root().join("core.py")).unwrap();
    let answer = impact(&project, &[]);
    assert_eq!(answer.changed(), ["core.py removal", "core.py:inner removal", "core.py:other removal"]);
    for id in ["app.py:outer", "test_app.py:test_outer", "test_core.py:test_other", "idle.py"] {
        answer.result(id);
    }
}

#[test]
fn a_deleted_function_is_missed_in_every_language() {
    let ts = [
        ("a.ts", "export function gone() {}\nexport function kept() {}\n"),
        (
            "b.ts",
            "import { gone as g } from './a';\nimport * as a from './a';\nexport function one() { g(); }\nexport function two() { a.gone(); }\n",
        ),
    ];
    check(&ts, ("export function gone() {}\n", ""), &["b.ts:one", "b.ts:two"], &[]);
    let rust = [
        ("src/a.rs", "pub fn gone() {}\npub fn kept() {}\n"),
        ("src/lib.rs", "mod a;\nmod b;\npub fn one() { a::gone() }\n"),
        ("src/b.rs", "use crate::a::gone;\npub fn two() { gone() }\n"),
        ("Cargo.toml", "[package]\nname = \"demo\"\n"),
    ];
    check(&rust, ("pub fn gone() {}\n", ""), &["src/lib.rs:one", "src/b.rs:two"], &[]);
    let go = [
        ("a/a.go", "package a\n\nfunc Gone() {}\n"),
        ("a/b.go", "package a\n\nfunc One() { Gone() }\n"),
        ("c/c.go", "package c\n\nimport \"example.com/m/a\"\n\nfunc Two() { a.Gone() }\n"),
        ("go.mod", "module example.com/m\n"),
    ];
    check(&go, ("func Gone() {}\n", ""), &["a/b.go:One", "c/c.go:Two"], &[]);
    let java = [
        ("p/A.java", "package p;\nclass A {\n  static void gone() {}\n  void one() { gone(); }\n}\n"),
        ("p/B.java", "package p;\nclass B {\n  void two() { A.gone(); }\n}\n"),
    ];
    check(&java, ("  static void gone() {}\n", ""), &["p/A.java:A.one", "p/B.java:B.two"], &[]);
}

#[test]
fn a_deleted_member_affects_typed_inherited_and_unknown_receivers() {
    let files = [
        ("a.py", "class A:\n    def gone(self):\n        pass\n\n    def kept(self):\n        pass\n"),
        (
            "b.py",
            "from a import A\n\nclass B:\n    def gone(self):\n        pass\n\nclass Heir(A):\n    def own(self):\n        self.gone()\n\ndef typed():\n    A().gone()\n\ndef vague(it):\n    it.gone()\n\ndef apart():\n    B().gone()\n",
        ),
    ];
    let reached = ["b.py:typed", "b.py:vague", "b.py:Heir.own"];
    check(&files, ("    def gone(self):\n        pass\n", ""), &reached, &["b.py:apart"]);
}

#[test]
fn a_deleted_member_that_nobody_names_affects_the_users_of_its_class() {
    let (length, hook) =
        ("    def __len__(self):\n        return 1\n", "    def default(self, it):\n        return 1\n");
    let class = format!("import json\n\nclass A(json.JSONEncoder):\n{length}{hook}");
    let files = [("a.py", class.as_str()), ("b.py", "from a import A\n\ndef user():\n    return len(A())\n")];
    check(&files, (length, ""), &["b.py:user"], &[]);
    check(&files, (hook, ""), &["b.py:user"], &[]);
    let drop = "impl Drop for A {\n    fn drop(&mut self) {}\n}\n";
    let source = format!("pub struct A;\n{drop}pub fn user() {{\n    let _a = A;\n}}\n");
    check(&[("src/lib.rs", &source)], (drop, ""), &["src/lib.rs:user"], &[]);
}

#[test]
fn a_deleted_route_or_fixture_reaches_the_tests_that_relied_on_it() {
    let (route, fixture) = ("@app.route('/')\ndef home():\n    pass\n", "@pytest.fixture\ndef thing():\n    pass\n");
    let project = Project::new(&[
        ("web.py", &format!("import flask\napp = flask.Flask('a')\n{route}")),
        ("test_web.py", "from web import app\n\ndef test_home():\n    app.test_client().get('/')\n"),
        ("unit/conftest.py", &format!("import pytest\n{fixture}")),
        ("unit/test_thing.py", "def test_thing(thing):\n    pass\n"),
    ]);
    edit(&project, "web.py", route, "");
    edit(&project, "unit/conftest.py", fixture, "");
    let answer = impact(&project, &[]);
    assert_eq!(answer.tests(), ["test_web.py *", "test_web.py test_home", "unit/test_thing.py *"]);
    assert!(answer.gap("implicit").contains("home"));
}

#[test]
fn a_deleted_function_that_a_string_or_a_config_names_is_not_cleared() {
    let project = Project::new(&[
        ("jobs.py", "def send_mail():\n    pass\n"),
        ("test_jobs.py", "def test_it(patch):\n    patch('jobs.send_mail')\n"),
        ("pyproject.toml", "[project]\nname = 'demo'\n[project.scripts]\nsend = 'jobs:send_mail'\n"),
    ]);
    project.write("jobs.py", "");
    let answer = impact(&project, &[]);
    assert_eq!(answer.results(), ["test_jobs.py:test_it 1 mention"]);
    assert!(answer.gap("unanalysed").contains("pyproject.toml"));
}

#[test]
fn a_dropped_reexport_affects_only_those_who_came_through_it() {
    for line in ["export { f } from './a';\n", "export * from './a';\n"] {
        let files = [
            ("index.ts", &*format!("{line}export const kept = 1;\n")),
            ("a.ts", "export function f() {}\n"),
            ("b.ts", "import { f } from './index';\nexport function through() { f(); }\n"),
            ("c.ts", "import { f } from './a';\nexport function direct() { f(); }\n"),
        ];
        check(&files, (line, ""), &["b.ts:through"], &["c.ts:direct"]);
    }
    for line in ["from .a import f\n", "from .a import *\n"] {
        let files = [
            ("pkg/__init__.py", line),
            ("pkg/a.py", "def f():\n    pass\n"),
            ("b.py", "from pkg import f\n\ndef through():\n    f()\n"),
            ("c.py", "from pkg.a import f\n\ndef direct():\n    f()\n"),
        ];
        check(&files, (line, ""), &["b.py:through"], &["c.py:direct"]);
    }
    let rust = [
        ("src/lib.rs", "pub mod a;\npub use a::f;\n"),
        ("src/a.rs", "pub fn f() {}\n"),
        ("tests/b.rs", "#[test]\nfn through() { demo::f() }\n"),
        ("Cargo.toml", "[package]\nname = \"demo\"\n"),
    ];
    check(&rust, ("pub use a::f;\n", ""), &["tests/b.rs:through"], &[]);
}

#[test]
fn an_added_or_deleted_override_affects_the_users_of_what_it_hides() {
    let (without, with) = ("    pass\n", "    def run(self):\n        return 2\n");
    for (before, after) in [(without, with), (with, without)] {
        let files = [
            ("sub.py", &*format!("from base import Base\n\nclass Sub(Base):\n{before}")),
            ("base.py", "class Base:\n    def run(self):\n        return 1\n\ndef drive(it: Base):\n    it.run()\n"),
        ];
        check(&files, (before, after), &["base.py:drive"], &[]);
    }
}

#[test]
fn a_name_that_shadows_another_affects_the_users_of_that_one() {
    let source = "from core import *\n\ndef user():\n    return len(inner())\n";
    let files = [("m.py", source), CHAIN[0]];
    check(&files, ("def user", "def len(it):\n    return 0\n\ndef user"), &["m.py:user"], &[]);
    check(&files, ("def user", "def inner():\n    return 0\n\ndef user"), &["m.py:user"], &[]);
}

#[test]
fn an_import_that_now_means_something_else_affects_the_callers_of_its_users() {
    let files = [CHAIN[1], CHAIN[0], CHAIN[2]];
    check(&files, ("import inner", "import other as inner"), &["app.py:outer", "test_app.py:test_outer"], &[]);
}

#[test]
fn a_hunk_outside_any_symbol_affects_whoever_imports_the_module() {
    let project = Project::new(CHAIN);
    edit(&project, "app.py", "def outer", "print('loaded')\n\n\ndef outer");
    let answer = impact(&project, &[]);
    assert_eq!(answer.changed(), ["app.py body"]);
    assert_eq!(answer.tests(), ["test_app.py *"]);
}
