//! Which of the repos that symnav knows of take part in a question.
//!
//! The registry and the catalog hold all that one user works on, which may be for clients who must not see each
//! other. A repo from there takes part only if it is related to the workspace, or if the user names it.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

use super::uses::{KnownUses, RepoUses};
use crate::base::config::Config;
use crate::base::memo::Memo;
use crate::base::model::{Origin, Question, Request, Target};
use crate::resolve::Resolver;
use crate::scip::{Bundles, ScipIndexes, ScipSymbol};
use crate::workspace::{Repo, Snapshot};

pub type RootSet = BTreeSet<PathBuf>;

/// How the repos of one revision stand to its workspace.
pub struct Relations {
    /// It sees every repo.
    pub resolver: Resolver,
    bundles: Bundles,
    known: KnownUses,
    /// The workspace has no source, so it is only a place to ask from.
    is_empty: bool,
    related: RootSet,
    /// The same, for the repos that a question from such a place names.
    around: Memo<RootSet, Arc<RootSet>>,
}

impl Relations {
    /// The roots of the repos whose code can be handed a value of `home`: its users, and all that it or they use.
    pub fn sharing_values_with(resolver: &Resolver, indexes: ScipIndexes, home: &Repo) -> RootSet {
        let known = KnownUses::default();
        let uses = RepoUses { resolver, indexes, known: &known };
        providers_of(&uses, &users_of(&uses, &[home])).into_iter().map(|repo| repo.root.clone()).collect()
    }

    /// Whether there is anything to decide.
    pub fn matter_in(snapshot: &Snapshot) -> bool {
        let is_optional = |repo: &Repo| matches!(repo.origin, Origin::Registry | Origin::Index);
        snapshot.repos().any(is_optional) || !snapshot.absent().is_empty()
    }

    /// A team's server has no other indexes than those that were uploaded to it, and serves them all.
    pub fn new(resolver: Resolver, bundles: Bundles, is_served: bool) -> Relations {
        let snapshot = &resolver.snapshot;
        let is_empty = snapshot.files_under(&snapshot.root).iter().all(|file| file.language.is_none());
        let was_here = |repo: &Repo| {
            bundles.of(repo).any(|bundle| bundle.checkout.as_ref().is_some_and(|it| it.starts_with(&snapshot.root)))
        };
        let is_ours = |repo: &&Repo| match repo.origin {
            Origin::Workspace => true,
            Origin::Config => is_empty || repo.root.starts_with(&snapshot.root),
            Origin::Registry => repo.root.starts_with(&snapshot.root) || (is_served && is_empty),
            Origin::Index => is_served || was_here(repo),
        };
        let known = KnownUses::default();
        let uses = RepoUses { resolver: &resolver, indexes: ScipIndexes::new(&bundles, &resolver), known: &known };
        let related = related_to(&uses, &Vec::from_iter(snapshot.repos().filter(is_ours)));
        Relations { resolver, bundles, known, is_empty, related, around: Memo::default() }
    }

