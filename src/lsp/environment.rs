//! The part of an asker's environment that a server or an installer may have.

use std::path::{Path, PathBuf};

use crate::base::config::Trust;
use crate::base::model::Environment;
use crate::lang;
use crate::workspace::Snapshot;

/// Variables that list the places from which programs and libraries are loaded.
const SEARCH_PATHS: [&str; 10] = [
    "PATH",
    "LD_LIBRARY_PATH",
    "DYLD_LIBRARY_PATH",
    "PYTHONPATH",
    "PYTHONHOME",
    "PYTHONUSERBASE",
    "NODE_PATH",
    "CARGO_HOME",
    "RUSTUP_HOME",
    "GOROOT",
];

/// The repos whose folders an asker's environment may lead into without the asker's meaning to run their code, as
/// it does under `npx` or with a virtual environment active.
pub struct Suspects<'a> {
    trust: &'a Trust,
    roots: Vec<PathBuf>,
}

impl<'a> Suspects<'a> {
    pub fn new(trust: &'a Trust, env: &Environment, snapshot: Option<&Snapshot>) -> Suspects<'a> {
        let checkouts = snapshot.into_iter().flat_map(Snapshot::checkouts).map(|repo| repo.root.clone());
        let active = env.get("VIRTUAL_ENV").and_then(|folder| dunce::canonicalize(folder).ok());
        let others = trust.workspace().into_iter().chain(active.as_deref().and_then(|it| trust.repo_around(it)));
        Suspects { trust, roots: checkouts.chain(others.map(Path::to_owned)).collect() }
    }

    /// The untrusted repo that `path` lies in, if that is under suspicion. Any other checkout, such as Homebrew's, is
    /// on the user's `PATH` because their tools are there.
    pub fn untrusted_around(&self, path: &Path) -> Option<PathBuf> {
        let real = dunce::canonicalize(path).ok();
        [Some(path), real.as_deref()].into_iter().flatten().find_map(|path| {
            let is_root = |folder: &&Path| self.roots.iter().any(|root| root == folder);
            let candidates = path.ancestors().find(is_root).into_iter().chain(self.trust.repo_around(path));
            let repo = candidates.max_by_key(|root| root.as_os_str().len())?;
            // npm adds this for every folder above the one that it runs in.
            let package = path.ancestors().find_map(lang::installed_programs_of);
            let is_suspect = self.roots.iter().any(|root| {
                repo.starts_with(root)
                    || package.is_some_and(|package| root.starts_with(package))
                    || (root.starts_with(repo) && self.trust.checkout_around(root) == Some(repo))
            });
            (is_suspect && !self.trust.covers(repo)).then(|| repo.to_owned())
        })
    }

    /// `env` without what leads into an untrusted repo. A relative entry leads into whichever folder a program runs
    /// in, so it stays only if that folder `is_trusted`.
    pub fn removed_from(&self, env: &Environment, is_trusted: bool) -> Environment {
        let is_safe = |path: &Path| if path.is_absolute() { self.untrusted_around(path).is_none() } else { is_trusted };
        let mut safe = env.clone();
        for (name, value) in SEARCH_PATHS.into_iter().filter_map(|name| Some((name, env.get(name)?))) {
            let kept = std::env::join_paths(std::env::split_paths(value).filter(|entry| is_safe(entry))).ok();
            match kept.and_then(|kept| kept.into_string().ok()).filter(|kept| !kept.is_empty()) {
                Some(kept) => safe.0.insert(name.to_owned(), kept),
                None => safe.0.remove(name),
            };
        }
        // Yarn has Node load a file of the project through this.
        let words = env.get("NODE_OPTIONS").into_iter().flat_map(|options| options.split([' ', '=', '"']));
        let mut files = words.map(|word| word.trim_start_matches("file://")).filter(|it| it.starts_with(['/', '.']));
        if !files.all(|file| is_safe(file.as_ref())) {
            safe.0.remove("NODE_OPTIONS");
        }
        safe
    }
}
