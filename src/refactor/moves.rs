//! Moves a file or a folder, and keeps every import pointing at what it pointed at.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::WalkDir;

use super::draft::{Draft, check_ours};
use super::imports::{self, Rewriter};
use super::surroundings;
use crate::audit::{Finding, Verdict};
use crate::base::model::{
    Choices, ErrorKind, Language, LeftoverKind, Result, Role, Span, SymbolKind, Witness, some_of,
};
use crate::base::text::{Words, is_among, is_word_char};
use crate::edit::{Edit, Edits};
use crate::locate;
use crate::query::Query;
use crate::resolve::{Resolution, Resolver, Source};
use crate::syntax::{self, Plain, TextKind, TokenId};
use crate::workspace::{File, Link, relative};

pub(super) fn move_path<'a>(query: &'a Query<'a>, from: &str, to: &str, choices: &'a Choices) -> Result<Draft<'a>> {
    let mut draft = Draft::new(query, choices)?;
    let source = locate::path_named(query, from)?;
    if query.dir.join(from.trim_end_matches('/')).is_symlink() {
        return Err(ErrorKind::Refused.because(format!("{from} is a link; name what it leads to, or move it yourself")));
    }
    let repo = &query.snapshot.repo_of(&source).root;
    let base = if query.dir.join(from).exists() { query.dir } else { repo };
    let mut destination = spelled(&base.join(to));
    if destination.is_dir() || to.ends_with('/') {
        destination.extend(source.file_name());
    }
    draft
        .begin(&source, format!("move {} to {}", query.show.file_id(&source), query.snapshot.display(&destination)))?;
    query.scope.serve_nowhere();
    let moved: Vec<_> =
        query.snapshot.file(&source).into_iter().chain(query.snapshot.files_under(&source)).cloned().collect();
    let families: BTreeSet<_> = moved.iter().filter_map(|it| Some(it.language?.family())).collect();
    for &family in &families {
        check_supported(family, &source, &destination)
            .map_err(|why| ErrorKind::Refused.because(format!("symnav cannot update the code for this move: {why}")))?;
    }
    if families.contains(&Language::Rust) {
        return move_rust_module(draft, &source, &destination);
    }
    add_move(&mut draft, &source, &destination)?;

    draft.words = moved.iter().flat_map(|it| query.resolver.spellings(it)).filter(|it| it != "package").collect();
    draft.words.extend(source.file_name().map(|it| it.to_string_lossy().into_owned()));
    query.scope.searches_widely();
    let mut files = query.files.holding(&draft.words, None);
    files.extend(moved);
    let sources: BTreeMap<_, _> =
        query.files.load(&files, true).into_iter().map(|it| (Arc::clone(&it.file.path), it)).collect();
    let after =
        query.resolver.with_overlay(query.snapshot.with_overlay(&BTreeMap::new(), &|path| draft.destination(path)));
    let may_import = |it: &&Arc<Source>| families.is_empty() || it.family().is_some_and(|it| families.contains(&it));
    for importer in query.gaps.in_time(sources.values().filter(may_import)) {
        offer_imports(&mut draft, &after, importer);
    }
    surroundings::doubt(&mut draft, &after);
    let module = families.contains(&Language::Python).then(|| module_naming(query, &source, &destination)).flatten();
    for reader in query.gaps.in_time(sources.values()) {
        offer_paths(&mut draft, reader, namings(query, reader.path(), &source, &destination, module.clone()));
    }
    Ok(draft)
}

fn offer_imports(draft: &mut Draft, after: &Resolver, source: &Arc<Source>) {
    for (span, edits) in (Rewriter { draft, after, source }).rewrite() {
        let verdict = if edits.is_empty() {
            possible("symnav cannot write this import for the new place")
        } else if source.text.as_str()[..span.range().start].ends_with('<') {
            possible("the compiler's search path decides which header this is")
        } else {
            Verdict::Confirmed(Witness::Syntax)
        };
        let (is_sure, mut edits) = (matches!(verdict, Verdict::Confirmed(_)), edits.into_iter());
        draft.offer(&Finding::new(source, span, Role::Import, verdict), is_sure, edits.next());
        if draft.reaches(source) {
            edits.for_each(|(span, text)| draft.edit(source, span, text));
        }
    }
}

