//! The checkouts that the user has added to every workspace.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Home, JsonStore};

#[derive(Default, Serialize, Deserialize)]
pub struct Registry {
    pub repos: Vec<Registered>,
}

#[derive(Serialize, Deserialize)]
pub struct Registered {
    pub name: String,
    pub path: PathBuf,
    #[serde(default)]
    pub groups: BTreeSet<String>,
}

impl Registry {
    pub fn json_store(home: &Home) -> JsonStore<Registry> {
        JsonStore::new(home.data().join("repos.json"), 1)
    }
}
