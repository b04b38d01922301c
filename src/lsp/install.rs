//! Installs pinned servers into our own folder, each with its ecosystem's installer.

use std::fs;
use std::path::Path;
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
    match (&spec.install, spec.obtain.get(std::env::consts::OS)) {
        (Some(_), _) => format!("symnav servers install {name}"),
        (None, Some(command)) => format!("install {name}: {command}"),
        (None, None) => format!("install `{}`", spec.command),
    }
}

pub fn can_install(spec: &ServerSpec, env: &Environment) -> bool {
    spec.install.as_ref().is_some_and(|recipe| installer(recipe, Path::new("."), env).is_ok())
}

/// Installs the server unless these very versions are there. The folder appears
/// whole or not at all.
pub async fn install(name: &str, spec: &ServerSpec, home: &Home, env: &Environment) -> anyhow::Result<()> {
    let recipe =
        spec.install.as_ref().with_context(|| format!("symnav cannot do this for you; {}", how_to_get(name, spec)))?;
    let attempt = async {
        let servers = home.servers();
        fs::create_dir_all(&servers)?;
        let Some(program) = &recipe.program else { return run(installer(recipe, &servers, env)?).await };
        let lock = fs::File::create(servers.join(format!(".{name}.lock")))?;
        let _lock = tokio::task::spawn_blocking(move || lock.lock().map(|()| lock)).await??;

        let (folder, staged, receipt) =
            (servers.join(name), servers.join(format!(".{name}.new")), recipe.packages.join("\n"));
        let is_current = fs::read_to_string(folder.join(RECEIPT)).is_ok_and(|found| found == receipt);
        if !is_current || first_match(&folder, program).is_none() {
            fs::remove_dir_all(&staged).ok();
            fs::create_dir(&staged)?;
            run(installer(recipe, &staged, env)?).await?;
            fs::write(staged.join(RECEIPT), receipt)?;
            fs::remove_dir_all(&folder).ok();
            fs::rename(&staged, &folder)?;
        }
        first_match(&folder, program).map(drop).with_context(|| format!("the packages have no {program}"))
    };
    attempt.await.with_context(|| format!("cannot install {name}"))
}

fn installer(recipe: &Install, folder: &Path, env: &Environment) -> anyhow::Result<Command> {
    // Each is a program and its arguments. It runs in the folder that it is to fill.
    let choices: &[(&str, &str)] = match recipe.with {
        Installer::Npm => {
            &[("npm", "install --ignore-scripts --no-audit --no-fund --no-package-lock --loglevel=error --prefix .")]
        }
        Installer::Go => &[("go", "install")],
        Installer::Rustup => &[("rustup", "component add")],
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
    command.args(args.split(' ')).args(&recipe.packages).env("GOBIN", folder).current_dir(folder);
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
