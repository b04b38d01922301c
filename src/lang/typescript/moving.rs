//! Writes the specifiers of imports anew for a move.

use std::path::Path;
use std::sync::Arc;

use super::{EcmaScript, TYPESCRIPT};
use crate::base::model::Span;
use crate::lang::moving::with_same_start;
use crate::lang::{Move, Moving, Rewrite};
use crate::resolve::{Module, Resolver, Source};
use crate::workspace::{File, relative};

impl Moving for EcmaScript {
    fn rewrite(&self, change: &Move, source: &Arc<Source>) -> Vec<Rewrite> {
        let here = change.destination(source.path());
        let respell = |(specifier, module): (Span, Module)| {
            change.respell(source, specifier, &module, |old, new| {
                spellings(change.after, &here, source.text.slice(specifier), old, new)
            })
        };
        change.imports_of(source, source.facts.imports.clone()).into_iter().filter_map(respell).collect()
    }

    fn claims(&self, _change: &Move, file: &File, to: &Path) -> Option<(String, Vec<String>)> {
        let (name, start) = match file_stem(to) {
            _ if file.language?.is_component() => return None,
            "index" => (to.parent()?.file_name()?.to_str()?, ".."),
            stem => (stem, "."),
        };
        Some((name.to_owned(), vec![format!("{start}/{name}")]))
    }
}

/// The ways for the file at `here` to import what was at `old` and is now at `new`, the one most like `written` first.
pub(super) fn spellings(after: &Resolver, here: &Path, written: &str, old: &Path, new: &Path) -> Vec<String> {
    let (written, query) = written.split_at(written.find('?').unwrap_or(written.len()));
    let last = written.rsplit('/').next().unwrap_or_default();
    // The specifier may leave out the ending or the `index`, or give the ending that the file is built to.
    let styled = |path: &Path| match (last.strip_prefix(file_stem(old)), file_stem(path)) {
        (Some(ending), _) if old.file_name().is_some_and(|name| name == last) && !ending.is_empty() => path.to_owned(),
        (Some(ending), stem) if ending.is_empty() || ending.starts_with('.') => {
            path.with_file_name(format!("{stem}{ending}"))
        }
        (_, "index") => path.parent().unwrap_or(path).to_owned(),
        (_, stem) => path.with_file_name(stem),
    };
    let (old, new) = (styled(old), styled(new));
    let by_path = match relative(here.parent().unwrap_or(here), &new) {
        path if path.is_empty() => ".".to_owned(),
        path if path.starts_with("..") => path,
        path => format!("./{path}"),
    };
    let package = |path: &Path| after.packages().at(path, TYPESCRIPT).map(|package| package.root.clone());
    let may_be_relative = written.starts_with('.') || package(here) == package(&new);
    with_same_start(written, &old, &new)
        .into_iter()
        .chain(may_be_relative.then_some(by_path))
        .map(|spelling| spelling + query)
        .collect()
}

pub(super) fn file_stem(path: &Path) -> &str {
    let stem = path.file_stem().and_then(|it| it.to_str()).unwrap_or_default();
    stem.strip_suffix(".d").unwrap_or(stem)
}
