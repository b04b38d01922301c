//! Writes a file so that a reader sees all of it or none.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use super::{create_private, sync_folder};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keeping {
    /// Only its owner can read it, and a crash of the machine may lose it.
    Cached,
    /// Only its owner can read it, and it survives a crash.
    Durable,
    /// It has the user's usual mode, a crash leaves no part of it, and it never takes the place of another file.
    NewForUser,
}

/// Makes the file's folder if there is none.
pub fn write_whole(path: &Path, content: &[u8], keeping: Keeping) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let is_for_user = keeping == Keeping::NewForUser;
    let create = |path: &Path| if is_for_user { File::create_new(path) } else { create_private(path) };
    let mut staged = tempfile::Builder::new().prefix(".symnav-").make_in(folder, create)?;
    staged.as_file_mut().write_all(content)?;
    if keeping != Keeping::Cached {
        staged.as_file().sync_all()?;
    }
    if is_for_user { staged.persist_noclobber(path) } else { staged.persist(path) }?;
    if keeping == Keeping::Durable { sync_folder(folder) } else { Ok(()) }
}
