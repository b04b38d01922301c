//! Writes the paths of imports anew when a package's folder moves.

use std::path::Path;
use std::sync::Arc;

use super::{Go, constraints};
use crate::base::model::Span;
use crate::lang::moving::with_same_start;
use crate::lang::{Move, Moving, Rewrite};
use crate::resolve::{Module, Source};

impl Moving for Go {
    fn check(&self, from: &Path, to: &Path) -> Result<(), String> {
        let why = match () {
            () if from.is_file() && from.parent() != to.parent() => {
                "a Go file would change its package; move the whole folder"
            }
            () if from.is_file() && constraints::in_name(from) != constraints::in_name(to) => {
                "a Go file's name says when it is built, and the new one says otherwise"
            }
            () => return Ok(()),
        };
        Err(why.to_owned())
    }

    fn rewrite(&self, change: &Move, source: &Arc<Source>) -> Vec<Rewrite> {
        let respell = |(specifier, module): (Span, Module)| {
            let written = source.text.slice(specifier);
            change.respell(source, specifier, &module, |old, new| {
                with_same_start(written, old.parent().unwrap_or(old), new.parent().unwrap_or(new))
            })
        };
        change.imports_of(source, source.facts.imports.clone()).into_iter().filter_map(respell).collect()
    }
}
