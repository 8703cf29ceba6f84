// Attention. Each position asks a question, its query, and takes values
// from the positions whose keys answer it best. Here it learns to reverse a
// sequence, so each position must find its mirror image.

const LENGTH = 8;
const WIDTH = 16;
torch.manual_seed(0);

class Reverser(nn.Module) {
    fn __init__(self) {
        self.values = nn.Embedding(10, WIDTH);
        self.queries = nn.Parameter(torch.randn(LENGTH, WIDTH) * 0.3);
        self.keys = nn.Parameter(torch.randn(LENGTH, WIDTH) * 0.3);
        self.reader = nn.Linear(WIDTH, 10);
    }
    // Row i says how much position i takes from each position. Softmax
    // makes every row add up to 1.
    fn weights(self) { (self.queries @ self.keys.T / math.sqrt(WIDTH)).softmax(-1) }
    fn forward(self, digits) { self.reader(self.weights() @ self.values(digits)) }
}

let model = Reverser();
imshow(model.weights(), values=True, labels=list(0..LENGTH), title="before training, it looks everywhere");

let optimizer = torch.optim.Adam(model.parameters(), lr=0.03);
for step in progress(0..150) {
    let digits = torch.randint(10, [32, LENGTH]);
    optimizer.zero_grad();
    F.cross_entropy(model(digits).flatten(0, 1), digits.flip(1).flatten()).backward();
    optimizer.step();
}

imshow(model.weights(), values=True, labels=list(0..LENGTH), title="after training");
let example = torch.tensor([3, 1, 4, 1, 5, 9, 2, 6]);
print(example.tolist(), "becomes", model(example).argmax(-1).tolist());

// In a transformer, queries and keys are computed from the tokens too.

// Try: digits.roll(1, 1) in place of digits.flip(1). Each position then
// looks at the one before it.
