//! The many forms in which a script gives a tokenizer its texts and options, and gets its results.

use mindtorch::internal::{FromValue, bail, ensure, error};
use mindtorch::{Arguments, Dict, Result, Value};
use tokenizers::InputSequence;

use crate::tokenizer::batch::stacked;
use crate::tokenizer::{AutoTokenizer, Batch, ChatOptions, EncodeOptions, Padding, Truncation};

pub(super) fn typed<T: FromValue>(name: &str, value: &Value) -> Result<T> {
    T::from_value(value)?
        .ok_or_else(|| error!(Argument, "`{name}` must be {}, not this {}", T::expected(), value.type_name()))
}

pub(super) fn lengths(padding: &Value, truncation: &Value, max_length: Option<usize>) -> Result<EncodeOptions> {
    let word = |value: &Value| if let Value::Str(word) = value { word.clone() } else { value.to_string() };
    let padding = match word(padding).as_str() {
        "False" | "do_not_pad" => None,
        "True" | "longest" => Some(Padding::Longest),
        "max_length" => Some(Padding::MaxLength),
        _ => bail!(Argument, "`padding` is a bool, \"longest\" or \"max_length\", not {padding}"),
    };
    let truncation = match word(truncation).as_str() {
        "None" => max_length.filter(|_| padding.is_none()).map(|_| Truncation::LongestFirst),
        "False" | "do_not_truncate" => None,
        "True" | "longest_first" => Some(Truncation::LongestFirst),
        "only_first" => Some(Truncation::OnlyFirst),
        "only_second" => Some(Truncation::OnlySecond),
        _ => bail!(
            Argument,
            "`truncation` is a bool, \"longest_first\", \"only_first\" or \"only_second\", not {truncation}"
        ),
    };
    Ok(EncodeOptions { padding, truncation, max_length, ..EncodeOptions::default() })
}

fn sequence(value: &Value, is_split: bool) -> Result<InputSequence<'static>> {
    Ok(if is_split { typed::<Vec<String>>("text", value)?.into() } else { typed::<String>("text", value)?.into() })
}

/// Encodes a text or a batch, either with or without second texts, and says whether it was a batch.
pub(super) fn encode(
    tokenizer: &AutoTokenizer,
    text: &Value,
    pair: &Value,
    is_split: bool,
    options: &EncodeOptions,
) -> Result<(Batch, bool)> {
    let is_nested = |items: &[Value]| matches!(items.first(), Some(Value::List(_) | Value::Tuple(_)));
    let is_batch = matches!(text, Value::List(items) | Value::Tuple(items) if !is_split || is_nested(items));
    let each = |value: &Value| match value {
        Value::List(items) | Value::Tuple(items) if is_batch => items.clone(),
        one => vec![one.clone()],
    };
    let (texts, pairs) = (each(text), if matches!(pair, Value::None) { None } else { Some(each(pair)) });
    ensure!(!texts.is_empty(), Argument, "there is no text to encode");
    ensure!(
        pairs.as_ref().is_none_or(|pairs| pairs.len() == texts.len()),
        Argument,
        "`text` and `text_pair` differ in length"
    );
    let input = |(index, text): (usize, &Value)| match (text, &pairs) {
        (_, Some(pairs)) => Ok((sequence(text, is_split)?, Some(sequence(&pairs[index], is_split)?))),
        (Value::List(both) | Value::Tuple(both), None) if both.len() == 2 && !is_split => {
            Ok((sequence(&both[0], false)?, Some(sequence(&both[1], false)?)))
        }
        _ => Ok((sequence(text, is_split)?, None)),
    };
    Ok((tokenizer.encode_inputs(texts.iter().enumerate().map(input).collect::<Result<_>>()?, options)?, is_batch))
}

/// How results go back: as a tensor, a list per text, or one list.
#[derive(Clone, Copy)]
pub(super) struct Form {
    is_tensor: bool,
    is_batch: bool,
}

impl Form {
    pub(super) fn new(return_tensors: Option<String>, is_batch: bool) -> Result<Self> {
        ensure!(
            return_tensors.as_deref().is_none_or(|kind| kind == "pt"),
            Argument,
            "`return_tensors` is \"pt\" or None"
        );
        Ok(Self { is_tensor: return_tensors.is_some(), is_batch })
    }

    fn lists(self, mut rows: Vec<impl Into<Value>>) -> Value {
        if self.is_batch { rows.into() } else { rows.pop().into() }
    }

    pub(super) fn of(self, rows: Vec<Vec<i64>>) -> Result<Value> {
        Ok(if self.is_tensor { stacked(&rows)?.into() } else { self.lists(rows) })
    }

    pub(super) fn offsets(self, batch: &Batch) -> Result<Value> {
        if !self.is_tensor {
            return Ok(self.lists(batch.rows.iter().map(|row| row.offsets.clone()).collect()));
        }
        let flat = batch
            .rows
            .iter()
            .map(|row| row.offsets.iter().flat_map(|&(start, end)| [start as i64, end as i64]).collect());
        let flat = stacked(&flat.collect::<Vec<_>>())?;
        Ok(flat.view([flat.shape()[0] as i64, flat.shape()[1] as i64 / 2, 2])?.into())
    }