fn check_supported(family: Language, from: &Path, to: &Path) -> Result<(), String> {
    let stays_put = from.parent() == to.parent();
    let why = match family {
        Language::Rust if !stays_put || from.extension() != to.extension() || from.ends_with("mod.rs") => {
            "a Rust module can be renamed in place, by its file or its folder, but not given another parent"
        }
        Language::Go if from.is_file() && !stays_put => "a Go file would change its package; move the whole folder",
        Language::Go if from.is_file() && go_constraints(from) != go_constraints(to) => {
            "a Go file's name says when it is built, and the new one says otherwise"
        }
        Language::Python | Language::TypeScript | Language::C | Language::Rust | Language::Go => return Ok(()),
        other => return Err(format!("it does not rewrite the imports of {}", other.name())),
    };
    Err(why.to_owned())
}

/// Whether the go command passes over the file, and the endings of its name that limit where it is built.
fn go_constraints(file: &Path) -> (bool, Vec<&str>) {
    const ENDINGS: &str = "test aix android darwin dragonfly freebsd illumos ios js linux netbsd openbsd plan9 solaris \
        wasip1 windows 386 amd64 arm arm64 loong64 mips mips64 mips64le mipsle ppc64 ppc64le riscv64 s390x wasm";
    let stem = file.file_name().and_then(|it| it.to_str()?.strip_suffix(".go")).unwrap_or(".");
    let endings = stem.split_once('_').into_iter().flat_map(|(_, rest)| rest.rsplit('_'));
    (stem.starts_with(['_', '.']), endings.take_while(|it| is_among(ENDINGS, it)).collect())
}

fn move_rust_module<'a>(draft: Draft<'a>, from: &Path, to: &Path) -> Result<Draft<'a>> {
    let no_module = || ErrorKind::Refused.because("that is no Rust module which a `mod` declares by its name");
    let files = [from.to_owned(), from.join("mod.rs"), from.with_extension("rs")];
    let file = files.iter().find(|it| it.extension().is_some_and(|it| it == "rs") && it.is_file());
    let (file, name) = file.zip(to.file_stem().and_then(|it| it.to_str())).ok_or_else(no_module)?;
    let draft = rename_module(draft, file, name)?;
    // Cargo finds a crate's root by its path.
    if draft.edits.is_empty() { Err(no_module()) } else { Ok(draft) }
}

/// One way to name what is moved, outside an import.
#[derive(Clone)]
struct Naming {
    old: String,
    new: String,
    /// What joins it to a name inside it.
    separators: &'static [char],
}

impl Naming {
    /// A single word is too common to count, unless it is a whole string or the start of a longer name.
    fn is_at(&self, text: &str, span: Span) -> bool {
        let (before, after) = (&text[..span.range().start], &text[span.range().end..]);
        let is_whole = before.ends_with(['"', '\'']) && after.starts_with(['"', '\'']);
        let goes_on = after.strip_prefix(self.separators).is_some_and(|it| it.starts_with(is_word_char));
        self.old.contains(['/', '.']) || is_whole || (goes_on && !before.ends_with('.'))
    }
}

/// Config, scripts and strings name a file by its path, and a Python module by its dotted name.
fn namings(query: &Query, reader: &Path, from: &Path, to: &Path, module: Option<Naming>) -> Vec<Naming> {
    let folders = [reader.parent().unwrap_or(from), &query.snapshot.repo_of(from).root];
    let folders = folders.into_iter().filter(|it| from.starts_with(it) && from != *it);
    let paths = folders.map(|it| Naming { old: relative(it, from), new: relative(it, to), separators: &['/'] });
    let mut all: Vec<_> = paths.chain(module).collect();
    all.sort_by_key(|it| std::cmp::Reverse(it.old.len()));
    all
}

fn module_naming(query: &Query, from: &Path, to: &Path) -> Option<Naming> {
    let [old, new] = [from, to].map(|path| imports::dotted(query.snapshot, path));
    Some(Naming { old: old?, new: new?, separators: &['.', ':'] })
}

