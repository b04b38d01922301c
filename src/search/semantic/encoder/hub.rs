//! Fetches a model by its name, into the cache that all Hugging Face tools share.

use std::path::PathBuf;

use anyhow::Context;
use hf_hub::{HFClient, HFError};

use super::bert::{CONFIG, POOLING, TOKENIZER, WEIGHTS, read_config};
use crate::base::model::Environment;

/// Returns the model's folder. One that is in the cache needs no network, and otherwise `announce` is called first.
pub async fn fetch(name: &str, env: &Environment, announce: &(dyn Fn() + Sync)) -> anyhow::Result<PathBuf> {
    let mut client = HFClient::builder().cache_dir(cache(env)?).retry_max_attempts(2);
    if let Some(endpoint) = env.get("HF_ENDPOINT") {
        client = client.endpoint(endpoint);
    }
    if let Some(token) = env.get("HF_TOKEN") {
        client = client.token(token);
    }
    let (owner, name) = hf_hub::split_id(name);
    let repo = client.build()?.model(owner, name);
    let file = |file: &str, cached: bool| repo.download_file().filename(file).local_files_only(cached).send();

    let mut is_cached = true;
    for needed in [CONFIG, TOKENIZER, WEIGHTS] {
        is_cached &= file(needed, true).await.is_ok();
    }
    if !is_cached {
        announce();
        read_config(&file(CONFIG, false).await?)?;
        match file(POOLING, false).await {
            Ok(_) | Err(HFError::EntryNotFound { .. }) => {}
            Err(error) => return Err(error.into()),
        }
        file(TOKENIZER, false).await?;
    }
    let mut folder = file(WEIGHTS, is_cached).await?;
    folder.pop();
    Ok(folder)
}

/// The crate would read these from our own process, which may be a daemon that someone else started.
fn cache(env: &Environment) -> anyhow::Result<PathBuf> {
    let under = |variable, rest| env.get(variable).map(|it| PathBuf::from(it).join(rest));
    let named = under("HF_HUB_CACHE", "").or_else(|| under("HF_HOME", "hub"));
    named
        .or_else(|| under("XDG_CACHE_HOME", "huggingface/hub"))
        .or_else(|| Some(env.user_home()?.join(".cache/huggingface/hub")))
        .context("there is no home folder to keep it in; set HF_HOME")
}
