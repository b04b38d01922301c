//! What do the servers find wrong with these files, and which files did they not check?

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::base::model::{Diagnostic, Diagnostics, Gap, GapKind, Result, SkippedFile, count};
use crate::base::text::shorten;
use crate::frameworks::Frameworks;
use crate::locate;
use crate::lsp::{Failure, Lease};
use crate::query::{Query, diagnostic};
use crate::resolve::Source;
use crate::workspace::File;

pub fn diagnostics(query: &Query, paths: &[String]) -> Result<Diagnostics> {
    let mut files = BTreeMap::new();
    for path in paths.iter().map(String::as_str).chain(paths.is_empty().then_some(".")) {
        files.extend(files_at(query, path)?.into_iter().map(|file| (Arc::clone(&file.path), file)));
    }
    let mut sources = query.files.load(&files.values().cloned().collect::<Vec<_>>(), true);
    sources.retain(|source| source.language.is_some());

    query.budget.report(&format!("checking {}", count(sources.len(), "file")));
    let reports = RefCell::new(BTreeMap::new());
    let check = async |source: &Arc<Source>, lease: &Lease<'_>| {
        let report = match lease.diagnostics().await {
            Ok(complaints) => {
                let errors = complaints.into_iter().map(|it| diagnostic(query, source, it));
                Ok(errors.filter(|error| !Frameworks::excuse(source, error)).collect::<Vec<_>>())
            }
            Err(Failure::Declined(why)) => Err(shorten(why.lines().next().unwrap_or_default(), 200)),
            Err(failure) => return Err(failure),
        };
        let spec = &lease.launch().spec.diagnostics;
        if let Some(limit) = &spec.limit {
            query.gaps.add(Gap::new(GapKind::Unchecked, &limit.cause, &limit.fix));
        }
        if let Some(note) = source.language.and_then(|language| spec.notes.get(&language)) {
            query.gaps.note(note.clone());
        }
        reports.borrow_mut().insert(Arc::clone(&source.file.path), report);
        Ok(())
    };
    query.servers.ask_each(&sources, &check);

    let (mut reports, mut results, mut not_checked) = (reports.into_inner(), Vec::new(), Vec::new());
    for (path, file) in &files {
        let no_answer =
            if file.language.is_some() { "no server answered for it" } else { "symnav has no grammar for it" };
        match reports.remove(path).unwrap_or_else(|| Err(no_answer.to_owned())) {
            Ok(found) => results.extend(found),
            Err(reason) => not_checked.push(SkippedFile { path: query.snapshot.display(path), reason }),
        }
    }
    if !not_checked.is_empty() || files.is_empty() {
        let reasons: BTreeSet<_> = not_checked.iter().map(|it| &it.reason).collect();
        let message = format!(
            "{} of {} not checked ({})",
            not_checked.len(),
            count(files.len(), "file"),
            crate::base::model::some_of(reasons)
        );
        query.gaps.add(Gap::new(GapKind::Unchecked, message, "do not take their silence to mean that they are sound"));
    }
    results
        .sort_by(|a: &Diagnostic, b| (a.severity, &a.location, &a.message).cmp(&(b.severity, &b.location, &b.message)));
    let coverage = query.account.coverage([]);
    Ok(Diagnostics {
        coverage,
        notes: query.account.notes(),
        checked: files.len() - not_checked.len(),
        not_checked,
        results,
    })
}

/// The file at `path`, or the source files under it.
fn files_at(query: &Query, path: &str) -> Result<Vec<Arc<File>>> {
    let real = locate::path_named(query, path)?;
    if real.is_dir() {
        let counts = |file: &&Arc<File>| file.language.is_some() && file.origin == crate::workspace::FileOrigin::Own;
        return Ok(query.snapshot.files_under(&real).iter().filter(counts).cloned().collect());
    }
    Ok(vec![locate::file_named(query, path)?])
}
