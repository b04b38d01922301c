//! Remembers how a conversation last saw the files, so that what it has changed since can be told, by whichever tool.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context;
use serde::{Deserialize, Serialize};

use crate::base::git::Git;
use crate::base::model::{ErrorKind, Result, ToolEdit};
use crate::base::os::{Keeping, write_whole};
use crate::base::text::Text;
use crate::impact::{self, DiffContent, FileChange};
use crate::query::Query;
use crate::syntax;

const FORGOTTEN_AFTER: Duration = Duration::from_hours(7 * 24);
/// So many at once come of a checkout or a generator, and not of an edit.
const MAX_CHANGED_FILES: usize = 300;

/// The files that may differ from the base. One that is not there has no text.
type Texts = BTreeMap<PathBuf, Option<String>>;

#[derive(Default, Serialize, Deserialize)]
struct Looks {
    /// The commit that has every other file.
    base: Option<String>,
    /// Before the changes for which no tests have been named yet.
    untested: Texts,
    last: Texts,
}

/// While it is open, no other hook in the workspace gets on.
pub(super) struct Memory<'a> {
    query: &'a Query<'a>,
    path: PathBuf,
    looks: Looks,
    is_new: bool,
    _lock: File,
}

impl<'a> Memory<'a> {
    pub fn open(query: &'a Query<'a>, conversation: &str) -> Result<Memory<'a>> {
        let folder = query.config.home.cache("hooks", &query.snapshot.root);
        let lock = fs::create_dir_all(&folder).and_then(|()| File::open(&folder));
        let lock = lock.and_then(|lock| lock.lock().map(|()| lock)).context("cannot open what hooks have seen")?;
        let path = folder.join(&blake3::hash(conversation.as_bytes()).to_hex()[..32]);
        let known = fs::read(&path).ok().and_then(|bytes| postcard::from_bytes(&bytes).ok());
        let is_new = known.is_none();
        let looks = known.unwrap_or_else(|| Looks { base: head(query), ..Looks::default() });
        Ok(Memory { query, path, looks, is_new, _lock: lock })
    }

    /// What the user has changed meanwhile is not the agent's doing.
    pub fn start_turn(mut self) -> Result<()> {
        // A turn that was interrupted has not had its tests named.
        let is_settled = self.looks.untested == self.looks.last;
        if is_settled {
            self.looks = Looks { base: head(self.query), ..Looks::default() };
        }
        self.look()?;
        if is_settled {
            self.looks.untested = self.looks.last.clone();
        }
        self.forget_old_conversations();
        self.save()
    }

    /// A file that does not parse yet is judged when it does, against how it was when it last did.
    pub fn since_last_look(mut self, edited: Option<&ToolEdit>) -> Result<Vec<FileChange>> {
        let path = edited.and_then(|edited| dunce::canonicalize(&edited.path).ok());
        let path = path.filter(|path| self.query.snapshot.file(path).is_some());
        let before = path.as_deref().zip(edited).and_then(|(path, edited)| self.before(path, edited));
        let mut changes = if let Some((path, before)) = path.clone().zip(before) {
            // The client has told all, so git need not be asked.
            let now = Texts::from([(path.clone(), self.read(&path))]);
            self.looks.untested.entry(path.clone()).or_insert_with(|| Some(before.clone()));
            let changes = between(&Texts::from([(path, Some(before))]), &self.looks.last, &now);
            self.looks.last.extend(now);
            changes
        } else {
            let earlier = self.looks.last.clone();
            let mut changes = self.look().map(|base| between(&base, &earlier, &self.looks.last))?;
            // With no earlier look, only the client can tell this edit from older ones.
            changes.retain(|change| !self.is_new || edited.is_none() || Some(&change.path) == path.as_ref());
            changes
        };
        for FileChange { path, content } in changes.extract_if(.., |change| is_half_written(self.query, change)) {
            if let DiffContent::Text { old, .. } = content {
                self.looks.last.insert(path, old.map(|text| text.as_str().to_owned()));
            }
        }
        self.save().map(|()| changes)
    }

    /// The changes since this was last called, or since the turn began, and the files among them that do not parse.
    pub fn end_turn(mut self) -> Result<(Vec<FileChange>, Vec<PathBuf>)> {
        let earlier = self.looks.last.clone();
        let changes = self.look().map(|base| between(&base, &self.looks.untested, &self.looks.last))?;
        self.looks.untested = self.looks.last.clone();
        let unfinished = changes.iter().filter(|change| is_half_written(self.query, change));
        let unfinished = Vec::from_iter(unfinished.map(|change| change.path.clone()));
        self.looks.last.extend(unfinished.iter().filter_map(|path| Some((path.clone(), earlier.get(path)?.clone()))));
        self.save().map(|()| (changes, unfinished))
    }

    /// Takes a new look, and returns what the base has of the files that differ from it.
    fn look(&mut self) -> Result<Texts> {
        let (query, mut base) = (self.query, Texts::new());
        self.looks.last = self.looks.last.keys().map(|path| (path.clone(), self.read(path))).collect();
        let changes = match impact::working_changes(query, self.looks.base.as_deref()) {
            // Outside a repo, only the files that the client names are known to change.
            Err(error) if error.kind == ErrorKind::Refused => Vec::new(),
            changes => changes?,
        };
        for FileChange { path, content } in changes {
            let DiffContent::Text { old, new } = content else { continue };
            let [old, new] = [old, new].map(|side| side.map(|text| text.as_str().to_owned()));
            base.insert(path.clone(), old);
            self.looks.last.insert(path, new);
        }
        Ok(base)
    }

    fn read(&self, path: &Path) -> Option<String> {
        self.query.snapshot.read_path(path).map(|text| text.as_str().to_owned())
    }

    fn before(&self, path: &Path, edited: &ToolEdit) -> Option<String> {
        let reverted = || {
            let ((old, new), now) = (edited.replacement.as_ref()?, self.read(path)?);
            (!new.is_empty() && now.matches(new).count() == 1).then(|| now.replacen(new, old, 1))
        };
        edited.original.clone().or_else(reverted)
    }

    fn save(&self) -> Result<()> {
        let bytes = postcard::to_stdvec(&self.looks).context("a path is not UTF-8")?;
        Ok(write_whole(&self.path, &bytes, Keeping::Cached).context("cannot keep what hooks have seen")?)
    }

    fn forget_old_conversations(&self) {
        let age = |path: &Path| fs::metadata(path).ok()?.modified().ok()?.elapsed().ok();
        for entry in self.path.parent().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten() {
            if age(&entry.path()).is_some_and(|age| age > FORGOTTEN_AFTER) {
                fs::remove_file(entry.path()).ok();
            }
        }
    }
}

