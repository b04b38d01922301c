//! No repo drops out of an answer without a word, no bundle is lost, and no export in use is called unused.

use std::fs;

use protobuf::Message;
use scip_schema::types::{Document, Index};
use serde_json::Value;

use crate::harness::Project;

const USE: &str = "from lib import greet\n";

fn library() -> Project {
    Project::new(&[("pyproject.toml", "[project]\nname = 'lib'\n"), ("lib.py", "def greet(): ...\ndef spare(): ...\n")])
}

/// Makes a repo at `folder`, which is relative to the project.
fn add_repo(project: &Project, folder: &str, files: &[(&str, &str)]) {
    for (path, text) in files {
        project.write(format!("{folder}/{path}"), text);
    }
    project.git(&["-C", folder, "init"]);
    project.git(&["-C", folder, "add", "--all"]);
    project.git(&["-C", folder, "commit", "--message=Start"]);
}

/// Imports an index with an empty document for each of `paths`.
fn import(project: &Project, folder: &str, paths: &[&str], options: &[&str]) -> Value {
    let mut index = Index::new();
    index.metadata.mut_or_insert_default().tool_info.mut_or_insert_default().name = "scip-python".into();
    index.documents.extend(paths.iter().map(|path| Document { relative_path: (*path).into(), ..Document::default() }));
    let file = project.beside("index.scip");
    fs::write(&file, index.write_to_bytes().unwrap()).unwrap();
    project.json(&[&["-C", folder, "scip", "import", file.to_str().unwrap()], options].concat())
}

fn column<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    let mut values: Vec<_> = list.as_array().unwrap().iter().map(|it| it[field].as_str().unwrap()).collect();
    values.sort_unstable();
    values
}

fn uses(project: &Project, options: &[&str]) -> Value {
    project.json(&[&["references", "demo//lib.py:greet", "--sources=scip"], options].concat())
}

fn statuses(project: &Project, package: &str, options: &[&str]) -> Vec<String> {
    let answer = project.json(&[&["exports", package], options].concat());
    let status = |it: &Value| format!("{} {}", it["name"].as_str().unwrap(), it["status"].as_str().unwrap());
    let mut statuses: Vec<_> = answer["results"].as_array().unwrap().iter().map(status).collect();
    statuses.sort();
    statuses
}

#[test]
fn a_lost_catalog_loses_no_bundle() {
    let project = library();
    add_repo(&project, "../app", &[("app.py", USE)]);
    import(&project, "../app", &["app.py"], &[]);
    fs::remove_dir_all(project.beside("app")).unwrap();
    fs::remove_file(project.home().join("scip/catalog.json")).unwrap();
    assert_eq!(column(&uses(&project, &[])["results"], "repo"), ["app"]);

    import(&project, ".", &["lib.py"], &[]);
    assert_eq!(column(&project.json(&["scip", "list"])["indexes"], "repo"), ["app", "demo"]);
}

#[test]
fn an_ignored_file_stays_out_of_the_bundle_and_is_a_gap_without_the_checkout() {
    let project = library();
    add_repo(&project, "../app", &[("app.py", USE), (".gitignore", "local.py\n"), ("local.py", "KEY = 'secret'\n")]);
    let imported = import(&project, "../app", &["app.py", "local.py"], &[]);
    let bundle = project.home().join(format!("scip/bundles/{}.zip", column(&imported["indexes"], "id")[0]));
    let archive = zip::ZipArchive::new(fs::File::open(bundle).unwrap()).unwrap();
    assert!(archive.index_for_name("source/app.py").is_some() && archive.index_for_name("source/local.py").is_none());

    fs::remove_dir_all(project.beside("app")).unwrap();
    assert!(column(&uses(&project, &[])["coverage"]["gaps"], "kind").contains(&"skipped_file"));
}

#[test]
fn the_folder_that_a_deleted_checkout_leaves_is_not_taken_for_it() {
    let project = library();
    for folder in ["../app", "../tool"] {
        add_repo(&project, folder, &[("app.py", USE)]);
        project.json(&["repo", "add", folder]);
    }
    import(&project, "../app", &["app.py"], &[]);
    for name in ["app", "tool"] {
        fs::remove_dir_all(project.beside(name)).unwrap();
        fs::create_dir(project.beside(name)).unwrap();
    }
    project.write("../app/build.log", "done");
    let answer = uses(&project, &[]);
    assert_eq!(column(&answer["results"], "repo"), ["app"]);
    assert_eq!(column(&answer["coverage"]["not_searched"], "repo"), ["tool"]);
}

