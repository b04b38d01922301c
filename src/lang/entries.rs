//! Where the programs of a language start. Unused code is looked for only in a language that tells this.

use std::path::Path;
use std::sync::Arc;

use crate::resolve::{Decl, Package, Resolver, Source};

pub trait EntryPoints: Sync {
    /// How a file is run with no import, if its name or its text shows that.
    fn launch_of(&self, _source: &Source) -> Option<FileLaunch> {
        None
    }

    /// Whether the top-level code at `offset` is passed over when its file is imported.
    fn runs_only_as_script(&self, _source: &Source, _offset: u32) -> bool {
        false
    }

    /// Whether a file is what runs when its folder is started.
    fn is_program_of_folder(&self, _source: &Source) -> bool {
        false
    }

    /// If a program starts at the symbol, the texts by which a test builds or starts such a program.
    fn launch_cues(&self, _symbol: &Decl) -> &'static [&'static str] {
        &[]
    }

    /// Whether a symbol runs in every program that its package is linked into.
    fn runs_on_load(&self, _symbol: &Decl) -> bool {
        false
    }

    /// Whether a runner that is told to load the symbol's file, whatever that is called, would take it for a test.
    fn is_like_test(&self, _symbol: &Decl) -> bool {
        false
    }

    /// Whether a file may go through its own top-level names.
    fn inspects_itself(&self, _source: &Source) -> bool {
        false
    }

    /// Whether others can depend on a package that is not marked as private.
    fn is_library(&self, _resolver: &Resolver, _package: &Package) -> bool {
        true
    }

    /// The files that others import or start a package by, even if they define nothing.
    fn entry_files(&self, _resolver: &Resolver, _package: &Package) -> Vec<Arc<Path>> {
        Vec::new()
    }

    /// Whether code outside its package can use a member, once it has the type.
    fn is_public(&self, member: &Decl) -> bool;

    /// Whether libraries commonly read and write a field of a plain type without naming it.
    fn is_reflected(&self, _field: &Decl) -> bool {
        false
    }

    /// Whether a class learns of its subclasses, so that to define one is to use it.
    fn enlists_heirs(&self, _class: &Decl) -> bool {
        false
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileLaunch {
    /// Its own code is run.
    Script,
    /// A tool also takes what it defines.
    Loaded,
}
