//! Takes uploads: a bundle from `scip push`, or a bare index by Sourcegraph's protocol.

use std::path::PathBuf;

use axum::extract::{Query, Request, State as Extract};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use serde_json::json;

use super::failure::{HttpFailure, json};
use super::incoming::Incoming;
use super::{SharedServer, TeamServer};
use crate::base::model::{Cause, ErrorKind, Result, check_name};
use crate::scip::Scratch;
use crate::team::Upload;

/// The query also carries tokens of other services, and so is never logged or repeated.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Parameters {
    repository: Option<String>,
    commit: Option<String>,
    #[serde(default)]
    root: String,
    #[serde(default)]
    multi_part: bool,
    num_parts: Option<u32>,
    upload_id: Option<u64>,
    index: Option<u32>,
    #[serde(default)]
    done: bool,
}

pub(super) async fn bundle(Extract(server): SharedServer, request: Request) -> Result<Response, HttpFailure> {
    let (_scratch, file) = receive(&server, request.into()).await?;
    Ok(json(&server.hub.receive(Upload::Bundle, file).await?))
}

pub(super) async fn index(Extract(server): SharedServer, request: Request) -> Result<Response, HttpFailure> {
    let (hub, store) = (&server.hub, server.hub.store());
    let (query, request) = (Query::<Parameters>::try_from_uri(request.uri()), Incoming::from(request));
    let Query(it) = query.map_err(|_| {
        ErrorKind::Usage
            .because("`numParts`, `uploadId` and `index` must be numbers, and `multiPart` and `done` true or false")
    })?;
    let id = match (it.upload_id, it.index) {
        (None, _) if it.multi_part => {
            it.upload()?;
            request.check_size(hub.limit)?;
            hub.check_room(0).await?;
            store.begin_upload(it.num_parts.unwrap_or_default()).await?
        }
        (None, _) => {
            let upload = it.upload()?;
            let (_scratch, file) = receive(&server, request).await?;
            number_of(&hub.receive(upload, file).await?.id)
        }
        (Some(id), Some(index)) => {
            let (_scratch, file) = receive(&server, request).await?;
            hub.check_room(std::fs::metadata(&file).map_or(0, |it| it.len())).await?;
            store.add_part(id, index, &file).await.map(|()| id)?
        }
        (Some(id), None) if it.done => finish(&server, id, it.upload()?).await.map(|()| id)?,
        (Some(_), None) => return Err(ErrorKind::Usage.because("`uploadId` goes with `index` or with `done`").into()),
    };
    Ok((StatusCode::ACCEPTED, json(&json!({"id": id.to_string()}))).into_response())
}

impl Parameters {
    fn upload(&self) -> Result<Upload> {
        let (Some(repo), Some(commit)) = (&self.repository, &self.commit) else {
            return Err(ErrorKind::Usage.because("`repository` and `commit` are required"));
        };
        check_name(repo)?;
        if !matches!(commit.len(), 40 | 64) || !commit.bytes().all(|it| it.is_ascii_hexdigit()) {
            return Err(ErrorKind::Usage.because("`commit` must be a commit's full hash"));
        }
        Ok(Upload::Index { repo: repo.clone(), commit: commit.to_lowercase(), root: self.root.clone() })
    }
}

async fn finish(server: &TeamServer, id: u64, upload: Upload) -> Result<()> {
    let (hub, scratch) = (&server.hub, server.hub.scratch()?);
    let file = scratch.path().join("upload");
    let outcome = match hub.store().join_parts(id, &file, hub.limit).await {
        Ok(true) => hub.receive(upload, file).await,
        Ok(false) => return Ok(()),
        Err(why) if why.cause == Cause::TooLarge => Err(why),
        Err(why) => return Err(why),
    };
    // After a fault of our own the parts stay, for the client to try again.
    if outcome.as_ref().err().is_none_or(|why| why.kind != ErrorKind::Failure && why.cause != Cause::NoRoom) {
        hub.store().end_upload(id, outcome.is_ok()).await?;
    }
    outcome.map(drop)
}

/// Sourcegraph's client wants a whole number above 0.
fn number_of(bundle: &str) -> u64 {
    u64::from_str_radix(&bundle[..12], 16).unwrap_or_default().max(1)
}

/// Saves the body in a folder that goes when the first of the two is dropped.
async fn receive(server: &TeamServer, mut request: Incoming) -> Result<(Scratch, PathBuf)> {
    request.check_size(server.hub.limit)?;
    let scratch = server.hub.scratch()?;
    let file = scratch.path().join("upload");
    request.save(&file, server.hub.limit).await?;
    Ok((scratch, file))
}
