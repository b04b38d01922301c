//! The shape of an answer, as JSON and as text, and how a long one is cut into pages.

use serde_json::json;

use crate::harness::{PYTHON, Project, QUERY_TIMEOUT};

/// The sample project, in which `greet` has this many references.
fn project_with_references(count: usize) -> Project {
    let project = PYTHON.sample();
    project.write("app.py", "from lib import greet\n".to_owned() + &"greet()\n".repeat(count - 1));
    project
}

#[test]
fn an_answer_has_the_documented_fields() {
    let project = PYTHON.sample();
    project.write("app.py", "import lib\ndef main(): lib.greet()\n");
    let answer = project.json(&["references", "greet"]);
    let expected = [
        (
            "/symbol",
            json!({
                "id": "demo//lib.py:greet", "name": "greet", "kind": "function",
                "repo": "demo", "path": "lib.py", "line": 1, "column": 5,
            }),
        ),
        (
            "/coverage",
            json!({
                "complete": true, "confirmed": 1, "likely": 0, "possible": 0,
                "ruled_out": 0, "mentions": 0, "gaps": [],
            }),
        ),
        (
            "/results/0",
            json!({
                "repo": "demo", "path": "app.py", "line": 2, "column": 17,
                "role": "call", "certainty": "confirmed", "source": "lsp", "dispatch": false,
                "reason": null, "in": "demo//app.py:main", "text": "def main(): lib.greet()",
            }),
        ),
        ("", json!({"total": 1, "next": null})),
    ];
    for (object, fields) in &expected {
        for (name, value) in fields.as_object().unwrap() {
            assert_eq!(answer.pointer(&format!("{object}/{name}")), Some(value), "{object}/{name} in {answer:#}");
        }
    }
}

#[test]
fn what_is_set_aside_is_counted_and_listed_only_on_request() {
    let project = PYTHON.sample();
    project
        .write("other.py", "import lib\nclass Host:\n    def greet(self): ...\nHost().greet()\nhook = 'lib.greet'\n");
    let brief = project.ask(&["references", "lib.py:greet"]);
    assert_eq!((brief.ruled_out.len(), brief.mentioned.len()), (0, 0));

    let full = project.ask(&["references", "lib.py:greet", "--ruled-out", "--mentions"]);
    assert_eq!(full.coverage, brief.coverage);
    assert_eq!((full.coverage.mentions, full.mentioned.len()), (1, 1));
    assert_eq!(full.coverage.ruled_out, full.ruled_out.len());
    assert!(full.ruled_out.iter().any(|place| place.line == 4), "{full:#?}");
}

#[test]
fn text_gives_the_coverage_and_then_each_file_once() {
    let project = project_with_references(3);
    let text = project.run(&["references", "greet"]).stdout;
    let offsets = ["3 confirmed", "app.py", "from lib import greet"].map(|part| text.find(part));
    assert!(offsets[0].is_some() && offsets.is_sorted(), "{text}");
    assert_eq!(text.matches("app.py").count(), 1, "{text}");
}

#[test]
fn pages_add_up_to_the_whole_answer() {
    let project = project_with_references(25);
    for command in ["references", "callers"] {
        let whole = project.ask(&[command, "greet", "--limit", "0"]);
        assert_eq!((whole.results.len(), &whole.next), (whole.total, &None));

        let mut page = project.ask(&[command, "greet", "--limit", "10"]);
        let mut results = Vec::new();
        for length in [10, 10, whole.total - 20] {
            assert_eq!((page.results.len(), page.total), (length, whole.total));
            assert_eq!(page.coverage, whole.coverage);
            results.append(&mut page.results);
            if let Some(cursor) = &page.next {
                page = project.ask(&[command, "greet", "--limit", "10", "--cursor", cursor]);
            }
        }
        assert_eq!(page.next, None);
        assert_eq!(results, whole.results);
    }
}

#[test]
fn a_made_up_cursor_is_bad_usage() {
    let failure = PYTHON.sample().expect_error("usage", &["references", "greet", "--cursor", "?!"]);
    assert!(failure.message.contains("cursor"), "{failure:#?}");
}

#[test]
fn five_thousand_references_give_a_bounded_reply_with_the_true_total() {
    let project = project_with_references(5000);
    let mut client = project.mcp();

    let text = client.call("references", &json!({"target": "greet", "timeout": QUERY_TIMEOUT})).text;
    assert!(text.len() < 10 << 10 && text.lines().count() < 250, "{text}");
    assert!(text.replace(',', "").contains("5000") && text.contains("cursor"), "{text}");

    let id = client.start_references("greet");
    let reply = client.reply(id);
    assert!(reply.text.len() < 10 << 10, "the JSON page has {} bytes", reply.text.len());
    let answer = reply.answer();
    assert_eq!((answer.total, answer.coverage.confirmed), (5000, 5000));
    assert!(answer.next.is_some());
}
