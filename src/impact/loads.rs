//! What has a file loaded, linked or started.

use std::path::Path;
use std::sync::Arc;

use crate::audit::Loader;
use crate::base::model::Span;
use crate::base::text::{CueKind, Words};
use crate::lang::Language;
use crate::query::Query;
use crate::resolve::{Decl, Source};
use crate::syntax::{ImportStatement, Lookup, ScopeKind, TextKind};

const PROCESS_WORDS: [&str; 9] =
    ["subprocess", "spawn", "spawnSync", "execSync", "execFile", "execFileSync", "execa", "fork", "Worker"];

pub(super) fn is_in_function(source: &Source, place: Span) -> bool {
    let facts = &source.facts;
    facts.around(facts.scope_at(place.start)).any(|scope| facts[scope].kind == ScopeKind::Function)
}

/// Whether the import at `place` is gone at run time.
pub(super) fn is_for_types(query: &Query, source: &Arc<Source>, place: Span) -> bool {
    let is_plain = |statement: &ImportStatement| {
        source.text.position(statement.whole.start).column == 1
            && !source.text.slice(statement.whole).contains(" type ")
    };
    let may_be = source.facts.import_statement_at(place.start).is_some_and(|statement| !is_plain(statement));
    let importing = source.language.filter(|_| may_be).and_then(|language| language.editing.importing());
    let statements = importing.map(|importing| importing.statements(query.resolver, source)).unwrap_or_default();
    statements.iter().filter(|statement| statement.span.covers(place)).any(|statement| {
        !statement.bindings.is_empty() && statement.bindings.iter().all(|binding| binding.import.manner.is_for_types)
    })
}

pub(super) fn is_program_of_folder(file: &Source) -> bool {
    file.language.and_then(|language| language.entry_points).is_some_and(|it| it.is_program_of_folder(file))
}

/// The strings that may have a file run as a program: by its name in a command, or by that of its module in a test.
pub(super) fn starts_of(query: &Query, script: &Source) -> Vec<(Arc<Source>, Span)> {
    let file = script.file.name();
    let stem = file.split('.').next().unwrap_or_default();
    let folder = script.path().parent().and_then(Path::file_name).filter(|_| is_program_of_folder(script));
    let name = folder.and_then(|folder| folder.to_str()).unwrap_or(stem);
    let (words, mut starts) = (Words::new([name]), Vec::new());
    for source in query.files.load(&query.files.holding(&[name.to_owned()].into(), None), true) {
        let is_test = source.language.is_some() && super::cases::is_test_file(query, &source);
        let is_start = |word: &Span| {
            let string = source.facts.comment_or_string_at(word.start).filter(|(_, kind)| *kind == TextKind::String);
            string.is_some_and(|(string, _)| {
                let (before, rest) = source.text.slice(string).split_at((word.start - string.start) as usize);
                rest.starts_with(file) || before.ends_with("-m ") || (is_test && rest == name && !before.contains(' '))
            })
        };
        let spans = Vec::from_iter(words.find(source.text.as_str().as_bytes()).filter(is_start));
        starts.extend(spans.into_iter().map(|span| (Arc::clone(&source), span)));
    }
    starts
}

