//! A plan in the making: its edits and moves, and what it leaves alone.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::choices::{self, Choosable, SiteChoices};
use super::edited::EditedText;
use crate::audit::{self, Finding};
use crate::base::model::{
    Certainty, Choices, DoubtGroup, Doubts, Error, ErrorKind, Leftover, LeftoverKind, Position, Result, Site, Span,
    count, some_of,
};

use crate::edit::{Edit, Edits};
use crate::lang::{self, Language, is_dependency_folder};

use crate::query::Query;
use crate::resolve::{Decl, Source};
use crate::workspace::{self, File, FileId, FileOrigin, is_test_path};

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
    /// The uses that are edited though no server knows them for the symbol's, so that none can check them.
    pub unconfirmed: Vec<(Arc<Source>, Span)>,
    pub groups: Vec<DoubtGroup>,

    /// The root of the repo that it is for.
    pub home: PathBuf,
    decisions: SiteChoices<'a>,
    /// The uses that are still to be edited, kept or listed. Any that stays here blocks the plan.
    open: BTreeMap<(Arc<Path>, u32), Arc<Source>>,
    /// Where the uses start that are leftovers.
    listed: BTreeSet<(FileId, u32)>,
    /// How many uses need no edit, for each reason.
    kept: BTreeMap<&'static str, usize>,
    /// The doubtful uses that the asker has not decided about.
    undecided: Vec<(Certainty, Choosable)>,

    /// The places that need an edit which cannot be made.
    unmendable: Vec<String>,
}

