//! Can this workspace's answers be relied on, and if not, what would mend that?

mod clients;
mod manifests;
mod sample;
mod smoke_test;
mod state;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::status::status;
use crate::base::model::{
    Checkup, Condition, Fault, FaultKind, IndexCheck, Origin, ProjectCheck, Severity, Watching, is_marginal,
};
use crate::lang::Language;
use crate::query::Query;
use crate::search::Corpus;
use crate::workspace::{File, Project};

/// The files of one project that go to one server.
struct Patient {
    project: Project,
    /// That of most of its files.
    language: Language,
    files: Vec<Arc<File>>,
}

pub fn doctor(query: &Query, corpus: &Corpus, watch: Watching) -> Checkup {
    let patients = patients(query);
    let mut projects = Vec::new();
    let mut found: Vec<(Fault, usize)> = Vec::new();
    for (done, patient) in patients.iter().enumerate() {
        query.budget.report_share("checking the projects", done, patients.len());
        let (check, faults) = examine(query, patient, done + 1 == patients.len());
        for fault in faults {
            // Projects that share a server or a lock file share its faults.
            let known = found.iter().position(|(it, _)| it.message == fault.message);
            let at = known.unwrap_or(found.len());
            found.extend(known.is_none().then_some((fault, 0)));
            let (fault, files) = &mut found[at];
            fault.projects.extend((!fault.projects.contains(&check.root)).then(|| check.root.clone()));
            *files += check.files;
        }
        projects.push(check);
    }
    let all = projects.iter().map(|it| it.files).sum();
    let weigh =
        |(fault, files)| if is_marginal(files, all) { Fault { severity: Severity::Warning, ..fault } } else { fault };
    let mut findings: Vec<_> = found.into_iter().map(weigh).collect();

    let status = status(query, corpus);

    let (files, indexed) = status.languages.iter().fold((0, 0), |sum, it| (sum.0 + it.files, sum.1 + it.indexed));
    let index = IndexCheck { files, indexed };
    findings.extend(state::faults(query, &status, &index, &watch));
    findings.extend(clients::faults(query));
    findings.sort_by_key(|it| it.severity);
    Checkup {
        root: status.root,
        trusted: status.trusted,
        condition: condition(&findings),
        findings,
        projects,
        index,
        indexes: status.indexes,
        disk_bytes: status.disk_bytes,
        cache_bytes: status.cache_bytes,
        cache_limit_bytes: status.cache_limit_bytes,
        watch,
        // The note on trust is among the findings.
        notes: status.notes.into_iter().filter(|it| !it.contains("`symnav trust`")).collect(),
    }
}

/// The largest first. A repo from outside the tree starts no server unless a scope asks for it.
fn patients(query: &Query) -> Vec<Patient> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let servers: BTreeMap<_, _> =
        Language::all().map(|it| (it, query.config.servers_for(it).first().map(|(name, _)| *name))).collect();
    for file in query.snapshot.own_files() {
        let repo = query.snapshot.repo_of(&file.path);
        let is_wanted = query.scope.covers(repo) && (repo.origin == Origin::Workspace || query.request.scope.is_some());
        if let Some(language) = file.language.filter(|_| is_wanted) {
            let project = query.snapshot.project_of(&file.path, language);
            groups.entry((project, servers[&language])).or_default().push(Arc::clone(file));
        }
    }
    let patient = |((project, _), files): ((Project, _), Vec<Arc<File>>)| {
        let written_in = |language: &Language| files.iter().filter(|it| it.language == Some(*language)).count();
        let language = Language::all().rev().max_by_key(written_in).unwrap_or(project.family);
        Patient { project, language, files }
    };
    let mut patients: Vec<_> = groups.into_iter().map(patient).collect();
    patients.sort_by_key(|it| Reverse(it.files.len()));
    patients
}

/// A project gets a query of its own, whose gaps are then its own, and half of the time that is left, so that one
/// slow server does not hide the rest.
fn examine(query: &Query, patient: &Patient, is_last: bool) -> (ProjectCheck, Vec<Fault>) {
    let half = query.budget.part(query.budget.remaining());
    let budget = if is_last { query.budget } else { &half };
    query.apart(budget, |own| {
        own.scope.serve_in(&patient.files[0].path);
        let sources = sample::sources(own, patient);
        let mut faults = manifests::faults(query, &patient.project, &sources);
        faults.extend(
            sources.first().into_iter().flat_map(|sample| query.frameworks.faults(&patient.project.root, sample)),
        );
        let check = smoke_test::run(own, patient, &sources, &mut faults);
        own.account.notes().into_iter().for_each(|note| query.gaps.note(note));
        (check, faults)
    })
}

fn condition(findings: &[Fault]) -> Condition {
    if findings.iter().any(|it| it.severity == Severity::Error) {
        Condition::Faulty
    } else if findings.iter().any(|it| it.kind == FaultKind::Timeout) {
        Condition::Unchecked
    } else {
        Condition::Healthy
    }
}
