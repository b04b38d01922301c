//! Where is the symbol with about this name, the code with these words or this meaning, or the text that fits this
//! pattern?

mod history;
mod names;
mod patterns;
mod words;

use std::path::Path;
use std::sync::Arc;

use regex::{Regex, RegexBuilder};

use super::Corpus;
use super::index::{self, IndexView};
use super::lexical::{self, SymbolRecord};
use super::semantic::Semantic;
use crate::base::model::{
    Embedded, ErrorKind, Filters, Gap, GapKind, Likeness, Location, Mode, Result, Search, SearchHit, SymbolKind, Tests,
    count, some_of,
};
use crate::base::text::is_word_char;
use crate::lang::Language;
use crate::workspace::{File, Unsearched, is_test_path};

const MAX_QUERY_BYTES: usize = 4096;
/// A test repeats the words of what it tests, and should not outrank it.
pub const TEST_WEIGHT: f32 = 0.5;
const MAX_HITS: usize = 100_000;
const MAX_REGEX_BYTES: usize = 10 << 20;

pub fn search(corpus: &Corpus, text: &str, mode: Mode, filters: &Filters) -> Result<Search> {
    if text.trim().is_empty() || text.len() > MAX_QUERY_BYTES {
        return Err(ErrorKind::Usage.because(format!("a query must have from 1 to {MAX_QUERY_BYTES} bytes")));
    }
    let search = FilteredSearch { corpus, filters, path: filters.path.as_deref().map(path_pattern).transpose()? };
    let is_history = filters.kind == Some(SymbolKind::Commit);
    let is_wanted = |file: &Unsearched| !is_history && search.admits_path(&file.path, file.language);
    corpus.files.misses_unsearched(is_wanted);
    let name = text.trim().trim_matches('/');
    if name.chars().all(is_word_char) {
        corpus.files.scan_unsearched(&[name.to_owned()].into(), is_wanted);
    }
    corpus.scope.misses_stored(|_| true);
    let RankedHits { mode, semantic, mut results } = match match_by(corpus, text, mode, is_history)? {
        by if is_history => search.in_history(text, by)?,
        MatchBy::Pattern(regex) => RankedHits::by(Mode::Regex, search.by_pattern(&regex)),
        MatchBy::Name => RankedHits::by(Mode::Symbol, search.by_name(text)),
        MatchBy::Words(semantic) => search.by_words(text, semantic.as_ref())?,
    };
    if results.len() > MAX_HITS {
        results.truncate(MAX_HITS);
        corpus.gaps.add(Gap::new(
            GapKind::Limit,
            format!("only the first {MAX_HITS} hits are listed"),
            "narrow the query, or add a filter",
        ));
    }
    let is_empty = results.is_empty() && !is_history;
    if is_empty && !corpus.snapshot.own_files().any(|file| search.admits(file)) {
        corpus.gaps.note("the filters leave no file to search".to_owned());
    } else if is_empty && mode == Mode::Symbol {
        corpus.gaps.note(
            "no symbol has such a name; mode `text` also looks in docs and bodies, and `regex` in every file"
                .to_owned(),
        );
    }
    Ok(Search { mode, coverage: corpus.account.coverage([]), notes: corpus.account.notes(), semantic, results })
}

enum MatchBy<'a> {
    Name,
    Pattern(Regex),
    /// And their meaning, where that is switched on.
    Words(Option<Semantic<'a>>),
}

struct RankedHits {
    mode: Mode,
    semantic: Option<Embedded>,
    results: Vec<SearchHit>,
}

impl RankedHits {
    fn by(mode: Mode, results: Vec<SearchHit>) -> RankedHits {
        RankedHits { mode, semantic: None, results }
    }
}

