//! Python's descriptors, which are told the name that they are set under and may make another of it.

use super::values::members;
use super::{Code, Contract, Framework, Frameworks};
use crate::base::model::SymbolKind;
use crate::resolve::Decl;

pub(super) struct Descriptors;

impl Framework for Descriptors {
    fn family(&self) -> &'static str {
        "python"
    }

    /// A descriptor `size` that keeps its value in `_size` ties the two names together.
    fn contracts(&self, cx: &Frameworks, field: &Decl, _new: &str) -> Vec<Contract> {
        let Some(class) = field.owner().filter(|_| field.kind() == SymbolKind::Field) else { return Vec::new() };
        let is_told = |member: &Decl| {
            let made = Some(Code::value_of(member)).filter(Code::is_call).and_then(|made| cx.symbol(&made.callee()));
            made.is_some_and(|made| made.kind() == SymbolKind::Class && cx.member(&made, "__set_name__").is_some())
        };
        let is_tied = |descriptor: &Decl| {
            let storage = format!("_{}", descriptor.name());
            let is_spelled = || !cx.holding(self.family(), [&storage]).is_empty();
            (field.name() == storage || descriptor == field) && is_told(descriptor) && is_spelled()
        };
        let descriptor = cx.ancestry(&class).0.iter().flat_map(members).find(is_tied);
        let why = |name: &str| format!("the descriptor `{name}` may make the name `_{name}` of its own");
        Vec::from_iter(descriptor.map(|descriptor| Contract::Breaks(why(descriptor.name()))))
    }
}