impl<'a> Draft<'a> {
    pub fn new(query: &'a Query<'a>, choices: &'a Choices) -> Result<Draft<'a>> {
        Ok(Draft {
            query,
            choices,
            title: String::new(),
            edits: BTreeMap::new(),
            moves: Vec::new(),
            names: None,
            created: BTreeMap::new(),
            removed: Vec::new(),

            rewrites_imports: false,
            users: BTreeMap::new(),
            words: BTreeSet::new(),
            blockers: Vec::new(),
            leftovers: Vec::new(),
            downstream: Vec::new(),
            certainties: Vec::new(),
            unconfirmed: Vec::new(),
            groups: Vec::new(),

            home: PathBuf::new(),
            decisions: SiteChoices::new(query, choices)?,
            open: BTreeMap::new(),
            listed: BTreeSet::new(),
            kept: BTreeMap::new(),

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

    /// Whether a use that takes in this span is a leftover already.
    pub fn is_listed(&self, source: &Source, span: Span) -> bool {
        let start = source.facts.comment_or_string_at(span.start).map_or(span.start, |(string, _)| string.start);
        self.listed.contains(&(source.file.id, start))
    }

    pub fn touches(&self, source: &Source, span: Span) -> bool {
        self.edits.get(source.path()).is_some_and(|(_, edits)| edits.touches(span))
    }

    /// Each of these uses must be offered, kept or left to a dependency before the plan is settled.
    pub fn expect<'f>(&mut self, uses: impl IntoIterator<Item = &'f Finding>) {
        let entry =
            |Finding { source, span, .. }: &Finding| ((Arc::clone(&source.file.path), span.start), Arc::clone(source));
        self.open.extend(uses.into_iter().map(entry));
    }

    /// Records that a use needs no edit. `why` goes on after "as".
    pub fn keep(&mut self, finding: &Finding, why: &'static str) {
        self.close(finding);
        self.certainties.extend(finding.verdict.certainty());
        *self.kept.entry(why).or_default() += 1;
    }

    pub fn is_open(&self, finding: &Finding) -> bool {
        self.open.contains_key(&(Arc::clone(&finding.source.file.path), finding.span.start))
    }

    fn close(&mut self, finding: &Finding) {
        self.open.remove(&(Arc::clone(&finding.source.file.path), finding.span.start));
    }

    /// Has the verification look at a file, though it is not edited.
    pub fn add_user(&mut self, source: &Arc<Source>) {
        if self.reaches(source) {
            self.users.insert(Arc::clone(&source.file.path), Arc::clone(source));
        }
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
        self.close(finding);
        let Some(site) = audit::site(self.query, finding) else { return false };

        let source = &finding.source;
        self.certainties.push(site.certainty);
        if !self.reaches(source) {
            self.downstream.push(site);
            return false;
        }
        let is_likely = site.certainty != Certainty::Possible;
        let by_rule = self.choices.possible.map(|it| it == Doubts::Include || (it == Doubts::Likely && is_likely));
        let choosable = choosable(source, finding.span, finding.receiver.clone());
        let choice =
            if is_sure && has_edit { Some(true) } else { self.decisions.about_doubtful(&choosable).or(by_rule) };
        if !has_edit && choice != Some(false) {
            let why =
                site.reason.as_ref().filter(|_| !is_likely).map(|reason| format!(" ({reason})")).unwrap_or_default();
            self.unmendable.push(self.place(source, finding.span.start) + &why);
        } else if choice.is_none() {
            self.undecided.push((site.certainty.max(Certainty::Likely), choosable));
        }
        if has_edit && choice.unwrap_or(is_likely) {
            self.unconfirmed.extend((!finding.verdict.is_witnessed()).then(|| (Arc::clone(source), finding.span)));
            return true;
        }
        self.add_user(source);
        self.listed.insert((source.file.id, finding.span.start));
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
        self.close(finding);

        let Some(site) = audit::site(self.query, finding).filter(|_| self.reaches(&finding.source)) else { return };
        let reason = format!("names {} of a dependency, which keeps its name", member.path().join("."));
        if self.decisions.about_doubtful(&choosable(&finding.source, finding.span, finding.receiver.clone())).is_none()
        {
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
        let choice = self.decisions.about_leftover(&choosable(source, span, None));
        if choice.unwrap_or(self.choices.comments && kind == LeftoverKind::Comment) {
            self.edit(source, span, text);
        } else {
            self.list_non_reference(source, span, kind);
        }
    }

    /// Lists such a place, where there is no edit to offer.
    pub fn list_non_reference(&mut self, source: &Arc<Source>, span: Span, kind: LeftoverKind) {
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
        self.decisions.check_all_are_used()?;
        let missed = some_of(self.open.iter().map(|((_, offset), source)| self.place(source, *offset)));
        if !missed.is_empty() {
            self.blockers.push(format!("the plan does not account for {missed}; ask again with a longer `--timeout`"));
        }
        for (why, &uses) in &self.kept {
            self.query.gaps.note(format!("{} left unchanged, as {why}", count(uses, "use")));
        }
        self.groups = choices::groups(self.query, &self.undecided);

        for (certainty, fate) in
            [(Certainty::Likely, "edited, but no server or index confirms them"), (Certainty::Possible, "not edited")]
        {
            let sites = self.undecided.iter().filter(|(it, _)| *it == certainty);
            let places = Vec::from_iter(sites.map(|(_, site)| self.position(&site.path, site.at)));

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
        let name = self.names.as_ref().map_or("", |(old, _)| old);
        self.leftovers.sort_by_cached_key(|leftover| (harmlessness(leftover, name), leftover.location.clone()));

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
        self.position(source.path(), source.text.position(offset))
    }

    fn position(&self, path: &Path, at: Position) -> String {
        format!("{}:{}:{}", self.query.show.path(path), at.line, at.column)
    }
}

fn choosable(source: &Source, span: Span, receiver: Option<String>) -> Choosable {
    Choosable { path: Arc::clone(&source.file.path), at: source.text.position(span.start), receiver }
}

/// A string that is just the name is the likeliest to be looked up, and a test that breaks tells of it.
fn harmlessness(leftover: &Leftover, name: &str) -> impl Ord + use<> {
    let is_whole_string = ['"', '\''].iter().any(|quote| leftover.text.contains(&format!("{quote}{name}{quote}")));
    let is_part = leftover.kind == LeftoverKind::Mention && !is_whole_string;
    (leftover.kind, is_part, is_test_path(Path::new(&leftover.location.path)))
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
