//! Finds a place that may reach a symbol by a name that is built at run time, or by a macro.
//!
//! A name with a constant part counts unless its receiver is known to be something else. A name with none counts only
//! if its receiver is known to have the symbol.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glob::Pattern;

use super::built_names::takers_of;
use super::hierarchy::{Hierarchy, is_literal, is_shape};
use super::listed_names::is_never;
use super::loaders::{self, Loader};
use super::search_names::is_confined;
use super::unspelled::mangled_name;
use crate::base::model::SymbolKind;
use crate::base::text::{Cue, CueKind, parts_of};
use crate::flow::Flow;
use crate::lang::{self, Traits};
use crate::query::{Query, Spot};
use crate::resolve::{Decl, Module, Resolution, Source};
use crate::syntax::{Among, Expr, Flags, Form, HOLE, Lookup};

/// Says where `symbol` may be looked up. `named_in` are the files that hold one of its names.
pub(super) fn lookup_of(
    query: &Query,
    symbol: &Decl,
    hierarchy: &Hierarchy,
    named_in: &[Arc<Source>],
) -> Option<String> {
    lookups_of(query, symbol, hierarchy, named_in, 1, true).pop().map(|(_, how)| how)
}

/// Up to `most` of those places, each with what it does. Following a built name to its lookup takes most of the time.
pub fn lookups_of(
    query: &Query,
    symbol: &Decl,
    hierarchy: &Hierarchy,
    named_in: &[Arc<Source>],
    most: usize,
    follows_built_names: bool,
) -> Vec<(Spot, String)> {
    // To look a class up is to be able to construct it.
    let class = symbol.owner().filter(|_| symbol.kind() == SymbolKind::Constructor);
    let symbol = class.as_ref().unwrap_or(symbol);
    let is_erased =
        matches!(symbol.kind(), SymbolKind::Interface | SymbolKind::Type) && symbol.source.has(Traits::ERASED_TYPES);
    if is_erased || symbol.source.facts.is_local(symbol.id) || symbol.source.is_foreign() {
        return Vec::new();
    }
    let owners = LazyCell::new(|| hierarchy.relatives());
    let search = LookupSearch { query, symbol, owners: &|class| owners.contains(class) };

    let cued = query.files.cued(search.cues(), Some(symbol.language().family()));
    let mut near = named_in.to_vec();
    if search.is_member() && symbol.source.has(Traits::REFLECTIVE) {
        near.extend(hierarchy.sources().iter().chain(owners.iter().map(|it| &it.source)).cloned());
    }
    // Far from a member's class, no receiver is known to be of that class.
    let is_of_class = search.is_member() && !search.is_in_exported_object();
    let far = cued.iter().map(|source| (source.path(), (source, is_of_class)));
    let sources: BTreeMap<_, _> = far.chain(near.iter().map(|source| (source.path(), (source, false)))).collect();
    let lookups = sources.values().flat_map(|&(source, must_tell)| {
        let lookups = source.facts.lookups.iter();
        let lookups = lookups.filter(move |lookup| !must_tell || lookup.is_telling() || lookup.among == Among::All);
        lookups.map(move |lookup| (source, lookup))
    });
    let spot = |source: &Arc<Source>, lookup: &Lookup| Spot { source: Arc::clone(source), offset: lookup.span.start };
    let direct = query.gaps.in_time(lookups.clone()).filter_map(|(source, lookup)| {
        let how = match Loader::of(query, source, lookup) {
            Some(loader) => search.is_loaded_by(&loader, named_in).then(|| format!("{loader}, and so its file"))?,
            None => ((search.is_found_by(source, lookup) || search.flows_to(hierarchy, source, lookup))
                && !query.frameworks.explain(source, lookup.span, symbol))
            .then(|| describe(lookup))?,
        };
        Some((spot(source, lookup), format!("{} {how}", loaders::place(query, source, lookup))))
    });
    let built = lookups
        .filter(|(_, lookup)| follows_built_names && lookup.among == Among::Built && fits(lookup, symbol.name()));
    let mut flow = LazyCell::new(|| Flow::new(query.resolver, symbol.language(), query.budget));
    let built = query.gaps.in_time(built).filter_map(|(source, built)| {
        let mut takers = takers_of(query, flow.as_mut(), source, built).into_iter();
        let (taker, lookup) = takers.find(|(source, lookup)| search.is_found_by(source, lookup))?;
        let (place, origin) = (loaders::place(query, &taker, &lookup), loaders::place(query, source, built));
        Some((spot(&taker, &lookup), format!("{place} {}, which {origin} builds", describe(&lookup))))
    });
    direct.chain(built).take(most).collect()
}

