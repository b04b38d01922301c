//! Who may read, who may upload, and from where a browser may ask.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use base64::Engine;

use super::TeamServer;
use super::failure::HttpFailure;
use super::incoming::Incoming;
use crate::base::model::{Environment, ErrorKind, Result};

const READ_TOKENS: &str = "SYMNAV_READ_TOKEN";
const UPLOAD_TOKENS: &str = "SYMNAV_UPLOAD_TOKEN";
/// A request with one of these has come from further away than the loopback address that it arrives from.
const PROXY_HEADERS: [&str; 6] =
    ["forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Right {
    Read,
    Upload,
}

/// Tokens are held as hashes, which compare in constant time.
pub(super) struct Access {
    readers: Vec<blake3::Hash>,
    uploaders: Vec<blake3::Hash>,
    hosts: Vec<String>,
}

impl Access {
    /// Each variable may list several tokens with commas between, so that one can be replaced without a pause.
    pub fn new(env: &Environment, addresses: &[SocketAddr], hosts: Vec<String>) -> Result<Access> {
        let tokens = |name| {
            let listed = env.get(name).unwrap_or_default().split(',').map(str::trim).filter(|it| !it.is_empty());
            listed.map(|it| blake3::hash(it.as_bytes())).collect::<Vec<_>>()
        };
        let (readers, uploaders) = (tokens(READ_TOKENS), tokens(UPLOAD_TOKENS));
        let exposed = addresses.iter().find(|it| !it.ip().is_loopback());
        if let Some(address) = exposed.filter(|_| readers.is_empty() || uploaders.is_empty()) {
            return Err(ErrorKind::Usage
                .because(format!("other machines can reach {address}, so set {READ_TOKENS} and {UPLOAD_TOKENS}")));
        }
        if readers.iter().any(|it| uploaders.contains(it)) {
            return Err(ErrorKind::Usage.because(format!("{READ_TOKENS} and {UPLOAD_TOKENS} must differ")));
        }
        Ok(Access { readers, uploaders, hosts })
    }

    pub fn without_tokens(mut env: Environment) -> Environment {
        env.0.retain(|name, _| name != READ_TOKENS && name != UPLOAD_TOKENS);
        env
    }

    fn admit(&self, headers: &HeaderMap, right: Right) -> Result<(), HttpFailure> {
        let text = |name| headers.get(name).map(|it| it.to_str().unwrap_or_default());
        let host = text(header::HOST).unwrap_or_default();
        if !self.is_ours(host) {
            return Err(HttpFailure::new(
                StatusCode::FORBIDDEN,
                "the server does not go by that host name; start it with `--allow-host`",
            ));
        }
        if text(header::ORIGIN)
            .is_some_and(|origin| origin.split_once("://").is_none_or(|(_, it)| !it.eq_ignore_ascii_case(host)))
        {
            return Err(HttpFailure::new(StatusCode::FORBIDDEN, "requests from another origin are refused"));
        }
        let (wanted, others, verb) = match right {
            Right::Read => (&self.readers, &self.uploaders, "read"),
            Right::Upload => (&self.uploaders, &self.readers, "upload"),
        };
        // Where reading takes a token, uploading is never open.
        let is_open = self.readers.is_empty() && wanted.is_empty();
        if is_open && PROXY_HEADERS.iter().any(|name| headers.contains_key(*name)) {
            let message =
                format!("a proxy lets other machines reach the server, so set {READ_TOKENS} and {UPLOAD_TOKENS}");
            return Err(HttpFailure::new(StatusCode::FORBIDDEN, message));
        }
        match text(header::AUTHORIZATION).and_then(token).map(|it| blake3::hash(it.as_bytes())) {
            token if is_open || token.is_some_and(|it| wanted.contains(&it)) => Ok(()),
            Some(token) if others.contains(&token) => {
                Err(HttpFailure::new(StatusCode::FORBIDDEN, format!("that token does not let you {verb}")))
            }
            Some(_) => Err(HttpFailure::new(StatusCode::UNAUTHORIZED, "that token is not known here")),
            None => Err(HttpFailure::new(
                StatusCode::UNAUTHORIZED,
                format!("you need a token to {verb}; send it as `Authorization: Bearer TOKEN`"),
            )),
        }
    }

    /// A page on another site can point a name of its own at this server, but not an address.
    fn is_ours(&self, host: &str) -> bool {
        let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
        name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
            || self
                .hosts
                .iter()
                .map(String::as_str)
                .chain(["localhost"])
                .any(|it| it.eq_ignore_ascii_case(name) || it.eq_ignore_ascii_case(host))
    }
}

/// Sourcegraph's client says `token`, and a browser sends the token as a password.
fn token(authorization: &str) -> Option<String> {
    let (scheme, value) = authorization.split_once(' ')?;
    match scheme.to_lowercase().as_str() {
        "bearer" | "token" => Some(value.trim().to_owned()),
        "basic" => {
            let pair = String::from_utf8(base64::engine::general_purpose::STANDARD.decode(value.trim()).ok()?).ok()?;
            pair.split_once(':').map(|(user, password)| if password.is_empty() { user } else { password }.to_owned())
        }
        _ => None,
    }
}

pub(super) async fn check(
    State((server, right)): State<(Arc<TeamServer>, Right)>,
    request: Request,
    next: Next,
) -> Response {
    let Err(failure) = server.access.admit(request.headers(), right) else { return next.run(request).await };
    let scheme = if request.uri().path() == "/" { "Basic realm=\"symnav\"" } else { "Bearer" };
    drop(Incoming::from(request));
    ((failure.status == StatusCode::UNAUTHORIZED).then_some([(header::WWW_AUTHENTICATE, scheme)]), failure)
        .into_response()
}
