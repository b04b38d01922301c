//! Recognises a decorator that only wraps a function, and passes each call on as it comes.

use std::sync::Arc;

use crate::base::model::SymbolKind;
use crate::base::text::is_among;
use crate::lang::{Reflection, Wrapping};
use crate::query::Query;
use crate::resolve::{Decl, Resolution, Source};
use crate::syntax::{Call, Decorator, DefId, Expr, Flags, Form, ParameterKind, ScopeId, Slot, TextKind, TokenId};

/// How many variables and calls deep a function's name is followed.
const MAX_DEPTH: usize = 4;

/// Nothing, if the decorator may do more with `function`, such as keep it, mark it or look at its arguments.
pub fn wrapping_by(query: &Query, function: &Decl, decorator: &Decorator) -> Option<Wrapping> {
    let uses = function.language().uses;
    let name = function.source.facts.last_name(decorator.value).filter(|_| function.kind().is_callable())?;
    let [Resolution::Symbol(named)] = &query.resolver.resolve(&function.source, name)[..] else { return None };
    let Some(rules) = uses.value_rules()?.reflection.as_ref() else {
        return uses.wrapping(named, matches!(decorator.value, Expr::Call(_)), function);
    };
    let reader = WrapperReader { query, rules, source: &named.source };
    let mut body = reader.body_of(named.id).filter(|_| named.kind() == SymbolKind::Function)?;
    if let Expr::Call(_) = decorator.value {
        body = reader.made_by(body)?;
    }
    let facts = &function.source.facts;
    let has_receiver = matches!(facts.value_of(function.id), Expr::Body(own) if facts.parameters_of(own).next().is_some_and(|first| {
        facts.tokens_in(facts[first].span).filter_map(|(_, token)| token.def).any(|def| facts[def].is(Flags::RECEIVER))
    }));
    reader.wrapping(body, has_receiver)
}

struct WrapperReader<'a> {
    query: &'a Query<'a>,
    rules: &'a Reflection,
    source: &'a Arc<Source>,
}

impl WrapperReader<'_> {
    /// That of a function which is declared once, and which no other decorator gets.
    fn body_of(&self, function: DefId) -> Option<ScopeId> {
        let facts = &self.source.facts;
        let is_plain = facts.declarations(function).count() == 1
            && facts[function].decorators.iter().all(|decorator| self.is_copier(facts.last_name(decorator.value)));
        if let (Expr::Body(body), true) = (facts.value_of(function), is_plain) { Some(body) } else { None }
    }

    fn is_copier(&self, callee: Option<TokenId>) -> bool {
        callee.is_some_and(|name| is_among(self.rules.wrapping_helpers, self.source.word(name)))
    }

    /// The decorator that a function of its options makes.
    fn made_by(&self, factory: ScopeId) -> Option<ScopeId> {
        let facts = &self.source.facts;
        let [output] = facts.outputs_of(factory) else { return None };
        let name = output.value.token()?;
        let [made] = facts.lookup(&facts[name], self.source.word(name))[..] else { return None };
        self.body_of(made).filter(|_| facts[made].scope == factory && uses(self.source, made) == [name])
    }

    fn wrapping(&self, decorator: ScopeId, has_receiver: bool) -> Option<Wrapping> {
        let (source, facts) = (self.source, &self.source.facts);
        let [given] = Vec::from_iter(facts.parameters(decorator))[..] else { return None };
        let mut wrapping = Wrapping::Silent;
        for token in uses(source, given) {
            if let Some(call) = facts.call_of(token) {
                let wrapper = facts.enclosing(call.span.start).filter(|&wrapper| facts[wrapper].scope == decorator)?;
                let is_contained = uses(source, wrapper).into_iter().all(|token| self.is_returned(token, decorator));
                (is_contained && self.forwards(self.body_of(wrapper)?, call, has_receiver)).then_some(())?;
            } else if let Some(member) = member_of(source, token) {
                let is_name = is_among(self.rules.function_names, source.word(member));
                (is_name && is_only_quoted(self.query, source, member, MAX_DEPTH)).then_some(())?;
                wrapping = Wrapping::Quoting;
            } else {
                self.is_returned(token, decorator).then_some(())?;
            }
        }
        let is_function = |value: Expr| value.token().is_some() || self.is_copier(facts.callee(value));
        let outputs = facts.outputs_of(decorator);
        (!outputs.is_empty() && outputs.iter().all(|output| is_function(output.value))).then_some(wrapping)
    }

    /// Whether a name goes only to the decorator's result, perhaps by way of helpers such as `wraps`.
    fn is_returned(&self, name: TokenId, decorator: ScopeId) -> bool {
        let (facts, mut value) = (&self.source.facts, Expr::Token(name));
        while let Some(id) = facts.calls_in(facts[decorator].span).find(|&id| takes(self.source, &facts[id], value)) {
            if !self.is_copier(facts[id].callee.token()) {
                return false;
            }
            value = Expr::Call(id);
        }
        facts.outputs_of(decorator).iter().any(|output| output.value == value)
            || facts
                .defs()
                .flat_map(|(_, def)| &def.decorators)
                .any(|mark| mark.value == value && value.token().is_none())
    }

    /// Whether a call passes on just what the wrapper takes, which names no parameter but the receiver.
    fn forwards(&self, wrapper: ScopeId, call: &Call, has_receiver: bool) -> bool {
        let (source, facts) = (self.source, &self.source.facts);
        let kinds = Vec::from_iter(facts.parameters_of(wrapper).map(|id| facts[id].kind));
        let named = match kinds[..] {
            [ParameterKind::Rest, ParameterKind::Keywords] => 0,
            [ParameterKind::Single, ParameterKind::Rest, ParameterKind::Keywords] if has_receiver => 1,
            _ => return false,
        };
        let arguments = &facts[call.arguments];
        let is_passed_on = |token: &TokenId| {
            let mut calls = facts.calls_in(facts[wrapper].span).map(|id| &facts[id]);
            let name_of = |call: &Call| call.callee.token().map(|callee| source.word(callee));
            calls.any(|other| name_of(other) == name_of(call) && takes(source, other, Expr::Token(*token)))
        };
        arguments.len() == kinds.len()
            && facts.parameters(wrapper).zip(arguments).enumerate().all(|(index, (parameter, argument))| {
                let uses = uses(source, parameter);
                argument.value.token().is_some_and(|token| uses.contains(&token))
                    && (index < named || (argument.slot == Slot::Spread && uses.iter().all(is_passed_on)))
            })
    }
}

