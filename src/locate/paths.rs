//! Finds the file or folder that a user's path names.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::gaps;
use crate::base::model::{Error, ErrorKind, Result, some_of};
use crate::query::Query;
use crate::resolve::Source;
use crate::workspace::{File, Repo};

/// The real path of `path`, which is absolute, or relative to the asker's folder or a repo, or starts with `repo//`.
pub fn path_named(query: &Query, path: &str) -> Result<PathBuf> {
    let snapshot = query.snapshot;
    let in_repo = |repo: &Repo| Some(repo.root.join(path.strip_prefix(&repo.name)?.strip_prefix("//")?));
    let real = |place: PathBuf| {
        let is_listed = |real: &Path| {
            snapshot.file(real).is_some()
                || (snapshot.holds_path(real) && !snapshot.files_under(real).is_empty())
                || real == snapshot.root
        };
        let real = dunce::canonicalize(&place).ok().filter(|it| query.request.confined_to.is_none() || is_listed(it));
        real.or_else(|| Some(snapshot.file(&place)?.path.to_path_buf()))
    };
    let near = [query.dir, &snapshot.repo_of(query.dir).root, &snapshot.root].map(|dir| dir.join(path));
    let mut found = Vec::from_iter(snapshot.repos().filter_map(in_repo).chain(near).find_map(real));
    if found.is_empty() {
        let roots = snapshot.repos().map(|repo| &repo.root);
        found.extend(roots.filter_map(|root| real(root.join(path))).collect::<BTreeSet<_>>());
        if found.iter().any(|it| it.starts_with(&snapshot.root)) {
            found.retain(|it| it.starts_with(&snapshot.root));
        }
    }
    if found.len() > 1 {
        let ids = some_of(found.iter().map(|it| query.show.file_id(it)));
        return Err(ErrorKind::Ambiguous.because(format!("several repos have {path}; write one of {ids}")));
    }
    let Some(real) = found.pop() else {
        let same_name = snapshot.own_files().filter(|file| file.path.file_name() == Path::new(path).file_name());
        let hint = some_of(same_name.map(|file| snapshot.display(&file.path)));
        let hint = if hint.is_empty() { hint } else { format!("; did you mean {hint}?") };
        return Err(ErrorKind::NotFound.because(format!("there is no file {path}{hint}")));
    };
    // Ids of a dependency's symbols hold absolute paths. Any other way out of the workspace is a mistake.
    if !snapshot.holds_path(&real) && !path.ends_with(&*real.to_string_lossy()) {
        return Err(unreadable(path, "it is outside the workspace"));
    }
    Ok(real)
}

pub fn file_named(query: &Query, path: &str) -> Result<Arc<File>> {
    let real = path_named(query, path)?;
    query
        .snapshot
        .file(&real)
        .cloned()
        .or_else(|| File::foreign(&real).map(Arc::new))
        .ok_or_else(|| unreadable(path, "it is not a file"))
}

/// A file's name is enough, if no other file has it.
pub fn source_named(query: &Query, path: &str) -> Result<Arc<Source>> {
    let only_namesake = |error: Error| {
        let mut namesakes = query.snapshot.own_files().filter(|file| file.name() == path);
        namesakes
            .next()
            .filter(|_| error.kind == ErrorKind::NotFound && namesakes.next().is_none())
            .cloned()
            .ok_or(error)
    };
    let source = query
        .resolver
        .load(&file_named(query, path).or_else(only_namesake)?, None)
        .map_err(|why| unreadable(path, &why))?;
    if source.language.is_some() {
        return Ok(source);
    }
    if query.servers.outliner(&source).is_none() {
        return Err(unreadable(path, "symnav has no grammar for its language"));
    }
    query.scope.serve_in(source.path());
    let source = query.servers.outlined(vec![source]).remove(0);
    if !query.servers.serves(&source) {
        return Err(unreadable(path, &format!("symnav has no grammar for its language{}", gaps(query))));
    }
    Ok(source)
}

fn unreadable(path: &str, why: &str) -> Error {
    ErrorKind::Refused.because(format!("cannot look into {path}: {why}"))
}
