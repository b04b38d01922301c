//! The types that FastAPI and Pydantic make and check values by, though the language only notes them.

use std::sync::Arc;

use super::{is_dependency, is_injected, is_record, is_schema};
use crate::base::model::{Span, SymbolKind};
use crate::frameworks::{Code, Frameworks};
use crate::resolve::{Decl, Source};

/// Whether `name` is in the type of a schema's field, or in the head of a handler or a dependency.
pub(super) fn is_evaluated(cx: &Frameworks, source: &Arc<Source>, name: Span) -> bool {
    let around = source.facts.defs().filter(|(_, def)| def.whole.covers(name) && def.kind != SymbolKind::Parameter);
    let Some((id, def)) = around.min_by_key(|(_, def)| def.whole.range().len()) else { return false };
    let holder = source.symbol(id);
    if def.kind == SymbolKind::Field {
        let named = || cx.symbol(&Code::token(source, source.facts.token_at(name.start)?));
        let holds_schema = |class: &Decl| is_record(cx, class) && named().is_some_and(|named| is_schema(cx, &named));
        return holder.owner().is_some_and(|class| is_schema(cx, &class) || holds_schema(&class));
    }
    def.kind.is_callable()
        && def.body.is_some_and(|body| name.start < body)
        && cx.is_imported(super::FAMILY, "fastapi pydantic")
        && (is_injected(&holder)
            || holder.decorator("validate_call validate_arguments computed_field").is_some()
            || is_dependency(cx, &holder)
            || cx.table().routes.iter().any(|route| route.runs(&holder)))
}

/// The schema that a field or an option is read for, whenever one of its instances is made.
pub(super) fn schema_of(cx: &Frameworks, member: &Decl) -> Option<Decl> {
    member.owner().filter(|class| member.kind() == SymbolKind::Field && is_schema(cx, class))
}
