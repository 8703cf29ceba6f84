//! The types of model, with what transformers assumes where a `config.json` is silent.

/// One `model_type`.
pub(crate) struct Kind {
    pub model_type: &'static str,
    /// How its class names start.
    pub class: &'static str,
    /// The name of the base model inside a model with a head.
    pub base_name: &'static str,
    /// Other names of settings, each with the one that is stored.
    pub aliases: &'static [(&'static str, &'static str)],
    /// Members of JSON objects. Later ones win.
    pub defaults: &'static [&'static str],
}

pub(super) const COMMON: &str = r#""initializer_range": 0.02, "pad_token_id": null, "bos_token_id": null,
    "eos_token_id": null"#;

const DECODER: &str = r#""vocab_size": 32000, "hidden_size": 4096, "num_hidden_layers": 32, "num_attention_heads": 32,
    "hidden_act": "silu", "rms_norm_eps": 1e-6, "use_cache": true, "tie_word_embeddings": false,
    "attention_dropout": 0.0, "rope_parameters": {"rope_type": "default", "rope_theta": 10000.0}"#;

const QWEN: &str = r#""vocab_size": 151936, "intermediate_size": 22016, "num_key_value_heads": 32,
    "max_position_embeddings": 32768, "use_sliding_window": false, "sliding_window": 4096"#;

const ENCODER: &str = r#""hidden_size": 768, "num_hidden_layers": 12, "num_attention_heads": 12,
    "intermediate_size": 3072, "hidden_act": "gelu", "layer_norm_eps": 1e-12"#;

const BERT: &str = r#""vocab_size": 30522, "hidden_dropout_prob": 0.1, "attention_probs_dropout_prob": 0.1,
    "max_position_embeddings": 512, "type_vocab_size": 2, "pad_token_id": 0, "classifier_dropout": null"#;

const ROBERTA: &str = r#""pad_token_id": 1, "bos_token_id": 0, "eos_token_id": 2"#;

const fn kind(names: [&'static str; 3], defaults: &'static [&'static str]) -> Kind {
    Kind { model_type: names[0], class: names[1], base_name: names[2], aliases: &[], defaults }
}

static KINDS: [Kind; 11] = [
    kind(
        ["llama", "Llama", "model"],
        &[
            DECODER,
            r#""intermediate_size": 11008, "num_key_value_heads": null, "head_dim": null, "bos_token_id": 1,
            "eos_token_id": 2, "max_position_embeddings": 2048, "attention_bias": false, "mlp_bias": false"#,
        ],
    ),
    kind(
        ["mistral", "Mistral", "model"],
        &[
            DECODER,
            r#""intermediate_size": 14336, "num_key_value_heads": 8, "head_dim": null, "bos_token_id": 1,
            "eos_token_id": 2, "max_position_embeddings": 131072, "sliding_window": 4096"#,
        ],
    ),
    kind(["qwen2", "Qwen2", "model"], &[DECODER, QWEN, r#""max_window_layers": 28"#]),
    kind(
        ["qwen3", "Qwen3", "model"],
        &[DECODER, QWEN, r#""max_window_layers": 28, "head_dim": 128, "attention_bias": false"#],
    ),
    Kind {
        aliases: &[("num_local_experts", "num_experts")],
        ..kind(
            ["qwen3_moe", "Qwen3Moe", "model"],
            &[
                DECODER,
                QWEN,
                r#""hidden_size": 2048, "intermediate_size": 6144, "num_hidden_layers": 24, "num_key_value_heads": 4,
                "attention_bias": false, "decoder_sparse_step": 1, "moe_intermediate_size": 768, "num_experts": 128,
                "num_experts_per_tok": 8, "norm_topk_prob": false, "mlp_only_layers": []"#,
            ],
        )
    },
    Kind {
        aliases: &[
            ("hidden_size", "n_embd"),
            ("max_position_embeddings", "n_positions"),
            ("num_attention_heads", "n_head"),
            ("num_hidden_layers", "n_layer"),
        ],
        ..kind(
            ["gpt2", "GPT2", "transformer"],
            &[
                r#""vocab_size": 50257, "n_positions": 1024, "n_embd": 768, "n_layer": 12, "n_head": 12, "n_inner": null,
            "activation_function": "gelu_new", "resid_pdrop": 0.1, "embd_pdrop": 0.1, "attn_pdrop": 0.1,
            "layer_norm_epsilon": 1e-5, "scale_attn_weights": true, "scale_attn_by_inverse_layer_idx": false,
            "reorder_and_upcast_attn": false, "use_cache": true, "bos_token_id": 50256, "eos_token_id": 50256,
            "tie_word_embeddings": true"#,
            ],
        )
    },
    kind(["bert", "Bert", "bert"], &[ENCODER, BERT]),
    kind(["roberta", "Roberta", "roberta"], &[ENCODER, BERT, ROBERTA, r#""vocab_size": 50265"#]),
    kind(["xlm-roberta", "XLMRoberta", "roberta"], &[ENCODER, BERT, ROBERTA]),
    Kind {
        aliases: &[("hidden_size", "dim"), ("num_attention_heads", "n_heads"), ("num_hidden_layers", "n_layers")],
        ..kind(
            ["distilbert", "DistilBert", "distilbert"],
            &[r#""vocab_size": 30522, "max_position_embeddings": 512, "sinusoidal_pos_embds": false, "n_layers": 6,
            "n_heads": 12, "dim": 768, "hidden_dim": 3072, "dropout": 0.1, "attention_dropout": 0.1,
            "activation": "gelu", "seq_classif_dropout": 0.2, "pad_token_id": 0"#],
        )
    },
    kind(
        ["vit", "ViT", "vit"],
        &[
            ENCODER,
            r#""hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0, "image_size": 224, "patch_size": 16,
            "num_channels": 3, "qkv_bias": true, "pooler_output_size": null, "pooler_act": "tanh""#,
        ],
    ),
];

pub(crate) fn kinds() -> &'static [Kind] {
    &KINDS
}
