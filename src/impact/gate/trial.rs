//! Has a consumer's type checker look at a copy of it, with the new source of the changed packages and with the old.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::checker::{self, CheckerError, Hearing};
use super::ruling::{Lean, Ruling};
use super::uses::RuledUse;
use crate::impact::worlds::{Era, Worlds};
use crate::lang::{CompilerManner, Language, Rigour, ShapeRules, Supply};
use crate::lsp::Hit;
use crate::workspace::{FileOrigin, Mirror, Repo, RepoCopy};

/// Beyond the files with a use in question, this many of a consumer are checked. A value can take its type anywhere.
const MAX_OTHER_FILES: usize = 600;

pub(super) struct Trial<'a> {
    pub worlds: &'a Worlds<'a>,
    pub consumer: &'a Repo,
    pub family: Language,
    pub uses: &'a [RuledUse],
}

pub(super) struct TrialOutcome {
    pub checker: String,
    pub rigour: Rigour,
    /// What it would take to be more rigorous.
    pub advice: Option<String>,
    /// The files that it checked, each with the errors that only the new source gives it.
    pub errors: BTreeMap<PathBuf, Vec<CheckerError>>,
    /// Those that a compiler could not follow with the old source either, so that it may have passed over a use.
    pub failing: BTreeSet<PathBuf>,
    /// Where the name of each use leads, by the use's index, in the world that has what it names.
    pub landings: BTreeMap<usize, Vec<Hit>>,
    /// The indexes of the uses with an argument that it takes on trust.
    pub untyped: BTreeSet<usize>,
}

