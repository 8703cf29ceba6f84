//! A model's tokenizer with its special tokens and settings.

use std::path::Path;

use mindtorch::Result;
use mindtorch::internal::{ensure, error, write_file};
use parking_lot::{Mutex, RwLock};
use serde_json::{Map, Value as Json};
use tokenizers::{AddedToken, ModelWrapper, Tokenizer};

use super::backend::guarded;
use super::class::Class;
use super::settings::{self, ROLES, Side, add_missing};
use crate::hub::Repo;
use crate::json::write_json;

/// Transformers writes 1e30 for a length without a limit, and takes anything beyond this for that.
const NO_LIMIT: f64 = 1e18;

/// The tokenizer of a Hugging Face model.
///
/// ```no_run
/// use mindtorch_models::hub::{Repo, RepoOptions};
/// use mindtorch_models::tokenizer::{AutoTokenizer, EncodeOptions, Padding};
///
/// let tokenizer = AutoTokenizer::from_pretrained(&Repo::open("google-bert/bert-base-uncased", &RepoOptions::default())?)?;
/// let batch = tokenizer.encode_batch(&["Hello", "Two words"], &EncodeOptions::default().padding(Padding::Longest))?;
/// println!("{} {}", batch.input_ids()?, batch.attention_mask()?);
/// # Ok::<(), mindtorch::Error>(())
/// ```
pub struct AutoTokenizer {
    pub(super) name: String,
    pub(super) class: Class,
    /// Each call sets its own truncation.
    pub(super) backend: Mutex<Tokenizer>,
    /// The content of `tokenizer_config.json`, which is saved with what we do not use of it.
    pub(super) config: RwLock<Json>,
}

impl AutoTokenizer {
    /// Reads `tokenizer.json`, or else the `vocab.txt`, or `vocab.json` and `merges.txt`, of an older model.
    pub fn from_pretrained(repo: &Repo) -> Result<Self> {
        Self::with_overrides(repo, Map::new())
    }

    pub(super) fn with_overrides(repo: &Repo, overrides: Map<String, Json>) -> Result<Self> {
        let (backend, class, config) = settings::load(repo, overrides)?;
        Ok(Self { name: repo.name().into(), class, backend: backend.into(), config: config.into() })
    }

    /// Writes the files that both this and transformers load it from.
    pub fn save_pretrained(&self, folder: impl AsRef<Path>) -> Result<()> {
        let (folder, mut config) = (folder.as_ref(), self.config.read().clone());
        config["tokenizer_class"] = self.class.name().into();
        let template = config["chat_template"].as_str().map(String::from);
        if let Some(entries) = config.as_object_mut() {
            // They name the original's files, or repeat what is written elsewhere.
            let is_stale = |key: &str| key.ends_with("_file") || ["auto_map", "name_or_path"].contains(&key);
            let is_repeated = |key: &str, value: &Json| {
                (key == "chat_template" && value.is_string()) || (key == "extra_special_tokens" && value.is_array())
            };
            entries.retain(|key, value| !is_stale(key) && !is_repeated(key, value));
            entries.insert("added_tokens_decoder".into(), self.added_tokens());
        }
        write_json(&folder.join("tokenizer_config.json"), &config)?;
        let path = folder.join("chat_template.jinja");
        match template {
            Some(text) => write_file(&path, text.as_bytes())?,
            // One from an earlier save would win over the config.
            None => _ = std::fs::remove_file(path),
        }
        write_file(&folder.join("tokenizer.json"), guarded(|| self.backend.lock().to_string(false))?.as_bytes())
    }

    fn added_tokens(&self) -> Json {
        let mut tokens: Vec<_> = self.backend.lock().get_added_tokens_decoder().into_iter().collect();
        tokens.sort_by_key(|(id, _)| *id);
        tokens.into_iter().map(|(id, token)| (id.to_string(), serde_json::json!(token))).collect()
    }

