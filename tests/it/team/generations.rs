//! Which push becomes current, and how many are kept.

use std::fs::File;
use std::time::SystemTime;

use super::people::{ci, commit_at, contents, developer, folder, is_current, pull, push, try_push};
use super::server::{Server, host};

#[test]
fn pushing_the_same_index_again_changes_nothing() {
    let (ci, host) = (ci(), host());
    let store = folder(&ci);
    let server = Server::start(&host, &["--store", &store], &[]);
    assert!(push(&ci, "shop", &server.url));
    let before = contents(&store);
    assert_eq!(before.len(), 3, "the marker, a bundle and its entry: {before:#?}");
    assert!(push(&ci, "shop", &server.url) && push(&ci, "shop", &store));
    assert_eq!(contents(&store), before);
}

#[test]
fn neither_an_older_commit_nor_a_side_branch_becomes_current() {
    let (ci, host) = (ci(), host());
    let server = Server::start(&host, &[], &[]);
    // The parent has the later date, so only the history can tell.
    let (parent, newest) = (commit_at(&ci, "shop", 500), commit_at(&ci, "shop", 100));
    assert!(push(&ci, "shop", &server.url));

    ci.git(&["-C", "shop", "switch", "--detach", &parent]);
    assert!(!push(&ci, "shop", &server.url));
    ci.git(&["-C", "shop", "switch", "--create", "feature", "main"]);
    let feature = commit_at(&ci, "shop", 900);
    assert!(!push(&ci, "shop", &server.url));
    assert_eq!(server.serving(), [format!("shop {newest}")]);
    assert_eq!(pull(&developer(&ci), &server.url, &[]), [format!("shop {newest}")]);

    ci.git(&["-C", "shop", "branch", "--force", "main"]);
    assert!(push(&ci, "shop", &server.url));
    assert_eq!(server.serving(), [format!("shop {feature}")]);
}

#[test]
fn the_variables_of_a_ci_job_tell_a_side_branch_where_the_clone_cannot() {
    let ci = ci();
    let (store, event) = (folder(&ci), ci.beside("event.json"));
    ci.write(&event, r#"{"repository": {"default_branch": "release"}}"#);
    ci.git(&["-C", "shop", "branch", "--move", "job"]);
    let gitlab = |branch| [("CI_DEFAULT_BRANCH", "release"), ("CI_COMMIT_BRANCH", branch)];
    let github = |reference| [("GITHUB_EVENT_PATH", event.to_str().unwrap()), ("GITHUB_REF", reference)];
    for (variables, expected) in [
        (gitlab("release"), true),
        (gitlab("feature"), false),
        (github("refs/heads/release"), true),
        (github("refs/pull/7/merge"), false),
    ] {
        commit_at(&ci, "shop", 0);
        assert_eq!(is_current(&try_push(&ci, "shop", &store, &variables)), expected, "{variables:?}");
    }
}

#[test]
fn three_generations_are_kept_and_side_branches_do_not_crowd_them_out() {
    let ci = ci();
    let store = folder(&ci);
    let push_four = || {
        [1, 2, 3, 4].map(|seconds| {
            let commit = commit_at(&ci, "shop", seconds);
            push(&ci, "shop", &store);
            commit
        })
    };
    let main = push_four();
    ci.git(&["-C", "shop", "switch", "--create", "feature"]);
    let side = push_four();

    let entries = contents(ci.beside("store/indexes")).into_keys().map(|it| std::fs::read_to_string(it).unwrap());
    let entries: String = entries.collect();
    for line in [&main, &side] {
        assert_eq!(line.each_ref().map(|commit| entries.contains(commit)), [false, true, true, true]);
    }
    assert_eq!(contents(ci.beside("store/bundles")).len(), 6);
    assert_eq!(pull(&developer(&ci), &store, &[]), [format!("shop {}", main[3])]);
}

#[test]
fn what_was_abandoned_is_deleted_and_the_other_files_of_a_store_are_not() {
    let ci = ci();
    let store = folder(&ci);
    assert!(push(&ci, "shop", &store));
    let abandoned = [format!("bundles/{}.zip", "a".repeat(32)), "uploads/4000000000000000/0".to_owned()];
    let others = ["bundles/site.zip", "uploads/logo.png", "uploads/2024/1"].map(str::to_owned);
    for path in abandoned.iter().chain(&others) {
        ci.write(format!("../store/{path}"), "content");
    }
    for path in contents(&store).keys() {
        File::options().write(true).open(path).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    }
    let on_its_way = format!("bundles/{}.zip", "b".repeat(32));
    ci.write(format!("../store/{on_its_way}"), "content");

    assert!(push(&ci, "admin", &store));
    let exists = |path: &String| ci.beside("store").join(path).exists();
    assert!(
        !abandoned.iter().any(exists) && others.iter().all(exists) && exists(&on_its_way),
        "{:#?}",
        contents(&store)
    );
    assert_eq!(pull(&developer(&ci), &store, &[]).len(), 2);
}
