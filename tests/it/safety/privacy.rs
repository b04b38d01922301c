//! What symnav keeps of a repo is for its owner alone.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use super::apply;
use crate::cross_repo::shop;

/// The files that any user could read, going by the modes on the way to them.
fn readable_by_others(home: &Path) -> Vec<String> {
    let is_open = |entry: &walkdir::DirEntry| entry.metadata().unwrap().mode() & 0o044 != 0;
    let entries = walkdir::WalkDir::new(home).into_iter().filter_entry(is_open).map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file() && entry.metadata().unwrap().len() > 0);
    files.map(|entry| entry.path().display().to_string()).collect()
}

#[test]
fn nothing_in_the_data_folder_can_be_read_by_others() {
    let repos = shop::with_indexes(&[]);
    // An earlier release left its folders open.
    for folder in ["", "cache", "scip"] {
        fs::create_dir_all(repos.home().join(folder)).unwrap();
        fs::set_permissions(repos.home().join(folder), Permissions::from_mode(0o755)).unwrap();
    }
    repos.import("sdk", shop::index("sdk"));
    assert_eq!(readable_by_others(&repos.home()), [""; 0]);
    repos.write("sdk/extra.py", "def extra(): ...\n");
    for args in [&["repo", "add", "sdk"][..], &["trust"], &["index"]] {
        repos.json(args);
    }
    apply(&repos, &["rename", "extra", "more", "--sources=syntax", "--possible=include"]);
    assert_eq!(readable_by_others(&repos.home()), [""; 0]);
}
