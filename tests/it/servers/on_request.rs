//! The servers that are installed on request follow edits, write nothing, and run nothing without trust.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::harness::{Project, Server};

fn follows_edits_and_writes_nothing(project: &Project, server: Server) {
    let language = server.language;
    project.commit();
    project.server_path(server.name);
    let mut client = project.mcp();
    assert_eq!(client.references("greet").sites(), language.confirmed_in(&["app"]));
    project.assert_untouched();

    project.write(language.library_file, language.library.replacen("greet", " greet", 1));
    project.write(language.file("new"), language.caller.replace("class app", "class New"));
    assert_eq!(client.references("greet").sites(), language.confirmed_in(&["app", "new"]));
}

#[test]
fn intelephense() {
    follows_edits_and_writes_nothing(&Server::INTELEPHENSE.sample(), Server::INTELEPHENSE);
}

#[test]
fn a_php_function_that_is_passed_by_name_has_a_caller() {
    let project = Server::INTELEPHENSE.sample();
    project.write("app.php", "<?php\narray_map('greet', []);\n");
    assert_eq!(project.ask(&["callers", "greet"]).sites(), ["app.php:2:12 confirmed"]);
}

#[test]
fn bash() {
    follows_edits_and_writes_nothing(&Server::BASH.sample(), Server::BASH);
}

#[test]
fn lua() {
    let project = Server::LUA.sample();
    project.write(".luarc.json", r#"{"runtime.plugin": "plugin.lua"}"#);
    project.write_template("plugin.lua", "io.open('${root}/ran', 'w'):close()\n");
    follows_edits_and_writes_nothing(&project, Server::LUA);
}

#[test]
fn svelte() {
    let project = Server::SVELTE.sample();
    project.write_template("svelte.config.cjs", "require('fs').writeFileSync('${root}/ran', '');\n");
    follows_edits_and_writes_nothing(&project, Server::SVELTE);
}

#[test]
fn svelte_follows_the_edit_of_a_script_without_a_restart() {
    let project = Server::SVELTE.sample();
    project.write("count.ts", "export const count = 1;\n");
    project
        .write("typed.svelte", "<script lang=\"ts\">\nimport { count } from './count';\ncount.toFixed();\n</script>\n");
    let mut client = project.mcp();
    for (value, errors) in [("1", 0), ("'one'", 1), ("2", 0)] {
        project.write("count.ts", format!("export const count = {value};\n"));
        let report = client.call("diagnostics", &json!({"paths": ["typed.svelte"], "format": "json"})).json();
        assert!(report["total"] == errors && report["not_checked"][0].is_null(), "{report:#}");
    }
    let status = client.call("status", &json!({"format": "json"})).json();
    assert!(status["servers"].as_array().unwrap().iter().all(|server| server["restarts"] == 0), "{status:#}");
}

#[test]
fn a_rename_in_bash_leaves_the_servers_namesakes_alone() {
    let project = Server::BASH.sample();
    project.write("decoy.sh", "greet() { echo decoy; }\n");
    let plan = project.run(&["rename", "lib.sh:greet", "welcome"]);
    assert!(plan.stdout.contains("+welcome\n") && !plan.stdout.contains("welcome() { echo decoy"), "{plan:#?}");
}

#[test]
fn a_plan_is_verified_in_svelte_together_with_its_scripts() {
    let project = Server::SVELTE.sample();
    let plan = project.json(&["rename", "greet", "welcome", "--timeout", "120"]);
    assert!(plan["verification"]["status"] == "verified" && plan["verification"]["sites"] == 3, "{plan:#}");

    let text = "export function greet(name: string) {}";
    project.write("typed.svelte", "<script lang=\"ts\">\nimport { greet } from './lib';\ngreet();\n</script>\n");
    let plan = project.json(&["refactor", "replace", "greet", text, "--timeout", "120"]);
    assert!(plan["errors"].as_array().unwrap().iter().any(|error| error["path"] == "typed.svelte"), "{plan:#}");
}

mod slow_servers {
    use super::*;

    #[test]
    #[ignore = "slow server: scripts/test-slow-servers runs it"]
    fn vue_verifies_a_rename_that_starts_in_a_module() {
        let plan = Server::VUE.sample().run(&["rename", "greet", "welcome", "--timeout", "120"]).stdout;
        assert!(plan.contains("\nverified: ") && !plan.contains("BLOCKED"), "{plan}");
    }

    #[test]
    #[ignore = "slow server: scripts/test-slow-servers runs it"]
    fn svelte_without_trust_does_not_call_newer_markup_an_error() {
        let project = Server::SVELTE.sample();
        project.write("new.svelte", "{#snippet row()}<p></p>{/snippet}\n");
        let report = project.json(&["diagnostics", "new.svelte"]);
        assert!(report["results"][0].is_null() && report["not_checked"][0]["path"] == "new.svelte", "{report:#}");
    }

    #[test]
    #[ignore = "slow server: scripts/test-slow-servers runs it"]
    fn vue() {
        follows_edits_and_writes_nothing(&Server::VUE.sample(), Server::VUE);
    }

    #[test]
    #[ignore = "slow server: scripts/test-slow-servers runs it"]
    fn dart() {
        follows_edits_and_writes_nothing(&Server::DART.sample(), Server::DART);
    }

    #[test]
    #[ignore = "slow server: scripts/test-slow-servers runs it"]
    fn kotlin() {
        follows_edits_and_writes_nothing(&Server::KOTLIN.sample(), Server::KOTLIN);
    }

    #[test]
    #[ignore = "slow server: scripts/test-slow-servers runs it"]
    fn jdtls() {
        let project = Server::JDTLS.sample();
        // It makes these folders if they are missing, but must leave alone what a build has put there.
        project.write("target/classes/Built.class", "");
        project.write("target/test-classes/Built.class", "");
        follows_edits_and_writes_nothing(&project, Server::JDTLS);
    }

    #[test]
    #[ignore = "slow server: scripts/test-slow-servers runs it"]
    fn jdtls_says_when_the_build_does_not_load() {
        let project = Server::JDTLS.sample();
        let pom = fs::read_to_string(project.root().join("pom.xml")).unwrap();
        let plugin = "<build><plugins><plugin><groupId>acme</groupId><artifactId>absent</artifactId>\
            <version>1</version><executions><execution><goals><goal>run</goal></goals></execution></executions>\
            </plugin></plugins></build></project>";
        for broken in ["<project>", &pom.replace("</project>", plugin)] {
            project.write("pom.xml", broken);
            let answer = project.ask(&["references", "greet"]);
            assert_eq!(answer.places(), Server::JDTLS.language.places_in(&["app"]));
            answer.expect_gap("project");
        }
    }

    #[test]
    #[ignore = "slow server: scripts/test-slow-servers runs it"]
    fn basedpyright() {
        let project = Server::BASEDPYRIGHT.sample();
        project.write(".venv/pyvenv.cfg", "home = /usr/bin\n");
        project.write_template(".venv/bin/python", "#!/bin/sh\n: >'${root}/ran'\n");
        fs::set_permissions(project.root().join(".venv/bin/python"), Permissions::from_mode(0o755)).unwrap();
        follows_edits_and_writes_nothing(&project, Server::BASEDPYRIGHT);
    }
}
