//! Finds the code that reads a file which is no source.

use std::path::Path;
use std::sync::Arc;

use super::{cases, loads};
use crate::base::model::Span;
use crate::base::text::globs;
use crate::query::Query;
use crate::resolve::Source;
use crate::syntax::TextKind;
use crate::workspace::is_manifest;

/// The places that name the file or a pattern for it. With none, those that name its folder or, in a test, its stem.
pub(super) fn readers(query: &Query, path: &Path) -> Vec<(Arc<Source>, Span)> {
    let (Some(name), Some(folder)) = (last_part(path).filter(|_| !is_manifest(path)), path.parent()) else {
        return Vec::new();
    };
    let (stem, ending) = name.rsplit_once('.').unwrap_or((name, ""));
    let fits = |written: &str| {
        let mut parts = written.rsplit(['/', '\\']);
        let (last, above) =
            (parts.next().unwrap_or_default(), parts.next().filter(|above| !above.contains(['*', '.'])));
        let is_pattern = last.starts_with('*') && above.is_none_or(|above| folder.iter().any(|part| part == above));
        last == name || (is_pattern && last.ends_with(ending) && globs::matches(last, name))
    };
    let mut found = paths_with(query, &[name, &format!("*.{ending}")], &fits);
    found.extend(loads::loaders_of(query, path, None));
    // A snapshot or an expected output is named after the file of its tests.
    let suites = path.ancestors().skip(1).take(2).filter_map(|near| query.resolver.source_at(&near.join(stem)));
    found.extend(
        suites.filter(|it| it.language.is_some() && cases::is_test_file(query, it)).map(|it| (it, Span::default())),
    );
    if !found.is_empty() || stem.is_empty() {
        return found;
    }
    found = paths_with(query, &[stem], &|written| written == stem);
    found.retain(|(source, _)| cases::is_test_file(query, source));
    if let Some(name) = last_part(folder).filter(|_| folder != query.snapshot.repo_of(path).root) {
        let mut naming = paths_with(query, &[name], &|written| written.split(['/', '\\']).any(|part| part == name));
        naming.retain(|(source, span)| !source.facts.imports.contains(span));
        found.extend(naming);
    }
    found
}

fn last_part(path: &Path) -> Option<&str> {
    path.file_name()?.to_str()
}

/// The strings and the directives that have a path which fits, in the source that holds one of `words`.
fn paths_with(query: &Query, words: &[&str], fits: &dyn Fn(&str) -> bool) -> Vec<(Arc<Source>, Span)> {
    let mut holding = query.files.holding(&words.iter().map(|&word| word.to_owned()).collect(), None);
    holding.retain(|file| file.language.is_some() && query.scope.contains(&file.path));
    let mut found = Vec::new();
    for source in query.files.load(&holding, true) {
        let has_path = |&&(span, kind): &&(Span, TextKind)| {
            let text = source.text.slice(span);
            if kind != TextKind::Comment {
                return text.split('?').next().is_some_and(fits);
            }
            let is_directive = text.trim_start_matches('/').starts_with(char::is_lowercase);
            is_directive && text.split_whitespace().any(|word| fits(word.trim_matches('"')))
        };
        let texts = source.facts.comments_and_strings.iter().filter(has_path);
        found.extend(texts.map(|&(span, _)| (Arc::clone(&source), span)));
    }
    found
}
