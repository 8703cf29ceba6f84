//! Sharded models from files and into them.

use super::sharding::QWEN;
use super::*;

fn run_with_qwen(launcher: Command, folder: &Path, code: &str) -> String {
    run_job(launcher, folder, &format!("{QWEN}{code}"), &[], true)
}

fn alone() -> Command {
    Command::new(BINARY)
}

#[test]
fn a_pretrained_model_loads_into_shards_and_saves_whole() {
    let make = r#"
        qwen(true).save_pretrained("tied", max_shard_size=3000);
        // A head of its own, although the config ties it, which differs only in the last rank's rows.
        let weights = dict((name, one.clone()) for name, one in qwen(true).state_dict().items());
        weights["lm_head.weight"][-1] += 1;
        qwen(true).save_pretrained("untied");
        torch.save(weights, "untied/model.safetensors");
        LM.from_config(transformers.AutoConfig.for_model(
            "qwen3_moe", vocab_size=37, hidden_size=8, moe_intermediate_size=3, num_hidden_layers=1, num_experts=3,
            num_experts_per_tok=2, num_attention_heads=2, num_key_value_heads=1, head_dim=4
        )).save_pretrained("experts");
    "#;
    let load = r#"
        let config = transformers.DistributedConfig(fsdp_size=RANKS);
        for name in ["experts", "untied", "tied"] {
            let (model, alone) = (LM.from_pretrained(name, distributed_config=config), LM.from_pretrained(name));
            assert(len(model.parameters()) == len(alone.parameters()));
            assert_same_weights(model, alone);
            if name == "tied" { follows(model, alone); }
            model.save_pretrained(name + "-again");
            assert_same_weights(LM.from_pretrained(name + "-again"), alone);
        }
        let scorer = transformers.AutoModelForSequenceClassification.from_pretrained("tied", distributed_config=config);
        assert(scorer.score.weight.full_tensor().shape == [2, 18] && scorer.score.weight.full_tensor().std() > 0.1);

        let adapted = |base| { torch.manual_seed(1); peft.get_peft_model(base, peft.LoraConfig(r=3)) };
        let (model, alone) = (adapted(LM.from_pretrained("tied", distributed_config=config)), adapted(qwen(true)));
        sharded(model.get_base_model());
        follows(model, alone);
        model.save_pretrained("adapter");
        assert_same_weights(peft.PeftModel.from_pretrained(qwen(true), "adapter"), alone);
    "#;
    for launcher in launchers(2) {
        let folder = TempDir::new().unwrap();
        run_with_qwen(alone(), folder.path(), make);
        run_with_qwen(launcher, folder.path(), load);
    }
}

/// Goes on from the folder's checkpoint, if there is one, for two steps, as one process that never stopped would.
const TWO_MORE_STEPS: &str = r#"
    const dcp = dist.checkpoint;
    let (model, alone) = (if RANKS > 1 { sharded(qwen(true)) } else { qwen(true) }, qwen(true));
    let optimizer = adamw(model);
    let schedule = torch.optim.lr_scheduler.StepLR(optimizer, 100);
    let state = dict(model=model, optimizer=optimizer, schedule=schedule, step=0);
    if os.path.exists("run") { dcp.load(state, checkpoint_id="run"); }
    let (start, end) = (state["step"], state["step"] + 2);
    assert_close(train(model, optimizer, start..end, true), train(alone, adamw(alone), 0..end, false)[start:], 1e-4);
    schedule.step();
    assert(schedule.last_epoch * 2 == end);
    dcp.save(dict(model=model.state_dict(), optimizer=optimizer.state_dict(), schedule=schedule, step=end), checkpoint_id="run");
    print("reached", end);
"#;

#[test]
fn training_resumes_on_another_number_of_ranks() {
    let folder = TempDir::new().unwrap();
    let jobs = [launchers(2).pop().unwrap(), on_cards(Simulator::new(), 4), alone(), launchers(2).pop().unwrap()];
    for (job, launcher) in (1..).zip(jobs) {
        let printed = run_with_qwen(launcher, folder.path(), TWO_MORE_STEPS);
        assert!(printed.contains(&format!("reached {}", 2 * job)), "{printed}");
    }
    // The index, the common file and two ranks' shards.
    assert_eq!(std::fs::read_dir(folder.path().join("run")).unwrap().count(), 4);
}

#[test]
fn a_job_that_is_killed_while_saving_keeps_its_last_whole_checkpoint() {
    let folder = TempDir::new().unwrap();
    let saving = r#"
        let model = dist.fsdp.fully_shard(nn.Linear(3, 5));
        for step in 1..3 {
            with torch.no_grad() { model.weight.fill_(step); }
            if step == 2 && rank == 1 { torch.npu.synchronize(); model.bias.data.neg_(); }
            dist.checkpoint.save(dict(model=model, step=step), checkpoint_id="run");
        }
    "#;
    // The kernel aborts rank 1 when it reads its shards for the second save, while rank 0 writes its own.
    let printed = run_job(on_cards(Simulator::new().faults("aclnnNeg=crash"), 2), folder.path(), saving, &[], false);
    let run = folder.path().join("run");
    assert!(printed.contains("injected crash") && run.join("save-2-common.pt").exists(), "{printed}");
    let loading = r#"
        let state = dict(model=nn.Linear(3, 5), step=0);
        dist.checkpoint.load(state, checkpoint_id="run");
        assert(state["step"] == 1 && (state["model"].weight == 1).all());
    "#;
    run_job(alone(), folder.path(), loading, &[], true);

    let index = std::fs::read_to_string(run.join("checkpoint.json")).unwrap();
    for (from, to, complaint) in [
        ("\"version\": 1", "\"version\": 2", "has version 2 of its format"),
        ("\"ranks\": 2", "\"ranks\": 3", "is damaged"),
        ("\"save\": 1", "\"save\": 2", "save-2-rank-1.safetensors\" does not exist"),
    ] {
        std::fs::write(run.join("checkpoint.json"), index.replace(from, to)).unwrap();
        let printed = run_job(alone(), folder.path(), loading, &[], false);
        assert!(printed.contains(complaint), "{printed}");
    }
}
