// Fine-tunes a language model on conversations or texts. Stop it with Ctrl-C or SIGTERM, and the same command goes on
// from there to the same weights, bit for bit. docs/fine-tuning.md explains the options.
//
//     mindtorch-repl --example finetune                          a small model on a built-in sample
//     mindtorch-repl --nproc 8 --example finetune --model Qwen/Qwen3-8B --data chats.jsonl --out adapter

import "finetune/data" as data;
import "finetune/checkpoint" as checkpoint;
import "finetune/graphs" as graphs;
import "models/placement" as placement;

const dist = torch.distributed;

let file = arg("data", None, help="JSON or JSON Lines: messages, ShareGPT, Alpaca or text; by default a built-in sample");
let is_full = arg("full", false, help="train all weights, not a LoRA adapter");
const IS_SHARDED = arg("shard", false, help="split the weights and the optimizer's state over the cards");
// What decides the weights. A checkpoint is resumed only with the same.
const RUN = dict(
    model=arg("model", "HuggingFaceTB/SmolLM2-135M-Instruct", help="a name on the Hub, or a folder"),
    full=is_full,
    rank=arg("rank", 16, help="of the adapter"),
    alpha=arg("alpha", 32),
    dropout=arg("dropout", 0.0),
    targets=arg("targets", "all-linear", help="or layers, such as q_proj,v_proj"),
    epochs=arg("epochs", 3.0),
    batch_size=arg("batch-size", 4, help="examples per pass and card"),
    accumulate=arg("accumulate", 1, help="passes per step"),
    // The sample is over in a few dozen steps, so it takes larger ones.
    lr=arg("lr", if is_full { 2e-5 } else if file == None { 1e-3 } else { 2e-4 }, help="2e-4; 2e-5 with --full"),
    warmup=arg("warmup", 0.1, help="a share of the steps"),
    weight_decay=arg("weight-decay", 0.0),
    clip=arg("clip", 1.0, help="the gradient's largest norm"),
    seed=arg("seed", 0)
);
let quantize = arg("quantize", None, help="int8 keeps the weights under the adapter in 8 bits");
assert(quantize == None || !(is_full || IS_SHARDED), "--quantize is for an adapter, without --full or --shard");
if quantize != None { RUN.update(dict(quantize=quantize)); }
let out = arg("out", if is_full { "finetuned" } else { "adapter" }, help="the folder for the result and the checkpoint");
let save_every = arg("save-every", 200, help="steps between checkpoints");
let stop_after = arg("stop-after", 0, help="save a checkpoint and stop after this step");
for name in ["epochs", "batch_size", "accumulate", "lr", "clip"] {
    assert(RUN[name] > 0, `--${name.replace("_", "-")} must be above 0`);
}
assert(RUN.warmup >= 0 && RUN.warmup <= 1, "--warmup is a share of the steps, from 0 to 1");

// The ranks of a job each take their own card. The long timeout lets one wait while another downloads or saves.
let chosen = arg("device", None);
if chosen == None || IS_SHARDED || int(os.getenv("WORLD_SIZE", "1")) > 1 {
    dist.init_process_group(timeout=3600);
}
const (RANK, RANKS) = if dist.is_initialized() { (dist.get_rank(), dist.get_world_size()) } else { (0, 1) };
const DEVICE = if dist.is_initialized() { dist.get_device() } else { torch.device(chosen) };
assert(!dist.is_initialized() || chosen in [None, DEVICE.type], "every rank takes its own card, so leave out --device");
const DTYPE = placement::dtype(arg("dtype", "auto"), DEVICE);
const IS_CAPTURED = arg("graph", false, help="replay each pass as a graph, with batches padded to a few lengths");
assert(!IS_CAPTURED || RANKS == 1, "--graph needs one card, since collectives cannot be captured");
assert(DTYPE != torch.float16, "float16 loses small gradients; train in bfloat16 or float32");

fn say(text) {
    if RANK == 0 { print(text); }
}

// The sums of the numbers over all ranks.
fn summed(numbers) {
    let sums = torch.stack(numbers.map(|number| torch.as_tensor(number, dtype=torch.float32, device=DEVICE)));
    if RANKS > 1 { dist.all_reduce(sums); }
    sums.tolist()
}

// ---- The data, all of it checked before the model is loaded

let tokenizer = transformers.AutoTokenizer.from_pretrained(RUN.model);
let max_length = arg("max-length", min(2048, tokenizer.model_max_length), help="tokens per example");
assert(max_length > 1, "--max-length must be at least 2");
let entries = data::load(file, tokenizer, max_length, say);
let eval_file = arg("eval-data", None, help="a file to hold out, in place of a share of --data");
let share = arg("held-out", 0.1, help="the share of --data that is not trained on");
let (training, held_out) = if eval_file == None {
    data::split(entries, share, RUN.seed)
} else {
    (data::joined(entries), data::joined(data::load(eval_file, tokenizer, max_length, say)))
};
RUN.update(dict(data=data::fingerprint(training), dtype=str(DTYPE), nproc=RANKS));

