//! Takes from a server's own rename what the audit cannot know, once it has passed every check.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::draft::{Draft, check_ours};
use super::moves;
use crate::audit::Finding;
use crate::base::model::{Error, ErrorKind, Result, Span};
use crate::base::text::{Words, shorten};
use crate::edit::{Edit, Edits};
use crate::lsp::{Lease, Proposal};
use crate::resolve::{Decl, Source};
use crate::workspace::{File, FileOrigin};

/// Where both have an edit, the audit's stands: some servers rename only in one file, by adding an alias.
pub(super) fn complete(draft: &mut Draft, symbol: &Decl, new: &str, findings: &[Finding]) -> Result<()> {
    let (query, old) = (draft.query, symbol.name());
    let ask = async |lease: &Lease<'_>| lease.rename(symbol.def().name.start, new).await;
    let proposal = match query.servers.ask(&symbol.source, &ask) {
        Some(Ok(proposal)) => proposal,
        Some(Err(why)) if why.contains("conflict") || why.contains("shadow") => {
            return Err(draft.refuse_at(
                &symbol.source,
                symbol.def().name.start,
                &format!("the server refuses ({why})"),
            ));
        }
        Some(Err(why)) => {
            query.gaps.note(format!(
                "the server declined to rename ({}), so the plan comes from the audit alone",
                shorten(&why, 120)
            ));
            return Ok(());
        }
        None => {
            let witness = if query.indexes.occurrences(&symbol.source).is_some() {
                "the SCIP index and syntax"
            } else {
                "syntax"
            };
            query.gaps.note(format!("no language server made this plan; it comes from {witness}"));
            return Ok(());
        }
    };
    for (source, edits) in checked(draft, &proposal)?.into_values() {
        let is_known = |span: Span| {
            findings.iter().any(|it| it.source == source && it.span.start <= span.end && span.start <= it.span.end)
        };
        for (span, text) in edits.iter().flat_map(|edit| narrow(&source, edit, old, new)) {
            if !is_known(span) && !draft.touches(&source, span) && draft.reaches(&source) {
                draft.edit(&source, span, text);
            }
        }
    }
    proposal
        .moves
        .iter()
        .try_for_each(|(from, to)| moves::add_move(draft, from, to).map_err(|why| unusable(&why.message)))
}

type Proposed = BTreeMap<Arc<std::path::Path>, (Arc<Source>, Edits)>;

fn checked(draft: &Draft, proposal: &Proposal) -> Result<Proposed> {
    if proposal.is_unusable {
        return Err(unusable("it is not all edits and moves of files"));
    }
    let (query, mut files) = (draft.query, Proposed::new());
    let unsearched = query.files.unsearched();
    for (start, end, text) in &proposal.edits {
        let path = start.path.clone().unwrap_or_default();
        let path = dunce::canonicalize(&path).unwrap_or(path);
        let file = query.snapshot.file(&path);
        // A build's output is made anew, and a file that the user leaves out is not looked into.
        let is_left_out = |it: &Arc<File>| {
            query.resolver.is_copy(it) || (it.origin == FileOrigin::Ignored && !query.files.counts(it))
        };
        if file.map_or_else(|| check_ours(query, &path).is_ok(), is_left_out) {
            continue;
        }
        // The plan is blocked by the gap that names it.
        if file.is_none() && query.snapshot.other_names(&path).any(|name| unsearched.contains(&name)) {
            continue;
        }
        check_ours(query, &path).map_err(|why| unusable(&why.message))?;
        let source = query.resolver.source_at(&path).ok_or_else(|| unusable("it edits a file that cannot be read"))?;
        let span = start.offset_in(&source.text).zip(end.offset_in(&source.text)).filter(|(start, end)| start <= end);
        let (start, end) =
            span.ok_or_else(|| unusable(&format!("an edit is out of range in {}", query.show.path(&path))))?;
        let (_, edits) =
            files.entry(Arc::clone(&source.file.path)).or_insert_with(|| (Arc::clone(&source), Edits::default()));
        if !edits.add(Edit { span: Span { start, end }, text: text.clone() }) {
            return Err(unusable(&format!("its edits overlap in {}", query.show.path(&path))));
        }
    }
    Ok(files)
}

/// Some servers replace a whole stretch to change the names in it. An edit that has no such name is not a rename's.
fn narrow(source: &Source, edit: &Edit, old: &str, new: &str) -> Vec<(Span, String)> {
    let written = source.text.slice(edit.span);
    if written == old && edit.text.contains(new) {
        return vec![(edit.span, edit.text.clone())];
    }
    let (mut rest, mut done, mut found) = (edit.text.as_str(), 0, Vec::new());
    for word in Words::new([old]).find(written.as_bytes()) {
        let Some(after) = written.get(done..word.range().start).and_then(|between| rest.strip_prefix(between)) else {
            break;
        };
        let (kept, renamed) = (after.strip_prefix(old), after.strip_prefix(new));
        let goes_on = |rest: &&str| rest.chars().next() == written[word.range().end..].chars().next();
        let Some(next) = renamed.filter(goes_on).or(kept) else { break };
        let span = Span { start: edit.span.start + word.start, end: edit.span.start + word.end };
        found.extend(renamed.filter(goes_on).map(|_| (span, new.to_owned())));
        (rest, done) = (next, word.range().end);
    }
    found
}

fn unusable(why: &str) -> Error {
    ErrorKind::Refused
        .because(format!("the server's rename cannot be used, since {why}; `--sources scip,syntax` plans without it"))
}
