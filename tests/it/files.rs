//! Files as people keep them: encodings, odd names, links, and files that are huge or broken.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;

use crate::harness::{Answer, Output, PYTHON, Project, Server, with_each_server};

const OVERSIZED: usize = 9 << 20;

with_each_server! {
    line_ends_and_encodings_change_no_result,
    odd_characters_in_paths_change_no_result,
}

fn line_ends_and_encodings_change_no_result(server: Server) {
    let (project, language) = (server.sample(), server.language);
    let caller = language.caller;
    let with_bom = format!("\u{feff}{caller}");
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| with_bom.encode_utf16().flat_map(to_bytes).collect();
    let files: [(&str, Vec<u8>); 7] = [
        ("bom", with_bom.clone().into()),
        ("crlf", caller.replace('\n', "\r\n").into()),
        ("latin1", [caller.as_bytes(), b"'caf\xe9'\n"].concat()),
        ("mixed", caller.replacen('\n', "\r\n", 1).into()),
        ("no_last_newline", caller.trim_end().into()),
        ("utf16be", utf16(u16::to_be_bytes)),
        ("utf16le", utf16(u16::to_le_bytes)),
    ];
    let mut stems = vec!["app"];
    for (stem, bytes) in files {
        project.write(language.file(stem), bytes);
        stems.push(stem);
    }
    project.write(language.file("lib"), format!("\u{feff}{}", language.library.replace('\n', "\r\n")));

    let answer = project.ask(&["references", "greet"]);
    assert_eq!(answer.sites(), language.confirmed_in(&stems));
    for site in &answer.results {
        assert!(caller.lines().any(|line| line == site.text), "{site:#?}");
    }
}

fn odd_characters_in_paths_change_no_result(server: Server) {
    let language = server.language;
    let project = language.sample_named("my repo é#%").served_by(server);
    project.write(language.file("[...slug]"), language.caller);
    project.write(language.file("b%20c ü+@"), language.caller);

    let answer = project.ask(&["references", &(language.file("[...slug]") + ":3:1")]);
    assert_eq!(answer.sites(), language.confirmed_in(&["[...slug]", "app", "b%20c ü+@"]));
    assert_eq!(answer.symbol.id, format!("my repo é#%//{}:greet", language.file("lib")));
}

#[test]
fn a_latin_1_letter_counts_as_one_column() {
    let project = PYTHON.sample();
    project.write("app.py", b"# coding: latin-1\nimport lib\nx = 'caf\xe9' + lib.greet()\n");
    let answer = project.ask(&["references", "greet"]);
    assert_eq!(answer.sites(), ["app.py:3:18 confirmed"]);
    assert_eq!(answer.results[0].text, "x = 'café' + lib.greet()");
}

#[test]
fn links_add_no_duplicates_and_lead_nowhere_outside() {
    let project = PYTHON.sample();
    project.write("../outside/secret.py", PYTHON.caller);
    project.link("loop", ".");
    project.link("itself.py", "itself.py");
    project.link("dangling.py", "missing.py");
    project.link("twin.py", "app.py");
    project.link("leak.py", "../outside/secret.py");
    project.link("leaks", "../outside");
    project.commit();
    assert_eq!(project.ask(&["references", "greet"]).sites(), PYTHON.confirmed_in(&["app"]));
}

#[test]
fn a_linked_root_gives_the_same_answer() {
    let project = PYTHON.sample();
    project.link("../shortcut", project.root());
    let shortcut = project.beside("shortcut").display().to_string();
    let answer = project.ask(&["-C", &shortcut, "references", &format!("{shortcut}/lib.py:greet")]);
    assert_eq!(answer.sites(), PYTHON.confirmed_in(&["app"]));
}

#[test]
fn an_oversized_file_is_a_gap_only_if_it_holds_the_name() {
    let project = PYTHON.sample();
    let padding = "# Generated.\n".repeat(OVERSIZED / 13);
    project.write("huge.py", &padding);
    assert!(project.ask(&["references", "greet"]).coverage.complete);

    project.write("huge.py", padding + PYTHON.caller);
    let answer = project.ask(&["references", "greet"]);
    assert!(answer.expect_gap("skipped_file").message.contains("huge.py"), "{answer:#?}");
    assert!(answer.sites().starts_with(&PYTHON.confirmed_in(&["app"])), "{answer:#?}");
}

