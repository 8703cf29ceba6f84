//! `transformers` and `peft`, as scripts use them.

#![cfg(feature = "hub")]

use crate::{prints, refuses};

/// `code`, after `model` has become a tiny Llama and `ids` a batch for it.
fn with_model(code: &str) -> String {
    format!(
        "let config = transformers.AutoConfig.for_model(\"llama\", vocab_size=20, hidden_size=8, intermediate_size=8,
             num_hidden_layers=1, num_attention_heads=2, eos_token_id=None);
         let model = transformers.AutoModelForCausalLM.from_config(config);
         let ids = torch.tensor([[3, 4, 5]]); {code}"
    )
}

fn with_adapter(code: &str) -> String {
    with_model(&format!("let tuned = peft.get_peft_model(model, peft.LoraConfig(init_lora_weights=False)); {code}"))
}

#[test]
fn a_model_is_a_module_with_more_methods() {
    prints(&[
        (&with_model("model(input_ids=ids, labels=ids).keys()"), "['loss', 'logits']"),
        (&with_model("model(ids, labels=ids, skip_logits=True).keys()"), "['loss']"),
        (&with_model("model(ids, labels=ids, skip_logits=True).loss.allclose(model(ids, labels=ids).loss)"), "True"),
        (&with_model("[model(ids).loss, model(ids)[0].shape[2], model(ids)[\"logits\"].ndim]"), "[None, 20, 3]"),
        (&with_model("model(ids, cache=model(ids, use_cache=True).cache).cache.get_seq_length()"), "6"),
        (
            &with_model("[model.config.head_dim, model.config.num_labels, model.config.id2label[1]]"),
            "[4, 2, 'LABEL_1']",
        ),
        (&with_model("[isinstance(model, nn.Module), hasattr(model.lm_head, \"generate\")]"), "[True, False]"),
        (&with_model("[copy.deepcopy(model).half().dtype, model.base_model.dtype]"), "[torch.float16, torch.float32]"),
        (&with_model("model.generation_config.max_new_tokens = 2; model.generate(ids).shape[1]"), "5"),
        (&with_model("model.lm_head = nn.Linear(8, 3); model(ids).logits.shape[2]"), "3"),
        (
            &with_model(
                "class Sizes { fn put(self, tokens) { print(tokens.numel()); } fn end(self) { print(\"end\"); } }
                 let written = model.generate(ids, max_new_tokens=2, streamer=Sizes());",
            ),
            "3\n1\n1\nend",
        ),
    ]);
}

#[test]
fn an_adapted_model_answers_for_the_model() {
    prints(&[
        (
            &with_adapter("tuned.print_trainable_parameters();"),
            "trainable params: 256 || all params: 1,048 || trainable%: 24.4275",
        ),
        (&with_adapter("[tuned.config.vocab_size, tuned.generate(ids, max_length=4).shape[1]]"), "[20, 4]"),
        (&with_adapter("tuned.peft_config[\"default\"].target_modules"), "['q_proj', 'v_proj']"),
        (
            &with_adapter(
                "let plain = with tuned.disable_adapter() { tuned(ids).logits };
                 [plain.equal(tuned(ids).logits), plain.equal(tuned.unload()(ids).logits)]",
            ),
            "[False, True]",
        ),
    ]);
}

#[test]
fn what_is_not_implemented_is_named() {
    refuses(&[
        (&with_model("model(ids, output_attentions=True)"), "output_attentions"),
        (&with_model("model(ids).last_hidden_state"), "last_hidden_state"),
        (&with_model("model.generate(ids, num_beams=4)"), "num_beams"),
        (&with_model("model.model.generate(ids)"), "AutoModelForCausalLM"),
        ("transformers.AutoConfig.for_model(\"bert\", hiden_size=8)", "hiden_size"),
        ("transformers.AutoModel.from_pretrained(\".\", device_map=dict(a=\"cpu\", b=\"meta\"))", "several devices"),
        ("peft.LoraConfig(use_dora=True)", "use_dora"),
    ]);
}
