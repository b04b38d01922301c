//! Recognises symbols that are called without being named.

use std::path::Path;
use std::sync::Arc;

use super::Mention;
use super::computed::lookup_of;
use super::enums::listing_of;
use super::handed::handing_of;
use super::hierarchy::{Hierarchy, Lineage, is_shape};
use super::keywords::spread_of_data;
use super::strays::nameless_import;
use super::wrappers::wrapping_by;
use crate::base::model::{Gap, GapKind, Span, SymbolKind};
use crate::frameworks::{Frameworks, Route, RouteHandler};
use crate::lang::{DefinitionSite, Traits};
use crate::lsp::Lease;
use crate::query::Query;
use crate::resolve::{Decl, Source};
use crate::syntax::{Decorator, Expr};
use crate::workspace::is_manifest;

/// Says what may call `symbol` without naming it, if anything. `named_in` are the files that hold its names.
pub(super) fn implicit_caller(
    query: &Query,
    symbol: &Decl,
    hierarchy: &Hierarchy,
    routes: &[Route],
    mentions: &[Mention],
    named_in: &[Arc<Source>],
) -> Option<String> {
    let by_name =
        routes.iter().find(|route| matches!(&route.handler, RouteHandler::Conventional(handler) if handler == symbol));
    // A framework that lists its uses explains the decorator or the base that hands it over.
    let is_explained =
        routes.iter().any(|route| matches!(&route.handler, RouteHandler::Symbol(handler) if handler == symbol))
            || query.frameworks.account_for(symbol);
    let unexplained = || {
        by_convention(query, symbol)
            .or_else(|| as_override(query, symbol, hierarchy))
            .or_else(|| super::heirs::as_heir(query, symbol, hierarchy))
            .or_else(|| query.frameworks.entry_point(symbol))
            .or_else(|| by_name.map(|route| format!("its framework goes by its name to serve {}", route.label())))
    };
    listing_of(query, symbol)
        .or_else(|| (!is_explained).then(unexplained).flatten())
        .or_else(|| as_entry_point(symbol, mentions))
        .or_else(|| through_interface(query, symbol))
        .or_else(|| {
            symbol.language().uses.distant_caller(query.snapshot, symbol, named_in, &|path| query.show.path(path))
        })
        .or_else(|| nameless_import(query, symbol, named_in))
        .or_else(|| spread_of_data(query, symbol, hierarchy))
        .or_else(|| lookup_of(query, symbol, hierarchy, named_in))
        .or_else(|| handing_of(query, symbol, hierarchy))
}

/// Whether a runtime, a framework or a dependency is known to use `symbol`. It takes no search, as an audit does.
pub fn is_entry_point(query: &Query, symbol: &Decl) -> bool {
    let overrides = || {
        let hierarchy = Hierarchy::new(query, symbol);
        overridable(symbol, &hierarchy).is_some_and(|lineage| foreign_declarer(symbol, &hierarchy, &lineage).is_some())
    };
    (by_convention(query, symbol).is_some() || query.frameworks.entry_point(symbol).is_some() || overrides())
        && !query.frameworks.account_for(symbol)
}

fn by_convention(query: &Query, symbol: &Decl) -> Option<String> {
    let (source, facts) = (&symbol.source, &symbol.source.facts);
    let is_it = |value: &Expr| match *value {
        Expr::Token(token) => source.word(token) == symbol.name() && symbol.parent().is_none(),
        Expr::Body(body) => facts[body].owner == Some(symbol.id),
        _ => false,
    };
    let bases = symbol.def().parent.into_iter().flat_map(|parent| &facts[parent].bases);
    let decorators = facts.declarations(symbol.id).flat_map(|id| &facts[id].decorators);
    let decorators = decorators.filter(|decorator| wrapping_by(query, symbol, decorator).is_none());
    let name_of = |decorator: &Decorator| source.text.slice(decorator.name);
    let declarations = query.resolver.declarations(symbol);
    let macros: Vec<_> = declarations.iter().flat_map(|declaration| macros_before(query, declaration)).collect();
    symbol.language().uses.implicit_caller(&DefinitionSite {
        path: source.path().strip_prefix(&query.snapshot.root).unwrap_or(source.path()),
        name: symbol.name(),
        def: symbol.def(),
        exported_as: facts
            .exports
            .iter()
            .filter(|(_, values)| values.iter().any(is_it))
            .map(|(name, _)| name.as_str())
            .collect(),
        bases: bases
            .filter_map(|base| if let Expr::Token(token) = *base { Some(source.word(token)) } else { None })
            .collect(),
        owner_decorators: symbol.owner().iter().flat_map(|owner| &facts[owner.id].decorators).map(name_of).collect(),
        decorators: decorators.map(name_of).collect(),
        heads: declarations
            .iter()
            .map(head)
            .chain(macros.iter().map(|it| it.source.text.slice(it.def().whole)))
            .collect(),
    })
}

