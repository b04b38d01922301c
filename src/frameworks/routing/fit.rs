//! Tells whether a handler takes what its route gives it.

use super::Route;
use crate::base::model::SymbolKind;
use crate::base::text::Words;
use crate::frameworks::values::parameters;
use crate::frameworks::{Code, Frameworks, of};
use crate::resolve::Decl;
use crate::syntax::{Expr, ParameterKind};

impl Frameworks<'_> {
    /// Why the framework cannot call the function that serves a route.
    pub fn misfit(&self, route: &Route) -> Option<String> {
        let handler = route.symbol().filter(|handler| route.is_sure && handler.kind() == SymbolKind::Function)?;
        let leading = of(&route.source).find_map(|framework| framework.leading_arguments(route))?;
        let (facts, Expr::Body(body)) = (&handler.source.facts, Code::value_of(handler).expr) else { return None };
        // Any other decorator may add arguments, or take some away.
        let is_plain = |mark: Code| mark.span().is_some_and(|it| route.span.covers(it)) || self.know(&mark.callee());
        let is_rigid = facts.parameters_of(body).all(|id| facts[id].kind == ParameterKind::Single);
        (is_rigid && Code::decorators(handler).all(is_plain)).then_some(())?;

        let taken = Vec::from_iter(parameters(handler).into_iter().skip(leading));
        let mut given = route.path.split('{').skip(1).filter_map(|rest| rest.split(['}', '?']).next());
        let is_taken = |name: &str| taken.iter().any(|own| own.name() == name.trim_start_matches('*'));
        if let Some(name) = given.find(|name| !is_taken(name)) {
            return Some(format!("the route gives `{name}`, which `{}` does not take", handler.name()));
        }
        let is_given = |own: &Decl| {
            route.has_parameter(own.name())
                || Words::new([own.name()]).occur_in(route.source.text.slice(route.span).as_bytes())
        };
        let is_required = |own: &Decl| !own.source.text.slice(own.def().whole).contains('=');
        let missing = taken.iter().find(|own| is_required(own) && !is_given(own))?;
        Some(format!("`{}` requires `{}`, which the route does not give", handler.name(), missing.name()))
    }
}
