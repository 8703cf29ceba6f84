// Trains a character-level GPT on a text file, or without one on sums written out, and then samples from it.
//
//     mindtorch-repl scripts/gpt.rhai [--text FILE] [--steps 500] [--batch-size 32] [--context 32] [--width 64]
//                                     [--layers 2] [--heads 4] [--lr 0.003] [--sample 200] [--seed 0] [--device cpu]

let file = arg("text", None);
let steps = arg("steps", 500);
let batch_size = arg("batch-size", 32);
let context = arg("context", 32);
let device = arg("device", if torch.npu.is_available() { "npu" } else { "cpu" });
torch.manual_seed(arg("seed", 0));

class Block(nn.Module) {
    fn __init__(self, width, heads) {
        self.heads = heads;
        self.attention_norm = nn.LayerNorm(width);
        self.qkv = nn.Linear(width, 3 * width);
        self.mix = nn.Linear(width, width);
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        );
    }
    fn forward(self, x) {
        let (batch, length, width) = x.shape;
        let packed = self.qkv(self.attention_norm(x)).view(batch, length, 3, self.heads, -1);
        let (q, k, v) = packed.permute(2, 0, 3, 1, 4).unbind(0);
        let attended = F.scaled_dot_product_attention(q, k, v, is_causal=True);
        x = x + self.mix(attended.transpose(1, 2).reshape(batch, length, width));
        x + self.mlp(x)
    }
}

class GPT(nn.Module) {
    fn __init__(self, symbols, context, width, layers, heads) {
        self.tokens = nn.Embedding(symbols, width);
        self.positions = nn.Parameter(torch.randn(context, width));
        self.blocks = nn.Sequential(*[Block(width, heads) for _ in 0..layers]);
        self.head = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, symbols));
    }
    fn forward(self, ids) { self.head(self.blocks(self.tokens(ids) + self.positions[:ids.shape[1]])) }
}

fn sums(count) {
    let names = "zero one two three four five six seven eight".split(" ");
    let pairs = torch.randint(5, [count, 2]).tolist();
    "".join(`${names[a]} plus ${names[b]} is ${names[a + b]}.\n` for a, b in pairs)
}

let text = if file == None { sums(500) } else { read_text(file) };
assert(len(text) > context + 1, `the text needs more than ${context + 1} characters`);
let codes = dict();
let ids = torch.tensor([codes.setdefault(c, len(codes)) for c in text], device=device);
let symbols = list(codes);

let model = GPT(len(symbols), context, arg("width", 64), arg("layers", 2), arg("heads", 4)).to(device);
let optimizer = torch.optim.AdamW(model.parameters(), lr=arg("lr", 0.003));
let schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, T_max=steps);
let offsets = torch.arange(context + 1, device=device);
print(`training on ${len(ids)} characters of ${len(symbols)} kinds on ${device}`);

for step in 1..=steps {
    let windows = ids[torch.randint(len(ids) - context, [batch_size, 1], device=device) + offsets];
    optimizer.zero_grad();
    let loss = F.cross_entropy(model(windows[:, :-1]).flatten(0, 1), windows[:, 1:].flatten());
    loss.backward();
    nn.utils.clip_grad_norm_(model.parameters(), 1.0);
    optimizer.step();
    schedule.step();
    if step == 1 || step % 100 == 0 || step == steps {
        print(`step ${step:>4}  loss ${loss:.4f}`);
    }
}

model.eval();
let written = ids[None, :1];
with torch.no_grad() {
    for _ in 0..arg("sample", 200) {
        let chances = model(written[:, -context:])[:, -1].softmax(-1);
        written = torch.cat([written, torch.multinomial(chances, 1)], 1);
    }
}
print("".join(symbols[id] for id in written[0].tolist()));
