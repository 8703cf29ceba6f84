//! A model's `config.json`, as transformers 4 and 5 write it.

use std::path::Path;

use mindtorch::internal::{bail, ensure, error};
use mindtorch::{DType, Dict, Result, Value};

use super::defaults::COMMON;
use super::{Kind, Rules, convert, is_unset, kinds, settings_type};
use crate::hub::{Repo, RepoOptions};
use crate::json::{read_dict, text_of, to_value, write_dict};

settings_type! {
    /// The settings of a model, under transformers' names.
    pub struct Config: RULES;
}

static RULES: Rules = Rules { type_name: "PreTrainedConfig", get, set };

/// Settings that every model may have, and that read as `None` or as false where it does not.
const OPTIONAL: [&str; 5] = ["architectures", "classifier_dropout", "dtype", "layer_types", "problem_type"];
const OPTIONAL_FLAGS: [&str; 2] = ["output_hidden_states", "is_encoder_decoder"];

/// Settings that change what a model computes or gives, in ways that are not implemented.
const MUST_BE_UNSET: [&str; 9] = [
    "add_cross_attention",
    "is_encoder_decoder",
    "output_attentions",
    "output_router_logits",
    "per_layer_config",
    "pruned_heads",
    "quantization_config",
    "rope_interleaved",
    "torchscript",
];

fn kind_of(values: &Dict) -> Result<&'static Kind> {
    let Some(Value::Str(name)) = values.get("model_type") else { bail!(Argument, "the config has no `model_type`") };
    kinds().iter().find(|kind| kind.model_type == name).ok_or_else(|| {
        let known: Vec<_> = kinds().iter().map(|kind| kind.model_type).collect();
        error!(Unsupported, "the architecture `{name}` is not implemented; these are: {}", known.join(", "))
    })
}

fn stored_name<'a>(values: &Dict, name: &'a str) -> &'a str {
    let aliases = kind_of(values).map_or(&[][..], |kind| kind.aliases);
    let common = [("torch_dtype", "dtype"), ("name_or_path", "_name_or_path")];
    aliases.iter().chain(&common).find(|(alias, _)| *alias == name).map_or(name, |(_, stored)| stored)
}

