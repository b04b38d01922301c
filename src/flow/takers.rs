//! The search forward: what takes the values of a node.

use std::rc::Rc;
use std::sync::Arc;

use smol_str::SmolStr;

use super::Flow;
use super::classes::bodies;
use super::consumers::Taker;
use super::graph::{Key, NodeId, Place};
use super::searches::namesakes;
use super::values::{Exactness, InFile, Opening, Value, ValueId};
use crate::base::model::{Role, Span, SymbolKind};
use crate::lang::{Language, Traits};
use crate::resolve::{Decl, Source};
use crate::syntax::{DEFAULT_EXPORT, Expr, Flags, Form, ScopeKind, Token, TokenId, WHOLE_EXPORT};

impl Flow<'_> {
    pub(super) fn find_consumers(&mut self, node: NodeId) -> bool {
        match &*Rc::clone(&self.graph[node].place) {
            Place::Expr(InFile { source, id }) => self.find_takers(node, source, *id),
            Place::Variable(variable) => self.find_readers(node, variable),
            Place::Results(function) => {
                let function = self.intern(Value::Function(function.clone()));
                self.track(function);
                true
            }
            Place::Receiver(InFile { source, id }) => {
                let uses = source.facts.tokens_in(source.facts[*id].span).filter(|(_, token)| token.form == Form::This);
                for (token, _) in uses {
                    let this = self.expr(source, Expr::Token(token));
                    self.wire(this);
                }
                true
            }
            Place::Slot(holder, key) => match (&*self.values.get(*holder), key) {
                (Value::Holder { .. }, _) => {
                    self.track(*holder);
                    true
                }
                (Value::Instance(class, _) | Value::Class(class, _), Key::Member(name)) => {
                    // A dependency's base may read the fields, and so may whatever unpacks or serialises a data class.
                    let is_data = self.is_data_class(class) && !self.data_fields(class).is_empty();
                    if let Some(opening) = self.lineage(class).opening.or(is_data.then_some(Opening::Standard)) {
                        self.watch(node, move |flow, held| flow.note_seen(held.value, opening));
                    }
                    // A class that makes up its members may offer those of the field as its own.
                    if self.has_protocol(class, Exactness::Below, self.rules.protocols.fall_back) {
                        self.watch(node, |flow, held| flow.note_seen(held.value, Opening::Unfollowed));
                    }
                    self.find_reads(node, name, Some(class))
                }
                (_, Key::Member(name)) => self.find_reads(node, name, None),
                (_, Key::All) => true,
                _ => {
                    self.leak(node, Opening::Unfollowed);
                    true
                }
            },
            Place::Stray(name) => self.find_reads(node, name, None),
            Place::Read(..) | Place::Part(..) | Place::Writers(_) | Place::Named(_) | Place::Temporary(_) => true,
        }
    }

    /// Loses one of ours, but leaves a function or a container as it is.
    fn note_seen(&mut self, value: ValueId, opening: Opening) {
        if matches!(*self.values.get(value), Value::Instance(..) | Value::Module(_)) {
            self.lose(value, opening);
        }
    }

    fn find_takers(&mut self, node: NodeId, source: &Arc<Source>, expr: Expr) -> bool {
        let (consumers, mut is_whole) = (self.consumers(source), true);
        let consumers = consumers.of_expr(expr);
        // A tag, a template or a stub can take a value in ways that are no expressions.
        let is_used = |token: TokenId| {
            source.facts[token].role == Role::Call
                || (source.facts[token].role == Role::Read
                    && (source.is_stub() || source.language.is_some_and(Language::is_component)))
        };
        if consumers.is_empty() && expr.token().is_some_and(is_used) {
            self.leak(node, Opening::Unfollowed);
        }
        for consumer in consumers {
            match *consumer {
                Taker::Whole(whole) => {
                    let whole = self.expr(source, whole);
                    self.wire(whole);
                }
                Taker::Argument(call) => self.find_callee(source, call),
                Taker::Definition(def) => {
                    let variable = self.variable(&source.symbol(def));
                    self.wire(variable);
                    // A parameter can declare a field.
                    if source.facts[def].is(Flags::PROPERTY) {
                        self.connect(node, variable, true);
                    }
                }
                Taker::Annotation(def) => {
                    let symbol = source.symbol(def);
                    for place in
                        bodies(&symbol).into_iter().map(Place::Results).chain([Place::Variable(symbol.clone())])
                    {
                        let typed = self.node(place);
                        self.wire(typed);
                    }
                }
                Taker::Assignment(index) => self.wire_assignment(source, index),
                Taker::Output(function) => {
                    let results = self.node(Place::Results(InFile::new(source, function)));
                    self.wire(results);
                }
                Taker::Export(ref name) if matches!(&**name, DEFAULT_EXPORT | WHOLE_EXPORT) => {
                    is_whole &= self.find_importers(source);
                }
                Taker::Export(ref name) => is_whole &= self.find_mentions(name),
                Taker::Base(class) if self.lineage(&source.symbol(class)).opening < Some(Opening::Unfollowed) => {}
                Taker::Base(_) | Taker::Escape => self.leak(node, Opening::Unfollowed),
            }
        }
        is_whole
    }

    fn find_readers(&mut self, node: NodeId, variable: &Decl) -> bool {
        let source = &variable.source;
        if let Some(class) = variable.owner() {
            // An object's members are found with the object, and a constructor with its class.
            if !class.kind().is_type()
                && !class.kind().is_callable()
                && source.facts[variable.def().scope].kind == ScopeKind::Object
            {
                return true;
            }
            if variable.kind() == SymbolKind::Constructor {
                self.track_classes(&class);
                return true;
            }
        }
        for token in namesakes(variable)
            .filter(|&token| !matches!(source.facts[token].form, Form::Member(_)) || source.facts[token].def.is_some())
        {
            let reader = self.expr(source, Expr::Token(token));
            self.wire(reader);
        }
        // A script shares its names with other scripts.
        let is_shared = source.has(Traits::EXPORTS_EVERYTHING)
            || (source.facts.exports.is_empty() && source.facts.imports.is_empty());
        match variable.owner() {
            Some(class) => {
                for class in &self.lineage(&class).classes {
                    self.find_computed_members(class);
                }
                self.find_reads(node, &variable.name().into(), Some(&class))
            }
            None if variable.is_local() || !is_shared => true,
            None if variable.kind() == SymbolKind::Import && !is_renamed(variable) => true,
            None => self.find_mentions(variable.name()),
        }
    }

    /// Wires what other files import, or read from a module, under a name.
    fn find_mentions(&mut self, name: &str) -> bool {
        let Some(sources) = self.holding(name) else { return false };
        for source in &*sources {
            for &token in source.tokens_named(name) {
                self.wire_mention(source, token);
            }
        }
        true
    }

    fn wire_mention(&mut self, source: &Arc<Source>, token: TokenId) {
        let node = self.expr(source, Expr::Token(token));
        match source.facts[token].form {
            Form::Member(receiver) => {
                let receiver = self.expr(source, receiver);
                self.need(receiver);
            }
            // What an import binds gets its value through that.
            Form::Import { .. } | Form::Alias(_) => {}
            Form::Name if source.facts[token].def.is_none() && !source.facts.stars.is_empty() => {}
            Form::Name if source.facts.lookup(&source.facts[token], source.word(token)).is_empty() => {}
            _ => return,
        }
        self.wire(node);
    }

    /// Wires the imports of a file, whatever they take from it.
    pub(super) fn find_importers(&mut self, module: &Arc<Source>) -> bool {
        let mut is_whole = true;
        for spelling in self.resolver.spellings(&module.file) {
            let (sources, has_all) = self.holding_or(&spelling, []);
            is_whole &= has_all;
            for source in &sources {
                let leads_here = |specifier: &Span| {
                    self.resolver
                        .resolve_import(source, source.text.slice(*specifier))
                        .module()
                        .is_some_and(|found| found.runs(module.path()))
                };
                let specifiers: Vec<_> = source.facts.imports.iter().copied().filter(leads_here).collect();
                let is_taken = |token: &Token| {
                    let Form::Import { module, default } = token.form else { return false };
                    let word = source.text.slice(token.span);
                    (default && specifiers.contains(&module)) || word == spelling || word == DEFAULT_EXPORT
                };
                // As in `package.module`.
                for &token in source.tokens_named(&spelling) {
                    if matches!(source.facts[token].form, Form::Member(_)) {
                        self.wire_mention(source, token);
                    }
                }
                let tokens = source.facts.tokens().filter(|(_, token)| is_taken(token)).map(|(id, _)| Expr::Token(id));
                for import in specifiers.iter().copied().map(Expr::Module).chain(tokens).collect::<Vec<_>>() {
                    let node = self.expr(source, import);
                    self.wire(node);
                }
            }
        }
        is_whole
    }

    /// Wires the reads of a member whose values are in `node`.
    fn find_reads(&mut self, node: NodeId, name: &SmolStr, class: Option<&Decl>) -> bool {
        let named = self.node(Place::Named(name.clone()));
        self.carry_bound(node, named);
        if self.searched.reads.get(name) == Some(&true) {
            return true;
        }
        let near: Vec<_> =
            class.into_iter().flat_map(|class| self.lineage(class).classes.clone()).map(|class| class.source).collect();
        let (sources, is_whole) = self.holding_or(name, near);
        self.searched.reads.insert(name.clone(), is_whole);
        for source in &sources {
            for &token in
                source.tokens_named(name).iter().filter(|&&token| matches!(source.facts[token].form, Form::Member(_)))
            {
                self.wire_mention(source, token);
                if source.facts[token].role == Role::Write {
                    for &index in self.consumers(source).assignments_to(Expr::Token(token)) {
                        self.wire_assignment(source, index);
                    }
                }
            }
            self.wire_calls_naming(source, name);
        }
        is_whole
    }
}

/// Whether an import gives a name of its own. Any other is found by the search for what it imports.
fn is_renamed(import: &Decl) -> bool {
    import.def().value.token().is_some_and(|original| import.source.word(original) != import.name())
}