fn head(declaration: &Decl) -> &str {
    let def = declaration.def();
    declaration.source.text.slice(Span { end: def.body.unwrap_or(def.whole.end), ..def.whole })
}

/// The macros that lead up to a declared name, each of which may stand for an attribute.
fn macros_before(query: &Query, declaration: &Decl) -> Vec<Decl> {
    let (source, def) = (&declaration.source, declaration.def());
    let start = source.text.line_around(def.whole.start).start;
    let tokens = source.facts.tokens_in(Span { start, end: def.name.start }).filter(|(_, token)| token.def.is_none());
    let named = tokens.flat_map(|(id, _)| query.resolver.resolve(source, id));
    named.filter_map(|resolution| resolution.symbol().cloned()).filter(|it| it.kind() == SymbolKind::Macro).collect()
}

fn as_entry_point(symbol: &Decl, mentions: &[Mention]) -> Option<String> {
    let entry = format!(":{}", symbol.path().join("."));
    let mention = mentions
        .iter()
        .map(|it| &it.non_reference)
        .find(|it| is_manifest(Path::new(&it.location.path)) && it.text.contains(&entry))?;
    Some(format!("{}:{} names it as an entry point", mention.location.path, mention.location.line))
}

/// Where a type need not say what it implements, only a server knows the interfaces of dependencies.
fn through_interface(query: &Query, symbol: &Decl) -> Option<String> {
    symbol
        .owner()
        .filter(|_| symbol.kind().is_callable() && symbol.source.has(Traits::COMPILED | Traits::IMPLICIT_INTERFACES))?;
    let hits = query
        .servers
        .ask(&symbol.source, &async |lease: &Lease<'_>| lease.relatives(symbol.def().name.start, true).await)?;
    let resolutions = hits
        .iter()
        .filter(|hit| hit.path.as_ref().is_some_and(|path| query.snapshot.file(path).is_none()))
        .flat_map(|hit| query.servers.landing(hit));
    let method = resolutions
        .filter_map(|it| it.symbol().cloned())
        .find(|it| it.owner().is_some_and(|owner| is_shape(&owner)))?;
    Some(format!("it satisfies {} of a dependency, which may call it", method.path().join(".")))
}

fn overridable(symbol: &Decl, hierarchy: &Hierarchy) -> Option<Lineage> {
    let cannot_override = symbol.kind() == SymbolKind::Constructor || !symbol.language().uses.can_override(symbol);
    Some(hierarchy.overridable(&hierarchy.owner(symbol).filter(|_| !cannot_override)?))
}

fn foreign_declarer<'l>(symbol: &Decl, hierarchy: &Hierarchy, lineage: &'l Lineage) -> Option<&'l Decl> {
    lineage.classes.iter().find(|class| class.source.is_foreign() && hierarchy.declares(class, symbol.name()))
}

fn as_override(query: &Query, symbol: &Decl, hierarchy: &Hierarchy) -> Option<String> {
    let lineage = overridable(symbol, hierarchy)?;
    match foreign_declarer(symbol, hierarchy, &lineage) {
        Some(class) => {
            Some(format!("it overrides {}.{} of a dependency, which may use it", class.name(), symbol.name()))
        }
        None => lineage
            .unknown
            .iter()
            .filter(|base| !symbol.language().uses.base_lacks(base, symbol.name()))
            .filter(|base| !Frameworks::is_inert_base(base, symbol))
            .find(|base| !symbol.owner().is_some_and(|class| query.frameworks.base_lacks(&class, base, symbol.name())))
            .map(|base| format!("it may override a member of `{base}`, whose definition was not found")),
    }
}

pub fn implicit_gap(how: &str) -> Gap {
    Gap::new(
        GapKind::Implicit,
        format!("it can be used without being named: {how}"),
        "do not take a short list to mean that it is unused",
    )
}
