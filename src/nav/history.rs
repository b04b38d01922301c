//! Which commits last changed a symbol?

use std::path::Path;

use crate::base::git::Git;
use crate::base::model::{CommitEntry, Gap, GapKind, View};
use crate::query::Query;
use crate::resolve::Decl;
use crate::syntax::describe;

const COMMITS: usize = 5;

pub(super) fn history(query: &Query, symbol: &Decl) -> Vec<CommitEntry> {
    let fail = |why: &str, fix: &str| {
        query.gaps.add(Gap::new(GapKind::Unchecked, format!("its history is not known: {why}"), fix));
        Vec::new()
    };
    let (path, repo) = (symbol.source.path(), query.snapshot.repo_of(symbol.source.path()));
    let (git, shown) = (Git::new(&repo.root, &query.request.env), query.snapshot.display(path));
    if let (true, Err(why)) = (repo.is_git && repo.view == View::Checkout, git.check()) {
        return fail(&format!("{why:#}"), "do as git says");
    }
    // A workspace can be a folder of a larger checkout.
    if symbol.source.is_foreign() || repo.view != View::Checkout || !(repo.is_git || git.commit("HEAD").is_ok()) {
        return fail("it is not in a git checkout", "look in its own repo");
    }
    // git counts lines as they are in the commit.
    let Some(old) =
        git.committed(&shown).and_then(|text| as_committed(query, symbol, &crate::base::text::decode(&text)))
    else {
        query.gaps.note("it has not been committed under this name and path".to_owned());
        return Vec::new();
    };
    let lines = |it: &Decl| {
        let (text, extent) = (&it.source.text, describe(&it.source.facts, &it.source.text, it.fullest()).extent);
        (text.position(extent.start).line..=text.position(extent.end.max(1) - 1).line, text.slice(extent).to_owned())
    };
    let (range, before) = lines(&old);
    // git may store other line ends than it checks out.
    if !before.lines().eq(lines(symbol).1.lines()) {
        query.gaps.note("it has changes that are not committed".to_owned());
    }
    // One more than is shown tells whether the last is where a shallow clone ends.
    match query.budget.wait(git.line_history(&shown, range, COMMITS + 1)) {
        Some(Ok(mut commits)) => {
            if commits.len() <= COMMITS && git.is_shallow() {
                query.gaps.add(Gap::new(
                    GapKind::Limit,
                    "this clone is shallow, so its oldest commit stands for all before it",
                    "run `git fetch --unshallow`",
                ));
            }
            commits.truncate(COMMITS);
            for commit in &mut commits {
                commit.subject = query.show.mask(&commit.subject);
            }
            commits
        }
        Some(Err(why)) => fail(&format!("{why:#}"), "run `git log -L` yourself"),
        None => fail("time ran out", "raise the timeout"),
    }
}

fn as_committed(query: &Query, symbol: &Decl, text: &str) -> Option<Decl> {
    let path = symbol.source.path();
    let resolver = query.resolver.with_overlay(&query.snapshot.with_overlay(&[(path, text)].into(), &Path::to_owned));
    let source = resolver.source_at(path)?;
    source.symbols().find(|it| it.qualified_name() == symbol.qualified_name())
}
