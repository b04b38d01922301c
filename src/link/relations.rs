//! Whether one repo uses another: it declares a package of that one, or imports from it.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::packages::normal;
use super::{Linker, MANIFESTS, Package, Resolution, python};
use crate::model::{Language, Span};
use crate::text::Words;
use crate::workspace::{File, Repo, Standing, is_manifest};

/// How much of a line is looked at before a name.
const LEAD_BYTES: usize = 64;

/// What stands right before the name of a module in an import that no rule of ours resolves.
static IMPORT_LEAD: LazyLock<Regex> = LazyLock::new(|| {
    let keyword = r#"(?:^|[\s;{(@])(?:import|use|using|require|alias|static|crate|function|#\s*include)\b[\s(]*["'<\\]?(?:package:)?$"#;
    Regex::new(keyword).expect("the pattern is a constant")
});

static NAMESPACE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^\s*(?:package|namespace|defmodule)\s+([\w.\\]+)").expect("the pattern is a constant")
});

/// What a repo has that others can name.
pub(super) struct Offering {
    packages: Vec<Arc<Package>>,
    /// Each is how an import from it starts in a family of languages.
    modules: BTreeSet<(Language, String)>,
}

impl Linker {
    /// Those of `providers` that `user` uses. What it has itself, it takes from no other.
    pub fn used_by<'a>(&self, user: &Repo, providers: &[&'a Repo]) -> Vec<&'a Repo> {
        let own = self.offering(user);
        let (mut used, others): (Vec<_>, Vec<_>) =
            providers.iter().copied().partition(|it| self.declares(user, &own, it));
        let offerings: Vec<_> = others.iter().map(|provider| self.offering(provider)).collect();
        let all: BTreeSet<_> = offerings.iter().flat_map(|it| it.modules.difference(&own.modules)).collect();
        let families: BTreeSet<_> = all.iter().map(|(family, _)| *family).collect();
        let is_source = |file: &&Arc<File>| file.language.is_some_and(|language| families.contains(&language.family()));
        let sources: Vec<_> = self.files_of(user).filter(is_source).collect();
        let holders = self.snapshot.scan_some(&sources, &Words::new(all.iter().map(|(_, name)| name))).found;
        for (provider, offering) in others.into_iter().zip(&offerings) {
            let imports = |family: &Language| {
                let names = offering.modules.difference(&own.modules).filter(|(of, _)| of == family);
                let words = Words::new(names.map(|(_, name)| name));
                let holders = holders.iter().filter(|file| file.language.map(Language::family) == Some(*family));
                let holders = self.snapshot.scan_some(&Vec::from_iter(holders), &words).found;
                holders.iter().any(|file| self.imports_from(file, &words, provider))
            };
            used.extend(families.iter().any(imports).then_some(provider));
        }
        used
    }

    /// Whether a manifest, an index or a link of `user` leads to `provider`.
    fn declares(&self, user: &Repo, own: &Offering, provider: &Repo) -> bool {
        let offering = self.offering(provider);
        let is_required = |package: &Arc<Package>| {
            let is_indexed = || self.packages_in_indexes(user).iter().any(|name| package.is_called(name));
            own.packages.iter().all(|it| it.family != package.family || !it.is_called(&package.name))
                && (own.packages.iter().any(|it| it.requires(package)) || is_indexed())
        };
        let is_linked = || {
            let mut links = self.snapshot.links().iter();
            links.any(|link| link.target.starts_with(&provider.root) && self.snapshot.repo_of(&link.path) == user)
        };
        offering.packages.iter().any(is_required) || is_linked() || self.has_path_to(user, provider)
    }

    /// As the `paths` of a `tsconfig.json` can have.
    fn has_path_to(&self, user: &Repo, provider: &Repo) -> bool {
        let has_path = |file: &Arc<File>| {
            let path = crate::workspace::relative(file.path.parent().unwrap_or(&user.root), &provider.root);
            let text =
                (path.starts_with("../") && !path.ends_with("..")).then(|| self.snapshot.read(file).ok()).flatten();
            text.is_some_and(|text| ["/", "\""].iter().any(|end| text.as_str().contains(&format!("{path}{end}"))))
        };
        let is_config =
            |file: &&Arc<File>| !file.is_stored() && file.name().contains("config") && is_manifest(&file.path);
        self.files_of(user).filter(is_config).any(has_path)
    }

    fn imports_from(&self, file: &Arc<File>, modules: &Words, provider: &Repo) -> bool {
        let Ok(text) = self.snapshot.read(file) else { return false };
        let lead = |name: Span| {
            let start = name.range().start;
            let lead = &text.as_str()[text.as_str().ceil_char_boundary(start.saturating_sub(LEAD_BYTES))..start];
            lead.rsplit('\n').next().unwrap_or(lead)
        };
        let mut leads = modules.find(text.as_str().as_bytes()).map(lead);
        let may_be_import: fn(&str) -> bool = match file.language.map(Language::family) {
            Some(Language::Python) => |lead| lead.contains("import ") || lead.ends_with("from "),
            Some(Language::TypeScript | Language::Go) => |lead| lead.ends_with(['"', '\'', '`', '/']),
            _ => return leads.any(|lead| IMPORT_LEAD.is_match(lead)),
        };
        let Some(source) = leads.any(may_be_import).then(|| self.load(file, None).ok()).flatten() else { return false };
        source.facts.imports.iter().map(|&span| source.text.slice(span)).any(|specifier| {
            let Resolution::Module(module) = self.resolve_import(&source, specifier) else { return false };
            // A folder that merely has the name of someone else's package is not that package.
            module.files.first().is_some_and(|path| self.snapshot.repo_of(path) == provider)
                && !self.is_third_party(&source, specifier.split('.').next().unwrap_or(specifier))
        })
    }

    fn offering(&self, repo: &Repo) -> Arc<Offering> {
        self.offerings.get_or(repo.root.clone(), || {
            let mut packages: Vec<_> = MANIFESTS.iter().flat_map(|(family, _)| self.packages(*family)).collect();
            packages.retain(|package| self.snapshot.repo_of(&package.root) == repo);
            let by_manifest = packages.iter().map(|package| match package.family {
                Language::Rust => (package.family, normal(&package.name).replace('-', "_")),
                family => (family, package.name.clone()),
            });
            let by_layout = python::top_level_modules(self, repo).map(|name| (Language::Python, name.to_owned()));
            let mut modules: BTreeSet<_> = by_manifest.chain(by_layout).collect();
            let mut folders = BTreeSet::new();
            for (file, language) in self.files_of(repo).filter_map(|file| Some((file, file.language?))) {
                let is_first = folders.insert((file.path.parent(), language));
                let name = self.module_of(file, language, repo, is_first);
                modules.extend(name.map(|name| (language.family(), name)));
            }
            Arc::new(Offering { packages, modules })
        })
    }

    /// How an import of the file starts, where no manifest says. The files of a folder share their namespace.
    fn module_of(&self, file: &File, language: Language, repo: &Repo, is_first_of_folder: bool) -> Option<String> {
        let path = file.path.strip_prefix(&repo.root).ok()?;
        let below = |folders: &[&str]| {
            let rest = path.iter().skip_while(|part| folders.iter().all(|folder| part != folder)).skip(1);
            Some(rest.collect::<std::path::PathBuf>()).filter(|rest| rest.iter().next().is_some())
        };
        let stem = |path: &Path| Some(Path::new(path.iter().next()?).file_stem()?.to_str()?.to_owned());
        match language.family() {
            Language::Python | Language::Rust | Language::Go | Language::Bash => None,
            Language::C if !path.extension()?.as_encoded_bytes().starts_with(b"h") || file.name() == "config.h" => None,
            Language::C => Some(below(&["include", "src"]).as_deref().unwrap_or(path).to_str()?.to_owned()),
            Language::Ruby | Language::Lua | Language::Swift => stem(&below(&["lib", "lua", "Sources"])?),
            Language::Java | Language::CSharp | Language::Php | Language::Elixir => {
                let text = is_first_of_folder.then(|| self.snapshot.read(file).ok())??;
                Some(NAMESPACE.captures(text.as_str())?[1].to_owned())
            }
            // A relative path to it spells its folder, and so does a package that is named after that.
            _ => Some(repo.root.file_name()?.to_str()?.to_owned()),
        }
    }

    fn files_of<'a>(&'a self, repo: &'a Repo) -> impl Iterator<Item = &'a Arc<File>> {
        let files = self.snapshot.files_under(&repo.root).iter();
        files.filter(move |file| file.standing == Standing::Own && self.snapshot.repo_of(&file.path).root == repo.root)
    }
}
