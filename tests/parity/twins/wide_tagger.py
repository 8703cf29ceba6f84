rnn = nn.utils.rnn
SIZE = 1
torch.manual_seed(3)
embedding, head = nn.Embedding(12, 8, padding_idx=0).to(DEV), nn.Linear(12 * SIZE, 3).to(DEV)
lstm = nn.LSTM(8, 6 * SIZE, num_layers=2, batch_first=True, bidirectional=True).to(DEV)
optimizer = torch.optim.Adam(nn.ModuleList([embedding, lstm, head]).parameters(), lr=0.02)
for step in range(6 * SIZE):
    lengths = torch.randint(1, 6 + 3 * SIZE, (4 * SIZE,))
    sentences = [torch.randint(1, 12, (length,)) for length in lengths.tolist()]
    tags = rnn.pad_sequence([words.roll(-1) % 3 for words in sentences], True, -100).to(DEV)
    vectors = embedding(rnn.pad_sequence(sentences, batch_first=True).to(DEV))
    packed, state = lstm(rnn.pack_padded_sequence(vectors, lengths, batch_first=True, enforce_sorted=False))
    hidden, _ = rnn.pad_packed_sequence(packed, batch_first=True)
    loss = F.cross_entropy(head(hidden).flatten(0, 1), tags.flatten())
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if step % SIZE == 0:
        print(loss.item(), state[1][:, 0].norm().item())
