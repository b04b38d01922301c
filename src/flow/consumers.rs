//! What takes the value of each expression of a file. The facts lead only the other way, from a whole to its parts.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use crate::resolve::Source;
use crate::syntax::{
    CallId, ContainerId, ContainerKind, DefId, Expr, Facts, Flags, Form, ParameterId, ProjectionId, ScopeId, Slot,
};

#[derive(Clone)]
pub(super) enum Taker {
    /// The expression that it is a part of.
    Whole(Expr),
    Argument(CallId),
    /// It is the value of this definition, or a decorator of it.
    Definition(DefId),
    /// It is the value of the assignment at this index, or what that stores in.
    Assignment(usize),
    Output(ScopeId),
    Export(SmolStr),
    /// It is the type of this definition.
    Annotation(DefId),
    /// It is a base of this class.
    Base(DefId),
    Escape,
}

#[derive(Default)]
pub(super) struct Consumers {
    by_expr: FxHashMap<Expr, Vec<Taker>>,
    /// The index of each assignment, by its target.
    assignments: FxHashMap<Expr, Vec<usize>>,
}

impl Consumers {
    pub fn of(source: &Source) -> Consumers {
        let (facts, mut all) = (&source.facts, Consumers::default());
        for (id, token) in facts.tokens() {
            if let Form::Member(part) | Form::Alias(part) = token.form {
                all.add(part, Taker::Whole(Expr::Token(id)));
            }
        }
        all.add_compounds(facts);
        for (id, def) in facts.defs().filter(|(_, def)| !def.is(Flags::ASSIGNED)) {
            all.add(facts.value_of(id), Taker::Definition(id));
            for decorator in &def.decorators {
                all.add(decorator.value, Taker::Definition(id));
            }
        }
        for (id, def) in facts.defs() {
            if let Some(annotation) = def.annotation {
                all.add(annotation, Taker::Annotation(id));
            }
            for &base in &def.bases {
                all.add(base, Taker::Base(id));
            }
        }
        for (index, parameter) in facts.parameters.iter().enumerate() {
            let name = facts.token_at(parameter.span.start).filter(|&name| facts[name].span == parameter.span);
            if let Some(def) = name.and_then(|name| facts[name].def) {
                all.add(Expr::Parameter(ParameterId::new(index)), Taker::Definition(def));
            }
            // The names in a pattern get their types from the parameter's.
            if let Some(annotation) = parameter.annotation.filter(|_| name.is_none()) {
                all.add(annotation, Taker::Whole(Expr::Parameter(ParameterId::new(index))));
            }
        }
        for output in &facts.outputs {
            all.add(output.value, Taker::Output(output.function));
        }
        for &value in &facts.escapes {
            all.add(value, Taker::Escape);
        }
        for (name, values) in &facts.exports {
            for &value in values {
                all.add(value, Taker::Export(name.clone()));
            }
        }
        for (index, assignment) in facts.assignments.iter().enumerate() {
            // To assign an export is not to store in some object.
            let is_export = |consumer: &Taker| matches!(consumer, Taker::Export(_));
            let is_defined = assignment
                .target
                .token()
                .and_then(|token| facts[token].def)
                .is_some_and(|def| facts[def].is(Flags::UNBOUND) && !facts[def].is(Flags::MEMBER));
            let is_on_something =
                assignment.target.token().is_some_and(|token| matches!(facts[token].form, Form::Member(_)));
            let exports = is_on_something
                && all.of_expr(assignment.value).iter().any(is_export)
                && !is_bound(source, assignment.target);
            if !exports && (!is_defined || (is_on_something && is_bound(source, assignment.target))) {
                all.add(assignment.value, Taker::Assignment(index));
                if let Some(holder) = holder_of(facts, assignment.target) {
                    all.add(holder, Taker::Assignment(index));
                }
                all.assignments.entry(assignment.target).or_default().push(index);
            }
        }
        all
    }

    fn add_compounds(&mut self, facts: &Facts) {
        for (id, call) in facts.calls.iter().enumerate().map(|(index, call)| (CallId::new(index), call)) {
            self.add(call.callee, Taker::Whole(Expr::Call(id)));
            for argument in &facts[call.arguments] {
                self.add(argument.value, Taker::Argument(id));
            }
        }
        for (index, projection) in facts.projections.iter().enumerate() {
            self.add(projection.value, Taker::Whole(Expr::Projection(ProjectionId::new(index))));
        }
        for (index, container) in facts.containers.iter().enumerate() {
            let body = || {
                facts.around(facts.scope_at(container.span.start)).find(|&scope| facts[scope].span == container.span)
            };
            let whole = if container.kind == ContainerKind::Record {
                body().map_or(Expr::Unknown, Expr::Body)
            } else {
                Expr::Container(ContainerId::new(index))
            };
            for item in &facts[container.items] {
                self.add(item.value, Taker::Whole(whole));
                if let (Slot::Key(key), false) = (item.slot, container.kind == ContainerKind::Record) {
                    self.add(key, Taker::Whole(whole));
                }
            }
        }
        for &whole in &facts.combinations {
            let (Expr::Choice(operands) | Expr::Operation(operands)) = whole else { continue };
            for operand in &facts[operands] {
                self.add(operand.value, Taker::Whole(whole));
            }
        }
    }

    fn add(&mut self, expr: Expr, consumer: Taker) {
        if !matches!(expr, Expr::Unknown | Expr::Literal | Expr::Null | Expr::String(_)) {
            self.by_expr.entry(expr).or_default().push(consumer);
        }
    }

    pub fn of_expr(&self, expr: Expr) -> &[Taker] {
        self.by_expr.get(&expr).map_or(&[], Vec::as_slice)
    }

    pub fn assignments_to(&self, target: Expr) -> &[usize] {
        self.assignments.get(&target).map_or(&[], Vec::as_slice)
    }
}

/// What an assignment to `target` stores in, unless that is a variable.
pub(super) fn holder_of(facts: &Facts, target: Expr) -> Option<Expr> {
    match target {
        Expr::Token(token)
            if facts[token].def.is_some_and(|def| !facts[def].is(Flags::MEMBER) && facts[def].is(Flags::ALIAS)) =>
        {
            None
        }
        Expr::Token(token) => {
            if let Form::Member(receiver) = facts[token].form {
                Some(receiver)
            } else {
                None
            }
        }
        Expr::Projection(projection) => Some(facts[projection].value),
        _ => None,
    }
}

/// Whether the chain of members starts at something that the file itself binds.
fn is_bound(source: &Source, mut chain: Expr) -> bool {
    let facts = &source.facts;
    while let Some(token) = chain.token() {
        match facts[token].form {
            Form::Member(receiver) => chain = receiver,
            form => return form != Form::Name || !facts.lookup(&facts[token], source.word(token)).is_empty(),
        }
    }
    true
}
