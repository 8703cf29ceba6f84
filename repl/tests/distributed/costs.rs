//! What a step takes: memory, bytes between the cards, and waits.

use super::*;

/// Runs the code on so many cards, and gives what rank 0 printed and the calls between its two `atan`s.
fn traced(ranks: usize, code: &str) -> (String, Vec<String>) {
    let (folder, port) = (TempDir::new().unwrap(), free_port().to_string());
    let trace = folder.path().join("trace");
    let rank = |rank: usize| {
        let (mut command, simulator) = (Command::new(BINARY), Simulator::new().devices(4));
        if rank == 0 { simulator.trace(&trace) } else { simulator }.configure(&mut command).unwrap();
        command.envs([("RANK", rank), ("WORLD_SIZE", ranks)].map(|(name, number)| (name, number.to_string())));
        command.envs([("MASTER_ADDR", "127.0.0.1"), ("MASTER_PORT", &port)]);
        let mark = "fn mark() { torch.ones(1, device=dist.get_device()).atan(); }";
        run(command.args(["-e", &format!("{START}{mark}{code}")]), folder.path(), true)
    };
    let printed = std::thread::scope(|scope| {
        (1..ranks).for_each(|other| _ = scope.spawn(move || rank(other)));
        rank(0)
    });
    let calls = std::fs::read_to_string(&trace).unwrap();
    let step = calls.lines().skip_while(|line| !line.starts_with("aclnnAtan")).skip(1);
    (printed, step.take_while(|line| !line.starts_with("aclnnAtan")).map(String::from).collect())
}

/// A steady step of four layers as letters: `R` for a reduction, `G` for a gathering, `b` for the backward of an
/// activation, `f` for its forward, and `w` where one stream is made to wait for another.
///
/// Rank 1 begins the step only when rank 0 has queued all of it, so an exchange between their hosts would never end.
fn steady_step(wrap: &str) -> String {
    let code = format!(
        r#"
        let model = nn.Sequential(*[nn.Sequential(nn.Linear(4, 4), nn.Sigmoid()) for _ in 0..4]).to(device);
        {wrap}
        let (x, optimizer) = (torch.ones(2, 4, device=device), torch.optim.AdamW(model.parameters()));
        for step in 0..4 {{
            if step == 3 {{ mark(); }}
            while step == 3 && rank == 1 && !os.path.exists("queued") {{ sleep(0.02); }}
            optimizer.zero_grad();
            model(x).sum().backward();
            nn.utils.clip_grad_norm_(model.parameters(), 1.0);
            optimizer.step();
        }}
        mark();
        write_text("queued", "");
        "#
    );
    let calls = traced(2, &code).1;
    let waits = ["aclrtSynchronize", "aclrtMemcpy(", "aclrtMalloc"];
    assert!(!calls.iter().any(|call| waits.iter().any(|wait| call.starts_with(wait))), "{calls:#?}");
    let letters = [
        ("HcclAllReduce", 'R'),
        ("HcclReduceScatter", 'R'),
        ("HcclAllGather", 'G'),
        ("aclnnSigmoidBackward", 'b'),
        ("aclnnSigmoid", 'f'),
        ("aclrtStreamWaitEvent", 'w'),
    ];
    let letter = |call: &String| letters.iter().find(|(name, _)| call.starts_with(name)).map(|(_, letter)| *letter);
    // The wait just before a collective is that of its own stream for its input.
    calls.iter().filter_map(letter).collect::<String>().replace("wR", "R").replace("wG", "G")
}

#[test]
fn buckets_are_reduced_while_backward_goes_on() {
    let step = steady_step("model = nn.parallel.DistributedDataParallel(model, bucket_cap_mb=80.0 / 2 ** 20);");
    assert_eq!(step, "ffff bR bR bR bR wwww".replace(' ', ""));
}

#[test]
fn a_sharded_block_computes_while_its_neighbours_are_on_their_way() {
    let step = steady_step("for block in model { dist.fsdp.fully_shard(block); } dist.fsdp.fully_shard(model);");
    // The first layer's input needs no gradient, so its backward needs no weight. The last gathering is the norm's.
    assert_eq!(step, "G wGf wGf wGf wf  GwGb R wGb wR wb wR b wR w  Gw".replace(' ', ""));
}

/// The peak of rank 0's memory in a step of a Qwen with twelve blocks, the numbers of weights in all, in a block and
/// outside the blocks, and the step's calls.
fn qwen_step(ranks: usize, vocabulary: usize, policy: &str) -> ([f64; 4], Vec<String>) {
    let code = format!(
        r#"
        let model = transformers.AutoModelForCausalLM.from_config(transformers.AutoConfig.for_model(
            "qwen2", vocab_size={vocabulary}, hidden_size=64, intermediate_size=192, num_hidden_layers=12,
            num_attention_heads=2, num_key_value_heads=2
        ));
        let (total, block) = (model.num_parameters(), sum(one.numel() for one in model.model.layers[0].parameters()));
        for part in list(model.model.layers) + [model] {{
            if {ranks} > 1 {{ dist.fsdp.fully_shard(part, mp_policy={policy}); }} else {{ part.to(device); }}
        }}
        let (tokens, optimizer) = (torch.tensor([[1, 2]], device=device), torch.optim.AdamW(model.parameters()));
        for step in 0..2 {{
            if step == 1 {{ mark(); }}
            optimizer.zero_grad();
            model(input_ids=tokens, labels=tokens).loss.backward();
            optimizer.step();
        }}
        mark();
        print(torch.npu.max_memory_allocated(), total, block, total - 12 * block);
        "#
    );
    let (printed, calls) = traced(ranks, &code);
    let figures: Vec<f64> = printed.split_whitespace().map(|figure| figure.parse().unwrap()).collect();
    (figures.try_into().unwrap(), calls)
}

#[test]
fn each_of_four_ranks_needs_under_45_percent_of_the_memory_of_one() {
    let [alone, sharded] = [1, 4].map(|ranks| qwen_step(ranks, 64, "None").0[0]);
    println!("{sharded} of {alone} bytes");
    assert!(sharded <= 0.45 * alone, "{sharded} of {alone}");
}

/// The formulas of `docs/distributed.md`, for a model in which the blocks decide the peak and one in which the rest does.
#[test]
fn memory_and_traffic_follow_the_manuals_formulas() {
    let policy = "dist.fsdp.MixedPrecisionPolicy(torch.bfloat16, torch.float32)";
    for (ranks, vocabulary) in [(2, 256), (4, 256), (4, 2048)] {
        let ([peak, all, block, rest], calls) = qwen_step(ranks, vocabulary, policy);
        let count = |call: &str| call.split_once("count=")?.1.split(',').next()?.parse::<f64>().ok();
        let total =
            |name| calls.iter().filter(|call| call.starts_with(name)).filter_map(|call| count(call)).sum::<f64>();
        let cards = ranks as f64;
        let sent = (total("HcclAllGather") + 4.0 * total("HcclReduceScatter")) * (cards - 1.0);
        let memory = 16.0 * all / cards + (10.0 * block + 3.0 * rest).max(8.0 * rest);
        let traffic = (8.0 * all - 2.0 * rest) * (cards - 1.0) / cards;
        println!("{ranks} ranks: {:.3} of the memory, {:.4} of the traffic", peak / memory, sent / traffic);
        assert!((peak / memory - 1.0).abs() < 0.1, "{peak} for {memory}");
        assert!((sent / traffic - 1.0).abs() < 0.01, "{sent} for {traffic}");
    }
}
