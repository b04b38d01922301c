//! Renames of the kinds that real projects have shown to be hard.

use std::fs;

use serde_json::Value;

use crate::harness::{Project, Server};

const MANIFEST: (&str, &str) =
    ("Cargo.toml", "[package]\nname = \"shapes\"\nversion = \"0.1.0\"\nedition = \"2021\"\n");
const TSCONFIG: (&str, &str) = ("tsconfig.json", r#"{"compilerOptions": {"strict": true}}"#);

/// Asserts that the plan has no blocker, and turns each `«old»` in the files into `new` and changes nothing else.
#[track_caller]
fn assert_renames(server: Server, files: &[(&str, &str)], target: &str, old: &str, new: &str) -> Value {
    let marked = format!("«{old}»");
    let before: Vec<_> = files.iter().map(|(path, text)| (*path, text.replace(&marked, old))).collect();
    let before: Vec<_> = before.iter().map(|(path, text)| (*path, text.as_str())).collect();
    let project = Project::new(&before).served_by(server);
    let plan = project.json(&["rename", target, new]);
    assert_eq!(plan["blockers"], Value::Array(Vec::new()), "{plan:#}");
    project.json(&["apply", plan["plan"].as_str().unwrap()]);
    for (path, text) in files {
        assert_eq!(fs::read_to_string(project.root().join(path)).unwrap(), text.replace(&marked, new), "{path}");
    }
    plan
}

/// Asserts that the plan is blocked, and that its possible uses are just those at these `path:line`.
#[track_caller]
fn assert_doubts(server: Server, files: &[(&str, &str)], target: &str, places: &[&str]) {
    let plan = Project::new(files).served_by(server).json(&["rename", target, "fresh"]);
    let possible = plan["leftovers"].as_array().unwrap().iter().filter(|it| it["kind"] == "possible");
    let found: Vec<_> = possible.map(|it| format!("{}:{}", it["path"].as_str().unwrap(), it["line"])).collect();
    assert_eq!(found, places, "{plan:#}");
    assert_ne!(plan["blockers"], Value::Array(Vec::new()));
}

#[test]
fn macro_bodies_and_doc_examples_follow_a_rust_type_and_a_label_does_not() {
    let library = r#"//! ```
//! use shapes::«Disc»;
//! ```
macro_rules! make {
    () => {
        («Disc», crate::«Disc»)
    };
}
mod shapes;
mod user;
pub struct «Disc»;
pub const LABEL: &str = "Disc";
"#;
    let user = "use crate::«Disc»;\npub fn pair() {\n    let _ = make!();\n}\n";
    let files = [MANIFEST, ("src/lib.rs", library), ("src/shapes.rs", "pub struct Ring;\n"), ("src/user.rs", user)];
    let plan = assert_renames(Server::RUST_ANALYZER, &files, "Disc", "Disc", "Circle");
    assert!(plan["notes"].to_string().contains("scope rules alone decided"), "{plan:#}");
}

#[test]
fn a_name_in_a_macro_blocks_if_an_expansion_sees_a_namesake() {
    let library = "macro_rules! make {\n    () => {\n        Disc\n    };\n}\nmod user;\npub struct Disc;\n";
    let user = "struct Disc;\npub fn one() {\n    let _ = make!();\n}\n";
    let project = Project::new(&[MANIFEST, ("src/lib.rs", library), ("src/user.rs", user)]);
    let plan = project.json(&["rename", "src/lib.rs:Disc", "Circle"]);
    assert!(plan["blockers"].to_string().contains("src/lib.rs:3:9"), "{plan:#}");
}

#[test]
fn a_name_destructured_from_a_relative_keeps_its_spelling() {
    let source = "export interface Clock { tick(): number }
const system = { tick() { return 1; } };
const { tick } = system;
export const spare: Clock = system;
export const clock: Clock = { tick() { return tick(); } };
";
    let project = Project::new(&[TSCONFIG, ("clock.ts", source)]).served_by(Server::TSGO);
    let plan = project.json(&["rename", "Clock.tick", "beat"]);
    project.json(&["apply", plan["plan"].as_str().unwrap()]);
    let expected = "export interface Clock { beat(): number }
const system = { beat() { return 1; } };
const { beat: tick } = system;
export const spare: Clock = system;
export const clock: Clock = { beat() { return tick(); } };
";
    assert_eq!(fs::read_to_string(project.root().join("clock.ts")).unwrap(), expected);
}

#[test]
fn a_type_that_requires_nothing_takes_no_namesake_along() {
    let options = "export interface Options { «delay»?: number }\nexport const wait = (it: Options) => it.«delay»;\n";
    let files = [TSCONFIG, ("options.ts", options), ("flight.ts", "export class Flight { delay = 0; gate = 1; }\n")];
    assert_renames(Server::TSGO, &files, "Options.delay", "delay", "pause");
}

#[test]
fn a_member_named_to_a_proxy_or_in_a_template_is_a_possible_use() {
    let app =
        "from lazy import Proxy, current\n\nuser = Proxy(\n    current, \"user\"\n)\ncolumns = [current, \"user\"]\n";
    let files = [
        ("context.py", "class Context:\n    user = None\n"),
        ("app.py", app),
        ("page.html", "<p>{{ context.user }}</p>\n<p>{{ visit.user }}</p>\n<p>{{ user }}</p>\n"),
    ];
    assert_doubts(Server::TY, &files, "Context.user", &["app.py:4", "page.html:2"]);
}

#[test]
fn a_member_tested_for_with_in_is_a_possible_use() {
    let check = "export const isJob = (it: object) => 'run' in it;\nexport const verb = 'run';\n";
    let files = [TSCONFIG, ("job.ts", "export class Job { run() {} }\n"), ("check.ts", check)];
    assert_doubts(Server::TSGO, &files, "Job.run", &["check.ts:1"]);
}

#[test]
fn code_in_a_string_is_a_possible_use_and_a_message_is_not() {
    let scripts = r#"THROUGH_MODULE = "import shop\ncart = shop.Cart(1)\n"
IMPORTED = """
from shop import Cart
cart = Cart(1)
"""
MESSAGE = "a Cart (see the manual) is empty"
"#;
    let files = [("shop.py", "class Cart: ...\n"), ("scripts.py", scripts)];
    assert_doubts(Server::TY, &files, "Cart", &["scripts.py:1", "scripts.py:3", "scripts.py:4"]);
}

#[test]
fn a_key_is_a_possible_use_of_a_function_only_among_the_modules_names() {
    let source = "def retry(): ...\ndef run(**options):\n    options.pop(\"retry\")\n    globals().get(\"retry\")\n";
    assert_doubts(Server::TY, &[("jobs.py", source)], "retry", &["jobs.py:4"]);
}

#[test]
fn an_unresolved_import_is_a_possible_use_unless_the_manifest_requires_it() {
    let files = [
        ("pyproject.toml", "[project]\nname = \"shop\"\n[dependency-groups]\ndocs = [\"shop-theme\"]\n"),
        ("shop.py", "def version(): ...\n"),
        ("docs.py", "from shop_theme import version\nversion()\n"),
        ("plugin.py", "from elsewhere import version\n"),
    ];
    assert_doubts(Server::TY, &files, "shop.py:version", &["plugin.py:1"]);
}

#[test]
fn a_method_of_a_dependencys_trait_is_refused() {
    let library = "pub struct Disc;\nimpl Default for Disc {\n    fn default() -> Disc {\n        Disc\n    }\n}\n";
    let project = Project::new(&[MANIFEST, ("src/lib.rs", library)]);
    let failure = project.expect_error("refused", &["rename", "src/lib.rs:3:8", "usual"]);
    assert!(failure.message.contains("the trait Default"), "{failure:#?}");
}