fn offer_paths(draft: &mut Draft, source: &Arc<Source>, namings: Vec<Naming>) {
    let (text, mut taken) = (source.text.as_str(), Edits::default());
    let mut take = |span| !taken.touches(span) && taken.add(Edit { span, text: String::new() });
    for &specifier in source.facts.imports.iter().rev() {
        take(specifier);
    }
    for naming in namings {
        let is_named = |span: &Span| source.text.is_uncertain() || naming.is_at(text, *span);
        for span in Words::new([&naming.old]).find(text.as_bytes()).filter(is_named) {
            let text_kind = source.facts.comment_or_string_at(span.start).map(|(_, kind)| kind);
            let is_code = source.language.is_some() && text_kind.is_none() && !source.facts.is_in_error(span.start);
            if is_code || draft.touches(source, span) || !take(span) {
                continue;
            }
            if text_kind.map_or_else(|| Plain::of(source.path(), "") == Plain::Prose, |it| it == TextKind::Comment) {
                draft.offer_non_reference(source, span, LeftoverKind::Comment, &naming.new);
            } else {
                let finding = Finding::new(source, span, Role::Read, possible("it may name what is moved"));
                draft.offer(&finding, false, Some((span, naming.new.clone())));
            }
        }
    }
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

fn possible(reason: &str) -> Verdict {
    Verdict::Possible { reason: reason.to_owned(), rank: 0 }
}

pub(super) fn add_move(draft: &mut Draft, from: &Path, to: &Path) -> Result<()> {
    let query = draft.query;
    [from, to].into_iter().try_for_each(|it| check_ours(query, it))?;
    let existing = to.ancestors().skip(1).find(|it| it.symlink_metadata().is_ok()).unwrap_or(to);
    let why = match () {
        () if to.symlink_metadata().is_ok() => "it exists",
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
            return Ok(());
        }
    };
    Err(ErrorKind::Refused.because(format!("cannot move {} to {}: {why}", query.show.path(from), query.show.path(to))))
}

/// The file of the Rust module that a token names by its own name.
pub(super) fn declared_module(query: &Query, source: &Arc<Source>, token: TokenId) -> Option<PathBuf> {
    let resolutions = query.resolver.resolve(source, token);
    let [Resolution::Module(module)] = &resolutions[..] else { return None };
    let file = module.files.first().filter(|_| source.language == Some(Language::Rust))?;
    (module_name(file) == Some(source.word(token))).then(|| file.to_path_buf())
}

fn module_name(file: &Path) -> Option<&str> {
    if file.ends_with("mod.rs") { file.parent()?.file_name() } else { file.file_stem() }?.to_str()
}

/// A Rust module's name is that of its file and of its folder.
pub(super) fn rename_module<'a>(mut draft: Draft<'a>, file: &Path, new: &str) -> Result<Draft<'a>> {
    let (query, old) = (draft.query, module_name(file).unwrap_or_default());
    draft.begin(file, format!("rename the module {} to {new}", query.show.file_id(file)))?;
    syntax::check_name(Language::Rust, new, false)
        .map_err(|why| ErrorKind::Refused.because(format!("`{new}` {why}")))?;
    query.scope.serve_in(file);
    query.scope.searches_widely();
    let folder =
        if file.ends_with("mod.rs") { file.parent().unwrap_or(file).to_owned() } else { file.with_extension("") };
    if !file.ends_with("mod.rs") {
        add_move(&mut draft, file, &file.with_file_name(format!("{new}.rs")))?;
    }
    if folder.is_dir() {
        add_move(&mut draft, &folder, &folder.with_file_name(new))?;
    }
    (draft.names, draft.words) = (Some((old.to_owned(), new.to_owned())), [old.to_owned(), new.to_owned()].into());
    let is_rust = |it: &Arc<File>| it.language == Some(Language::Rust);
    let files: Vec<_> =
        query.files.holding(&[old.to_owned()].into(), Some(Language::Rust)).into_iter().filter(is_rust).collect();
    for source in query.files.load(&files, true) {
        for &id in source.tokens_named(old) {
            let (token, resolutions) = (&source.facts[id], query.resolver.resolve(&source, id));
            let is_path = source.text.as_str()[token.span.range().end..].starts_with("::")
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

/// Works out `.` and `..` in a path that need not exist.
fn spelled(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut path, part| {
        if part == std::path::Component::ParentDir {
            path.pop();
        } else {
            path.push(part);
        }
        path
    })
}
