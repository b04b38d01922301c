//! The packages that manifests declare: what each is called, and what it depends on.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex::Regex;
use rustc_hash::FxHashMap;

use super::{Resolver, Source, npm};
use crate::base::model::Language;
use crate::workspace::{File, Roots};

/// The manifests of each family, those to believe first first.
pub const MANIFESTS: &[(Language, &[&str])] = &[
    (Language::TypeScript, &["package.json"]),
    (Language::Python, &["pyproject.toml", "setup.cfg", "setup.py", "requirements.txt"]),
    (Language::Rust, &["Cargo.toml"]),
    (Language::Go, &["go.mod"]),
    (Language::Java, &["pom.xml", "build.gradle", "build.gradle.kts"]),
];

#[derive(Debug)]
pub struct Package {
    pub family: Language,
    pub root: PathBuf,
    /// As its manifest spells it, or else the name of its folder.
    pub name: String,
    pub version: Option<String>,
    /// The requirement on each dependency, by its [`normal`] name.
    requires: FxHashMap<String, String>,
    /// The folders of the dependencies that it takes by path, by the same names.
    paths: FxHashMap<String, PathBuf>,
    /// No registry has it.
    is_private: bool,
}

/// The packages of one family.
pub(super) struct Directory {
    by_root: Roots<Arc<Package>>,
    by_name: FxHashMap<String, Vec<Arc<Package>>>,
}

#[derive(Default)]
pub struct Manifest {
    pub name: Option<String>,
    pub version: Option<String>,
    pub requires: Vec<(String, String)>,
    /// The dependencies that are taken from a folder, each with its path from the manifest.
    pub paths: Vec<(String, String)>,
    pub is_private: bool,
}

impl Package {
    /// The version of `other` that this asks for.
    pub fn requirement(&self, other: &Package) -> Option<&str> {
        self.requires.get(&normal(&other.name)).map(String::as_str)
    }

    /// Whether it depends on `other`, under that name, by its path or as an alias such as `npm:other@2`.
    pub fn requires(&self, other: &Package) -> bool {
        let is_alias = |requirement: &String| other.is_named_by(requirement);
        let by_path = || self.paths.values().any(|folder| *folder == other.root);
        self.family == other.family
            && (self.requirement(other).is_some() || self.requires.values().any(is_alias) || by_path())
    }

    /// Whether an address such as `npm:name@2/path` is of this package.
    pub fn is_named_by(&self, address: &str) -> bool {
        let rest = address.strip_prefix("npm:").and_then(|address| address.strip_prefix(&self.name));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['@', '/']))
    }

    pub fn dependencies(&self) -> impl Iterator<Item = &str> {
        self.requires.keys().map(String::as_str)
    }

    pub fn is_called(&self, name: &str) -> bool {
        normal(&self.name) == normal(name)
    }
}

impl Resolver {
    /// The package of the nearest manifest in the file's repo.
    pub fn package_of(&self, source: &Source) -> Option<Arc<Package>> {
        self.package_at(source.path(), source.family().filter(|_| !source.is_foreign())?)
    }

    pub fn package_at(&self, path: &Path, family: Language) -> Option<Arc<Package>> {
        let (directory, repo) = (self.directory(family), &self.snapshot.repo_of(path).root);
        let (package, length) = directory.by_root.around(path.parent()?)?;
        (length >= repo.as_os_str().len()).then(|| Arc::clone(package))
    }

    /// Whether two files belong to one package, or to one repo where neither has a package.
    pub fn share_package(&self, a: &Source, b: &Source) -> bool {
        let home = |it: &Source| {
            self.package_of(it)
                .map_or_else(|| self.snapshot.repo_of(it.path()).root.clone(), |it| it.root.clone())
                .into_os_string()
        };
        std::ptr::eq(a, b) || home(a) == home(b)
    }

    /// Whether the file's package requires one of this name, and no repo of the workspace has that.
    pub fn is_third_party(&self, source: &Source, name: &str) -> bool {
        let requires = |it: Arc<Package>| {
            it.requires.contains_key(&normal(name)) && self.packages_called(it.family, name).is_empty()
        };
        self.package_of(source).is_some_and(requires)
    }

    /// Whether `user` says that its dependency of this name is some other package than `provider`.
    pub fn takes_namesake(&self, user: &Package, provider: &Package) -> bool {
        let is_version =
            |requirement: &str| requirement.trim_start_matches(['^', '~', '>', '=']).starts_with(char::is_numeric);
        let is_elsewhere = |folder: &PathBuf| {
            *folder != provider.root
                && self.packages_called(provider.family, &provider.name).iter().any(|it| it.root == *folder)
        };
        user.family == provider.family
            && (user.paths.get(&normal(&provider.name)).is_some_and(is_elsewhere)
                || (provider.is_private && user.requirement(provider).is_some_and(is_version)))
    }

    /// The manifest that would name the package around `path`, if it cannot be parsed.
    pub fn broken_manifest_around(&self, path: &Path) -> Option<PathBuf> {
        let family = Language::from_path(path)?.family();
        let name = MANIFESTS.iter().find(|(it, _)| *it == family)?.1[0];
        let file = self.snapshot.ancestors(path).find_map(|folder| self.snapshot.file(&folder.join(name)))?;
        parse(name, self.snapshot.read(file).ok()?.as_str()).is_none().then(|| file.path.to_path_buf())
    }

