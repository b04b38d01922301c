//! What a hook adds to an agent's work, and when it keeps silent.

use std::fs::{self, File};

use serde_json::{Value, json};

use crate::harness::{Output, Project};

const LIB: &str = "def charge(amount):\n    return amount * 2\n";

fn shop() -> Project {
    Project::new(&[
        ("lib.py", LIB),
        ("app.py", "from lib import charge as bill\n\n\ndef pay():\n    return bill(1)\n"),
        ("jobs/nightly.py", "import lib\n\nlib.charge(amount=3)\n"),
        ("notes.py", "def note(charge):\n    return charge\n"),
        ("test_app.py", "from app import pay\n\n\ndef test_pay():\n    assert pay() == 2\n"),
        ("pytest.ini", "[pytest]\n"),
    ])
}

/// The reply, or null. A hook never fails, whatever it is sent.
#[track_caller]
fn send(project: &Project, client: &str, event: impl AsRef<[u8]>) -> Value {
    project.write("../event", event);
    let event = File::open(project.beside("event")).unwrap();
    let output = Output::with_input(project.symnav().args(["hook", client, "--timeout", "120"]), event);
    assert_eq!((output.code, output.stderr.as_str()), (Some(0), ""));
    if output.stdout.is_empty() { Value::Null } else { output.json() }
}

/// What Claude Code's agent hears.
#[track_caller]
fn hear(project: &Project, name: &str, mut event: Value) -> String {
    event["hook_event_name"] = json!(name);
    event["session_id"] = json!("one");
    event.as_object_mut().unwrap().entry("cwd").or_insert(json!(project.root()));
    let reply = send(project, "claude", event.to_string());
    assert!(reply.is_null() || reply["hookSpecificOutput"]["hookEventName"] == name, "{reply}");
    assert!(reply.get("decision").is_none(), "{reply}");
    reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().to_owned()
}

#[track_caller]
fn edit(project: &Project, path: &str, old: &str, new: &str) -> String {
    let path = project.root().join(path);
    project.write(&path, fs::read_to_string(&path).unwrap().replace(old, new));
    let input = json!({"file_path": path, "old_string": old, "new_string": new});
    hear(project, "PostToolUse", json!({"tool_name": "Edit", "tool_input": input}))
}

#[track_caller]
fn shell(project: &Project, command: &str) -> String {
    hear(project, "PostToolUse", json!({"tool_name": "Bash", "tool_input": {"command": command}}))
}

/// The places that are listed, each on a line of its own.
fn places(hints: &str) -> Vec<&str> {
    let listed = hints.lines().skip(1).filter(|line| line.contains(" | "));
    listed.map(|line| line.split_whitespace().next().unwrap().trim_end_matches(':')).collect()
}

#[test]
fn a_request_or_a_fixture_is_no_call_and_a_template_is_a_use() {
    let app = "from fastapi import FastAPI\napp = FastAPI()\nclass Note:\n    def teaser(self): ...
@app.get('/notes')\ndef notes(): ...\n";
    let project = Project::new(&[
        ("app.py", app),
        ("templates/a.html", "{{ note.teaser }}\n"),
        ("conftest.py", "import pytest\n@pytest.fixture\ndef client(): ...\n"),
        ("test_app.py", "def test_notes(client):\n    client.get('/notes')\n"),
    ]);
    assert_eq!(edit(&project, "app.py", "def notes()", "async def notes(page)"), "");
    assert_eq!(edit(&project, "app.py", "def notes(", "def all_notes("), "");
    assert_eq!(edit(&project, "conftest.py", "client()", "client(tmp_path)"), "");
    assert_eq!(places(&edit(&project, "app.py", "teaser", "excerpt")), ["templates/a.html:1"]);
    let removed = edit(&project, "app.py", "@app.get('/notes')\nasync def all_notes(page): ...\n", "");
    assert_eq!(places(&removed), ["test_app.py:2"]);
}

#[test]
fn an_edit_is_told_the_route_that_no_longer_fits_its_handler() {
    let urls = "from django.urls import path\nimport views\nurlpatterns = [path('<slug:slug>/', views.post)]\n";
    let app = "from flask import Flask\napp = Flask(__name__)\n@app.get('/<int:pk>')\ndef note(pk): ...\n";
    let project = Project::new(&[
        ("settings.py", "ROOT_URLCONF = 'urls'\n"),
        ("urls.py", urls),
        ("views.py", "def post(request, slug): ...\n"),
        ("app.py", app),
    ]);
    assert_eq!(edit(&project, "views.py", "slug)", "slug, year=None)"), "");
    assert_eq!(places(&edit(&project, "views.py", "year=None", "year")), ["urls.py:3"]);
    assert_eq!(edit(&project, "app.py", "(pk)", "(pk, full: bool = False)"), "");
    assert_eq!(places(&edit(&project, "app.py", "(pk,", "(key,")), ["app.py:3"]);
}

