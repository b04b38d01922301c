//! Follows a name to the expressions that it was given. Tables of routes and models are written out, so that is enough.

use std::sync::Arc;

use super::{Code, Frameworks};
use crate::base::model::{Span, SymbolKind};
use crate::lang::Traits;
use crate::resolve::{Base, Decl, Resolution, Source};
use crate::syntax::{DEFAULT_EXPORT, Expr, Flags, Form, ScopeKind, Selector, WHOLE_EXPORT};

/// How many names and calls in a row are followed.
pub(super) const MAX_STEPS: usize = 16;

impl Frameworks<'_> {
    /// The symbols of the workspace that a name stands for.
    pub(super) fn symbols(&self, name: &Code) -> Vec<Decl> {
        let resolutions = self.resolver.resolve_expr(&name.source, name.expr);
        let symbols = resolutions.iter().filter_map(Resolution::symbol).filter(|symbol| !symbol.source.is_foreign());
        symbols.map(|symbol| self.resolver.canonical(symbol)).collect()
    }

    pub(super) fn symbol(&self, name: &Code) -> Option<Decl> {
        self.symbols(name).into_iter().next().filter(|_| !name.is_call())
    }

    /// One step on: what a name is set to, what a choice chooses among, or what a function of the workspace returns.
    pub(super) fn values(&self, code: &Code) -> Vec<Code> {
        match code.expr {
            Expr::Projection(_) if let Some(value) = self.turn.as_ref().and_then(|turn| turn.value_of(code)) => {
                vec![value]
            }
            Expr::Token(_) | Expr::Module(_) => match &self.symbols(code)[..] {
                [] => self.unnamed_exports(code),
                symbols => symbols.iter().flat_map(|symbol| assignments(symbol, Some(code)).0).collect(),
            },
            Expr::Choice(_) => code.items().collect(),
            Expr::Projection(id) if code.source.facts[id].selector == Selector::Element => {
                self.elements(&code.part(code.source.facts[id].value))
            }
            Expr::Call(_) => self.symbols(&code.callee()).iter().flat_map(results).collect(),
            _ => Vec::new(),
        }
    }

    /// What an import gives of a module that exports an expression, as `export default new Hono()` does.
    fn unnamed_exports(&self, import: &Code) -> Vec<Code> {
        let is_direct = import.receiver().is_none() && !import.source.has(Traits::EXPORTS_EVERYTHING);
        let specifier = is_direct.then(|| import.origin()).flatten();
        let module = specifier.and_then(|specifier| self.resolver.resolve_import(&import.source, &specifier).module());
        let sources = module.iter().flat_map(|module| &module.files).filter_map(|path| self.resolver.source_at(path));
        let of = |source: Arc<Source>| {
            let exports = [DEFAULT_EXPORT, WHOLE_EXPORT].into_iter().filter_map(|name| source.facts.exports.get(name));
            Vec::from_iter(exports.flatten().map(|&value| Code::new(&source, value)))
        };
        sources.filter(|source| !source.is_foreign()).flat_map(of).collect()
    }

    /// Whether a name stands for a module or a class, and not for a value.
    pub(super) fn is_namespace(&self, name: &Code) -> bool {
        let is_one = |resolution: &Resolution| {
            matches!(resolution, Resolution::Module(_)) || resolution.symbol().is_some_and(|it| it.kind().is_type())
        };
        !name.is_call() && self.resolver.resolve_expr(&name.source, name.expr).iter().any(is_one)
    }

    /// The items of the list that is written here, or that a name is set to.
    pub(super) fn elements(&self, list: &Code) -> Vec<Code> {
        let named = if list.expr.token().is_some() { self.values(list) } else { vec![list.clone()] };
        named.iter().filter(|list| matches!(list.expr, Expr::Container(_))).flat_map(Code::items).collect()
    }

    /// The first answer that `read` has for the code, or for any value that it leads to.
    pub(super) fn trace<T>(&self, code: &Code, read: impl Fn(&Code) -> Option<T>) -> Option<T> {
        let (mut open, mut next) = (vec![code.clone()], 0);
        while let Some(code) = open.get(next).filter(|_| next < MAX_STEPS) {
            if let Some(found) = read(code) {
                return Some(found);
            }
            open.extend(self.values(code));
            next += 1;
        }
        None
    }

    /// What the calls of a function's name give a parameter by its position, each with where that is written.
    pub(super) fn arguments_for(&self, parameter: &Decl) -> Vec<(Code, Span)> {
        let Some(function) = parameter.parent() else { return Vec::new() };
        let is_given = |own: &Decl| own.def().name.start > function.def().name.start && !own.def().is(Flags::RECEIVER);
        let Some(position) = parameters(&function).into_iter().filter(is_given).position(|own| own == *parameter)
        else {
            return Vec::new();
        };
        let sources = self.holding(function.language().family().name(), [function.name()]);
        let calls = sources.iter().flat_map(|source| Code::calls_of(source, function.name()));
        calls
            .filter_map(|call| call.operands().get(position).map(|given| (call.part(given.value), given.span)))
            .collect()
    }

    /// The class and those that it inherits from, nearest first, and the names of the bases that are not ours.
    pub(super) fn ancestry(&self, class: &Decl) -> (Vec<Decl>, Vec<Code>) {
        let (mut classes, mut others, mut next) = (vec![class.clone()], Vec::new(), 0);
        while let Some(class) = classes.get(next) {
            for base in self.resolver.bases(class) {
                match base {
                    Base::Known(base) if !classes.contains(&base) => classes.push(base),
                    Base::Named(source, token) => others.push(Code::token(&source, token)),
                    Base::Known(_) | Base::Computed => {}
                }
            }
            next += 1;
        }
        (classes, others)
    }

    /// The member that a class has or inherits from the workspace.
    pub(super) fn member(&self, class: &Decl, name: &str) -> Option<Decl> {
        self.resolver.inherited(class, name).iter().find_map(Resolution::symbol).cloned()
    }
}

