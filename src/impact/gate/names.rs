//! Follows the names that a changed file offered, in both worlds, to find those that lead nowhere now, or elsewhere.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::amendments::Comparer;
use super::exports::{export_name, identity};
use super::ruling::Ruling;
use super::uses::RuledUse;
use crate::base::model::{Role, Span};
use crate::impact::worlds::{BothSides, source_in};
use crate::lang::{self, Language, Traits};
use crate::query::Query;
use crate::resolve::{Module, Resolution, Source};
use crate::syntax::{DEFAULT_EXPORT, Expr, Form, TokenId, WHOLE_EXPORT};

/// What a name now leads to in another's place is compared with that.
pub(super) fn follow(comparer: &mut Comparer) -> Vec<RuledUse> {
    let (sides, mut found) = (comparer.sides, Vec::new());
    for (path, names) in std::mem::take(&mut comparer.unsettled_names) {
        let Some(file) = source_in(sides.before, &path) else { continue };
        let is_gone = source_in(sides.after, &path).is_none();
        let is_nameless = is_gone || names.iter().any(|name| [DEFAULT_EXPORT, WHOLE_EXPORT].contains(&name.as_str()));
        let mut words = names.clone();
        words.retain(|name| ![DEFAULT_EXPORT, WHOLE_EXPORT].contains(&name.as_str()));
        words.extend(sides.before.resolver.spellings(&file.file).into_iter().filter(|_| is_nameless));
        for source in holding(sides, file.family(), &words) {
            let named = words.iter().flat_map(|word| source.tokens_named(word)).copied();
            let imports = source.facts.tokens().filter(|(_, token)| is_nameless && token.role == Role::Import);
            for token in BTreeSet::from_iter(named.chain(imports.map(|(token, _)| token))) {
                found.extend(of_token(comparer, &path, &source, token));
            }
            if is_gone {
                found.extend(imports_of(sides, &path, &source, &|module| module.runs(&path), &Ruling::Fits));
            }
        }
    }
    for file in &comparer.unread {
        let why = format!("{} has changed in code that only a compiler reads", sides.after.show.path(file.path()));
        found.extend(importers(sides, file, &Ruling::open(why)));
    }
    found
}

fn of_token(comparer: &mut Comparer, origin: &Path, old: &Arc<Source>, token: TokenId) -> Vec<RuledUse> {
    let (sides, word, mut found) = (comparer.sides, old.word(token), Vec::new());
    let was = sides.before.resolver.resolve(old, token);
    if identity(&was).is_empty() || old.facts[token].role == Role::Definition {
        return found;
    }
    for (source, name) in sides.carry(old, old.facts[token].span) {
        let Some(token) = source.facts.token_at(name.start) else { continue };
        let is = sides.after.resolver.resolve(&source, token);
        let may_be_made =
            || source_in(sides.after, origin).and_then(|now| sides.parsed(&now)).is_some_and(|now| now.may_make(word));
        let ruling = match (was.iter().find_map(Resolution::symbol), is.iter().find_map(Resolution::symbol)) {
            _ if identity(&is).is_empty() && may_be_made() => Ruling::open(format!("`{word}` is no longer declared")),
            _ if identity(&is).is_empty() => Ruling::Breaks(format!("`{word}` is gone")),
            _ if is_withdrawn(sides, origin, &source, token) => Ruling::Breaks(format!("`{word}` is no longer public")),
            _ if is_held_back(sides, origin, &source, token) => {
                Ruling::Breaks(format!("`{word}` no longer comes with an import of all"))
            }
            _ if identity(&is) == identity(&was) => continue,
            (Some(_), None) if has_lost_default(sides, origin) => {
                Ruling::Breaks(format!("`{word}` is no longer the default export"))
            }
            (Some(was), Some(is)) => {
                comparer.pair(was, is);
                continue;
            }
            _ => Ruling::open(format!("`{word}` now comes from elsewhere")),
        };
        found.push(ruled(sides, origin, (&source, name), ruling));
    }
    found
}

/// An import of the default then gets the whole module at best.
fn has_lost_default(sides: &BothSides, origin: &Path) -> bool {
    let has = |side, name| source_in(side, origin).is_some_and(|file| file.facts.exports.contains_key(name));
    has(sides.before, DEFAULT_EXPORT) && !has(sides.after, DEFAULT_EXPORT) && !has(sides.after, WHOLE_EXPORT)
}

/// Whether another package takes a name from a module that still has it, but for itself alone.
fn is_withdrawn(sides: &BothSides, origin: &Path, source: &Arc<Source>, token: TokenId) -> bool {
    let (resolver, word) = (sides.after.resolver, source.word(token));
    let (Form::Member(receiver), Some(file)) = (source.facts[token].form, source_in(sides.after, origin)) else {
        return false;
    };
    let is_it =
        |found: &Resolution| matches!(found, Resolution::Module(module) if module.files == Module::of(&file).files);
    file.has(Traits::MODULES_ARE_ITEMS)
        && !resolver.packages().are_shared(source, &file)
        && resolver.resolve_expr(source, receiver).iter().any(is_it)
        && !resolver.packages().public_names(&file).contains(word)
}

