//! Tiny random models give transformers' outputs, loss, gradients and tokens.

use std::path::Path;

use cann_sim::Simulator;
use mindtorch::nn::Module;
use mindtorch::{Device, Dict, Result, Tensor, Value};
use mindtorch_models::hub::RepoOptions;
use mindtorch_models::peft::PeftModel;
use mindtorch_models::{Config, GenerationConfig, Inputs, LoadOptions, LoadingInfo, PreTrainedModel, Task};

use crate::{assert_close, recorded};

fn cases() -> Vec<String> {
    let entries = std::fs::read_dir(recorded("")).unwrap();
    let cases: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    assert!(cases.len() >= 25);
    cases
}

fn open(folder: &Path, device: Device) -> Result<(PreTrainedModel, Module)> {
    let name = folder.to_str().unwrap();
    let class = Config::from_pretrained(name, &RepoOptions::default())?.get("architectures").unwrap().to_string();
    let heads = [Task::CausalLM, Task::SequenceClassification, Task::TokenClassification, Task::ImageClassification];
    let task = heads.into_iter().find(|task| class.replace("LMHead", "CausalLM").contains(&format!("{task:?}")));
    let (model, info) =
        PreTrainedModel::from_pretrained(task.unwrap_or(Task::Base), name, &LoadOptions::default().device(device))?;
    assert_eq!((info, format!("['{}']", model.class_name())), (LoadingInfo::default(), class), "{name}");
    let whole = match folder.join("adapter").to_str().filter(|adapter| Path::new(adapter).exists()) {
        Some(adapter) => PeftModel::from_pretrained(&model, adapter, true, &RepoOptions::default())?.into(),
        None => Module::from(model.clone()),
    };
    whole.eval();
    Ok((model, whole))
}

fn check(case: &str, device: Device) -> Result<()> {
    let (model, whole) = open(&recorded(case), device)?;
    let expected = mindtorch::load(recorded(case).join("expected.safetensors"))?.into_dict()?;
    let take = |name: &str| expected.remove(name).map(|value| value.into_tensor().unwrap());
    let given = |name: &str| take(name).map(|tensor| tensor.to(device).unwrap());
    let inputs = Inputs::default().input_ids(given("input_ids")).attention_mask(given("attention_mask"));
    let inputs = inputs.token_type_ids(given("token_type_ids")).position_ids(given("position_ids"));
    let inputs = inputs.pixel_values(given("pixel_values")).labels(given("labels")).output_hidden_states(true);
    let output = model.forward(&inputs)?;
    let states = mindtorch::stack(&output.hidden_states.unwrap(), 0)?;
    let parts = [
        ("loss", &output.loss),
        ("logits", &output.logits),
        ("last_hidden_state", &output.last_hidden_state),
        ("pooler_output", &output.pooler_output),
        ("hidden_states", &Some(states)),
    ];
    for (name, part) in parts.into_iter().filter_map(|(name, part)| Some((name, part.as_ref()?))) {
        assert_eq!(part.device().device_type(), device.device_type());
        assert_close(&format!("{case}: {name}"), part, &take(name).unwrap());
    }
    output.loss.map_or_else(|| output.last_hidden_state.unwrap().sin()?.mean(), Ok)?.backward()?;
    for (name, grad) in whole.named_parameters().iter().filter_map(|(name, tensor)| Some((name, tensor.grad()?))) {
        let want = take(&format!("grad.{name}")).unwrap_or_else(|| panic!("{case}: {name} should have no gradient"));
        assert_close(&format!("{case}: the gradient of {name}"), &grad, &want);
    }
    if let Some(want) = take("generated") {
        let (prompts, mask) = (given("prompt.input_ids").unwrap(), given("prompt.attention_mask"));
        for caches in [true, false] {
            mindtorch::manual_seed(0);
            let settings = GenerationConfig::default().with("use_cache", caches)?;
            let tokens = model.generate(&prompts, mask.as_ref(), &settings, None)?;
            assert_eq!(tokens.to_vec::<i64>()?, want.to_vec::<i64>()?, "{case}, with use_cache={caches}");
        }
    }
    assert!(expected.is_empty(), "{case}: nothing was compared with {expected:?}");
    Ok(())
}

fn check_all(device: Device) {
    cases().iter().for_each(|case| check(case, device).unwrap_or_else(|problem| panic!("{case}: {problem}")));
}

// Sampling draws from the process's one generator, so these tests each need a process.
#[test]
fn on_the_cpu() {
    Simulator::new().isolate(|| check_all(Device::CPU));
}

#[test]
fn on_the_simulated_card_with_no_fallback() {
    Simulator::new().isolate(|| {
        mindtorch_ascend::init();
        check_all(Device::NPU);
    });
}

fn weights(folder: &Path) -> Vec<(String, Vec<f32>)> {
    let names = ["model.safetensors", "model.safetensors.index.json", "adapter_model.safetensors"];
    let state: Dict = mindtorch::load(names.map(|name| folder.join(name)).iter().find(|path| path.exists()).unwrap())
        .and_then(Value::into_dict)
        .unwrap();
    let numbers = |value: Value| value.into_tensor().as_ref().map(Tensor::to_vec).unwrap().unwrap();
    let mut all: Vec<_> =
        state.items().into_iter().map(|(name, value)| (name.value().to_string(), numbers(value))).collect();
    all.sort_by(|left, right| left.0.cmp(&right.0));
    all
}

#[test]
fn saving_writes_the_weights_that_transformers_and_peft_wrote() -> Result<()> {
    for case in cases() {
        let ((model, whole), folder) = (open(&recorded(&case), Device::CPU)?, tempfile::tempdir().unwrap());
        if let Some(adapted) = PeftModel::from_module(&whole) {
            adapted.save_pretrained(folder.path())?;
            assert_eq!(weights(folder.path()), weights(&recorded(&case).join("adapter")), "{case}");
            continue;
        }
        // Each form replaces the other.
        for most in [1 << 30, 1000, 1 << 30] {
            model.save_sharded(folder.path(), most)?;
            assert_eq!(folder.path().join("model.safetensors").exists(), most > 1000);
            assert_eq!(weights(folder.path()), weights(&recorded(&case)), "{case}");
            assert_eq!(open(folder.path(), Device::CPU)?.0.to_string(), model.to_string());
        }
    }
    Ok(())
}
