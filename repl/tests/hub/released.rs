//! The scripts that define their own pretrained models, on tiny models made here.

use tempfile::TempDir;

use crate::{run_in, script};

const TOKENIZER: &str = r#"{"version": "1.0", "added_tokens": [], "pre_tokenizer": {"type": "Whitespace"},
    "model": {"type": "WordLevel", "unk_token": "?", "vocab": {"?": 0, "one": 1, "two": 2, "three": 3}}}"#;

/// Writes a model with random weights, and checks that its cache gives the logits of a whole pass.
const MAKE_MODEL: &str = r#"
    let config = parse_json(read_text("config.json"));
    let model = if config.model_type == "gpt2" { gpt2::GPT2(config) } else { llama::Llama(config) };
    torch.manual_seed(0);
    let weights = dict(model.state_dict().items().map(|entry| (entry[0], torch.randn(entry[1].shape) * 0.5)));
    torch.save(weights, "model.safetensors");
    model = language::load(".")[0];
    let (ids, caches) = (torch.tensor([[1, 2, 3, 1]]), list(0..2).map(|layer| language::Cache(4)));
    with torch.no_grad() {
        model(ids[:, :3], caches);
        assert(torch.allclose(model(ids[:, 3:], caches)[0, 0], model(ids)[0, 3], atol=1e-4));
    }"#;

fn with_models(code: &str) -> String {
    ["gpt2", "llama", "language", "resnet"]
        .map(|name| format!("import \"{}\" as {name};", script(&format!("scripts/models/{name}"))))
        .concat()
        + code
}

fn tiny_model(settings: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("config.json"), format!(r#"{{"vocab_size": 4, "eos_token_id": 9, {settings}}}"#))
        .unwrap();
    std::fs::write(folder.path().join("tokenizer.json"), TOKENIZER).unwrap();
    run_in(folder.path(), &["-e", &with_models(MAKE_MODEL)]);
    folder
}

const GPT2: &str =
    r#""model_type": "gpt2", "n_embd": 8, "n_head": 2, "n_layer": 2, "n_positions": 32, "layer_norm_epsilon": 1e-05"#;
const LLAMA: &str = r#""model_type": "llama", "hidden_size": 16, "num_attention_heads": 4, "num_key_value_heads": 2,
    "num_hidden_layers": 2, "intermediate_size": 8, "max_position_embeddings": 32, "rms_norm_eps": 1e-05,
    "rope_theta": 100, "rope_scaling": null, "tie_word_embeddings": true"#;

#[test]
fn both_architectures_generate_from_a_local_folder() {
    for settings in [GPT2, LLAMA] {
        let options = [&script("scripts/generate.rhai"), "--model", ".", "--prompt", "one two", "--tokens", "5"];
        let printed = run_in(tiny_model(settings).path(), &options);
        assert!(printed.starts_with("one two") && printed.contains("5 tokens at"), "{printed}");
    }
}

#[test]
fn an_adapter_learns_and_is_the_same_after_reloading() {
    let folder = tiny_model(GPT2);
    std::fs::write(folder.path().join("text"), "one two three ".repeat(10)).unwrap();
    let options = [&script("scripts/lora.rhai"), "--model", ".", "--text", "text", "--context", "6", "--lr", "0.05"];
    let printed = run_in(folder.path(), &options);
    let losses: Vec<f64> = printed.lines().filter_map(|line| line.split_once("loss ")?.1.parse().ok()).collect();
    assert!(losses[1] < 0.8 * losses[0] && losses[2] == losses[1], "{printed}");
}

#[test]
fn a_photo_is_classified() {
    let folder = TempDir::new().unwrap();
    let config = r#"{"architecture": "resnet18", "num_classes": 2, "id2label": {"0": "cat", "1": "dog"}, "pretrained_cfg":
        {"input_size": [3, 8, 8], "crop_pct": 0.9, "interpolation": "bicubic", "mean": [0.5, 0.5, 0.5], "std": [1, 1, 1]}}"#;
    std::fs::write(folder.path().join("config.json"), config).unwrap();
    let make = r#"let weights = resnet::resnet18(2).state_dict(); weights["fc.bias"][1] = 20;
        torch.save(weights, "model.safetensors"); write_image(torch.rand(3, 20, 30), "photo.jpg");"#;
    run_in(folder.path(), &["-e", &with_models(make)]);
    let options =
        [&script("scripts/classify.rhai"), "--image", "photo.jpg", "--model", ".", "--names", ".", "--top", "1"];
    assert_eq!(run_in(folder.path(), &options), "100.0%  dog\n");
}
