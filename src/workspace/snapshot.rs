//! One revision of a workspace's files.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::file::{File, FileOrigin, MAX_SOURCE_BYTES, Stamp};
use super::listing::{Link, Listing, Margins};
use super::specs::{Content, RepoSet, RepoSpecs};
use super::stored::StoredRepo;
use super::{Repo, Roots, Unsearched, is_manifest};
use crate::base::model::{NotSearched, Origin};
use crate::base::text::{self, Text};

/// How many links one path is followed through.
const MAX_LINKS: usize = 8;

static SERIAL: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(0);

#[derive(Debug)]
pub struct Snapshot {
    pub root: PathBuf,
    pub revision: u64,
    /// Orders the snapshots of all workspaces, which can share a language server.
    pub serial: u64,
    frame: Arc<Frame>,
    /// The files of the checkouts, sorted by path. One that did not change is the same allocation in the
    /// next snapshot.
    files: Vec<Arc<File>>,
    by_path: FxHashMap<Arc<Path>, Arc<File>>,
    outdated: AtomicBool,
    /// The snapshot that this one shows some repos of.
    whole: Option<Arc<Snapshot>>,
}

/// All that writing to a file cannot change.
#[derive(Debug)]
struct Frame {
    repo_set: RepoSet,
    stored: Vec<Arc<StoredRepo>>,
    /// Indexes into the live repos followed by the stored ones.
    by_root: Roots<usize>,
    /// Where each link leads.
    by_link: Roots<PathBuf>,
    margins: Margins,
}

