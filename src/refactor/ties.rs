//! What a plan does for the frameworks: it respells their ties, and keeps the names that others rely on.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::draft::{Draft, moved_files};
use crate::audit::{self, Finding};
use crate::base::model::{Certainty, ErrorKind, Result, Role, SymbolKind, some_of};
use crate::base::text::is_word_char;
use crate::frameworks::{Contract, Frameworks, LinkedKey, NameSpelling, Route, RouteHandler};
use crate::locate::KeyTarget;
use crate::query::Query;
use crate::resolve::{Decl, Resolver, Source};
use crate::syntax::Flags;
use crate::workspace::{File, is_test_path, join, relative};

pub(super) fn mind_contracts(draft: &mut Draft, symbol: &Decl, new: &str) {
    for contract in draft.query.frameworks.contracts(symbol, new) {
        match contract {
            Contract::Needs(step) => draft.query.gaps.note(step),
            Contract::Keeps { source, span, text, note } if draft.reaches(&source) => {
                draft.edit(&source, span, text);
                draft.query.gaps.note(note);
            }
            Contract::Keeps { note, .. } => draft.doubt(&format!("another repo needs an edit, so that {note}")),
            Contract::Breaks(what) => draft.doubt(&what),
        }
    }
}

/// A field that code reads and never gives a value is filled from outside, by its name.
pub(super) fn mind_unfilled(draft: &mut Draft, field: &Decl, findings: &[Finding]) {
    let (query, is_optional) = (draft.query, field.def().is(Flags::OPTIONAL));
    let gives_it = |Finding { source, span, role, .. }: &&Finding| {
        let token = source.facts.token_at(span.start).map(|id| &source.facts[id]);
        let def = token.and_then(|token| token.def).map(|def| &source.facts[def]);
        *role == Role::Write || def.map_or(token.is_some_and(|it| it.is_shorthand), |def| !def.is(Flags::ALIAS))
    };
    // A test only stands in for the outside, unless the field is an option that the program's users may give.
    let counts = |finding: &&Finding| {
        (finding.source != field.source || finding.span != field.def().name)
            && (is_optional || !is_test_path(Path::new(&query.snapshot.display(finding.source.path()))))
    };
    let (given, read): (Vec<_>, Vec<_>) = findings.iter().filter(counts).partition(gives_it);
    let is_unfilled = field.kind() == SymbolKind::Field && given.is_empty() && !read.is_empty();
    if let Some(place) = is_unfilled.then(|| query.frameworks.inlet(field)).flatten() {
        draft.doubt(&format!(
            "no code gives `{}` a value, so what comes in at {place} has it by that name",
            field.name()
        ));
    }
}

/// A template or a served file, which has uses though it has no grammar.
pub(super) fn linked_source(query: &Query, file: &Arc<File>) -> Option<Arc<Source>> {
    let is_linked =
        Frameworks::name_of_file(&file.path).is_some() || query.frameworks.served_folder(&file.path).is_some();
    is_linked.then(|| query.resolver.load(file, None).ok())?
}

