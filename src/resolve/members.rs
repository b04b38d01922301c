//! Finds members: on modules, through bases, and on receivers whose type is written nearby.

use std::sync::Arc;

use super::names::ResolveContext;
use super::{Decl, Doubt, Resolution, Resolver, Source};
use crate::base::model::SymbolKind;
use crate::lang::Traits;
use crate::syntax::{CallId, Expr, Flags, Form, ScopeId, TokenId};

/// Bounds on guessing a receiver's type, which keep each guess cheap.
const MAX_RECEIVERS: usize = 16;
const MAX_ASSIGNMENTS: usize = 8;

/// One base of a class or interface.
#[derive(Debug, Clone)]
pub enum Base {
    Known(Decl),
    /// A name that the workspace does not define. A server may know it.
    Named(Arc<Source>, TokenId),
    /// The result of a call, or of some other expression.
    Computed,
}

impl Base {
    pub fn known(&self) -> Option<&Decl> {
        if let Base::Known(decl) = self { Some(decl) } else { None }
    }
}

impl Resolver {
    pub fn bases(&self, class: &Decl) -> Vec<Base> {
        let mut ctx = ResolveContext::new(self);
        self.parts(class).iter().flat_map(|part| ctx.bases(part)).collect()
    }

    /// The type itself, or each file's part of a partial one.
    fn parts(&self, class: &Decl) -> Vec<Decl> {
        if class.def().is(Flags::PARTIAL) { self.twins(class) } else { vec![class.clone()] }
    }

    /// The nearest declaration of the member `name` in `class` or its bases.
    pub fn inherited(&self, class: &Decl, name: &str) -> Vec<Resolution> {
        ResolveContext::new(self).inherited(class, name)
    }

    /// What a receiver stands for, with the types that its members are looked up on.
    pub fn types_of(&self, source: &Arc<Source>, receiver: Expr) -> Vec<Resolution> {
        let mut ctx = ResolveContext::new(self);
        let mut found =
            if let Expr::Call(call) = receiver { ctx.results(source, call) } else { ctx.expr(source, receiver) };
        let values: Vec<_> =
            found.iter().filter_map(Resolution::symbol).filter(|it| !it.kind().is_type()).cloned().collect();
        found.extend(values.iter().flat_map(|it| ctx.types(it)));
        found
    }

    /// The type that an extension adds to, if the workspace defines it.
    pub fn extended(&self, extension: &Decl) -> Option<Decl> {
        ResolveContext::new(self).extended(extension)
    }

    /// The type itself, and each extension of it in its unit.
    pub fn bodies(&self, class: &Decl) -> Vec<Decl> {
        ResolveContext::new(self).bodies(class)
    }
}

