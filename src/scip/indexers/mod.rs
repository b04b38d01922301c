//! `scip index`: runs an indexer for each project, and imports what it writes.

mod jobs;

mod run;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;

use super::{Import, Library, Recipe, import};
use crate::base::budget::Progress;
use crate::base::config::Config;
use crate::base::model::{Environment, ErrorKind, Indexes, Result};
use crate::base::process;
use crate::scip;
use crate::workspace::{self, Snapshot, Workspace};
use jobs::Job;

/// What the runs of one command share.
struct IndexCommand<'a> {
    snapshot: &'a Snapshot,
    config: &'a Config,
    env: &'a Environment,
    /// The name that was given for the repo.
    repo: Option<&'a str>,
    /// For each run.
    timeout: Option<Duration>,
    progress: &'a Progress,
}

/// Indexes the repo that `dir` is in and those below it. One project's failure costs no other its index, but
/// makes the whole an error, which also says what was imported.
pub async fn index(
    dir: &Path,
    env: &Environment,
    repo: Option<&str>,
    indexer: Option<&str>,
    timeout: Option<Duration>,
    progress: &Progress,
) -> Result<Indexes> {
    let dir = workspace::real_dir(dir)?;
    let root = workspace::find_root(&dir, env)?;
    let config = Config::load(Some(&root), env)?;
    let recipes = choose(scip::recipes(&config.home.recipe_overrides())?, indexer)?;
    let snapshot = Workspace::new(root).snapshot(&config, &Arc::default(), env)?;
    let (jobs, notes) = jobs::find(&snapshot, &dir, &recipes, indexer.is_some())?;
    let setting = IndexCommand { snapshot: &snapshot, config: &config, env, repo, timeout, progress };
    if repo.is_some() && jobs.iter().any(|it| it.repo.root != jobs[0].repo.root) {
        return Err(ErrorKind::Usage.because("`--repo` names one repo, and there are several here"));
    }

    let mut all = Indexes { indexes: Vec::new(), notes };
    let (mut done, mut failures) = (Vec::new(), Vec::new());
    for job in &jobs {
        match index_one(job, &setting).await {
            Ok(Indexes { indexes, notes }) => {
                all.indexes.extend(indexes);
                all.notes.extend(notes);
                done.push(job.to_string());
            }
            Err(error) => failures.push(format!("cannot index {job}: {error:#}")),
        }
    }
    if failures.is_empty() {
        return Ok(all);
    }
    failures.extend((!done.is_empty()).then(|| format!("imported: {}", done.join(", "))));
    failures.append(&mut all.notes);
    Err(ErrorKind::Failure.because(failures.join("\n")))
}

async fn index_one(job: &Job<'_>, setting: &IndexCommand<'_>) -> anyhow::Result<Indexes> {
    let Recipe { command, install, tested, .. } = job.recipe;
    let program = process::find(command, setting.env).with_context(|| match install {
        Some(install) => format!("`{command}` is not on PATH; to install it: {install}"),
        None => format!("`{command}` is not on PATH"),
    })?;
    (setting.progress)(&format!("running the project's build tools, which can run its code: {job}"), None);
    let scratch = Library::new(&setting.config.home).scratch()?;
    let (file, warnings) = run::run(job, &program, &dunce::canonicalize(scratch.path())?, setting).await?;

    let what = Import { file, repo: setting.repo.map(str::to_owned), commit: None, root: Some(job.folder()) };
    let mut imported = import(&job.repo.root, setting.env, &what, setting.progress)?;
    imported.notes.extend(warnings.iter().map(|line| format!("{job}: the index may lack uses; it said: {line}")));
    imported.notes.extend(tested.is_none().then(|| format!("{job}: the recipe `{}` is untested", job.name)));
    Ok(imported)
}

/// An indexer is named by its recipe or by its program.
fn choose(mut recipes: BTreeMap<String, Recipe>, indexer: Option<&str>) -> Result<BTreeMap<String, Recipe>> {
    let Some(wanted) = indexer else { return Ok(recipes) };
    let known = Vec::from_iter(recipes.keys().map(String::as_str)).join(", ");
    recipes.retain(|name, recipe| name == wanted || recipe.command == wanted);
    if recipes.is_empty() {
        return Err(ErrorKind::Usage.because(format!("no indexer goes by `{wanted}`; use one of {known}")));
    }
    Ok(recipes)
}
