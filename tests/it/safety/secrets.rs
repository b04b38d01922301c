//! Every answer masks credentials.

use serde_json::json;

use super::{apply, assert_holds, read, text};
use crate::harness::Project;

/// Every fake secret repeats this. They are put together here, so that no scanner finds one in this file.
const PIECE: &str = "Q7ZX";

fn leaky() -> Project {
    let [short, long, endless] = [4, 10, 60].map(|times| PIECE.repeat(times));
    let mark = |word: &str| format!("-----{word} RSA {} KEY-----", "PRIVATE");
    let source = format!(
        "VAULT_TOKEN = 'ghp_{long}'\nVAULT_ID = 'AKIA{short}'\nVAULT_URL = 'postgres://app:{short}@db/main'\n\
        VAULT_MIRROR = 'postgres://app:{endless}@db/main'\n\n\
        def vault_key():\n    return '''{}\n{long}\n{long}\n{}'''\n",
        mark("BEGIN"),
        mark("END"),
    );
    Project::new(&[("settings.py", &source), ("README.md", &format!("# Vault xoxb-{long}\n\nAsk for it.\n"))])
}

#[test]
fn secrets_are_masked_with_a_notice_until_they_are_asked_for() {
    let project = leaky();
    for command in [
        &["context", "vault"][..],
        &["context", "VAULT_MIRROR", "--budget", "130"],
        &["--json", "context", "vault"],
        &["search", "vault", "--mode", "symbol"],
        &["search", "vault", "--mode", "text"],
        &["--json", "search", "vault", "--mode", "text"],
        &["search", "^[A-Z*]", "--mode", "regex"],
        &["search", "VAULT_MIRROR"],
    ] {
        let masked = text(&project, command);
        assert!(!masked.contains(PIECE) && masked.contains("****"), "{command:?}: {masked}");
        assert_holds(&masked, "--show-secrets");
        let shown = text(&project, &[command, &["--show-secrets"]].concat());
        assert!(shown.contains(PIECE) && !shown.contains("****") && !shown.contains("masked"), "{command:?}: {shown}");
    }
    let map = text(&project, &["outline"]);
    assert!(map.contains("VAULT_TOKEN") && !map.contains(PIECE), "{map}");
}

#[test]
fn what_was_sent_masked_is_sent_again_when_the_secret_is_asked_for() {
    let project = leaky();
    let mut client = project.mcp();
    for show in [false, true] {
        for (tool, argument) in [("context", "task"), ("search", "query")] {
            let reply = client.call(tool, &json!({argument: "VAULT_TOKEN", "show_secrets": show}));
            assert!(!reply.is_error && reply.text.contains(PIECE) == show, "{}", reply.text);
        }
    }
}

#[test]
fn a_go_dsn_and_a_token_inside_a_word_are_masked() {
    let token = PIECE.repeat(10);
    for secret in
        [format!("root:{PIECE}@tcp(db:3306)/x"), format!("/login?next=token%3Dghp_{token}"), format!("ci_ghp_{token}")]
    {
        let project = Project::new(&[("main.go", &format!("package main\n\nconst vault = \"{secret}\"\n"))]);
        let masked = text(&project, &["search", "/vault/"]);
        assert!(!masked.contains(PIECE) && masked.contains("****"), "{masked}");
    }
}

#[test]
fn an_answer_with_no_secret_has_no_notice() {
    let project = leaky();
    project.write("plain.py", "def harbour(user, password):\n    return f'ftp://{user}:{password}@host'\n");
    for command in ["context", "search"] {
        let shown = text(&project, &[command, "harbour"]);
        assert!(shown.contains("def harbour") && !shown.contains('*'), "{shown}");
    }
}

/// A use of `settle` on each line that has a secret, or part of one.
fn calling() -> Project {
    let [token, password, key] = [10, 4, 16].map(|times| PIECE.repeat(times));
    let mark = |word: &str| format!("-----{word} {} KEY-----", "PRIVATE");
    let source = format!(
        "from lib import settle\nTOKEN: int = 'ghp_{token}'\n\n\
        def login(url='db://app:{password}@host'):\n    '''Uses ghp_{token}.'''\n    settle('ghp_{token}')\n    \
        print('''{}\n{key}\n{key}{}''', settle(1), 'settle')\n",
        mark("BEGIN"),
        mark("END"),
    );
    let project = Project::new(&[("lib.py", "def settle(x):\n    return x\n"), ("conf.py", &source)]);
    project.write("conf.py", source.replace("Uses", "Takes"));
    project.git(&["commit", "--all", "--message", &format!("Rotate ghp_{token}")]);
    project
}

#[test]
fn every_answer_masks_secrets_by_the_one_switch() {
    let project = calling();
    for command in [
        &["references", "settle", "--mentions"][..],
        &["callers", "settle"],
        &["callees", "login"],
        &["definition", "login", "--history"],
        &["definition", "TOKEN"],
        &["outline", "conf.py"],
        &["outline"],
        &["diagnostics"],
        &["search", "Rotate", "--kind", "commit"],
        &["rename", "settle", "pay"],
        &["refactor", "replace", "login", "def login(): ..."],
    ] {
        for format in [&[][..], &["--json"]] {
            let masked = text(&project, &[command, format].concat());
            assert!(!masked.contains(PIECE) && masked.contains("****"), "{command:?}: {masked}");
            assert_holds(&masked, "--show-secrets");
        }
        let shown = text(&project, &[command, &["--show-secrets"]].concat());
        assert!(shown.contains(PIECE) && !shown.contains("****"), "{command:?}: {shown}");
    }
    assert!(!project.json(&["impact", "settle"]).to_string().contains(PIECE));
    assert!(!project.expect_error("not_found", &["references", "conf.py:2:20"]).message.contains(PIECE));
    let reply = project.mcp().call("definition", &json!({"target": "TOKEN", "show_secrets": true}));
    assert_holds(&reply.text, PIECE);
}

#[test]
fn no_search_tells_a_right_guess_at_a_secret_from_a_wrong_one() {
    let project = calling();
    let whole = PIECE.repeat(10);
    for (query, options) in [("/ghp_Q/", &[][..]), ("/ghp_Q/", &["--kind", "commit"]), (&whole, &["--mode", "text"])] {
        assert_eq!(project.json(&[&["search", query], options].concat())["total"], 0, "{query} {options:?}");
    }
    let hits = |guess: &str| project.json(&["search", &format!("/ghp_[{guess}*]/")])["total"].clone();
    assert_eq!(hits("Q"), hits("W"));
    assert_ne!(project.json(&["search", "/ghp_Q/", "--show-secrets"])["total"], 0);
}

#[test]
fn an_apply_writes_the_true_bytes() {
    let project = calling();
    let before = read(&project, "conf.py");
    apply(&project, &["rename", "settle", "pay"]);
    assert_eq!(read(&project, "conf.py"), before.replace("settle(", "pay(").replace("import settle", "import pay"));
}
