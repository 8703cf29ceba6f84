//! Models whose linear layers are in 8 bits, against ordinary ones that have the very same weights.

use cann_sim::Simulator;
use mindtorch::distributed::fsdp::ShardOptions;
use mindtorch::internal::{dequantize_int8, int8_linear, quantize_int8};
use mindtorch::nn::Module;
use mindtorch::{DType, Device, Generator, Result, Tensor, Value};
use mindtorch_models::peft::{LoraConfig, get_peft_model};
use mindtorch_models::{Config, GenerationConfig, Inputs, LoadOptions, PreTrainedModel, Quantization, Task};
use tempfile::TempDir;

use crate::{assert_close, assert_refused, distance, ids, logits, recorded};

const CASES: [(&str, bool); 3] = [("llama", true), ("qwen2", false), ("gpt2", true)];

/// A random model of this kind, in a folder. Llama's last layer of a block has too odd a width to be quantized.
fn saved(kind: &str, is_tied: bool) -> Result<TempDir> {
    let mut config = Config::for_model(kind)?.with("tie_word_embeddings", is_tied)?.with("initializer_range", 0.1)?;
    let sizes = [("vocab_size", 19), ("hidden_size", 64), ("num_hidden_layers", 1), ("num_attention_heads", 2)];
    let of_llama = [("num_key_value_heads", 1), ("head_dim", 32), ("intermediate_size", 40)];
    for (name, size) in sizes.into_iter().chain(of_llama.into_iter().filter(|_| kind != "gpt2")) {
        config = config.with(name, size)?;
    }
    let (model, folder) = (PreTrainedModel::from_config(Task::CausalLM, &config)?, tempfile::tempdir().unwrap());
    for (_, bias) in model.named_parameters().into_iter().filter(|(name, _)| name.ends_with("bias")) {
        bias.detach().normal_(0.0, 0.1)?;
    }
    model.save_pretrained(folder.path()).map(|()| folder)
}

fn open(task: Task, folder: &TempDir, options: &LoadOptions) -> Result<PreTrainedModel> {
    Ok(PreTrainedModel::from_pretrained(task, folder.path().to_str().unwrap(), options)?.0)
}

fn int8() -> LoadOptions {
    LoadOptions::default().quantize(Quantization::Int8)
}

/// The ordinary model, with each weight moved to where the quantized one has it: by at most half a step.
fn rounded_like(quantized: &Module, folder: &TempDir) -> Result<PreTrainedModel> {
    let plain = open(Task::CausalLM, folder, &LoadOptions::default())?;
    for (path, layer) in quantized.named_modules().into_iter().filter(|(_, layer)| layer.class_name() == "Int8Linear") {
        let (own, scales) = (plain.get_submodule(&path)?, layer.tensor("scales")?.to(Device::CPU)?.to(DType::Float32)?);
        let weight = own.tensor("weight")?.detach();
        let weight = if own.class_name() == "Conv1D" { weight.t()? } else { weight };
        let rounded = dequantize_int8(&layer.tensor("qweight")?.to(Device::CPU)?, &scales)?;
        let moved = rounded.sub(&weight)?.abs()?.unflatten(1, [-1, 32])?.amax(2, false)?;
        assert!(moved.div(scales)?.max()?.item::<f64>()? < 0.57, "{path}");
        weight.copy_(&rounded)?;
    }
    Ok(plain)
}

#[test]
fn it_computes_with_the_rounded_weights() -> Result<()> {
    for (kind, is_tied) in CASES {
        let folder = saved(kind, is_tied)?;
        let model = open(Task::CausalLM, &folder, &int8())?;
        let plain = rounded_like(&model, &folder)?;
        assert_eq!(model.child("lm_head")?.class_name(), "Int8Linear");
        assert_eq!(model.get_input_embeddings()?.class_name(), if is_tied { "Int8Embedding" } else { "Embedding" });
        assert_eq!(model.num_parameters(false), plain.num_parameters(false));
        assert_close(kind, &logits(&model), &logits(&plain));
        let loss = |model: &PreTrainedModel| {
            Ok(model.forward(&Inputs::default().input_ids(ids()).labels(ids()).skip_logits(true))?.loss.unwrap())
        };
        let [got, want]: [Result<Tensor>; 2] = [&model, &plain].map(loss);
        assert_close("the loss", &got?, &want?);
        let settings = GenerationConfig::default().with("max_new_tokens", 4)?;
        assert!(model.generate(&ids(), None, &settings, None)?.equal(&plain.generate(
            &ids(),
            None,
            &settings,
            None
        )?)?);
    }
    Ok(())
}

#[test]
fn a_classifiers_head_stays_trainable() -> Result<()> {
    let model = open(Task::SequenceClassification, &saved("llama", true)?, &int8())?;
    assert!(model.child("score")?.tensor("weight")?.requires_grad());
    assert_eq!(model.get_submodule("model.layers.0.self_attn.q_proj")?.class_name(), "Int8Linear");
    Ok(())
}

