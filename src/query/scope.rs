//! Which repos a question searches, which of them may start a server, and what the answer says about them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use super::Inputs;
use super::gaps::Gaps;
use super::show::Presenter;
use crate::base::config::Config;
use crate::base::model::{
    Coverage, ErrorKind, Gap, GapKind, IndexSummary, IndexUsed, NotSearched, Origin, Request, Result, View, count,
    some_of,
};
use crate::repos::Relations;
use crate::resolve::{Resolver, Source};
use crate::scip::ScipIndexes;
use crate::workspace::{Repo, Snapshot};

pub struct RepoScope<'a> {
    request: &'a Request,
    config: &'a Config,
    dir: &'a Path,
    snapshot: &'a Snapshot,
    resolver: &'a Resolver,
    indexes: ScipIndexes<'a>,
    gaps: &'a Gaps<'a>,
    show: &'a Presenter<'a>,
    /// The checkouts in which servers may run. Absent, they may run anywhere.
    served: Mutex<Option<Vec<PathBuf>>>,
    /// Where the symbol or package that is asked about lies.
    target: Mutex<Option<PathBuf>>,
    /// The answer rests on a search through every repo.
    is_wide: AtomicBool,

    /// Absent unless repos are known that need not take part.
    relations: Option<&'a Relations>,
}

