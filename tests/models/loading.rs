//! What a checkpoint or a config may hold, and what is refused.

use std::path::Path;

use mindtorch::{DType, Dict, Result, Value};
use mindtorch_models::hub::RepoOptions;
use mindtorch_models::{AutoModel, AutoModelForCausalLM, Config, LoadOptions, LoadingInfo, PreTrainedModel, Task};
use tempfile::TempDir;

use crate::{assert_close, assert_refused, distance, load, logits, recorded};

/// A copy of a recorded model with other weights, in a file of this name.
fn edited(case: &str, file: &str, edit: impl FnOnce(&Dict)) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let config = std::fs::read_to_string(recorded(case).join("config.json")).unwrap();
    std::fs::write(folder.path().join("config.json"), format!("\u{feff}{}", config.replace('\n', "\r\n"))).unwrap();
    let weights = mindtorch::load(recorded(case).join("model.safetensors")).and_then(Value::into_dict).unwrap();
    edit(&weights);
    mindtorch::save(weights, folder.path().join(file)).unwrap();
    folder
}

fn open(task: Task, folder: &Path, options: &LoadOptions) -> Result<(PreTrainedModel, LoadingInfo)> {
    PreTrainedModel::from_pretrained(task, folder.to_str().unwrap(), options)
}

fn config(case: &str) -> Config {
    Config::from_pretrained(recorded(case).to_str().unwrap(), &RepoOptions::default()).unwrap()
}

#[test]
fn missing_and_unused_weights_are_reported() -> Result<()> {
    let (model, info) = open(Task::SequenceClassification, &recorded("llama"), &LoadOptions::default())?;
    assert_eq!((info.missing_keys, info.unexpected_keys), (vec!["score.weight".into()], vec!["lm_head.weight".into()]));
    assert!(model.child("score")?.tensor("weight")?.abs()?.sum()?.item::<f64>()? > 0.0);
    assert_eq!(open(Task::Base, &recorded("gpt2"), &LoadOptions::default())?.1, LoadingInfo::default());
    assert_eq!(open(Task::TokenClassification, &recorded("bert"), &LoadOptions::default())?.1.missing_keys.len(), 2);
    assert_refused(open(Task::Base, &recorded("bert"), &LoadOptions::default().config(config("llama"))), "none of");
    let lacking = edited("qwen3_moe", "model.safetensors", |weights| {
        weights.remove("model.layers.1.mlp.experts.2.up_proj.weight").unwrap();
    });
    assert_refused(load(lacking.path()), "experts.2.up_proj");
    Ok(())
}

#[test]
fn another_number_of_labels_must_be_asked_for() -> Result<()> {
    let (task, folder) = (Task::SequenceClassification, recorded("bert_classes"));
    let mut options = LoadOptions::default().config(config("bert_classes").with("num_labels", 7)?);
    assert_refused(open(task, &folder, &options), "ignore_mismatched_sizes");
    options.ignore_mismatched_sizes = true;
    assert_eq!(open(task, &folder, &options)?.1.mismatched_keys, ["classifier.bias", "classifier.weight"]);
    Ok(())
}

#[test]
fn a_tied_weight_may_be_stored_under_either_name_or_both() -> Result<()> {
    let (want, table) = (logits(&load(&recorded("llama_tied"))?), "model.embed_tokens.weight");
    for keeps_table in [true, false] {
        let folder = edited("llama_tied", "pytorch_model.bin", |weights| {
            weights.insert("lm_head.weight", if keeps_table { weights.get(table) } else { weights.remove(table) });
        });
        let model = load(folder.path())?;
        assert!(model.get_input_embeddings()?.tensor("weight")?.is_same(&model.child("lm_head")?.tensor("weight")?));
        assert_close("the logits", &logits(&model), &want);
    }
    let untied = edited("llama_tied", "model.safetensors", |weights| {
        weights.insert("lm_head.weight", weights.get(table).unwrap().into_tensor().unwrap().mul(2).unwrap());
    });
    assert_close("the logits", &logits(&load(untied.path())?), &want.mul(2)?);
    Ok(())
}

#[test]
fn the_dtype_is_the_checkpoints_unless_one_is_given() -> Result<()> {
    let (model, folder) = (load(&recorded("qwen3"))?, tempfile::tempdir().unwrap());
    let want = logits(&model);
    model.to(DType::BFloat16)?;
    model.save_pretrained(folder.path())?;
    let narrow = logits(&load(folder.path())?);
    assert!(narrow.dtype() == DType::BFloat16 && narrow.equal(&logits(&model))? && distance(&narrow, &want) < 0.1);
    let (wide, _) = open(Task::CausalLM, folder.path(), &LoadOptions::default().dtype(DType::Float64))?;
    assert_eq!(logits(&wide).dtype(), DType::Float64);
    Ok(())
}

#[test]
fn a_save_in_one_file_leaves_no_earlier_shard() -> Result<()> {
    let (model, folder) = (AutoModelForCausalLM::from_config(&config("llama_tied"))?, TempDir::new().unwrap());
    let weight_files = || {
        let names = std::fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().file_name());
        names.filter(|name| name.to_string_lossy().contains("safetensors")).count()
    };
    model.save_sharded(&folder, 2_000)?;
    assert!(weight_files() > 2);
    model.save_pretrained(&folder)?;
    assert_eq!(weight_files(), 1);
    Ok(())
}

#[test]
fn a_weight_of_many_parts_arrives_whole() -> Result<()> {
    let model = AutoModelForCausalLM::from_config(&config("llama_tied").with("vocab_size", 140_000)?)?;
    let folder = tempfile::tempdir().unwrap();
    model.save_pretrained(folder.path())?;
    assert!(load(folder.path())?.parameters()[0].equal(&model.parameters()[0])?);
    Ok(())
}

#[test]
fn what_is_not_implemented_is_refused_by_name() -> Result<()> {
    assert_refused(Config::for_model("mamba"), "`mamba`");
    assert_refused(AutoModelForCausalLM::from_config(&config("vit")), "ViTForCausalLM");
    let dict = |key: &str, value: Value| Value::from(Dict::from_iter([(key, value)]));
    let settings = [
        ("llama", "rope_scaling", dict("type", "dynamic".into()), "dynamic"),
        ("llama", "rope_parameters", dict("mrope_section", vec![1].into()), "mrope_section"),
        ("llama", "quantization_config", dict("bits", 4.into()), "quantization_config"),
        ("llama", "partial_rotary_factor", 0.5.into(), "partial_rotary_factor"),
        ("llama", "hidden_act", "xielu".into(), "xielu"),
        ("llama", "num_key_value_heads", 3.into(), "num_key_value_heads"),
        ("llama", "num_attention_heads", 0.into(), "num_attention_heads"),
        ("llama", "hidden_size", "wide".into(), "hidden_size"),
        ("qwen3", "layer_types", vec!["linear_attention"; 2].into(), "linear_attention"),
        ("qwen3_moe", "output_router_logits", true.into(), "output_router_logits"),
        ("gpt2", "add_cross_attention", true.into(), "add_cross_attention"),
        ("bert", "is_decoder", true.into(), "is_decoder"),
        ("bert", "position_embedding_type", "relative_key".into(), "relative_key"),
    ];
    for (case, name, value, cause) in settings {
        assert_refused(AutoModel::from_config(&config(case).with(name, value)?), cause);
    }
    Ok(())
}
