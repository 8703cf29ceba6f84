//! An adapter's `adapter_config.json`.

use std::path::Path;

use mindtorch::internal::{ensure, error};
use mindtorch::{Dict, Result, Value};

use crate::config::{Rules, is_unset, settings_type};
use crate::hub::{Repo, RepoOptions};
use crate::json::{read_dict, text_of, write_dict};

settings_type! {
    /// The settings of a LoRA adapter, under peft's names.
    pub struct LoraConfig: RULES;
}

const FILE: &str = "adapter_config.json";

/// What peft writes for every adapter, and what has no effect unless a setting that is refused is given too.
const INERT: [&str; 5] = ["auto_mapping", "eva_config", "megatron_core", "peft_version", "qalora_group_size"];

/// Features of peft that a script may name, as long as it leaves them off.
const UNIMPLEMENTED: [&str; 5] =
    ["use_dora", "use_qalora", "lora_bias", "target_parameters", "trainable_token_indices"];

static RULES: Rules = Rules {
    type_name: "LoraConfig",
    get: |values, name| values.get(name),
    set: |values, name, value| {
        if is_unset(&value) && UNIMPLEMENTED.contains(&name) {
            return Ok(());
        }
        let is_foreign = name == "peft_type" && text_of(&value) != "LORA";
        ensure!(
            values.get(name).is_some() && !is_foreign,
            Unsupported,
            "the setting `{name}` = {value} is not implemented"
        );
        values.insert(name, value);
        Ok(())
    },
};

impl Default for LoraConfig {
    /// peft's defaults: a rank of 8, and an alpha of 8.
    fn default() -> Self {
        let given: [(_, Value); 11] = [
            ("peft_type", "LORA".into()),
            ("r", 8.into()),
            ("lora_alpha", 8.into()),
            ("lora_dropout", 0.0.into()),
            ("bias", "none".into()),
            ("use_rslora", false.into()),
            ("init_lora_weights", true.into()),
            ("fan_in_fan_out", false.into()),
            ("inference_mode", false.into()),
            ("rank_pattern", Dict::new().into()),
            ("alpha_pattern", Dict::new().into()),
        ];
        let unset = "task_type target_modules exclude_modules modules_to_save layers_to_transform layers_pattern \
            base_model_name_or_path revision";
        Self::of(given.into_iter().chain(unset.split(' ').map(|name| (name, Value::None))).collect())
    }
}

impl LoraConfig {
    /// The settings of an adapter on the Hub or in a folder.
    pub fn from_pretrained(name: &str, options: &RepoOptions) -> Result<Self> {
        let (path, config) = (Repo::open(name, options)?.file(FILE)?, Self::default());
        let stored = read_dict(&path)?;
        let about = |cause| error!(Unsupported, "{path:?}: {cause}");
        config.set("peft_type", stored.get("peft_type")).map_err(about)?;
        for (name, value) in stored.items() {
            let name = text_of(name.value());
            // These starts leave the base model as it is, so the stored weights are all that remains of them.
            if name == "init_lora_weights" && ["orthogonal", "eva"].contains(&text_of(&value).as_str()) {
                continue;
            }
            // peft lists every feature that it has, and those that are not used are unset.
            if config.get(&name).is_some() || !(is_unset(&value) || INERT.contains(&name.as_str())) {
                config.set(&name, value).map_err(about)?;
            }
        }
        Ok(config)
    }

    /// Writes `adapter_config.json` into a folder.
    pub fn save_pretrained(&self, folder: impl AsRef<Path>) -> Result<()> {
        write_dict(&folder.as_ref().join(FILE), &self.values)
    }
}
