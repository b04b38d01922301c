//! Leads a keyword to its parameter where that is not the callee's: in the header of a class, in `partial(f, a=1)`, and
//! through `super().__init__(**kwargs)`.

use std::sync::Arc;

use crate::base::model::SymbolKind;
use crate::base::text::is_among;
use crate::resolve::{Base, Decl, Resolution, ResolveContext, Resolver, Source};
use crate::syntax::{Expr, Form, Operand, ParameterKind, Slot, TokenId};

const METACLASS: &str = "metaclass";
const CONSTRUCTOR: &str = "__init__";
/// How many classes up a keyword is followed, which also ends a cycle.
const MAX_BASES: usize = 16;

/// Nothing, for any other token.
pub(super) fn meaning(ctx: &mut ResolveContext, source: &Arc<Source>, keyword: TokenId) -> Option<Vec<Resolution>> {
    let Form::Keyword(Expr::Token(callee)) = source.facts[keyword].form else { return None };
    if let Some(class) = source.facts[callee].def {
        return Some(in_header(ctx, source.symbol(class), source.word(keyword)));
    }
    let Some(function) = bound_by(source, callee) else { return in_base(ctx, source, callee, source.word(keyword)) };
    let meanings = ctx.expr(source, function);
    let functions = meanings.iter().filter_map(Resolution::symbol).filter(|meant| meant.kind().is_callable());
    let parameters = functions.flat_map(|function| function.parameters(source.word(keyword)));
    Some(Vec::from_iter(parameters.map(Resolution::Symbol))).filter(|found| !found.is_empty())
}

pub(super) fn are_passed_on(resolver: &Resolver, source: &Arc<Source>, callee: TokenId, keyword: &str) -> bool {
    source.facts[callee].def.is_some()
        || bound_by(source, callee).is_some()
        || in_base(&mut ResolveContext::new(resolver), source, callee, keyword).is_some()
}

/// The parameter of a base's constructor, if each constructor below that only hands it the keywords that it has left.
fn in_base(ctx: &mut ResolveContext, source: &Arc<Source>, callee: TokenId, keyword: &str) -> Option<Vec<Resolution>> {
    let [Resolution::Symbol(class)] = &ctx.token(source, callee)[..] else { return None };
    let (mut class, mut is_passed_on) = (Some(class.clone()).filter(|class| class.kind() == SymbolKind::Class)?, false);
    for _ in 0..MAX_BASES {
        let facts = &class.source.facts;
        (class.def().decorators.is_empty() && facts.member(class.id, "__new__").is_empty()).then_some(())?;
        if let Some(&constructor) = facts.member(class.id, CONSTRUCTOR).last() {
            let constructor = class.source.symbol(constructor);
            let own = constructor.parameters(keyword);
            if !own.is_empty() {
                return is_passed_on.then(|| own.into_iter().map(Resolution::Symbol).collect());
            }
            hands_keywords_up(&constructor).then_some(())?;
            is_passed_on = true;
        }
        // With several bases, the next constructor need not be that of the first.
        let [Base::Known(base)] = &ctx.bases(&class)[..] else { return None };
        class = base.clone();
    }
    None
}

/// Whether all that it does with its `**kwargs` is to spread them into `super().__init__`.
fn hands_keywords_up(constructor: &Decl) -> bool {
    let (source, facts) = (&constructor.source, &constructor.source.facts);
    let Expr::Body(body) = facts.value_of(constructor.id) else { return false };
    let rest = facts.parameters_of(body).map(|id| &facts[id]).find(|it| it.kind == ParameterKind::Keywords);
    let Some((name, _)) = rest.and_then(|rest| facts.tokens_in(rest.span).next()) else { return false };
    let is_use = |id: &&TokenId| **id != name && facts[body].span.covers(facts[**id].span);
    let [&only] = Vec::from_iter(source.tokens_named(source.word(name)).iter().filter(is_use))[..] else {
        return false;
    };
    let is_on_super = |method: TokenId| match facts[method].form {
        Form::Member(on) => facts.last_name(on).is_some_and(|on| source.word(on) == "super"),
        _ => false,
    };
    let spreads_it = |argument: &Operand| argument.slot == Slot::Spread && argument.value == Expr::Token(only);
    constructor.def().decorators.is_empty()
        && facts.calls_in(facts[body].span).map(|id| &facts[id]).any(|call| {
            call.callee.token().is_some_and(|method| source.word(method) == CONSTRUCTOR && is_on_super(method))
                && facts[call.arguments].iter().any(spreads_it)
        })
}

/// The function that the standard library passes the keywords of this call on to.
fn bound_by(source: &Source, callee: TokenId) -> Option<Expr> {
    let facts = &source.facts;
    is_among("partial partialmethod to_thread", source.word(callee)).then_some(())?;
    let name = if let Form::Member(module) = facts[callee].form { module.token()? } else { callee };
    let [import] = facts.lookup(&facts[name], source.word(name))[..] else { return None };
    let value = facts[import].value;
    let ((Expr::Module(module), _) | (_, Some(Form::Import { module, .. }))) =
        (value, value.token().map(|id| facts[id].form))
    else {
        return None;
    };
    let first = facts[facts.call_of(callee)?.arguments].first()?;
    is_among("functools asyncio", source.text.slice(module)).then_some(first.value)
}

/// A keyword that no class of the workspace takes is Python's or a dependency's.
fn in_header(ctx: &mut ResolveContext, class: Decl, word: &str) -> Vec<Resolution> {
    let (mut classes, mut next) = (vec![class], 0);
    while let Some(class) = classes.get(next).cloned() {
        let bases = ctx.bases(&class);
        let new = Vec::from_iter(bases.iter().filter_map(Base::known).filter(|base| !classes.contains(base)).cloned());
        classes.extend(new);
        next += 1;
    }
    let mut hooks = Vec::new();
    for class in &classes {
        let meanings = metaclass_of(class).map(|name| ctx.token(&class.source, name)).unwrap_or_default();
        for metaclass in meanings.iter().filter_map(Resolution::symbol) {
            hooks.extend(["__prepare__", "__new__", "__init__"].iter().flat_map(|hook| ctx.inherited(metaclass, hook)));
        }
    }
    let mut parameters = Vec::from_iter(hooks.iter().filter_map(Resolution::symbol).flat_map(|it| it.parameters(word)));
    // The nearest hook that has the parameter does not pass it on.
    let inherited = classes[1..].iter().flat_map(|base| {
        base.source.facts.member(base.id, "__init_subclass__").iter().map(move |&hook| base.source.symbol(hook))
    });
    parameters.extend(inherited.flat_map(|hook| hook.parameters(word)).take(1));
    let found = Vec::from_iter(parameters.into_iter().map(Resolution::Symbol));
    if found.is_empty() { vec![Resolution::Foreign] } else { found }
}

/// The last name of what the header of a class gives as its metaclass.
fn metaclass_of(class: &Decl) -> Option<TokenId> {
    let facts = &class.source.facts;
    let own = Form::Keyword(Expr::Token(facts.token_at(class.def().name.start)?));
    let keyword = class.source.tokens_named(METACLASS).iter().find(|&&id| facts[id].form == own)?;
    let after = |id: TokenId| Some(TokenId::new(id.index() + 1)).filter(|next| next.index() < facts.tokens.len());
    let member = |&id: &TokenId| after(id).filter(|&next| facts[next].form == Form::Member(Expr::Token(id)));
    std::iter::successors(after(*keyword), member).last()
}
