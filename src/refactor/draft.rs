//! A plan in the making: its edits and moves, and what it leaves alone.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::audit::{self, Finding};
use crate::base::model::{
    Certainty, Choices, Doubts, Error, ErrorKind, Leftover, LeftoverKind, Result, Site, Span, Target, count, some_of,
};
use crate::base::text::{Saved, Text};
use crate::edit::{Edit, Edits, Write, hash, is_linked};
use crate::lang::{self, Language, is_dependency_folder};
use crate::locate;
use crate::query::Query;
use crate::resolve::{Decl, Source};
use crate::workspace::{self, File, FileOrigin};

pub(super) struct Draft<'a> {
    pub query: &'a Query<'a>,
    pub choices: &'a Choices,
    pub title: String,
    pub edits: BTreeMap<Arc<Path>, (Arc<Source>, Edits)>,
    /// Each from where, to where.
    pub moves: Vec<(PathBuf, PathBuf)>,
    /// The old name and the new, if it is a rename.
    pub names: Option<(String, String)>,
    /// The new files with their texts, and those that go.
    pub created: BTreeMap<PathBuf, String>,
    pub removed: Vec<Arc<File>>,
    /// Any error that it would add blocks it.
    pub is_strict: bool,
    pub rewrites_imports: bool,
    /// The files that use what it changes, edited or not.
    pub users: BTreeMap<Arc<Path>, Arc<Source>>,
    /// A new use would hold one of these.
    pub words: BTreeSet<String>,
    pub blockers: Vec<String>,
    pub leftovers: Vec<Leftover>,
    pub downstream: Vec<Site>,
    /// Of the uses that it knows.
    pub certainties: Vec<Certainty>,
    /// The files with a use that is left as it is, which may then no longer compile.
    pub skipped: BTreeMap<Arc<Path>, Arc<Source>>,
    /// The root of the repo that it is for.
    pub home: PathBuf,
    chosen: Vec<Chosen<'a>>,
    /// The places of the doubtful uses that the asker has not decided about.
    undecided: Vec<(Certainty, String)>,
    /// The places that need an edit which cannot be made.
    unmendable: Vec<String>,
}

/// A site that the asker has named.
struct Chosen<'a> {
    written: &'a str,
    place: (PathBuf, u32, Option<u32>),
    is_included: bool,
    is_used: bool,
}

/// What becomes of one edited file.
pub(super) struct EditedText {
    pub write: Write,
    pub text: String,
    pub old_for_diff: String,
    pub new_for_diff: String,
}

impl EditedText {
    /// Line breaks in the edits become those of the line that they are on.
    fn of(query: &Query, source: &Source, edits: &mut Edits) -> Result<EditedText> {
        let (path, shown) = (source.path(), query.show.path(source.path()));
        let refuse = |why: &str| ErrorKind::Refused.because(format!("cannot edit {shown}: {why}"));
        let bytes = std::fs::read(path).map_err(|why| refuse(&why.to_string()))?;
        if Text::decode(&bytes).as_str() != source.text.as_str() {
            query.snapshot.mark_outdated();
            return Err(refuse("it keeps changing"));
        }
        let saved = Saved::read(&bytes)
            .ok_or_else(|| refuse("it is not valid in its encoding, so other bytes would change"))?;
        for Edit { span, text } in std::mem::take(edits).iter() {
            let is_spelled_otherwise = |it: &str| it.contains(['"', '\\', '\n']);
            if source.language.is_some_and(Language::is_notebook)
                && [text, source.text.slice(*span)].into_iter().any(is_spelled_otherwise)
            {
                return Err(refuse("in a notebook, symnav only changes names"));
            }
            let line_end = if text.contains('\n') { saved.line_end_at(span.start) } else { "" };
            let text = text.replace("\r\n", "\n").replace('\n', line_end);
            edits.add(Edit { span: *span, text });
        }
        let text = edits.apply(&saved.text).ok_or_else(|| refuse("an edit lies outside it"))?;
        let encoding = saved.encoding();
        let after = saved.encode(&text).filter(|encoded| Saved::read(encoded).is_some_and(|it| it.text == text));
        let after = after.ok_or_else(|| refuse(&format!("its encoding, {encoding}, cannot hold the new text")))?;
        if !saved.is_utf8() {
            query.gaps.note(format!("{shown} keeps its encoding, {encoding}, and the diff shows it as UTF-8"));
        }
        if is_linked(path) {
            query.gaps.note(format!("{shown} has other hard links, which change with it"));
        }
        Ok(EditedText {
            old_for_diff: saved.for_diff(&saved.text),
            new_for_diff: saved.for_diff(&text),
            text: crate::base::text::decode(&after),
            write: Write { path: path.to_owned(), before: hash(&bytes), after: hash(&after), edits: edits.clone() },
        })
    }
}

