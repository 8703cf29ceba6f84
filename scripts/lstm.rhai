// Trains an LSTM to predict the next value of waves, then lets it continue new ones from its own predictions.
//
//     mindtorch-repl scripts/lstm.rhai [--steps 400] [--batch-size 32] [--length 40] [--hidden 32] [--lr 0.01]
//                                      [--seed 0] [--device cpu]

let steps = arg("steps", 400);
let batch_size = arg("batch-size", 32);
let length = arg("length", 40);
let device = arg("device", if torch.npu.is_available() { "npu" } else { "cpu" });
torch.manual_seed(arg("seed", 0));

// Sine waves of random pitch and phase, of shape [count, length, 1].
fn waves(count, length) {
    let (pitch, phase) = torch.rand(2, count, 1, device=device);
    ((0.2 + 0.3 * pitch) * torch.arange(length, device=device) + math.tau * phase).sin().unsqueeze(-1)
}

class Forecaster(nn.Module) {
    fn __init__(self, hidden) {
        self.lstm = nn.LSTM(1, hidden, batch_first=True);
        self.head = nn.Linear(hidden, 1);
    }
    fn forward(self, values, state=None) {
        let (features, next_state) = self.lstm(values, state);
        (self.head(features), next_state)
    }
}

let model = Forecaster(arg("hidden", 32)).to(device);
let optimizer = torch.optim.Adam(model.parameters(), lr=arg("lr", 0.01));
let schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, T_max=steps);

for step in 1..=steps {
    let batch = waves(batch_size, length + 1);
    optimizer.zero_grad();
    let loss = F.mse_loss(model(batch[:, :-1])[0], batch[:, 1:]);
    loss.backward();
    optimizer.step();
    schedule.step();
    if step == 1 || step % 100 == 0 || step == steps {
        print(`step ${step:>4}  loss ${loss:.4f}`);
    }
}

const AHEAD = 10;
with torch.no_grad() {
    let unseen = waves(batch_size, length + AHEAD);
    let (predicted, state) = model(unseen[:, :length]);
    let forecast = [];
    for _ in 0..AHEAD {
        forecast.append(predicted[:, -1:]);
        (predicted, state) = model(forecast[-1], state);
    }
    print(`mean error over the next ${AHEAD} values ${F.l1_loss(torch.cat(forecast, 1), unseen[:, length:]):.4f}`);
}
