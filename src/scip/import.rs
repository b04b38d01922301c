//! Imports an index: checks it against its source, and makes it the current one for its repo, root and indexer.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::checkout::{Checkout, Reliance};
use super::health::Inspector;
use super::{Bundle, BundleWriter, History, Library, Pointer, ReadLimits, Reader, Scratch};
use crate::base::budget::Progress;
use crate::base::config::{Config, Home, Registry};
use crate::base::git::{Commit, Git};
use crate::base::model::{Cause, Environment, ErrorKind, IndexSummary, Indexes, Result, check_name, count, some_of};
use crate::base::store::{FactStore, ShardWriter};
use crate::base::text::shorten;
use crate::base::threads::{self, CORES};
use crate::workspace::{self, Workspace};

/// How many documents are looked at to tell which folder an index was made in.
const SAMPLE: usize = 8;

pub struct Import {
    pub file: PathBuf,
    pub repo: Option<String>,
    pub commit: Option<String>,
    /// The folder that the index's paths start from, relative to the repo.
    pub root: Option<String>,
}

/// What an index is an index of.
struct ImportSubject {
    repo: String,
    checkout: Option<PathBuf>,
    commit: Option<Commit>,
}

impl ImportSubject {
    fn history(&self, env: &Environment) -> History {
        let known = self.checkout.as_ref().map(|it| Git::new(it, env)).zip(self.commit.as_ref());
        known.map_or_else(History::default, |(git, it)| History {
            is_side_branch: git.is_side_branch(&it.id),
            ancestors: git.ancestors(&it.id),
            pedigree: git.pedigree(&it.id),
        })
    }
}

/// A bundle that has been checked, and is in no library yet.
pub struct Made {
    pub file: PathBuf,
    pub shard: ShardWriter,
    /// Both lie in it.
    pub scratch: Scratch,
    pub pointer: Pointer,
    notes: Vec<String>,
}

pub fn import(dir: &Path, env: &Environment, import: &Import, progress: &Progress) -> Result<Indexes> {
    let Made { file, shard, scratch: _scratch, pointer, mut notes } = make(dir, env, import, Reliance::Disk, progress)?;
    let library = Library::new(&Home::locate(env)?);
    library.keep_shard(&pointer.id, shard)?;
    let pointer = library.install(&pointer, &file, env)?;
    let (given, name) = (pointer.given_name(), &pointer.summary.repo);
    notes.extend((given != name).then(|| format!("another repo was indexed as `{given}`, so this one is `{name}`")));
    Ok(Indexes { notes, indexes: vec![pointer.describe()] })
}

/// Checks a bundle that was made elsewhere, and stores the facts of its source on the way.
pub fn build_shard(library: &Library, file: &Path, limit: u64, scratch: &Path) -> Result<ShardWriter> {
    let mut bundle = Bundle::open(file)?;
    let (summary, store) = (bundle.summary()?, FactStore::at(&library.home.caches()));
    let inspector = Inspector::new(&store, library.nowhere().join(&summary.repo), &summary.root);
    let inspect = |path: &str, text: &_, _: Option<&_>| inspector.inspect(path, text, None);
    let shard = threads::pool(*CORES)?.install(|| bundle.build_shard(limit, &inspect, scratch))?;
    inspector.finish(0);
    Ok(shard)
}