/// Renames the name of a route, or a variable of the environment.
pub(super) fn rename_key(draft: &mut Draft, KeyTarget { symbol, routes, ties }: KeyTarget, new: &str) -> Result<()> {
    let refuse = |why: &str| ErrorKind::Refused.because(format!("{} cannot be renamed: {why}", symbol.id));
    let is_route = symbol.kind == SymbolKind::Operation;
    let first = match ties.iter().find(|tie| !is_route || tie.role == Role::Definition) {
        _ if symbol.kind == SymbolKind::Module => {
            return Err(refuse("it goes by its path, which `refactor move` changes"));
        }
        _ if !is_route && ties.iter().all(|tie| matches!(tie.spelling, NameSpelling::Kept)) => {
            return Err(refuse("its name is made from a setting's, so rename that"));
        }
        _ if is_route
            && routes.iter().any(|route| route.name.as_ref().is_none_or(|(name, _)| *name != symbol.name)) =>
        {
            return Err(refuse("a route's path is what its clients rely on, so only its name can be the target"));
        }
        first => first.ok_or_else(|| refuse("its name is made from its handler's or its router's, so rename that"))?,
    };
    // A namespace stays as it is.
    let old = if is_route { first.source.text.slice(first.span).to_owned() } else { symbol.name.clone() };
    let new = new.rsplit(':').next().unwrap_or(new);
    if new.is_empty() || !new.chars().all(|c| is_word_char(c) || (is_route && matches!(c, '.' | '-'))) {
        return Err(refuse(&format!("`{new}` is not such a name")));
    }
    let renamed = format!("{}{new}", symbol.name.strip_suffix(&old).unwrap_or_default());
    if is_route && draft.query.frameworks.table().routes.iter().any(|route| route.is_called(&renamed)) {
        return Err(refuse(&format!("`{renamed}` is taken")));
    }
    draft.begin(first.source.path(), format!("rename {} to {new}", symbol.id))?;
    draft.words = [old.clone()].into();
    draft.query.files.holding(&draft.words, None);
    if !is_route {
        draft.doubt(&format!("`{old}` is also set outside the workspace, wherever the program runs"));
    }
    if routes.iter().any(|route| draft.query.frameworks.reverse(route)) {
        draft.doubt(&format!("a dependency may make a URL of the name `{old}`"));
    }
    for tie in ties {
        let edit = (!matches!(tie.spelling, NameSpelling::Kept)).then(|| (tie.span, new.to_owned()));
        let is_sure = tie.is_sure;
        draft.offer(&audit::finding_of(tie), is_sure, edit);
    }
    if is_route {
        let requests = draft.query.frameworks.requests_of(&routes);
        let computed = requests.iter().filter(|tie| !tie.is_sure && tie.is_by_route_name);
        let places = some_of(computed.map(|tie| draft.place(&tie.source, tie.span.start)));
        if !places.is_empty() {
            draft.doubt(&format!("a name that is computed at {places} may be this one"));
        }
    }
    Ok(())
}

/// Respells the strings that name a moved template or library, and doubts a move that changes a route.
pub(super) fn follow_move(draft: &mut Draft, after: &Resolver) {
    let query = draft.query;
    let asked = draft.moves.len();
    take_companions(draft);
    let companions = Vec::from_iter(draft.moves[asked..].iter().map(|(from, _)| from.clone()));
    let moved: Vec<_> = moved_files(query, &draft.moves).collect();
    follow_assets(draft, &moved);
    let (links, mut unnamed) = (query.frameworks.file_links(), Vec::new());
    for link in &links.0 {
        if let Some(path) = link.respelled(&draft.destination(link.tie.source.path()), &draft.destination(&link.target))
        {
            draft.offer(&audit::finding_of(link.tie.clone()), link.tie.is_sure, Some((link.tie.span, path)));
        }
    }
    for file in &moved {
        if let Some(ending) = query.frameworks.changed_ending(&file.path, &draft.destination(&file.path)) {
            let path = query.show.path(&file.path);
            draft.doubt(&format!("tools go by `{ending}` in a file's name, which changes for {path}"));
        }
        let [old, new] =
            [file.path.to_path_buf(), draft.destination(&file.path)].map(|path| Frameworks::name_of_file(&path));
        unnamed.extend((old != new && query.frameworks.is_unnamed_template(&file.path)).then_some(&file.path));
        for tie in
            old.iter().filter(|_| old != new).flat_map(|_| query.frameworks.ties_of_key(LinkedKey::File(&file.path)))
        {
            let spelled = match tie.spelling {
                _ if links.0.iter().any(|link| link.tie.source == tie.source && link.tie.span == tie.span) => continue,
                NameSpelling::Kept => None,
                NameSpelling::Derived(spell) => new.as_deref().and_then(spell),
                NameSpelling::Same | NameSpelling::Value => new.clone(),
            };
            let (edit, is_sure) = (spelled.map(|new| (tie.span, new)), tie.is_sure);

            draft.offer(&audit::finding_of(tie), is_sure, edit);
        }
    }
    if !unnamed.is_empty() {
        let templates = some_of(unnamed.into_iter().map(|path| query.show.path(path)));
        draft.doubt(&format!("nothing is seen to name {templates}, so a framework may make that name"));
    }
    let leaves_its_place = |file: &Path| {
        let anchor = query.frameworks.anchor_of(file);
        anchor.is_some_and(|anchor| draft.destination(file) != draft.destination(anchor).join(relative(anchor, file)))
            || query.frameworks.lose(file, &|path| draft.destination(path))
    };
    let displaced = some_of(
        moved
            .iter()
            .filter(|file| leaves_its_place(&file.path) && !companions.contains(&file.path.to_path_buf()))
            .map(|file| query.show.path(&file.path)),
    );
    if !displaced.is_empty() {
        draft.doubt(&format!("a framework goes by the place of {displaced}"));
    }
    let routed = Vec::from_iter(moved.iter().filter(|file| Frameworks::may_be_route(file)));
    if routed.is_empty() {
        return;
    }
    let kept: BTreeSet<_> = Frameworks::new(after).table().routes.iter().map(Route::label).collect();
    let table = query.frameworks.table();
    // Any other route is made by code, which `after` sees with its imports not yet mended.
    let is_moved = |route: &&Route| {
        matches!(route.handler, RouteHandler::Conventional(_))
            && routed.iter().any(|file| file.id == route.source.file.id)
    };
    let lost: Vec<_> = table.routes.iter().filter(is_moved).filter(|route| !kept.contains(&route.label())).collect();
    if !lost.is_empty() {
        draft.doubt(&format!(
            "it would no longer serve {}, which clients may request",
            some_of(lost.iter().map(|route| route.label()))
        ));
    }
    for request in query.frameworks.requests_of(lost).into_iter().map(audit::finding_of) {
        draft.offer(&request, request.verdict.certainty() != Some(Certainty::Possible), None);
    }
}

