//! Finds the innermost of some folders that a path is in.

use std::path::{MAIN_SEPARATOR, Path};

use rustc_hash::FxHashMap;

/// It compares bytes, since this is asked several times for each use of a symbol and taking paths apart was
/// then a third of the time. So no path may have `.`, `..` or a doubled separator within a root.
#[derive(Debug)]
pub struct Roots<T> {
    by_bytes: FxHashMap<Box<[u8]>, T>,
    /// Of the roots, each once and the longest first.
    lengths: Vec<usize>,
}

impl<T> Roots<T> {
    /// With the length of that root.
    pub fn around(&self, path: &Path) -> Option<(&T, usize)> {
        let path = path.as_os_str().as_encoded_bytes();
        self.lengths.iter().find_map(|&length| {
            let (root, rest) = path.split_at_checked(length)?;
            let is_whole = rest.first().is_none_or(|&it| char::from(it) == MAIN_SEPARATOR);
            Some((is_whole.then(|| self.by_bytes.get(root))??, length))
        })
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.by_bytes.values()
    }
}

impl<P: AsRef<Path>, T> FromIterator<(P, T)> for Roots<T> {
    fn from_iter<I: IntoIterator<Item = (P, T)>>(roots: I) -> Roots<T> {
        let bytes = |root: &Path| {
            let bytes = root.as_os_str().as_encoded_bytes();
            Box::from(bytes.strip_suffix(&[MAIN_SEPARATOR as u8]).unwrap_or(bytes))
        };
        let by_bytes: FxHashMap<Box<[u8]>, T> =
            roots.into_iter().map(|(root, it)| (bytes(root.as_ref()), it)).collect();
        let lengths: std::collections::BTreeSet<_> = by_bytes.keys().map(|it| it.len()).collect();
        Roots { by_bytes, lengths: lengths.into_iter().rev().collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_belongs_to_the_innermost_root_and_not_to_one_that_only_starts_alike() {
        let roots: Roots<_> = [("/a", 1), ("/a/b", 2), ("/", 0)].into_iter().collect();
        let found = ["/a", "/a/bc/d", "/a/b/c", "/ab"].map(|path| roots.around(path.as_ref()).map(|(it, _)| *it));
        assert_eq!(found, [1, 1, 2, 0].map(Some));
    }
}
