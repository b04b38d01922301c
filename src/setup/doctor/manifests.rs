//! The faults of a project that its server keeps quiet about: a manifest that does not parse, and dependencies that
//! are not installed.

use std::sync::Arc;

use crate::base::model::{Fault, FaultKind};
use crate::lang::Inspection;
use crate::query::Query;
use crate::resolve::Source;
use crate::workspace::Project;

/// `sources` are some of its files.
pub(super) fn faults(query: &Query, project: &Project, sources: &[Arc<Source>]) -> Vec<Fault> {
    let projects = project.family.projects;
    let unparsed = |name: &&str| {
        let path = project.root.join(name);
        let (line, why) = projects.syntax_error(name, &query.snapshot.read_path(&path)?)?;
        let message = format!("{}:{line} does not parse: {why}", query.snapshot.typed_path(&path));
        Some(Fault::error(FaultKind::Project, message, "correct that line"))
    };
    let uninstalled = projects.uninstalled(&Inspection { resolver: query.resolver, project, sources });
    projects.layout().manifests.iter().filter_map(unparsed).chain(uninstalled).collect()
}
