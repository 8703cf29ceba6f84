"""A convolution learns to read sequences of symbols, with no alignment given."""
torch.manual_seed(0)
count, length, classes = (4, 4, 5)
targets = torch.randint(1, classes, (count, length))
frames = F.one_hot(targets.repeat_interleave(3, 1), classes) + 0.3 * torch.randn(count, 3 * length, classes)
model = nn.Sequential(nn.Conv1d(classes, 16, 3, padding=1), nn.Tanh(), nn.Conv1d(16, classes, 1)).to(DEV)
optimizer = torch.optim.Adam(model.parameters(), lr=0.03)
lengths = length - torch.arange(count) % 2
for step in range(12):
    log_probs = model(frames.to(DEV).transpose(1, 2)).permute(2, 0, 1).log_softmax(2)
    loss = nn.CTCLoss()(log_probs, targets, 3 * lengths, lengths)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    print(loss.item())
