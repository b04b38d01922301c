//! How much of the workspace can answers cover?

use std::collections::{BTreeMap, BTreeSet};

use crate::base::model::{LanguageStatus, RepoStatus, SkippedFile, Status, View, count, some_of};
use crate::base::store;
use crate::lang::Language;
use crate::lsp;
use crate::query::Query;
use crate::search::{self, Corpus, EmbeddingUnit, IndexWork, Semantic};
use crate::workspace::{File, FileOrigin, MAX_SOURCE_BYTES};

pub fn status(query: &Query, corpus: &Corpus) -> Status {
    let snapshot = query.snapshot;
    let repo = |repo: &crate::workspace::Repo| RepoStatus {
        name: repo.name.clone(),
        path: (repo.view == View::Checkout).then(|| repo.root.display().to_string()),
        view: repo.view,
        indexes: repo.bundles.clone(),
        files: snapshot
            .files_under(&repo.root)
            .iter()
            .filter(|it| it.origin == FileOrigin::Own && snapshot.repo_of(&it.path).root == repo.root)
            .count(),
    };
    // A share is true only of files that have been read.
    let semantic =
        Semantic::of(IndexWork::of(corpus)).inspect_err(|error| query.gaps.note(error.message.clone())).ok().flatten();
    let semantic = semantic.map(|it| it.share(&EmbeddingUnit::files(&corpus.index.current_views(corpus))));
    let views = corpus.index.views(snapshot);
    let failure = |file: &File| {
        views.iter().flat_map(|view| &view.skipped).find(|(it, _)| it.path == file.path).map(|(_, why)| why.clone())
    };
    let with_errors: BTreeSet<_> =
        views.iter().flat_map(|view| view.with_syntax_errors()).map(|file| snapshot.display(&file.path)).collect();
    let with_errors = (!with_errors.is_empty()).then(|| {
        format!("the parser could not follow all of {}: {}", count(with_errors.len(), "file"), some_of(with_errors))
    });
    let sources = snapshot.own_files().filter(|file| file.language.is_some() || search::is_markdown(&file.path));
    let skipped: Vec<_> =
        sources.filter_map(|file| Some((&*file.path, obstacle(file).or_else(|| failure(file))?))).collect();
    let unlisted = snapshot.unlisted().iter().map(|(path, why)| (path.as_path(), why.clone()));
    let languages = Language::all().filter_map(|language| {
        let unserved = skipped.iter().filter(|(path, _)| Language::from_path(path) == Some(language)).count();
        let indexed =
            views.iter().flat_map(|view| view.files.values()).filter(|(file, _)| file.language == Some(language));
        language_status(query, language, indexed.count(), unserved)
    });
    Status {
        root: snapshot.root.display().to_string(),
        trusted: query.config.trusted,
        revision: snapshot.revision,
        repos: snapshot.named_repos().map(repo).collect(),
        not_searched: snapshot.absent().iter().cloned().chain(snapshot.left_out().map(|(_, it)| it)).collect(),
        indexes: snapshot.repos().flat_map(|repo| query.indexes.bundles.of(repo)).map(|it| it.describe()).collect(),
        languages: languages.collect(),
        servers: query.servers.running(),
        semantic,
        skipped: skipped
            .into_iter()
            .chain(unlisted)
            .map(|(path, reason)| SkippedFile { path: snapshot.display(path), reason })
            .collect(),
        disk_bytes: store::size_of(query.config.home.data()),
        cache_bytes: store::size_of(&query.config.home.caches()),
        cache_limit_bytes: query.config.cache_limit,
        notes: query.account.notes().into_iter().chain(with_errors).collect(),
    }
}

fn obstacle(file: &File) -> Option<String> {
    if file.size() > MAX_SOURCE_BYTES {
        return Some(format!("it is larger than {} MiB", MAX_SOURCE_BYTES >> 20));
    }
    std::fs::File::open(&file.path).err().map(|error| error.to_string())
}

fn language_status(query: &Query, language: Language, indexed: usize, skipped: usize) -> Option<LanguageStatus> {
    let files: Vec<_> = query.snapshot.own_files().filter(|file| file.language == Some(language)).collect();
    if files.is_empty() {
        return None;
    }
    let (config, env, snapshot) = (query.config, &query.request.env, query.snapshot);
    let mut projects: BTreeMap<_, usize> = BTreeMap::new();
    for file in &files {
        *projects.entry(snapshot.project_of(&file.path, language)).or_default() += 1;
    }
    let servers = config.servers_for(language);
    let safe_env = lsp::Suspects::new(&config.trust, env, Some(snapshot)).removed_from(env, config.trusted);
    let installed = servers.iter().find(|(name, spec)| lsp::locate(name, spec, &config.home, &safe_env).is_some());
    let may_be_barred = installed.filter(|(_, spec)| spec.trusted_only || !spec.hazards.is_empty());
    let mut fixes = BTreeMap::new();
    let barred: Vec<_> = projects
        .iter()
        .filter_map(|(project, files)| {
            let fix = fixes.entry(&project.server_root).or_insert_with(|| {
                let launch = lsp::Launch::new(may_be_barred?.0, config, env, snapshot, project)?;
                launch.danger.and(launch.clearance.lacking()).map(|repo| config.trust.command_for(repo))
            });
            Some((fix.clone()?, files))
        })
        .collect();
    let unserved = skipped + barred.iter().map(|(_, files)| *files).sum::<usize>();
    let missing = servers.first().filter(|_| installed.is_none()).map(|(name, spec)| lsp::how_to_get(name, spec));
    Some(LanguageStatus {
        language,
        files: files.len(),
        indexed,
        served: if installed.is_some() { files.len().saturating_sub(unserved) } else { 0 },
        projects: projects.len(),
        server: installed.map(|(name, _)| (*name).to_owned()),
        fix: missing.or_else(|| barred.first().map(|(fix, _)| fix.clone())),
    })
}
