// A variational autoencoder with a normal posterior and Bernoulli pixels.
const D = torch.distributions;
const SIZE = 1;
torch.manual_seed(1);
let pixels = (torch.randn(32 * SIZE, 3) @ torch.randn(3, 24) > 0).float().to(DEV);
let encoder = nn.Sequential(nn.Linear(24, 16 * SIZE), nn.Tanh(), nn.Linear(16 * SIZE, 8)).to(DEV);
let decoder = nn.Sequential(nn.Linear(4, 16 * SIZE), nn.Tanh(), nn.Linear(16 * SIZE, 24)).to(DEV);
let optimizer = torch.optim.Adam(nn.ModuleList([encoder, decoder]).parameters(), lr=0.01);
let prior = D.Independent(D.Normal(torch.zeros(4, device=DEV), 1.0), 1);
for step in range(20 * SIZE) {
    let (mean, spread) = encoder(pixels).chunk(2, -1);
    let posterior = D.Independent(D.Normal(mean, F.softplus(spread)), 1);
    let likelihood = D.Independent(D.Bernoulli(logits=decoder(posterior.rsample())), 1);
    let loss = (D.kl_divergence(posterior, prior) - likelihood.log_prob(pixels)).mean();
    optimizer.zero_grad();
    loss.backward();
    optimizer.step();
    if step % (4 * SIZE) == 3 { print(loss.item()); }
}
