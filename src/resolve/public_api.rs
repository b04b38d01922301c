//! Lists what a package offers to those who depend on it.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Decl, Module, Package, Resolution, Resolver, Source, namespaces, npm, python, rust};
use crate::base::model::{Language, Role, SymbolKind};
use crate::syntax::{DefId, ScopeId, WHOLE_EXPORT};
use crate::workspace::FileOrigin;

pub struct PublicItem {
    /// What it is imported from.
    pub module: String,
    pub name: String,
    /// Canonical.
    pub symbol: Decl,
}

/// The modules that have been offered: files, and modules written inside one.
type Seen = FxHashSet<(Arc<Path>, Option<DefId>)>;

impl Resolver {
    /// Each symbol once, under the shortest way to import it.
    pub fn public_api(&self, package: &Package) -> Vec<PublicItem> {
        let mut offers = Vec::new();
        match package.family {
            Language::TypeScript => {
                for (subpath, module) in npm::entries(self, &package.root) {
                    let from = [&*package.name, &subpath].join("/");
                    self.offer_module(from.trim_end_matches('/'), &module, &mut offers, &mut FxHashSet::default());
                }
            }
            Language::Rust => {
                if let Some(library) = rust::nearest_library(self, &package.root, &package.name) {
                    self.offer_module(
                        &package.name.replace('-', "_"),
                        &library,
                        &mut offers,
                        &mut FxHashSet::default(),
                    );
                }
                self.offer_macros(package, &mut offers);
            }
            _ => {
                let files = self.snapshot.files_under(&package.root).iter();
                let files = files.filter(|it| {
                    it.origin == FileOrigin::Own && it.language.map(Language::family) == Some(package.family)
                });
                for source in files.filter_map(|file| self.load(file, None).ok()) {
                    if self.package_of(&source).is_some_and(|it| it.root == package.root) {
                        self.offer_file(package, &source, &mut offers);
                    }
                }
            }
        }
        offers.retain(|it| !it.symbol.source.is_foreign());
        offers.sort_by(|a, b| (a.module.len(), &a.module, &a.name).cmp(&(b.module.len(), &b.module, &b.name)));
        let mut seen = FxHashSet::default();
        offers.retain(|it| seen.insert(it.symbol.clone()));
        offers
    }

    /// What its package exports the symbol as, or the class that it is a member of.
    pub fn public_name(&self, symbol: &Decl) -> Option<String> {
        if let Some(owner) = symbol.owner() {
            let is_private = symbol.def().is(crate::syntax::Flags::PRIVATE)
                || (symbol.name().starts_with('_') && !symbol.name().ends_with("__"));
            return Some(format!(
                "{}.{}",
                self.public_name(&self.canonical(&owner)).filter(|_| !is_private)?,
                symbol.name()
            ));
        }
        let package = self.package_of(&symbol.source)?;
        let names = |offers: Vec<PublicItem>| Arc::new(offers.into_iter().map(|it| (it.symbol, it.name)).collect());
        if !matches!(package.family, Language::Python | Language::Go | Language::Java) {
            return self
                .offered
                .get_or((package.family, package.root.clone()), || names(self.public_api(&package)))
                .get(symbol)
                .cloned();
        }
        // Reading the whole package would cost more than the question. Its own file offers it, or a package above.
        let above = symbol.source.path().ancestors().skip(1).take_while(|dir| dir.starts_with(&package.root));
        let above = above.filter_map(|dir| self.load(self.snapshot.file(&dir.join("__init__.py"))?, None).ok());
        [Arc::clone(&symbol.source)].into_iter().chain(above).find_map(|source| {
            let offered = self.offered.get_or((package.family, source.path().to_owned()), || {
                let mut offers = Vec::new();
                self.offer_file(&package, &source, &mut offers);
                names(offers)
            });
            offered.get(symbol).cloned()
        })
    }

