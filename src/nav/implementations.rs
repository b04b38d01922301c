//! What extends, implements or overrides this symbol, or what does it extend, implement or override?
//!
//! Syntax finds the relatives. A server confirms them, and adds those that only a type checker sees.

use std::sync::Arc;

use crate::audit::{self, Finding, Hierarchy, SearchNames, Verdict, is_literal, is_shape};
use crate::base::model::{Gap, GapKind, Relation, Result, Role, Site, Sites, SymbolKind, Witness, some_of};
use crate::base::text::word_at;
use crate::lang::Traits;
use crate::locate;
use crate::lsp::{Hit, Lease};
use crate::query::{Query, Spot};
use crate::resolve::{Decl, Resolution, Source};
use crate::syntax::{Expr, Flags, TokenId};

/// How two types are related.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Descent {
    Declared,
    /// One has the members that the other asks for.
    Structural,
}

pub fn implementations(query: &Query, target: &str, up: bool) -> Result<Sites> {
    let symbol = locate::resolve(query, target)?.symbol;
    let relation = if up { Relation::Supertypes } else { Relation::Implementations };
    if !symbol.kind().is_type() && symbol.owner().is_none() {
        query.gaps.note(format!("only types and their members have implementations, and this is a {}", symbol.kind()));
        return Ok(query.sites(relation, &symbol, Vec::new()));
    }
    query.servers.warm_up(&symbol.source);
    let search = RelativeSearch { query, family: Hierarchy::new(query, &symbol), symbol: &symbol, up };
    let mut relatives = if symbol.kind().is_type() { search.types() } else { search.members() };

    let ask = async |lease: &Lease<'_>| lease.relatives(symbol.def().name.start, up).await;
    let hits = query.servers.ask(&symbol.source, &ask).unwrap_or_default();
    let listed: Vec<_> = hits
        .iter()
        .flat_map(|hit| query.servers.landing(hit))
        .filter_map(|it| Some(query.resolver.canonical(it.symbol()?)))
        .collect();
    relatives.extend(
        listed
            .iter()
            .filter_map(|other| Some((other.clone(), search.tie_to(other).or_else(|| search.on_trust(other))?))),
    );
    relatives.sort_by(|(a, tie_a), (b, tie_b)| {
        (a.source.path(), a.def().name, tie_a).cmp(&(b.source.path(), b.def().name, tie_b))
    });
    relatives.dedup_by(|(a, _), (b, _)| a == b);

    relatives.retain(|(other, _)| up || query.scope.contains(other.source.path()));

    let site = |(other, tie): &(Decl, Descent)| {
        let (below, above) = if up { (&symbol, other) } else { (other, &symbol) };
        let indexed =
            search.base_tokens(below).iter().find_map(|(source, token)| query.indexes.resolve_token(source, *token));
        let crossing = query.indexes.crossing(&below.source, above, indexed.as_ref());
        let verdict = match tie {
            _ if listed.contains(other) => Verdict::Confirmed(Witness::Lsp),
            Descent::Declared if search.are_bases_confirmed(below) => Verdict::Confirmed(Witness::Lsp),
            Descent::Declared if indexed.is_some_and(|it| !it.is_inferred) => Verdict::Confirmed(Witness::Scip),
            Descent::Declared => Verdict::likely("its bases lead here by scope and import rules"),
            Descent::Structural => Verdict::likely("the members match by name"),
        };
        let finding = Finding { crossing, ..Finding::new(&other.source, other.def().name, Role::Definition, verdict) };
        audit::note_doubts(query, &[&finding]);
        let site = audit::site(query, &finding)?;
        Some(Site { id: Some(query.show.id(&query.resolver.canonical(other))), ..site })
    };
    // What a macro declares has no name in the source, so the server points at the macro or its argument.
    let unnamed = |hit: &Hit| {
        let source = query.resolver.load(query.snapshot.file(hit.path.as_ref().filter(|_| !up)?)?, None).ok()?;
        let span = word_at(source.text.as_str(), hit.offset_in(&source.text)?).filter(|_| !hit.is_module)?;
        let is_named =
            query.servers.landing(hit).iter().filter_map(Resolution::symbol).any(|it| it.kind() != SymbolKind::Macro);
        audit::site(query, &Finding::new(&source, span, Role::Definition, Verdict::Confirmed(Witness::Lsp)))
            .filter(|_| !is_named && source.has(Traits::COMPILED))
    };
    let mut results: Vec<_> = relatives.iter().filter_map(site).chain(hits.iter().filter_map(unnamed)).collect();
    results.sort_by(|a, b| a.location.cmp(&b.location));
    results.dedup_by(|a, b| a.location == b.location);
    Ok(query.sites(relation, &symbol, results))
}

