//! The class that holds a file's top-level functions and properties on the JVM, which is named after the file.
//!
//! It is read from text, since `Moving::names` is given no parsed files.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::KOTLIN;
use crate::base::model::Span;
use crate::base::text::{Words, is_word_char, pattern};
use crate::syntax::Plain;
use crate::workspace::{File, Scan, Snapshot};

/// What a JVM source file says before its declarations.
pub(super) struct FileHeader {
    pub package: String,
    has_jvm_name: bool,
    is_multifile: bool,
}

impl FileHeader {
    pub(super) fn of(text: &str) -> FileHeader {
        static COMMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s:/\*.*?\*/)|//.*"));
        static PACKAGE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^\s*package\s+([\w.`]+)"));
        static JVM_NAME: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"@file\s*:\s*(?:\[[^\]]*)?(?:kotlin\.jvm\.)?\bJvmName\b"));
        let code = COMMENT.replace_all(text, " ");
        FileHeader {
            package: PACKAGE.captures(&code).map(|found| found[1].replace('`', "")).unwrap_or_default(),
            has_jvm_name: JVM_NAME.is_match(&code),
            is_multifile: code.contains("JvmMultifileClass"),
        }
    }
}

/// The facade of a file before and after it gets another name.
pub(super) struct FacadeChange<'a> {
    snapshot: &'a Snapshot,
    from: &'a Path,
    pub package: String,
    pub old: String,
    pub new: String,
}

/// What an occurrence of the old name is, going by what qualifies it.
#[derive(PartialEq, Eq)]
pub(super) enum FacadeMention {
    /// The class's full name.
    Full,
    /// A class of another package.
    Other,
    /// Its package is left out, computed or written in another way.
    Partial,
}

impl<'a> FacadeChange<'a> {
    /// Nothing, if the class keeps its name.
    pub(super) fn of(snapshot: &'a Snapshot, from: &'a Path, to: &Path) -> Option<FacadeChange<'a>> {
        let (change, header) = FacadeChange::by_file_names(snapshot, from, to)?;
        (!header.has_jvm_name).then_some(change)
    }

    /// Whether the file is a part of a multifile class, and would get the name of what may be another part.
    pub(super) fn clashes_as_part(snapshot: &Snapshot, from: &Path, to: &Path) -> bool {
        FacadeChange::by_file_names(snapshot, from, to)
            .is_some_and(|(change, header)| header.is_multifile && change.has_rival(&change.new, true))
    }

    fn by_file_names(snapshot: &'a Snapshot, from: &'a Path, to: &Path) -> Option<(FacadeChange<'a>, FileHeader)> {
        let (old, new) = (class_name(from)?, class_name(to)?);
        let header = FileHeader::of(snapshot.read_path(from).filter(|_| old != new)?.as_str());
        Some((FacadeChange { snapshot, from, package: header.package.clone(), old, new }, header))
    }

    pub(super) fn in_full(&self, name: &str) -> String {
        if self.package.is_empty() { name.to_owned() } else { format!("{}.{name}", self.package) }
    }

    /// Says why the class has to keep its old name, if it does. `holders` are the files with either name.
    pub(super) fn obstacle(&self, holders: &Scan) -> Option<&'static str> {
        let any = |test: &dyn Fn(&File, &str) -> bool| {
            holders.found.iter().any(|file| self.snapshot.read(file).is_ok_and(|text| test(file, text.as_str())))
        };
        if self.has_rival(&self.new, false) || any(&|file, text| self.takes_new_name(file, text)) {
            Some("the file's class would get a name that is taken, so `@file:JvmName` has to keep the old one")
        } else if self.has_rival(&self.old, false) {
            Some("another file's class has the same name, so `@file:JvmName` has to keep it for the callers of both")
        } else if any(&|file, text| self.is_beyond_edits(file, text)) {
            Some("config names the file's class in a way that cannot be edited, so `@file:JvmName` has to keep it")
        } else {
            None
        }
    }

    pub(super) fn mention(&self, text: &str, span: Span) -> FacadeMention {
        let (before, after) = (&text[..span.range().start], &text[span.range().end..]);
        let start = before.trim_end_matches(|c| is_word_char(c) || c == '.');
        let qualifier = before[start.len()..].trim_end_matches('.');
        let is_quoted = before.ends_with(['"', '\'']) && after.starts_with(['"', '\'']);
        match () {
            () if start.ends_with(['$', '}']) || qualifier.starts_with('.') => FacadeMention::Partial,
            () if qualifier == self.package && (is_quoted || !qualifier.is_empty()) => FacadeMention::Full,
            () if qualifier.is_empty() => FacadeMention::Partial,
            () => FacadeMention::Other,
        }
    }

    /// Whether another file's name gives the package this class. Any module counts, as it may share the class path.
    fn has_rival(&self, name: &str, is_part: bool) -> bool {
        let is_namesake = |file: &File| *file.path != *self.from && class_name(&file.path).as_deref() == Some(name);
        let texts =
            self.snapshot.own_files().filter(|file| is_namesake(file)).filter_map(|file| self.snapshot.read(file).ok());
        let mut headers = texts.map(|text| FileHeader::of(text.as_str()));
        headers.any(|header| header.package == self.package && header.has_jvm_name == is_part)
    }

    /// Whether a file has the new name already, where it would meet the class.
    fn takes_new_name(&self, file: &File, text: &str) -> bool {
        let holds = |word: &str| Words::new([word]).occur_in(text.as_bytes());
        is_of_family(file)
            && holds(&self.new)
            && (holds(&self.old) || FileHeader::of(text).package == self.package || text.contains(&self.in_full("*")))
    }

    /// Outside the family's code, a move finds only the full name.
    fn is_beyond_edits(&self, file: &File, text: &str) -> bool {
        let is_prose = file.language.is_none() && Plain::of(&file.path, "") == Plain::Prose;
        let is_partial = |span| self.mention(text, span) == FacadeMention::Partial;
        !is_of_family(file) && !is_prose && Words::new([&self.old]).find(text.as_bytes()).any(is_partial)
    }
}

fn is_of_family(file: &File) -> bool {
    file.language.is_some_and(|language| language.family() == KOTLIN.family())
}

/// The compiler's rule makes `My_utilsKt` of `my-utils.kt`, and `_2dKt` of `2d.kt`.
fn class_name(path: &Path) -> Option<String> {
    let stem = path.file_name()?.to_str()?.strip_suffix(".kt")?;
    let mut chars = stem.chars().map(|c| if c.is_alphabetic() || c.is_ascii_digit() { c } else { '_' });
    let first = chars.next().unwrap_or('_');
    let start = if first.is_ascii_digit() { format!("_{first}") } else { first.to_uppercase().to_string() };
    Some(format!("{start}{}Kt", chars.collect::<String>()))
}
