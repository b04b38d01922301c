//! Tries a plan in the servers' memory: asks the same questions before and after, and compares the answers.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use futures::{StreamExt, TryStreamExt, stream};

use super::preview::{EditedPlace, Pair, Preview};
use crate::base::model::{Diagnostic, Doubts, Severity, Verification, Verified, count, some_of};
use crate::lsp::{Failure, Hit, OpenDocument, Server};
use crate::query::diagnostic;
use crate::resolve::{Resolver, Source};

const AT_ONCE: usize = 16;

pub(super) struct VerifyOutcome {
    pub verification: Verification,
    pub errors: Vec<Diagnostic>,
    pub blockers: Vec<String>,
}

/// One file before and after, with the names in it to ask about.
struct CheckedFile {
    sides: [Arc<Source>; 2],
    pairs: Vec<Pair>,
    /// Its errors are asked for too.
    is_checked: bool,
}

/// What a server says about one side of a file.
#[derive(Default)]
struct Report {
    landings: Vec<Vec<Hit>>,
    errors: Option<Vec<(u32, Diagnostic)>>,
}

#[derive(Default)]
struct Tally {
    heard: BTreeSet<Arc<std::path::Path>>,
    sites: usize,
    wrong: Vec<String>,
    errors: Vec<Diagnostic>,
}

pub(super) fn verify(preview: &Preview) -> VerifyOutcome {
    let (draft, query) = (preview.draft, preview.draft.query);
    if !draft.moves.is_empty() || !draft.created.is_empty() || !draft.removed.is_empty() {
        return unverified(
            "a server cannot be shown a move that has not happened, so only symnav's own rules checked it".to_owned(),
        );
    }
    let subjects = subjects(preview);
    let tally = RefCell::new(Tally::default());
    query.budget.report("trying the plan in the language server");
    let edited: Vec<_> = subjects.values().filter(|it| draft.edits.contains_key(it.sides[0].path())).collect();
    query.servers.per_server(
        subjects.values().map(|it| (&*it.sides[0], it)),
        true,
        &async |server: &Server, own: &[&CheckedFile]| {
            let spec = &server.launch.spec;
            let is_read_from_disk =
                |file: &&CheckedFile| file.sides[0].language.is_some_and(|it| spec.depends_on.contains(&it));
            if spec.ignores_unsaved || edited.iter().any(is_read_from_disk) {
                return Ok(());
            }
            let before = ask(preview, server, own, 0).await?;
            let known = edited.iter().filter(|file| file.sides[0].language.is_some_and(|it| spec.can_open(it)));
            let known = known.filter(|it| server.launch.may_open(it.sides[0].path(), query.snapshot));
            // To a server, a file is another file under each name that a link gives it.
            let documents = |subject: &&CheckedFile| {
                let sides = subject.sides.each_ref().map(|side| query.servers.document(side, side));
                let names = query.snapshot.other_names(&sides[0].path);
                let linked =
                    names.map(|path| sides.clone().map(|side| OpenDocument { path: path.as_path().into(), ..side }));
                linked.chain([sides.clone()]).collect::<Vec<_>>()
            };
            let _supposed = server.suppose(known.flat_map(documents).collect());
            let after = ask(preview, server, own, 1).await?;
            for (subject, reports) in own.iter().zip(before.iter().zip(&after)) {
                compare(preview, subject, reports, &mut tally.borrow_mut());
            }
            Ok(())
        },
    );

    let Tally { heard, sites, wrong, mut errors } = tally.into_inner();
    errors.sort_by(|a, b| a.location.cmp(&b.location));
    let unheard: Vec<_> = subjects
        .iter()
        .filter(|(path, it)| it.is_checked && !heard.contains(*path))
        .map(|(path, _)| query.show.path(path))
        .collect();
    let mut blockers = Vec::from_iter(
        (!wrong.is_empty()).then(|| format!("with the edits in place, a name resolves wrongly at {}", some_of(&wrong))),
    );
    if draft.names.is_some()
        && !errors.is_empty()
        && draft.skipped.is_empty()
        && draft.choices.possible != Some(Doubts::Skip)
    {
        blockers.push(format!(
            "it would add {}; read them, and if they are expected ask again with `--possible skip`",
            count(errors.len(), "error")
        ));
    }
    if draft.is_strict && !errors.is_empty() {
        blockers.push(format!("it would add {}; make the change by hand, and mend them", count(errors.len(), "error")));
    }
    let (status, reason) = match () {
        () if !wrong.is_empty() => {
            (Verified::Failed, Some(format!("{} would resolve wrongly", count(wrong.len(), "name"))))
        }
        () if !errors.is_empty() => (Verified::Failed, Some(format!("it would add {}", count(errors.len(), "error")))),
        () if !unheard.is_empty() => (Verified::No, Some(format!("no server could try it in {}", some_of(unheard)))),
        () => (Verified::Yes, None),
    };
    VerifyOutcome { verification: Verification { status, sites, reason }, errors, blockers }
}

fn unverified(reason: String) -> VerifyOutcome {
    VerifyOutcome {
        verification: Verification { status: Verified::No, sites: 0, reason: Some(reason) },
        errors: Vec::new(),
        blockers: Vec::new(),
    }
}

