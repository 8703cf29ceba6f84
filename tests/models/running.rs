//! Ways to run a model that must agree with the plain one.

use cann_sim::Simulator;
use mindtorch::{Result, Tensor};
use mindtorch_models::{AutoModel, Cache, GenerationConfig, Inputs, LoadOptions, PreTrainedModel, Streamer};

use crate::{assert_close, assert_refused, distance, ids, load, logits, recorded};

#[test]
fn a_cache_gives_the_logits_of_the_whole_text() -> Result<()> {
    for (case, tracks) in [("llama", false), ("mistral", false), ("mistral", true), ("qwen2", false), ("gpt2", false)] {
        let (model, cache, _mode) =
            (load(&recorded(case))?, Cache::with_capacity(3), mindtorch::set_grad_enabled(tracks));
        let run =
            |part: Tensor| Ok(model.forward(&Inputs::default().input_ids(part).cache(cache.clone()))?.logits.unwrap());
        let parts = ids().split_with_sizes([2, 1, 3, 1], 1)?.into_iter().map(run).collect::<Result<Vec<_>>>()?;
        assert_close(case, &mindtorch::cat(&parts, 1)?, &logits(&model));
        assert_refused(run(ids().narrow(0, 0, 1)?), "another size of batch");
        assert_eq!(cache.get_seq_length(), 7);
    }
    Ok(())
}

#[test]
fn checkpointing_runs_each_layer_twice_for_the_same_gradients() {
    // Dropout draws from the process's one generator.
    Simulator::new().isolate(|| {
        for (case, layer) in [("gpt2", "h.0"), ("qwen3_moe", "layers.0"), ("bert", "encoder.layer.0")] {
            let model = AutoModel::from_pretrained(recorded(case).to_str().unwrap(), &LoadOptions::default()).unwrap();
            let calls = std::sync::Arc::new(parking_lot::Mutex::new(0));
            let counter = calls.clone();
            model.train(true).get_submodule(layer).unwrap().register_forward_pre_hook(move |_, _| {
                *counter.lock() += 1;
                Ok(None)
            });
            let gradient = || {
                mindtorch::manual_seed(1);
                model.zero_grad()?;
                model
                    .forward(&Inputs::default().input_ids(ids()))?
                    .last_hidden_state
                    .unwrap()
                    .sin()?
                    .sum()?
                    .backward()?;
                model.parameters()[0].grad().unwrap().copy()
            };
            let plain = gradient().unwrap();
            model.gradient_checkpointing_enable().unwrap();
            assert_close(case, &gradient().unwrap(), &plain);
            assert_eq!(*calls.lock(), 3);
        }
    });
}

#[test]
fn a_deep_copy_has_its_own_weights_and_config() -> Result<()> {
    let model = load(&recorded("llama_tied"))?;
    let (before, copy) = (logits(&model), PreTrainedModel::from_module(&model.deep_copy()?).unwrap());
    copy.resize_token_embeddings(23)?;
    assert_close("the old tokens", &logits(&copy).narrow(2, 0, before.size(2)?)?, &before);
    copy.parameters()[1].detach().zero_()?;
    assert!(distance(&logits(&copy).narrow(2, 0, before.size(2)?)?, &before) > 1e-3 && logits(&model).equal(&before)?);
    assert_eq!(model.config()?.get("vocab_size").unwrap().to_string(), "19");
    Ok(())
}

#[derive(Default)]
struct Collector(Vec<Tensor>, bool);

impl Streamer for Collector {
    fn put(&mut self, tokens: &Tensor) -> Result<()> {
        tokens.reshape([2, -1]).map(|columns| self.0.push(columns))
    }

    fn end(&mut self) -> Result<()> {
        self.1 = true;
        Ok(())
    }
}

#[test]
fn a_streamer_is_shown_the_prompts_and_each_step() -> Result<()> {
    let (settings, mut seen) =
        (GenerationConfig::default().with("max_new_tokens", 4)?.with("eos_token_id", ())?, Collector::default());
    let tokens = load(&recorded("llama"))?.generate(&ids(), None, &settings, Some(&mut seen))?;
    assert!(seen.1 && seen.0.len() == 5 && mindtorch::cat(&seen.0, 1)?.equal(&tokens)?);
    Ok(())
}

#[test]
fn bad_arguments_are_refused() -> Result<()> {
    let (model, text) = (load(&recorded("llama"))?, Inputs::default().input_ids(ids()));
    assert_refused(model.forward(&text.clone().token_type_ids(ids())), "token_type_ids");
    assert_refused(model.forward(&text.clone().attention_mask(ids().narrow(1, 0, 1)?)), "attention_mask");
    assert_refused(model.forward(&text.labels(ids().t()?)), "labels");
    assert_refused(load(&recorded("gpt2"))?.forward(&Inputs::default().input_ids(ids().repeat([1, 9])?)), "63 tokens");
    assert_refused(GenerationConfig::default().with("max_new_token", 1), "max_new_token");
    for (name, value) in [("num_beams", 2), ("no_repeat_ngram_size", 3), ("temperature", 0), ("top_p", 2)] {
        let settings = GenerationConfig::default().with("do_sample", true)?.with(name, value)?;
        assert_refused(model.generate(&ids(), None, &settings, None), name);
    }
    Ok(())
}
