// Linear regression. We hide a line in noisy points, and find it again by
// walking downhill on the error.

torch.manual_seed(0);
let x = torch.rand(80) * 4 - 2;
let y = 1.5 * x - 0.5 + 0.4 * torch.randn(80);
scatter(x, y, title="the data", xlabel="x", ylabel="y");

let slope = torch.zeros(1, requires_grad=True);
let offset = torch.zeros(1, requires_grad=True);
let rate = 0.05;
let losses = [];

for step in 0..60 {
    let loss = ((slope * x + offset - y) ** 2).mean();
    loss.backward();
    losses.append(loss.item());
    // The gradient points uphill, so step the other way. The step itself is
    // not to be recorded.
    with torch.no_grad() {
        for parameter in [slope, offset] {
            parameter -= rate * parameter.grad;
            parameter.grad = None;
        }
    }
}

plot(losses, title="mean squared error", xlabel="step", log=True);
print(`found y = ${slope.item():.2f} x ${offset.item():+.2f}, and the truth is y = 1.50 x -0.50`);

// Try: a rate of 0.005, which has not arrived by the last step, and one of
// 0.9, which overshoots further each time.
