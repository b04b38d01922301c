//! Sharing indexes with a team: pushing them, pulling them, and keeping them for a server.

mod follow;
mod hub;
mod pull;
mod push;
pub mod remote;
mod remotes;
mod screen;

use std::path::Path;

use crate::base::model::{ErrorKind, Result};
use crate::scip::Bundle;
use remote::Published;

pub use hub::{TeamHub, Unserved, Upload};
pub use pull::keep_up;
pub use pull::pull;
pub use push::{Push, push};
pub use remotes::remove_indexes;

/// The entry that the bundle at `path` gets in a store.
fn describe(path: &Path) -> Result<Published> {
    let mut bundle = Bundle::open(path)?;
    Ok(Published {
        id: bundle.id()?,
        summary: bundle.summary()?,
        history: bundle.history()?,
        size: std::fs::metadata(path).map_err(anyhow::Error::from)?.len(),
        published_at: std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64,
    })
}

/// Runs work that would hold up the runtime's threads.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let panicked = |panic| Err(ErrorKind::Failure.because(format!("this is a bug in symnav: {panic}")));
    tokio::task::spawn_blocking(work).await.unwrap_or_else(panicked)
}
