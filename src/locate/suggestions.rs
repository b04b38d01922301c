//! Says that no symbol has a name, and offers those that are a typo away.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::{distinct, with_candidates};
use crate::base::model::{Error, ErrorKind, QualifiedName, some_of};
use crate::base::text::is_word_char;
use crate::query::Query;
use crate::resolve::Source;
use crate::workspace::File;

const MAX_SUGGESTIONS: usize = 5;

pub(super) fn not_found(query: &Query, place: &str, name: &QualifiedName, sources: &[Arc<Source>]) -> Error {
    let symbols = sources.iter().flat_map(Source::symbols).filter(|symbol| !symbol.source.facts.is_local(symbol.id));
    let mut near = distinct(query, symbols.filter(|symbol| is_near(symbol.name(), name.last())).collect());
    near.sort_by_cached_key(|symbol| strsim::damerau_levenshtein(&symbol.path().join("."), &name.parts.join(".")));
    near.truncate(MAX_SUGGESTIONS);
    let in_error =
        sources.iter().filter(|it| it.facts.errors.iter().any(|&span| it.text.slice(span).contains(name.last())));
    let in_error = some_of(in_error.map(|it| query.snapshot.display(it.path())));
    let place = if in_error.is_empty() {
        place.to_owned()
    } else {
        format!("{place} (the parser could not follow the code around it in {in_error})")
    };
    let hint = if near.is_empty() {
        "; for a symbol of a dependency, give the path:LINE:COLUMN of a use"
    } else {
        "; did you mean one of these?"
    };
    with_candidates(query, ErrorKind::NotFound.because(format!("no symbol `{name}` is defined {place}{hint}")), &near)
}

fn is_near(word: &str, name: &str) -> bool {
    let allowed = if name.len() > 7 { 2 } else { 1 };
    word.eq_ignore_ascii_case(name)
        || word.len().abs_diff(name.len()) <= allowed && strsim::osa_distance(word, name) <= allowed
}

/// The words in the workspace's source that are a typo away from `name`.
pub(super) fn near_words(query: &Query, name: &str) -> BTreeSet<String> {
    let in_file = |file: &Arc<File>| {
        let text = query.snapshot.read(file).ok().filter(|_| !query.budget.is_spent())?;
        let words = text.as_str().split(|c| !is_word_char(c)).filter(|word| word.len().abs_diff(name.len()) <= 2);
        let words: rustc_hash::FxHashSet<&str> = words.collect();
        Some(
            words
                .into_iter()
                .filter(|word| !word.is_empty() && is_near(word, name))
                .map(str::to_owned)
                .collect::<Vec<_>>(),
        )
    };
    query
        .snapshot
        .files()
        .par_iter()
        .filter(|file| file.language.is_some())
        .filter_map(in_file)
        .flatten_iter()
        .collect()
}