pub(super) fn fits(lookup: &Lookup, name: &str) -> bool {
    lookup.pattern == HOLE || as_glob(&lookup.pattern).is_some_and(|glob| glob.matches(name))
}

fn describe(lookup: &Lookup) -> String {
    match lookup.among {
        Among::Pasted => format!("pastes together names like `{}`", lookup.pattern),
        Among::All | Among::Copy => "goes through all the names where this one is".to_owned(),
        Among::Dotted => "builds a dotted name in its module".to_owned(),
        _ if lookup.pattern == HOLE => "looks up a computed name where this one is".to_owned(),
        _ => format!("looks up names like `{}`", lookup.pattern),
    }
}

/// A pattern with holes as a glob.
pub(super) fn as_glob(pattern: &str) -> Option<Pattern> {
    Pattern::new(&pattern.split(HOLE).map(Pattern::escape).collect::<Vec<_>>().join("*")).ok()
}

struct LookupSearch<'a> {
    query: &'a Query<'a>,
    symbol: &'a Decl,
    /// Whether a value of this class can have the symbol as a member.
    owners: &'a dyn Fn(&Decl) -> bool,
}

impl LookupSearch<'_> {
    fn is_member(&self) -> bool {
        self.symbol.def().is(Flags::MEMBER) && self.symbol.owner().is_some_and(|it| it.kind() != SymbolKind::Module)
    }

    fn is_in_module_object(&self) -> bool {
        self.symbol.source.has(Traits::MODULE_OBJECTS) && !is_confined(self.symbol)
    }

    /// Whether it is a key of an object that is all that its file exports, as a file of config has.
    fn is_in_exported_object(&self) -> bool {
        let (symbol, is_key) = (self.symbol, self.symbol.def().is(Flags::MEMBER));
        is_key
            && symbol.kind() == SymbolKind::Field
            && symbol.source.has(Traits::MODULE_OBJECTS)
            && symbol.path().len() == 1
    }

    /// The named namespace or object literal that holds the symbol.
    fn table(&self) -> Option<Decl> {
        let is_table = |parent: &Decl| parent.kind() == SymbolKind::Module || (self.is_member() && is_literal(parent));
        self.symbol.parent().filter(|parent| is_table(parent) && !parent.def().is_anonymous())
    }

    fn cues(&self) -> BTreeSet<Cue> {
        let mut cues = BTreeSet::from_iter(parts_of(self.symbol.name()));
        if (!self.is_member() && self.is_in_module_object()) || self.is_in_exported_object() {
            let path = self.query.snapshot.display(&self.symbol.source.path().with_extension(""));
            cues.extend(path.split('/').map(|module| (CueKind::Receiver, module.to_owned())));
            cues.extend([CueKind::LoadsModules, CueKind::ReadsModule].map(|kind| (kind, String::new())));
        }
        let tables = std::iter::successors(self.table(), |table| table.parent().filter(is_literal));
        cues.extend(tables.map(|table| (CueKind::Receiver, table.name().to_owned())));
        cues
    }

    fn is_found_by(&self, source: &Arc<Source>, lookup: &Lookup) -> bool {
        let (symbol, is_telling) = (self.symbol, lookup.is_telling());
        let mangled = mangled_name(symbol);
        let is_private = mangled.is_some() || symbol.is_private_by_name();
        let name = mangled.as_deref().unwrap_or(symbol.name());

        let can_fit = lookup.among == Among::Dotted || fits(lookup, name);
        if (!is_telling && (is_private || source.is_foreign())) || !can_fit {
            return false;
        }
        match lookup.among {
            Among::Pasted => is_telling,
            Among::Global => !self.is_member() && self.is_in(&Module::of(source), is_telling),
            Among::Own => match source.facts.class_around(source.facts.scope_at(lookup.span.start)) {
                Some(class) if self.is_member() => (self.owners)(&self.query.resolver.canonical(&source.symbol(class))),
                _ => is_telling && symbol.kind().is_callable(),
            },
            Among::Store if !is_telling && !is_settable(symbol) => false,
            Among::Store | Among::Member => {
                self.is_on(source, lookup.receiver, is_telling) && !is_never(self.query, source, lookup.name, name)
            }
            // What is done with the keys of an instance or of a copy is mostly to pass data on.
            Among::All if self.is_member() => self.table().is_some() && self.is_on(source, lookup.receiver, false),
            Among::All | Among::Copy => !self.is_member() && self.is_on(source, lookup.receiver, false),
            Among::Dotted => {
                let module = symbol.language().imports.loaded_name(&symbol.source);
                symbol.is_top_level() && module.as_deref() == lookup.module()
            }
            Among::Position
            | Among::Matched
            | Among::Module
            | Among::Glob
            | Among::Folder
            | Among::Alias
            | Among::Built
            | Among::Beside
            | Among::Place => false,
        }
    }

    /// Whether an object that is written in place is sure to get to a lookup, as a table within a table does.
    fn flows_to(&self, hierarchy: &Hierarchy, source: &Arc<Source>, lookup: &Lookup) -> bool {
        let (query, symbol) = (self.query, self.symbol);
        let is_in_table = self.is_member() && symbol.owner().is_some_and(|owner| is_literal(&owner));
        let may_fit = lookup.among == Among::Member && fits(lookup, symbol.name());
        let arrives = |flow: &mut Flow| {
            flow.ask(source, lookup.receiver);
            flow.solve();
            let arrivals = flow.origins(source, lookup.receiver, symbol.name()).members;
            arrivals.iter().any(|arrival| query.resolver.canonical(&arrival.member) == *symbol)
        };
        is_in_table
            && may_fit
            && !is_never(query, source, lookup.name, symbol.name())
            && hierarchy.with_flow(arrives) == Some(true)
    }

    fn is_on(&self, source: &Arc<Source>, receiver: Expr, is_telling: bool) -> bool {
        let resolver = self.query.resolver;
        let has_it = |resolution: &Resolution| match resolution {
            Resolution::Module(module) => !self.is_member() && self.is_in(module, is_telling),
            Resolution::Symbol(value) if self.is_member() => (self.owners)(&resolver.canonical(value)),
            Resolution::Symbol(namespace) => self.symbol.parent().as_ref() == Some(namespace),
            Resolution::Foreign | Resolution::Unknown { .. } => false,
        };
        let can_be_looked_up =
            self.is_member() || self.is_in_module_object() || self.symbol.source.has(Traits::GLOBALS_ARE_MEMBERS);
        (is_telling && can_be_looked_up && !self.is_certain(source, receiver))
            || resolver.types_of(source, receiver).iter().any(has_it)
    }

    /// Whether the rules know what a receiver is, and do not merely guess its type.
    fn is_certain(&self, source: &Arc<Source>, receiver: Expr) -> bool {
        let is_certain = |resolution: &Resolution| match resolution {
            Resolution::Module(_) => true,
            Resolution::Symbol(it) if it.def().is(Flags::RECEIVER) => {
                it.parent().is_some_and(|it| it.owner().is_some())
            }
            Resolution::Symbol(it) => it.kind().is_type() && !is_shape(it),
            // An import, as opposed to what a dependency returns.
            Resolution::Foreign => matches!(receiver, Expr::Token(id) if source.facts[id].form == Form::Name),
            Resolution::Unknown { .. } => false,
        };
        let resolutions = self.query.resolver.resolve_expr(source, receiver);
        receiver.is_literal() || (!resolutions.is_empty() && resolutions.iter().all(is_certain))
    }

    /// Whether `module` has the symbol. What a module imports for its own use counts only `with_imports`.
    fn is_in(&self, module: &Module, with_imports: bool) -> bool {
        let (resolver, symbol) = (self.query.resolver, self.symbol);
        let is_ours = |resolutions: Vec<Resolution>| {
            resolutions.iter().filter_map(Resolution::symbol).any(|it| resolver.canonical(it) == *symbol)
        };
        let offers_it = |source: Arc<Source>| {
            if source.has(Traits::EXPORTS_EVERYTHING) {
                let may_pass_on = with_imports || source == symbol.source || lang::runs_for_submodules(source.path());
                return may_pass_on && is_ours(resolver.follow(Module::of(&source), &[symbol.name()]));
            }
            let mut exports = source.facts.exports.values().flatten();
            (source.text.as_str().contains(symbol.name()) || source == symbol.source)
                && exports.any(|&value| is_ours(resolver.resolve_expr(&source, value)))
                || is_ours(resolver.follow(Module::of(&source), &[symbol.name()]))
        };
        (symbol.def().is_file() && module.runs(symbol.source.path()))
            || module.files.iter().filter_map(|file| resolver.source_at(file)).any(offers_it)
    }

    fn is_loaded_by(&self, loader: &Loader, named_in: &[Arc<Source>]) -> bool {
        let is_private = self.symbol.source.has(Traits::EXPORTS_EVERYTHING) && self.symbol.name().starts_with('_');
        let loads_it = |source: &Arc<Source>| loader.loads(source.path()) && self.is_in(&Module::of(source), false);
        if self.is_in_exported_object() {
            return loader.loads(self.symbol.source.path());
        }
        !self.is_member() && !is_private && named_in.iter().any(loads_it)
    }
}

/// Whether assigning to it is a use: it is data, a property or a setter.
fn is_settable(symbol: &Decl) -> bool {
    !(symbol.kind().is_callable() || symbol.kind().is_type()) || symbol.has_accessors()
}
