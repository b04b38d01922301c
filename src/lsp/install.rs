//! Installs pinned servers into our own folder, each with its ecosystem's installer.

use std::fs;
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, bail, ensure};
use tokio::io::AsyncReadExt;
use tokio::process::Command;

use super::launch::first_match;
use super::rustup;
use crate::base::config::{Home, Install, Installer, ServerSpec};
use crate::base::model::Environment;
use crate::base::process::{self, Tree};

/// Lists the packages that a server's folder was made from.
const RECEIPT: &str = "symnav-packages.txt";
/// Where in a server's folder its conda environment is. micromamba will not fill a folder that exists.
const CONDA_PREFIX: &str = "env";

/// What a user must do to get the server.
pub fn how_to_get(name: &str, spec: &ServerSpec) -> String {
    match (&spec.install, spec.obtain.get(std::env::consts::OS).or_else(|| spec.obtain.get("any"))) {
        (Some(_), _) => format!("symnav servers install {name}"),
        (None, Some(command)) => format!("install {name}: {command}"),
        (None, None) => format!("install `{}`", spec.command),
    }
}

pub fn can_install(spec: &ServerSpec, env: &Environment) -> bool {
    spec.install.as_ref().is_some_and(|recipe| installer(recipe, env).is_ok())
}

/// Installs the server unless these very versions are there. The folder appears
/// whole or not at all.
pub async fn install(name: &str, spec: &ServerSpec, home: &Home, env: &Environment) -> anyhow::Result<()> {
    let recipe =
        spec.install.as_ref().with_context(|| format!("symnav cannot do this for you; {}", how_to_get(name, spec)))?;
    let attempt = async {
        let servers = home.servers();
        fs::create_dir_all(&servers)?;
        let Some(program) = &recipe.program else {
            run(installer(recipe, env)?, &servers).await?;
            if recipe.with == Installer::Rustup
                && let Some(fetch) = rustup::fetch_for_std(&servers, env).await
            {
                // The server is of use without them, and its answers then name this command.
                run(fetch, &servers).await.ok();
            }
            return Ok(());
        };
        let lock = fs::File::create(servers.join(format!(".{name}.lock")))?;
        let _lock = tokio::task::spawn_blocking(move || lock.lock().map(|()| lock)).await??;

        let (folder, staged, receipt) =
            (servers.join(name), servers.join(format!(".{name}.new")), recipe.packages.join("\n"));
        let is_current = fs::read_to_string(folder.join(RECEIPT)).is_ok_and(|found| found == receipt);
        if is_current && first_match(&folder, program).is_some() {
            return Ok(());
        }
        let mut command = installer(recipe, env)?;
        match recipe.with {
            Installer::Go => command.env("GOBIN", &staged),
            // A conda environment has its own path written into its files.
            Installer::Conda => command
                .arg("--prefix")
                .arg(staged.join(CONDA_PREFIX))
                .arg("--relocate-prefix")
                .arg(folder.join(CONDA_PREFIX)),
            Installer::Npm | Installer::Pip | Installer::Rustup => &mut command,
        };
        fs::remove_dir_all(&staged).ok();
        fs::create_dir(&staged)?;
        scopeguard::defer! { fs::remove_dir_all(&staged).ok(); }
        run(command, &staged).await?;
        ensure!(first_match(&staged, program).is_some(), "the packages have no {program}");
        fs::write(staged.join(RECEIPT), receipt)?;
        replace(&folder, &staged)
    };
    attempt.await.with_context(|| format!("cannot install {name}"))
}

/// Deleting takes time and can be interrupted, so the old folder is moved out of the way first.
fn replace(folder: &Path, staged: &Path) -> anyhow::Result<()> {
    let old = staged.with_extension("old");
    fs::remove_dir_all(&old).ok();
    fs::rename(folder, &old).ok();
    fs::rename(staged, folder).inspect_err(|_| drop(fs::rename(&old, folder)))?;
    fs::remove_dir_all(&old).ok();
    Ok(())
}

fn installer(recipe: &Install, env: &Environment) -> anyhow::Result<Command> {
    // Each is a program and its arguments. It runs in the folder that it is to fill.
    let choices: &[(&str, &str)] = match recipe.with {
        Installer::Npm => {
            &[("npm", "install --ignore-scripts --no-audit --no-fund --no-package-lock --loglevel=error --prefix .")]
        }
        Installer::Go => &[("go", "install")],
        Installer::Rustup => &[("rustup", "component add")],
        Installer::Conda => &[("micromamba", "create --quiet --yes --override-channels --channel conda-forge")],
        Installer::Pip => &[
            ("pip3", "install --quiet --no-input --target ."),
            ("uv", "pip install --quiet --target ."),
            ("python3", "-m pip install --quiet --no-input --target ."),
            ("python", "-m pip install --quiet --no-input --target ."),
        ],
    };
    let Some((program, args)) = choices.iter().find_map(|(program, args)| Some((process::find(program, env)?, args)))
    else {
        bail!("it needs `{}` on PATH", choices[0].0);
    };
    let mut command = process::command(&program, env);
    command.args(args.split(' ')).args(&recipe.packages);
    Ok(command)
}

async fn run(mut command: Command, folder: &Path) -> anyhow::Result<()> {
    let mut tree = Tree::spawn(command.current_dir(folder).stdout(Stdio::null()).stderr(Stdio::piped()))?;
    let mut said = Vec::new();
    tree.child.stderr.take().context("no pipe")?.read_to_end(&mut said).await?;
    let status = tree.child.wait().await?;
    let said = String::from_utf8_lossy(&said);
    let lines: Vec<_> = said.lines().collect();
    let program = command.as_std().get_program().display();
    ensure!(status.success(), "{program} ended with {status}: {}", lines[lines.len().saturating_sub(6)..].join(" / "));
    Ok(())
}
