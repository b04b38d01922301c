//! Whether one repo uses another: it declares a package of that one, or imports from it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex::Regex;
use rustc_hash::FxHashMap;

use crate::base::memo::Memo;
use crate::base::model::{Language, Role, Span};
use crate::base::text::{Words, is_among};
use crate::resolve::packages::{normal, parse};
use crate::resolve::{ImportTarget, MANIFESTS, Module, Package, Resolver, Source, python};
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

/// The same in a file that has no grammar, and imports as Python or JavaScript do.
static FROM_LEAD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"^\s*(?:from |cimport )$|\bfrom\s*["']$"#).expect("the pattern is a constant"));

/// What marks a file as the model for one that each user makes, as in `config.example.py`.
const SAMPLE_MARKS: &str = "example sample template default dist";

static NAMESPACE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^\s*(?:package|namespace|defmodule)\s+([\w.\\]+)").expect("the pattern is a constant")
});

/// How an import starts in a family of languages.
type Start = (Language, String);

/// What a repo has that others can name.
pub(super) struct Offering {
    packages: Vec<Arc<Package>>,
    modules: BTreeSet<Start>,
    /// Python's top-level folders with no `__init__.py`, which any number of repos can share.
    namespaces: BTreeSet<Start>,
    /// The path of each source file as an import would spell it, by its last part.
    stems: FxHashMap<Start, Vec<PathBuf>>,
}

pub struct RepoUses<'a> {
    pub(super) resolver: &'a Resolver,
    pub(super) indexes: ScipIndexes<'a>,
    /// By each repo's root.
    pub(super) offerings: &'a Memo<PathBuf, Arc<Offering>>,
}

