//! A Rust module's name is that of its file and of its folder.

use std::path::{Path, PathBuf};

use super::Rust;
use crate::lang::{ModuleRenames, Moving};

impl Moving for Rust {
    fn check(&self, from: &Path, to: &Path) -> Result<(), String> {
        if from.parent() != to.parent() || from.extension() != to.extension() || from.ends_with("mod.rs") {
            return Err(
                "a Rust module can be renamed in place, by its file or its folder, but not given another parent"
                    .to_owned(),
            );
        }
        Ok(())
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