impl<'a> Draft<'a> {
    pub fn new(query: &'a Query<'a>, choices: &'a Choices) -> Result<Draft<'a>> {
        let read = |(written, is_included): (&'a String, bool)| {
            let Target::Place { path, line, column } = Target::parse(written)? else {
                return Err(
                    ErrorKind::Usage.because(format!("`{written}` is not a site; write path:LINE or path:LINE:COLUMN"))
                );
            };
            Ok(Chosen {
                written,
                place: (locate::path_named(query, &path)?, line, column),
                is_included,
                is_used: false,
            })
        };
        let chosen = choices.skip.iter().map(|it| (it, false)).chain(choices.include.iter().map(|it| (it, true)));
        Ok(Draft {
            query,
            choices,
            title: String::new(),
            edits: BTreeMap::new(),
            moves: Vec::new(),
            names: None,
            created: BTreeMap::new(),
            removed: Vec::new(),
            is_strict: false,
            rewrites_imports: false,
            users: BTreeMap::new(),
            words: BTreeSet::new(),
            blockers: Vec::new(),
            leftovers: Vec::new(),
            downstream: Vec::new(),
            certainties: Vec::new(),
            skipped: BTreeMap::new(),
            home: PathBuf::new(),
            chosen: chosen.map(read).collect::<Result<_>>()?,
            undecided: Vec::new(),
            unmendable: Vec::new(),
        })
    }

    /// Makes the repo of `path` the one that the plan is for, unless it is not ours to edit.
    pub fn begin(&mut self, path: &Path, title: String) -> Result<()> {
        check_ours(self.query, path)?;
        (self.home, self.title) = (self.query.snapshot.tree_of(path).to_owned(), title);
        Ok(())
    }

    /// Whether the plan reaches a file.
    pub fn reaches(&self, source: &Source) -> bool {
        let is_near = self.choices.across_repos || self.query.snapshot.tree_of(source.path()) == self.home;
        is_near && check_ours(self.query, source.path()).is_ok()
    }

    /// An edit that overlaps another blocks the plan.
    pub fn edit(&mut self, source: &Arc<Source>, span: Span, text: impl Into<String>) {
        let (_, edits) =
            self.edits.entry(Arc::clone(&source.file.path)).or_insert_with(|| (Arc::clone(source), Edits::default()));
        if !edits.add(Edit { span, text: text.into() }) {
            self.blockers.push(format!("two of its edits overlap at {}", self.place(source, span.start)));
        }
    }

    pub fn touches(&self, source: &Source, span: Span) -> bool {
        self.edits.get(source.path()).is_some_and(|(_, edits)| edits.touches(span))
    }

    /// Makes the edit that a use needs if it is sure or chosen, and otherwise lists the use.
    pub fn offer(&mut self, finding: &Finding, is_sure: bool, edit: Option<(Span, String)>) {
        if self.accepts(finding, is_sure, edit.is_some())
            && let Some((span, text)) = edit
        {
            self.edit(&finding.source, span, text);
        }
    }

    /// The same, but the edit is left to the caller. Says whether it is to be made.
    pub fn accepts(&mut self, finding: &Finding, is_sure: bool, has_edit: bool) -> bool {
        let Some(site) = audit::site(self.query, finding) else { return false };
        let source = &finding.source;
        self.certainties.push(site.certainty);
        if !self.reaches(source) {
            self.downstream.push(site);
            return false;
        }
        let is_likely = site.certainty != Certainty::Possible;
        let by_rule = self.choices.possible.map(|it| it == Doubts::Include || (it == Doubts::Likely && is_likely));
        let choice = if is_sure && has_edit { Some(true) } else { self.choice(source, finding.span).or(by_rule) };
        let place = self.place(source, finding.span.start);
        if !has_edit && choice != Some(false) {
            self.unmendable.push(place);
        } else if choice.is_none() {
            self.undecided.push((site.certainty.max(Certainty::Likely), place));
        }
        if has_edit && choice.unwrap_or(is_likely) {
            return true;
        }
        self.skipped.insert(Arc::clone(&source.file.path), Arc::clone(source));
        let kind = if is_likely { LeftoverKind::Likely } else { LeftoverKind::Possible };
        self.leftovers.push(Leftover {
            location: site.location,
            kind,
            reason: site.reason.unwrap_or_default(),
            text: site.text,
        });
        false
    }

    /// Lists a use that names a dependency's `member`. If that is tied to the symbol, the rename unties them.
    pub fn leave_to_dependency(&mut self, finding: &Finding, member: &Decl) {
        let Some(site) = audit::site(self.query, finding).filter(|_| self.reaches(&finding.source)) else { return };
        let reason = format!("names {} of a dependency, which keeps its name", member.path().join("."));
        if self.choice(&finding.source, finding.span).is_none() {
            self.doubt(&format!("{} {reason}", self.place(&finding.source, finding.span.start)));
        }
        let kind = if site.certainty == Certainty::Possible { LeftoverKind::Possible } else { LeftoverKind::Likely };
        self.certainties.push(site.certainty);
        self.leftovers.push(Leftover { location: site.location, kind, reason, text: site.text });
    }

    /// Makes the edit in a string, a comment or the docs if it is wanted, and otherwise lists the place.
    pub fn offer_non_reference(&mut self, source: &Arc<Source>, span: Span, kind: LeftoverKind, text: &str) {
        if !self.reaches(source) || self.touches(source, span) {
            return;
        }
        if self.choice(source, span).unwrap_or(self.choices.comments && kind == LeftoverKind::Comment) {
            self.edit(source, span, text);
            return;
        }
        let reason =
            if kind == LeftoverKind::Comment { "in a comment or the docs" } else { "in a string or in config" };
        let location = self.query.show.location(source.path(), &source.text, span.start);
        self.leftovers.push(Leftover {
            location,
            kind,
            reason: reason.to_owned(),
            text: self.query.show.quote(source, span.start),
        });
    }

    /// Blocks the plan on a doubt that no one site stands for, until the asker has decided about doubts.
    pub fn doubt(&mut self, why: &str) {
        self.blockers.extend(self.blocker_for(why));
    }

    pub fn blocker_for(&self, doubt: &str) -> Option<String> {
        let advice = "check that, and ask again with `--possible include` or `--possible skip`";
        self.choices.possible.is_none().then(|| format!("{doubt}; {advice}"))
    }

    fn choice(&mut self, source: &Source, span: Span) -> Option<bool> {
        let at = source.text.position(span.start);
        let is_it = |chosen: &&mut Chosen| {
            chosen.place.0 == source.path()
                && chosen.place.1 == at.line
                && chosen.place.2.is_none_or(|it| it == at.column)
        };
        let chosen = self.chosen.iter_mut().filter(is_it).min_by_key(|it| it.place.2.is_none())?;
        chosen.is_used = true;
        Some(chosen.is_included)
    }

    /// Sums up what has been left undecided.
    pub fn settle(&mut self) -> Result<()> {
        let outside =
            self.paths().find(|path| !self.choices.across_repos && !path.starts_with(&self.query.snapshot.root));
        if let Some(path) = outside {
            return Err(ErrorKind::Refused.because(format!(
                "that would edit {}, which is outside this workspace; ask in {}, or give a rename or a move `--across-repos`",
                self.query.show.path(path),
                self.query.snapshot.repo_of(path).root.display()
            )));
        }
        if let Some(stray) = self.chosen.iter().find(|it| !it.is_used) {
            return Err(ErrorKind::Usage
                .because(format!("{} is not one of the plan's doubtful sites or leftovers", stray.written)));
        }
        for (certainty, fate) in
            [(Certainty::Likely, "edited, but no server or index confirms them"), (Certainty::Possible, "not edited")]
        {
            let places: Vec<_> =
                self.undecided.iter().filter(|(it, _)| *it == certainty).map(|(_, place)| place).collect();
            if !places.is_empty() {
                self.blockers.push(format!(
                    "{} ({fate}): {}; ask again with `--possible include` or `--possible skip`, or decide each with `--include` and `--skip`",
                    count(places.len(), &format!("{certainty} use")),
                    some_of(places)
                ));
            }
        }
        if !self.unmendable.is_empty() {
            self.blockers.push(format!(
                "symnav cannot write the edit at {}; ask again with `--possible skip`, and mend that by hand",
                some_of(&self.unmendable)
            ));
        }
        self.leftovers.sort_by(|a, b| (a.kind, &a.location).cmp(&(b.kind, &b.location)));
        self.downstream.sort_by(|a, b| a.location.cmp(&b.location));
        if !self.downstream.is_empty() && !self.choices.across_repos {
            self.query
                .gaps
                .note("`--across-repos` edits the downstream uses too, where their repos are checked out".to_owned());
        }
        Ok(())
    }

    /// All that it writes, moves, makes or removes.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        let existing = self.edits.keys().chain(self.removed.iter().map(|file| &file.path)).map(|path| &**path);
        existing.chain(self.moves.iter().map(|(from, _)| from).chain(self.created.keys()).map(PathBuf::as_path))
    }

