//! `unused` lists what no entry point reaches, and calls nothing unused that a program needs.

use serde_json::{Value, json};

use crate::harness::Project;

/// Each result as `status path:name`.
fn listed(answer: &Value) -> Vec<String> {
    let row = |result: &Value| {
        let (_, id) = result["id"].as_str().unwrap().split_once("//").unwrap();
        format!("{} {id}", result["status"].as_str().unwrap())
    };
    answer["results"].as_array().unwrap().iter().map(row).collect()
}

#[track_caller]
fn check(files: &[(&str, &str)], expected: &[&str]) -> Project {
    let project = Project::new(files);
    let answer = project.json(&["unused", "--limit=0"]);
    assert_eq!(listed(&answer), expected, "{answer:#}");
    project
}

/// Deletes all that is unused in one plan, after which nothing is.
#[track_caller]
fn delete_all(project: &Project) {
    let unused = || {
        let answer = project.json(&["unused", "--limit=0"]);
        let results = answer["results"].as_array().unwrap().iter().filter(|result| result["status"] == "unused");
        Vec::from_iter(results.map(|result| result["id"].as_str().unwrap().to_owned()))
    };
    let ids = unused();
    let plan = project.json(&Vec::from_iter(["refactor", "delete"].into_iter().chain(ids.iter().map(String::as_str))));
    assert_eq!(plan["blockers"], json!([]), "{plan:#}");
    project.json(&["apply", plan["plan"].as_str().unwrap()]);
    assert_eq!(unused(), [""; 0]);
}

const SHOP: &[(&str, &str)] = &[
    ("main.py", "from shop.cart import Cart\n\nif __name__ == '__main__':\n    print(Cart().total())\n"),
    ("shop/__init__.py", ""),
    (
        "shop/cart.py",
        "from shop.legacy import convert\n\n\nclass Cart:\n    def total(self):\n        return parse()\n\n    \
         def drain(self):\n        return convert()\n\n    def __len__(self):\n        return 0\n\n\n\
         def parse():\n    return 7\n\n\ndef ping():\n    return pong()\n\n\ndef pong():\n    return ping()\n\n\n\
         def sample():\n    return 1\n",
    ),
    ("shop/legacy.py", "def convert():\n    return parse()\n\n\ndef parse():\n    return 0\n"),
    (
        "tests/test_cart.py",
        "from shop.cart import sample\n\n\ndef test_it():\n    assert sample()\n\n\ndef spare(): ...\n",
    ),
];

#[test]
fn python_members_cycles_and_files_go_in_one_plan() {
    let expected = [
        "unused shop/cart.py:Cart.drain",
        "unused shop/cart.py:ping",
        "unused shop/cart.py:pong",
        "unused shop/legacy.py",
        "unused tests/test_cart.py:spare",
        "only_tests shop/cart.py:sample",
    ];
    let project = check(SHOP, &expected);
    delete_all(&project);
    let run = project.isolated("python3").arg("main.py").current_dir(project.root()).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&run.stdout), "7\n");
}

#[test]
fn code_outside_the_paths_counts_as_used() {
    let project = Project::new(SHOP);
    assert_eq!(listed(&project.json(&["unused", "shop/legacy.py", "tests"])), ["unused tests/test_cart.py:spare"]);
    project.expect_error("not_found", &["unused", "nowhere"]);
}

#[test]
fn the_tool_and_the_text_come_in_pages() {
    let project = Project::new(SHOP);
    let mut client = project.mcp();
    let first = client.call("unused", &json!({"paths": ["shop"], "limit": 3, "format": "json"})).json();
    let rest = client.call("unused", &json!({"paths": ["shop"], "cursor": first["next"], "format": "json"})).json();
    assert_eq!(listed(&rest), ["unused shop/legacy.py", "only_tests shop/cart.py:sample"]);
    let text = project.run(&["unused", "--limit=2"]).stdout;
    assert!(text.contains("complete: 5 unused, 1 only_tests, 0 unknown\n"), "{text}");
    assert!(
        text.contains("  shop/cart.py:ping (function, line 19): only unused code uses it, as at shop/cart.py:24\n")
    );
    assert!(text.contains("more: 2 of 6 shown"), "{text}");
}

