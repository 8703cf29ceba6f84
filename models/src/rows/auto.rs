//! The functions that make a model or a config.

use std::sync::Arc;

use mindtorch::internal::{bail, ensure, family, resolve_device};
use mindtorch::{DType, Device, Dict, Object, Result, Value};

use super::distributed::Distributed;
use super::keywords::{Keywords, with_keywords};
use super::methods::exposed;
use crate::architectures::Task;
use crate::config::{Config, convert};
use crate::json::text_of;
use crate::pretrained::{LoadOptions, PreTrainedModel, Quantization};

const NAME: &str = "pretrained_model_name_or_path";

fn dtype(given: &mut Keywords) -> Result<Option<DType>> {
    let old_name = given.take("torch_dtype")?;
    match given.take::<Option<Value>>("dtype")?.or(old_name) {
        Some(Value::Str(name)) if name == "auto" => Ok(None),
        Some(Value::Str(name)) => match DType::ALL.iter().find(|dtype| dtype.name() == name) {
            Some(dtype) => Ok(Some(*dtype)),
            None => bail!(Argument, "`dtype` must be a dtype, its name or 'auto', not '{name}'"),
        },
        other => convert("dtype", &other.into()),
    }
}

fn device(map: &Value) -> Result<Device> {
    match map {
        Value::None if Device::default() == Device::META => {
            bail!(
                Argument,
                "the default device is meta, which holds no weights; use from_config, or give a `device_map`"
            )
        }
        Value::None => Ok(Device::default()),
        Value::Str(way) if way == "auto" => Ok(resolve_device(Device::NPU).unwrap_or(Device::CPU)),
        Value::Dict(parts) => match parts.get("") {
            Some(whole) if parts.len() == 1 => convert("device_map", &whole),
            _ => bail!(Unsupported, "a `device_map` over several devices is not implemented; give one device"),
        },
        one => convert("device_map", one),
    }
}

/// Takes the arguments that choose among ways to get the same result.
fn take_equivalents(given: &mut Keywords) -> Result<()> {
    let attention = given.take::<Option<String>>("attn_implementation")?.unwrap_or("sdpa".into());
    let is_exact = ["sdpa", "eager"].contains(&attention.as_str());
    ensure!(is_exact, Unsupported, "`attn_implementation` = '{attention}' is not implemented; leave it out");
    // No code of a model's is ever run, and an architecture that needs some is refused by name.
    given.flag("trust_remote_code")?;
    given.flag("low_cpu_mem_usage").map(drop)
}

fn override_settings(config: &Config, mut given: Keywords) -> Result<()> {
    let count = given.take::<Option<usize>>("num_labels")?;
    let named =
        given.0.iter().find(|(name, _)| name == "id2label").map(|(_, labels)| convert::<Dict>("id2label", labels));
    if let (Some(count), Some(labels)) = (count, named.transpose()?) {
        ensure!(labels.len() == count, Argument, "`num_labels` is {count}, but `id2label` has {} labels", labels.len());
    }
    count.map(|count| config.set("num_labels", count)).transpose()?;
    given.apply(|name, value| config.set_known(name, value))
}

fn from_pretrained(task: Task) -> Object {
    with_keywords("from_pretrained", &[NAME], move |mut given| {
        let (name, repo): (String, _) = (given.take(NAME)?, given.repo_options()?);
        take_equivalents(&mut given)?;
        let (map, distributed) =
            (given.take("device_map")?, given.take::<Option<Arc<Distributed>>>("distributed_config")?);
        let is_placed_once = distributed.is_none() || matches!(map, Value::None);
        ensure!(
            is_placed_once,
            Argument,
            "with `distributed_config` each rank takes its own device; leave out `device_map`"
        );
        let (dtype, device) = (dtype(&mut given)?, device(&map)?);
        let sharding = distributed.map(|distributed| distributed.sharding()).transpose()?;
        let (ignore_mismatched_sizes, gives_info) =
            (given.flag("ignore_mismatched_sizes")?, given.flag("output_loading_info")?);
        let quantize = match given.take("quantize")? {
            Value::None => None,
            Value::Str(way) if way == "int8" => Some(Quantization::Int8),
            other => bail!(Argument, "`quantize` must be 'int8' or None, not {other}"),
        };
        let config = match given.take::<Option<Config>>("config")? {
            Some(config) => config.copy()?,
            None => Config::from_pretrained(&name, &repo)?,
        };
        override_settings(&config, given)?;
        let options =
            LoadOptions { repo, config: Some(config), dtype, device, ignore_mismatched_sizes, sharding, quantize };
        let (model, info) = PreTrainedModel::from_pretrained(task, &name, &options)?;
        info.warn(&name, model.class_name());
        let info = Dict::from_iter([
            ("missing_keys", info.missing_keys),
            ("unexpected_keys", info.unexpected_keys),
            ("mismatched_keys", info.mismatched_keys),
        ]);
        Ok(if gives_info { Value::from((exposed(&model)?, info)) } else { exposed(&model)? })
    })
}