pub fn make(dir: &Path, env: &Environment, import: &Import, trust: Reliance, progress: &Progress) -> Result<Made> {
    let dir = workspace::real_dir(dir)?;
    let config = Config::load(None, env)?;
    let library = Library::new(&config.home);
    let file = dir.join(&import.file);
    let open = || open(&file, config.index_limit);
    let index = open()?;
    let subject = subject(&dir, env, import, &config, &library)?;
    let mut checkout =
        subject.checkout.as_ref().map(|root| Checkout::open(root, subject.commit.as_ref(), trust, env)).transpose()?;
    let root = match (&import.root, &checkout, &subject.checkout) {
        (Some(root), ..) => super::within("", root)
            .ok_or_else(|| ErrorKind::Usage.because("`--root` must be a relative path that stays inside the repo"))?,
        (None, Some(checkout), Some(top)) => guess_root(open()?, checkout, top, [&dir, file.parent().unwrap_or(&dir)]),
        _ => String::new(),
    };
    let history = subject.history(env);
    let mut summary = IndexSummary {
        repo: subject.repo,
        root,
        indexer: shorten(index.indexer(), 80).replace(char::is_control, " "),
        commit: subject.commit.as_ref().map(|it| it.id.clone()).or_else(|| import.commit.clone()),
        committed_at: subject.commit.map(|it| it.time),
        has_source: checkout.is_some(),
        ..IndexSummary::default()
    };

    progress(&format!("importing {}", import.file.display()), None);
    let scratch = library.scratch()?;
    let mut bundle = BundleWriter::create(scratch.path().join("bundle.zip"))?;
    let store = FactStore::at(&config.home.caches());
    let inspector = Inspector::new(&store, library.nowhere().join(&summary.repo), &summary.root);
    let paths = checkout.as_mut().map(|it| std::mem::take(&mut it.paths)).unwrap_or_default();
    let mut read = |path: &str, document: Option<&_>| {
        checkout.as_mut().map_or(Ok(None), |it| it.read(path, document, &mut bundle))
    };
    let inspect = |path: &str, text: &_, marks: Option<&_>| inspector.inspect(path, text, marks);
    let source = summary.has_source.then_some(super::ShardSource {
        paths: &paths,
        read: &mut read,
        stub: &|_, _| Ok(None),
        inspect: &inspect,
    });
    let (shard, mut counts) =
        threads::pool(*CORES)?.install(|| super::build(index, &summary.root, source, scratch.path()))?;
    let ignored = checkout.as_mut().map(|it| std::mem::take(&mut it.ignored)).unwrap_or_default();
    if ignored.len() == counts.documents && !ignored.is_empty() {
        return Err(ErrorKind::Refused.because(format!(
            "the index has only files that the repo ignores or leaves to a submodule, such as {}",
            some_of(&ignored)
        )));
    }
    counts.mismatched.retain(|path| !ignored.contains(path));
    counts.mismatched.sort();
    check(&counts.mismatched, counts.documents - ignored.len())?;

    let (health, unresolved) = inspector.finish(counts.mismatched.len());
    summary.health = summary.has_source.then_some(health);
    (summary.documents, summary.occurrences, summary.malformed) =
        (counts.documents, counts.occurrences, counts.malformed);
    summary.unkept = checkout.as_ref().map(|it| it.oversized.clone()).unwrap_or_default();
    summary.unkept.extend(ignored.iter().cloned());
    let file = bundle.finish(&file, &summary, &history)?;
    let id = Bundle::open(&file)?.id()?;
    let mut pointer = Pointer::new(id, summary, &history);
    pointer.checkout = subject.checkout;

    let uncommitted = checkout.as_ref().map_or(0, |it| it.uncommitted);
    let notes = [
        (!unresolved.is_empty(), format!("the indexer resolved no import from {}", some_of(&unresolved))),
        (
            !counts.mismatched.is_empty(),
            format!("the index does not fit {}, so syntax answers there", some_of(&counts.mismatched)),
        ),
        (!ignored.is_empty(), format!("not kept, being ignored or in a submodule: {}", some_of(&ignored))),
        (
            uncommitted > 0,
            format!("it was made with uncommitted changes to {}, which are kept with it", count(uncommitted, "file")),
        ),
        (
            counts.malformed > 0,
            format!("skipped {} with a malformed symbol or range", count(counts.malformed, "occurrence")),
        ),
        (checkout.is_none(), "with no source, this repo cannot be audited; import from a checkout for that".to_owned()),
    ];
    let notes = super::library::hollow_note(&pointer)
        .into_iter()
        .chain(notes.into_iter().filter_map(|(applies, note)| applies.then_some(note)));
    Ok(Made { notes: notes.collect(), file, shard, scratch, pointer })
}

fn open(file: &Path, limit: u64) -> Result<Reader<'static>> {
    let unreadable =
        |kind: ErrorKind, why: &dyn std::fmt::Display| kind.because(format!("cannot read {}: {why}", file.display()));
    let metadata = std::fs::metadata(file).map_err(|why| unreadable(ErrorKind::NotFound, &why))?;
    if !metadata.is_file() {
        return Err(unreadable(ErrorKind::Refused, &"it is not a plain file"));
    }
    if metadata.len() > limit {
        return Err(unreadable(
            ErrorKind::Refused,
            &format!(
                "it is larger than the limit of {limit} bytes; index the project in parts, or raise `scip_limit_mb`"
            ),
        )
        .caused_by(Cause::TooLarge));
    }
    let input = std::fs::File::open(file).map_err(|why| unreadable(ErrorKind::Failure, &why))?;
    Ok(Reader::new(input, ReadLimits { index: limit, ..ReadLimits::default() })?)
}

fn check(mismatched: &[String], documents: usize) -> Result<()> {
    if documents == 0 {
        return Err(ErrorKind::Refused
            .because("the index is empty: it has no documents; check that the indexer found the project's files"));
    }
    if mismatched.len() * 2 > documents {
        return Err(ErrorKind::Refused.because(format!(
            "the index does not match the source in {} of its {}, such as {}; give `symnav scip import` the `--commit` and `--root` that it was made from",
            mismatched.len(),
            count(documents, "document"),
            shorten(&mismatched[0], 200)
        )));
    }
    Ok(())
}

