//! What every model can do.

use std::ops::Deref;

use mindtorch::internal::{FromValue, ensure, error, named};
use mindtorch::nn::{self, Field, Module};
use mindtorch::{DType, Device, Result, Tensor, Value};

use super::sharding::is_sharded;
use crate::architectures::Architecture;
use crate::config::Config;
use crate::generation::{GenerationConfig, Streamer, generate};
use crate::layers::linear::replace;
use crate::layers::{Inputs, ModelOutput, int8};

/// A model of any architecture. It is a handle, which dereferences to an ordinary [`Module`].
#[derive(Clone, Debug)]
pub struct PreTrainedModel(pub(super) Module);

impl PreTrainedModel {
    /// The model that a module is, such as a deep copy of one.
    pub fn from_module(module: &Module) -> Option<Self> {
        let is_model = ["Model", "Classification", "CausalLM"].iter().any(|end| module.class_name().ends_with(end));
        let class = Config::load(module, "config").and_then(|config| config.class("")).ok()?;
        (is_model && module.class_name().starts_with(&class)).then(|| Self(module.clone()))
    }

    /// Runs the model.
    pub fn forward(&self, inputs: &Inputs) -> Result<ModelOutput> {
        inputs.run(self)
    }

    /// The settings, which the model shares with the result.
    pub fn config(&self) -> Result<Config> {
        Config::load(self, "config")
    }

    /// What [`Self::generate`] does where it is told nothing else.
    pub fn generation_config(&self) -> Result<GenerationConfig> {
        let missing =
            |_| error!(Unsupported, "{} cannot generate; load it with AutoModelForCausalLM", self.class_name());
        GenerationConfig::load(self, "generation_config").map_err(missing)
    }

    /// Continues each row of `input_ids`, and gives the rows with their prompts. Those that end early are padded.
    pub fn generate(
        &self,
        input_ids: &Tensor,
        attention_mask: Option<&Tensor>,
        settings: &GenerationConfig,
        streamer: Option<&mut dyn Streamer>,
    ) -> Result<Tensor> {
        named("generate", || {
            let (given, settings) = (settings, self.generation_config()?.overlaid(settings));
            settings.warn_of_overruled(given)?;
            generate(self, &self.config()?, (input_ids, attention_mask), &settings, streamer)
        })
    }

    fn first_parameter(&self) -> Result<Tensor> {
        self.parameters().into_iter().next().ok_or_else(|| error!(Argument, "the model has no parameters"))
    }

    /// Where the parameters are.
    pub fn device(&self) -> Result<Device> {
        Ok(self.first_parameter()?.device())
    }

    /// The parameters' dtype.
    pub fn dtype(&self) -> Result<DType> {
        Ok(self.first_parameter()?.dtype())
    }

    /// The model without its head.
    pub fn base_model(&self) -> Result<Self> {
        Ok(self.child(self.config()?.kind()?.base_name).map_or_else(|_| self.clone(), Self))
    }

    pub(crate) fn architecture(&self) -> Result<&'static Architecture> {
        Architecture::of(&self.config()?)
    }

    /// The layer that turns the input into vectors.
    pub fn get_input_embeddings(&self) -> Result<Module> {
        self.base_model()?.get_submodule(self.architecture()?.embeddings)
    }

    /// Replaces that layer.
    pub fn set_input_embeddings(&self, embeddings: &Module) -> Result<()> {
        replace(&*self.base_model()?, self.architecture()?.embeddings, embeddings)
    }

    /// A language model's last layer.
    pub fn get_output_embeddings(&self) -> Option<Module> {
        self.child("lm_head").ok()
    }

    /// Whether a language model's last layer has the weight of its first.
    pub(crate) fn is_tied(&self) -> Option<bool> {
        let (first, last) = (self.get_input_embeddings().ok()?, self.get_output_embeddings()?);
        Some(first.tensor("weight").ok()?.is_same(&last.tensor("weight").ok()?))
    }

    /// Changes the size of the vocabulary. A new token starts as the mean of the others.
    pub fn resize_token_embeddings(&self, tokens: usize) -> Result<Module> {
        let (embeddings, is_tied) = (self.get_input_embeddings()?, self.is_tied() == Some(true));
        let is_exact = int8::weights_in(self).is_empty();
        ensure!(is_exact, Unsupported, "a quantized model's vocabulary cannot change; resize it and save it first");
        ensure!(embeddings.class_name() == "Embedding", Argument, "{} is no table of tokens", embeddings.class_name());
        ensure!(
            !is_sharded(self),
            Unsupported,
            "a sharded model's vocabulary cannot change; resize it and save it first"
        );
        ensure!(tokens > 0, Argument, "the vocabulary needs at least one token");
        let resized = |layer: &Module| {
            let old = layer.tensor("weight")?;
            layer.set_attribute("_is_resized", true)?;
            let (rows, kept) = (old.detach(), old.size(0)?.min(tokens));
            let added = rows.mean_dim(0, true)?.expand([tokens - kept, old.size(1)?])?;
            nn::parameter(&mindtorch::cat(&[rows.narrow(0, 0, kept)?, added], 0)?)?.requires_grad_(old.requires_grad())
        };
        let table = resized(&embeddings)?;
        if let Some(head) = self.get_output_embeddings() {
            head.register_parameter("weight", if is_tied { table.clone() } else { resized(&head)? })?;
            head.set_attribute("out_features", tokens)?;
        }
        embeddings.register_parameter("weight", table)?;
        embeddings.set_attribute("num_embeddings", tokens)?;
        self.config()?.set("vocab_size", tokens).map(|()| embeddings)
    }

    fn set_checkpointing(&self, is_on: bool) -> Result<()> {
        // The modules that run layers are among those that hold the config.
        let mut holders = self.modules().into_iter().filter(|module| Config::load(module, "config").is_ok());
        holders.try_for_each(|module| module.set_attribute("gradient_checkpointing", is_on))
    }

    /// In training mode, keeps only each layer's input, and computes the rest again in the backward pass.
    pub fn gradient_checkpointing_enable(&self) -> Result<()> {
        self.set_checkpointing(true)
    }

    /// Keeps all that the backward pass needs, as a model does at first.
    pub fn gradient_checkpointing_disable(&self) -> Result<()> {
        self.set_checkpointing(false)
    }

    /// The number of elements in all parameters, or in those that are trained.
    pub fn num_parameters(&self, only_trainable: bool) -> usize {
        let counted = self
            .parameters()
            .into_iter()
            .chain(int8::weights_in(self))
            .filter(|tensor| !only_trainable || tensor.requires_grad());
        counted.map(|tensor| tensor.whole_shape().numel()).sum()
    }
}

impl Deref for PreTrainedModel {
    type Target = Module;

    fn deref(&self) -> &Module {
        &self.0
    }
}

impl From<PreTrainedModel> for Module {
    fn from(model: PreTrainedModel) -> Self {
        model.0
    }
}

impl FromValue for PreTrainedModel {
    fn expected() -> String {
        "a model of transformers".into()
    }

    fn from_value(value: &Value) -> Result<Option<Self>> {
        Ok(Module::from_value(value)?.as_ref().and_then(Self::from_module))
    }
}
