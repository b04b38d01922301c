//! Imported indexes outlive kills and lost caches, and data in a newer format is left alone.

use std::fs::{self, File, Permissions};
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::mpsc;
use std::{env, thread};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use walkdir::WalkDir;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::handmade::{self, assert_an_index_answers, bytes};
use super::repos::{NO_SERVER, Repos, indexed_places, places, rows};
use super::shop::{self, ALL};
use crate::harness::{Output, PATIENCE};

fn files_in(repos: &Repos, folder: &str) -> Vec<PathBuf> {
    let entries = WalkDir::new(repos.home().join(folder)).into_iter().map(Result::unwrap);
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).collect()
}

fn with_newer_format(json: &[u8]) -> Vec<u8> {
    let mut json: Value = serde_json::from_slice(json).unwrap();
    assert_eq!(json["format"], 1);
    json["format"] = 2.into();
    json.to_string().into_bytes()
}

/// Asserts that each command fails or answers with a word of the newer format, and does not write the file.
#[track_caller]
fn assert_left_alone(repos: &Repos, file: &Path, commands: &[&[&str]]) {
    let before = fs::read(file).unwrap();
    for command in commands {
        let output = repos.run(command);
        assert!(output.stdout.contains("newer") || output.stderr.contains("newer"), "{command:?}: {output:#?}");
        assert_eq!(fs::read(file).unwrap(), before, "{command:?}");
    }
}

#[test]
fn a_lost_or_damaged_shard_is_rebuilt_from_the_bundle_alone() {
    let repos = handmade::imported();
    repos.delete("post");
    fs::remove_dir_all(repos.home().join("cache")).unwrap();
    assert_an_index_answers(&repos);

    let shards = files_in(&repos, "cache/shards");
    assert!(!shards.is_empty());
    for shard in shards {
        fs::write(shard, "damaged").unwrap();
    }
    assert_an_index_answers(&repos);
}

#[test]
fn a_damaged_bundle_is_a_gap_and_a_new_import_mends_it() {
    let repos = handmade::imported();
    fs::remove_dir_all(repos.home().join("cache")).unwrap();
    fs::write(&files_in(&repos, "scip/bundles")[0], "damaged").unwrap();
    let answer = repos.references("send");
    assert!(repos.marked("send", &["post"]).iter().all(|it| places(&answer).contains(it)), "{answer:#?}");
    assert!(!answer.coverage.complete && indexed_places(&answer).is_empty(), "{answer:#?}");

    repos.import("post", &bytes(&handmade::index(&repos)));
    assert_an_index_answers(&repos);
}

