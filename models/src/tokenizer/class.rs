//! What transformers' tokenizer classes add to a model's files: defaults, and pipelines around bare vocabularies.

use mindtorch::Result;
use mindtorch::internal::{bail, error};
use serde_json::{Value as Json, json};
use tokenizers::models::bpe::BPE;
use tokenizers::models::wordpiece::WordPiece;
use tokenizers::{DecoderWrapper, NormalizerWrapper, PostProcessorWrapper, PreTokenizerWrapper, Tokenizer};

use super::backend::guarded;
use crate::hub::Repo;
use crate::json::read_unmarked;

/// How Qwen2 splits a text before it merges bytes.
const QWEN_PIECES: &str =
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Class {
    Bert,
    DistilBert,
    Gpt2,
    Llama,
    Qwen2,
    Roberta,
    XlmRoberta,
    /// One that its files describe in full.
    Other,
}

/// Each with its name in transformers, and the model types that have it unless they name another.
const CLASSES: [(Class, &str, &[&str]); 7] = [
    (Class::Bert, "BertTokenizer", &["bert", "distilbert", "electra"]),
    (Class::DistilBert, "DistilBertTokenizer", &[]),
    (Class::Gpt2, "GPT2Tokenizer", &["gpt2"]),
    (Class::Llama, "LlamaTokenizer", &[]),
    (Class::Qwen2, "Qwen2Tokenizer", &["qwen2", "qwen3", "qwen3_moe"]),
    (Class::Roberta, "RobertaTokenizer", &["roberta", "bart"]),
    (Class::XlmRoberta, "XLMRobertaTokenizer", &["xlm-roberta"]),
];

fn byte_level(add_prefix_space: bool, use_regex: bool) -> Json {
    json!({"type": "ByteLevel", "add_prefix_space": add_prefix_space, "trim_offsets": true, "use_regex": use_regex})
}

/// Replaces the stages that `stages` has, which are written as in a `tokenizer.json`.
fn replace(tokenizer: &mut Tokenizer, stages: &Json) -> Result<()> {
    guarded(|| {
        let text = |name: &str| stages.get(name).map(Json::to_string);
        if let Some(text) = text("normalizer") {
            tokenizer.with_normalizer(serde_json::from_str::<Option<NormalizerWrapper>>(&text)?)?;
        }
        if let Some(text) = text("pre_tokenizer") {
            tokenizer.with_pre_tokenizer(Some(serde_json::from_str::<PreTokenizerWrapper>(&text)?));
        }
        if let Some(text) = text("post_processor") {
            tokenizer.with_post_processor(Some(serde_json::from_str::<PostProcessorWrapper>(&text)?));
        }
        if let Some(text) = text("decoder") {
            tokenizer.with_decoder(Some(serde_json::from_str::<DecoderWrapper>(&text)?));
        }
        Ok(())
    })
}

impl Class {
    pub(super) fn of(name: Option<&str>, model_type: &str) -> Self {
        let is_meant = |(_, own, types): &&(Self, &str, &[&str])| {
            name.map_or(types.contains(&model_type), |name| name.trim_end_matches("Fast") == *own)
        };
        match CLASSES.iter().find(is_meant).map_or(Self::Other, |known| known.0) {
            // Mistral's files name Llama's class, and transformers takes them as they are.
            Self::Llama if model_type == "mistral" => Self::Other,
            class => class,
        }
    }

