//! What a move changes though no import names it: the modules that it hides, and the aliases and patterns that match it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::draft::{Draft, moved_files};
use crate::audit::{Loader, place_of_lookup};
use crate::base::model::some_of;
use crate::base::text::{CueKind, globs, is_among};
use crate::lang::{Language, Move, Traits, is_declaration_file};
use crate::resolve::{ImportTarget, Source};
use crate::syntax::Plain;
use crate::workspace::{File, FileOrigin, relative};

pub(super) fn doubt(draft: &mut Draft, change: &Move, importers: &BTreeMap<Arc<Path>, Arc<Source>>) {
    let moved: Vec<_> = moved_files(draft.query, &draft.moves).collect();
    let clashes = moved.iter().filter_map(|file| clash(draft, change, file)).collect();
    let (strays, listings) = (strays(draft, &moved, importers), super::listings::doubts(draft, &moved));
    for doubts in [clashes, strays, loaders(draft, &moved), listings, config_globs(draft, &moved)] {
        if !doubts.is_empty() {
            draft.doubt(&some_of(doubts));
        }
    }
}

/// Doubts the move of the files at `from` into or out of what their build takes.
pub(super) fn doubt_filters(draft: &mut Draft, from: &Path) {
    let (query, snapshot) = (draft.query, draft.query.snapshot);
    let doubt = snapshot.file(from).into_iter().chain(snapshot.files_under(from)).find_map(|file| {
        let (build, line) =
            file.language?.projects.filter_between(snapshot, &file.path, &draft.destination(&file.path))?;
        let (build, file) = (query.show.path(build), query.show.path(&file.path));
        Some(format!("the move may change whether the filter at {build}:{line} takes {file}"))
    });
    if let Some(doubt) = doubt {
        draft.doubt(&doubt);
    }
}

/// The imports of which it is not known whether they lead to a moved file.
fn strays(draft: &Draft, moved: &[&Arc<File>], importers: &BTreeMap<Arc<Path>, Arc<Source>>) -> Vec<String> {
    let (query, mut doubts) = (draft.query, BTreeSet::new());
    for file in query.gaps.in_time(moved) {
        let namesakes = query.resolver.namesakes_of(file);
        for source in importers.values() {
            let contested = query.resolver.contested_import(source, &file.path, &namesakes);
            for span in query.resolver.stray_imports(source, &file.path).into_iter().chain(contested) {
                let (place, specifier) = (draft.place(source, span.start), source.text.slice(span));
                doubts.insert(format!("an alias or a search path decides whether `{specifier}` at {place} is moved"));
            }
        }
    }
    Vec::from_iter(doubts)
}

/// Says which module has the name that `file` would be imported by.
fn clash(draft: &Draft, change: &Move, file: &File) -> Option<String> {
    let (query, new) = (draft.query, draft.destination(&file.path));
    let (language, after) = (file.language.filter(|_| !is_declaration_file(&new))?, change.after);
    let (name, specifiers) = language.moving?.claims(change, file, &new)?;
    let source = after.source_at(&new)?;
    let project = |path: &Path| query.snapshot.project_of(path, language.family());
    let rival = |specifier: &String| match query.resolver.resolve_import(&source, specifier) {
        ImportTarget::Foreign => Some(format!("the installed or standard module `{name}`")),
        ImportTarget::Module(rival) => {
            let place = rival.place().filter(|it| !is_declaration_file(it) && !new.starts_with(it))?;
            let stays = after.snapshot.file(place).is_some() || !after.snapshot.files_under(place).is_empty();
            let is_near = specifier.starts_with('.') || (!rival.files.is_empty() && project(place) == project(&new));
            (stays && is_near).then(|| query.show.path(place))
        }
        ImportTarget::Unknown => None,
    };
    let rival = specifiers.iter().find_map(rival)?;
    Some(format!("{} and {rival} would be imported by one name, so one hides the other", query.show.path(&new)))
}

/// The places that would load other files by their pattern, or the same ones by other names.
fn loaders(draft: &Draft, moved: &[&Arc<File>]) -> Vec<String> {
    let (query, mut doubts) = (draft.query, Vec::new());
    for source in query.files.cued([(CueKind::LoadsModules, String::new())].into(), None) {
        let (from, to) = (source.path(), draft.destination(source.path()));
        let mut files = if from == to { moved.to_vec() } else { query.snapshot.own_files().collect() };
        // A dotted name leads only to modules of its own language, and a path to any other file.
        let by_name = |language: Option<Language>| {
            language.filter(|language| language.has(Traits::DOTTED_PATHS)).map(Language::family)
        };
        files.retain(|file| *file.path != *from && by_name(file.language) == by_name(source.language));
        for lookup in &source.facts.lookups {
            let Some(loader) = Loader::of(query, &source, lookup) else { continue };
            let differs = |file: &&&Arc<File>| {
                loader.name_of(from, &file.path) != loader.name_of(&to, &draft.destination(&file.path))
            };
            doubts.extend(files.iter().find(differs).map(|file| {
                let (place, file) = (place_of_lookup(query, &source, lookup), query.show.path(&file.path));
                format!("{place} {loader}, and the move changes whether or by what name that is {file}")
            }));
        }
    }
    doubts
}

