//! The heads that several architectures have.

use mindtorch::internal::ensure;
use mindtorch::nn::{self, Compute, Dropout, Field, Linear, Module};
use mindtorch::{Arguments, DType, Result, Tensor, Value};

use super::Task;
use crate::config::Config;
use crate::layers::{Inputs, ModelOutput, blank, loss, positions_from};

/// What a model of text takes.
pub(super) const TEXT: &[&str] =
    &["input_ids", "attention_mask", "position_ids", "inputs_embeds", "output_hidden_states"];
pub(super) const SEGMENTS: &[&str] = &["token_type_ids"];
pub(super) const CACHE: &[&str] = &["cache", "use_cache"];
/// A head leaves it to its base to refuse segments or a cache.
pub(super) const LABELLED: &[&[&str]] = &[TEXT, SEGMENTS, CACHE, &["labels"]];

/// The base model, under the name that its architecture gives it. The config must be an earlier field.
pub(super) struct Base(pub Module);

impl Field for Base {
    fn store(self, module: &Module, _: &str) -> Result<()> {
        module.add_module(Config::load(module, "config")?.kind()?.base_name, self.0)
    }

    fn load(module: &Module, _: &str) -> Result<Self> {
        module.child(Config::load(module, "config")?.kind()?.base_name).map(Self)
    }
}

/// The last layer of a token classifier, which Llama and its kin call `score`.
struct Scorer(Module);

impl Scorer {
    fn name(module: &Module) -> &'static str {
        if module.attribute("model").is_some() { "score" } else { "classifier" }
    }
}

impl Field for Scorer {
    fn store(self, module: &Module, _: &str) -> Result<()> {
        module.add_module(Self::name(module), self.0)
    }

    fn load(module: &Module, _: &str) -> Result<Self> {
        module.child(Self::name(module)).map(Self)
    }
}

nn::module! {
    struct CausalLM {
        config: Config,
        base: Base,
        lm_head: Linear,
    }

    struct LastTokenClassifier {
        config: Config,
        base: Base,
        score: Linear,
    }

    struct TokenClassifier {
        config: Config,
        base: Base,
        dropout: Dropout,
        scorer: Scorer,
    }
}

impl Compute for CausalLM {
    fn compute(&self, module: &Module, arguments: Arguments<'_>) -> Result<Value> {
        let inputs = Inputs::bind(
            module,
            arguments,
            &[&LABELLED.concat(), &["logits_to_keep", "num_items_in_batch", "skip_logits"]],
        )?;
        let (mut hidden, output) = inputs.run_base(&self.base.0)?;
        if let Some(kept) = inputs.logits_to_keep.filter(|&kept| kept > 0 && kept < hidden.shape()[1]) {
            hidden = hidden.narrow(1, -(kept as i64), kept)?;
        }
        if inputs.skip_logits == Some(true) {
            ensure!(inputs.labels.is_some(), Argument, "skip_logits needs labels, or there would be no result");
            let loss = loss::next_token_of_states(&hidden, &self.lm_head, &inputs)?;
            return Ok(ModelOutput { loss, ..output }.into());
        }
        let logits = self.lm_head.forward(&hidden)?;
        let loss = loss::next_token(&logits, &inputs)?;
        Ok(output.with_head(logits, loss))
    }
}

impl Compute for LastTokenClassifier {
    fn compute(&self, module: &Module, arguments: Arguments<'_>) -> Result<Value> {
        let inputs = Inputs::bind(module, arguments, LABELLED)?;
        let padding = self.config.read::<Option<i64>>("pad_token_id")?;
        classify(&self.config, &inputs, &self.base.0, |hidden, _| {
            let findable = padding.is_some() || hidden.size(0)? == 1;
            ensure!(findable, Argument, "a batch needs config.pad_token_id, to find each text's last token");
            let scores = self.score.forward(hidden)?;
            let Some((ids, padding)) = inputs.input_ids.as_ref().zip(padding) else { return scores.select(1, -1) };
            let places = positions_from(0, ids.size(1)?, ids.device())?;
            let last = places.mul(ids.ne(padding)?.to(DType::Int64)?)?.amax(1, true)?;
            scores.take_along_dim(&last.unsqueeze(2)?, 1)?.squeeze_dim(1)
        })
    }
}

impl Compute for TokenClassifier {
    fn compute(&self, module: &Module, arguments: Arguments<'_>) -> Result<Value> {
        let inputs = Inputs::bind(module, arguments, LABELLED)?;
        let (hidden, output) = inputs.run_base(&self.base.0)?;
        let logits = self.scorer.0.forward(&self.dropout.forward(&hidden)?)?;
        let loss = loss::per_token(&logits, &inputs)?;
        Ok(output.with_head(logits, loss))
    }
}

/// Runs a base model, and `head` on what it gives, for a class or a score for each sample.
pub(super) fn classify(
    config: &Config,
    inputs: &Inputs,
    base: &Module,
    head: impl FnOnce(&Tensor, &ModelOutput) -> Result<Tensor>,
) -> Result<Value> {
    let (hidden, output) = inputs.run_base(base)?;
    let logits = head(&hidden, &output)?;
    let loss = loss::per_sample(&logits, inputs, config)?;
    Ok(output.with_head(logits, loss))
}

/// From the hidden size to the labels.
pub(super) fn classifier(config: &Config, bias: bool) -> Result<Linear> {
    blank::linear(config.size("hidden_size")?, config.size("num_labels")?, bias)
}

/// The dropout before a classifier: its own setting, or else that of the hidden states.
pub(super) fn classifier_dropout(config: &Config, of_hidden: &str) -> Result<Dropout> {
    let own = config.read::<Option<f64>>("classifier_dropout")?;
    Dropout::new(own.or(config.read(of_hidden)?).unwrap_or(0.1))
}

pub(super) fn token_classifier(config: &Config, base: Module, dropout: Dropout) -> Result<Module> {
    let bias = config.read::<Option<bool>>("token_classification_bias")?.unwrap_or(true);
    TokenClassifier {
        config: config.clone(),
        base: Base(base),
        dropout,
        scorer: Scorer(classifier(config, bias)?.into()),
    }
    .into_module_named(config.class("ForTokenClassification")?)
}

/// A decoder with the head for `task`. `embeddings` is what its output layer may be tied to.
pub(super) fn decoder(config: &Config, task: Task, base: Module, embeddings: &str) -> Result<Option<Module>> {
    let class = config.class(&task.class_suffix())?;
    Ok(Some(match task {
        Task::Base => base,
        Task::CausalLM => {
            let lm_head = blank::linear(config.size("hidden_size")?, config.size("vocab_size")?, false)?;
            if config.flag("tie_word_embeddings")? {
                lm_head.register_parameter("weight", base.child(embeddings)?.tensor("weight")?)?;
            }
            let class = class.replace("GPT2ForCausalLM", "GPT2LMHeadModel");
            CausalLM { config: config.clone(), base: Base(base), lm_head }.into_module_named(class)?
        }
        Task::SequenceClassification => {
            LastTokenClassifier { config: config.clone(), base: Base(base), score: classifier(config, false)? }
                .into_module_named(class)?
        }
        Task::TokenClassification => token_classifier(config, base, classifier_dropout(config, "hidden_dropout")?)?,
        Task::ImageClassification => return Ok(None),
    }))
}
