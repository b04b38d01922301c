//! A Rust module's name is that of its file and of its folder.

use std::path::{Path, PathBuf};

use super::{Rust, modules};
use crate::lang::{ModuleRenames, Move, Moving};
use crate::resolve::Source;

impl Moving for Rust {
    fn check(&self, from: &Path, to: &Path) -> Result<(), String> {
        let is_renamed =
            from.parent() == to.parent() && from.extension() == to.extension() && !from.ends_with("mod.rs");
        if !is_renamed && !self.is_same_module(from, to) {
            return Err(
                "a Rust module can be renamed in place, by its file or its folder, but not given another parent"
                    .to_owned(),
            );
        }
        Ok(())
    }

    fn misfit(&self, change: &Move, moved: &Source) -> Option<&'static str> {
        let has_paths = ["include!", "include_str!", "include_bytes!", "#[path"]
            .iter()
            .any(|mark| moved.text.as_str().contains(mark));
        let after = change.after.source_at(&change.destination(moved.path()));
        match () {
            () if has_paths => Some("a path from the file's own folder would lead elsewhere"),
            () if after.is_none_or(|after| modules::declaration_of(change.after, &after).is_none()) => {
                Some("no `mod` would lead to the file")
            }
            () => None,
        }
    }

    fn module_renames(&self) -> Option<&dyn ModuleRenames> {
        Some(self)
    }
}

impl ModuleRenames for Rust {
    fn file_at(&self, path: &Path) -> Option<PathBuf> {
        let files = [path.to_owned(), path.join("mod.rs"), path.with_extension("rs")];
        files.into_iter().find(|file| file.extension().is_some_and(|ending| ending == "rs") && file.is_file())
    }

    fn name_of<'a>(&self, file: &'a Path) -> Option<&'a str> {
        if file.ends_with("mod.rs") { file.parent()?.file_name() } else { file.file_stem() }?.to_str()
    }

    fn is_same_module(&self, from: &Path, to: &Path) -> bool {
        let is_nested = |flat: &Path, nested: &Path| {
            flat.extension().is_some_and(|ending| ending == "rs") && flat.with_extension("").join("mod.rs") == nested
        };
        is_nested(from, to) || is_nested(to, from)
    }

    fn moves(&self, file: &Path, new: &str) -> Vec<(PathBuf, PathBuf)> {
        let is_in_folder = file.ends_with("mod.rs");
        let folder = if is_in_folder { file.parent().unwrap_or(file).to_owned() } else { file.with_extension("") };
        let of_file = (!is_in_folder).then(|| (file.to_owned(), file.with_file_name(format!("{new}.rs"))));
        of_file.into_iter().chain(folder.is_dir().then(|| (folder.clone(), folder.with_file_name(new)))).collect()
    }

    fn refusal(&self) -> &'static str {
        "that is no Rust module which a `mod` declares by its name"
    }
}
