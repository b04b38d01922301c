//! The paths outside imports that lead to what is moved, or out of it: in strings, config and comments.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::draft::Draft;
use super::moves::{possible, spelled};
use crate::audit::{Finding, Verdict};
use crate::base::model::{LeftoverKind, Role, Span, Witness};
use crate::base::text::{Words, is_word_char, pattern};
use crate::edit::{Edit, Edits};
use crate::frameworks::Frameworks;
use crate::query::Query;
use crate::resolve::Source;
use crate::syntax::{Among, Def, Lookup, Plain, TextKind};
use crate::workspace::relative;

/// Follows the paths that start at a file's own folder.
pub(super) fn follow_relative(draft: &mut Draft, source: &Arc<Source>) {
    let (facts, moved) = (&source.facts, draft.destination(source.path()));
    let (Some(folder), Some(new_folder)) = (source.path().parent(), moved.parent()) else { return };
    let lookups = |among| facts.lookups.iter().filter(move |lookup: &&Lookup| lookup.among == among);
    let strings = facts
        .comments_and_strings
        .iter()
        .filter(|(span, kind)| *kind == TextKind::String && !facts.imports.contains(span));
    let mut followed = Vec::new();
    for &(span, _) in strings {
        let (written, beside) =
            (source.text.slice(span), lookups(Among::Beside).find(|lookup| lookup.span.covers(span)));
        let beside = beside.filter(|lookup| lookup.pattern == written);
        followed.extend(beside.and_then(|lookup| lookup.key));
        // Any other string is most often relative to where the program runs.
        let target = spelled(&folder.join(written));
        let snapshot = draft.query.snapshot;
        let is_listed = || snapshot.file(&target).is_some() || !snapshot.files_under(&target).is_empty();
        let may_be_relative =
            written.starts_with("../") || (written.starts_with("./") && draft.destination(&target) != target);
        if (beside.is_none() && !(may_be_relative && is_listed()))
            || spelled(&new_folder.join(written)) == draft.destination(&target)
        {
            continue;
        }
        let verdict =
            beside.map_or_else(|| possible("it may be a path from this file"), |_| Verdict::Confirmed(Witness::Syntax));
        let path = in_style_of(written, &relative(new_folder, &draft.destination(&target)));
        draft.offer(&Finding::new(source, span, Role::Read, verdict), beside.is_some(), Some((span, path)));
    }
    // Whatever is reached from a folder that only changes its name stays in reach.
    let keeps_surroundings = folder == new_folder
        || (draft.destination(folder) == new_folder
            && draft.moves.iter().all(|(from, to)| from.parent() == to.parent()));
    for place in lookups(Among::Place).filter(|place| !keeps_surroundings && !followed.contains(&place.span)) {
        if stays_within_move(draft, source, place.span) {
            continue;
        }
        let verdict = possible("it goes by the place of its file, which changes");
        draft.offer(&Finding::new(source, place.span, Role::Read, verdict), false, None);
    }
}

