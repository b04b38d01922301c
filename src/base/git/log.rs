//! Reads the latest commits, with their messages and the files that they changed.

use super::command::output_of;
use super::{Difference, Git, common_directory};
use crate::base::text::decode;

/// None of the user's settings may change how the log is written.
const LOG: &str = "log --no-walk=unsorted --root --raw -z --no-abbrev --find-renames=100% --diff-merges=first-parent \
    --no-show-signature --no-notes --no-color --no-relative --encoding=UTF-8 --format=%H%x00%as%x00%aN%x00%B";

pub struct Logged {
    pub id: String,
    pub date: String,
    pub author: String,
    pub message: String,
    /// For a merge, what it brought to its first parent.
    pub files: Vec<Difference>,
}

impl Git<'_> {
    /// The ids of up to `count` commits from `head` back, the latest first.
    pub fn latest(self, head: &str, count: usize) -> anyhow::Result<Vec<String>> {
        let listed = self.line(&["rev-list", &format!("--max-count={count}"), head, "--"])?;
        Ok(listed.lines().map(str::to_owned).collect())
    }

    pub fn log(self, ids: &[&str]) -> anyhow::Result<Vec<Logged>> {
        let args: Vec<_> = LOG.split_whitespace().chain(ids.iter().copied()).chain(["--"]).collect();
        // A clone without trees would fetch them, one commit at a time.
        let output = output_of(self.offline()?, &args)?;
        let mut fields = output.split(|it| *it == 0).map(decode).peekable();
        let commit = || {
            let (id, date, author, message) = (fields.next()?, fields.next()?, fields.next()?, fields.next()?);
            let mut files = Vec::new();
            while let Some(header) = fields.next_if(|it| it.trim_start().starts_with(':')) {
                let [old_mode, new_mode, old, new, status] = header.split_whitespace().collect::<Vec<_>>()[..] else {
                    return None;
                };
                let blob =
                    |mode: &str, id: &str| mode.trim_start_matches(':').starts_with("100").then(|| id.to_owned());
                if status.starts_with(['R', 'C']) {
                    files.push(Difference { path: fields.next()?, ..Difference::default() });
                }
                let (old, new) = (blob(old_mode, old), blob(new_mode, new));
                files.push(Difference { path: fields.next()?, old, new, ..Difference::default() });
            }
            Some(Logged { id: id.trim().to_owned(), date, author, message, files })
        };
        Ok(std::iter::from_fn(commit).collect())
    }

    /// Whether the clone leaves older files on its remote until they are asked for.
    pub fn is_partial(self) -> bool {
        let packs = common_directory(self.root).and_then(|it| std::fs::read_dir(it.join("objects/pack")).ok());
        packs.into_iter().flatten().flatten().any(|pack| pack.path().extension().is_some_and(|it| it == "promisor"))
    }
}
