//! Lists what a package offers to those who depend on it.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::packages::{Package, Packages};
use super::source::{Decl, Source};
use super::{Module, Resolution, Resolver, derived};
use crate::base::model::SymbolKind;
use crate::lang::{Language, Traits};
use crate::syntax::{DEFAULT_EXPORT, DefId, Flags, ScopeId, Visibility};
use crate::workspace::FileId;

pub struct PublicItem {
    /// What it is imported from.
    pub module: String,
    pub name: String,
    /// Canonical.
    pub symbol: Decl,
}

impl PublicItem {
    pub fn new(resolver: &Resolver, module: String, symbol: &Decl) -> PublicItem {
        PublicItem { module, name: symbol.name().to_owned(), symbol: resolver.canonical(symbol) }
    }
}

impl Packages<'_> {
    /// Each symbol once, under the shortest way to import it.
    pub fn public_api(self, package: &Package) -> Vec<PublicItem> {
        let mut items = package.family.packaging.public_api(self.resolver, package);
        items.retain(|item| !item.symbol.source.is_foreign());
        items.sort_by(|a, b| (a.module.len(), &a.module, &a.name).cmp(&(b.module.len(), &b.module, &b.name)));
        let mut seen = FxHashSet::default();
        items.retain(|item| seen.insert(item.symbol.symbol_id()));
        items
    }

    /// What its package exports the symbol as, or the class that it is a member of.
    pub fn public_name(self, symbol: &Decl) -> Option<String> {
        let (resolver, name) = (self.resolver, symbol.name());
        if let Some(owner) = symbol.owner() {
            let is_private = symbol.def().is(Flags::PRIVATE) || (name.starts_with('_') && !name.ends_with("__"));
            return Some(format!("{}.{name}", self.public_name(&resolver.canonical(&owner)).filter(|_| !is_private)?));
        }
        let package = self.of(&symbol.source)?;
        let among = |place: &Path, items: &dyn Fn() -> Vec<PublicItem>| {
            let names = || Arc::new(items().into_iter().map(|item| (item.symbol.symbol_id(), item.name)).collect());
            resolver
                .tables
                .public_names
                .get_or(resolver, (package.family, place.to_owned()), names)
                .get(&symbol.symbol_id())
                .cloned()
        };
        let packaging = package.family.packaging;
        // Reading the whole package would cost more than the question, so it is the last resort.
        let Some(sources) = packaging.files_offering(resolver, &package, &symbol.source) else {
            return among(&package.root, &|| self.public_api(&package));
        };
        sources.iter().find_map(|source| {
            among(source.path(), &|| {
                derived::note(|reads| reads.files.push(source.file.id));
                packaging.public_items(resolver, &package, source)
            })
        })
    }

    /// The names that others may import from a file.
    pub fn public_names(self, source: &Arc<Source>) -> BTreeSet<String> {
        public_names(self.resolver, source, &mut FxHashSet::default())
    }
}

/// What can be imported from `module`, whose name is `from`, and from the modules that it offers.
pub fn items_of_module(resolver: &Resolver, from: &str, module: &Module) -> Vec<PublicItem> {
    let mut walk = ApiWalk { resolver, items: Vec::new(), seen: FxHashSet::default() };
    walk.module(from, module);
    walk.items
}

struct ApiWalk<'a> {
    resolver: &'a Resolver,
    items: Vec<PublicItem>,
    /// Files, and modules that are written inside one.
    seen: FxHashSet<(FileId, Option<DefId>)>,
}

impl ApiWalk<'_> {
    fn module(&mut self, from: &str, module: &Module) {
        let source = module.files.first().and_then(|path| self.resolver.source_at(path));
        let Some(source) = source.filter(|source| self.seen.insert((source.file.id, None))) else { return };
        let Some(language) = source.language else { return };
        for name in self.resolver.packages().public_names(&source) {
            let mut found = self.resolver.follow(module.clone(), &[&name]);
            found.retain(|found| language.packaging.passes_on(self.resolver, &source, &name, found));
            self.add(language, from, &name, found);
        }
    }

    fn add(&mut self, language: Language, from: &str, name: &str, found: Vec<Resolution>) {
        let has_paths = language.has(Traits::MODULES_ARE_ITEMS);
        let inner = || format!("{from}{}{name}", if has_paths { "::" } else { "#" });
        for resolution in found {
            match resolution {
                Resolution::Symbol(inline) if has_paths && inline.kind() == SymbolKind::Module => {
                    self.inline_module(&inner(), &inline);
                }
                Resolution::Symbol(symbol) => {
                    self.items.push(PublicItem {
                        name: name.to_owned(),
                        ..PublicItem::new(self.resolver, from.to_owned(), &symbol)
                    });
                }
                Resolution::Module(module) => self.module(&inner(), &module),
                Resolution::Foreign | Resolution::Unknown { .. } => {}
            }
        }
    }

    fn inline_module(&mut self, from: &str, module: &Decl) {
        if !self.seen.insert((module.source.file.id, Some(module.id))) {
            return;
        }
        let defs = module.source.facts.defs().map(|(_, def)| def);
        for item in defs.filter(|def| def.parent == Some(module.id) && def.visibility == Visibility::Public) {
            let name = module.source.text.slice(item.name);
            let found = self.resolver.follow_from(vec![Resolution::Symbol(module.clone())], &[name]);
            self.add(module.language(), from, name, found);
        }
    }
}

fn public_names(resolver: &Resolver, source: &Arc<Source>, seen: &mut FxHashSet<FileId>) -> BTreeSet<String> {
    let Some(language) = source.language.filter(|_| seen.insert(source.file.id)) else { return BTreeSet::new() };
    let mut names = BTreeSet::from_iter(language.packaging.public_names(source));
    let stars = source
        .facts
        .stars
        .iter()
        .filter(|(scope, star)| *scope == ScopeId::FILE && language.packaging.passes_on_star(source, *star));
    let modules = stars.flat_map(|(_, star)| resolver.resolve_expr(source, *star)).filter_map(Resolution::into_module);
    for starred in modules.flat_map(|module| module.files).filter_map(|path| resolver.source_at(&path)) {
        names.extend(public_names(resolver, &starred, seen).into_iter().filter(|name| name != DEFAULT_EXPORT));
    }
    names
}