#[test]
fn what_python_may_use_with_no_name_is_never_unused() {
    let main = "import app.jobs, app.plugins, app.table\nfrom app.idle import idle\n\n\
                if __name__ == '__main__':\n    load('%s.Named' % package)\n    app.plugins.Plugin.all\n";
    let plugins = "class Plugin:\n    all = []\n    def __init_subclass__(cls):\n        cls.all.append(cls)\n\n\
                   class Csv(Plugin): ...\n\nclass Named: ...\n\nhandle = open('log', 'w')\n";
    let files = [
        ("main.py", main),
        ("app/__init__.py", ""),
        ("app/idle.py", "def idle(): ...\n"),
        ("app/jobs.py", "import queue\n\n@queue.task\ndef nightly():\n    helper()\n\ndef helper(): ...\n"),
        ("app/plugins.py", plugins),
        ("app/seed.py", "def fill(): ...\n\nfill()\n"),
        ("app/table.py", "def api_one(): ...\n\nprint([f for f in globals().values()])\n"),
        ("e2e/browser_check.py", "class LoginTest:\n    def test_login(self): ...\n"),
        ("steps/first.py", "def upgrade(): ...\n"),
    ];
    let expected = [
        "unknown app/idle.py:idle",
        "unknown app/plugins.py:Csv",
        "unknown app/plugins.py:handle",
        "unknown app/seed.py",
        "unknown app/table.py:api_one",
        "unknown steps/first.py",
    ];
    check(&files, &expected);
}

#[test]
fn the_last_import_of_a_file_with_effects_stays() {
    let files = [
        ("index.html", "<script type=\"module\" src=\"/src/main.js\"></script>\n"),
        ("src/main.js", "import { Menu } from './menu.js';\nfunction open() {\n  return new Menu();\n}\n"),
        ("src/menu.js", "export class Menu {}\ncustomElements.define('x-menu', Menu);\n"),
    ];
    check(&files, &["unknown src/main.js:open"]);
}

#[test]
fn a_variable_whose_value_has_effects_is_in_doubt() {
    let main = "let n = 0;\nconst first = ++n;\nconst spare = 2;\nconsole.log(n);\n";
    let files = [("index.html", "<script type=\"module\" src=\"/main.js\"></script>\n"), ("main.js", main)];
    delete_all(&check(&files, &["unused main.js:spare", "unknown main.js:first"]));
}

