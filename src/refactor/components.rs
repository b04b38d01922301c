//! Renames a component, which goes by the name of its file: the file, its imports and its tags.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::draft::Draft;
use super::rename::respell_aliases;
use super::respelling::offer_tie;
use super::{moves, occurrences};
use crate::audit::{self, Audit, Finding};
use crate::base::model::{Result, Role};
use crate::resolve::Decl;

pub(super) fn rename(draft: &mut Draft, component: &Decl, new: &str) -> Result<()> {
    let (query, old, path) = (draft.query, component.name(), component.source.path());
    draft.begin(path, format!("rename {} to {new}", query.show.id(component)))?;
    let Audit { mut findings, mentions, words, .. } = audit::audit(query, component, false);
    findings.retain(|finding| finding.verdict.certainty().is_some() && finding.role != Role::Definition);
    draft.expect(&findings);

    // Each importer gives it a name of its own, which follows only if it is the file's.
    let is_named = |finding: &Finding| finding.source.text.slice(finding.span) == old;
    let namer = |Finding { source, span, .. }: &Finding| {
        let token = source.facts.token_at(span.start)?;
        query.resolver.namer(source, token).or_else(|| source.facts[token].def.map(|_| (Arc::clone(source), token)))
    };
    let namers: FxHashSet<_> = findings.iter().filter(|finding| is_named(finding)).filter_map(namer).collect();
    respell_aliases(draft, &namers, new);
    moves::relocate(draft, path, &path.with_file_name(new).with_extension(path.extension().unwrap_or_default()))?;
    for finding in &findings {
        match finding.tie {
            _ if !draft.is_open(finding) => {}
            _ if draft.touches(&finding.source, finding.span) => drop(draft.accepts(finding, true, true)),
            Some(spelling) => offer_tie(draft, finding, spelling, new),
            None if is_named(finding) => draft.offer(finding, false, Some((finding.span, new.to_owned()))),
            None => draft.keep(finding, "the component goes by another name there"),
        }
    }
    draft.names = Some((old.to_owned(), new.to_owned()));
    draft.words.extend(words.into_iter().chain([new.to_owned()]));
    occurrences::offer_the_rest(draft, component, new, &mentions);
    Ok(())
}
