//! Runs commands inside the caller's process, on an engine that lives from one to the next.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::sync::Arc;

use clap::Parser;

use super::args::Cli;
use super::{Printed, environment, execute, format_of, runtime, status_of, usage_in_json};
use crate::app::daemon::Backend;
use crate::app::render::{self, Format};
use crate::base::model::Error;

/// An engine of the caller's own, which keeps what it has learnt from one command to the next and uses no daemon.
/// Dropping it ends its language servers.
///
/// Its commands and its drop block, so neither may happen in an asynchronous task.
pub struct Session {
    backend: Arc<Backend>,
}

/// What the executable would have printed, and the status that it would have ended with.
#[derive(Debug, PartialEq, Eq)]
pub struct Outcome {
    /// The answer, or the error.
    pub text: String,
    pub status: u8,
}

impl Session {
    /// Runs `symnav ARGS` as if it were started in the absolute folder `dir`, with no variables but these. A command
    /// that reads standard input or shows progress uses the streams of this process.
    pub fn run(
        &self,
        args: &[impl AsRef<OsStr>],
        dir: &Path,
        variables: impl IntoIterator<Item = (OsString, OsString)>,
    ) -> Outcome {
        let cli = match Cli::try_parse_from([OsStr::new("symnav")].into_iter().chain(args.iter().map(AsRef::as_ref))) {
            Ok(cli) => cli,
            Err(error) => {
                return match usage_in_json(&error, args.iter()) {
                    Some(error) => Outcome::of_error(&error, Format::Json),
                    None => Outcome { text: error.to_string(), status: if error.use_stderr() { 2 } else { 0 } },
                };
            }
        };
        let (format, env) = (format_of(&cli), environment(dir, variables.into_iter()));
        match runtime().and_then(|runtime| runtime.block_on(execute(&self.backend, cli, dir, env, format))) {
            Ok(Printed { text, status }) => Outcome { text, status },
            Err(error) => Outcome::of_error(&error, format),
        }
    }
}

impl Default for Session {
    fn default() -> Session {
        Session { backend: Arc::new(Backend::new(None)) }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if let Ok(runtime) = runtime() {
            runtime.block_on(self.backend.engine.shut_down());
        }
    }
}

impl Outcome {
    fn of_error(error: &Error, format: Format) -> Outcome {
        Outcome { text: render::error(error, format), status: status_of(error) }
    }
}