/// A git that reports to `$SIGNAL` the first time that it is asked for a file's content, and never gives it.
const STALLING_GIT: &str = r#"#!/bin/sh
case " $* " in
*" cat-file "*) read -r _ && echo >"$SIGNAL" && read -r _ ;;
*) PATH=${PATH#*:} exec git "$@" ;;
esac
"#;

#[test]
fn the_previous_index_answers_during_an_import_and_after_it_is_killed() {
    let repos = handmade::imported();
    let mut index = handmade::index(&repos);
    index.documents.truncate(1);
    let (file, signal) = (repos.index_file(&bytes(&index)), repos.beside("signal"));
    assert_eq!(Output::of(repos.isolated("mkfifo").arg(&signal)).code, Some(0));
    repos.write("../bin/git", STALLING_GIT);
    fs::set_permissions(repos.beside("bin/git"), Permissions::from_mode(0o755)).unwrap();

    let mut import = repos.symnav();
    import.args(["-C", "post", "scip", "import", &file]).env("SIGNAL", &signal).stdout(Stdio::null());
    import.env("PATH", format!("{}:{}", repos.beside("bin").display(), env::var("PATH").unwrap()));
    let mut import = scopeguard::guard(import.spawn().unwrap(), |mut child| drop(child.kill().and(child.wait())));
    let (sender, stalled) = mpsc::channel();
    thread::spawn(move || sender.send(fs::read(signal)));
    stalled.recv_timeout(PATIENCE).unwrap().unwrap();
    assert_an_index_answers(&repos);

    import.kill().unwrap();
    assert_eq!(import.wait().unwrap().code(), None);
    assert_an_index_answers(&repos);

    assert!(!files_in(&repos, "scip/incoming").is_empty());
    assert_eq!(repos.import("post", &bytes(&index))["documents"], 1);
    assert_eq!((files_in(&repos, "scip/bundles").len(), files_in(&repos, "scip/incoming").len()), (1, 0));
}

#[test]
fn a_bundle_that_cannot_be_written_is_one_error_and_the_previous_index_stays() {
    let repos = handmade::imported();
    let mut noise = vec![0; 1_500_000];
    blake3::Hasher::new().finalize_xof().fill(&mut noise);
    let mut index = handmade::index(&repos);
    index.documents[0].text = BASE64_STANDARD.encode(noise);

    // With the signal ignored, a write past the limit fails as it does on a full disk.
    let mut limited = repos.isolated("bash");
    limited.args(["-c", r#"trap '' XFSZ; ulimit -f 1000; exec "$0" "$@""#, env!("CARGO_BIN_EXE_symnav")]);
    let output = Output::of(limited.args(["-C", "post", "scip", "import", &repos.index_file(&bytes(&index))]));
    assert!(output.stderr.starts_with("error: cannot write") && output.stderr.lines().count() == 1, "{output:#?}");
    assert_an_index_answers(&repos);
}

#[test]
fn concurrent_imports_lose_nothing() {
    let repos = shop::with_indexes(&[]);
    thread::scope(|scope| {
        for repo in ALL {
            let (repos, file) = (&repos, repos.beside(&format!("{repo}.scip")));
            repos.write(&file, shop::index(repo));
            scope.spawn(move || repos.json(&["-C", repo, "scip", "import", file.to_str().unwrap()]));
        }
    });
    assert_eq!(rows(&repos.json(&["scip", "list"])["indexes"], &["repo"]), ALL);
    assert_eq!(indexed_places(&repos.references("connect")), repos.marked("connect", &ALL));
}

#[test]
fn removing_an_index_frees_its_bundle() {
    let repos = handmade::imported();
    repos.json(&["scip", "remove", "post"]);
    assert_eq!(files_in(&repos, "scip/bundles"), Vec::<PathBuf>::new());
}

#[test]
fn a_newer_catalog_or_registry_is_refused_and_left_untouched() {
    let repos = handmade::imported();
    repos.json(&["repo", "add", "post"]);
    let index = repos.index_file(&bytes(&handmade::index(&repos)));
    let question = ["references", "Mail.send", NO_SERVER];
    let files: [(_, &[&[&str]]); 2] = [
        (
            "scip/catalog.json",
            &[&["-C", "post", "scip", "import", &index], &["scip", "remove", "post"], &["scip", "list"], &question],
        ),
        (
            "repos.json",
            &[&["repo", "add", "post", "--group=g"], &["repo", "remove", "post"], &["repo", "list"], &question],
        ),
    ];
    for (file, commands) in files {
        let file = repos.home().join(file);
        let current = fs::read(&file).unwrap();
        fs::write(&file, with_newer_format(&current)).unwrap();
        assert_left_alone(&repos, &file, commands);
        fs::write(&file, current).unwrap();
    }
    assert_an_index_answers(&repos);
}

#[test]
fn a_newer_bundle_is_refused_and_left_untouched() {
    let repos = handmade::imported();
    let bundle = files_in(&repos, "scip/bundles").remove(0);
    let mut current = ZipArchive::new(File::open(&bundle).unwrap()).unwrap();
    fs::remove_file(&bundle).unwrap();
    let mut newer = ZipWriter::new(File::create(&bundle).unwrap());
    for number in 0..current.len() {
        let (mut entry, mut content) = (current.by_index(number).unwrap(), Vec::new());
        entry.read_to_end(&mut content).unwrap();
        let name = entry.enclosed_name().unwrap().to_str().unwrap().to_owned();
        if name == "manifest.json" {
            content = with_newer_format(&content);
        }
        newer.start_file(name, SimpleFileOptions::default()).unwrap();
        newer.write_all(&content).unwrap();
    }
    newer.finish().unwrap();
    fs::remove_dir_all(repos.home().join("cache")).unwrap();
    assert_left_alone(&repos, &bundle, &[&["references", "Mail.send", NO_SERVER]]);
}
