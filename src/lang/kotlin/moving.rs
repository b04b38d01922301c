//! A package does not depend on its folder, so a move changes no import. Only a file's facade class gets another name.

use std::path::Path;
use std::sync::Arc;

use walkdir::WalkDir;

use super::Kotlin;
use super::facade::{FacadeChange, FacadeMention, FileHeader};
use super::layout::source_root;
use crate::base::model::{Span, SymbolKind};
use crate::base::text::Words;
use crate::lang::java::JAVA;
use crate::lang::{Move, Moving, Rewrite};
use crate::resolve::{Sought, Source};
use crate::syntax::TextKind;
use crate::workspace::Snapshot;

impl Moving for Kotlin {
    fn check(&self, from: &Path, to: &Path) -> Result<(), String> {
        let holds = |ending: &str| {
            WalkDir::new(from).into_iter().flatten().any(|entry| entry.file_name().to_string_lossy().ends_with(ending))
        };
        let is_in_place = from.is_file() && from.parent() == to.parent();
        let why = match () {
            () if holds(".gradle.kts") => "Gradle finds its scripts by their names and places",
            () if holds(".kts") => "a Kotlin script is run by its path, and may load other files by theirs",
            () if from.is_file() && from.extension() != to.extension() => {
                "a Kotlin file with another extension is no longer compiled as it was"
            }
            () if is_in_place => return Ok(()),
            () if source_root(from).is_none() => {
                "Kotlin outside `src/SET/kotlin` and `src/SET/java` can only be renamed in its folder, since only the \
                 build knows which folders it compiles"
            }
            () if source_root(from) != source_root(to) => {
                "Kotlin would leave its source folder, and so may be in another source set or module"
            }
            () => return Ok(()),
        };
        Err(why.to_owned())
    }

    fn rewrite(&self, change: &Move, source: &Arc<Source>) -> Vec<Rewrite> {
        change.moves.iter().flat_map(|(from, to)| follow(change, source, from, to)).collect()
    }

    fn names(&self, snapshot: &Snapshot, from: &Path, to: &Path) -> Option<(String, String)> {
        let facade = FacadeChange::of(snapshot, from, to)?;
        let holders = snapshot.scan(&Words::new([&facade.old, &facade.new]));
        facade.obstacle(&holders).is_none().then(|| (facade.in_full(&facade.old), facade.in_full(&facade.new)))
    }
}

fn follow(change: &Move, source: &Source, from: &Path, to: &Path) -> Vec<Rewrite> {
    let snapshot = &change.before.snapshot;
    let member = (source.path() == from).then(|| first_facade_member(source)).flatten();
    let Some(facade) = FacadeChange::of(snapshot, from, to) else {
        let clash = member.filter(|_| FacadeChange::clashes_as_part(snapshot, from, to));
        return Vec::from_iter(clash.map(|at| Rewrite::new(at, None)));
    };
    let text = source.text.as_str();
    let spans: Vec<_> = Words::new([&facade.old]).find(text.as_bytes()).collect();
    if member.is_none() && spans.is_empty() {
        return Vec::new();
    }
    let holders = change.before.scan(&Sought::Words([facade.old.clone(), facade.new.clone()].into()));
    let Some(obstacle) = facade.obstacle(&holders) else {
        return spans.into_iter().filter_map(|span| rename(&facade, source, span)).collect();
    };
    let annotation = (Span::from(0..0), format!("@file:JvmName(\"{}\")\n", facade.old));
    Vec::from_iter(member.map(|at| Rewrite { doubt: Some(obstacle), ..Rewrite::new(at, [annotation]) }))
}

/// A file of nothing but classes has no facade. What cannot be parsed may be a function.
fn first_facade_member(source: &Source) -> Option<Span> {
    let is_apart =
        |kind| matches!(kind, SymbolKind::Class | SymbolKind::Interface | SymbolKind::Enum | SymbolKind::Import);
    let members = source.top_level().filter(|(_, def)| !is_apart(def.kind)).map(|(_, def)| def.name);
    members.min().or_else(|| source.facts.errors.first().copied())
}

/// Comments, and strings that hold the full name, are left to the search for what `names` gives.
fn rename(facade: &FacadeChange, source: &Source, span: Span) -> Option<Rewrite> {
    let text_kind = source.facts.comment_or_string_at(span.start).map(|(_, kind)| kind);
    let is_java = source.language == Some(JAVA);
    let is_sure = match (text_kind, facade.mention(source.text.as_str(), span)) {
        (Some(TextKind::Comment), _) | (_, FacadeMention::Other) | (Some(_), FacadeMention::Full) => return None,
        (None, FacadeMention::Full) => is_java,
        (None, FacadeMention::Partial) if is_java => sees_facade(facade, source)?,
        (_, FacadeMention::Partial) => false,
    };
    let doubt = (!is_sure).then_some("it may name the class of the file that is moved");
    Some(Rewrite { doubt, ..Rewrite::new(span, [(span, facade.new.clone())]) })
}

/// Whether the bare name surely means the facade in a Java file. Nothing, if it surely means another class.
fn sees_facade(facade: &FacadeChange, source: &Source) -> Option<bool> {
    let text = source.text.as_str();
    let mut imports = source.facts.import_statements.iter().map(|statement| source.text.slice(statement.whole));
    let imported = imports.find_map(|import| import.trim_end_matches(';').strip_suffix(&format!(".{}", facade.old)));
    if let Some(import) = imported {
        return (import.split_whitespace().last() == Some(&facade.package)).then_some(true);
    }
    let is_declared = source.tokens_named(&facade.old).iter().any(|&token| source.facts[token].def.is_some());
    let is_open =
        FileHeader::of(text).package == facade.package || text.contains(&format!("import {};", facade.in_full("*")));
    is_open.then_some(!is_declared)
}