fn match_by<'a>(corpus: &'a Corpus, given: &str, mode: Mode, is_history: bool) -> Result<MatchBy<'a>> {
    let text = given.trim();
    let pattern = text.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')).filter(|pattern| !pattern.is_empty());
    let is_word = |part: &str| !part.is_empty() && part.chars().all(|c| is_word_char(c) || c == '$');
    let is_name = text.trim_end_matches("()").replace("::", ".").split('.').all(is_word);
    let is_file = Language::from_path(text.as_ref()).is_some() || lexical::is_prose(text.as_ref());
    Ok(match (mode, pattern) {
        (Mode::Regex, _) => MatchBy::Pattern(regex(pattern.unwrap_or(given))?),
        (Mode::Auto, None) if !text.contains(is_word_char) => MatchBy::Pattern(regex(&regex::escape(text))?),
        (Mode::Auto, Some(pattern)) => MatchBy::Pattern(regex(pattern)?),
        (Mode::Symbol, _) => MatchBy::Name,
        (Mode::Auto, None) if is_name && !is_file && !is_history => MatchBy::Name,
        (Mode::Auto, None) if text.contains(char::is_whitespace) => {
            MatchBy::Words(Semantic::for_question(corpus, false))
        }
        (Mode::Semantic, _) => MatchBy::Words(Semantic::for_question(corpus, true)),
        (Mode::Auto | Mode::Text, _) => MatchBy::Words(None),
    })
}

fn regex(pattern: &str) -> Result<Regex> {
    let built = RegexBuilder::new(pattern).multi_line(true).crlf(true).size_limit(MAX_REGEX_BYTES).build();
    built.map_err(|error| ErrorKind::Usage.because(error.to_string()))
}

/// A path with no wildcard need only be part of a file's path.
fn path_pattern(path: &str) -> Result<glob::Pattern> {
    let path = path.trim_start_matches("./");
    let pattern =
        if path.contains(['*', '?']) { path.to_owned() } else { format!("*{}*", glob::Pattern::escape(path)) };
    glob::Pattern::new(&pattern).map_err(|error| ErrorKind::Usage.because(format!("path `{path}`: {error}")))
}

struct FilteredSearch<'a> {
    corpus: &'a Corpus<'a>,
    filters: &'a Filters,
    path: Option<glob::Pattern>,
}

impl FilteredSearch<'_> {
    fn views(&self) -> Vec<Arc<IndexView>> {
        let views = self.corpus.index.current_views(self.corpus);
        let skipped = views
            .iter()
            .flat_map(|view| &view.skipped)
            .filter(|(file, _)| (file.language.is_some() || lexical::is_markdown(&file.path)) && self.admits(file));
        let skipped: Vec<_> =
            skipped.map(|(file, why)| format!("{} ({why})", self.corpus.snapshot.display(&file.path))).collect();
        if !skipped.is_empty() {
            let message = format!("{} could not be indexed: {}", count(skipped.len(), "file"), some_of(skipped));
            self.corpus.gaps.add(Gap::new(GapKind::SkippedFile, message, "search these yourself"));
        }
        if let Some(gap) = index::unread_gap(&views) {
            self.corpus.gaps.add(gap);
        }
        views
    }

    fn admits_kind(&self, kind: SymbolKind) -> bool {
        self.filters.kind.is_none_or(|wanted| wanted == kind)
    }

    fn admits_language(&self, language: Option<Language>) -> bool {
        self.filters.language.is_none_or(|wanted| language.is_some_and(|it| it == wanted || it.is_dialect_of(wanted)))
    }

    fn admits(&self, file: &File) -> bool {
        self.admits_path(&file.path, file.language)
    }

    fn admits_path(&self, path: &Path, language: Option<Language>) -> bool {
        self.admits_language(language)
            && self.path.as_ref().is_none_or(|pattern| pattern.matches(&self.corpus.snapshot.display(path)))
            && self.corpus.scope.contains(path)
            && (self.filters.tests == Tests::Include || (self.filters.tests == Tests::Only) == self.is_test(path))
    }

    fn is_test(&self, path: &Path) -> bool {
        is_test_path(path.strip_prefix(&self.corpus.snapshot.repo_of(path).root).unwrap_or(path))
    }

    fn hit(&self, file: &File, record: &SymbolRecord, likeness: Option<Likeness>) -> SearchHit {
        let (repo, path) =
            (self.corpus.snapshot.repo_of(&file.path).name.clone(), self.corpus.snapshot.display(&file.path));
        SearchHit {
            id: record.qualified.as_ref().map(|name| format!("{repo}//{path}:{name}")),
            location: Location { repo, path, line: record.line, column: record.column },
            name: Some(if record.qualified.is_some() {
                record.name.to_string()
            } else {
                self.corpus.show.mask(&record.name)
            }),
            kind: Some(record.kind),
            likeness,
            within: None,
            text: self.corpus.show.mask(&record.signature),
            commit: None,
        }
    }
}
