//! Finds the projects to index, and which of them one run covers.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};

use crate::base::model::{ErrorKind, Result};
use crate::scip::{Recipe, RunFor};
use crate::workspace::{File, FileOrigin, Repo, Snapshot};

/// Projects in these folders are someone else's, or are not meant to build.
const SET_ASIDE: [&str; 5] = ["fixtures", "__fixtures__", "testdata", "third_party", "vendor"];

/// One run of an indexer.
pub struct Job<'a> {
    pub name: &'a str,
    pub recipe: &'a Recipe,
    pub repo: &'a Repo,
    /// What the paths in the index are relative to.
    pub root: PathBuf,
    pub manifest: Option<&'a Path>,
    pub projects: BTreeSet<&'a Path>,
    pub sources: Vec<&'a Path>,
}

impl Job<'_> {
    /// The root within its repo.
    pub fn folder(&self) -> String {
        let parts = self.root.strip_prefix(&self.repo.root).unwrap_or(&self.root).iter();
        Vec::from_iter(parts.map(|part| part.to_string_lossy())).join("/")
    }

    /// The repo's files, ignored ones too, without those of the repos nested in it.
    pub fn files<'s>(&self, snapshot: &'s Snapshot) -> Vec<&'s File> {
        files_of(self.repo, snapshot)
    }
}

impl fmt::Display for Job<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = format!("{}/{}", self.repo.name, self.folder());
        write!(f, "{} with {}", place.trim_end_matches('/'), self.recipe.command)
    }
}

/// The jobs, and notes on what is left out. An indexer that was asked for by name `insists`: it takes a repo
/// with source and no manifest for one project.
pub fn find<'a>(
    snapshot: &'a Snapshot,
    dir: &Path,
    recipes: &'a BTreeMap<String, Recipe>,
    insists: bool,
) -> Result<(Vec<Job<'a>>, Vec<String>)> {
    let is_at_dir = |repo: &&Repo| repo.root.starts_with(dir) || *repo == snapshot.repo_of(dir);
    let mut repos = Vec::from_iter(snapshot.checkouts().iter().filter(is_at_dir).filter(|it| it.is_git));
    repos.sort_by_key(|repo| &repo.root);
    if repos.is_empty() {
        let why = format!("{} is not in a git checkout, and an index describes a commit", dir.display());
        return Err(ErrorKind::Refused.because(why));
    }
    let (mut jobs, mut notes) = (Vec::new(), Vec::new());
    for repo in repos {
        let mut search = JobSearch { snapshot, dir, repo, files: files_of(repo, snapshot), set_aside: BTreeSet::new() };
        let mut own = Vec::from_iter(recipes.iter().flat_map(|(name, recipe)| search.jobs(name, recipe, false)));
        if own.is_empty() && insists {
            own.extend(recipes.iter().flat_map(|(name, recipe)| search.jobs(name, recipe, true)));
        }
        // A root has one index from each program, also where two build tools can build it.
        own.sort_by_key(|job| (job.root.clone(), job.recipe.command.clone(), job.recipe.tested.is_none()));
        own.dedup_by(|a, b| a.root == b.root && a.recipe.command == b.recipe.command);

        notes.extend(own.is_empty().then(|| format!("{} has no project to index", repo.name)));
        notes.extend(search.set_aside.iter().map(|folder| {
            format!("the projects in {} were left out; run from that folder to include them", folder.display())
        }));
        jobs.append(&mut own);
    }
    if jobs.is_empty() {
        let manifests = Vec::from_iter(recipes.values().flat_map(|recipe| &recipe.manifests).map(String::as_str));
        return Err(ErrorKind::NotFound.because(format!(
            "{} has no project to index: no source under any of {}",
            dir.display(),
            manifests.join(", ")
        )));
    }
    Ok((jobs, notes))
}

struct JobSearch<'a, 'd> {
    snapshot: &'a Snapshot,
    dir: &'d Path,
    repo: &'a Repo,
    files: Vec<&'a File>,
    set_aside: BTreeSet<&'a Path>,
}

impl<'a> JobSearch<'a, '_> {
    fn jobs(&mut self, name: &'a str, recipe: &'a Recipe, without_manifest: bool) -> Vec<Job<'a>> {
        let (repo, manifests) = (self.repo, self.manifests(recipe));
        let mut jobs = BTreeMap::new();
        for &file in self.files.iter().filter(|file| file.origin == FileOrigin::Own) {
            let Some(language) = file.language.filter(|it| recipe.languages.contains(it)) else { continue };
            let mut above = file.path.ancestors().filter(|folder| manifests.contains_key(folder));
            let Some(project) = above.next().or(without_manifest.then_some(&repo.root)) else { continue };
            let is_aside = |it: &&Path| !self.dir.starts_with(it) && SET_ASIDE.iter().any(|name| it.ends_with(name));
            if let Some(folder) = project.ancestors().take_while(|it| *it != repo.root).filter(is_aside).last() {
                self.set_aside.insert(folder);
                continue;
            }
            let known = jobs.values().find(|job: &&Job| job.projects.contains(project)).map(|job| job.root.clone());
            let root = known.unwrap_or_else(|| match recipe.run_for {
                RunFor::Project => project.to_owned(),
                RunFor::Workspace => Some(self.snapshot.project_of(&file.path, language).server_root)
                    .filter(|root| root.starts_with(&repo.root))
                    .unwrap_or_else(|| project.to_owned()),
                RunFor::Outermost => above.last().unwrap_or(project).to_owned(),
                RunFor::Repo => repo.root.clone(),
            });
            let job = jobs.entry(root).or_insert_with_key(|root: &PathBuf| Job {
                name,
                recipe,
                repo,
                root: root.clone(),
                manifest: manifests.get(root.as_path()).copied(),
                projects: BTreeSet::new(),
                sources: Vec::new(),
            });
            job.projects.insert(project);
            job.sources.push(&file.path);
        }
        jobs.into_values().collect()
    }

    /// Each project's folder, with the first of the recipe's manifests that it has.
    fn manifests(&self, recipe: &Recipe) -> BTreeMap<&'a Path, &'a Path> {
        let mut found = BTreeMap::new();
        for pattern in &recipe.manifests {
            let depth = pattern.split('/').count();
            let matches = |file: &File| match pattern.strip_prefix('*') {
                Some(end) => file.name().ends_with(end),
                None => file.path.ends_with(pattern),
            };
            for &file in self.files.iter().filter(|file| matches(file)) {
                if let Some(folder) = file.path.ancestors().nth(depth).filter(|it| it.starts_with(&self.repo.root)) {
                    found.entry(folder).or_insert(&*file.path);
                }
            }
        }
        found
    }
}

fn files_of<'a>(repo: &Repo, snapshot: &'a Snapshot) -> Vec<&'a File> {
    snapshot
        .files_under(&repo.root)
        .iter()
        .map(|file| &**file)
        .filter(|it| snapshot.repo_of(&it.path) == repo)
        .collect()
}
