D = torch.distributions
SIZE = 1
torch.manual_seed(1)
pixels = (torch.randn(32 * SIZE, 3) @ torch.randn(3, 24) > 0).float().to(DEV)
encoder = nn.Sequential(nn.Linear(24, 16 * SIZE), nn.Tanh(), nn.Linear(16 * SIZE, 8)).to(DEV)
decoder = nn.Sequential(nn.Linear(4, 16 * SIZE), nn.Tanh(), nn.Linear(16 * SIZE, 24)).to(DEV)
optimizer = torch.optim.Adam(nn.ModuleList([encoder, decoder]).parameters(), lr=0.01)
prior = D.Independent(D.Normal(torch.zeros(4, device=DEV), 1.0), 1)
for step in range(20 * SIZE):
    mean, spread = encoder(pixels).chunk(2, -1)
    posterior = D.Independent(D.Normal(mean, F.softplus(spread)), 1)
    likelihood = D.Independent(D.Bernoulli(logits=decoder(posterior.rsample())), 1)
    loss = (D.kl_divergence(posterior, prior) - likelihood.log_prob(pixels)).mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if step % (4 * SIZE) == 3:
        print(loss.item())
