//! Which tests ask through a daemon, as users do, and which have each command work alone.

use std::env;

/// The topics that are about answers, wherever those are worked out. The others look at the life, the caches or the
/// limits of one process, or choose a mode for themselves.
const TOPICS: &[&str] = &[
    "answers",
    "bad_input",
    "builds",
    "cases",
    "changing_tree",
    "commits",
    "context",
    "definition",
    "dependencies",
    "diagnostics",
    "editing",
    "impact",
    "outline",
    "renames_found",
    "search",
    "targets",
    "workspaces",
];

/// These kill the process that writes, which has to be the one that they started.
const EXCEPTIONS: &[&str] = &["editing::crashes::"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    Alone,
    /// The project has a daemon of its own, which must live to answer and to be stopped.
    Daemon,
    /// The test may kill the daemon, or keep it from starting.
    DaemonUnderTest,
}

impl Mode {
    /// Three in four tests of each topic get a daemon. The name decides, so a test has the same mode in every run.
    /// `TEST_DAEMON=1` gives one to all four and `TEST_DAEMON=0` to none, to show whether a failure is the mode's.
    pub(super) fn of_test(name: &str) -> Self {
        let is_free = name.split_once("::").is_some_and(|(topic, _)| TOPICS.contains(&topic))
            && !EXCEPTIONS.iter().any(|prefix| name.starts_with(prefix));
        let is_drawn = match env::var_os("TEST_DAEMON") {
            Some(choice) => choice != "0",
            None => !blake3::hash(name.as_bytes()).as_bytes()[0].is_multiple_of(4),
        };
        if is_free && is_drawn { Self::Daemon } else { Self::Alone }
    }
}
