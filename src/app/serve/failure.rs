//! Errors as HTTP responses. Clients try again after a 5xx, and give up after a 4xx.

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};

use crate::app::render::{self, Format};
use crate::base::model::{Cause, Error, ErrorKind};

pub(super) struct HttpFailure {
    pub status: StatusCode,
    pub error: Error,
}

impl HttpFailure {
    pub fn new(status: StatusCode, message: impl Into<String>) -> HttpFailure {
        HttpFailure { status, error: ErrorKind::Refused.because(message) }
    }
}

impl From<Error> for HttpFailure {
    fn from(error: Error) -> HttpFailure {
        let status = match (error.cause, error.kind) {
            (Cause::TooLarge, _) => StatusCode::PAYLOAD_TOO_LARGE,
            (Cause::NoRoom, _) => StatusCode::INSUFFICIENT_STORAGE,
            (Cause::Unreachable | Cause::NoStore, _) => StatusCode::SERVICE_UNAVAILABLE,
            (Cause::Other, ErrorKind::NotFound) => StatusCode::NOT_FOUND,
            (Cause::Other, ErrorKind::Usage | ErrorKind::Refused | ErrorKind::Ambiguous) => StatusCode::BAD_REQUEST,
            (Cause::Other, ErrorKind::Config | ErrorKind::Failure) => StatusCode::INTERNAL_SERVER_ERROR,
        };
        HttpFailure { status, error }
    }
}

impl IntoResponse for HttpFailure {
    fn into_response(self) -> Response {
        if self.status.is_server_error() {
            tracing::warn!("{}", self.error);
        }
        (self.status, [(header::CONTENT_TYPE, "application/json")], render::error(&self.error, Format::Json))
            .into_response()
    }
}

pub(super) fn json(value: &impl serde::Serialize) -> Response {
    ([(header::CONTENT_TYPE, "application/json")], format!("{}\n", serde_json::json!(value))).into_response()
}
