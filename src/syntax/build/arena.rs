//! Turns the shapes that a query gave to spans into expressions.

use std::cmp::Reverse;

use super::{FactsBuilder, MAX_NESTING};
use crate::base::model::Span;
use crate::syntax::captures::{OutputKind, Shape};
use crate::syntax::expressions::{Output, Projection};
use crate::syntax::facts::{ContainerId, ProjectionId};
use crate::syntax::{
    Call, CallId, Container, ContainerKind, Decorator, Expr, Operand, Operands, Raw, ScopeId, ScopeKind, Selector, Slot,
};

/// The expression at each span that has parts. All get their place first, so that filling them in needs no recursion.
pub(super) struct Arena {
    /// In order of their start, outermost first.
    compounds: Vec<(Span, Expr)>,
}

impl Arena {
    pub fn of(raw: &Raw) -> Arena {
        let mut shapes: Vec<_> = raw
            .shapes
            .iter()
            .filter(|(_, shape)| !matches!(shape, Shape::Literal | Shape::Null | Shape::Same(_) | Shape::Module(_)))
            .collect();
        shapes.sort_unstable_by_key(|(span, _)| order(**span));
        let (mut calls, mut projections, mut containers, mut operands) = (0.., 0.., 0.., Operands::default());
        let place = |(&span, shape): (&Span, &Shape)| {
            operands = Operands {
                start: operands.end,
                end: operands.end + raw.operands.get(&span).map_or(0, Vec::len) as u32,
            };
            let expr = match shape {
                Shape::Call(_) => Expr::Call(CallId::new(calls.next()?)),
                Shape::Choice => Expr::Choice(operands),
                Shape::Operation => Expr::Operation(operands),
                Shape::Template => Expr::Template(operands),
                Shape::Container(_) => Expr::Container(ContainerId::new(containers.next()?)),
                _ => Expr::Projection(ProjectionId::new(projections.next()?)),
            };
            Some((span, expr))
        };
        Arena { compounds: shapes.into_iter().filter_map(place).collect() }
    }

    fn at(&self, span: Span) -> Expr {
        self.compounds
            .binary_search_by_key(&order(span), |(span, _)| order(*span))
            .map_or(Expr::Unknown, |index| self.compounds[index].1)
    }
}

fn order(span: Span) -> (u32, Reverse<u32>) {
    (span.start, Reverse(span.end))
}