fn subjects(preview: &Preview) -> BTreeMap<Arc<std::path::Path>, CheckedFile> {
    let subject = |source: &Arc<Source>, is_checked| {
        Some(CheckedFile { sides: [Arc::clone(source), preview.after(source)?], pairs: Vec::new(), is_checked })
    };
    let changed = preview
        .draft
        .edits
        .values()
        .map(|(it, _)| it)
        .chain(preview.draft.skipped.values())
        .chain(preview.draft.users.values())
        .filter(|it| it.language.is_some());
    let mut subjects: BTreeMap<_, _> =
        changed.filter_map(|it| Some((Arc::clone(&it.file.path), subject(it, true)?))).collect();
    for pair in preview.pairs() {
        let path = Arc::clone(&pair.old.0.file.path);
        if let Some(new) = subject(&pair.old.0, false) {
            subjects.entry(path).or_insert(new).pairs.push(pair);
        }
    }
    subjects
}

fn unless_declined<T>(reply: Result<T, Failure>) -> Result<Option<T>, Failure> {
    if let Err(Failure::Declined(_)) = reply { Ok(None) } else { reply.map(Some) }
}

/// `side` is 0 for before and 1 for after.
async fn ask(
    preview: &Preview<'_>,
    server: &Server,
    subjects: &[&CheckedFile],
    side: usize,
) -> Result<Vec<Report>, Failure> {
    let query = preview.draft.query;
    // Opening a file makes a server start over, so all are opened before the first question.
    let leases: Vec<_> =
        subjects.iter().map(|it| server.open(query.servers.document(&it.sides[side], &it.sides[side]))).collect();
    let report = async |(subject, lease): (&&CheckedFile, &crate::lsp::Lease<'_>)| {
        let source = &subject.sides[side];
        let probe = async |pair: &Pair| {
            let token = [pair.old.1, pair.new.1][side];
            lease.definition(source.facts[token].span.start).await
        };
        let landings = stream::iter(&subject.pairs).map(&probe).buffered(AT_ONCE).try_collect().await?;
        let complaints = if subject.is_checked { unless_declined(lease.diagnostics().await)? } else { None };
        let errors = complaints.map(|all| {
            let errors = all.into_iter().filter(|it| it.severity == Severity::Error);
            errors.map(|it| (it.at.offset_near(&source.text), diagnostic(query, source, it))).collect()
        });
        Ok(Report { landings, errors })
    };
    stream::iter(subjects.iter().zip(&leases)).map(&report).buffered(AT_ONCE).try_collect().await
}

fn compare(preview: &Preview, subject: &CheckedFile, (before, after): (&Report, &Report), tally: &mut Tally) {
    let (query, source) = (preview.draft.query, &subject.sides[0]);
    let places = |resolver: &Resolver, hits: &[Hit]| -> Vec<EditedPlace> {
        let place = |hit: &Hit| {
            resolver.source_at(hit.path.as_ref()?).and_then(|it| Some((it.path().to_owned(), hit.offset_in(&it.text)?)))
        };
        hits.iter().filter_map(place).collect()
    };
    // A server that reads a build's output or an installed copy cannot see the edits behind it.
    let is_copy =
        |(path, _): &EditedPlace| query.resolver.source_at(path).is_some_and(|it| query.resolver.is_copy(&it.file));
    let mut sees_all = true;
    for (pair, (old, new)) in subject.pairs.iter().zip(before.landings.iter().zip(&after.landings)) {
        let old = places(query.resolver, old);
        let had: BTreeSet<_> = old.iter().map(|(path, at)| preview.follow(path, *at)).collect();
        let has: BTreeSet<_> =
            places(&preview.resolver, new).iter().map(|(path, at)| preview.settled(path, *at)).collect();
        let is_right = match pair.is_edited {
            true if old.iter().any(is_copy) => {
                sees_all = false;
                continue;
            }
            true if !had.iter().any(|it| preview.is_edited(it)) => continue,
            true => {
                has.iter().any(|it| preview.is_edited(it)) || (has.is_empty() && source.facts[pair.old.1].def.is_some())
            }
            false => had.is_empty() && !has.iter().any(|it| preview.is_edited(it)) || had == has,
        };
        tally.sites += 1;
        let at = source.text.position(source.facts[pair.old.1].span.start);
        tally
            .wrong
            .extend((!is_right).then(|| format!("{}:{}:{}", query.show.path(source.path()), at.line, at.column)));
    }
    let (Some(old), Some(new), true) = (&before.errors, &after.errors, sees_all) else { return };
    tally.heard.insert(Arc::clone(&source.file.path));
    // An error that was there is the same one if it has moved with its line, whatever names its message has.
    let line =
        |offset: u32| subject.sides[1].text.position(offset.min(subject.sides[1].text.as_str().len() as u32)).line;
    let mut known: Vec<_> =
        old.iter().map(|(at, it)| (line(preview.follow(source.path(), *at).1), &it.code, &it.message)).collect();
    for (at, error) in new {
        let is_same =
            |it: &(u32, &Option<String>, &String)| *it.1 == error.code && (it.0 == line(*at) || *it.2 == error.message);
        match known.iter().position(is_same) {
            Some(index) => drop(known.remove(index)),
            None => tally.errors.push(error.clone()),
        }
    }
}
