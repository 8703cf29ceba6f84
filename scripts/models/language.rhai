// Loading a pretrained language model, and generating text with it.

import "gpt2" as gpt2;
import "llama" as llama;
import "placement" as placement;

// A model in float32 and its tokenizer, from a name on Hugging Face or a folder.
fn load(repo, device="cpu") {
    let config = parse_json(read_text(hub.download(repo, "config.json")));
    let model = switch config.model_type {
        "gpt2" => gpt2::GPT2(config),
        "llama" => llama::Llama(config),
        _ => throw `${repo} is a ${config.model_type}, and only gpt2 and llama are written here`,
    };
    let stored = torch.load(hub.download(repo, "model.safetensors"));
    let state = dict();
    for key in list(stored) {
        let (name, weight) = (model.name_of(key), stored.pop(key));
        if name != None && name != "lm_head.weight" {
            state[name] = weight.to(device, torch.float32);
        }
    }
    model.load_state_dict(state, assign=True);
    model.end_token = config.eos_token_id;
    (model.to(device).eval(), Tokenizer(hub.download(repo, "tokenizer.json")))
}

// One of the library's own models, which can be quantized, behind the interface of those that are written here.
class Pretrained(nn.Module) {
    fn __init__(self, model) {
        self.model = model;
        self.context = getattr(model.config, "max_position_embeddings", None) ?? model.config.n_positions;
        self.end_token = model.config.eos_token_id;
    }
    // One cache serves all its layers.
    fn depth(self) { 1 }
    fn forward(self, ids, caches) {
        let cache = caches[0];
        let output = self.model(input_ids=ids, cache=getattr(cache, "earlier", None), use_cache=True, logits_to_keep=1);
        cache.earlier = output.cache;
        output.logits.float()
    }
}

fn load_quantized(repo, device, quantize) {
    let options = dict(dtype=placement::dtype("auto", device), device_map=device, quantize=quantize);
    (Pretrained(transformers.AutoModelForCausalLM.from_pretrained(repo, **options)), Tokenizer(hub.download(repo, "tokenizer.json")))
}

// One layer's keys and values so far. Calling it adds those of new positions, and attends to all.
class Cache {
    fn __init__(self, capacity) {
        self.capacity = capacity;
        self.length = 0;
    }
    fn __call__(self, q, k, v) {
        let (start, end) = (self.length, self.length + k.shape[2]);
        assert(start == 0 || end == start + 1, "after the prompt, a cache takes one position at a time");
        if start == 0 {
            self.keys = k.new_empty([k.shape[0], k.shape[1], self.capacity, k.shape[3]]);
            self.values = torch.empty_like(self.keys);
        }
        self.keys[:, :, start:end] = k;
        self.values[:, :, start:end] = v;
        self.length = end;
        let (keys, values) = (self.keys[:, :, :end], self.values[:, :, :end]);
        F.scaled_dot_product_attention(q, keys, values, is_causal=start == 0, enable_gqa=True)
    }
}

// Up to `count` ids that follow the prompt's. A temperature of 0 always takes the likeliest. `on_id` hears of each.
fn generate(model, prompt, count, temperature=0.0, top_k=40, on_id=None) {
    assert(len(prompt) > 0, "the prompt is empty");
    assert(len(prompt) + count <= model.context, `the model reads at most ${model.context} tokens`);
    let caches = [Cache(len(prompt) + count) for _ in 0..model.depth()];
    let ids = torch.tensor([prompt], device=model.parameters()[0].device);
    let (written, ends) = ([], if isinstance(model.end_token, list) { model.end_token } else { [model.end_token] });
    with torch.no_grad() {
        while len(written) < count {
            let logits = model(ids, caches)[:, -1];
            if temperature == 0 {
                ids = logits.argmax(-1, keepdim=True);
            } else {
                let (best, candidates) = logits.topk(min(top_k, logits.shape[-1]));
                ids = candidates.gather(-1, torch.multinomial((best / temperature).softmax(-1), 1));
            }
            let id = ids.item();
            if id in ends { break; }
            written.append(id);
            if on_id != None { on_id(id); }
        }
    }
    written
}
