//! RoBERTa and XLM-RoBERTa: BERT with positions that skip the padding, and another classifier.

use mindtorch::nn::{self, Compute, Dropout, Forward, Linear, Module};
use mindtorch::{Arguments, Result, Tensor, Value};

use super::heads::{self, LABELLED};
use super::{Architecture, Task, bert};
use crate::config::Config;
use crate::layers::{Inputs, blank};

pub(super) static ROBERTA: Architecture = Architecture::new(build, bert::EMBEDDINGS, bert::LORA_TARGETS);

nn::module! {
    struct ClassificationHead {
        dense: Linear,
        dropout: Dropout,
        out_proj: Linear,
    }

    struct SequenceClassifier {
        config: Config,
        roberta: Module,
        classifier: Module,
    }
}

impl Forward for ClassificationHead {
    fn forward(&self, hidden: &Tensor) -> Result<Tensor> {
        let pooled = self.dense.forward(&self.dropout.forward(&hidden.select(1, 0)?)?)?.tanh()?;
        self.out_proj.forward(&self.dropout.forward(&pooled)?)
    }
}

impl Compute for SequenceClassifier {
    fn compute(&self, module: &Module, arguments: Arguments<'_>) -> Result<Value> {
        let inputs = Inputs::bind(module, arguments, LABELLED)?;
        heads::classify(&self.config, &inputs, &self.roberta, |hidden, _| self.classifier.forward(hidden))
    }
}

fn build(config: &Config, task: Task) -> Result<Option<Module>> {
    let roberta = bert::base(config, task == Task::Base, Some(config.read("pad_token_id")?))?;
    let (width, dropout) = (config.size("hidden_size")?, heads::classifier_dropout(config, "hidden_dropout_prob")?);
    Ok(Some(match task {
        Task::Base => roberta,
        Task::SequenceClassification => {
            let (dense, out_proj) = (blank::linear(width, width, true)?, heads::classifier(config, true)?);
            let classifier = ClassificationHead { dense, dropout, out_proj };
            let classifier = classifier.into_module_named(config.class("ClassificationHead")?)?;
            SequenceClassifier { config: config.clone(), roberta, classifier }
                .into_module_named(config.class(&task.class_suffix())?)?
        }
        Task::TokenClassification => heads::token_classifier(config, roberta, dropout)?,
        Task::CausalLM | Task::ImageClassification => return Ok(None),
    }))
}