/// The lists of patterns in the config files above the moved ones that would lose one, or come to exclude one.
fn config_globs(draft: &Draft, moved: &[&Arc<File>]) -> Vec<String> {
    let (query, mut doubts) = (draft.query, Vec::new());
    let is_above = |config: &File| {
        let folder = config.path.parent().unwrap_or(&config.path);
        draft.moves.iter().any(|(from, to)| from.starts_with(folder) || to.starts_with(folder))
    };
    let is_config = |file: &File| match file.language {
        Some(_) => file.name().contains(".config."),
        None => Plain::of(&file.path, "") == Plain::Config && !file.name().contains("lock"),
    };
    for config in query.snapshot.own_files().filter(|file| is_above(file) && is_config(file)) {
        let (Some(folder), Ok(text)) = (config.path.parent(), query.snapshot.read(config)) else { continue };
        for list in lists(text.as_str()) {
            let holds = |path: &Path| path.starts_with(folder) && list.holds(&relative(folder, path));
            let is_lost = |file: &&&Arc<File>| {
                let (before, after) = (holds(&file.path), holds(&draft.destination(&file.path)));
                file.origin == FileOrigin::Own && before != after && (before || list.excludes())
            };
            // A pattern that spells what is moved is a site of its own.
            let spells_it = |pattern: &&str| {
                draft.moves.iter().any(|(from, _)| Path::new(pattern).starts_with(relative(folder, from)))
            };
            if let Some(file) = moved.iter().find(is_lost).filter(|_| !list.patterns.iter().any(spells_it)) {
                let place = format!("{}:{}", query.show.path(&config.path), text.position(list.offset).line);
                let file = query.show.path(&file.path);
                doubts.push(format!("the move changes whether `{}` at {place} matches {file}", list.key));
            }
        }
    }
    doubts
}

/// A setting whose value is a pattern of paths, or a list of them.
struct PatternList<'a> {
    key: &'a str,
    offset: u32,
    patterns: Vec<&'a str>,
}

impl PatternList<'_> {
    fn excludes(&self) -> bool {
        ["exclude", "ignore"].iter().any(|word| self.key.to_lowercase().contains(word))
    }

    /// A pattern takes in all that is below a folder which it matches. With a `*` and no `/`, it matches at any depth.
    fn holds(&self, path: &str) -> bool {
        let matches = |pattern: &&str| {
            let at_any_depth = pattern.contains('*') && !pattern.contains('/');
            let pattern = if at_any_depth { format!("**/{pattern}") } else { (*pattern).to_owned() };
            pattern == "." || Path::new(path).ancestors().any(|it| globs::matches(&pattern, &it.to_string_lossy()))
        };
        self.patterns.iter().any(matches)
    }
}

/// JSON, TOML and JavaScript write these alike. A key that is a pattern itself, as in `paths`, maps imports.
fn lists(text: &str) -> impl Iterator<Item = PatternList<'_>> {
    static SETTING: LazyLock<Regex> = LazyLock::new(|| {
        let string = r#""[^"\n]*"|'[^'\n]*'"#;
        Regex::new(&format!(r#"([\w-]+)["']?\s*[:=]\s*({string}|\[(?:{string}|[^\[\]{{}}"'])*\])"#))
            .expect("it is valid")
    });
    SETTING.captures_iter(text).filter_map(|setting| {
        let (key, strings) = (setting.get(1)?, setting.get(2)?.as_str().split(['"', '\'']).skip(1).step_by(2));
        let patterns = strings.map(|it| it.trim_start_matches("<rootDir>").trim_start_matches("./").trim_matches('/'));
        let patterns: Vec<_> = patterns.filter(|it| !it.is_empty() && !it.starts_with('!')).collect();
        let are_paths = is_among("include exclude files testpaths", key.as_str())
            || patterns.iter().any(|it| it.contains('*') && *it != "*");
        are_paths.then(|| PatternList { key: key.as_str(), offset: key.start() as u32, patterns })
    })
}
