// Autograd and its graph. Every operation on a tensor that requires a
// gradient is recorded.

let w = torch.tensor(2.0, requires_grad=True);
let b = torch.tensor(-1.0, requires_grad=True);
let (x, target) = (3.0, 4.0);
let loss = (w * x + b - target) ** 2;
show_graph(loss, dict(w=w, b=b), title="what was recorded");

// backward() walks the graph from the result to the leaves, applying the
// chain rule at each step.
loss.backward();
let miss = (w * x + b - target).item();
print(`the gradient of w is ${w.grad.item()}, and by hand ${2 * miss * x}`);
print(`the gradient of b is ${b.grad.item()}, and by hand ${2 * miss}`);

// Gradients add up until they are cleared, which is why training loops call
// zero_grad().
(w * 10).backward();
print(`after another backward() it is ${w.grad.item()}`);

// It works for any function, at many points at once.
let points = torch.linspace(-4, 4, 200, requires_grad=True);
let heights = points.tanh();
heights.sum().backward();
plot(points, dict(height=heights, slope=points.grad), title="a function and its derivative");

// Try: replace tanh() with sin(), relu() or sigmoid(), and compare the two
// curves.
