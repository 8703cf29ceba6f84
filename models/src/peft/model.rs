//! A model with an adapter.

use std::ops::Deref;

use mindtorch::internal::{FromValue, bail, ensure, named};
use mindtorch::nn::{self, Compute, Module, Typed};
use mindtorch::{Arguments, Result, Tensor, Value};

use super::LoraConfig;
use super::layers::{ADAPTER, LoraLinear, ModulesToSaveWrapper};
use super::targets::{PerLayer, adapted_modules, saved_modules};
use crate::config::convert;
use crate::layers::linear::{is_transposed, replace};
use crate::layers::{Inputs, ModelOutput, int8};
use crate::pretrained::PreTrainedModel;
use crate::pretrained::sharding::is_sharded;

nn::module! {
    struct LoraModel {
        model: Module,
    }

    struct Wrapper {
        base_model: Module,
        /// A dict from the adapter's name to its settings.
        peft_config: Value,
    }
}

impl Compute for LoraModel {
    fn compute(&self, _: &Module, arguments: Arguments<'_>) -> Result<Value> {
        self.model.call(arguments)
    }
}

impl Compute for Wrapper {
    fn compute(&self, _: &Module, arguments: Arguments<'_>) -> Result<Value> {
        self.base_model.call(arguments)
    }
}

/// A model with a LoRA adapter. It is a handle, which dereferences to an ordinary [`Module`].
#[derive(Clone, Debug)]
pub struct PeftModel(Module);

fn is_adapter(module: &Module) -> bool {
    matches!(module.typed::<LoraLinear>(), Ok(Some(_))) || matches!(module.typed::<ModulesToSaveWrapper>(), Ok(Some(_)))
}

/// Freezes `model`, which may be any module, and puts an adapter into its linear layers. If it fails, nothing changes.
pub fn get_peft_model(model: &Module, config: &LoraConfig) -> Result<PeftModel> {
    named("get_peft_model", || {
        let config = config.copy()?;
        ensure!(
            !model.modules().iter().any(is_adapter),
            Unsupported,
            "the model has an adapter; unload or merge it first"
        );
        let saved = saved_modules(model, &config)?;
        let adapted = adapted_modules(model, &config, &saved)?;
        let biased: Vec<Module> = match config.read::<String>("bias")?.as_str() {
            "none" => Vec::new(),
            "all" => model.modules(),
            "lora_only" => adapted.iter().map(|(_, layer)| layer.clone()).collect(),
            other => bail!(Argument, "`bias` must be 'none', 'all' or 'lora_only', not '{other}'"),
        };
        let (ranks, alphas) =
            (PerLayer::of(&config, "r", "rank_pattern")?, PerLayer::of(&config, "lora_alpha", "alpha_pattern")?);
        let adapters = adapted.iter().map(|(path, layer)| {
            Ok((path, layer, LoraLinear::around(layer, &config, ranks.at(path)?, alphas.at(path)?)?))
        });
        let copies = saved.iter().map(|(path, module)| Ok((path, module, ModulesToSaveWrapper::around(module)?)));
        let replacements = adapters.chain(copies).collect::<Result<Vec<_>>>()?;

        config.set("fan_in_fan_out", adapted.iter().any(|(_, layer)| is_transposed(layer)))?;
        if let Some(model) = PreTrainedModel::from_module(model) {
            let name: String = model.config()?.read("_name_or_path")?;
            config.set("base_model_name_or_path", Some(name).filter(|name| !name.is_empty()))?;
        }
        model.requires_grad_(false)?;
        for (path, old, new) in replacements {
            replace(model, path, new.train(old.training()))?;
        }
        for bias in biased.iter().filter_map(|layer| layer.tensor("bias").ok()).filter(Tensor::is_parameter) {
            bias.requires_grad_(true)?;
        }
        if config.flag("inference_mode")? {
            model.requires_grad_(false)?;
        }
        let base_model = LoraModel { model: model.clone() }.into_module()?;
        let peft_config = mindtorch::Dict::from_iter([(ADAPTER, config)]).into();
        Wrapper { base_model, peft_config }.into_module_named("PeftModel").map(PeftModel)
    })
}

