// Trains a network on MNIST, Fashion-MNIST or any other folder of IDX files with their names, gzipped or not.
//
//     mindtorch-repl scripts/mnist.rhai --data DIR [--epochs 5] [--batch-size 128] [--lr 0.1] [--hidden 256]
//                                       [--seed 0] [--device cpu]

let data = arg("data", "");
let epochs = arg("epochs", 5);
let batch_size = arg("batch-size", 128);
let lr = arg("lr", 0.1);
let hidden = arg("hidden", 256);
let seed = arg("seed", 0);
let device = arg("device", if torch.npu.is_available() { "npu" } else { "cpu" });

if data == "" {
    throw "give the folder of IDX files with --data DIR";
}
torch.manual_seed(seed);

// All the data moves to the device once, so that no training step copies any.
fn load(train) {
    let (images, labels) = datasets.mnist(data, train=train);
    (images.flatten(1).to(device), labels.to(device))
}
let (train_x, train_y) = load(train=true);
let (test_x, test_y) = load(train=false);

let (pixels, classes) = (train_x.shape[1], train_y.max().item() + 1);
let model = nn.Sequential(nn.Linear(pixels, hidden), nn.ReLU(), nn.Linear(hidden, classes)).to(device);
let optimizer = torch.optim.SGD(model.parameters(), lr=lr, momentum=0.9);
print(`training on ${len(train_x)} images on ${train_x.device}`);

for epoch in 1..=epochs {
    let order = torch.randperm(len(train_x), device=device);
    // The sum stays on the device: reading each step's loss would make the host wait for it.
    let total = torch.zeros(1, device=device);
    for start in range(0, len(train_x), batch_size) {
        let batch = order[start:start + batch_size];
        optimizer.zero_grad();
        let loss = F.cross_entropy(model(train_x.index_select(0, batch)), train_y.index_select(0, batch));
        loss.backward();
        optimizer.step();
        total += loss.detach() * len(batch);
    }
    print(`epoch ${epoch}  loss ${total.item() / len(train_x):.4f}`);
    // The learning rate falls in a straight line, which lets the last epoch settle.
    for group in optimizer.param_groups {
        group["lr"] = lr * (1 - epoch / epochs);
    }
}

model.eval();
let accuracy = with torch.no_grad() { (model(test_x).argmax(1) == test_y).float().mean().item() };
print(`test accuracy ${accuracy:.4f}`);
