//! Qwen2, which is Llama with biases before attention, and Qwen3, which normalises each head instead.

use mindtorch::Result;
use mindtorch::nn::Module;

use super::Architecture;
use super::llama::{EMBEDDINGS, LORA_TARGETS, Variant, build, gated_mlp};
use crate::config::Config;

pub(super) static QWEN2: Architecture = Architecture::new(
    |config, task| {
        build(config, task, |layer| {
            let sliding_window = window_of(config, layer)?;
            Ok(Variant { input_bias: true, sliding_window, ..Variant::with_mlp(gated_mlp(config, false)?) })
        })
    },
    EMBEDDINGS,
    LORA_TARGETS,
);

pub(super) static QWEN3: Architecture = Architecture::new(
    |config, task| build(config, task, |layer| qwen3(config, gated_mlp(config, false)?, window_of(config, layer)?)),
    EMBEDDINGS,
    LORA_TARGETS,
);

pub(super) fn qwen3(config: &Config, mlp: Module, sliding_window: Option<usize>) -> Result<Variant> {
    let bias = config.flag("attention_bias")?;
    Ok(Variant { mlp, input_bias: bias, output_bias: bias, head_norms: true, sliding_window })
}

pub(super) fn window(config: &Config) -> Result<Option<usize>> {
    if config.flag("use_sliding_window")? { config.read("sliding_window") } else { Ok(None) }
}

fn window_of(config: &Config, layer: usize) -> Result<Option<usize>> {
    let slides = match config.read::<Option<Vec<String>>>("layer_types")? {
        Some(kinds) => kinds.get(layer).is_some_and(|kind| kind == "sliding_attention"),
        None => layer >= config.read("max_window_layers")?,
    };
    Ok(window(config)?.filter(|_| slides))
}
