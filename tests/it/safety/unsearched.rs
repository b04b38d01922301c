//! A file that belongs to the program is searched, or the answer says that it was not.

use super::{apply, assert_holds, blockers, read, text};
use crate::harness::{PYTHON, Project, Server, TYPESCRIPT};

/// `greet` has no use but in the file at `path`.
fn used_only_in(path: &str) -> Project {
    Project::new(&[("lib.py", PYTHON.library), (path, PYTHON.caller)])
}

#[track_caller]
fn assert_gap_and_no_edit(project: &Project, named: &str) {
    assert_holds(&project.ask(&["references", "greet"]).expect_gap("skipped_file").message, named);
    assert_holds(&project.expect_error("refused", &["refactor", "delete", "greet"]).message, named);
    assert_holds(&blockers(project, &["rename", "greet", "hail"]), named);
    assert_holds(&text(project, &["search", "/greet/"]), named);
}

#[test]
fn source_beside_a_virtual_environment_is_searched_and_edited() {
    for folder in ["backend", "."] {
        let project = used_only_in(&format!("{folder}/app.py"));
        project.write(format!("{folder}/bin/tool.py"), PYTHON.caller);
        project.commit();
        project.write(format!("{folder}/pyvenv.cfg"), "home = /usr/bin\n");
        for untracked in ["new.py", "lib/new.py", "bin/activate_this.py", "lib/python3.11/site-packages/other.py"] {
            project.write(format!("{folder}/{untracked}"), PYTHON.caller);
        }
        let stems = ["app", "bin/tool", "lib/new", "new"].map(|stem| format!("{folder}/{stem}").replace("./", ""));
        let expected = PYTHON.places_in(&stems.each_ref().map(String::as_str));
        assert_eq!(project.ask(&["references", "lib.py:greet"]).places(), expected);
        apply(&project, &["rename", "lib.py:greet", "hail", "--sources=syntax", "--possible=include"]);
        assert_holds(&read(&project, &format!("{folder}/app.py")), "hail()");
    }
}

#[test]
fn a_file_outside_a_sparse_checkout_is_a_gap_if_it_holds_the_name() {
    let project = used_only_in("billing/job.py");
    project.write("other.py", "def lonely(): ...\n");
    project.commit();
    for index in ["--no-sparse-index", "--sparse-index"] {
        project.git(&["sparse-checkout", "set", "--cone", index, "core"]);
        assert_gap_and_no_edit(&project, "billing/job.py");
        assert!(project.ask(&["references", "lonely"]).coverage.complete);
    }
}

#[test]
fn a_partial_clone_has_no_gap_for_the_files_that_it_can_read() {
    let project = used_only_in("billing/job.py");
    project.write("other.py", "def lonely(): ...\n");
    project.commit();
    project.git(&["sparse-checkout", "set", "--cone", "core"]);
    project.git(&["config", "remote.origin.promisor", "true"]);
    project.write(".git/objects/pack/pack-0.promisor", "");
    assert!(project.ask(&["references", "lonely"]).coverage.complete);
}

#[test]
fn left_out_source_that_gains_the_name_stops_an_apply_and_shows_in_a_search() {
    let project = Project::new(&[("lib.py", PYTHON.library), (".symnavignore", "old/\n"), ("old/app.py", "")]);
    project.commit();
    let plan = project.json(&["rename", "greet", "hail"]);
    project.write("old/app.py", PYTHON.caller);
    assert_holds(&project.expect_error("refused", &["apply", plan["plan"].as_str().unwrap()]).message, "old/app.py");
    assert_holds(&text(&project, &["search", "greet"]), "old/app.py");
}

#[test]
fn source_behind_a_link_that_leaves_the_workspace_is_a_gap_if_it_holds_the_name() {
    for (link, target, named) in
        [("shared", "../outside", "shared/deep/app.py"), ("app.py", "../outside/deep/app.py", "app.py")]
    {
        let project = Project::new(&[("lib.py", PYTHON.library), ("other.py", "def lonely(): ...\n")]);
        project.write("../outside/deep/app.py", PYTHON.caller);
        project.link(link, target);
        assert_gap_and_no_edit(&project, named);
        assert!(project.ask(&["references", "lonely"]).coverage.complete);
    }
}

#[test]
fn source_behind_a_link_to_what_is_ignored_is_a_gap_if_it_holds_the_name() {
    let project = Project::new(&[("lib.py", PYTHON.library), (".gitignore", "local/\n")]);
    project.write("local/app.py", PYTHON.caller);
    project.link("job.py", "local/app.py");
    project.commit();
    assert_gap_and_no_edit(&project, "job.py");
}

#[test]
fn a_file_that_a_link_puts_in_another_package_is_a_gap_if_its_imports_differ_there() {
    let project = Project::new(&[
        ("a/lib.py", PYTHON.library),
        ("b/lib.py", PYTHON.library),
        ("a/run.py", "from .lib import greet\n"),
        ("a/plain.py", "import a.lib\ndef lonely(): ...\n"),
    ]);
    project.link("b/run.py", "../a/run.py");
    project.link("b/plain.py", "../a/plain.py");
    assert_holds(&project.ask(&["references", "b/lib.py:greet"]).expect_gap("skipped_file").message, "b/run.py");
    assert_holds(&blockers(&project, &["rename", "a/lib.py:greet", "hail"]), "b/run.py");
    assert!(project.ask(&["references", "lonely"]).coverage.complete);
}

