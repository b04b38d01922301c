//! An apply writes what was shown or nothing, and an undo never overwrites later work.

use std::collections::BTreeSet;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::thread;

use serde_json::json;

use super::plan::{Plan, assert_refused, tree};
use super::sample::{FRESH, GREET, Sample};
use crate::harness::{Output, Project};

fn planned() -> (Sample, Plan) {
    let sample = Sample::new(GREET);
    let plan = Plan::by_syntax(&sample.project, &["rename", "greet", FRESH]);
    (sample, plan)
}

fn set_mode(project: &Project, path: &str, mode: u32) {
    fs::set_permissions(project.root().join(path), Permissions::from_mode(mode)).unwrap();
}

#[test]
fn a_plan_is_applied_once_by_any_process_from_any_folder() {
    let (sample, plan) = planned();
    let project = &sample.project;
    project.write("../elsewhere/note.txt", "");
    let reply = project.mcp().call("apply", &json!({"plan": plan.id, "dir": project.beside("elsewhere")}));
    assert!(!reply.is_error, "{reply:?}");
    sample.assert_is(&sample.after);
    assert_refused(project, &["apply", &plan.id], &["has changed"]);
}

#[test]
fn a_file_that_was_edited_since_the_preview_refuses_the_apply() {
    let (sample, plan) = planned();
    sample.project.write("lib.py", "def greet():\n    return 'HELLO'\n");
    assert_refused(&sample.project, &["apply", &plan.id], &["lib.py has changed"]);
}

#[test]
fn a_new_caller_refuses_the_apply_and_an_unrelated_file_does_not() {
    let (sample, plan) = planned();
    sample.project.write("late.py", "from lib import greet\n");
    assert_refused(&sample.project, &["apply", &plan.id], &["new use", "late.py"]);
    sample.project.write("late.py", "import json\n");
    sample.project.write("preview.diff", &plan.diff);
    plan.apply(&sample.project);
}

#[test]
fn a_change_to_what_is_moved_refuses_the_apply() {
    let project = Sample::new("-- ui/a.ts --\nexport {};\n-- base.ts --\nexport {};\n").project;
    let plan = Plan::of(&project, &["refactor", "move", "ui", "deep/view"]);
    project.write("ui/new.ts", "import '../base';\n");
    assert_refused(&project, &["apply", &plan.id], &["ui/new.ts"]);
    fs::remove_file(project.root().join("ui/new.ts")).unwrap();
    project.write("ui/a.ts", "import '../base';\n");
    assert_refused(&project, &["apply", &plan.id], &["ui/a.ts has changed"]);
}

#[test]
fn a_file_that_appears_at_the_destination_is_not_overwritten() {
    let project = Sample::new("-- a.py --\nONE = 1\n").project;
    let plan = Plan::of(&project, &["refactor", "move", "a.py", "b.py"]);
    project.write("b.py", "TWO = 2\n");
    assert_refused(&project, &["apply", &plan.id], &["b.py exists"]);
    fs::remove_file(project.root().join("b.py")).unwrap();
    plan.apply(&project);
    project.write("a.py", "THREE = 3\n");
    assert_refused(&project, &["undo"], &["a.py exists"]);
}

#[test]
fn one_read_only_file_refuses_them_all() {
    let (sample, plan) = planned();
    set_mode(&sample.project, "lib.py", 0o444);
    assert_refused(&sample.project, &["apply", &plan.id], &["lib.py is read-only"]);
}

#[test]
fn permissions_and_links_are_kept() {
    let sample = Sample::new(GREET);
    let (project, root) = (&sample.project, sample.project.root());
    set_mode(project, "app.py", 0o750);
    project.link("latest.py", "app.py");
    fs::hard_link(root.join("lib.py"), project.beside("twin.py")).unwrap();
    let plan = Plan::by_syntax(project, &["rename", "greet", FRESH]);
    plan.assert_notes("lib.py has other hard links");
    plan.apply(project);

    assert_eq!(fs::metadata(root.join("app.py")).unwrap().mode() & 0o777, 0o750);
    assert_eq!(tree(root)["latest.py"], "-> app.py");
    assert_eq!(fs::read_to_string(project.beside("twin.py")).unwrap(), "def fresh():\n    return 'hello'\n");
    assert_eq!(fs::metadata(project.home().join("journals")).unwrap().mode() & 0o077, 0, "journals hold source");
}

/// An ACL as the kernel stores it: the owner and one more user may read and write, and the group may not.
fn acl() -> Vec<u8> {
    let entries = [(1_u16, 6_u16, u32::MAX), (2, 6, 1234), (4, 0, u32::MAX), (16, 6, u32::MAX), (32, 0, u32::MAX)];
    let entries =
        entries.map(|(tag, rights, id)| [&tag.to_le_bytes()[..], &rights.to_le_bytes(), &id.to_le_bytes()].concat());
    [&2_u32.to_le_bytes()[..], &entries.concat()].concat()
}

