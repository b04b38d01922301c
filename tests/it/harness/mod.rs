//! What the tests share: throwaway projects, an MCP client, and real and scripted servers.

mod answer;
mod client;
mod compiled;
mod mode;
mod on_request;
pub(crate) mod processes;
mod project;
mod sample;
mod scripted;
mod search;
mod toolchains;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub(crate) use answer::{Answer, Certainty, Failure, Gap, Site};
pub(crate) use client::Client;
pub(crate) use compiled::with_each_quick_build;
pub(crate) use project::{Output, Project};
pub(crate) use sample::{PYTHON, SERVED, Server, TYPESCRIPT, with_each_server};
pub(crate) use scripted::Scripted;

/// The `timeout` of a query that should finish, in seconds. It is generous because the tests
/// compete for the machine, and none of them is about speed.
pub(crate) const QUERY_TIMEOUT: u64 = 60;

/// How long to wait for a signal before calling it a hang.
pub(crate) const PATIENCE: Duration = Duration::from_secs(QUERY_TIMEOUT + 30);

/// Resolves a path against the root of symnav's own repository.
pub(crate) fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}