    /// Works out each file's new bytes.
    pub fn outcomes(&mut self) -> Result<Vec<EditedText>> {
        let outcomes = self
            .query
            .gaps
            .in_time(self.edits.values_mut())
            .map(|(source, edits)| EditedText::of(self.query, source, edits));
        let mut outcomes = outcomes.collect::<Result<Vec<_>>>()?;
        outcomes.retain(|it| it.write.before != it.write.after);
        if outcomes.is_empty() && self.moves.is_empty() && self.removed.is_empty() {
            return Err(ErrorKind::Refused.because("that would change nothing"));
        }
        Ok(outcomes)
    }

    /// Where a file is once the moves are made.
    pub fn destination(&self, path: &Path) -> PathBuf {
        workspace::destination(&self.moves, path)
    }

    /// A refusal that names a place.
    pub fn refuse_at(&self, source: &Source, offset: u32, why: &str) -> Error {
        ErrorKind::Refused.because(format!(
            "{why}, at {}: {}",
            self.place(source, offset),
            self.query.show.quote(source, offset)
        ))
    }

    pub fn place(&self, source: &Source, offset: u32) -> String {
        let at = source.text.position(offset);
        format!("{}:{}:{}", self.query.show.path(source.path()), at.line, at.column)
    }
}

/// The listed files that these moves take along.
pub(super) fn moved_files<'a>(query: &Query<'a>, moves: &[(PathBuf, PathBuf)]) -> impl Iterator<Item = &'a Arc<File>> {
    let snapshot = query.snapshot;
    moves.iter().flat_map(move |(from, _)| snapshot.file(from).into_iter().chain(snapshot.files_under(from)))
}

