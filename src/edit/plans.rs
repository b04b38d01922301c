//! Plans on disk, so that any process can apply one by its id.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use serde::{Deserialize, Serialize};

use super::{Edits, hash};
use crate::base::config::{Home, parse_versioned, to_versioned};
use crate::base::model::{EditedFile, ErrorKind, Result};
use crate::base::os::{Keeping, write_whole};
use crate::base::text::shorten;

const FORMAT: u32 = 1;
const LIFETIME: Duration = Duration::from_hours(24);
const ID_LENGTH: usize = 12;

#[derive(Serialize, Deserialize)]
pub struct StoredPlan {
    pub title: String,
    /// The workspace that it was made in.
    pub root: PathBuf,
    /// The roots of the repos that it writes in, in order.
    pub repos: Vec<PathBuf>,
    pub blockers: Vec<String>,
    pub files: Vec<EditedFile>,
    pub writes: Vec<Write>,
    /// Each from where, to where. They happen after the writes.
    pub moves: Vec<(PathBuf, PathBuf)>,
    /// The new files with their texts, and the hashes of those that go.
    #[serde(default)]
    pub created: BTreeMap<PathBuf, String>,
    #[serde(default)]
    pub removed: BTreeMap<PathBuf, String>,
    /// The hashes of the files that are moved and not edited.
    pub carried: BTreeMap<PathBuf, String>,
    /// The names whose uses it rests on, and a hash of the lines that held them in each file.
    pub words: BTreeSet<String>,
    pub watched: BTreeMap<PathBuf, String>,
}

#[derive(Serialize, Deserialize)]
pub struct Write {
    pub path: PathBuf,
    /// The hashes of the file's bytes.
    pub before: String,
    pub after: String,
    pub edits: Edits,
}

pub struct Plans(PathBuf);

impl Plans {
    pub fn of(home: &Home) -> Plans {
        Plans(home.data().join("plans"))
    }

    /// Returns its id, which is the same for the same plan.
    pub fn save(&self, plan: &StoredPlan) -> Result<String> {
        let moved = plan.moves.iter().flat_map(|(from, to)| [from, to]).chain(plan.carried.keys());
        let written = plan.writes.iter().map(|it| &it.path);
        let mut paths = plan.watched.keys().chain(moved).chain(written).chain([&plan.root]);
        if let Some(path) = paths.find(|it| it.to_str().is_none()) {
            return Err(
                ErrorKind::Refused.because(format!("the path {} is not valid UTF-8; rename it first", path.display()))
            );
        }
        let bytes = to_versioned(plan, FORMAT);
        let id = hash(&bytes)[..ID_LENGTH].to_owned();
        for old in fs::read_dir(&self.0).into_iter().flatten().flatten().filter(|it| is_expired(&it.path())) {
            fs::remove_file(old.path()).ok();
        }
        write_whole(&self.0.join(format!("{id}.json")), &bytes, Keeping::Cached)
            .with_context(|| format!("cannot save the plan in {}", self.0.display()))?;
        Ok(id)
    }

    pub fn load(&self, id: &str) -> Result<StoredPlan> {
        let path = self.0.join(format!("{id}.json"));
        let bytes = (id.len() == ID_LENGTH && id.bytes().all(|it| it.is_ascii_hexdigit()))
            .then(|| fs::read(&path).ok())
            .flatten();
        match bytes {
            Some(_) if is_expired(&path) => {
                Err(ErrorKind::NotFound.because(format!("the plan {id} has expired; ask for it again")))
            }
            // The id is all that the asker has of what was shown.
            Some(bytes) if !hash(&bytes).starts_with(id) => {
                Err(ErrorKind::Refused.because(format!("the plan {id} is damaged; ask for it again")))
            }
            Some(bytes) => parse_versioned(&bytes, FORMAT, &path.display()),
            None => Err(ErrorKind::NotFound
                .because(format!("there is no plan `{}`; it may have expired, so ask for it again", shorten(id, 40)))),
        }
    }
}

fn is_expired(path: &std::path::Path) -> bool {
    fs::metadata(path).and_then(|it| it.modified()).is_ok_and(|it| it.elapsed().is_ok_and(|age| age > LIFETIME))
}
