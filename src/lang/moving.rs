//! What a language's imports need when a file or a folder moves.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::model::Span;
use crate::resolve::{Module, Resolver, Source};
use crate::workspace::{self, File, Snapshot};

pub trait Moving: Sync {
    /// Says why the code cannot be kept working through this move, if it cannot.
    fn check(&self, _from: &Path, _to: &Path) -> Result<(), String> {
        Ok(())
    }

    /// Writes the imports of `importer` anew, each in the style that it has. It is of the same family.
    fn rewrite(&self, _change: &Move, _importer: &Arc<Source>) -> Vec<Rewrite> {
        Vec::new()
    }

    /// The name that code, config and strings give what is moved, before and after, if that is not its path.
    fn names(&self, _snapshot: &Snapshot, _from: &Path, _to: &Path) -> Option<(String, String)> {
        None
    }

    /// Where a build puts what it makes of the moved file or folder, before and after. A file's ending is left out.
    fn outputs(&self, _resolver: &Resolver, _from: &Path, _to: &Path) -> Vec<(PathBuf, PathBuf)> {
        Vec::new()
    }

    /// The name by which a file would be imported once it is at `to`, and the specifiers that would mean it there.
    fn claims(&self, _change: &Move, _file: &File, _to: &Path) -> Option<(String, Vec<String>)> {
        None
    }

    /// Says why the code of a moved file would not be read the same way in its new place, if it would not.
    fn misfit(&self, _change: &Move, _moved: &Source) -> Option<&'static str> {
        None
    }

    /// What a file holds that takes other files in by a pattern, and so need not name them.
    fn pattern_mark(&self) -> Option<&'static str> {
        None
    }

    /// Present where a file's name is a name in code, so that to move it is to rename that.
    fn module_renames(&self) -> Option<&dyn ModuleRenames> {
        None
    }
}

pub trait ModuleRenames {
    /// The file of the module that a move of `path` would rename.
    fn file_at(&self, path: &Path) -> Option<PathBuf>;

    fn name_of<'a>(&self, file: &'a Path) -> Option<&'a str>;

    /// Whether both are places for the file of one module, so that no name changes.
    fn is_same_module(&self, from: &Path, to: &Path) -> bool;

    /// The moves that give the module in `file` the name `new`.
    fn moves(&self, file: &Path, new: &str) -> Vec<(PathBuf, PathBuf)>;

    /// Says that what was to be moved is no such module.
    fn refusal(&self) -> &'static str;
}

pub struct Move<'a> {
    /// Each from where, to where.
    pub moves: &'a [(PathBuf, PathBuf)],
    pub before: &'a Resolver,
    /// Sees the files in their new places.
    pub after: &'a Resolver,
}

/// An import that a move breaks.
pub struct Rewrite {
    pub at: Span,
    /// With none, it cannot be mended.
    pub edits: Vec<(Span, String)>,
    /// Why it may not mean what was moved.
    pub doubt: Option<&'static str>,
}

impl Rewrite {
    pub(super) fn new(at: Span, edits: impl IntoIterator<Item = (Span, String)>) -> Rewrite {
        Rewrite { at, edits: edits.into_iter().collect(), doubt: None }
    }
}

impl Move<'_> {
    pub(super) fn destination(&self, path: &Path) -> PathBuf {
        workspace::destination(self.moves, path)
    }

    /// The imports of a file that lead to the workspace, each with its module.
    pub(super) fn imports_of(&self, source: &Source, specifiers: Vec<Span>) -> Vec<(Span, Module)> {
        // `import a.b` has `a` for a specifier too.
        let with_module = |span| Some((span, self.before.resolve_import(source, source.text.slice(span)).module()?));
        Span::outermost(specifiers).into_iter().filter_map(with_module).collect()
    }

    /// Nothing, if the import still holds. Otherwise it is replaced by the first of the `spellings` that leads to the
    /// new place. They are given the module's old place and its new one.
    pub(super) fn respell(
        &self,
        source: &Source,
        specifier: Span,
        module: &Module,
        spellings: impl FnOnce(&Path, &Path) -> Vec<String>,
    ) -> Option<Rewrite> {
        self.respell_strictly(source, specifier, module, spellings, |_| true)
    }

    /// The same, where our own rules follow more specifiers than the language does. It follows one that `is_exact`.
    pub(super) fn respell_strictly(
        &self,
        source: &Source,
        specifier: Span,
        module: &Module,
        spellings: impl FnOnce(&Path, &Path) -> Vec<String>,
        is_exact: impl Fn(&str) -> bool,
    ) -> Option<Rewrite> {
        let old = module.place()?;
        let (new, importer) = (self.destination(old), self.after.source_at(&self.destination(source.path())));
        let leads_there = |specifier: &str| {
            let module = importer.as_ref().and_then(|importer| self.after.resolve_import(importer, specifier).module());
            module.is_some_and(|module| module.place() == Some(&new) || module.files.iter().any(|file| **file == new))
                && is_exact(specifier)
        };
        let mend = || {
            spellings(old, &new)
                .into_iter()
                .find(|spelling| leads_there(spelling))
                .map(|spelling| (specifier, spelling))
        };
        (!leads_there(source.text.slice(specifier))).then(|| Rewrite::new(specifier, mend()))
    }
}

/// The ways to write `new` that keep the start of `written`, which is an alias or a package's name and led to `old`.
pub(super) fn with_same_start(written: &str, old: &Path, new: &Path) -> Vec<String> {
    let parts: Vec<_> = written.split('/').collect();
    let matching = parts.iter().rev().zip(old.iter().rev()).take_while(|(a, b)| **a == *b).count();
    let spellings = (0..=matching).rev().filter(|_| !written.starts_with('.')).filter_map(|depth| {
        let rest = new.strip_prefix(old.ancestors().nth(depth)?).ok()?.iter().filter_map(|part| part.to_str());
        Some(parts[..parts.len() - depth].iter().copied().chain(rest).collect::<Vec<_>>().join("/"))
    });
    spellings.collect()
}
