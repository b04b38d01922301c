//! Rust's crates and module files.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::modules::{crate_root, parent};
use super::packaging::dependencies;
use super::{RUST, Rust};
use crate::base::model::SymbolKind;
use crate::base::text::is_among;
use crate::lang::{ImportUnit, Imports};
use crate::resolve::{ImportTarget, Module, Resolution, ResolveContext, Resolver, Source};
use crate::syntax::{Form, TextKind, TokenId, TokenMarks};
use crate::workspace::{File, FileOrigin, join, shared_depth};

#[derive(Default)]
pub struct Crates(OnceLock<Vec<Crate>>);

impl Imports for Rust {
    /// The file of `mod name;`, or of `#[path = "name.rs"] mod other;`.
    fn resolve(&self, resolver: &Resolver, from: &Path, name: &str) -> ImportTarget {
        let dir = from.parent().unwrap_or(from);
        let under = |dir: &Path| module(resolver, [dir.join(format!("{name}.rs")), dir.join(name).join("mod.rs")]);
        let found = if name.contains('.') {
            module(resolver, [join(dir, name)])
        } else {
            under(&from.with_extension("")).or_else(|| under(dir))
        };
        found.map_or(ImportTarget::Unknown, ImportTarget::Module)
    }

    /// A doc example is a crate of its own, so a module of the documented file does not hide the library of that name.
    /// Nor does one in a path that starts with `::`.
    fn decide(&self, ctx: &mut ResolveContext, source: &Arc<Source>, id: TokenId) -> Option<Vec<Resolution>> {
        let (facts, name) = (&source.facts, source.word(id));
        let is_in_example = |offset| matches!(facts.comment_or_string_at(offset), Some((_, TextKind::Comment)));
        let starts_path = facts[id].form == Form::Name && facts[id].marks.contains(TokenMarks::STARTS_PATH);
        let is_bound = || facts.lookup(&facts[id], name).iter().any(|&it| is_in_example(facts[it].name.start));
        let lead = source.text.as_str()[..facts[id].span.range().start].strip_suffix("::");
        let is_absolute = lead.is_some_and(|lead| lead.ends_with([' ', '(', '<', '&']));
        if !starts_path || !(is_absolute || (is_in_example(facts[id].span.start) && !is_bound())) {
            return None;
        }
        Some(vec![Resolution::Module(nearest_library(ctx.resolver, source.path(), name)?)])
    }

    fn ambient(&self, ctx: &mut ResolveContext, source: &Arc<Source>, token: TokenId) -> Vec<Resolution> {
        let (resolver, facts, name) = (ctx.resolver, &source.facts, source.word(token));
        let owners = facts.around(facts[token].scope).filter_map(|scope| facts[scope].owner);
        let inline =
            owners.filter(|&it| facts[it].kind == SymbolKind::Module).map(|it| Resolution::Symbol(source.symbol(it)));
        let mut outwards = inline.chain([Resolution::Module(Module::of(source))]);
        let is_macro = facts[token].marks.contains(TokenMarks::IS_MACRO);
        match name {
            "self" => Vec::from_iter(outwards.next()),
            "super" => Vec::from_iter(outwards.nth(1).or_else(|| parent(resolver, source).map(Resolution::Module))),
            "crate" | "$crate" => Vec::from_iter(crate_root(resolver, source).map(Resolution::Module)),
            // A macro is in scope for all the text after it, whatever the module.
            _ if is_macro => resolver
                .namesakes(source, name)
                .into_iter()
                .filter(|it| it.kind() == SymbolKind::Macro)
                .map(Resolution::Symbol)
                .collect(),
            _ if is_among(PRELUDE, name) => vec![Resolution::Foreign],
            _ if facts[token].marks.contains(TokenMarks::IS_APPLIED) => Vec::new(),
            _ => {
                let mut around = crates_around(resolver, source.path());
                let declared =
                    around.clone().filter_map(|it| it.dependency(name)).find_map(|it| it.get("package")?.as_str());
                match nearest_library(resolver, source.path(), declared.unwrap_or(name)) {
                    Some(library) => vec![Resolution::Module(library)],
                    None => {
                        Vec::from_iter(around.any(|it| it.dependency(name).is_some()).then_some(Resolution::Foreign))
                    }
                }
            }
        }
    }

    /// Cargo unpacks a published crate into a folder called `NAME-VERSION`.
    fn originals(&self, resolver: &Resolver, copy: &File) -> Vec<Module> {
        let in_release = |folder: &Path| {
            let name = folder.file_name()?.to_str()?;
            let (at, _) = name.match_indices('-').find(|(at, _)| {
                name[at + 1..].split_once('.').is_some_and(|(major, _)| major.parse::<u32>().is_ok())
            })?;
            let below = copy.path.strip_prefix(folder).ok()?;
            let files = resolver
                .packages()
                .called(RUST, &name[..at])
                .into_iter()
                .filter_map(|it| resolver.snapshot.file(&it.root.join(below)));
            Some(files.map(|it| Module { files: vec![Arc::clone(&it.path)], folders: Vec::new() }).collect())
        };
        copy.path
            .ancestors()
            .skip(1)
            .take_while(|_| copy.origin == FileOrigin::Foreign)
            .find_map(in_release)
            .unwrap_or_default()
    }