#[test]
fn a_namesake_is_searched_under_a_longer_name_unless_it_is_a_clone() {
    let project = library();
    project.git(&["clone", ".", "../clone/demo"]);
    import(&project, "../clone/demo", &["lib.py"], &[]);
    assert_eq!(uses(&project, &[])["coverage"]["searched"], serde_json::json!(["demo"]));

    project.json(&["scip", "remove", "demo"]);
    add_repo(&project, "../other/demo", &[("app.py", USE)]);
    import(&project, "../other/demo", &["app.py"], &[]);
    assert!(column(&uses(&project, &[])["results"], "repo").contains(&"other/demo"));
    fs::remove_dir_all(project.beside("other")).unwrap();
    assert!(column(&uses(&project, &[])["results"], "repo").contains(&"index/demo"));
}

#[test]
fn kept_source_does_not_vouch_for_an_index_of_another_commit() {
    let project = library();
    add_repo(&project, "../app", &[("app.py", USE)]);
    import(&project, "../app", &["app.py"], &[]);
    fs::remove_dir_all(project.beside("app")).unwrap();
    import(&project, ".", &["new.py"], &["--repo=app", "--commit=0123456789", "--root=tools"]);
    assert!(column(&uses(&project, &[])["coverage"]["gaps"], "kind").contains(&"unaudited"));
}

#[test]
fn a_group_takes_any_name_of_a_repo_and_reports_one_that_none_has() {
    let project = library();
    add_repo(&project, "app", &[("app.py", USE)]);
    project.json(&["repo", "add", "app", "--name=store"]);
    project.write("symnav.toml", "[groups]\nweb = ['store', 'amdin']\n");
    let answer = uses(&project, &["--scope=web"]);
    assert_eq!(column(&answer["results"], "repo"), ["app"]);
    assert_eq!(column(&answer["coverage"]["not_searched"], "repo"), ["amdin"]);

    project.write("symnav.toml", "[groups]\nall = ['app']\n");
    assert!(project.expect_error("config", &["status"]).message.contains("symnav.toml:2"));
}

#[test]
fn an_ignored_checkout_and_an_empty_submodule_are_named_and_leave_exports_unknown() {
    let project = library();
    project.write(".gitignore", "/app/\n");
    project.write(".gitmodules", "[submodule \"tool\"]\n\tpath = tool\n\turl = ../tool\n");
    fs::create_dir(project.root().join("tool")).unwrap();
    add_repo(&project, "app", &[("app.py", USE)]);
    assert_eq!(column(&uses(&project, &[])["coverage"]["not_searched"], "repo"), ["app", "tool"]);
    assert!(project.run(&["references", "greet", "--sources=syntax"]).stdout.contains("not searched: app"));
    assert_eq!(statuses(&project, "lib", &[]), ["greet unknown", "spare unknown"]);
}

#[test]
fn adding_a_subfolder_adds_its_checkout() {
    let project = library();
    add_repo(&project, "../app", &[("src/app.py", USE)]);
    assert_eq!(column(&project.json(&["repo", "add", "../app/src"])["repos"], "name"), ["app", "demo"]);
}

#[test]
fn a_path_means_the_askers_repo_and_is_ambiguous_among_others() {
    let project = library();
    project.write("docs/index.md", "");
    for folder in ["../one", "../two"] {
        add_repo(&project, folder, &[("lib.py", "def greet(): ...\n"), ("app.py", "def main(): ...\n")]);
        project.json(&["repo", "add", folder]);
    }
    project.write("symnav.toml", "[groups]\nothers = ['one', 'two']\n");
    assert_eq!(
        project.json(&["-C", "docs", "definition", "lib.py:greet", "--sources=syntax"])["symbol"]["repo"],
        "demo"
    );
    assert!(project.expect_error("ambiguous", &["outline", "app.py"]).message.contains("two//app.py"));
}