/// Refuses a path that is outside every checkout, or in a dependency or git's own folder. It need not exist.
pub(super) fn check_ours(query: &Query, path: &Path) -> Result<()> {
    let (snapshot, repo) = (query.snapshot, query.snapshot.repo_of(path));
    let is_installed = |dir: &Path| {
        let is_environment = || lang::environment_at(dir).is_some();
        is_dependency_folder(dir)
            || dir.ends_with(".git")
            || Language::families().any(|family| family.projects.is_vendored(dir))
            // An environment can be made in a folder of source, whose files are then listed.
            || (is_environment() && (snapshot.files_under(dir).is_empty() || (path.is_file() && snapshot.file(path).is_none())))
    };
    let why = match snapshot.file(path) {
        Some(file) if file.is_stored() => "its repo has no checkout",
        _ if !snapshot.holds_path(path) || path.iter().any(|it| it == "..") => {
            "it is outside the workspace, or in a dependency"
        }
        _ if path.ancestors().take_while(|it| *it != repo.root).any(is_installed) => "it is in an installed dependency",
        Some(file) if file.origin != FileOrigin::Own && query.resolver.is_copy(file) => "it is a build's output",
        _ => return Ok(()),
    };
    Err(ErrorKind::Refused.because(format!("{} is not symnav's to edit: {why}", snapshot.display(path))))
}
