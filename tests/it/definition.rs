//! `definition` gives the place, signature, docs and source of a symbol.

use serde_json::Value;

use crate::harness::{PYTHON, Project, Server, with_each_server};

with_each_server! {
    a_use_leads_to_the_signature_docs_and_source,
}

#[track_caller]
fn definitions(project: &Project, args: &[&str]) -> Vec<Value> {
    let answer = project.json(&[&["definition"], args].concat());
    answer["results"].as_array().unwrap_or_else(|| panic!("no results in {answer:#}")).clone()
}

#[track_caller]
fn only_definition(project: &Project, args: &[&str]) -> Value {
    let mut results = definitions(project, args);
    assert_eq!(results.len(), 1, "{results:#?}");
    results.remove(0)
}

#[track_caller]
fn text<'a>(definition: &'a Value, field: &str) -> &'a str {
    definition[field].as_str().unwrap_or_else(|| panic!("no `{field}` in {definition:#}"))
}

fn place(definition: &Value) -> String {
    format!("{}:{}:{}", text(definition, "path"), definition["line"], definition["column"])
}

fn a_use_leads_to_the_signature_docs_and_source(server: Server) {
    let (library, expected_place, signature) = match server.language.extension {
        "py" => (
            "def greet(name: str = '') -> str:\n    \"\"\"Says hello.\"\"\"\n    return 'hello'\n\nafter = 1\n",
            "lib.py:1:5",
            "greet(name: str = '') -> str",
        ),
        _ => (
            "/** Says hello. */\nexport function greet(name = ''): string {\n  return 'hello';\n}\nconst after = 1;\n",
            "lib.ts:2:17",
            "greet(name = ''): string",
        ),
    };
    let project = server.sample();
    project.write(server.language.file("lib"), library);

    let found = only_definition(&project, &[&(server.language.file("app") + ":3:1")]);
    assert_eq!((text(&found, "repo"), place(&found).as_str()), ("demo", expected_place));
    assert_eq!(text(&found, "docs"), "Says hello.");
    let (header, source) = (text(&found, "signature"), text(&found, "source_text"));
    assert!(header.contains(signature) && !header.contains("return"), "{header}");
    assert!(source.contains("return 'hello'") && !source.contains("after"), "{source}");
}

#[test]
fn an_alias_leads_to_the_original_even_without_a_server() {
    let project = PYTHON.sample();
    project.write("facade.py", "from lib import greet as hello\n");
    project.write("app.py", "from facade import hello\n\nhello()\n");
    for sources in ["lsp,syntax", "syntax"] {
        assert_eq!(place(&only_definition(&project, &["app.py:3:1", "--sources", sources])), "lib.py:1:5");
    }
}

#[test]
fn every_declaration_of_a_symbol_is_listed() {
    let overloads = "function f(x: 1): 1;\nfunction f(x: 2): 2;\nfunction f(x: number) { return x; }\n";
    let found = definitions(&Project::new(&[("lib.ts", overloads)]), &["f"]);
    assert_eq!(found.iter().map(place).collect::<Vec<_>>(), ["lib.ts:1:10", "lib.ts:2:10", "lib.ts:3:10"]);
}

#[test]
fn a_use_leads_into_an_installed_node_package() {
    let project = Project::new(&[
        (".gitignore", "node_modules/\n"),
        ("node_modules/pad/package.json", r#"{"name": "pad", "version": "1.0.0", "types": "index.d.ts"}"#),
        ("node_modules/pad/index.d.ts", "/** Adds spaces. */\nexport declare function pad(text: string): string;\n"),
        ("app.ts", "import { pad } from 'pad';\n\npad('a');\n"),
    ]);
    let found = only_definition(&project, &["app.ts:3:1"]);
    assert!(place(&found).ends_with("node_modules/pad/index.d.ts:2:25"), "{found:#}");
    assert_eq!(text(&found, "docs"), "Adds spaces.");
}

#[test]
fn a_use_leads_into_a_virtual_environment() {
    let project = Project::new(&[
        (".gitignore", ".venv/\n"),
        (".venv/pyvenv.cfg", "home = /usr/bin\nversion = 3.11.0\n"),
        (".venv/lib/python3.11/site-packages/pad/__init__.py", "def pad(text):\n    return ' ' + text\n"),
        ("app.py", "from pad import pad\n\npad('a')\n"),
    ]);
    let found = only_definition(&project, &["app.py:3:1"]);
    assert!(place(&found).ends_with("site-packages/pad/__init__.py:1:5"), "{found:#}");
    assert!(text(&found, "source_text").contains("return ' ' + text"), "{found:#}");
}
