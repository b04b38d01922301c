//! Searches files for a name: all of them, or those that can add to a file's names without being imported.

use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::Resolver;
use super::derived::{self, Sought};
use super::source::{Decl, Source};
use crate::lang::{ImportUnit, Language};
use crate::workspace::{File, MAX_SOURCE_BYTES, Scan};

/// A unit's first file, and how many follow it. A crate can have the same first file as one nested in it.
pub(super) type UnitId = (Arc<Path>, usize);

impl Resolver {
    pub fn scan(&self, sought: &Sought) -> Arc<Scan> {
        self.tables.scans.get_or(self, sought.clone(), || {
            let in_source = |family: Option<Language>| {
                let is_wanted = |file: &&Arc<File>| {
                    file.language.is_some_and(|language| family.is_none_or(|family| family == language.family()))
                        && file.size() <= MAX_SOURCE_BYTES
                };
                self.snapshot.scan_some(&Vec::from_iter(self.snapshot.own_files().filter(is_wanted)), &sought.words())
            };
            let scan = match sought {
                Sought::Words(_) => self.snapshot.scan(&sought.words()),
                Sought::InSource(_, family) => in_source(Some(*family)),
                Sought::Cues(_, family) => in_source(*family),
            };
            note_search(sought.clone(), &scan);
            Arc::new(scan)
        })
    }

    /// The files of `source`'s unit that hold `word`, or `source` alone if it is in none.
    pub fn unit_with(&self, source: &Arc<Source>, word: &str) -> Vec<Arc<Source>> {
        let Some(unit) = self.unit_of(source) else { return vec![Arc::clone(source)] };
        self.tables.holders.get_or(self, (unit, word.into()), || {
            let sought = Sought::Words([word.to_owned()].into());
            let scan = match self.unit(source) {
                ImportUnit::Workspace => self.scan(&sought),
                ImportUnit::Files(files) => {
                    let scan = self.snapshot.scan_some(&files, &sought.words());
                    note_search(sought, &scan);
                    Arc::new(scan)
                }
            };
            let files = scan.found.par_iter().filter(|file| is_kin(file, source));
            let loaded: Vec<_> = files.map(|file| self.load(file, None)).collect();
            // What other threads read is not noted on this one, but the search has noted the same files.
            loaded.into_iter().filter_map(|source| source.inspect_err(|_| derived::note_fleeting()).ok()).collect()
        })
    }

    /// The symbols of this name in `source`'s unit, but for locals.
    pub fn namesakes(&self, source: &Arc<Source>, name: &str) -> Vec<Decl> {
        let find = || self.unit_with(source, name).iter().flat_map(|holder| holder.symbols_named(name)).collect();
        self.unit_of(source).map_or_else(find, |unit| self.tables.namesakes.get_or(self, (unit, name.into()), find))
    }

    fn unit(&self, source: &Source) -> ImportUnit<'_> {
        match source
            .language
            .filter(|_| !source.is_foreign())
            .map(|language| language.imports.unit(self, source.path()))
        {
            Some(ImportUnit::Workspace) => ImportUnit::Workspace,
            Some(ImportUnit::Files(files)) => {
                ImportUnit::Files(files.into_iter().filter(|file| is_kin(file, source)).collect())
            }
            None => ImportUnit::Files(Vec::new()),
        }
    }

    fn unit_of(&self, source: &Source) -> Option<UnitId> {
        let (head, others) = match self.unit(source) {
            ImportUnit::Workspace => {
                (self.snapshot.files_beside(source.path()).iter().find(|file| is_kin(file, source))?, 0)
            }
            ImportUnit::Files(files) => (*files.first()?, files.len() - 1),
        };
        Some((Arc::clone(&head.path), others))
    }
}

fn note_search(sought: Sought, Scan { found, skipped, uncertain }: &Scan) {
    derived::note(|reads| {
        reads
            .files
            .extend(found.iter().chain(uncertain).chain(skipped.iter().map(|(file, _)| file)).map(|file| file.id));
        reads.searches.push(sought);
        // A file that is not too large may be readable the next time.
        reads.is_fleeting |= skipped.iter().any(|(file, _)| file.size() <= MAX_SOURCE_BYTES);
    });
}

fn is_kin(file: &File, source: &Source) -> bool {
    file.language.map(Language::family) == source.family()
}