impl RepoUses<'_> {
    /// Those of `providers` that `user` uses. What it has itself, it takes from no other.
    pub fn used_by<'a>(&self, user: &Repo, providers: &[&'a Repo]) -> Vec<&'a Repo> {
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
        let holders = self.resolver.snapshot.scan_some(&Vec::from_iter(sources), &all).found;
        for (provider, starts) in others.into_iter().zip(&offered) {
            let imports = |&family: &Language| {
                let words = Words::new(starts.iter().filter(|(of, _)| *of == family).map(|(_, name)| name));
                let holders = holders.iter().filter(|file| file.language.is_none_or(|it| it.family() == family));
                let holders = self.resolver.snapshot.scan_some(&Vec::from_iter(holders), &words).found;
                holders.iter().any(|file| self.imports_from(file, family, &words, provider))
            };
            used.extend(families.iter().any(imports).then_some(provider));
        }
        used
    }

    /// How the imports start by which a repo that has `own` could mean `provider`.
    fn offered(&self, own: &Offering, provider: &Repo) -> Vec<Start> {
        let offering = self.offering(provider);
        let namesakes = offering
            .packages
            .iter()
            .filter(|it| own.packages.iter().any(|user| self.resolver.takes_namesake(user, it)));
        let namesakes: Vec<_> = namesakes.map(|it| start_of(it)).collect();
        let starts = offering.modules.difference(&own.modules).chain(&offering.namespaces);
        starts.filter(|start| !namesakes.contains(start)).cloned().collect()
    }

    /// What the manifests require that lie outside a sparse checkout or behind a link.
    fn unlisted_requirements(&self, user: &Repo) -> BTreeSet<String> {
        let manifests = self
            .resolver
            .snapshot
            .unsearched()
            .iter()
            .filter(|file| !file.omission.is_intended() && self.resolver.snapshot.repo_of(&file.path) == user);
        let manifests = manifests.filter_map(|file| {
            let name = MANIFESTS.iter().flat_map(|(_, names)| *names).find(|name| file.path.ends_with(name))?;
            parse(name, &file.read(&self.resolver.snapshot, self.resolver.env())?)
        });
        manifests.flat_map(|manifest| manifest.requires).map(|(name, _)| normal(&name)).collect()
    }

    /// Whether a manifest, an index or a link of `user` leads to `provider`.
    fn declares(&self, user: &Repo, own: &Offering, unlisted: &BTreeSet<String>, provider: &Repo) -> bool {
        let offering = self.offering(provider);
        let is_required = |package: &Arc<Package>| {
            let is_indexed = || self.indexes.packages_in_indexes(user).iter().any(|name| package.is_called(name));
            let has_namesake = |it: &Arc<Package>| {
                let is_fixture = || it.root.strip_prefix(&user.root).is_ok_and(|path| is_test_path(&path.join("_")));
                (it.family == package.family && it.is_called(&package.name) && !is_fixture())
                    || self.resolver.takes_namesake(it, package)
            };
            !own.packages.iter().any(has_namesake)
                && (own.packages.iter().any(|it| it.requires(package))
                    || unlisted.contains(&normal(&package.name))
                    || is_indexed())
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
        let is_config =
            |file: &&Arc<File>| !file.is_stored() && file.name().contains("config") && is_manifest(&file.path);
        self.files_of(user).filter(is_config).any(has_path)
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
        let may_be_import: fn(&str) -> bool = match family {
            Language::Python => |lead| lead.contains("import ") || lead.ends_with("from "),
            Language::TypeScript | Language::Go => |lead| lead.ends_with(['"', '\'', '`', '/', ':']),
            _ => {
                let imports = is_outline.then(|| self.resolver.load(file, None).ok()).flatten();
                let is_import = |name: Span| {
                    IMPORT_LEAD.is_match(lead(name))
                        || imports.iter().flat_map(|it| &it.facts.imports).any(|it| it.covers(name))
                };
                let is_own = |name: Span| family == Language::Rust && self.has_itself(file, family, text.slice(name));
                return names.any(|name| is_import(name) && !is_own(name));
            }
        };
        let may_import = is_outline || names.map(lead).any(may_be_import);
        may_import && self.resolver.load(file, None).is_ok_and(|source| self.resolves_into(&source, family, provider))
    }

    fn resolves_into(&self, source: &Arc<Source>, family: Language, provider: &Repo) -> bool {
        let is_provided =
            |module: &Module| module.files.first().is_some_and(|it| self.resolver.snapshot.repo_of(it) == provider);
        let takes_submodule = |namespace: &Module| {
            let names = source.facts.tokens().filter(|(_, token)| token.role == Role::Import);
            names
                .filter_map(|(id, _)| python::submodule(self.resolver, &namespace.folders, source.word(id)))
                .any(|it| is_provided(&it))
        };
        source.facts.imports.iter().map(|&span| source.text.slice(span)).any(|specifier| {
            let leads_there = match self.resolver.resolve_import(source, specifier) {
                _ if specifier.starts_with("npm:") => {
                    self.offering(provider).packages.iter().any(|it| it.is_named_by(specifier))
                }
                ImportTarget::Module(module) => {
                    is_provided(&module) || (module.files.is_empty() && takes_submodule(&module))
                }
                ImportTarget::Unknown => {
                    family == Language::Python && !self.modules_like(provider, family, specifier).is_empty()
                }
                ImportTarget::Foreign => false,
            };
            // A folder that merely has the name of someone else's package is not that package.
            leads_there
                && !self.resolver.is_third_party(source, specifier.split('.').next().unwrap_or(specifier))
                && !self.has_itself(&source.file, family, specifier)
        })
    }

    /// Whether the importer's repo has a module that `specifier` may mean, by some alias or search path that we
    /// do not know. One around the importer is rather a wrapper that is named after what it imports.
    fn has_itself(&self, importer: &File, family: Language, specifier: &str) -> bool {
        let modules = self.modules_like(self.resolver.snapshot.repo_of(&importer.path), family, specifier);
        modules.iter().any(|module| !stem_of(&importer.path).starts_with(module))
    }

    /// The repo's modules that `specifier` would mean, if their folders were searched.
    fn modules_like(&self, repo: &Repo, family: Language, specifier: &str) -> Vec<PathBuf> {
        let spelled =
            PathBuf::from(if family == Language::Python { specifier.replace('.', "/") } else { specifier.to_owned() });
        let (offering, last) = (self.offering(repo), spelled.file_name().unwrap_or_default());
        let is_like = |stem: &&PathBuf| {
            stem.ends_with(&spelled)
                && stem.ancestors().nth(spelled.iter().count()).is_some_and(|it| !self.is_python_package(it))
        };
        let stems = offering.stems.get(&(family, last.to_string_lossy().into_owned())).into_iter().flatten();
        stems.filter(is_like).cloned().collect()
    }

    fn is_python_package(&self, folder: &Path) -> bool {
        self.resolver.snapshot.file(&folder.join("__init__.py")).is_some()
    }

    fn offering(&self, repo: &Repo) -> Arc<Offering> {
        self.offerings.get_or(repo.root.clone(), || {
            let mut packages: Vec<_> =
                MANIFESTS.iter().flat_map(|(family, _)| self.resolver.packages(*family)).collect();
            packages.retain(|package| self.resolver.snapshot.repo_of(&package.root) == repo);
            let by_layout =
                python::top_level_modules(self.resolver, repo).map(|name| (Language::Python, name.to_owned()));
            let by_layout: BTreeSet<_> = by_layout.collect();
            let mut modules: BTreeSet<_> =
                packages.iter().map(|it| start_of(it)).chain(by_layout.iter().cloned()).collect();
            let mut folders = BTreeSet::new();
            for (file, language) in self.files_of(repo).filter_map(|file| Some((file, file.language?))) {
                let is_first = folders.insert((file.path.parent(), language));
                let name = self.module_of(file, language, repo, is_first);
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
            Arc::new(Offering { packages, modules, namespaces, stems })
        })
    }

    /// How an import of the file starts, where no manifest says. The files of a folder share their namespace.
    fn module_of(&self, file: &File, language: Language, repo: &Repo, is_first_of_folder: bool) -> Option<String> {
        let path = file.path.strip_prefix(&repo.root).ok()?;
        let below = |folders: &[&str]| {
            let rest = path.iter().skip_while(|part| folders.iter().all(|folder| part != folder)).skip(1);
            Some(rest.collect::<PathBuf>()).filter(|rest| rest.iter().next().is_some())
        };
        let stem = |path: &Path| Some(Path::new(path.iter().next()?).file_stem()?.to_str()?.to_owned());
        match language.family() {
            // Its manifest may have the packages in any folder.
            Language::Python if file.name() == "__init__.py" && !is_test_path(path) => {
                let package =
                    file.path.parent().filter(|it| it.parent().is_some_and(|it| !self.is_python_package(it)))?;
                Some(package.file_name()?.to_str()?.to_owned())
            }
            Language::Python | Language::Rust | Language::Go | Language::Bash => None,
            Language::C if !path.extension()?.as_encoded_bytes().starts_with(b"h") || file.name() == "config.h" => None,
            Language::C => Some(below(&["include", "src"]).as_deref().unwrap_or(path).to_str()?.to_owned()),
            Language::Ruby | Language::Lua | Language::Swift => stem(&below(&["lib", "lua", "Sources"])?),
            Language::Java | Language::CSharp | Language::Php | Language::Elixir => {
                let text = is_first_of_folder.then(|| self.resolver.snapshot.read(file).ok())??;
                Some(NAMESPACE.captures(text.as_str())?[1].to_owned())
            }
            // A relative path to it spells its folder, and so does a package that is named after that.
            _ => Some(repo.root.file_name()?.to_str()?.to_owned()),
        }
    }

    fn files_of<'a>(&'a self, repo: &'a Repo) -> impl Iterator<Item = &'a Arc<File>> {
        let files = self.resolver.snapshot.files_under(&repo.root).iter();
        files.filter(move |file| {
            file.origin == FileOrigin::Own && self.resolver.snapshot.repo_of(&file.path).root == repo.root
        })
    }
}

fn start_of(package: &Package) -> Start {
    match package.family {
        Language::Rust => (package.family, normal(&package.name).replace('-', "_")),
        family => (family, package.name.clone()),
    }
}

/// A file's path without its ending, or that of the folder that it stands for.
fn stem_of(path: &Path) -> PathBuf {
    let stem = path.with_extension("");
    let is_folder = ["__init__", "index", "mod"].iter().any(|name| stem.ends_with(name));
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
