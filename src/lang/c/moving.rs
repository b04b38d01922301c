//! Writes `#include` lines anew for a move.

use std::path::Path;
use std::sync::Arc;

use super::CFamily;
use crate::base::model::Span;
use crate::lang::{Move, Moving, Rewrite};
use crate::resolve::Source;
use crate::workspace::relative;

impl Moving for CFamily {
    /// `#include <…>` is mostly the system's, and so is no import, but a library names its own headers so too.
    fn rewrite(&self, change: &Move, source: &Arc<Source>) -> Vec<Rewrite> {
        let bracketed = source.facts.import_statements.iter().filter_map(|statement| statement.path);
        let searched = bracketed.map(|path| Span { start: path.start + 1, end: path.end - 1 }).collect();
        let with_form = |specifiers, is_quoted| {
            let includes = change.imports_of(source, specifiers).into_iter();
            includes.filter_map(move |(specifier, headers)| {
                of_include(change, source, specifier, is_quoted, &headers.files)
            })
        };
        with_form(source.facts.imports.clone(), true).chain(with_form(searched, false)).collect()
    }
}

/// The resolver finds a header wherever it is, but a compiler looks only beside the file and on its search path.
fn of_include(
    change: &Move,
    source: &Source,
    specifier: Span,
    is_quoted: bool,
    headers: &[Arc<Path>],
) -> Option<Rewrite> {
    let (written, here) = (source.text.slice(specifier), change.destination(source.path()));
    let old = headers.first()?;
    let from_here = relative(here.parent()?, &change.destination(old));
    let beside = dunce::canonicalize(source.path().with_file_name(written)).ok();
    let spelling = if is_quoted && beside.as_deref() == Some(old) {
        if relative(source.path().parent()?, old) == from_here {
            return None;
        }
        Some(from_here)
    } else {
        let spelled = |header: &Path| {
            let searched = change.destination(header.ancestors().nth(Path::new(written).iter().count())?);
            Some(change.destination(header).strip_prefix(searched).ok()?.to_str()?.to_owned())
        };
        if headers.iter().all(|header| spelled(header).as_deref() == Some(written)) {
            return None;
        }
        spelled(old).or(is_quoted.then_some(from_here)).filter(|_| headers.len() == 1)
    };
    let doubt = (!is_quoted).then_some("the compiler's search path decides which header this is");
    Some(Rewrite { doubt, ..Rewrite::new(specifier, spelling.map(|spelling| (specifier, spelling))) })
}
