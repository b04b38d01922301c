//! The list of workspaces whose config and code the user lets symnav act on.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};

use super::Home;
use crate::model::Result;

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Trusted {
    format: u32,
    #[serde(default)]
    roots: BTreeSet<PathBuf>,
}

pub fn is_trusted(home: &Home, root: &Path) -> Result<bool> {
    Ok(read(&file(home))?.roots.contains(root))
}

pub fn set_trust(home: &Home, root: &Path, trusted: bool) -> Result<()> {
    let path = file(home);
    let update = || -> anyhow::Result<()> {
        fs::create_dir_all(home.data())?;
        let lock = fs::File::create(path.with_extension("lock"))?;
        lock.lock()?;
        let mut list = read(&path)?;
        list.roots.retain(|known| known != root);
        list.roots.extend(trusted.then(|| root.to_owned()));
        let staged = path.with_extension("new");
        fs::write(&staged, serde_json::to_vec_pretty(&list)?)?;
        fs::File::open(&staged)?.sync_all()?;
        Ok(fs::rename(staged, &path)?)
    };
    Ok(update().with_context(|| format!("cannot update {}", path.display()))?)
}

fn file(home: &Home) -> PathBuf {
    home.data().join("trust.json")
}

fn read(path: &Path) -> anyhow::Result<Trusted> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
            return Ok(Trusted { format: FORMAT, roots: BTreeSet::new() });
        }
        other => other.with_context(|| format!("cannot read {}", path.display()))?,
    };
    let list: Trusted = serde_json::from_slice(&bytes)
        .with_context(|| format!("{} is damaged; delete it and run `symnav trust` again", path.display()))?;
    ensure!(list.format <= FORMAT, "{} was written by a newer symnav; upgrade to read it", path.display());
    Ok(list)
}