#[test]
fn a_default_export_is_found_through_an_alias_in_another_repo() {
    let project = Project::new(&[("widget.ts", "export default function widget() {}\n")]);
    let config = r#"{"compilerOptions": {"paths": {"ui": ["../demo/widget.ts"]}}}"#;
    add_repo(&project, "../app", &[("tsconfig.json", config), ("main.ts", "import draw from 'ui';\ndraw();\n")]);
    project.json(&["repo", "add", "../app"]);
    let answer = project.json(&["references", "widget", "--sources=syntax"]);
    assert_eq!(column(&answer["results"], "path"), ["main.ts", "main.ts"]);
}

#[test]
fn a_package_exports_what_it_passes_on_and_no_credential_is_shown() {
    let project = Project::new(&[
        ("core/package.json", r#"{"name": "core", "main": "index.ts"}"#),
        ("core/index.ts", "export function used() {}\nexport function spare() {}\nused();\nspare();\n"),
        ("sdk/package.json", r#"{"name": "sdk", "main": "index.ts"}"#),
        ("sdk/index.ts", "export * from 'core';\n"),
        ("app/package.json", r#"{"name": "app", "dependencies": {"core": "git+https://me:secret@example.com/core"}}"#),
        ("app/main.ts", "import * as sdk from 'sdk';\nsdk.used();\nconst { used } = sdk;\n"),
    ]);
    assert_eq!(statuses(&project, "sdk", &[]), ["spare unused", "used used"]);
    assert_eq!(
        project.json(&["exports", "sdk"])["results"][0]["consumers"][0]["version"],
        "git+https://example.com/core"
    );

    project.write("app/call.ts", "import * as sdk from 'sdk';\nexport const call = (name) => sdk[name]();\n");
    assert_eq!(statuses(&project, "sdk", &[]), ["spare unknown", "used used"]);
}

#[test]
fn a_python_export_that_a_string_or_getattr_may_reach_is_unknown() {
    let project = Project::new(&[
        ("pyproject.toml", "[project]\nname = 'kit'\n"),
        ("kit/__init__.py", "from .core import Dotted, Entry, Spare\n"),
        ("kit/core.py", "class Dotted: ...\nclass Entry: ...\nclass Spare: ...\n"),
        ("kit/codecs.py", "def gzip(): ...\n"),
    ]);
    let app = "from kit import codecs\nA = 'kit.core.Dotted'\nB = 'kit:Entry'\ngetattr(codecs, input())\n";
    add_repo(&project, "app", &[("app.py", app)]);
    assert_eq!(statuses(&project, "kit", &[]), ["Dotted unknown", "Entry unknown", "Spare unused", "gzip unknown"]);
}

#[test]
fn a_rust_export_that_a_glob_or_a_macro_may_reach_is_unknown() {
    let library = "
pub trait Ext {
    fn go(&self) {}
}
pub fn helper() {}
pub fn spare() {}
#[macro_export]
macro_rules! run {
    () => { $crate::helper() };
}
pub mod outer {
    pub use crate::hidden::passed;
    pub mod inner {
        pub fn deep() {}
    }
}
mod hidden {
    pub fn passed() {}
}
";
    let project = Project::new(&[
        ("kit/Cargo.toml", "[package]\nname = 'kit'\n"),
        ("kit/src/lib.rs", library),
        ("app/Cargo.toml", "[package]\nname = 'app'\n[dependencies]\nkit = '1'\n"),
        ("app/src/main.rs", "use kit::*;\nfn main() {\n    1.go();\n    run!();\n    outer::inner::deep();\n}\n"),
    ]);
    let expected = ["Ext unknown", "deep used", "helper unknown", "passed unused", "run used", "spare unused"];
    assert_eq!(statuses(&project, "kit", &[]), expected);
}

#[test]
fn a_java_class_is_exported_whatever_line_its_modifier_is_on() {
    let project = Project::new(&[
        ("pom.xml", "<project><groupId>acme</groupId><artifactId>kit</artifactId></project>"),
        ("src/Cart.java", "package acme;\npublic\nclass Cart {}\n"),
        ("src/Secret.java", "package acme;\n/** Not public at all. */\nclass Secret {}\n"),
    ]);
    assert_eq!(statuses(&project, "kit", &[]), ["Cart unused"]);
}