    pub fn packages_called(&self, family: Language, name: &str) -> Vec<Arc<Package>> {
        self.directory(family).by_name.get(&normal(name)).cloned().unwrap_or_default()
    }

    /// The packages of any family that a user may mean by `name`, which for Maven can leave out the group.
    pub fn packages_known_as(&self, name: &str) -> Vec<Arc<Package>> {
        let all = MANIFESTS.iter().flat_map(|(family, _)| self.packages(*family));
        all.filter(|package| package.is_called(name) || package.name.rsplit(':').next() == Some(name)).collect()
    }

    pub fn packages(&self, family: Language) -> Vec<Arc<Package>> {
        let mut packages: Vec<_> = self.directory(family).by_root.values().cloned().collect();
        packages.sort_by(|a, b| a.root.cmp(&b.root));
        packages
    }

    fn directory(&self, family: Language) -> Arc<Directory> {
        self.tables.packages.get_or(family, || {
            let names = MANIFESTS.iter().find(|(it, _)| *it == family).map_or(&[][..], |(_, names)| names);
            let mut files: Vec<_> = self.snapshot.files_named(names).collect();
            files.sort_by_key(|file| (file.path.parent(), names.iter().position(|name| *name == file.name())));
            let folders = files.chunk_by(|a, b| a.path.parent() == b.path.parent());
            let packages: Vec<_> = folders.filter_map(|files| self.read_package(family, files)).map(Arc::new).collect();
            let mut by_name: FxHashMap<_, Vec<_>> = FxHashMap::default();
            for package in &packages {
                by_name.entry(normal(&package.name)).or_default().push(Arc::clone(package));
            }
            Arc::new(Directory { by_root: packages.iter().map(|it| (&it.root, Arc::clone(it))).collect(), by_name })
        })
    }

    /// `files` are the manifests of one folder.
    fn read_package(&self, family: Language, files: &[&Arc<File>]) -> Option<Package> {
        let root = files[0].path.parent()?;
        let read = |file: &&Arc<File>| parse(file.name(), self.snapshot.read(file).ok()?.as_str());
        let manifests: Vec<_> = files.iter().filter_map(read).collect();
        let repo = self.snapshot.repo_of(root);
        // A build folder's `package.json` and a docs folder's `requirements.txt` make no package.
        let is_enough = |file: &&Arc<File>| !matches!(file.name(), "package.json" | "requirements.txt");
        let folder =
            || Some(Path::new(root.file_name()?).display().to_string()).filter(|_| files.iter().any(is_enough));
        let name = manifests.iter().find_map(|it| it.name.clone());
        Some(Package {
            family,
            root: root.to_owned(),
            name: name.or_else(|| (repo.root == root).then(|| repo.name.clone())).or_else(folder)?,
            version: manifests.iter().find_map(|it| it.version.clone()),
            paths: manifests
                .iter()
                .flat_map(|it| &it.paths)
                .map(|(name, path)| (normal(name), super::join(root, path)))
                .collect(),
            is_private: manifests.iter().any(|it| it.is_private),
            requires: manifests
                .into_iter()
                .rev()
                .flat_map(|it| it.requires)
                .map(|(name, it)| (normal(&name), without_credentials(&it)))
                .collect(),
        })
    }
}

/// Registries do not tell `Acme.SDK` from `acme_sdk`, and an index writes Maven's `a:b` as `maven/a/b`.
pub fn normal(name: &str) -> String {
    name.trim_start_matches("maven/").to_lowercase().replace(['_', '.'], "-").replace(':', "/")
}

/// A requirement can be a URL with a token in it, and answers show requirements.
fn without_credentials(requirement: &str) -> String {
    static SECRET: LazyLock<Regex> = LazyLock::new(|| pattern(r"(://)[^/\s]*@|\?[^#\s]*"));
    SECRET.replace_all(requirement, "$1").into_owned()
}

