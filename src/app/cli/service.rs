//! The commands that live on, and those that look after the daemon.

use std::path::Path;
use std::sync::Arc;

use serde_json::json;

use super::args::{DaemonArgs, Serve};
use super::print;
use crate::app::daemon::{self, Backend};
use crate::app::render::{self, Format};
use crate::app::{mcp, serve};
use crate::base::model::{Environment, Result};

pub(super) async fn mcp(backend: &Arc<Backend>, defaults: mcp::Defaults) -> Result<()> {
    // Without a daemon, the servers are this process's own.
    let upkeep = backend.engine.keep_tidy(defaults.env.clone());
    tokio::select! {
        outcome = mcp::serve(Arc::clone(backend), defaults) => outcome,
        () = upkeep => Ok(()),
    }
}

pub(super) async fn team(options: Serve, defaults: mcp::Defaults, format: Format) -> Result<()> {
    let Serve { listen, store, quota_mb, poll, hosts } = options;
    let options = serve::ServeOptions { listen, store, quota: u64::from(quota_mb) * 1_000_000, poll, hosts };
    let ready = |address, root: &Path| {
        let (url, root) = (format!("http://{address}"), root.display().to_string());
        let line = if format == Format::Json {
            json!({"url": url, "root": root}).to_string()
        } else {
            format!("listening on {url}, for the workspace {root}")
        };
        print(&(line + "\n")).ok();
    };
    serve::serve(&defaults.dir.clone(), defaults, options, ready).await
}

pub(super) async fn control(
    command: DaemonArgs,
    backend: &Backend,
    env: &Environment,
    format: Format,
) -> Result<String> {
    Ok(match command {
        DaemonArgs::Status => render::daemon(daemon::status(env).await?.as_ref(), false, format),
        DaemonArgs::Stop => render::daemon(daemon::stop(env).await?.as_ref(), true, format),
        DaemonArgs::Run { build } => {
            daemon::run(Arc::clone(&backend.engine), env, build.as_deref()).await.map(|()| String::new())?
        }
    })
}
