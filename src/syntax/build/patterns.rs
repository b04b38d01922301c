//! Takes patterns apart: in definitions, in assignments and in parameters.

use rustc_hash::FxHashSet;

use super::{FactsBuilder, MAX_NESTING};
use crate::base::model::{Span, SymbolKind};
use crate::base::text::Text;
use crate::syntax::captures::{PatternKind, RawDef};
use crate::syntax::{Assignment, Expr, Flags, Form, Parameter, ParameterKind, Raw, ScopeKind, Selector, TextKind};

/// Past this many elements, a pattern's positions are not counted.
const MAX_POSITIONS: usize = 32;

impl FactsBuilder<'_> {
    /// What the `element` of the pattern at `pattern` gets of `value`, if it has no key.
    pub(super) fn share_of(&mut self, pattern: Span, element: Span, value: Expr) -> Expr {
        let kind = |span| self.raw.pattern_kinds.get(&span).copied().unwrap_or(PatternKind::Plain);
        match kind(pattern) {
            PatternKind::Sequence if kind(element) != PatternKind::Rest => {
                let selector = self.position(pattern, element).map_or(Selector::Element, Selector::Position);
                self.project(value, selector)
            }
            // A parameter that takes the rest is given just that.
            PatternKind::Rest if !matches!(value, Expr::Parameter(id) if self.facts[id].span == pattern) => {
                self.project(value, Selector::Rest)
            }
            _ => value,
        }
    }

    /// Nothing after an element that takes the rest. Commas are counted, since a pattern can skip a position.
    fn position(&self, pattern: Span, element: Span) -> Option<u32> {
        let elements = Some(&self.raw.patterns[&pattern]).filter(|elements| elements.len() <= MAX_POSITIONS)?;
        let earlier = elements.iter().map(|(_, span)| *span).filter(|span| span.start < element.start);
        let commas = |span| self.text.slice(span).matches(',').count();
        let is_counted = !earlier.clone().any(|span| self.raw.pattern_kinds.get(&span) == Some(&PatternKind::Rest))
            && !self.raw.has_comment_in(Span { end: element.start, ..pattern });
        is_counted
            .then(|| commas(Span { end: element.start, ..pattern }).saturating_sub(earlier.map(commas).sum()) as u32)
    }

    pub(super) fn add_assignments(&mut self) {
        for &(target, value) in &self.raw.assignments {
            let value = self.shaped(value);
            self.assign(target, value, 0);
        }
        // A list takes in the elements of what is added to it.
        for &(target, value) in &self.raw.augmented {
            let [target, value] =
                [target, value].map(|side| self.project(self.expr(side), Selector::Index(Expr::Unknown)));
            self.facts.assignments.push(Assignment { target, value });
        }
    }

    pub(super) fn assign(&mut self, target: Span, value: Expr, depth: usize) {
        let Some(elements) = self.raw.patterns.get(&target).filter(|_| depth < MAX_NESTING) else {
            let target = self.expr(target);
            return self.facts.assignments.push(Assignment { target, value });
        };
        for &(key, element) in elements {
            let share = match key.map(|key| self.token(key)) {
                None => self.share_of(target, element, value),
                Some(Some(name)) if key != Some(element) || self.facts[name].def.is_some() => {
                    self.facts[name].form = Form::Member(value);
                    Expr::Token(name)
                }
                // In `({ size } = box)`, one name is both the key that is read and the variable that is set.
                Some(name) => {
                    if let Some(name) = name {
                        self.facts[name].is_shorthand = true;
                    }
                    self.facts.escapes.push(value);
                    Expr::Unknown
                }
            };
            self.assign(element, share, depth + 1);
        }
    }

    pub(super) fn add_parameters(&mut self) {
        let parameter = |raw: &RawDef| {
            let function = self.facts.scope_at(raw.name.start);
            let is_this = self.token(raw.name).is_some_and(|id| self.facts[id].form == Form::This);
            let is_filled = raw.kind == SymbolKind::Parameter && !raw.flags.contains(Flags::STATIC) && !is_this;
            let kind = match self.raw.pattern_kinds.get(&raw.name) {
                Some(PatternKind::Rest) => ParameterKind::Rest,
                Some(PatternKind::Keywords) => ParameterKind::Keywords,
                _ => ParameterKind::Single,
            };
            let is_comment = self.raw.has_comment_in(raw.name)
                && self.token(raw.name).is_none()
                && !self.raw.patterns.contains_key(&raw.name);
            (is_filled && !is_comment && self.facts[function].kind == ScopeKind::Function).then(|| Parameter {
                span: raw.name,
                function,
                kind,
                annotation: raw.annotation.map(|span| self.expr(span)),
            })
        };
        let mut parameters: Vec<_> = self.raw.defs.iter().filter_map(parameter).collect();
        parameters.dedup_by_key(|parameter| parameter.span);
        parameters.sort_by_key(|parameter| parameter.function);
        self.facts.parameters = parameters;
    }

    /// What the names in the pattern of a parameter are taken from.
    pub(super) fn parameter_at(&self, pattern: Span) -> Option<Expr> {
        let mut parameters = self.facts.parameters_of(self.facts.scope_at(pattern.start));
        parameters
            .find(|&id| self.facts[id].span == pattern)
            .filter(|_| self.token(pattern).is_none())
            .map(Expr::Parameter)
    }
}

impl Raw {
    /// Drops the tentative definitions of a store's value, and of a name that the file's scope has anyway.
    pub(super) fn settle_tentative(&mut self, text: &Text) {
        if self.tentative.is_empty() {
            return;
        }
        let tentative: FxHashSet<_> = self.tentative.iter().copied().collect();
        let wanted: FxHashSet<_> = tentative.iter().flat_map(|&span| self.names_in(span, text)).collect();
        let others = self.defs.iter().filter(|def| !tentative.contains(&def.name));
        let namesakes = others.filter(|def| self.names_in(def.name, text).iter().any(|name| wanted.contains(name)));
        let outermost = namesakes.filter(|def| !self.scopes.iter().any(|(scope, _)| scope.covers(def.name)));
        let declared: FxHashSet<_> = outermost.flat_map(|def| self.names_in(def.name, text)).collect();
        let is_taken = |name: &&str| name.starts_with('$') || declared.contains(name);
        let dropped: FxHashSet<_> =
            tentative.into_iter().filter(|&span| self.names_in(span, text).iter().any(is_taken)).collect();
        self.defs.retain(|def| !dropped.contains(&def.name));
    }

    /// A name, or those that a pattern binds.
    fn names_in<'t>(&self, span: Span, text: &'t Text) -> Vec<&'t str> {
        let (mut open, mut names) = (vec![span], Vec::new());
        while let Some(span) = open.pop() {
            match self.patterns.get(&span) {
                Some(elements) => open.extend(elements.iter().map(|(_, element)| *element).filter(|it| *it != span)),
                None => names.push(text.slice(span)),
            }
        }
        names
    }

    fn has_comment_in(&self, span: Span) -> bool {
        let later = &self.comments_and_strings
            [self.comments_and_strings.partition_point(|(text, _)| text.start < span.start)..];
        later.iter().take_while(|(text, _)| text.end <= span.end).any(|(_, kind)| *kind == TextKind::Comment)
    }
}
