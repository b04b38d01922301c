//! The packages that manifests declare: what each is called, and what it depends on.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex::Regex;
use rustc_hash::FxHashMap;

use super::{Resolver, Source};
use crate::base::text::pattern;
use crate::lang::{Language, Supplier};
use crate::workspace::{File, Roots};

#[derive(Debug)]
pub struct Package {
    pub family: Language,
    pub root: PathBuf,
    /// As its manifest spells it, or else the name of its folder.
    pub name: String,
    pub version: Option<String>,
    /// The requirement on each dependency, by its [`normal_name`] name.
    requires: FxHashMap<String, String>,
    /// Where it takes those from that are not the registry's, by the same names, each with the folder that says so.
    pub(super) suppliers: FxHashMap<String, (Supplier, PathBuf)>,
    /// No registry has it.
    pub is_private: bool,
    /// None of its manifests can be read, so it may depend on anything.
    pub is_broken: bool,
}

/// The packages of one family.
pub(super) struct PackageDirectory {
    by_root: Roots<Arc<Package>>,
    by_name: FxHashMap<String, Vec<Arc<Package>>>,
}

impl Package {
    /// The version of `other` that this asks for.
    pub fn requirement(&self, other: &Package) -> Option<&str> {
        self.requires.get(&normal_name(&other.name)).map(String::as_str)
    }

    pub fn dependencies(&self) -> impl Iterator<Item = &str> {
        self.requires.keys().map(String::as_str)
    }

    pub fn is_called(&self, name: &str) -> bool {
        self.name == name || normal_letters(&self.name).eq(normal_letters(name))
    }
}

#[derive(Clone, Copy)]
pub struct Packages<'a> {
    pub(super) resolver: &'a Resolver,
}

