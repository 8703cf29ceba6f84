//! Layers on the meta device, which get their memory when a model is loaded or initialised.

use mindtorch::internal::bail;
use mindtorch::nn::functional::LookupOptions;
use mindtorch::nn::{self, Module};
use mindtorch::{Device, Ints, Result, Tensor};

use crate::config::Config;

pub(crate) fn parameter(size: impl Into<Ints>) -> Result<Tensor> {
    nn::parameter(&mindtorch::zeros(size, Device::META)?)
}

pub(crate) fn linear(inputs: usize, outputs: usize, bias: bool) -> Result<nn::Linear> {
    nn::Linear::with_options(inputs, outputs, nn::LinearOptions::default().bias(bias).device(Device::META))
}

pub(crate) fn embedding(rows: usize, width: usize, padding_idx: Option<i64>) -> Result<nn::Embedding> {
    let table = mindtorch::zeros([rows, width], Device::META)?;
    nn::Embedding::from_pretrained(&table, false, LookupOptions::default().padding_idx(padding_idx))
}

/// The table of tokens, whose padding token gets no gradient.
pub(crate) fn word_embedding(config: &Config) -> Result<nn::Embedding> {
    embedding(config.size("vocab_size")?, config.size("hidden_size")?, config.read("pad_token_id")?)
}

pub(crate) fn layer_norm(width: usize, eps: f64) -> Result<nn::LayerNorm> {
    nn::LayerNorm::with_options(width, nn::LayerNormOptions::default().eps(eps).device(Device::META))
}

pub(crate) fn rms_norm(width: usize, config: &Config) -> Result<nn::RMSNorm> {
    let eps: f64 = config.read("rms_norm_eps")?;
    nn::RMSNorm::with_options(width, nn::RMSNormOptions::default().eps(eps).device(Device::META))
}

pub(crate) fn dropout(config: &Config, setting: &str) -> Result<nn::Dropout> {
    nn::Dropout::new(config.read::<f64>(setting)?)
}

pub(crate) fn activation(config: &Config, setting: &str) -> Result<Module> {
    Ok(match config.read::<String>(setting)?.as_str() {
        "silu" | "swish" => nn::SiLU::new()?.into(),
        "gelu" | "gelu_python" => nn::GELU::new()?.into(),
        "gelu_new" | "gelu_fast" | "gelu_pytorch_tanh" => nn::GELU::tanh()?.into(),
        "quick_gelu" => Module::new("QuickGELUActivation", |_, x| x.mul(x.mul(1.702)?.sigmoid()?)),
        "relu" => nn::ReLU::new()?.into(),
        "tanh" => nn::Tanh::new()?.into(),
        other => bail!(Unsupported, "the setting `{setting}` = '{other}' is not implemented"),
    })
}