impl PeftModel {
    /// The model that a module is, such as a deep copy of one.
    pub fn from_module(module: &Module) -> Option<Self> {
        module.typed::<Wrapper>().ok()?.map(|_| Self(module.clone()))
    }

    /// Runs the model.
    pub fn forward(&self, inputs: &Inputs) -> Result<ModelOutput> {
        inputs.run(self)
    }

    /// The adapter's settings.
    pub fn peft_config(&self) -> Result<LoraConfig> {
        convert("peft_config", &Wrapper::from_module(self)?.peft_config.into_dict()?.get(ADAPTER).into())
    }

    /// The module that was adapted, with the adapter in it. [`PreTrainedModel::from_module`] lets it generate.
    pub fn get_base_model(&self) -> Result<Module> {
        self.get_submodule("base_model.model")
    }

    /// The number of elements in the parameters that are trained, and in all.
    pub fn get_nb_trainable_parameters(&self) -> (usize, usize) {
        let (trained, frozen): (Vec<_>, Vec<_>) = self.parameters().into_iter().partition(Tensor::requires_grad);
        let count = |tensors: Vec<Tensor>| tensors.iter().map(|tensor| tensor.whole_shape().numel()).sum::<usize>();
        let [trained, frozen] = [trained, frozen].map(count);
        (trained, trained + frozen + count(int8::weights_in(self)))
    }

    /// Switches the adapter on or off.
    pub fn set_adapter_enabled(&self, is_on: bool) -> Result<()> {
        let mut adapters = self.modules().into_iter().filter(is_adapter);
        adapters.try_for_each(|adapter| adapter.set_attribute("disable_adapters", !is_on))
    }

    /// The module that was adapted, with the adapter added to its weights.
    pub fn merge_and_unload(&self) -> Result<Module> {
        self.take_out(true)
    }

    /// The module that was adapted, without the adapter.
    pub fn unload(&self) -> Result<Module> {
        self.take_out(false)
    }

    fn take_out(&self, merges: bool) -> Result<Module> {
        let model = self.get_base_model()?;
        let is_whole = !merges || !is_sharded(&model);
        ensure!(
            is_whole,
            Unsupported,
            "a sharded model cannot be merged; save the adapter, and merge it in one process"
        );
        let is_exact = !merges || int8::weights_in(&model).is_empty();
        ensure!(
            is_exact,
            Unsupported,
            "8 bits would lose the adapter; save it, and merge it into a model loaded without quantize"
        );
        let weights: Vec<Tensor> = model.modules().iter().filter_map(|layer| layer.tensor("weight").ok()).collect();
        let is_shared = |weight: &Tensor| weights.iter().filter(|other| other.is_same(weight)).count() > 1;
        for (path, module) in model.named_modules() {
            if let Some(adapter) = module.typed::<LoraLinear>()? {
                merges.then(|| adapter.merge(is_shared)).transpose()?;
                replace(&model, &path, &adapter.base_layer)?;
            } else if let Some(wrapper) = module.typed::<ModulesToSaveWrapper>()? {
                // As in peft, a module that was trained whole stays in either case.
                replace(&model, &path, &wrapper.trained()?)?;
            }
        }
        Ok(model)
    }
}

impl Deref for PeftModel {
    type Target = Module;

    fn deref(&self) -> &Module {
        &self.0
    }
}

impl From<PeftModel> for Module {
    fn from(model: PeftModel) -> Self {
        model.0
    }
}

impl FromValue for PeftModel {
    fn expected() -> String {
        "a PeftModel".into()
    }

    fn from_value(value: &Value) -> Result<Option<Self>> {
        Ok(Module::from_value(value)?.as_ref().and_then(Self::from_module))
    }
}