    /// The names that others may import from a file.
    pub fn names_offered_by(&self, source: &Arc<Source>) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        self.public_names(source, &mut names, &mut FxHashSet::default());
        names
    }

    /// An exported macro is at the crate's root, wherever it is written.
    fn offer_macros(&self, package: &Package, offers: &mut Vec<PublicItem>) {
        let files = self.snapshot.files_under(&package.root.join("src")).iter();
        let files = files.filter(|it| {
            it.language == Some(Language::Rust)
                && self.snapshot.read(it).is_ok_and(|it| it.as_str().contains("#[macro_export"))
        });
        for source in files.filter_map(|file| self.load(file, None).ok()) {
            let macros = source.symbols().filter(|it| it.kind() == SymbolKind::Macro && is_exported_macro(it));
            offers.extend(macros.map(|it| PublicItem {
                module: package.name.replace('-', "_"),
                name: it.name().to_owned(),
                symbol: self.canonical(&it),
            }));
        }
    }

    /// For languages whose files are importable by where they lie.
    fn offer_file(&self, package: &Package, source: &Arc<Source>, offers: &mut Vec<PublicItem>) {
        let relative = source.path().strip_prefix(&package.root).unwrap_or(source.path());
        let is_in = |folder: &str| relative.iter().any(|part| part == folder);
        let tops = source.symbols().filter(|it| it.def().scope == ScopeId::FILE && it.def().parent.is_none());
        let offer =
            |module: String, it: Decl| PublicItem { module, name: it.name().to_owned(), symbol: self.canonical(&it) };
        match package.family {
            Language::Python => {
                if let Some(module) = python::public_name(self, &package.root, source.path()) {
                    self.offer_module(&module, &Module::of(source), offers, &mut FxHashSet::default());
                }
            }
            Language::Go if !is_in("internal") && !is_in("testdata") && !source.file.name().ends_with("_test.go") => {
                let folder = relative.parent().map(Path::to_string_lossy).unwrap_or_default();
                let module = [&*package.name, &folder].join("/").trim_end_matches('/').to_owned();
                let is_program = source.facts.tokens().next().is_some_and(|(id, _)| source.word(id) == "main");
                offers.extend(
                    tops.filter(|it| !is_program && it.name().starts_with(char::is_uppercase))
                        .map(|it| offer(module.clone(), it)),
                );
            }
            Language::Java if !is_in("test") => {
                offers.extend(tops.filter(is_public).map(|it| offer(namespaces::home(&it), it)));
            }
            _ => {}
        }
    }

    fn offer_module(&self, from: &str, module: &Module, offers: &mut Vec<PublicItem>, seen: &mut Seen) {
        let Some(source) =
            module.files.first().filter(|it| seen.insert((Arc::clone(it), None))).and_then(|it| self.source_at(it))
        else {
            return;
        };
        let mut names = BTreeSet::new();
        self.public_names(&source, &mut names, &mut FxHashSet::default());
        let is_listed = |name: &str| source.tokens_named(name).iter().any(|&id| source.facts[id].role == Role::Export);
        for name in names {
            let mut resolutions = self.follow(module.clone(), &[&name]);
            if source.family() == Some(Language::Python) {
                // What a module imports from another package is for its own use, unless `__all__` has it.
                resolutions.retain(|it| {
                    it.symbol().is_some_and(|it| self.share_package(&source, &it.source) || is_listed(&name))
                });
            }
            self.offer_meanings(from, &name, resolutions, offers, seen);
        }
    }

    fn offer_meanings(
        &self,
        from: &str,
        name: &str,
        resolutions: Vec<Resolution>,
        offers: &mut Vec<PublicItem>,
        seen: &mut Seen,
    ) {
        for resolution in resolutions {
            match resolution {
                Resolution::Symbol(inline)
                    if inline.kind() == SymbolKind::Module && inline.source.family() == Some(Language::Rust) =>
                {
                    if !seen.insert((Arc::clone(&inline.source.file.path), Some(inline.id))) {
                        continue;
                    }
                    let items = inline.source.facts.defs().filter(|(_, def)| def.parent == Some(inline.id));
                    for item in items.map(|(id, _)| Decl { source: Arc::clone(&inline.source), id }).filter(is_public) {
                        let resolutions = self.follow_from(vec![Resolution::Symbol(inline.clone())], &[item.name()]);
                        self.offer_meanings(&format!("{from}::{name}"), item.name(), resolutions, offers, seen);
                    }
                }
                Resolution::Symbol(symbol) => {
                    offers.push(PublicItem {
                        module: from.to_owned(),
                        name: name.to_owned(),
                        symbol: self.canonical(&symbol),
                    });
                }
                Resolution::Module(inner) => {
                    let is_rust = inner.files.iter().any(|it| Language::from_path(it) == Some(Language::Rust));
                    self.offer_module(
                        &format!("{from}{}{name}", if is_rust { "::" } else { "#" }),
                        &inner,
                        offers,
                        seen,
                    );
                }
                _ => {}
            }
        }
    }

    fn public_names(&self, source: &Arc<Source>, names: &mut BTreeSet<String>, seen: &mut FxHashSet<Arc<Path>>) {
        if !seen.insert(Arc::clone(&source.file.path)) {
            return;
        }
        let facts = &source.facts;
        let tops =
            facts.defs().filter(|(_, def)| def.scope == ScopeId::FILE && def.parent.is_none() && !def.is_anonymous());
        let tops = tops.map(|(id, _)| Decl { source: Arc::clone(source), id });
        let listed: Vec<_> = facts
            .tokens()
            .filter(|(_, it)| it.role == Role::Export)
            .map(|(id, _)| source.word(id).to_owned())
            .collect();
        match source.family() {
            Some(Language::Python) if !listed.is_empty() => return names.extend(listed),
            Some(Language::Python) => {
                let passes_on = source.file.name().starts_with("__init__.");
                let is_public =
                    |it: &Decl| !it.name().starts_with('_') && (passes_on || it.kind() != SymbolKind::Import);
                names.extend(tops.filter(is_public).map(|it| it.name().to_owned()));
            }
            Some(Language::Rust) => names.extend(tops.filter(is_public).map(|it| it.name().to_owned())),
            _ => names.extend(
                facts
                    .exports
                    .keys()
                    .map(|name| if name == WHOLE_EXPORT { "default".to_owned() } else { name.to_string() }),
            ),
        }
        for (_, star) in facts.stars.iter().filter(|(scope, _)| *scope == ScopeId::FILE) {
            if let crate::syntax::Expr::Token(path) = *star
                && !is_said_public(source, facts[path].span.start)
                && source.family() == Some(Language::Rust)
            {
                continue;
            }
            let modules = self
                .resolve_expr(source, *star)
                .into_iter()
                .filter_map(|it| if let Resolution::Module(it) = it { Some(it) } else { None });
            let mut inner = BTreeSet::new();
            for source in modules.flat_map(|it| it.files).filter_map(|it| self.source_at(&it)) {
                self.public_names(&source, &mut inner, seen);
            }
            names.extend(inner.into_iter().filter(|name| name != "default"));
        }
    }
}

fn is_public(symbol: &Decl) -> bool {
    is_said_public(&symbol.source, symbol.def().name.start)
}

fn is_exported_macro(symbol: &Decl) -> bool {
    let before = &symbol.source.text.as_str()[..symbol.def().name.start as usize];
    let above = before.lines().rev().skip(1).map(str::trim_start).take_while(|it| it.starts_with(['#', '/']));
    let mut head = before.lines().next_back().into_iter().chain(above);
    head.any(|it| it.trim_start().starts_with("#[macro_export"))
}

/// Whether the statement that `offset` is in starts with `pub`, or has `public` among its modifiers.
fn is_said_public(source: &Source, offset: u32) -> bool {
    let before = &source.text.as_str()[..offset as usize];
    let statement = before.rsplit(';').next().unwrap_or(before);
    let line = before.rsplit('\n').next().unwrap_or(before);
    if source.family() == Some(Language::Java) {
        let head = statement.rsplit("*/").next().unwrap_or(statement);
        return head.split_whitespace().any(|word| word == "public");
    }
    // A `use` may run over several lines.
    let head =
        statement.lines().rfind(|line| line.split_whitespace().take(2).any(|word| word == "use")).unwrap_or(line);
    head.split_whitespace().any(|word| word == "pub")
}
