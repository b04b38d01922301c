//! The dependencies that are installed for a workspace: where each is, what it exports, and which one a file belongs to.

use std::path::{Path, PathBuf};

use super::packages::Packages;
use super::source::Decl;
use super::{Module, Resolution};
use crate::base::model::Installed;
use crate::lang::Language;

impl Packages<'_> {
    /// The files and folders of the dependency that code in `dir` would get by this name, its entry first.
    pub fn installed(self, dir: &Path, name: &str) -> Vec<PathBuf> {
        if name.split('/').any(|part| part.is_empty() || part.starts_with('.')) {
            return Vec::new();
        }
        let roots = self.all().into_iter().map(|package| package.root.clone());
        let in_project = |dir: PathBuf| {
            Language::families()
                .filter_map(|family| family.packaging.installed(self.resolver, &dir, name))
                .find(|places| !places.is_empty())
        };
        let found = [dir.to_owned()].into_iter().chain(roots).find_map(in_project).unwrap_or_default();
        found
            .into_iter()
            .filter_map(|place| dunce::canonicalize(place).ok())
            .filter(|real| self.resolver.may_read(real))
            .collect()
    }

    /// What the package at `place`, a file or a folder, offers under a name and its members.
    pub fn installed_export(self, place: &Path, names: &[String]) -> Option<Decl> {
        let in_folder = || {
            Language::families()
                .find_map(|family| family.packaging.installed_entry(place).filter(|entry| entry.is_file()))
        };
        let entry = Some(place.to_owned()).filter(|place| place.is_file()).or_else(in_folder)?;
        let found = self.resolver.within_dependencies().follow(Module::at(&entry.into()), names);
        found.iter().find_map(Resolution::symbol).cloned()
    }
}

/// The package that a file outside the workspace's own source was installed with.
pub fn installed_with(file: &Path) -> Option<Installed> {
    let told_by = |dir| Language::families().find_map(|family| family.packaging.installed_with(dir, file));
    file.ancestors().skip(1).find_map(told_by)
}