impl<'a> RepoScope<'a> {
    pub(super) fn new(inputs: Inputs<'a>, gaps: &'a Gaps<'a>, show: &'a Presenter<'a>) -> RepoScope<'a> {
        let Inputs { request, config, dir, resolver, indexes, relations, .. } = inputs;
        RepoScope {
            request,
            config,
            dir,
            snapshot: &resolver.snapshot,
            resolver,
            indexes,
            gaps,
            show,
            relations,
            served: Mutex::default(),
            target: Mutex::default(),
            is_wide: AtomicBool::new(false),
        }
    }

    pub fn check(&self) -> Result<()> {
        let Some(scope) = self.request.scope.as_deref().filter(|it| !matches!(*it, "all" | "repo")) else {
            return Ok(());
        };
        let groups: BTreeSet<_> =
            self.snapshot.repos().flat_map(|repo| &repo.groups).chain(self.config.groups.keys()).collect();
        let names = self.snapshot.repos().flat_map(|repo| [&repo.name].into_iter().chain(&repo.aliases));
        let names = names.chain(self.snapshot.absent().iter().map(|it| &it.repo));
        let known: Vec<_> = groups.into_iter().chain(names).collect();
        if known.iter().any(|it| *it == scope) {
            return Ok(());
        }
        Err(ErrorKind::Usage
            .because(format!("no group or repo is called `{scope}`; use all, repo, {}", some_of(known))))
    }

    /// How many of the repos that take no part pass a test. Their names are not for this workspace, and a stranger
    /// does not even learn their number.
    pub fn count_unrelated(&self, test: impl Fn(&Relations, &Repo) -> bool) -> usize {
        let relations = self.relations.filter(|_| self.request.confined_to.is_none());
        relations.map_or(0, |all| all.outside(self.snapshot).filter(|repo| test(all, repo)).count())
    }

    pub fn contains(&self, path: &Path) -> bool {
        self.request.scope.is_none() || self.covers(self.snapshot.repo_of(path))
    }

    pub fn covers(&self, repo: &Repo) -> bool {
        match self.request.scope.as_deref() {
            None | Some("all") => true,
            Some("repo") => {
                let here = self.snapshot.repo_of(self.dir);
                let target = || Some(self.snapshot.repo_of(self.target.lock().as_ref()?));
                repo == target().filter(|_| !here.is_git).unwrap_or(here)
            }
            Some(name) => repo.is_called(name) || repo.groups.contains(name),
        }
    }

    /// Says what the question is about, which picks the repo for the scope `repo` in a folder of repos.
    pub fn aim_at(&self, path: &Path) {
        *self.target.lock() = Some(path.to_owned());
    }

    /// Lets servers run in the checkout that has `path`, and in none that this is not called for.
    pub fn serve_in(&self, path: &Path) {
        let (tree, mut served) = (self.snapshot.tree_of(path).to_owned(), self.served.lock());
        let served = served.get_or_insert_default();
        if !served.contains(&tree) {
            served.push(tree);
        }
    }

    pub fn serve_nowhere(&self) {
        *self.served.lock() = Some(Vec::new());
    }

    pub fn may_be_served(&self, source: &Source) -> bool {
        let is_served = |trees: &Vec<PathBuf>| {
            let tree = self.snapshot.tree_of(source.path());
            trees.iter().any(|it| it == tree)
        };
        !source.file.is_stored() && self.served.lock().as_ref().is_none_or(is_served)
    }

    /// Records that the answer would be wrong if some repo were left out.
    pub fn searches_widely(&self) {
        self.is_wide.store(true, Ordering::Relaxed);
    }

    /// Records that the answer reads checkouts alone, and so lacks those repos that pass `matters` and have none.
    pub fn misses_stored(&self, matters: impl Fn(&Repo) -> bool) {
        let is_missed = |repo: &&Repo| repo.view != View::Checkout && self.covers(repo) && matters(repo);
        let names: Vec<_> = self.snapshot.named_repos().filter(is_missed).map(|repo| &repo.name).collect();
        if !names.is_empty() {
            let message = format!("not searched, for lack of a checkout: {}", some_of(names));
            self.gaps.add(Gap::new(
                GapKind::Unaudited,
                message,
                "clone it and run `symnav repo add`, or use `--scope repo`",
            ));
        }
    }

    /// Adds the repos and the indexes behind an answer, with a gap for those that cannot vouch for it.
    pub(super) fn account_for_repos(&self, coverage: &mut Coverage) {
        for (bundle, changed_files) in self.indexes.bundles.consulted() {
            let IndexSummary { repo, root, indexer, commit, .. } = bundle.summary.clone();
            // A repo that shares its name with another goes by a longer one here.
            let repo = self
                .snapshot
                .repos()
                .find(|known| known.bundles.contains(&bundle.id))
                .map_or(repo, |known| known.name.clone());
            coverage.indexes.push(IndexUsed {
                repo,
                root,
                indexer,
                commit,
                age_seconds: bundle.age_seconds(),
                changed_files,
            });
        }
        coverage.indexes.sort_by(|a, b| (&a.repo, &a.root, &a.indexer).cmp(&(&b.repo, &b.root, &b.indexer)));
        for (repo, why) in self.indexes.bundles.failures() {
            coverage.add(Gap::new(
                GapKind::NoIndex,
                format!("the index of {repo} cannot be read: {why}"),
                "import it again",
            ));
        }
        let here = self.snapshot.repo_of(self.dir);
        coverage.home.clone_from(&here.name);
        let is_wide = self.is_wide.load(Ordering::Relaxed);
        let served = self.served.lock().clone();
        let was_searched = |repo: &&Repo| match &served {
            Some(served) if !is_wide => served.contains(&repo.root),
            _ => self.covers(repo) && (is_wide || repo.view == View::Checkout),
        };
        let mut searched: Vec<_> = self.snapshot.named_repos().filter(was_searched).collect();
        searched.sort_by_key(|repo| &repo.name);
        coverage.searched = searched.iter().map(|repo| repo.name.clone()).collect();
        if is_wide {
            self.account_for_unaudited(&searched, coverage);
            self.account_for_unrelated(coverage);
        }
    }

    /// A symbol of another repo can have users that have nothing to do with this workspace.
    fn account_for_unrelated(&self, coverage: &mut Coverage) {
        let Some(target) = self.target.lock().clone() else { return };
        let provider = self.snapshot.repo_of(&target);
        if self.request.scope.as_deref().is_some_and(|it| it != "all") {
            return;
        }
        let broken =
            (self.count_unrelated(|_, _| true) > 0).then(|| self.resolver.packages().broken_manifest_around(&target));
        if let Some(manifest) = broken.flatten() {
            let message = format!(
                "the repos that use this package are not known, because {} cannot be parsed",
                self.show.path(&manifest)
            );
            coverage.add(Gap::new(GapKind::Project, message, "correct the file"));
        }
        if provider.origin == Origin::Workspace {
            return;
        }
        let users = self.count_unrelated(|all, repo| !all.uses().used_by(repo, &[provider]).is_empty());
        if users > 0 {
            let message = format!(
                "not searched: {} that may use {}, unrelated to this workspace",
                count(users, "repo"),
                provider.name
            );
            let fix = format!("ask in a checkout of {}, or name a repo or a group with `--scope`", provider.name);
            coverage.add(Gap::new(GapKind::Unaudited, message, fix));
        }
    }

    fn account_for_unaudited(&self, searched: &[&Repo], coverage: &mut Coverage) {
        let scope = self.request.scope.as_deref().unwrap_or("all");
        let is_repo = |name: &str| self.snapshot.repos().any(|repo| repo.is_called(name));
        let members = self.config.groups.get(scope);
        let is_group = members.is_some() || self.snapshot.repos().any(|repo| repo.groups.contains(scope));
        let is_wanted = |it: &&NotSearched| scope != "repo" && (scope == it.repo || is_group || !is_repo(scope));
        let absent = self.snapshot.absent();
        let unknown =
            members.into_iter().flatten().filter(|it| !is_repo(it) && absent.iter().all(|known| known.repo != **it));
        let unknown = unknown.map(|name| NotSearched {
            repo: name.clone(),
            reason: format!("the group {scope} lists it, and no repo has that name"),
        });
        coverage.not_searched = absent.iter().filter(is_wanted).cloned().chain(unknown).collect();
        if !coverage.not_searched.is_empty() {
            let repos = some_of(coverage.not_searched.iter().map(|it| format!("{} ({})", it.repo, it.reason)));
            coverage.add(Gap::new(
                GapKind::Unaudited,
                format!("not searched: {repos}"),
                "mend the cause, or take it out of symnav.toml, or with `symnav repo remove` or `symnav scip remove`",
            ));
        }
        // Like ignored files, these are outside the workspace, so they are named and are no gap.
        coverage
            .not_searched
            .extend(self.snapshot.left_out().filter(|(path, _)| self.contains(path)).map(|(_, it)| it));
        let is_bare = |repo: &Repo| {
            let mut bundles = self.indexes.bundles.of(repo).map(|it| &it.summary);
            let kept = bundles.next().and_then(|it| it.commit.as_deref());
            // The source of one commit says nothing of the uses in another.
            repo.view == View::Index
                || (repo.view == View::Bundle
                    && bundles.any(|bundle| {
                        !bundle.has_source
                            && !kept.zip(bundle.commit.as_deref()).is_some_and(|(kept, it)| kept.starts_with(it))
                    }))
        };
        let bare: Vec<_> = searched.iter().filter(|repo| is_bare(repo)).map(|repo| &repo.name).collect();
        if !bare.is_empty() {
            let message = format!(
                "only an index is known of {}, so a use that its indexer dropped would be missed",
                some_of(bare)
            );
            coverage.add(Gap::new(GapKind::Unaudited, message, "run `symnav scip import` in a checkout of it"));
        }
        let kept = searched
            .iter()
            .filter(|repo| repo.view == View::Bundle)
            .filter_map(|repo| Some((&repo.name, self.indexes.bundles.of(repo).next()?)));
        let unkept: Vec<_> = kept
            .flat_map(|(repo, bundle)| bundle.summary.unkept.iter().map(move |path| format!("{repo}//{path}")))
            .collect();
        if !unkept.is_empty() {
            coverage.add(Gap::new(
                GapKind::SkippedFile,
                format!("not kept with an index, being too large, ignored or withheld: {}", some_of(unkept)),
                "search these yourself",
            ));
        }
    }
}
