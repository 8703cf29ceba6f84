//! LoRA beyond what was recorded.

use mindtorch::Result;
use mindtorch_models::hub::RepoOptions;
use mindtorch_models::peft::{LoraConfig, PeftModel, get_peft_model};

use crate::{assert_close, assert_refused, distance, load, logits, recorded};

#[test]
fn an_adapter_starts_without_effect() -> Result<()> {
    let model = load(&recorded("llama"))?;
    let before = logits(&model);
    let adapted = get_peft_model(&model, &LoraConfig::default().with("target_modules", "all-linear")?)?;
    assert_close("the logits", &logits(&model), &before);
    let trained: Vec<_> = adapted.named_parameters().into_iter().filter(|(_, tensor)| tensor.requires_grad()).collect();
    assert_eq!(trained.len(), 2 * 7 * 2);
    assert_eq!(trained[0].0, "base_model.model.model.layers.0.self_attn.q_proj.lora_A.default.weight");
    Ok(())
}

#[test]
fn merging_and_saving_keep_the_logits() -> Result<()> {
    for (case, targets) in [("llama_tied", vec!["q_proj", "down_proj", "lm_head"]), ("gpt2", vec!["c_attn", "c_proj"])]
    {
        let (model, folder) = (load(&recorded(case))?, tempfile::tempdir().unwrap());
        let (before, settings) = (logits(&model), LoraConfig::default().with("init_lora_weights", false)?);
        let adapted = get_peft_model(&model, &settings.with("target_modules", targets)?.with("lora_alpha", 20)?)?;
        let want = logits(&model);
        assert!(distance(&want, &before) > 1e-2);
        adapted.set_adapter_enabled(false)?;
        assert_close("without the adapter", &logits(&model), &before);
        assert_refused(model.save_pretrained(folder.path()), "merge_and_unload");
        adapted.merge_and_unload()?;
        model.save_pretrained(folder.path())?;
        assert_close(case, &logits(&load(folder.path())?), &want);
    }
    Ok(())
}

#[test]
fn what_does_not_fit_is_refused_and_changes_nothing() -> Result<()> {
    let model = load(&recorded("qwen3_moe"))?;
    let targeting = |name: &str| get_peft_model(&model, &LoraConfig::default().with("target_modules", vec![name])?);
    let before = model.to_string();
    assert_refused(targeting("query"), "query");
    assert_refused(targeting("embed_tokens"), "only linear layers");
    assert_refused(targeting("up_proj"), "experts");
    assert_refused(LoraConfig::default().with("use_dora", true), "use_dora");
    let foreign = recorded("lora_llama/adapter");
    let other = load(&recorded("qwen3"))?;
    assert_refused(
        PeftModel::from_pretrained(&other, foreign.to_str().unwrap(), false, &RepoOptions::default()),
        "has shape",
    );
    assert_eq!((model.to_string(), other.num_parameters(true)), (before, other.num_parameters(false)));
    assert!(!other.to_string().contains("lora"));
    Ok(())
}
