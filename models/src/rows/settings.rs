//! The attributes of configs, and the config of generation.

use std::sync::Arc;

use mindtorch::Value;
use mindtorch::internal::{error, family};

use super::keywords::with_keywords;
use crate::config::{Config, Settings};
use crate::generation::GenerationConfig;
use crate::peft::LoraConfig;

family! {
    /// A setting.
    /// >>> peft.LoraConfig().r
    [PreTrainedConfig, GenerationConfig, LoraConfig] fn __getattr__(settings: Arc<Settings>, name: String)
        => settings.get(&name).ok_or_else(|| error!(Argument, "there is no setting `{name}`"));
    /// Changes a setting.
    /// >>> let config = peft.LoraConfig(); config.r = 4;
    [PreTrainedConfig, GenerationConfig, LoraConfig] fn __setattr__(settings: Arc<Settings>, name: String, value: Value)
        => settings.set(&name, value);
    /// A copy of the settings.
    /// >>> transformers.AutoConfig.for_model("gpt2").to_dict()
    [PreTrainedConfig, GenerationConfig, LoraConfig] fn to_dict(settings: Arc<Settings>) => settings.to_dict();
    /// Writes `config.json` into a folder.
    /// >>> let save = transformers.AutoConfig.for_model("gpt2").save_pretrained;
    [PreTrainedConfig] fn save_pretrained(config: Config, save_directory: String) => config.save_pretrained(save_directory);
    /// Writes `generation_config.json` into a folder.
    /// >>> let save = transformers.GenerationConfig(top_k=5).save_pretrained;
    [GenerationConfig] fn save_pretrained(config: GenerationConfig, save_directory: String)
        => config.save_pretrained(save_directory);
    /// Writes `adapter_config.json` into a folder.
    /// >>> let save = peft.LoraConfig().save_pretrained;
    [LoraConfig] fn save_pretrained(config: LoraConfig, save_directory: String) => config.save_pretrained(save_directory);

    /// `GenerationConfig(**settings)`: settings for `generate`.
    /// >>> transformers.GenerationConfig(do_sample=True, top_p=0.9)
    [transformers] get GenerationConfig() => with_keywords("GenerationConfig", &[], |given| {
        let config = GenerationConfig::default();
        given.apply(|name, value| config.set(name, value)).map(|()| config)
    });
}
