//! transformers' names for the ways to make a model.

use mindtorch::Result;

use super::{LoadOptions, PreTrainedModel};
use crate::architectures::Task;
use crate::config::Config;

macro_rules! auto_models {
    ($($(#[$doc:meta])* $name:ident: $task:ident;)+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name;

        impl $name {
            /// The model on the Hub or in a folder, in evaluation mode. Missing and unused weights are warned of.
            pub fn from_pretrained(name: &str, options: &LoadOptions) -> Result<PreTrainedModel> {
                let (model, info) = PreTrainedModel::from_pretrained(Task::$task, name, options)?;
                info.warn(name, model.class_name());
                Ok(model)
            }

            /// A model with random weights, on the CPU and in training mode.
            pub fn from_config(config: &Config) -> Result<PreTrainedModel> {
                PreTrainedModel::from_config(Task::$task, config)
            }
        }
    )+};
}

auto_models! {
    /// A model without a head.
    AutoModel: Base;
    /// A model of the next token.
    AutoModelForCausalLM: CausalLM;
    /// A classifier of texts.
    AutoModelForSequenceClassification: SequenceClassification;
    /// A classifier of tokens.
    AutoModelForTokenClassification: TokenClassification;
    /// A classifier of images.
    AutoModelForImageClassification: ImageClassification;
}
