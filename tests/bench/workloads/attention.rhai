// Four layers of causal attention, written out with products, a mask and softmax.

let (batch, length, steps) = (arg("batch", 8), arg("length", 100), arg("steps", 15));
let (heads, depth) = (arg("heads", 6), arg("depth", 24));
let width = heads * depth;
let future = torch.ones(length, length).tril() == 0;

class Attention(nn.Module) {
    fn __init__(self) {
        self.norm = nn.LayerNorm(width);
        self.qkv = nn.Linear(width, 3 * width);
        self.out = nn.Linear(width, width);
    }
    fn forward(self, x) {
        let parts = self.qkv(self.norm(x)).split(width, dim=2);
        let (q, k, v) = [part.view(batch, length, heads, depth).transpose(1, 2) for part in parts];
        let scores = (q @ k.transpose(-2, -1)) * depth ** -0.5;
        let mixed = scores.masked_fill(future, float("-inf")).softmax(-1) @ v;
        return x + self.out(mixed.transpose(1, 2).reshape(batch, length, width));
    }
}

torch.manual_seed(0);
let model = nn.Sequential(nn.Embedding(65, width), *[Attention() for _ in 0..4], nn.Linear(width, 65));
let x = torch.randint(0, 65, (batch, length));
let y = torch.randint(0, 65, (batch * length,));
let optimizer = torch.optim.AdamW(model.parameters(), lr=0.0003);

let start = timestamp();
let last = 0.0;
for step in 0..steps + 3 {
    if step == 3 {
        start = timestamp();
    }
    optimizer.zero_grad();
    let loss = F.cross_entropy(model(x).view(-1, 65), y);
    loss.backward();
    optimizer.step();
    last = loss.item();
}
print(`seconds ${timestamp() - start}`);
print(`check ${last}`);
