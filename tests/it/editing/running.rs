//! A plan minds what a program needs to build and to run, though no name in its code says so.

use std::fs;

use super::plan::{Plan, tree};
use super::sample::Sample;
use crate::harness::Server;

const CARGO: &str = "-- Cargo.toml --\n[package]\nname = \"a\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";

#[track_caller]
fn assert_blocks(text: &str, args: &[&str], blocks: bool) {
    let plan = Plan::of(&Sample::new(text).project, &[args, &["--sources=syntax"]].concat());
    assert_eq!(!plan.blockers.is_empty(), blocks, "{plan:#?}");
}

/// The lines that import something in one file of a crate, after a symbol is moved.
#[track_caller]
fn imports_after(text: &str, symbol: &str, to: &str, file: &str) -> Vec<String> {
    let project = Sample::new(&format!("{CARGO}{text}")).project;
    Plan::by_syntax(&project, &["refactor", "move", symbol, to]).apply(&project);
    tree(project.root())[file].split("\\n").filter(|line| line.starts_with("use ")).map(str::to_owned).collect()
}

#[test]
fn a_folder_that_is_moved_to_src_is_not_taken_for_its_build() {
    let text = "
-- package.json --
{\"name\": \"a\"}
-- «lib→src»/text.js --
exports.pad = 1;
-- main.js --
const { pad } = require('./«lib→src»/text');
";
    for (from, to) in [("lib", "src"), ("lib/text.js", "src/text.js")] {
        Sample::new(text).check(&["refactor", "move", from, to, "--sources=syntax"]);
    }
}

#[test]
fn a_script_that_runs_the_build_of_a_file_follows_it() {
    let text = r#"
-- package.json --
{"name": "a", "scripts": {"start": "node out/«→app/»main.js"}}
-- tsconfig.json --
{"compilerOptions": {"outDir": "out", "rootDir": "src"}}
-- src/«→app/»main.ts --
console.log(1);
"#;
    let args = ["refactor", "move", "src/main.ts", "src/app/main.ts"];
    assert_blocks(text, &args, true);
    Sample::new(text).check_by_syntax(&args);
}

#[test]
fn a_python_script_needs_its_imports_in_its_folder() {
    for (code, to, blocks) in [
        ("if __name__ == '__main__':\n    store.fill()", "scripts/cli.py", true),
        ("store.fill()", "scripts/cli.py", true),
        ("if __name__ == '__main__':\n    store.fill()", "tool.py", false),
        ("def go():\n    store.fill()", "scripts/cli.py", false),
    ] {
        let text = format!("-- store.py --\ndef fill(): ...\n-- cli.py --\nimport store\n{code}\n");
        assert_blocks(&text, &["refactor", "move", "cli.py", to], blocks);
    }
}

#[test]
fn a_method_that_is_found_by_the_name_of_a_class_follows_it() {
    let text = "
-- nodes.py --
class «Add→Sum»: ...
-- visitor.py --
class Visitor:
    def visit(self, node):
        return getattr(self, 'visit_' + type(node).__name__)(node)
    def visit_«Add→Sum»(self, node): ...
";
    assert_blocks(text, &["rename", "Add", "Sum"], true);
    Sample::new(text).check_by_syntax(&["rename", "Add", "Sum"]);
}

#[test]
fn a_name_in_a_format_string_is_imported_as_any_other() {
    let text = "-- src/lib.rs --\npub mod book;\n-- src/book.rs --\nconst LONG: u32 = 1;\n\n\
        pub fn show() -> String { format!(\"{LONG} {}\", LONG + 1) }\n";
    assert_eq!(imports_after(text, "LONG", "src/consts.rs", "src/book.rs"), ["use crate::consts::LONG;"]);
}

#[test]
fn a_trait_stays_in_scope_for_its_methods() {
    let own = "-- src/lib.rs --\npub mod book;\n-- src/book.rs --\n\
        pub trait Describe { fn describe(&self) -> u8 { 1 } }\n\nimpl Describe for u8 {}\n\n\
        pub fn render(it: u8) -> String { format!(\"{}\", it.describe()) }\n";
    assert_eq!(imports_after(own, "render", "src/view.rs", "src/view.rs"), ["use crate::book::Describe;"]);
    assert_eq!(imports_after(own, "Describe", "src/view.rs", "src/book.rs"), ["use crate::view::Describe;"]);
    let imported = "-- src/lib.rs --\npub mod lexer;\n-- src/lexer.rs --\nuse std::str::FromStr;\n\n\
        pub fn lex(text: &str) -> bool { text.split(' ').map(u8::from_str).all(|it| it.is_ok()) }\n";
    assert_eq!(imports_after(imported, "lex", "src/scan.rs", "src/scan.rs"), ["use std::str::FromStr;"]);
}

#[test]
fn a_type_that_is_imported_as_self_is_known_in_its_own_file() {
    let text = "-- src/lib.rs --\npub mod lexer;\npub mod run;\n-- src/lexer.rs --\npub enum Token { Plus }\n\
        -- src/run.rs --\nuse crate::lexer::Token::{self, *};\n\npub fn eval() -> Token { Plus }\n";
    assert_eq!(imports_after(text, "eval", "src/lexer.rs", "src/lexer.rs"), ["use crate::lexer::Token::*;"]);
}

#[test]
fn an_import_that_did_not_resolve_is_no_new_error_where_it_is_copied() {
    let text = "-- a.py --\nimport not_installed\n\ndef one(): return not_installed.first\n\ndef two(): return not_installed.second\n";
    let plan = Plan::of(&Sample::served_by(Server::TY, text).project, &["refactor", "move", "a.py:two", "b.py"]);
    assert!(plan.blockers.is_empty() && plan.verification.status == "verified", "{plan:#?}");
}

#[test]
fn the_field_that_embeds_a_moved_type_needs_no_edit() {
    let text = "-- go.mod --\nmodule shop\n-- store/store.go --\npackage store\n\ntype Base struct{ ID int }\n\n\
        type Order struct{ Base }\n-- main.go --\npackage main\n\nimport \"shop/store\"\n\n\
        func main() {\n\to := store.Order{Base: store.Base{ID: 1}}\n\tprintln(o.Base.ID)\n}\n";
    assert_blocks(text, &["refactor", "move", "store/store.go:3:6", "base/base.go"], false);
}

#[test]
fn a_type_that_is_imported_as_self_can_move() {
    let text = "-- src/lib.rs --\npub mod lexer;\npub mod run;\n-- src/lexer.rs --\npub enum Token { Plus }\n\
        -- src/run.rs --\nuse crate::lexer::Token::{self, *};\n\npub fn eval() -> Token { Plus }\n";
    assert_eq!(imports_after(text, "Token", "src/token.rs", "src/run.rs"), ["use crate::token::Token::{self, *};"]);
}

#[test]
fn a_rust_module_can_move_into_its_own_folder() {
    let args = ["refactor", "move", "src/run.rs", "src/run/mod.rs", "--sources=syntax"];
    let text = format!("{CARGO}-- src/lib.rs --\npub mod run;\n-- src/run«→/mod».rs --\npub fn go() {{}}\n");
    Sample::new(&text).check(&args);
    assert_blocks(&format!("{text}const A: &str = include_str!(\"a.txt\");\n"), &args[..4], true);
}

#[test]
fn a_path_through_a_type_of_a_dependency_is_no_use_of_ours() {
    let text = "-- src/lib.rs --\nuse std::sync::Mutex;\n\npub struct Book;\n\nimpl Book {\n    pub fn new() {}\n}\n\n\
        pub fn both() { Mutex::new(String::new()); }\n";
    assert_blocks(&format!("{CARGO}{text}"), &["rename", "Book.new", "make"], false);
}

#[test]
fn a_counted_group_moves_whole() {
    let group = "// The states.\nconst (\n\tIdle = iota\n\t_\n\tDone\n)\n";
    let project = Sample::new(&format!("-- go.mod --\nmodule a\n-- a.go --\npackage a\n\n{group}")).project;
    Plan::by_syntax(&project, &["refactor", "move", "Idle", "Done", "b.go"]).apply(&project);
    assert_eq!(fs::read_to_string(project.root().join("b.go")).unwrap(), format!("package a\n\n{group}"));
}

#[test]
fn the_methods_of_a_prototype_move_with_their_function() {
    let text = "-- a.mjs --\nexport function Shape() {}\n\nShape.prototype.area = function () {};\n";
    let project = Sample::new(text).project;
    Plan::of(&project, &["refactor", "move", "Shape", "b.mjs", "--sources=syntax"]).apply(&project);
    assert_eq!(fs::read_to_string(project.root().join("b.mjs")).unwrap(), text.trim_start_matches("-- a.mjs --\n"));
}

#[test]
fn no_other_object_can_set_a_private_field() {
    let text = "-- a.mjs --\nexport class Cache {\n  #map = new Map();\n\
        constructor(options) { Object.assign(this, options); }\n  «get»(key) { return this.#map.get(key); }\n}\n";
    Sample::served_by(Server::TSGO, text).check(&["rename", "Cache.get", "fresh"]);
}

#[test]
fn a_deleted_symbol_leaves_its_list_of_exports() {
    let text = "-- a.js --\nfunction pad() {}\n«function trim() {}\n→»module.exports = { pad«, trim→» };\n";
    Sample::served_by(Server::TSGO, text).check(&["refactor", "delete", "a.js:trim"]);
}

#[test]
fn a_member_that_is_deleted_from_a_line_leaves_one_space() {
    let text = "-- a.ts --\ninterface Events { saved: number; «closed: string →»}\n";
    Sample::served_by(Server::TSGO, text).check(&["refactor", "delete", "Events.closed"]);
}

#[test]
fn a_text_to_translate_is_not_the_name_of_a_class() {
    let text =
        "-- a.py --\nclass Message: ...\n-- b.py --\nfrom babel import lazy_gettext as _l\n\nLABEL = _l('Message')\n";
    assert_blocks(text, &["rename", "Message", "Letter"], false);
}