impl Frame {
    fn new(repo_set: RepoSet, stored: Vec<Arc<StoredRepo>>, margins: Margins) -> Arc<Frame> {
        let roots = repo_set.live.iter().chain(stored.iter().map(|it| &it.repo)).map(|repo| &repo.root);
        let by_link = margins.links.iter().map(|link| (&link.path, link.target.clone())).collect();
        Arc::new(Frame { by_root: roots.zip(0..).collect(), by_link, repo_set, stored, margins })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PathChange {
    Created,
    Edited,
    Deleted,
}

impl Snapshot {
    /// `previous` itself if nothing has changed since, or else the next revision.
    pub(super) fn after(
        previous: Option<&Arc<Snapshot>>,
        root: &Path,
        specs: &RepoSpecs,
        listing: Listing,
    ) -> Arc<Snapshot> {
        let Listing { files, margins, repo_set, .. } = listing;
        let keep = |file: File| match previous.and_then(|previous| previous.by_path.get(&file.path)) {
            Some(known) if known.is_same_as(&file) => Arc::clone(known),
            _ => Arc::new(file),
        };
        let files: Vec<_> = files.into_par_iter().map(keep).collect();
        let keep_stored = |(repo, index): &(Repo, usize)| {
            let Content::Stored(shards, _) = &specs.members[*index].content else {
                unreachable!("it was seated as stored")
            };
            let known = previous.and_then(|it| it.stored_at(&repo.root)).filter(|it| it.is_same(repo, shards));
            known.cloned().unwrap_or_else(|| Arc::new(StoredRepo::new(repo.clone(), shards)))
        };
        let stored: Vec<_> = repo_set.stored.par_iter().map(keep_stored).collect();
        if let Some(previous) = previous
            && let frame = &previous.frame
            && files.iter().map(Arc::as_ptr).eq(previous.files.iter().map(Arc::as_ptr))
            && stored.iter().map(Arc::as_ptr).eq(frame.stored.iter().map(Arc::as_ptr))
            && margins == frame.margins
            && repo_set == frame.repo_set
            && !previous.is_outdated()
        {
            return Arc::clone(previous);
        }
        Snapshot::next(previous, root, Frame::new(repo_set, stored, margins), files)
    }

    /// The same revision with only some of its repos, which must include the root. It does not tell of the absent ones
    /// that are `unmissed`.
    pub fn among(self: &Arc<Snapshot>, is_kept: impl Fn(&Repo) -> bool, unmissed: &BTreeSet<String>) -> Arc<Snapshot> {
        if self.repos().all(&is_kept) && unmissed.is_empty() {
            return Arc::clone(self);
        }
        let Frame { repo_set, stored, margins, .. } = &*self.frame;
        let repo_set = RepoSet {
            live: repo_set.live.iter().filter(|repo| is_kept(repo)).cloned().collect(),
            stored: repo_set.stored.iter().filter(|(repo, _)| is_kept(repo)).cloned().collect(),
            absent: repo_set.absent.iter().filter(|it| !unmissed.contains(&it.repo)).cloned().collect(),
        };
        let stored = stored.iter().filter(|it| is_kept(&it.repo)).cloned().collect();
        let mut margins = margins.clone();
        margins.retain(|path| is_kept(self.repo_of(path)));
        let files = self.files.iter().filter(|file| is_kept(self.repo_of(&file.path))).cloned().collect();
        let part = Snapshot::new(&self.root, self.revision, Frame::new(repo_set, stored, margins), files);
        Arc::new(Snapshot { serial: self.serial, whole: Some(Arc::clone(self)), ..part })
    }

    /// This snapshot after writes to `paths` and nothing else, unless they could change which files are in it.
    pub(super) fn with_edits(self: &Arc<Snapshot>, paths: &[PathBuf]) -> Option<Arc<Snapshot>> {
        let mut edited = FxHashMap::default();
        for path in
            paths.iter().filter(|path| self.by_path.contains_key(path.as_path()) || path.ends_with(".gitignore"))
        {
            let (known, stamp) = (
                self.file(path).filter(|_| !path.ends_with(".gitignore"))?,
                Stamp::of(path).filter(|it| !it.inode.is_linked)?,
            );
            edited
                .entry(Arc::as_ptr(known))
                .or_insert_with(|| Arc::new(File::new(Arc::clone(&known.path), known.origin, stamp)));
        }
        if edited.is_empty() {
            return (!self.is_outdated()).then(|| Arc::clone(self));
        }
        let files = self.files.iter().map(|file| Arc::clone(edited.get(&Arc::as_ptr(file)).unwrap_or(file))).collect();
        Some(Snapshot::next(Some(self), &self.root, Arc::clone(&self.frame), files))
    }

    /// The workspace as it would be with these texts, and with each file at its `destination`.
    pub fn with_overlay(&self, texts: &BTreeMap<&Path, &str>, destination: &dyn Fn(&Path) -> PathBuf) -> Arc<Snapshot> {
        let suppose = |file: &Arc<File>| match (destination(&file.path), texts.get(&*file.path)) {
            (path, None) if path.as_os_str() == file.path.as_os_str() => Arc::clone(file),
            (path, text) => Arc::new(file.with_overlay(path.into(), text.copied())),
        };
        let new = texts.iter().filter(|(path, _)| self.file(path).is_none());
        let new = new.map(|(&path, text)| Arc::new(File::planned(path.into(), text)));
        let mut files: Vec<_> = self.files.iter().map(suppose).chain(new).collect();
        files.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        Snapshot::next(None, &self.root, Arc::clone(&self.frame), files)
    }

    /// That of a copy of `repo`, which has these files.
    pub(super) fn of_copy(repo: &Repo, root: &Path, mut files: Vec<Arc<File>>) -> Arc<Snapshot> {
        let copy = Repo { root: root.to_owned(), is_git: false, bundles: Vec::new(), ..repo.clone() };
        let repo_set = RepoSet { live: vec![copy], ..RepoSet::default() };
        files.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        Snapshot::next(None, root, Frame::new(repo_set, Vec::new(), Margins::default()), files)
    }

    /// The workspace as it would be without these files.
    pub fn without(self: Arc<Snapshot>, removed: &[Arc<File>]) -> Arc<Snapshot> {
        if removed.is_empty() {
            return self;
        }
        let removed: BTreeSet<_> = removed.iter().map(|file| &file.path).collect();
        let files = self.files.iter().filter(|file| !removed.contains(&file.path)).cloned().collect();
        Snapshot::next(None, &self.root, Arc::clone(&self.frame), files)
    }

    fn next(previous: Option<&Arc<Snapshot>>, root: &Path, frame: Arc<Frame>, files: Vec<Arc<File>>) -> Arc<Snapshot> {
        let next = Snapshot::new(root, previous.map_or(1, |previous| previous.revision + 1), frame, files);
        if let Some(previous) = previous.filter(|previous| next.has_other_code_than(previous)) {
            previous.mark_outdated();
        }
        Arc::new(next)
    }

    fn new(root: &Path, revision: u64, frame: Arc<Frame>, files: Vec<Arc<File>>) -> Snapshot {
        Snapshot {
            root: root.to_owned(),
            revision,
            serial: SERIAL.fetch_add(1, Ordering::Relaxed),
            frame,
            by_path: files.iter().map(|file| (Arc::clone(&file.path), Arc::clone(file))).collect(),
            files,
            outdated: AtomicBool::new(false),
            whole: None,
        }
    }

    pub fn has_other_code_than(&self, earlier: &Snapshot) -> bool {
        !std::ptr::eq(self, earlier)
            && (self.installs_differ(earlier) || self.changes_since(earlier).any(|(file, _)| is_code(file)))
    }

    /// Whether the code is known to have moved on, so that an answer from this revision may mix two.
    pub fn is_outdated(&self) -> bool {
        self.outdated.load(Ordering::Relaxed)
    }

    pub fn changes_since<'a>(&'a self, earlier: &'a Snapshot) -> impl Iterator<Item = (&'a Arc<File>, PathChange)> {
        let present = self.files.iter().filter_map(|file| match earlier.by_path.get(&file.path) {
            Some(known) if Arc::ptr_eq(known, file) => None,
            Some(_) => Some((file, PathChange::Edited)),
            None => Some((file, PathChange::Created)),
        });
        let gone = earlier.files.iter().filter(|file| !self.by_path.contains_key(&file.path));
        present.chain(gone.map(|file| (file, PathChange::Deleted)))
    }

    /// Each file that was written to, before and after. Nothing, if there is any other difference.
    pub fn only_edits_since<'a>(&'a self, earlier: &'a Snapshot) -> Option<Vec<(&'a Arc<File>, &'a Arc<File>)>> {
        let (frame, before) = (&self.frame, &earlier.frame);
        let has_same_frame = Arc::ptr_eq(frame, before)
            || (frame.repo_set == before.repo_set
                && frame.margins == before.margins
                && frame.stored.iter().map(Arc::as_ptr).eq(before.stored.iter().map(Arc::as_ptr)));
        let edited: Vec<_> = earlier.files.iter().zip(&self.files).filter(|(old, new)| old.id != new.id).collect();
        let is_edit = |(old, new): &(&Arc<File>, &Arc<File>)| old.path == new.path && old.origin == new.origin;
        (has_same_frame && self.files.len() == earlier.files.len() && edited.iter().all(is_edit)).then_some(edited)
    }