#[test]
fn a_rename_leaves_an_ignored_file_alone_that_the_server_would_edit() {
    let project = Project::new(&[("lib.py", PYTHON.library)]);
    project.write("scratch.py", PYTHON.caller);
    project.write("../excludes", "scratch*\n");
    project.git(&["config", "core.excludesFile", project.beside("excludes").to_str().unwrap()]);
    apply(&project, &["rename", "greet", "hail"]);
    assert_eq!(read(&project, "scratch.py"), PYTHON.caller);
}

fn with_linked_folder() -> Project {
    let project = Project::new(&[("real/lib.ts", TYPESCRIPT.library), ("tsconfig.json", "{}")]);
    project.write("app/use.ts", TYPESCRIPT.caller.replace("./lib", "./shared/lib"));
    project.link("app/shared", "../real");
    project.served_by(Server::TSGO)
}

#[test]
fn an_import_through_a_link_inside_the_repo_is_renamed_and_moved() {
    let project = with_linked_folder();
    let plan = project.json(&["rename", "greet", "hail"]);
    assert_eq!(plan["verification"]["status"], "verified", "{plan:#}");
    project.json(&["apply", plan["plan"].as_str().unwrap()]);
    apply(&project, &["refactor", "move", "real/lib.ts", "real/words.ts"]);
    assert_eq!(read(&project, "app/use.ts"), "import { hail } from '../real/words';\n\nhail();\n");
}

#[test]
fn a_running_server_sees_an_edit_under_the_name_that_a_link_gives_the_file() {
    let project = with_linked_folder();
    let mut client = project.mcp();
    let mut errors = || {
        let arguments = serde_json::json!({"paths": ["app/use.ts"], "format": "json", "timeout": 60});
        client.call("diagnostics", &arguments).json()["total"].clone()
    };
    assert_eq!(errors(), 0);
    project.write("real/lib.ts", "export function other() {}\n");
    assert_eq!(errors(), 1);
}

#[test]
fn a_move_that_would_break_a_link_is_blocked() {
    let project = with_linked_folder();
    assert_holds(&blockers(&project, &["refactor", "move", "real", "core"]), "app/shared");
    assert_holds(&blockers(&project, &["refactor", "move", "app", "deep/app"]), "app/shared");
    assert_eq!(blockers(&project, &["refactor", "move", "app", "web"]), "[]");
}

#[test]
fn tracked_source_that_is_left_out_is_counted_and_stops_a_delete() {
    for (path, setting, pattern) in [
        ("old/app.py", ".symnavignore", "old/\n"),
        ("old/app.py", "symnav.toml", "ignore = ['app.py']\n"),
        ("src/node_modules/app.py", "README.md", ""),
    ] {
        let project = used_only_in(path);
        project.write(setting, pattern);
        project.write("other.py", "def lonely(): ...\n");
        let answer = project.json(&["references", "greet"]);
        assert_eq!((&answer["total"], &answer["coverage"]["left_out"]), (&0.into(), &1.into()), "{answer:#}");
        assert_holds(&text(&project, &["references", "greet"]), path);
        assert_holds(&project.expect_error("refused", &["refactor", "delete", "greet"]).message, path);
        assert_holds(&blockers(&project, &["rename", "greet", "hail"]), path);
        assert_eq!(blockers(&project, &["rename", "greet", "hail", "--possible=skip"]), "[]");
        assert_eq!(blockers(&project, &["refactor", "delete", "lonely"]), "[]");
    }
}

/// 機能 in Shift-JIS. Its last byte is that of a backslash.
const KINOU: &[u8] = b"\x8b\x40\x94\x5c";

#[test]
fn no_string_hides_a_use_in_a_file_whose_encoding_is_not_known() {
    for header in ["# coding: cp932\n", "\n"] {
        let project = Project::new(&[("lib.py", PYTHON.library)]);
        let parts = [header.as_bytes(), b"import lib\nprint('", KINOU, b"', lib.greet(), '", KINOU, b"')\n"];
        project.write("app.py", parts.concat());
        let answer = project.ask(&["references", "greet"]);
        assert_eq!(Vec::from_iter(answer.results.iter().map(|site| (&*site.path, site.line))), [("app.py", 3)]);
        project.expect_error("refused", &["refactor", "delete", "greet"]);
        apply(&project, &["rename", "greet", "hail", "--possible=include"]);
        let renamed = parts.map(|part| if part.ends_with(b"greet(), '") { &b"', lib.hail(), '"[..] } else { part });
        assert_eq!(std::fs::read(project.root().join("app.py")).unwrap(), renamed.concat());
    }
}

#[test]
fn a_name_outside_ascii_may_be_in_any_file_whose_encoding_is_not_known() {
    let project = Project::new(&[("lib.py", "def 機能(): ...\n")]);
    project.write("app.py", [b"# coding: cp932\nimport lib\nlib.", KINOU, b"()\n"].concat());
    assert_holds(&project.ask(&["references", "機能"]).expect_gap("skipped_file").message, "app.py");
    assert_holds(&blockers(&project, &["rename", "機能", "work"]), "app.py");
}

#[test]
fn a_comment_in_latin_1_is_still_a_comment() {
    let project = PYTHON.sample();
    project.write("other.py", b"# caf\xe9: see greet\n");
    let answer = project.ask(&["references", "greet"]);
    assert!(answer.coverage.complete && answer.sites() == PYTHON.confirmed_in(&["app"]), "{answer:#?}");
}
