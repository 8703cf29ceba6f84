//! The architectures, a file each, and the heads that they share.

mod bert;
mod distilbert;
mod gpt2;
mod heads;
mod llama;
mod mistral;
mod qwen;
mod qwen3_moe;
mod roberta;
mod vit;

use mindtorch::internal::{bail, ensure};
use mindtorch::nn::Module;
use mindtorch::{Result, Tensor};

use crate::config::Config;

/// What a model is for, which decides its head.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Task {
    /// Hidden states, with no head: `AutoModel`.
    Base,
    /// The next token.
    CausalLM,
    /// A class or a score for a text.
    SequenceClassification,
    /// A class for each token.
    TokenClassification,
    /// A class for an image.
    ImageClassification,
}

impl Task {
    /// How the class's name ends.
    pub(crate) fn class_suffix(self) -> String {
        if self == Self::Base { "Model".into() } else { format!("For{self:?}") }
    }
}

/// A parameter as checkpoints hold it: names, each with its part of the parameter.
pub(crate) type Stored = Vec<(String, Tensor)>;

pub(crate) struct Architecture {
    /// Builds the model on the meta device, if there is one for the task.
    build: fn(&Config, Task) -> Result<Option<Module>>,
    /// The path of the input embeddings in the base model.
    pub embeddings: &'static str,
    /// The layers that peft adapts unless it is told which.
    pub lora_targets: &'static [&'static str],
    pub stored: fn(&str, &Tensor) -> Result<Stored>,
    /// Corrects a parameter that has just been given the usual initial values.
    pub initialize: fn(&Config, &str, &Tensor) -> Result<()>,
}

impl Architecture {
    const fn new(
        build: fn(&Config, Task) -> Result<Option<Module>>,
        embeddings: &'static str,
        lora_targets: &'static [&'static str],
    ) -> Self {
        Self {
            build,
            embeddings,
            lora_targets,
            stored: |name, tensor| Ok(vec![(name.into(), tensor.clone())]),
            initialize: |_, _, _| Ok(()),
        }
    }

    pub fn of(config: &Config) -> Result<&'static Self> {
        Ok(match config.kind()?.model_type {
            "llama" => &llama::LLAMA,
            "mistral" => &mistral::MISTRAL,
            "qwen2" => &qwen::QWEN2,
            "qwen3" => &qwen::QWEN3,
            "qwen3_moe" => &qwen3_moe::QWEN3_MOE,
            "gpt2" => &gpt2::GPT2,
            "bert" => &bert::BERT,
            "roberta" | "xlm-roberta" => &roberta::ROBERTA,
            "distilbert" => &distilbert::DISTILBERT,
            "vit" => &vit::VIT,
            other => bail!(Unsupported, "the architecture `{other}` is not implemented"),
        })
    }
}

/// The model on the meta device.
pub(crate) fn build(config: &Config, task: Task) -> Result<Module> {
    config.refuse_unimplemented()?;
    match (Architecture::of(config)?.build)(config, task)? {
        Some(model) => Ok(model),
        None => bail!(Unsupported, "{} is not implemented", config.class(&task.class_suffix())?),
    }
}

/// The width of a head, where the heads share the hidden size evenly.
fn head_width(config: &Config) -> Result<usize> {
    let (width, heads) = (config.size("hidden_size")?, config.size("num_attention_heads")?);
    ensure!(width % heads == 0, Argument, "the hidden size {width} is no multiple of the {heads} attention heads");
    Ok(width / heads)
}

/// Refuses an input that a table of positions is too short for, which a card would otherwise report only later.
fn check_length(config: &Config, length: usize, offset: usize) -> Result<()> {
    let most = config.size("max_position_embeddings")?.saturating_sub(offset);
    ensure!(
        length <= most,
        Index,
        "the input has {length} tokens, but the model has positions for {most}; truncate it"
    );
    Ok(())
}
