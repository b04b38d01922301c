//! Tells when the type that a server sees for a receiver is not the only one that it can have, in a dynamic
//! language whose values are not followed.

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::hierarchy::Hierarchy;
use crate::base::model::{Role, SymbolKind};
use crate::lang::Traits;
use crate::resolve::{Decl, Resolution, Resolver, Source};
use crate::syntax::{Expr, Flags, Form, TokenId};
use crate::workspace::FileId;

pub(super) struct Unsettled<'a> {
    resolver: &'a Resolver,
    hierarchy: &'a Hierarchy<'a>,
    class_names: OnceCell<FxHashSet<String>>,
    variables: RefCell<FxHashMap<Decl, bool>>,
    /// Whether each file constructs the audited member's class or a subclass.
    files: RefCell<FxHashMap<FileId, bool>>,
}

impl<'a> Unsettled<'a> {
    pub fn new(resolver: &'a Resolver, hierarchy: &'a Hierarchy<'a>) -> Unsettled<'a> {
        Unsettled {
            resolver,
            hierarchy,
            class_names: OnceCell::new(),
            variables: RefCell::default(),
            files: RefCell::default(),
        }
    }

    /// Whether `receiver`, in a language with no declared types, is given values of more than one origin.
    pub fn is_unsettled(&self, source: &Arc<Source>, receiver: Expr) -> bool {
        match receiver {
            _ if !source.has(Traits::DYNAMIC) => false,
            Expr::Choice(_) => true,
            // A call's result is unsettled if what is called is, as with a class that is kept in a field.
            _ if let Some(token) = source.facts.last_name(receiver) => {
                self.resolver.resolve(source, token).iter().filter_map(Resolution::symbol).any(|it| self.variable(it))
            }
            Expr::Module(_) | Expr::Body(_) => false,
            // An element of a collection is whatever was put there, which takes a file that makes one of ours.
            _ => !receiver.is_literal() && self.makes_our_class(source),
        }
    }

    fn variable(&self, variable: &Decl) -> bool {
        if !matches!(variable.kind(), SymbolKind::Variable | SymbolKind::Field | SymbolKind::Parameter) {
            return false;
        }
        if let Some(&known) = self.variables.borrow().get(variable) {
            return known;
        }
        // This entry ends a cycle of variables that are set to each other.
        self.variables.borrow_mut().insert(variable.clone(), false);
        let unsettled = self.has_many_origins(variable);
        self.variables.borrow_mut().insert(variable.clone(), unsettled);
        unsettled
    }

    fn has_many_origins(&self, variable: &Decl) -> bool {
        let (source, facts) = (&variable.source, &variable.source.facts);
        let defs: Vec<_> = facts.declarations(variable.id).map(|id| &facts[id]).collect();
        if !source.has(Traits::DYNAMIC)
            || source.is_foreign()
            || defs.iter().any(|def| def.annotation.is_some() || def.is(Flags::RECEIVER))
        {
            return false;
        }
        let origin = |value: Expr| facts.callee(value).map(|callee| source.word(callee));
        // `None` and its like have none of the members that we look for.
        let values: Vec<_> = defs.iter().map(|def| def.value).filter(|value| !value.is_literal()).collect();
        let differ = values.windows(2).any(|pair| origin(pair[0]).is_none() || origin(pair[0]) != origin(pair[1]));
        let partly_literal = values.len() < defs.len() && values.iter().any(|&value| origin(value).is_none());
        variable.kind() == SymbolKind::Parameter
            || differ
            || partly_literal
            || values.first().is_some_and(|&value| self.is_unsettled(source, value))
            || self.is_written_elsewhere(variable)
    }

    /// Whether something sets it that is not one of its declarations: an assignment from outside, or a
    /// subclass. To be given a value of our class, a field must be set in a file that names the class.
    fn is_written_elsewhere(&self, variable: &Decl) -> bool {
        let is_field = variable.kind() == SymbolKind::Field;
        let others = if is_field { self.hierarchy.sources() } else { &[] };
        let sets_it = |source: &Arc<Source>, id: TokenId| {
            let token = &source.facts[id];
            let is_it = |resolution: &Resolution| {
                resolution.symbol().map_or(matches!(token.form, Form::Member(_)), |it| it == variable)
            };
            match token.def.map(|def| (source.facts[def].kind, source.facts.last_name(source.facts[def].value))) {
                Some((SymbolKind::Field, Some(value))) => is_field && self.class_names().contains(source.word(value)),
                Some(_) => false,
                None => token.role == Role::Write && self.resolver.resolve(source, id).iter().any(is_it),
            }
        };
        let mut sources = [&variable.source].into_iter().chain(others);
        sources.any(|source| source.tokens_named(variable.name()).iter().any(|&id| sets_it(source, id)))
    }

    fn makes_our_class(&self, source: &Arc<Source>) -> bool {
        let names = self.class_names();
        let holds =
            || source.facts.tokens().any(|(id, token)| token.role == Role::Call && names.contains(source.word(id)));
        *self.files.borrow_mut().entry(source.file.id).or_insert_with(holds)
    }

    fn class_names(&self) -> &FxHashSet<String> {
        self.class_names.get_or_init(|| self.hierarchy.class_names())
    }
}
