//! Which files of a repo others may have: those that git tracks, and that the user has not told symnav to ignore.

use std::path::{Path, PathBuf};

use anyhow::Context;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rustc_hash::FxHashSet;
use serde::Deserialize;

use crate::base::config::{Config, WORKSPACE_FILE};
use crate::base::git::Git;
use crate::base::model::{Environment, Result};
use crate::base::text::Text;
use crate::workspace::{self, MAX_SOURCE_BYTES};

const IGNORE_FILE: &str = ".symnavignore";

/// The default knows no checkout, and so takes a bundle's word for what is public.
#[derive(Default)]
pub struct PublicFiles {
    root: PathBuf,
    /// Absent outside git.
    tracked: Option<FxHashSet<PathBuf>>,
    /// A file that any of them leaves out is withheld.
    rules: Vec<Gitignore>,
}

/// A commit's config may have keys that this release does not know.
#[derive(Deserialize)]
struct CommittedConfig {
    #[serde(default)]
    ignore: Vec<String>,
}

impl PublicFiles {
    /// The rules are those of the checkout at `root`, of its `commit`, and of the workspace around `dir`.
    pub fn of(root: &Path, commit: Option<&str>, dir: &Path, env: &Environment) -> Result<PublicFiles> {
        let git = Git::new(root, env);
        let mut tracked = git.tracked_files().map(FxHashSet::from_iter);
        let mut folders = vec![root.to_owned()];
        folders.extend(workspace::find_root(&workspace::real_dir(dir)?, env).ok());
        if root.join(".git").exists() {
            tracked.as_ref().with_context(|| format!("git cannot say which files {} tracks", root.display()))?;
        } else {
            // It is a workspace within a checkout, or else a folder that has nothing to do with the one around it.
            tracked.take_if(|tracked| tracked.is_empty());
            let around = root.ancestors().find(|folder| folder.join(".git").exists());
            folders.extend(around.filter(|_| tracked.is_some()).map(Path::to_owned));
        }
        let mut rules = folders.iter().map(|folder| rules_on_disk(folder, env)).collect::<Result<Vec<_>>>()?;

        if let Some(commit) = commit {
            let (tree, mut blobs) = (git.tree(commit)?, git.blobs()?);
            let mut read = |path: &str| -> Result<Text> {
                let bytes = tree.get(path).map(|blob| blobs.read_up_to(&blob.id, MAX_SOURCE_BYTES)).transpose()?;
                Ok(Text::decode(&bytes.flatten().unwrap_or_default()))
            };
            let config: CommittedConfig = toml::from_str(read(WORKSPACE_FILE)?.as_str())
                .with_context(|| format!("cannot tell what the commit's {WORKSPACE_FILE} ignores"))?;
            rules.push(compile(root, &config.ignore, &read(IGNORE_FILE)?)?);
            tracked.get_or_insert_default().extend(tree.keys().map(|path| root.join(path)));
        }
        Ok(PublicFiles { root: root.to_owned(), tracked, rules })
    }

    /// `is_kept` says whether the imported bundle has its source, which it has of no ignored file.
    pub fn is_public(&self, path: &str, is_kept: bool) -> bool {
        let file = self.root.join(path);
        let excludes = |rules: &Gitignore| {
            let below = file.ancestors().take_while(|part| part.starts_with(rules.path()) && *part != rules.path());
            below.enumerate().any(|(height, part)| rules.matched(part, height > 0).is_ignore())
        };
        self.tracked.as_ref().map_or(is_kept, |tracked| tracked.contains(&file)) && !self.rules.iter().any(excludes)
    }
}

fn rules_on_disk(folder: &Path, env: &Environment) -> Result<Gitignore> {
    let path = folder.join(IGNORE_FILE);
    let bytes = match std::fs::read(&path) {
        Err(why) if why.kind() == std::io::ErrorKind::NotFound => Vec::new(),
        read => read.with_context(|| format!("cannot read {}", path.display()))?,
    };
    compile(folder, &Config::load(Some(folder), env)?.ignore, &Text::decode(&bytes))
}

/// Like git, this passes over a pattern that it cannot read.
fn compile(folder: &Path, configured: &[String], file: &Text) -> Result<Gitignore> {
    let mut builder = GitignoreBuilder::new(folder);
    for line in configured.iter().map(String::as_str).chain(file.as_str().lines()) {
        builder.add_line(None, line).ok();
    }
    Ok(builder.build().with_context(|| format!("cannot tell what {} ignores", folder.display()))?)
}
