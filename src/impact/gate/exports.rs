//! What a file offers to others, and which of its names lead elsewhere after a change.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::amendments::Comparer;
use super::ruling::AmendmentKind;
use crate::base::model::{Span, SymbolKind};
use crate::impact::changes::RevisedFile;
use crate::impact::sides::is_exported;
use crate::lang::TypeExport;
use crate::query::Query;
use crate::resolve::{Decl, Module, Resolution, Source};
use crate::syntax::{Flags, UnitKey, Version};

impl Comparer<'_> {
    /// Notes the names that the file passes on and that lead elsewhere now, and the heads that use such a name.
    pub(super) fn offered_names(&mut self, old: &Arc<Source>, new: &Arc<Source>, file: &RevisedFile) {
        let (before, after) = (self.sides.before.resolver, self.sides.after.resolver);
        let (was_public, is_public) = (before.packages().public_names(old), after.packages().public_names(new));
        let imported = old.top_level().filter(|(_, def)| def.kind == SymbolKind::Import).map(|(name, _)| name);
        let exported = old.facts.exports.keys().map(smol_str::SmolStr::as_str);
        let names = BTreeSet::from_iter(imported.chain(exported).chain(was_public.iter().map(String::as_str)));
        let mut rebound = BTreeSet::new();
        let (may_differ, table) = (file.is_module_changed || was_public != is_public, self.counterparts.table(old));
        let declared = BTreeSet::from_iter(table.values().filter(|symbol| symbol.is_top_level()).map(Decl::name));
        for name in names.into_iter().filter(|_| may_differ) {
            let (was, is) = (before.follow(Module::of(old), &[name]), after.follow(Module::of(new), &[name]));
            let is_withdrawn = was_public.contains(name) && !is_public.contains(name);
            if is_withdrawn || identity(&was) != identity(&is) {
                // Other files may pass it on under the name of what it led to.
                let led_to = was.iter().filter_map(Resolution::symbol).map(Decl::name).filter(|it| !it.is_empty());
                let unsettled = self.unsettled_names.entry(file.path.clone()).or_default();
                unsettled.extend(led_to.chain([name]).map(str::to_owned));
            }
            self.lost_traits(&was, &is);
            let is_lost = is_withdrawn || (identity(&is).is_empty() && was_public.contains(name));
            if is_lost && !declared.contains(name) {
                self.lost_exports.extend(file.is_offering.then(|| export_name(self.sides.before, &file.path, name)));
            }
            let is_moved = was.iter().zip(&is).any(|(was, is)| {
                was.symbol().and_then(|was| self.counterparts.of(was)).is_some_and(|moved| Some(&moved) == is.symbol())
            });
            rebound.extend((file.rebound_names.contains(name) && !is_moved).then_some(name));
        }
        for symbol in self.counterparts.table(new).values().filter(|_| !rebound.is_empty()) {
            let def = symbol.def();
            let head = Span { end: def.body.unwrap_or(def.whole.end), ..def.whole };
            if let Some((token, _)) = new.facts.tokens_in(head).find(|(token, _)| rebound.contains(new.word(*token))) {
                self.add(symbol, symbol, AmendmentKind::Terms(format!("uses another `{}`", new.word(token))));
            }
        }
    }

    /// Notes the name by which importers went for the file's package, if that has another now.
    pub(super) fn qualifier(&mut self, old: &Arc<Source>, new: &Arc<Source>) {
        let Some(qualifier) = self.sides.parsed(old).map(|file| file.rules.qualifier) else { return };
        if let Some(was) = qualifier(old).filter(|was| qualifier(new) != Some(was)) {
            self.unsettled_names.entry(old.path().to_owned()).or_default().insert(was.to_owned());
            self.lost_exports.push(export_name(self.sides.before, old.path(), was));
        }
    }

    /// Whether the file now passes on as a mere type what was a value too.
    pub(super) fn loses_values(&self, old: &Arc<Source>, new: &Arc<Source>) -> bool {
        let type_exports = |source| self.sides.parsed(source).map(|file| (file.rules.type_exports)(&file));
        let (was, is) = (type_exports(old).unwrap_or_default(), type_exports(new).unwrap_or_default());
        let is_value = |found: &Resolution| {
            found.symbol().is_none_or(|it| !matches!(it.kind(), SymbolKind::Interface | SymbolKind::Type))
        };
        is.difference(&was).any(|export| match export {
            TypeExport::Name(name) => self.sides.before.resolver.follow(Module::of(old), &[name]).iter().any(is_value),
            TypeExport::AllOf(module) => old.facts.imports.iter().any(|it| old.text.slice(*it) == module),
        })
    }

    /// The traits that a module no longer brings into scope.
    fn lost_traits(&mut self, was: &[Resolution], is: &[Resolution]) {
        for symbol in was.iter().filter_map(Resolution::symbol).filter(|_| identity(is).is_empty()) {
            self.add_for_methods(symbol, "is of a trait that a module no longer passes on");
        }
    }
}

/// `name` as an export of the package that has the file at `path`.
pub(super) fn export_name(world: &Query, path: &Path, name: &str) -> String {
    let family = crate::lang::Language::from_path(path).map(crate::lang::Language::family);
    let package = family.and_then(|family| world.resolver.packages().at(path, family));
    format!("{}#{name}", package.as_ref().map_or(&world.snapshot.repo_of(path).name, |package| &package.name))
}

pub(super) fn is_public(world: &Query, symbol: &Decl) -> bool {
    let Source { facts, text, .. } = &*symbol.source;
    let names = UnitKey::of(facts, text, symbol.id).path;
    is_exported(world, symbol.source.path(), symbol.language(), Version { text, facts }, &names, Some(symbol.def()))
}

/// Where a name leads, in words that hold in both worlds. It is empty if that is nowhere.
pub(super) fn identity(found: &[Resolution]) -> Vec<(Option<&Path>, Vec<&str>)> {
    let places = found.iter().filter_map(|resolution| match resolution {
        Resolution::Symbol(symbol) if symbol.def().is(Flags::ALIAS) => None,
        Resolution::Symbol(symbol) => Some((Some(symbol.source.path()), symbol.path())),
        Resolution::Module(module) => Some((module.place(), Vec::new())),
        Resolution::Foreign => Some((None, Vec::new())),
        Resolution::Unknown { .. } => None,
    });
    places.collect()
}
