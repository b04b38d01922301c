//! Commands that set symnav up: its servers, and trust.

use std::path::{Path, PathBuf};

use crate::base::budget::Progress;
use crate::base::config::{self, Config, Home};
use crate::base::model::{Environment, ErrorKind, KnownServer, Result};
use crate::lang::Language;
use crate::{lsp, workspace};

pub fn list_servers(dir: &Path, env: &Environment) -> Result<Vec<KnownServer>> {
    let (config, env) = load(dir, env)?;
    Ok(config.servers.keys().map(|name| describe(name, &config, &env)).collect())
}

/// Installs the servers named, directly or by their language, or else every language's first choice whose
/// installer is at hand and that does not wait to be named.
pub async fn install_servers(
    dir: &Path,
    env: &Environment,
    names: &[String],
    progress: &Progress,
) -> Result<Vec<KnownServer>> {
    let (config, env) = &load(dir, env)?;
    let first_choice = |language| config.servers_for(language).first().map(|(name, _)| *name);
    let mut wanted: Vec<&str> = Vec::new();
    for name in names {
        let for_language = || {
            let serving = config.servers.iter().filter(|(_, spec)| spec.grammarless.contains_key(name));
            let grammarless = serving.max_by_key(|(_, spec)| spec.priority).map(|(name, _)| name.as_str());
            Language::named(name).map_or(grammarless, first_choice)
        };
        wanted.push(config.servers.contains_key(name).then_some(name.as_str()).or_else(for_language).ok_or_else(
            || {
                let known: Vec<_> = config.servers.keys().map(String::as_str).collect();
                ErrorKind::Usage.because(format!(
                    "no server goes by `{name}` or serves a language of that name; use one of {}",
                    known.join(", ")
                ))
            },
        )?);
    }
    if names.is_empty() {
        wanted.extend(
            Language::all()
                .filter_map(first_choice)
                .filter(|name| config.servers[*name].install.as_ref().is_some_and(|it| !it.on_request))
                .filter(|name| lsp::can_install(&config.servers[*name], env)),
        );
    }
    wanted.sort_unstable();
    wanted.dedup();
    for name in &wanted {
        progress(&format!("installing {name}"), None);
        let spec = &config.servers[*name];
        if spec.install.is_some() || lsp::locate(name, spec, &config.home, env).is_none() {
            lsp::install(name, spec, &config.home, env).await?;
        }
    }
    Ok(wanted.into_iter().map(|name| describe(name, config, env)).collect())
}

/// Grants or revokes trust in the workspace around `dir`, and returns its root.
pub fn trust(dir: &Path, env: &Environment, trusted: bool) -> Result<PathBuf> {
    let root = workspace::find_root(&workspace::real_dir(dir)?, env)?;
    config::set_trust(&Home::locate(env)?, &root, trusted)?;
    Ok(root)
}

/// These commands also work outside any workspace. The environment is the one to find and run programs in.
fn load(dir: &Path, env: &Environment) -> Result<(Config, Environment)> {
    let config = Config::load(workspace::find_root(&workspace::real_dir(dir)?, env).ok().as_deref(), env)?;
    let env = lsp::Suspects::new(&config.trust, env, None).removed_from(env, false);
    Ok((config, env))
}

fn describe(name: &str, config: &Config, env: &Environment) -> KnownServer {
    let spec = &config.servers[name];
    KnownServer {
        name: name.to_owned(),
        languages: spec.languages.clone(),
        grammarless: spec.grammarless.keys().cloned().collect(),
        untested: spec.untested,
        trusted_only: spec.trusted_only,
        path: lsp::locate(name, spec, &config.home, env).map(|found| found.program.display().to_string()),
        install: lsp::how_to_get(name, spec),
    }
}