impl ResolveContext<'_> {
    pub fn member(&mut self, source: &Arc<Source>, receiver: Expr, name: &str) -> Vec<Resolution> {
        self.receivers += 1;
        let found = match receiver {
            _ if self.receivers > MAX_RECEIVERS => Vec::new(),
            _ if receiver.is_literal() => vec![Resolution::Foreign],
            Expr::Call(call) => {
                let made = self.results(source, call);
                self.member_of_any(&made, name)
            }
            // `super` stands for each base in turn, and the first that has the member wins.
            Expr::Token(token) if source.facts[token].form == Form::Super => {
                let bases = self.token(source, token);
                let mut found = bases.iter().filter_map(Resolution::symbol).map(|base| self.inherited(base, name));
                found.find(|found| !found.is_empty()).unwrap_or_default()
            }
            _ => {
                let owners = self.expr(source, receiver);
                self.member_of_any(&owners, name)
            }
        };
        self.receivers -= 1;
        if found.is_empty() { Resolution::unknown(name, Doubt::Receiver) } else { found }
    }

    pub fn member_of_any(&mut self, owners: &[Resolution], name: &str) -> Vec<Resolution> {
        // A module that stands for one value comes first, and looks into that value by itself.
        let owners =
            if matches!(owners, [Resolution::Module(_), Resolution::Symbol(_)]) { &owners[..1] } else { owners };
        owners.iter().flat_map(|owner| self.deeper(|this| this.member_of(owner, name)).unwrap_or_default()).collect()
    }

    fn member_of(&mut self, owner: &Resolution, name: &str) -> Vec<Resolution> {
        let found = match owner {
            Resolution::Module(module) => self.module_member(module, name),
            Resolution::Symbol(decl) => {
                let own = self.inherited(decl, name);
                if own.is_empty() && decl.kind() == SymbolKind::Module {
                    self.in_namespace(decl, name)
                } else if own.is_empty() && decl.kind() == SymbolKind::Type {
                    let mut named = self.held(decl);
                    named.retain(|it| it.symbol() != Some(decl));
                    self.member_of_any(&named, name)
                } else if own.is_empty() && !decl.kind().is_type() {
                    let types = self.types(decl);
                    self.member_of_any(&types, name)
                } else {
                    own
                }
            }
            Resolution::Foreign | Resolution::Unknown { doubt: Doubt::ForeignReceiver, .. } => {
                Resolution::unknown(name, Doubt::ForeignReceiver)
            }
            Resolution::Unknown { doubt: doubt @ Doubt::Import(_), .. } => Resolution::unknown(name, doubt.clone()),
            Resolution::Unknown { .. } => Vec::new(),
        };
        if found.is_empty() { Resolution::unknown(name, Doubt::Receiver) } else { found }
    }

    pub fn inherited(&mut self, class: &Decl, name: &str) -> Vec<Resolution> {
        let mut pending = vec![class.clone()];
        let mut seen = Vec::new();
        while let Some(class) = pending.pop() {
            let bodies = self.bodies(&class);
            let own: Vec<_> =
                bodies.iter().flat_map(|it| self.defs(&it.source, it.source.facts.member(it.id, name))).collect();
            if !own.is_empty() {
                return own;
            }
            seen.push(class);
            pending.extend(
                bodies
                    .iter()
                    .flat_map(|body| self.bases(body))
                    .collect::<Vec<_>>()
                    .iter()
                    .rev()
                    .filter_map(Base::known)
                    .filter(|base| !seen.contains(base))
                    .cloned(),
            );
        }
        Vec::new()
    }

    /// A member of the classes around `scope`, as a method names it with no receiver.
    pub fn own_member(&mut self, source: &Arc<Source>, scope: ScopeId, name: &str) -> Vec<Resolution> {
        let mut class = source.facts.class_around(scope).map(|class| source.symbol(class));
        while let Some(around) = class.map(|class| self.extended(&class).unwrap_or(class)) {
            let mut found = self.inherited(&around, name);
            found.retain(|member| member.symbol().is_none_or(|it| it.kind() != SymbolKind::Constructor));
            if !found.is_empty() {
                return found;
            }
            class = around.owner();
        }
        Vec::new()
    }

    /// What a namespace has from its star imports, or from its parts in other files.
    fn in_namespace(&mut self, namespace: &Decl, name: &str) -> Vec<Resolution> {
        let (source, path) = (&namespace.source, namespace.path());
        if name == "self" {
            return vec![Resolution::Symbol(namespace.clone())];
        }
        let mut found =
            if let Expr::Body(body) = namespace.def().value { self.stars(source, body, name) } else { Vec::new() };
        let elsewhere = self
            .resolver
            .namesakes(source, name)
            .into_iter()
            .filter(|namesake| namesake.parent().is_some_and(|it| it.path() == path));
        found.extend(elsewhere.filter(|_| source.has(Traits::OPEN_NAMESPACES)).map(Resolution::Symbol));
        found
    }

    pub fn extended(&mut self, extension: &Decl) -> Option<Decl> {
        let named = if extension.def().is(Flags::EXTENSION) { self.held(extension) } else { Vec::new() };
        let is_type =
            |it: &&Decl| (it.kind().is_type() || it.kind() == SymbolKind::Module) && !it.def().is(Flags::EXTENSION);
        named.iter().filter_map(Resolution::symbol).find(is_type).map(|it| self.unaliased(it))
    }

    /// The type that `named` is only another name for, or else itself.
    fn unaliased(&mut self, named: &Decl) -> Decl {
        let is_alias = named.kind() == SymbolKind::Type && matches!(named.def().value, Expr::Token(_));
        let held = if is_alias { self.held(named) } else { Vec::new() };
        let other = held.iter().filter_map(Resolution::symbol).find(|it| it.kind().is_type() && *it != named);
        other.and_then(|it| self.deeper(|this| this.unaliased(it))).unwrap_or_else(|| named.clone())
    }

    pub fn bodies(&mut self, class: &Decl) -> Vec<Decl> {
        if class.source.has(Traits::OPEN_CLASSES) {
            return self.resolver.twins(class);
        }
        let mut bodies = self.resolver.parts(class);
        if class.source.has(Traits::EXTENSIONS) && class.kind().is_type() && !class.def().is(Flags::EXTENSION) {
            for source in self.resolver.unit_with(&class.source, class.name()) {
                let blocks = source.facts.defs().filter(|(id, def)| def.is(Flags::EXTENSION) && def.symbol == *id);
                let named = blocks.map(|(id, _)| source.symbol(id)).filter(|it| it.name() == class.name());
                bodies
                    .extend(named.filter(|it| self.deeper(|this| this.extended(it)).flatten().as_ref() == Some(class)));
            }
        }
        bodies
    }

    pub fn bases(&mut self, class: &Decl) -> Vec<Base> {
        if class.source.has(Traits::OPEN_CLASSES) {
            return self.bodies(class).iter().flat_map(|body| self.bases_in_file(body)).collect();
        }
        self.bases_in_file(class)
    }

    fn bases_in_file(&mut self, class: &Decl) -> Vec<Base> {
        let Decl { source, id } = class;
        if !class.kind().is_type() {
            return class.def().bases.iter().map(|_| Base::Computed).collect();
        }
        let mut bases = Vec::new();
        let written = source.facts.declarations(*id).flat_map(|id| &source.facts[id].bases);
        for base in written.flat_map(|&base| source.alternatives(base)) {
            let Expr::Token(token) = base else {
                bases.extend(self.classes_made(source, base).into_iter().map(Base::Known));
                bases.push(Base::Computed);
                continue;
            };
            let resolutions = self.token(source, token);
            let symbols: Vec<_> = resolutions.iter().filter_map(Resolution::symbol).filter(|&it| it != class).collect();
            if symbols.is_empty() {
                bases.push(Base::Named(Arc::clone(source), token));
            }
            for symbol in symbols {
                self.add_held_classes(symbol, &mut vec![class.clone()], &mut bases);
            }
        }
        bases
    }

    /// Adds each class that `symbol` is or is set to, as in `Base = Model if ready else Stub`.
    fn add_held_classes(&mut self, symbol: &Decl, seen: &mut Vec<Decl>, bases: &mut Vec<Base>) {
        if seen.contains(symbol) {
            return;
        }
        if symbol.kind().is_type() {
            let class = self.unaliased(symbol);
            return bases.push(Base::Known(self.resolver.canonical(&class)));
        }
        if symbol.kind().is_callable() || seen.len() > MAX_ASSIGNMENTS {
            return bases.push(Base::Computed);
        }
        seen.push(symbol.clone());
        for value in symbol.values() {
            let held = self.expr(&symbol.source, value);
            bases.extend(held.iter().all(|it| it.symbol().is_none()).then_some(Base::Computed));
            for held in held.iter().filter_map(Resolution::symbol) {
                self.add_held_classes(held, seen, bases);
            }
        }
    }

    /// The classes that a call's function defines and returns, as a mixin does.
    fn classes_made(&mut self, source: &Arc<Source>, call: Expr) -> Vec<Decl> {
        let Expr::Call(call) = call else { return Vec::new() };
        let mut classes = Vec::new();
        for function in self.expr(source, source.facts[call].callee).iter().filter_map(Resolution::symbol) {
            let (source, facts) = (&function.source, &function.source.facts);
            let Expr::Body(body) = facts.value_of(function.id) else { continue };
            for output in facts.outputs_of(body) {
                match output.value {
                    Expr::Body(class) => classes.extend(facts[class].owner.map(|class| source.symbol(class))),
                    value => classes.extend(self.expr(source, value).iter().filter_map(Resolution::symbol).cloned()),
                }
            }
        }
        classes.retain(|class| class.kind() == SymbolKind::Class);
        classes
    }

    /// What a variable was set to, as in `Base = Model`.
    fn held(&mut self, variable: &Decl) -> Vec<Resolution> {
        self.expr(&variable.source, variable.def().value)
    }

    /// What the members of a variable, field or parameter are looked up on.
    fn types(&mut self, variable: &Decl) -> Vec<Resolution> {
        let (source, def) = (&variable.source, variable.def());
        if def.is(Flags::RECEIVER) {
            return Vec::from_iter(
                source.facts.class_around(def.scope).map(|class| Resolution::Symbol(source.symbol(class))),
            );
        }
        if let Some(annotation) = def.annotation.filter(|it| *it != Expr::Unknown || !source.has(Traits::COMPILED)) {
            return self.expr(source, annotation);
        }
        if def.kind == SymbolKind::Parameter {
            return self.expected(variable).map(|declared| self.types(&declared)).unwrap_or_default();
        }
        if source.facts.declarations(variable.id).nth(MAX_ASSIGNMENTS).is_some() {
            return Vec::new();
        }
        let mut types = Vec::new();
        for id in source.facts.declarations(variable.id) {
            let of_value = match source.facts[id].value {
                Expr::Call(call) => self.results(source, call),
                value if value.is_literal() => continue,
                Expr::Body(_) => Vec::new(),
                value => self.expr(source, value),
            };
            if of_value.is_empty() {
                types.extend(Resolution::unknown(variable.name(), Doubt::Receiver));
            }
            types.extend(of_value.into_iter().filter(|it| it.symbol() != Some(variable)));
        }
        types
    }

    /// The parameter, in the type that a callee declares for its callback, that `parameter` fills.
    fn expected(&mut self, parameter: &Decl) -> Option<Decl> {
        let (source, callback) = (&parameter.source, parameter.def().scope);
        let (call, argument) = source.facts[callback].passed_to?;
        let position = source.facts.parameters(callback).position(|it| it == parameter.id)?;
        let mut callee = self.expr(source, source.facts[call].callee).first()?.symbol()?.clone();
        if callee.kind() == SymbolKind::Class {
            callee =
                self.inherited(&callee, callee.language().classes.constructors.first()?).first()?.symbol()?.clone();
        }
        let facts = &callee.source.facts;
        let taker = facts
            .parameters(facts.scope_at(callee.def().name.start))
            .nth(argument as usize)
            .filter(|_| callee.kind().is_callable())?;
        let Expr::Body(signature) = facts[taker].annotation? else { return None };
        Some(callee.source.symbol(facts.parameters(signature).nth(position)?))
    }

    /// The types that a call gives, where a class or a declared return type says so.
    fn results(&mut self, source: &Arc<Source>, call: CallId) -> Vec<Resolution> {
        let mut types = Vec::new();
        let callees = source.facts[call].callee.token().map(|callee| self.token(source, callee));
        for callee in callees.iter().flatten().filter_map(Resolution::symbol) {
            match callee.def().annotation {
                _ if callee.kind() == SymbolKind::Class => types.push(Resolution::Symbol(callee.clone())),
                Some(annotation) if callee.kind().is_callable() => types.extend(self.expr(&callee.source, annotation)),
                _ => {}
            }
        }
        types
    }
}