/// Whether a string gets nowhere but into longer ones that read as prose. A method stands for all of its name.
fn is_only_quoted(query: &Query, source: &Arc<Source>, string: TokenId, depth: usize) -> bool {
    let (facts, value) = (&source.facts, Expr::Token(string));
    let Some(depth) = depth.checked_sub(1) else { return false };
    let holds_it = |source: &Arc<Source>, variable| {
        source.facts.is_local(variable)
            && uses(source, variable).into_iter().all(|token| is_only_quoted(query, source, token, depth))
    };
    if let Some((variable, _)) = facts.defs().find(|(_, def)| def.value == value) {
        return holds_it(source, variable);
    }
    let Some(call) = facts.calls.iter().find(|call| takes(source, call, value)) else {
        return is_in_prose(source, string);
    };
    let arguments = &facts[call.arguments];
    let position = arguments.iter().position(|argument| argument.value == value).unwrap_or_default();
    let (Some(callee), Some(family)) = (call.callee.token(), source.family()) else { return false };
    let meanings = query.resolver.resolve(source, callee);
    if !meanings.iter().any(|meaning| meaning.symbol().is_some_and(|symbol| !symbol.source.is_foreign())) {
        // As in `log.debug("calling %s", name)`.
        return arguments[0].value.string().is_some_and(|format| source.text.slice(format).contains(' '));
    }
    let files = query.files.of_family_holding(&[source.word(callee).to_owned()].into(), family);
    let sources = query.files.load(&files, true);
    let mut takers = sources.iter().flat_map(|home| home.symbols_named(source.word(callee))).peekable();
    takers.peek().is_some()
        && arguments[..=position].iter().all(|argument| argument.slot == Slot::Next)
        && takers.all(|taker| {
            let facts = &taker.source.facts;
            let (Expr::Body(body), true) = (facts.value_of(taker.id), taker.kind().is_callable()) else { return false };
            let mut parameters = facts.parameters(body).filter(|&def| !facts[def].is(Flags::RECEIVER));
            parameters.nth(position).is_some_and(|parameter| holds_it(&taker.source, parameter))
        })
}

/// Whether a name is put into a string that has a space right before or after it.
fn is_in_prose(source: &Source, name: TokenId) -> bool {
    let (text, span) = (source.text.as_str(), source.facts[name].span);
    let line = source.text.line_around(span.start);
    let has_space = |offset: usize| matches!(source.facts.comment_or_string_at(offset as u32), Some((piece, TextKind::String)) if source.text.slice(piece).contains(' '));
    let opening = text[..span.range().start].rfind('{').filter(|&at| at > line.range().start);
    let closing = text[span.range().end..].find('}').map(|at| span.range().end + at);
    opening.zip(closing).is_some_and(|(opening, closing)| {
        !text[opening..closing].contains(['(', '[']) && (has_space(opening - 1) || has_space(closing + 1))
    })
}

/// Every other token in its scope that spells a local's name.
fn uses(source: &Source, local: DefId) -> Vec<TokenId> {
    let (facts, def) = (&source.facts, &source.facts[local]);
    let is_use = |id: &TokenId| {
        let token = &facts[*id];
        token.form == Form::Name && token.span != def.name && facts[def.scope].span.covers(token.span)
    };
    source.tokens_named(source.text.slice(def.name)).iter().copied().filter(is_use).collect()
}

fn member_of(source: &Source, receiver: TokenId) -> Option<TokenId> {
    let next = TokenId::new(receiver.index() + 1);
    (source.facts.tokens.get(next.index())?.form == Form::Member(Expr::Token(receiver))).then_some(next)
}

fn takes(source: &Source, call: &Call, value: Expr) -> bool {
    source.facts[call.arguments].iter().any(|argument| argument.value == value)
}