/// The members that a class itself declares, in order.
pub(super) fn members(class: &Decl) -> Vec<Decl> {
    let mut members: Vec<_> =
        class.source.facts.members(class.id).map(|(_, def)| class.source.symbol(def.symbol)).collect();
    members.sort_by_key(|member| member.def().name);
    members
}

/// A function's, in order.
pub(super) fn parameters(function: &Decl) -> Vec<Decl> {
    let (source, facts) = (&function.source, &function.source.facts);
    let Expr::Body(body) = facts.value_of(function.id) else { return Vec::new() };
    let named = facts.parameters_of(body).filter_map(|id| facts[facts.token_at(facts[id].span.start)?].def);
    named.map(|def| source.symbol(def)).collect()
}

pub(super) fn results(function: &Decl) -> Vec<Code> {
    let facts = &function.source.facts;
    let Expr::Body(body) = facts.value_of(function.id) else { return Vec::new() };
    facts.outputs_of(body).iter().map(|output| Code::new(&function.source, output.value)).collect()
}

/// What a variable can hold where `reader` reads it, or else at the end, and the stretch in which it holds only that.
pub(super) fn assignments(variable: &Decl, reader: Option<&Code>) -> (Vec<Code>, Span) {
    let (source, facts) = (&variable.source, &variable.source.facts);
    let function_at =
        |at: u32| facts.around(facts.scope_at(at)).find(|&scope| facts[scope].kind == ScopeKind::Function);
    let indentation = |at: u32| {
        let line = source.text.slice(source.text.line_around(at));
        line.len() - line.trim_start().len()
    };
    let read_at = reader.filter(|reader| reader.source == *source).and_then(Code::span).map(|span| span.start);
    let read_at = read_at.filter(|&at| function_at(at) == function_at(variable.def().name.start));

    let declared = facts.declarations(variable.id).map(|id| &facts[id]);
    let declared =
        declared.filter(|def| !def.is(Flags::UNSET) && matches!(def.kind, SymbolKind::Variable | SymbolKind::Field));
    let assigned = facts.assignments.iter().filter_map(|assignment| {
        let target = assignment.target.token().filter(|&target| source.word(target) == variable.name())?;
        let is_it = facts[target].form == Form::Name
            && facts.lookup(&facts[target], variable.name()).iter().any(|&def| facts[def].symbol == variable.id);
        is_it.then(|| (facts[target].span.start, facts[target].span.end, assignment.value))
    });
    let mut all: Vec<_> = declared.map(|def| (def.name.start, def.whole.end, def.value)).chain(assigned).collect();
    // A comprehension binds its variable after the code that reads it.
    let is_bound_later = |at: u32, value| at < variable.def().name.start && matches!(value, Expr::Projection(_));
    all.retain(|&(_, end, value)| read_at.is_none_or(|at| end <= at || is_bound_later(at, value)));
    all.sort_by_key(|&(start, ..)| start);
    // One that is indented further than the reader may not have run.
    let level = read_at.map_or(0, |at| indentation(at).min(indentation(variable.def().name.start)));
    all.drain(..all.iter().rposition(|&(start, ..)| indentation(start) <= level).unwrap_or(0));
    let stretch = Span { start: all.first().map_or(0, |&(start, ..)| start), end: read_at.unwrap_or(u32::MAX) };
    (all.into_iter().map(|(.., value)| Code::new(source, value)).collect(), stretch)
}
