//! Imports lead where the language's own tools send them, also by what is generated, installed or set by the user.

use serde_json::json;

use crate::harness::{Answer, Client, Project, Server};

#[test]
fn a_generated_config_is_in_the_next_answer_of_a_running_server() {
    let project = Project::new(&[
        (".gitignore", ".kit\n"),
        ("tsconfig.json", r#"{"extends": "./.kit/tsconfig.json"}"#),
        ("src/a/rows.ts", "export interface Row { id: string }\nexport declare function load(): Promise<Row[]>;\n"),
        ("src/b/rows.ts", "export declare function load(): Promise<any[]>;\n"),
        ("src/use.ts", "import { load } from '$data/rows';\nload().then((rows) => rows[0].id);\n"),
    ]);
    let generate = |folder: &str| {
        let options = format!(r#"{{"lib": ["es2020"], "paths": {{"$data/*": ["../src/{folder}/*"]}}}}"#);
        project.write(".kit/tsconfig.json", format!(r#"{{"compilerOptions": {options}, "include": ["../src"]}}"#));
    };
    let mut client = project.mcp();
    assert_eq!(client.references("Row.id").sites(), ["src/use.ts:2:31 possible"]);
    generate("a");
    assert_eq!(client.references("Row.id").sites(), ["src/use.ts:2:31 confirmed"]);
    // Tools do both whenever they start, a server's own among them.
    project.write("node_modules/.keep", "");
    let revision =
        |client: &mut Client| client.call("status", &json!({"format": "json"})).json()["revision"].as_u64().unwrap();
    let before = revision(&mut client);
    generate("a");
    project.write("node_modules/.cache/a", "");
    assert_eq!(revision(&mut client), before);
    generate("b");
    assert!(!client.references("Row.id").sites().contains(&"src/use.ts:2:31 confirmed".to_owned()));
}

/// Only a server knows the type of `cart`, so a confirmed call shows that it was told the path too.
const SHOP: &[(&str, &str)] = &[
    (".gitignore", ".venv\n"),
    ("code/shop/__init__.py", "class Cart:\n    def total(self): ...\ndef carts() -> list[Cart]: ...\n"),
    ("main.py", "from shop import carts\n[cart.total() for cart in carts()]\n"),
];

#[test]
fn the_users_python_path_is_followed() {
    for server in [Server::TY, Server::PYRIGHT] {
        let project = Project::new(SHOP).served_by(server).with_variable("PYTHONPATH", "code");
        assert_eq!(project.mcp().references("Cart.total").sites(), ["main.py:2:7 confirmed"]);
    }
}

#[test]
fn an_editable_install_is_in_the_next_answer() {
    let records = [
        ("shop.pth", "${root}/code\n"),
        ("__editable___shop_1_finder.py", "MAPPING: dict[str, str] = {'shop': '${root}/code/shop'}\n"),
    ];
    for (name, text) in records {
        let project = Project::new(SHOP);
        project.write(".venv/pyvenv.cfg", "home = /usr/bin\nversion = 3.12.0\n");
        project.write(".venv/lib/python3.12/site-packages/other.py", "");
        let mut client = project.mcp();
        assert_eq!(client.references("Cart.total").sites(), ["main.py:2:7 possible"]);
        project.write_template(&format!(".venv/lib/python3.12/site-packages/{name}"), text);
        assert_eq!(client.references("Cart.total").sites(), ["main.py:2:7 confirmed"]);
    }
}

#[test]
fn crate_and_super_follow_the_paths_that_a_crate_sets() {
    let project = Project::new(&[
        ("Cargo.toml", "[package]\nname = 'kit'\n[lib]\npath = 'top.rs'\n[[bin]]\nname = 'x'\npath = 'tool.rs'\n"),
        ("top.rs", "mod util;\npub fn base() {}\n"),
        ("util.rs", "#[path = \"os/linux.rs\"]\nmod sys;\nfn base() { super::base() }\n"),
        ("os/linux.rs", "fn f() { crate::base(); super::base() }\n"),
        ("tool.rs", "fn base() {}\nfn main() { crate::base() }\n"),
    ]);
    let answer = project.json(&["references", "top.rs:base", "--sources", "syntax"]);
    let answer: Answer = serde_json::from_value(answer).unwrap();
    assert_eq!(answer.sites(), ["os/linux.rs:1:17 likely", "util.rs:3:20 likely"]);
}

#[test]
fn a_pattern_exports_only_the_files_that_it_matches() {
    let exports = r#"{"./utils/*": "./dist/utils/*.js", "./utils/inner/*": null, "./closed": null}"#;
    let project = Project::new(&[
        ("package.json", &format!(r#"{{"name": "sdk", "exports": {exports}}}"#)),
        ("src/utils/url.ts", "export const parse = 1;\n"),
        ("src/utils/inner/a.ts", "export const hidden1 = 1;\n"),
        ("src/other/b.ts", "export const hidden2 = 1;\n"),
        ("src/closed.ts", "export const hidden3 = 1;\n"),
    ]);
    let answer = project.json(&["exports", "sdk"]).to_string();
    assert!(answer.contains("parse") && !answer.contains("hidden"), "{answer}");
}

#[test]
fn a_rename_is_refused_if_another_branch_would_keep_the_old_name() {
    let project = Project::new(&[
        ("package.json", r#"{"name": "io", "exports": {"browser": "./web.js", "default": "./node.js"}}"#),
        ("node.js", "export function watch() {}\nexport function own() {}\n"),
    ]);
    for web in ["function f() {}\nexport { f as watch };", "export { watch } from 'fs';", "export * from 'fs';"] {
        project.write("web.js", web);
        assert!(project.expect_error("refused", &["rename", "node.js:watch", "observe"]).message.contains("web.js"));
    }
    project.write("web.js", "export function watch() {}\n");
    for target in ["node.js:watch", "own"] {
        project.json(&["rename", target, "other"]);
    }
}
