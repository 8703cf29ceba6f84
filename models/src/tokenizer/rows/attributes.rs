//! A tokenizer's settings as a script reads and assigns them.

use mindtorch::internal::{bail, error};
use mindtorch::{Dict, ObjectType, Result, Value};

use super::calls::typed;
use crate::json::to_value;
use crate::tokenizer::settings::ROLES;
use crate::tokenizer::{AutoTokenizer, Side};

impl ObjectType for AutoTokenizer {
    fn type_name(&self) -> &'static str {
        "PreTrainedTokenizer"
    }

    fn repr(&self, _: &mindtorch::Object, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{}(name_or_path={}, vocab_size={})",
            self.class.name(),
            Value::from(self.name.as_str()),
            self.token_count()
        )
    }
}

/// The role in a name such as `eos_token_id`.
fn role_of_id(name: &str) -> Option<&str> {
    name.strip_suffix("_id").filter(|role| ROLES.contains(role))
}

fn extra_tokens(tokenizer: &AutoTokenizer) -> Result<Vec<String>> {
    typed("additional_special_tokens", &to_value(&tokenizer.config.read()["additional_special_tokens"]))
}

fn special_tokens(tokenizer: &AutoTokenizer) -> Result<Vec<String>> {
    let mut seen = std::collections::HashSet::new();
    let named = ROLES.iter().filter_map(|role| tokenizer.special_token(role));
    Ok(named.chain(extra_tokens(tokenizer)?).filter(|token| seen.insert(token.clone())).collect())
}

pub(super) fn get(tokenizer: &AutoTokenizer, name: &str) -> Result<Value> {
    Ok(match name {
        _ if ROLES.contains(&name) => tokenizer.special_token(name).into(),
        "padding_side" | "truncation_side" | "chat_template" => to_value(&tokenizer.config.read()[name]),
        "model_max_length" => tokenizer.model_max_length().map_or(Value::Int(i64::MAX), Value::from),
        "name_or_path" => tokenizer.name.as_str().into(),
        "vocab_size" => tokenizer.backend.lock().get_vocab_size(false).into(),
        "all_special_tokens" => special_tokens(tokenizer)?.into(),
        "all_special_ids" => {
            special_tokens(tokenizer)?.iter().map(|token| tokenizer.token_to_id(token)).collect::<Vec<_>>().into()
        }
        "special_tokens_map" => ROLES
            .iter()
            .filter_map(|&role| Some((role.to_owned(), Value::from(tokenizer.special_token(role)?))))
            .collect::<Dict>()
            .into(),
        _ => tokenizer
            .special_token_id(role_of_id(name).ok_or_else(|| error!(Argument, "a tokenizer has no `{name}`"))?)
            .into(),
    })
}

pub(super) fn set(tokenizer: &AutoTokenizer, name: &str, value: &Value) -> Result<()> {
    if let Some(role) = role_of_id(name) {
        let token = |id| tokenizer.id_to_token(id).ok_or_else(|| error!(Index, "the tokenizer has no token {id}"));
        return tokenizer
            .set_special_token(role, typed::<Option<i64>>(name, value)?.map(token).transpose()?.as_deref());
    }
    let setting = match name {
        _ if ROLES.contains(&name) => {
            return tokenizer.set_special_token(name, typed::<Option<String>>(name, value)?.as_deref());
        }
        "padding_side" | "truncation_side" => Side::parse(&typed::<String>(name, value)?)?.name().into(),
        "chat_template" => typed::<Option<String>>(name, value)?.into(),
        "model_max_length" => typed::<usize>(name, value)?.into(),
        _ => bail!(Argument, "a tokenizer has no setting `{name}`"),
    };
    tokenizer.config.write()[name] = setting;
    Ok(())
}

pub(super) fn add_special_tokens(tokenizer: &AutoTokenizer, tokens: &Dict) -> Result<usize> {
    let mut added = 0;
    for (role, value) in tokens.items() {
        let role: String = typed("a key", role.value())?;
        if ROLES.contains(&role.as_str()) {
            added += tokenizer.add_tokens(&[typed(&role, &value)?], true)?;
            set(tokenizer, &role, &value)?;
        } else if ["additional_special_tokens", "extra_special_tokens"].contains(&role.as_str()) {
            let extra: Vec<String> = typed(&role, &value)?;
            added += tokenizer.add_tokens(&extra, true)?;
            tokenizer.config.write()["additional_special_tokens"] = extra.into();
        } else {
            bail!(Argument, "{role:?} is not extra_special_tokens or one of {}", ROLES.join(", "));
        }
    }
    Ok(added)
}