#[test]
fn an_apply_and_an_undo_neither_drop_nor_add_an_acl_or_an_attribute() {
    let (sample, plan) = planned();
    let root = sample.project.root();
    xattr::set(root.join("app.py"), "system.posix_acl_access", &acl()).unwrap();
    xattr::set(root.join("app.py"), "user.note", b"kept").unwrap();
    xattr::set(root, "system.posix_acl_default", &acl()).unwrap();
    let access = || {
        ["app.py", "lib.py"].map(|name| root.join(name)).map(|path| {
            let attribute = |name| (xattr::get(&path, &name).unwrap(), name);
            let attributes: BTreeSet<_> = xattr::list(&path).unwrap().map(attribute).collect();
            (fs::metadata(&path).unwrap().mode(), attributes)
        })
    };
    let before = access();
    plan.apply(&sample.project);
    assert_eq!(access(), before);
    sample.project.json(&["undo"]);
    assert_eq!(access(), before);
}

#[test]
fn two_names_of_one_file_are_edited_once() {
    let sample = Sample::new(&format!("{GREET}-- twin.py --\nfrom lib import «greet»\n\n«greet»()\n"));
    let twin = sample.project.root().join("twin.py");
    fs::remove_file(&twin).unwrap();
    fs::hard_link(sample.project.root().join("app.py"), twin).unwrap();
    sample.check_by_syntax(&["rename", "greet", FRESH]);
}

#[test]
fn a_file_or_folder_that_has_become_a_link_is_not_written_through() {
    for swapped in ["pkg", "pkg/lib.py"] {
        let project = Sample::new("-- pkg/lib.py --\ndef greet(): ...\n").project;
        let plan = Plan::by_syntax(&project, &["rename", "greet", FRESH]);
        fs::create_dir(project.beside("outside")).unwrap();
        fs::rename(project.root().join(swapped), project.beside("outside/it")).unwrap();
        project.link(swapped, project.beside("outside/it"));
        let outside = tree(&project.beside("outside"));
        assert_refused(&project, &["apply", &plan.id], &["nothing was written"]);
        assert_eq!(tree(&project.beside("outside")), outside);
    }
}

#[test]
fn of_two_rival_applies_exactly_one_is_written() {
    let (sample, first) = planned();
    let project = &sample.project;
    let second = Plan::by_syntax(project, &["rename", "greet", "other"]);
    // Holding the repo's lock until both are under way makes them meet at it.
    let lock = File::open(project.root()).unwrap();
    lock.lock().unwrap();
    let codes = thread::scope(|scope| {
        let running = [&first, &second].map(|plan| scope.spawn(|| project.run(&["apply", &plan.id]).code));
        project.json(&["status"]);
        sample.assert_is(&sample.before);
        lock.unlock().unwrap();
        running.map(|it| it.join().unwrap())
    });
    let winner = match codes {
        [Some(0), Some(1)] => FRESH,
        [Some(1), Some(0)] => "other",
        _ => panic!("{codes:?}"),
    };
    sample.assert_is(&sample.after.iter().map(|(path, text)| (path.clone(), text.replace(FRESH, winner))).collect());
}

#[test]
fn an_apply_that_waits_for_its_turn_gives_up_at_its_timeout() {
    let (sample, plan) = planned();
    let lock = File::open(sample.project.root()).unwrap();
    lock.lock().unwrap();
    assert_refused(&sample.project, &["--timeout", "0.2", "apply", &plan.id], &["another apply"]);
}

#[test]
fn applies_are_undone_last_first_or_by_id() {
    let (sample, first) = planned();
    let project = &sample.project;
    first.apply(project);
    Plan::by_syntax(project, &["rename", FRESH, "other"]).apply(project);
    assert_refused(project, &["undo", &first.id], &["has changed since the apply"]);
    project.json(&["undo"]);
    sample.assert_is(&sample.after);
    project.json(&["undo", &first.id]);
    sample.assert_is(&sample.before);
    project.expect_error("not_found", &["undo"]);
}

#[test]
fn an_undo_is_refused_once_an_edited_or_moved_file_has_changed() {
    let (sample, plan) = planned();
    plan.apply(&sample.project);
    sample.project.write("app.py", "later = 1\n");
    assert_refused(&sample.project, &["undo"], &["app.py has changed"]);

    Plan::of(&sample.project, &["refactor", "move", "app.py", "main.py"]).apply(&sample.project);
    sample.project.write("main.py", "later = 2\n");
    assert_refused(&sample.project, &["undo"], &["main.py has changed"]);
}

#[test]
fn an_undo_brings_back_a_folder_that_was_tidied_away() {
    let sample = Sample::new("-- «old→new»/a.py --\nONE = 1\n");
    Plan::of(&sample.project, &["refactor", "move", "old/a.py", "new/"]).apply(&sample.project);
    fs::remove_dir(sample.project.root().join("old")).unwrap();
    let undone = Output::of(sample.project.symnav().arg("undo"));
    assert!(undone.stdout.starts_with("undid "), "{undone:#?}");
    sample.assert_is(&sample.before);
}
