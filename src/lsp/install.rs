//! Installs pinned servers into our own folder, each with its ecosystem's installer.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, bail, ensure};
use tokio::io::AsyncReadExt;
use tokio::process::Command;

use super::launch::first_match;
use crate::config::{Home, Install, Installer, ServerSpec};
use crate::model::Environment;
use crate::process::{self, Tree};

/// Lists the packages that a server's folder was made from.
const RECEIPT: &str = "symnav-packages.txt";

/// What a user must do to get the server.
pub fn how_to_get(name: &str, spec: &ServerSpec) -> String {
    match spec.install {
        Some(_) => format!("symnav servers install {name}"),
        None => format!("install `{}`", spec.command),
    }
}

/// Installs the server unless these very versions are there, and returns its program. The folder appears
/// whole or not at all.
pub async fn install(name: &str, spec: &ServerSpec, home: &Home, env: &Environment) -> anyhow::Result<PathBuf> {
    let recipe = spec
        .install
        .as_ref()
        .with_context(|| format!("{name} has no install recipe; put `{}` on PATH", spec.command))?;
    let attempt = async {
        let servers = home.servers();
        fs::create_dir_all(&servers)?;
        let lock = fs::File::create(servers.join(format!(".{name}.lock")))?;
        let _lock = tokio::task::spawn_blocking(move || lock.lock().map(|()| lock)).await??;

        let (folder, staged, receipt) =
            (servers.join(name), servers.join(format!(".{name}.new")), recipe.packages.join("\n"));
        let is_current = fs::read_to_string(folder.join(RECEIPT)).is_ok_and(|found| found == receipt);
        if !is_current || first_match(&folder, &recipe.program).is_none() {
            fs::remove_dir_all(&staged).ok();
            fs::create_dir(&staged)?;
            run(installer(recipe, &staged, env)?).await?;
            fs::write(staged.join(RECEIPT), receipt)?;
            fs::remove_dir_all(&folder).ok();
            fs::rename(&staged, &folder)?;
        }
        first_match(&folder, &recipe.program).with_context(|| format!("the packages have no {}", recipe.program))
    };
    attempt.await.with_context(|| format!("cannot install {name}"))
}

fn installer(recipe: &Install, folder: &Path, env: &Environment) -> anyhow::Result<Command> {
    // Each is a program and its arguments up to the folder's path.
    let choices: &[(&str, &str)] = match recipe.with {
        Installer::Npm => {
            &[("npm", "install --ignore-scripts --no-audit --no-fund --no-package-lock --loglevel=error --prefix")]
        }
        Installer::Pip => &[
            ("pip3", "install --quiet --no-input --target"),
            ("uv", "pip install --quiet --target"),
            ("python3", "-m pip install --quiet --no-input --target"),
            ("python", "-m pip install --quiet --no-input --target"),
        ],
    };
    let Some((program, args)) = choices.iter().find_map(|(program, args)| Some((process::find(program, env)?, args)))
    else {
        bail!("it needs `{}` on PATH", choices[0].0);
    };
    let mut command = process::command(&program, env);
    // The folder is also the working one, so that no repository's `.npmrc` has a say.
    command.args(args.split(' ')).arg(folder).args(&recipe.packages).current_dir(folder);
    Ok(command)
}

async fn run(mut command: Command) -> anyhow::Result<()> {
    let mut tree = Tree::spawn(command.stdout(Stdio::null()).stderr(Stdio::piped()))?;
    let mut said = Vec::new();
    tree.child.stderr.take().context("no pipe")?.read_to_end(&mut said).await?;
    let status = tree.child.wait().await?;
    let said = String::from_utf8_lossy(&said);
    let lines: Vec<_> = said.lines().collect();
    let program = command.as_std().get_program().display();
    ensure!(status.success(), "{program} ended with {status}: {}", lines[lines.len().saturating_sub(6)..].join(" / "));
    Ok(())
}
