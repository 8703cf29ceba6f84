// Digits, with a confusion matrix. A network learns to read 1,797
// handwritten digits of 8 x 8 pixels. The data is by E. Alpaydin and C.
// Kaynak, from the UCI Machine Learning Repository, under CC BY 4.0.

const data = torch.utils.data;
torch.manual_seed(0);
let (images, labels) = datasets.digits();
imshow(images[:16], title="some of the data");

// A fifth is held back, to test on digits that the network has never seen.
let order = torch.randperm(len(images));
let (test, train) = (order[:360], order[360:]);
let loader = data.DataLoader(data.TensorDataset(images[train], labels[train]), batch_size=32, shuffle=True);

let model = nn.Sequential(nn.Flatten(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 10));
let optimizer = torch.optim.Adam(model.parameters(), lr=0.01);
let losses = [];

for epoch in progress(1..=15) {
    let total = 0.0;
    for batch, answers in loader {
        optimizer.zero_grad();
        let loss = F.cross_entropy(model(batch), answers);
        loss.backward();
        optimizer.step();
        total += loss.item();
    }
    losses.append(total / len(loader));
    plot(list(1..=epoch), losses, title="training loss", xlabel="epoch");
}

// Row 8, column 1 counts the eights that were taken for ones.
let guesses = model(images[test]).argmax(1);
let confusion = torch.bincount(labels[test] * 10 + guesses, minlength=100).view(10, 10);
imshow(confusion, values=True, labels=list(0..10), title="truth (rows) and guess (columns)");
print(`test accuracy ${(guesses == labels[test]).float().mean():.4f}`);

// Try: 1..=1 as the epochs, and see which digits it then confuses. Or add
// torch.save(model.state_dict(), "digits.safetensors"); to get a file of what
// was learnt.