pub fn parse(name: &str, text: &str) -> Option<Manifest> {
    Some(match name {
        "package.json" => {
            let json = npm::parse_json(text).ok()?;
            let tables = npm::DEPENDENCY_KINDS.iter().rev().filter_map(|kind| json[kind].as_object());
            let requires: Vec<_> =
                tables.flatten().filter_map(|(name, it)| Some((name.clone(), it.as_str()?.to_owned()))).collect();
            let path = |(name, it): &(String, String)| {
                Some((name.clone(), it.strip_prefix("file:").or_else(|| it.strip_prefix("link:"))?.to_owned()))
            };
            Manifest {
                name: json["name"].as_str().map(str::to_owned),
                version: json["version"].as_str().map(str::to_owned),
                paths: requires.iter().filter_map(path).collect(),
                is_private: json["private"] == true,
                requires,
            }
        }
        "Cargo.toml" | "pyproject.toml" => from_toml(&text.parse().ok()?),
        "go.mod" => {
            static MODULE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?m)^\s*module\s+"?([^\s"]+)"#));
            static REQUIRE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^\s*(?:require\s+)?(\S+)\s+(v\d\S*)"));
            static REPLACE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\S+)(?:\s+v\d\S*)?\s+=>\s+(\.\S*)"));
            let (requires, paths) = (pairs(&REQUIRE, text), pairs(&REPLACE, text));
            Manifest { name: first(&MODULE, text), requires, paths, ..Manifest::default() }
        }
        "pom.xml" => from_pom(text),
        "build.gradle" | "build.gradle.kts" => {
            static REQUIRE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"["']([\w.-]+:[\w.-]+):([^"']+)["']"#));
            Manifest { requires: pairs(&REQUIRE, text), ..Manifest::default() }
        }
        "requirements.txt" => {
            Manifest { requires: text.lines().filter_map(requirement).collect(), ..Manifest::default() }
        }
        _ => {
            static NAME: LazyLock<Regex> =
                LazyLock::new(|| pattern(r#"(?m)(?:^name\s*=\s*|\bname\s*=\s*["'])([\w.-]+)"#));
            static VERSION: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\bversion\s*=\s*["']?(\d[\w.+-]*)"#));
            let pinned = text
                .split(['"', '\'', '\n'])
                .filter_map(requirement)
                .filter(|(_, it)| it.starts_with(['>', '<', '~']) || it.starts_with("=="));
            Manifest {
                name: first(&NAME, text),
                version: first(&VERSION, text),
                requires: pinned.collect(),
                ..Manifest::default()
            }
        }
    })
}

fn from_toml(table: &toml::Table) -> Manifest {
    let poetry = table.get("tool").and_then(|tool| tool.get("poetry"));
    let own = |key: &str| {
        let mut heads = [table.get("package"), table.get("project"), poetry].into_iter().flatten();
        heads.find_map(|head| head.get(key)?.as_str()).map(str::to_owned)
    };
    let tables =
        ["dev-dependencies", "dependencies"].map(|kind| table.get(kind).or_else(|| poetry?.get(kind))?.as_table());
    let path = |(name, it): (&String, &toml::Value)| Some((name.clone(), it.get("path")?.as_str()?.to_owned()));
    let paths = tables.into_iter().flatten().flatten().filter_map(path).collect();
    let keyed = tables.into_iter().flatten().flatten().map(|(name, it)| {
        let field = |key| it.get(key).and_then(toml::Value::as_str);
        (
            field("package").unwrap_or(name).to_owned(),
            it.as_str().or(field("version")).or(field("tag")).unwrap_or_default().to_owned(),
        )
    });
    let in_project = |key| table.get("project")?.get(key);
    let groups = [table.get("dependency-groups"), in_project("optional-dependencies")];
    let groups = groups.into_iter().filter_map(|it| it?.as_table()).flat_map(toml::Table::values);
    let lists = groups.chain(in_project("dependencies")).filter_map(toml::Value::as_array);
    let listed = lists.flatten().filter_map(|it| requirement(it.as_str()?));
    Manifest {
        name: own("name"),
        version: own("version"),
        requires: keyed.chain(listed).collect(),
        paths,
        is_private: false,
    }
}

fn from_pom(text: &str) -> Manifest {
    static NESTED: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?s)<parent>.*?</parent>|<dependencies>.*</dependencies>|<build>.*</build>"));
    let tag =
        |text: &str, name: &str| Some(text.split_once(&format!("<{name}>"))?.1.split('<').next()?.trim().to_owned());
    let own = NESTED.replace_all(text, "");
    let inherited = |name: &str| tag(&own, name).or_else(|| tag(text.split_once("<parent>")?.1, name));
    let dependency = |block: &str| {
        let block = block.split("</dependency>").next()?;
        Some((
            format!("{}:{}", tag(block, "groupId")?, tag(block, "artifactId")?),
            tag(block, "version").unwrap_or_default(),
        ))
    };
    Manifest {
        name: inherited("groupId").zip(tag(&own, "artifactId")).map(|(group, artifact)| format!("{group}:{artifact}")),
        version: inherited("version"),
        requires: text.split("<dependency>").skip(1).filter_map(dependency).collect(),
        ..Manifest::default()
    }
}

/// Splits a Python requirement such as `acme-sdk[async] >=2.0 ; python_version < "4"`.
fn requirement(line: &str) -> Option<(String, String)> {
    let line = line.split([';', '#']).next()?.trim();
    let (name, rest) =
        line.split_at(line.find(|c: char| !c.is_alphanumeric() && !"._-".contains(c)).unwrap_or(line.len()));
    let version = rest.rsplit(']').next()?.trim();
    name.starts_with(char::is_alphanumeric).then(|| (name.to_owned(), version.to_owned()))
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a constant")
}

fn first(pattern: &Regex, text: &str) -> Option<String> {
    Some(pattern.captures(text)?[1].to_owned())
}

fn pairs(pattern: &Regex, text: &str) -> Vec<(String, String)> {
    pattern.captures_iter(text).map(|found| (found[1].to_owned(), found[2].to_owned())).collect()
}
