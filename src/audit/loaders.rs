//! Tells which files a place loads by a pattern, or puts in the place of an installed package.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use regex::Regex;

use super::computed::as_glob;
use crate::base::text::globs::{self, BY_SEGMENT};
use crate::lang::{self, Language};
use crate::query::Query;
use crate::resolve::{ImportTarget, Source};
use crate::syntax::{Among, HOLE, Lookup, is_telling};
use crate::workspace::relative;

pub struct Loader<'a> {
    query: &'a Query<'a>,
    source: &'a Arc<Source>,
    lookup: &'a Lookup,
    /// With `/` between its parts, and with no leading `./`.
    pattern: String,
    /// It starts at the folder of its file. Otherwise it starts at some root, and may match the end of any path.
    is_relative: bool,
}

impl<'a> Loader<'a> {
    /// Nothing, if the lookup is of a name, or says too little about the files to single any out.
    pub fn of(query: &'a Query<'a>, source: &'a Arc<Source>, lookup: &'a Lookup) -> Option<Loader<'a>> {
        let written = &lookup.pattern;
        let path = match lookup.among {
            Among::Module if !written.starts_with('!') => source.language?.imports.as_path(written),
            Among::Glob | Among::Folder if !written.starts_with('!') => written.clone(),
            Among::Alias => {
                let package = source.text.slice(lookup.key?).trim_matches(['"', '\'', '$']);
                let is_installed = query.resolver.resolve_import(source, package) == ImportTarget::Foreign;
                (is_installed && !written.is_empty()).then(|| format!("./{}", written.trim_start_matches('/')))?
            }
            _ => return None,
        };
        let is_relative = path.starts_with('.');
        let is_root = |part: &&str| !is_relative && (part.starts_with(['@', '~', '$', '#']) || *part == HOLE);
        let parts = path.split('/').filter(|part| !matches!(*part, "" | ".")).skip_while(is_root);
        let pattern = parts.collect::<Vec<_>>().join("/");
        let names_something = is_relative || lookup.among == Among::Glob || is_telling(without_ending(&pattern));
        names_something.then_some(Loader { query, source, lookup, pattern, is_relative })
    }

    pub fn loads(&self, file: &Path) -> bool {
        file != self.source.path() && self.name_of(self.source.path(), file).is_some()
    }

    /// The name by which it would load `file` if its own file were at `from`.
    pub fn name_of(&self, from: &Path, file: &Path) -> Option<String> {
        if self.is_relative {
            // A hole does not stand for `..`.
            let ups = |path: &str| path.split('/').take_while(|part| *part == "..").count();
            let mut folders = from.ancestors().skip(1 + ups(&self.pattern));
            let below = file.strip_prefix(folders.next()?).ok()?;
            let name = "../".repeat(ups(&self.pattern)) + &relative(Path::new(""), below);
            return self.fitting(&name);
        }
        let path = self.query.snapshot.display(file);
        let starts = [0].into_iter().chain(path.match_indices('/').map(|(at, _)| at + 1));
        starts.rev().find_map(|start| self.fitting(&path[start..]))
    }

    /// The spelling of `path` that fits. An import can leave out a file's ending and an index, or give another ending.
    fn fitting(&self, path: &str) -> Option<String> {
        let stem = without_ending(path);
        let module =
            stem.rsplit_once('/').filter(|(_, last)| lang::stands_for_folder(last)).map_or(stem, |(folder, _)| folder);
        let below = || Path::new(path).strip_prefix(&self.pattern).ok();
        let (name, fits) = match self.lookup.among {
            Among::Glob => (path, globs::matches(&self.pattern, path)),
            Among::Folder => (path, below().is_some_and(|rest| self.passes_filter(rest))),
            Among::Alias => (module, below().is_some() || module == without_ending(&self.pattern)),
            _ => {
                // Below a folder that is named, a hole can be a whole path.
                let by_segment = !is_telling(self.pattern.split(HOLE).next().unwrap_or_default());
                let options = glob::MatchOptions { require_literal_separator: by_segment, ..BY_SEGMENT };
                let built = Language::from_path(Path::new(path))
                    .and_then(|language| language.files.built_extension)
                    .map(|ending| format!("{stem}.{ending}"));
                let (glob, spellings) = (as_glob(&self.pattern)?, [path, stem, module]);
                let is_package_itself =
                    lang::runs_for_submodules(Path::new(path)) && !glob.matches_with(module, options);
                let mut spellings = spellings.into_iter().chain(built.as_deref());
                (module, !is_package_itself && spellings.any(|it| glob.matches_with(it, options)))
            }
        };
        fits.then(|| name.to_owned())
    }

    fn passes_filter(&self, below: &Path) -> bool {
        let filter = self.lookup.key.and_then(|key| Regex::new(self.source.text.slice(key)).ok());
        filter.is_none_or(|filter| filter.is_match(&format!("./{}", below.display())))
    }
}

impl fmt::Display for Loader<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pattern = &self.lookup.pattern;
        match (self.lookup.among, self.lookup.key) {
            (Among::Alias, Some(key)) => {
                write!(f, "makes the package {} stand for `{pattern}`", self.source.text.slice(key))
            }
            _ => write!(f, "loads what matches `{pattern}`"),
        }
    }
}

pub fn place(query: &Query, source: &Source, lookup: &Lookup) -> String {
    format!("{}:{}", query.show.path(source.path()), source.text.position(lookup.span.start).line)
}

fn without_ending(path: &str) -> &str {
    path.rsplit_once('.').filter(|(_, ending)| !ending.contains(['/', '*'])).map_or(path, |(stem, _)| stem)
}
