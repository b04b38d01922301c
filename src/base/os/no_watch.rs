//! Where there is no watch, every question checks every file.

use std::path::Path;

use super::News;
use crate::base::model::{WatchState, Watching};

pub enum Watch {}

impl Watch {
    pub fn new(_: &Path, _: usize) -> Option<Watch> {
        None
    }

    pub fn describe(_: Option<&Watch>, _: usize, _: &[&Path]) -> Watching {
        Watching { state: WatchState::Unsupported, folders: 0, limit: None }
    }

    pub fn admit(&self, _: &Path) {
        match *self {}
    }

    pub fn add(&self, _: &Path) {
        match *self {}
    }

    pub fn news(&mut self) -> News {
        match *self {}
    }
}
