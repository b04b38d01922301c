//! The search for where a tracked value first appears.

use std::rc::Rc;

use super::classes::bodies;
use super::values::{Exactness, Opening, Value, ValueId};
use super::{Flow, Ours};
use crate::base::model::SymbolKind;
use crate::resolve::Decl;
use crate::syntax::{Expr, Flags, Form, Token, TokenId};

impl Flow<'_> {
    pub(super) fn find_starts(&mut self, value: ValueId) -> bool {
        match &*self.values.get(value) {
            Value::Function(function) => {
                let body = self.expr(&function.source, Expr::Body(function.id));
                self.wire(body);
                // The language calls these in ways that no search finds, and with values of the workspace.
                if function.def().is_some_and(|def| {
                    def.kind == SymbolKind::Method && self.rules.is_special(function.source.text.slice(def.name))
                }) {
                    self.lose(value, Opening::Caller);
                    for parameter in function.source.facts.parameters_of(function.id) {
                        let node = self.expr(&function.source, Expr::Parameter(parameter));
                        self.open(node, Opening::Unfollowed);
                    }
                }
                true
            }
            Value::Class(class, _) => {
                let variable = self.variable(class);
                self.wire(variable);
                self.find_own_constructions(class);
                true
            }
            Value::Module(module) => module
                .files
                .iter()
                .filter_map(|file| self.resolver.source_at(file))
                .collect::<Vec<_>>()
                .iter()
                .all(|source| self.find_importers(source)),
            _ => true,
        }
    }

    /// Tracks a class and its subclasses to where they are constructed.
    pub(super) fn track_classes(&mut self, class: &Decl) {
        let subclasses = self.subclasses(class);
        for class in &subclasses.classes {
            let value = self.intern(Value::Class(class.clone(), Exactness::Exact));
            self.track(value);
        }
        if !subclasses.is_whole {
            let value = self.intern(Value::Class(class.clone(), Exactness::Exact));
            self.lose(value, Opening::Bound);
        }
    }

    /// Wires the calls by which a class and its bases construct it, or run a constructor, without its name.
    fn find_own_constructions(&mut self, class: &Decl) {
        for class in &self.lineage(class).classes {
            let (source, facts) = (&class.source, &class.source.facts);
            let is_own = |token: TokenId| {
                let word = source.word(token);
                matches!(facts[token].form, Form::Super | Form::This)
                    || [self.family.classes.constructors, self.rules.protocols.class]
                        .iter()
                        .any(|names| names.contains(&word))
                    || self.family.classes.is_own_class(word)
            };
            let calls: Vec<_> = facts
                .calls_in(class.def().whole)
                .filter(|&id| facts.last_name(facts[id].callee).is_some_and(is_own))
                .collect();
            for call in calls {
                self.find_callee(source, call);
            }
        }
    }

    pub(super) fn track_owner(&mut self, owner: &Decl) {
        if self.values.owners_by_kin.get(owner).is_some_and(|owners| owners.contains(owner)) {
            return;
        }
        let kin = Rc::clone(&self.subclasses(owner).kin);
        for class in kin.iter() {
            self.values.owners_by_kin.entry(class.clone()).or_default().push(owner.clone());
        }
        for value in self.values_of(&Ours::Owner(owner.clone())) {
            self.claim(value);
        }
        if owner.kind().is_type() && !owner.def().is_anonymous() {
            self.track_classes(owner);
        }
        for constructor in bodies(owner) {
            let constructor = self.intern(Value::Function(constructor));
            self.track(constructor);
        }
        let whole = self.expr(&owner.source, owner.source.facts.value_of(owner.id));
        self.wire(whole);
        let mut classes = Vec::from_iter(kin.iter());
        classes.sort_by_key(|class| (*class != owner, class.source.path(), class.def().name));
        for class in classes {
            let (source, facts) = (&class.source, &class.source.facts);
            let is_receiver =
                |token: &Token| token.form == Form::This || token.def.is_some_and(|def| facts[def].is(Flags::RECEIVER));
            for (id, token) in facts.tokens_in(class.def().whole).filter(|(_, token)| is_receiver(token)) {
                let node = match token.def {
                    Some(def) => self.variable(&source.symbol(def)),
                    None => self.expr(source, Expr::Token(id)),
                };
                self.wire(node);
            }
        }
    }
}
