//! `transformers.AutoTokenizer` and `transformers.TextStreamer` in scripts.

mod calls;

mod attributes;

use std::sync::Arc;

use mindtorch::internal::{OneOrMany, ensure, error, family};
use mindtorch::{Device, Dict, Object, Result, Tensor, Value};
use serde_json::{Value as Json, json};

use self::calls::{Form, id_rows, lengths, typed};
use super::{AutoTokenizer, EncodeOptions, Side, TextStreamer};
use crate::hub::rows::open;

fn decode(
    tokenizer: &AutoTokenizer,
    ids: &Value,
    skip_special_tokens: bool,
    clean_up: Option<bool>,
) -> Result<(Vec<String>, bool)> {
    let (rows, is_batch) = id_rows(ids)?;
    Ok((
        rows.iter().map(|ids| tokenizer.decode_with(ids, skip_special_tokens, clean_up)).collect::<Result<_>>()?,
        is_batch,
    ))
}

family! {
    /// The tokenizer of a model on the Hub or in a folder. Its attributes are transformers': `eos_token`, `pad_token_id`,
    /// `padding_side`, `model_max_length`, `chat_template` and so on.
    /// >>> try { transformers.AutoTokenizer.from_pretrained("./my-model"); } catch (problem) { print(problem); }
    ["transformers.AutoTokenizer"] fn from_pretrained(
        pretrained_model_name_or_path: String; padding_side: Option<String> = None, truncation_side: Option<String> = None,
        model_max_length: Option<usize> = None, pad_token: Option<String> = None, add_prefix_space: Option<bool> = None,
        do_lower_case: Option<bool> = None, use_fast: bool = true, revision: Option<String> = None,
        subfolder: Option<String> = None, token: Option<String> = None, cache_dir: Option<String> = None,
        local_files_only: bool = false, force_download: bool = false
    ) => {
        ensure!(use_fast, Unsupported, "there are only fast tokenizers");
        let repo = open(&pretrained_model_name_or_path, (revision, subfolder, token, cache_dir), (local_files_only, force_download))?;
        let given = [
            ("padding_side", json!(padding_side)), ("truncation_side", json!(truncation_side)),
            ("model_max_length", json!(model_max_length)), ("pad_token", json!(pad_token)),
            ("add_prefix_space", json!(add_prefix_space)), ("do_lower_case", json!(do_lower_case)),
        ];
        let overrides = given.into_iter().filter(|(_, value)| *value != Json::Null).map(|(name, value)| (name.into(), value));
        Object::new(AutoTokenizer::with_overrides(&repo, overrides.collect())?)
    };
    /// Encodes a text, a pair or a batch of either, as a dict of what the model takes.
    /// >>> try {
    /// >>>     transformers.AutoTokenizer.from_pretrained("./my-model")("Hello");
    /// >>> } catch (problem) { print(problem); }
    [PreTrainedTokenizer] fn __call__(
        tokenizer: Arc<AutoTokenizer>, text: Value, text_pair: Value = None; add_special_tokens: bool = true,
        padding: Value = false, truncation: Value = None, max_length: Option<usize> = None,
        is_split_into_words: bool = false, pad_to_multiple_of: Option<usize> = None, padding_side: Option<String> = None,
        return_tensors: Option<String> = None, return_token_type_ids: Option<bool> = None,
        return_attention_mask: Option<bool> = None, return_special_tokens_mask: bool = false,
        return_offsets_mapping: bool = false
    ) => {
        let padding_side = padding_side.as_deref().map(Side::parse).transpose()?;
        let lengths = lengths(&padding, &truncation, max_length)?;
        let options = EncodeOptions { add_special_tokens, pad_to_multiple_of, padding_side, ..lengths };
        let (batch, is_batch) = calls::encode(&tokenizer, &text, &text_pair, is_split_into_words, &options)?;
        let form = Form::new(return_tensors, is_batch)?;
        let with_types = return_token_type_ids.unwrap_or(tokenizer.gives_type_ids());
        let inputs = form.inputs(&batch, with_types, return_attention_mask.unwrap_or(true))?;
        if return_special_tokens_mask {
            inputs.insert("special_tokens_mask", form.of(batch.column(|row| &row.special_tokens_mask))?);
        }
        if return_offsets_mapping {
            inputs.insert("offset_mapping", form.offsets(&batch)?);
        }
        inputs
    };
    /// Moves the tensors of a dict, such as a tokenizer's result, to a device, and gives the dict.
    /// >>> dict(input_ids=torch.ones(2)).to("cpu")
    [dict] fn to(inputs: Dict, device: Device) => {
        for (key, value) in inputs.items() {
            if let Value::Tensor(tensor) = value {
                inputs.insert(key, tensor.to(device)?);
            }
        }
        inputs
    };
    /// The ids of a text or a pair.
    /// >>> try {
    /// >>>     transformers.AutoTokenizer.from_pretrained("./my-model").encode("Hi");
    /// >>> } catch (problem) { print(problem); }
    [PreTrainedTokenizer] fn encode(
        tokenizer: Arc<AutoTokenizer>, text: Value, text_pair: Value = None, add_special_tokens: bool = true;
        padding: Value = false, truncation: Value = None, max_length: Option<usize> = None,
        return_tensors: Option<String> = None
    ) => {
        let options = lengths(&padding, &truncation, max_length)?.add_special_tokens(add_special_tokens);
        let (batch, is_batch) = calls::encode(&tokenizer, &text, &text_pair, false, &options)?;
        Form::new(return_tensors, is_batch)?.of(batch.column(|row| &row.input_ids))
    };
    /// The tokens of a text, as text.
    /// >>> try {
    /// >>>     transformers.AutoTokenizer.from_pretrained("./my-model").tokenize("Hi");
    /// >>> } catch (problem) { print(problem); }
    [PreTrainedTokenizer] fn tokenize(tokenizer: Arc<AutoTokenizer>, text: String; add_special_tokens: bool = false) => {
        let encoding = super::backend::guarded(|| tokenizer.backend.lock().encode(text, add_special_tokens))?;
        encoding.get_tokens().to_vec()
    };
    /// The text of a list or tensor of ids; of a batch, a list of texts.
    /// >>> try {
    /// >>>     transformers.AutoTokenizer.from_pretrained("./my-model").decode([1]);
    /// >>> } catch (problem) { print(problem); }
    [PreTrainedTokenizer] fn decode(
        tokenizer: Arc<AutoTokenizer>, token_ids: Value, skip_special_tokens: bool = false,
        clean_up_tokenization_spaces: Option<bool> = None
    ) => match decode(&tokenizer, &token_ids, skip_special_tokens, clean_up_tokenization_spaces)? {
        (texts, true) => Value::from(texts),
        (texts, false) => texts.concat().into(),
    };
    /// The text of each sequence of ids.
    /// >>> try {
    /// >>>     transformers.AutoTokenizer.from_pretrained("./my-model").batch_decode([[1]]);
    /// >>> } catch (problem) { print(problem); }
    [PreTrainedTokenizer] fn batch_decode(
        tokenizer: Arc<AutoTokenizer>, sequences: Value, skip_special_tokens: bool = false,
        clean_up_tokenization_spaces: Option<bool> = None
    ) => match &sequences {
        Value::List(none) | Value::Tuple(none) if none.is_empty() => Vec::new(),
        _ => decode(&tokenizer, &sequences, skip_special_tokens, clean_up_tokenization_spaces)?.0,
    };
    /// Call it as `apply_chat_template(conversation, tools=None, documents=None, chat_template=None,
    /// add_generation_prompt=False, continue_final_message=False, tokenize=True, padding=False, truncation=False,
    /// max_length=None, return_tensors=None, return_dict=True, return_assistant_tokens_mask=False)`. It runs the model's
    /// template on a list of messages, or a batch of such lists. Other keywords, such as `enable_thinking`, go to the template.
    /// >>> try {
    /// >>>     let tokenizer = transformers.AutoTokenizer.from_pretrained("./my-model");
    /// >>>     tokenizer.apply_chat_template([dict(role="user", content="Hi")]);
    /// >>> } catch (problem) { print(problem); }
    [PreTrainedTokenizer] get apply_chat_template(tokenizer: Arc<AutoTokenizer>) => Object::function(move |arguments| {
        calls::apply_chat_template(&tokenizer, arguments).map_err(|problem| problem.in_op("apply_chat_template"))
    });
    /// The id of a token, or of each in a list. An unknown one gets that of `unk_token`, or None.
    /// >>> try {
    /// >>>     transformers.AutoTokenizer.from_pretrained("./my-model").convert_tokens_to_ids("a");
    /// >>> } catch (problem) { print(problem); }
    [PreTrainedTokenizer] fn convert_tokens_to_ids(tokenizer: Arc<AutoTokenizer>, tokens: Value) => {
        let id = |token: &String| tokenizer.token_to_id(token).or_else(|| tokenizer.special_token_id("unk_token"));
        match &tokens {
            Value::Str(token) => Value::from(id(token)),
            many => typed::<Vec<String>>("tokens", many)?.iter().map(id).collect::<Vec<_>>().into(),
        }
    };
    /// The token of an id, or of each in a list or tensor.
    /// >>> try {
    /// >>>     transformers.AutoTokenizer.from_pretrained("./my-model").convert_ids_to_tokens([1]);
    /// >>> } catch (problem) { print(problem); }
    [PreTrainedTokenizer] fn convert_ids_to_tokens(tokenizer: Arc<AutoTokenizer>, ids: Value) => match (&ids, id_rows(&ids)?) {
        (Value::Int(id), _) => Ok(Value::from(tokenizer.id_to_token(*id))),
        (_, (rows, false)) => Ok(rows.concat().into_iter().map(|id| tokenizer.id_to_token(id)).collect::<Vec<_>>().into()),
        _ => Err(error!(Shape, "the ids must be one sequence")),
    };
    /// Adds tokens that are never split, and gives how many are new. The model needs a row of embeddings for each.
    /// >>> try {
    /// >>>     transformers.AutoTokenizer.from_pretrained("./my-model").add_tokens(["NPU"]);
    /// >>> } catch (problem) { print(problem); }
    [PreTrainedTokenizer] fn add_tokens(tokenizer: Arc<AutoTokenizer>, new_tokens: OneOrMany<String>, special_tokens: bool = false)
        => tokenizer.add_tokens(&new_tokens.0, special_tokens);
    /// Sets special tokens by their roles, adds those that are new, and gives how many they are.
    /// >>> try {
    /// >>>     let tokenizer = transformers.AutoTokenizer.from_pretrained("./my-model");
    /// >>>     tokenizer.add_special_tokens(dict(pad_token="<pad>"));
    /// >>> } catch (problem) { print(problem); }
    [PreTrainedTokenizer] fn add_special_tokens(tokenizer: Arc<AutoTokenizer>, special_tokens_dict: Dict)
        => attributes::add_special_tokens(&tokenizer, &special_tokens_dict);
    /// Writes the tokenizer into a folder, from which transformers loads it too.
    /// >>> try {
    /// >>>     transformers.AutoTokenizer.from_pretrained("./my-model").save_pretrained("copy");
    /// >>> } catch (problem) { print(problem); }
    [PreTrainedTokenizer] fn save_pretrained(tokenizer: Arc<AutoTokenizer>, save_directory: String)
        => tokenizer.save_pretrained(save_directory);
    /// The number of tokens, with the added ones.
    /// >>> try { len(transformers.AutoTokenizer.from_pretrained("./my-model")); } catch (problem) { print(problem); }
    [PreTrainedTokenizer] fn __len__(tokenizer: Arc<AutoTokenizer>) => tokenizer.token_count();
    /// A special token, its id, or a setting.
    /// >>> try {
    /// >>>     transformers.AutoTokenizer.from_pretrained("./my-model").eos_token_id;
    /// >>> } catch (problem) { print(problem); }
    [PreTrainedTokenizer] fn __getattr__(tokenizer: Arc<AutoTokenizer>, name: String) => attributes::get(&tokenizer, &name);
    /// Changes a special token or a setting.
    /// >>> try {
    /// >>>     let t = transformers.AutoTokenizer.from_pretrained("./my-model"); t.padding_side = "left";
    /// >>> } catch (problem) { print(problem); }
    [PreTrainedTokenizer] fn __setattr__(tokenizer: Arc<AutoTokenizer>, name: String, value: Value)
        => attributes::set(&tokenizer, &name, &value);

    /// Prints text as `generate(..., streamer=...)` makes it.
    /// >>> try {
    /// >>>     transformers.TextStreamer(transformers.AutoTokenizer.from_pretrained("./my-model"));
    /// >>> } catch (problem) { print(problem); }
    [transformers] fn TextStreamer(tokenizer: Arc<AutoTokenizer>, skip_prompt: bool = false; skip_special_tokens: bool = false) => {
        let streamer = TextStreamer::new(tokenizer, crate::output::print);
        Object::new(streamer.skip_prompt(skip_prompt).skip_special_tokens(skip_special_tokens))
    };
    /// Takes the prompt's ids, and after them each new token's.
    /// >>> try {
    /// >>>     let tokenizer = transformers.AutoTokenizer.from_pretrained("./my-model");
    /// >>>     transformers.TextStreamer(tokenizer).put(torch.tensor([1]));
    /// >>> } catch (problem) { print(problem); }
    [TextStreamer] fn put(streamer: Arc<TextStreamer>, value: Tensor) => streamer.put(&value);
    /// Prints what is left, and a line break.
    /// >>> try {
    /// >>>     transformers.TextStreamer(transformers.AutoTokenizer.from_pretrained("./my-model")).end();
    /// >>> } catch (problem) { print(problem); }
    [TextStreamer] fn end(streamer: Arc<TextStreamer>) => streamer.end();
}
