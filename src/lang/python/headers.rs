//! Leads a keyword in the header of a class to the parameter that takes it.

use std::sync::Arc;

use crate::resolve::{Base, Decl, Resolution, ResolveContext, Source};
use crate::syntax::{Expr, Form, TokenId};

const METACLASS: &str = "metaclass";

/// Nothing, for any other token. A keyword that no class of the workspace takes is Python's or a dependency's.
pub(super) fn meaning(ctx: &mut ResolveContext, source: &Arc<Source>, keyword: TokenId) -> Option<Vec<Resolution>> {
    let Form::Keyword(Expr::Token(name)) = source.facts[keyword].form else { return None };
    let (mut classes, mut next) = (vec![source.symbol(source.facts[name].def?)], 0);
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
    let word = source.word(keyword);
    let mut parameters = Vec::from_iter(hooks.iter().filter_map(Resolution::symbol).flat_map(|it| it.parameters(word)));
    // The nearest hook that has the parameter does not pass it on.
    let inherited = classes[1..].iter().flat_map(|base| {
        base.source.facts.member(base.id, "__init_subclass__").iter().map(move |&hook| base.source.symbol(hook))
    });
    parameters.extend(inherited.flat_map(|hook| hook.parameters(word)).take(1));
    let found = Vec::from_iter(parameters.into_iter().map(Resolution::Symbol));
    Some(if found.is_empty() { vec![Resolution::Foreign] } else { found })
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
