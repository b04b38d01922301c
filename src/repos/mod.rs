//! The repos that join a workspace from outside its tree, which of them take part in a question, and the commands that
//! manage them.

mod related;
pub mod unrelated;
mod uses;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use crate::base::config::{Config, Home, Registered, Registry};
use crate::base::model::{
    Environment, ErrorKind, NotSearched, Origin, RepoEntry, Repos, Result, Served, View, check_name, some_of,
};
use crate::scip::{Catalog, Library, Pointer};
use crate::workspace::{self, Content, Repo, RepoSpec, RepoSpecs, Workspace};

pub use related::{Relations, RootSet};

/// A name for a repo, and all that is known to be of that repo.
struct RepoClaim<'a> {
    name: String,
    origin: Origin,
    groups: BTreeSet<String>,
    places: Vec<&'a Path>,
    /// Newest first.
    indexes: Vec<&'a Pointer>,
}

/// A registry or catalog that cannot be read costs the repos in it, which answers then say, and no more.
pub fn specs(
    config: &Config,
    library: &Library,
    absent: &[NotSearched],
    served: Option<&Served>,
) -> (Arc<RepoSpecs>, Arc<Catalog>) {
    let withheld = |repo: &String| NotSearched {
        repo: repo.clone(),
        reason: "symnav.toml names it, and is not trusted; run `symnav trust`".to_owned(),
    };
    let mut unreadable: Vec<_> = config.withheld_repos.iter().map(withheld).chain(absent.to_vec()).collect();
    let mut lost = |repo: &str, why: crate::base::model::Error| {
        unreadable.push(NotSearched { repo: repo.to_owned(), reason: why.message });
    };
    let registry =
        Registry::json_store(&config.home).read().map_err(|why| lost("the registered repos", why)).unwrap_or_default();
    let catalog = library.catalog().map_err(|why| lost("the imported indexes", why)).unwrap_or_default();

    let claim = |name: &str, origin, groups: &BTreeSet<_>, places| RepoClaim {
        name: name.to_owned(),
        origin,
        groups: groups.clone(),
        places,
        indexes: Vec::new(),
    };
    // A config cannot name a repo, so the registry's name for it goes.
    let configured = config.repos.iter().filter(|path| registry.repos.iter().all(|it| it.path != **path));
    let configured =
        configured.map(|path| claim(&folder_name(path), Origin::Config, &BTreeSet::new(), vec![path.as_path()]));
    let registered =
        registry.repos.iter().map(|it| claim(&it.name, Origin::Registry, &it.groups, vec![it.path.as_path()]));
    let mut claims: Vec<_> = configured.chain(registered).collect();
    let mut imported: BTreeMap<&str, Vec<&Pointer>> = BTreeMap::new();
    // What a server's operator has indexed for themselves counts only for a checkout that is served anyway.
    let is_served = |pointer: &&Arc<Pointer>| {
        let Some(Served { root, store }) = served else { return true };
        let is_named = |path: &PathBuf| path.starts_with(root) || claims.iter().any(|it| it.places.contains(&&**path));
        pointer.remote.as_ref() == Some(store) || pointer.checkout.as_ref().is_some_and(is_named)
    };
    for pointer in catalog.indexes.iter().rev().filter(is_served) {
        imported.entry(&pointer.summary.repo).or_default().push(pointer);
    }
    let named = claims.len();
    for (name, mut indexes) in imported {
        indexes.sort_by_key(|it| !it.summary.has_source);
        let places: Vec<_> = indexes.iter().filter_map(|it| it.checkout.as_deref()).collect();
        // A name alone does not tie indexes to a checkout that is there. The workspace compares the two.
        let is_theirs = |claim: &&mut RepoClaim| {
            claim.name == name && claim.places.iter().all(|path| places.contains(path) || !is_there(path, &indexes))
        };
        match claims[..named].iter_mut().find(is_theirs) {
            Some(claim) => claim.indexes = indexes,
            None => claims.push(RepoClaim { indexes, ..claim(name, Origin::Index, &BTreeSet::new(), places) }),
        }
    }
    let members = claims.into_par_iter().map(|claim| claim.into_spec(library)).collect();
    (Arc::new(RepoSpecs { members, groups: config.groups.clone(), unreadable, nowhere: library.nowhere() }), catalog)
}

impl RepoClaim<'_> {
    fn into_spec(self, library: &Library) -> RepoSpec {
        let stored = |indexes: &[&Pointer], view| {
            let shards: Result<_> = indexes.iter().map(|it| library.shard(&it.id)).collect();
            shards.map_or_else(|why| Content::Missing(why.message), |shards| Content::Stored(shards, view))
        };
        let content = match (self.places.iter().find(|path| is_there(path, &self.indexes)), self.indexes.first()) {
            (Some(path), _) => Content::Checkout(path.to_path_buf()),
            // One bundle has the whole repo at one commit. The others are mapped onto it.
            (None, Some(newest)) if newest.summary.has_source => stored(&self.indexes[..1], View::Bundle),
            (None, Some(_)) => stored(&self.indexes, View::Index),
            (None, None) => Content::Missing(format!("{} is gone", some_of(self.places.iter().map(|it| it.display())))),
        };
        let bundles = self.indexes.iter().map(|it| it.id.clone()).collect();
        let pedigree = self.indexes.first().map(|it| it.pedigree());
        let given_name = self.indexes.first().map_or(&*self.name, |it| it.given_name()).to_owned();
        RepoSpec { name: self.name, given_name, origin: self.origin, groups: self.groups, bundles, pedigree, content }
    }
}

