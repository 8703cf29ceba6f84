//! `fully_shard` against one process on the joined batch, which each rank works out on its CPU.

use super::*;

/// No size is a multiple of four, and the fourth rank has no rows of the keys' projection.
pub(super) const QWEN: &str = r#"
    const (fsdp, RANKS, LM) = (dist.fsdp, dist.get_world_size(), transformers.AutoModelForCausalLM);
    fn qwen(tied) {
        torch.manual_seed(0);
        LM.from_config(transformers.AutoConfig.for_model(
            "qwen2", vocab_size=37, hidden_size=18, intermediate_size=11, num_hidden_layers=3, num_attention_heads=3,
            num_key_value_heads=1, tie_word_embeddings=tied, initializer_range=0.2
        ))
    }
    fn sharded(model, policy=None) {
        for layer in model.model.layers { fsdp.fully_shard(layer, mp_policy=policy); }
        fsdp.fully_shard(model, mp_policy=policy)
    }
    fn adamw(model) { torch.optim.AdamW(model.parameters().filter(|one| one.requires_grad), lr=0.02, eps=1e-4) }
    // The loss and the gradient's norm at each step. A batch has two parts, which are accumulated.
    fn train(model, optimizer, steps, is_shared, holds_back=false) {
        let figures = [];
        for step in steps {
            torch.manual_seed(100 + step);
            let total = 0.0;
            optimizer.zero_grad();
            for part, tokens in enumerate(torch.randint(37, [2, 4, 5])) {
                let own = if is_shared { tokens.chunk(RANKS)[dist.get_rank()].to(dist.get_device()) } else { tokens };
                if holds_back { model.set_requires_gradient_sync(part == 1); }
                let loss = model(input_ids=own, labels=own).loss / 2;
                loss.backward();
                total = total + loss.detach();
            }
            if is_shared { dist.all_reduce(total, op=dist.ReduceOp.AVG); }
            figures.append([total.item(), nn.utils.clip_grad_norm_(model.parameters(), 0.5).item()]);
            optimizer.step();
        }
        torch.tensor(figures)
    }
    fn assert_close(ours, theirs, share=2e-5) {
        assert(ours.shape == theirs.shape && torch.allclose(ours.cpu(), theirs, rtol=share, atol=share), `${ours} ${theirs}`);
    }
    fn assert_same_weights(model, alone) {
        for ours, theirs in zip(model.parameters(), alone.parameters()) { assert_close(ours.full_tensor(), theirs, 2e-4); }
    }
    fn follows(model, alone, holds_back=false) {
        assert_close(train(model, adamw(model), 0..3, true, holds_back), train(alone, adamw(alone), 0..3, false));
        assert_same_weights(model, alone);
    }
"#;

#[test]
fn a_sharded_qwen_follows_one_process() {
    let code = r#"
        let model = sharded(qwen(true));
        let keys = model.model.layers[0].self_attn.k_proj.weight;
        assert(keys.device == device && len(keys) == if RANKS == 2 { 3 } else { [2, 2, 2, 0][rank] });
        assert(model.lm_head.weight.shape == model.model.embed_tokens.weight.shape);
        assert(model.num_parameters() == qwen(true).num_parameters());
        follows(model, qwen(true));
    "#;
    all_ranks_pass(2, &format!("{QWEN}{code}"));
    passes(on_cards(Simulator::new(), 4), 4, &format!("{QWEN}{code}"));
}

#[test]
fn checkpointing_adapters_and_other_units_change_no_loss() {
    let code = r#"
        let model = sharded(qwen(false));
        model.gradient_checkpointing_enable();
        follows(model, qwen(false), holds_back=true);

        // The checkpoints are inside the one unit.
        let model = fsdp.fully_shard(qwen(true), reshard_after_forward=True);
        model.gradient_checkpointing_enable();
        follows(model, qwen(true));

        // The tied weight is in two units.
        let model = qwen(true);
        for part in [model.model.embed_tokens, model.model.layers[1].mlp] { fsdp.fully_shard(part); }
        follows(sharded(model), qwen(true));

        let adapted = || peft.get_peft_model(qwen(true), peft.LoraConfig(r=3, target_modules=["q_proj", "down_proj"]));
        let model = adapted();
        sharded(model.get_base_model()).gradient_checkpointing_enable();
        follows(model, adapted());
    "#;
    all_ranks_pass(2, &format!("{QWEN}{code}"));
}

#[test]
fn mixed_precision_computes_in_bfloat16_and_keeps_float32() {
    let code = r#"
        let policy = fsdp.MixedPrecisionPolicy(param_dtype=torch.bfloat16, reduce_dtype=torch.float32);
        let (model, alone) = (sharded(qwen(true), policy), qwen(true));
        assert(model(torch.tensor([[1, 2]], device=device)).logits.dtype == torch.bfloat16);
        assert_close(train(model, adamw(model), 0..3, true), train(alone, adamw(alone), 0..3, false), 0.04);
        assert(all(one.dtype == torch.float32 && one.grad.dtype == torch.float32 for one in model.parameters()));

        // The mean of 1 and 2^-10 has more bits than bfloat16.
        let policy = fsdp.MixedPrecisionPolicy(torch.bfloat16, torch.float32, output_dtype=torch.float32);
        let layer = fsdp.fully_shard(nn.Linear(1, 2), mp_policy=policy);
        let output = layer(torch.full([1], [1.0, 1.0 / 1024][rank], device=device));
        output.sum().backward();
        assert(output.dtype == torch.float32 && layer.weight.grad.item() == 0.5 + 1.0 / 2048);
    "#;
    all_ranks_pass(2, &format!("{QWEN}{code}"));
}

