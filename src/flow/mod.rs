//! Follows values across files and functions: what can a receiver be, and where can one of ours go?
//!
//! It is an inclusion analysis that builds only as much of its graph as the question needs. A node is a place that holds
//! values, such as an expression, a variable or a field. It grows in two directions. A node that is *needed* has all that
//! flows into it looked for. A value that is *tracked* has all that it flows into looked for. Each calls for the other:
//! to know a parameter, its function is tracked to the calls, and to track an argument, its callee is needed.
//!
//! The order of statements is ignored, and all calls of a function share its parameters. Whatever cannot be followed
//! leaves an [`Opening`] in the nodes that it could reach.

mod annotations;
mod builtins;
mod calls;
mod classes;
mod consumers;
mod dependencies;
mod expressions;
mod gifts;
mod graph;
mod handovers;
mod inputs;
mod origins;
mod passing;
mod reads;
mod searches;
mod starts;
mod takers;
mod values;

use std::sync::Arc;

use crate::base::budget::Budget;
use crate::base::model::SymbolKind;
use crate::frameworks::Frameworks;
use crate::lang::{Language, ValueRules};
use crate::resolve::{Decl, Module, Resolver, Source};
use crate::syntax::Expr;
use values::Value;

pub use handovers::Handing;
pub use origins::{Arrival, Origins};
pub use passing::PassedAs;
pub use values::Opening;

/// Which values are the ones that a question is about.
pub enum Ours {
    /// The instances of a type and its subtypes, and those classes themselves, or an object that is written in place.
    Owner(Decl),
    Module(Module),
}

impl Ours {
    /// The values that have `symbol` as a member. Nothing, if no value has.
    pub fn having(resolver: &Resolver, symbol: &Decl) -> Option<Ours> {
        let namespace =
            || symbol.parent().filter(|parent| parent.kind() == SymbolKind::Module && !parent.def().is_file());
        match symbol.owner().or_else(namespace) {
            _ if symbol.source.is_foreign() || symbol.kind() == SymbolKind::Parameter => None,
            Some(owner) => Some(Ours::Owner(resolver.canonical(&owner))),
            None => Some(Ours::Module(Module::of(&symbol.source))),
        }
    }
}

/// One question's graph. It keeps what it has found, so that later parts of the question build on that.
pub struct Flow<'a> {
    resolver: &'a Resolver,
    budget: &'a Budget,
    family: Language,
    rules: &'static ValueRules,
    frameworks: Frameworks<'a>,
    graph: graph::FlowGraph,
    values: values::Values,
    classes: classes::Classes,
    annotations: annotations::Annotations,
    searched: searches::Searched,
    handovers: Vec<handovers::Handover>,
}

impl<'a> Flow<'a> {
    /// Nothing, for a language whose values are not followed.
    pub fn new(resolver: &'a Resolver, language: Language, budget: &'a Budget) -> Option<Flow<'a>> {
        let family = language.family();
        Some(Flow {
            resolver,
            budget,
            family,
            rules: family.uses.value_rules()?,
            frameworks: Frameworks::new(resolver),
            graph: graph::FlowGraph::default(),
            values: values::Values::default(),
            classes: classes::Classes::default(),
            annotations: annotations::Annotations::default(),
            searched: searches::Searched::default(),
            handovers: Vec::new(),
        })
    }

    /// Asks where these values go. Nothing is found until [`Flow::solve`].
    pub fn follow(&mut self, ours: &Ours) {
        match ours {
            Ours::Owner(owner) => self.track_owner(owner),
            Ours::Module(module) => {
                self.values.our_files.extend(module.files.iter().cloned());
                self.intern(Value::Module(module.clone()));
                for value in self.values_of(ours) {
                    self.claim(value);
                }
            }
        }
    }

    /// Asks what a receiver can be.
    pub fn ask(&mut self, source: &Arc<Source>, receiver: Expr) {
        let node = self.expr(source, receiver);
        self.need(node);
    }
}