#[test]
fn weights_that_are_missing_or_untied_late_are_quantized_too() -> Result<()> {
    let folder = saved("llama", true)?;
    let file = folder.path().join("model.safetensors");
    let weights = mindtorch::load(&file).and_then(Value::into_dict)?;
    weights.insert("lm_head.weight", Generator::new().randn([19, 64], DType::Float32)?);
    mindtorch::save(weights.clone(), &file)?;
    let model = open(Task::CausalLM, &folder, &int8())?;
    assert_eq!(model.get_input_embeddings()?.class_name(), "Embedding");
    assert_close("the logits", &logits(&model), &logits(&rounded_like(&model, &folder)?));

    weights.remove("model.layers.0.mlp.up_proj.weight").unwrap();
    mindtorch::save(weights, &file)?;
    let drawn = open(Task::CausalLM, &folder, &int8())?.get_submodule("model.layers.0.mlp.up_proj")?;
    assert!(drawn.tensor("scales")?.min()?.item::<f64>()? > 0.0);
    Ok(())
}

/// The gradients of an adapter whose weights depend on their shapes alone.
fn adapter_grads(model: &PreTrainedModel) -> Result<Vec<Tensor>> {
    let adapted = get_peft_model(model, &LoraConfig::default().with("target_modules", "all-linear")?)?;
    let trained: Vec<_> = adapted.parameters().into_iter().filter(Tensor::requires_grad).collect();
    for weight in &trained {
        weight.detach().copy_(&Generator::new().randn(weight.shape(), DType::Float32)?.mul(0.1)?)?;
    }
    let ids = ids().to(model.device()?)?;
    adapted.forward(&Inputs::default().input_ids(ids.clone()).labels(ids))?.loss.unwrap().backward()?;
    Ok(trained.iter().map(|weight| weight.grad().unwrap()).collect())
}

fn check_adapters(options: &LoadOptions, tolerance: f64) -> Result<()> {
    for (kind, is_tied) in CASES {
        let folder = saved(kind, is_tied)?;
        let model = open(Task::CausalLM, &folder, options)?;
        let (want, got) = (adapter_grads(&rounded_like(&model, &folder)?)?, adapter_grads(&model)?);
        assert!(want.len() == got.len() && want.len() >= 8);
        for (got, want) in got.iter().zip(&want) {
            let largest = want.abs()?.max()?.item::<f64>()?;
            assert!(distance(&got.div(largest)?, &want.div(largest)?) < tolerance, "{kind}");
        }
    }
    Ok(())
}

#[test]
fn an_adapter_gets_the_gradients_that_it_would_on_the_rounded_weights() -> Result<()> {
    check_adapters(&int8(), 2e-5)
}

#[test]
fn on_the_simulated_card_with_no_fallback() {
    Simulator::new().isolate(|| {
        mindtorch_ascend::init();
        let (folder, settings) =
            (saved("llama", true).unwrap(), GenerationConfig::default().with("max_new_tokens", 6).unwrap());
        let [on_card, on_cpu] = [Device::NPU, Device::CPU].map(|device| {
            let model = open(Task::CausalLM, &folder, &int8().device(device).dtype(DType::Float16)).unwrap();
            model.generate(&ids(), None, &settings, None).unwrap()
        });
        assert!(on_card.equal(&on_cpu).unwrap());
        check_adapters(&int8().device(Device::NPU), 2e-5).unwrap();
        check_adapters(&int8().device(Device::NPU).dtype(DType::Float16), 2e-2).unwrap();
    });
}

#[test]
fn a_card_takes_a_large_vocabulary_in_parts() {
    Simulator::new().isolate(|| {
        mindtorch_ascend::init();
        let check = || -> Result<f64> {
            let [x, weight] = [2, 65_600].map(|rows| Generator::new().randn([rows, 64], DType::Float32));
            let (x, [values, scales]) = (x?.to(DType::Float16)?, quantize_int8(&weight?, DType::Float16)?);
            let [card_x, card_values, card_scales] = [&x, &values, &scales].map(|operand| operand.to(Device::NPU));
            Ok(distance(&int8_linear(&card_x?, &card_values?, &card_scales?)?, &int8_linear(&x, &values, &scales)?))
        };
        assert!(check().unwrap() < 2e-3);
    });
}

#[test]
fn what_would_lose_something_is_refused() -> Result<()> {
    let folder = saved("qwen2", false)?;
    let model = open(Task::CausalLM, &folder, &int8())?;
    assert_refused(model.save_pretrained(folder.path()), "quantized model");
    assert_refused(model.resize_token_embeddings(30), "quantized model");
    assert_refused(
        get_peft_model(&model, &LoraConfig::default().with("modules_to_save", vec!["lm_head"])?),
        "quantized layer",
    );
    assert_refused(get_peft_model(&model, &LoraConfig::default())?.merge_and_unload(), "without quantize");
    assert_refused(open(Task::CausalLM, &folder, &int8().sharding(ShardOptions::default())), "shards");
    let narrow = PreTrainedModel::from_pretrained(Task::CausalLM, recorded("llama").to_str().unwrap(), &int8());
    assert_refused(narrow, "multiple of 32");
    Ok(())
}
