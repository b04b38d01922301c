//! The methods of a `QuerySet` or a `Manager` of the workspace, which a model's queries get from its manager.

use super::FAMILY;
use super::instances::Inferred;
use super::models::{is_manager, model_named};
use crate::base::model::Role;
use crate::frameworks::values::members;
use crate::frameworks::{Code, Frameworks, Tie};
use crate::resolve::Decl;

/// As in `Event.objects.open()`, after `objects = EventQuerySet.as_manager()`.
pub(super) fn calls(cx: &Frameworks, method: &Decl) -> Vec<Tie> {
    let is_for_queries =
        |class: &Decl| cx.ancestry(class).1.iter().any(|it| it.is("QuerySet Manager") && it.is_from("django"));
    if !method.owner().as_ref().is_some_and(is_for_queries) {
        return Vec::new();
    }
    let mut ties = Vec::new();
    for source in cx.holding(FAMILY, [method.name()]) {
        for call in Code::calls_of(&source, method.name()) {
            let has_it = call.receiver().and_then(|rows| model_of(cx, &rows)).is_some_and(|it| gets(cx, &it, method));
            let span = call.callee().span().filter(|_| has_it);
            ties.extend(span.map(|span| Tie::new(&source, span, "its model's manager has it").with_role(Role::Call)));
        }
    }
    ties
}

/// The model of a query, whose chain may go through methods of the workspace.
fn model_of(cx: &Frameworks, rows: &Code) -> Option<Decl> {
    let is_own = |link: &Code| link.is_call() && !link.is(super::models::METHODS.instance);
    let start = std::iter::successors(Some(rows.clone()), |link| link.receiver().filter(|_| is_own(link))).last()?;
    let model = || model_named(cx, &start.receiver().filter(|_| !start.is_call())?);
    Inferred::of(cx, &start).rows().or_else(model)
}

/// Whether the method is the only one of its name in the classes that make a model's managers.
fn gets(cx: &Frameworks, model: &Decl, method: &Decl) -> bool {
    let managers = cx.ancestry(model).0.into_iter().flat_map(|class| members(&class)).filter(is_manager);
    let mut found = Vec::new();
    for manager in managers {
        let names = manager.source.facts.tokens_in(manager.def().whole);
        let classes = names.filter_map(|(name, _)| cx.symbol(&Code::token(&manager.source, name)));
        found.extend(
            classes.filter(|class| class.kind().is_type()).filter_map(|class| cx.member(&class, method.name())),
        );
    }
    !found.is_empty() && found.iter().all(|other| other == method)
}
