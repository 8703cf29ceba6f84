// Turns each line of a text file into a vector, as sentence-transformers does, and saves them as one NumPy array.
//
//     mindtorch-repl --example embed --data sentences.txt [--out embeddings.npy] [--model NAME] [--prompt TEXT]
//                                    [--normalize] [--batch-size 32] [--device cpu] [--dtype float32]

import "models/placement" as placement;

let (name, file, out) = (arg("model", "sentence-transformers/all-MiniLM-L6-v2"), arg("data"), arg("out", "embeddings.npy"));
assert(out.endswith(".npy"), "--out must end in .npy");
let (device, batch_size) = (arg("device", placement::device()), arg("batch-size", 32));
assert(batch_size > 0, "--batch-size must be above 0");
let text = read_text(file);
assert(text != "", `${file} is empty`);
// Empty lines count too, so that row n is line n.
let lines = text.split("\n")[:if text.endswith("\n") { -1 } else { None }];

// A model lists its stages in modules.json. One without that file gets the mean of its tokens.
const FOLDER = hub.snapshot_download(name, allow_patterns=["modules.json", "*sentence_*.json", "*Pooling/config.json"]);
fn settings(file, default) {
    let path = os.path.join(FOLDER, file);
    if os.path.exists(path) { json.loads(read_text(path)) } else { default }
}
let stages = dict(settings("modules.json", []).map(|stage| (stage["type"].split(".")[-1], stage["path"])));
for stage in stages {
    assert(stage in ["Transformer", "Pooling", "Normalize"], `${name} has a ${stage} stage, which this script lacks`);
}
let subfolder = stages.get("Transformer") || None;
let encoder = settings(os.path.join(subfolder ?? "", "sentence_bert_config.json"), dict());
let pooling = if "Pooling" in stages {
    json.loads(read_text(hub.download(name, os.path.join(stages["Pooling"], "config.json"))))
} else {
    dict(pooling_mode="mean")
};
let prompts = settings("config_sentence_transformers.json", dict());
let prompt = arg("prompt", (prompts.get("prompts") ?? dict()).get(prompts.get("default_prompt_name"), ""));
assert(prompt == "" || pooling.get("include_prompt", True), `this script cannot leave a prompt out of the pooling`);
let is_normalized = arg("normalize", "Normalize" in stages);

// Older files have a flag for each mode, and their results are joined in this order.
const FLAGS = dict(
    cls="cls_token", max="max_tokens", mean="mean_tokens", mean_sqrt_len_tokens="mean_sqrt_len_tokens",
    weightedmean="weightedmean_tokens", lasttoken="lasttoken"
);
let modes = pooling.get("pooling_mode") ?? list(FLAGS).filter(|mode| pooling.get(`pooling_mode_${FLAGS[mode]}`));
if isinstance(modes, str) { modes = [modes]; }

// `states` is [texts, tokens, width], padded on the right, and `mask` is [texts, tokens, 1].
fn pooled(mode, states, mask) {
    switch mode {
        "cls" => states[:, 0],
        "max" => states.masked_fill(mask == 0, -math.inf).amax(1),
        "mean" => (states * mask).sum(1) / mask.sum(1),
        "mean_sqrt_len_tokens" => (states * mask).sum(1) / mask.sum(1).sqrt(),
        "weightedmean" => pooled("mean", states, mask * mask.cumsum(1)),
        "lasttoken" => (states * mask * (mask.cumsum(1) == mask.sum(1, keepdim=True))).sum(1),
        _ => throw `this script lacks the pooling mode ${mode}`,
    }
}

let tokenizer = transformers.AutoTokenizer.from_pretrained(name, subfolder=subfolder, padding_side="right");
tokenizer.pad_token = tokenizer.pad_token ?? tokenizer.eos_token;
let dtype = placement::dtype(arg("dtype", "float32"), device);
let model = transformers.AutoModel.from_pretrained(name, subfolder=subfolder, dtype=dtype, device_map=device);
let positions = getattr(model.config, "max_position_embeddings", tokenizer.model_max_length);
let max_length = encoder.get("max_seq_length") ?? min(tokenizer.model_max_length, positions);

let texts = lines.map(|line| (prompt + line).strip());
if encoder.get("do_lower_case") { texts = texts.map(|text| text.lower()); }
// Texts of like length share a batch, so that little is padding.
let order = sorted(0..len(texts), key=|index| -len(texts[index]));
let parts = [];
with torch.no_grad() {
    for start in progress(range(0, len(order), batch_size)) {
        let batch = order[start:start + batch_size].map(|index| texts[index]);
        let inputs = tokenizer(batch, padding=True, truncation=True, max_length=max_length, return_tensors="pt");
        let empty = inputs.attention_mask.sum(1).argmin().item();
        assert(inputs.attention_mask[empty].any(), `line ${order[start + empty] + 1} has no token`);
        let states = model(**inputs.to(device)).last_hidden_state.float();
        let vectors = torch.cat(modes.map(|mode| pooled(mode, states, inputs.attention_mask[..., None].float())), 1);
        parts.append((if is_normalized { F.normalize(vectors, dim=1) } else { vectors }).cpu());
    }
}
let embeddings = torch.cat(parts)[torch.tensor(order).argsort()];
torch.save(embeddings, out);
print(`${out}: ${embeddings.shape[0]} vectors of ${embeddings.shape[1]}`);