let per_step = RUN.batch_size * RUN.accumulate * RANKS;
// A sharded run may go on with another number of cards, if a step has as many examples.
let identity = dict(RUN.items().filter(|entry| !IS_SHARDED || entry[0] !in ["batch_size", "accumulate", "nproc"]));
if IS_SHARDED { identity.update(dict(shard=true, per_step=per_step)); }
let steps = math.ceil(RUN.epochs * len(training) / per_step);
let eval_every = arg("eval-every", math.ceil(steps / 5), help="steps between held-out losses");
assert(eval_every > 0 && save_every > 0, "--eval-every and --save-every must be above 0");
let stream = data::Stream(training, RUN.seed);
os.makedirs(out, exist_ok=True);
let saved = checkpoint::load(out, identity);
let has_result = any(os.path.exists(os.path.join(out, name)) for name in ["adapter_config.json", "config.json"]);
let overwrites = arg("overwrite", false, help="replace a result that --out holds already");
assert(!has_result || overwrites || saved != None, `${out} holds a model already; give another --out, or --overwrite`);

// ---- The model. What is trained stays in float32, since bfloat16 would round small updates away.

torch.manual_seed(RUN.seed);
let stored_dtype = if is_full { torch.float32 } else { DTYPE };
let place = if IS_SHARDED {
    dict(distributed_config=transformers.DistributedConfig(fsdp_size=RANKS))
} else {
    dict(device_map=DEVICE)
};
let model = transformers.AutoModelForCausalLM.from_pretrained(RUN.model, dtype=stored_dtype, quantize=quantize, **place);
let base = model;
if arg("gradient-checkpointing", false) {
    model.gradient_checkpointing_enable();
}
if !is_full {
    let targets = if RUN.targets == "all-linear" { RUN.targets } else { [name.strip() for name in RUN.targets.split(",")] };
    for name in if targets == "all-linear" { [] } else { targets } {
        let is_known = any(f".{path}".endswith(f".{name}") for path, _ in model.named_modules());
        assert(is_known, `--targets names ${name!r}, and the model has no such layer`);
    }
    model = peft.get_peft_model(model, peft.LoraConfig(
        task_type="CAUSAL_LM", r=RUN.rank, lora_alpha=RUN.alpha, lora_dropout=RUN.dropout, target_modules=targets
    ));
}
if IS_SHARDED {
    // Again, to take in the adapter and the dtypes.
    let policy = dist.fsdp.MixedPrecisionPolicy(param_dtype=DTYPE, reduce_dtype=torch.float32);
    let blocks = next(module for module in base.modules() if isinstance(module, nn.ModuleList));
    for module in list(blocks) + [base] { dist.fsdp.fully_shard(module, mp_policy=policy); }
}
let weights = dict(model.named_parameters().filter(|entry| entry[1].requires_grad));
let optimizer = torch.optim.AdamW(weights.values(), lr=RUN.lr, weight_decay=RUN.weight_decay);
let state = if saved == None { checkpoint::beginning() } else { checkpoint::restore(out, saved, weights, optimizer) };
saved = None;
const IS_REPLICATED = RANKS > 1 && !IS_SHARDED;
let trainee = if IS_REPLICATED { nn.parallel.DistributedDataParallel(model, broadcast_buffers=False) } else { model };

// The loss of a batch's answers, as their part of a mean over `count` tokens.
fn batch_loss(model, batch, count) {
    with torch.autocast(DEVICE.type, dtype=torch.bfloat16, enabled=DTYPE == torch.bfloat16 && !IS_SHARDED) {
        model(**batch, num_items_in_batch=count, skip_logits=True).loss
    }
}

fn loss_of(model, examples, count) { batch_loss(model, data::batch(examples, DEVICE), count) }

const PASSES = if IS_CAPTURED {
    graphs::Passes(weights.values(), |batch| batch_loss(model, batch, 1), max_length, DEVICE)
} else {
    None
};

fn mean_loss(model, examples) {
    if len(examples) == 0 { return math.nan; }
    let (count, total) = (data::answer_tokens(examples), 0.0);
    model.eval();
    with torch.no_grad() {
        for first in range(0, len(examples), RANKS * RUN.batch_size) {
            let start = first + RANK * RUN.batch_size;
            if start < len(examples) {
                total += loss_of(model, examples[start:start + RUN.batch_size], count).item();
            } else if IS_SHARDED {
                // The other ranks need this one's shards.
                loss_of(model, examples[:1], count);
            }
        }
    }
    summed([total])[0]
}