impl Packages<'_> {
    /// The package of the nearest manifest in the file's repo.
    pub fn of(self, source: &Source) -> Option<Arc<Package>> {
        self.at(source.path(), source.family().filter(|_| !source.is_foreign())?)
    }

    pub fn at(self, path: &Path, family: Language) -> Option<Arc<Package>> {
        let (directory, repo) = (self.directory(family), &self.resolver.snapshot.repo_of(path).root);
        let (package, length) = directory.by_root.around(path.parent()?)?;
        (length >= repo.as_os_str().len()).then(|| Arc::clone(package))
    }

    /// Whether two files belong to one package, or to one repo where neither has a package.
    pub fn are_shared(self, a: &Source, b: &Source) -> bool {
        let home = |source: &Source| {
            self.of(source)
                .map_or_else(|| self.resolver.snapshot.repo_of(source.path()).root.clone(), |it| it.root.clone())
                .into_os_string()
        };
        a == b || home(a) == home(b)
    }

    /// Whether the file's package requires one of this name, and no repo of the workspace has that.
    pub fn is_third_party(self, source: &Source, name: &str) -> bool {
        let requires =
            |it: Arc<Package>| it.requires.contains_key(&normal_name(name)) && self.called(it.family, name).is_empty();
        self.of(source).is_some_and(requires)
    }

    /// The manifest that would name the package around `path`, if it cannot be parsed.
    pub fn broken_manifest_around(self, path: &Path) -> Option<PathBuf> {
        let family = Language::from_path(path)?.family();
        let name = family.packaging.manifests().first()?;
        let file = self
            .resolver
            .snapshot
            .ancestors(path)
            .find_map(|folder| self.resolver.snapshot.file(&folder.join(name)))?;
        family
            .packaging
            .parse(name, self.resolver.snapshot.read(file).ok()?.as_str())
            .is_none()
            .then(|| file.path.to_path_buf())
    }

    pub fn called(self, family: Language, name: &str) -> Vec<Arc<Package>> {
        self.directory(family).by_name.get(&normal_name(name)).cloned().unwrap_or_default()
    }

    /// The packages of any family that a user may mean by `name`, which for Maven can leave out the group.
    pub fn known_as(self, name: &str) -> Vec<Arc<Package>> {
        let all = self.all().into_iter();
        all.filter(|package| package.is_called(name) || package.name.rsplit(':').next() == Some(name)).collect()
    }

    pub fn all(self) -> Vec<Arc<Package>> {
        Language::families()
            .filter(|family| !family.packaging.manifests().is_empty())
            .flat_map(|family| self.of_family(family))
            .collect()
    }

    pub fn of_family(self, family: Language) -> Vec<Arc<Package>> {
        let mut packages: Vec<_> = self.directory(family).by_root.values().cloned().collect();
        packages.sort_by(|a, b| a.root.cmp(&b.root));
        packages
    }

    fn directory(self, family: Language) -> Arc<PackageDirectory> {
        self.resolver.tables.packages.get_or(family, || {
            let names = family.packaging.manifests();
            let mut files: Vec<_> = self.resolver.snapshot.files_named(names).collect();
            files.sort_by_key(|file| (file.path.parent(), names.iter().position(|name| *name == file.name())));
            let folders = files.chunk_by(|a, b| a.path.parent() == b.path.parent());
            let mut packages: Vec<_> = folders.filter_map(|files| self.read_package(family, files)).collect();
            self.apply_overrides(family, &mut packages);
            let packages: Vec<_> = packages.into_iter().map(Arc::new).collect();
            let mut by_name: FxHashMap<_, Vec<_>> = FxHashMap::default();
            for package in &packages {
                by_name.entry(normal_name(&package.name)).or_default().push(Arc::clone(package));
            }
            Arc::new(PackageDirectory {
                by_root: packages.iter().map(|it| (&it.root, Arc::clone(it))).collect(),
                by_name,
            })
        })
    }

    /// `files` are the manifests of one folder.
    fn read_package(self, family: Language, files: &[&Arc<File>]) -> Option<Package> {
        let root = files[0].path.parent()?;
        let read =
            |file: &&Arc<File>| family.packaging.parse(file.name(), self.resolver.read_config(&file.path)?.as_str());
        let manifests: Vec<_> = files.iter().filter_map(read).collect();
        let repo = self.resolver.snapshot.repo_of(root);
        let is_enough = |file: &&Arc<File>| family.packaging.makes_package(file.name());
        let folder =
            || Some(Path::new(root.file_name()?).display().to_string()).filter(|_| files.iter().any(is_enough));
        let name = manifests.iter().find_map(|it| it.name.clone());
        Some(Package {
            family,
            root: root.to_owned(),
            name: name.or_else(|| (repo.root == root).then(|| repo.name.clone())).or_else(folder)?,
            version: manifests.iter().find_map(|it| it.version.clone()),
            suppliers: manifests
                .iter()
                .flat_map(|it| &it.suppliers)
                .map(|(name, supplier)| (normal_name(name), (supplier.clone(), root.to_owned())))
                .collect(),
            is_broken: manifests.is_empty(),
            is_private: manifests.iter().any(|it| it.is_private),
            requires: manifests
                .into_iter()
                .rev()
                .flat_map(|it| it.requires)
                .map(|(name, it)| (normal_name(&name), without_credentials(&it)))
                .collect(),
        })
    }
}

/// Registries do not tell `Acme.SDK` from `acme_sdk`, and an index writes Maven's `a:b` as `maven/a/b`.
pub fn normal_name(name: &str) -> String {
    normal_letters(name).collect()
}

fn normal_letters(name: &str) -> impl Iterator<Item = char> {
    name.trim_start_matches("maven/").chars().flat_map(char::to_lowercase).map(|letter| match letter {
        '_' | '.' => '-',
        ':' => '/',
        letter => letter,
    })
}

/// A requirement can be a URL with a token in it, and answers show requirements.
fn without_credentials(requirement: &str) -> String {
    static SECRET: LazyLock<Regex> = LazyLock::new(|| pattern(r"(://)[^/\s]*@|\?[^#\s]*"));
    SECRET.replace_all(requirement, "$1").into_owned()
}
