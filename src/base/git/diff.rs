//! Which files differ between two commits, or between one and the working tree.
//!
//! Only plumbing is run, whose output no config can change.

use std::collections::BTreeMap;

use super::{Git, directory};
use crate::base::model::{ErrorKind, Result};

/// The two sides of a comparison.
pub struct Range {
    /// Absent in a repo that has no commit yet.
    pub base: Option<String>,
    /// Absent for the working tree.
    pub head: Option<String>,
}

#[derive(Default)]
pub struct Difference {
    pub path: String,
    /// The id of the blob on each side that has one. A file in the working tree has none.
    pub old: Option<String>,
    pub new: Option<String>,
    pub is_submodule: bool,
    pub is_link: bool,
    pub mode_changed: bool,
}

impl Git<'_> {
    /// Reads `REV`, `A..B` or `A...B`. With nothing, it is the working tree against `HEAD`.
    pub fn range(self, text: Option<&str>) -> Result<Range> {
        let commit = |revision: &str| self.commit(if revision.is_empty() { "HEAD" } else { revision }).map(|it| it.id);
        let Some(text) = text else { return Ok(Range { base: commit("").ok(), head: None }) };
        if let Some((left, right)) = text.split_once("...") {
            let (a, b) = (commit(left)?, commit(right)?);
            let base = self.line(&["merge-base", &a, &b]).map_err(|_| {
                let remedy = if self.is_shallow() {
                    "this clone is shallow, so run `git fetch --unshallow`"
                } else {
                    "use `..` to compare them as they are"
                };
                ErrorKind::NotFound.because(format!("the two sides of `{text}` have no commit in common; {remedy}"))
            })?;
            return Ok(Range { base: Some(base), head: Some(b) });
        }
        Ok(match text.split_once("..") {
            Some((left, right)) => Range { base: Some(commit(left)?), head: Some(commit(right)?) },
            None => Range { base: Some(commit(text)?), head: None },
        })
    }

    /// Against the working tree, a file that was merely touched is listed too. A submodule is listed only if it
    /// is at another commit.
    pub fn differences(self, range: &Range) -> Result<Vec<Difference>> {
        // To look inside a submodule, git would run there with the filters that the submodule sets.
        let options = ["--raw", "-z", "--no-renames", "--no-abbrev", "--ignore-submodules=dirty"];
        let listing = match range {
            Range { base: Some(base), head: Some(head) } => {
                self.run(&[&["diff-tree", "-r"], &options[..], &[base, head, "--"]].concat())?
            }
            Range { base: Some(base), head: None } => {
                self.run_unfiltered(&[&["diff-index"], &options[..], &[base, "--"]].concat())?
            }
            Range { base: None, .. } => Vec::new(),
        };
        let listing = String::from_utf8_lossy(&listing);
        let fields: Vec<_> = listing.split_terminator('\0').collect();
        let mut found: BTreeMap<_, _> =
            fields.chunks_exact(2).filter_map(|it| Some((it[1].to_owned(), raw(it[0], it[1])?))).collect();
        if range.head.is_none() {
            self.check_settled()?;
            let cached = if range.base.is_none() { "--cached" } else { "--others" };
            let untracked = self.run(&["ls-files", "-z", "--others", cached, "--exclude-standard"])?;
            // A name that ends in a slash is a repo of its own.
            for path in String::from_utf8_lossy(&untracked).split_terminator('\0').filter(|it| !it.ends_with('/')) {
                found
                    .entry(path.to_owned())
                    .or_insert_with(|| Difference { path: path.to_owned(), ..Difference::default() });
            }
        }
        Ok(found.into_values().collect())
    }

    /// Refuses a working tree that is halfway between two commits.
    fn check_settled(self) -> Result<()> {
        let is_merging = directory(self.root).is_some_and(|dir| dir.join("MERGE_HEAD").exists());
        if is_merging || !self.run(&["ls-files", "--unmerged"])?.is_empty() {
            return Err(ErrorKind::Refused.because(format!(
                "a merge is in progress in {}; resolve and commit it, or run `git merge --abort`, or compare two commits with `--diff A...B`",
                self.root.display()
            )));
        }
        Ok(())
    }
}

/// Reads `:MODE MODE ID ID STATUS`.
fn raw(details: &str, path: &str) -> Option<Difference> {
    let [old_mode, new_mode, old, new, _] = details.trim_start_matches(':').split(' ').collect::<Vec<_>>()[..] else {
        return None;
    };
    let modes = [old_mode, new_mode];
    let id = |id: &str| Some(id.to_owned()).filter(|id| id.bytes().any(|digit| digit != b'0'));
    Some(Difference {
        path: path.to_owned(),
        old: id(old),
        new: id(new),
        is_submodule: modes.contains(&"160000"),
        is_link: modes.contains(&"120000"),
        mode_changed: old_mode != new_mode && !modes.contains(&"000000"),
    })
}
