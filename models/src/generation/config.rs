//! A model's `generation_config.json`.

use std::path::Path;

use mindtorch::internal::{OneOrMany, ensure, warn_once};
use mindtorch::{Dict, Result, Value};

use crate::config::{Config, Rules, is_unset, settings_type};
use crate::hub::{Repo, RepoOptions};
use crate::json::{read_dict, write_dict};

settings_type! {
    /// The settings of `generate`, under transformers' names. One that is not set is left to the model's own.
    pub struct GenerationConfig: RULES;
}

pub(crate) const FILE: &str = "generation_config.json";

const IMPLEMENTED: &str = "max_length max_new_tokens min_length min_new_tokens do_sample temperature top_k top_p min_p \
    repetition_penalty num_return_sequences pad_token_id bos_token_id eos_token_id use_cache";

/// What changes no token: how transformers keeps its cache, and what only its beam search reads.
const WITHOUT_EFFECT: &str = "cache_implementation disable_compile early_stopping length_penalty";

/// Settings that are not implemented, and that have no effect at 1.
const NEUTRAL_AT_ONE: &str = "num_beams num_beam_groups typical_p guidance_scale encoder_repetition_penalty";

/// Those that have none at 0, or when they are false or empty.
const NEUTRAL_AT_ZERO: &str = "max_time stop_strings use_mtp top_h epsilon_cutoff eta_cutoff no_repeat_ngram_size \
    encoder_no_repeat_ngram_size renormalize_logits remove_invalid_values token_healing output_attentions \
    output_hidden_states output_scores output_logits return_dict_in_generate prompt_lookup_num_tokens penalty_alpha \
    diversity_penalty assistant_early_exit speculation_type cache_config";

/// Those that have none only when they are not given.
const NEUTRAL_IF_UNSET: &str = "bad_words_ids forced_bos_token_id forced_eos_token_id exponential_decay_length_penalty \
    suppress_tokens begin_suppress_tokens sequence_bias watermarking_config dola_layers constraints force_words_ids";

fn lists(names: &str, name: &str) -> bool {
    names.split(' ').any(|listed| listed == name)
}

fn is_known(name: &str) -> bool {
    [IMPLEMENTED, WITHOUT_EFFECT, NEUTRAL_AT_ONE, NEUTRAL_AT_ZERO, NEUTRAL_IF_UNSET]
        .iter()
        .any(|names| lists(names, name))
}

static RULES: Rules = Rules {
    type_name: "GenerationConfig",
    get: |values, name| values.get(name).or(is_known(name).then_some(Value::None)),
    set: |values, name, value| {
        ensure!(is_known(name), Argument, "`{name}` is no setting of generation; these are: {IMPLEMENTED}");
        values.insert(name, value);
        Ok(())
    },
};

impl Default for GenerationConfig {
    fn default() -> Self {
        Self::of(Dict::new())
    }
}

impl GenerationConfig {
    /// The settings of a model on the Hub or in a folder.
    pub fn from_pretrained(name: &str, options: &RepoOptions) -> Result<Self> {
        read_dict(&Repo::open(name, options)?.file(FILE)?).map(Self::of)
    }

    /// From the model's own file if it has one, and otherwise from its config.
    pub(crate) fn of_model(repo: Option<&Repo>, config: &Config) -> Result<Self> {
        if let Some(path) = repo.map(|repo| repo.optional_file(FILE)).transpose()?.flatten() {
            return read_dict(&path).map(Self::of);
        }
        let applies = |(name, value): &(String, Value)| {
            is_known(name) && !matches!(value, Value::None) && !name.starts_with("output_")
        };
        Ok(Self::of(config.entries().into_iter().filter(applies).collect()))
    }

    /// Writes `generation_config.json` into a folder.
    pub fn save_pretrained(&self, folder: impl AsRef<Path>) -> Result<()> {
        write_dict(&folder.as_ref().join(FILE), &self.values)
    }

    /// These settings, with those of `other` in their place.
    pub(crate) fn overlaid(&self, other: &Self) -> Self {
        Self::of(self.entries().into_iter().chain(other.entries()).collect())
    }

    /// Warns of what a call has `given` in vain, since these settings as a whole overrule it.
    pub(crate) fn warn_of_overruled(&self, given: &Self) -> Result<()> {
        let has = |settings: &Self, name: &str| settings.get(name).is_some_and(|value| !matches!(value, Value::None));
        if !self.flag("do_sample")? {
            for name in ["temperature", "top_k", "top_p", "min_p"].into_iter().filter(|name| has(given, name)) {
                warn_once(format!("`{name}` has no effect without do_sample=True"));
            }
        }
        if has(given, "max_length") && has(self, "max_new_tokens") {
            warn_once("`max_length` has no effect, since `max_new_tokens` is set".to_owned());
        }
        Ok(())
    }

    pub(super) fn end_tokens(&self) -> Result<Vec<i64>> {
        Ok(self.read::<Option<OneOrMany<i64>>>("eos_token_id")?.map(|ends| ends.0).unwrap_or_default())
    }

    pub(super) fn refuse_unimplemented(&self) -> Result<()> {
        for (name, value) in self.entries().into_iter().filter(|(_, value)| !is_unset(value)) {
            let number = value.as_scalar().map(|number| number.to_f64());
            let refused = (lists(NEUTRAL_AT_ONE, &name) && number != Some(1.0))
                || (lists(NEUTRAL_AT_ZERO, &name) && number != Some(0.0))
                || lists(NEUTRAL_IF_UNSET, &name)
                || (name == "cache_implementation" && value.to_string().contains("quantized"));
            ensure!(!refused, Unsupported, "`{name}` = {value} is not implemented; pass {name}=None to do without it");
        }
        Ok(())
    }
}
