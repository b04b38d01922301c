//! The props that a component takes from `$props()` or `defineProps()`: what declares each, and the name that binds it.

use std::sync::Arc;

use super::{Code, Contract, Frameworks, Tie};
use crate::base::model::{Role, Span};
use crate::resolve::{Decl, Source};
use crate::syntax::{Flags, Form};

const TAKERS: &str = "$props defineProps";

impl Frameworks<'_> {
    /// Whether a variable is a prop under the prop's own name, as in `let { size } = $props()`.
    pub fn binds_prop(variable: &Decl) -> bool {
        let (source, facts) = (&variable.source, &variable.source.facts);
        let token = facts.token_at(variable.def().name.start).filter(|_| variable.is_top_level());
        let taken_from = token.and_then(|token| Code::token(source, token).receiver());
        taken_from.is_some_and(|call| call.is_call() && (call.is(TAKERS) || call.is("withDefaults")))
    }

    /// The member of a type or of an object that declares the prop which a variable binds.
    pub fn declared_prop(&self, variable: &Decl) -> Option<Decl> {
        Frameworks::binds_prop(variable).then(|| declaration(self, &variable.source, variable.name()))?
    }
}

/// The components that have `symbol` for a prop.
pub(super) fn takers(cx: &Frameworks, symbol: &Decl) -> Vec<Arc<Source>> {
    if Frameworks::binds_prop(symbol) {
        return vec![Arc::clone(&symbol.source)];
    }
    if !symbol.def().is(Flags::MEMBER) {
        return Vec::new();
    }
    let owner = symbol.owner().filter(|owner| owner.kind().is_type() && !owner.def().is_anonymous());
    let mut sources = owner.map_or_else(
        || vec![Arc::clone(&symbol.source)],
        |owner| cx.holding("typescript", [owner.name(), symbol.name()]),
    );
    sources.retain(|source| declaration(cx, source, symbol.name()).as_ref() == Some(symbol));
    sources
}

fn declaration(cx: &Frameworks, component: &Arc<Source>, name: &str) -> Option<Decl> {
    let call = Code::calls_of(component, TAKERS).next()?.span()?;
    let statement = component.top_level().map(|(_, def)| def.whole).find(|whole| whole.covers(call)).unwrap_or(call);
    let is_inline = |member: &Decl| member.def().is(Flags::MEMBER) && statement.covers(member.def().name);
    // The type of one prop may have a member of the same name.
    let is_nested =
        |member: &Decl| member.parent().is_some_and(|it| is_inline(&it) || it.parent().as_ref().is_some_and(is_inline));
    let inline = component.symbols_named(name).filter(is_inline).find(|member| !is_nested(member));
    inline.or_else(|| {
        let is_in_member = |span: Span| component.symbols().any(|it| is_inline(&it) && it.def().whole.covers(span));
        let named =
            component.facts.tokens_in(statement).filter(|(_, it)| it.role == Role::Type && !is_in_member(it.span));
        let types = named.flat_map(|(token, _)| cx.symbols(&Code::token(component, token)));
        types.filter(|it| it.kind().is_type()).find_map(|it| cx.member(&it, name))
    })
}

fn binding(component: &Arc<Source>, name: &str) -> Option<Decl> {
    component.symbols_named(name).find(Frameworks::binds_prop)
}

/// The variable that binds a declared prop, and its uses, which keep the prop's name.
pub(super) fn in_component(component: &Arc<Source>, prop: &Decl) -> Vec<Tie> {
    let variable = binding(component, prop.name());
    variable.map(|variable| with_uses(&variable, "binds the prop")).unwrap_or_default()
}

/// A declaration that has to have a prop's name, and the names that mean it.
pub(super) fn with_uses(symbol: &Decl, reason: &str) -> Vec<Tie> {
    let (source, facts) = (&symbol.source, &symbol.source.facts);
    let tokens = source.tokens_named(symbol.name()).iter().map(|&token| &facts[token]);
    let uses = tokens.filter(|token| {
        token.form == Form::Name
            && token.def.is_none()
            && facts.lookup(token, symbol.name()).iter().any(|&def| facts[def].symbol == symbol.id)
    });
    let uses = uses.map(|token| Tie::new(source, token.span, "is the prop's value").with_role(token.role).for_value());
    let own = Tie::new(source, symbol.def().name, reason).derived(|new| Some(new.to_owned()));
    uses.chain([own]).collect()
}

/// The variable takes the new name too, which nothing in its component may have.
pub(super) fn clash(component: &Arc<Source>, prop: &Decl, new: &str) -> Option<Contract> {
    binding(component, prop.name()).filter(|variable| variable != prop)?;
    let is_taken = component.tokens_named(new).iter().any(|&token| component.facts[token].form == Form::Name);
    (is_taken || component.language?.check_name(new, false).is_err()).then(|| {
        let file = component.file.name();
        Contract::Breaks(format!("{file} binds the prop to a variable, which cannot be called `{new}` there"))
    })
}