    pub fn installs_differ(&self, other: &Snapshot) -> bool {
        self.frame.margins.installed != other.frame.margins.installed
    }

    pub fn mark_outdated(&self) {
        self.outdated.store(true, Ordering::Relaxed);
        self.whole.as_deref().map(Snapshot::mark_outdated);
    }

    /// The repos that have a checkout. The workspace's root comes last.
    pub fn checkouts(&self) -> &[Repo] {
        &self.frame.repo_set.live
    }

    pub fn repos(&self) -> impl Iterator<Item = &Repo> {
        self.checkouts().iter().chain(self.stored().iter().map(|it| &it.repo))
    }

    /// The repos, but for a root that is only a folder of them.
    pub fn named_repos(&self) -> impl Iterator<Item = &Repo> {
        let has_own_files = |repo: &Repo| {
            self.files_under(&repo.root).iter().any(|it| it.language.is_some() && self.repo_of(&it.path) == repo)
        };
        self.repos()
            .filter(move |repo| repo.is_git || self.checkouts().len() + self.stored().len() == 1 || has_own_files(repo))
    }

    /// The repos that belong to the workspace and cannot be read.
    pub fn absent(&self) -> &[NotSearched] {
        &self.frame.repo_set.absent
    }

    /// Folders whose files are unknown, and why.
    pub fn unlisted(&self) -> &[(PathBuf, String)] {
        &self.frame.margins.unlisted
    }

