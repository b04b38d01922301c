//! Moves a file or a folder, and keeps every import pointing at what it pointed at.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::WalkDir;

use super::draft::{Draft, check_ours, moved_files};
use super::{paths, places, surroundings};
use crate::audit::{Finding, Verdict};
use crate::base::model::{Choices, ErrorKind, Result, Role, SymbolKind, Witness, some_of};
use crate::base::os;
use crate::base::text::Words;
use crate::lang::{Language, ModuleRenames, Move, Moving, Rewrite};
use crate::locate;
use crate::query::Query;
use crate::resolve::{Resolution, Source};
use crate::syntax::{TokenId, TokenMarks};
use crate::workspace::Link;

pub(super) fn move_path<'a>(query: &'a Query<'a>, from: &str, to: &str, choices: &'a Choices) -> Result<Draft<'a>> {
    let mut draft = Draft::new(query, choices)?;
    let source = locate::path_named(query, from)?;
    if query.dir.join(from.trim_end_matches('/')).is_symlink() {
        return Err(ErrorKind::Refused.because(format!("{from} is a link; name what it leads to, or move it yourself")));
    }
    let repo = &query.snapshot.repo_of(&source).root;
    let base = if query.dir.join(from).exists() { query.dir } else { repo };
    let mut destination = spelled(&base.join(to));
    if (destination.is_dir() && !os::is_other_spelling(&destination, &source)) || to.ends_with('/') {
        destination.extend(source.file_name());
    }
    draft
        .begin(&source, format!("move {} to {}", query.show.file_id(&source), query.snapshot.display(&destination)))?;
    let renames = movers(query, &source, &destination)?.iter().find_map(|mover| mover.module_renames());
    if let Some(renames) = renames.filter(|renames| !renames.is_same_module(&source, &destination)) {
        return move_module(draft, renames, &source, &destination);
    }
    query.scope.serve_nowhere();
    relocate(&mut draft, &source, &destination)?;
    Ok(draft)
}

/// Adds a move to a plan, with the edits of all that leads to the moved files or out of them.
pub(super) fn relocate(draft: &mut Draft, source: &Path, destination: &Path) -> Result<()> {
    let (query, movers) = (draft.query, movers(draft.query, source, destination)?);
    add_move(draft, source, destination)?;
    let moved = Vec::from_iter(moved_files(query, &draft.moves).cloned());
    let languages: BTreeSet<_> = moved.iter().filter_map(|file| file.language).collect();

    draft.words = moved.iter().flat_map(|it| query.resolver.spellings(it)).filter(|it| it != "package").collect();
    draft.words.extend(source.file_name().map(|it| it.to_string_lossy().into_owned()));
    let module = movers.iter().find_map(|mover| mover.names(query.snapshot, source, destination));
    draft.words.extend(module.iter().filter_map(|(old, _)| old.rsplit('.').next()).map(str::to_owned));
    if let Some((old, _)) = &module {
        paths::doubt_built(draft, old);
    }
    let module = module.map(|(old, new)| paths::Naming::of_module(old, new));
    query.scope.searches_widely();
    let mut files = query.files.holding(&draft.words, None);
    let marks = Language::families().filter_map(|family| family.moving?.pattern_mark()).map(str::to_owned);
    files.extend(
        query.files.holding(&marks.collect(), None).into_iter().filter(|file| file.language.is_some()).chain(moved),
    );
    let sources: BTreeMap<_, _> =
        query.files.load(&files, true).into_iter().map(|it| (Arc::clone(&it.file.path), it)).collect();
    let after =
        query.resolver.with_overlay(&query.snapshot.with_overlay(&BTreeMap::new(), &|path| draft.destination(path)));
    let moves = draft.moves.clone();
    let change = Move { moves: &moves, before: query.resolver, after: &after };
    let words = Words::new(&draft.words);
    for importer in query.gaps.in_time(sources.values()) {
        for rewrite in rewrites(&change, &languages, importer) {
            offer_import(draft, importer, rewrite);
        }
        paths::follow_relative(draft, importer);
        let mut specifiers = importer.facts.imports.iter().map(|&specifier| importer.text.slice(specifier));
        if specifiers.any(|specifier| words.occur_in(specifier.as_bytes())) {
            draft.add_user(importer);
        }
    }
    surroundings::doubt(draft, &change, &sources);
    places::doubt_move(draft, &change);
    super::ties::follow_move(draft, &after);

    let outputs = BTreeSet::from_iter(movers.iter().flat_map(|it| it.outputs(query.resolver, source, destination)));
    for reader in query.gaps.in_time(sources.values()) {
        for (old, new) in &outputs {
            paths::offer_named(draft, reader, paths::namings_of_output(query, reader, old, new));
        }
        paths::offer_named(draft, reader, paths::namings(query, reader, source, destination, module.clone()));
    }
    Ok(())
}