/// The strings that name a file by its path, in tests and in code that starts processes. Any file can be run so.
pub(super) fn paths_to(query: &Query, script: &Source) -> Vec<(Arc<Source>, Span)> {
    let Some((stem, suffix)) = script.file.name().rsplit_once('.') else { return Vec::new() };
    let folder = script.path().parent().and_then(Path::file_name).and_then(|it| it.to_str()).unwrap_or_default();
    let built = suffix.replace("ts", "js");
    let is_path = |word: &str| {
        let (folders, name) = word.rsplit_once('/').unwrap_or(("", word));
        let parent = folders.rsplit('/').next().unwrap_or_default();
        match name.strip_prefix(stem).map(|rest| rest.strip_prefix('.').ok_or(rest)) {
            Some(Ok(written)) if written == suffix => ["", ".", "..", folder].contains(&parent),
            // What is built from it lies in another folder.
            Some(Ok(written)) => written == built,
            Some(Err("")) => parent == folder,
            _ => false,
        }
    };
    // Many files hold a stem such as `models`, and few of them spell it as a path.
    let spellings = [format!("{stem}.{suffix}"), format!("{stem}.{built}"), format!("{folder}/{stem}")];
    let spells_it = |text: &str| spellings.iter().any(|spelling| text.contains(spelling));
    let mut files = query.files.holding(&[stem.to_owned()].into(), script.family());
    files.retain(|file| query.snapshot.text_satisfies(file, spells_it).unwrap_or(true));
    let mut paths = Vec::new();
    for source in query.files.load(&files, true).into_iter().filter(|it| it.family() == script.family()) {
        let starts_processes = || PROCESS_WORDS.iter().any(|word| !source.tokens_named(word).is_empty());
        if !super::cases::is_test_file(query, &source) && !starts_processes() {
            continue;
        }
        let strings = source.facts.comments_and_strings.iter().filter(|(_, kind)| *kind == TextKind::String);
        let mut spans = Vec::from_iter(strings.map(|(string, _)| *string).filter(|&string| {
            source.text.slice(string).split(' ').any(is_path)
                && source.facts.import_statement_at(string.start).is_none()
        }));
        if !spans.is_empty() {
            let imports = Vec::from_iter(query.resolver.imports_of(&source, &script.file));
            spans.retain(|string| !imports.iter().any(|import| import.covers(*string) || string.covers(*import)));
        }
        paths.extend(spans.into_iter().map(|span| (Arc::clone(&source), span)));
    }
    paths
}

/// The places where tests build or start the program that a function is the whole of.
pub(super) fn launches_of(query: &Query, main: &Decl) -> Vec<(Arc<Source>, Span)> {
    let cues = main.language().entry_points.map(|rules| rules.launch_cues(main)).unwrap_or_default();
    if cues.is_empty() {
        return Vec::new();
    }
    let (root, packages) = (&query.snapshot.repo_of(main.source.path()).root, query.resolver.packages());
    let mut files = query.snapshot.files_under(root).to_vec();
    files.retain(|it| it.language == main.source.language && super::changes::is_test(query, &it.path));
    let (package, mut launches) = (packages.of(&main.source), Vec::new());
    for suite in query.files.load(&files, true) {
        let text = suite.text.as_str();
        let is_for_it = package.as_ref().is_none_or(|ours| {
            packages.of(&suite).is_none_or(|theirs| theirs.name == ours.name) || text.contains(ours.name.as_str())
        });
        for (start, cue) in cues.iter().filter(|_| is_for_it).flat_map(|cue| text.match_indices(cue)) {
            launches.push((Arc::clone(&suite), Span { start: start as u32, end: (start + cue.len()) as u32 }));
        }
    }
    launches
}

/// The places that load whatever fits a pattern, where that fits the file.
pub(super) fn loaders_of(query: &Query, file: &Path, family: Option<Language>) -> Vec<(Arc<Source>, Span)> {
    let mut found = Vec::new();
    for source in query.files.cued([(CueKind::LoadsModules, String::new())].into(), family) {
        let loads_it = |lookup: &&Lookup| Loader::of(query, &source, lookup).is_some_and(|loader| loader.loads(file));
        found.extend(source.facts.lookups.iter().filter(loads_it).map(|lookup| (Arc::clone(&source), lookup.span)));
    }
    found
}

/// The files of a folder's package, and of each that imports it at any remove.
pub(super) fn linked_with(query: &Query, source: &Arc<Source>) -> Vec<Arc<Source>> {
    let (mut packages, mut linked, mut next) = (vec![Arc::clone(source)], Vec::new(), 0);
    while let Some(member) = packages.get(next).cloned().filter(|_| !query.budget.is_spent()) {
        next += 1;
        let Some((folder, family)) = member.path().parent().zip(member.family()) else { continue };
        let beside = query.snapshot.files_under(folder).iter().filter(|file| file.path.parent() == Some(folder));
        let beside = Vec::from_iter(beside.filter(|file| file.language == member.language).cloned());
        linked.extend(query.files.load(&beside, true));
        // The package at a module's root goes by the module's name.
        let module = query.resolver.packages().of(&member).map(|package| package.name.clone());
        let words = folder.file_name().map(|name| name.to_string_lossy().into_owned()).into_iter().chain(module);
        for importer in query.files.load(&query.files.of_family_holding(&words.collect(), family), true) {
            let is_known = packages.iter().any(|known| known.path().parent() == importer.path().parent());
            if !is_known && query.resolver.import_of(&importer, &member.file).is_some() {
                packages.push(importer);
            }
        }
    }
    linked
}
