// A physics-informed network: solves the damped oscillator u'' + 2 d u' + w^2 u = 0, u(0) = 1, u'(0) = 0, from the
// equation alone. The loss holds the network's second derivative, so each step differentiates three times.
//
//     mindtorch-repl scripts/pinn.rhai [--steps 300] [--polish 20] [--points 64] [--hidden 32] [--seed 0]
//                                      [--device cpu]

const DAMPING = 1.0;
const FREQUENCY = 6.0;

let steps = arg("steps", 300);
let hidden = arg("hidden", 32);
let device = arg("device", if torch.npu.is_available() { "npu" } else { "cpu" });
torch.manual_seed(arg("seed", 0));

let net = nn.Sequential(nn.Linear(1, hidden), nn.Tanh(), nn.Linear(hidden, hidden), nn.Tanh(), nn.Linear(hidden, 1));
net.to(device);
let t = torch.linspace(0, 1, arg("points", 64), device=device).unsqueeze(1).requires_grad_();

// This form meets both starting conditions, whatever the network gives.
fn solution(t) { 1 + (FREQUENCY * t) ** 2 * net(4 * t - 2) / (1 + FREQUENCY * t) }

fn derivative(y, t) { torch.autograd.grad(y.sum(), t, create_graph=True)[0] }

fn residual_loss() {
    net.zero_grad();
    let u = solution(t);
    let speed = derivative(u, t);
    let loss = ((derivative(speed, t) + 2 * DAMPING * speed) / FREQUENCY ** 2 + u).pow(2).mean();
    loss.backward();
    loss
}

// Adam gets near the solution, and L-BFGS then closes in on it.
let adam = torch.optim.Adam(net.parameters(), lr=0.003);
for step in 1..=steps {
    let loss = adam.step(residual_loss);
    if step == 1 || step % 100 == 0 || step == steps {
        print(`step ${step:>4}  loss ${loss:.6f}`);
    }
}
let lbfgs = torch.optim.LBFGS(net.parameters(), history_size=20, line_search_fn="strong_wolfe");
for _ in 0..arg("polish", 20) {
    lbfgs.step(residual_loss);
}

with torch.no_grad() {
    let pitch = math.sqrt(FREQUENCY ** 2 - DAMPING ** 2);
    let exact = (-DAMPING * t).exp() * ((pitch * t).cos() + DAMPING / pitch * (pitch * t).sin());
    print(`largest error ${(solution(t) - exact).abs().max():.6f}`);
}
