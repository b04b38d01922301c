//! Whether one repo uses another: it declares a package of that one, or imports from it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex::Regex;
use rustc_hash::FxHashMap;

use crate::base::memo::Memo;
use crate::base::model::{Role, Span, View};
use crate::base::text::{Words, is_among};
use crate::lang::{self, Language, Manifest, RepoFile, Traits};
use crate::resolve::{ImportTarget, Module, Package, Resolver, Source, normal_name};
use crate::scip::ScipIndexes;
use crate::syntax::Plain;
use crate::workspace::{File, FileOrigin, Repo, is_manifest, is_test_path};

/// How much of a line is looked at before a name.
const LEAD_BYTES: usize = 64;

/// What stands right before the name of a module in an import that no rule of ours resolves.
static IMPORT_LEAD: LazyLock<Regex> = LazyLock::new(|| {
    let keyword = r#"(?:^|[\s;{(@])(?:import|use|using|require|alias|static|crate|function|#\s*include)\b[\s(]*["'<\\]?(?:package:)?$"#;
    Regex::new(keyword).expect("the pattern is a constant")
});

/// The same in a file that has no grammar, and imports with `from`.
static FROM_LEAD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"^\s*(?:from |cimport )$|\bfrom\s*["']$"#).expect("the pattern is a constant"));

/// What marks a file as the model for one that each user makes, as in `config.example.py`.
const SAMPLE_MARKS: &str = "example sample template default dist";

/// How an import starts in a family of languages.
type Start = (Language, String);

/// What a repo has that others can name.
struct Offering {
    packages: Vec<Arc<Package>>,
    /// The normal names of the packages that its indexes name.
    indexed: BTreeSet<String>,
    modules: BTreeSet<Start>,
    /// The top-level folders that have no module of their own, which any number of repos can share.
    namespaces: BTreeSet<Start>,
    /// The path of each source file as an import would spell it, by its last part.
    stems: FxHashMap<Start, Vec<PathBuf>>,
}

pub struct RepoUses<'a> {
    pub(super) resolver: &'a Resolver,
    pub(super) indexes: ScipIndexes<'a>,
    pub(super) known: &'a KnownUses,
}

/// What has been worked out about one revision, by the roots of the repos.
#[derive(Default)]
pub(super) struct KnownUses {
    offerings: Memo<PathBuf, Arc<Offering>>,
    /// For a user, whether it uses each provider.
    providers: Memo<PathBuf, Arc<Memo<PathBuf, bool>>>,
}

