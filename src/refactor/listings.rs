//! Finds the code that goes through the files of a folder, which a move into or out of that folder changes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::draft::Draft;
use crate::base::model::{Span, SymbolKind};
use crate::base::text::{globs, is_among};
use crate::resolve::Source;
use crate::syntax::{Among, Call, Form, TextKind};
use crate::workspace::File;

/// The functions that list one folder.
const LISTERS: &str = "readdirSync readdir opendirSync opendir listdir scandir iterdir iter_modules glob globSync";
/// How many variables deep the path of a folder is followed.
const MAX_DEPTH: usize = 3;

pub(super) fn doubts(draft: &Draft, moved: &[&Arc<File>]) -> Vec<String> {
    let (query, mut doubts) = (draft.query, Vec::new());
    let mut files = query.files.holding(&LISTERS.split(' ').map(str::to_owned).collect(), None);
    files.retain(|file| file.language.is_some());
    for source in query.files.load(&files, true) {
        let lists = |call: &&Call| call.callee.token().is_some_and(|name| is_among(LISTERS, source.word(name)));
        for call in source.facts.calls.iter().filter(lists) {
            let listing = ListedFolder::of(&source, call);
            let differs = |file: &&&Arc<File>| {
                let (old, new) = (&*file.path, draft.destination(&file.path));
                // The path of a folder that moves whole is a site of its own.
                let stays_in_folder = old.parent().map(|folder| draft.destination(folder)).as_deref() == new.parent()
                    && old.file_name() == new.file_name();
                old != source.path() && !stays_in_folder && (listing.holds(old) || listing.holds(&new))
            };
            doubts.extend(moved.iter().find(differs).map(|file| {
                let (place, file) = (draft.place(&source, call.span.start), query.show.path(&file.path));
                format!("{place} lists a folder, and the move changes whether or by what name it finds {file}")
            }));
        }
    }
    doubts
}

/// What a call spells of the files that it lists.
struct ListedFolder<'a> {
    source: &'a Source,
    /// The last steps of the path to the folder.
    folder: PathBuf,
    /// What the name of a file has to match.
    pattern: Option<&'a str>,
    starts_at_own_place: bool,
}

impl<'a> ListedFolder<'a> {
    fn of(source: &'a Source, call: &Call) -> ListedFolder<'a> {
        let mut listing = ListedFolder { source, folder: PathBuf::new(), pattern: None, starts_at_own_place: false };
        let end = source.facts[call.arguments].first().map_or(call.span.end, |first| first.span.end);
        listing.read(Span { end, ..call.span }, MAX_DEPTH);
        listing
    }

    fn read(&mut self, code: Span, depth: usize) {
        let (source, facts) = (self.source, &self.source.facts);
        self.starts_at_own_place |= facts.lookups.iter().any(|it| it.among == Among::Place && code.covers(it.span));
        let names =
            facts.tokens_in(code).filter(|(_, token)| depth > 0 && token.form == Form::Name && token.def.is_none());
        for def in names.flat_map(|(id, token)| facts.lookup(token, source.word(id))).map(|def| &facts[def]) {
            if def.kind == SymbolKind::Variable && !facts.imports.iter().any(|&path| def.whole.covers(path)) {
                self.read(def.whole, depth - 1);
            }
        }
        let strings =
            facts.comments_and_strings.iter().filter(|(span, kind)| *kind == TextKind::String && code.covers(*span));
        for step in strings.flat_map(|&(span, _)| source.text.slice(span).split('/')) {
            match step {
                "" | "." | "**" => {}
                _ if step.contains('*') => self.pattern = Some(step),
                _ => self.folder.push(step),
            }
        }
    }

    fn holds(&self, file: &Path) -> bool {
        let (Some(folder), Some(name)) = (file.parent(), file.file_name()) else { return false };
        let steps = PathBuf::from_iter(self.folder.iter().skip_while(|step| *step == ".."));
        let is_there = if self.folder.as_os_str().is_empty() {
            let loads = self.source.facts.lookups.iter().any(|lookup| lookup.among == Among::Module);
            self.starts_at_own_place && loads && self.source.path().parent() == Some(folder)
        } else {
            !steps.as_os_str().is_empty() && folder.ends_with(steps)
        };
        is_there && self.pattern.is_none_or(|pattern| globs::matches(pattern, &name.to_string_lossy()))
    }
}
