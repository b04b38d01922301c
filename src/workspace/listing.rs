//! Lists all the checkouts of a workspace, and what lies behind their links.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use walkdir::WalkDir;

use super::Repo;
use super::file::{File, FileOrigin, Stamp};
use super::specs::{RepoSet, RepoSpecs};
use super::unsearched::{Omission, Unsearched};
use super::walk::Walker;
use crate::base::model::{Origin, Result};
use crate::lang::{self, is_dependency_folder};

/// A link can lead to a folder of any size.
const MAX_ENTRIES_BEHIND_A_LINK: usize = 20_000;

#[derive(Default)]
pub(super) struct Listing {
    pub files: Vec<File>,
    pub checkouts: Vec<PathBuf>,
    pub repo_set: RepoSet,
    pub margins: Margins,
    /// What decides the listing and can change without a watch seeing it.
    pub unwatched: Vec<(PathBuf, Option<Stamp>)>,
    /// A file may have appeared between git's listing and ours.
    pub is_unsettled: bool,
}

/// What a listing finds besides the files. Each list is sorted by its paths.
#[derive(Debug, Default, Clone, PartialEq)]
pub(super) struct Margins {
    /// Repos in the tree that are no part of the workspace, and why.
    pub left_out: Vec<(PathBuf, &'static str)>,
    /// Hashes that change when a dependency is installed or removed.
    pub installed: Vec<(PathBuf, u64)>,
    /// Folders whose files are unknown, and why.
    pub unlisted: Vec<(PathBuf, String)>,
    /// Checkouts that git would not list, with its message.
    pub refused: Vec<(PathBuf, String)>,
    pub links: Vec<Link>,
    pub unsearched: Vec<Unsearched>,
}

/// A symbolic link that leads somewhere.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Link {
    pub path: PathBuf,
    /// With all links resolved.
    pub target: PathBuf,
    pub is_ignored: bool,
}

impl Margins {
    pub fn retain(&mut self, is_kept: impl Fn(&Path) -> bool) {
        self.left_out.retain(|(path, _)| is_kept(path));
        self.installed.retain(|(path, _)| is_kept(path));
        self.unlisted.retain(|(path, _)| is_kept(path));
        self.refused.retain(|(path, _)| is_kept(path));
        self.links.retain(|link| is_kept(&link.path));
        self.unsearched.retain(|file| is_kept(&file.path));
    }

    fn append(&mut self, Margins { left_out, installed, unlisted, refused, links, unsearched }: Margins) {
        self.left_out.extend(left_out);
        self.installed.extend(installed);
        self.unlisted.extend(unlisted);
        self.refused.extend(refused);
        self.links.extend(links);
        self.unsearched.extend(unsearched);
    }

    fn sort(&mut self) {
        self.left_out.sort();
        self.installed.sort_by(|a, b| a.0.cmp(&b.0));
        self.unlisted.sort();
        self.refused.sort();
        self.links.sort();
        self.unsearched.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
    }
}

/// `ignore` has the config's patterns, which apply under `root` only.
pub(super) fn list(walker: &Walker, root: &Path, ignore: &[String], specs: &RepoSpecs) -> Result<Listing> {
    let mut listing = walker.walk(root, ignore, &[])?;
    listing.checkouts.sort();
    let repo_set = specs.seat(root, &listing.checkouts, walker.env);
    let roots: Vec<_> = repo_set.live.iter().map(|repo| repo.root.as_path()).collect();
    let others = repo_set.live.par_iter().filter(|repo| repo.origin != Origin::Workspace);
    let walk = |repo: &Repo| {
        walker.watch.inspect(|watch| watch.admit(&repo.root));
        walker.walk(&repo.root, &[], &roots)
    };
    for other in others.map(walk).collect::<Result<Vec<_>>>()? {
        listing.files.extend(other.files);
        listing.margins.append(other.margins);
        listing.unwatched.extend(other.unwatched);
        listing.is_unsettled |= other.is_unsettled;
    }
    listing.margins.left_out.retain(|(path, _)| !roots.contains(&path.as_path()));
    listing.files.par_sort_unstable_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
    listing.files.dedup_by(|a, b| a.path.as_os_str() == b.path.as_os_str());
    for link in listing.links_to_the_unlisted(&roots) {
        if walker.is_public {
            listing.margins.unlisted.push((link.path, "it is a link to what is not tracked".to_owned()));
        } else {
            listing.look_behind(&link, &roots);
        }
    }
    listing.repo_set = repo_set;
    listing.margins.sort();
    let hard_links = listing.files.iter().filter(|file| file.stamp.inode.is_linked);
    listing.unwatched.extend(hard_links.map(|file| (file.path.to_path_buf(), Some(file.stamp))));

    Ok(listing)
}

impl Listing {
    /// The links that are not ignored, and lead out of the workspace or to what is ignored in it.
    fn links_to_the_unlisted(&self, roots: &[&Path]) -> Vec<Link> {
        let mut links: Vec<_> = self.margins.links.iter().filter(|link| !link.is_ignored).cloned().collect();
        if !links.is_empty() {
            let own = self.files.iter().filter(|file| file.origin == FileOrigin::Own).map(|file| &*file.path);
            let mut listed = FxHashSet::default();
            for path in own.chain(self.margins.unsearched.iter().map(|file| &*file.path)) {
                // A link to a folder above the workspace leads to more than its files.
                let mut inside =
                    path.ancestors().take_while(|folder| roots.iter().any(|root| folder.starts_with(root)));
                inside.all(|folder| listed.insert(folder.as_os_str()));
            }
            links.retain(|link| !listed.contains(link.target.as_os_str()));
        }
        links
    }

    /// Lists the files behind a link, but for the workspace's repos, which are at `roots`.
    fn look_behind(&mut self, link: &Link, roots: &[&Path]) {
        let is_elsewhere = |path: &Path| {
            is_dependency_folder(path)
                || path.ends_with(".git")
                || lang::environment_at(path).is_some()
                || roots.contains(&path)
        };
        let is_wanted = |entry: &walkdir::DirEntry| {
            !entry.file_type().is_dir() || !dunce::canonicalize(entry.path()).is_ok_and(|real| is_elsewhere(&real))
        };
        if link.target.ancestors().any(is_dependency_folder) {
            return;
        }
        let mut entries = WalkDir::new(&link.path).follow_links(true).into_iter().filter_entry(is_wanted);
        for entry in entries.by_ref().take(MAX_ENTRIES_BEHIND_A_LINK).flatten() {
            if entry.file_type().is_dir() {
                self.unwatched.push((entry.path().to_owned(), Stamp::of(entry.path())));
            } else if entry.file_type().is_file() {
                self.margins.unsearched.push(Unsearched::new(entry.into_path(), Omission::Linked));
            }
        }
        if entries.next().is_some() {
            let why = format!("it is a link to more than {MAX_ENTRIES_BEHIND_A_LINK} files that are not searched");
            self.margins.unlisted.push((link.path.clone(), why));
        }
    }
}
