//! Giving a model its memory, and its initial values.

use mindtorch::internal::{ensure, named};
use mindtorch::nn::Field;
use mindtorch::{DType, Device, Result, Tensor, TensorOptions};

use super::PreTrainedModel;
use crate::architectures::{Task, build};
use crate::config::Config;
use crate::generation::GenerationConfig;
use crate::hub::Repo;

impl PreTrainedModel {
    /// A model with random weights in the config's `dtype`, on the default device and in training mode.
    pub fn from_config(task: Task, config: &Config) -> Result<Self> {
        named("from_config", || {
            let model = Self::on_meta(task, config, None)?;
            model.allocate(config.read::<Option<DType>>("dtype")?.unwrap_or_default(), Device::default(), |_| false)?;
            model.named_parameters().iter().try_for_each(|(name, tensor)| model.initialize(name, tensor))?;
            Ok(model)
        })
    }

    pub(super) fn on_meta(task: Task, config: &Config, repo: Option<&Repo>) -> Result<Self> {
        let model = Self(build(config, task)?);
        if task == Task::CausalLM {
            GenerationConfig::of_model(repo, config)?.store(&model, "generation_config")?;
        }
        Ok(model)
    }

    /// Every parameter but those that `wait` becomes zeros, and keeps its identity, so tied ones stay tied.
    pub(super) fn allocate(&self, dtype: DType, device: Device, wait: impl Fn(&Tensor) -> bool) -> Result<()> {
        ensure!(dtype.is_floating_point(), DType, "a model's dtype must be floating point, not {dtype}");
        for parameter in self.parameters().into_iter().filter(|parameter| !wait(parameter)) {
            parameter.set_data(&mindtorch::zeros(parameter.shape(), TensorOptions::from(device).dtype(dtype))?)?;
        }
        self.config()?.set("dtype", dtype)
    }

    /// Biases are 0, the weights of norms 1, and the rest normal.
    pub(super) fn initialize(&self, name: &str, parameter: &Tensor) -> Result<()> {
        if let Some(shard) = parameter.shard() {
            let whole = mindtorch::zeros(&shard.shape, parameter.dtype())?;
            self.initialize(name, &whole)?;
            return parameter.detach().copy_(&shard.cut(&whole)?).map(drop);
        }
        let (config, tensor) = (self.config()?, parameter.detach());
        let (path, own) = name.rsplit_once('.').unwrap_or(("", name));
        let layer = self.get_submodule(path)?;
        match own {
            "bias" => tensor.zero_()?,
            _ if layer.class_name().ends_with("Norm") => tensor.fill_(1)?,
            _ => tensor.normal_(0.0, config.read("initializer_range")?)?,
        };
        if let Some(row) = Option::<i64>::load(&layer, "padding_idx")? {
            tensor.select(0, row)?.zero_()?;
        }
        (self.architecture()?.initialize)(&config, name, &tensor)
    }
}
