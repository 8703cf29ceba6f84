//! An adapter's weights, under the names that peft gives them in a file.

use std::collections::HashMap;
use std::path::Path;

use mindtorch::internal::{bail, ensure, named};
use mindtorch::nn::Module;
use mindtorch::{Device, Dict, Result, Tensor};

use super::layers::{ADAPTER, LoraLinear, ModulesToSaveWrapper};
use super::{LoraConfig, PeftModel, get_peft_model};
use crate::config::convert;
use crate::hub::{Repo, RepoOptions};
use crate::json::{make_folder, text_of};
use crate::pretrained::sharding::write_whole;

const WEIGHTS: &str = "adapter_model.safetensors";

impl PeftModel {
    /// Each parameter under its stored name, and whether it is part of the adapter.
    fn stored_parameters(&self) -> Result<Vec<(String, Tensor, bool)>> {
        let bias: String = self.peft_config()?.read("bias")?;
        let own = [format!(".modules_to_save.{ADAPTER}."), format!(".{ADAPTER}.weight")];
        let entry = |(name, tensor): (mindtorch::Key, mindtorch::Value)| {
            let name = text_of(name.value());
            let is_trained_bias = match bias.as_str() {
                "all" => name.ends_with(".bias") && !name.contains(".original_module."),
                "lora_only" => name.ends_with(".base_layer.bias"),
                _ => false,
            };
            let is_own = is_trained_bias || own.iter().any(|part| name.contains(part));
            Ok((name.replace(&own[0], ".").replace(&own[1], ".weight"), tensor.into_tensor()?, is_own))
        };
        self.state_dict().items().into_iter().map(entry).collect()
    }

    /// The adapter's weights, which share the model's memory.
    #[doc(alias = "get_peft_model_state_dict")]
    pub fn adapter_state_dict(&self) -> Result<Dict> {
        Ok(self
            .stored_parameters()?
            .into_iter()
            .filter(|entry| entry.2)
            .map(|(name, tensor, _)| (name, tensor))
            .collect())
    }

    /// Copies in an adapter's weights. If any is missing or does not fit, nothing changes.
    ///
    /// They may include weights of the base model, as peft's do after the vocabulary has grown.
    #[doc(alias = "set_peft_model_state_dict")]
    pub fn load_adapter_state_dict(&self, state: &Dict) -> Result<()> {
        let places = self.stored_parameters()?;
        if let Some((name, ..)) = places.iter().find(|(name, _, is_own)| *is_own && state.get(name.as_str()).is_none())
        {
            bail!(Argument, "the adapter lacks `{name}`; was it made for another model?");
        }
        let places: HashMap<_, _> = places.into_iter().map(|(name, tensor, _)| (name, tensor)).collect();
        let mut pairs = Vec::new();
        for (name, source) in state.items() {
            let name = text_of(name.value());
            let Some(place) = places.get(&name) else {
                bail!(Argument, "the model has no place for the adapter's `{name}`; was it made for another model?")
            };
            let source: Tensor = convert(&name, &source)?;
            let (given, wanted) = (source.shape(), place.shape());
            ensure!(given == wanted, Shape, "the adapter's `{name}` has shape {given}, but the model needs {wanted}");
            pairs.push((place, source));
        }
        pairs.iter().try_for_each(|(place, source)| place.copy_(&source.detach()).map(drop))
    }

    /// Writes the adapter alone into a folder.
    pub fn save_pretrained(&self, folder: impl AsRef<Path>) -> Result<()> {
        named("save_pretrained", || {
            let (folder, weights) = (folder.as_ref(), self.adapter_state_dict()?);
            // The rows that a vocabulary has gained are in no base model's file.
            let is_resized = |module: &Module| module.attribute("_is_resized").is_some();
            for (path, layer) in self.named_modules().into_iter().filter(|(_, layer)| is_resized(layer)) {
                if !path.contains(".modules_to_save.") && !path.ends_with(".original_module") {
                    weights.insert(format!("{path}.weight"), layer.tensor("weight")?.detach());
                }
            }
            let entry =
                |(name, tensor): (mindtorch::Key, mindtorch::Value)| Ok((text_of(name.value()), tensor.into_tensor()?));
            write_whole(self, weights.items().into_iter().map(entry).collect::<Result<_>>()?, |weights| {
                make_folder(folder)?;
                mindtorch::save(Dict::from_iter(weights), folder.join(WEIGHTS))?;
                self.peft_config()?.copy()?.with("inference_mode", true)?.save_pretrained(folder)
            })
        })
    }

    /// Puts an adapter from the Hub or a folder into `model`. Unless it `is_trainable`, all is frozen and evaluates.
    pub fn from_pretrained(model: &Module, name: &str, is_trainable: bool, options: &RepoOptions) -> Result<Self> {
        named("PeftModel.from_pretrained", || {
            let (config, repo) = (LoraConfig::from_pretrained(name, options)?, Repo::open(name, options)?);
            let path = match repo.optional_file(WEIGHTS)? {
                Some(path) => path,
                None => repo.optional_file("adapter_model.bin")?.map_or_else(|| repo.file(WEIGHTS), Ok)?,
            };
            let state = mindtorch::load_with(path, &mindtorch::LoadOptions::default().map_location(Device::CPU))?
                .into_dict()?;
            let trained: Vec<Tensor> = model.parameters().into_iter().filter(Tensor::requires_grad).collect();
            let adapted = get_peft_model(model, &config.with("inference_mode", !is_trainable)?)?;
            if let Err(problem) = adapted.load_adapter_state_dict(&state) {
                restore(model, &trained)?;
                return Err(problem);
            }
            if !is_trainable {
                adapted.eval();
            }
            Ok(adapted)
        })
    }
}

/// Undoes [`get_peft_model`].
fn restore(model: &Module, trained: &[Tensor]) -> Result<()> {
    for parent in model.modules() {
        for (name, child) in parent.named_children() {
            let copied = child.typed::<ModulesToSaveWrapper>()?.map(|wrapper| wrapper.original_module);
            let original = child.typed::<LoraLinear>()?.map(|adapter| adapter.base_layer).or(copied);
            original.map(|original| parent.add_module(&name, original)).transpose()?;
        }
    }
    model.requires_grad_(false)?;
    trained.iter().try_for_each(|parameter| parameter.requires_grad_(true).map(drop))
}
