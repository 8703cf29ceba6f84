// Trains a residual convolutional network on a folder of MNIST-format files, or without one on the built-in digits.
//
//     mindtorch-repl scripts/cnn.rhai [--data DIR] [--epochs 3] [--batch-size 64] [--lr 0.01] [--width 16] [--seed 0]
//                                     [--device cpu]

const data = torch.utils.data;

let folder = arg("data", None);
let epochs = arg("epochs", 3);
let batch_size = arg("batch-size", 64);
let lr = arg("lr", 0.01);
let width = arg("width", 16);
let device = arg("device", if torch.npu.is_available() { "npu" } else { "cpu" });
torch.manual_seed(arg("seed", 0));

fn conv_norm(inputs, outputs, size, stride) {
    let conv = nn.Conv2d(inputs, outputs, size, stride=stride, padding=floor_div(size, 2), bias=False);
    nn.Sequential(conv, nn.BatchNorm2d(outputs))
}

// Halves the image and doubles its channels.
class Block(nn.Module) {
    fn __init__(self, channels) {
        let wider = 2 * channels;
        self.body = nn.Sequential(conv_norm(channels, wider, 3, 2), nn.ReLU(), conv_norm(wider, wider, 3, 1));
        self.shortcut = conv_norm(channels, wider, 1, 2);
    }
    fn forward(self, x) { F.relu(self.body(x) + self.shortcut(x)) }
}

let (train, test) = if folder == None {
    data.random_split(data.TensorDataset(*datasets.digits()), [0.8, 0.2])
} else {
    [data.TensorDataset(*datasets.mnist(folder, train=part)) for part in [true, false]]
};
let loader = data.DataLoader(train, batch_size=batch_size, shuffle=True, drop_last=True);

let model = nn.Sequential(
    conv_norm(1, width, 3, 1), nn.ReLU(), Block(width), Block(2 * width),
    nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(4 * width, 10)
).to(device);
let optimizer = torch.optim.AdamW(model.parameters());
let schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, lr, epochs=epochs, steps_per_epoch=len(loader));
print(`training on ${len(train)} images on ${device}`);

for epoch in 1..=epochs {
    let total = torch.zeros(1, device=device);
    for images, labels in loader {
        optimizer.zero_grad();
        let loss = F.cross_entropy(model(images.to(device)), labels.to(device));
        loss.backward();
        optimizer.step();
        schedule.step();
        total += loss.detach();
    }
    print(`epoch ${epoch}  loss ${total.item() / len(loader):.4f}`);
}

model.eval();
let correct = 0;
with torch.no_grad() {
    for images, labels in data.DataLoader(test, batch_size=256) {
        correct += (model(images.to(device)).argmax(1) == labels.to(device)).sum().item();
    }
}
print(`test accuracy ${correct / len(test):.4f}`);
