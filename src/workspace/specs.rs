//! Decides which repos a workspace has, and what each is called.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{MAX_SOURCE_BYTES, Repo};
use crate::base::git::{self, Git};
use crate::base::model::{Environment, Kinship, NotSearched, Origin, Pedigree, View};
use crate::base::store::Shard;
use crate::base::text::{Text, word_keys};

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
    /// The name that its checkouts are likely to have. It is shorter where two indexed repos share it.
    pub given_name: String,
    pub origin: Origin,
    pub groups: BTreeSet<String>,
    /// The ids of its bundles, newest first.
    pub bundles: Vec<String>,
    /// That of the newest.
    pub pedigree: Option<Pedigree>,
    pub content: Content,
}

impl RepoSpec {
    /// Whether its indexes are of the checkout at `root`, which has its name.
    fn is_indexed_from(&self, root: &Path, env: &Environment) -> bool {
        let git = Git::new(root, env);
        match (self.pedigree.as_ref().map(|pedigree| git.kinship(pedigree)), &self.content) {
            (None, content) => matches!(content, Content::Missing(_)),
            // The checkout at `root` may be behind the other.
            (Some(Kinship::Unknown), Content::Checkout(path)) => {
                let head =
                    Pedigree { objects: Vec::from_iter(git.commit("HEAD").map(|it| it.id)), ..Pedigree::default() };
                path == root || Git::new(path, env).kinship(&head) == Kinship::Same
            }
            (Some(Kinship::Unknown), content) => content.resembles(root),
            (Some(kinship), _) => kinship == Kinship::Same,
        }
    }

    /// Whether the repo has its name, if only at the end of a longer one.
    fn is_namesake_of(&self, repo: &Repo) -> bool {
        let is_longer = repo.name.strip_suffix(&self.given_name).is_some_and(|start| start.ends_with('/'));
        repo.name == self.name || (self.pedigree.is_some() && (is_longer || repo.is_called(&self.given_name)))
    }

    /// What it is called where another repo has its name.
    fn longer_name(&self, is_taken: impl Fn(&str) -> bool) -> String {
        let folder = match &self.content {
            Content::Checkout(path) => path.parent().and_then(Path::file_name),
            _ => None,
        };
        let place = folder.map_or_else(|| self.origin.to_string(), |it| it.display().to_string());
        let (mut name, mut number) = (format!("{place}/{}", self.name), 1);
        while is_taken(&name) {
            number += 1;
            name = format!("{place}-{number}/{}", self.name);
        }
        name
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

impl Content {
    /// Whether the files at `root` have most of the words that the indexed files of their paths have. This is for
    /// where git cannot tell. Paths alone would not do, since many repos have a `src/main.ts`.
    pub fn resembles(&self, root: &Path) -> bool {
        const SAMPLE: usize = 32;
        let Content::Stored(shards, _) = self else { return true };
        let files = shards.iter().flat_map(|shard| shard.files().iter().map(move |(path, entry)| (shard, path, entry)));
        let indexed: Vec<_> = files.filter(|(_, _, entry)| entry.has_marks).collect();
        let (mut shared, mut all) = (0, 0);
        for (shard, path, entry) in indexed.iter().step_by(indexed.len().div_ceil(SAMPLE).max(1)) {
            let path = root.join(path);
            let is_plain = path.metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_SOURCE_BYTES);
            let bytes = if is_plain { std::fs::read(&path).unwrap_or_default() } else { Vec::new() };
            let theirs: BTreeSet<_> = word_keys(Text::decode(&bytes).as_str()).collect();
            let ours: BTreeSet<_> = word_keys(&shard.text(entry.id).unwrap_or_default()).collect();
            shared += ours.intersection(&theirs).count();
            all += ours.len();
        }
        shared * 4 >= all * 3
    }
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
    /// Each with its index in the specs.
    pub stored: Vec<(Repo, usize)>,
    pub absent: Vec<NotSearched>,
}

impl RepoSpecs {
    /// Joins the members to the `checkouts` that were found under `root`. Telling namesakes apart can start git, so
    /// this is for when the tree is listed, and not for each question.
    pub(super) fn seat(&self, root: &Path, checkouts: &[PathBuf], env: &Environment) -> RepoSet {
        self.join(own_repos(root, checkouts), env)
    }

    /// The members that can be read, each repo once, as they are outside any workspace.
    pub fn repos(&self, env: &Environment) -> Vec<Repo> {
        let RepoSet { live, stored, .. } = self.join(Vec::new(), env);
        live.into_iter().chain(stored.into_iter().map(|(repo, _)| repo)).collect()
    }

    /// Two clones are one repo where an index is of both.
    fn is_checked_out_at(&self, member: &RepoSpec, root: &Path, env: &Environment) -> bool {
        let is_of_both = |index: &RepoSpec| match &member.content {
            Content::Checkout(path) => index.is_indexed_from(path, env) && index.is_indexed_from(root, env),
            _ => false,
        };
        let mut indexed = self.members.iter().filter(|it| it.pedigree.is_some() && it.given_name == member.name);
        member.is_indexed_from(root, env) || (member.pedigree.is_none() && indexed.any(is_of_both))
    }

    fn join(&self, live: Vec<Repo>, env: &Environment) -> RepoSet {
        let mut repo_set = RepoSet { live, absent: self.unreadable.clone(), ..RepoSet::default() };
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
            let is_clone = |repo: &Repo| member.is_namesake_of(repo) && self.is_checked_out_at(member, &repo.root, env);
            let same = same.or_else(|| repo_set.live.iter().position(is_clone));
            // A name that another repo has must lead to that one alone.
            let is_free = repo_set.live.iter().all(|repo| repo.name != member.name);
            if let Some(repo) = same.map(|index| &mut repo_set.live[index]) {
                repo.aliases.extend((repo.name != member.name && is_free).then(|| member.name.clone()));
                repo.groups.extend(member.groups.iter().cloned());
                repo.bundles.extend(member.bundles.iter().cloned());
                continue;
            }
            let seated = || repo_set.live.iter().chain(repo_set.stored.iter().map(|(repo, _)| repo));
            let is_taken = |name: &str| seated().any(|repo| repo.name == name);
            let name = if is_taken(&member.name) { member.longer_name(is_taken) } else { member.name.clone() };
            let repo = |root, view| Repo {
                name,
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
        if let Some(root) = own.checked_sub(1) {
            repo_set.live[root..].rotate_left(1);
        }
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