/// Whether a file's own place leads only to what moves along: its line goes up no further than the folder that is
/// moved, and no other code that can get the path goes up at all.
fn stays_within_move(draft: &Draft, source: &Arc<Source>, place: Span) -> bool {
    static WAY_UP: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"\b(?:parent|dirname)\b|(\b(?:parents|pardir|relative_to|relpath|parts)\b|["'`/]\.\.["'`/]|\bos\.path\.split\b)"#,
        )
    });
    let Some(inside) = draft.moves.iter().find_map(|(from, _)| source.path().strip_prefix(from).ok()) else {
        return false;
    };
    let (query, line) = (draft.query, source.text.line_around(place.start));
    let steps = Vec::from_iter(WAY_UP.captures_iter(source.text.slice(line)));
    let is_folder = source.text.slice(place).contains("dirname");
    let is_within = steps.iter().all(|step| step.get(1).is_none())
        && steps.len() + usize::from(is_folder) <= inside.iter().count()
        && inside.iter().next().is_some();
    let holder = source.top_level().find(|(_, def)| def.whole.covers(place)).map(|(name, _)| name);
    let is_derived = |def: &Def| {
        holder.iter().flat_map(|name| source.tokens_named(name)).any(|&id| def.whole.covers(source.facts[id].span))
    };
    let names = source.top_level().filter(|(_, def)| is_derived(def)).map(|(name, _)| name.to_owned()).collect();
    let Some(family) = source.family().filter(|_| is_within) else { return false };
    let readers = query.files.load(&query.files.of_family_holding(&names, family), true);
    readers.iter().chain([source]).all(|reader| {
        WAY_UP.find_iter(reader.text.as_str()).all(|step| reader == source && line.contains(step.start() as u32))
    })
}

/// With the `./` at the start and the `/` at the end that `written` has.
fn in_style_of(written: &str, path: &str) -> String {
    let path = match path {
        "" => ".".to_owned(),
        _ if written.starts_with('.') && !path.starts_with("..") => format!("./{path}"),
        _ => path.to_owned(),
    };
    if written.ends_with('/') { path + "/" } else { path }
}

/// Lists the dotted paths through a moved module that are put together, unless a string spells the whole module.
pub(super) fn doubt_built(draft: &mut Draft, module: &str) {
    for (source, span) in draft.query.frameworks.built_paths([module]) {
        if !source.facts.comments_and_strings.iter().any(|&(string, _)| source.text.slice(string).starts_with(module)) {
            let finding = Finding::new(&source, span, Role::Read, possible("it builds a path through what is moved"));
            draft.offer(&finding, false, None);
        }
    }
}

/// One way to name what is moved, outside an import.
#[derive(Clone)]
pub(super) struct Naming {
    old: String,
    new: String,
    /// What joins it to a name inside it.
    separators: &'static [char],
}

impl Naming {
    pub fn of_module(old: String, new: String) -> Naming {
        Naming { old, new, separators: &['.', ':'] }
    }

    /// A single word is too common to count, unless it is a whole string or the start of a longer name.
    fn is_at(&self, text: &str, span: Span) -> bool {
        let (before, after) = (&text[..span.range().start], &text[span.range().end..]);
        let is_whole = before.ends_with(['"', '\'']) && after.starts_with(['"', '\'']);
        let goes_on = after.strip_prefix(self.separators).is_some_and(|it| it.starts_with(is_word_char));
        self.old.contains(['/', '.']) || is_whole || (goes_on && !before.ends_with('.'))
    }
}

/// Config, scripts and strings name a file by its path, and some modules by a name of their own.
pub(super) fn namings(query: &Query, reader: &Source, from: &Path, to: &Path, module: Option<Naming>) -> Vec<Naming> {
    let (snapshot, root) = (query.snapshot, &query.snapshot.repo_of(from).root);
    // A path may be put together from parts, of which the last is enough to tell a file by if no other ends so.
    let is_told_by = |end: &Path| match snapshot.file(from) {
        Some(_) => {
            end.extension().is_some() && snapshot.own_files().filter(|file| file.path.ends_with(end)).count() == 1
        }
        None => reader.facts.lookups.iter().any(|lookup| lookup.among == Among::Place),
    };
    let is_start = |folder: &&Path| {
        let is_in_text = |end: &&Path| end.to_str().is_some_and(|end| reader.text.as_str().contains(end));
        folder == root
            || reader.path().parent() == Some(folder)
            || from.strip_prefix(folder).ok().filter(is_in_text).is_some_and(is_told_by)
    };
    let folders = from.ancestors().skip(1).take_while(|folder| folder.starts_with(root)).filter(is_start);
    let paths = folders.map(|it| Naming { old: relative(it, from), new: relative(it, to), separators: &['/'] });
    let mut all: Vec<_> = paths.chain(module).collect();
    all.sort_by_key(|it| std::cmp::Reverse(it.old.len()));
    all
}

/// Scripts and manifests name what a build makes of a file, from their own folder or from the root of the repo.
pub(super) fn namings_of_output(query: &Query, reader: &Source, from: &Path, to: &Path) -> Vec<Naming> {
    let root = &query.snapshot.repo_of(from).root;
    let is_start = |folder: &&Path| folder == root || reader.path().parent() == Some(folder);
    let folders = from.ancestors().skip(2).filter(is_start);
    let mut all =
        Vec::from_iter(folders.map(|it| Naming { old: relative(it, from), new: relative(it, to), separators: &['/'] }));
    all.reverse();
    all
}

pub(super) fn offer_named(draft: &mut Draft, source: &Arc<Source>, namings: Vec<Naming>) {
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
            let is_other = is_code || Frameworks::is_name_of_setting(source, span);
            if is_other || draft.is_listed(source, span) || draft.touches(source, span) || !take(span) {
                continue;
            }
            if text_kind.map_or_else(|| Plain::of(source.path(), "") == Plain::Prose, |it| it == TextKind::Comment) {
                draft.offer_non_reference(source, span, LeftoverKind::Comment, &naming.new);
            } else {
                let is_sure =
                    naming.separators.contains(&'.') && draft.query.frameworks.path_use(source, span.start).is_some();
                let verdict = if is_sure {
                    Verdict::likely("a framework imports it by this path")
                } else {
                    possible("it may name what is moved")
                };
                draft.offer(
                    &Finding::new(source, span, Role::Read, verdict),
                    is_sure,
                    Some((span, naming.new.clone())),
                );
            }
        }
    }
}
