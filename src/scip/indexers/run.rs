//! Runs one indexer, so that it leaves nothing in the repo.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, bail, ensure};

use super::IndexCommand;
use super::jobs::Job;
use crate::base::os::copy_files;
use crate::base::process::{self, Tree};
use crate::base::store::Hold;
use crate::lang::{IndexerRun, IndexerSetUp};
use crate::scip::{Placeholders, Prepare, Recipe};
use crate::workspace::FileOrigin;

const LINES_SHOWN: usize = 8;
const LONGEST_LINE: usize = 300;

/// Returns the index, which is in `scratch`, and the lines of output that the recipe counts as warnings.
pub async fn run(
    job: &Job<'_>,
    program: &Path,
    scratch: &Path,
    setting: &IndexCommand<'_>,
) -> anyhow::Result<(PathBuf, Vec<String>)> {
    let recipe = job.recipe;
    let _cache = Hold::on(&cache_of(job, setting)).ok();
    let (output, log) = (scratch.join("index.scip"), scratch.join("log"));
    let mut values = Placeholders::default();
    let folder = prepare(job, scratch, setting, &mut values)?;
    values.set("output", &output);

    let mut command = process::command(program, setting.env);
    for arg in &recipe.args {
        command.args(values.fill(arg)?);
    }
    let lacking = recipe.env_without.iter().filter(|(file, _)| !folder.join(file).exists());
    for (name, value) in recipe.env.iter().chain(lacking.flat_map(|(_, env)| env)) {
        command.env(name, values.fill(value)?.join(" "));
    }
    // A pipe would stay open for as long as any daemon that a build starts.
    let sink = fs::File::create(&log)?;
    command.current_dir(&folder).stdout(sink.try_clone()?).stderr(sink);

    let litter = recipe.litter.iter().map(|name| folder.join(name)).filter(|path| path.symlink_metadata().is_err());
    let _sweep = scopeguard::guard(Vec::from_iter(litter), |litter| {
        for path in litter {
            fs::remove_file(path).ok();
        }
    });
    let mut tree = Tree::spawn(&mut command).with_context(|| format!("cannot start {}", program.display()))?;
    let ended = tokio::time::timeout(setting.timeout.unwrap_or(Duration::MAX), tree.child.wait()).await;
    tree.end().await?;

    let Ok(status) = ended else { bail!("it did not finish in time; raise --timeout, or leave it out") };
    let (status, said) = (status?, Said::read(&log, recipe)?);
    // An indexer that crashes can leave a valid index, with nothing or only a part in it.
    ensure!(status.success(), "it ended with {status}{}", said.quote());
    ensure!(output.is_file(), "it wrote no index{}", said.quote());
    Ok((output, said.warnings))
}

fn cache_of(job: &Job, setting: &IndexCommand) -> PathBuf {
    setting.config.home.cache(&format!("scip-{}", job.name), &job.root)
}

/// Returns the folder to run in.
fn prepare(job: &Job, scratch: &Path, setting: &IndexCommand, values: &mut Placeholders) -> anyhow::Result<PathBuf> {
    let relative = |path: &Path| Path::new(".").join(path.strip_prefix(&job.root).unwrap_or(path));
    values.set("scratch", scratch);
    values.set("cache", cache_of(job, setting));
    values.set_all("projects", job.projects.iter().map(|it| PathBuf::from_iter(relative(it).components())));
    values.set_all("manifest", job.manifest.map(relative));
    for (name, text) in &job.recipe.files {
        fs::write(scratch.join(name), text)?;
    }
    // A build can take its name from its folder.
    let copy = scratch.join("source").join(job.repo.root.file_name().unwrap_or_default());
    match job.recipe.prepare {
        None => Ok(job.root.clone()),
        Some(Prepare::For(language)) => {
            let (snapshot, env) = (setting.snapshot, setting.env);
            let run = IndexerRun {
                snapshot,
                env,
                root: &job.root,
                sources: &job.sources,
                files: job.files(snapshot),
                scratch,
                copy: &copy,
            };
            let IndexerSetUp { folder, placeholders } =
                language.indexing.context("the language has no indexer")?.set_up(&run)?;
            for (name, paths) in placeholders {
                values.set_all(name, paths);
            }
            Ok(folder)
        }
        Some(Prepare::Copy) => {
            let own = job.files(setting.snapshot).into_iter().filter(|file| file.origin == FileOrigin::Own);
            copy_files(own.map(|file| &*file.path), &job.repo.root, &copy)?;
            Ok(copy.join(job.folder()))
        }
    }
}

/// What matters in an indexer's output.
#[derive(Default)]
struct Said {
    warnings: Vec<String>,
    /// Build tools put pages of advice after the cause.
    first_errors: Vec<String>,
    last: Vec<String>,
}

impl Said {
    fn read(log: &Path, recipe: &Recipe) -> anyhow::Result<Said> {
        let colour = regex::Regex::new(r"\x1b\[[0-9;]*m")?;
        let mut said = Said::default();
        for line in BufReader::new(fs::File::open(log)?).split(b'\n') {
            let line = colour.replace_all(&String::from_utf8_lossy(&line?), "").trim().to_owned();
            let shown = String::from_iter(line.chars().filter(|it| !it.is_control()).take(LONGEST_LINE));
            let keep = |lines: &mut Vec<String>| {
                if lines.len() < LINES_SHOWN / 2 && !lines.contains(&shown) {
                    lines.push(shown.clone());
                }
            };
            if recipe.warnings.iter().any(|words| line.contains(words)) {
                keep(&mut said.warnings);
            }
            if line.to_lowercase().contains("error") {
                keep(&mut said.first_errors);
            }
            said.last.extend((!shown.is_empty()).then_some(shown));
            said.last.drain(..said.last.len().saturating_sub(LINES_SHOWN));
        }
        Ok(said)
    }

    fn quote(&self) -> String {
        let lines = self.first_errors.iter().filter(|line| !self.last.contains(line)).chain(&self.last);
        lines.flat_map(|line| ["\n  ", line]).collect()
    }
}
