//! The parameters that a decorator may fill by their names.

use super::code::package_of;
use super::{Code, Frameworks};
use crate::base::model::SymbolKind;
use crate::base::text::is_among;
use crate::lang::Traits;
use crate::resolve::Decl;
use crate::syntax::{Expr, Flags, ParameterKind};

/// The decorators of these packages pass on what they are called with, or add to it by position.
const TRANSPARENT: &str = "asgiref backoff cachetools deprecated flask_caching flask_cors flask_httpauth \
    flask_jwt_extended flask_limiter flask_login freezegun mock numba six tenacity typing_extensions";

/// Says which decorator may give a parameter by its name.
pub(super) fn giver(cx: &Frameworks, parameter: &Decl) -> Option<String> {
    let (source, name) = (&parameter.source, parameter.name());
    let is_single =
        |own: &crate::syntax::Parameter| own.kind == ParameterKind::Single && own.span.covers(parameter.def().name);
    let is_named = parameter.kind() == SymbolKind::Parameter
        && source.has(Traits::KEYWORD_ARGUMENTS | Traits::DYNAMIC)
        && !parameter.def().is(Flags::RECEIVER)
        && source.facts.parameters.iter().any(is_single);
    let function = parameter.parent().filter(|_| is_named)?;
    let letters = |word: &str| word.replace(['-', '_'], "").to_lowercase();
    let spells_it = |decorator: &Code| {
        let mut given = decorator.items().filter(|_| !Frameworks::is_known(decorator));
        given.any(|item| item.string().is_some_and(|text| text != name && letters(text) == letters(name)))
    };
    let decorator = Code::decorators(&function).find(|it| spells_it(it) || is_unknown(cx, it, 2))?;
    Some(format!("the decorator `{}` may give `{name}` by that name", decorator.name()))
}

/// Whether it is a dependency's whose ways are not known, or a method of something that such a one made.
pub(super) fn is_unknown(cx: &Frameworks, decorator: &Code, depth: usize) -> bool {
    let Some(start) = std::iter::successors(Some(decorator.callee()), Code::receiver).last() else { return false };
    let package = |code: &Code| {
        let package = package_of(&code.origin()?).to_owned();
        (!cx.is_own_module(&code.source, &package)).then(|| (package, Frameworks::is_known(code)))
    };
    // What a function of ours returns is its own business.
    let is_ours = cx.symbols(&decorator.callee()).iter().any(|it| matches!(Code::value_of(it).expr, Expr::Body(_)));
    if is_ours {
        return false;
    }
    if let Some((package, is_known)) = cx.trace(&start, package) {
        let rules = decorator.source.language.and_then(|language| language.uses.value_rules());
        return !is_known && !is_among(TRANSPARENT, &package) && !rules.is_some_and(|it| (it.is_standard)(&package));
    }
    let group = cx.symbol(&start).filter(|_| depth > 0);
    group.is_some_and(|group| Code::decorators(&group).any(|own| is_unknown(cx, &own, depth - 1)))
}
