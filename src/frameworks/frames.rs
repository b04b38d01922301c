//! Follows a value into the functions that make it, where each parameter holds what one call gave it.

use std::sync::Arc;

use super::values::{assignments, results};
use super::{Code, Frameworks};
use crate::base::model::SymbolKind;
use crate::resolve::Decl;
use crate::syntax::{Expr, Flags, Form, ParameterId, ParameterKind, Slot};

/// How many expressions are looked at to find what a receiver or a callee is.
const MAX_WORK: usize = 32;
/// How deep the receivers of receivers are followed.
const MAX_NESTING: usize = 2;

/// One call of a function.
#[derive(PartialEq, Eq, Hash)]
pub struct CallFrame {
    function: Decl,
    call: Code,
}

impl Code {
    /// The same code, where the outermost function around it is run by `call`.
    pub(super) fn called_by(&self, function: &Decl, call: &Code) -> Code {
        let frame = match &self.frame {
            Some(own) => CallFrame { function: own.function.clone(), call: own.call.called_by(function, call) },
            None => CallFrame { function: function.clone(), call: call.clone() },
        };
        Code { frame: Some(Arc::new(frame)), ..self.clone() }
    }

    /// The call that all others on the way to this code come from.
    pub(super) fn outermost(&self) -> &Code {
        self.frame.as_ref().map_or(self, |frame| frame.call.outermost())
    }

    /// What the call of its function gives a parameter. Nothing, if that call is not known.
    fn argument_for(&self, id: ParameterId) -> Option<Code> {
        let (facts, CallFrame { function, call }) = (&self.source.facts, &**self.frame.as_ref()?);
        if function.source != self.source || facts.value_of(function.id) != Expr::Body(facts[id].function) {
            return None;
        }
        let def = |id: ParameterId| Some(&facts[facts[facts.token_at(facts[id].span.start)?].def?]);
        // Go writes its receiver before the method's name.
        let is_receiver = |id: ParameterId| {
            facts[id].span.end < function.def().name.start || def(id).is_some_and(|def| def.is(Flags::RECEIVER))
        };
        if is_receiver(id) {
            return call.receiver();
        }
        let position =
            facts.parameters_of(facts[id].function).filter(|&id| !is_receiver(id)).position(|it| it == id)?;
        let is_spread = call.operands().iter().any(|operand| operand.slot == Slot::Spread);
        let default = def(id).map(|def| def.value).filter(|&value| value != Expr::Unknown).unwrap_or(Expr::Null);
        Some(match call.argument(position, self.source.text.slice(facts[id].span)) {
            _ if facts[id].kind != ParameterKind::Single => self.part(Expr::Unknown),
            Some(given) => given,
            None => self.part(if is_spread { Expr::Unknown } else { default }),
        })
    }
}

