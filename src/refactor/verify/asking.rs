//! Gets the servers' reports on both sides of a plan: in their memory, or else in a copy of the repo.

use std::io;
use std::sync::Arc;

use futures::{StreamExt, TryStreamExt, stream};

use super::{Report, Stage, TriedFile};
use crate::base::config::{Delivery, ServerSpec};
use crate::base::model::Severity;
use crate::frameworks::Frameworks;
use crate::lsp::{Failure, Hit, Lease, OpenDocument, Server, ServerDiagnostic, Supposed};
use crate::query::diagnostic;
use crate::refactor::preview::{Pair, Preview};
use crate::resolve::Source;
use crate::workspace::{Alterations, RepoCopy};

const AT_ONCE: usize = 16;

/// It fails if a copy is needed and cannot be made.
pub(super) fn ask_all(preview: &Preview, subjects: &[TriedFile]) -> io::Result<()> {
    let (draft, query) = (preview.draft, preview.draft.query);
    let changes_paths = !draft.moves.is_empty() || !draft.created.is_empty() || !draft.removed.is_empty();
    let has_habit = |subject: &TriedFile, habit: fn(&ServerSpec) -> bool| {
        let servers = subject.after.language.map(|language| query.config.servers_for(language)).unwrap_or_default();
        servers.first().is_some_and(|(_, spec)| habit(spec))
    };
    let (in_memory, mut on_disk): (Vec<_>, Vec<_>) =
        subjects.iter().partition(|subject| !changes_paths || has_habit(subject, |spec| spec.sees_new_files));
    ask_in_memory(preview, subjects, &in_memory);

    // One that has build files would run the whole build for a copy.
    let can_try_copy =
        |spec: &ServerSpec| !spec.ignores_unsaved && spec.manifests.is_empty() && spec.diagnostics.by != Delivery::None;
    on_disk.retain(|subject| {
        has_habit(subject, can_try_copy) && query.request.sources.lsp && subject.after.path().starts_with(&draft.home)
    });
    ask_in_copy(preview, &on_disk, Stage::After)?;
    // What was there before matters only where there is something to compare.
    let has_errors = |subject: &&TriedFile| {
        let report = subject.reports[Stage::After as usize].borrow();
        report
            .as_ref()
            .is_some_and(|report| !report.landings.is_empty() || report.errors.iter().flatten().next().is_some())
    };
    if on_disk.iter().any(has_errors) {
        return ask_in_copy(preview, &on_disk, Stage::Before);
    }
    for TriedFile { reports: [before, after], .. } in on_disk {
        let clean =
            |report: &Report| Report { server: report.server.clone(), landings: Vec::new(), errors: Some(Vec::new()) };
        before.replace(after.borrow().as_ref().map(clean));
    }
    Ok(())
}

fn ask_in_memory(preview: &Preview, all: &[TriedFile], subjects: &[&TriedFile]) {
    let query = preview.draft.query;
    let document = |source: &Arc<Source>| query.servers.document(source, source);
    let changed = Vec::from_iter(
        all.iter()
            .filter(|subject| subject.before.as_ref().is_none_or(|before| before.file.id != subject.after.file.id)),
    );
    // To a server, a file is another file under each name that a link gives it.
    let texts = |subject: &TriedFile| {
        let real = subject.before.as_ref().filter(|before| before.path() == subject.after.path()).map(document);
        let planned = document(&subject.after);
        let linked = query.snapshot.other_names(subject.after.path()).map(|path| {
            let at_link = |document: &OpenDocument| OpenDocument { path: path.as_path().into(), ..document.clone() };
            Supposed { real: real.as_ref().map(at_link), planned: at_link(&planned) }
        });
        Vec::from_iter(linked).into_iter().chain([Supposed { real, planned }])
    };
    let work = async |server: &Server, own: &[&TriedFile]| {
        let spec = &server.launch.spec;
        let is_input =
            |subject: &&TriedFile| subject.after.language.is_some_and(|language| spec.depends_on.contains(&language));
        if spec.ignores_unsaved || (!spec.takes_unsaved_scripts && changed.iter().any(is_input)) {
            return Ok(());
        }
        let documents =
            |side| Vec::from_iter(own.iter().filter_map(|&subject| Some((subject, document(subject.side(side)?)))));
        ask(preview, server, &documents(Stage::Before), Stage::Before, None).await?;
        let is_known = |subject: &&TriedFile| {
            (is_input(subject) || subject.after.language.is_some_and(|language| spec.can_open(language)))
                && server.launch.may_open(subject.after.path(), query.snapshot)
        };
        let _supposed = server.suppose(changed.iter().copied().filter(is_known).flat_map(texts).collect());
        ask(preview, server, &documents(Stage::After), Stage::After, None).await
    };
    query.servers.per_server(subjects.iter().map(|&subject| (&**subject.source(), subject)), true, &work);
}

