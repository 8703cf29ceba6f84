// Counts the launches of a bfloat16 Llama in the simulator's trace. llama.py does the same through torch_npu.
//
//     CANN_SIM_TRACE=/tmp/calls.txt tests/cann-sim/run mindtorch-repl tests/cann-sim/launches/llama.rhai

const QUEUES = ["aclnn", "aclrtMemcpyAsync", "aclrtMemsetAsync", "aclmdlRIExecuteAsync"];
// A layer's share is the difference between two depths, so that lists of tensors count by their average.
const (SHALLOW, DEEP) = (1, 9);

fn calls() { read_text(os.getenv("CANN_SIM_TRACE")).splitlines() }

// The launches and the allocations that a function makes.
fn cost(work) {
    let before = len(calls());
    work();
    let made = calls()[before:];
    let count = |starts| len(made.filter(|call| any(starts.map(|start| call.startswith(start)))));
    (count(QUEUES), count(["aclrtMalloc"]))
}

fn llama(layers) {
    let config = transformers.AutoConfig.for_model(
        "llama", vocab_size=64, hidden_size=32, intermediate_size=64, num_hidden_layers=layers, num_attention_heads=2,
        num_key_value_heads=1, eos_token_id=None
    );
    transformers.AutoModelForCausalLM.from_config(config).to("npu", torch.bfloat16)
}

fn costs(layers) {
    let (model, ids) = (llama(layers), torch.randint(64, [2, 4]).npu());
    let optimizer = torch.optim.AdamW(model.parameters());
    let step = || {
        optimizer.zero_grad();
        model(ids, labels=ids).loss.backward();
        nn.utils.clip_grad_norm_(model.parameters(), 1.0);
        optimizer.step();
    };
    step();
    let counts = dict(step=cost(step));
    let graph = torch.npu.NPUGraph();
    with torch.npu.graph(graph) { step(); }
    for _ in 0..3 { graph.replay(); }
    torch.npu.synchronize();
    counts["replayed step"] = cost(|| graph.replay());
    graph.reset();

    model.eval();
    with torch.no_grad() {
        let cache = model(ids, use_cache=True).past_key_values;
        model(ids[:, :1], past_key_values=cache);
        counts["token"] = cost(|| model(ids[:, :1], past_key_values=cache));
    }
    let write = |tokens| cost(|| model.generate(ids, max_new_tokens=tokens));
    write(8);
    let (few, more) = (write(8), write(12));
    counts["replayed token"] = ((more[0] - few[0]) / 4, (more[1] - few[1]) / 4);
    counts
}

let (shallow, deep) = (costs(SHALLOW), costs(DEEP));
for name in ["step", "token"] {
    let each = float(deep[name][0] - shallow[name][0]) / (DEEP - SHALLOW);
    print(`${name}: ${each:.1f} launches a layer, and ${shallow[name][0] - SHALLOW * each:.0f} beside`);
}
for name in ["replayed step", "replayed token"] {
    print(`${name}: ${deep[name][0]:.0f} launches and ${deep[name][1]:.0f} allocations`);
}