    /// The checkouts that git would not list, with its message.
    pub fn refused(&self) -> &[(PathBuf, String)] {
        &self.frame.margins.refused
    }

    pub fn unsearched(&self) -> &[Unsearched] {
        &self.frame.margins.unsearched
    }

    pub fn links(&self) -> &[Link] {
        &self.frame.margins.links
    }

    /// The repos in the tree that are no part of the workspace, by their paths.
    pub fn left_out(&self) -> impl Iterator<Item = (&Path, NotSearched)> {
        self.frame
            .margins
            .left_out
            .iter()
            .map(|(path, why)| (&**path, NotSearched { repo: self.display(path), reason: (*why).to_owned() }))
    }

    /// The files of the checkouts.
    pub fn files(&self) -> &[Arc<File>] {
        &self.files
    }

    pub fn own_files(&self) -> impl Iterator<Item = &Arc<File>> {
        self.files.iter().filter(|file| file.origin == FileOrigin::Own)
    }

    /// The own files of all repos that have one of these names.
    pub fn files_named<'a>(&'a self, names: &'a [&str]) -> impl Iterator<Item = &'a Arc<File>> {
        let files = self.own_files().chain(self.stored().iter().flat_map(|it| &it.files));
        files.filter(|file| {
            let path = file.path.as_os_str().as_encoded_bytes();
            names.iter().any(|name| path.ends_with(name.as_bytes()) && file.name() == *name)
        })
    }

    /// The file at `path`, which has another path of its own if this one goes through a link.
    pub fn file(&self, path: &Path) -> Option<&Arc<File>> {
        let linked = || self.by_path.get(self.behind_links(path)?.as_path());
        self.by_path.get(path).or_else(|| self.stored_at(path)?.file(path)).or_else(linked)
    }

    /// The paths that lead to `path` through a link.
    pub fn other_names<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = PathBuf> {
        self.links()
            .iter()
            .filter_map(|link| Some(link.path.iter().chain(path.strip_prefix(&link.target).ok()?).collect()))
    }

    /// Where `path` leads, if it goes through a link.
    fn behind_links(&self, path: &Path) -> Option<PathBuf> {
        let follow = |path: &Path| {
            let (target, length) = self.frame.by_link.around(path)?;
            let rest = crate::base::os::path_from_bytes(&path.as_os_str().as_encoded_bytes()[length..]);
            Some(target.iter().chain(rest.iter().skip(1)).collect::<PathBuf>())
        };
        std::iter::successors(follow(path), |path| follow(path)).take(MAX_LINKS).last()
    }

    /// The files of all checkouts if `path` is in one, or else those of its own repo.
    pub fn files_beside(&self, path: &Path) -> &[Arc<File>] {
        self.stored_at(path).map_or(&self.files, |repo| &repo.files)
    }

    /// The files at any depth below `dir`.
    pub fn files_under(&self, dir: &Path) -> &[Arc<File>] {
        let (files, prefix) = (self.files_beside(dir), self.behind_links(dir).as_deref().unwrap_or(dir).join(""));
        let prefix = prefix.as_os_str().as_encoded_bytes();
        let rest = &files[files.partition_point(|file| file.path.as_os_str().as_encoded_bytes() < prefix)..];
        &rest[..rest.partition_point(|file| file.path.as_os_str().as_encoded_bytes().starts_with(prefix))]
    }