fn movers(query: &Query, from: &Path, to: &Path) -> Result<Vec<&'static dyn Moving>> {
    let files = query.snapshot.file(from).into_iter().chain(query.snapshot.files_under(from));
    let languages: BTreeSet<_> = files.filter_map(|file| file.language).collect();
    languages.into_iter().map(|language| mover(language, from, to)).collect()
}

fn mover(language: Language, from: &Path, to: &Path) -> Result<&'static dyn Moving> {
    let unsupported = || format!("it does not rewrite the imports of {}", language.name());
    let checked = language.moving.ok_or_else(unsupported).and_then(|mover| mover.check(from, to).map(|()| mover));
    checked.map_err(|why| ErrorKind::Refused.because(format!("symnav cannot update the code for this move: {why}")))
}

/// A language knows how its files are imported from all of its family. A file of no language, such as a style sheet,
/// can be imported from any.
fn rewrites(change: &Move, moved: &BTreeSet<Language>, importer: &Arc<Source>) -> Vec<Rewrite> {
    let Some(own) = importer.language else { return Vec::new() };
    let language = moved.iter().copied().find(|language| language.family() == own.family()).unwrap_or(own);
    language.moving.map(|mover| mover.rewrite(change, importer)).unwrap_or_default()
}

fn offer_import(draft: &mut Draft, source: &Arc<Source>, Rewrite { at, edits, doubt }: Rewrite) {
    let doubt = doubt.or(edits.is_empty().then_some("no import that symnav can write leads to the new place"));
    let (verdict, mut edits) = (doubt.map_or(Verdict::Confirmed(Witness::Syntax), possible), edits.into_iter());
    draft.offer(&Finding::new(source, at, Role::Import, verdict), doubt.is_none(), edits.next());
    if draft.reaches(source) {
        edits.for_each(|(span, text)| draft.edit(source, span, text));
    }
}

fn move_module<'a>(draft: Draft<'a>, renames: &dyn ModuleRenames, from: &Path, to: &Path) -> Result<Draft<'a>> {
    let no_module = || ErrorKind::Refused.because(renames.refusal());
    let (file, name) =
        renames.file_at(from).zip(to.file_stem().and_then(|stem| stem.to_str())).ok_or_else(no_module)?;
    let draft = rename_module(draft, &file, name)?;
    // Nothing declares the root of a package, which its build tool finds by its path.
    if draft.edits.is_empty() { Err(no_module()) } else { Ok(draft) }
}

/// Ignored files and links move with their folder, though no diff shows them.
fn note_unlisted(query: &Query, folder: &Path) {
    let (mut entries, mut unlisted) = (WalkDir::new(folder).sort_by_file_name().into_iter(), Vec::new());
    while let Some(Ok(entry)) = entries.next() {
        let is_listed =
            query.snapshot.file(entry.path()).is_some() || !query.snapshot.files_under(entry.path()).is_empty();
        if entry.path_is_symlink() || !is_listed {
            unlisted.push(query.show.path(entry.path()));
            if entry.file_type().is_dir() {
                entries.skip_current_dir();
            }
        }
    }
    if !unlisted.is_empty() {
        query.gaps.note(format!("these move too, though the diff leaves them out: {}", some_of(unlisted)));
    }
}

/// A link is not rewritten, so it breaks if it or what it leads to moves without the other.
fn doubt_links(draft: &mut Draft) {
    let query = draft.query;
    let breaks = |link: &&Link| {
        let leads_to = |from: &Path| Some(spelled(&from.parent()?.join(std::fs::read_link(&link.path).ok()?)));
        leads_to(&link.path).map(|target| draft.destination(&target)) != leads_to(&draft.destination(&link.path))
    };
    let broken = some_of(query.snapshot.links().iter().filter(breaks).map(|link| query.show.path(&link.path)));
    if !broken.is_empty() {
        draft.doubt(&format!("these links would no longer lead where they do: {broken}"));
    }
}

pub(super) fn possible(reason: &str) -> Verdict {
    Verdict::Possible { reason: reason.to_owned(), rank: 0 }
}