fn ask_in_copy(preview: &Preview, subjects: &[&TriedFile], side: Stage) -> io::Result<()> {
    let (draft, query) = (preview.draft, preview.draft.query);
    if subjects.is_empty() {
        return Ok(());
    }
    let altered = match side {
        Stage::Before => Alterations::default(),
        Stage::After => Alterations {
            texts: preview.texts.clone(),
            moves: &draft.moves,
            removed: draft.removed.iter().map(|file| &*file.path).collect(),
            links: &[],
        },
    };
    // The plan is worth having unverified, so time is left to finish it.
    let budget = query.budget.part(query.budget.remaining() * 9 / 10);
    let copy =
        RepoCopy::of(query.snapshot, query.snapshot.repo_of(&draft.home), &altered, &query.config.home, &budget)?;
    query.in_copy(&copy, &budget, |there| {
        let copied = |subject: &TriedFile| there.resolver.source_at(&copy.inward(subject.side(side)?.path()));
        let sources = Vec::from_iter(subjects.iter().filter_map(|&subject| Some((subject, copied(subject)?))));
        let documents =
            sources.iter().map(|(subject, source)| (&**source, (*subject, there.servers.document(source, source))));
        there
            .servers
            .per_server(documents, false, &async |server, own| ask(preview, server, own, side, Some(&copy)).await);
    });
    Ok(())
}

async fn ask(
    preview: &Preview<'_>,
    server: &Server,
    subjects: &[(&TriedFile, OpenDocument)],
    side: Stage,
    copy: Option<&RepoCopy>,
) -> Result<(), Failure> {
    let query = preview.draft.query;
    // Opening a file makes a server start over, so all are opened before the first question.
    let leases: Vec<_> = subjects.iter().map(|(subject, document)| (*subject, server.open(document.clone()))).collect();
    let report = async |(subject, lease): &(&TriedFile, Lease<'_>)| {
        let source = subject.side(side).unwrap_or(&subject.after);
        let probe = async |pair: &Pair| {
            let token = if side == Stage::Before { pair.old.1 } else { pair.new.1 };
            let hits = lease.definition(source.facts[token].span.start).await?;
            Ok(Vec::from_iter(hits.into_iter().map(|hit| as_in_repo(hit, copy))))
        };
        let landings = stream::iter(&subject.pairs).map(&probe).buffered(AT_ONCE).try_collect().await?;
        let complaints = if subject.is_checked { unless_declined(lease.diagnostics().await)? } else { None };
        let error = |mut reported: ServerDiagnostic| {
            if let Some(copy) = copy {
                reported.message =
                    reported.message.replace(&*copy.snapshot.root.to_string_lossy(), &copy.original.to_string_lossy());
            }
            (reported.at.offset_near(&source.text), diagnostic(query, source, reported))
        };
        let is_outdated = |reported: &ServerDiagnostic| {
            let draft = preview.draft;
            draft.names.iter().any(|(_, new)| reported.message.contains(&format!("'{new}'")))
                && draft.edits.keys().any(|edited| Frameworks::type_by_copy(source, edited))
        };
        let counts = |reported: &ServerDiagnostic| reported.severity == Severity::Error && !is_outdated(reported);
        let errors = complaints.map(|all| all.into_iter().filter(counts).map(error).collect());
        subject.reports[side as usize].replace(Some(Report { server: server.launch.name.clone(), landings, errors }));
        Ok(())
    };
    stream::iter(&leases).map(Ok).try_for_each_concurrent(AT_ONCE, &report).await
}

fn as_in_repo(mut hit: Hit, copy: Option<&RepoCopy>) -> Hit {
    if let Some((copy, path)) = copy.zip(hit.path.as_mut()) {
        *path = copy.outward(path);
    }
    hit
}

fn unless_declined<T>(reply: Result<T, Failure>) -> Result<Option<T>, Failure> {
    if let Err(Failure::Declined(_)) = reply { Ok(None) } else { reply.map(Some) }
}
