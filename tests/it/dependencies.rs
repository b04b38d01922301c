//! `definition` reaches out of the repository, into standard libraries and dependencies.

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::harness::{Client, QUERY_TIMEOUT, Server, with_each_quick_build, with_each_server};

with_each_server! {
    a_use_leads_into_the_standard_library,
}

with_each_quick_build! {
    uses_lead_into_the_standard_library_and_a_dependency,
}

/// Asserts that a use leads to `name`, in a file outside the repository whose path holds `part`.
#[track_caller]
pub(crate) fn assert_leads_outside(client: &mut Client, target: &str, name: &str, part: &str) {
    let reply = client.call("definition", &json!({"target": target, "format": "json", "timeout": QUERY_TIMEOUT}));
    assert!(!reply.is_error, "{}", reply.text);
    let found = reply.json()["results"][0].take();
    let path = found["path"].as_str().unwrap_or_else(|| panic!("no definition in {}", reply.text));
    assert!(Path::new(path).is_absolute() && path.contains(part), "{found:#}");

    let [line, column] = ["line", "column"].map(|field| found[field].as_u64().unwrap() as usize - 1);
    let text = fs::read_to_string(path).unwrap();
    let rest: String = text.lines().nth(line).unwrap().chars().skip(column).collect();
    assert!(rest.starts_with(name), "`{rest}` is at {found:#}");
    assert!(found["source_text"].as_str().is_some_and(|source| source.contains(name)), "{found:#}");
}

fn a_use_leads_into_the_standard_library(server: Server) {
    let (source, place, name, part) = match server.language.extension {
        "py" => ("import json\n\njson.dumps(1)\n", ":3:6", "dumps", "/json/__init__.py"),
        _ => ("export {};\n\nparseInt('1');\n", ":3:1", "parseInt", "/lib.es5.d.ts"),
    };
    let (project, app) = (server.sample(), server.language.file("app"));
    project.write(&app, source);
    assert_leads_outside(&mut project.mcp(), &(app + place), name, part);
}

fn uses_lead_into_the_standard_library_and_a_dependency(server: Server) {
    let (project, app) = (server.sample(), server.language.file("app"));
    let uses = if server.language.extension == "go" {
        let manifest = "module example.com/demo\n\ngo 1.21\n\nrequire example.com/pad v0.0.0\n";
        project.write("go.mod", format!("{manifest}\nreplace example.com/pad => ../pad\n"));
        project.write("../pad/go.mod", "module example.com/pad\n\ngo 1.21\n");
        project.write("../pad/pad.go", "package pad\n\nfunc Left(text string) string { return text }\n");
        let imports = "import \"strings\"\nimport \"example.com/pad\"\n";
        project.write(&app, format!("package demo\n{imports}var _ = strings.ToUpper(\"\")\nvar _ = pad.Left(\"\")\n"));
        [(":4:17", "ToUpper", "/strings/strings.go"), (":5:13", "Left", "/pad/pad.go")]
    } else {
        project.write("../include/pad.h", "void pad_left(const char *text);\n");
        project
            .write(&app, "#include <stdio.h>\n#include <pad.h>\nvoid run(void) {\nputs(\"\");\npad_left(\"\");\n}\n");
        [(":4:1", "puts", "stdio.h"), (":5:1", "pad_left", "/include/pad.h")]
    };
    let mut client = project.mcp();
    for (place, name, part) in uses {
        assert_leads_outside(&mut client, &format!("{app}{place}"), name, part);
    }
}

#[test]
fn a_go_method_that_satisfies_a_dependencys_interface_has_an_unnamed_caller() {
    let project = Server::GOPLS.sample();
    let level = "package level\n\nimport \"flag\"\n\ntype Level int\n\n\
        func (l *Level) String() string { return \"\" }\n\n\
        func (l *Level) Set(string) error { return nil }\n\n\
        func Register() { flag.Var(new(Level), \"level\", \"\") }\n";
    project.write("level/level.go", level);

    let gap = &project.json(&["references", "Level.Set"])["coverage"]["gaps"][0];
    assert_eq!(gap["kind"], "implicit");
    assert!(gap["message"].as_str().unwrap().contains("Value.Set"), "{gap}");
}
