// Fine-tunes a pretrained GPT-2 on a text file with low-rank adapters, saves them, and loads them into a fresh model.
//
//     mindtorch-repl scripts/lora.rhai [--text FILE] [--adapter adapter.safetensors] [--model distilbert/distilgpt2]
//                                      [--steps 40] [--rank 8] [--context 32] [--batch-size 4] [--lr 0.002] [--device cpu]

import "models/language" as language;

const REPO = arg("model", "distilbert/distilgpt2");
const RANK = arg("rank", 8);
const DEVICE = arg("device", if torch.npu.is_available() { "npu" } else { "cpu" });
let file = arg("text", None);
let path = arg("adapter", "adapter.safetensors");
let steps = arg("steps", 40);
let context = arg("context", 32);
let batch_size = arg("batch-size", 4);
torch.manual_seed(0);

// Adds `x @ down @ up` to a frozen layer. `up` starts at zero, so at first nothing changes.
class Adapted(nn.Module) {
    fn __init__(self, base) {
        let (inputs, outputs) = base.weight.shape;
        self.base = base;
        self.down = nn.Parameter(torch.randn(inputs, RANK, device=DEVICE) / math.sqrt(inputs));
        self.up = nn.Parameter(torch.zeros(RANK, outputs, device=DEVICE));
    }
    fn forward(self, x) { self.base(x) + 2 * x @ self.down @ self.up }
}

fn adapted_model() {
    let (model, tokenizer) = language::load(REPO, DEVICE);
    model.requires_grad_(False);
    for block in model.h {
        block.attn.c_attn = Adapted(block.attn.c_attn);
    }
    (model, tokenizer)
}

fn loss_on(model, windows) { F.cross_entropy(model(windows[:, :-1]).flatten(0, 1), windows[:, 1:].flatten()) }

let (model, tokenizer) = adapted_model();
let text = if file == None { "A tensor is a view of a storage, and a view never copies.\n" * 40 } else { read_text(file) };
let ids = torch.tensor(tokenizer.encode(text), device=DEVICE);
assert(len(ids) > context + 1, `the text needs more than ${context + 1} tokens`);
let offsets = torch.arange(context + 1, device=DEVICE);

let adapter = {name: weight for name, weight in model.named_parameters() if weight.requires_grad};
let optimizer = torch.optim.AdamW(adapter.values(), lr=arg("lr", 0.002));
let opening = ids[None, :context + 1];
print(`before   loss ${with torch.no_grad() { loss_on(model, opening) }:.4f}`);
for _ in progress(0..steps) {
    optimizer.zero_grad();
    loss_on(model, ids[torch.randint(len(ids) - context, [batch_size, 1], device=DEVICE) + offsets]).backward();
    optimizer.step();
}
print(`trained  loss ${with torch.no_grad() { loss_on(model, opening) }:.4f}`);
torch.save(adapter, path);

model = adapted_model()[0];
let mismatch = model.load_state_dict(torch.load(path), strict=False);
assert(len(mismatch.unexpected_keys) == 0, `${path} is for another model`);
print(`reloaded loss ${with torch.no_grad() { loss_on(model, opening) }:.4f}`);
let prompt = ids[:3].tolist();
print(tokenizer.decode(prompt + language::generate(model, prompt, min(20, model.context - 3))));
