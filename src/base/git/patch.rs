//! Works out both sides of each file in a patch, whether it has been applied or not.

use std::collections::BTreeMap;

use diffy::patch_set::{FileOperation, FilePatch, ParseOptions, PatchSet};

use crate::base::model::{ErrorKind, Result};

pub const MAX_PATCH_BYTES: usize = 64 << 20;

/// A file before and after. A side is absent where the file does not exist.
#[derive(Default)]
pub struct PatchedFile {
    pub old: Option<Vec<u8>>,
    pub new: Option<Vec<u8>>,
    /// What it is, if it has no text to compare.
    pub opaque: Option<&'static str>,
}

/// `read` gives the file at a path in the working tree.
pub fn patched_files(patch: &[u8], read: &dyn Fn(&str) -> Option<Vec<u8>>) -> Result<BTreeMap<String, PatchedFile>> {
    let malformed = |why: &dyn std::fmt::Display| {
        ErrorKind::Usage.because(format!("that is not a patch ({why}); pass what `git diff` prints"))
    };
    if patch.len() > MAX_PATCH_BYTES {
        return Err(ErrorKind::Refused
            .because(format!("a patch is at most {} MiB; compare two commits instead", MAX_PATCH_BYTES >> 20)));
    }
    let patch = without_carriage_returns(&without_colour(patch));
    if patch.trim_ascii().is_empty() {
        return Ok(BTreeMap::new());
    }
    let is_git = patch.starts_with(b"diff --git ") || memchr::memmem::find(&patch, b"\ndiff --git ").is_some();
    let options = if is_git { ParseOptions::gitdiff() } else { ParseOptions::unidiff() };
    let files: Vec<_> =
        PatchSet::parse_bytes(&patch, options).collect::<Result<_, _>>().map_err(|why| malformed(&why))?;
    if files.is_empty() {
        return Err(malformed(&"it names no file"));
    }
    let says_nothing = |file: &FilePatch<'_, [u8]>| {
        matches!(file.operation(), FileOperation::Modify { .. })
            && file.old_mode() == file.new_mode()
            && file.patch().as_text().is_some_and(|it| it.hunks().is_empty())
    };
    if files.iter().any(says_nothing) {
        return Err(malformed(&"a file in it has no hunk"));
    }
    let read = |path: &str| read(path).map(|bytes| without_carriage_returns(&bytes));
    let special = special_files(&patch);
    let fit = |backwards: bool| {
        let mut patches: Vec<_> = files.iter().collect();
        patches[..if backwards { files.len() } else { 0 }].reverse();
        apply(&patches, backwards, &special, &read)
    };
    // Lines that are only put in fit anywhere, so the way that has more lines to find goes first.
    let hunks = || files.iter().filter_map(|it| it.patch().as_text()).flat_map(diffy::Patch::hunks);
    let grows = hunks().map(|it| it.new_range().len()).sum::<usize>() >= hunks().map(|it| it.old_range().len()).sum();
    fit(grows).or_else(|_| fit(!grows)).map_err(|path| {
        ErrorKind::Refused.because(format!(
            "the patch does not fit {path}, applied or not; check out the commit that it was made from"
        ))
    })
}

/// The `diff --git` line of each link and submodule, with which of them it is. Their hunks are no file's text.
fn special_files(patch: &[u8]) -> Vec<(String, &'static str)> {
    let (text, mut head, mut found) = (String::from_utf8_lossy(patch), "", Vec::new());
    for line in text.lines() {
        let has_mode = ["index ", "new file mode ", "deleted file mode "].iter().any(|it| line.starts_with(it));
        match line.rsplit(' ').next() {
            _ if line.starts_with("diff --git ") => head = line,
            Some("120000") if has_mode => found.push((head.to_owned(), "a link")),
            Some("160000") if has_mode => found.push((head.to_owned(), "a submodule")),
            _ => {}
        }
    }
    found
}

