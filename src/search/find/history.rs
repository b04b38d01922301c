//! When and why did this land?

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::words::{self, FUSED};
use super::{FilteredSearch, MatchBy, RankedHits};
use crate::base::git::Git;
use crate::base::model::{
    CommitHit, Gap, GapKind, Location, Mode, Result, SearchHit, SymbolKind, Tests, count, some_of,
};
use crate::base::text::{identifiers, shorten};
use crate::lang::Language;
use crate::search::commits::{self, CommitLog, CommitRecord};
use crate::search::index::IndexWork;
use crate::search::lexical;
use crate::search::semantic::EmbeddingUnit;
use crate::workspace::{Repo, is_test_path};

/// How long a search waits for the symbols of commits that are new to the index.
const PATIENCE: Duration = Duration::from_secs(5);
const SHORT_ID: usize = 8;
/// Fewer hexadecimal digits may well be a word.
const SHORTEST_ID: usize = 7;
const MAX_LISTED: usize = 20;

impl FilteredSearch<'_> {
    pub(super) fn in_history(&self, text: &str, by: MatchBy) -> Result<RankedHits> {
        let logs = self.logs();
        let all: Vec<_> = logs.iter().flat_map(|(repo, log)| log.records.iter().map(move |it| (*repo, it))).collect();
        let admitted = |index: usize| self.corpus.scope.covers(all[index].0) && self.admits_commit(all[index].1);
        let latest_first = |is_hit: &dyn Fn(&CommitRecord) -> bool| {
            let mut found: Vec<_> =
                (0..all.len()).filter(|&it| is_hit(all[it].1) && admitted(it)).map(|it| (it, 0)).collect();
            found.sort_by_key(|(it, _)| std::cmp::Reverse(&all[*it].1.date));
            found
        };
        let mut share = None;
        let by_id = latest_first(&|it| text.trim().len() >= SHORTEST_ID && it.id.starts_with(text.trim()));
        let (mode, addresses) = match by {
            MatchBy::Words(_) if !by_id.is_empty() => (Mode::Text, by_id),
            MatchBy::Pattern(regex) => (Mode::Regex, latest_first(&|it| self.fits(&regex, &it.message))),
            MatchBy::Name => {
                let name = text.trim().trim_end_matches("()").replace("::", ".");
                let (file, name) = name.rsplit_once(':').unwrap_or(("", &name));
                let is_named = |(path, qualified): &(String, String)| {
                    Path::new(path).ends_with(file)
                        && qualified.strip_suffix(name).is_some_and(|owner| owner.is_empty() || owner.ends_with('.'))
                };
                (Mode::Symbol, latest_first(&|it| it.symbols.iter().any(is_named)))
            }
            MatchBy::Words(semantic) => {
                let words = if semantic.is_some() { &lexical::without_stop_words(text) } else { text };
                let (mut lists, mut first) = (Vec::new(), 0);
                for (_, log) in &logs {
                    let ranked = by_words(log, words)?.into_iter().map(|it| first + it);
                    lists.push(ranked.filter(|it| admitted(*it)).map(|it| (it, 0)).collect());
                    first += log.records.len();
                }
                let units: Vec<_> = all.iter().map(|(_, it)| EmbeddingUnit::Commit(it)).collect();
                let semantic = semantic.filter(|_| !units.is_empty());
                let found =
                    semantic.map(|semantic| semantic.find(self.corpus, text, &units, |unit, _| admitted(unit), FUSED));
                let fused = words::fuse(lexical::interleave(lists), found.as_ref());
                share = found.map(|it| it.share);
                fused
            }
        };
        let results = addresses.into_iter().map(|(index, _)| self.commit_hit(all[index], text)).collect();
        Ok(RankedHits { mode, semantic: share, results })
    }

    /// Says what each leaves out.
    fn logs(&self) -> Vec<(&Repo, Arc<CommitLog>)> {
        let (corpus, mut logs) = (self.corpus, Vec::new());
        for (repo, log) in commits::logs(IndexWork::of(corpus), PATIENCE) {
            let gap = |kind, what: &str, fix: &str| {
                corpus
                    .scope
                    .covers(repo)
                    .then(|| corpus.gaps.add(Gap::new(kind, format!("{}: {what}", repo.name), fix)));
            };
            let Ok(log) = log.inspect_err(|why| gap(GapKind::Unchecked, &why.message, "ask again, or use `git log`"))
            else {
                continue;
            };
            let (git, commits) = (Git::new(&repo.root, &corpus.request.env), count(log.records.len(), "commit"));
            if log.is_cut {
                gap(GapKind::Limit, &format!("the search stops after the latest {commits}"), "raise `commit_depth`");
            } else if git.is_shallow() {
                gap(
                    GapKind::Limit,
                    &format!("this clone is shallow, and has {commits}"),
                    "run `git fetch --unshallow`",
                );
            }
            if git.is_partial() {
                gap(
                    GapKind::Unchecked,
                    "this clone is partial, so no commit's symbols are known",
                    "clone without `--filter`",
                );
            } else if log.unread() > 0 {
                let what = format!("the symbols of {} are not known yet", count(log.unread(), "older commit"));
                gap(GapKind::Timeout, &what, "ask again, or run `symnav index`");
            }
            let abridged: Vec<_> =
                log.records.iter().filter(|it| it.is_abridged).map(|it| &it.id[..SHORT_ID]).collect();
            if !abridged.is_empty() {
                let what = format!("these commits are too large to be searched in full: {}", some_of(abridged));
                gap(GapKind::Limit, &what, "use `git show` or `git log -S`");
            }
            logs.push((repo, log));
        }
        if logs.iter().all(|(repo, log)| !corpus.scope.covers(repo) || log.records.is_empty()) {
            corpus.gaps.note("there is no checkout with a commit here".to_owned());
        }
        logs
    }

    /// One path of its own must pass all the filters.
    fn admits_commit(&self, record: &CommitRecord) -> bool {
        let tests = self.filters.tests;
        let admits = |path: &String| {
            self.admits_language(Language::from_path(Path::new(path)))
                && self.path.as_ref().is_none_or(|it| it.matches(path))
                && (tests == Tests::Include || (tests == Tests::Only) == is_test_path(Path::new(path)))
        };
        (self.filters.language.is_none() && self.path.is_none() && tests == Tests::Include)
            || record.paths.iter().any(admits)
    }

    /// The paths and symbols that the query names come first.
    fn commit_hit(&self, (repo, record): (&Repo, &CommitRecord), text: &str) -> SearchHit {
        let words: Vec<_> = identifiers::parts(text).map(str::to_lowercase).collect();
        let listed = |mut all: Vec<String>| {
            let named = |entry: &str| {
                identifiers::parts(entry)
                    .filter(|part| words.iter().any(|word| part.eq_ignore_ascii_case(word)))
                    .count()
            };
            all.sort_by_cached_key(|it| {
                (is_test_path(Path::new(it.split(':').next().unwrap_or(it))), std::cmp::Reverse(named(it)))
            });
            all.truncate(MAX_LISTED);
            all
        };
        let message = self.corpus.show.mask(&record.message);
        let (subject, body) = message.split_once('\n').unwrap_or((&message, ""));
        let (subject, paths) = (shorten(subject.trim(), 200), listed(record.paths.clone()));
        SearchHit {
            location: Location {
                repo: repo.name.clone(),
                path: paths.first().cloned().unwrap_or_default(),
                line: 1,
                column: 1,
            },
            id: None,
            name: Some(subject.clone()),
            kind: Some(SymbolKind::Commit),
            likeness: None,
            within: None,
            text: subject,
            commit: Some(Box::new(CommitHit {
                id: record.id.clone(),
                date: record.date.clone(),
                author: record.author.clone(),
                body: body.trim().to_owned(),
                paths,
                total_paths: record.total_paths,
                symbols: listed(record.symbols.iter().map(|(path, name)| format!("{path}:{name}")).collect()),
                total_symbols: record.symbols.len(),
            })),
        }
    }
}

/// The indexes of the log's records, the best first, and the later of two equals.
fn by_words(log: &CommitLog, text: &str) -> anyhow::Result<Vec<usize>> {
    let indexes: FxHashMap<_, _> = log.records.iter().map(CommitRecord::version).zip(0..).collect();
    let scored = lexical::rank(&[log.text_index()?], |_| true, log.records.len(), text);
    let mut found: Vec<_> = scored.into_iter().map(|((version, _), score)| (score, indexes[&version])).collect();
    found.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    Ok(found.into_iter().map(|(_, index)| index).collect())
}