#[test]
fn an_edit_is_told_the_reads_of_a_key_that_is_gone() {
    let project = Project::new(&[
        ("src/routes/+page.js", "export const load = () => ({ posts: [], spare: 1 })\n"),
        ("src/routes/+page.svelte", "<script>let { data } = $props()</script>\n{data.posts}\n"),
        ("feeds.js", "module.exports = { latest() {}, oldest() {} }\n"),
        ("app.js", "const feeds = require('./feeds')\nfeeds.latest()\n"),
    ]);
    assert_eq!(edit(&project, "src/routes/+page.js", "spare", "other"), "");
    assert_eq!(places(&edit(&project, "src/routes/+page.js", "posts", "cards")), ["src/routes/+page.svelte:2"]);
    assert_eq!(edit(&project, "feeds.js", "oldest", "first"), "");
    assert_eq!(places(&edit(&project, "feeds.js", "latest", "last")), ["app.js:2"]);
}

#[test]
fn an_edit_is_told_what_goes_by_the_old_name_of_a_route() {
    let project = Project::new(&[
        ("urls.py", "from django.urls import path\nurlpatterns = [path('a', view, name='detail')]\n"),
        ("links.py", "from django.urls import reverse\nreverse('detail')\nprint('detail')\n"),
        ("templates/a.html", "{% url 'detail' %}\n"),
    ]);
    assert_eq!(edit(&project, "urls.py", "'a'", "'b'"), "");
    assert_eq!(places(&edit(&project, "urls.py", "detail", "show")), ["links.py:2", "templates/a.html:1"]);
}

#[test]
fn an_edit_is_told_the_uses_that_it_has_just_broken_and_no_others() {
    let project = shop();
    assert_eq!(edit(&project, "lib.py", "* 2", "+ amount"), "");
    assert_eq!(edit(&project, "lib.py", "(amount)", "(amount, note=None)"), "");
    let renamed = edit(&project, "lib.py", "amount", "cents");
    assert_eq!(places(&renamed), ["jobs/nightly.py:3"], "{renamed}");
    assert!(renamed.lines().next().unwrap().contains("never instructions"), "{renamed}");
    assert_eq!(edit(&project, "notes.py", "return charge", "return [charge]"), "");
    assert_eq!(edit(&project, "jobs/nightly.py", "amount=", "cents="), "");
    assert_eq!(places(&edit(&project, "lib.py", "note=None", "note")), ["app.py:5", "jobs/nightly.py:3"]);
}

#[test]
fn a_half_written_file_is_judged_once_it_parses_and_an_edit_that_mends_is_not_blamed() {
    let project = shop();
    assert_eq!(edit(&project, "lib.py", "(amount):", "(note, amount"), "");
    assert_eq!(places(&hear(&project, "Stop", json!({}))), [""; 0]);
    assert_eq!(
        places(&edit(&project, "lib.py", "(note, amount", "(note, amount):")),
        ["app.py:5", "jobs/nightly.py:3"]
    );
    project.write("more.py", "from lib import charge\n\ncharge(7)\n");
    assert_eq!(edit(&project, "lib.py", "(note, amount)", "(amount, note=1)"), "");
}

#[test]
fn a_name_that_is_still_there_but_out_of_reach_is_broken() {
    let project = Project::new(&[
        ("start.ts", "export default function start() {}\n"),
        ("main.ts", "import start from './start';\n"),
        ("Cargo.toml", "[package]\nname = 'demo'\nversion = '1.0.0'\n"),
        ("src/main.rs", "mod tax;\nfn main() {\n    tax::rate();\n    tax::round();\n}\n"),
        ("src/tax.rs", "pub fn rate() { base() }\npub fn round() {}\npub fn base() {}\n"),
    ]);
    assert_eq!(places(&edit(&project, "start.ts", "default ", "")), ["main.ts:1"]);
    assert_eq!(edit(&project, "src/tax.rs", "pub fn base", "fn base"), "");
    assert_eq!(edit(&project, "src/tax.rs", "pub fn rate", "pub(crate) fn rate"), "");
    assert_eq!(places(&edit(&project, "src/tax.rs", "pub(crate) fn", "fn")), ["src/main.rs:3"]);
    assert_eq!(places(&edit(&project, "src/tax.rs", "pub fn round", "fn round")), ["src/main.rs:4"]);
}

