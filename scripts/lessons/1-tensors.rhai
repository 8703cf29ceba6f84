// Tensors and broadcasting. A tensor is a grid of numbers, and its shape
// says how many lie along each dimension.

let prices = torch.tensor([[3.0, 5.0, 2.0], [4.0, 6.0, 1.0]]);
print(prices);
print("shape:", prices.shape);

// Arithmetic works on every element at once, and a sum along a dimension
// removes that dimension.
print("doubled:", prices[0] * 2);
print("per row:", prices.sum(dim=1), " per column:", prices.sum(dim=0));

// Shapes are compared from the right. A dimension of size 1, or a missing
// one, is repeated to fit: broadcasting.
let rows = torch.arange(1, 7).unsqueeze(1);
let columns = torch.arange(1, 7);
let table = rows * columns;
print(rows.shape, "*", columns.shape, "gives", table.shape);
imshow(table, values=True, labels=list(1..=6), title="a column times a row");

// Sizes that differ and are not 1 cannot be matched, so this fails.
try {
    print(prices + torch.ones(2));
} catch (problem) {
    print(`an error, on purpose:\n${problem}`);
}

// Try: torch.ones(2, 1) in that sum. Then it works, and prints the result.
