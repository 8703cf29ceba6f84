// A bidirectional LSTM on packed sentences learns to tag each word by the one after it.
const rnn = nn.utils.rnn;
const SIZE = 1;
torch.manual_seed(3);
let (embedding, head) = (nn.Embedding(12, 8, padding_idx=0).to(DEV), nn.Linear(12 * SIZE, 3).to(DEV));
let lstm = nn.LSTM(8, 6 * SIZE, num_layers=2, batch_first=True, bidirectional=True).to(DEV);
let optimizer = torch.optim.Adam(nn.ModuleList([embedding, lstm, head]).parameters(), lr=0.02);
for step in range(6 * SIZE) {
    let lengths = torch.randint(1, 6 + 3 * SIZE, (4 * SIZE,));
    let sentences = [torch.randint(1, 12, (length,)) for length in lengths.tolist()];
    let tags = rnn.pad_sequence([words.roll(-1) % 3 for words in sentences], True, -100).to(DEV);
    let vectors = embedding(rnn.pad_sequence(sentences, batch_first=True).to(DEV));
    let (packed, state) = lstm(rnn.pack_padded_sequence(vectors, lengths, batch_first=True, enforce_sorted=False));
    let (hidden, _) = rnn.pad_packed_sequence(packed, batch_first=True);
    let loss = F.cross_entropy(head(hidden).flatten(0, 1), tags.flatten());
    optimizer.zero_grad();
    loss.backward();
    optimizer.step();
    if step % SIZE == 0 { print(loss.item(), state[1][:, 0].norm().item()); }
}