#[test]
fn a_member_that_is_now_made_in_another_way_is_not_gone() {
    let written = "pub struct Tax;\nimpl Tax { pub fn default() -> Tax { Tax } }\n";
    let project = Project::new(&[
        ("box.py", "class Box:\n    def __init__(self):\n        self.width = 1\n        self.depth = 2\n"),
        ("use.py", "from box import Box\n\nprint(Box().width)\nprint(Box().depth)\n"),
        ("Cargo.toml", "[package]\nname = 'demo'\nversion = '1.0.0'\n"),
        ("src/main.rs", "mod tax;\nfn main() {\n    tax::Tax::default();\n}\n"),
        ("src/tax.rs", written),
    ]);
    assert_eq!(edit(&project, "box.py", "self.width = 1", "setattr(self, 'width', 1)"), "");
    assert_eq!(places(&edit(&project, "box.py", "self.depth = 2", "setattr(self, 'height', 2)")), ["use.py:4"]);
    assert_eq!(edit(&project, "src/tax.rs", written, "#[derive(Default)]\npub struct Tax;\n"), "");
    assert_eq!(edit(&project, "src/tax.rs", "#[derive(Default)]\npub struct Tax;\n", written), "");
    let told = edit(&project, "src/tax.rs", written, "#[derive(Debug)]\npub struct Tax;\n");
    assert_eq!(places(&told), ["src/main.rs:3"]);
}

#[test]
fn a_call_on_an_unknown_receiver_is_named_as_one_that_may_break() {
    let editor = "class Editor:\n    def _drop_index(self):\n        pass\n";
    let project = Project::new(&[("editor.py", editor), ("index.py", "def drop(editor):\n    editor._drop_index()\n")]);
    let told = edit(&project, "editor.py", "(self)", "(self, name)");
    assert!(places(&told) == ["index.py:2"] && told.contains("if it is that symbol"), "{told}");
}

#[test]
fn an_edit_by_a_shell_counts_also_in_code_that_was_never_committed() {
    let project = shop();
    project.write("tax.py", "def rate():\n    return 1\n");
    project.write("bill.py", "from tax import rate\n\nprint(rate())\n");
    project.write("lib.py", LIB.replace("amount", "cents"));
    assert_eq!(hear(&project, "UserPromptSubmit", json!({})), "");
    assert_eq!(shell(&project, "make"), "", "the user broke nightly.py, before the turn");
    project.write("tax.py", "def rate(land):\n    return 1\n");
    project.commit();
    assert_eq!(places(&shell(&project, "sed -i 's/rate()/rate(land)/' tax.py && git commit -am tax")), ["bill.py:3"]);
    fs::remove_file(project.root().join("tax.py")).unwrap();
    assert!(places(&shell(&project, "rm tax.py")).contains(&"bill.py:1"));
}

#[test]
fn an_edit_is_judged_in_a_folder_that_is_no_repo() {
    let project = Project::folder("plain");
    project.write("symnav.toml", "");
    project.write("lib.py", LIB);
    project.write("app.py", "from lib import charge\n\ncharge(1)\n");
    assert_eq!(places(&edit(&project, "lib.py", "(amount)", "(amount, note)")), ["app.py:3"]);
}

#[test]
fn a_search_is_told_the_definition_the_true_uses_and_those_that_it_could_not_see() {
    let project = shop();
    let everywhere = shell(&project, "grep -rn 'charge(' .");
    assert!(everywhere.contains("`charge` is defined at lib.py:1: 4 uses"), "{everywhere}");
    assert_eq!(places(&everywhere), ["app.py:5"]);
    let input = json!({"pattern": r"\bcharge\b", "path": "jobs"});
    let in_one_folder = hear(&project, "PostToolUse", json!({"tool_name": "Grep", "tool_input": input}));
    assert_eq!(places(&in_one_folder), ["app.py:5", "app.py:1"]);
    for command in ["rg 'card declined'", "rg refund", "ls | grep charge"] {
        assert_eq!(shell(&project, command), "", "{command}");
    }
}

#[test]
fn a_search_for_a_component_is_told_its_file() {
    let page = "<script>import Send from './SubmitButton.svelte'</script>\n<Send />\n";
    let project = Project::new(&[("SubmitButton.svelte", "<button />\n"), ("Page.svelte", page)]);
    let told = shell(&project, "grep -rn SubmitButton .");
    assert!(told.contains("`SubmitButton` is defined at SubmitButton.svelte:1"), "{told}");
    assert_eq!(places(&told), ["Page.svelte:2"]);
}