/// Deleting a checkout can leave its folder behind: a mount point, or what was ignored in it.
fn is_there(path: &Path, indexes: &[&Pointer]) -> bool {
    let was_git = indexes.iter().any(|it| it.checkout.is_some() && it.summary.commit.is_some());
    path.join(".git").exists()
        || (!was_git && std::fs::read_dir(path).map_or(path.is_dir(), |mut it| it.next().is_some()))
}

fn folder_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The repos of the workspace at `dir`. Outside any, all that are known.
pub fn list(dir: &Path, env: &Environment) -> Result<Repos> {
    let root = workspace::find_root(&workspace::real_dir(dir)?, env).ok();
    let config = Config::load(root.as_deref(), env)?;
    Registry::json_store(&config.home).read()?;
    let (specs, _) = specs(&config, &Library::new(&config.home), &[], None);
    let missing = specs.members.iter().filter(|it| matches!(it.content, Content::Missing(_))).map(|member| RepoEntry {
        name: member.name.clone(),
        path: None,
        groups: Vec::from_iter(member.groups.clone()),
        origin: member.origin,
        view: View::Missing,
    });
    let Some(root) = root else {
        return Ok(Repos { repos: specs.repos(env).iter().map(describe).chain(missing).collect(), notes: Vec::new() });
    };
    let snapshot = Workspace::new(root).snapshot(&config, &specs, env)?;
    let mut repos: Vec<_> = snapshot.named_repos().map(describe).chain(missing).collect();
    repos.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(Repos {
        repos,
        notes: snapshot.absent().iter().map(|it| format!("{} is not searched: {}", it.repo, it.reason)).collect(),
    })
}

fn describe(repo: &Repo) -> RepoEntry {
    let path = (repo.view == View::Checkout).then(|| repo.root.display().to_string());
    RepoEntry {
        name: repo.name.clone(),
        path,
        groups: Vec::from_iter(repo.groups.clone()),
        origin: repo.origin,
        view: repo.view,
    }
}

/// Adding a checkout again adds to its groups, and renames it if a name is given.
pub fn add(dir: &Path, env: &Environment, path: &Path, name: Option<&str>, groups: &[String]) -> Result<Repos> {
    // Half a checkout would be a repo of its own, cut off from its manifests, ignore rules and index.
    let path: PathBuf = workspace::real_dir(&dir.join(path))?;
    let path = Some(workspace::find_repo(&path, env)?).filter(|repo| repo.join(".git").exists()).unwrap_or(path);
    if path.to_str().is_none() {
        return Err(ErrorKind::Refused.because(format!("{} is not valid UTF-8; rename the folder", path.display())));
    }
    for group in groups {
        check_name(group)?;
        if matches!(group.as_str(), "all" | "repo") {
            return Err(ErrorKind::Usage.because(format!("`{group}` is a scope already; give the group another name")));
        }
    }
    Registry::json_store(&Home::locate(env)?).update(|registry| {
        let known = registry.repos.extract_if(.., |it| it.path == path).next();
        let name = name
            .map(str::to_owned)
            .or_else(|| Some(known.as_ref()?.name.clone()))
            .unwrap_or_else(|| folder_name(&path));
        check_name(&name)?;
        if let Some(other) = registry.repos.iter().find(|it| it.name == name) {
            let message = format!(
                "{} is known as `{name}` already; pass `--name`, or `repo remove` that one",
                other.path.display()
            );
            return Err(ErrorKind::Refused.because(message));
        }
        let groups = known.into_iter().flat_map(|it| it.groups).chain(groups.iter().cloned()).collect();
        registry.repos.push(Registered { name, path: path.clone(), groups });
        registry.repos.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(())
    })?;
    list(dir, env)
}

pub fn remove(dir: &Path, env: &Environment, name: &str) -> Result<Repos> {
    let home = Home::locate(env)?;
    let has_index =
        Library::new(&home).catalog().is_ok_and(|catalog| catalog.indexes.iter().any(|it| it.summary.repo == name));
    let hint = has_index
        .then(|| format!("`{name}` stays in for as long as it has an index, which `symnav scip remove` deletes"));
    Registry::json_store(&home).update(|registry| {
        let missing = || {
            ErrorKind::NotFound.because(
                hint.clone().unwrap_or_else(|| format!("no repo was added as `{name}`; see `symnav repo list`")),
            )
        };
        registry.repos.extract_if(.., |it| it.name == name).next().ok_or_else(missing)
    })?;
    let mut repos = list(dir, env)?;
    repos.notes.extend(hint);
    Ok(repos)
}
