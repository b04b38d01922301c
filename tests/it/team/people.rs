//! The two ends of a remote: a CI job that pushes, and a developer who has only the SDK.

use std::collections::BTreeMap;
use std::env;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;
use walkdir::WalkDir;
use zip::ZipArchive;

use crate::cross_repo::repos::{NO_SERVER, Repos, indexed_places, rows};
use crate::cross_repo::shop;
use crate::harness::{Answer, Output, Project};

pub(super) const CONSUMERS: [&str; 2] = ["admin", "shop"];
pub(super) const CONNECT: &str = "@acme/sdk#connect";

pub(super) type Variables<'a> = &'a [(&'a str, &'a str)];

/// Hides the CI job that runs the tests, and any real account or proxy.
pub(super) fn secluded(mut command: Command, variables: Variables) -> Command {
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy().to_uppercase();
        if ["AWS_", "CI_", "GITHUB_"].iter().any(|it| text.starts_with(it)) || text.ends_with("_PROXY") {
            command.env_remove(name);
        }
    }
    command.env("AWS_EC2_METADATA_DISABLED", "true");
    command.envs(["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"].map(|name| (name, "/dev/null")));
    command.envs(variables.iter().copied());
    command
}

pub(super) fn run(project: &Project, args: &[&str], variables: Variables) -> Output {
    Output::of(secluded(project.symnav(), variables).arg("--json").args(args))
}

#[track_caller]
pub(super) fn succeeded(output: &Output) -> Value {
    assert_eq!(output.code, Some(0), "{output:#?}");
    output.json()
}

#[track_caller]
pub(super) fn assert_failed(output: &Output, words: &str) {
    assert!(output.code != Some(0) && output.stdout.contains(words), "expected `{words}`: {output:#?}");
}

/// The checkouts of the shop sample.
pub(super) fn ci() -> Repos {
    Repos::new(shop::ARCHIVE)
}

/// Pushes an index from a checkout, on a fresh machine. `to` is the destination and any options.
pub(super) fn push_index(ci: &Repos, repo: &str, index: &[u8], to: &[&str], variables: Variables) -> Output {
    let machine = TempDir::new().unwrap();
    let file = machine.path().join("index.scip");
    std::fs::write(&file, index).unwrap();
    let mut command = secluded(ci.symnav(), variables);
    command.env("SYMNAV_HOME", machine.path()).args(["--json", "-C", repo, "scip", "push"]);
    Output::of(command.args(to).arg(file))
}

pub(super) fn try_push(ci: &Repos, repo: &str, to: &str, variables: Variables) -> Output {
    push_index(ci, repo, shop::index(repo), &[to], variables)
}

/// Pushes a repo of the shop sample, and says whether it became current.
#[track_caller]
pub(super) fn push(ci: &Repos, repo: &str, to: &str) -> bool {
    is_current(&try_push(ci, repo, to, &[]))
}

#[track_caller]
pub(super) fn is_current(push: &Output) -> bool {
    succeeded(push)["notes"].to_string().contains("where it is current")
}

/// Commits with a date, in seconds after an arbitrary start, and returns the hash.
pub(super) fn commit_at(ci: &Repos, repo: &str, seconds: u64) -> String {
    let mut git = ci.isolated("git");
    git.env("GIT_COMMITTER_DATE", format!("{} +0000", 1_700_000_000 + seconds));
    git.args(["-C", repo, "-c", "user.name=Test", "-c", "user.email=test@example.com"]);
    assert_eq!(Output::of(git.args(["commit", "--allow-empty", "--message=Change"])).code, Some(0));
    ci.head(repo)
}

pub(super) fn developer(ci: &Repos) -> Project {
    let files = ci.archive.files.iter().filter_map(|(path, text)| Some((path.strip_prefix("sdk/")?, text.as_str())));
    Project::named("sdk", &files.collect::<Vec<_>>())
}

#[track_caller]
pub(super) fn users_of_connect(developer: &Project) -> Answer {
    developer.ask(&["references", CONNECT, NO_SERVER])
}

/// Asserts that indexes confirm exactly the marked uses in these repos.
#[track_caller]
pub(super) fn assert_confirms(answer: &Answer, ci: &Repos, label: &str, repos: &[&str]) {
    let mut found = indexed_places(answer);
    found.retain(|it| !it.starts_with("sdk/"));
    assert_eq!(found, ci.marked(label, repos), "{answer:#?}");
}

/// `REPO COMMIT` for each index that a pull brings.
#[track_caller]
pub(super) fn pull(developer: &Project, from: &str, variables: Variables) -> Vec<String> {
    rows(&succeeded(&run(developer, &["scip", "pull", from], variables))["indexes"], &["repo", "commit"])
}

/// A folder beside the checkouts, to push to.
pub(super) fn folder(ci: &Repos) -> String {
    ci.beside("store").to_str().unwrap().to_owned()
}

/// The name and the text of each member of the one bundle in a store.
#[track_caller]
pub(super) fn members(store: impl AsRef<Path>) -> BTreeMap<String, String> {
    let bundles = Vec::from_iter(contents(store.as_ref().join("bundles")).into_keys());
    assert_eq!(bundles.len(), 1, "{bundles:?}");
    let mut bundle = ZipArchive::new(std::fs::File::open(&bundles[0]).unwrap()).unwrap();
    let numbers = 0..bundle.len();
    let member = |number| {
        let (mut member, mut bytes) = (bundle.by_index(number).unwrap(), Vec::new());
        member.read_to_end(&mut bytes).unwrap();
        (member.enclosed_name().unwrap().display().to_string(), String::from_utf8_lossy(&bytes).into_owned())
    };
    numbers.map(member).collect()
}

/// Asserts that no name or text in the store's bundle or entry holds any of these words, in any case.
#[track_caller]
pub(super) fn assert_tells_nothing(store: impl AsRef<Path>, words: &[&str]) {
    let entries = contents(store.as_ref().join("indexes")).into_keys().map(|it| std::fs::read_to_string(it).unwrap());
    let texts: Vec<_> = members(store).into_iter().flat_map(<[String; 2]>::from).chain(entries).collect();
    let tells = |line: &&str| words.iter().any(|word| line.to_lowercase().contains(word));
    let faults: Vec<_> = texts.iter().flat_map(|text| text.lines()).filter(tells).collect();
    assert!(faults.is_empty(), "{faults:#?}");
}

/// Every file under a folder, with a hash of its content.
pub(super) fn contents(folder: impl AsRef<Path>) -> BTreeMap<PathBuf, String> {
    let files = WalkDir::new(folder).into_iter().flatten().filter(|it| it.file_type().is_file());
    files.map(|it| (it.path().to_owned(), blake3::hash(&std::fs::read(it.path()).unwrap()).to_string())).collect()
}
