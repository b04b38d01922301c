//! Whether a script's neighbour hides the standard module of its name.
//!
//! It does if the file is run, and does not if the folder is a package with no `__init__.py`. Paths cannot tell the two
//! apart, so the text of both files has a say.

use std::path::Path;

use super::is_package;
use crate::base::text::{Words, is_among, is_word_char};
use crate::resolve::{Module, Resolver};

/// The modules that are built in, or are loaded before any script starts.
const PRELOADED: &str = "__future__ _thread abc atexit builtins codecs encodings errno faulthandler gc io itertools \
    marshal os posix posixpath pwd site stat sys time";

pub(super) fn hides_standard(resolver: &Resolver, importer: &Path, name: &str, neighbour: &Module) -> bool {
    let snapshot = &resolver.snapshot;
    let Some(file) = neighbour.files.first().filter(|file| ***file != *importer) else { return false };
    if is_among(PRELOADED, name) || snapshot.ancestors(importer).skip(1).any(|dir| is_package(snapshot, dir)) {
        return false;
    }
    let (Some(own), Some(theirs)) = (resolver.read_config(importer), resolver.read_config(file)) else { return false };
    let (own, theirs) = (own.as_str(), theirs.as_str());
    // A script can have no relative import, and a module that hides another cannot import that.
    let is_in_package = own.lines().any(|line| line.starts_with("from .")) || taken_from(theirs, name).is_some();
    let has = |word: &&str| Words::new([*word]).occur_in(theirs.as_bytes());
    !is_in_package && taken_from(own, name).is_none_or(|taken| taken.is_empty() || taken.iter().any(has))
}

/// The names that `text` takes from a module, if it imports that.
fn taken_from<'a>(text: &'a str, module: &str) -> Option<Vec<&'a str>> {
    let (mut is_imported, mut names) = (false, Vec::new());
    for line in text.lines() {
        let paths = line.split(|c| !is_word_char(c) && c != '.').filter(|path| !path.is_empty());
        let paths: Vec<_> = paths.collect();
        let is_module = |path: &&str| path.split('.').next() == Some(module);
        match &paths[..] {
            ["from", from, "import", taken @ ..] if is_module(from) => {
                is_imported = true;
                names.extend(taken.iter().filter(|word| **word != "as"));
            }
            ["import", modules @ ..] => is_imported |= modules.iter().any(is_module),
            _ => names.extend(paths.iter().copied().filter(is_module).filter_map(|path| path.split('.').nth(1))),
        }
    }
    is_imported.then_some(names)
}
