//! Rust's crates and module files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::names::ResolveContext;
use super::{ImportTarget, Linkage, Module, Resolution, Resolver, Source, Unit, join};
use crate::base::model::{Language, SymbolKind};
use crate::base::text::is_among;
use crate::syntax::{Expr, Form, TextKind, TokenId};
use crate::workspace::{File, FileOrigin, shared_depth};

pub(super) static LINKAGE: Linkage = Linkage {
    resolve,
    package: |resolver, path| {
        let mut parts = path.split("::");
        let found = resolver.follow(library(resolver, parts.next()?)?, &parts.collect::<Vec<_>>());
        found.into_iter().find_map(|it| if let Resolution::Module(module) = it { Some(module) } else { None })
    },
    decide: library_in_example,
    ambient,
    unit: Unit::Listed(|resolver, path| {
        crate_of(resolver, path).map(|it| Vec::from_iter(resolver.snapshot.files_under(&it.root))).unwrap_or_default()
    }),
    originals,
    ..Linkage::NONE
};

/// Cargo unpacks a published crate into a folder called `NAME-VERSION`.
fn originals(resolver: &Resolver, copy: &File) -> Vec<Module> {
    let in_release = |folder: &Path| {
        let name = folder.file_name()?.to_str()?;
        let (at, _) = name
            .match_indices('-')
            .find(|(at, _)| name[at + 1..].split_once('.').is_some_and(|(major, _)| major.parse::<u32>().is_ok()))?;
        let below = copy.path.strip_prefix(folder).ok()?;
        let files = resolver
            .packages_called(Language::Rust, &name[..at])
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

const PRELUDE: &str =
    "std core alloc Option Some None Result Ok Err Vec String Box Default Clone Drop From Into Iterator ToString";

pub(super) struct Crate {
    root: PathBuf,
    manifest: toml::Value,
}

impl Crate {
    fn text(&self, table: &str, key: &str) -> Option<&str> {
        self.manifest.get(table)?.get(key)?.as_str()
    }

    fn is_named(&self, name: &str) -> bool {
        [self.text("lib", "name"), self.text("package", "name")].into_iter().flatten().any(|it| is_same_name(it, name))
    }

    fn library(&self, resolver: &Resolver) -> Option<Module> {
        module(resolver, [join(&self.root, self.text("lib", "path").unwrap_or("src/lib.rs"))])
    }

    /// How the manifest declares the dependency that code knows as `name`.
    fn dependency(&self, name: &str) -> Option<&toml::Value> {
        let targets =
            self.manifest.get("target").and_then(toml::Value::as_table).into_iter().flat_map(|it| it.values());
        let holders = [&self.manifest].into_iter().chain(self.manifest.get("workspace")).chain(targets);
        let tables = holders.flat_map(|it| {
            ["dependencies", "dev-dependencies", "build-dependencies"].map(|kind| it.get(kind)?.as_table())
        });
        tables.flatten().flatten().find(|(key, _)| is_same_name(key, name)).map(|(_, value)| value)
    }
}

pub fn library(resolver: &Resolver, name: &str) -> Option<Module> {
    nearest_library(resolver, &resolver.snapshot.root, name)
}

pub fn nearest_library(resolver: &Resolver, from: &Path, name: &str) -> Option<Module> {
    let named = crates(resolver).iter().rev().filter(|it| it.is_named(name));
    named.max_by_key(|it| shared_depth(&it.root, from))?.library(resolver)
}

/// The file of `mod name;`, or of `#[path = "name.rs"] mod other;`.
fn resolve(resolver: &Resolver, from: &Path, name: &str) -> ImportTarget {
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
fn library_in_example(ctx: &mut ResolveContext, source: &Arc<Source>, id: TokenId) -> Option<Vec<Resolution>> {
    let (facts, name) = (&source.facts, source.word(id));
    let is_in_example = |offset| matches!(facts.comment_or_string_at(offset), Some((_, TextKind::Comment)));
    let starts_path =
        facts[id].form == Form::Name && source.text.as_str()[facts[id].span.range().end..].starts_with("::");
    let is_bound = || facts.lookup(&facts[id], name).iter().any(|&it| is_in_example(facts[it].name.start));
    if !starts_path || !is_in_example(facts[id].span.start) || is_bound() {
        return None;
    }
    Some(vec![Resolution::Module(nearest_library(ctx.resolver, source.path(), name)?)])
}

impl Resolver {
    /// Whether a token is in the body of a macro, and means what it does there wherever the crate expands the macro.
    pub fn is_steady_in_macro(&self, source: &Arc<Source>, id: TokenId) -> bool {
        let Some(name) = macro_around(source, id).filter(|_| source.language == Some(Language::Rust)) else {
            return false;
        };
        // Only the first name of a path is looked up at the place of expansion.
        let (facts, mut head) = (&source.facts, id);
        while let Form::Member(Expr::Token(owner)) = facts[head].form
            && source.text.as_str()[..facts[head].span.range().start].ends_with("::")
        {
            head = owner;
        }
        let (word, meant) = (source.word(head), self.resolve(source, head));
        let is_argument = source.text.as_str()[..facts[head].span.range().start].ends_with('$');
        if matches!(word, "crate" | "$crate") {
            return true;
        }
        let agrees = |user: &Arc<Source>, call: TokenId| {
            let bound = user.facts.lookup(&user.facts[call], word);
            let seen = if bound.is_empty() {
                self.follow(Module::of(user), &[word])
            } else {
                ResolveContext::new(self).defs(user, &bound)
            };
            // A call in another macro's body is itself expanded somewhere else.
            seen == meant && macro_around(user, call).is_none_or(|it| it == name)
        };
        let all_agree = |user: &Arc<Source>| {
            let mut calls = user.tokens_named(name).iter().filter(|&&it| user.facts[it].def.is_none());
            calls.all(|&call| agrees(user, call))
        };
        facts[head].form == Form::Name && !is_argument && self.unit_with(source, name).iter().all(all_agree)
    }
}

fn macro_around(source: &Source, id: TokenId) -> Option<&str> {
    let facts = &source.facts;
    let mut owners = facts.around(facts[id].scope).filter_map(|scope| facts[scope].owner);
    owners.find(|&it| facts[it].kind == SymbolKind::Macro).map(|it| source.text.slice(facts[it].name))
}

fn ambient(ctx: &mut ResolveContext, source: &Arc<Source>, token: TokenId) -> Vec<Resolution> {
    let (resolver, facts, name) = (ctx.resolver, &source.facts, source.word(token));
    let owners = facts.around(facts[token].scope).filter_map(|scope| facts[scope].owner);
    let inline =
        owners.filter(|&it| facts[it].kind == SymbolKind::Module).map(|it| Resolution::Symbol(source.symbol(it)));
    let mut outwards = inline.chain([Resolution::Module(Module::of(source))]);
    let is_macro = source.text.as_str()[facts[token].span.range().end..].starts_with('!');
    match name {
        "self" => Vec::from_iter(outwards.next()),
        "super" => Vec::from_iter(outwards.nth(1).or_else(|| parent(resolver, source.path()).map(Resolution::Module))),
        "crate" | "$crate" => Vec::from_iter(crate_root(resolver, source.path()).map(Resolution::Module)),
        // A macro is in scope for all the text after it, whatever the module.
        _ if is_macro => resolver
            .namesakes(source, name)
            .into_iter()
            .filter(|it| it.kind() == SymbolKind::Macro)
            .map(Resolution::Symbol)
            .collect(),
        _ if is_among(PRELUDE, name) => vec![Resolution::Foreign],
        _ if source.text.as_str()[facts[token].span.range().end..].trim_start().starts_with(['(', '.']) => Vec::new(),
        _ => {
            let mut around = crates_around(resolver, source.path());
            let declared =
                around.clone().filter_map(|it| it.dependency(name)).find_map(|it| it.get("package")?.as_str());
            match nearest_library(resolver, source.path(), declared.unwrap_or(name)) {
                Some(library) => vec![Resolution::Module(library)],
                None => Vec::from_iter(around.any(|it| it.dependency(name).is_some()).then_some(Resolution::Foreign)),
            }
        }
    }
}

fn parent(resolver: &Resolver, path: &Path) -> Option<Module> {
    let dir = path.ancestors().nth(if path.ends_with("mod.rs") { 2 } else { 1 })?;
    module(resolver, [dir.with_extension("rs"), dir.join("mod.rs"), dir.join("lib.rs"), dir.join("main.rs")])
}

/// The top of the module tree. A file with no parent, such as an integration test, is its own crate.
fn crate_root(resolver: &Resolver, path: &Path) -> Option<Module> {
    let root = crate_of(resolver, path).map_or(&resolver.snapshot.repo_of(path).root, |it| &it.root);
    let is_root = path.ends_with("lib.rs") || path.ends_with("main.rs") || path.parent()?.ends_with("src/bin");
    let mut folders = path.ancestors().skip(1).take_while(|dir| dir.starts_with(root) && !is_root);
    folders
        .find_map(|dir| module(resolver, [dir.join("lib.rs"), dir.join("main.rs")]))
        .or_else(|| module(resolver, [path.to_owned()]))
}

fn module(resolver: &Resolver, places: impl IntoIterator<Item = PathBuf>) -> Option<Module> {
    let files: Vec<_> =
        places.into_iter().filter_map(|place| Some(Arc::clone(&resolver.snapshot.file(&place)?.path))).collect();
    (!files.is_empty()).then_some(Module { files, folders: Vec::new() })
}

fn crates(resolver: &Resolver) -> &[Crate] {
    resolver.tables.crates.get_or_init(|| {
        // A broken manifest still marks a crate, which is then named after its folder.
        let read = |file: &Arc<File>| {
            let (root, text) = (file.path.parent()?, resolver.snapshot.read(file).ok()?);
            let name = root.file_name()?.to_str()?;
            let manifest = text.as_str().parse().unwrap_or_else(|_| toml::toml! { package = { name = name } });
            Some(Crate { root: root.to_owned(), manifest: toml::Value::Table(manifest) })
        };
        let mut all: Vec<_> = resolver.snapshot.files_named(&["Cargo.toml"]).filter_map(read).collect();
        all.sort_by(|a, b| a.root.as_os_str().cmp(b.root.as_os_str()));
        all
    })
}

fn crate_of<'a>(resolver: &'a Resolver, path: &Path) -> Option<&'a Crate> {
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
