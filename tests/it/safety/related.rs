//! A repo from the registry or the catalog takes part only where it is related or named.

use super::{apply, assert_holds, blockers, read, text};
use crate::cross_repo::repos::NO_SERVER;
use crate::cross_repo::shop;
use crate::harness::Project;

type Files<'a> = &'a [(&'a str, &'a str)];

/// The project, with these repos beside it and in the registry.
fn among(own: Files, others: &[(&str, Files)]) -> Project {
    let project = Project::new(own);
    for (folder, files) in others {
        let repo = format!("../{folder}");
        project.git(&["init", &repo]);
        files.iter().for_each(|(path, text)| project.write(format!("{repo}/{path}"), text));
        project.commit_in(&repo);
        project.json(&["repo", "add", &repo, "--group", "everything"]);
    }
    project
}

/// The names of the repos that take part, sorted.
fn taking_part(project: &Project, options: &[&str]) -> Vec<String> {
    let status = project.json(&[&["status"], options].concat());
    let mut names: Vec<_> =
        status["repos"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap().to_owned()).collect();
    names.sort();
    names
}

const WIDGET: Files = &[("package.json", r#"{"name": "widgets"}"#), ("index.ts", "export class W { render() {} }\n")];
const CLIENT: Files = &[
    ("package.json", r#"{"name": "merger"}"#),
    ("index.ts", "export function mergerPrice(x: any) { return x.render('CONFIDENTIAL'); }\n"),
];

#[test]
fn an_unrelated_repo_is_in_no_answer() {
    let project = among(WIDGET, &[("client", CLIENT)]);
    for args in [
        &["references", "W.render"][..],
        &["references", "W.render", "--scope", "all"],
        &["search", "/CONFIDENT/"],
        &["search", "mergerPrice"],
        &["context", "merger price"],
        &["impact", "W.render"],
        &["status"],
    ] {
        let answer = text(&project, args);
        assert!(!answer.contains("client") && !answer.contains("CONFIDENTIAL"), "{args:?}: {answer}");
    }
    assert_holds(&project.expect_error("not_found", &["rename", "mergerPrice", "other"]).message, "1 known repo");
}

#[test]
fn an_untyped_receiver_is_no_module_of_a_repo_that_its_own_has_no_tie_to() {
    let calls = ("index.ts", "export const run = (given: any) => given.greet();\n");
    let stranger: Files = &[("package.json", r#"{"name": "stranger"}"#), calls];
    let user: Files = &[("package.json", r#"{"name": "user", "dependencies": {"sdk": "1"}}"#), calls];
    let sdk: Files =
        &[("package.json", r#"{"name": "sdk", "version": "1.0.0"}"#), ("index.ts", "export function greet() {}\n")];
    let project = among(sdk, &[("stranger", stranger), ("user", user)]);
    let answer = project.json(&["references", "greet", "--scope", "everything", "--sources", "syntax", "--ruled-out"]);
    let repos =
        |list: &str| Vec::from_iter(answer[list].as_array().unwrap().iter().map(|site| site["repo"].as_str().unwrap()));
    assert_eq!((repos("results"), repos("ruled_out")), (vec!["user"], vec!["stranger"]), "{answer}");
    assert_eq!(answer["ruled_out"][0]["proof"], "import");
}

#[test]
fn a_repo_takes_part_when_it_is_named_and_its_hits_carry_its_name() {
    let project = among(WIDGET, &[("client", CLIENT)]);
    for args in [
        &["search", "mergerPrice", "--scope", "client"][..],
        &["search", "/CONFIDENT/", "--scope", "everything"],
        &["context", "merger price", "--scope", "client"],
        &["references", "W.render", "--scope", "client"],
        &["outline", "client//index.ts"],
        &["outline", "client"],
        &["definition", "merger#mergerPrice"],
        &["definition", "../client/index.ts:mergerPrice"],
    ] {
        let answer = text(&project, args);
        assert_holds(&answer, "client//index.ts");
        assert!(!answer.lines().any(|line| line.starts_with("index.ts")), "{args:?}: {answer}");
    }
    project.write("symnav.toml", "[groups]\nours = ['client']\n");
    assert_eq!(taking_part(&project, &[]), ["client", "demo"]);
}

#[test]
fn a_repo_that_declares_or_imports_ours_takes_part_and_so_does_one_that_we_use() {
    let cases: [(Files, Files); 17] = [
        (WIDGET, &[("package.json", r#"{"name": "app", "devDependencies": {"widgets": "1"}}"#)]),
        (WIDGET, &[("package.json", r#"{"name": "app", "dependencies": {"ui": "npm:widgets@1"}}"#)]),
        (WIDGET, &[("main.js", "const { W } = require('widgets');\n")]),
        (WIDGET, &[("main.ts", "import { W } from 'npm:widgets@1';\n")]),
        (WIDGET, &[("A.astro", "---\nimport { W } from 'widgets';\n---\n")]),
        (
            WIDGET,
            &[
                ("package.json", r#"{"dependencies": {"widgets": "1"}}"#),
                ("test/w/package.json", r#"{"name": "widgets"}"#),
            ],
        ),
        (&[("python/kit/__init__.py", "")], &[("job.py", "from kit import f\n")]),
        (&[("kit/__init__.py", "")], &[("job.py", "import os, kit\n")]),
        (&[("kit/__init__.py", "")], &[("bin/job", "#!/usr/bin/env python3\nimport kit\n")]),
        (
            &[("kit/__init__.py", "")],
            &[("app/__init__.py", ""), ("app/kit.py", "import kit\n"), ("app/a.py", "import kit\n")],
        ),
        (&[("corp/kit/__init__.py", "")], &[("corp/web/__init__.py", "from corp.kit import f\n")]),
        (&[("corp/kit/__init__.py", "")], &[("corp/web/__init__.py", "from corp import kit\n")]),
        (
            &[("Cargo.toml", "[package]\nname = 'the-kit'\n"), ("src/lib.rs", "")],
            &[("src/main.rs", "use the_kit::f;\n")],
        ),
        (
            &[("go.mod", "module example.com/kit\n"), ("a.go", "package kit\n")],
            &[("m.go", "package m\nimport \"example.com/kit\"\n")],
        ),
        (&[("A.java", "package acme.kit;\nclass A {}\n")], &[("B.kt", "package app\nimport acme.kit.A\n")]),
        (&[("include/kit/api.h", "")], &[("main.c", "#include <kit/api.h>\n")]),
        (&[("lib/kit.rb", "")], &[("app.rb", "require 'kit'\n")]),
    ];
    for (provider, user) in cases {
        assert_eq!(taking_part(&among(provider, &[("other", user)]), &[]), ["demo", "other"], "{user:?}");
        assert_eq!(taking_part(&among(user, &[("other", provider)]), &[]), ["demo", "other"], "{user:?}");
    }
}

#[test]
fn names_that_two_repos_merely_share_do_not_relate_them() {
    let same: Files = &[
        ("package.json", r#"{"name": "app"}"#),
        ("index.js", "require('app');\n"),
        ("utils.py", "import logging, utils\n"),
        ("logging.py", ""),
    ];
    let theirs: Files = &[("requirements.txt", "redis==5\n"), ("job.py", "import logging, redis\nutils = 1\n")];
    let project =
        among(&[same, &[("redis.py", "")]].concat(), &[("twin", same), ("worker", theirs), ("elsewhere/demo", CLIENT)]);
    assert_eq!(taking_part(&project, &[]), ["demo"]);
    assert_eq!(project.json(&["status"])["not_searched"].to_string(), "[]");
}

#[test]
fn a_namesake_that_a_repo_has_itself_or_takes_from_elsewhere_is_not_ours() {
    let packages: Files = &[
        ("rs/Cargo.toml", "[package]\nname = 'common'\n"),
        ("rs/src/lib.rs", ""),
        ("go/go.mod", "module app\n"),
        ("go/a.go", "package app\n"),
        ("py/pyproject.toml", ""),
        ("py/app/__init__.py", ""),
        ("py/app/main.py", ""),
        ("js/package.json", r#"{"name": "config", "private": true}"#),
        ("js/index.js", ""),
    ];
    let others: [(&str, Files); 7] = [
        ("theirs", packages),
        ("rust", &[("src/lib.rs", "mod common;\nuse common::f;\n"), ("src/common.rs", "")]),
        ("python", &[("backend/app/main.py", ""), ("tests/test_a.py", "from app.main import f\n")]),
        ("aliased", &[("src/config.js", ""), ("src/a.js", "import 'config';\n")]),
        (
            "cargo",
            &[
                ("Cargo.toml", "[dependencies]\ncommon = { path = '../theirs/rs' }\n"),
                ("src/lib.rs", "use common::f;\n"),
            ],
        ),
        (
            "golang",
            &[
                ("go.mod", "module m\nrequire app v0.0.0\nreplace app => ../theirs/go\n"),
                ("m.go", "package m\nimport \"app\"\n"),
            ],
        ),
        ("npm", &[("package.json", r#"{"dependencies": {"config": "^3.3.9"}}"#), ("a.js", "import 'config';\n")]),
    ];
    assert_eq!(taking_part(&among(packages, &others), &[]), ["demo"]);
}

#[test]
fn a_user_takes_part_by_where_its_manifests_say_that_the_package_is() {
    let ours: Files = &[
        ("Cargo.toml", "[package]\nname = 'kit'\npublish = false\n"),
        ("package.json", r#"{"name": "sdk", "private": true}"#),
        ("index.js", ""),
        ("go.mod", "module example.com/fork\n"),
        ("composer.json", r#"{"name": "acme/pay"}"#),
        ("src/Pay.php", "<?php declare(strict_types=1); namespace Acme; class Pay {}\n"),
    ];
    let member = ("app/package.json", r#"{"name": "app", "dependencies": {"sdk": "^1"}}"#);
    let users: [(&str, Files); 9] = [
        (
            "cargo",
            &[
                ("Cargo.toml", "[workspace]\n[patch.crates-io]\nkit = { path = '../demo' }\n"),
                ("app/Cargo.toml", "[package]\nname = 'app'\n[dependencies]\nkit = '1'\n"),
            ],
        ),
        ("composer", &[("composer.json", r#"{"require": {"acme/pay": "dev-main"}}"#)]),
        ("git", &[("package.json", r#"{"dependencies": {"sdk": "git+ssh://git@work/acme/sdk.git#v1"}}"#)]),
        ("go", &[("go.work", "use (\n\t.\n\t../demo // ours\n)\n"), ("go.mod", "module m\n")]),
        ("npm", &[("package.json", r#"{"overrides": {"sdk": "file:../demo"}}"#), member]),
        ("php", &[("m.php", "<?php use Acme\\Pay;\n")]),
        ("pnpm", &[("pnpm-workspace.yaml", "overrides:\n  'sdk@1': link:../demo\n"), member]),
        ("renamed", &[("package.json", r#"{"dependencies": {"other": "acme/sdk"}}"#)]),
        ("yarn", &[("package.json", r#"{"resolutions": {"**/sdk": "portal:../demo"}}"#), member]),
    ];
    let project = among(ours, &users);
    project.git(&["remote", "add", "origin", "https://example.com/acme/sdk"]);
    let mut names = taking_part(&project, &[]);
    names.retain(|name| name != "demo");
    assert_eq!(names, users.map(|(name, _)| name));
}

#[test]
fn a_name_that_stands_for_another_package_or_for_a_folder_is_not_ours() {
    let ours: Files = &[
        ("package.json", r#"{"name": "utils"}"#),
        ("index.js", ""),
        ("pyproject.toml", "[project]\nname = 'kit'\n"),
        ("Cargo.toml", "[package]\nname = 'kit'\n"),
    ];
    let (user, own) = (("src/m.js", "import 'utils';\n"), ("src/helpers/index.js", ""));
    let strangers: [(&str, Files); 7] = [
        ("renamed", &[("package.json", r#"{"dependencies": {"utils": "npm:@other/utils@2"}}"#), user]),
        ("git", &[("package.json", r#"{"dependencies": {"utils": "github:other/utils"}}"#), user]),
        ("pip", &[("requirements.txt", "kit @ git+https://example.com/other/kit.git@v1\n")]),
        ("cargo", &[("Cargo.toml", "[dependencies]\nkit = { git = 'https://example.com/other/kit' }\n")]),
        (
            "babel",
            &[(".babelrc", r#"{"plugins": [["module-resolver", {"alias": {"utils": "./src/helpers"}}]]}"#), user, own],
        ),
        (
            "webpack",
            &[("config/webpack.dev.js", "c.resolve.alias.utils = path.join(__dirname, '../src/helpers');"), user, own],
        ),
        ("unreadable", &[("vite.config.ts", "export default { resolve: { alias: { utils: paths.utils } } };"), user]),
    ];
    let project = among(ours, &strangers);
    project.git(&["remote", "add", "origin", "https://example.com/acme/utils"]);
    assert_eq!(taking_part(&project, &[]), ["demo"]);
}

#[test]
fn every_way_to_declare_a_dependency_counts() {
    let kit: Files = &[
        ("Cargo.toml", "[package]\nname = 'kit'\n"),
        ("src/lib.rs", ""),
        ("py/pyproject.toml", "[project]\nname = 'acme-kit'\n"),
        ("py/acme_kit/__init__.py", ""),
    ];
    let users: [(&str, Files); 7] = [
        ("build", &[("Cargo.toml", "[package]\nname = 'a'\n[build-dependencies]\nkit = '1'\n")]),
        ("mocked", &[("tests/mocks/acme_kit.py", ""), ("run.py", "import acme_kit\n")]),
        ("pipfile", &[("Pipfile", "[packages]\nacme-kit = '*'\n")]),
        ("requirements", &[("requirements/base.txt", "acme-kit==1.0\n")]),
        ("setup", &[("setup.py", "setup(name='shop', install_requires=['acme-kit'])\n")]),
        ("target", &[("Cargo.toml", "[package]\nname = 'b'\n[target.'cfg(unix)'.dependencies]\nkit = '1'\n")]),
        ("workspace", &[("Cargo.toml", "[workspace.dependencies]\nk = { package = 'kit', version = '1' }\n")]),
    ];
    let mut expected = Vec::from_iter(users.iter().map(|(name, _)| *name).chain(["demo"]));
    expected.sort_unstable();
    assert_eq!(taking_part(&among(kit, &users), &[]), expected);
}

#[test]
fn a_plain_name_that_nothing_declares_does_not_join_a_stranger() {
    let theirs: Files = &[
        ("core/Cargo.toml", "[package]\nname = 'core'\npublish = false\n"),
        ("config/Cargo.toml", "[package]\nname = 'config'\npublish = false\n"),
        ("packages/utils/package.json", r#"{"name": "utils", "private": true}"#),
        ("packages/utils/index.js", ""),
        ("packages/events/package.json", r#"{"name": "events"}"#),
        ("packages/events/index.js", ""),
        ("go.mod", "module demo\n"),
        ("app/__init__.py", ""),
        ("app/models.py", ""),
    ];
    let ours: Files = &[
        ("Cargo.toml", "[package]\nname = 'a'\n[dependencies]\nconfig = '0.14'\n"),
        ("src/main.rs", "use core::fmt;\nuse config::Config;\n"),
        ("package.json", r#"{"name": "b"}"#),
        ("page.js", "import 'utils';\nimport 'events';\n"),
        ("go.mod", "module example.com/c\n"),
        ("c.go", "package c\nimport \"demo\"\n"),
        ("src/main.py", "from app.models import User\n"),
    ];
    assert_eq!(taking_part(&among(ours, &[("theirs", theirs)]), &[]), ["demo"]);
}

#[test]
fn a_dependency_by_path_is_ours_under_any_name() {
    let project = among(WIDGET, &[("user", &[("package.json", r#"{"dependencies": {"ui": "file:../demo"}}"#)])]);
    assert_eq!(taking_part(&project, &[]), ["demo", "user"]);
}

#[test]
fn a_module_that_each_user_copies_from_a_sample_is_not_another_repos() {
    for sample in ["config.example.py", "config.py.sample"] {
        let project =
            among(&[(sample, ""), ("main.py", "import config\n")], &[("other", &[("config/__init__.py", "")])]);
        assert_eq!(taking_part(&project, &[]), ["demo"]);
    }
}

#[test]
fn a_repo_that_is_gone_is_missed_unless_it_was_unrelated() {
    let project = among(SDK, &[("user", RIVAL), ("client", CLIENT)]);
    assert_holds(&project.expect_error("refused", &["refactor", "delete", "open"]).message, "user//main.ts:2");
    for repo in ["user", "client"] {
        std::fs::remove_dir_all(project.beside(repo)).unwrap();
    }
    for _ in 0..2 {
        let answer = text(&project, &["references", "open"]);
        assert!(answer.contains("not searched: user") && !answer.contains("client"), "{answer}");
    }
}

#[test]
fn a_manifest_outside_a_sparse_checkout_still_declares_ours() {
    let user: Files = &[("web/package.json", r#"{"dependencies": {"widgets": "1"}}"#), ("web/a.ts", "new W();\n")];
    let project = among(WIDGET, &[("user", user)]);
    project.git(&["-C", "../user", "sparse-checkout", "set", "--cone", "docs"]);
    assert_holds(&project.ask(&["references", "W"]).expect_gap("skipped_file").message, "user//web/a.ts");
}

#[test]
fn a_package_whose_manifest_is_broken_does_not_lose_its_users_in_silence() {
    let project = among(SDK, &[("user", RIVAL)]);
    project.write("package.json", "<<<<<<< HEAD\n{\"name\": \"sdk\"}");
    assert_holds(&project.ask(&["references", "open"]).expect_gap("project").message, "package.json");
    project.expect_error("refused", &["refactor", "delete", "open"]);
}

const SDK: Files = &[("package.json", r#"{"name": "sdk"}"#), ("index.ts", "export function open() {}\n")];
const WRAPPER: Files = &[("package.json", r#"{"name": "wrapper"}"#), ("index.ts", "export { open } from 'sdk';\n")];
const APP: Files = &[("main.ts", "import { open } from 'wrapper';\nopen();\n")];
const RIVAL: Files = &[("main.ts", "import { open } from 'sdk';\nopen('CONFIDENTIAL');\n")];

#[test]
fn a_use_that_reaches_ours_through_another_repo_is_found() {
    let project = among(SDK, &[("wrapper", WRAPPER), ("app", APP), ("client", CLIENT)]);
    let answer = project.ask(&["references", "open"]);
    assert_eq!(answer.coverage.searched, ["app", "demo", "wrapper"]);
    assert_eq!(answer.results.len(), 3, "{answer:#?}");
}

#[test]
fn another_user_of_a_library_that_we_use_is_counted_and_not_shown() {
    let project = among(&[("main.ts", "import { open } from 'sdk';\n")], &[("sdk", SDK), ("rival", RIVAL)]);
    let answer = text(&project, &["references", "sdk#open"]);
    assert!(!answer.contains("rival") && !answer.contains("CONFIDENTIAL"), "{answer}");
    assert_holds(&answer, "gap unaudited: not searched: 1 repo that may use sdk");
    assert_holds(&text(&project, &["references", "sdk#open", "--scope", "everything"]), "rival//main.ts");
}

#[test]
fn no_plan_edits_outside_the_workspace_without_the_flag() {
    let project = among(&[("main.ts", "import { open } from 'sdk';\n")], &[("sdk", SDK)]);
    for args in [
        &["rename", "sdk#open", "start"][..],
        &["refactor", "move", "sdk//index.ts", "main.ts"],
        &["refactor", "replace", "sdk#open", "export function open(a: number) {}"],
        &["refactor", "insert", "sdk#open", "export const b = 1;"],
    ] {
        assert_holds(&project.expect_error("refused", args).message, "outside this workspace");
    }
    assert_holds(&blockers(&project, &["rename", "sdk#open", "start", "--across-repos"]), "main.ts");
    apply(&project, &["rename", "sdk#open", "start", "--across-repos", "--possible=likely"]);
    assert_eq!(read(&project, "../sdk/index.ts"), "export function start() {}\n");
    assert_eq!(read(&project, "main.ts"), "import { start } from 'sdk';\n");
}

#[test]
fn an_imported_index_joins_its_provider_and_no_other_workspace() {
    let repos = shop::with_indexes(&shop::ALL);
    let count = |dir: &str| repos.json(&["-C", dir, "status", NO_SERVER])["repos"].as_array().unwrap().len();
    assert_eq!(count("sdk"), repos.names().len());
    repos.git(&["init", "../unrelated"]);
    repos.write("../unrelated/a.ts", "export const a = 1;\n");
    assert_eq!(count("../unrelated"), 1);
}
