//! Finds `package#name` in an installed dependency, by its name alone.

use std::sync::Arc;

use rayon::prelude::*;

use super::Found;
use crate::base::model::{Certainty, ErrorKind, QualifiedName, Result, Witness, some_of};
use crate::base::text::Words;
use crate::lang::{self, Language, is_declaration_file};
use crate::query::Query;
use crate::resolve::{Decl, Source};
use crate::workspace::{File, is_test_path};

const MAX_FILES: usize = 20_000;

/// Nothing, if no such package is installed.
pub(super) fn find(query: &Query, package: &str, name: &QualifiedName) -> Option<Result<Found>> {
    let places = query.resolver.packages().installed(query.dir, package);
    let (first, words) = (places.first()?, Words::new([name.last()]));
    let likely = |symbol| Some(Ok(Found { symbol, certainty: Certainty::Likely, witness: Witness::Syntax }));
    // Of a package that is a list of files, the entry is the shallowest that stands for its folder.
    let mut entries = Vec::from_iter(&places);
    entries.sort_by_key(|it| (it.is_file() && !lang::runs_for_submodules(it), it.iter().count()));
    if let Some(symbol) =
        entries.iter().take(2).find_map(|it| query.resolver.packages().installed_export(it, &name.parts))
    {
        return likely(symbol);
    }
    let walk = |place: &std::path::PathBuf| {
        let top = place.clone();
        let is_own = move |entry: &ignore::DirEntry| {
            entry
                .path()
                .strip_prefix(&top)
                .is_ok_and(|it| !it.file_name().is_some_and(lang::is_packages_folder) && !is_test_path(it))
        };
        ignore::WalkBuilder::new(place)
            .standard_filters(false)
            .filter_entry(is_own)
            .build()
            .flatten()
            .map(ignore::DirEntry::into_path)
    };
    let paths: Vec<_> =
        places.iter().flat_map(walk).filter(|it| Language::from_path(it).is_some()).take(MAX_FILES).collect();
    let holds =
        |file: &File| query.snapshot.text_satisfies(file, |text| words.occur_in(text.as_bytes())).unwrap_or(false);
    let files: Vec<_> = paths.par_iter().filter_map(|it| File::foreign(it)).filter(holds).map(Arc::new).collect();
    // Declarations have the types and the docs, which bundles of the same code lack.
    let is_typed = |it: &Arc<File>| is_declaration_file(&it.path);
    let (typed, others): (Vec<_>, Vec<_>) = files.into_iter().partition(is_typed);
    let among = |files: &[Arc<File>]| defined_in(&query.files.load(files, true), name);
    let symbols = Some(among(&typed)).filter(|it| !it.is_empty()).unwrap_or_else(|| among(&others));
    let Some((symbol, rest)) = symbols.split_first() else {
        let message = format!(
            "`{package}`, installed at {}, does not define `{name}`; if it is exported under another name, give the path:LINE:COLUMN of a use",
            query.show.path(first)
        );
        return Some(Err(ErrorKind::NotFound.because(message)));
    };
    if !rest.is_empty() {
        query.gaps.note(format!(
            "`{package}` also defines this name in {}",
            some_of(rest.iter().map(|it| query.show.path(it.source.path())))
        ));
    }
    likely(symbol.clone())
}

/// Every definition of the name, exported or not, the likeliest first.
fn defined_in(sources: &[Arc<Source>], name: &QualifiedName) -> Vec<Decl> {
    let parts: Vec<_> = name.parts.iter().map(String::as_str).collect();
    let is_it = |symbol: &Decl| {
        let is_module = |module: &&str| symbol.source.path().with_extension("").iter().any(|it| it == *module);
        parts.strip_suffix(symbol.path().as_slice()).is_some_and(|modules| modules.iter().all(is_module))
            && symbol.depth().is_some()
    };
    let mut symbols: Vec<_> = sources.iter().flat_map(Source::symbols).filter(is_it).collect();
    symbols.sort_by_cached_key(|it| {
        let (is_minor, path) = (!(it.kind().is_callable() || it.kind().is_type()), it.source.path());
        (is_minor, path.iter().count(), path.to_owned())
    });
    symbols
}
