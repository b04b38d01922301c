//! Turns a text into a vector with a BERT model, kept in a folder as sentence-transformers saves it.

use std::path::Path;

use anyhow::{Context, anyhow, ensure};
use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::bert::{BertModel, Config};
use tokenizers::{Tokenizer, TruncationParams};

pub(super) const CONFIG: &str = "config.json";
pub(super) const TOKENIZER: &str = "tokenizer.json";
pub(super) const WEIGHTS: &str = "model.safetensors";
/// Without it, a text's vector is the mean of its tokens'.
pub(super) const POOLING: &str = "1_Pooling/config.json";

/// Time grows with the tokens, and the later ones add little.
const MAX_TOKENS: usize = 64;
/// At four bytes each, and twice that while they are loaded.
const MAX_PARAMETERS: usize = 150_000_000;

pub struct Encoder {
    tokenizer: Tokenizer,
    model: BertModel,
    pools_first_token: bool,
}

impl Encoder {
    pub fn load(folder: &Path) -> anyhow::Result<Encoder> {
        let config = read_config(&folder.join(CONFIG))?;
        let mut tokenizer =
            Tokenizer::from_file(folder.join(TOKENIZER)).map_err(|why| anyhow!("{TOKENIZER}: {why}"))?;
        let max_length = MAX_TOKENS.min(config.max_position_embeddings);
        let truncation = TruncationParams { max_length, ..TruncationParams::default() };
        tokenizer.with_padding(None).with_truncation(Some(truncation)).map_err(|why| anyhow!(why))?;
        // `[SEP]` in a doc comment is only text.
        tokenizer.set_encode_special_tokens(true);

        let weights = candle_core::safetensors::load(folder.join(WEIGHTS), &Device::Cpu).context(WEIGHTS)?;
        let weights = VarBuilder::from_tensors(weights, DType::F32, &Device::Cpu);
        let pooling = std::fs::read(folder.join(POOLING)).unwrap_or_default();
        let pooling: serde_json::Value = serde_json::from_slice(&pooling).unwrap_or_default();
        Ok(Encoder {
            tokenizer,
            model: BertModel::load(weights, &config).context(WEIGHTS)?,
            pools_first_token: pooling["pooling_mode_cls_token"] == true,
        })
    }

    /// One text at a time needs no padding, and is faster on a CPU than a batch is.
    pub fn encode(&self, text: &str) -> anyhow::Result<Vec<f32>> {
        let encoding = self.tokenizer.encode_fast(text, true).map_err(|why| anyhow!(why))?;
        let ids = Tensor::new(encoding.get_ids(), &Device::Cpu)?.unsqueeze(0)?;
        let tokens = self.model.forward(&ids, &ids.zeros_like()?, None)?.squeeze(0)?;
        Ok(if self.pools_first_token { tokens.get(0)? } else { tokens.mean(0)? }.to_vec1()?)
    }
}

/// It tells whether the model will do before its weights are fetched.
pub(super) fn read_config(path: &Path) -> anyhow::Result<Config> {
    let bytes = std::fs::read(path).context(CONFIG)?;
    let config: serde_json::Value = serde_json::from_str(&crate::base::text::decode(&bytes)).context(CONFIG)?;
    let kind = config["model_type"].as_str().unwrap_or("bert");
    ensure!(kind == "bert", "its type is `{kind}`, and only `bert` runs here; serve it from an endpoint");
    let config: Config = serde_json::from_value(config).context(CONFIG)?;
    let per_layer = config.hidden_size.saturating_mul(4).saturating_add(config.intermediate_size.saturating_mul(2));
    let rows = per_layer.saturating_mul(config.num_hidden_layers).saturating_add(config.vocab_size);
    let millions = |count: usize| count / 1_000_000;
    let parameters = rows.saturating_mul(config.hidden_size);
    ensure!(
        parameters <= MAX_PARAMETERS,
        "it has {} million parameters, and the limit is {}; serve it from an endpoint",
        millions(parameters),
        millions(MAX_PARAMETERS)
    );
    ensure!(config.num_attention_heads > 0 && config.max_position_embeddings > 2, "{CONFIG} describes no model");
    Ok(config)
}
