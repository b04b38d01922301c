//! Linkage in C and C++. A name is found by its spelling, and a header and a body declare one symbol.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::CFamily;
use crate::base::model::SymbolKind;
use crate::lang::{ImportUnit, Imports};
use crate::resolve::{Decl, ImportTarget, Module, Resolution, ResolveContext, Resolver, Source};
use crate::syntax::{Flags, ScopeKind, TokenId};
use crate::workspace::join;

/// The files of the checkouts, by the last part of their paths.
#[derive(Default)]
pub struct Headers(OnceLock<FxHashMap<SmolStr, Vec<Arc<Path>>>>);

impl Imports for CFamily {
    /// The header beside the file, or else every one whose path ends so.
    fn resolve(&self, resolver: &Resolver, from: &Path, include: &str) -> ImportTarget {
        let files = match resolver.snapshot.file(&join(from.parent().unwrap_or(from), include)) {
            Some(beside) => vec![Arc::clone(&beside.path)],
            None => files_ending_with(resolver, include),
        };
        if files.is_empty() {
            ImportTarget::Unknown
        } else {
            ImportTarget::Module(Module { files, folders: Vec::new() })
        }
    }

    /// What other files offer under the name, from the nearest namespace that has any.
    fn ambient(&self, ctx: &mut ResolveContext, source: &Arc<Source>, token: TokenId) -> Vec<Resolution> {
        let (resolver, facts) = (ctx.resolver, &source.facts);
        let around =
            facts.around(facts[token].scope).find_map(|scope| facts[scope].owner).map(|owner| source.symbol(owner));
        let here = around.as_ref().map(Decl::path).unwrap_or_default();
        let opens_namespace = source.text.as_str().contains("using namespace");
        let offered = resolver
            .namesakes(source, source.word(token))
            .into_iter()
            .filter(|it| is_shared(it) && it.owner().is_none());
        let nearness = |symbol: &Decl| {
            let path = symbol.path();
            let namespace = &path[..path.len() - 1];
            if here.starts_with(namespace) { Some(namespace.len()) } else { opens_namespace.then_some(0) }
        };
        let visible: Vec<_> = offered.filter_map(|it| Some((nearness(&it)?, it))).collect();
        let nearest = visible.iter().map(|(nearness, _)| *nearness).max();
        visible
            .into_iter()
            .filter(|(nearness, _)| Some(*nearness) == nearest)
            .map(|(_, it)| Resolution::Symbol(resolver.canonical(&it)))
            .collect()
    }

    fn unit<'a>(&self, _resolver: &'a Resolver, _path: &Path) -> ImportUnit<'a> {
        ImportUnit::Workspace
    }

    fn twins(&self, resolver: &Resolver, symbol: &Decl) -> Vec<Decl> {
        let is_value =
            |it: &Decl| !it.kind().is_type() && !matches!(it.kind(), SymbolKind::Macro | SymbolKind::Parameter);
        if !is_value(symbol)
            || symbol.source.facts.is_local(symbol.id)
            || symbol.def().is(Flags::NAMELESS)
            || symbol.name() == "main"
        {
            return Vec::new();
        }
        let is_twin = |other: &Decl| {
            let linked = Arc::ptr_eq(&other.source, &symbol.source) || (has_linkage(symbol) && has_linkage(other));
            is_value(other)
                && other.kind().is_callable() == symbol.kind().is_callable()
                && linked
                && has_same_path(symbol, other)
        };
        let mut twins = if has_linkage(symbol) {
            resolver.namesakes(&symbol.source, symbol.name())
        } else {
            symbol.source.symbols_named(symbol.name()).collect()
        };
        twins.retain(is_twin);
        // `void space::f() {}` looks like a method, and only the declaration in the namespace shows that it is none.
        let is_free = twins.iter().any(|it| it.owner().is_none());
        twins.sort_by_key(|it| (is_free && it.owner().is_some(), !defines(it), is_header(&it.source)));
        twins
    }
}

fn files_ending_with(resolver: &Resolver, end: &str) -> Vec<Arc<Path>> {
    let by_name = resolver.language_tables().c.0.get_or_init(|| {
        let mut by_name: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for file in resolver.snapshot.files() {
            by_name.entry(file.name().into()).or_default().push(Arc::clone(&file.path));
        }
        by_name
    });
    let named = end.rsplit('/').next().and_then(|name| by_name.get(name));
    named.into_iter().flatten().filter(|path| path.ends_with(end)).cloned().collect()
}

/// A member written outside its class may leave out the namespaces that its file has opened.
fn has_same_path(a: &Decl, b: &Decl) -> bool {
    let abbreviates = |short: &Decl, long: &Decl| is_out_of_line(short) && long.path().ends_with(&short.path());
    let is_class_member = |it: &Decl| it.owner().is_some() && !is_out_of_line(it);
    if is_class_member(a) && is_class_member(b) {
        a == b
    } else {
        a.path() == b.path() || abbreviates(a, b) || abbreviates(b, a)
    }
}

fn is_out_of_line(symbol: &Decl) -> bool {
    symbol.parent().is_some_and(|parent| parent.def().is(Flags::EXTENSION))
}

fn defines(symbol: &Decl) -> bool {
    let facts = &symbol.source.facts;
    let has_body = facts.declarations(symbol.id).any(|id| facts[id].body.is_some());
    has_body || (!symbol.kind().is_callable() && !symbol.def().is(Flags::EXTERN))
}

/// Whether the linker joins it with its namesakes in other files.
fn has_linkage(symbol: &Decl) -> bool {
    let facts = &symbol.source.facts;
    let in_unnamed_namespace =
        facts.around(symbol.def().scope).any(|it| facts[it].kind == ScopeKind::Namespace && facts[it].owner.is_none());
    !in_unnamed_namespace
        && (symbol.owner().is_some() || !facts.declarations(symbol.id).any(|id| facts[id].is(Flags::INTERNAL)))
}

fn is_shared(symbol: &Decl) -> bool {
    is_header(&symbol.source)
        || (has_linkage(symbol) && matches!(symbol.kind(), SymbolKind::Function | SymbolKind::Variable))
}

fn is_header(source: &Source) -> bool {
    !source.path().extension().is_some_and(|it| it.as_encoded_bytes().starts_with(b"c"))
}
