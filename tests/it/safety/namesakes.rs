//! An index goes with the clones of its repo, and never with another repo of its name.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::assert_holds;
use crate::cross_repo::repos::{NO_SERVER, Repos, indexed_places, rows};
use crate::cross_repo::shop;
use crate::harness::{Client, Output};

/// The shop sample with `shop` pushed to a store and moved to `../ci/shop`, and another repo in `../mine/shop`. That
/// one has the same paths, and the newer commit.
struct Namesakes(Repos);

impl Namesakes {
    fn new(clone_options: &[&str]) -> Self {
        let repos = Repos::new(shop::ARCHIVE);
        repos.commit_in("shop");
        repos.commit_in("shop");
        fs::rename(repos.path("shop"), repos.beside("origin")).unwrap();
        let origin = format!("file://{}", repos.beside("origin").display());
        repos.git(&[&["clone", &origin, "../ci/shop"], clone_options].concat());
        let mut push = repos.symnav();
        push.env("SYMNAV_HOME", repos.beside("ci/home")).args(["-C", "../ci/shop", "scip", "push", "../../store"]);
        assert_eq!(Output::of(push.arg(repos.index_file(shop::index("shop")))).code, Some(0));

        repos.git(&["init", "--initial-branch=main", "../mine/shop"]);
        repos.write("../mine/shop/package.json", r#"{"name": "mine"}"#);
        repos.write("../mine/shop/tsconfig.json", r#"{"compilerOptions": {"lib": ["es5"], "types": []}}"#);
        for file in ["cart", "mail", "page"] {
            repos.write(format!("../mine/shop/src/{file}.ts"), format!("export const my_{file} = 1;\n"));
        }
        repos.commit_in("../mine/shop");
        Self(repos)
    }

    #[track_caller]
    fn run(&self, step: &str) {
        self.0.json(&match step {
            "pull" => ["-C", "sdk", "scip", "pull", "../../store"].to_vec(),
            "add" => ["-C", "../mine/shop", "repo", "add", "."].to_vec(),
            _ => ["-C", "../mine/shop", "scip", "index"].to_vec(),
        });
    }

    #[track_caller]
    fn listed(&self, dir: &str) -> Vec<String> {
        rows(&self.0.json(&["-C", dir, "repo", "list"])["repos"], &["name", "view"])
    }

    #[track_caller]
    fn assert_team_answers_as(&self, name: &str) {
        let mut found = indexed_places(&self.0.ask(&["-C", "sdk", "references", "connect", NO_SERVER]));
        found.retain(|place| !place.starts_with("sdk/"));
        let marked = self.0.marked("connect", &["shop"]);
        assert_eq!(found, Vec::from_iter(marked.iter().map(|place| place.replacen("shop", name, 1))));
    }
}

#[test]
fn a_pulled_repo_is_searched_beside_a_namesake_in_either_order() {
    for (steps, name) in [
        (&["add", "pull"][..], "index/shop"),
        (&["index", "pull", "pull", "index"], "team/shop"),
        (&["pull", "index", "pull"], "shop"),
        (&["pull", "add", "index"], "index/shop"),
    ] {
        for depth in [&[][..], &["--depth=1"]] {
            let namesakes = Namesakes::new(depth);
            for step in steps {
                namesakes.run(step);
            }
            namesakes.assert_team_answers_as(name);
            assert_eq!(namesakes.listed("sdk").len(), 3, "{steps:?} {depth:?}");
        }
    }
}

#[test]
fn an_index_without_source_is_not_hidden_by_a_namesake() {
    let namesakes = Namesakes::new(&[]);
    namesakes.run("index");
    let commit = namesakes.0.head("../origin");
    namesakes.0.import_with("sdk", shop::index("shop"), &["--repo", "shop", "--commit", &commit]);
    namesakes.assert_team_answers_as("index/shop");
}

#[test]
fn the_asking_workspace_takes_the_index_only_if_it_is_a_clone() {
    for depth in [&[][..], &["--depth=1"]] {
        let namesakes = Namesakes::new(depth);
        let repos = &namesakes.0;
        namesakes.run("pull");
        assert_eq!(namesakes.listed("../mine/shop"), ["index/shop bundle", "shop checkout"]);

        for (dir, branch) in [("../behind/shop", "HEAD~2:refs/heads/old"), ("../ahead/shop", "HEAD:refs/heads/old")] {
            repos.git(&["init", dir]);
            repos.git(&["-C", "../origin", "push", repos.path(dir).to_str().unwrap(), branch]);
            repos.git(&["-C", dir, "checkout", "old"]);
            repos.git(&["-C", dir, "mv", "src", "lib"]);
            repos.commit_in(dir);
            assert_eq!(namesakes.listed(dir), ["shop checkout"], "{dir} {depth:?}");
        }
        repos.json(&["-C", "../ahead/shop", "repo", "add", "."]);
        assert_eq!(namesakes.listed("../behind/shop"), ["shop checkout"]);
        assert_eq!(namesakes.listed("../mine/shop"), ["ahead/shop checkout", "shop checkout"]);
    }
}

#[test]
fn a_second_repo_of_a_name_is_indexed_and_does_not_take_the_firsts_place_in_a_store() {
    let namesakes = Namesakes::new(&[]);
    let repos = &namesakes.0;
    repos.import("../ci/shop", shop::index("shop"));
    namesakes.run("index");
    let indexed = || rows(&repos.json(&["scip", "list"])["indexes"], &["repo"]);
    assert_eq!(indexed(), ["mine/shop", "shop"]);
    let refusal = repos.expect_error("refused", &["-C", "../mine/shop", "scip", "push", "../../store"]);
    assert_holds(&refusal.message, "--repo");

    fs::remove_file(repos.home().join("scip/catalog.json")).unwrap();
    assert_eq!(indexed(), ["index/shop", "shop"]);
}

#[test]
fn a_later_question_does_not_compare_namesakes_again() {
    let namesakes = Namesakes::new(&[]);
    namesakes.run("add");
    namesakes.run("pull");
    let (repos, log) = (&namesakes.0, namesakes.0.beside("git.log"));
    let script = format!("#!/bin/sh\necho \"$*\" >>'{}'\nPATH=${{PATH#*:}} exec git \"$@\"\n", log.display());
    repos.write("../bin/git", script);
    fs::set_permissions(repos.beside("bin/git"), Permissions::from_mode(0o755)).unwrap();
    let mut command = repos.symnav();
    let path = format!("{}:{}", repos.beside("bin").display(), std::env::var("PATH").unwrap());
    command.env("PATH", path).current_dir(repos.path("sdk"));
    let mut client = Client::spawn(command);
    client.initialize();
    let mut comparisons = || {
        assert!(!client.call("references", &json!({"target": "connect", "sources": "scip,syntax"})).is_error);
        fs::read_to_string(&log).unwrap().matches("--batch-check").count()
    };
    let first = comparisons();
    assert!(first > 0);
    assert_eq!(comparisons(), first);
}
