// A strided residual network on odd sizes, with 1x1 and depthwise layers.

let (batch, side, width, steps) = (arg("batch", 16), arg("side", 45), arg("width", 24), arg("steps", 8));

fn unit(inputs, outputs, kernel, stride=1, groups=1) {
    let convolution = nn.Conv2d(inputs, outputs, kernel, stride, floor_div(kernel, 2), groups=groups, bias=False);
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs));
}

class Stage(nn.Module) {
    fn __init__(self, inputs, outputs) {
        let wide = 2 * outputs;
        self.down = nn.Sequential(unit(inputs, outputs, 3, 2), nn.ReLU(), unit(outputs, outputs, 3));
        self.shortcut = unit(inputs, outputs, 1, 2);
        self.mix = nn.Sequential(
            unit(outputs, wide, 1), nn.ReLU(), unit(wide, wide, 3, 1, wide), nn.ReLU(), unit(wide, outputs, 1)
        );
    }
    fn forward(self, x) {
        x = F.relu(self.down(x) + self.shortcut(x));
        return x + self.mix(x);
    }
}

torch.manual_seed(0);
let body = nn.Sequential(unit(3, width, 3), nn.ReLU(), Stage(width, 2 * width), Stage(2 * width, 4 * width));
let model = nn.Sequential(body, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(4 * width, 10));
let x = torch.randn(batch, 3, side, side + 2);
let y = torch.randint(0, 10, (batch,));
let optimizer = torch.optim.SGD(model.parameters(), lr=0.002, momentum=0.9);

let start = timestamp();
let last = 0.0;
for step in 0..steps + 3 {
    if step == 3 {
        start = timestamp();
    }
    optimizer.zero_grad();
    let loss = F.cross_entropy(model(x), y);
    loss.backward();
    optimizer.step();
    last = loss.item();
}
print(`seconds ${timestamp() - start}`);
print(`check ${last}`);
