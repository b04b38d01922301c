//! A push with `--no-source` gives the same sites, and gives away names only.

use serde_json::json;

use super::people::{assert_tells_nothing, developer, folder, members, pull, push_index, succeeded};
use crate::cross_repo::indexers::{rust_analyzer, scip_python, scip_typescript, tsc};
use crate::cross_repo::repos::{Repos, place, sorted};
use crate::cross_repo::shop;
use crate::harness::{Client, Project, Site};

/// Asserts that a developer finds each marked use in `repo` from a push without source, and all else as with it.
#[track_caller]
fn assert_same_sites(ci: &Repos, repo: &str, index: &[u8]) {
    let developers = [("with", &[][..]), ("without", &["--no-source"])].map(|(name, options)| {
        let (store, developer) = (ci.beside(name).to_str().unwrap().to_owned(), developer(ci));
        succeeded(&push_index(ci, repo, index, &[&[&*store], options].concat(), &[]));
        pull(&developer, &store, &[]);
        developer
    });
    let [mut with, mut without] = developers.each_ref().map(Project::mcp);
    let mut faults = Vec::new();
    for symbol in ci.archive.definitions().filter(|it| it.repo == "sdk") {
        let sites = |client: &mut Client| {
            let target = symbol.place().replacen("sdk/", "", 1);
            let arguments = json!({"target": target, "sources": "scip,syntax", "format": "json", "limit": 0});
            let describe = |it: &Site| format!("{} {} {} in {:?}", place(it), it.certainty, it.role, it.enclosing);
            sorted(client.call("references", &arguments).answer().results.iter().map(describe))
        };
        let (with, without) = (sites(&mut with), sites(&mut without));
        let marked = ci.archive.uses(&symbol.label).filter(|it| it.repo == repo && !it.has("optional"));
        let missing = marked.map(|it| it.place() + " ").filter(|it| !without.iter().any(|site| site.starts_with(it)));
        let lost = with.iter().filter(|it| !without.contains(it)).map(|it| format!("only with source: {it}"));
        // Only source shows that a receiver never gets the symbol's owner.
        let is_added = |site: &&String| !with.contains(site) && !site.contains(" possible ");
        let added = without.iter().filter(is_added).map(|it| format!("only without source: {it}"));
        let all = missing.map(|it| format!("missing {it}")).chain(lost).chain(added);
        faults.extend(all.map(|it| format!("{}: {it}", symbol.label)));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn typescript_has_the_same_sites_without_source() {
    let ci = Repos::new(include_str!("../cross_repo/archives/typescript.txt"));
    tsc(&ci, "sdk", &[]);
    ci.write("plain/node_modules/@acme/sdk/package.json", &ci.archive.files["sdk/package.json"]);
    ci.copy("sdk/dist", "plain/node_modules/@acme/sdk/dist");
    assert_same_sites(&ci, "plain", &scip_typescript(&ci, "plain", &[]));
}

#[test]
fn python_has_the_same_sites_without_source() {
    let ci = Repos::new(include_str!("../cross_repo/archives/python.txt"));
    ci.copy("sdk/src", "../site-packages");
    let files: Vec<_> = ci.archive.files.keys().filter_map(|path| path.strip_prefix("sdk/src/")).collect();
    let installed = json!([{"name": "Acme.SDK", "version": "2.0.0", "files": files}]);
    let index = scip_python(&ci, "installed", ("app", "1.0.0"), &installed, "../../site-packages");
    assert_same_sites(&ci, "installed", &index);
}

#[test]
fn rust_has_the_same_sites_without_source() {
    let ci = Repos::new(include_str!("../cross_repo/archives/rust.txt"));
    let dependency = "acme-sdk = { path = '../sdk', features = ['extra'] }";
    let manifest = format!("package = {{ name = 'app', edition = '2021' }}\n[dependencies]\n{dependency}\n");
    ci.write("by_path/Cargo.toml", manifest);
    ci.commit_in("by_path");
    assert_same_sites(&ci, "by_path", &rust_analyzer(&ci, "by_path", false));
}

const PRIVATE: &str = r#"
-- shop/src/private.tsx --
import { connect } from "@acme/sdk"; // classified comment

/** Classified docs. */
export const key = "classified-string";
export const table = { "classified-key": 987654321, pattern: /classified/ };
export const looked = table["classified-key"];
export enum Level { "classified-member" = 1 }
export function greet(name: "classified-type" = "classified-type") {
  const classifiedLocal = `classified ${name}`;
  return connect() ? <b title="classified">classified é😀 text</b> : classifiedLocal;
}
-- shop/tools/remote.ts --
import "https://user:classified@example.com/classified/a.js";
import { b } from "./b?token=classified";
-- shop/tools/package.json --
{"name": "tools", "scripts": {"x": "KEY=classified x"}, "dependencies": {"x": "git+https://u:classified@example.com/x"}}
-- shop/tools/tsconfig.json --
{"compilerOptions": {"plugins": [{"key": "classified"}]}} // classified
-- shop/tools/requirements.txt --
--index-url https://u:classified@example.com/simple
-- shop/tools/setup.py --
setup(name="tools", password="classified")
-- shop/tools/compile_commands.json --
[{"command": "cc -DKEY=classified"}]
-- shop/tools/deploy.py --
"""Classified docstring."""
import os

TOKEN = os.environ.get("classified", f"classified {os.sep}")
TABLE = {"classified": 987654321}
FOUND = TABLE["classified"], getattr(os, "classified")
-- shop/tools/build.rs --
/// Classified docs.
#[doc = "classified"]
pub fn main() { println!("classified {}", 987654321); }
-- shop/tools/main.go --
package main

// Classified docs.
type T struct { A int `json:"classified"` }
-- shop/tools/run.sh --
curl --user classified example.com
-- shop/tools/App.vue --
<p>classified</p>
"#;

#[test]
fn the_bundle_holds_no_source_line_comment_literal_or_credential() {
    let ci = Repos::new(&format!("{}{PRIVATE}", shop::ARCHIVE));
    let index = scip_typescript(&ci, "shop", &[]);
    assert!(String::from_utf8_lossy(&index).contains("Classified docs"));
    succeeded(&push_index(&ci, "shop", &index, &[&folder(&ci), "--no-source"], &[]));

    let members = members(folder(&ci));
    assert!(
        members["source/src/private.tsx"].contains("greet") && members["source/tools/setup.cfg"] == "name = tools\n"
    );
    assert_tells_nothing(folder(&ci), &["classified", "987654321", "connect() ?", "export "]);
}
