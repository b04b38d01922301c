//! Leads a keyword to its parameter where that is not the callee's: in the header of a class, and in `partial(f, a=1)`.

use std::sync::Arc;

use crate::base::text::is_among;
use crate::resolve::{Base, Decl, Resolution, ResolveContext, Source};
use crate::syntax::{Expr, Form, TokenId};

const METACLASS: &str = "metaclass";

/// Nothing, for any other token.
pub(super) fn meaning(ctx: &mut ResolveContext, source: &Arc<Source>, keyword: TokenId) -> Option<Vec<Resolution>> {
    let Form::Keyword(Expr::Token(callee)) = source.facts[keyword].form else { return None };
    if let Some(class) = source.facts[callee].def {
        return Some(in_header(ctx, source.symbol(class), source.word(keyword)));
    }
    let meanings = ctx.expr(source, bound_by(source, callee)?);
    let functions = meanings.iter().filter_map(Resolution::symbol).filter(|meant| meant.kind().is_callable());
    let parameters = functions.flat_map(|function| function.parameters(source.word(keyword)));
    Some(Vec::from_iter(parameters.map(Resolution::Symbol))).filter(|found| !found.is_empty())
}

pub(super) fn are_passed_on(source: &Source, callee: TokenId) -> bool {
    source.facts[callee].def.is_some() || bound_by(source, callee).is_some()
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