    pub(super) fn name(self) -> &'static str {
        CLASSES.iter().find(|known| known.0 == self).map_or("PreTrainedTokenizerFast", |known| known.1)
    }

    /// The entries of `tokenizer_config.json` that a model need not write.
    pub(super) fn defaults(self) -> Json {
        let end = "<|endoftext|>";
        match self {
            Self::Bert | Self::DistilBert => json!({
                "unk_token": "[UNK]", "sep_token": "[SEP]", "pad_token": "[PAD]", "cls_token": "[CLS]", "mask_token": "[MASK]",
            }),
            Self::Gpt2 => json!({"bos_token": end, "eos_token": end, "unk_token": end}),
            Self::Llama => {
                json!({"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>", "padding_side": "left"})
            }
            Self::Qwen2 => json!({"eos_token": end, "unk_token": end, "pad_token": end}),
            Self::Roberta | Self::XlmRoberta => json!({
                "bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>", "sep_token": "</s>", "pad_token": "<pad>",
                "cls_token": "<s>", "mask_token": "<mask>",
            }),
            Self::Other => json!({}),
        }
    }

    /// The tokenizer of a model from before `tokenizer.json`.
    pub(super) fn assemble(self, repo: &Repo, config: &Json) -> Result<Tokenizer> {
        let mut tokenizer = match self {
            Self::Bert | Self::DistilBert => {
                let bytes = read_unmarked(&repo.file("vocab.txt")?)?;
                let unknown = config["unk_token"].as_str().unwrap_or("[UNK]").to_owned();
                Tokenizer::new(guarded(|| {
                    WordPiece::builder().vocab(WordPiece::read_bytes(&bytes)?).unk_token(unknown).build()
                })?)
            }
            Self::Gpt2 | Self::Qwen2 | Self::Roberta => {
                let (vocabulary, merges) = (repo.file("vocab.json")?, repo.file("merges.txt")?);
                Tokenizer::new(guarded(|| {
                    BPE::from_file(&vocabulary.to_string_lossy(), &merges.to_string_lossy()).build()
                })?)
            }
            _ => bail!(
                Unsupported,
                "{}; for a SentencePiece model, transformers' save_pretrained writes it",
                repo.lacks("tokenizer.json")
            ),
        };
        let token = |name: &str| {
            let text = config[name].as_str().unwrap_or_default();
            let id = tokenizer.token_to_id(text);
            id.map(|id| json!([text, id]))
                .ok_or_else(|| error!(Io, "the vocabulary of {} lacks its {name}", repo.name()))
        };
        let mut stages = json!({"pre_tokenizer": byte_level(false, true), "decoder": byte_level(true, true)});
        match self {
            Self::Bert | Self::DistilBert => {
                stages = json!({
                    "normalizer": {"type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true, "lowercase": true},
                    "pre_tokenizer": {"type": "BertPreTokenizer"},
                    "post_processor": {"type": "BertProcessing", "sep": token("sep_token")?, "cls": token("cls_token")?},
                    "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": true},
                });
            }
            Self::Roberta => {
                stages["post_processor"] = json!({
                    "type": "RobertaProcessing", "sep": token("sep_token")?, "cls": token("cls_token")?,
                    "trim_offsets": true, "add_prefix_space": config["add_prefix_space"] == true,
                });
            }
            Self::Qwen2 => {
                let split = json!({"type": "Split", "pattern": {"Regex": QWEN_PIECES}, "behavior": "Isolated", "invert": false});
                stages["normalizer"] = json!({"type": "NFC"});
                stages["pre_tokenizer"] =
                    json!({"type": "Sequence", "pretokenizers": [split, byte_level(false, false)]});
            }
            _ if config["add_bos_token"] == true || config["add_eos_token"] == true => {
                bail!(Unsupported, "add_bos_token and add_eos_token need a tokenizer.json, which {} lacks", repo.name())
            }
            _ => {}
        }
        replace(&mut tokenizer, &stages)?;
        Ok(tokenizer)
    }

    /// Applies the settings that transformers lets win over `tokenizer.json`.
    pub(super) fn adjust(self, tokenizer: &mut Tokenizer, config: &Json) -> Result<()> {
        let (mut normalizer, mut splitter) = (json!(tokenizer.get_normalizer()), json!(tokenizer.get_pre_tokenizer()));
        if matches!(self, Self::Bert | Self::DistilBert) && normalizer["type"] == "BertNormalizer" {
            let names = [
                ("do_lower_case", "lowercase"),
                ("strip_accents", "strip_accents"),
                ("tokenize_chinese_chars", "handle_chinese_chars"),
            ];
            for (setting, field) in names.into_iter().filter(|(setting, _)| config[setting].is_boolean()) {
                normalizer[field] = config[setting].clone();
            }
            return replace(tokenizer, &json!({"normalizer": normalizer}));
        }
        if splitter["type"] == "ByteLevel" && config["add_prefix_space"].is_boolean() {
            splitter["add_prefix_space"] = config["add_prefix_space"].clone();
            return replace(tokenizer, &json!({"pre_tokenizer": splitter}));
        }
        if self == Self::Llama && !splitter.to_string().contains("ByteLevel") {
            // Older files put a space after every special token, which the models were not trained with.
            let scheme = match (config["add_prefix_space"] != false, config["legacy"] == true) {
                (false, _) => "never",
                (true, true) => "always",
                (true, false) => "first",
            };
            let splitter = json!({"type": "Metaspace", "replacement": "▁", "prepend_scheme": scheme, "split": false});
            let decoders = json!([
                {"type": "Replace", "pattern": {"String": "▁"}, "content": " "}, {"type": "ByteFallback"}, {"type": "Fuse"},
                {"type": "Strip", "content": " ", "start": u8::from(scheme != "never"), "stop": 0},
            ]);
            let decoder = json!({"type": "Sequence", "decoders": decoders});
            return replace(tokenizer, &json!({"normalizer": null, "pre_tokenizer": splitter, "decoder": decoder}));
        }
        Ok(())
    }
}
