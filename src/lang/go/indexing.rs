//! scip-go.

use super::Go;
use crate::lang::{IndexerHabits, Indexing, SymbolHome};

impl Indexing for Go {
    fn habits(&self) -> &'static IndexerHabits {
        &const {
            IndexerHabits {
                marks_specifiers: true,
                mixes_methods_and_terms: true,
                ..IndexerHabits::of("gomod", SymbolHome::Module)
            }
        }
    }

    fn manifest(&self, (name, _): (&str, &str), module: &str, path: &str, _root: &str) -> Option<(String, String)> {
        let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
        let below = module.strip_prefix(name)?.trim_start_matches('/');
        Some((format!("{}/go.mod", folder.strip_suffix(below)?), format!("module {name}")))
    }
}