fn from_config(task: Task) -> Object {
    with_keywords("from_config", &["config"], move |mut given| {
        let mut config: Config = given.take("config")?;
        take_equivalents(&mut given)?;
        if let Some(dtype) = dtype(&mut given)? {
            config = config.copy()?.with("dtype", dtype)?;
        }
        given.finish()?;
        exposed(&*PreTrainedModel::from_config(task, &config)?)
    })
}

family! {
    /// `from_pretrained(name, **settings)`: the config of a model on the Hub or in a folder.
    /// >>> try { transformers.AutoConfig.from_pretrained("./my-model", num_labels=3); } catch (problem) { print(problem); }
    ["transformers.AutoConfig"] get from_pretrained() => with_keywords("from_pretrained", &[NAME], |mut given| {
        let config = Config::from_pretrained(&given.take::<String>(NAME)?, &given.repo_options()?)?;
        take_equivalents(&mut given)?;
        override_settings(&config, given).map(|()| config)
    });
    /// `for_model(model_type, **settings)`: an architecture's default config, with these settings.
    /// >>> transformers.AutoConfig.for_model("llama", hidden_size=64).hidden_size
    ["transformers.AutoConfig"] get for_model() => with_keywords("for_model", &["model_type"], |mut given| {
        let config = Config::for_model(&text_of(&given.take("model_type")?))?;
        override_settings(&config, given).map(|()| config)
    });

    /// `from_pretrained(name, dtype="auto", device_map=None, quantize=None, **settings)`: a model without a head.
    /// >>> try { transformers.AutoModel.from_pretrained("./my-model"); } catch (problem) { print(problem); }
    ["transformers.AutoModel"] get from_pretrained() => from_pretrained(Task::Base);
    /// `from_config(config, dtype=None)`: a model without a head, with random weights.
    /// >>> transformers.AutoModel.from_config(transformers.AutoConfig.for_model("gpt2", n_embd=12, n_layer=1, vocab_size=9))
    ["transformers.AutoModel"] get from_config() => from_config(Task::Base);
    /// As `AutoModel.from_pretrained`, for a model of the next token.
    /// >>> try { transformers.AutoModelForCausalLM.from_pretrained("./my-model"); } catch (problem) { print(problem); }
    ["transformers.AutoModelForCausalLM"] get from_pretrained() => from_pretrained(Task::CausalLM);
    /// As `AutoModel.from_config`, for a model of the next token.
    /// >>> let config = transformers.AutoConfig.for_model("gpt2", n_embd=12, n_layer=1, vocab_size=9);
    /// >>> transformers.AutoModelForCausalLM.from_config(config)(torch.tensor([[1, 2]])).logits.shape
    ["transformers.AutoModelForCausalLM"] get from_config() => from_config(Task::CausalLM);
    /// As `AutoModel.from_pretrained`, for a classifier of texts.
    /// >>> try { transformers.AutoModelForSequenceClassification.from_pretrained("./my-model"); } catch (problem) { print(problem); }
    ["transformers.AutoModelForSequenceClassification"] get from_pretrained() => from_pretrained(Task::SequenceClassification);
    /// As `AutoModel.from_config`, for a classifier of texts.
    /// >>> let config = transformers.AutoConfig.for_model("gpt2", n_embd=12, n_layer=1, vocab_size=9);
    /// >>> transformers.AutoModelForSequenceClassification.from_config(config)(torch.tensor([[1, 2]])).logits.shape
    ["transformers.AutoModelForSequenceClassification"] get from_config() => from_config(Task::SequenceClassification);
    /// As `AutoModel.from_pretrained`, for a classifier of tokens.
    /// >>> try { transformers.AutoModelForTokenClassification.from_pretrained("./my-model"); } catch (problem) { print(problem); }
    ["transformers.AutoModelForTokenClassification"] get from_pretrained() => from_pretrained(Task::TokenClassification);
    /// As `AutoModel.from_config`, for a classifier of tokens.
    /// >>> let config = transformers.AutoConfig.for_model("gpt2", n_embd=12, n_layer=1, vocab_size=9);
    /// >>> transformers.AutoModelForTokenClassification.from_config(config)(torch.tensor([[1, 2]])).logits.shape
    ["transformers.AutoModelForTokenClassification"] get from_config() => from_config(Task::TokenClassification);
    /// As `AutoModel.from_pretrained`, for a classifier of images.
    /// >>> try { transformers.AutoModelForImageClassification.from_pretrained("./my-model"); } catch (problem) { print(problem); }
    ["transformers.AutoModelForImageClassification"] get from_pretrained() => from_pretrained(Task::ImageClassification);
    /// As `AutoModel.from_config`, for a classifier of images.
    /// >>> let config = transformers.AutoConfig.for_model("vit", hidden_size=12, num_hidden_layers=0, image_size=16);
    /// >>> transformers.AutoModelForImageClassification.from_config(config)(torch.zeros(1, 3, 16, 16)).logits.shape
    ["transformers.AutoModelForImageClassification"] get from_config() => from_config(Task::ImageClassification);
}