#[test]
fn unused_parameters_overflows_and_failed_passes_are_as_in_one_process() {
    all_ranks_pass(
        2,
        r#"
        class Net(nn.Module) {
            fn __init__(self) { (self.first, self.never, self.sometimes) = [nn.Linear(3, 3) for _ in 0..3]; }
            fn forward(self, x, deep) { (if deep { self.sometimes(self.first(x)) } else { self.first(x) }).pow(2).sum() }
        }
        fn net() { torch.manual_seed(0); Net() }
        let (model, alone) = (dist.fsdp.fully_shard(net()), net());
        for other in 0..2 { (alone(torch.arange(3.0) + other, other == 1) / 2).backward(); }
        let x = torch.arange(3.0, device=device) + rank;

        let doomed = x.clone().requires_grad_() * 100;
        doomed.register_hook(|grad| { throw "out of luck"; });
        try { model(doomed, true).backward(); } catch (problem) { assert("out of luck" in str(problem)); }
        model.zero_grad();
        model(x, rank == 1).backward();
        for ours, theirs in zip(model.parameters(), alone.parameters()) {
            assert(if theirs.grad == None { ours.grad == None } else { torch.allclose(ours.grad.full_tensor().cpu(), theirs.grad) });
        }
        assert(torch.allclose(torch.autograd.grad(model(x, rank == 1), model.first.bias)[0], model.first.bias.grad));
        let largest = |net| nn.utils.clip_grad_norm_(net.parameters(), 1e9, math.inf).cpu();
        assert(torch.allclose(largest(model), largest(alone)));

        let (scaler, optimizer) = (torch.amp.GradScaler(init_scale=4.0), torch.optim.SGD(model.parameters(), lr=1.0));
        scaler.scale(model(x, true)).backward();
        if rank == 1 { model.first.bias.grad.fill_(math.inf); }
        scaler.step(optimizer);
        scaler.update();
        assert(scaler.get_scale() == 2 && torch.equal(model.first.weight.full_tensor().cpu(), alone.first.weight));
        "#,
    );
}

#[test]
fn what_would_go_wrong_in_silence_is_refused() {
    let code = r#"
        fn refuses(words, action) {
            try { action(); } catch (problem) { assert(words in str(problem), str(problem)); return; }
            throw `no error about ${words}`;
        }
        const shard = dist.fsdp.fully_shard;
        class Reaching(nn.Module) {
            fn __init__(self) { self.inner = shard(nn.Linear(2, 4)); }
            fn forward(self, x) { F.linear(x, self.inner.weight) }
        }
        let (x, model) = (torch.ones(2, device=device, requires_grad=True), shard(nn.Sequential(nn.Linear(2, 2))));
        refuses("outside the sharded module", || shard(Reaching())(x));
        refuses("whole parameters", || torch.optim.Adafactor(model.parameters()));
        refuses("cannot be copied", || copy.deepcopy(model));
        refuses("averages its own", || nn.parallel.DistributedDataParallel(model));
        refuses("second derivatives", || model(x).sum().backward(create_graph=True));
        refuses("never called", || shard(nn.ModuleList([nn.Linear(1, 1)])));
        refuses("ranks disagree", || shard(nn.Linear(2, 2 + rank)));
        let output = model(x).sum();
        with torch.no_grad() { model[0].weight.add_(1); }
        refuses("changed in place", || output.backward());
        model.append(nn.Linear(2, 2).to(device));
        refuses("call fully_shard again", || model(x));
        shard(model)(x).sum().backward();
    "#;
    all_ranks_pass(2, code);
}

#[test]
fn ranks_that_run_other_blocks_of_one_size_say_so() {
    let code = r#"
        let blocks = [dist.fsdp.fully_shard(nn.Linear(2, 2)) for _ in 0..2];
        for step in 0..6 { blocks[if step == 5 { rank } else { 0 }](torch.ones(2, device=device)).sum().item(); }
        dist.barrier();
    "#;
    job_fails(code, &[], &["rank 1 is at the weights for the forward of Linear #1"]);
}

#[test]
fn gradients_that_were_kept_back_are_sent_even_if_their_module_sits_out_the_last_pass() {
    let code = r#"
        class Branches(nn.Module) {
            fn __init__(self) { self.a = nn.Linear(2, 2); self.b = nn.Linear(2, 2); }
            fn forward(self, x, uses_b) { if uses_b { self.a(x) + self.b(x) } else { self.a(x) } }
        }
        let (model, x) = (Branches(), torch.ones(1, 2, device=device));
        for part in [model.a, model.b, model] { dist.fsdp.fully_shard(part); }
        for _ in 0..2 {
            model.zero_grad();
            for is_last in [false, true] {
                model.set_requires_gradient_sync(is_last);
                model(x, !is_last).sum().backward();
            }
            assert([part.bias.grad.full_tensor().tolist() for part in [model.a, model.b]] == [[2.0, 2.0], [1.0, 1.0]]);
        }
    "#;
    all_ranks_pass(2, code);
}
