//! What every HTTP client here does with its address and its token.

use std::net::IpAddr;
use std::time::Duration;

use reqwest::header::HeaderValue;
use reqwest::{Client, ClientBuilder, Url};

use super::model::{Cause, Error, ErrorKind, Result};

const CONNECT_PATIENCE: Duration = Duration::from_secs(5);

/// An address is shown in messages, so it may hold no secret. That belongs in `variable`.
pub fn address(address: &str, what: &str, variable: &str) -> Result<Url> {
    let url = Url::parse(address).map_err(|why| ErrorKind::Usage.because(format!("{what} is no URL: {why}")))?;
    if !url.username().is_empty() || url.password().is_some() || url.query().is_some() {
        let message = format!("{what}'s address must hold no credentials; put the token in {variable}");
        return Err(ErrorKind::Usage.because(message));
    }
    Ok(url)
}

pub fn bearer(token: &str, variable: &str) -> Result<HeaderValue> {
    let mut header = HeaderValue::from_str(&format!("Bearer {}", token.trim()))
        .map_err(|_| ErrorKind::Usage.because(format!("{variable} has a character that a token cannot have")))?;
    header.set_sensitive(true);
    Ok(header)
}

pub fn client(url: &Url) -> ClientBuilder {
    provide_tls();
    let client = Client::builder().connect_timeout(CONNECT_PATIENCE);
    // A proxy would take the address for its own, and would see the token.
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let is_here = host == "localhost" || host.parse().is_ok_and(|it: IpAddr| it.is_loopback());
    if is_here { client.no_proxy() } else { client }
}

pub fn failed(name: &str, why: reqwest::Error) -> Error {
    unreachable(name, &anyhow::Error::from(why.without_url()).root_cause())
}

/// TLS is set up on first use, so that a run with no remote pays nothing for it.
#[expect(deprecated, reason = "the other provider is a large C library, and only adds post-quantum key exchange")]
pub fn provide_tls() {
    rustls::crypto::ring::default_provider().install_default().ok();
}

pub fn unreachable(name: &str, why: &dyn std::fmt::Display) -> Error {
    ErrorKind::Failure
        .because(format!("cannot reach {name}: {}", super::text::shorten(&why.to_string(), 400)))
        .caused_by(Cause::Unreachable)
}
