//! The routes that tell what the server holds, and the one that takes a repo out.

use axum::body::Body;
use axum::extract::{Path, State as Extract};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::json;

use super::SharedServer;
use super::failure::{HttpFailure, json};
use crate::base::model::ErrorKind;

/// It is healthy while it can answer, which it can from what it has even if the store is away.
pub(super) async fn health(Extract(server): SharedServer) -> Response {
    json(&json!({"status": "ok", "store": if server.hub.failure().is_some() { "failing" } else { "ok" }}))
}

pub(super) async fn repos(Extract(server): SharedServer) -> Result<Response, HttpFailure> {
    let status = server.status().await?;
    let repo = |it: &crate::base::model::RepoStatus| {
        let indexes: Vec<_> = status.indexes.iter().filter(|index| it.indexes.contains(&index.id)).collect();
        json!({"name": it.name, "view": it.view, "files": it.files, "indexes": indexes})
    };
    Ok(json(&json!({"repos": status.repos.iter().map(repo).collect::<Vec<_>>(), "not_searched": status.not_searched})))
}

pub(super) async fn indexes(Extract(server): SharedServer) -> Result<Response, HttpFailure> {
    Ok(json(&server.hub.store().current().await?))
}

pub(super) async fn bundle(Extract(server): SharedServer, Path(id): Path<String>) -> Result<Response, HttpFailure> {
    if !crate::scip::is_id(&id) {
        return Err(HttpFailure::new(StatusCode::NOT_FOUND, "that is not the id of a bundle"));
    }
    let content = server.hub.store().read_bundle(&id).await?;
    Ok(([(header::CONTENT_TYPE, "application/zip")], Body::from_stream(content)).into_response())
}

pub(super) async fn remove(Extract(server): SharedServer, Path(name): Path<String>) -> Result<Response, HttpFailure> {
    match server.hub.store().remove(&name).await? {
        0 => Err(ErrorKind::NotFound.because("no bundle of that repo has been uploaded").into()),
        removed => {
            server.hub.follow().await?;
            Ok(json(&json!({"removed": removed})))
        }
    }
}