/// Fails with the path that does not fit.
fn apply(
    patches: &[&FilePatch<'_, [u8]>],
    backwards: bool,
    special: &[(String, &'static str)],
    read: &dyn Fn(&str) -> Option<Vec<u8>>,
) -> Result<BTreeMap<String, PatchedFile>, String> {
    let mut files: BTreeMap<String, PatchedFile> = BTreeMap::new();
    for patch in patches {
        let (mut from, mut to) = paths(patch.operation(), read);
        let is_copy = patch.operation().is_copy();
        if backwards {
            (from, to) = (to, from.filter(|_| !is_copy));
        }
        let is_its_head = |head: &str, path: &String| {
            head.strip_suffix(path).is_some_and(|it| it.trim_end_matches("b/").ends_with(' '))
        };
        let opaque = special.iter().find(|(head, _)| from.iter().chain(&to).any(|path| is_its_head(head, path)));
        let opaque = opaque.map(|(_, what)| *what).or(patch.patch().is_binary().then_some("binary"));
        for path in from.iter().chain(&to) {
            let sides =
                files.entry(path.clone()).or_insert_with(|| PatchedFile { old: read(path), new: read(path), opaque });
            sides.opaque = sides.opaque.or(opaque);
        }
        let Some(hunks) = patch.patch().as_text().filter(|_| opaque.is_none()) else { continue };
        let before = from.as_ref().map(|path| files[path].new.clone().ok_or(path)).transpose()?.unwrap_or_default();
        let named = || from.clone().or(to.clone()).unwrap_or_default();
        let after =
            if backwards { diffy::apply_bytes(&before, &hunks.reverse()) } else { diffy::apply_bytes(&before, hunks) };
        let after = after.map_err(|_| named())?;
        if to != from && to.as_ref().map_or(!after.is_empty() && !is_copy, |path| files[path].new.is_some()) {
            return Err(named());
        }
        for (path, content) in [(from.filter(|_| backwards || !is_copy), None), (to, Some(after))] {
            path.map(|path| files.entry(path).and_modify(|it| it.new = content));
        }
    }
    for sides in files.values_mut().filter(|_| backwards) {
        std::mem::swap(&mut sides.old, &mut sides.new);
    }
    Ok(files)
}

/// The paths before and after, without the prefixes that git puts on them unless told not to.
fn paths(operation: &FileOperation<[u8]>, read: &dyn Fn(&str) -> Option<Vec<u8>>) -> (Option<String>, Option<String>) {
    let whole = |path: &[u8]| String::from_utf8_lossy(path).into_owned();
    let bare = |path: &[u8]| {
        let path = whole(path);
        let rest = path
            .split_once('/')
            .filter(|(prefix, rest)| read(&path).is_none() && (prefix.len() == 1 || read(rest).is_some()));
        rest.map_or(path.clone(), |(_, rest)| rest.to_owned())
    };
    match operation {
        FileOperation::Delete(path) => (Some(bare(path)), None),
        FileOperation::Create(path) => (None, Some(bare(path))),
        FileOperation::Modify { original, modified } => {
            let path = [modified, original].map(|it| bare(it)).into_iter().find(|it| read(it).is_some());
            let path = path.unwrap_or_else(|| bare(modified));
            (Some(path.clone()), Some(path))
        }
        FileOperation::Rename { from, to } | FileOperation::Copy { from, to } => (Some(whole(from)), Some(whole(to))),
    }
}

/// Mail and Windows shells change line ends, and no answer depends on them.
fn without_carriage_returns(bytes: &[u8]) -> Vec<u8> {
    let is_kept = |(at, byte): &(usize, &u8)| **byte != b'\r' || bytes.get(at + 1) != Some(&b'\n');
    bytes.iter().enumerate().filter(is_kept).map(|(_, byte)| *byte).collect()
}

/// Also reads a patch that a Windows shell saved as UTF-16, or an editor with a byte order mark.
fn without_colour(patch: &[u8]) -> Vec<u8> {
    static COLOUR: std::sync::LazyLock<regex::bytes::Regex> =
        std::sync::LazyLock::new(|| regex::bytes::Regex::new(r"\x1b\[[0-9;]*m").expect("the pattern is a constant"));
    if crate::base::text::is_utf16(patch) || patch.starts_with(b"\xef\xbb\xbf") {
        return without_colour(crate::base::text::decode(patch).trim_start_matches('\u{feff}').as_bytes());
    }
    if patch.starts_with(b"\x1b[") { COLOUR.replace_all(patch, &b""[..]).into_owned() } else { patch.to_vec() }
}