    fn resolve_installed(&self, resolver: &Resolver, from: &Path, name: &str) -> Option<Module> {
        self.resolve(resolver, from, name).module()
    }

    fn package(&self, resolver: &Resolver, path: &str) -> Option<Module> {
        let mut parts = path.split("::");
        let found = resolver.follow(library(resolver, parts.next()?)?, &parts.collect::<Vec<_>>());
        found.into_iter().find_map(Resolution::into_module)
    }

    fn unit<'a>(&self, resolver: &'a Resolver, path: &Path) -> ImportUnit<'a> {
        ImportUnit::Files(
            crate_of(resolver, path)
                .map(|own| Vec::from_iter(resolver.snapshot.files_under(&own.root)))
                .unwrap_or_default(),
        )
    }
}

const PRELUDE: &str =
    "std core alloc Option Some None Result Ok Err Vec String Box Default Clone Drop From Into Iterator ToString";

pub(super) struct Crate {
    pub root: PathBuf,
    pub manifest: toml::Value,
}

impl Crate {
    fn text(&self, table: &str, key: &str) -> Option<&str> {
        self.manifest.get(table)?.get(key)?.as_str()
    }

    fn is_named(&self, name: &str) -> bool {
        [self.text("lib", "name"), self.text("package", "name")].into_iter().flatten().any(|it| is_same_name(it, name))
    }

    /// How the manifest declares the dependency that code knows as `name`.
    fn dependency(&self, name: &str) -> Option<&toml::Value> {
        dependencies(&self.manifest).rfind(|(key, _)| is_same_name(key, name)).map(|(_, value)| value)
    }

    /// Whether Cargo compiles the file as the top of a crate, because the manifest says so or by where it lies.
    pub fn has_target(&self, path: &Path) -> bool {
        let lists =
            ["bin", "test", "example", "bench"].into_iter().filter_map(|kind| self.manifest.get(kind)?.as_array());
        let listed = lists.flatten().filter_map(|target| target.get("path")?.as_str());
        let own =
            [self.text("lib", "path").unwrap_or("src/lib.rs"), self.text("package", "build").unwrap_or("build.rs")];
        let folder = path.ancestors().nth(if path.ends_with("main.rs") { 2 } else { 1 });
        let holds_targets = |name: &&str| folder == Some(&self.root.join(name));
        listed.chain(own).chain(["src/main.rs"]).any(|target| join(&self.root, target) == path)
            || ["src/bin", "tests", "examples", "benches"].iter().any(holds_targets)
    }

    pub fn library(&self, resolver: &Resolver) -> Option<Module> {
        module(resolver, [join(&self.root, self.text("lib", "path").unwrap_or("src/lib.rs"))])
    }
}

pub(super) fn library(resolver: &Resolver, name: &str) -> Option<Module> {
    nearest_library(resolver, &resolver.snapshot.root, name)
}

pub(super) fn nearest_library(resolver: &Resolver, from: &Path, name: &str) -> Option<Module> {
    let named = crates(resolver).iter().rev().filter(|it| it.is_named(name));
    named.max_by_key(|it| shared_depth(&it.root, from))?.library(resolver)
}

pub(super) fn module(resolver: &Resolver, places: impl IntoIterator<Item = PathBuf>) -> Option<Module> {
    let files: Vec<_> = places.into_iter().filter_map(|place| resolver.file_at(&place)).collect();
    (!files.is_empty()).then_some(Module { files, folders: Vec::new() })
}

fn crates(resolver: &Resolver) -> &[Crate] {
    resolver.language_tables().rust.0.get_or_init(|| {
        // A broken manifest still marks a crate, which is then named after its folder.
        let read = |file: &Arc<File>| {
            let (root, text) = (file.path.parent()?, resolver.read_config(&file.path)?);
            let name = root.file_name()?.to_str()?;
            let manifest = text.as_str().parse().unwrap_or_else(|_| toml::toml! { package = { name = name } });
            Some(Crate { root: root.to_owned(), manifest: toml::Value::Table(manifest) })
        };
        let mut all: Vec<_> = resolver.snapshot.files_named(&["Cargo.toml"]).filter_map(read).collect();
        all.sort_by(|a, b| a.root.as_os_str().cmp(b.root.as_os_str()));
        all
    })
}

pub(super) fn crate_of<'a>(resolver: &'a Resolver, path: &Path) -> Option<&'a Crate> {
    crates_around(resolver, path).next()
}

/// Nearest first.
fn crates_around<'a>(resolver: &'a Resolver, path: &Path) -> impl Iterator<Item = &'a Crate> + Clone {
    let all = crates(resolver);
    let at =
        |dir: &Path| all.binary_search_by_key(&dir.as_os_str(), |it| it.root.as_os_str()).ok().map(|index| &all[index]);
    path.ancestors().filter_map(at).collect::<Vec<_>>().into_iter()
}

fn is_same_name(a: &str, b: &str) -> bool {
    a.len() == b.len() && a.replace('-', "_") == b.replace('-', "_")
}