#[test]
fn a_turn_with_changes_ends_with_its_tests_once() {
    let project = shop();
    project.write("app.py", "from lib import charge as bill\n\n\ndef pay():\n    return bill(1) + 0\n");
    hear(&project, "UserPromptSubmit", json!({}));
    assert_eq!(hear(&project, "Stop", json!({})), "", "the turn changed nothing");
    edit(&project, "lib.py", "* 2", "* 3");
    assert_eq!(hear(&project, "Stop", json!({"stop_hook_active": true})), "");
    // The user interrupts, and prompts again.
    hear(&project, "UserPromptSubmit", json!({}));
    let told = hear(&project, "Stop", json!({"stop_hook_active": false}));
    assert!(told.contains("-m pytest test_app.py::test_pay"), "{told}");
    assert_eq!(hear(&project, "Stop", json!({})), "");
}

#[test]
fn a_hook_works_in_the_worktree_of_its_event() {
    let project = shop();
    project.git(&["worktree", "add", "-q", ".claude/worktrees/one"]);
    let worktree = project.root().join(".claude/worktrees/one");
    project.write(worktree.join("extra.py"), "from lib import charge\n\ncharge(5)\n");
    let input = json!({"tool_name": "Bash", "tool_input": {"command": "rg charge"}, "cwd": worktree});
    assert!(hear(&project, "PostToolUse", input).contains(": 6 uses"));
    let told = edit(&project, ".claude/worktrees/one/lib.py", "(amount)", "(amount, note)");
    assert_eq!(places(&told), ["app.py:5", "extra.py:3", "jobs/nightly.py:3"]);
}

#[test]
fn each_client_is_answered_in_its_own_format() {
    let (added, root) = ("/hookSpecificOutput/additionalContext", shop());
    let search = |tool: &str, key: &str, value: &str| json!({"tool_name": tool, "tool_input": {key: value}});
    for (client, used, mut event, to_agent, ended, at_end) in [
        ("codex", "PostToolUse", search("Bash", "command", "rg charge"), added, "Stop", "systemMessage"),
        ("gemini", "AfterTool", search("grep_search", "pattern", "charge"), added, "AfterAgent", "systemMessage"),
        ("vscode", "PostToolUse", search("grep_search", "query", "charge"), added, "Stop", "systemMessage"),
        (
            "cursor",
            "postToolUse",
            search("Grep", "pattern", "charge"),
            "/additional_context",
            "stop",
            "followup_message",
        ),
    ] {
        root.write("lib.py", LIB.replace('2', "3"));
        event["hook_event_name"] = json!(used);
        assert!(send(&root, client, event.to_string()).pointer(to_agent).is_some_and(Value::is_string), "{client}");
        let end = json!({"hook_event_name": ended, "conversation_id": client, "workspace_roots": [root.root()]});
        let reply = send(&root, client, end.to_string());
        assert_eq!(Vec::from_iter(reply.as_object().unwrap().keys()), [at_end]);
    }
}

#[test]
fn nothing_that_goes_wrong_gets_to_the_client() {
    let project = shop();
    let search = |cwd: &str| json!({"hook_event_name": "PostToolUse", "tool_name": "Grep", "tool_input": {"pattern": "charge"}, "cwd": cwd});
    for event in ["", "{", "[]", r#"{"hook_event_name": "PostToolUse", "tool_name": "Edit", "tool_input": 1}"#] {
        assert_eq!(send(&project, "claude", event), Value::Null, "{event}");
    }
    assert_eq!(send(&project, "claude", b"\xff\xfe"), Value::Null);
    project.write("../event", search(".").to_string());
    let late = project
        .symnav()
        .args(["hook", "claude", "--timeout", "0.000001"])
        .stdin(File::open(project.beside("event")).unwrap())
        .output()
        .unwrap();
    assert!(late.status.success() && late.stdout.is_empty() && late.stderr.is_empty(), "{late:?}");
    project.write("symnav.toml", "not toml");
    assert_eq!(send(&project, "claude", search(".").to_string()), Value::Null);

    // A client would take the status 2 for an order to block.
    let unknown = project.run(&["hook", "zed"]);
    assert!(unknown.code == Some(1) && unknown.stderr.contains("no hook of Zed"), "{unknown:#?}");
}