    /// What a model is called with.
    pub(super) fn inputs(self, batch: &Batch, with_types: bool, with_mask: bool) -> Result<Dict> {
        let inputs = Dict::new();
        inputs.insert("input_ids", self.of(batch.column(|row| &row.input_ids))?);
        if with_types {
            inputs.insert("token_type_ids", self.of(batch.column(|row| &row.token_type_ids))?);
        }
        if with_mask {
            inputs.insert("attention_mask", self.of(batch.column(|row| &row.attention_mask))?);
        }
        Ok(inputs)
    }
}

/// Ids as lists or a tensor: the sequences, and whether they were given as a batch.
pub(super) fn id_rows(ids: &Value) -> Result<(Vec<Vec<i64>>, bool)> {
    let one = |ids: &Value| match ids {
        Value::Tensor(ids) => {
            ensure!(
                ids.dim() <= 1 && !ids.dtype().is_floating_point(),
                Shape,
                "ids are integers, in one or two dimensions"
            );
            ids.to(mindtorch::DType::Int64)?.to_vec()
        }
        Value::Int(id) => Ok(vec![*id]),
        other => typed("ids", other),
    };
    let is_sequence = |item: &Value| {
        matches!(item, Value::List(_) | Value::Tuple(_)) || matches!(item, Value::Tensor(ids) if ids.dim() > 0)
    };
    let rows: Vec<Value> = match ids {
        Value::Tensor(ids) if ids.dim() == 2 => ids.unbind(0)?.into_iter().map(Value::from).collect(),
        Value::List(items) | Value::Tuple(items) if items.first().is_some_and(is_sequence) => items.clone(),
        _ => return Ok((vec![one(ids)?], false)),
    };
    Ok((rows.iter().map(one).collect::<Result<_>>()?, true))
}

const CHAT_PARAMETERS: [&str; 13] = [
    "conversation",
    "tools",
    "documents",
    "chat_template",
    "add_generation_prompt",
    "continue_final_message",
    "tokenize",
    "padding",
    "truncation",
    "max_length",
    "return_tensors",
    "return_dict",
    "return_assistant_tokens_mask",
];

/// Any other keyword is a variable of the template, which a row of the signature table has no way to take.
pub(super) fn apply_chat_template(tokenizer: &AutoTokenizer, arguments: Arguments<'_>) -> Result<Value> {
    let (own, mut variables): (Vec<_>, Vec<_>) =
        arguments.keywords.iter().cloned().partition(|(name, _)| CHAT_PARAMETERS.contains(&name.as_str()));
    for (name, _) in &variables {
        ensure!(
            !["tokenizer_kwargs", "sanitize_control_tokens"].contains(&name.as_str()),
            Unsupported,
            "`{name}` is not implemented"
        );
    }
    let given = Arguments { positional: arguments.positional, keywords: &own }.bind(CHAT_PARAMETERS)?;
    let value =
        |name: &str| CHAT_PARAMETERS.iter().zip(given).find(|(own, _)| **own == name).and_then(|(_, value)| value);
    let optional = |name: &str| value(name).unwrap_or(&Value::None);
    let flag = |name: &str, default: bool| value(name).map_or(Ok(default), |value| typed(name, value));
    variables.extend(["tools", "documents"].map(|name| (name.to_owned(), optional(name).clone())));
    let options = ChatOptions {
        add_generation_prompt: flag("add_generation_prompt", false)?,
        continue_final_message: flag("continue_final_message", false)?,
        chat_template: typed("chat_template", optional("chat_template"))?,
        variables,
    };

    let items: Vec<Value> = typed("conversation", optional("conversation"))?;
    let is_batch = matches!(items.first(), Some(Value::List(_) | Value::Tuple(_)));
    let conversations = if is_batch { typed("conversation", optional("conversation"))? } else { vec![items] };
    let rendered =
        conversations.iter().map(|messages| tokenizer.render(messages, &options)).collect::<Result<Vec<_>>>()?;
    let texts: Vec<&str> = rendered.iter().map(|chat| chat.text.as_str()).collect();
    let form = Form::new(typed("return_tensors", optional("return_tensors"))?, is_batch)?;
    let (is_tokenized, is_dict, has_mask) =
        (flag("tokenize", true)?, flag("return_dict", true)?, flag("return_assistant_tokens_mask", false)?);
    ensure!(
        !has_mask || (is_tokenized && is_dict),
        Argument,
        "return_assistant_tokens_mask needs tokenize and return_dict"
    );
    if !is_tokenized {
        return Ok(form.lists(texts));
    }

    let or_false = |name| value(name).unwrap_or(&Value::Bool(false));
    let options = lengths(or_false("padding"), or_false("truncation"), typed("max_length", optional("max_length"))?)?;
    let batch = tokenizer.encode_batch(&texts, &options.add_special_tokens(false))?;
    if !is_dict {
        return form.of(batch.column(|row| &row.input_ids));
    }
    let inputs = form.inputs(&batch, tokenizer.gives_type_ids(), true)?;
    if has_mask {
        let mut masks = Vec::new();
        for (row, chat) in batch.rows.iter().zip(&rendered) {
            let Some(answers) = &chat.answers else {
                bail!(Argument, "the chat template marks no answers with {{% generation %}}")
            };
            let is_answer =
                |&(start, end): &(usize, usize)| answers.iter().any(|answer| start < answer.end && end > answer.start);
            masks.push(row.offsets.iter().map(|span| i64::from(is_answer(span))).collect());
        }
        inputs.insert("assistant_masks", form.of(masks)?);
    }
    Ok(inputs.into())
}
