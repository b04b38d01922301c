//! Finds a place that gives a member's owner to code that we cannot read, and that may use the member.

use super::hierarchy::Hierarchy;
use crate::flow::{Handing, Ours};
use crate::query::Query;
use crate::resolve::Decl;

/// Says where the standard library is given what has `member`, if it uses members of that name.
pub(super) fn handing_of(query: &Query, member: &Decl, hierarchy: &Hierarchy) -> Option<String> {
    let rules = member.language().uses.value_rules()?;
    let owner = member.owner().filter(|_| rules.may_use(member.name(), !member.kind().is_callable()))?;
    let ours = Ours::having(query.resolver, member)?;
    let handings = hierarchy.with_flow(|flow| {
        flow.follow(&ours);
        flow.solve();
        flow.handings(&ours, member)
    })?;
    let Handing { source, span, .. } = handings.iter().find(|handing| handing.taker.is_none())?;
    let (path, line) = (query.show.path(source.path()), source.text.position(span.start).line);
    let owner = if owner.def().is_anonymous() { "its object" } else { owner.name() };
    Some(format!("{path}:{line} gives {owner} to the standard library, which goes by the names of its members"))
}
