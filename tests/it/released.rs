//! The data that the first release stored opens whole. `fixtures/format-1/README.md` says what is in it.

use std::fs;

use walkdir::WalkDir;

use crate::cross_repo::repos::{NO_SERVER, indexed_places, places, rows};
use crate::harness::{Project, in_repository};

/// The checkouts and the store, with these parts of the data folder. Commands run in `sdk`.
struct Released(Project);

impl Released {
    fn with(data: &[&str]) -> Self {
        let released = Self(Project::folder("work"));
        released.copy("work", "work");
        released.copy("store", "store");
        for part in data {
            released.copy(&format!("home/{part}"), &format!("state/{part}"));
        }
        for repo in ["sdk", "tools", "web"] {
            released.0.git(&["init", "--initial-branch=main", repo]);
            released.0.commit_in(repo);
        }
        released
    }

    fn copy(&self, from: &str, to: &str) {
        let from = in_repository("fixtures/format-1").join(from);
        let top = fs::canonicalize(self.0.beside("")).unwrap();
        for file in WalkDir::new(&from).into_iter().map(Result::unwrap).filter(|it| it.file_type().is_file()) {
            let content = match String::from_utf8(fs::read(file.path()).unwrap()) {
                Ok(text) => text.replace("${top}", top.to_str().unwrap()).into_bytes(),
                Err(binary) => binary.into_bytes(),
            };
            self.0.write(top.join(to).join(file.path().strip_prefix(&from).unwrap()).components().as_path(), content);
        }
    }

    #[track_caller]
    fn json(&self, args: &[&str]) -> serde_json::Value {
        self.0.json(&[&["-C", "sdk"], args].concat())
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.0.root().join("sdk").join(path)).unwrap()
    }

    #[track_caller]
    fn assert_both_bundles_answer(&self) {
        let listed = rows(&self.json(&["scip", "list"])["indexes"], &["repo", "documents", "lines_withheld"]);
        assert_eq!(listed, ["admin 1 true", "shop 1 null"]);

        let answer = self.0.ask(&["-C", "sdk", "references", "connect", NO_SERVER]);
        let expected = ["admin/main.ts:1:10", "admin/main.ts:3:1", "shop/main.ts:1:10", "shop/main.ts:3:1"];
        assert_eq!(indexed_places(&answer), expected, "{answer:#?}");
        let call_in = |repo| answer.results.iter().find(|it| it.repo == repo && it.line == 3).unwrap().text.trim();
        assert_eq!([call_in("shop"), call_in("admin")], ["connect(\"shop\");", ""]);
    }
}

#[test]
fn the_catalog_and_its_bundles_answer_with_source_and_without() {
    Released::with(&["scip"]).assert_both_bundles_answer();
}

#[test]
fn the_bundles_answer_without_their_catalog() {
    Released::with(&["scip/bundles"]).assert_both_bundles_answer();
}

#[test]
fn a_store_is_pulled_and_a_removal_from_it_arrives() {
    let released = Released::with(&[]);
    let store = released.0.beside("store");
    let pull = ["scip", "pull", store.to_str().unwrap()];
    released.json(&pull);
    released.assert_both_bundles_answer();

    // This is what that release leaves once the last repo has been deleted.
    for file in WalkDir::new(&store).into_iter().map(Result::unwrap).filter(|it| it.file_type().is_file()) {
        fs::remove_file(file.path()).unwrap();
    }
    released.json(&pull);
    assert_eq!(rows(&released.json(&["scip", "list"])["indexes"], &["repo"]), [""; 0]);
}

#[test]
fn the_registry_keeps_its_names_and_groups() {
    let released = Released::with(&["repos.json"]);
    let answer = released.0.ask(&["-C", "sdk", "references", "connect", NO_SERVER, "--scope=front"]);
    assert_eq!(places(&answer), ["site/main.ts:1:10", "site/main.ts:3:1"]);
}

#[test]
fn a_trusted_workspace_stays_trusted() {
    let has_tools = |data| {
        let repos = Released::with(data).json(&["repo", "list"]);
        rows(&repos["repos"], &["name", "origin"]).contains(&"tools config".to_owned())
    };
    assert!(has_tools(&["trust.json"]) && !has_tools(&[]));
}

#[test]
fn a_plan_is_applied() {
    let released = Released::with(&["plans"]);
    let plan = released.0.home().join("plans/rename.json");
    let id = &blake3::hash(&fs::read(&plan).unwrap()).to_hex()[..12];
    fs::rename(&plan, plan.with_file_name(format!("{id}.json"))).unwrap();

    released.json(&["apply", id]);
    assert_eq!(released.read("net/link.ts"), "export function close() {}\nexport function probe() {}\n");
    assert_eq!(released.read("run.ts"), "import { probe, close } from \"./net/link\";\n\nprobe();\nclose();\n");
}

#[test]
fn a_move_and_a_rename_are_undone() {
    let released = Released::with(&["journals"]);
    released.json(&["undo"]);
    released.json(&["undo"]);
    assert_eq!(released.read("link.ts"), "export function shut() {}\nexport function ping() {}\n");
    assert_eq!(released.read("run.ts"), "import { ping, shut } from \"./link\";\n\nping();\nshut();\n");
    assert!(!released.0.root().join("sdk/net").exists());
}
