//! A tokenizer's settings, gathered from the several files that transformers has kept them in.

use std::path::Path;

use mindtorch::Result;
use mindtorch::internal::{bail, ensure};
use serde_json::{Map, Value as Json, json};
use tokenizers::{AddedToken, Tokenizer};

use super::backend::{self, guarded};
use super::class::Class;
use crate::hub::Repo;
use crate::json::{read_json, read_unmarked};

/// The special tokens that have a name, in transformers' order.
pub(super) const ROLES: [&str; 7] =
    ["bos_token", "eos_token", "unk_token", "sep_token", "pad_token", "cls_token", "mask_token"];

/// The end of a sequence that is padded or cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// Its beginning.
    Left,
    /// Its end.
    Right,
}

impl Side {
    pub(super) fn parse(name: &str) -> Result<Self> {
        match name {
            "left" => Ok(Self::Left),
            "right" => Ok(Self::Right),
            other => bail!(Argument, "a side is \"left\" or \"right\", not {other:?}"),
        }
    }

    pub(super) fn name(self) -> &'static str {
        if self == Self::Left { "left" } else { "right" }
    }
}

fn object(repo: &Repo, file: &str) -> Result<Map<String, Json>> {
    let Some(path) = repo.optional_file(file)? else { return Ok(Map::new()) };
    let Json::Object(entries) = read_json(&path)? else { bail!(Io, "{path:?} is not a JSON object") };
    Ok(entries)
}

/// A token as the files write it: its text, or an object that also says how it is matched.
fn added_token(entry: &Json, is_special: bool) -> Option<AddedToken> {
    let is_special = entry["special"].as_bool().unwrap_or(is_special);
    let token = AddedToken::from(entry.as_str().or(entry["content"].as_str())?, is_special);
    let token =
        token.lstrip(entry["lstrip"] == true).rstrip(entry["rstrip"] == true).single_word(entry["single_word"] == true);
    Some(token.normalized(entry["normalized"].as_bool().unwrap_or(!is_special)))
}

/// Adds those of the tokens that are not yet kept whole.
pub(super) fn add_missing(tokenizer: &mut Tokenizer, tokens: impl IntoIterator<Item = AddedToken>) -> Result<()> {
    let known = tokenizer.get_added_vocabulary().get_vocab();
    let missing: Vec<_> = tokens.into_iter().filter(|token| !known.contains_key(&token.content)).collect();
    if missing.is_empty() { Ok(()) } else { guarded(|| tokenizer.add_tokens(missing).map(drop)) }
}

fn read_template(path: &Path) -> Result<Json> {
    let Ok(text) = String::from_utf8(read_unmarked(path)?) else { bail!(Io, "{path:?} is not in UTF-8") };
    Ok(text.into())
}

/// The model's tokenizer, and a `tokenizer_config.json` with every default filled in and each special token as text.
pub(super) fn load(repo: &Repo, overrides: Map<String, Json>) -> Result<(Tokenizer, Class, Json)> {
    let stored = repo.optional_file("tokenizer.json")?.map(|path| backend::read(&path)).transpose()?;
    let (mut written, model) = (object(repo, "tokenizer_config.json")?, Json::Object(object(repo, "config.json")?));
    let name = written.get("tokenizer_class").unwrap_or(&model["tokenizer_class"]).as_str();
    let class = Class::of(name, model["model_type"].as_str().unwrap_or_default());

    let mut numbered: Vec<(Option<u64>, Json)> = Vec::new();
    if let Some(Json::Object(entries)) = written.shift_remove("added_tokens_decoder") {
        numbered.extend(entries.into_iter().map(|(id, entry)| (id.parse().ok(), entry)));
    } else {
        written.extend(object(repo, "special_tokens_map.json")?);
        if stored.is_none() {
            let entry = |(text, id): (String, Json)| (id.as_u64(), json!({"content": text}));
            numbered.extend(object(repo, "added_tokens.json")?.into_iter().map(entry));
        }
    }
    numbered.sort_by_key(|(id, _)| *id);
    if let Some(path) = repo.optional_file("chat_template.jinja")? {
        let default = read_template(&path)?;
        // transformers picks this one by itself, for a conversation with tools.
        let templates = match repo.optional_file("additional_chat_templates/tool_use.jinja")? {
            Some(path) => json!([
                {"name": "default", "template": default},
                {"name": "tool_use", "template": read_template(&path)?},
            ]),
            None => default,
        };
        written.insert("chat_template".into(), templates);
    }

    let (stored, hints) = stored.unzip();
    let mut config = json!({"padding_side": "right", "truncation_side": "right"});
    let mut defaults = class.defaults();
    if let (Some(tokenizer), Some(entries)) = (&stored, defaults.as_object_mut()) {
        // A default that the vocabulary lacks would get an id that the model has no row for.
        entries.retain(|key, text| {
            !key.ends_with("_token") || text.as_str().and_then(|text| tokenizer.token_to_id(text)).is_some()
        });
    }
    for layer in [hints.unwrap_or_default(), defaults, written.into(), overrides.into()] {
        layer.as_object().into_iter().flatten().for_each(|(key, value)| config[key] = value.clone());
    }
    if config["model_max_length"].is_null() && config["max_len"].is_number() {
        config["model_max_length"] = config["max_len"].clone();
    }
    let lists = ["additional_special_tokens", "extra_special_tokens"]
        .map(|key| config[key].as_array().cloned().unwrap_or_default());
    let extra: Vec<_> = lists.concat().iter().filter_map(|entry| added_token(entry, true)).collect();
    config["additional_special_tokens"] = extra.iter().map(|token| token.content.as_str()).collect();
    let named = ROLES
        .map(|role| added_token(&config[role], true).inspect(|token| config[role] = token.content.as_str().into()));

    let mut tokenizer = stored.map_or_else(|| class.assemble(repo, &config), Ok)?;
    class.adjust(&mut tokenizer, &config)?;
    let special: Vec<_> = named.into_iter().flatten().chain(extra).collect();
    let is_special = |entry: &Json| special.iter().any(|token| entry["content"] == token.content);
    add_missing(&mut tokenizer, numbered.iter().filter_map(|(_, entry)| added_token(entry, is_special(entry))))?;
    add_missing(&mut tokenizer, special)?;
    tokenizer.set_encode_special_tokens(config["split_special_tokens"] == true);
    let is_sanitized = config["sanitize_control_tokens"] == true;
    ensure!(!is_sanitized, Unsupported, "the tokenizer of {} sets sanitize_control_tokens", repo.name());
    for key in ["padding_side", "truncation_side"] {
        Side::parse(config[key].as_str().unwrap_or_default())?;
    }
    Ok((tokenizer, class, config))
}