/// A test's snapshots go with it.
fn take_companions(draft: &mut Draft) {
    for (from, to) in draft.moves.clone() {
        for (old, new) in draft.query.frameworks.companions(&from, &to) {
            if let Err(error) = super::moves::add_move(draft, &old, &new) {
                draft.doubt(&format!("its snapshots cannot go with it: {}", error.message));
            }
        }
    }
}

/// Respells the paths that lead to a served file or out of one, and doubts a move that changes its URL.
fn follow_assets(draft: &mut Draft, moved: &[&Arc<File>]) {
    let (query, mut lost) = (draft.query, Vec::new());
    let folder_of = |draft: &Draft, path: &Path| draft.destination(path).parent().unwrap_or(path).to_owned();
    for file in moved {
        let Some(folder) = query.frameworks.served_folder(&file.path) else { continue };
        let (target, new_folder) = (draft.destination(&file.path), draft.destination(folder.path));
        let (old, new) = (relative(folder.path, &file.path), relative(&new_folder, &target));
        // Whatever serves a folder finds it by its name, beside itself.
        let is_displaced = draft.moves.iter().any(|(from, _)| from == folder.path);
        lost.extend((folder.is_public && (old != new || is_displaced)).then(|| query.show.path(&file.path)));
        for tie in query.frameworks.ties_of_key(LinkedKey::File(&file.path)) {
            let written = tie.source.text.slice(tie.span);
            let spelled = if Frameworks::file_beside(&tie.source, tie.span).is_some_and(|path| *path == *file.path) {
                Some(relative(&folder_of(draft, tie.source.path()), &target))
            } else if old == new {
                continue;
            } else {
                written
                    .strip_suffix(&old)
                    .filter(|_| target.starts_with(&new_folder))
                    .map(|start| format!("{start}{new}"))
            };
            let is_right =
                spelled.as_deref().is_some_and(|new| new == written || Some(new) == written.strip_prefix("./"));
            if !is_right && !draft.touches(&tie.source, tie.span) {
                let (edit, is_sure) = (spelled.map(|new| (tie.span, new)), tie.is_sure);
                draft.offer(&audit::finding_of(tie), is_sure, edit);
            }
        }
        let Ok(source) = query.resolver.load(file, None) else { continue };
        for (span, linked) in query.frameworks.links_from(&source) {
            let (here, there) = (folder_of(draft, &file.path), draft.destination(&linked));
            if join(&here, source.text.slice(span)) != there && !draft.touches(&source, span) {
                draft.edit(&source, span, relative(&here, &there));
            }
        }
    }
    if !lost.is_empty() {
        draft.doubt(&format!("it changes the URL of {}, which clients may request", some_of(lost)));
    }
}
