//! Where a team keeps its bundles: behind a symnav server, in a folder, or in S3-compatible storage.

mod generations;

mod listing;
mod parts;
mod s3;
mod server;
mod store;

use std::path::Path;

use crate::base::model::{Environment, ErrorKind, Result};
use server::RemoteServer;

pub use generations::Published;
pub use listing::StoreListing;
pub use server::Receipt;
pub use store::Store;

pub enum Remote {
    Server(RemoteServer),
    Store(Store),
}

impl Remote {
    /// `address` is an `http`, `https` or `s3` URL, or a folder relative to `dir`.
    pub fn at(address: &str, dir: &Path, env: &Environment) -> Result<Remote> {
        if address.starts_with("http://") || address.starts_with("https://") {
            return RemoteServer::at(address, env).map(Remote::Server);
        }
        Store::at(address, dir, env).map(Remote::Store)
    }

    /// It is safe to show, and is the same for each way to write one place.
    pub fn name(&self) -> &str {
        match self {
            Remote::Server(server) => &server.name,
            Remote::Store(store) => &store.name,
        }
    }

    /// The current bundle of each repo, root and indexer.
    pub async fn current(&self) -> Result<StoreListing> {
        match self {
            Remote::Server(server) => server.current().await,
            Remote::Store(store) => store.current().await,
        }
    }

    pub async fn download(&self, bundle: &Published, to: &Path) -> Result<()> {
        match self {
            Remote::Server(server) => server.download(bundle, to).await,
            Remote::Store(store) => store.download(bundle, to).await,
        }
    }

    /// Says whether it became current.
    pub async fn publish(&self, bundle: &Published, file: &Path) -> Result<bool> {
        match self {
            Remote::Server(server) => server.publish(file).await,
            Remote::Store(store) => {
                // There may be no server to do it.
                store.tidy().await.ok();
                store.publish(bundle, file).await
            }
        }
    }
}

/// Writes a stream to `file`, and refuses one that is longer than `limit`.
pub async fn save<B: AsRef<[u8]>>(
    chunks: impl futures::Stream<Item = Result<B>>,
    file: &mut tokio::fs::File,
    limit: u64,
) -> Result<u64> {
    use anyhow::Context;
    use futures::StreamExt;
    use tokio::io::AsyncWriteExt;

    let (mut chunks, mut size) = (std::pin::pin!(chunks), 0);
    while let Some(chunk) = chunks.next().await.transpose()? {
        size += chunk.as_ref().len() as u64;
        if size > limit {
            return Err(too_large(limit));
        }
        file.write_all(chunk.as_ref()).await.context("cannot save what was sent")?;
    }
    file.flush().await.context("cannot save what was sent")?;
    Ok(size)
}

pub fn too_large(limit: u64) -> crate::base::model::Error {
    ErrorKind::Refused
        .because(format!("it is larger than the limit of {limit} bytes"))
        .caused_by(crate::base::model::Cause::TooLarge)
}

pub async fn create(path: &Path) -> Result<tokio::fs::File> {
    Ok(anyhow::Context::with_context(tokio::fs::File::create(path).await, || {
        format!("cannot write {}", path.display())
    })?)
}