/// Absent where there is no one commit, as in a folder of repos. Each repo's `HEAD` then stands in.
fn head(query: &Query) -> Option<String> {
    let repo = Some(query.snapshot.repo_of(query.dir)).filter(|repo| repo.is_git)?;
    Git::new(&repo.root, &query.request.env).commit("HEAD").ok().map(|commit| commit.id)
}

fn is_half_written(query: &Query, FileChange { path, content }: &FileChange) -> bool {
    let (DiffContent::Text { old: Some(old), .. }, Some(now)) = (content, query.resolver.source_at(path)) else {
        return false;
    };
    let earlier = || syntax::extract(now.language?, old, None);
    !now.facts.errors.is_empty() && earlier().is_some_and(|facts| facts.errors.len() < now.facts.errors.len())
}

fn between(base: &Texts, earlier: &Texts, now: &Texts) -> Vec<FileChange> {
    let side = |text: &Option<String>| text.clone().map(|text| Box::new(Text::new(text)));
    let change = |(path, new): (&PathBuf, &Option<String>)| {
        let old = earlier.get(path).or_else(|| base.get(path)).filter(|old| *old != new)?;
        Some(FileChange { path: path.clone(), content: DiffContent::Text { old: side(old), new: side(new) } })
    };
    let changes = Vec::from_iter(now.iter().filter_map(change));
    if changes.len() > MAX_CHANGED_FILES { Vec::new() } else { changes }
}