/// Whether a name came by a star from a module that still has it, but no longer lists it.
fn is_held_back(sides: &BothSides, origin: &Path, source: &Arc<Source>, token: TokenId) -> bool {
    let word = source.word(token);
    let offers = |side: &Query, path: &Path| {
        source_in(side, path).is_some_and(|file| side.resolver.packages().public_names(&file).contains(word))
    };
    let has_stopped = |path: &Path| offers(sides.before, path) && !offers(sides.after, path);
    let only_passed_on = |file: &Arc<Path>| {
        has_stopped(file) && source_in(sides.after, file).is_some_and(|it| it.top_level().all(|(name, _)| name != word))
    };
    let leads_to_one = |module: Expr| {
        let found = sides.after.resolver.resolve_expr(source, module);
        found.iter().any(|it| matches!(it, Resolution::Module(module) if module.files.iter().any(only_passed_on)))
    };
    source.has(Traits::EXPORTS_EVERYTHING)
        && source.has(Traits::MODULE_OBJECTS)
        && has_stopped(origin)
        && match source.facts[token].form {
            Form::Member(receiver) => leads_to_one(receiver),
            Form::Import { module, .. } => leads_to_one(Expr::Module(module)),
            Form::Name => source.facts.lookup(&source.facts[token], word).is_empty(),
            _ => false,
        }
}

/// One name of the package in each file of another repo, for a change to `file` that could concern any of them.
pub(super) fn importers(sides: &BothSides, file: &Arc<Source>, ruling: &Ruling) -> Vec<RuledUse> {
    let (resolver, snapshot) = (sides.after.resolver, sides.after.snapshot);
    let Some(package) = resolver.packages().of(file) else { return Vec::new() };
    let (home, packaging) = (snapshot.repo_of(file.path()), package.family.packaging);
    let modules = packaging.public_items(resolver, &package, file).into_iter().map(|item| Some(item.module));
    let words = modules.chain([None]).map(|module| packaging.import_start(&package, module.as_deref())).collect();
    let is_ours = |found: &Resolution| found.symbol().is_some_and(|it| it.source.path().starts_with(&package.root));
    let first_use = |source: Arc<Source>| {
        let (_, token) =
            source.facts.tokens().find(|(token, _)| resolver.resolve(&source, *token).iter().any(is_ours))?;
        Some(RuledUse { is_dangling: false, ..ruled(sides, file.path(), (&source, token.span), ruling.clone()) })
    };
    let sources = holding(sides, file.family(), &words).into_iter();
    sources.filter(|source| snapshot.repo_of(source.path()) != home).filter_map(first_use).collect()
}

/// The imports that led into the package of a changed manifest. Only a checker knows for sure which still do.
pub(super) fn shut_out(sides: &BothSides, manifest: &Path) -> Vec<RuledUse> {
    let family = manifest.file_name().and_then(|name| lang::family_of_manifest(name.to_str()?));
    let Some(package) = family.and_then(|family| sides.before.resolver.packages().at(manifest, family)) else {
        return Vec::new();
    };
    let sources = holding(sides, family, &[package.family.packaging.import_start(&package, None)].into());
    let is_ours = |module: &Module| module.place().is_some_and(|place| place.starts_with(&package.root));
    let kept = Ruling::unlikely(format!("{} has changed", sides.after.show.path(manifest)));
    let found = sources.iter().flat_map(|source| imports_of(sides, manifest, source, &is_ours, &kept));
    found.map(|ruled| RuledUse { export: package.name.clone(), ..ruled }).collect()
}

/// The imports whose module `was_it`. Those that still lead somewhere get the ruling `kept`.
fn imports_of(
    sides: &BothSides,
    origin: &Path,
    source: &Arc<Source>,
    was_it: &dyn Fn(&Module) -> bool,
    kept: &Ruling,
) -> Vec<RuledUse> {
    let rule = |&specifier: &Span| {
        let written = source.text.slice(specifier);
        let leads = |side: &Query| side.resolver.resolve_import(source, written).module();
        leads(sides.before).filter(|module| was_it(module) && !sides.is_edited(source))?;
        let ruling =
            leads(sides.after).map_or(Ruling::Breaks(format!("the module `{written}` is gone")), |_| kept.clone());
        (ruling != Ruling::Fits).then(|| ruled(sides, origin, (source, specifier), ruling))
    };
    source.facts.imports.iter().filter_map(rule).collect()
}

/// The files of the old world that have one of `words`, and are of `family`.
fn holding(sides: &BothSides, family: Option<Language>, words: &BTreeSet<String>) -> Vec<Arc<Source>> {
    let Some(family) = family.filter(|_| !words.is_empty()) else { return Vec::new() };
    let mut files = sides.before.files.of_family_holding(words, family);
    files.retain(|file| sides.before.scope.contains(&file.path));
    sides.before.files.load(&files, true)
}

pub(super) fn ruled(
    sides: &BothSides,
    origin: &Path,
    (source, name): (&Arc<Source>, Span),
    ruling: Ruling,
) -> RuledUse {
    RuledUse {
        source: Arc::clone(source),
        name,
        offset: name.start,
        ruling,
        export: export_name(sides.before, origin, source.text.slice(name)),
        origin: origin.to_owned(),
        may_name: None,
        is_dangling: true,
    }
}