    /// The text of these ids. One that has no token is left out, since models often have more rows than tokens.
    pub fn decode(&self, ids: &[i64], skip_special_tokens: bool) -> Result<String> {
        self.decode_with(ids, skip_special_tokens, None)
    }

    pub(super) fn decode_with(&self, ids: &[i64], skip_special_tokens: bool, clean_up: Option<bool>) -> Result<String> {
        let id = |&id: &i64| u32::try_from(id).map_err(|_| error!(Index, "{id} is not the id of a token"));
        let (ids, clean_up) = (
            ids.iter().map(id).collect::<Result<Vec<_>>>()?,
            clean_up.unwrap_or(self.config.read()["clean_up_tokenization_spaces"] == true),
        );
        let backend = self.backend.lock();
        let text = guarded(|| backend.decode(&ids, skip_special_tokens))?;
        // Merged bytes keep the text's own spaces.
        if !clean_up || matches!(backend.get_model(), ModelWrapper::BPE(_)) {
            return Ok(text);
        }
        let joined = [" .", " ?", " !", " ,", " ' ", " n't", " 'm", " 's", " 've", " 're"];
        Ok(joined.iter().fold(text, |text, spaced| text.replace(spaced, spaced.trim())))
    }

    /// A token's id.
    pub fn token_to_id(&self, token: &str) -> Option<i64> {
        self.backend.lock().token_to_id(token).map(i64::from)
    }

    /// An id's token.
    pub fn id_to_token(&self, id: i64) -> Option<String> {
        self.backend.lock().id_to_token(id.try_into().ok()?)
    }

    /// The number of tokens, with the added ones.
    pub fn token_count(&self) -> usize {
        self.backend.lock().get_vocab_size(true)
    }

    /// Adds tokens that are never split, and says how many are new.
    pub fn add_tokens(&self, tokens: &[String], are_special: bool) -> Result<usize> {
        let before = self.token_count();
        add_missing(&mut self.backend.lock(), tokens.iter().map(|text| AddedToken::from(text, are_special)))?;
        Ok(self.token_count() - before)
    }

    /// The token with a role such as `eos_token`.
    pub fn special_token(&self, role: &str) -> Option<String> {
        self.config.read()[role].as_str().filter(|_| ROLES.contains(&role)).map(String::from)
    }

    /// The id of the token with a role such as `eos_token`.
    pub fn special_token_id(&self, role: &str) -> Option<i64> {
        self.token_to_id(&self.special_token(role)?)
    }

    /// Gives a role such as `pad_token` to one of the tokens, or to none.
    pub fn set_special_token(&self, role: &str, token: Option<&str>) -> Result<()> {
        ensure!(ROLES.contains(&role), Argument, "{role:?} is not one of {}", ROLES.join(", "));
        if let Some(text) = token {
            ensure!(
                self.token_to_id(text).is_some(),
                Argument,
                "there is no token {text:?}; add_special_tokens adds one"
            );
        }
        self.config.write()[role] = token.into();
        Ok(())
    }

    /// The longest input that the model takes, if it says.
    pub fn model_max_length(&self) -> Option<usize> {
        self.config.read()["model_max_length"]
            .as_f64()
            .filter(|length| *length < NO_LIMIT)
            .map(|length| length as usize)
    }

    /// Where padding goes unless a call says otherwise.
    pub fn padding_side(&self) -> Side {
        self.side("padding_side")
    }

    /// Sets where padding goes. A batch for `generate` needs it on the left.
    pub fn set_padding_side(&self, side: Side) {
        self.config.write()["padding_side"] = side.name().into();
    }

    pub(super) fn side(&self, key: &str) -> Side {
        if self.config.read()[key] == "left" { Side::Left } else { Side::Right }
    }

    /// Whether the model expects `token_type_ids`.
    pub(super) fn gives_type_ids(&self) -> bool {
        let config = self.config.read();
        config["model_input_names"]
            .as_array()
            .map_or(self.class == Class::Bert, |names| names.iter().any(|name| name == "token_type_ids"))
    }
}
