//! Tells which repo a consumer means, where several ship a Python module of one name.

use super::{ScipIndexes, ScipResolution};
use crate::resolve::{Decl, Source};

/// Whose module a use names, as far as its package's label or manifest can tell.
pub enum Claim {
    Ours,
    /// The index's label is that of this other repo.
    Theirs(String),
    /// It may as well be that of this other repo.
    Either(String),
}

impl ScipIndexes<'_> {
    /// Absent unless `named`, what a use in `source` seems to name, has `symbol` or its counterpart in a rival.
    pub fn claim(
        &self,
        source: &Source,
        symbol: &Decl,
        named: &[&Decl],
        indexed: Option<&ScipResolution>,
    ) -> Option<Claim> {
        let repo = |source: &Source| &self.resolver.snapshot.repo_of(source.path()).name;
        if symbol.source.is_foreign() || repo(source) == repo(&symbol.source) {
            return None;
        }
        let paths = symbol.language().imports.rivals(self.resolver, symbol.source.path());
        let mut rivals: Vec<_> = paths.iter().filter_map(|path| self.resolver.source_at(path)).collect();
        rivals.retain(|rival| {
            repo(rival) != repo(&symbol.source) && rival.symbols().any(|it| it.path() == symbol.path())
        });
        let is_counterpart = |it: &Decl| it.path() == symbol.path() && rivals.contains(&it.source);
        let first = rivals.first().filter(|_| named.iter().any(|it| *it == symbol || is_counterpart(it)))?;
        // A repo's own module comes before any that is installed.
        if rivals.iter().any(|it| repo(it) == repo(source)) {
            return None;
        }
        let label = indexed.filter(|it| !it.is_unsettled).and_then(|it| it.label.as_ref());
        let is_labelled = |it: &Source| {
            label.zip(self.resolver.packages().of(it)).is_some_and(|((name, _), package)| package.is_called(name))
        };
        let is_required = |rival: &Source| {
            self.resolver
                .packages()
                .of(source)
                .zip(self.resolver.packages().of(rival))
                .is_some_and(|(own, it)| own.requirement(&it).is_some())
        };
        Some(match (is_labelled(&symbol.source), rivals.iter().find(|it| is_labelled(it))) {
            (true, None) => Claim::Ours,
            (false, Some(rival)) => Claim::Theirs(repo(rival).clone()),
            (false, None) if is_required(&symbol.source) && !rivals.iter().any(|it| is_required(it)) => Claim::Ours,
            _ => Claim::Either(repo(first).clone()),
        })
    }
}