    /// `path` and the folders above it, up to the workspace's root or that of a repo outside it.
    pub fn ancestors<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = &'a Path> {
        let top = if path.starts_with(&self.root) { &self.root } else { &self.repo_of(path).root };
        path.ancestors().take_while(move |dir| dir.starts_with(top))
    }

    /// The innermost repo that `path` is in. A path outside the workspace is credited to the root.
    pub fn repo_of(&self, path: &Path) -> &Repo {
        let live = self.checkouts();
        match self.repo_index(path) {
            Some(index) if index >= live.len() => &self.stored()[index - live.len()].repo,
            index => &live[index.unwrap_or(live.len() - 1)],
        }
    }

    /// The outermost repo around `path`. A submodule is built with the repo that has it, but a repo that was added
    /// or imported is not, wherever it lies.
    pub fn tree_of(&self, path: &Path) -> &Path {
        let mut repo = self.repo_of(path);
        while let Some(outer) = repo
            .root
            .parent()
            .filter(|it| repo.origin == Origin::Workspace && self.holds_path(it))
            .map(|it| self.repo_of(it))
            .filter(|it| it.is_git)
        {
            repo = outer;
        }
        &repo.root
    }

    /// Whether `path` is in one of the repos.
    pub fn holds_path(&self, path: &Path) -> bool {
        self.repo_index(path).is_some()
    }

    pub(super) fn stored(&self) -> &[Arc<StoredRepo>] {
        &self.frame.stored
    }

    fn repo_index(&self, path: &Path) -> Option<usize> {
        self.frame.by_root.around(path).map(|(index, _)| *index)
    }

    pub(super) fn stored_at(&self, path: &Path) -> Option<&Arc<StoredRepo>> {
        self.stored().get(self.repo_index(path)?.checked_sub(self.checkouts().len())?)
    }

    /// `path` as answers show it: relative to its repo and with `/`, or absolute if it is in none.
    pub fn display(&self, path: &Path) -> String {
        let (bytes, root) = (path.as_os_str().as_encoded_bytes(), self.frame.by_root.around(path));
        let relative = String::from_utf8_lossy(root.map_or(bytes, |(_, length)| &bytes[length..]));
        if root.is_some() { relative.trim_matches('/').to_owned() } else { relative.into_owned() }
    }

    /// A path from the workspace's root, which is how a fix can be typed.
    pub fn typed_path(&self, path: &Path) -> String {
        Some(super::relative(&self.root, path)).filter(|path| !path.is_empty()).unwrap_or(".".to_owned())
    }

    pub fn read(&self, file: &File) -> io::Result<Text> {
        let mut bytes = Vec::new();
        self.read_into(file, &mut bytes)?;
        Ok(Text::decode(&bytes))
    }

    /// The text of a listed file, if it exists and can be read.
    pub fn read_path(&self, path: &Path) -> Option<Text> {
        self.read(self.file(path)?).ok()
    }

    /// Whether a file is text that passes `test`, or text too large to tell.
    pub fn text_satisfies(&self, file: &File, test: impl FnOnce(&str) -> bool) -> io::Result<bool> {
        let mut bytes = Vec::new();
        if file.size() > MAX_SOURCE_BYTES {
            std::fs::File::open(&file.path)?.take(4096).read_to_end(&mut bytes)?;
            return Ok(file.language.is_some() || !text::is_binary(&bytes));
        }
        self.read_into(file, &mut bytes)?;
        Ok((file.language.is_some() || !text::is_binary(&bytes)) && test(&text::decode(&bytes)))
    }

    /// Says whether the file is still the version that was listed.
    pub(super) fn read_into(&self, file: &File, buffer: &mut Vec<u8>) -> io::Result<bool> {
        let outcome = file.read_into(buffer);
        let is_gone = |error: &io::Error| error.kind() == io::ErrorKind::NotFound || file.is_stored();
        if outcome.as_ref().map_or_else(is_gone, |same| !same) && is_code(file) {
            self.mark_outdated();
        }
        outcome
    }
}

/// Logs and other busy files must not make every answer start over.
fn is_code(file: &File) -> bool {
    file.language.is_some() || is_manifest(&file.path)
}
