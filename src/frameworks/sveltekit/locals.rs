//! What hooks put into the `locals` of a request, for `load`, actions and endpoints to read.

use std::sync::Arc;

use super::is_declared_in;
use crate::frameworks::{Code, Frameworks, Tie};
use crate::resolve::{Decl, Source};

/// Each read and write of a field of `App.Locals`.
pub(super) fn uses(cx: &Frameworks, field: &Decl) -> Vec<Tie> {
    let Some(root) = field.source.path().parent().filter(|_| is_declared_in(field, "Locals")) else {
        return Vec::new();
    };
    let mut ties = Vec::new();
    for source in cx.holding("typescript", [field.name()]).iter().filter(|source| source.path().starts_with(root)) {
        for &token in source.tokens_named(field.name()).iter().filter(|&&it| is_local(&Code::token(source, it))) {
            let token = &source.facts[token];
            ties.push(Tie::new(source, token.span, "is in the `locals` of a request").with_role(token.role));
        }
    }
    ties
}

/// All that is stored under the name which a read of `locals` has.
pub(super) fn values(cx: &Frameworks, read: &Code) -> Option<Vec<Code>> {
    let stores = |source: &Arc<Source>| {
        let is_it = |target: Code| target.is(read.name()) && target.receiver().is_some_and(|on| on.is("locals"));
        let stores = source.facts.assignments.iter().filter(|store| is_it(Code::new(source, store.target)));
        Vec::from_iter(stores.map(|store| Code::new(source, store.value)))
    };
    let sources = is_local(read).then(|| cx.holding("typescript", [read.name()]))?;
    Some(Vec::from_iter(sources.iter().flat_map(stores))).filter(|values| !values.is_empty())
}

fn is_local(member: &Code) -> bool {
    let file = member.source.file.name();
    (file.starts_with('+') || file.starts_with("hooks.server.")) && member.receiver().is_some_and(|on| on.is("locals"))
}
