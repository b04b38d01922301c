//! Compilation databases, and the headers that other repos can include.

use std::path::PathBuf;

use super::{C, CFamily};
use crate::base::model::Environment;
use crate::lang::{Packaging, ProjectLayout, Projects, RepoFile, ServerRoot, Toolchain};
use crate::workspace::{Project, Snapshot};

static LAYOUT: ProjectLayout = ProjectLayout {
    manifests: &["compile_commands.json", "build/compile_commands.json"],
    inputs: &["compile_flags.txt", ".clangd"],
    server_root: ServerRoot::Project,
    ..ProjectLayout::NONE
};

impl Projects for CFamily {
    fn layout(&self) -> &'static ProjectLayout {
        &LAYOUT
    }

    fn toolchain(&self, snapshot: &Snapshot, project: &Project, _env: &Environment) -> Toolchain {
        let database = Vec::from_iter(compile_commands(snapshot, project));
        Toolchain { placeholders: vec![("compile_commands", database.clone())], environment: None, read_once: database }
    }

    fn advice_on_unseen(&self) -> &'static str {
        "make compile_commands.json again, so that it includes those files"
    }
}

impl Packaging for CFamily {
    fn import_start_of_file(&self, file: &RepoFile) -> Option<String> {
        let is_offered = file.path.extension()?.as_encoded_bytes().starts_with(b"h") && file.file.name() != "config.h";
        is_offered
            .then(|| Some(file.below(&["include", "src"]).as_deref().unwrap_or(file.path).to_str()?.to_owned()))?
    }
}

/// The project's compilation database: in its root, which may hold a link to it, or in a build folder.
fn compile_commands(snapshot: &Snapshot, project: &Project) -> Option<PathBuf> {
    const NAME: &str = "compile_commands.json";
    let below = snapshot
        .files_under(&project.root)
        .iter()
        .filter(|file| file.name() == NAME)
        .map(|file| file.path.to_path_buf());
    let in_root = Some(project.root.join(NAME)).filter(|path| path.is_file());
    in_root.or_else(|| below.min_by_key(|path| path.components().count())).filter(|_| project.family == C)
}
