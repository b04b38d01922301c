//! Finds the definition that a SCIP symbol stands for.

use std::sync::Arc;

use super::ScipIndexes;
use crate::base::model::Link;
use crate::base::store::List;
use crate::base::text::Words;
use crate::lang::{Indexing, Language, SymbolHome};
use crate::resolve::{Decl, Module, Package, Resolution, Source};
use crate::scip::{Pointer, ScipSymbol, Suffix, without_number};
use crate::syntax::{Expr, Flags};
use crate::workspace::{Repo, join, shared_depth};

/// How many of the files that use a built name are looked through for its import.
const MAX_IMPORTERS: usize = 8;

#[derive(Clone)]
pub(super) enum Located {
    /// Canonical, distinct, and at least one.
    Found(Vec<Decl>, Link),
    /// It belongs to a package that no repo of the workspace has.
    Foreign,
    /// It may well be in the workspace, and cannot be found there.
    Lost,
}

impl ScipIndexes<'_> {
    /// `from` is any file that `bundle` has the symbol in.
    pub(super) fn locate(&self, from: &Arc<Source>, bundle: &Arc<Pointer>, symbol: &ScipSymbol) -> Located {
        let (names, Some(family)) = (symbol.names(), from.family()) else { return Located::Lost };
        if names.is_empty() {
            return Located::Lost;
        }
        let repo = self.resolver.snapshot.repo_of(from.path());
        if let Some(found) = self.found(self.defined_in(bundle, repo, symbol), Link::Same) {
            return found;
        }
        if symbol.is_standard() {
            return Located::Foreign;
        }
        let providers = self.resolver.packages().called(family, symbol.package);
        let provider = providers.iter().rev().max_by_key(|it| shared_depth(&it.root, from.path()));
        let habits = family.indexing.map(Indexing::habits);
        // A counter in a name means nothing to another index.
        let is_counted = symbol.descriptors.iter().any(|it| it.suffix == Suffix::Meta);
        let same = provider.filter(|_| !is_counted && !habits.is_some_and(|habits| habits.mistakes_packages)).and_then(
            |provider| {
                let repo = self.resolver.snapshot.repo_of(&provider.root);
                self.bundles.of(repo).find_map(|it| self.found(self.defined_in(it, repo, symbol), Link::Same))
            },
        );
        let by_syntax = || match habits.map(|habits| habits.home) {
            Some(SymbolHome::BuiltFile) if symbol.package == "." => self.in_nameless_package(from, bundle, symbol),
            Some(SymbolHome::BuiltFile) => self.in_built_package(bundle, repo, symbol, provider.map(Arc::as_ref)),
            Some(SymbolHome::Namespace) => self.in_namespace(from, symbol),
            Some(SymbolHome::Module) | None => self.in_module(from, symbol),
        };
        let is_foreign = provider.is_none() && symbol.package != ".";
        same.or_else(by_syntax).unwrap_or(if is_foreign { Located::Foreign } else { Located::Lost })
    }

    fn found(&self, symbols: impl IntoIterator<Item = Decl>, link: Link) -> Option<Located> {
        let mut distinct = Vec::new();
        for symbol in symbols.into_iter().map(|it| self.resolver.canonical(&it)) {
            if !distinct.contains(&symbol) {
                distinct.push(symbol);
            }
        }
        (!distinct.is_empty()).then_some(Located::Found(distinct, link))
    }

    /// What the index itself defines under the symbol, where that is in the source now.
    fn defined_in(&self, bundle: &Arc<Pointer>, repo: &Repo, symbol: &ScipSymbol) -> Vec<Decl> {
        let (key, mut found) = (symbol.key(), Vec::new());
        for source in self.listed(bundle, repo, List::Definition, key) {
            let Some(occurrences) = self.occurrences_in(bundle, &source) else { continue };
            let tokens = occurrences
                .with_key(key)
                .filter(|it| it.is_definition)
                .filter_map(|it| source.facts.token_at(it.span.start));
            let mut defined: Vec<_> =
                tokens.flat_map(|token| symbols(&self.resolver.resolve(&source, token))).collect();
            if defined.is_empty() && occurrences.is_stale() {
                defined = named_in(&source, symbol);
            }
            found.extend(defined);
        }
        found
    }

    fn listed(&self, bundle: &Pointer, repo: &Repo, list: List, key: u64) -> impl Iterator<Item = Arc<Source>> {
        let files = self.bundles.shard(bundle).and_then(|shard| {
            let files = self.read_shard(bundle, shard.files_with(list, key))?;
            Some(
                files
                    .into_iter()
                    .filter_map(|it| self.resolver.snapshot.file(&repo.root.join(shard.path_of(it))))
                    .collect::<Vec<_>>(),
            )
        });
        let mut files = files.unwrap_or_default();
        files.sort_by_key(|file| &file.path);
        files.into_iter().filter_map(|file| self.resolver.load(file, None).ok())
    }

    /// For a symbol that spells the module which defines it.
    fn in_module(&self, from: &Arc<Source>, symbol: &ScipSymbol) -> Option<Located> {
        let owners = from.family()?.indexing?.module(self.resolver, from, symbol.package, &symbol.module())?;
        let in_owner = |owner: &Resolution| match owner {
            Resolution::Module(module) if symbol.implementation().is_some() => {
                let sources = module.files.iter().filter_map(|it| self.resolver.source_at(it));
                sources.flat_map(|it| named_in(&it, symbol)).collect()
            }
            owner => symbols(&self.resolver.follow_from(vec![owner.clone()], &symbol.names())),
        };
        // What a module merely imports is another symbol than the one that was meant.
        let found = owners.iter().flat_map(in_owner).filter(|it| symbol.names().last() == Some(&it.name()));
        Some(self.found(found, Link::Module).unwrap_or(Located::Lost))
    }

    fn in_namespace(&self, from: &Arc<Source>, symbol: &ScipSymbol) -> Option<Located> {
        let (names, package) = (symbol.names(), symbol.module().join("."));
        let mut tops = self.resolver.namesakes(from, names[0]);
        tops.retain(|it| it.parent().is_none() && it.language().imports.namespace_of(it).as_ref() == Some(&package));
        let found: Vec<_> = tops.iter().flat_map(|top| self.below(top, symbol)).collect();
        (!tops.is_empty()).then(|| self.found(found, Link::Module).unwrap_or(Located::Lost))
    }

    /// For a symbol that spells the file which the compiler read. That is a built one with names of its own.
    fn in_built_package(
        &self,
        bundle: &Arc<Pointer>,
        repo: &Repo,
        symbol: &ScipSymbol,
        provider: Option<&Package>,
    ) -> Option<Located> {
        if provider.is_none() && symbol.package != "." {
            return None;
        }
        let (head, link) =
            self.imported_as(bundle, repo, symbol.head_key()).map(|it| (it, Link::Export)).or_else(|| {
                let (provider, name) = (provider?, without_number(symbol.names()[0]));
                let in_package = Vec::from_iter(self.resolver.snapshot.files_under(&provider.root));
                let files = self.resolver.snapshot.scan_some(&in_package, &Words::new([name])).found;
                let sources = files
                    .iter()
                    .filter(|it| !self.resolver.is_copy(it))
                    .filter_map(|it| self.resolver.load(it, None).ok());
                let is_it = |it: &Decl| {
                    it.name() == name
                        && it.def().parent.is_none()
                        && !it.source.facts.is_local(it.id)
                        && it.source.family() == Some(provider.family)
                };
                let namesakes = sources.flat_map(|it| it.symbols().filter(is_it).collect::<Vec<_>>());
                let Located::Found(namesakes, _) = self.found(namesakes, Link::Unique)? else { return None };
                // An entry may be a bundle, in which a name says nothing of the file that it came from.
                let mirror = provider.family.indexing?.source_of_built(
                    self.resolver,
                    &provider.root,
                    &join(&provider.root, &symbol.module().join("/")),
                );
                let is_mirror = |it: &&Decl| mirror.as_ref().is_some_and(|(module, _)| module.runs(it.source.path()));
                match (namesakes.iter().find(is_mirror), &namesakes[..]) {
                    (Some(mirrored), [_]) => Some((mirrored.clone(), Link::Mirror)),
                    (Some(mirrored), _) if mirror.as_ref().is_some_and(|(_, is_entry)| !is_entry) => {
                        Some((mirrored.clone(), Link::Mirror))
                    }
                    (_, [only]) => Some((only.clone(), Link::Unique)),
                    _ => None,
                }
            })?;
        self.found(self.below(&head, symbol), link)
    }

    /// A manifest with no name in a build folder hides the package's. Unless an import gives it back, the
    /// symbol is inferred to be that of the one dependency in the workspace that defines it.
    fn in_nameless_package(&self, from: &Arc<Source>, bundle: &Arc<Pointer>, symbol: &ScipSymbol) -> Option<Located> {
        let repo = self.resolver.snapshot.repo_of(from.path());
        self.in_built_package(bundle, repo, symbol, None).or_else(|| {
            let own = self.resolver.packages().of(from)?;
            let required =
                self.resolver.packages().of_family(own.family).into_iter().filter(|it| own.requirement(it).is_some());
            let mut located = required.filter_map(|it| self.in_built_package(bundle, repo, symbol, Some(&it)));
            let (Some(Located::Found(found, _)), None) = (located.next(), located.next()) else { return None };
            Some(Located::Found(found, Link::Unique))
        })
    }

    /// What the consumer's own import of a built name leads to.
    fn imported_as(&self, bundle: &Arc<Pointer>, repo: &Repo, head: u64) -> Option<Decl> {
        self.listed(bundle, repo, List::Import, head).take(MAX_IMPORTERS).find_map(|source| {
            let occurrences = self.occurrences_in(bundle, &source).filter(|it| !it.imports_changed)?;
            let mut tokens = occurrences.with_key(head).filter_map(|it| source.facts.token_at(it.span.start));
            tokens.find_map(|token| {
                symbols(&self.resolver.resolve(&source, token)).into_iter().find(|it| !it.def().is(Flags::MEMBER))
            })
        })
    }

    /// The member of `head` that the symbol's further names lead to.
    fn below(&self, head: &Decl, symbol: &ScipSymbol) -> Vec<Decl> {
        let names = symbol.names();
        let follow =
            |names: &[&str]| symbols(&self.resolver.follow_from(vec![Resolution::Symbol(head.clone())], names));
        match (follow(&names[1..]), symbol.last().suffix) {
            (found, _) if found.is_empty() && symbol.is_constructor() => follow(&names[1..names.len() - 1]),
            (_, Suffix::Parameter) if names.len() > 1 => {
                follow(&names[1..names.len() - 1]).iter().flat_map(|it| it.parameters(names[names.len() - 1])).collect()
            }
            (found, _) => found,
        }
    }
}