pub(super) fn add_move(draft: &mut Draft, from: &Path, to: &Path) -> Result<()> {
    let query = draft.query;
    [from, to].into_iter().try_for_each(|it| check_ours(query, it))?;
    let existing = to.ancestors().skip(1).find(|it| it.symlink_metadata().is_ok()).unwrap_or(to);
    let why = match () {
        () if to.symlink_metadata().is_ok() && !os::is_other_spelling(to, from) => "it exists",
        () if to.starts_with(from) => "a folder cannot be moved into itself",
        () if query.snapshot.repos().any(|it| it.root.starts_with(from))
            || query.snapshot.repo_of(from) != query.snapshot.repo_of(to) =>
        {
            "a move stays within one repo"
        }
        () if !existing.is_dir() || dunce::canonicalize(existing).is_ok_and(|real| real != existing) => {
            "the way there is not all plain folders"
        }
        () => {
            note_unlisted(query, from);
            draft.moves.push((from.to_owned(), to.to_owned()));
            doubt_links(draft);
            surroundings::doubt_filters(draft, from);
            return Ok(());
        }
    };
    Err(ErrorKind::Refused.because(format!("cannot move {} to {}: {why}", query.show.path(from), query.show.path(to))))
}

/// The file of the module that a token names by its own name.
pub(super) fn declared_module(query: &Query, source: &Arc<Source>, token: TokenId) -> Option<PathBuf> {
    let resolutions = query.resolver.resolve(source, token);
    let [Resolution::Module(module)] = &resolutions[..] else { return None };
    let file = module.files.first()?;
    (source.language?.moving?.module_renames()?.name_of(file) == Some(source.word(token))).then(|| file.to_path_buf())
}

/// Renames a module whose name is that of its file.
pub(super) fn rename_module<'a>(mut draft: Draft<'a>, file: &Path, new: &str) -> Result<Draft<'a>> {
    let language = Language::from_path(file).expect("a module's file has a language");
    let renames = language.moving.and_then(Moving::module_renames).expect("only such a language has modules to rename");
    let (query, old) = (draft.query, renames.name_of(file).unwrap_or_default());
    draft.begin(file, format!("rename the module {} to {new}", query.show.file_id(file)))?;
    language.check_name(new, false).map_err(|why| ErrorKind::Refused.because(format!("`{new}` {why}")))?;
    query.scope.serve_in(file);
    query.scope.searches_widely();
    for (from, to) in renames.moves(file, new) {
        add_move(&mut draft, &from, &to)?;
    }
    (draft.names, draft.words) = (Some((old.to_owned(), new.to_owned())), [old.to_owned(), new.to_owned()].into());
    let files = query.files.of_family_holding(&[old.to_owned()].into(), language.family());
    for source in query.files.load(&files, true) {
        for &id in source.tokens_named(old) {
            let (token, resolutions) = (&source.facts[id], query.resolver.resolve(&source, id));
            let is_path = token.marks.contains(TokenMarks::STARTS_PATH)
                || token.def.is_some_and(|it| source.facts[it].kind == SymbolKind::Import);
            let verdict = match &resolutions[..] {
                all if all.iter().any(|it| matches!(it, Resolution::Module(it) if it.runs(file))) => {
                    Verdict::Confirmed(Witness::Syntax)
                }
                [Resolution::Unknown { doubt, .. }] if is_path && *doubt != crate::resolve::Doubt::ForeignReceiver => {
                    possible("the path does not resolve")
                }
                _ => continue,
            };
            let is_sure = matches!(verdict, Verdict::Confirmed(_));
            draft.offer(
                &Finding::new(&source, token.span, token.role, verdict),
                is_sure,
                Some((token.span, new.to_owned())),
            );
        }
    }
    Ok(draft)
}

/// A path that need not exist, from the asking folder if that is in the repo of `from`.
pub(super) fn destination_named(query: &Query, from: &Path, to: &str) -> PathBuf {
    let repo = &query.snapshot.repo_of(from).root;
    let base = if from.starts_with(query.dir) || query.dir.starts_with(repo) { query.dir } else { repo };
    locate::path_named(query, to).unwrap_or_else(|_| spelled(&base.join(to)))
}

/// Works out `.` and `..` in a path that need not exist.
pub(super) fn spelled(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut path, part| {
        if part == std::path::Component::ParentDir {
            path.pop();
        } else {
            path.push(part);
        }
        path
    })
}
