//! The modules that take the place of a model's own.

use mindtorch::internal::{bail, ensure};
use mindtorch::nn::{self, Compute, Forward, Linear, LinearOptions, Module, ModuleDict};
use mindtorch::{Arguments, DType, Result, Tensor, Value};

use super::LoraConfig;
use crate::layers::int8::{self, Int8Embedding, Int8Linear};
use crate::layers::linear::is_transposed;

/// peft's name for a model's one adapter.
pub(super) const ADAPTER: &str = "default";

nn::module! {
    pub(super) struct LoraLinear {
        pub base_layer: Module,
        lora_dropout: ModuleDict,
        down as "lora_A": ModuleDict,
        up as "lora_B": ModuleDict,
        scaling: f64,
        disable_adapters: bool,
    }

    /// A module with a copy of it, which is trained.
    pub(super) struct ModulesToSaveWrapper {
        pub original_module: Module,
        modules_to_save: ModuleDict,
        disable_adapters: bool,
    }
}

/// Small updates would be lost in half precision.
fn trained_dtype(dtype: DType) -> DType {
    if dtype == DType::Float64 { dtype } else { DType::Float32 }
}

impl Forward for LoraLinear {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        let result = self.base_layer.forward(x)?;
        if self.disable_adapters {
            return Ok(result);
        }
        let (down, up) = (self.down.child(ADAPTER)?, self.up.child(ADAPTER)?);
        let x = self.lora_dropout.child(ADAPTER)?.forward(&x.to(down.tensor("weight")?.dtype())?)?;
        // Scaled where it is narrowest.
        result.add(up.forward(&down.forward(&x)?.mul(self.scaling)?)?)?.to(result.dtype())
    }
}

impl LoraLinear {
    /// Draws as peft draws, so that a seed gives the same adapter.
    pub fn around(base_layer: &Module, config: &LoraConfig, rank: usize, alpha: f64) -> Result<Module> {
        ensure!((1..=1 << 16).contains(&rank), Argument, "the rank `r` must be from 1 to 65536, not {rank}");
        let weight =
            base_layer.typed::<Int8Linear>()?.map_or_else(|| base_layer.tensor("weight"), |layer| Ok(layer.qweight))?;
        let [rows, columns] = weight.whole_shape()[..] else { bail!(Shape, "a linear layer's weight is no matrix") };
        let (outputs, inputs) = if is_transposed(base_layer) { (columns, rows) } else { (rows, columns) };
        let layer = |inputs, outputs| Linear::with_options(inputs, outputs, LinearOptions::default().bias(false));
        let (down, up) = (layer(inputs, rank)?, layer(rank, outputs)?);
        let (first, second, bound) =
            (down.tensor("weight")?.detach(), up.tensor("weight")?.detach(), (inputs as f64).sqrt().recip());
        match config.read::<Value>("init_lora_weights")? {
            Value::Bool(false) => &second,
            Value::Bool(true) => &first.uniform_(-bound, bound).and(second.zero_())?,
            Value::Str(way) if way == "gaussian" => &first.normal_(0.0, 1.0 / rank as f64).and(second.zero_())?,
            other => bail!(Unsupported, "the setting `init_lora_weights` = {other} is not implemented"),
        };
        let dropout = match config.read::<f64>("lora_dropout")? {
            0.0 => nn::Identity::new()?.into(),
            share => nn::Dropout::new(share)?.into(),
        };
        let named = |module: Module| {
            module.to(trained_dtype(weight.dtype()))?.to(weight.device())?;
            ModuleDict::new([(ADAPTER, module)])
        };
        let scaling = alpha / if config.flag("use_rslora")? { (rank as f64).sqrt() } else { rank as f64 };
        let (lora_dropout, down, up) = (named(dropout)?, named(down.into())?, named(up.into())?);
        Self { base_layer: base_layer.clone(), lora_dropout, down, up, scaling, disable_adapters: false }
            .into_module_named("lora.Linear")
    }

    /// Adds the adapter to the base layer's weight. One that `is_shared` with another layer is left to that layer.
    pub fn merge(&self, is_shared: impl Fn(&Tensor) -> bool) -> Result<()> {
        let _untracked = mindtorch::no_grad();
        let weight = self.base_layer.tensor("weight")?;
        let factor = |of: &ModuleDict| of.child(ADAPTER)?.tensor("weight")?.to(trained_dtype(weight.dtype()));
        let change = factor(&self.up)?.matmul(&factor(&self.down)?)?.mul(self.scaling)?;
        let merged =
            weight.add(if is_transposed(&self.base_layer) { change.t()? } else { change })?.to(weight.dtype())?;
        match is_shared(&weight) {
            true => self
                .base_layer
                .register_parameter("weight", nn::parameter(&merged.contiguous()?)?.requires_grad_(false)?),
            false => weight.copy_(&merged).map(drop),
        }
    }
}

impl Compute for ModulesToSaveWrapper {
    fn compute(&self, _: &Module, arguments: Arguments<'_>) -> Result<Value> {
        if self.disable_adapters { self.original_module.call(arguments) } else { self.trained()?.call(arguments) }
    }
}

impl ModulesToSaveWrapper {
    pub fn around(original: &Module) -> Result<Module> {
        let is_trainable = int8::weights_in(original).is_empty() && original.typed::<Int8Embedding>()?.is_none();
        ensure!(is_trainable, Unsupported, "modules_to_save cannot train a quantized layer; put it in target_modules");
        let copy = original.deep_copy()?;
        copy.requires_grad_(true)?;
        let modules_to_save = ModuleDict::new([(ADAPTER, copy)])?;
        Self { original_module: original.clone(), modules_to_save, disable_adapters: false }.into_module()
    }

    pub fn trained(&self) -> Result<Module> {
        self.modules_to_save.child(ADAPTER)
    }
}
