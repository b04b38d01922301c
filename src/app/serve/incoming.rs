//! The body of an upload, which is saved within a limit or else thrown away.

use std::path::Path;
use std::time::Duration;

use axum::body::{Body, BodyDataStream};
use axum::extract::Request;
use futures::StreamExt;

use crate::base::model::{ErrorKind, Result};
use crate::team::remote;

/// A body that sends nothing for this long has been abandoned.
const PATIENCE: Duration = Duration::from_mins(1);
/// For how long a refused body is still read.
const LINGER: Duration = Duration::from_secs(10);

pub(super) struct Incoming {
    /// The larger of the sizes that the headers give, packed or not.
    stated_size: u64,
    chunks: BodyDataStream,
}

impl From<Request> for Incoming {
    fn from(request: Request) -> Incoming {
        let size = |name| request.headers().get(name).and_then(|it| it.to_str().ok()?.parse().ok()).unwrap_or(0);
        let stated_size = u64::max(size("content-length"), size("x-uncompressed-size"));
        Incoming { stated_size, chunks: request.into_body().into_data_stream() }
    }
}

impl Incoming {
    pub fn check_size(&self, limit: u64) -> Result<()> {
        if self.stated_size > limit { Err(remote::too_large(limit)) } else { Ok(()) }
    }

    pub async fn save(&mut self, file: &Path, limit: u64) -> Result<()> {
        let broken = || ErrorKind::Usage.because("the upload broke off; nothing of it was kept");
        let chunks = futures::stream::unfold(&mut self.chunks, async |chunks| {
            match tokio::time::timeout(PATIENCE, chunks.next()).await {
                Ok(chunk) => Some((chunk?.map_err(|_| broken()), chunks)),
                Err(_) => Some((Err(broken()), chunks)),
            }
        });
        remote::save(chunks, &mut remote::create(file).await?, limit).await.map(drop)
    }
}

/// Closing the connection on a client that is still sending would show it a reset in place of the refusal.
impl Drop for Incoming {
    fn drop(&mut self) {
        let mut rest = std::mem::replace(&mut self.chunks, Body::empty().into_data_stream());
        tokio::spawn(tokio::time::timeout(LINGER, async move { while let Some(Ok(_)) = rest.next().await {} }));
    }
}