impl Frameworks<'_> {
    /// One step on, as `values` goes, but with the call in mind that leads to each.
    pub(super) fn framed_values(&self, code: &Code) -> Vec<Code> {
        self.step(code, MAX_NESTING)
    }

    /// The values that it leads to, and that lead no further.
    pub(super) fn ends(&self, code: &Code) -> Vec<Code> {
        self.ends_within(code, MAX_NESTING)
    }

    /// The function with a parameter that the code is made of, and for which no call is known.
    pub(super) fn open_function(&self, code: &Code) -> Option<Decl> {
        let (mut open, mut next) = (vec![code.clone()], 0);
        while let Some(code) = open.get(next).filter(|_| next < MAX_WORK).cloned() {
            let facts = &code.source.facts;
            let local =
                self.variables(&code).into_iter().find(|symbol| symbol.is_local() && !symbol.def().is(Flags::RECEIVER));
            let parameter =
                if let Expr::Parameter(id) = code.expr { Some(id) } else { local.as_ref().and_then(parameter_id) };
            match parameter.map(|id| (id, code.argument_for(id))) {
                Some((id, None)) => return facts[facts[id].function].owner.map(|def| code.source.symbol(def)),
                Some((_, Some(given))) => open.push(given),
                None => open.extend(local.iter().flat_map(|local| held_by(local, &code))),
            }
            open.extend(code.operands().iter().map(|operand| code.part(operand.value)).chain(code.receiver()));
            next += 1;
        }
        None
    }

    fn step(&self, code: &Code, nesting: usize) -> Vec<Code> {
        if let Some(values) = super::of(&code.source).find_map(|framework| framework.values(self, code)) {
            return values;
        }
        match code.expr {
            Expr::Parameter(id) => Vec::from_iter(code.argument_for(id)),
            Expr::Token(_) => {
                let holders = self.holders(code, nesting);
                let read = |holder: &Code| match holder.expr {
                    Expr::Body(_) => holder.entry(code.name()).map(|value| vec![value]),
                    _ => self.member_of(holder, code.name()).map(|member| held_by(&member, code)),
                };
                let held: Vec<_> = holders.iter().map(read).collect();
                if held.iter().all(Option::is_none) {
                    return self.variables(code).iter().flat_map(|symbol| held_by(symbol, code)).collect();
                }
                held.into_iter().flat_map(|values| values.unwrap_or_else(|| vec![code.part(Expr::Unknown)])).collect()
            }
            Expr::Call(_) => {
                self.functions(code, nesting).iter().flat_map(|function| returned(function, code)).collect()
            }
            _ => self.values(code),
        }
    }

    /// A name in a parameter's pattern resolves to the member that it is taken from, but here it stands for itself.
    fn variables(&self, code: &Code) -> Vec<Decl> {
        let (facts, Some(token)) = (&code.source.facts, code.expr.token()) else { return Vec::new() };
        let defs = if facts[token].form == Form::Name { facts.lookup(&facts[token], code.name()) } else { Vec::new() };
        let parameter = defs.into_iter().find(|&def| facts[def].kind == SymbolKind::Parameter);
        parameter.map_or_else(|| self.symbols(code), |def| vec![code.source.symbol(def)])
    }

    fn ends_within(&self, code: &Code, nesting: usize) -> Vec<Code> {
        let (mut open, mut ends) = (vec![code.clone()], Vec::new());
        for _ in 0..MAX_WORK {
            let Some(code) = open.pop() else { return ends };
            let values = self.step(&code, nesting);
            ends.extend(values.is_empty().then_some(code));
            open.extend(values);
        }
        ends.push(code.part(Expr::Unknown));
        ends
    }

    /// What the last name of a chain is looked up on.
    fn holders(&self, code: &Code, nesting: usize) -> Vec<Code> {
        code.receiver().zip(nesting.checked_sub(1)).map(|(on, left)| self.ends_within(&on, left)).unwrap_or_default()
    }

    /// A member of the class that `holder` names or constructs.
    fn member_of(&self, holder: &Code, name: &str) -> Option<Decl> {
        self.member(&self.symbol(&holder.callee()).filter(|class| class.kind() == SymbolKind::Class)?, name)
    }

    fn functions(&self, call: &Code, nesting: usize) -> Vec<Decl> {
        let callee = call.callee();
        let mut functions: Vec<_> =
            self.holders(&callee, nesting).iter().filter_map(|holder| self.member_of(holder, callee.name())).collect();
        if functions.is_empty() {
            let named =
                nesting.checked_sub(1).map_or_else(|| vec![callee.clone()], |left| self.ends_within(&callee, left));
            functions.extend(named.iter().filter(|named| !named.is_call()).flat_map(|named| self.symbols(named)));
        }
        if functions.is_empty() {
            return self.symbols(&callee);
        }
        functions.dedup();
        functions
    }
}

fn parameter_id(symbol: &Decl) -> Option<ParameterId> {
    let (facts, name) = (&symbol.source.facts, symbol.def().name);
    facts.parameters_of(facts.scope_at(name.start)).find(|&id| facts[id].span == name)
}

fn returned(function: &Decl, call: &Code) -> Vec<Code> {
    results(function).iter().map(|result| result.called_by(function, call)).collect()
}

/// What a symbol holds where `reader` reads it.
fn held_by(symbol: &Decl, reader: &Code) -> Vec<Code> {
    if symbol.def().is(Flags::GETTER) {
        return returned(symbol, reader);
    }
    let framed = |value: Code| Code { frame: reader.frame.clone(), ..value };
    // An empty default only keeps the place of what an instance is given.
    let is_placeholder =
        |value: &Code| symbol.kind() == SymbolKind::Field && (value.expr == Expr::Null || value.string() == Some(""));
    let assigned = assignments(symbol, Some(reader)).0.into_iter();
    let assigned = assigned.map(|value| if is_placeholder(&value) { value.part(Expr::Unknown) } else { framed(value) });
    let given = (symbol.kind() == SymbolKind::Parameter).then(|| match parameter_id(symbol) {
        Some(id) => reader.argument_for(id).unwrap_or_else(|| reader.part(Expr::Unknown)),
        // It is a name in a pattern, and its value takes it from the parameter.
        None => framed(Code::value_of(symbol)),
    });
    assigned.chain(given).collect()
}