    pub fn uses(&self) -> RepoUses<'_> {
        let Relations { resolver, bundles, known, .. } = self;
        RepoUses { resolver, indexes: ScipIndexes::new(bundles, resolver), known }
    }

    /// The roots of the repos that take part. A plan that is being applied names those that it writes in.
    pub fn taking_part(&self, config: &Config, request: &Request, written: &[PathBuf]) -> RootSet {
        let is_configured = |repo: &&Repo| {
            repo.origin == Origin::Config
                || config.repos.contains(&repo.root)
                || config.grouped.iter().any(|name| repo.is_called(name))
                || written.contains(&repo.root)
        };
        let mut roots = self.related.clone();
        roots.extend(self.resolver.snapshot.repos().filter(is_configured).map(|repo| repo.root.clone()));
        if request.confined_to.is_some() {
            return roots;
        }
        let is_scope =
            |repo: &&Repo| request.scope.as_ref().is_some_and(|it| repo.is_called(it) || repo.groups.contains(it));
        let mut question = request.question.clone();
        let targets = question.targets().into_iter().flat_map(|target| self.named_by(target, request, &roots));
        let named: Vec<_> = targets.collect();
        if self.is_empty {
            let start = named.iter().map(|repo| repo.root.clone()).collect();
            roots.extend(self.around.get_or(start, || Arc::new(related_to(&self.uses(), &named))).iter().cloned());
        }
        roots.extend(self.resolver.snapshot.repos().filter(is_scope).chain(named).map(|repo| repo.root.clone()));
        roots
    }

    /// The repos that a target names: by their own names, by a path, or by a package that no repo of `known` has.
    fn named_by(&self, target: &str, request: &Request, known: &RootSet) -> Vec<&Repo> {
        let is_package = matches!(request.question, Question::Exports { .. });
        let is_folder = matches!(request.question, Question::Outline { .. });
        let (resolver, snapshot) = (&self.resolver, &self.resolver.snapshot);
        let (path, package) = match Target::parse(target) {
            _ if let Some(symbol) = ScipSymbol::parse(target.trim()) => (None, Some(symbol.package.to_owned())),
            Ok(Target::Export { package, .. }) => (None, Some(package)),
            Ok(Target::Place { path, .. } | Target::Name { path: Some(path), .. }) => (Some(path), None),
            Ok(Target::Name { path: None, .. }) | Err(_) => (None, is_package.then(|| target.to_owned())),
        };
        let by_name = |path: &str| {
            let name = path.split_once("//").map(|(name, _)| name).or(is_folder.then(|| path.trim_end_matches('/')))?;
            snapshot.repos().find(|repo| repo.is_called(name))
        };
        let by_place = |path: &str| Some(snapshot.repo_of(&dunce::canonicalize(request.dir.join(path)).ok()?));
        let Some(package) = package.filter(|package| !package.contains("//")) else {
            let path = path.as_deref().unwrap_or(target);
            return Vec::from_iter(by_name(path).or_else(|| by_place(path)));
        };
        let declared = resolver.packages().known_as(&package).into_iter();
        let modules = resolver.modules_named(&package);
        let places =
            declared.map(|it| it.root.clone()).chain(modules.iter().filter_map(|it| Some(it.place()?.to_owned())));
        let providers: Vec<_> = places.map(|place| snapshot.repo_of(&place)).collect();
        if providers.iter().any(|repo| known.contains(&repo.root)) { Vec::new() } else { providers }
    }

    /// The repos that take part only if they are named.
    pub fn unrelated(&self) -> impl Iterator<Item = &Repo> {
        let repos = self.resolver.snapshot.repos().filter(|repo| repo.origin != Origin::Config && !self.is_empty);
        repos.filter(|repo| !self.related.contains(&repo.root))
    }

    /// The repos that are not in `part`.
    pub fn outside<'a>(&'a self, part: &'a Snapshot) -> impl Iterator<Item = &'a Repo> {
        self.resolver.snapshot.repos().filter(|repo| part.repos().all(|it| it.root != repo.root))
    }
}

/// `ours`, with the repos that use them and those that they use, each at any remove. A use can reach our symbols
/// through another repo's exports, but two users of one library have nothing to do with each other.
fn related_to<'a>(uses: &RepoUses<'a>, ours: &[&'a Repo]) -> RootSet {
    users_of(uses, ours).into_iter().chain(providers_of(uses, ours)).map(|repo| repo.root.clone()).collect()
}

fn users_of<'a>(uses: &RepoUses<'a>, start: &[&'a Repo]) -> Vec<&'a Repo> {
    reached_from(uses.resolver, start, |known, rest| {
        rest.par_iter().copied().filter(|user| !uses.used_by(user, known).is_empty()).collect()
    })
}

fn providers_of<'a>(uses: &RepoUses<'a>, start: &[&'a Repo]) -> Vec<&'a Repo> {
    reached_from(uses.resolver, start, |known, rest| {
        known.par_iter().flat_map_iter(|user| uses.used_by(user, rest)).collect()
    })
}

/// `step` picks those of the rest that the repos reached last lead to.
fn reached_from<'a>(
    resolver: &'a Resolver,
    start: &[&'a Repo],
    step: impl Fn(&[&'a Repo], &[&'a Repo]) -> Vec<&'a Repo>,
) -> Vec<&'a Repo> {
    let (mut reached, mut latest) = (start.to_vec(), start.to_vec());
    while !latest.is_empty() {
        let roots: BTreeSet<_> = reached.iter().map(|repo| &repo.root).collect();
        let rest: Vec<_> = resolver.snapshot.repos().filter(|repo| !roots.contains(&repo.root)).collect();
        latest = if rest.is_empty() { rest } else { step(&latest, &rest) };
        // Several users lead to one provider.
        latest.sort_by_key(|repo| &repo.root);
        latest.dedup_by_key(|repo| &repo.root);
        reached.extend(&latest);
    }
    reached
}