fn symbols(resolutions: &[Resolution]) -> Vec<Decl> {
    resolutions.iter().filter_map(Resolution::symbol).cloned().collect()
}

/// The definitions in one file that have the symbol's names, and its trait if it has one.
fn named_in(source: &Arc<Source>, symbol: &ScipSymbol) -> Vec<Decl> {
    let (names, for_trait) = (symbol.names(), symbol.implementation().and_then(|(_, name)| name));
    let has_trait = |member: &Decl| {
        let bases =
            member.owner().filter(|owner| owner.def().is(Flags::EXTENSION)).map(|owner| owner.def().bases.clone());
        let base = bases
            .into_iter()
            .flatten()
            .find_map(|it| if let Expr::Token(base) = it { Some(source.word(base)) } else { None });
        base == for_trait
    };
    source
        .symbols()
        .filter(|it| names.last() == Some(&it.name()) && it.path().ends_with(&names) && has_trait(it))
        .collect()
}

impl ScipIndexes<'_> {
    /// The workspace's symbols that a SCIP symbol may stand for, for a user who has one in hand.
    pub fn symbols_for(&self, text: &str) -> Vec<Decl> {
        let Some(symbol) = ScipSymbol::parse(text) else { return Vec::new() };
        let in_repo =
            |repo| self.bundles.of(repo).flat_map(|bundle| self.defined_in(bundle, repo, &symbol)).collect::<Vec<_>>();

        let providers: Vec<_> =
            Language::families().flat_map(|family| self.resolver.packages().called(family, symbol.package)).collect();
        let defined: Vec<_> =
            providers.iter().flat_map(|it| in_repo(self.resolver.snapshot.repo_of(&it.root))).collect();
        if !defined.is_empty() || symbol.names().is_empty() {
            return defined;
        }
        let exported = self.resolver.modules_named(symbol.package).into_iter().filter(|_| symbol.spells_built_file());
        exported.flat_map(|entry: Module| symbols(&self.resolver.follow(entry, &symbol.names()))).collect()
    }
}
