//! Connects to S3 with the settings that AWS's own tools would use.

mod credentials;
mod profile;
mod refusal;

use std::time::Duration;

use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey};
use object_store::{ClientOptions, RetryConfig};

use crate::base::http;
use crate::base::model::{Environment, ErrorKind, Result};
use profile::Profile;
pub(super) use refusal::in_plain_words;

/// A download may take any time, but not pause for this long.
const READ_PATIENCE: Duration = Duration::from_secs(30);
/// The HTTP client counts the time that it spends sending as silence, so this must do for one part of an upload.
const WRITE_PATIENCE: Duration = Duration::from_mins(30);
const RETRIES: usize = 3;

/// Two clients of one bucket, which differ in how long they wait.
pub(super) struct Bucket {
    pub general: AmazonS3,
    pub for_uploads: AmazonS3,
}

pub(super) fn connect(bucket: &str, env: &Environment) -> Result<Bucket> {
    http::provide_tls();
    let profile = Profile::load(env)?;
    let variable = |names: &[&str]| names.iter().find_map(|name| env.get(name)).map(str::to_owned);
    let region = variable(&["AWS_REGION", "AWS_DEFAULT_REGION"]).or_else(|| profile.get("region"));
    let endpoint =
        variable(&["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"]).or_else(|| profile.endpoint());

    let mut base = AmazonS3Builder::new().with_bucket_name(bucket);
    if let Some(region) = region {
        base = base.with_region(region);
    }
    if let Some(endpoint) = &endpoint {
        base = base.with_endpoint(endpoint);
    }
    let credentials = credentials::find(&base, env, &profile)?;
    let client = |patience| {
        let options = ClientOptions::new().with_timeout_disabled().with_read_timeout(patience);
        // The retries are limited by their number alone, so that a download that breaks off late is still resumed.
        let retry = RetryConfig { max_retries: RETRIES, retry_timeout: Duration::MAX, ..RetryConfig::default() };
        let builder = with_variables(base.clone().with_client_options(options), env, |_| true)
            .with_allow_http(endpoint.as_ref().is_some_and(|it| it.starts_with("http:")));
        build(builder.with_retry(retry).with_credentials(credentials.clone()))
    };
    Ok(Bucket { general: client(READ_PATIENCE)?, for_uploads: client(WRITE_PATIENCE)? })
}

/// Applies the `AWS_` variables whose names are wanted.
fn with_variables(builder: AmazonS3Builder, env: &Environment, is_wanted: impl Fn(&str) -> bool) -> AmazonS3Builder {
    let variables =
        env.0.iter().filter(|(name, value)| name.starts_with("AWS_") && !value.is_empty() && is_wanted(name));
    variables
        .filter_map(|(name, value)| Some((name.to_lowercase().parse().ok()?, value)))
        .filter(|(key, _)| *key != AmazonS3ConfigKey::Bucket)
        .fold(builder, |builder, (key, value)| builder.with_config(key, value))
}

fn build(builder: AmazonS3Builder) -> Result<AmazonS3> {
    builder.build().map_err(|why| ErrorKind::Usage.because(format!("cannot use the settings for S3: {why}")))
}
