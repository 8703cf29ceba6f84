SIZE = 1
torch.manual_seed(2)
policy = nn.Sequential(nn.Embedding(5, 8 * SIZE), nn.Tanh(), nn.Linear(8 * SIZE, 2)).to(DEV)
optimizer = torch.optim.Adam(policy.parameters(), lr=0.02 / SIZE)
for episode in range(12 * SIZE):
    place, scores, entropies = 0, [], []
    while place < 4 and len(scores) < 20:
        choices = torch.distributions.Categorical(logits=policy(torch.tensor(place, device=DEV)))
        action = choices.sample()
        scores.append(choices.log_prob(action))
        entropies.append(choices.entropy())
        place = max(0, place + 2 * action.item() - 1)
    gain = 0.9 ** len(scores) - 0.3 if place == 4 else -0.3
    loss = -gain * torch.stack(scores).sum() - 0.01 * torch.stack(entropies).sum()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if episode % (2 * SIZE) == 1:
        print(len(scores), loss.item())
