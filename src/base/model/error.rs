//! Why a question has no answer.

use serde::{Deserialize, Serialize};

use super::Symbol;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    /// The symbols that an ambiguous target matches, or those near an unknown one.
    pub candidates: Vec<Symbol>,
    #[serde(skip)]
    pub cause: Cause,
}

/// What an HTTP status has to tell apart, beyond the kind.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Cause {
    #[default]
    Other,
    TooLarge,
    NoRoom,
    Unreachable,
    /// The place can be reached, and the store that should be there is not.
    NoStore,
}

impl Cause {
    pub fn of(error: &(dyn std::error::Error + 'static)) -> Cause {
        use std::io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
        let chain = std::iter::successors(Some(error), |it| it.source());
        let mut kinds = chain.filter_map(|it| Some(it.downcast_ref::<std::io::Error>()?.kind()));
        if kinds.any(|it| matches!(it, StorageFull | QuotaExceeded | FileTooLarge)) {
            Cause::NoRoom
        } else {
            Cause::Other
        }
    }
}

impl Error {
    pub fn caused_by(self, cause: Cause) -> Error {
        Error { cause, ..self }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ErrorKind {
    NotFound,
    Ambiguous,
    Refused,
    Usage,
    Config,
    Failure,
}

impl ErrorKind {
    pub fn because(self, message: impl Into<String>) -> Error {
        Error { kind: self, message: message.into(), candidates: Vec::new(), cause: Cause::Other }
    }
}

impl From<anyhow::Error> for Error {
    fn from(error: anyhow::Error) -> Error {
        ErrorKind::Failure.because(format!("{error:#}")).caused_by(Cause::of(&*error))
    }
}
