//! A small JSON file of the user's that several processes may change at once.

use std::fs;
use std::io;
use std::marker::PhantomData;
use std::path::PathBuf;

use anyhow::Context;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::base::model::{ErrorKind, Result};
use crate::base::os::{Keeping, write_whole};

/// Readers take no lock and see either the old content or the new. Writers take turns.
pub struct JsonStore<T> {
    path: PathBuf,
    format: u32,
    content: PhantomData<T>,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    content: T,
}

impl<T: Default + Serialize + DeserializeOwned> JsonStore<T> {
    pub fn new(path: PathBuf, format: u32) -> JsonStore<T> {
        JsonStore { path, format, content: PhantomData }
    }

    pub fn read(&self) -> Result<T> {
        self.parse(self.bytes()?.as_deref())
    }

    /// Absent until the file is first written.
    pub fn bytes(&self) -> Result<Option<Vec<u8>>> {
        match fs::read(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            read => Ok(Some(read.with_context(|| format!("cannot read {}", self.path.display()))?)),
        }
    }

    pub fn parse(&self, bytes: Option<&[u8]>) -> Result<T> {
        bytes.map_or_else(|| Ok(T::default()), |bytes| parse_versioned(bytes, self.format, &self.path.display()))
    }

    /// Nothing is written if `change` fails.
    pub fn update<R>(&self, change: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
        let _turn = self.lock()?;
        let mut content = self.read()?;
        let outcome = change(&mut content)?;
        write_whole(&self.path, &to_versioned(&content, self.format), Keeping::Durable)
            .with_context(|| format!("cannot write {}", self.path.display()))?;
        Ok(outcome)
    }

    /// Keeps writers out until the file that it returns is dropped.
    pub fn lock(&self) -> Result<fs::File> {
        let lock = || {
            fs::create_dir_all(self.path.parent().unwrap_or(&self.path))?;
            let lock = fs::File::create(self.path.with_extension("lock"))?;
            lock.lock().map(|()| lock)
        };
        Ok(lock().with_context(|| format!("cannot lock {}", self.path.display()))?)
    }
}

/// `content` as JSON, with the number of its format beside its fields.
pub fn to_versioned(content: &impl Serialize, format: u32) -> Vec<u8> {
    serde_json::to_vec_pretty(&Versioned { format, content }).expect("stored data has only strings as keys")
}

/// The version is read first, since a newer format may not parse as this one.
pub fn parse_versioned<T: DeserializeOwned>(bytes: &[u8], known: u32, what: &dyn std::fmt::Display) -> Result<T> {
    #[derive(Deserialize)]
    struct Version {
        format: u32,
    }
    let damaged = |why| ErrorKind::Failure.because(format!("{what} is damaged ({why}); repair or delete it"));
    let Version { format } = serde_json::from_slice(bytes).map_err(damaged)?;
    if format > known {
        return Err(ErrorKind::Refused.because(format!("{what} was written by a newer symnav; upgrade to read it")));
    }
    serde_json::from_slice(bytes).map_err(damaged)
}
