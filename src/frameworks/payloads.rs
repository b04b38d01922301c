//! Tells whether a field is in a value that is encoded or decoded, by the types and the names that lead to that value.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::code::tail;
use super::values::{members, results};
use super::{Code, Frameworks};
use crate::base::model::{Span, SymbolKind};
use crate::lang::Traits;
use crate::resolve::{Decl, Source};
use crate::syntax::{Expr, Form, TokenId};

/// What these give is made of their receiver and their arguments.
const CONVEYORS: &str = "append make new filter map flatMap slice find sort toSorted concat values get at from resolve \
    list tuple dict sorted reversed next jsonable_encoder Depends";

/// Code or a type, whose value is encoded.
pub(super) type Payload = (Arc<Source>, Span);

/// One search for a field. What an earlier payload has led to is not looked at again.
pub(super) struct PayloadSearch<'a> {
    cx: &'a Frameworks<'a>,
    field: &'a Decl,
    open: Vec<Payload>,
    seen: FxHashSet<Decl>,
}

impl<'a> PayloadSearch<'a> {
    pub fn new(cx: &'a Frameworks<'a>, field: &'a Decl) -> PayloadSearch<'a> {
        PayloadSearch { cx, field, open: Vec::new(), seen: FxHashSet::default() }
    }

    pub fn finds_in(&mut self, payload: Payload) -> bool {
        self.open = vec![payload];
        while let Some((source, span)) = self.open.pop() {
            let names = self.names_in(&source, span);
            if source == self.field.source && names.iter().any(|&id| source.facts[id].span == self.field.def().name) {
                return true;
            }
            for token in names {
                for symbol in self.meanings(&source, token) {
                    if self.seen.insert(symbol.clone()) {
                        self.follow(&symbol);
                    }
                }
            }
        }
        false
    }

    /// The names in some code that its value is made of: not what a function is given, or a member is taken from.
    fn names_in(&self, source: &Arc<Source>, span: Span) -> Vec<TokenId> {
        let is_opaque = |call: &Code| {
            !call.is(CONVEYORS) && !self.cx.symbols(&call.callee()).iter().any(|class| class.kind().is_type())
        };
        let calls = Code::calls_in(source, span).filter(is_opaque);
        let given = Vec::from_iter(calls.flat_map(|call| Vec::from_iter(call.operands().iter().map(|it| it.span))));
        let names = source.facts.tokens_in(span).map(|(id, _)| Code::token(source, id));
        let receivers = names.filter(|name| !name.is(CONVEYORS)).filter_map(|name| name.receiver());
        let receivers: FxHashSet<_> = receivers.filter_map(|on| source.facts.last_name(on.expr)).collect();
        let names = source
            .facts
            .tokens_in(span)
            .filter(|(id, token)| !receivers.contains(id) && !given.iter().any(|argument| argument.covers(token.span)));
        names.map(|(id, _)| id).collect()
    }

    /// A method that the rules cannot place may be any of its name.
    fn meanings(&self, source: &Arc<Source>, token: TokenId) -> Vec<Decl> {
        let (name, facts) = (Code::token(source, token), &source.facts);
        if facts[token].def.is_some() || matches!(facts[token].form, Form::Keyword(_)) {
            return Vec::new();
        }
        let symbols = self.cx.symbols(&name);
        let is_method = name.receiver().is_some() && facts.call_of(token).is_some() && !name.is(CONVEYORS);
        if !symbols.is_empty() || !is_method || name.origin().is_some() {
            return symbols;
        }
        let sources = self.cx.holding(self.field.language().family().name(), [name.name()]);
        let namesakes = sources.iter().flat_map(|source| source.symbols_named(name.name()));
        namesakes.filter(|method| method.kind() == SymbolKind::Method).collect()
    }

    fn follow(&mut self, symbol: &Decl) {
        let (source, def) = (&symbol.source, symbol.def());
        let here = |span: Span| (Arc::clone(source), span);
        match symbol.kind() {
            SymbolKind::Class | SymbolKind::Interface => {
                let is_sent = |member: &Decl| {
                    let is_hidden = source.has(Traits::COMPILED) && !member.name().starts_with(char::is_uppercase);
                    !member.kind().is_callable() && !is_hidden
                };
                let fields = members(symbol).into_iter().filter(is_sent);
                self.open.extend(fields.map(|field| (Arc::clone(&field.source), field.def().whole)));
                self.open.extend(def.bases.iter().filter_map(|&base| Code::new(source, base).span()).map(here));
            }
            kind if kind.is_callable() => self.open.extend(outputs(symbol)),
            SymbolKind::Module | SymbolKind::Import => {}
            kind => {
                // A field that is read gives its value, and not its name.
                let start = if kind == SymbolKind::Field { def.name.end } else { def.whole.start };
                self.open.push(here(Span { start, ..def.whole }));
                self.open.extend(stored_in(symbol).into_iter().map(here));
                if kind == SymbolKind::Parameter {
                    self.follow_arguments(symbol);
                    self.follow_type_arguments(symbol);
                }
            }
        }
    }

    /// As for `T` in `decode[T any](r)`.
    fn follow_type_arguments(&mut self, parameter: &Decl) {
        let is_generic = |function: &Decl| {
            let declared = type_arguments(&function.source, function.def().name);
            function.kind().is_callable() && declared.is_some_and(|list| list.covers(parameter.def().name))
        };
        let Some(function) = parameter.parent().filter(is_generic) else { return };
        for source in self.cx.holding(function.language().family().name(), [function.name()]) {
            let uses = source.tokens_named(function.name()).iter().map(|&token| &source.facts[token]);
            let given =
                uses.filter(|token| token.def.is_none()).filter_map(|token| type_arguments(&source, token.span));
            self.open.extend(given.map(|span| (Arc::clone(&source), span)));
        }
    }

    /// As for `v` in `writeJSON(w, v any)`.
    fn follow_arguments(&mut self, parameter: &Decl) {
        let given = self.cx.arguments_for(parameter).into_iter();
        self.open.extend(given.map(|(argument, span)| (argument.source, span)));
    }
}

/// What its file puts into a variable later, as by `all["a"] = part`. Not every language has facts for those.
fn stored_in(variable: &Decl) -> Vec<Span> {
    let (source, facts) = (&variable.source, &variable.source.facts);
    let names = source.tokens_named(variable.name()).iter().map(|&token| facts[token].span);
    let stored = |name: Span| {
        let rest = Span { start: name.end, ..source.text.line_around(name.start) };
        let (target, value) = [" = ", ".push(", ".append(", ".extend("]
            .iter()
            .find_map(|store| source.text.slice(rest).split_once(store))?;
        (!target.contains([' ', '('])).then(|| tail(rest, value.len()))
    };
    names
        .filter(|&name| {
            (variable.is_local() || variable.is_top_level()) && facts[variable.def().scope].span.covers(name)
        })
        .filter_map(stored)
        .collect()
}

/// What is written between a function's parameters and its body.
pub(super) fn result_type(function: &Decl) -> Option<Span> {
    let (def, facts) = (function.def(), &function.source.facts);
    let end = def.body.unwrap_or(def.whole.end);
    let declared =
        if let Expr::Body(body) = facts.value_of(function.id) { Some(facts.parameters_of(body)) } else { None };
    let own = declared.into_iter().flatten().filter_map(|id| facts[facts.token_at(facts[id].span.start)?].def);
    let start = own.map(|own| facts[own].whole.end).chain([def.name.end]).max()?;
    (start < end).then_some(Span { start, end })
}

/// The list in angle or square brackets that follows a name.
pub(super) fn type_arguments(source: &Source, name: Span) -> Option<Span> {
    let (rest, mut depth) = (&source.text.as_str()[name.range().end..], 0);
    let (open, close) = [('<', '>'), ('[', ']')].into_iter().find(|(open, _)| rest.starts_with(*open))?;
    let (length, _) = rest.char_indices().find(|&(at, c)| {
        depth += i32::from(c == open) - i32::from(c == close && !rest[..at].ends_with('='));
        depth == 0
    })?;
    Some(Span { start: name.end, end: name.end + length as u32 })
}

/// What a function returns, with its declared type.
pub(super) fn outputs(function: &Decl) -> Vec<Payload> {
    let whole = |result: &Code| result.span().or_else(|| result.whole()?.span());
    let spans = results(function).iter().filter_map(whole).chain(result_type(function)).collect::<Vec<_>>();
    spans.into_iter().map(|span| (Arc::clone(&function.source), span)).collect()
}
