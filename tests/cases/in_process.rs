//! Asks about a project on syntax alone, without starting the executable.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::path::Path;

use symnav::{Outcome, Session};

use crate::harness::{Project, QUERY_TIMEOUT};

/// One engine, with the folder and the variables that the project gives the executable.
pub(super) struct InProcess<'a> {
    session: Session,
    root: &'a Path,
    variables: BTreeMap<OsString, OsString>,
}

impl<'a> InProcess<'a> {
    pub(super) fn new(project: &'a Project) -> Self {
        let mut variables: BTreeMap<_, _> = env::vars_os().collect();
        for (name, value) in project.symnav().get_envs() {
            match value {
                Some(value) => variables.insert(name.to_owned(), value.to_owned()),
                None => variables.remove(name),
            };
        }
        Self { session: Session::default(), root: project.root(), variables }
    }

    /// Keeps the engine from the caches in the project's own home.
    pub(super) fn with_home(mut self, home: &Path) -> Self {
        self.variables.insert("SYMNAV_HOME".into(), home.into());
        self
    }

    /// The whole answer as JSON, or the error.
    pub(super) fn ask(&self, args: &[impl AsRef<str>]) -> Outcome {
        let timeout = format!("--timeout={QUERY_TIMEOUT}");
        let options = ["--json", "--limit=0", "--sources=syntax", &timeout];
        let args: Vec<_> = args.iter().map(AsRef::as_ref).chain(options).collect();
        self.session.run(&args, self.root, self.variables.clone())
    }
}
