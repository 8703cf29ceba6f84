//! Mistral: Llama with a sliding window.

use super::Architecture;
use super::llama::{EMBEDDINGS, LORA_TARGETS, Variant, build, gated_mlp};

pub(super) static MISTRAL: Architecture = Architecture::new(
    |config, task| {
        let sliding_window = config.read("sliding_window")?;
        build(config, task, |_| Ok(Variant { sliding_window, ..Variant::with_mlp(gated_mlp(config, false)?) }))
    },
    EMBEDDINGS,
    LORA_TARGETS,
);