fn default_labels(count: usize) -> [(&'static str, Dict); 2] {
    let labels = || (0..count).map(|id| (id, format!("LABEL_{id}")));
    [("id2label", labels().collect()), ("label2id", labels().map(|(id, label)| (label, id)).collect())]
}

fn get(values: &Dict, name: &str) -> Option<Value> {
    let name = stored_name(values, name);
    let stored = values.get(name).filter(|value| !matches!(value, Value::None));
    let heads = || usize::try_from(values.get("num_attention_heads")?.as_scalar()?.to_f64() as i64).ok();
    stored.or_else(|| match name {
        "num_labels" => Some(get(values, "id2label")?.into_dict().ok()?.len().into()),
        // Kept once it is asked for, so that a change to it lasts.
        "id2label" => set(values, "num_labels", 2.into()).ok().and(values.get(name)),
        "label2id" => {
            let labels = get(values, "id2label")?.into_dict().ok()?.items().into_iter();
            Some(labels.map(|(id, label)| (text_of(&label), id)).collect::<Dict>().into())
        }
        "num_key_value_heads" if values.get(name).is_some() => heads().map(Value::from),
        "head_dim" => convert::<usize>(name, &values.get("hidden_size")?).ok()?.checked_div(heads()?).map(Value::from),
        "rope_scaling" => values.get("rope_parameters"),
        "rope_theta" => values.get("rope_parameters")?.into_dict().ok()?.get(name),
        "_name_or_path" => Some("".into()),
        _ if OPTIONAL_FLAGS.contains(&name) => Some(false.into()),
        _ if OPTIONAL.contains(&name) => Some(Value::None),
        _ => values.get(name),
    })
}

/// Keeps one form of what has several: that of transformers 5.
fn set(values: &Dict, name: &str, value: Value) -> Result<()> {
    let name = stored_name(values, name);
    let rope = values.get("rope_parameters").and_then(|rope| rope.into_dict().ok());
    let value = match (name, value, rope) {
        ("num_labels", count, _) => {
            let count: usize = convert(name, &count)?;
            ensure!(count <= 1 << 24, Argument, "`num_labels` must be at most 2^24, not {count}");
            if !matches!(values.get("id2label"), Some(Value::Dict(labels)) if labels.len() == count) {
                default_labels(count).into_iter().for_each(|(name, labels)| drop(values.insert(name, labels)));
            }
            return Ok(());
        }
        ("id2label", Value::Dict(labels), _) => {
            let numbered = |(id, label): (mindtorch::Key, Value)| match text_of(id.value()).parse::<i64>() {
                Ok(id) => Ok((id, label)),
                Err(_) => Err(error!(Argument, "the keys of `id2label` must be integers, not {}", id.value())),
            };
            labels.items().into_iter().map(numbered).collect::<Result<Dict>>()?.into()
        }
        ("dtype", Value::Str(text), _) => {
            let known = DType::ALL.iter().find(|dtype| dtype.name() == text.trim_start_matches("torch."));
            known.map_or(Value::Str(text.clone()), |dtype| (*dtype).into())
        }
        ("rope_theta", theta, Some(rope)) => {
            rope.insert(name, theta);
            return Ok(());
        }
        ("rope_scaling" | "rope_parameters", given, Some(rope)) => {
            let given: Dict = convert::<Option<Dict>>(name, &given)?.unwrap_or_default();
            let kind = given.get("rope_type").or(given.get("type")).unwrap_or("default".into());
            let start = [("rope_type".into(), kind), ("rope_theta".into(), rope.get("rope_theta").unwrap_or_default())];
            values.insert("rope_parameters", start.into_iter().chain(given.items()).collect::<Dict>());
            return Ok(());
        }
        (_, value, _) => value,
    };
    values.insert(name, value);
    Ok(())
}

impl Config {
    /// transformers' default settings for a `model_type` such as `"llama"`.
    pub fn for_model(model_type: &str) -> Result<Self> {
        let values = Dict::from_iter([("model_type", model_type)]);
        let members = [&[COMMON], kind_of(&values)?.defaults].concat().join(",");
        let defaults = serde_json::from_str(&format!("{{{members}}}")).map_err(|cause| error!(Argument, "{cause}"))?;
        Ok(Self::of(values.items().into_iter().chain(to_value(&defaults).into_dict()?.items()).collect()))
    }

    /// The settings of a model on the Hub or in a folder, or those in a JSON file.
    #[doc(alias = "AutoConfig")]
    pub fn from_pretrained(name: &str, options: &RepoOptions) -> Result<Self> {
        let path =
            if Path::new(name).is_file() { name.into() } else { Repo::open(name, options)?.file("config.json")? };
        let stored = read_dict(&path)?;
        let about = |cause: mindtorch::Error| mindtorch::Error::new(cause.kind(), format!("{path:?}: {cause}"));
        let config = Self::for_model(kind_of(&stored).map_err(about)?.model_type)?;
        // Where a file has several forms of a setting, the later of these wins.
        let ranked = ["rope_theta", "rope_parameters", "rope_scaling", "num_labels", "id2label"];
        let ranked = ranked.map(|name| (name, stored.remove(name).unwrap_or_default()));
        config.update(&stored).map_err(about)?;
        for (name, value) in ranked.into_iter().filter(|(_, value)| !is_unset(value)) {
            config.set(name, value).map_err(about)?;
        }
        config.with("_name_or_path", name)
    }

    /// Writes `config.json` into a folder.
    pub fn save_pretrained(&self, folder: impl AsRef<Path>) -> Result<()> {
        let values = self.to_dict()?;
        values.remove("_name_or_path");
        values.remove("transformers_version");
        write_dict(&folder.as_ref().join("config.json"), &values)
    }

    /// As `set`, for a keyword argument, whose name must be that of a setting.
    pub(crate) fn set_known(&self, name: &str, value: Value) -> Result<()> {
        let known = self.get(name).is_some() || MUST_BE_UNSET.contains(&name) || name == "use_cache";
        ensure!(known, Argument, "`{name}` is no argument here, and no setting of {}", self.kind()?.model_type);
        self.set(name, value)
    }

    pub(crate) fn kind(&self) -> Result<&'static Kind> {
        kind_of(&self.values)
    }

    /// The name of one of the architecture's classes, such as `LlamaMLP` for `MLP`.
    pub(crate) fn class(&self, part: &str) -> Result<String> {
        Ok(format!("{}{part}", self.kind()?.class))
    }

    /// The number of layers, which is bounded since each is built before any weight is looked for.
    pub(crate) fn depth(&self) -> Result<usize> {
        let depth = self.read("num_hidden_layers")?;
        ensure!(depth <= 10_000, Argument, "`num_hidden_layers` must be at most 10000, not {depth}");
        Ok(depth)
    }

    pub(crate) fn refuse_unimplemented(&self) -> Result<()> {
        let is_decoder = self.kind()?.defaults.iter().any(|members| members.contains("\"use_cache\""));
        for (name, value) in self.entries() {
            let refused = match (name.as_str(), &value) {
                (_, Value::None) => false,
                ("position_embedding_type", kind) => text_of(kind) != "absolute",
                ("partial_rotary_factor", share) => convert::<f64>(&name, share)? != 1.0,
                ("is_causal", Value::Bool(causal)) => *causal != is_decoder,
                ("is_decoder", Value::Bool(true)) => !is_decoder,
                ("return_dict", Value::Bool(false)) => true,
                (name, value) => MUST_BE_UNSET.contains(&name) && !is_unset(value),
            };
            ensure!(!refused, Unsupported, "the setting `{name}` = {value} is not implemented");
        }
        Ok(())
    }
}
