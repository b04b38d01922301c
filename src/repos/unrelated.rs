//! Remembers which repos had nothing to do with a workspace. One of those is not missed once it is gone, though
//! nothing can be read of it any more.

use std::collections::BTreeSet;
use std::fs;

use super::Relations;
use crate::base::config::Home;

/// The names of the repos that are gone, and were unrelated when they were last seen.
pub fn gone(relations: &Relations, home: &Home) -> BTreeSet<String> {
    let snapshot = &relations.resolver.snapshot;
    let folder = home.cache("unrelated", &snapshot.root);
    let file = folder.join("names.json");
    let known: BTreeSet<String> =
        fs::read(&file).ok().and_then(|it| serde_json::from_slice(&it).ok()).unwrap_or_default();
    let gone: BTreeSet<_> =
        snapshot.absent().iter().map(|it| it.repo.clone()).filter(|it| known.contains(it)).collect();
    let names: BTreeSet<_> = relations.unrelated().map(|repo| repo.name.clone()).chain(gone.iter().cloned()).collect();
    if names != known {
        // Without the file, a repo that is gone is a gap.
        fs::create_dir_all(&folder).and_then(|()| fs::write(&file, serde_json::to_vec(&names)?)).ok();
    }
    gone
}