impl RepoUses<'_> {
    /// Those of `providers` that `user` uses. What it has itself, it takes from no other.
    pub fn used_by<'a>(&self, user: &Repo, providers: &[&'a Repo]) -> Vec<&'a Repo> {
        let known = self.known.providers.get_or(user.root.clone(), Arc::default);
        let new = Vec::from_iter(providers.iter().copied().filter(|provider| known.get(&provider.root).is_none()));
        if !new.is_empty() {
            let used: BTreeSet<_> = self.find_used(user, &new).into_iter().map(|provider| &provider.root).collect();
            for provider in new {
                known.insert(provider.root.clone(), used.contains(&provider.root));
            }
        }
        providers.iter().copied().filter(|provider| known.get(&provider.root) == Some(true)).collect()
    }

    fn find_used<'a>(&self, user: &Repo, providers: &[&'a Repo]) -> Vec<&'a Repo> {
        let own = self.offering(user);
        let unlisted = self.unlisted_requirements(user);
        let (mut used, others): (Vec<_>, Vec<_>) =
            providers.iter().copied().partition(|it| self.declares(user, &own, &unlisted, it));
        let offered: Vec<_> = others.iter().map(|provider| self.offered(&own, provider)).collect();
        let families: BTreeSet<_> = offered.iter().flatten().map(|(family, _)| *family).collect();
        let sources = self.files_of(user).filter(|file| {
            family_of(file, "").map_or(file.path.extension().is_none(), |family| families.contains(&family))
        });
        let all = Words::new(offered.iter().flatten().map(|(_, name)| name));
        let holders = self.resolver.snapshot.holding_among(sources, &all);
        for (provider, starts) in others.into_iter().zip(&offered).filter(|_| !holders.is_empty()) {
            let imports = |&family: &Language| {
                let words = Words::new(starts.iter().filter(|(of, _)| *of == family).map(|(_, name)| name));
                let holders = holders.iter().filter(|file| file.language.is_none_or(|it| it.family() == family));
                let holders = self.resolver.snapshot.holding_among(holders, &words);
                holders.iter().any(|file| self.imports_from(file, family, &words, provider))
            };
            let families: BTreeSet<_> = starts.iter().map(|(family, _)| *family).collect();
            used.extend(families.iter().any(imports).then_some(provider));
        }
        used
    }

    /// How the imports start by which a repo that has `own` could mean `provider`.
    fn offered(&self, own: &Offering, provider: &Repo) -> Vec<Start> {
        let offering = self.offering(provider);
        let is_not_meant = |package: &&Arc<Package>| {
            let mut users = own.packages.iter().filter(|user| user.family == package.family).peekable();
            let declares_all = users.peek().is_some() && users.all(|user| !user.is_broken);
            (declares_all && package.family.packaging.must_be_declared(package))
                || own.packages.iter().any(|user| self.resolver.packages().takes_namesake(user, package))
        };
        let namesakes: Vec<_> =
            offering.packages.iter().filter(is_not_meant).map(|package| start_of(package)).collect();
        let starts = offering.modules.difference(&own.modules).chain(&offering.namespaces);
        starts.filter(|start| !namesakes.contains(start)).cloned().collect()
    }

    /// What is required by lists that declare no package, and by manifests outside a sparse checkout or behind a link.
    fn unlisted_requirements(&self, user: &Repo) -> Vec<Manifest> {
        let (snapshot, mut manifests) = (&self.resolver.snapshot, Vec::new());
        for file in snapshot
            .unsearched()
            .iter()
            .filter(|file| !file.omission.is_intended() && snapshot.repo_of(&file.path) == user)
        {
            let name = file.path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
            manifests.extend(
                lang::family_of_manifest(name)
                    .and_then(|family| family.packaging.parse(name, &file.read(snapshot, self.resolver.env())?)),
            );
        }
        for file in self.files_of(user).filter(|file| file.language.is_none()) {
            let family = Language::families().find(|family| family.packaging.lists_dependencies(&file.path));
            manifests.extend(
                family.and_then(|family| family.packaging.parse(file.name(), snapshot.read(file).ok()?.as_str())),
            );
        }
        manifests
    }

    /// Whether a manifest, an index or a link of `user` leads to `provider`.
    fn declares(&self, user: &Repo, own: &Offering, unlisted: &[Manifest], provider: &Repo) -> bool {
        let offering = self.offering(provider);
        let is_required = |package: &Arc<Package>| {
            let is_indexed = || own.indexed.contains(&normal_name(&package.name));
            let has_namesake = |it: &Arc<Package>| {
                let is_fixture = || it.root.strip_prefix(&user.root).is_ok_and(|path| is_test_path(&path.join("_")));
                let is_vendored = || it.root.ancestors().take(3).any(|dir| it.family.projects.is_vendored(dir));
                (it.family == package.family && it.is_called(&package.name) && !is_fixture() && !is_vendored())
                    || self.resolver.packages().takes_namesake(it, package)
            };
            (own.packages.iter().any(|it| self.resolver.packages().requires(it, package))
                || unlisted.iter().any(|list| self.resolver.packages().is_listed_in(list, package))
                || is_indexed())
                && !own.packages.iter().any(has_namesake)
        };
        let is_linked = || {
            let mut links = self.resolver.snapshot.links().iter();
            links.any(|link| {
                link.target.starts_with(&provider.root) && self.resolver.snapshot.repo_of(&link.path) == user
            })
        };
        offering.packages.iter().any(is_required) || is_linked() || self.has_path_to(user, provider)
    }

    /// As the `paths` of a `tsconfig.json` can have.
    fn has_path_to(&self, user: &Repo, provider: &Repo) -> bool {
        let has_path = |file: &Arc<File>| {
            let path = crate::workspace::relative(file.path.parent().unwrap_or(&user.root), &provider.root);
            let text = (path.starts_with("../") && !path.ends_with(".."))
                .then(|| self.resolver.snapshot.read(file).ok())
                .flatten();
            text.is_some_and(|text| ["/", "\""].iter().any(|end| text.as_str().contains(&format!("{path}{end}"))))
        };
        let is_config = |file: &&Arc<File>| file.name().contains("config") && is_manifest(&file.path);
        user.view == View::Checkout && self.files_of(user).filter(is_config).any(has_path)
    }

    fn imports_from(&self, file: &Arc<File>, family: Language, modules: &Words, provider: &Repo) -> bool {
        let Ok(text) = self.resolver.snapshot.read(file) else { return false };
        if family_of(file, text.as_str()) != Some(family) {
            return false;
        }
        let lead = |name: Span| {
            let start = name.range().start;
            let lead = &text.as_str()[text.as_str().ceil_char_boundary(start.saturating_sub(LEAD_BYTES))..start];
            lead.rsplit('\n').next().unwrap_or(lead)
        };
        // An outline has lost its keywords and its quotes.
        let is_outline = file.stub().is_ok_and(|it| it.is_some());
        let mut names = modules.find(text.as_str().as_bytes());
        if file.language.is_none() && file.path.extension().is_some() {
            let is_import = |name| IMPORT_LEAD.is_match(lead(name)) || FROM_LEAD.is_match(lead(name));
            return names.any(|name| is_import(name) && !self.has_itself(file, family, text.slice(name)));
        }
        if family.packaging.may_lead_import("").is_none() {
            let imports = is_outline.then(|| self.resolver.load(file, None).ok()).flatten();
            let is_import = |name: Span| {
                IMPORT_LEAD.is_match(lead(name))
                    || imports.iter().flat_map(|source| &source.facts.imports).any(|specifier| specifier.covers(name))
            };
            let is_own =
                |name: Span| family.has(Traits::MODULES_ARE_ITEMS) && self.has_itself(file, family, text.slice(name));
            return names.any(|name| is_import(name) && !is_own(name));
        }
        let may_import = is_outline || names.any(|name| family.packaging.may_lead_import(lead(name)) == Some(true));
        may_import
            && self.resolver.load(file, None).is_ok_and(|source| self.resolves_into(&source, family, modules, provider))
    }

    fn resolves_into(&self, source: &Arc<Source>, family: Language, modules: &Words, provider: &Repo) -> bool {
        let is_provided =
            |module: &Module| module.files.first().is_some_and(|it| self.resolver.snapshot.repo_of(it) == provider);
        let takes_submodule = |namespace: &Module| {
            let names = source.facts.tokens().filter(|(_, token)| token.role == Role::Import);
            names.filter_map(|(id, _)| self.resolver.submodule(namespace, source.word(id))).any(|it| is_provided(&it))
        };
        source
            .facts
            .imports
            .iter()
            .map(|&span| source.text.slice(span))
            .filter(|specifier| modules.occur_in(specifier.as_bytes()))
            .any(|specifier| {
                let is_address = |package: &Arc<Package>| family.packaging.is_address_of(specifier, &package.name);
                let leads_there = match self.resolver.resolve_import(source, specifier) {
                    _ if self.offering(provider).packages.iter().any(is_address) => true,
                    ImportTarget::Module(module) => {
                        is_provided(&module) || (module.files.is_empty() && takes_submodule(&module))
                    }
                    ImportTarget::Unknown => {
                        family.packaging.has_search_path() && !self.modules_like(provider, family, specifier).is_empty()
                    }
                    ImportTarget::Foreign => false,
                };
                // A folder that merely has the name of someone else's package is not that package.
                leads_there
                    && !self
                        .resolver
                        .packages()
                        .is_third_party(source, specifier.split('.').next().unwrap_or(specifier))
                    && !self.has_itself(&source.file, family, specifier)
            })
    }

    /// Whether the importer's repo has a module that `specifier` may mean, by some alias or search path that we
    /// do not know. One around the importer is rather a wrapper that is named after what it imports.
    fn has_itself(&self, importer: &File, family: Language, specifier: &str) -> bool {
        let repo = self.resolver.snapshot.repo_of(&importer.path);
        let is_for_tests = |path: &Path| path.strip_prefix(&repo.root).is_ok_and(is_test_path);
        // A mock stands in for what the rest of the code really imports.
        let may_be_meant = |module: &PathBuf| {
            !stem_of(&importer.path).starts_with(module) && (is_for_tests(&importer.path) || !is_for_tests(module))
        };
        self.modules_like(repo, family, specifier).iter().any(may_be_meant)
    }

    /// The repo's modules that `specifier` would mean, if their folders were searched.
    fn modules_like(&self, repo: &Repo, family: Language, specifier: &str) -> Vec<PathBuf> {
        let spelled = PathBuf::from(family.imports.as_path(specifier));
        let (offering, last) = (self.offering(repo), spelled.file_name().unwrap_or_default());
        let is_like = |stem: &&PathBuf| {
            stem.ends_with(&spelled)
                && stem.ancestors().nth(spelled.iter().count()).is_some_and(|it| !self.is_package(family, it))
        };
        let stems = offering.stems.get(&(family, last.to_string_lossy().into_owned())).into_iter().flatten();
        stems.filter(is_like).cloned().collect()
    }

    /// Whether what is in a folder can be imported only through that folder's name.
    fn is_package(&self, family: Language, folder: &Path) -> bool {
        let own = family.files.folder_module.filter(|_| family.has(Traits::PACKAGES_RUN)).map(|stem| folder.join(stem));
        own.is_some_and(|own| self.resolver.snapshot.file(&own.with_extension(family.files.extensions[0])).is_some())
    }

    fn offering(&self, repo: &Repo) -> Arc<Offering> {
        self.known.offerings.get_or(repo.root.clone(), || {
            let mut packages: Vec<_> = self.resolver.packages().all();
            packages.retain(|package| self.resolver.snapshot.repo_of(&package.root) == repo);
            let by_layout = Language::families().flat_map(|family| {
                family.packaging.top_level_modules(self.resolver, repo).into_iter().map(move |name| (family, name))
            });
            let by_layout: BTreeSet<_> = by_layout.collect();
            let mut modules: BTreeSet<_> =
                packages.iter().map(|it| start_of(it)).chain(by_layout.iter().cloned()).collect();
            let mut folders = BTreeSet::new();
            for (file, language) in self.files_of(repo).filter_map(|file| Some((file, file.language?))) {
                let is_first_of_folder = folders.insert((file.path.parent(), language));
                let (snapshot, path) =
                    (&*self.resolver.snapshot, file.path.strip_prefix(&repo.root).unwrap_or(&file.path));
                let name = language.family().packaging.import_start_of_file(&RepoFile {
                    snapshot,
                    repo,
                    file,
                    path,
                    is_first_of_folder,
                });
                modules.extend(name.map(|name| (language.family(), name)));
            }
            let mut stems = FxHashMap::<_, Vec<_>>::default();
            for path in self.files_of(repo).map(|file| unsampled(&file.path)) {
                let Some(language) = Language::from_path(&path) else { continue };
                let stem = stem_of(&path);
                let last = stem.file_name().unwrap_or_default().to_string_lossy().into_owned();
                stems.entry((language.family(), last)).or_default().push(stem);
            }
            let namespaces = by_layout.into_iter().filter(|start| !stems.contains_key(start)).collect();
            let indexed = self.indexes.packages_in_indexes(repo).iter().map(|name| normal_name(name)).collect();
            Arc::new(Offering { packages, indexed, modules, namespaces, stems })
        })
    }

    fn files_of<'a>(&'a self, repo: &'a Repo) -> impl Iterator<Item = &'a Arc<File>> {
        let files = self.resolver.snapshot.files_under(&repo.root).iter();
        files.filter(move |file| {
            file.origin == FileOrigin::Own && self.resolver.snapshot.repo_of(&file.path).root == repo.root
        })
    }
}

/// A file's path without its ending, or that of the folder that it stands for.
fn stem_of(path: &Path) -> PathBuf {
    let stem = path.with_extension("");
    let is_folder = stem.file_name().and_then(|name| name.to_str()).is_some_and(lang::stands_for_folder);
    if is_folder { stem.parent().unwrap_or(&stem).to_owned() } else { stem }
}

/// The path that a copy gets, if the file is a sample.
fn unsampled(path: &Path) -> PathBuf {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let parts = name.split('.').enumerate().filter(|(index, part)| *index == 0 || !is_among(SAMPLE_MARKS, part));
    path.with_file_name(Vec::from_iter(parts.map(|(_, part)| part)).join("."))
}

fn family_of(file: &File, text: &str) -> Option<Language> {
    let without_grammar = || if let Plain::Source(family) = Plain::of(&file.path, "") { family } else { None };
    file.language.or_else(|| Language::from_shebang(text)).map(Language::family).or_else(without_grammar)
}

fn start_of(package: &Package) -> Start {
    (package.family, package.family.packaging.import_start(package, None))
}