impl FactsBuilder<'_> {
    pub(super) fn expr(&self, mut span: Span) -> Expr {
        for _ in 0..MAX_NESTING {
            span = match self.raw.shapes.get(&span) {
                Some(&Shape::Same(inner)) => inner,
                Some(&Shape::Module(specifier)) => return Expr::Module(specifier),
                Some(Shape::Literal) => return self.string_in(span).map_or(Expr::Literal, Expr::String),
                Some(Shape::Null) => return Expr::Null,
                Some(shape) if *shape != Shape::Container(ContainerKind::Record) => return self.arena.at(span),
                _ => {
                    return self
                        .token(span)
                        .map(Expr::Token)
                        .or_else(|| self.scope(span).map(Expr::Body))
                        .unwrap_or(Expr::Unknown);
                }
            };
        }
        Expr::Unknown
    }

    /// The value of a definition, an export or a star.
    pub(super) fn shaped(&mut self, shape: Shape) -> Expr {
        match shape {
            Shape::Same(span) => self.expr(span),
            Shape::Module(specifier) => Expr::Module(specifier),
            Shape::Element(span) => self.project(self.expr(span), Selector::Element),
            Shape::Context(span) => self.project(self.expr(span), Selector::Context),
            _ => Expr::Unknown,
        }
    }

    pub(super) fn project(&mut self, value: Expr, selector: Selector) -> Expr {
        if value == Expr::Unknown {
            return value;
        }
        self.facts.projections.push(Projection { value, selector });
        Expr::Projection(ProjectionId::new(self.facts.projections.len() - 1))
    }

    /// What is between the quotes of a literal, if that is all text. An escape may lie between two pieces of it.
    fn string_in(&self, literal: Span) -> Option<Span> {
        if matches!(self.text.slice(literal), "\"\"" | "''" | "``") {
            return Some(Span { start: literal.start + 1, end: literal.start + 1 });
        }
        let texts = &self.raw.comments_and_strings;
        let from = texts.partition_point(|(piece, _)| piece.start < literal.start);
        let pieces = &texts[from..from + texts[from..].partition_point(|(piece, _)| piece.end <= literal.end)];
        let content = Span { start: pieces.first()?.0.start, end: pieces.last()?.0.end };
        let between = |start, end| self.text.slice(Span { start, end });
        let is_quotes = |marks: &str| !marks.is_empty() && marks.chars().all(|c| matches!(c, '"' | '\'' | '`'));
        let is_escape = |marks: &str| marks.starts_with('\\') && !marks.contains('{');
        let is_plain = is_quotes(between(literal.start, content.start).trim_start_matches(char::is_alphabetic))
            && is_quotes(between(content.end, literal.end))
            && pieces.windows(2).all(|pair| is_escape(between(pair[0].0.end, pair[1].0.start)));
        is_plain.then_some(content)
    }

    pub(super) fn add_expressions(&mut self) {
        for index in 0..self.arena.compounds.len() {
            let (span, expr) = self.arena.compounds[index];
            let start = self.facts.operands.len() as u32;
            for &written in self.raw.operands.get(&span).into_iter().flatten() {
                let mut operand = self.operand(written);
                let is_text = self.raw.comments_and_strings.binary_search_by_key(&written, |(text, _)| *text).is_ok();
                if is_text && matches!(expr, Expr::Template(_)) {
                    operand.value = Expr::String(written);
                }
                self.facts.operands.push(operand);
            }
            let operands = Operands { start, end: self.facts.operands.len() as u32 };
            match self.raw.shapes[&span] {
                Shape::Call(callee) => self.add_call(Call { span, callee: self.expr(callee), arguments: operands }),
                Shape::Container(kind) => self.facts.containers.push(Container { span, kind, items: operands }),
                Shape::Subscript { value, index } => {
                    let selector = self
                        .text
                        .slice(index)
                        .parse()
                        .map_or_else(|_| Selector::Index(self.expr(index)), Selector::Position);
                    self.facts.projections.push(Projection { value: self.expr(value), selector });
                }
                Shape::Slice(value) => {
                    self.facts.projections.push(Projection { value: self.expr(value), selector: Selector::Rest });
                }
                Shape::Template => {}
                _ => self.facts.combinations.push(expr),
            }
        }
        let mut written = self.raw.outputs.clone();
        written.sort_unstable_by_key(|&(span, kind)| (span, Reverse(kind)));
        written.dedup_by_key(|(span, _)| *span);
        self.facts.outputs = written.into_iter().filter_map(|(value, kind)| self.output(value, kind)).collect();
        self.facts.outputs.sort_by_key(|output| output.function);
        self.facts.keyword_spreads.clone_from(&self.raw.keyword_spreads);
        self.facts.string_keys.clone_from(&self.raw.string_keys);
        self.facts.escapes = self.raw.escapes.iter().map(|&span| self.expr(span)).collect();
    }

    fn operand(&self, span: Span) -> Operand {
        let (slot, value) = match self.raw.entries.get(&span) {
            Some(&(key, value)) => (key.map_or(Slot::Spread, |key| Slot::Key(self.expr(key))), value),
            None => (Slot::Next, span),
        };
        Operand { span, slot, value: self.expr(value) }
    }

    fn add_call(&mut self, call: Call) {
        let id = CallId::new(self.facts.calls.len());
        for (position, index) in (call.arguments.start..call.arguments.end).enumerate() {
            if let Expr::Body(body) = self.facts.operands[index as usize].value
                && self.facts[body].kind == ScopeKind::Function
            {
                self.facts[body].passed_to = Some((id, position as u32));
            }
        }
        self.facts.calls.push(call);
    }

    fn output(&mut self, value: Span, kind: OutputKind) -> Option<Output> {
        // The value may be a function itself.
        let is_around =
            |&id: &ScopeId| self.facts[id].kind == ScopeKind::Function && !value.covers(self.facts[id].span);
        let function = self.facts.around(self.facts.scope_at(value.start)).find(is_around)?;
        let value = self.shaped(if kind == OutputKind::Delegate { Shape::Element(value) } else { Shape::Same(value) });
        Some(Output { function, value, is_yielded: kind != OutputKind::Return })
    }

    pub(super) fn add_decorators(&mut self) {
        for &(decorated, span) in &self.raw.decorators {
            let Some(def) = self.def_named_at(decorated) else { continue };
            let written = self.text.slice(span);
            let rest = written.trim_start_matches(['@', '#', '[']).trim_start();
            let start = span.range().end - rest.len();
            let name =
                Span::from(start..start + rest.split(['(', '#', ']', '=']).next().unwrap_or(rest).trim_end().len());
            let decorator = Decorator { span, name, value: self.expr(span) };
            self.facts[def].decorators.push(decorator);
        }
    }
}
