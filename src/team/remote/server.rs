//! Talks to `symnav serve`.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use futures::TryStreamExt;
use reqwest::header::{AUTHORIZATION, CONTENT_LENGTH, HeaderValue};
use reqwest::{Body, Client, RequestBuilder, Response, StatusCode};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;
use tokio::time::timeout;
use tokio_util::io::ReaderStream;

use super::{Published, StoreListing};
use crate::base::http;
use crate::base::model::{Cause, Environment, ErrorKind, Result};

const TOKEN: &str = "SYMNAV_TOKEN";
const LISTING_PATIENCE: Duration = Duration::from_mins(1);
/// A transfer may take any time, but not pause for this long.
const DOWNLOAD_PATIENCE: Duration = Duration::from_mins(3);
/// A server checks a whole bundle before it answers an upload.
const UPLOAD_PATIENCE: Duration = Duration::from_mins(30);
const CHUNK_BYTES: usize = 64 << 10;

pub struct RemoteServer {
    pub name: String,
    client: Client,
    /// It has no timeout, since the HTTP client would count the time that it spends sending as silence.
    uploader: Client,
    token: Option<HeaderValue>,
}

#[derive(Serialize, Deserialize)]
pub struct Receipt {
    pub id: String,
    pub current: bool,
}

impl RemoteServer {
    pub(super) fn at(address: &str, env: &Environment) -> Result<RemoteServer> {
        let url = http::address(address, "the remote", TOKEN)?;
        let client = http::client(&url).read_timeout(DOWNLOAD_PATIENCE);
        Ok(RemoteServer {
            name: url.as_str().trim_end_matches('/').to_owned(),
            client: client.build().map_err(anyhow::Error::from)?,
            uploader: http::client(&url).build().map_err(anyhow::Error::from)?,
            token: env.get(TOKEN).map(|token| http::bearer(token, TOKEN)).transpose()?,
        })
    }

    pub(super) async fn current(&self) -> Result<StoreListing> {
        let request = self.client.get(format!("{}/api/indexes", self.name)).timeout(LISTING_PATIENCE);
        self.json(request).await
    }

    pub(super) async fn download(&self, bundle: &Published, to: &Path) -> Result<()> {
        let response = self.send(self.client.get(format!("{}/api/bundles/{}", self.name, bundle.id))).await?;
        super::save(response.bytes_stream().map_err(|why| self.failed(why)), &mut super::create(to).await?, bundle.size)
            .await
            .map(drop)
    }

    pub(super) async fn publish(&self, file: &Path) -> Result<bool> {
        let file = tokio::fs::File::open(file).await.map_err(anyhow::Error::from)?;
        let size = file.metadata().await.map_err(anyhow::Error::from)?.len();
        let progress = Arc::new(Notify::new());
        let sent = Arc::clone(&progress);
        let chunks = ReaderStream::with_capacity(file, CHUNK_BYTES).inspect_ok(move |_| sent.notify_one());
        let request = self.uploader.post(format!("{}/api/bundles", self.name)).header(CONTENT_LENGTH, size);
        let stalled = async { while timeout(UPLOAD_PATIENCE, progress.notified()).await.is_ok() {} };
        tokio::select! {
            receipt = self.json::<Receipt>(request.body(Body::wrap_stream(chunks))) => Ok(receipt?.current),
            () = stalled => Err(http::unreachable(&self.name, &"the upload has stalled")),
        }
    }

    async fn json<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T> {
        let body = self.send(request).await?.bytes().await.map_err(|why| self.failed(why))?;
        serde_json::from_slice(&body)
            .map_err(|_| ErrorKind::Failure.because(format!("{} does not answer as a symnav server does", self.name)))
    }

    async fn send(&self, request: RequestBuilder) -> Result<Response> {
        let request = self.token.iter().fold(request, |request, token| request.header(AUTHORIZATION, token));
        let response = request.send().await.map_err(|why| self.failed(why))?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let body: serde_json::Value =
            response.bytes().await.ok().and_then(|it| serde_json::from_slice(&it).ok()).unwrap_or_default();
        let said = crate::base::text::shorten(body["error"]["message"].as_str().unwrap_or("it gave no reason"), 400)
            .replace(char::is_control, " ");
        let hint = if matches!(status.as_u16(), 401 | 403) { "; the token is taken from SYMNAV_TOKEN" } else { "" };
        let kind = if status.is_client_error() { ErrorKind::Refused } else { ErrorKind::Failure };
        // A proxy gives that status too, but not in our words.
        let lacks_store = status == StatusCode::SERVICE_UNAVAILABLE && body["error"]["message"].is_string();
        let cause = if lacks_store { Cause::NoStore } else { Cause::Other };
        Err(kind.because(format!("{} answered {status}: {said}{hint}", self.name)).caused_by(cause))
    }

    fn failed(&self, why: reqwest::Error) -> crate::base::model::Error {
        http::failed(&self.name, why)
    }
}
