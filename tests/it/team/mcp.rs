//! MCP over HTTP answers as it does on standard input, and neither edits nor reads outside the repos.

use serde_json::{Value, json};

use super::people::{CONNECT, CONSUMERS, assert_confirms, ci, developer, push, succeeded};
use super::server::{Server, answer_in, host, references_of};
use crate::cross_repo::repos::rows;
use crate::cross_repo::shop::{self, ALL};
use crate::harness::{Output, Project, in_repository};

#[test]
fn the_official_client_finds_the_uses_in_pushed_repos_and_is_offered_no_tool_that_edits() {
    let (ci, host) = (ci(), host());
    let server = Server::start(&host, &[], &[]);
    assert!(ALL.iter().all(|repo| push(&ci, repo, &server.url)));

    let calls = json!([{"name": "references", "arguments": references_of(CONNECT)}]);
    let mut node = host.isolated("node");
    node.args(["tests/support/mcp_client.mjs", ".tools/node"].map(in_repository));
    let seen = succeeded(&Output::of(node.arg(format!("{}/mcp", server.url)).arg(calls.to_string())));
    assert_eq!(seen["errors"], json!([]));
    let answer = answer_in(&seen["results"][0]);
    assert_confirms(&answer, &ci, "connect", &CONSUMERS);
    assert!(answer.coverage.complete, "{answer:#?}");

    let tools = rows(&seen["tools"], &["name"]);
    assert!(tools.contains(&"callers".to_owned()), "{tools:?}");
    for tool in ["apply", "refactor"] {
        assert!(!tools.contains(&tool.to_owned()), "{tools:?}");
        assert!(server.call(tool, &json!({}))["error"]["message"].to_string().contains("unknown tool"));
    }
}

#[test]
fn nothing_outside_the_repos_is_read_and_no_checkout_is_written() {
    let sdk = developer(&ci()).without_servers();
    sdk.git(&["init", "../private"]);
    sdk.write("../private/keys.ts", "export function hidden(classified: string) {}\n");
    sdk.link("src/linked.ts", sdk.beside("private/keys.ts"));
    sdk.link("door", sdk.beside("private"));
    sdk.write("src/reach.ts", "import { hidden } from '../../private/keys';\nhidden('');\n");
    sdk.commit();
    let server = Server::start(&sdk, &[], &[]);
    let call = |tool: &str, arguments: Value| {
        let response = server.call(tool, &arguments);
        assert!(!response.to_string().contains("classified"), "{tool} {arguments}: {response:#}");
        response["result"]["isError"] == false
    };
    assert!(call("outline", json!({"dir": "src", "path": "client.ts"})));

    let private = sdk.beside("private").to_str().unwrap().to_owned();
    for dir in ["../private", "door", &private, "..", "/"] {
        assert!(!call("outline", json!({"dir": dir, "path": "keys.ts"})), "{dir}");
        assert!(!call("status", json!({"dir": dir})), "{dir}");
    }
    for path in ["../private/keys.ts", "door/keys.ts", "src/linked.ts", &format!("{private}/keys.ts")] {
        assert!(!call("outline", json!({"path": path})), "{path}");
        for target in [format!("{path}:hidden"), format!("{path}:1:17")] {
            for tool in ["definition", "references", "callees", "impact"] {
                assert!(!call(tool, json!({"target": target})), "{tool} {target}");
            }
        }
        call("diagnostics", json!({"paths": [path]}));
        call("impact", json!({"patch": format!("--- a/{path}\n+++ b/{path}\n@@ -1,0 +2 @@\n+hidden('');\n")}));
    }
    call("definition", json!({"target": "src/reach.ts:2:1"}));
    for mode in ["symbol", "text", "regex"] {
        assert!(call("search", json!({"query": "hidden", "mode": mode})));
    }
    assert!(!call("impact", json!({"diff": "--output=written"})));
    call("rename", json!({"target": "reconnect", "new_name": "redial"}));
    sdk.assert_untouched();
}

#[test]
fn nothing_is_shown_of_ignored_or_untracked_files_nor_of_the_operators_own_imports() {
    let ci = ci();
    let sdk = developer(&ci).without_servers();
    sdk.write(".gitignore", "local.ts\n.secret/\n");
    sdk.write("src/user.ts", "import { local } from './local';\nlocal();\n");
    sdk.commit();
    for path in ["src/local.ts", ".secret/key.ts", "src/draft.ts"] {
        sdk.write(path, "import { connect } from '../src/client';\nexport function local(classified = connect()) {}\n");
    }
    sdk.write("../shop.scip", shop::index("shop"));
    let index = sdk.beside("shop.scip");
    sdk.json(&["-C", ci.path("shop").to_str().unwrap(), "scip", "import", index.to_str().unwrap()]);
    assert!(sdk.json(&["references", "connect"]).to_string().contains("cart.ts"));

    let server = Server::start(&sdk, &[], &[]);
    let mut shown = vec![server.get("/api/repos").json()];
    for path in ["src/local.ts", ".secret/key.ts", "src/draft.ts"] {
        shown.push(server.call("outline", &json!({"path": path})));
    }
    for target in ["connect", "local", "src/user.ts:2:1", "checkout"] {
        for tool in ["definition", "references", "callers", "impact"] {
            shown.push(server.call(tool, &json!({"target": target})));
        }
        shown.push(server.call("search", &json!({"query": target, "mode": "regex"})));
        shown.push(server.call("context", &json!({"task": target})));
    }
    shown.push(server.call("impact", &json!({})));
    let shown = Value::from(shown).to_string();
    assert!(shown.contains("reconnect") && !shown.contains("classified") && !shown.contains("cart.ts"), "{shown}");
}

#[test]
fn a_servers_message_quotes_nothing_of_an_ignored_file() {
    let project = Project::new(&[
        (".gitignore", "local.py\n"),
        ("local.py", "PASSWORD = 'classified'\n"),
        ("main.py", "from local import PASSWORD\ncount: int = PASSWORD\n"),
    ]);
    project.commit();
    assert!(project.json(&["diagnostics"]).to_string().contains("classified"));
    let shown = Server::start(&project, &[], &[]).call("diagnostics", &json!({})).to_string();
    assert!(shown.contains("`int`") && !shown.contains("classified"), "{shown}");
}
