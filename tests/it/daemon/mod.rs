//! The daemon that all of a user's clients share.

mod limits;
mod parity;
mod sharing;
mod starting;

use std::ops::Deref;
use std::path::PathBuf;
use std::process::Command;

use serde::Deserialize;

use crate::harness::{Output, Project, Server};

/// A project whose commands use a daemon. Dropping it stops that.
pub(crate) struct Shared(Project);

#[derive(Debug, Deserialize)]
struct Status {
    pid: u32,
    version: String,
    socket: PathBuf,
    calls: u64,
    workspaces: Vec<PathBuf>,
    servers: Vec<Running>,
}

#[derive(Debug, Deserialize)]
struct Running {
    name: String,
    root: PathBuf,
    state: String,
    pid: u32,
    restarts: u32,
    memory_bytes: Option<u64>,
}

impl Shared {
    pub(crate) fn new(project: Project) -> Self {
        Self(project.with_daemon())
    }

    fn sample() -> Self {
        Self::new(Server::TY.sample())
    }

    #[track_caller]
    fn status(&self) -> Status {
        let status = self.json(&["daemon", "status"]);
        assert_eq!(status["running"], true, "no daemon is running");
        serde_json::from_value(status).unwrap()
    }

    pub(crate) fn has_daemon(&self) -> bool {
        self.json(&["daemon", "status"])["running"].as_bool().unwrap()
    }

    fn configure(&self, text: &str) {
        self.write(self.home().join("config.toml"), text);
    }

    /// Ends the daemon of this project's own home with `SIGKILL`, and returns its id.
    fn kill_daemon(&self) -> u32 {
        let pid = self.status().pid;
        let output = Output::of(Command::new("sh").args(["-c", &format!("kill -s KILL {pid}")]));
        assert_eq!(output.code, Some(0), "{output:#?}");
        pid
    }
}

impl Deref for Shared {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.0
    }
}

impl Status {
    #[track_caller]
    fn only_server(&self) -> &Running {
        let [server] = &self.servers[..] else { panic!("expected one server in {self:#?}") };
        server
    }

    /// The last part of each server's root, sorted.
    fn served(&self) -> Vec<&str> {
        self.servers.iter().map(|it| it.root.file_name().unwrap().to_str().unwrap()).collect()
    }
}
