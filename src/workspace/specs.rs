//! Decides which repos a workspace has, and what each is called.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Repo;
use crate::base::git::{self, Git};
use crate::base::model::{Environment, NotSearched, Origin, View};
use crate::base::store::Shard;

/// The repos that are named from outside the tree, those with the best claim to a name first.
#[derive(Debug, Default, PartialEq)]
pub struct RepoSpecs {
    pub members: Vec<RepoSpec>,
    /// The names of the repos in each group that the config defines.
    pub groups: BTreeMap<String, Vec<String>>,
    /// What could not even be listed.
    pub unreadable: Vec<NotSearched>,
    /// A folder that does not exist, under which the repos that have no checkout seem to lie.
    pub nowhere: PathBuf,
}

#[derive(Debug, PartialEq)]
pub struct RepoSpec {
    pub name: String,
    pub origin: Origin,
    pub groups: BTreeSet<String>,
    /// The ids of its bundles, newest first.
    pub bundles: Vec<String>,
    /// The commit of the newest.
    pub commit: Option<String>,
    pub content: Content,
}

impl RepoSpec {
    /// Whether it can be taken for the checkout at `root`, which has its name.
    fn is_checked_out_at(&self, root: &Path, env: &Environment) -> bool {
        const SAMPLE: usize = 32;
        match &self.content {
            Content::Checkout(_) => self.commit.as_ref().is_some_and(|it| Git::new(root, env).commit(it).is_ok()),
            // Its commit may not have been fetched here, so its files have to tell.
            Content::Stored(shards, _) => {
                let sample: Vec<_> = shards.iter().flat_map(|it| it.files().keys()).take(SAMPLE).collect();
                sample.iter().filter(|path| root.join(path).exists()).count() * 2 >= sample.len()
            }
            Content::Missing(_) => true,
        }
    }

    /// What it is called where another repo has its name.
    fn longer_name(&self) -> String {
        let folder = match &self.content {
            Content::Checkout(path) => path.parent().and_then(Path::file_name),
            _ => None,
        };
        format!("{}/{}", folder.map_or_else(|| self.origin.to_string(), |it| it.display().to_string()), self.name)
    }
}

#[derive(Debug)]
pub enum Content {
    Checkout(PathBuf),
    /// The first shard that has a path supplies that file.
    Stored(Vec<Arc<Shard>>, View),
    /// Nothing of it can be read, for this reason.
    Missing(String),
}

impl PartialEq for Content {
    fn eq(&self, other: &Content) -> bool {
        match (self, other) {
            (Content::Checkout(a), Content::Checkout(b)) => a == b,
            (Content::Stored(a, _), Content::Stored(b, _)) => a.iter().map(Arc::as_ptr).eq(b.iter().map(Arc::as_ptr)),
            (Content::Missing(a), Content::Missing(b)) => a == b,
            _ => false,
        }
    }
}

/// The repos of one revision.
#[derive(Debug, Default, PartialEq)]
pub(super) struct RepoSet {
    /// Those with a checkout. The workspace's root comes last.
    pub live: Vec<Repo>,
    /// Each with its index in the roster.
    pub stored: Vec<(Repo, usize)>,
    pub absent: Vec<NotSearched>,
}

impl RepoSpecs {
    /// Joins the members to the `checkouts` that were found under `root`.
    pub(super) fn seat(&self, root: &Path, checkouts: &[PathBuf], env: &Environment) -> RepoSet {
        let mut repo_set =
            RepoSet { live: own_repos(root, checkouts), absent: self.unreadable.clone(), ..RepoSet::default() };
        let own = repo_set.live.len();
        let mut identities = Vec::new();
        for (index, member) in self.members.iter().enumerate() {
            let mut same = None;
            if let Content::Checkout(path) = &member.content {
                identities
                    .extend(repo_set.live[identities.len()..own].iter().map(|it| git::common_directory(&it.root)));
                // A worktree stands in for the other worktrees of its repo.
                let as_worktree = || {
                    let identity = Some(git::common_directory(path)?);
                    identities.iter().position(|it| *it == identity)
                };
                same = repo_set.live.iter().position(|repo| repo.root == *path).or_else(as_worktree);
            }
            // Uploads name a repo by where it is hosted.
            let same = same.or_else(|| {
                repo_set
                    .live
                    .iter()
                    .position(|repo| git::is_cloned_from(&repo.root, &member.name))
                    .filter(|_| member.origin == Origin::Index)
            });
            let namesake = repo_set.live.iter().position(|repo| repo.name == member.name);
            let same = same.or(namesake.filter(|&index| member.is_checked_out_at(&repo_set.live[index].root, env)));
            if let Some(repo) = same.map(|index| &mut repo_set.live[index]) {
                repo.aliases.extend((repo.name != member.name).then(|| member.name.clone()));
                repo.groups.extend(member.groups.iter().cloned());
                repo.bundles.extend(member.bundles.iter().cloned());
                continue;
            }
            let repo = |root, view| Repo {
                name: if namesake.is_some() { member.longer_name() } else { member.name.clone() },
                root,
                is_git: true,
                origin: member.origin,
                view,
                groups: member.groups.clone(),
                aliases: BTreeSet::new(),
                bundles: member.bundles.clone(),
            };
            match &member.content {
                Content::Checkout(path) => repo_set.live.push(repo(path.clone(), View::Checkout)),
                Content::Stored(_, view) => {
                    let folder = member.name.replace('%', "%25").replace('/', "%2F");
                    repo_set.stored.push((repo(self.nowhere.join(folder), *view), index));
                }
                Content::Missing(why) => {
                    repo_set.absent.push(NotSearched { repo: member.name.clone(), reason: why.clone() });
                }
            }
        }
        repo_set.live[own - 1..].rotate_left(1);
        for repo in repo_set.live.iter_mut().chain(repo_set.stored.iter_mut().map(|(repo, _)| repo)) {
            let groups = self.groups.iter().filter(|(_, names)| names.iter().any(|name| repo.is_called(name)));
            repo.groups.extend(groups.map(|(group, _)| group.clone()).collect::<Vec<_>>());
        }
        repo_set
    }
}

/// Each is named after its folder, or by its path where folders share a name.
fn own_repos(root: &Path, checkouts: &[PathBuf]) -> Vec<Repo> {
    let folder = |path: &Path| path.file_name().unwrap_or("root".as_ref()).to_string_lossy().into_owned();
    let nested: Vec<&Path> = checkouts.iter().map(PathBuf::as_path).filter(|path| *path != root).collect();
    let root_is_repo = nested.len() < checkouts.len();
    let is_shared = |path: &Path| {
        nested.iter().filter(|other| other.file_name() == path.file_name()).count() > 1
            || (root_is_repo && path.file_name() == root.file_name())
    };
    let repo = |path: &Path| Repo {
        name: match path.strip_prefix(root) {
            Ok(relative) if path != root && is_shared(path) => {
                format!("{}/{}", folder(root), relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
            }
            _ => folder(path),
        },
        root: path.to_owned(),
        is_git: path != root || root_is_repo,
        origin: Origin::Workspace,
        view: View::Checkout,
        groups: BTreeSet::new(),
        aliases: BTreeSet::new(),
        bundles: Vec::new(),
    };
    nested.iter().copied().chain([root]).map(repo).collect()
}