impl Trial<'_> {
    /// Fails with the reason why no checker could tell.
    pub fn run(&self) -> Result<TrialOutcome, String> {
        let query = self.worlds.query;
        let rules = self.uses.iter().find_map(|it| it.source.language.and_then(|it| it.packaging.shapes(it)));
        let rules = match rules.filter(|rules| rules.supply.is_some()) {
            _ if self.uses.iter().any(|it| it.source.file.is_stored()) => {
                Err("it has no checkout to check the types in")
            }
            _ if !query.request.sources.lsp => Err("no type checker was asked; add lsp to `--sources`"),
            _ if query.request.confined_to.is_some() => Err("no type checker is run for a question over HTTP"),
            rules => rules.ok_or("no type checker of its language can be shown the new source"),
        }?;
        query.budget.report(&format!("checking the types of {}", self.consumer.name));
        let mut obstacle = None;
        if let Some(compiler) = rules.compiler {
            // A server that stands in for a compiler sees too little to be started for what is likely to fit.
            let has_stand_in = compiler.manner != CompilerManner::ReadsFiles
                && self.uses.iter().any(|it| !matches!(it.ruling, Ruling::Open { lean: Lean::Fits, .. }));
            match self.compare(rules, true) {
                Err(why) if has_stand_in => obstacle = Some(why),
                outcome => return outcome,
            }
        }
        let outcome =
            self.compare(rules, false).map_err(|why| obstacle.iter().fold(why, |why, it| format!("{why}; {it}")))?;
        Ok(TrialOutcome { advice: obstacle, ..outcome })
    }

    fn compare(&self, rules: &ShapeRules, compiles: bool) -> Result<TrialOutcome, String> {
        let mut after = self.hear(rules, compiles, Era::After, &self.files())?;
        let has_errors = |(_, errors): &(&PathBuf, &Vec<CheckerError>)| !errors.is_empty();
        let mut again = BTreeSet::from_iter(after.errors.iter().filter(has_errors).map(|(path, _)| path.clone()));
        let dangling = self.uses.iter().filter(|it| it.is_dangling && !compiles);
        again.extend(dangling.map(|it| it.source.path().to_owned()));
        let mut failing = BTreeSet::new();
        if !again.is_empty() {
            let mut before = self.hear(rules, compiles, Era::Before, &Vec::from_iter(again.iter().cloned()))?;
            failing.extend(before.errors.iter().filter(|it| compiles && has_errors(it)).map(|(path, _)| path.clone()));
            if !failing.is_empty() && rules.compiler.is_some_and(|it| it.manner != CompilerManner::ReadsFiles) {
                return Err(format!("`{}` fails with the old source too", before.checker));
            }
            for path in &again {
                match (before.errors.remove(path), after.errors.get_mut(path)) {
                    (Some(mut known), Some(errors)) => errors.retain(|error| !take_same(&mut known, error)),
                    _ => drop(after.errors.remove(path)),
                }
            }
            after.landings.extend(before.landings.into_iter().filter(|(index, _)| self.uses[*index].is_dangling));
            after.sees_source |= before.sees_source;
        }
        let Hearing { checker, rigour, errors, landings, untyped, sees_source, obstacle } = after;
        let is_sure_of_some = self.uses.iter().any(|it| it.may_name.is_none());
        if !sees_source && is_sure_of_some {
            return Err(obstacle.unwrap_or_else(|| format!("{checker} does not find the package's source")));
        }
        Ok(TrialOutcome { checker, rigour, advice: obstacle, errors, failing, landings, untyped })
    }

    /// Those with a use in question come first.
    fn files(&self) -> Vec<PathBuf> {
        let snapshot = &self.worlds.resolver(Era::After).snapshot;
        let first = BTreeSet::from_iter(self.uses.iter().map(|it| it.source.path()));
        let others = snapshot.files_under(&self.consumer.root).iter().filter(|file| {
            file.origin == FileOrigin::Own
                && file.language.is_some_and(|language| language.family() == self.family && !language.is_embedded())
                && snapshot.repo_of(&file.path) == self.consumer
                && !first.contains(&*file.path)
        });
        first.iter().copied().chain(others.map(|file| &*file.path).take(MAX_OTHER_FILES)).map(Path::to_owned).collect()
    }

    fn hear(&self, rules: &ShapeRules, compiles: bool, era: Era, files: &[PathBuf]) -> Result<Hearing, String> {
        let (query, resolver) = (self.worlds.query, self.worlds.resolver(era));
        let mut providers = Vec::from_iter(self.uses.iter().map(|it| query.snapshot.repo_of(&it.origin)));
        providers.sort_by_key(|repo| &repo.root);
        providers.dedup();
        let repos = Vec::from_iter([self.consumer].into_iter().chain(providers.iter().copied()));
        let compiler = rules.compiler.filter(|_| compiles);
        if let Some((compiler, repo)) = compiler.zip(repos.iter().find(|repo| !query.config.trust.covers(&repo.root))) {
            return Err(checker::untrusted(query, compiler, &repo.root));
        }
        let is_provided = |path: &Path| providers.contains(&query.snapshot.repo_of(path));
        let mut packages = resolver.packages().of_family(self.family);
        packages.retain(|package| is_provided(&package.root));
        let not_copied = |error: io::Error| format!("it could not be copied, as {error}");

        let mirror = Mirror::of(&repos, &query.config.home).map_err(not_copied)?;
        let inward = &|path: &Path| mirror.inward(path);
        let supply = Supply { resolver, consumer: self.consumer, providers: &providers, packages: &packages, inward };
        let wiring = rules.supply.map(|wire| wire(&supply)).unwrap_or_default();
        let mut altered = self.worlds.alterations(&|path| if is_provided(path) { era } else { Era::After });
        altered.texts.extend(wiring.texts.iter().map(|(path, text)| (path.as_path(), text.as_str())));
        altered.links = &wiring.links;
        // Half of the time is left for the other side and the other consumers.
        let budget = query.budget.part(query.budget.remaining());
        let mut copy = RepoCopy::in_mirror(query.snapshot, mirror, &repos, &altered, &budget).map_err(not_copied)?;
        copy.variables = wiring.variables;
        query.in_copy(&copy, &budget, |there| {
            let sources = Vec::from_iter(files.iter().filter_map(|path| there.resolver.source_at(&copy.inward(path))));
            let sources: &[Arc<_>] = &sources;
            match compiler {
                Some(compiler) => checker::compile(there, &copy, compiler, sources, self.uses),
                None => checker::ask_servers(there, &copy, sources, self.uses, &is_provided),
            }
        })
    }
}

/// An error that was there is the same one, whatever names its message has now.
fn take_same(known: &mut Vec<CheckerError>, error: &CheckerError) -> bool {
    let index = known.iter().position(|old| (old.line, &old.code) == (error.line, &error.code));
    index.map(|index| known.swap_remove(index)).is_some()
}