fn subject(
    dir: &Path,
    env: &Environment,
    import: &Import,
    config: &Config,
    library: &Library,
) -> Result<ImportSubject> {
    import.repo.as_deref().map(check_name).transpose()?;
    let (registry, catalog) = (Registry::json_store(&config.home).read()?, library.catalog()?);
    let imported = catalog.indexes.iter().rev().filter_map(|it| Some((it.given_name(), it.checkout.as_ref()?)));
    let known: Vec<_> = registry.repos.iter().map(|it| (it.name.as_str(), &it.path)).chain(imported).collect();
    let here = workspace::find_repo(dir, env);

    if let (Some(repo), Some(commit)) = (&import.repo, &import.commit) {
        let named = known.iter().filter(|(name, _)| *name == repo.as_str()).map(|(_, path)| (*path).clone());
        let named = named.chain(checkouts_called(repo, dir, env)?);
        let with_commit = |root: PathBuf| Some((Git::new(&root, env).commit(commit).ok()?, root));
        let (found, checkout) = here.into_iter().chain(named).find_map(with_commit).unzip();
        if found.is_none() && !((7..=64).contains(&commit.len()) && commit.bytes().all(|it| it.is_ascii_hexdigit())) {
            return Err(ErrorKind::Usage.because("with no checkout that has it, `--commit` must be a commit's hash"));
        }
        return Ok(ImportSubject { repo: repo.clone(), checkout, commit: found });
    }
    let root = here.map_err(|error| {
        error.kind.because(format!(
            "{}; with no checkout, give `symnav scip import` a `--repo` and a `--commit`",
            error.message
        ))
    })?;
    let git = Git::new(&root, env);
    let commit = match &import.commit {
        Some(commit) => Some(git.commit(commit)?),
        None => git.commit("HEAD").ok().filter(|_| root.join(".git").exists()),
    };
    let is_same = |other: &Path| {
        other == root
            || crate::base::git::common_directory(other)
                .is_some_and(|it| Some(it) == crate::base::git::common_directory(&root))
    };
    let repo = import
        .repo
        .clone()
        .or_else(|| known.iter().find(|(_, path)| is_same(path)).map(|(name, _)| (*name).to_owned()));
    let repo = repo.unwrap_or_else(|| root.file_name().unwrap_or_default().to_string_lossy().into_owned());
    check_name(&repo)?;
    Ok(ImportSubject { repo, checkout: Some(root), commit })
}

/// The folder under which most of the first documents exist. An index made elsewhere knows only the end of it.
fn guess_root(index: Reader, checkout: &Checkout, top: &Path, near: [&Path; 2]) -> String {
    let made_in = index.project_root().to_owned();
    let sample: Vec<_> = index.take(SAMPLE).map_while(Result::ok).map(|it| it.path).collect();
    let near = near
        .into_iter()
        .filter_map(|dir| Some(dunce::canonicalize(dir).ok()?.strip_prefix(top).ok()?.to_string_lossy().into_owned()));
    let stated = made_in
        .strip_prefix("file://")
        .and_then(|path| Some(Path::new(path).strip_prefix(top).ok()?.to_string_lossy().into_owned()));
    let ends = made_in.match_indices('/').map(|(at, _)| made_in[at + 1..].to_owned());
    let roots: Vec<_> = stated
        .into_iter()
        .chain(ends)
        .chain(near)
        .chain([String::new()])
        .filter_map(|it| super::within("", &it))
        .collect();
    let found = |root: &String| {
        sample.iter().filter_map(|path| super::within(root, path)).filter(|path| checkout.has(path)).count()
    };
    roots.into_iter().rev().filter(|root| found(root) > 0).max_by_key(found).unwrap_or_default()
}

/// The repos of this name in the tree of the workspace at `dir`, and those that its config names.
fn checkouts_called(name: &str, dir: &Path, env: &Environment) -> Result<Vec<PathBuf>> {
    let Ok(root) = workspace::find_root(&workspace::real_dir(dir)?, env) else { return Ok(Vec::new()) };
    let config = Config::load(Some(&root), env)?;
    let snapshot = Workspace::new(root).snapshot(&config, &Arc::default(), env)?;
    let in_tree = snapshot.named_repos().filter(|repo| repo.name == name).map(|repo| &repo.root);
    Ok(in_tree.chain(config.repos.iter().filter(|path| path.ends_with(name))).cloned().collect())
}