#[test]
fn an_unreadable_file_is_a_gap() {
    const NOBODY: u32 = 65534;
    let project = PYTHON.sample().without_servers();
    project.write("locked.py", PYTHON.caller);
    fs::set_permissions(project.root().join("locked.py"), Permissions::from_mode(0o000)).unwrap();

    let mut symnav = project.symnav();
    if fs::metadata(project.root()).unwrap().uid() == 0 {
        // Root can read anything, so the query runs as another user, who needs a copy of symnav.
        let copy = project.beside("symnav");
        let mut hand_over = project.isolated("/bin/sh");
        hand_over.env("PATH", "/usr/bin:/bin:/usr/sbin").arg("-c");
        hand_over.arg(format!(r#"cp "$0" ../symnav && chown -hR {NOBODY} .."#));
        assert_eq!(Output::of(hand_over.arg(symnav.get_program())).code, Some(0));
        symnav = project.isolated(copy);
        symnav.uid(NOBODY).gid(NOBODY).env("HOME", project.home());
    }
    let answer = Answer::from_json(&Output::of(symnav.args(["references", "greet", "--json"])).json());
    assert!(answer.expect_gap("skipped_file").message.contains("locked.py"), "{answer:#?}");
    assert_eq!(answer.places(), PYTHON.places_in(&["app"]));
}

#[test]
fn a_minified_line_is_cut_down_to_the_use() {
    let project = Server::TSGO.sample();
    let filler = "n++;".repeat(25_000);
    project.write("app.ts", format!("import * as lib from './lib';let n=0;\n{filler}lib.greet();{filler}"));

    let answer = project.ask(&["references", "greet"]);
    assert_eq!(answer.sites(), ["app.ts:2:100005 confirmed"]);
    let text = &answer.results[0].text;
    assert!(text.len() < 1000 && text.contains("lib.greet()"), "{text}");
}

#[test]
fn uses_around_a_syntax_error_are_listed() {
    let project = PYTHON.sample();
    project.write("broken.py", format!("{}\ndef unfinished(:\n    if greet(\n", PYTHON.caller));
    let mut expected = PYTHON.places_in(&["app", "broken"]);
    expected.push("broken.py:6:8".to_owned());
    for sources in ["lsp,syntax", "syntax"] {
        assert_eq!(project.ask(&["references", "greet", "--sources", sources]).places(), expected, "{sources}");
    }
}

#[test]
fn deeply_nested_source_is_survived() {
    let project = PYTHON.sample();
    project.write("deep.py", format!("{}x = {}1{}\n", PYTHON.caller, "[".repeat(20_000), "]".repeat(20_000)));
    let answer = project.ask(&["references", "greet", "--sources", "syntax"]);
    assert_eq!(answer.places(), PYTHON.places_in(&["app", "deep"]));
}

#[test]
fn a_binary_file_is_not_searched() {
    let project = PYTHON.sample();
    project.write("cache.bin", b"\x7f\x00\x00\x01 greet() \x00\"lib.greet\"\x00\x02");
    let answer = project.ask(&["references", "greet"]);
    assert_eq!(answer.sites(), PYTHON.confirmed_in(&["app"]));
    assert_eq!(answer.coverage.mentions, 0);
    assert!(answer.coverage.complete, "{answer:#?}");
}

#[test]
fn a_folder_without_git_is_a_plain_project() {
    let project = Project::new(&[]);
    project.write("../plain/lib.py", PYTHON.library);
    project.write("../plain/app.py", PYTHON.caller);
    let answer = project.ask(&["-C", "../plain", "references", "greet"]);
    assert_eq!(answer.symbol.id, "plain//lib.py:greet");
    assert_eq!(answer.sites(), PYTHON.confirmed_in(&["app"]));
}