#[test]
fn a_public_api_is_used_unless_its_consumers_are_known() {
    let index =
        "class Reply {\n  read() {}\n  private spare() {}\n}\nexport function ask() {\n  return new Reply();\n}\n";
    let files =
        |manifest| [("package.json", manifest), ("src/index.ts", index), ("src/old.ts", "export const old = 1;\n")];
    let library = files(r#"{"name": "sdk", "main": "dist/index.js"}"#);
    let project = check(&library, &["unused src/index.ts:Reply.spare", "unknown src/old.ts"]);
    assert!(project.run(&["unused"]).stdout.contains("note: the public API of sdk counts as used"));

    let module = ("sdk/core.py", "def ask(): ...\n\ndef _spare(): ...\n");
    let built = "[build-system]\nrequires = []\n[project]\nname = 'sdk'\n";
    let package = |manifest| [("pyproject.toml", manifest), ("sdk/__init__.py", "import sdk.core\n"), module];
    check(&package(built), &["unused sdk/core.py:_spare"]);
    check(&package("[project]\nname = 'sdk'\n"), &["unused sdk/core.py:ask", "unused sdk/core.py:_spare"]);
}

#[test]
fn typescript_and_components_go_in_one_plan() {
    let lib = "export function used() {}\nexport function shown() {}\nexport const spare = () => 1;\n\
               export interface Shape {\n  size: number;\n}\nexport function passed() {}\n";
    let files = [
        ("package.json", r#"{"name": "app", "private": true}"#),
        ("index.html", "<script type=\"module\" src=\"/src/main.ts\"></script>\n"),
        ("src/main.ts", "import { used as run } from './all';\nrun();\n"),
        ("src/all.ts", "export { used, passed } from './lib';\n"),
        ("src/lib.ts", lib),
        ("src/old.ts", "import { shown } from './lib';\nexport default function old() {\n  shown();\n}\n"),
    ];
    let expected = [
        "unused src/lib.ts:shown",
        "unused src/lib.ts:spare",
        "unused src/lib.ts:Shape",
        "unused src/old.ts",
        "unknown src/lib.ts:passed",
    ];
    delete_all(&check(&files, &expected));
}

#[test]
fn a_program_is_started_by_the_path_of_its_build() {
    let manifest = r#"{"private": true, "bin": "dist/cli.js", "scripts": {"start": "node dist/serve.js --port 80"}}"#;
    let program = "function run() {}\nfunction spare() {}\nrun();\nexport {};\n";
    let files = [("package.json", manifest), ("src/cli.ts", program), ("src/serve.ts", program)];
    check(&files, &["unused src/cli.ts:spare", "unused src/serve.ts:spare"]);
}

#[test]
fn components_are_reached_through_their_markup() {
    let page = "<script>\n  import Card from '../lib/Card.svelte';\n  import Tile from '../lib/Tile.vue';\n  \
                import { count } from '../lib/stores.js';\n  function click() {}\n  function spare() {}\n</script>\n\
                <Card title={$count} on:click={click} /><Tile />\n";
    let tile =
        "<script setup>\nconst label = 'a';\nconst spare = 'b';\n</script>\n<template><p>{{ label }}</p></template>\n";
    let files = [
        ("package.json", r#"{"name": "app", "private": true}"#),
        ("src/routes/+page.svelte", page),
        ("src/lib/Card.svelte", "<script>\n  export let title;\n</script>\n<h1>{title}</h1>\n"),
        ("src/lib/Old.svelte", "<p>old</p>\n"),
        ("src/lib/Tile.vue", tile),
        ("src/lib/stores.js", "export const count = { subscribe() {} };\n"),
    ];
    check(
        &files,
        &["unused src/lib/Old.svelte", "unused src/lib/Tile.vue:spare", "unused src/routes/+page.svelte:spare"],
    );
}

#[test]
fn go_keeps_what_interfaces_and_encoders_may_use() {
    let main = "package main\n\nimport _ \"embed\"\n\ntype row struct {\n\tName string\n\tspare int\n}\n\n\
                func (r row) String() string { return \"\" }\n\nfunc (r row) Size() int { return 0 }\n\n\
                func (r row) idle() {}\n\nfunc init() { println(row{}.String()) }\n\nfunc main() {}\n";
    let files = [
        ("go.mod", "module app\n\ngo 1.21\n"),
        ("main.go", main),
        ("old.go", "package main\n\ntype old struct{}\n\nfunc (o old) run() { o.run() }\n"),
    ];
    let answer = Project::new(&files).json(&["unused", "--sources=syntax"]);
    let expected = ["unused main.go:row.spare", "unused main.go:row.idle", "unused old.go", "unknown main.go:row.Size"];
    assert_eq!(listed(&answer), expected, "{answer:#}");
}

#[test]
fn rust_keeps_what_traits_and_derives_use() {
    let main = "mod old;\nmod shapes;\n\nfn main() {\n    println!(\"{}\", shapes::Square::default());\n}\n";
    let shapes = "#[derive(Default)]\npub struct Square {\n    side: u32,\n}\n\nimpl Square {\n    fn area(&self) {}\n}\n\n\
                  impl std::fmt::Display for Square {\n    fn fmt(&self, _: &mut std::fmt::Formatter) -> std::fmt::Result {\n        \
                  Ok(())\n    }\n}\n\nstruct Circle;\n\nimpl Circle {\n    fn new() -> Circle {\n        Circle\n    }\n}\n\n\
                  fn sample() {}\n\n#[cfg(test)]\nmod tests {\n    fn help() {\n        super::sample();\n    }\n\n    \
                  #[test]\n    fn works() {\n        help();\n    }\n}\n";
    let files = [
        ("Cargo.toml", "[package]\nname = \"app\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"),
        ("src/main.rs", main),
        ("src/old.rs", "pub fn gone() {}\n"),
        ("src/shapes.rs", shapes),
    ];
    let expected = [
        "unused src/old.rs",
        "unused src/shapes.rs:Square.area",
        "unused src/shapes.rs:Circle",
        "only_tests src/shapes.rs:sample",
    ];
    check(&files, &expected);
}

#[test]
fn what_was_not_checked_is_a_gap_and_never_unused() {
    let project = Project::new(&[
        ("main.py", "import lib\n\nif __name__ == '__main__':\n    pass\n"),
        ("lib.py", "def spare(): ...\n\ndef hidden(): ...\n"),
        ("broken.py", "def (:\n"),
        ("Main.java", "class Main { void idle() {} }\n"),
    ]);
    project.write("huge.py", format!("hidden()\n{}", "# padding\n".repeat(900_000)));
    let answer = project.json(&["unused"]);
    assert_eq!(listed(&answer), ["unused lib.py:spare", "unknown lib.py:hidden"], "{answer:#}");
    let kinds = Vec::from_iter(answer["coverage"]["gaps"].as_array().unwrap().iter().map(|gap| &gap["kind"]));
    for kind in ["skipped_file", "syntax_error", "unanalysed"] {
        assert!(kinds.contains(&&json!(kind)), "{answer:#}");
    }

    let late = Project::new(SHOP).json(&["unused", "--timeout=0.000001"]);
    assert!(listed(&late).iter().all(|row| row.starts_with("unknown")), "{late:#}");
    assert_eq!(late["coverage"]["gaps"][0]["kind"], "timeout", "{late:#}");
}

#[test]
fn what_adds_to_a_declaration_elsewhere_is_not_unused() {
    let auth = "import type { Ctx } from './http';\ndeclare module './http' {\n  interface Ctx { user?: string }\n}\n\
        declare global {\n  interface Window { shop: string }\n}\n\
        export const auth = (ctx: Ctx) => ctx.user;\nexport function spare() {}\n";
    let files = [
        ("package.json", r#"{"name": "app", "private": true, "main": "main.ts"}"#),
        ("main.ts", "import { auth } from './auth';\nconsole.log(auth({}));\n"),
        ("auth.ts", auth),
        ("http.ts", "export interface Ctx {}\n"),
    ];
    check(&files, &["unused auth.ts:spare"]);
}
