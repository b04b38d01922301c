//! Takes in the calls of a function under a second name, which `const old = current` gives it.

use crate::audit::Finding;
use crate::base::model::{Result, Role, SymbolKind};
use crate::refactor::draft::Draft;
use crate::refactor::family::{Gathered, gather, is_sure};
use crate::refactor::occurrences::doubt_lookups;
use crate::resolve::Decl;
use crate::syntax::Expr;

/// Puts the uses of each such name in place of the use that gives it its value.
pub(super) fn follow(draft: &mut Draft, function: &Decl, findings: &mut Vec<Finding>) -> Result<()> {
    let aliases = findings.iter().filter(|_| function.is_top_level()).filter_map(|finding| {
        Some((finding.clone(), alias_made_by(finding).filter(|alias| draft.reaches(&alias.source))?))
    });
    for (value, alias) in Vec::from_iter(aliases) {
        let Gathered { findings: uses, mentions, .. } = gather(draft, &alias)?;
        doubt_lookups(draft, &alias, &mentions);
        findings.extend(uses);
        for finding in findings.iter_mut().filter(|finding| finding.source == alias.source) {
            finding.is_non_executing |= finding.span == value.span || finding.span == alias.def().name;
        }
    }
    findings.sort_by(|a, b| (a.source.path(), a.span).cmp(&(b.source.path(), b.span)));
    findings.dedup_by(|a, b| a.source == b.source && a.span == b.span);
    Ok(())
}

/// The variable at the top of a file that has this use for its only value, and no type of its own.
fn alias_made_by(finding: &Finding) -> Option<Decl> {
    let (source, facts) = (&finding.source, &finding.source.facts);
    let is_plain = finding.role == Role::Read && is_sure(finding);
    let token = facts.token_at(finding.span.start).filter(|_| is_plain)?;
    let (id, def) = facts.defs().find(|(_, def)| def.value == Expr::Token(token) && def.name != finding.span)?;
    let alias = source.symbol(id);
    let is_cast =
        source.text.slice(def.whole).trim_end_matches(';').len() > (finding.span.end - def.whole.start) as usize;
    (def.kind == SymbolKind::Variable
        && alias.is_top_level()
        && def.annotation.is_none()
        && !is_cast
        && facts.declarations(id).count() == 1)
        .then_some(alias)
}