struct RelativeSearch<'a> {
    query: &'a Query<'a>,
    family: Hierarchy<'a>,
    symbol: &'a Decl,
    up: bool,
}

impl RelativeSearch<'_> {
    fn types(&self) -> Vec<(Decl, Descent)> {
        let declared = if self.up { self.ancestors(self.symbol) } else { self.family.subtypes().to_vec() };
        let mut found: Vec<_> = declared.into_iter().map(|it| (it, Descent::Declared)).collect();
        // Whatever is tied to it by shape has a member of the same name, or inherits one.
        let bodies = self
            .family
            .lineage(self.symbol)
            .classes
            .iter()
            .flat_map(|it| self.query.resolver.bodies(it))
            .collect::<Vec<_>>();
        let mut members: Vec<_> = bodies
            .iter()
            .flat_map(|it| it.source.facts.members(it.id).map(|(_, def)| it.source.symbol(def.symbol)))
            .collect();
        members.retain(|it| it.kind() != SymbolKind::Constructor && (self.up || !it.def().is(Flags::OPTIONAL)));
        members.sort_by_key(|it| (std::cmp::Reverse(it.name().len()), it.def().name));
        members.truncate(if self.up { usize::MAX } else { 1 });
        let by_shape =
            if self.up { self.symbol.source.has(Traits::IMPLICIT_INTERFACES) } else { is_shape(self.symbol) };
        let mut owners: Vec<_> = self
            .namesakes(if by_shape { &members } else { &[] })
            .iter()
            .filter_map(|it| self.family.owner(it))
            .collect();
        owners.dedup();
        for owner in owners.into_iter().filter(|it| it.kind().is_type() && !it.def().is_anonymous()) {
            let heirs = if self.up { Vec::new() } else { Hierarchy::new(self.query, &owner).subtypes().to_vec() };
            found.extend([owner].into_iter().chain(heirs).filter_map(|it| Some((it.clone(), self.tie_to(&it)?))));
        }
        found
    }

    fn members(&self) -> Vec<(Decl, Descent)> {
        let mut others = self.namesakes(std::slice::from_ref(self.symbol));
        for class in self.family.owner(self.symbol).filter(|_| self.up).iter().flat_map(|owner| self.ancestors(owner)) {
            others.extend(
                class
                    .source
                    .facts
                    .member(class.id, self.symbol.name())
                    .iter()
                    .map(|&id| self.query.resolver.canonical(&class.source.symbol(id))),
            );
        }
        others.into_iter().filter_map(|other| Some((other.clone(), self.tie_to(&other)?))).collect()
    }

    /// The workspace's members that have the name of one of `members`.
    fn namesakes(&self, members: &[Decl]) -> Vec<Decl> {
        if members.is_empty() {
            return Vec::new();
        }
        let reach = SearchNames::of(self.query, members);
        let unparsed: Vec<_> = reach.unparsed_source().map(|it| self.query.snapshot.display(it.path())).collect();
        if !unparsed.is_empty() {
            self.query.gaps.add(Gap::new(
                GapKind::NoGrammar,
                format!("the name is also in {}", some_of(unparsed)),
                "read those files",
            ));
        }
        let symbols = reach.sources.values().flat_map(Source::symbols);
        let named = symbols.filter(|it| it.owner().is_some() && reach.names.contains(it.name()));
        named.map(|it| self.query.resolver.canonical(&it)).collect()
    }

    /// What `class` inherits from, with the traits that its extensions give it.
    fn ancestors(&self, class: &Decl) -> Vec<Decl> {
        let mut ancestors = Vec::new();
        for body in self.query.resolver.bodies(class) {
            let lineage = self.family.lineage(&body);
            ancestors.extend(lineage.classes[1..].iter().cloned());
            if !lineage.unknown.is_empty() {
                let message = format!("no definition was found for {}", some_of(&lineage.unknown));
                self.query.gaps.add(Gap::new(
                    GapKind::Unresolved,
                    message,
                    "install the project's dependencies and its language server",
                ));
            }
        }
        ancestors
    }

    /// How `other` is tied to the symbol, in the direction that was asked.
    fn tie_to(&self, other: &Decl) -> Option<Descent> {
        let is_comparable = other.kind().is_type() == self.symbol.kind().is_type()
            && (other.kind().is_type() || other.name() == self.symbol.name());
        let (ours, theirs) = (self.type_of(self.symbol)?, self.type_of(other).filter(|_| is_comparable)?);
        let (below, above) = if self.up { (ours, theirs) } else { (theirs, ours) };
        let (lineage, shape) = (self.family.lineage(&below), self.family.lineage(&above));
        if below == above || (other.kind() == SymbolKind::Constructor) {
            None
        } else if lineage.classes.contains(&above) {
            self.family.can_override(if self.up { other } else { self.symbol }).then_some(Descent::Declared)
        } else {
            let is_data = is_literal(&below) && !other.kind().is_callable();
            (is_shape(&above) && !is_data && !shape.classes.contains(&below) && self.family.satisfies(&lineage, &shape))
                .then_some(Descent::Structural)
        }
    }

    /// Takes a compiler's word for a subtype that the rules cannot explain, unless they show it to be a supertype.
    fn on_trust(&self, other: &Decl) -> Option<Descent> {
        let (ours, theirs) = (self.type_of(self.symbol)?, self.type_of(other)?);
        let is_comparable =
            other.kind().is_type() == self.symbol.kind().is_type() && other.kind() != SymbolKind::Constructor;
        // A block that implements a trait is listed itself, and not again as the type that it extends.
        let is_by_extension = self
            .query
            .resolver
            .bodies(&theirs)
            .iter()
            .any(|it| it.def().is(Flags::EXTENSION) && !it.def().bases.is_empty());
        let is_below = ours != theirs
            && theirs.kind() != SymbolKind::Interface
            && !self.family.lineage(&ours).classes.contains(&theirs);
        (!self.up
            && is_comparable
            && is_below
            && other.source.has(Traits::COMPILED)
            && !is_by_extension
            && !other.source.is_foreign()
            && !ours.def().is(Flags::EXTENSION))
        .then_some(Descent::Declared)
    }

    fn type_of(&self, symbol: &Decl) -> Option<Decl> {
        if symbol.kind().is_type() { Some(symbol.clone()) } else { self.family.owner(symbol) }
    }

    /// The names of the bases that the type of `symbol` declares.
    fn base_tokens(&self, symbol: &Decl) -> Vec<(Arc<Source>, TokenId)> {
        let bodies = self.type_of(symbol).map(|class| self.query.resolver.bodies(&class)).unwrap_or_default();
        let bases = bodies.iter().flat_map(|it| it.def().bases.iter().map(|base| (Arc::clone(&it.source), *base)));
        bases
            .filter_map(|(source, base)| if let Expr::Token(token) = base { Some((source, token)) } else { None })
            .collect()
    }

    /// Whether a server can see those bases.
    fn are_bases_confirmed(&self, symbol: &Decl) -> bool {
        let spots = self
            .base_tokens(symbol)
            .into_iter()
            .map(|(source, token)| Spot { offset: source.facts[token].span.start, source });
        let landings = self.query.servers.probe(&spots.collect::<Vec<_>>(), &self.symbol.source, &[]);
        landings
            .values()
            .flatten()
            .any(|hit| self.query.servers.landing(hit).iter().any(|it| Resolution::symbol(it).is_some()))
    }
}
