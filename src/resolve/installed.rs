//! The dependencies that are installed for a workspace: where each is, and which one a file belongs to.

use std::fs;
use std::path::{Path, PathBuf};

use super::packages::normal;
use super::{Resolver, npm};
use crate::base::model::{Installed, Language};

impl Resolver {
    /// The files and folders of the dependency that code in `dir` would get by this name.
    pub fn installed(&self, dir: &Path, name: &str) -> Vec<PathBuf> {
        if name.split('/').any(|it| it.is_empty() || it.starts_with('.')) {
            return Vec::new();
        }
        let roots = super::MANIFESTS.iter().flat_map(|(family, _)| self.packages(*family)).map(|it| it.root.clone());
        let in_project = |dir: PathBuf| {
            let ways: [&dyn Fn() -> Option<Vec<PathBuf>>; 4] = [
                &|| Some(from_npm(&dir, name)),
                &|| self.in_site_packages(&dir, name),
                &|| self.in_cargo_home(&dir, name),
                &|| self.in_go_cache(&dir, name),
            ];
            ways.iter().find_map(|way| way().filter(|it| !it.is_empty()))
        };
        let found = [dir.to_owned()].into_iter().chain(roots).find_map(in_project).unwrap_or_default();
        found.into_iter().filter_map(|it| dunce::canonicalize(it).ok()).filter(|it| self.may_read(it)).collect()
    }

    fn in_site_packages(&self, dir: &Path, name: &str) -> Option<Vec<PathBuf>> {
        let project = self.snapshot.project_of(&dir.join("_"), Language::Python);
        self.snapshot.python_environment(&project, &self.tables.env)?.site_packages().into_iter().find_map(|site| {
            let provided = || {
                let (_, files) = distributions(&site).find(|(it, _)| normal(&it.name) == normal(name))?;
                Some(files().iter().map(|it| site.join(it)).collect())
            };
            let module = site.join(name.replace('.', "/"));
            [module.with_extension("py"), module]
                .into_iter()
                .find(|it| it.exists())
                .map(|it| vec![it])
                .or_else(provided)
        })
    }

    fn in_cargo_home(&self, dir: &Path, name: &str) -> Option<Vec<PathBuf>> {
        let env = &self.tables.env;
        let lock: toml::Table =
            dir.ancestors().find_map(|it| fs::read_to_string(it.join("Cargo.lock")).ok())?.parse().ok()?;
        let is_it =
            |it: &&toml::Value| it.get("name").and_then(|it| it.as_str()).is_some_and(|it| normal(it) == normal(name));
        let packages = lock.get("package")?.as_array()?;
        // Where the lock has several versions, the workspace's own crates say which of them they use.
        let own = packages.iter().filter(|it| it.get("source").is_none());
        let used: Vec<_> = own.filter_map(|it| it.get("dependencies")?.as_array()).flatten().collect();
        let is_used = |package: &&toml::Value| {
            let fields = ["name", "version"].map(|key| package.get(key).and_then(|it| it.as_str()));
            used.iter().filter_map(|it| it.as_str()).any(|it| it.split(' ').take(2).map(Some).eq(fields))
        };
        let package = packages.iter().filter(is_it).max_by_key(is_used)?;
        let folder = format!("{}-{}", package.get("name")?.as_str()?, package.get("version")?.as_str()?);
        let home = env.get("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env.user_home()?.join(".cargo")))?;
        let registries = fs::read_dir(home.join("registry/src")).ok()?.flatten();
        Some(registries.map(|it| it.path().join(&folder).join("src")).filter(|it| it.is_dir()).take(1).collect())
    }

    fn in_go_cache(&self, dir: &Path, name: &str) -> Option<Vec<PathBuf>> {
        let env = &self.tables.env;
        let manifest = dir.ancestors().find_map(|it| fs::read_to_string(it.join("go.mod")).ok())?;
        let path = || env.get("GOPATH").map(PathBuf::from).or_else(|| Some(env.user_home()?.join("go")));
        let cache = env.get("GOMODCACHE").map(PathBuf::from).or_else(|| Some(path()?.join("pkg/mod")))?;
        let place = |line: &str| {
            let mut words = line.split_whitespace().skip_while(|it| *it == "require");
            let (module, version) = (words.next()?, words.next()?);
            let below = Path::new(name).strip_prefix(module).ok()?;
            let escaped =
                module.chars().map(|c| if c.is_uppercase() { format!("!{}", c.to_lowercase()) } else { c.to_string() });
            Some(cache.join(format!("{}@{version}", String::from_iter(escaped))).join(below)).filter(|it| it.is_dir())
        };
        Some(manifest.lines().filter_map(place).take(1).collect())
    }
}

fn from_npm(dir: &Path, name: &str) -> Vec<PathBuf> {
    let names = [name.to_owned(), format!("@types/{}", name.trim_start_matches('@').replace('/', "__"))];
    let nearest = |name| dir.ancestors().map(|it| it.join("node_modules").join(name)).find(|it| it.is_dir());
    names.iter().filter_map(nearest).collect()
}

/// The package that a file outside the workspace's own source was installed with.
pub fn installed_with(file: &Path) -> Option<Installed> {
    file.ancestors().skip(1).find_map(|dir| {
        let (name, above) = (dir.file_name()?.to_str()?, dir.parent()?);
        if name.ends_with("-packages") {
            // Several distributions can share one top folder.
            let below = file.strip_prefix(dir).ok()?;
            return distributions(dir).find(|(_, files)| files().iter().any(|it| it == below)).map(|(it, _)| it);
        }
        let is_scoped = above.file_name()?.to_str()?.starts_with('@');
        if (if is_scoped { above.parent()? } else { above }).ends_with("node_modules") {
            let manifest = npm::parse_json(&fs::read_to_string(dir.join("package.json")).ok()?).ok()?;
            return Some(Installed {
                name: manifest["name"].as_str()?.to_owned(),
                version: manifest["version"].as_str()?.to_owned(),
            });
        }
        if above.parent()?.ends_with("registry/src") {
            let manifest: toml::Table = fs::read_to_string(dir.join("Cargo.toml")).ok()?.parse().ok()?;
            let field = |key: &str| Some(manifest.get("package")?.get(key)?.as_str()?.to_owned());
            return Some(Installed { name: field("name")?, version: field("version")? });
        }
        let (last, version) = name.split_once("@v")?;
        let manifest = fs::read_to_string(dir.join("go.mod")).unwrap_or_default();
        let module = manifest.lines().find_map(|it| it.strip_prefix("module ")).unwrap_or(last);
        Some(Installed { name: module.trim().to_owned(), version: format!("v{version}") })
    })
}

/// Each Python distribution in a folder, with a way to list the source files that it put there.
fn distributions(site: &Path) -> impl Iterator<Item = (Installed, impl Fn() -> Vec<PathBuf>)> {
    fs::read_dir(site).into_iter().flatten().flatten().filter_map(|entry| {
        let folder = entry.file_name();
        let (name, version) = folder.to_str()?.strip_suffix(".dist-info")?.split_once('-')?;
        let files = move || {
            let record = fs::read_to_string(entry.path().join("RECORD")).unwrap_or_default();
            let paths = record.lines().filter_map(|it| it.split(',').next()).filter(|it| !it.starts_with(['.', '/']));
            paths.map(PathBuf::from).filter(|it| Language::from_path(it).is_some()).collect()
        };
        Some((Installed { name: name.to_owned(), version: version.to_owned() }, files))
    })
}
