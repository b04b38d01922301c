//! Writes a file's change as git would.

use std::ops::Range;

use crate::base::model::{DiffHunk, FileChange};
use crate::base::text::{Hunk, exact_hunks};

/// A page ends only between two pieces of a hunk.
const LINES_PER_PIECE: usize = 20;
const CONTEXT: u32 = 2;

/// One side of a change.
#[derive(Clone, Copy)]
pub struct DiffSide<'a> {
    /// From the root that the diff applies in.
    pub path: &'a str,
    pub text: &'a str,
    /// The same lines as the diff may show them.
    pub shown: &'a str,
}

/// A move with no edit has one hunk with no text.
pub fn hunks(old: DiffSide, new: DiffSide, change: Option<FileChange>) -> Vec<DiffHunk> {
    let (from, to) = (old.path, new.path);
    let (a, b) = (quote(&format!("a/{from}")), quote(&format!("b/{to}")));
    let fate = match change {
        Some(FileChange::Created) => "new file mode 100644\n".to_owned(),
        Some(FileChange::Deleted) => "deleted file mode 100644\n".to_owned(),
        None if from == to => String::new(),
        None => format!("rename from {}\nrename to {}\n", quote(from), quote(to)),
    };
    let header = format!("diff --git {a} {b}\n{fate}");
    if old.text == new.text {
        return vec![DiffHunk { header, is_first_of_file: true, text: String::new() }];
    }
    // Git ends a name that has a space with a tab.
    let [a, b] = [a, b].map(|name| if name.contains(' ') && !name.starts_with('"') { name + "\t" } else { name });
    let or_none = |name, absent| if change == Some(absent) { "/dev/null".to_owned() } else { name };
    let (a, b) = (or_none(a, FileChange::Created), or_none(b, FileChange::Deleted));
    let header = format!("{header}--- {a}\n+++ {b}\n");
    let [old_lines, new_lines] = [old, new].map(|side| Vec::from_iter(side.shown.split_inclusive('\n')));
    let changes = exact_hunks(old.text, new.text);
    let pieces = changes.chunk_by(|a, b| b.old.start - a.old.end <= 2 * CONTEXT).flat_map(|near| {
        let lines = with_context(near, &old_lines, &new_lines);
        lines.chunks(LINES_PER_PIECE).map(<[String]>::concat).collect::<Vec<_>>()
    });
    pieces
        .enumerate()
        .map(|(index, text)| DiffHunk { header: header.clone(), is_first_of_file: index == 0, text })
        .collect()
}

/// The lines of one hunk, which holds these changes.
fn with_context(changes: &[Hunk], old: &[&str], new: &[&str]) -> Vec<String> {
    let (first, last) = (&changes[0], &changes[changes.len() - 1]);
    let (above, below) = (first.old.start.min(CONTEXT), (old.len() as u32 - last.old.end).min(CONTEXT));
    let (old_range, new_range) =
        (first.old.start - above..last.old.end + below, first.new.start - above..last.new.end + below);
    let mut lines = vec![format!("@@ -{} +{} @@\n", numbers(&old_range), numbers(&new_range))];
    let mut add = |sign: char, side: &[&str], range: Range<u32>| {
        lines.extend(side[range.start as usize..range.end as usize].iter().map(|line| signed(sign, line)));
    };
    let mut done = old_range.start;
    for change in changes {
        add(' ', old, done..change.old.start);
        add('-', old, change.old.clone());
        add('+', new, change.new.clone());
        done = change.old.end;
    }
    add(' ', old, done..old_range.end);
    lines
}

fn numbers(lines: &Range<u32>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => lines.end.to_string(),
        length => format!("{},{length}", lines.start + 1),
    }
}

fn signed(sign: char, line: &str) -> String {
    format!("{sign}{line}{}", if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" })
}

fn quote(path: &str) -> String {
    let is_special = |c: char| c.is_ascii_control() || c == '"' || c == '\\';
    if !path.contains(is_special) {
        return path.to_owned();
    }
    let escaped: String =
        path.chars().map(|c| if is_special(c) { format!("\\{:03o}", u32::from(c)) } else { c.to_string() }).collect();
    format!("\"{escaped}\"")
}
