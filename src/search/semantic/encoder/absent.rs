//! What a build without the feature `semantic` has in place of a model.

use std::path::{Path, PathBuf};

use anyhow::anyhow;

use crate::base::model::Environment;

const ABSENT: &str = "this symnav was built without the feature `semantic`, so it can only use an endpoint";

pub enum Encoder {}

impl Encoder {
    pub fn load(_: &Path) -> anyhow::Result<Encoder> {
        Err(anyhow!(ABSENT))
    }

    pub fn encode(&self, _: &str) -> anyhow::Result<Vec<f32>> {
        match *self {}
    }
}

pub fn fetch(_: &str, _: &Environment, _: &(dyn Fn() + Sync)) -> impl Future<Output = anyhow::Result<PathBuf>> {
    std::future::ready(Err(anyhow!(ABSENT)))
}