// Adds up the gradients of this rank's share of the examples, and gives its part of their loss.
fn backward(trainee, examples) {
    let (count, total) = (data::answer_tokens(examples), torch.zeros([], device=DEVICE));
    let run = |part| {
        let start = (part * RANKS + RANK) * RUN.batch_size;
        let replayed = if IS_CAPTURED { PASSES.run(examples[start:start + RUN.batch_size], count) } else { None };
        if isinstance(replayed, torch.Tensor) { return replayed; }
        let loss = loss_of(trainee, examples[start:start + RUN.batch_size], count);
        // The ranks' gradients are averaged, where they should be added.
        (loss * RANKS).backward();
        loss.detach()
    };
    for part in 0..RUN.accumulate {
        let is_shared = !IS_REPLICATED || part == RUN.accumulate - 1;
        total += if is_shared { run(part) } else { with trainee.no_sync() { run(part) } };
    }
    total
}

// Up in a straight line, then down along a cosine.
fn rate_at(step, steps) {
    let warmup = math.ceil(RUN.warmup * steps);
    if step < warmup { return RUN.lr * (step + 1) / warmup; }
    RUN.lr * (1 + math.cos(math.pi * (step - warmup) / (steps - warmup))) / 2
}

// Adds a point to the curves: the mean loss since the last one, and the held-out loss.
fn record(state, held_out_loss) {
    let loss = if len(state.recent) > 0 { sum(state.recent) / len(state.recent) } else { math.nan };
    state.curves.append([float(state.step), loss, held_out_loss]);
    state.recent = [];
    let shown = [("loss", loss), ("held-out loss", held_out_loss)].filter(|entry| !math.isnan(entry[1]));
    say(`step ${state.step:>5}` + "".join(shown.map(|entry| `  ${entry[0]} ${entry[1]:.4f}`)));
}

// ---- Training

let stop = dict(signal=0);
for number in [signal.SIGINT, signal.SIGTERM] {
    signal.signal(number, |number, frame| { stop["signal"] = number; });
}

let trained = base.num_parameters(only_trainable=True);
say(`${len(training):,} examples and ${len(held_out):,} held out; ${steps:,} steps of ${per_step}`);
say(`training ${trained:,} weights on ${RANKS} ${DEVICE.type} in ${str(DTYPE).replace("torch.", "")}`);
if state.step == 0 { record(state, mean_loss(model, held_out)); } else { say(`resuming after step ${state.step}`); }

let (figures, tokens, seconds, first_step) = (dict(), 0, 0.0, state.step);
for step in if RANK == 0 { progress(state.step..steps, postfix=figures) } else { state.step..steps } {
    let began = time.perf_counter();
    // A seed for each step and rank, so that dropout is the same after a restart.
    torch.manual_seed(RUN.seed + 1 + step * RANKS + RANK);
    let examples = stream.take(step * per_step, per_step);
    model.train();
    optimizer.zero_grad(set_to_none=!IS_CAPTURED);
    let was_replaying = IS_CAPTURED && (step == first_step || PASSES.problem == None);
    let own_loss = backward(trainee, examples);
    if was_replaying && PASSES.problem != None { say(`going on without --graph: ${PASSES.problem}`); }
    let norm = nn.utils.clip_grad_norm_(weights.values(), RUN.clip);
    // The ranks agree here on whether to stop.
    let (loss, norms, signals) = summed([own_loss, norm, stop["signal"]]);
    assert(math.isfinite(loss + norms), `the loss or its gradient is not finite at step ${step + 1}; try a lower --lr`);
    optimizer.param_groups[0]["lr"] = rate_at(step, steps);
    optimizer.step();

    state.step = step + 1;
    state.recent.append(loss);
    tokens += data::tokens(examples);
    seconds += time.perf_counter() - began;
    figures.update(dict([("tokens/s", `${tokens / seconds:,.0f}`), ("loss", `${loss:.4f}`)]));
    if state.step % eval_every == 0 || state.step == steps {
        record(state, mean_loss(model, held_out));
    }

    let is_stopping = signals > 0 || state.step == stop_after;
    if state.step < steps && (is_stopping || state.step % save_every == 0) {
        checkpoint::save(out, identity, state, weights, optimizer);
        if is_stopping {
            say(`stopped after step ${state.step}; the same command resumes from ${checkpoint::path(out, IS_SHARDED)}`);
            if RANKS > 1 { dist.barrier(); }
            exit(if stop["signal"] > 0 { 128 + stop["signal"] } else { 0 });
        }
    }
}

if RANK == 0 || IS_SHARDED { model.save_pretrained(out); }
if RANK == 0 {
    tokenizer.save_pretrained(out);
    checkpoint::remove(out);
    let points = torch.tensor(state.curves);
    let curves = dict([("training", points[:, 1]), ("held out", points[:, 2])][:if len(held_out) > 0 { 2 } else { 1 }]);
    for path in [os.path.join(out, "loss.svg"), None] {
        plot(points[:, 0], curves, title="loss", xlabel="step", file=path);
    }
    print(`saved; try it with: mindtorch-repl --example chat ${if is_full { "--model" } else { "--adapter" }} ${out}`);
}
