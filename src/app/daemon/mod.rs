//! The one process that keeps servers and watches warm for all of a user's clients, and the way to it.
//!
//! A connection carries one call, as a line of JSON, and then lines of progress and one reply. Closing it
//! cancels the call.

mod address;
mod client;
mod server;

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::render::{self, Format, Paging, Sent};
use crate::base::budget::{Budget, Progress};
use crate::base::model::{Answer, Breaking, Condition, DaemonStatus, Request, Result};
use crate::engine::Engine;

pub use client::{Backend, status, stop};
pub use server::run;

/// Tells this program from any other build of it.
const BUILD: &str = env!("SYMNAV_BUILD");

/// A question, and how its answer is to be written. Only that page crosses the socket.
#[derive(Clone, Serialize, Deserialize)]
pub struct DaemonCall {
    pub request: Request,
    pub timeout: Duration,
    pub format: Format,
    pub paging: Paging,
    /// What `context` need not repeat.
    pub sent: Sent,
}

#[derive(Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    /// For `impact`, which an exit status depends on.
    pub breaking: Option<Breaking>,
    /// The same for `doctor`.
    pub condition: Option<Condition>,
    /// For `context`, the lines that it gave.
    pub sent: Sent,
}

#[derive(Serialize, Deserialize)]
enum Inbound {
    Call(Box<DaemonCall>),
    Status,
    Stop,
}

#[derive(Serialize, Deserialize)]
enum Outbound {
    Progress(String, Option<(usize, usize)>),
    Reply(Result<Reply>),
    Status(DaemonStatus),
}

async fn answer(engine: &Arc<Engine>, call: DaemonCall, progress: Progress) -> Result<Reply> {
    let answer = engine.answer(call.request, Budget::new(call.timeout, progress)).await?;
    let breaking = if let Answer::Impact(impact) = &*answer { Some(impact.breaking) } else { None };
    let condition = if let Answer::Checkup(checkup) = &*answer { Some(checkup.condition) } else { None };
    let (text, sent) = match &*answer {
        Answer::Context(context) => render::context(context, call.format, &call.sent)?,
        answer => (render::answer(answer, call.format, &call.paging)?, Sent::new()),
    };
    Ok(Reply { text, breaking, condition, sent })
}
